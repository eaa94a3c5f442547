//! What the queue manager's objects say about TLS. They are read for every handshake.

use engine::Engine;
use mqi::consts::*;
use objects::Namespace;
use tls::{KeyStore, RevocationSettings, Source};

use super::{Denial, Tls};

/// Where IBM's queue managers keep theirs.
const DEFAULT_STORE: &str = "ssl/key";
/// How the label that IBM gives every new queue manager begins.
const IBM_LABEL: &str = "ibmwebspheremq";
const UNHONOURED: &str = "AMQ9558E";

pub(super) struct Policy {
    pub(super) source: Source,
    pub(super) revocation: RevocationSettings,
}

impl Policy {
    pub(super) fn read(engine: &Engine, tls: &Tls) -> Result<Self, Denial> {
        if let Some((setting, off)) = admin::unhonoured_tls(engine.queue_manager()).next() {
            let cause = format_args!(
                "the queue manager has {setting}, which is not supported, so nobody may use TLS"
            );
            return Err(Denial::new(UNHONOURED, cause).advise(format_args!("ALTER QMGR {off}")));
        }
        let given = &tls.settings.revocation;
        let revocation = RevocationSettings {
            ocsp_urls: responders(engine)?,
            crl_files: given.crl_files.iter().map(|path| tls.data_dir.join(path)).collect(),
            ..given.clone()
        };
        Ok(Self { source: source(engine, tls), revocation })
    }
}

pub(super) fn source(engine: &Engine, tls: &Tls) -> Source {
    let own = engine.queue_manager();
    let path = Some(own.text(MQCA_SSL_KEY_REPOSITORY)).filter(|path| !path.is_empty());
    Source {
        path: tls.data_dir.join(path.unwrap_or(DEFAULT_STORE)),
        password: own.text(MQCA_SSL_KEY_REPO_PASSWORD).to_owned(),
        trust: tls.settings.trust.as_ref().map(|path| tls.data_dir.join(path)),
    }
}

/// The label of the certificate to show: the channel's, or else the queue manager's. Where that is
/// blank or IBM's default, and not in the store, it is the store's first.
pub(super) fn label(engine: &Engine, channel: Option<&str>, store: &KeyStore) -> String {
    let channel = channel.and_then(|name| engine.object(Namespace::Channel, name));
    let own = engine.queue_manager();
    let default = format!("{IBM_LABEL}{}", own.name.to_lowercase());
    match (channel.map_or("", |channel| channel.text(MQCA_CERT_LABEL)), own.text(MQCA_CERT_LABEL)) {
        ("", label) if label.is_empty() || label == default => {
            store.label(&default).ok().or(store.labels().next()).unwrap_or(&default).to_owned()
        }
        ("", label) | (label, _) => label.to_owned(),
    }
}

/// The URLs of the AUTHINFO objects in SSLCRLNL.
fn responders(engine: &Engine) -> Result<Vec<String>, Denial> {
    let list = engine.queue_manager().text(MQCA_SSL_CRL_NAMELIST);
    if list.is_empty() {
        return Ok(Vec::new());
    }
    let stopped = |fault: String, remedy: &str| {
        Denial::new(UNHONOURED, format_args!("SSLCRLNL {fault}, so nobody may use TLS"))
            .advise(remedy)
    };
    let names = engine.object(Namespace::Namelist, list).ok_or_else(|| {
        stopped(
            format!("names the namelist '{list}', which does not exist"),
            "DEFINE NAMELIST makes it.",
        )
    })?;
    let url = |name: &String| match engine.object(Namespace::AuthInfo, name) {
        Some(found) if found.int(MQIA_AUTH_INFO_TYPE) == MQAIT_OCSP => {
            Ok(found.text(MQCA_AUTH_INFO_OCSP_URL).to_owned())
        }
        Some(_) => Err(stopped(
            format!("lists the AUTHINFO '{name}', and only AUTHTYPE(OCSP) is supported"),
            "Take it off the namelist. For CRLs, set CRLFile or CDPCheckExtensions in the SSL \
             stanza of qm.ini.",
        )),
        None => Err(stopped(
            format!("lists the AUTHINFO '{name}', which does not exist"),
            "DEFINE AUTHINFO makes it.",
        )),
    };
    names.texts(MQCA_NAMES).iter().filter(|name| !name.is_empty()).map(url).collect()
}
