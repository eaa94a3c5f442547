//! TLS.

use std::process::Command;

use client::{
    Event, Login, OutboundSni, Outgoing, PasswordProtection, RevocationChecks, Settings,
    Strictness,
    discovery::{Channel, Configuration, RevocationSource},
};
use mqi::Reason;

use crate::{
    relay::Relay,
    sandbox::Ran,
    server::{CHANNEL, Events, QUEUE, Server, fails, open, texts},
};

pub(crate) fn secured() -> Server {
    let server = Server::start();
    server.sandbox.run("tls dev-ca tls").expect(0, "");
    server.mqsc(&format!(
        "ALTER QMGR SSLKEYR('{}')
        ALTER CHANNEL({CHANNEL}) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLPEER('CN=app')",
        server.sandbox.path("tls/server.pem").display()
    ));
    server
}

#[test]
fn both_ends_prove_themselves_with_the_cipher_asked_for() {
    let server = secured();
    let file = |name| server.sandbox.path("tls").join(name);
    let pem = server.settings().key_store(file("app.pem"));
    let pkcs12 = server.settings().key_store(file("app.p12"));
    let password = server.sandbox.read("tls/password");
    let large = "x".repeat(1 << 20);
    for (settings, cipher) in [
        (pem.clone().peer_name("CN=serv*"), "TLS_CHACHA20_POLY1305_SHA256"),
        (
            pkcs12.clone().key_store_password(password).certificate_label("app"),
            "ECDHE_RSA_AES_128_GCM_SHA256",
        ),
    ] {
        let login = Login::new("app", "any").unwrap();
        let settings =
            settings.cipher(cipher).login(login).password_protection(PasswordProtection::Always);
        let mut connection = settings.connect_blocking().unwrap();
        assert!(connection.details().uses_tls);
        assert!(server.mqsc("DISPLAY CHSTATUS(*) SSLCIPH").contains(cipher));
        let queue = open(&mut connection, QUEUE);
        connection.send(&queue, &Outgoing::text(&large)).unwrap();
        assert!(texts(&mut connection, &queue) == [large.as_str()]);
    }

    server.sandbox.write("key.kdb", [0x37, 0x48, 4, 2]);
    server.sandbox.run("tls dev-ca other").expect(0, "");
    let store = |name| server.settings().key_store(server.sandbox.path(name));
    for (settings, reason, words) in [
        (server.settings(), Reason::SSL_INITIALIZATION_ERROR, "SSLCIPH"),
        (store("tls/ca.crt"), Reason::SSL_INITIALIZATION_ERROR, "error log"),
        (store("other/app.pem"), Reason::SSL_INITIALIZATION_ERROR, "is not trusted"),
        (pem.clone().peer_name("CN=else"), Reason::SSL_PEER_NAME_MISMATCH, "CN=server"),
        (pem.clone().certificate_label("none"), Reason::KEY_REPOSITORY_ERROR, "Its labels are"),
        (pem.cipher("RC4_SHA_US"), Reason::UNSUPPORTED_CIPHER_SUITE, "Use ANY_TLS12_OR_HIGHER"),
        (pkcs12, Reason::KEY_REPOSITORY_ERROR, "Stash files are not read"),
        (store("key"), Reason::KEY_REPOSITORY_ERROR, "runmqakm -keydb -convert"),
        (store("key.sth"), Reason::KEY_REPOSITORY_ERROR, "MQKEYRPWD"),
        (server.settings().cipher("ANY_TLS13"), Reason::KEY_REPOSITORY_ERROR, "MQSSLKEYR"),
        (server.settings().peer_name("CN=server"), Reason::SSL_CONFIG_ERROR, "no cipher"),
    ] {
        fails(settings.connect_blocking(), reason, words);
    }
}

#[test]
fn keys_are_reset_after_their_count_of_bytes() {
    let server = secured();
    let mut configuration = Configuration::default();
    configuration.tls.key_reset_bytes = 40_000;
    let settings = server.settings().configuration(configuration);
    let settings = settings.key_store(server.sandbox.path("tls/app.pem"));
    let bodies = ["a", "b", "c"].map(|letter| letter.repeat(100_000));
    for conversations in [10, 0] {
        let settings = settings.clone().sharing_conversations(conversations);
        let mut connection = settings.connect_blocking().unwrap();
        let queue = open(&mut connection, QUEUE);
        for body in &bodies {
            connection.send(&queue, &Outgoing::text(body).persistent(false).unconfirmed()).unwrap();
        }
        assert!(texts(&mut connection, &queue) == bodies);
        if conversations > 0 {
            server.await_output("DISPLAY CHSTATUS(*) SSLRKEYS", "SSLRKEYS(6)");
        }
        connection.disconnect().unwrap();
    }
    let old = settings.cipher("ECDHE_RSA_AES_128_GCM_SHA256");
    fails(old.connect_blocking(), Reason::SSL_CONFIG_ERROR, "ANY_TLS13");
    old.key_reset_bytes(0).connect_blocking().unwrap();
}

