//! Finds a queue manager on this machine, in the data root that the commands use.

use std::{env, path::PathBuf};

use ini::{Ini, Stanza};
use mqi::Reason;

use crate::fault::Fault;

/// The folder with the socket of the queue manager that has this name. A blank name is the default
/// queue manager, or else the only one.
pub(super) fn folder(name: &str) -> Result<PathBuf, Fault> {
    let root = root().ok_or(Reason::Q_MGR_NAME_ERROR)?;
    let listed = Ini::load(&root.join("mqs.ini")).ok().flatten().and_then(|ini| {
        let stanza = choose(&ini, name)?;
        if let Some(path) = stanza.get("DataPath") {
            return Some(PathBuf::from(path));
        }
        let prefix = stanza.get("Prefix").map_or(root.clone(), PathBuf::from);
        Some(prefix.join("qmgrs").join(stanza.get("Directory")?))
    });
    // Another account cannot read the list, and has a way of its own to the socket.
    let open = root.join("sockets").join(name.replace('.', "!").replace('/', "&"));
    listed.or_else(|| (!name.is_empty() && open.is_dir()).then_some(open)).ok_or_else(|| {
        let cause = format_args!(
            "{} has no queue manager {name:?}. For one on another machine, give an MQCD, or set \
             MQSERVER or MQCCDTURL",
            root.display()
        );
        Fault::because(Reason::Q_MGR_NAME_ERROR, cause)
    })
}

fn root() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    (variable("QUAYMASTER_DATA").or_else(|| variable("MQ_OVERRIDE_DATA_PATH")))
        .or_else(|| Some(variable("XDG_DATA_HOME")?.join("quaymaster")))
        .or_else(|| Some(env::home_dir()?.join(".local/share/quaymaster")))
}

fn choose<'a>(ini: &'a Ini, name: &str) -> Option<&'a Stanza> {
    let is_ours = |stanza: &&Stanza| {
        stanza.get("InstallationName").is_some_and(|it| it.eq_ignore_ascii_case("Quaymaster"))
    };
    let ours: Vec<_> = ini.stanzas("QueueManager").filter(is_ours).collect();
    let name = match (name, &ours[..]) {
        ("", [only]) => return Some(only),
        ("", _) => ini.get("DefaultQueueManager", "Name")?,
        _ => name,
    };
    ours.into_iter().find(|stanza| stanza.get("Name") == Some(name))
}
