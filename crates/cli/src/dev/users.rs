//! The two users of `quaymaster dev`, and the rules that let `app` in.

use std::{env, fs, io, path::Path};

use anyhow::{Context, Result};
use login::{PasswordFile, Zeroizing};

use super::STANZA;
use crate::{command_client::CommandClient, queue_manager::QueueManager, terminal::report};

pub(super) const APP: &str = "app";
pub(super) const ADMIN: &str = "admin";

/// Each user, with the secret file and the variable that may hold its password.
const SOURCES: [(&str, &str, &str); 2] =
    [(APP, "mqAppPassword", "MQ_APP_PASSWORD"), (ADMIN, "mqAdminPassword", "MQ_ADMIN_PASSWORD")];
const SECRETS: &str = "/run/secrets";

/// Where `qm.ini` says which rules were set last, so that the user's changes to them stay.
const APP_ENTERS: &str = "AppEnters";

/// A way in for `app`.
struct Way {
    name: &'static str,
    addresses: &'static [&'static str],
    check: &'static str,
}

const BY_PASSWORD: Way = Way { name: "ByPassword", addresses: &["*"], check: "REQUIRED" };
const FROM_LOOPBACK: Way =
    Way { name: "FromLoopback", addresses: &["127.*", "::1"], check: "ASQMGR" };

/// Stores the passwords that are given. One from an earlier start stays in force.
pub(super) fn set_passwords(queue_manager: &QueueManager) -> Result<()> {
    let file = PasswordFile::in_folder(&queue_manager.data_dir());
    for (user, secret, variable) in SOURCES {
        let listed = file.list()?.into_iter().find(|entry| entry.user == user);
        let password = given_password(&Path::new(SECRETS).join(secret), variable)?;
        // Listed with none, `app` may send any password, as programs from tutorials do.
        if password.is_some() || (user == APP && listed.is_none()) {
            let groups = listed.map(|entry| entry.groups).unwrap_or_default();
            (file.set(user, password.as_ref().map(|text| text.as_str()), &groups))
                .with_context(|| format!("cannot set the password of {user}"))?;
        }
    }
    Ok(())
}

fn given_password(secret: &Path, variable: &str) -> Result<Option<Zeroizing<String>>> {
    let text = Zeroizing::new(match fs::read_to_string(secret) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let value = env::var_os(variable).unwrap_or_default();
            value.into_string().ok().with_context(|| format!("{variable} is not UTF-8"))?
        }
        read => read.with_context(|| format!("cannot read {}", secret.display()))?,
    });
    let line = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    Ok((!line.is_empty()).then(|| Zeroizing::new(line.to_owned())))
}

/// With a password `app` may come from anywhere, and without one from this machine alone.
pub(super) fn admit_app(queue_manager: &QueueManager, client: &mut CommandClient) -> Result<()> {
    let users = PasswordFile::in_folder(&queue_manager.data_dir()).list()?;
    let (way, other) = match users.iter().any(|entry| entry.user == APP && entry.has_password) {
        true => (BY_PASSWORD, FROM_LOOPBACK),
        false => (FROM_LOOPBACK, BY_PASSWORD),
    };
    let mut ini = super::notes(queue_manager)?;
    if ini.get(STANZA, APP_ENTERS) == Some(way.name) {
        return Ok(());
    }
    let rule = |at| format!("SET CHLAUTH(DEV.APP.SVRCONN) TYPE(ADDRESSMAP) ADDRESS('{at}')");
    for address in other.addresses {
        // This fails if the rule is not there, which is as good.
        client.run(&format!("{} ACTION(REMOVE)", rule(address)))?;
    }
    for address in way.addresses {
        let (rule, check) = (rule(address), way.check);
        let command = format!("{rule} USERSRC(CHANNEL) CHCKCLNT({check}) ACTION(REPLACE)");
        for reply in client.run(&command)?.iter().filter(|reply| reply.failure.is_some()) {
            report(format_args!("Warning: {}", reply.text));
        }
    }
    ini.find_or_add(STANZA, |_| true).set(APP_ENTERS, way.name);
    Ok(ini.save()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_file_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let secret = folder.path().join("secret");
        let read = || given_password(&secret, "NO_SUCH_VARIABLE").unwrap().map(|p| p.to_string());
        assert_eq!(read(), None);
        for text in ["pass word", "pass word\n", "\u{feff}pass word\r\n\r\n"] {
            fs::write(&secret, text).unwrap();
            assert_eq!(read().as_deref(), Some("pass word"));
        }
    }
}
