//! Real handshakes and real OCSP answers, with certificates made for each test.

mod handshakes;
mod revocation;
mod stores;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use openssl::{
    ec::{EcGroup, EcKey},
    nid::Nid,
    pkey::PKey,
};
use tokio::io::duplex;

use crate::{
    Acceptor, Ciphers, Connector, Failure, KeyStore, Session, Source,
    development::authority::{Credential, Request},
};

static ROOT: LazyLock<Credential> = LazyLock::new(|| root("Root"));
static SERVER: LazyLock<Credential> = LazyLock::new(|| issue(Request::server("qm", &[]).unwrap()));
static CLIENT: LazyLock<Credential> = LazyLock::new(|| issue(Request::client("app").unwrap()));

fn root(name: &str) -> Credential {
    Request::authority(name).unwrap().sign(None).unwrap()
}

fn issue(request: Request) -> Credential {
    request.sign(Some(&ROOT)).unwrap()
}

fn elliptic_server() -> Credential {
    let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
    let key = PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap();
    issue(Request { key, ..Request::server("ec", &[]).unwrap() })
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

fn source(path: impl Into<PathBuf>, password: &str) -> Source {
    Source { path: path.into(), password: password.to_owned(), trust: None }
}

/// A store with one key, labelled `own`.
fn store(own: &Credential, trusted: &[&Credential]) -> Arc<KeyStore> {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "own.pem", own.to_pem(trusted).unwrap());
    Arc::new(KeyStore::load(&source(path, "")).unwrap())
}

fn acceptor(own: &Credential, ciphers: &str) -> Acceptor {
    Acceptor::new(store(own, &[&ROOT]), &Ciphers::from_list(ciphers).unwrap()).unwrap()
}

fn connector(own: &Credential, trusted: &[&Credential], ciphers: &str) -> Connector {
    Connector::new(store(own, trusted), &ciphers.parse().unwrap(), Some("own")).unwrap()
}

/// What the server and the client each make of a handshake. The server takes a channel's name for
/// its label.
async fn shake(
    server: &Acceptor,
    client: &Connector,
    server_name: Option<&str>,
) -> (Result<Session, Failure>, Result<Session, Failure>) {
    let (near, far) = duplex(1 << 16);
    let accepting = server.accept(near, |channel| channel.unwrap_or("own").to_owned());
    let (accepted, connected) = tokio::join!(accepting, client.connect(far, server_name));
    (accepted.map(|(_, session, _)| session), connected.map(|(_, session)| session))
}

#[track_caller]
fn assert_says<T>(result: Result<T, impl ToString>, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("expected: {words}")).to_string();
    assert!(error.contains(words), "expected: {words}\n   found: {error}");
}
