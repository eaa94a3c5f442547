//! What a file says, with the line of each value. Imported files are translated into the same form.

use std::{cell::RefCell, fmt, sync::Arc};

use toml::de::{DeTable, DeValue};

use super::{Problem, Severity};

/// Where something is written.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) file: Arc<str>,
    pub(crate) line: usize,
    /// Whether the file is another product's.
    pub(crate) is_imported: bool,
}

pub(crate) struct Node {
    pub(crate) place: Place,
    pub(crate) value: Value,
}

pub(crate) enum Value {
    Text(String),
    Integer(i64),
    Float(f64),
    Flag(bool),
    List(Vec<Node>),
    Table(Entries),
}

#[derive(Default)]
pub(crate) struct Entries {
    pub(crate) entries: Vec<(String, Node)>,
    /// The keys that a reader has looked for. Any other is a mistake, unless none was looked for.
    pub(super) asked: RefCell<Vec<String>>,
}

impl Place {
    pub(crate) fn problem(&self, severity: Severity, text: impl fmt::Display) -> Problem {
        Problem { file: self.file.to_string(), line: self.line, severity, text: text.to_string() }
    }

    pub(crate) fn at_line(&self, line: usize) -> Self {
        Self { line, ..self.clone() }
    }
}

impl Entries {
    /// Replaces any value that the key has.
    pub(crate) fn set(&mut self, key: &str, place: &Place, value: Value) {
        self.entries.retain(|(earlier, _)| !is_same_key(earlier, key));
        self.entries.push((key.to_owned(), Node { place: place.clone(), value }));
    }

    pub(crate) fn find(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|(name, _)| is_same_key(name, key)).map(|(_, node)| node)
    }
}

/// Letter case makes no difference, and nor does `-` for `_`.
pub(crate) fn is_same_key(one: &str, other: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    one.bytes().map(plain).eq(other.bytes().map(plain))
}

/// Reads TOML. The errors are those of syntax, one for each line that has any.
pub(crate) fn parse(file: &str, text: &str) -> Result<Node, Vec<Problem>> {
    let (root, problems) = salvage(file, text);
    if problems.is_empty() { Ok(root) } else { Err(problems) }
}

/// As much as can be read, and the errors.
pub(super) fn salvage(file: &str, text: &str) -> (Node, Vec<Problem>) {
    let text = text.trim_start_matches('\u{feff}');
    let lines = Lines {
        start: Place { file: file.into(), line: 1, is_imported: false },
        breaks: text.match_indices('\n').map(|(offset, _)| offset).collect(),
    };
    let (table, errors) = DeTable::parse_recoverable(text);
    let mut problems: Vec<_> = (errors.iter())
        .map(|error| {
            let place = lines.place(error.span().map_or(0, |span| span.start));
            place.problem(Severity::Error, format_args!("this is not TOML: {}", error.message()))
        })
        .collect();
    let value = lines.table(table.get_ref(), &mut problems);
    problems.sort_by_key(|problem| problem.line);
    problems.dedup_by_key(|problem| problem.line);
    (Node { place: lines.start, value }, problems)
}

struct Lines {
    start: Place,
    breaks: Vec<usize>,
}

impl Lines {
    fn place(&self, offset: usize) -> Place {
        self.start.at_line(1 + self.breaks.partition_point(|&at| at < offset))
    }

    fn table(&self, table: &DeTable<'_>, problems: &mut Vec<Problem>) -> Value {
        let entries = table.iter().map(|(key, value)| {
            (key.get_ref().to_string(), self.node(key.span().start, value.get_ref(), problems))
        });
        Value::Table(Entries { entries: entries.collect(), ..Entries::default() })
    }

    /// The parser limits the depth.
    fn node(&self, offset: usize, value: &DeValue<'_>, problems: &mut Vec<Problem>) -> Node {
        let place = self.place(offset);
        let value = match value {
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Float(number) => Value::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Integer(number) => Value::Integer(
                i64::from_str_radix(number.as_str(), number.radix()).unwrap_or_else(|_| {
                    problems.push(place.problem(Severity::Error, "this number is too large"));
                    0
                }),
            ),
            DeValue::Array(items) => Value::List(
                items.iter().map(|it| self.node(it.span().start, it.get_ref(), problems)).collect(),
            ),
            DeValue::Table(table) => self.table(table, problems),
        };
        Node { place, value }
    }
}

/// As TOML on one line. It says nothing of lines or comments, so it tells whether a value changed.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(formatter, "{}", toml::Value::from(text.as_str())),
            Self::Integer(number) => write!(formatter, "{number}"),
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(|item| item.value.to_string()).collect();
                write!(formatter, "[{}]", items.join(", "))
            }
            Self::Table(table) => {
                let entries =
                    table.entries.iter().map(|(key, it)| format!("{key:?} = {}", it.value));
                write!(formatter, "{{ {} }}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
