//! Keeps an SFTP session from being used after a request has timed out.
//!
//! libssh2 takes the next request of that kind for a repeat, and gives it the late answer. One
//! file's contents would then be read from another, or written to it.

use std::{cell::Cell, io, rc::Rc};

use ssh2::{Error, ErrorCode};

const TIMED_OUT: ErrorCode = ErrorCode::Session(-9);

/// Shared by a session and its open files.
#[derive(Clone, Default)]
pub(super) struct Line {
    is_dead: Rc<Cell<bool>>,
}

impl Line {
    pub(super) fn ask<T>(&self, request: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.check()?;
        request().inspect_err(|error| self.is_dead.set(error.code() == TIMED_OUT))
    }

    /// The same, for a read or a write.
    pub(super) fn carry(&self, request: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
        self.check()?;
        request().inspect_err(|error| self.is_dead.set(error.kind() == io::ErrorKind::TimedOut))
    }

    fn check(&self) -> Result<(), Error> {
        match self.is_dead.get() {
            true => Err(Error::new(TIMED_OUT, "the server has stopped answering")),
            false => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_request_follows_one_that_timed_out() {
        let fail = |code| move || Err::<(), _>(Error::new(code, ""));
        let (asked, carried) = (Line::default(), Line::default());
        asked.ask(fail(ErrorCode::SFTP(2))).unwrap_err();
        asked.ask(|| Ok(())).unwrap();

        asked.ask(fail(TIMED_OUT)).unwrap_err();
        carried.carry(|| Err(Error::new(TIMED_OUT, "").into())).unwrap_err();

        for line in [asked, carried] {
            assert!(line.ask(|| Ok(())).is_err() && line.carry(|| Ok(0)).is_err());
        }
    }
}
