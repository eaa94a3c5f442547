//! Logs, in files that rotate at a size.

use std::{
    fmt,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use parking_lot::Mutex;

/// A message's text can be of any length, and may be quoted in an error.
const LINE_CHARACTERS_MAX: usize = 2000;

/// How much room a log may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rotation {
    pub(crate) file_bytes_max: u64,
    /// The current one included.
    pub(crate) files: u8,
}

/// `NAME`, and its elders `NAME.1`, `NAME.2` and so on.
pub(crate) struct RotatingFile {
    path: Mutex<PathBuf>,
    rotation: Rotation,
}

/// Writes lines about one subject to standard error and to files.
#[derive(Clone, Default)]
pub(crate) struct Log {
    subject: String,
    files: Vec<Arc<RotatingFile>>,
}

impl Rotation {
    pub(crate) const ERROR_LOG: Self = Self { file_bytes_max: 32 << 20, files: 3 };
}

impl RotatingFile {
    pub(crate) fn new(path: PathBuf, rotation: Rotation) -> Self {
        Self { path: Mutex::new(path), rotation }
    }

    /// A log that cannot be written must not stop the work, so a failure is only reported.
    pub(crate) fn append(&self, text: &str) {
        let path = self.path.lock();
        if let Err(error) = self.try_append(&path, text) {
            _ = writeln!(io::stderr(), "Cannot write {}: {error}", path.display());
        }
    }

    fn try_append(&self, path: &Path, text: &str) -> io::Result<()> {
        let bytes = fs::metadata(path).map_or(0, |file| file.len());
        if bytes == 0 {
            path.parent().map_or(Ok(()), make_private_folder)?;
        } else if bytes + text.len() as u64 > self.rotation.file_bytes_max {
            let elder = |age: u8| match age {
                0 => path.to_owned(),
                _ => path.with_added_extension(age.to_string()),
            };
            for age in (1..self.rotation.files).rev().filter(|age| elder(age - 1).exists()) {
                fs::rename(elder(age - 1), elder(age))?;
            }
        }
        File::options().create(true).append(true).mode(0o600).open(path)?.write_all(text.as_bytes())
    }
}

impl Log {
    /// The same files, for another subject.
    pub(crate) fn about(&self, subject: impl fmt::Display) -> Self {
        Self { subject: subject.to_string(), files: self.files.clone() }
    }

    pub(crate) fn also_to(mut self, file: RotatingFile) -> Self {
        self.files.push(Arc::new(file));
        self
    }

    pub(crate) fn info(&self, text: impl fmt::Display) {
        self.write("info", &text);
    }

    pub(crate) fn warning(&self, text: impl fmt::Display) {
        self.write("warning", &text);
    }

    pub(crate) fn error(&self, text: impl fmt::Display) {
        self.write("error", &text);
    }

    fn write(&self, level: &str, text: &dyn fmt::Display) {
        let line =
            format!("{:.3} {level} {}: {}\n", Timestamp::now(), self.subject, one_line(text));
        _ = io::stderr().write_all(line.as_bytes());
        self.files.iter().for_each(|file| file.append(&line));
    }
}

/// Text of bounded length that can neither begin a new line nor drive a terminal.
pub(crate) fn one_line(text: &dyn fmt::Display) -> String {
    let mut line = String::new();
    for character in text.to_string().chars().take(LINE_CHARACTERS_MAX) {
        match character.is_control() {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line
}

pub(crate) fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_file_is_dropped_and_none_outgrows_its_size() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join("errors").join(name);
        let file = RotatingFile::new(path("a.log"), Rotation { file_bytes_max: 5, files: 3 });
        (0..7).for_each(|number| file.append(&format!("{number}\n")));
        let texts = ["a.log", "a.log.1", "a.log.2", "a.log.3"]
            .map(|name| fs::read_to_string(path(name)).unwrap_or_default());
        assert_eq!(texts, ["6\n", "4\n5\n", "2\n3\n", ""]);
    }

    #[test]
    fn text_cannot_forge_a_line() {
        assert_eq!(one_line(&"é\n2027 info\x1b[2J"), "é\\n2027 info\\u{1b}[2J");
    }
}
