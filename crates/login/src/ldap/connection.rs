//! LDAP's simple bind and search (RFC 4511).
//!
//! The `ldap3` crate panics on a malformed answer, and here a panic ends the queue manager. A filter
//! goes out as a structure and is never parsed from text, so no character in a name is special.

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};

use super::ber::{
    self, BOOLEAN, BYTES, ENUMERATED, Encoded, INTEGER, Malformed, Reader, SEQUENCE, SET,
    constructed, number, primitive,
};
use crate::{
    network::{Problem, Stream},
    quoted,
};

const BIND: u8 = 0x60;
const BIND_DONE: u8 = 0x61;
const UNBIND: u8 = 0x42;
const SEARCH: u8 = 0x63;
const SEARCH_ENTRY: u8 = 0x64;
const SEARCH_DONE: u8 = 0x65;
const SEARCH_REFERENCE: u8 = 0x73;
const SIMPLE_PASSWORD: u8 = 0x80;
const FILTER_AND: u8 = 0xa0;
const FILTER_EQUAL: u8 = 0xa3;
const VERSION: u32 = 3;

pub(super) const SUCCESS: u32 = 0;
pub(super) const NO_SUCH_OBJECT: u32 = 32;
pub(super) const INVALID_NAME: u32 = 34;
const BUSY: u32 = 51;
const UNAVAILABLE: u32 = 52;

/// The most that a server may send on one connection.
const RECEIVED_BYTES_MAX: usize = 4 << 20;

pub(super) struct Connection {
    stream: BufReader<Box<dyn Stream>>,
    latest_id: u32,
    bytes_left: usize,
}

/// How an operation ended.
#[derive(Debug)]
pub(super) struct Outcome {
    pub(super) code: u32,
    text: String,
}

#[derive(Clone, Copy)]
pub(super) enum Scope {
    Entry = 0,
    Subtree = 2,
}

pub(super) struct Search<'a> {
    pub(super) base: &'a str,
    pub(super) scope: Scope,
    /// Attributes and the values that they must all have.
    pub(super) conditions: &'a [(&'a str, &'a str)],
    pub(super) attributes: &'a [&'a str],
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) name: String,
    values: Vec<(String, Vec<String>)>,
}

impl Entry {
    pub(super) fn values(&self, attribute: &str) -> &[String] {
        let found = self.values.iter().find(|(name, _)| name.eq_ignore_ascii_case(attribute));
        found.map_or(&[], |(_, values)| values)
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let meaning = match self.code {
            4 => ", too many entries",
            8 | 13 => ", TLS is required",
            10 => ", a referral, which is not followed",
            NO_SUCH_OBJECT => ", no such entry",
            INVALID_NAME => ", not a DN",
            48..=49 => ", invalid credentials",
            50 => ", not allowed",
            _ => "",
        };
        write!(formatter, "LDAP result {}{meaning}", self.code)?;
        if self.text.is_empty() { Ok(()) } else { write!(formatter, ", {}", quoted(&self.text)) }
    }
}

