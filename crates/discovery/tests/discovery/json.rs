//! JSON channel tables.

use std::time::Duration;

use discovery::{Address, Affinity, Channel, LocalAddress, Reconnect};
use proptest::{prelude::*, sample::Index};

use crate::site::{as_saved, json, seeded, table};

const FULL: &str = r#"{"channel": [{
  "name": "APP.SVRCONN",
  "type": "clientConnection",
  "general": {"description": "Café", "maximumMessageLength": 65536},
  "clientConnection": {
    "connection": [{"host": "one", "port": 1500}, {"host": "::1"}],
    "queueManager": "QM1"
  },
  "compression": {"header": ["system"], "message": ["zlibfast"]},
  "connectionManagement": {
    "affinity": "none", "clientWeight": 7, "defaultReconnect": "queueManager",
    "heartbeatInterval": 20, "keepAliveInterval": 90, "sharingConversations": 1,
    "localAddress": [{"host": "here", "port": 9}, {"portRange": {"low": 2000, "high": 2010}}]
  },
  "transmissionSecurity": {
    "cipherSpecification": "ANY_TLS13", "certificateLabel": "app", "certificatePeerName": "CN=QM1"
  }
}]}
"#;

/// What `FULL` says.
pub(crate) fn full() -> Channel {
    Channel {
        name: "APP.SVRCONN".into(),
        addresses: Address::list("one(1500),::1").unwrap(),
        queue_manager: "QM1".into(),
        heartbeat: Duration::from_secs(20),
        message_bytes_max: 65536,
        sharing_conversations: 1,
        cipher: Some("ANY_TLS13".into()),
        peer_name: Some("CN=QM1".into()),
        certificate_label: Some("app".into()),
        local_addresses: LocalAddress::list("here(9),(2000,2010)").unwrap(),
        keep_alive: Some(Duration::from_secs(90)),
        weight: 7,
        affinity: Affinity::None,
        default_reconnect: Reconnect::QueueManager,
        ..Channel::default()
    }
}

#[test]
fn every_attribute_is_read_however_the_file_was_saved() {
    let retyped = [
        FULL.to_owned(),
        FULL.replace("queueManager", "QUEUEMANAGER"),
        FULL.replace("1500", "\"1500\""),
        FULL.replace(r#""type""#, r#""_comment": 1, "timestamps": null, "type""#),
    ];
    for contents in as_saved(FULL).into_iter().chain(retyped.map(String::into_bytes)) {
        assert_eq!(table(contents), Ok(vec![full()]));
    }
}

#[test]
fn what_is_left_out_has_ibms_default() {
    let addresses = Address::list("localhost(1414)").unwrap();
    let channel = Channel { name: "A".into(), addresses, ..Channel::default() };
    assert_eq!(table(json(&[("A", "", r#""keepAliveInterval": -1"#)])), Ok(vec![channel]));
}

#[test]
fn a_fault_is_given_with_its_line_and_its_cause() {
    for (right, wrong, line, cause) in [
        (r#""QM1""#, r#""QM1","#, 8, "it is not JSON or a binary table: key must be a string"),
        ("1500", "70000", 6, "port must be a whole number from 1 to 65535, not 70000"),
        (r#""one""#, r#""o ne""#, 6, r#""o ne" is not an address"#),
        (r#""none""#, r#""some""#, 11, r#"affinity must be one of preferred, none, not "some""#),
        (": 7,", ": 100,", 11, "clientWeight must be a whole number from 0 to 99"),
        (r#""name": "APP.SVRCONN","#, "", 1, r#"channel needs "name""#),
        ("APP.SVRCONN", "APP SVRCONN", 2, "name must be 1 to 20 of"),
        (r#""clientConnection","#, r#""sender","#, 3, "type must be one of clientConnection"),
        (r#""low": 2000, "#, "", 13, r#"portRange needs "low""#),
        (r#"Manager": "#, r#"ManagerName": "#, 7, r#""queueManagerName" is not a key: write"#),
        ("transmission", "transmision", 15, r#""transmisionSecurity" is not a key"#),
        ("description", "cipherSpecification", 4, r#""cipherSpecification" belongs in"#),
    ] {
        let error = table(FULL.replacen(right, wrong, 1)).unwrap_err();
        assert!(error.starts_with(&format!("line {line} of table is wrong: {cause}")), "{error}");
    }
}

#[test]
fn protection_that_cannot_be_given_stops_its_channel() {
    for (before, addition, wish) in [
        ("\"type\"", r#""exits": {"security": {"name": "guard"}},"#, "the security exit \"guard\""),
        ("\"type\"", r#""exits": {"send": [{"name": "seal"}]},"#, "the send exit \"seal\""),
        ("\"certificateLabel\"", r#""somethingNew": true,"#, "\"somethingNew\" in"),
    ] {
        let channels = table(FULL.replace(before, &format!("{addition} {before}"))).unwrap();
        assert!(channels[0].check().unwrap_err().to_string().contains(wish), "{channels:?}");
    }
    let blank = FULL.replace("\"type\"", r#""exits": {"security": {"name": ""}}, "type""#);
    assert_eq!(table(blank), Ok(vec![full()]));
}

#[test]
fn a_table_has_limits() {
    assert!(table(vec![b' '; (16 << 20) + 1]).unwrap_err().ends_with("larger than 16 MiB"));
    let many = format!(r#"{{"channel": [{}0]}}"#, "0,".repeat(10_000));
    assert!(table(many).unwrap_err().ends_with("10000 channels at most"));
    assert!(table("[".repeat(100_000)).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_table_is_read_or_names_a_line(at: Index, cut in 0..9_usize, put in r#"[\[\]{}",:0\\é]{0,3}"#) {
        let mut bytes = FULL.as_bytes().to_vec();
        let at = at.index(bytes.len() - cut);
        bytes.splice(at..at + cut, put.bytes());
        match table(bytes) {
            Ok(channels) => prop_assert_eq!(channels.len(), 1),
            Err(error) => prop_assert!(error.starts_with("line "), "{}", error),
        }
    }
}
