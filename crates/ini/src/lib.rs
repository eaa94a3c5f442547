//! The stanza files `mqs.ini`, `qm.ini` and `mqclient.ini`.
//!
//! Changing one keeps its comments and unknown stanzas.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    str::FromStr,
};

const FILE_BYTES_MAX: u64 = 1 << 20;

type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be read.
    #[error("cannot read {}", .0.display())]
    Read(PathBuf, #[source] io::Error),
    /// It cannot be written.
    #[error("cannot write {}", .0.display())]
    Write(PathBuf, #[source] io::Error),
    /// The line with this number makes no sense, for this cause.
    #[error("line {1} of {path} is wrong: {2}", path = .0.display())]
    Line(PathBuf, usize, &'static str),
    /// This `Key=Value` is not a number.
    #[error("{1} in {path} must be a whole number", path = .0.display())]
    Number(PathBuf, String),
}

/// A stanza file. Names and keys ignore case, and of two values for a key the later one counts.
#[derive(Debug)]
pub struct Ini {
    path: PathBuf,
    /// The first has no name, and holds the comments at the top of the file.
    stanzas: Vec<Stanza>,
}

/// `Name:` and the lines below it.
#[derive(Debug, Default)]
pub struct Stanza {
    name: String,
    lines: Vec<Line>,
}

#[derive(Debug)]
enum Line {
    Comment(String),
    Setting { key: String, value: String, number: usize },
}

impl Ini {
    /// A file with nothing in it, which is not on disk until it is saved.
    pub fn new(path: PathBuf) -> Self {
        Self { path, stanzas: vec![Stanza::default()] }
    }

    /// Reads a file, or gives `None` if there is none.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        let limited = File::open(path).map(|file| file.take(FILE_BYTES_MAX + 1));
        match limited.and_then(|mut file| file.read_to_end(&mut bytes)) {
            Ok(length) if length as u64 > FILE_BYTES_MAX => {
                Err(Error::Read(path.to_owned(), io::Error::other("it is larger than 1 MiB")))
            }
            Ok(_) => Self::parse(path, &bytes).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::Read(path.to_owned(), error)),
        }
    }

    /// Reads the contents of a file: UTF-8, or UTF-16 with a byte order mark.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut ini = Self::new(path.to_owned());
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split_terminator(['\n', '\r'])) {
            ini.push_line(number, line.trim_start_matches('\u{feff}'))
                .map_err(|cause| Error::Line(path.to_owned(), number, cause))?;
        }
        Ok(ini)
    }

    fn push_line(&mut self, number: usize, line: &str) -> Result<(), &'static str> {
        let text = line.trim();
        let is_word = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
        let current = self.stanzas.last_mut().expect("the first stanza is never removed");
        if text.is_empty() || text.starts_with(['#', ';']) {
            current.lines.push(Line::Comment(line.to_owned()));
        } else if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            return Err("it is not UTF-8 text; save the file as UTF-8");
        } else if let Some((key, value)) = text.split_once('=')
            && is_word(key.trim())
            && !key.contains(':')
            && !current.name.is_empty()
        {
            let (key, value) = (key.trim().to_owned(), value.trim().to_owned());
            current.lines.push(Line::Setting { key, value, number });
        } else if let Some(name) = text.strip_suffix(':').map(str::trim).filter(|n| is_word(n)) {
            self.add(name);
        } else {
            return Err("it must be a stanza's `Name:`, a `Key=Value` below one, or a `#` comment");
        }
        Ok(())
    }

    /// The same contents, to be saved elsewhere.
    pub fn moved_to(self, path: PathBuf) -> Self {
        Self { path, ..self }
    }

    /// Replaces the file in one step that survives a power cut.
    pub fn save(&self) -> Result<()> {
        let draft = self.path.with_extension("ini.new");
        let write = || -> io::Result<()> {
            let mut file =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(self.to_string().as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &self.path)?;
            self.path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
        };
        write().map_err(|error| Error::Write(self.path.clone(), error))
    }

    /// Where it is saved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds the stanzas of another file, whose values then count where both have a key.
    pub fn append(&mut self, other: Self) {
        self.stanzas.extend(other.stanzas);
    }

    /// Removes a key from every stanza with this name.
    pub fn unset(&mut self, name: &str, key: &str) {
        self.stanzas
            .iter_mut()
            .filter(|stanza| stanza.is(name))
            .for_each(|stanza| stanza.unset(key));
    }

    /// Every stanza, in order.
    pub fn all(&self) -> impl Iterator<Item = &Stanza> {
        self.stanzas.iter()
    }

    /// The stanzas with this name.
    pub fn stanzas(&self, name: &str) -> impl Iterator<Item = &Stanza> {
        self.stanzas.iter().filter(move |stanza| stanza.is(name))
    }

    /// The value of a key in any stanza with this name.
    pub fn get(&self, stanza: &str, key: &str) -> Option<&str> {
        self.stanzas(stanza).filter_map(|stanza| stanza.get(key)).last()
    }

    /// The value of a key that holds a whole number.
    pub fn number<T: FromStr>(&self, stanza: &str, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            value.parse().map_err(|_| Error::Number(self.path.clone(), format!("{key}={value}")))
        };
        self.get(stanza, key).map(parse).transpose()
    }

    /// Adds a stanza at the end.
    pub fn add(&mut self, name: &str) -> &mut Stanza {
        self.stanzas.push_mut(Stanza { name: name.to_owned(), lines: Vec::new() })
    }

    /// The last stanza with this name that is `wanted`, or else a new one.
    pub fn find_or_add(&mut self, name: &str, wanted: impl Fn(&Stanza) -> bool) -> &mut Stanza {
        match self.stanzas.iter().rposition(|stanza| stanza.is(name) && wanted(stanza)) {
            Some(index) => &mut self.stanzas[index],
            None => self.add(name),
        }
    }

    /// Removes the stanzas with this name that are `unwanted`.
    pub fn remove(&mut self, name: &str, unwanted: impl Fn(&Stanza) -> bool) {
        self.stanzas.retain(|stanza| !(stanza.is(name) && unwanted(stanza)));
    }
}