#[test]
fn a_tls_setting_that_cannot_be_honoured_stops_only_tls() {
    let server = Server::start();
    let mut configuration = Configuration::default();
    configuration.tls.unsupported.push("FIPS mode".into());
    let settings = server.settings().configuration(configuration);
    settings.connect_blocking().unwrap();
    fails(settings.cipher("ANY_TLS13").connect_blocking(), Reason::CHANNEL_CONFIG_ERROR, "FIPS");
}

#[test]
fn only_the_channels_name_brings_the_channels_certificate() {
    let server = secured();
    for label in ["usual", "special"] {
        server
            .sandbox
            .write(&format!("pki/keys/{label}/key.pem"), server.sandbox.read("tls/server.pem"));
    }
    server.mqsc(&format!(
        "ALTER QMGR SSLKEYR('{}') CERTLABL('usual')
        ALTER CHANNEL({CHANNEL}) CHLTYPE(SVRCONN) CERTLABL('special')",
        server.sandbox.path("pki").display()
    ));
    let settings =
        Settings::hosts(format!("localhost({})", server.dev.address.port())).channel(CHANNEL);
    let settings = settings.key_store(server.sandbox.path("tls/app.pem"));
    settings.connect_blocking().unwrap();
    let by_host = settings.outbound_sni(OutboundSni::Hostname).connect_blocking();
    fails(by_host, Reason::SSL_INITIALIZATION_ERROR, "error log");
}

#[test]
fn a_revoked_certificate_is_refused_and_an_unknown_one_as_the_settings_say() {
    let server = secured();
    let sandbox = &server.sandbox;
    sandbox.write("index", "");
    sandbox.write("ca.cnf", "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n");
    let ca = |arguments: &str| {
        let mut openssl = Command::new("openssl");
        openssl.current_dir(sandbox.path("")).args(arguments.split(' '));
        Ran::of(openssl.args("-config ca.cnf -cert tls/ca.crt -keyfile tls/ca.key".split(' ')))
            .expect(0, "");
    };
    ca("ca -gencrl -crldays 1 -out clean.crl");
    ca("ca -revoke tls/server.pem");
    ca("ca -gencrl -crldays 1 -out revoked.crl");
    let store = sandbox.path("tls/app.pem");
    let listed = |name| server.settings().key_store(&store).crl_file(sandbox.path(name));
    listed("clean.crl").connect_blocking().unwrap();
    fails(listed("revoked.crl").connect_blocking(), Reason::SSL_CERTIFICATE_REVOKED, "was revoked");

    let mute = Relay::to(server.dev.address);
    mute.plan().target = None;
    let ocsp = RevocationSource::Ocsp(format!("http://{}", mute.address));
    let ldap = RevocationSource::Ldap(mute.address.to_string());
    let refused = Err(Reason::SSL_INITIALIZATION_ERROR);
    for (source, checks, strictness, warnings) in [
        (&ocsp, RevocationChecks::Required, Strictness::Required, refused),
        (&ocsp, RevocationChecks::Required, Strictness::Warn, Ok(1)),
        (&ocsp, RevocationChecks::Required, Strictness::Optional, Ok(0)),
        (&ocsp, RevocationChecks::Optional, Strictness::Required, Ok(1)),
        (&ocsp, RevocationChecks::Disabled, Strictness::Required, Ok(0)),
        (&ldap, RevocationChecks::Required, Strictness::Required, refused),
        (&ldap, RevocationChecks::Optional, Strictness::Required, Ok(1)),
    ] {
        let channel = Channel {
            name: CHANNEL.into(),
            addresses: vec![server.dev.address.to_string().parse().unwrap()],
            cipher: Some("ANY_TLS13".into()),
            revocation: vec![source.clone()],
            ..Channel::default()
        };
        let settings = Settings::from_channel(channel).key_store(&store).revocation_checks(checks);
        let (settings, events) = Events::of(settings.ocsp_authentication(strictness));
        let outcome = settings.connect_blocking().map_err(|error| error.reason());
        let warned =
            |_| events.so_far().iter().filter(|it| matches!(it, Event::Warning(_))).count();
        assert_eq!(outcome.map(warned), warnings, "{source:?} {checks:?} {strictness:?}");
    }
}
