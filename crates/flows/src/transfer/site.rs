//! A folder, here or on an SFTP server, and the connection to it.

use std::{fmt, io, path::PathBuf};

use super::volume::{Credential, Local, Server, Sftp, Volume};
use crate::runner::Job;

#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) folder: PathBuf,
    pub(super) remote: Option<(Server, Login)>,
}

/// Secrets are named by their aliases.
#[derive(Clone, Debug)]
pub(super) enum Login {
    Password(String),
    Key { file: PathBuf, passphrase: Option<String> },
}

impl Site {
    /// Gives the volume in `kept`, after connecting if there is none. It fails unless the folder is
    /// there: one that is missing may be a disk that is not mounted, so it is never made.
    pub(super) fn reach<'a>(
        &self,
        kept: &'a mut Option<Box<dyn Volume>>,
        job: &Job,
    ) -> io::Result<&'a mut dyn Volume> {
        let volume = kept.take().map_or_else(|| self.connect(job), Ok)?;
        volume.check_folder(&self.folder)?;
        Ok(kept.insert(volume).as_mut())
    }

    fn connect(&self, job: &Job) -> io::Result<Box<dyn Volume>> {
        let Some((server, login)) = &self.remote else { return Ok(Box::new(Local::default())) };
        let secret = |alias: &str| job.password(alias).map_err(io::Error::other);
        let credential = match login {
            Login::Password(alias) => Credential::Password(secret(alias)?),
            Login::Key { file, passphrase } => Credential::Key {
                file: file.clone(),
                passphrase: passphrase.as_deref().map(secret).transpose()?,
            },
        };
        Ok(Box::new(Sftp::connect(server, &credential)?))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((Server { host, user, .. }, _)) = &self.remote {
            write!(formatter, "{user}@{host}:")?;
        }
        self.folder.display().fmt(formatter)
    }
}
