//! Writes messages to standard output.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    os::fd::AsFd,
};

use mqi::Descriptor;

use super::body::Body;
use crate::terminal::Printable;

/// Standard output with no buffer, so that what has been written has left this process.
pub(super) struct Output {
    file: File,
    raw: bool,
    is_terminal: bool,
}

impl Output {
    pub(super) fn new(raw: bool) -> io::Result<Self> {
        let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        Ok(Self { is_terminal: file.is_terminal(), file, raw })
    }

    /// Text gets a line break after it. Anything else is written exactly, unless to a terminal.
    pub(super) fn write(&mut self, descriptor: &Descriptor, data: &[u8]) -> io::Result<()> {
        let body = Body::of(descriptor, data);
        let text = if self.raw { None } else { body.text() };
        let bytes = text.as_deref().unwrap_or(if self.raw { data } else { body.bytes });
        if self.is_terminal {
            self.file.write_all(format!("{}\n", Printable(bytes)).as_bytes())
        } else if text.is_some() {
            self.file.write_all(&[bytes, b"\n"].concat())
        } else {
            self.file.write_all(bytes)
        }
    }

    /// If the output is a file, waits until it is on disk.
    pub(super) fn sync(&self) -> io::Result<()> {
        if self.file.metadata()?.is_file() { self.file.sync_data() } else { Ok(()) }
    }
}
