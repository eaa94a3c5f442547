//! The stanza files `mqs.ini` and `qm.ini`. Changing one keeps its comments and unknown stanzas.

use std::{
    fmt,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, anyhow, bail};

/// A stanza file. Names and keys ignore case, and of two values for a key the later one counts.
#[derive(Debug)]
pub(crate) struct Ini {
    path: PathBuf,
    /// The first has no name, and holds the comments at the top of the file.
    stanzas: Vec<Stanza>,
}

/// `Name:` and the lines below it.
#[derive(Debug, Default)]
pub(crate) struct Stanza {
    name: String,
    lines: Vec<Line>,
}

#[derive(Debug)]
enum Line {
    Comment(String),
    Setting { key: String, value: String },
}

impl Ini {
    /// A file with nothing in it, which is not on disk until it is saved.
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, stanzas: vec![Stanza::default()] }
    }

    /// Reads a file, or gives `None` if there is none.
    pub(crate) fn load(path: &Path) -> Result<Option<Self>> {
        match fs::read(path) {
            Ok(bytes) => Self::parse(path, &bytes).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut ini = Self::new(path.to_owned());
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split_terminator(['\n', '\r'])) {
            ini.push_line(line.trim_start_matches('\u{feff}'))
                .with_context(|| format!("line {number} of {} is wrong", path.display()))?;
        }
        Ok(ini)
    }

    fn push_line(&mut self, line: &str) -> Result<()> {
        let text = line.trim();
        let is_word = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
        let current = self.stanzas.last_mut().expect("the first stanza is never removed");
        if text.is_empty() || text.starts_with(['#', ';']) {
            current.lines.push(Line::Comment(line.to_owned()));
        } else if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            bail!("it is not UTF-8 text; save the file as UTF-8");
        } else if let Some((key, value)) = text.split_once('=')
            && is_word(key.trim())
            && !key.contains(':')
            && !current.name.is_empty()
        {
            let (key, value) = (key.trim().to_owned(), value.trim().to_owned());
            current.lines.push(Line::Setting { key, value });
        } else if let Some(name) = text.strip_suffix(':').map(str::trim).filter(|n| is_word(n)) {
            self.add(name);
        } else {
            bail!("it must be a stanza's `Name:`, a `Key=Value` below one, or a `#` comment");
        }
        Ok(())
    }

    /// The same contents, to be saved elsewhere.
    pub(crate) fn moved_to(self, path: PathBuf) -> Self {
        Self { path, ..self }
    }

    /// Replaces the file in one step that survives a power cut.
    pub(crate) fn save(&self) -> Result<()> {
        let draft = self.path.with_extension("ini.new");
        let write = || -> io::Result<()> {
            let mut file =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            file.write_all(self.to_string().as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &self.path)?;
            self.path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Adds the stanzas of another file, whose values then count where both have a key.
    pub(crate) fn append(&mut self, other: Self) {
        self.stanzas.extend(other.stanzas);
    }

    /// Removes a key from every stanza with this name.
    pub(crate) fn unset(&mut self, name: &str, key: &str) {
        self.stanzas
            .iter_mut()
            .filter(|stanza| stanza.is(name))
            .for_each(|stanza| stanza.unset(key));
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Stanza> {
        self.stanzas.iter()
    }

    /// The stanzas with this name.
    pub(crate) fn stanzas(&self, name: &str) -> impl Iterator<Item = &Stanza> {
        self.stanzas.iter().filter(move |stanza| stanza.is(name))
    }

    /// The value of a key in any stanza with this name.
    pub(crate) fn get(&self, stanza: &str, key: &str) -> Option<&str> {
        self.stanzas(stanza).filter_map(|stanza| stanza.get(key)).last()
    }

    /// The value of a key that holds a whole number.
    pub(crate) fn number<T: FromStr>(&self, stanza: &str, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            let path = self.path.display();
            value.parse().map_err(|_| anyhow!("{key}={value} in {path} must be a whole number"))
        };
        self.get(stanza, key).map(parse).transpose()
    }

    /// Adds a stanza at the end.
    pub(crate) fn add(&mut self, name: &str) -> &mut Stanza {
        self.stanzas.push_mut(Stanza { name: name.to_owned(), lines: Vec::new() })
    }

    /// The last stanza with this name that is `wanted`, or else a new one.
    pub(crate) fn find_or_add(
        &mut self,
        name: &str,
        wanted: impl Fn(&Stanza) -> bool,
    ) -> &mut Stanza {
        match self.stanzas.iter().rposition(|stanza| stanza.is(name) && wanted(stanza)) {
            Some(index) => &mut self.stanzas[index],
            None => self.add(name),
        }
    }

    /// Removes the stanzas with this name that are `unwanted`.
    pub(crate) fn remove(&mut self, name: &str, unwanted: impl Fn(&Stanza) -> bool) {
        self.stanzas.retain(|stanza| !(stanza.is(name) && unwanted(stanza)));
    }
}

impl Stanza {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether it sets nothing.
    pub(crate) fn is_empty(&self) -> bool {
        self.settings().next().is_none()
    }

    /// Its keys and values.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lines.iter().filter_map(|line| match line {
            Line::Setting { key, value } => Some((key.as_str(), value.as_str())),
            Line::Comment(_) => None,
        })
    }

    pub(crate) fn get(&self, wanted: &str) -> Option<&str> {
        let matching = self.settings().filter(|(key, _)| key.eq_ignore_ascii_case(wanted));
        matching.last().map(|(_, value)| value)
    }

    pub(crate) fn set(&mut self, key: &str, value: impl ToString) -> &mut Self {
        self.unset(key);
        self.lines.push(Line::Setting { key: key.to_owned(), value: value.to_string() });
        self
    }

    pub(crate) fn unset(&mut self, unwanted: &str) {
        self.lines.retain(
            |line| !matches!(line, Line::Setting { key, .. } if key.eq_ignore_ascii_case(unwanted)),
        );
    }

    pub(crate) fn is(&self, name: &str) -> bool {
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
                Line::Setting { key, value } => writeln!(formatter, "   {key}={value}"),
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
            assert_eq!(parse(text).unwrap_err().to_string(), "line 2 of qm.ini is wrong");
        }
    }

    #[test]
    fn a_change_keeps_everything_else() {
        let mut ini = parse(b"# Mine\nTCP:\n   KeepAlive=Yes\nLog:\n# Why\n   A=1\n").unwrap();
        ini.find_or_add("log", |_| true).set("A", 2);
        assert_eq!(ini.to_string(), "# Mine\nTCP:\n   KeepAlive=Yes\nLog:\n# Why\n   A=2\n");
    }
}
