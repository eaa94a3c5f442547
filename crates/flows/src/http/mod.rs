//! HTTP/1.1, for steps that call services, for flows that take requests, and for metrics.

mod client;
mod listeners;
mod server;

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::Path,
};

use base64ct::{Base64, Encoding};
pub(crate) use client::Client;
pub(crate) use listeners::{Door, Exchange, Listeners, Route};
use openssl::{
    ssl::{SslConnector, SslFiletype, SslMethod, SslVersion},
    x509::store::X509StoreBuilder,
};
pub(crate) use server::{Response, Server, Sockets, refusal, response};

use crate::{
    file::{Item, Table, tree::Value},
    passwords::Passwords,
};

/// The default for the longest body that is read.
pub(crate) const BODY_BYTES_DEFAULT: usize = 4 << 20;

/// What goes in the header `Authorization`.
#[derive(Clone, Debug)]
pub(crate) enum Credentials {
    Basic { user: String, alias: String },
    Bearer { alias: String },
}

impl Credentials {
    pub(crate) fn read(table: Table<'_>) -> Option<Self> {
        let [user, password, token] =
            ["user", "password_alias", "token_alias"].map(|key| table.get(key));
        match [user, password, token].map(|item| item.is_given()) {
            [false, false, false] => None,
            [true, true, false] => {
                Some(Self::Basic { user: user.string()?, alias: password.alias()? })
            }
            [false, false, true] => Some(Self::Bearer { alias: token.alias()? }),
            _ => {
                table.error("give either both user and password_alias, or token_alias");
                None
            }
        }
    }

    pub(crate) fn scheme(&self) -> &'static str {
        match self {
            Self::Basic { .. } => "Basic",
            Self::Bearer { .. } => "Bearer",
        }
    }

    /// What follows the scheme.
    pub(crate) fn proof(&self, passwords: &Passwords) -> Result<String, String> {
        Ok(match self {
            Self::Basic { user, alias } => {
                let pair = format!("{user}:{}", passwords.resolve(alias)?.expose());
                Base64::encode_string(pair.as_bytes())
            }
            Self::Bearer { alias } => passwords.resolve(alias)?.expose().to_owned(),
        })
    }
}

/// An address to listen on. A port alone is on `default`.
pub(crate) fn read_address(item: Item<'_>, default: Ipv4Addr) -> Option<SocketAddr> {
    if let Value::Integer(_) = item.value()? {
        return Some((default, item.integer(0..=u16::MAX)?).into());
    }
    item.parse(|text| match text.parse::<u16>() {
        Ok(port) => Ok((default, port).into()),
        Err(_) => (text.replacen("localhost:", "127.0.0.1:", 1).parse())
            .map_err(|_| "give a port, or an address such as \"127.0.0.1:8080\""),
    })
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
}

/// Checks a server's name, and its certificate against `trust_store` or else the system's CAs.
/// `key_store` has the client's own key and certificates. Both are PEM files.
pub(crate) fn tls_connector(
    trust_store: Option<&Path>,
    key_store: Option<&Path>,
) -> Result<SslConnector, String> {
    let failed = |path: &Path, error| format!("cannot read {} as PEM: {error}", path.display());
    let mut builder =
        SslConnector::builder(SslMethod::tls_client()).map_err(|it| it.to_string())?;
    builder.set_min_proto_version(Some(SslVersion::TLS1_2)).map_err(|it| it.to_string())?;
    if let Some(path) = trust_store {
        builder.set_cert_store(X509StoreBuilder::new().map_err(|it| it.to_string())?.build());
        builder.set_ca_file(path).map_err(|error| failed(path, error))?;
    } else if let Some(path) = openssl_probe::probe().cert_file {
        builder.set_ca_file(&path).map_err(|error| failed(&path, error))?;
    }
    if let Some(path) = key_store {
        (builder.set_certificate_chain_file(path))
            .and_then(|()| builder.set_private_key_file(path, SslFiletype::PEM))
            .map_err(|error| failed(path, error))?;
    }
    Ok(builder.build())
}

/// Whether a body of this media type is UTF-8 text, as against bytes to be left alone.
pub(crate) fn is_text(headers: &hyper::HeaderMap, body: &[u8]) -> bool {
    let given = headers.get(hyper::header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let media = given.unwrap_or("text/").to_ascii_lowercase();
    let marks = ["text/", "json", "xml", "x-www-form-urlencoded"];
    marks.iter().any(|mark| media.contains(mark)) && str::from_utf8(body).is_ok()
}
