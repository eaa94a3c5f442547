use jiff::{SignedDuration, Timestamp};
use openssl::symm::Cipher;

use super::*;
use crate::{
    Reloader,
    development::{self, Authority, pkcs12},
};

fn labels(store: &KeyStore) -> Vec<&str> {
    store.labels().collect()
}

#[tokio::test]
async fn a_folder_of_labels_is_read_and_intermediates_are_sent() {
    let folder = tempfile::tempdir().unwrap();
    let middle = issue(Request::authority("Middle").unwrap());
    let own = Request::server("deep", &[]).unwrap().sign(Some(&middle)).unwrap();
    let locked = own.key.private_key_to_pem_pkcs8_passphrase(Cipher::aes_256_cbc(), b"secret");
    for (name, bytes) in [
        ("keys/own/tls.key", locked),
        ("keys/own/tls.crt", own.certificate.to_pem()),
        ("keys/own/ca.crt", middle.certificate.to_pem()),
        ("keys/a/all.pem", SERVER.to_pem(&[])),
        ("keys/..data/all.pem", SERVER.to_pem(&[])),
        ("trust/0/tls.crt", ROOT.certificate.to_der()),
    ] {
        write(folder.path(), name, bytes.unwrap());
    }
    assert_says(KeyStore::load(&source(folder.path(), "")), "password");
    let keys = KeyStore::load(&source(folder.path(), "secret")).unwrap();
    assert_eq!(labels(&keys), ["a", "own"]);
    let server = Acceptor::new(Arc::new(keys), &Ciphers::default()).unwrap();
    let (accepted, connected) = shake(&server, &connector(&CLIENT, &[&ROOT], "ANY"), None).await;
    assert!(accepted.unwrap().peer.is_some());
    assert_eq!(connected.unwrap().peer.unwrap().chain.len(), 3);
}

#[test]
fn a_separate_trust_store_adds_certificates_and_no_keys() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "key.pem", SERVER.to_pem(&[]).unwrap());
    let trust = write(folder.path(), "trust.p12", pkcs12(&[], &ROOT, "secret").unwrap());
    let source = Source { trust: Some(trust), ..source(folder.path().join("key"), "secret") };
    let keys = KeyStore::load(&source).unwrap();
    assert_eq!((labels(&keys), &keys.trusted), (vec!["key"], &vec![ROOT.certificate.clone()]));
    assert!(!format!("{source:?}").contains("secret"));
}

#[test]
fn a_store_that_cannot_be_used_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let unpaired = Credential { key: CLIENT.key.clone(), ..SERVER.clone() };
    for (file, bytes, words) in [
        ("cms.kdb", vec![0x37, 0x48, 4, 2], "runmqakm -keydb -convert"),
        ("java.p12", vec![0xFE, 0xED, 0xFE, 0xED], "keytool -importkeystore"),
        ("locked.p12", pkcs12(&[("a", &SERVER)], &ROOT, "other").unwrap(), "wrong or missing"),
        ("unpaired.pem", unpaired.to_pem(&[]).unwrap(), "belongs to none"),
        ("cut.pem", SERVER.to_pem(&[]).unwrap()[..900].to_vec(), "not a usable"),
        ("empty.pem", vec![], "not a usable"),
        ("huge.pem", vec![0; 5 << 20], "larger than"),
        ("absent.txt", vec![], "there is no key store"),
    ] {
        let stem = write(folder.path(), file, bytes).with_extension("");
        assert_says(KeyStore::load(&source(stem, "secret")), words);
    }
}

#[test]
fn a_changed_store_is_read_again_and_a_broken_one_leaves_the_old_in_use() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "own.pem", SERVER.to_pem(&[]).unwrap());
    let (mut reloader, own) = (Reloader::default(), source(path, ""));
    let trusted = |reloader: &Reloader| reloader.store().map(|store| store.trusted.len());
    assert!(reloader.refresh(&own, false).unwrap());
    assert!(!reloader.refresh(&own, false).unwrap());
    assert!(reloader.refresh(&own, true).unwrap());

    write(folder.path(), "own.pem", "half");
    assert!(reloader.refresh(&own, false).is_err());
    assert_eq!((reloader.refresh(&own, false).unwrap(), trusted(&reloader)), (false, Some(0)));

    write(folder.path(), "own.pem", SERVER.to_pem(&[&ROOT]).unwrap());
    assert_eq!((reloader.refresh(&own, false).unwrap(), trusted(&reloader)), (true, Some(1)));

    assert!(reloader.refresh(&source(folder.path().join("other"), ""), false).is_err());
    assert_eq!(trusted(&reloader), None);
}

#[test]
fn expiry_is_announced_thirty_days_ahead() {
    let keys = store(&SERVER, &[&ROOT]);
    let after = |days: i64| Timestamp::now() + SignedDuration::from_hours(24 * days);
    assert_eq!(keys.expiry_warnings(after(334)), [""; 0]);
    assert!(keys.expiry_warnings(after(336))[0].contains(r#"labelled "own" expires at"#));
    assert!(keys.expiry_warnings(after(4000))[1].contains("Quaymaster development' expired at"));
}

#[tokio::test]
async fn the_development_stores_suit_each_other_and_only_their_owner_reads_them() {
    use std::os::unix::fs::PermissionsExt;

    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("tls");
    assert!(Authority::open(&folder).unwrap().issue_server(&["localhost".to_owned()]).unwrap());
    let authority = Authority::open(&folder).unwrap();
    assert_eq!([(); 2].map(|()| authority.issue_client("app").unwrap()), [true, false]);
    for name in ["", "../app", "ca", development::SERVER] {
        assert_says(authority.issue_client(name), "cannot be a client's name");
    }
    for entry in fs::read_dir(&folder).unwrap() {
        assert_eq!(entry.unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let password = fs::read_to_string(folder.join("password")).unwrap();
    let load = |file| Arc::new(KeyStore::load(&source(folder.join(file), &password)).unwrap());
    let server = Acceptor::new(load("server.pem"), &Ciphers::default()).unwrap();
    let client = Connector::new(load("app.p12"), &Ciphers::default(), Some("app")).unwrap();
    let (accepted, _) = shake(&server, &client, Some(&crate::sni::encode("server"))).await;
    assert!(accepted.unwrap().peer.unwrap().subject.starts_with("CN=app,"));
}
