//! Takes typed values from a file, and notes each mistake with its line.
//!
//! A getter gives `None` for a value that is absent or wrong, and reading goes on, so that one pass
//! finds every mistake. A key that nobody has asked for is reported at the end. So ask for all of a
//! table's keys before giving up on it.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use super::{
    Problem, Severity,
    tree::{Entries, Node, Place, Value, is_same_key},
};
use crate::{database::Database, endpoint::EndpointDefinition, passwords::Passwords};

/// What is known while one file is read.
#[derive(Default)]
pub(crate) struct Reader {
    /// Relative paths begin here.
    pub(super) folder: PathBuf,
    pub(super) passwords: Passwords,
    pub(super) endpoints: Vec<String>,
    /// Those of the endpoints that could be read.
    pub(super) definitions: BTreeMap<String, EndpointDefinition>,
    /// Each with its fingerprint. One that has a mistake is `None`.
    pub(super) databases: BTreeMap<String, (Option<Arc<Database>>, String)>,
    /// The fingerprints of the databases that have been named since this was last taken.
    pub(super) borrowed: RefCell<String>,
    /// What only one job may have.
    pub(super) claims: RefCell<BTreeSet<String>>,
    pub(super) problems: RefCell<Vec<Problem>>,
    /// The endpoints that have been named since this was last taken.
    pub(super) used: RefCell<BTreeSet<String>>,
}

/// A table of keys.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    reader: &'a Reader,
    place: &'a Place,
    entries: &'a Entries,
}

/// The value of a key, which may be absent.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    reader: &'a Reader,
    key: &'a str,
    /// That of the table, if the key is absent.
    place: &'a Place,
    value: Option<&'a Value>,
}

impl Reader {
    pub(crate) fn item<'a>(&'a self, key: &'a str, node: &'a Node) -> Item<'a> {
        Item { reader: self, key, place: &node.place, value: Some(&node.value) }
    }

    pub(crate) fn note(&self, problem: Problem) {
        self.problems.borrow_mut().push(problem);
    }

    /// Whether there is no error, and every problem in the order of its line.
    pub(super) fn verdict(self, root: &Node) -> (bool, Vec<Problem>) {
        self.report_unknown_keys(root);
        let mut problems = self.problems.into_inner();
        problems.sort();
        problems.dedup();
        (problems.iter().all(|problem| problem.severity == Severity::Warning), problems)
    }

    /// Reports the keys that nobody asked for, in the tables that were read.
    fn report_unknown_keys(&self, node: &Node) {
        let table = match &node.value {
            Value::Table(table) => table,
            Value::List(items) => return items.iter().for_each(|it| self.report_unknown_keys(it)),
            _ => return,
        };
        let asked = table.asked.borrow();
        for (key, node) in table.entries.iter().filter(|_| !asked.is_empty()) {
            if asked.iter().any(|known| is_same_key(known, key)) {
                self.report_unknown_keys(node);
                continue;
            }
            let advice = advice(key, asked.iter().map(String::as_str));
            self.item(key, node).error(format_args!("is not a key here. {advice}"));
        }
    }
}

/// What to write in place of a word that is not among the `known`.
pub(crate) fn advice<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: BTreeSet<_> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&word.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))) {
        None => "There are none".into(),
        Some(name) if likeness(name) > 0.8 => format!("Did you mean {name}?"),
        Some(_) => format!("Use one of: {}", Vec::from_iter(known).join(", ")),
    }
}

impl<'a> Table<'a> {
    pub(crate) fn get(&self, key: &'a str) -> Item<'a> {
        self.entries.asked.borrow_mut().push(key.to_owned());
        let mut found = self.entries.entries.iter().filter(|(name, _)| is_same_key(name, key));
        let item = found.next().map(|(_, node)| self.reader.item(key, node));
        found.for_each(|(_, node)| self.reader.item(key, node).error("is given twice. Remove one"));
        item.unwrap_or(Item { reader: self.reader, key, place: self.place, value: None })
    }

    /// Every entry of a table whose keys the user chooses.
    pub(crate) fn entries(&self) -> Vec<(&'a str, Item<'a>)> {
        let entries = &self.entries.entries;
        self.entries.asked.borrow_mut().extend(entries.iter().map(|(key, _)| key.clone()));
        entries.iter().map(|(key, node)| (key.as_str(), self.reader.item(key, node))).collect()
    }

    /// Notes a mistake in the table as a whole.
    pub(crate) fn error(&self, text: impl fmt::Display) {
        self.reader.problems.borrow_mut().push(self.place.problem(Severity::Error, text));
    }

    /// Where relative paths begin.
    pub(crate) fn folder(&self) -> &'a Path {
        &self.reader.folder
    }

