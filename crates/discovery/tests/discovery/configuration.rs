//! `mqclient.ini` and the variables.

use std::time::Duration;

use discovery::{
    Address, Channel, Configuration, Delay, OutboundSni, PasswordProtection, Reconnect,
    RevocationChecks, Tcp, Tls,
};
use proptest::{prelude::*, sample::Index};
use tls::Strictness;

use crate::site::{Site, as_saved, seeded};

const FULL: &str = "#* A comment *#
ClientExitPath:
   ExitsDefaultPath=/var/mqm/exits
CHANNELS:
   ServerConnectionParms=A/B/TCP/one,two(2)
   CCSID=1208
   DefRecon=QMGR
   MQReconnectTimeout=60
   ReconDelay=(1000,200) (2000)
   PasswordProtection=optional
Connection:
   ApplName=orders
SSL:
   SSLKeyRepository=/keys/app
   SSLKeyRepositoryPassword=hunter2
   CertificateLabel=app
   OutboundSNI=HOSTNAME
   OCSPAuthentication=WARN
   OCSPCheckExtensions=NO
   CDPCheckExtensions=YES
   OCSPTimeout=7
   ClientRevocationChecks=DISABLED
   SSLKeyResetCount=40000
TCP:
   Port=1500
   Connect_Timeout=5
   KeepAlive=YES
   ClntSndBuffSize=0
   ClntRcvBuffSize=65536
   IPAddressVersion=MQIPADDR_IPV6
";

#[test]
fn every_key_is_read_however_the_file_was_saved() {
    let (site, seconds) = (Site::new(), Duration::from_secs);
    let expected = Configuration {
        file: Some(site.path("mqclient.ini")),
        server: Some(Channel {
            name: "A/B".into(),
            addresses: Address::list("one(1500),two(2)").unwrap(),
            heartbeat: seconds(1),
            message_bytes_max: 100 << 20,
            ..Channel::default()
        }),
        ccsid: Some(1208),
        default_reconnect: Some(Reconnect::QueueManager),
        reconnect_timeout: seconds(60),
        reconnect_delays: vec![
            Delay { fixed: seconds(1), random: Duration::from_millis(200) },
            Delay { fixed: seconds(2), random: Duration::ZERO },
        ],
        password_protection: PasswordProtection::Optional,
        application_name: Some("orders".into()),
        tls: Tls {
            key_repository: Some("/keys/app".into()),
            key_repository_password: Some("hunter2".into()),
            certificate_label: Some("app".into()),
            outbound_sni: OutboundSni::Hostname,
            ocsp_authentication: Strictness::Warn,
            ocsp_extensions: false,
            cdp_extensions: true,
            ocsp_timeout: seconds(7),
            revocation_checks: RevocationChecks::Disabled,
            key_reset_bytes: 40_000,
            unsupported: Vec::new(),
        },
        tcp: Tcp {
            default_port: 1500,
            connect_timeout: Some(seconds(5)),
            keep_alive: true,
            send_buffer_bytes: None,
            receive_buffer_bytes: Some(65536),
            prefers_ipv6: true,
        },
        ..Configuration::default()
    };
    let retyped = [
        FULL.to_owned(),
        FULL.replace("SSL", "ssl").replace("YES", "y").replace("TCP", "tcp").replace('=', " = "),
        FULL.replace("/keys/app", "\"/keys/app\""),
    ];
    for contents in as_saved(FULL).into_iter().chain(retyped.map(String::into_bytes)) {
        assert_eq!(site.write("mqclient.ini", contents).load(&[]).unwrap(), expected);
    }
    assert!(!format!("{expected:?}").contains("hunter2"));
}

#[test]
fn a_variable_beats_the_file_unless_it_is_blank() {
    let site = Site::new();
    let variables =
        [("MQCCSID", "819"), ("MQSSLKEYR", "mine"), ("MQKEYRPWD", " x "), ("MQCERTLABL", " ")];
    let Configuration { ccsid, tls, .. } =
        site.write("mqclient.ini", FULL).load(&variables).unwrap();
    assert_eq!((ccsid, tls.key_repository), (Some(819), Some("mine".into())));
    assert_eq!(tls.key_repository_password, Some(" x ".into()));
    assert_eq!(tls.certificate_label.as_deref(), Some("app"));
}

#[test]
fn only_the_first_file_on_the_path_is_read() {
    let site = Site::new();
    let (data, home) = (site.path("data"), site.path("home"));
    let variables =
        [("MQ_OVERRIDE_DATA_PATH", data.to_str().unwrap()), ("HOME", home.to_str().unwrap())];
    assert_eq!(site.load(&variables).unwrap(), Configuration::default());
    for file in ["home/mqclient.ini", "data/mqclient.ini", "mqclient.ini"] {
        assert_eq!(site.write(file, FULL).load(&variables).unwrap().file, Some(site.path(file)));
    }
    let named = [("MQCLNTCF", "file:named.ini")];
    assert!(
        site.tell(site.load(&named).unwrap_err()).starts_with("cannot read named.ini: MQCLNTCF")
    );
    assert_eq!(site.write("named.ini", "").load(&named).unwrap().ccsid, None);
}

