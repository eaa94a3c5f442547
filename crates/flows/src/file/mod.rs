//! The flows file, read whole into definitions or into the list of its mistakes.

mod reader;
pub(crate) mod tree;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    fs::File,
    io::{self, Read},
    path::{self, Path, PathBuf},
    sync::Arc,
};

pub(crate) use reader::{Item, Reader, Table, advice, check_object_name};
use serde::{Deserialize, Serialize};

use self::tree::Node;
use crate::{
    database::Database,
    endpoint::EndpointDefinition,
    import,
    runner::{Kind, RunnerDefinition, Work},
};

/// The longest file that is read, of any kind.
pub(crate) const FILE_BYTES_MAX: u64 = 16 << 20;
const NAME_BYTES_MAX: usize = 128;

/// A mistake in a file, or a doubt about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    /// The file, as the user named it.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// Whether it keeps the file from being run.
    pub severity: Severity,
    /// What is wrong, and what to do.
    pub text: String,
}

/// How bad a [`Problem`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The file cannot be run.
    Error,
    /// It can.
    Warning,
}

/// The text of a flows file, and where it counts as being.
#[derive(Clone, Debug)]
pub struct Source {
    /// What problems call it.
    pub name: String,
    /// The stored file, as an absolute path. Relative paths in the text begin at its folder.
    pub path: PathBuf,
    /// The TOML.
    pub text: String,
}

/// All that a faultless file defines.
pub struct Definitions {
    pub(crate) source: Source,
    pub(crate) runner: RunnerDefinition,
    pub(crate) endpoints: BTreeMap<String, Entry<EndpointDefinition>>,
    pub(crate) jobs: BTreeMap<String, Entry<Work>>,
}

/// One `[section.NAME]`.
#[derive(Clone)]
pub(crate) struct Entry<T> {
    pub(crate) definition: T,
    /// The administrative state.
    pub(crate) is_enabled: bool,
    pub(crate) summary: String,
    /// The endpoints that it names.
    pub(crate) uses: BTreeSet<String>,
    /// Those that its table has, in the usual spelling.
    pub(crate) keys: Vec<String>,
    /// Changes whenever the definition does.
    pub(crate) fingerprint: String,
}

impl<T> Entry<T> {
    /// All that tells it from another version of itself.
    pub(crate) fn essence(&self) -> (&str, bool) {
        (&self.fingerprint, self.is_enabled)
    }
}

impl Source {
    /// Reads a file.
    pub fn read(path: &Path) -> io::Result<Self> {
        let text = read_text(path)?;
        let absolute = path::absolute(path)?;
        // The file itself may be a link that is turned to each new version.
        let folder = absolute.parent().unwrap_or(&absolute).canonicalize()?;
        let name = path.display().to_string();
        Ok(Self { name, path: folder.join(absolute.file_name().unwrap_or_default()), text })
    }

    /// The definitions, unless there is an error, and every problem in the order of its line.
    pub fn check(self) -> (Option<Definitions>, Vec<Problem>) {
        let mut root = match tree::parse(&self.name, &self.text) {
            Ok(root) => root,
            Err(problems) => return (None, problems),
        };
        let mut reader = self.reader();
        import::merge(&reader, &mut root);
        let definitions = self.define(&mut reader, &root);
        let (is_sound, problems) = reader.verdict(&root);
        (definitions.filter(|_| is_sound), problems)
    }

    /// As much of `[runner]` as can be read, whatever mistakes the file has.
    pub(crate) fn runner(&self) -> RunnerDefinition {
        read_runner(&self.reader(), &tree::salvage(&self.name, &self.text).0)
    }

    fn reader(&self) -> Reader {
        Reader { folder: self.path.parent().unwrap_or(&self.path).into(), ..Reader::default() }
    }

