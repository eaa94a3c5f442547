//! Numbered files of a limited size.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use super::{LogFiles, LogFormat};

pub(super) struct Rotation {
    folder: PathBuf,
    prefix: String,
    extension: &'static str,
    bytes_max: u64,
    count: u8,
    file: File,
}

impl Rotation {
    pub(super) fn open(folder: &Path, settings: &LogFiles) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let LogFiles { bytes_max, count, .. } = *settings;
        let extension = if settings.format == LogFormat::Json { "json" } else { "LOG" };
        let (folder, prefix) = (folder.to_owned(), settings.prefix.clone());
        let file = open_for_appending(&folder.join(format!("{prefix}01.{extension}")))?;
        Ok(Self { folder, prefix, extension, bytes_max, count, file })
    }

    pub(super) fn append(&mut self, line: &str) -> io::Result<()> {
        let metadata = self.file.metadata()?;
        // With no links, the file has been deleted and nobody could read what is added to it.
        if metadata.nlink() == 0 {
            self.file = open_for_appending(&self.path(1))?;
        } else if metadata.len() + line.len() as u64 > self.bytes_max {
            self.rotate()?;
        }
        self.file.write_all(line.as_bytes())
    }

    fn rotate(&mut self) -> io::Result<()> {
        let unless_missing = |result: io::Result<()>| match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other,
        };
        unless_missing(fs::remove_file(self.path(self.count)))?;
        for number in (1..self.count).rev() {
            unless_missing(fs::rename(self.path(number), self.path(number + 1)))?;
        }
        self.file = open_for_appending(&self.path(1))?;
        Ok(())
    }

    fn path(&self, number: u8) -> PathBuf {
        self.folder.join(format!("{}{number:02}.{}", self.prefix, self.extension))
    }
}

fn open_for_appending(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path)
}
