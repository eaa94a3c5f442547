//! The web server's certificate: the one that it is given, or one that it makes and keeps.

use std::{
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    sync::Arc,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use server::Portal;
use tls::{Acceptor, Ciphers, KeyStore, Reloader, Revocation, RevocationSettings, Source, Stream};
use tokio::net::TcpStream;

use crate::{App, aside};

/// In the queue manager's folder. The certificate alone is beside it, as `web.crt`.
const GENERATED: &str = "web.pem";

/// The web server's side of TLS.
#[derive(Clone, Debug, Default)]
pub struct Certificates {
    /// Without one, a certificate is generated.
    pub key_store: Option<PathBuf>,
    /// The store's password.
    pub password: login::Zeroizing<String>,
    /// Which of its keys to use, if not the first.
    pub label: Option<String>,
    /// The CAs whose certificates log users in. Without them, none is asked for.
    pub trust: Option<PathBuf>,
    /// Those that are allowed.
    pub ciphers: Ciphers,
    /// Whom to ask about a user's certificate.
    pub revocation: RevocationSettings,
}

pub(crate) struct Keys {
    settings: Certificates,
    source: Source,
    /// Those that a generated certificate is for.
    hosts: Vec<String>,
    /// The acceptor and its label. It is `None` only if there is no port for HTTPS.
    loaded: Mutex<(Reloader, Option<(Acceptor, String)>)>,
    revocation: Revocation,
}

impl Keys {
    pub(crate) fn open(
        portal: &Portal,
        settings: Certificates,
        address: Option<SocketAddr>,
    ) -> Result<Self, String> {
        let folder = portal.data_dir();
        let source = Source {
            path: folder.join(settings.key_store.as_deref().unwrap_or(GENERATED.as_ref())),
            password: settings.password.to_string(),
            trust: settings.trust.as_ref().map(|path| folder.join(path)),
        };
        let mut hosts = Vec::from(["localhost", "127.0.0.1", "::1"].map(String::from));
        hosts.push(portal.readings().facts.host_name);
        let own = address.map(|it| it.ip()).filter(|ip| !ip.is_unspecified());
        hosts.extend(own.map(|ip| ip.to_string()).filter(|ip| !hosts.contains(ip)));
        let keys = Self {
            settings,
            source,
            hosts,
            loaded: Mutex::default(),
            revocation: Revocation::default(),
        };
        if address.is_some() {
            keys.refresh(portal)
                .map_err(|error| format!("the web server has no certificate: {error}"))?;
        }
        Ok(keys)
    }

    pub(crate) fn store(&self) -> Option<Arc<KeyStore>> {
        self.loaded.lock().0.store().cloned()
    }

    /// Reads the store if its files have changed, and replaces a generated certificate that is
    /// about to expire. This blocks.
    fn refresh(&self, portal: &Portal) -> Result<(), String> {
        let (reloader, ready) = &mut *self.loaded.lock();
        let mut loaded = reloader.refresh(&self.source, false);
        let is_ageing = |store: &Arc<KeyStore>| {
            store
                .expiries()
                .iter()
                .any(|(_, end)| end.duration_since(Timestamp::now()) < tls::NOTICE)
        };
        if self.settings.key_store.is_none()
            && (!self.source.path.exists() || reloader.store().is_some_and(is_ageing))
        {
            let name = format!("Quaymaster {}", portal.name());
            tls::development::self_signed(&self.source.path, &name, &self.hosts)
                .map_err(|it| it.to_string())?;
            loaded = reloader.refresh(&self.source, true);
        }
        let is_new = loaded.map_err(|error| error.to_string())?;
        let Some(store) = reloader.store().filter(|_| is_new) else { return Ok(()) };
        let label = match &self.settings.label {
            Some(label) => store.label(label).map_err(|error| error.to_string())?,
            None => store.labels().next().ok_or("the key store has no private key")?,
        };
        let acceptor = Acceptor::new(Arc::clone(store), &self.settings.ciphers);
        let acceptor = acceptor.map_err(|error| error.to_string())?;
        let asks = self.settings.trust.is_some();
        let acceptor = if asks { acceptor } else { acceptor.asking_for_no_certificates() };
        *ready = Some((acceptor, label.to_owned()));
        Ok(())
    }
}

/// Answers a handshake. It gives the user that the visitor's certificate names, if it sent one.
pub(crate) async fn accept(
    app: &Arc<App>,
    stream: TcpStream,
    from: IpAddr,
) -> Option<(Stream<TcpStream>, Option<String>)> {
    let shared = Arc::clone(app);
    let ready = aside(move || {
        if let Err(error) = shared.keys.refresh(&shared.portal) {
            shared
                .portal
                .log("AMQ9660W", format_args!("The web server keeps its old keys: {error}."));
        }
        shared.keys.loaded.lock().1.clone()
    });
    let (acceptor, label) = ready.await?;
    let Keys { settings, revocation, .. } = &app.keys;
    let refuse = |cause: &dyn std::fmt::Display| {
        let remedy = "Send a sound certificate from a CA in TrustStore, or none.";
        app.portal.refuse(format_args!("{from} on the web server"), cause, remedy);
    };
    // A browser breaks off its first handshake with a certificate that it does not know, which is
    // nothing to log.
    let accepted = acceptor.accept(stream, move |_| label.clone()).await;
    let (stream, session, _) = (accepted.inspect_err(|failure| {
        if settings.trust.is_some() {
            refuse(failure);
        }
    }))
    .ok()?;
    let Some(peer) = session.peer else { return Some((stream, None)) };
    // The CA of the server's own certificate may be a public one, which gives any name to anybody.
    let is_trusted =
        (app.keys.source.trust.clone()).is_some_and(|trust| is_issued_under(&peer, trust));
    if !is_trusted {
        refuse(&"its certificate does not lead to a CA in TrustStore");
        return None;
    }
    let warning =
        revocation.check(&peer, &settings.revocation).await.inspect_err(|it| refuse(it)).ok()?;
    warning.inspect(|warning| {
        app.portal.log("AMQ9716W", format_args!("On the web server, {warning}."))
    });
    Some((stream, peer.common_name()))
}

fn is_issued_under(peer: &tls::Peer, trust: PathBuf) -> bool {
    let source = Source { path: trust, password: String::new(), trust: None };
    KeyStore::load(&source).is_ok_and(|store| store.vouches_for(peer))
}