    /// Each part is read after those that it may name.
    fn define(self, reader: &mut Reader, root: &Node) -> Option<Definitions> {
        let names = section(reader.item("", root).table()?, "endpoints");
        reader.endpoints = names.into_iter().map(|(name, _)| name.to_owned()).collect();
        let runner = read_runner(reader, root);
        reader.passwords = runner.passwords.clone();
        let file = reader.item("", root).table()?;
        let endpoints: BTreeMap<_, _> = (section(file, "endpoints").into_iter())
            .filter_map(|(name, table)| {
                Some((name.to_owned(), entry(reader, table, EndpointDefinition::read)?))
            })
            .collect();
        let databases = section(file, "databases").into_iter().map(|(name, table)| {
            (name.to_owned(), (Database::read(name, table).map(Arc::new), table.fingerprint()))
        });
        reader.databases = databases.collect();
        reader.definitions =
            endpoints.iter().map(|(name, it)| (name.clone(), it.definition.clone())).collect();
        let (reader, file) = (&*reader, reader.item("", root).table()?);
        let (mut jobs, mut names) = (BTreeMap::new(), BTreeSet::new());
        for &kind in Kind::ALL {
            for (name, table) in section(file, kind.section()) {
                if !names.insert(name) {
                    table.error(format_args!("there is another job named {name}. Rename one"));
                }
                let job = entry(reader, table, |table| Work::read(kind, name, table));
                jobs.extend(job.map(|job| (name.to_owned(), job)));
            }
        }
        if reader.endpoints.is_empty() && names.is_empty() {
            file.error("the file defines no endpoint, flow or transfer");
        }
        Some(Definitions { source: self, runner, endpoints, jobs })
    }
}

impl Definitions {
    /// How many of each thing there are, in words.
    pub fn census(&self) -> String {
        let count = |number: usize, noun: &str| {
            format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
        };
        let jobs = Kind::ALL.iter().map(|&kind| {
            let of_kind = self.jobs.values().filter(|job| job.definition.kind() == kind);
            count(of_kind.count(), kind.word())
        });
        let counts = [count(self.endpoints.len(), "endpoint")].into_iter().chain(jobs);
        counts.collect::<Vec<_>>().join(", ")
    }
}

fn read_runner(reader: &Reader, root: &Node) -> RunnerDefinition {
    let table = reader.item("", root).table().and_then(|file| file.get("runner").table());
    table.map(RunnerDefinition::read).unwrap_or_default()
}

/// The tables `[key.NAME]`.
fn section<'a>(file: Table<'a>, key: &'a str) -> Vec<(&'a str, Table<'a>)> {
    let entries = file.get(key).table().map(|table| table.entries()).unwrap_or_default();
    let tables = entries.into_iter().filter_map(|(name, item)| {
        // A name is also that of a folder.
        let is_allowed = |it: char| it.is_alphanumeric() || "_-.".contains(it);
        if !(1..=NAME_BYTES_MAX).contains(&name.len())
            || name.starts_with(['.', '-'])
            || !name.chars().all(is_allowed)
        {
            item.error(format_args!(
                "cannot be a name. Use up to {NAME_BYTES_MAX} letters, digits, _, - and ., and \
                 begin with neither of the last two"
            ));
        }
        Some((name, item.table()?))
    });
    tables.collect()
}

fn entry<'a, T>(
    reader: &Reader,
    table: Table<'a>,
    read: impl FnOnce(Table<'a>) -> Option<T>,
) -> Option<Entry<T>> {
    let is_enabled = table.get("enabled").flag().unwrap_or(true);
    let summary = table.get("summary").string().unwrap_or_default();
    _ = (reader.used.take(), reader.borrowed.take());
    let definition = read(table)?;
    let (uses, fingerprint) = (reader.used.take(), table.fingerprint() + &reader.borrowed.take());
    Some(Entry { definition, is_enabled, summary, uses, keys: table.keys(), fingerprint })
}

/// Reads one table that names nothing outside itself.
pub(crate) fn read_alone<T>(text: &str, read: fn(Table<'_>) -> Option<T>) -> Option<T> {
    read(Reader::default().item("", &tree::parse("", text).ok()?).table()?)
}

/// Reads UTF-8, or UTF-16 with its mark, as Windows saves it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        return Err(io::Error::other(format!("it is longer than {FILE_BYTES_MAX} bytes")));
    }
    let (text, _, has_faults) = encoding_rs::UTF_8.decode(&bytes);
    match has_faults {
        false => Ok(text.into_owned()),
        true => Err(io::Error::other("it is not in UTF-8. Save it in that encoding")),
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(formatter, "{}:{}: {severity}: {}", self.file, self.line, self.text)
    }
}
