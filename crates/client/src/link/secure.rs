//! The TLS handshake, and the checks of the queue manager's certificate that follow it.

use std::{
    fmt,
    net::IpAddr,
    sync::{Arc, LazyLock},
};

use discovery::OutboundSni;
use mqi::Reason;
use tls::{
    Connector, KeyStore, Peer, PeerName, Revocation, RevocationError, RevocationSettings, Stream,
    Strictness, aside, sni,
};
use tokio::net::TcpStream;

use crate::{
    Event,
    error::Failure,
    event::Listener,
    route::{Protection, Route},
};

/// Its answers are remembered for the whole process.
static REVOCATION: LazyLock<Revocation> = LazyLock::new(Revocation::default);

pub(super) async fn secure(
    stream: TcpStream,
    route: &Route,
    host: &str,
    protection: &Protection,
    listener: &Listener,
) -> Result<Stream<TcpStream>, Failure> {
    let (wanted, user) = (protection.clone(), route.claimed_user.clone());
    let connector = aside(move || connector(&wanted, &user)).await;
    let connector =
        connector.map_err(|error| Failure::caused(Reason::RESOURCE_PROBLEM, error))??;
    let server_name = match protection.sni {
        OutboundSni::Channel => Some(sni::encode(&route.channel.text())),
        // TLS has no way to name an address.
        OutboundSni::Hostname => host.parse::<IpAddr>().is_err().then(|| host.to_owned()),
    };
    let refusal = |why: &dyn fmt::Display| {
        let cause = format_args!("TLS with the queue manager failed: {why}");
        Failure::because(Reason::SSL_INITIALIZATION_ERROR, cause)
    };
    let handshake = connector.connect(stream, server_name.as_deref()).await;
    let (stream, session) = handshake.map_err(|failure| refusal(&failure))?;
    let peer = session.peer.ok_or_else(|| refusal(&"it showed no certificate"))?;
    if protection.key_reset_bytes.is_some() && stream.ssl().version_str() != "TLSv1.3" {
        let cause = "keys can be reset only under TLS 1.3, and the channel has TLS 1.2. Give it \
                     ANY_TLS13, or set SSLKeyResetCount to 0";
        return Err(Failure::because(Reason::SSL_CONFIG_ERROR, cause));
    }
    check_name(&peer, protection)?;
    check_revocation(&peer, protection, listener).await?;
    Ok(stream)
}

/// The store is read for each socket, so a renewed certificate needs no restart.
fn connector(protection: &Protection, user: &str) -> Result<Connector, Failure> {
    let unusable = |why: &dyn fmt::Display| Failure::because(Reason::KEY_REPOSITORY_ERROR, why);
    let path = &protection.store.path;
    if path.extension().is_some_and(|extension| extension == "sth") {
        return Err(unusable(&format_args!(
            "{path:?} is a stash file, and those are not read. Name the PKCS#12 or PEM store \
             itself, and give its password in the program or in MQKEYRPWD"
        )));
    }
    let store = Arc::new(KeyStore::load(&protection.store).map_err(|error| unusable(&error))?);
    let label = protection.label.as_deref().or_else(|| {
        let only = || store.labels().next().filter(|_| store.labels().count() == 1);
        store.label(&format!("ibmwebspheremq{}", user.to_lowercase())).ok().or_else(only)
    });
    Connector::new(Arc::clone(&store), &protection.ciphers, label).map_err(|error| unusable(&error))
}

fn check_name(peer: &Peer, protection: &Protection) -> Result<(), Failure> {
    let Some(wanted) = &protection.peer_name else { return Ok(()) };
    let pattern = PeerName::pattern(wanted).map_err(|fault| {
        Failure::because(
            Reason::SSL_PEER_NAME_ERROR,
            format_args!("the peer name is wrong: {fault}"),
        )
    })?;
    let name = format!("SERIALNUMBER={},{}", peer.serial_number, peer.subject);
    if pattern.matches(&PeerName::of_certificate(&name)) {
        return Ok(());
    }
    let cause = format_args!(
        "the queue manager's certificate is '{}', which does not match the peer name '{wanted}'",
        peer.subject
    );
    Err(Failure::because(Reason::SSL_PEER_NAME_MISMATCH, cause))
}

async fn check_revocation(
    peer: &Peer,
    protection: &Protection,
    listener: &Listener,
) -> Result<(), Failure> {
    let optional = RevocationSettings {
        strictness: Strictness::Warn,
        ocsp_extensions: false,
        ocsp_urls: protection.optional_responders.clone(),
        timeout: protection.revocation.timeout,
        ..RevocationSettings::default()
    };
    for settings in [&protection.revocation, &optional] {
        match REVOCATION.check(peer, settings).await {
            Ok(None) => {}
            Ok(Some(doubt)) => listener.tell(Event::Warning(doubt.to_string())),
            Err(revoked @ RevocationError::Revoked { .. }) => {
                return Err(Failure::because(Reason::SSL_CERTIFICATE_REVOKED, revoked));
            }
            Err(doubt) => {
                let cause = format_args!("{doubt}. OCSPAuthentication=WARN would connect anyway");
                return Err(Failure::because(Reason::SSL_INITIALIZATION_ERROR, cause));
            }
        }
    }
    Ok(())
}
