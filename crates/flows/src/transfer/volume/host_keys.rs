//! Decides whether an SFTP server is the one that was meant.

use std::{io, path::PathBuf};

use base64ct::{Base64, Base64Unpadded, Encoding};
use ssh2::{CheckResult, KnownHostFileKind, Session};

use super::failed;
use crate::file::read_text;

/// Where a server's keys are known from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::transfer) enum HostKeys {
    /// As `ssh-keygen -l` prints it: `SHA256:…`.
    Fingerprint(String),
    /// A file in the form of OpenSSH's `known_hosts`.
    File(PathBuf),
}

impl HostKeys {
    /// Whether the key that the server has proved to own is one of these.
    pub(super) fn accept(&self, session: &Session, host: &str, port: u16) -> io::Result<bool> {
        let Some((key, _)) = session.host_key() else { return Ok(false) };
        let path = match self {
            Self::Fingerprint(wanted) => return Ok(*wanted == fingerprint(key)),
            Self::File(path) => path,
        };
        let text = read_text(path).map_err(failed("read the known hosts in", path))?;
        let (mut known, encoded) = (session.known_hosts()?, Base64::encode_string(key));
        for line in text.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["@revoked", _, _, revoked, ..] if revoked == encoded => return Ok(false),
                [hosts, kind, listed, ..] if listed == encoded && !hosts.starts_with('#') => {
                    // The names may be hashed, and a hash is sensitive to case.
                    let hosts =
                        if hosts.starts_with('|') { hosts.into() } else { hosts.to_lowercase() };
                    let line = format!("{hosts} {kind} {listed}");
                    known.read_str(&line, KnownHostFileKind::OpenSSH)?;
                }
                _ => {}
            }
        }
        Ok(matches!(known.check_port(&host.to_lowercase(), port, key), CheckResult::Match))
    }

    /// What to do about a server whose key is not accepted.
    pub(super) fn remedy(&self) -> String {
        match self {
            Self::Fingerprint(wanted) => {
                format!("host_key is {wanted}. If the server's owner confirms another, change it")
            }
            Self::File(path) => format!(
                "{path:?} has none of them for it, or has revoked them. If the server's owner \
                 confirms one, give it as host_key"
            ),
        }
    }
}

pub(super) fn fingerprint(key: &[u8]) -> String {
    format!("SHA256:{}", Base64Unpadded::encode_string(&openssl::sha::sha256(key)))
}
