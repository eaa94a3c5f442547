//! The `openssl` command signs the answers and the lists, and a socket on loopback serves them.

use std::{
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use openssl::x509::X509Extension;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::*;
use crate::{Peer, Revocation, RevocationError, RevocationSettings, Strictness};

/// A CA's records, and an HTTP server that gives one answer to every request, or none.
struct Office {
    folder: TempDir,
    url: String,
    answer: Arc<Mutex<Option<Vec<u8>>>>,
    requests: Arc<AtomicUsize>,
}

impl Office {
    async fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let office = Self {
            folder: tempfile::tempdir().unwrap(),
            url: format!("http://{}/ca", listener.local_addr().unwrap()),
            answer: Arc::default(),
            requests: Arc::default(),
        };
        let (answer, requests) = (Arc::clone(&office.answer), Arc::clone(&office.requests));
        tokio::spawn(async move {
            loop {
                let (mut socket, _) = listener.accept().await.unwrap();
                requests.fetch_add(1, Ordering::Relaxed);
                let body = answer.lock().clone();
                _ = socket.read_u8().await;
                if let Some(body) = body {
                    _ = socket.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat()).await;
                    _ = socket.shutdown().await;
                }
                _ = socket.read_to_end(&mut Vec::new()).await;
            }
        });
        office
    }

    fn serve(&self, answer: Vec<u8>) {
        *self.answer.lock() = Some(answer);
    }

    /// A request whose certificate names this office as its responder and distribution point.
    #[expect(deprecated, reason = "nothing else builds these extensions from text")]
    fn naming<'a>(&self, mut request: Request<'a>) -> Request<'a> {
        for (name, start) in [("authorityInfoAccess", "OCSP;"), ("crlDistributionPoints", "")] {
            let value = format!("{start}URI:{}", self.url);
            request.extensions.push(X509Extension::new(None, None, name, &value).unwrap());
        }
        request
    }

    /// Records one certificate as valid (`V`) or revoked (`R`), and runs `openssl`.
    fn run(&self, about: &Credential, state: char, signer: &Credential, words: &str) -> Vec<u8> {
        let folder = self.folder.path();
        let serial = about.certificate.serial_number().to_bn().unwrap().to_hex_str().unwrap();
        let revoked = if state == 'R' { "200102030405Z" } else { "" };
        let record = format!("{state}\t491231000000Z\t{revoked}\t{serial}\tunknown\t/CN=a\n");
        write(folder, "index", if state == '?' { "" } else { &record });
        write(folder, "about.pem", about.certificate.to_pem().unwrap());
        write(folder, "root.pem", ROOT.certificate.to_pem().unwrap());
        write(folder, "signer.pem", signer.to_pem(&[]).unwrap());
        let partition = "issuingDistributionPoint=critical,fullname:URI:http://other.invalid/";
        let config = "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n";
        write(folder, "config", format!("{config}[partition]\n{partition}\n"));
        let output = Command::new("openssl").current_dir(folder).args(words.split(' ')).output();
        let output = output.expect("the openssl command is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::read(folder.join("out")).unwrap()
    }

    fn ocsp(&self, about: &Credential, state: char, signer: &Credential) -> Vec<u8> {
        let words = "ocsp -index index -CA root.pem -rsigner signer.pem -issuer root.pem -cert \
                     about.pem -no_nonce -noverify -nmin 10 -respout out";
        self.run(about, state, signer, words)
    }

    fn crl(&self, about: &Credential, state: char, signer: &Credential, options: &str) -> Vec<u8> {
        let words = "ca -config config -gencrl -cert signer.pem -keyfile signer.pem -out out";
        self.run(about, state, signer, &format!("{words} {options}"))
    }
}

fn peer(chain: &[&Credential]) -> Peer {
    let chain = chain.iter().copied().chain([&*ROOT]);
    Peer::new(chain.map(|link| link.certificate.clone()).collect()).unwrap()
}

async fn check(
    chain: &[&Credential],
    settings: &RevocationSettings,
) -> Result<Option<RevocationError>, RevocationError> {
    Revocation::default().check(&peer(chain), settings).await
}

#[tokio::test]
async fn only_the_ca_or_its_delegate_is_believed() {
    let (office, settings) = (Office::open().await, RevocationSettings::default());
    let app = issue(office.naming(Request::client("app").unwrap()));
    let usage = openssl::x509::extension::ExtendedKeyUsage::new().other("OCSPSigning").build();
    let extensions = vec![usage.unwrap()];
    let delegate = issue(Request { extensions, ..Request::client("responder").unwrap() });
    for signer in [&*ROOT, &delegate] {
        office.serve(office.ocsp(&app, 'V', signer));
        assert_eq!(check(&[&app], &settings).await, Ok(None));
    }
    for (answer, words) in [
        (office.ocsp(&app, 'R', &ROOT), "revoked at 2020-01-02T03:04:05Z, according to the OCSP"),
        (office.ocsp(&app, '?', &ROOT), "does not know it"),
        (office.ocsp(&app, 'V', &app), "neither the CA nor its delegate"),
        (office.ocsp(&app, 'V', &root("Root")), "neither the CA nor its delegate"),
        (office.ocsp(&CLIENT, 'V', &ROOT), "about another certificate"),
        (b"<html>".to_vec(), "not an OCSP answer"),
        (vec![0; 300 << 10], "sent more than"),
    ] {
        office.serve(answer);
        assert_says(check(&[&app], &settings).await, words);
    }
}

