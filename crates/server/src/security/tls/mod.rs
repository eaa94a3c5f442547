//! TLS for callers: the queue manager's side of the handshake, and what each channel demands of it.

mod calling;
mod channel;
mod keys;
mod policy;
mod refusals;

use std::{path::PathBuf, sync::Arc, time::Duration};

use tls::{Ciphers, Renegotiation, Revocation, RevocationSettings, Session, Stream};
use tokio::{net::TcpStream, sync::Mutex, time::timeout};

pub(crate) use self::{
    calling::{connect, is_wanted},
    channel::check_channel,
    keys::{refresh, store, watch},
};
use self::{keys::Keys, policy::Policy};
use super::Denial;
use crate::hub::Hub;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// What the `SSL` stanza of `qm.ini` says. Relative paths start in the queue manager's folder.
#[derive(Clone, Debug, Default)]
pub struct TlsSettings {
    /// `AllowedCipherSpecs`, less those that `AllowTLSV13` rules out.
    pub ciphers: Ciphers,
    /// `MinimumRSAKeySize`, for every certificate in a caller's chain.
    pub rsa_bits_min: u32,
    /// `TrustStore`: certificates to trust beside those of the key store.
    pub trust: Option<PathBuf>,
    /// Whom to ask about revocation, beside the responders of SSLCRLNL.
    pub revocation: RevocationSettings,
}

pub(crate) struct Tls {
    settings: TlsSettings,
    data_dir: PathBuf,
    keys: Arc<Mutex<Keys>>,
    revocation: Revocation,
}

/// A caller's finished handshake.
pub(crate) struct Secured {
    pub(crate) session: Session,
    pub(crate) renegotiation: Renegotiation,
    /// Why its certificate will not do. It is told once it has named a channel, since under
    /// TLS 1.3 a socket that just closes looks like a network fault.
    objection: Option<Denial>,
}

impl Tls {
    pub(crate) fn new(settings: TlsSettings, data_dir: PathBuf) -> Self {
        Self { settings, data_dir, keys: Arc::default(), revocation: Revocation::default() }
    }
}

/// Answers a handshake, and checks the caller's certificate. Only this caller waits for either.
pub(crate) async fn accept(
    hub: &Arc<Hub>,
    socket: TcpStream,
    who: &str,
) -> Result<(Stream<TcpStream>, Secured), Denial> {
    let policy = hub.call(|engine, _| Policy::read(engine, &hub.security.tls))?;
    let handshake = async {
        let acceptor = keys::acceptor(hub, policy.source).await?;
        let (hub, store) = (Arc::clone(hub), Arc::clone(acceptor.store()));
        let choose = move |channel: Option<&str>| {
            hub.call(|engine, _| policy::label(engine, channel, &store))
        };
        acceptor.accept(socket, choose).await.map_err(refusals::of_handshake)
    };
    let (stream, session, renegotiation) =
        timeout(HANDSHAKE_TIMEOUT, handshake).await.map_err(|_| late())??;
    let objection = object_to(hub, &session, &policy.revocation, who).await;
    Ok((stream, Secured { session, renegotiation, objection }))
}

fn late() -> Denial {
    let seconds = HANDSHAKE_TIMEOUT.as_secs();
    Denial::new("AMQ9271E", format_args!("the TLS handshake took more than {seconds} s"))
}

/// Why the other end's certificate will not do, though it is trusted.
async fn object_to(
    hub: &Hub,
    session: &Session,
    asked: &RevocationSettings,
    who: &str,
) -> Option<Denial> {
    let Tls { settings, revocation, .. } = &hub.security.tls;
    match &session.peer {
        None => None,
        Some(peer) if peer.smallest_rsa_bits().is_some_and(|bits| bits < settings.rsa_bits_min) => {
            Some(refusals::small_key(peer, settings.rsa_bits_min))
        }
        Some(peer) => match revocation.check(peer, asked).await {
            Ok(None) => None,
            Ok(Some(doubt)) => {
                hub.log.write("AMQ9717W", format_args!("{who} may go on, though {doubt}."));
                None
            }
            Err(error) => Some(refusals::of_revocation(&error)),
        },
    }
}
