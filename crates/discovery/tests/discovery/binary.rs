//! Binary channel tables.

use discovery::{Channel, RevocationSource};
use proptest::{prelude::*, sample::Index};

use crate::{
    json::full,
    site::{seeded, table},
};

/// A record, with an MQCD of version 11.
#[derive(Clone)]
struct Record {
    definition: Vec<u8>,
    exits: &'static [u8],
    peer_name: &'static str,
    is_deleted: bool,
}

impl Record {
    /// The same channel as the JSON tests have.
    fn usual() -> Self {
        let (definition, exits) = (vec![0; 1940], b"\x01\x01\x01\x01\x01\x01");
        let blank = Self { definition, exits, peer_name: "CN=QM1", is_deleted: false };
        let texts = [
            (0, "APP.SVRCONN   "),
            (96, "QM1   "),
            (1024, "one(1500),::1"),
            (1648, "ANY_TLS13"),
            (1696, "here(9),(2000,2010)"),
            (1876, "app"),
        ];
        let fixed = [(20, 11), (24, 6), (28, 2), (1492, 1940), (1684, 6)];
        let chosen = [(844, 65536), (1480, 20), (1692, 90), (1840, 1), (1856, 7), (1872, 2)];
        let record = texts.into_iter().fold(blank, |record, (at, text)| record.text(at, text));
        fixed.into_iter().chain(chosen).fold(record, |record, (at, value)| record.int(at, value))
    }

    fn text(mut self, at: usize, text: &str) -> Self {
        self.definition[at..][..text.len()].copy_from_slice(text.as_bytes());
        self
    }

    fn int(mut self, at: usize, value: i32) -> Self {
        self.definition[at..][..4].copy_from_slice(&value.to_le_bytes());
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let size = |size: usize| (size as i32).to_le_bytes();
        let tail = [&[0; 8][..], &size(self.exits.len()), &[0; 120]].concat();
        let body = [&self.definition, &tail, self.exits, self.peer_name.as_bytes()].concat();
        let used = if self.is_deleted { 0 } else { body.len() };
        [&size(20 + body.len())[..], &size(used), &[0; 12], &body].concat()
    }
}

fn file(records: &[Record]) -> Vec<u8> {
    b"AMQR".iter().copied().chain(records.iter().flat_map(Record::bytes)).chain([0; 4]).collect()
}

#[test]
fn every_attribute_is_read() {
    assert_eq!(table(file(&[Record::usual()])), Ok(vec![full()]));
}

#[test]
fn deleted_channels_and_those_with_no_address_are_passed_over() {
    let deleted = Record { is_deleted: true, ..Record::usual() };
    let records = [Record::usual().text(1024, "\0"), deleted, Record::usual()];
    assert_eq!(table(file(&records)), Ok(vec![full()]));
}

#[test]
fn an_older_definition_has_defaults_for_what_it_lacks() {
    let mut old = Record::usual().int(20, 8).int(1492, 1840);
    old.definition.truncate(1840);
    let Channel { sharing_conversations, weight, affinity, default_reconnect, .. } =
        Channel::default();
    let certificate_label = None;
    let expected = Channel {
        sharing_conversations,
        weight,
        affinity,
        default_reconnect,
        certificate_label,
        ..full()
    };
    assert_eq!(table(file(&[old])), Ok(vec![expected]));
}

#[test]
fn what_cannot_be_honoured_stops_its_own_channel_alone() {
    for (record, wish) in [
        (Record::usual().text(328, "guard(Run)"), "the security exit \"guard(Run)\""),
        (Record { exits: b"\x01\x01seal\x02\x01\x01\x01\x01", ..Record::usual() }, "exits"),
        (Record { peer_name: "", ..Record::usual() }, "a peer name"),
        (Record::usual().int(1684, 0), "a peer name"),
        (Record::usual().int(28, 1), "other than TCP"),
        (Record::usual().text(1024, "a b"), "the connection name"),
    ] {
        let channels = table(file(&[record, Record::usual()])).unwrap();
        assert!(channels[0].check().unwrap_err().to_string().contains(wish), "{channels:?}");
        assert_eq!(channels[1], full());
    }
}

#[test]
fn revocation_servers_after_the_channels_are_never_ignored() {
    let sources = |rest: &[u8]| {
        table([&file(&[Record::usual()]), rest].concat()).unwrap().remove(0).revocation
    };
    let responder = RevocationSource::Ocsp("http://localhost:81/ocsp".into());
    assert_eq!(sources(b"\x02\0\0\0OCSP1   http://localhost:81/ocsp  \0"), [responder]);
    assert!(matches!(sources(b"\x01\0\0\0localhost(389)  ")[..], [RevocationSource::Ldap(_)]));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_table_that_is_cut_short_is_refused(at: Index) {
        let bytes = file(&[Record::usual(), Record::usual()]);
        let error = table(&bytes[..4 + at.index(bytes.len() - 4)]).unwrap_err();
        prop_assert!(error.starts_with("table is damaged at byte "), "{}", error);
    }

    #[test]
    fn a_wrong_length_never_drops_the_peer_name_in_silence(
        at in prop::sample::select(&[4, 8, 24 + 1492, 24 + 1684, 24 + 1948][..]),
        value in prop_oneof![any::<i32>(), -2..8, 1930..2200],
    ) {
        let mut bytes = file(&[Record::usual()]);
        bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        for channel in table(bytes).unwrap_or_default() {
            prop_assert!(channel.check().is_err() || channel.peer_name == full().peer_name);
        }
    }
}
