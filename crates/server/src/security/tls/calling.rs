//! TLS for a channel on which this queue manager calls another.

use std::sync::Arc;

use admin::TlsStatus;
use mqi::consts::*;
use objects::Object;
use tls::{Ciphers, Connector, Stream, sni};
use tokio::{net::TcpStream, time::timeout};

use super::{Denial, HANDSHAKE_TIMEOUT, Policy, channel, keys, late, object_to, policy, refusals};
use crate::hub::Hub;

/// Whether a channel has an SSLCIPH. It may not have an SSLPEER without one.
pub(crate) fn is_wanted(channel: &Object) -> Result<bool, Denial> {
    match channel.text(MQCACH_SSL_CIPHER_SPEC) {
        "" => channel::check_cipher(channel, None).map(|()| false),
        _ => Ok(true),
    }
}

/// Makes a handshake with the queue manager's own keys, and checks the partner's certificate.
pub(crate) async fn connect(
    hub: &Arc<Hub>,
    socket: TcpStream,
    definition: &Object,
) -> Result<(Stream<TcpStream>, TlsStatus), Denial> {
    let policy = hub.call(|engine, _| Policy::read(engine, &hub.security.tls))?;
    let ciphers = definition.text(MQCACH_SSL_CIPHER_SPEC).parse::<Ciphers>();
    let ciphers = ciphers.map_err(|error| Denial::new("AMQ9635E", error))?;
    let handshake = async {
        let store = Arc::clone(keys::acceptor(hub, policy.source).await?.store());
        let label = hub.call(|engine, _| policy::label(engine, Some(&definition.name), &store));
        // A store that only trusts will do, for a partner that asks for no certificate.
        let label = store.labels().next().is_some().then_some(&*label);
        let connector =
            Connector::new(store, &ciphers, label).map_err(|error| refusals::of_store(&error))?;
        let name = sni::encode(&definition.name);
        connector.connect(socket, Some(&name)).await.map_err(|failure| {
            Denial::new("AMQ9665E", format_args!("TLS with its partner failed: {failure}")).advise(
                "Each end's key store must trust the other's CA, and both need the same SSLCIPH.",
            )
        })
    };
    let (stream, session) = timeout(HANDSHAKE_TIMEOUT, handshake).await.map_err(|_| late())??;
    if !hub.security.tls.settings.ciphers.specs().contains(&session.cipher) {
        let cause = format_args!("qm.ini does not allow {}", session.cipher.name);
        return Err(Denial::new("AMQ9635E", cause));
    }
    let who = format!("Channel '{}'", definition.name);
    if let Some(objection) = object_to(hub, &session, &policy.revocation, &who).await {
        return Err(objection);
    }
    channel::check_peer(definition, session.peer.as_ref())?;
    Ok((stream, channel::status(&session)))
}
