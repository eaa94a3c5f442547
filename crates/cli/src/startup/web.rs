//! The `Web` and `Metrics` stanzas, and the ports that they open.

use std::{
    fmt, fs,
    net::{SocketAddr, TcpListener, ToSocketAddrs},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use ini::Ini;
use server::{Server, TlsSettings};
use web::{Certificates, Holders, METRICS_PORT, Roles, WEB_PORT, Web};

use super::{items, place};

const KEYS: [(&str, &[&str]); 2] = [
    (
        "Web",
        &[
            "Listen",
            "Admins",
            "Readers",
            "Users",
            "KeyStore",
            "KeyStorePasswordFile",
            "CertificateLabel",
            "TrustStore",
        ],
    ),
    ("Metrics", &["Listen"]),
];

/// What is to be served.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) settings: web::Settings,
    /// `None` where `qm.ini` has no stanza.
    pub(crate) web: Option<Port>,
    pub(crate) metrics: Option<Port>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Port {
    Off,
    /// It is an error if this is busy.
    Named(SocketAddr),
    /// It is a warning if this is.
    Usual(SocketAddr),
}

/// The ports that were opened.
#[derive(Default)]
pub(crate) struct Served {
    pub(crate) web: Option<SocketAddr>,
    pub(crate) metrics: Option<SocketAddr>,
    /// Logs one browser in as an administrator.
    pub(crate) login_link: Option<String>,
}

impl Port {
    pub(crate) fn usual(port: u16) -> Self {
        Self::Usual(([127, 0, 0, 1], port).into())
    }

    /// `off`, `HOST:PORT`, or a port on loopback.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self::Off);
        }
        let text = if text.parse::<u16>().is_ok() { &format!("127.0.0.1:{text}") } else { text };
        let address = text.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
        address.map(Self::Named).ok_or("it must be off, a port, or an address such as 0.0.0.0:9443")
    }

    /// The port so many after this one, for one of several queue managers. Port 0 stays as it is.
    pub(crate) fn shifted(mut self, by: u16) -> Self {
        if let Self::Named(address) | Self::Usual(address) = &mut self
            && address.port() != 0
        {
            address.set_port(address.port().saturating_add(by));
        }
        self
    }

    fn bind(self, what: &str, warnings: &mut Vec<String>) -> Result<Option<TcpListener>> {
        let (Self::Named(address) | Self::Usual(address)) = self else { return Ok(None) };
        let failure = |error| {
            format!("{what} cannot listen on {address}: {error}. Choose another port, or off")
        };
        match TcpListener::bind(address).map_err(failure) {
            Err(failure) if matches!(self, Self::Usual(_)) => {
                warnings.push(failure.replacen("the", "The", 1) + ".");
                Ok(None)
            }
            bound => bound.map(Some).map_err(|failure| anyhow!(failure)),
        }
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => formatter.write_str("off"),
            Self::Named(address) | Self::Usual(address) => address.fmt(formatter),
        }
    }
}

impl Plan {
    pub(super) fn read(ini: &Ini, folder: &Path, tls: &TlsSettings) -> Result<Self> {
        // A misspelt key could leave a role or a certificate other than it was meant.
        for (stanza, known) in KEYS {
            let mut keys = ini.stanzas(stanza).flat_map(|it| it.settings()).map(|(key, _)| key);
            if let Some(key) = keys.find(|key| !known.iter().any(|it| it.eq_ignore_ascii_case(key)))
            {
                return Err(anyhow!(
                    "{} has the key {key}. Use {}",
                    place(ini, stanza),
                    known.join(", ")
                ));
            }
        }
        let port = |stanza: &str, usual: u16| match ini.get(stanza, "Listen") {
            Some(text) => Port::parse(text)
                .map(Some)
                .map_err(|fault| anyhow!("Listen={text} in {}: {fault}", place(ini, stanza))),
            None => Ok(ini.stanzas(stanza).next().map(|_| Port::usual(usual))),
        };
        let get = |key| ini.get("Web", key).filter(|value| !value.is_empty());
        let holders =
            |key| Holders(items(get(key).unwrap_or_default()).map(String::from).collect());
        let password = get("KeyStorePasswordFile").map(|file| read_password(&folder.join(file)));
        let certificates = Certificates {
            key_store: get("KeyStore").map(PathBuf::from),
            password: password.transpose()?.unwrap_or_default(),
            label: get("CertificateLabel").map(String::from),
            trust: get("TrustStore").map(PathBuf::from),
            ciphers: tls.ciphers.clone(),
            revocation: tls.revocation.clone(),
        };
        let roles = Roles {
            admins: holders("Admins"),
            readers: holders("Readers"),
            users: holders("Users"),
        };
        let (web, metrics) = (port("Web", WEB_PORT)?, port("Metrics", METRICS_PORT)?);
        Ok(Self { settings: web::Settings { roles, certificates }, web, metrics })
    }

    /// The servers end with the queue manager.
    pub(super) fn serve(
        self,
        server: &mut Server,
        wants_link: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Served> {
        let https = self.web.unwrap_or(Port::Off).bind("the web server", warnings)?;
        let plain = self.metrics.unwrap_or(Port::Off).bind("the metrics server", warnings)?;
        let [web, metrics] = [&https, &plain].map(|socket| socket.as_ref()?.local_addr().ok());
        if web.or(metrics).is_none() {
            return Ok(Served::default());
        }
        let running =
            Web::start(server.portal(), self.settings, https, plain).map_err(|it| anyhow!(it))?;
        for (what, address) in [("web", web), ("metrics", metrics)] {
            address.inspect(|at| {
                server.log("AMQ5029I", &format!("The {what} server has started, on {at}."))
            });
        }
        let login_link = web.filter(|_| wants_link).map(|address| running.login_link(address));
        server.host(running);
        Ok(Served { web, metrics, login_link })
    }
}

fn read_password(file: &Path) -> Result<login::Zeroizing<String>> {
    let text =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(login::Zeroizing::new(text)
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .to_owned()
        .into())
}
