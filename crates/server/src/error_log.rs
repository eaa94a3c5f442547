//! `errors/AMQERR01.LOG`: one line for each event, with IBM's message id where there is one.

use std::{
    fmt::{Display, Write as _},
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::Error;

/// At this size the file becomes AMQERR02.LOG, and that one AMQERR03.LOG.
const FILE_BYTES_MAX: u64 = 32 << 20;

pub(crate) struct ErrorLog {
    folder: PathBuf,
    file: Mutex<File>,
    echo: bool,
}

impl ErrorLog {
    pub(crate) fn open(data_dir: &Path, echo: bool) -> Result<Self, Error> {
        let folder = data_dir.join("errors");
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        let file = created.and_then(|()| open_current(&folder));
        let file = file.map_err(Error::file("open the error log in", &folder))?;
        Ok(Self { folder, file: Mutex::new(file), echo })
    }

    /// Writes one line, whatever characters a peer managed to get into `text`.
    pub(crate) fn write(&self, id: &str, text: impl Display) {
        let mut line = format!("{:.3} {id}: ", jiff::Timestamp::now());
        for character in text.to_string().chars() {
            match character.is_control() {
                true => _ = write!(line, "{}", character.escape_default()),
                false => line.push(character),
            }
        }
        line.push('\n');
        // There is nowhere left to report a failure to log, and it must not stop the service.
        _ = self.append(&line);
        if self.echo {
            _ = io::stdout().write_all(line.as_bytes());
        }
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let mut file = self.file.lock();
        if file.metadata()?.len() >= FILE_BYTES_MAX {
            // There is no second file the first time round.
            _ = fs::rename(path(&self.folder, 2), path(&self.folder, 3));
            fs::rename(path(&self.folder, 1), path(&self.folder, 2))?;
            *file = open_current(&self.folder)?;
        }
        file.write_all(line.as_bytes())
    }
}

fn path(folder: &Path, number: u8) -> PathBuf {
    folder.join(format!("AMQERR{number:02}.LOG"))
}

fn open_current(folder: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).mode(0o600).open(path(folder, 1))
}
