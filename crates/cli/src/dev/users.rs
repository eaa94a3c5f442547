//! The two users of `quaymaster dev`, and the rules that let `app` in.

use std::{env, fs, io, path::Path};

use anyhow::{Context, Result};
use login::{PasswordFile, Zeroizing};
use server::SecuritySettings;

use super::STANZA;
use crate::{command_client::CommandClient, queue_manager::QueueManager, terminal::report};

const APP: &str = "app";
const ADMIN: &str = "admin";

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

const FROM_ANYWHERE: Way = Way { name: "FromAnywhere", addresses: &["*"], check: "ASQMGR" };

/// Lets in other hosts with no password, or with one that crosses the network in clear.
const INSECURE: &str = "QUAYMASTER_INSECURE_LOGINS";

pub(crate) fn is_insecure() -> Result<bool> {
    Ok(crate::container::environment::flag(INSECURE)?.unwrap_or(false))
}

/// Allows passwords in clear, or else has the refusals name the setting that would.
pub(crate) fn relax(settings: &mut SecuritySettings, is_insecure: bool) {
    settings.clear_passwords |= is_insecure;
    settings.advice_for_strangers = (!is_insecure).then(|| {
        format!("For a test set-up, {INSECURE}=true lets in app with no password, and passwords without TLS.")
    });
}

pub(crate) fn give_roles(roles: &mut web::Roles) {
    roles.admins.0.push(ADMIN.to_owned());
    roles.users.0.push(APP.to_owned());
}

/// Stores the passwords that are given. One from an earlier start stays in force.
pub(crate) fn set_passwords(queue_manager: &QueueManager) -> Result<()> {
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

/// With a password `app` may come from anywhere, and without one from this machine alone, unless
/// logins are insecure.
pub(super) fn admit_app(
    queue_manager: &QueueManager,
    client: &mut CommandClient,
    is_insecure: bool,
) -> Result<()> {
    let users = PasswordFile::in_folder(&queue_manager.data_dir()).list()?;
    let way = match users.iter().any(|entry| entry.user == APP && entry.has_password) {
        true => BY_PASSWORD,
        false if is_insecure => FROM_ANYWHERE,
        false => FROM_LOOPBACK,
    };
    let mut ini = super::notes(queue_manager)?;
    if ini.get(STANZA, APP_ENTERS) == Some(way.name) {
        return Ok(());
    }
    let rule = |at| format!("SET CHLAUTH(DEV.APP.SVRCONN) TYPE(ADDRESSMAP) ADDRESS('{at}')");
    let all = [BY_PASSWORD, FROM_LOOPBACK].map(|way| way.addresses).concat();
    for address in all.iter().filter(|address| !way.addresses.contains(address)) {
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
