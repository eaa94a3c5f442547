//! A subscription's topic string, in either wildcard scheme.

use mqi::Reason;

/// The most that may follow a pattern's first `*`, or its first `#`. Matching tries all of that
/// at each place in a topic, while other calls wait.
const LOOSE_CHARACTERS_MAX: usize = 256;
const LOOSE_LEVELS_MAX: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pattern {
    /// With the character scheme, only the levels before the first wildcard.
    pub(super) levels: Vec<Level>,
    /// With the character scheme and a wildcard, the whole string.
    pub(super) glob: Option<Vec<Symbol>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Literal(Box<str>),
    /// `+`
    One,
    /// `#`
    Many,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    Literal(char),
    /// `?`
    One,
    /// `*`
    Many,
}

impl Pattern {
    pub(crate) fn new(string: &str, character_scheme: bool) -> Result<Self, Reason> {
        let pattern =
            if character_scheme { Self::of_characters(string)? } else { Self::of_levels(string) };
        let levels = pattern.levels.iter().skip_while(|&level| *level != Level::Many);
        let symbols = pattern.glob.iter().flatten().skip_while(|&&symbol| symbol != Symbol::Many);
        let is_quick = levels.skip(1).count() <= LOOSE_LEVELS_MAX
            && symbols.skip(1).count() <= LOOSE_CHARACTERS_MAX;
        is_quick.then_some(pattern).ok_or(Reason::TOPIC_STRING_ERROR)
    }

    pub(crate) fn of_levels(string: &str) -> Self {
        let level = |level: &str| match level {
            "+" => Level::One,
            "#" => Level::Many,
            _ => Level::Literal(level.into()),
        };
        Self { levels: string.split('/').map(level).collect(), glob: None }
    }

    fn of_characters(string: &str) -> Result<Self, Reason> {
        let (mut characters, mut symbols) = (string.chars(), Vec::new());
        while let Some(character) = characters.next() {
            symbols.push(match character {
                '*' => Symbol::Many,
                '?' => Symbol::One,
                '%' => Symbol::Literal(
                    characters
                        .next()
                        .filter(|next| "*?%".contains(*next))
                        .ok_or(Reason::TOPIC_STRING_ERROR)?,
                ),
                other => Symbol::Literal(other),
            });
        }
        let literal = |symbol: &Symbol| {
            if let Symbol::Literal(character) = symbol { Some(*character) } else { None }
        };
        let start: String = symbols.iter().map_while(literal).collect();
        let mut levels: Vec<_> =
            start.split('/').map(|level| Level::Literal(level.into())).collect();
        let wild = start.chars().count() < symbols.len();
        if wild {
            levels.pop();
        }
        Ok(Self { levels, glob: wild.then_some(symbols) })
    }

    /// The levels before the first wildcard.
    pub(crate) fn literal_levels(&self) -> impl Iterator<Item = &str> {
        self.levels
            .iter()
            .map_while(|level| if let Level::Literal(text) = level { Some(&**text) } else { None })
    }

    pub(super) fn is_wild(&self) -> bool {
        self.glob.is_some() || self.literal_levels().count() < self.levels.len()
    }

    /// The topic that gives a subscription its attributes.
    pub(crate) fn root(&self) -> String {
        self.literal_levels().collect::<Vec<_>>().join("/")
    }

    pub(crate) fn matches(&self, topic: &str) -> bool {
        match &self.glob {
            Some(glob) => {
                wildcard_match(glob, &topic.chars().collect::<Vec<_>>(), |symbol, character| {
                    match symbol {
                        Symbol::Literal(literal) => Some(literal == character),
                        Symbol::One => Some(true),
                        Symbol::Many => None,
                    }
                })
            }
            None => wildcard_match(
                &self.levels,
                &topic.split('/').collect::<Vec<_>>(),
                |level, text| match level {
                    Level::Literal(literal) => Some(**literal == **text),
                    Level::One => Some(true),
                    Level::Many => None,
                },
            ),
        }
    }
}

/// `test` gives `None` for a part that stands for any number of items. Only the last such part is
/// ever retried, so the time is at most the product of the two lengths.
pub(crate) fn wildcard_match<P, T: Default>(
    parts: &[P],
    items: &[T],
    test: impl Fn(&P, &T) -> Option<bool>,
) -> bool {
    let (mut part, mut item, mut retry) = (0, 0, None);
    while item < items.len() {
        match parts.get(part).map_or(Some(false), |next| test(next, &items[item])) {
            Some(true) => (part, item) = (part + 1, item + 1),
            None => (part, retry) = (part + 1, Some((part + 1, item))),
            Some(false) => {
                let Some((after, consumed)) = retry else { return false };
                (part, item, retry) = (after, consumed + 1, Some((after, consumed + 1)));
            }
        }
    }
    parts[part..].iter().all(|rest| test(rest, &T::default()).is_none())
}
