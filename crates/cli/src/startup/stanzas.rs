//! What becomes of each of IBM's stanzas. One that protects something is never silently ignored.

use anyhow::{Result, bail};
use ini::{Ini, Stanza};

use super::place;

/// Those that are honoured, and those that only tune or name things that are not here.
const HARMLESS: &[&str] = &[
    "AuthToken",
    "AutoCluster",
    "AutoConfig",
    "Broker",
    "Channels",
    "Connection",
    "Dev",
    "DiagnosticMessages",
    "ExitPath",
    "ExitPropertiesLocal",
    "Filesystem",
    "InstanceData",
    "JWKS",
    "LU62",
    "Log",
    "Metrics",
    "NETBIOS",
    "QMErrorLog",
    "SPX",
    "SSL",
    "Subpool",
    "TCP",
    "TuningParameters",
    "Variables",
    "Web",
];

/// The module of IBM's own authority manager.
const BUILT_IN_AUTHORITY: &str = "amqzfu";

const NO_EXITS: &str = "exits are not loaded, and one may enforce or audit something";

enum Fate {
    Accepted,
    /// It has no effect, for this reason.
    Warned(String),
    /// To run without it would be unsafe, for this reason.
    Refused(&'static str),
}

/// Checks `qm.ini`.
pub(super) fn check(ini: &Ini, warnings: &mut Vec<String>) -> Result<()> {
    for stanza in ini.all().filter(|stanza| !stanza.is_empty()) {
        let name = stanza.name();
        match fate(stanza) {
            Fate::Accepted => {}
            Fate::Warned(why) => {
                let warning = format!("The {name} stanza has no effect: {why}.");
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            Fate::Refused(why) => return refuse(ini, name, why),
        }
    }
    Ok(())
}

/// Checks `mqs.ini`, of which one stanza applies to every queue manager.
pub(super) fn check_root(ini: &Ini) -> Result<()> {
    let name = "ApiExitCommon";
    if ini.stanzas(name).all(Stanza::is_empty) { Ok(()) } else { refuse(ini, name, NO_EXITS) }
}

fn refuse(ini: &Ini, stanza: &str, why: &str) -> Result<()> {
    bail!("{} cannot be honoured: {why}. Remove the stanza to run without it", place(ini, stanza))
}

fn fate(stanza: &Stanza) -> Fate {
    let warned = |why: &str| Fate::Warned(why.to_owned());
    let is_built_in = |module: &str| module.rsplit('/').next() == Some(BUILT_IN_AUTHORITY);
    match stanza.name().to_ascii_lowercase().as_str() {
        _ if HARMLESS.iter().any(|name| stanza.is(name)) => Fate::Accepted,
        "apiexitlocal" | "apiexitcommon" | "apiexittemplate" => Fate::Refused(NO_EXITS),
        "servicecomponent" if stanza.get("Module").is_some_and(is_built_in) => Fate::Accepted,
        "servicecomponent" => Fate::Refused("service modules are not loaded"),
        "nativehalocalinstance" | "nativehainstance" | "nativeharecoverygroup" => Fate::Accepted,
        name if name.starts_with("nativeha") => {
            Fate::Refused("it is not one of the stanzas of replication")
        }
        "service" | "security" => warned("authorities are always checked, by user and by group"),
        "restrictedmode" => warned("the authority records alone decide who connects locally"),
        "xaresourcemanager" => warned("the queue manager coordinates no other resource"),
        _ => warned("its name is unknown"),
    }
}