#[test]
fn a_fault_is_given_with_its_line_and_its_cause() {
    let site = Site::new();
    for (right, wrong, line, cause) in [
        ("/TCP/", "/LU62/", 5, "ServerConnectionParms must be CHANNEL/TCP/host(port)"),
        ("1208", "UTF-8", 6, "CCSID must be a whole number from 1 to 65535"),
        ("QMGR", "MAYBE", 7, "DefRecon must be one of no, yes, qmgr"),
        ("(2000)", "(2000", 9, "ReconDelay must be"),
        (
            "Protection",
            "Protektion",
            10,
            "PasswordProtektion is not a key: write PasswordProtection",
        ),
        ("Password=", "Password ", 15, "it must be a stanza's `Name:`"),
        ("=NO", "=OFF", 19, "OCSPCheckExtensions must be YES or NO"),
    ] {
        site.write("mqclient.ini", FULL.replacen(right, wrong, 1));
        let error = site.tell(site.load(&[]).unwrap_err());
        let start = format!("line {line} of mqclient.ini is wrong: {cause}");
        assert!(error.starts_with(&start) && !error.contains("hunter2"), "{error}");
    }
    let error = site.write("mqclient.ini", vec![b'#'; (1 << 20) + 1]).load(&[]).unwrap_err();
    assert_eq!(site.tell(error), "cannot read mqclient.ini: it is larger than 1 MiB");
    let error = Site::new().load(&[("MQSERVER", "A/TCP/a(b)")]).unwrap_err().to_string();
    assert!(error.starts_with("MQSERVER is wrong") && error.ends_with("1 to 65535"), "{error}");
}

#[test]
fn an_exit_stops_every_channel_and_a_tls_setting_only_tls() {
    for (lines, wish) in [
        ("PreConnect:\nModule=x", "the PreConnect exit"),
        ("SSL:\nSSLFipsRequired=YES", "FIPS mode"),
        ("SSL:\nEncryptionPolicySuiteB=128_BIT", "Suite B"),
        ("SSL:\nSSLKeyRepositoryPassword=<MQI>!2!abc", "runmqicred"),
    ] {
        let site = Site::new();
        let found = site.write("mqclient.ini", lines).find("", &[("MQSERVER", "A/TCP/a")]).unwrap();
        let error = match found.channels[0].check() {
            Ok(()) => site.load(&[]).unwrap().tls.unsupported.concat(),
            Err(error) => error.to_string(),
        };
        assert_eq!(found.channels[0].check().is_ok(), lines.starts_with("SSL"));
        assert!(error.contains(wish) && error.contains("line 2 of "), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_file_is_read_or_names_a_line(at: Index, cut in 0..9_usize, put in "[=:(),/\"\n0é]{0,3}") {
        let (site, mut bytes) = (Site::new(), FULL.as_bytes().to_vec());
        let at = at.index(bytes.len() - cut);
        bytes.splice(at..at + cut, put.bytes());
        match site.write("mqclient.ini", bytes).load(&[]) {
            Ok(configuration) => prop_assert!(!configuration.reconnect_delays.is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with("line "), "{}", error),
        }
    }
}

#[test]
fn an_application_takes_its_own_balancing_stanza_whole_or_else_the_defaults() {
    use mqi::consts::*;

    let text = "ApplicationDefaults:\n BalanceTimeout=Never\n BalanceOptions=IgnTrans\n\
                Application:\n Name=orders\n type=reqrep\nApplication:\n Name=other\n BalanceTimeout=3\n";
    let site = Site::new();
    let load = |saved: &[u8]| {
        site.write("client.ini", saved)
            .load(&[("MQCLNTCF", site.path("client.ini").to_str().unwrap())])
    };
    for saved in as_saved(text) {
        let configuration = load(&saved).unwrap();
        let options = ["orders", "other", "third"].map(|name| {
            let found = configuration.balancing_for(name).unwrap();
            [found.application_type, found.timeout, found.options]
        });
        assert_eq!(
            options,
            [[MQBNO_BALTYPE_REQREP, -1, 0], [0, 3, 0], [0, -2, MQBNO_OPTIONS_IGNORE_TRANS]]
        );
    }
    let error = load(b"ApplicationDefaults:\n BalanceTimeout=soon").unwrap_err();
    assert!(
        error.to_string().contains("Never, Immediate, Default, or a number of seconds"),
        "{error}"
    );
}