impl Connection {
    pub(super) fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream: BufReader::new(stream), latest_id: 0, bytes_left: RECEIVED_BYTES_MAX }
    }

    pub(super) async fn bind(&mut self, name: &str, password: &str) -> Result<Outcome, Problem> {
        let parts = [
            number(INTEGER, VERSION),
            primitive(BYTES, name),
            primitive(SIMPLE_PASSWORD, password),
        ];
        self.send(constructed(BIND, &parts)).await?;
        match self.receive().await? {
            (BIND_DONE, body) => outcome(&body),
            _ => Err(Malformed.into()),
        }
    }

    pub(super) async fn search(
        &mut self,
        search: Search<'_>,
    ) -> Result<(Vec<Entry>, Outcome), Problem> {
        let equal = |&(name, value): &(&str, &str)| {
            constructed(FILTER_EQUAL, &[primitive(BYTES, name), primitive(BYTES, value)])
        };
        let conditions: Vec<_> = search.conditions.iter().map(equal).collect();
        let wanted = search.attributes.iter().filter(|name| !name.is_empty());
        let mut attributes: Vec<_> = wanted.map(|name| primitive(BYTES, name)).collect();
        if attributes.is_empty() {
            // An empty list would ask for all of them.
            attributes.push(primitive(BYTES, "1.1"));
        }
        let (never_follow_aliases, no_limit) = (number(ENUMERATED, 0), || number(INTEGER, 0));
        let parts = [
            primitive(BYTES, search.base),
            number(ENUMERATED, search.scope as u32),
            never_follow_aliases,
            no_limit(),
            no_limit(),
            primitive(BOOLEAN, [0]),
            constructed(FILTER_AND, &conditions),
            constructed(SEQUENCE, &attributes),
        ];
        self.send(constructed(SEARCH, &parts)).await?;
        let mut entries = Vec::new();
        loop {
            match self.receive().await? {
                (SEARCH_ENTRY, body) => entries.push(entry(&body)?),
                (SEARCH_REFERENCE, _) => {}
                (SEARCH_DONE, body) => return Ok((entries, outcome(&body)?)),
                _ => return Err(Malformed.into()),
            }
        }
    }

    /// Says goodbye, which keeps a complaint out of the server's log.
    pub(super) async fn close(mut self) {
        _ = self.send(primitive(UNBIND, [])).await;
    }

    async fn send(&mut self, operation: Encoded) -> Result<(), Problem> {
        self.latest_id += 1;
        let message = constructed(SEQUENCE, &[number(INTEGER, self.latest_id), operation]);
        Ok(self.stream.write_all(&message).await?)
    }

    /// The tag and the contents of the next answer.
    async fn receive(&mut self) -> Result<(u8, Vec<u8>), Problem> {
        let (mut start, mut further) = ([0; 2], [0; 4]);
        self.stream.read_exact(&mut start).await.map_err(|_| "it closed the connection")?;
        let [SEQUENCE, first] = start else { return Err(Malformed.into()) };
        let further = &mut further[..ber::further_length_bytes(first)?];
        self.stream.read_exact(further).await?;
        let length = ber::length(first, further);
        self.bytes_left = self.bytes_left.checked_sub(length).ok_or("it sent over 4 MiB")?;
        let mut message = vec![0; length];
        self.stream.read_exact(&mut message).await?;
        let mut reader = Reader(&message);
        if reader.number(INTEGER)? != self.latest_id {
            return Err("it broke off, or answered another request".into());
        }
        let (tag, body) = reader.any()?;
        Ok((tag, body.0.to_vec()))
    }
}

fn outcome(body: &[u8]) -> Result<Outcome, Problem> {
    let mut reader = Reader(body);
    let (code, _matched) = (reader.number(ENUMERATED)?, reader.element(BYTES)?);
    let text = String::from_utf8_lossy(reader.element(BYTES)?.0).into_owned();
    match code {
        BUSY | UNAVAILABLE => Err("it says that it is busy or unavailable".into()),
        _ => Ok(Outcome { code, text }),
    }
}

fn entry(body: &[u8]) -> Result<Entry, Malformed> {
    let mut reader = Reader(body);
    let mut entry = Entry { name: reader.text()?, values: Vec::new() };
    let mut attributes = reader.element(SEQUENCE)?;
    while !attributes.is_empty() {
        let mut attribute = attributes.element(SEQUENCE)?;
        let (name, mut set, mut values) = (attribute.text()?, attribute.element(SET)?, Vec::new());
        while !set.is_empty() {
            values.push(set.text()?);
        }
        entry.values.push((name, values));
    }
    Ok(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn bind_answered_by(answer: &[u8]) -> Result<u32, String> {
        let (ours, mut theirs) = tokio::io::duplex(1024);
        theirs.write_all(answer).await.unwrap();
        theirs.shutdown().await.unwrap();
        let outcome = Connection::new(Box::new(ours)).bind("cn=a", "b").await;
        outcome.map(|outcome| outcome.code).map_err(|problem| problem.to_string())
    }

    #[tokio::test]
    async fn no_damage_turns_a_refusal_into_success_or_a_panic() {
        let refusal = [0x30, 12, 2, 1, 1, BIND_DONE, 7, 10, 1, 49, 4, 0, 4, 0];
        assert_eq!(bind_answered_by(&refusal).await, Ok(49));
        for index in 0..refusal.len() {
            assert!(bind_answered_by(&refusal[..index]).await.is_err());
            for byte in (0..=255).filter(|&byte| (refusal[index], byte) != (49, 0)) {
                let mut damaged = refusal;
                damaged[index] = byte;
                assert_ne!(bind_answered_by(&damaged).await, Ok(SUCCESS), "{damaged:?}");
            }
        }
    }

    #[tokio::test]
    async fn a_length_is_checked_before_memory_is_reserved() {
        let answer = [0x30, 0x84, 0xff, 0xff, 0xff, 0xff];
        assert_eq!(bind_answered_by(&answer).await, Err("it sent over 4 MiB".into()));
    }
}
