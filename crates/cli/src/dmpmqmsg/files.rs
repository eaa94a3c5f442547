//! The files that dmpmqmsg reads and writes: one, a numbered series, or a standard stream.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Write},
    os::{fd::AsFd, unix::fs::OpenOptionsExt},
    path::{self, Path},
};

use anyhow::{Context, Result, bail, ensure};

use super::{Item, reader::Reader, writer::Style};

/// In a name, the number of a file in a series that has one for each message.
const NUMBER: &str = "%n";

pub(super) fn file_name(text: &str) -> Result<String, &'static str> {
    let is_known = !text.replace(NUMBER, "").contains('%');
    if is_known { Ok(text.to_owned()) } else { Err("the only insert in a file's name is %n") }
}

pub(super) struct Source {
    name: String,
    reader: Option<Reader<Box<dyn BufRead>>>,
    pub(super) opened: u64,
}

impl Source {
    /// Reads everything once first, if it can be read twice, so that a bad file loads nothing.
    pub(super) fn open(name: &str) -> Result<Self> {
        let new = || Self { name: name.to_owned(), reader: None, opened: 0 };
        if name != "stdin" && fs::metadata(name).ok().is_none_or(|found| found.is_file()) {
            let mut trial = new();
            while trial.next().context("nothing was loaded")?.is_some() {}
        }
        Ok(new())
    }

    pub(super) fn next(&mut self) -> Result<Option<Item>> {
        loop {
            if let Some(item) = self.reader.as_mut().map(Reader::next).transpose()?.flatten() {
                return Ok(Some(item));
            }
            let name = self.name.replace(NUMBER, &(self.opened + 1).to_string());
            if self.opened > 0 && (name == self.name || !Path::new(&name).exists()) {
                return Ok(None);
            }
            let input: Box<dyn BufRead> = match name.as_str() {
                "stdin" => Box::new(io::stdin().lock()),
                _ => Box::new(BufReader::new(
                    File::open(&name).with_context(|| format!("cannot read {name}"))?,
                )),
            };
            (self.reader, self.opened) = (Some(Reader::new(input, name)), self.opened + 1);
        }
    }
}

/// What to do about a file that is there already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Refuse,
    Replace,
    Append,
}

pub(super) struct Sink {
    name: String,
    existing: Existing,
    style: Style,
    /// Says where the messages are from.
    heading: String,
    output: Option<BufWriter<File>>,
    pub(super) opened: u64,
}

impl Sink {
    pub(super) fn open(
        name: &str,
        existing: Existing,
        style: Style,
        heading: String,
    ) -> Result<Self> {
        let mut sink =
            Self { name: name.into(), existing, style, heading, output: None, opened: 0 };
        if !name.contains(NUMBER) {
            sink.open_next()?;
        }
        Ok(sink)
    }

    pub(super) fn write(&mut self, index: u64, item: &Item) -> Result<()> {
        if self.name.contains(NUMBER) {
            self.sync()?;
            self.open_next()?;
        }
        let output = self.output.as_mut().expect("a file has been opened");
        self.style.write(output, index, item).with_context(|| format!("cannot write {}", self.name))
    }

    /// Returns when all that was written is on disk, or has left this process if it is no file.
    pub(super) fn sync(&mut self) -> Result<()> {
        let Some(output) = &mut self.output else { return Ok(()) };
        let synced = output.flush().and_then(|()| {
            let file = output.get_ref();
            if file.metadata()?.is_file() { file.sync_data() } else { Ok(()) }
        });
        synced.with_context(|| format!("cannot write {}", self.name))
    }

    fn open_next(&mut self) -> Result<()> {
        self.opened += 1;
        let name = self.name.replace(NUMBER, &self.opened.to_string());
        let file = match name.as_str() {
            "stdout" => io::stdout().as_fd().try_clone_to_owned()?.into(),
            _ => self.create(&name)?,
        };
        let output = self.output.insert(BufWriter::new(file));
        if !self.style.no_heading {
            writeln!(output, "{}", self.heading)?;
        }
        Ok(())
    }

    fn create(&self, name: &str) -> Result<File> {
        // A message that an earlier run left unfinished would pass for a whole one.
        if self.existing == Existing::Append && Path::new(name).is_file() {
            Source::open(name).with_context(|| format!("cannot add to {name}"))?;
        }
        let mut options = File::options();
        match self.existing {
            Existing::Refuse => options.write(true).create_new(true),
            Existing::Replace => options.write(true).create(true).truncate(true),
            Existing::Append => options.append(true).create(true),
        };
        let mut file = match options.mode(0o600).open(name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                bail!("{name} exists; -F replaces it, and -aa adds to it")
            }
            other => other.with_context(|| format!("cannot write {name}"))?,
        };
        let metadata = file.metadata()?;
        if metadata.len() > 0 {
            writeln!(file)?;
        }
        if let Some(folder) = path::absolute(name)?.parent().filter(|_| metadata.is_file()) {
            File::open(folder)?.sync_all()?;
        }
        Ok(file)
    }
}

pub(super) fn expect_different(source: &str, sink: &str) -> Result<()> {
    let real = |name: &str| fs::canonicalize(name.replace(NUMBER, "1")).ok();
    ensure!(real(source).is_none() || real(source) != real(sink), "{sink} is the file being read");
    Ok(())
}
