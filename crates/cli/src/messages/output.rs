//! Writes messages to standard output.

use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    os::fd::AsFd,
};

use inspection::body::Body;
use mqi::Descriptor;

use crate::terminal::Printable;

/// Standard output with no buffer, so that what has been written has left this process.
pub(super) struct Output {
    file: File,
    raw: bool,
    skips_all_headers: bool,
    is_terminal: bool,
}

impl Output {
    pub(super) fn new(raw: bool) -> io::Result<Self> {
        let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        Ok(Self { is_terminal: file.is_terminal(), file, raw, skips_all_headers: false })
    }

    /// Passes over headers of every kind, which only a command that removes nothing may do.
    pub(super) fn without_headers(self) -> Self {
        Self { skips_all_headers: true, ..self }
    }

    /// Text gets a line break after it. Anything else is written exactly, unless to a terminal.
    pub(super) fn write(&mut self, descriptor: &Descriptor, data: &[u8]) -> io::Result<()> {
        let find_body = if self.skips_all_headers { Body::after_headers } else { Body::of };
        let body = find_body(descriptor, data);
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