impl Stanza {
    /// As it was written.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it sets nothing.
    pub fn is_empty(&self) -> bool {
        self.settings().next().is_none()
    }

    /// Its keys and values.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.numbered().map(|(_, key, value)| (key, value))
    }

    /// Its keys and values, each after the number of the line that it was read from, or 0.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        self.lines.iter().filter_map(|line| match line {
            Line::Setting { key, value, number } => Some((*number, key.as_str(), value.as_str())),
            Line::Comment(_) => None,
        })
    }

    /// The value of a key.
    pub fn get(&self, wanted: &str) -> Option<&str> {
        let matching = self.settings().filter(|(key, _)| key.eq_ignore_ascii_case(wanted));
        matching.last().map(|(_, value)| value)
    }

    /// Sets a key, in place of any value that it had.
    pub fn set(&mut self, key: &str, value: impl ToString) -> &mut Self {
        self.unset(key);
        self.lines.push(Line::Setting { key: key.to_owned(), value: value.to_string(), number: 0 });
        self
    }

    /// Removes a key.
    pub fn unset(&mut self, unwanted: &str) {
        self.lines.retain(
            |line| !matches!(line, Line::Setting { key, .. } if key.eq_ignore_ascii_case(unwanted)),
        );
    }

    /// Whether it has this name.
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

impl fmt::Display for Ini {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for stanza in &self.stanzas {
            if !stanza.name.is_empty() {
                writeln!(formatter, "{}:", stanza.name)?;
            }
            stanza.lines.iter().try_for_each(|line| match line {
                Line::Comment(text) => writeln!(formatter, "{text}"),
                Line::Setting { key, value, .. } => writeln!(formatter, "   {key}={value}"),
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bytes: &[u8]) -> Result<Ini> {
        Ini::parse(Path::new("qm.ini"), bytes)
    }

    #[test]
    fn layout_and_case_make_no_difference() {
        for text in [
            &b"Log:\n   LogPath=/a=b\n"[..],
            b"\xef\xbb\xbfLOG :\r\n\tlogpath = /a=b \r\n",
            b"# caf\xe9\rLog:\r; old\rLogPath=/old\rTCP:\rLog:\rLogPath=/a=b",
        ] {
            assert_eq!(parse(text).unwrap().get("Log", "LogPath"), Some("/a=b"), "{text:?}");
        }
    }

    #[test]
    fn a_line_that_makes_no_sense_is_named() {
        for text in [&b"#\nLogPath=/a"[..], b"Log:\nLogPath /a", b"Log:\nA=\xe9", b"A:\nLog: B=1"] {
            assert!(parse(text).unwrap_err().to_string().starts_with("line 2 of qm.ini is wrong"));
        }
    }

    #[test]
    fn a_change_keeps_everything_else() {
        let mut ini = parse(b"# Mine\nTCP:\n   KeepAlive=Yes\nLog:\n# Why\n   A=1\n").unwrap();
        ini.find_or_add("log", |_| true).set("A", 2);
        assert_eq!(ini.to_string(), "# Mine\nTCP:\n   KeepAlive=Yes\nLog:\n# Why\n   A=2\n");
    }
}