#[tokio::test]
async fn the_strictness_decides_what_silence_means_but_never_admits_the_revoked() {
    let office = Office::open().await;
    let app = issue(office.naming(Request::client("app").unwrap()));
    let timeout = Duration::from_millis(50);
    let with = |strictness| RevocationSettings { strictness, timeout, ..Default::default() };
    assert_says(check(&[&app], &with(Strictness::Required)).await, "no answer within 50ms");
    let warning = check(&[&app], &with(Strictness::Warn)).await;
    assert!(matches!(warning, Ok(Some(RevocationError::Unknown { .. }))));
    assert_eq!(check(&[&app], &with(Strictness::Optional)).await, Ok(None));

    office.serve(office.ocsp(&app, 'R', &ROOT));
    let lenient = RevocationSettings { strictness: Strictness::Optional, ..Default::default() };
    assert_says(check(&[&app], &lenient).await, "was revoked");
    assert_eq!(
        check(&[&app], &RevocationSettings { ocsp_extensions: false, ..lenient }).await,
        Ok(None)
    );
}

#[tokio::test]
async fn a_configured_responder_is_asked_once_for_many_connections() {
    let office = Office::open().await;
    assert_eq!(check(&[&CLIENT], &RevocationSettings::default()).await, Ok(None));
    let settings = RevocationSettings { ocsp_urls: vec![office.url.clone()], ..Default::default() };
    let (revocation, app) = (Revocation::default(), peer(&[&CLIENT]));
    office.serve(office.ocsp(&CLIENT, 'V', &ROOT));
    let both = tokio::join!(revocation.check(&app, &settings), revocation.check(&app, &settings));
    assert_eq!((both, office.requests.load(Ordering::Relaxed)), ((Ok(None), Ok(None)), 1));

    office.serve(office.ocsp(&CLIENT, 'R', &ROOT));
    revocation.forget();
    assert_says(revocation.check(&app, &settings).await, "was revoked");
}

#[tokio::test]
async fn a_revoked_intermediate_takes_its_certificates_with_it() {
    let office = Office::open().await;
    let middle = issue(office.naming(Request::authority("Middle").unwrap()));
    let app = Request::client("app").unwrap().sign(Some(&middle)).unwrap();
    office.serve(office.ocsp(&middle, 'R', &ROOT));
    let checked = check(&[&app, &middle], &RevocationSettings::default()).await;
    assert_says(checked, "'CN=Middle,O=Quaymaster development' was revoked");
}

#[tokio::test]
async fn a_list_clears_a_certificate_only_if_it_is_signed_fresh_and_full() {
    let office = Office::open().await;
    let app = issue(office.naming(Request::client("app").unwrap()));
    let path = office.folder.path().join("list.pem");
    let unasked = RevocationSettings { ocsp_extensions: false, ..Default::default() };
    let by_file = RevocationSettings { crl_files: vec![path.clone()], ..unasked.clone() };
    let by_point = RevocationSettings { cdp_extensions: true, ..unasked };
    let (fresh, revocation) = ("-crldays 1", Revocation::default());
    let stale = "-crl_lastupdate 20200101000000Z -crl_nextupdate 20200102000000Z";
    assert_says(revocation.check(&peer(&[&app]), &by_file).await, "cannot be read");
    for (list, fault) in [
        (office.crl(&app, 'V', &ROOT, fresh), None),
        (office.crl(&app, 'R', &ROOT, fresh), Some("was revoked at 2020-01-02")),
        (office.crl(&app, 'V', &ROOT, stale), Some("expired at 2020-01-02")),
        (office.crl(&app, 'R', &ROOT, stale), Some("was revoked")),
        (
            office.crl(&app, 'V', &root("Root"), fresh),
            Some("no list that the certificate's issuer"),
        ),
        (office.crl(&app, 'V', &ROOT, "-crldays 1 -crlexts partition"), Some("not a full list")),
        (b"junk".to_vec(), Some("is not a CRL")),
    ] {
        fs::write(&path, &list).unwrap();
        office.serve(list);
        // The file's changes are noticed with nothing forgotten.
        for checked in
            [revocation.check(&peer(&[&app]), &by_file).await, check(&[&app], &by_point).await]
        {
            match fault {
                Some(words) => assert_says(checked, words),
                None => assert_eq!(checked, Ok(None)),
            }
        }
    }
}

#[tokio::test]
async fn only_http_is_spoken_and_a_password_in_an_address_is_not_shown() {
    let ocsp_urls = vec!["ldap://me:secret@ca.invalid/".to_owned()];
    let checked = check(&[&CLIENT], &RevocationSettings { ocsp_urls, ..Default::default() }).await;
    assert_says(checked, r#""ldap://ca.invalid/" is not at an http:// address"#);
}