    pub(crate) fn endpoint_definition(&self, name: &str) -> Option<&'a EndpointDefinition> {
        self.reader.definitions.get(name)
    }

    /// Notes a mistake if another table has claimed the same thing.
    pub(crate) fn claim(&self, thing: String) {
        if let Some(thing) = self.reader.claims.borrow_mut().replace(thing) {
            self.error(format_args!("{thing} is another flow's. Give each its own"));
        }
    }

    pub(super) fn keys(&self) -> Vec<String> {
        self.entries
            .entries
            .iter()
            .map(|(key, _)| key.to_ascii_lowercase().replace('-', "_"))
            .collect()
    }

    /// Differs between two tables just if their values do. The key `enabled` does not count.
    pub(super) fn fingerprint(&self) -> String {
        let entries = self.entries.entries.iter().filter(|(key, _)| !is_same_key(key, "enabled"));
        entries.map(|(key, node)| format!("{key:?} = {}\n", node.value)).collect()
    }
}

impl<'a> Item<'a> {
    pub(crate) fn is_given(&self) -> bool {
        self.value.is_some()
    }

    pub(crate) fn is_imported(&self) -> bool {
        self.place.is_imported
    }

    /// For a key that takes values of several types.
    pub(crate) fn value(&self) -> Option<&'a Value> {
        self.value
    }

    /// Notes a mistake. The text follows the key's name: "must be above 3".
    pub(crate) fn error(&self, text: impl fmt::Display) {
        self.report(Severity::Error, text);
    }

    /// Notes something that is allowed, but unlikely to be meant.
    pub(crate) fn warning(&self, text: impl fmt::Display) {
        self.report(Severity::Warning, text);
    }

    fn report(&self, severity: Severity, text: impl fmt::Display) {
        let problem = self.place.problem(severity, format_args!("{} {text}", self.key));
        self.reader.problems.borrow_mut().push(problem);
    }

    /// Notes a mistake, and gives no value.
    pub(crate) fn refuse<T>(&self, text: impl fmt::Display) -> Option<T> {
        self.error(text);
        None
    }

    /// Notes a mistake if the key is absent.
    pub(crate) fn required(self) -> Self {
        if !self.is_given() {
            self.error("is missing. Add it");
        }
        self
    }

    pub(crate) fn text(&self) -> Option<&'a str> {
        match self.value? {
            Value::Text(text) => Some(text),
            _ => self.refuse("must be text, in quotes"),
        }
    }

    pub(crate) fn string(&self) -> Option<String> {
        self.text().map(str::to_owned)
    }

    /// Text that `parse` accepts.
    pub(crate) fn parse<T, E: fmt::Display>(
        &self,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Option<T> {
        parse(self.text()?).map_err(|error| self.error(format_args!("is wrong: {error}"))).ok()
    }

    pub(crate) fn flag(&self) -> Option<bool> {
        match self.value? {
            Value::Flag(flag) => Some(*flag),
            _ => self.refuse("must be true or false, without quotes"),
        }
    }

    pub(crate) fn integer<T>(&self, range: RangeInclusive<T>) -> Option<T>
    where
        T: TryFrom<i64> + PartialOrd + fmt::Display,
    {
        let number = match self.value? {
            Value::Integer(number) => T::try_from(*number).ok().filter(|it| range.contains(it)),
            _ => None,
        };
        let (low, high) = (range.start(), range.end());
        number.or_else(|| self.refuse(format_args!("must be a whole number from {low} to {high}")))
    }

    /// A number of seconds, which may have a fraction.
    pub(crate) fn seconds(&self, range: RangeInclusive<f64>) -> Option<Duration> {
        let seconds = match self.value? {
            Value::Integer(number) => *number as f64,
            Value::Float(number) => *number,
            _ => f64::NAN,
        };
        match range.contains(&seconds) {
            true => Some(Duration::from_secs_f64(seconds)),
            false => self.refuse(format_args!(
                "must be a number of seconds from {} to {}",
                range.start(),
                range.end()
            )),
        }
    }

    /// One of some words, in any letter case.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let word = self.text()?.trim();
        let found = choices.iter().find(|(name, _)| is_same_key(name, word));
        found.map(|(_, choice)| *choice).or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.refuse(format_args!("cannot be {word:?}. Use one of: {}", names.join(", ")))
        })
    }

    /// A relative path begins at the file's folder.
    pub(crate) fn path(&self) -> Option<PathBuf> {
        match self.text()? {
            "" => self.refuse("is empty. Give a path"),
            path => Some(self.reader.folder.join(path)),
        }
    }

    pub(crate) fn table(&self) -> Option<Table<'a>> {
        match self.value? {
            Value::Table(entries) => {
                Some(Table { reader: self.reader, place: self.place, entries })
            }
            _ => self.refuse("must be a table, as in { key = \"value\" }"),
        }
    }

    /// It is empty if the key is absent.
    pub(crate) fn list(&self) -> Vec<Item<'a>> {
        match self.value {
            Some(Value::List(items)) => {
                items.iter().map(|it| self.reader.item(self.key, it)).collect()
            }
            Some(_) => self.refuse("must be a list, in [ ]").unwrap_or_default(),
            None => Vec::new(),
        }
    }

    /// The name of a queue or a queue manager.
    pub(crate) fn object_name(&self) -> Option<String> {
        self.parse(|name| check_object_name(name, 48).map(|()| name.to_owned()))
    }

    /// The name of an endpoint that the file defines. The job is restarted when that changes.
    pub(crate) fn endpoint(&self) -> Option<String> {
        self.endpoint_named(self.text()?)
    }

    /// The same, for a name that is only a part of the value.
    pub(crate) fn endpoint_named(&self, name: &str) -> Option<String> {
        let known = &self.reader.endpoints;
        if !known.iter().any(|it| it == name) {
            let advice = advice(name, known.iter().map(String::as_str));
            return self
                .refuse(format_args!("names {name:?}, which is not in [endpoints]. {advice}"));
        }
        self.reader.used.borrow_mut().insert(name.to_owned());
        Some(name.to_owned())
    }

    /// A database that the file defines. If there is just one, it need not be named.
    pub(crate) fn database(&self) -> Option<Arc<Database>> {
        let known = &self.reader.databases;
        let name = match known.keys().next() {
            Some(only) if known.len() == 1 && !self.is_given() => only,
            _ => self.required().text()?,
        };
        let Some((database, fingerprint)) = known.get(name) else {
            let advice = advice(name, known.keys().map(String::as_str));
            return self
                .refuse(format_args!("names {name:?}, which is not in [databases]. {advice}"));
        };
        self.reader.borrowed.borrow_mut().push_str(fingerprint);
        database.clone()
    }

    /// The name of a password. One that cannot be found now is only a warning, since the file may
    /// be checked on another machine than the one that runs it.
    pub(crate) fn alias(&self) -> Option<String> {
        let alias = self.text()?;
        if let Err(error) = self.reader.passwords.resolve(alias) {
            self.warning(format_args!("cannot be resolved: {error}"));
        }
        Some(alias.to_owned())
    }
}

/// Whether MQ allows this as the name of an object.
pub(crate) fn check_object_name(name: &str, length_max: usize) -> Result<(), String> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._/%".contains(&byte);
    if (1..=length_max).contains(&name.len()) && name.bytes().all(is_allowed) {
        return Ok(());
    }
    let name: String = name.chars().take(60).collect();
    Err(format!("{name:?} is not a name of 1 to {length_max} letters, digits, ., _, / and %"))
}
