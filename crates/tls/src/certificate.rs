//! What a certificate says, as text that is safe to log and to match.

use std::fmt::Write;

use jiff::Timestamp;
use openssl::{
    asn1::{Asn1Time, Asn1TimeRef},
    nid::Nid,
    pkey::Id,
    x509::{X509, X509NameEntryRef, X509NameRef, X509Ref},
};

/// The keys of a name's parts. A subject's own serialNumber is written as its OID, so that it
/// cannot pass for the certificate's.
const KEYS: [(Nid, &str); 17] = [
    (Nid::COMMONNAME, "CN"),
    (Nid::ORGANIZATIONALUNITNAME, "OU"),
    (Nid::ORGANIZATIONNAME, "O"),
    (Nid::LOCALITYNAME, "L"),
    (Nid::STATEORPROVINCENAME, "ST"),
    (Nid::COUNTRYNAME, "C"),
    (Nid::STREETADDRESS, "STREET"),
    (Nid::DOMAINCOMPONENT, "DC"),
    (Nid::USERID, "UID"),
    (Nid::TITLE, "T"),
    (Nid::SURNAME, "SN"),
    (Nid::POSTALCODE, "PC"),
    (Nid::DNQUALIFIER, "DNQ"),
    (Nid::PKCS9_EMAILADDRESS, "E"),
    (Nid::PKCS9_UNSTRUCTUREDNAME, "UNSTRUCTUREDNAME"),
    (Nid::PKCS9_UNSTRUCTUREDADDRESS, "UNSTRUCTUREDADDRESS"),
    (Nid::SERIALNUMBER, "2.5.4.5"),
];

/// The other end's certificate, which the handshake found trusted and in date.
#[derive(Clone, Debug)]
pub struct Peer {
    /// Its subject, as RFC 2253 writes it.
    pub subject: String,
    /// Its issuer, as RFC 2253 writes it.
    pub issuer: String,
    /// Its serial number, as pairs of hex digits with colons between them.
    pub serial_number: String,
    /// From this certificate to the trusted root.
    pub(crate) chain: Vec<X509>,
}

impl Peer {
    pub(crate) fn new(chain: Vec<X509>) -> Option<Self> {
        let leaf = chain.first()?;
        let serial = leaf.serial_number().to_bn().ok()?.to_vec();
        let pairs: Vec<_> = serial.iter().map(|byte| format!("{byte:02X}")).collect();
        Some(Self {
            subject: subject(leaf),
            issuer: name(leaf.issuer_name()),
            serial_number: if pairs.is_empty() { "00".to_owned() } else { pairs.join(":") },
            chain,
        })
    }

    /// The CN of its subject, if it has just one.
    pub fn common_name(&self) -> Option<String> {
        let mut names = self.chain[0].subject_name().entries_by_nid(Nid::COMMONNAME);
        let name = names.next().filter(|_| names.next().is_none())?;
        name.data().to_string().ok()
    }

    /// The size of the smallest RSA key in its chain.
    pub fn smallest_rsa_bits(&self) -> Option<u32> {
        let keys = self.chain.iter().filter_map(|certificate| certificate.public_key().ok());
        keys.filter(|key| [Id::RSA, Id::RSA_PSS].contains(&key.id())).map(|key| key.bits()).min()
    }
}

pub(crate) fn subject(certificate: &X509Ref) -> String {
    name(certificate.subject_name())
}

/// The parts of a name from last to first. Those that share a level are parted by commas too.
pub(crate) fn name(name: &X509NameRef) -> String {
    let mut parts: Vec<_> = name.entries().map(part).collect();
    parts.reverse();
    parts.join(",")
}

fn part(entry: &X509NameEntryRef) -> String {
    let mut text = match KEYS.into_iter().find(|(nid, _)| *nid == entry.object().nid()) {
        Some((_, key)) => format!("{key}="),
        None => format!("{}=", entry.object()),
    };
    let Ok(value) = entry.data().to_string() else {
        text.push('#');
        entry.data().as_slice().iter().for_each(|byte| _ = write!(text, "{byte:02X}"));
        return text;
    };
    for (at, character) in value.char_indices() {
        match character {
            ',' | '+' | '"' | '\\' | '<' | '>' | ';' => text.extend(['\\', character]),
            '#' if at == 0 => text.push_str("\\#"),
            ' ' if at == 0 || at + 1 == value.len() => text.push_str("\\ "),
            _ if character.is_control() => {
                character.to_string().bytes().for_each(|byte| _ = write!(text, "\\{byte:02X}"));
            }
            _ => text.push(character),
        }
    }
    text
}

/// A time that cannot be read counts as long past.
pub(crate) fn timestamp(time: &Asn1TimeRef) -> Timestamp {
    let Ok(since) = Asn1Time::from_unix(0).and_then(|epoch| epoch.diff(time)) else {
        return Timestamp::UNIX_EPOCH;
    };
    let seconds = i64::from(since.days) * 86_400 + i64::from(since.secs);
    // The last day of 9999, which means "never", is beyond a timestamp.
    Timestamp::from_second(seconds).unwrap_or(if seconds > 0 {
        Timestamp::MAX
    } else {
        Timestamp::MIN
    })
}

#[cfg(test)]
mod tests {
    use openssl::x509::X509Name;

    use super::*;

    #[test]
    fn a_value_cannot_forge_a_part_or_a_line() {
        let mut builder = X509Name::builder().unwrap();
        for (key, value) in [("O", "#Café "), ("serialNumber", "7"), ("CN", "a\0,O=Bank\n")] {
            builder.append_entry_by_text(key, value).unwrap();
        }
        assert_eq!(name(&builder.build()), r"CN=a\00\,O=Bank\0A,2.5.4.5=7,O=\#Café\ ");
    }
}
