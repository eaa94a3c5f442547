use std::pin::Pin;

use openssl::{
    rsa::Rsa,
    ssl::{Ssl, SslContext, SslMethod, SslVersion},
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::{Stream, development::pkcs12, sni};

#[tokio::test]
async fn every_cipher_spec_is_negotiated_and_both_ends_know_each_other() {
    let servers = [acceptor(&SERVER, "ANY"), acceptor(&elliptic_server(), "ANY")];
    for spec in Ciphers::default().specs() {
        let server = &servers[usize::from(spec.name.contains("ECDSA"))];
        let (accepted, connected) =
            shake(server, &connector(&CLIENT, &[&ROOT], spec.name), None).await;
        let (accepted, connected) = (accepted.unwrap(), connected.unwrap());
        assert_eq!((accepted.cipher, connected.cipher), (*spec, *spec));
        let client = accepted.peer.unwrap();
        assert_eq!(client.subject, "CN=app,O=Quaymaster development");
        assert_eq!(client.issuer, "CN=Root,O=Quaymaster development");
        assert_eq!((client.serial_number.len(), client.smallest_rsa_bits()), (47, Some(2048)));
        assert_eq!(connected.peer.unwrap().issuer, client.issuer);
    }
}

#[tokio::test]
async fn a_client_need_not_have_a_certificate() {
    for ciphers in ["ANY_TLS12", "ANY_TLS13"] {
        let client = Connector::new(store(&CLIENT, &[&ROOT]), &ciphers.parse().unwrap(), None);
        let (accepted, _) = shake(&acceptor(&SERVER, "ANY"), &client.unwrap(), None).await;
        assert!(accepted.unwrap().peer.is_none());
    }
}

#[tokio::test]
async fn the_channel_in_the_server_name_picks_the_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let keys = [("own", &*SERVER), ("to.qma", &elliptic_server())];
    let path = write(folder.path(), "key.p12", pkcs12(&keys, &ROOT, "secret").unwrap());
    let keys = Arc::new(KeyStore::load(&source(path, "secret")).unwrap());
    let server = Acceptor::new(keys, &Ciphers::default()).unwrap();
    for ciphers in ["ANY_TLS12", "ANY_TLS13"] {
        let client = connector(&CLIENT, &[&ROOT], ciphers);
        let named = sni::encode("TO.QMa");
        for (name, shown) in [(None, "CN=qm,"), (Some("*"), "CN=qm,"), (Some(&*named), "CN=ec,")] {
            let (_, connected) = shake(&server, &client, name).await;
            assert!(connected.unwrap().peer.unwrap().subject.starts_with(shown), "{name:?}");
        }
        let (accepted, _) = shake(&server, &client, Some(&sni::encode("OTHER"))).await;
        assert_says(accepted, r#"labelled "OTHER". Its labels are ["own", "to.qma"]"#);
    }
}

#[tokio::test]
async fn an_unsound_client_certificate_is_named_with_its_fault() {
    let stranger = root("Stranger");
    let request = || Request::client("app").unwrap();
    let cases = [
        (issue(Request { days: -1, ..request() }), "'CN=app,O=Quaymaster development' expired at"),
        (request().sign(Some(&stranger)).unwrap(), "lacks its issuer, 'CN=Stranger,"),
        (request().sign(Some(&root("Root"))).unwrap(), "is not trusted"),
        (request().sign(Some(&CLIENT)).unwrap(), "is not trusted"),
        (request().sign(None).unwrap(), "it is self-signed"),
    ];
    for ciphers in ["ANY_TLS12", "ANY_TLS13"] {
        for (client, fault) in &cases {
            let client = connector(client, &[&ROOT], ciphers);
            assert_says(shake(&acceptor(&SERVER, "ANY"), &client, None).await.0, fault);
        }
    }
}

#[tokio::test]
async fn a_self_signed_certificate_is_trusted_once_it_is_in_the_store() {
    let own = root("app");
    let server = Acceptor::new(store(&SERVER, &[&own]), &Ciphers::default()).unwrap();
    let (accepted, _) = shake(&server, &connector(&own, &[&ROOT], "ANY"), None).await;
    assert!(accepted.unwrap().peer.unwrap().subject.starts_with("CN=app,"));
}

#[tokio::test]
async fn both_ends_learn_why_the_servers_certificate_failed() {
    let (accepted, connected) =
        shake(&acceptor(&SERVER, "ANY"), &connector(&CLIENT, &[], "ANY_TLS12"), None).await;
    assert_says(accepted, "It may not trust 'CN=Root,");
    assert_says(connected, "lacks its issuer, 'CN=Root,");

    let client = connector(&CLIENT, &[&ROOT], "ANY_TLS12");
    let request = || Request::server("qm", &[]).unwrap();
    let expired = acceptor(&issue(Request { days: -1, ..request() }), "ANY");
    let (accepted, connected) = shake(&expired, &client, None).await;
    assert_says(accepted, r#"shown the certificate "own", which expired at"#);
    assert_says(connected, "expired at");

    assert_says(shake(&acceptor(&CLIENT, "ANY"), &client, None).await.1, "key usage");

    let key = PKey::from_rsa(Rsa::generate(1024).unwrap()).unwrap();
    let weak = acceptor(&issue(Request { key, ..request() }), "ANY");
    assert_says(shake(&weak, &client, None).await.0, "key too small");
}

#[tokio::test]
async fn a_failure_names_the_cipher_or_the_protocol() {
    let client = connector(&CLIENT, &[&ROOT], "ECDHE_ECDSA_AES_128_GCM_SHA256");
    let (accepted, _) = shake(&acceptor(&SERVER, "ANY"), &client, None).await;
    assert_says(
        accepted,
        "it offered TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, but no cipher that is allowed and \
         suits the certificate \"own\", which has an RSA key",
    );
    let (accepted, _) = shake(&acceptor(&SERVER, "ANY_TLS13"), &client, None).await;
    assert_says(accepted, "no allowed version of TLS");
}

#[tokio::test]
async fn tls_1_1_is_refused() {
    let mut context = SslContext::builder(SslMethod::tls()).unwrap();
    context.set_security_level(0);
    context.set_max_proto_version(Some(SslVersion::TLS1_1)).unwrap();
    let (near, far) = duplex(1 << 16);
    let mut old = Stream::new(Ssl::new(&context.build()).unwrap(), far).unwrap();
    let server = acceptor(&SERVER, "ANY");
    let (accepted, _) =
        tokio::join!(server.accept(near, |_| "own".to_owned()), Pin::new(&mut old).connect());
    assert_says(accepted, "TLS 1.1 are always refused");
}

#[tokio::test]
async fn a_failed_handshake_leaves_the_threads_other_connections_alone() {
    let (server, client) = (acceptor(&SERVER, "ANY"), connector(&CLIENT, &[&ROOT], "ANY"));
    let own = |_: Option<&str>| "own".to_owned();
    let (near, far) = duplex(1 << 16);
    let (accepted, connected) = tokio::join!(server.accept(near, own), client.connect(far, None));
    let ((mut near, ..), (mut far, _)) = (accepted.unwrap(), connected.unwrap());

    let (bad, mut sender) = duplex(64);
    sender.write_all(b"\x16\x03\x01\x00\x04junk").await.unwrap();
    assert!(server.accept(bad, own).await.is_err());

    let (read, _) = tokio::join!(near.read_u8(), far.write_u8(7));
    assert_eq!(read.unwrap(), 7);
}
