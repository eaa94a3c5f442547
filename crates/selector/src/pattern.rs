//! The patterns of `LIKE`.

pub(crate) struct Pattern(Vec<Piece>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Exactly(char),
    /// `_`
    AnyOne,
    /// `%`
    AnyRun,
}

impl Pattern {
    /// There is no pattern if `text` ends with nothing for its `escape` to apply to.
    pub(crate) fn new(text: &str, escape: Option<char>) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            pieces.push(match character {
                _ if Some(character) == escape => Piece::Exactly(characters.next()?),
                '_' => Piece::AnyOne,
                '%' => Piece::AnyRun,
                _ => Piece::Exactly(character),
            });
        }
        Some(Self(pieces))
    }

    /// How often, at worst, [`matches`](Self::matches) looks at a character.
    pub(crate) fn passes(&self) -> usize {
        let retried = self.0.split(|&piece| piece == Piece::AnyRun).skip(1);
        retried.map(<[_]>::len).max().unwrap_or(0)
    }

    /// Takes at worst the length of the text times that of the pattern: after a mismatch only the
    /// latest `%` tries a longer run, since it can absorb whatever an earlier one could.
    pub(crate) fn matches(&self, text: &str) -> bool {
        let (mut pieces, mut characters) = (self.0.iter(), text.chars());
        let mut after_run = None;
        loop {
            let is_match = match pieces.next() {
                Some(Piece::AnyRun) if pieces.len() == 0 => return true,
                Some(Piece::AnyRun) => {
                    after_run = Some((pieces.clone(), characters.clone()));
                    true
                }
                Some(Piece::AnyOne) => characters.next().is_some(),
                Some(&Piece::Exactly(wanted)) => characters.next() == Some(wanted),
                None if characters.as_str().is_empty() => return true,
                None => false,
            };
            if !is_match {
                let Some((later_pieces, later_characters)) = &mut after_run else { return false };
                if later_characters.next().is_none() {
                    return false;
                }
                (pieces, characters) = (later_pieces.clone(), later_characters.clone());
            }
        }
    }
}
