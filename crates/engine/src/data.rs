//! A message's headers and body.

use std::{io, ops::Range};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use mqi::{Descriptor, headers};

/// A body up to this size costs less to copy than to share.
const COPIED_BYTES_MAX: usize = 256;

/// A message's headers and body. Messages that differ only in their headers share their body.
///
/// On disk it is one run of bytes.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// All the headers, and whatever `rest` leaves of the body.
    front: Bytes,
    rest: Bytes,
}

impl Data {
    /// `front` must hold all the headers, or be empty.
    pub(crate) fn new(front: Bytes, rest: Bytes) -> Self {
        if front.is_empty() { rest.into() } else { Self { front, rest } }
    }

    pub(crate) fn len(&self) -> usize {
        self.front.len() + self.rest.len()
    }

    /// Its start, which has all the headers and may lack the body.
    pub fn front(&self) -> &Bytes {
        &self.front
    }

    /// All of it. This copies if it is in two parts.
    pub fn joined(&self) -> Bytes {
        if self.rest.is_empty() {
            self.front.clone()
        } else {
            [&self.front[..], &self.rest].concat().into()
        }
    }

    /// What follows [`front`](Self::front).
    pub(crate) fn rest(&self) -> &Bytes {
        &self.rest
    }

    /// Its last part, which other messages may share, unless that is too small to matter.
    pub(crate) fn tail(&self) -> Option<&Bytes> {
        let tail = if self.rest.is_empty() { &self.front } else { &self.rest };
        Some(tail).filter(|tail| tail.len() > COPIED_BYTES_MAX)
    }

    pub(crate) fn slice(&self, Range { start, end }: Range<usize>) -> Self {
        let cut = self.front.len();
        Self::new(
            self.front.slice(start.min(cut)..end.min(cut)),
            self.rest.slice(start.saturating_sub(cut)..end.saturating_sub(cut)),
        )
    }

    /// The data with other headers. `change` is given the headers and perhaps the body, and must
    /// keep whatever follows the headers.
    pub(crate) fn with_headers(
        &self,
        descriptor: &mut Descriptor,
        change: impl FnOnce(&mut Descriptor, Bytes) -> Bytes,
    ) -> Self {
        let (mut front, mut rest) = (self.front.clone(), self.rest.clone());
        if rest.is_empty() && front.len() > COPIED_BYTES_MAX {
            rest = front.split_off(headers::body(descriptor, &front).offset);
        }
        Self::new(change(descriptor, front), rest)
    }
}

impl From<Bytes> for Data {
    fn from(front: Bytes) -> Self {
        Self { front, rest: Bytes::new() }
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.front.iter().chain(&self.rest).eq(other.front.iter().chain(&other.rest))
    }
}

impl Eq for Data {}

impl BorshSerialize for Data {
    fn serialize<W: io::Write>(&self, out: &mut W) -> io::Result<()> {
        u32::try_from(self.len()).map_err(io::Error::other)?.serialize(out)?;
        out.write_all(&self.front)?;
        out.write_all(&self.rest)
    }
}

impl BorshDeserialize for Data {
    fn deserialize_reader<R: io::Read>(input: &mut R) -> io::Result<Self> {
        Bytes::deserialize_reader(input).map(Self::from)
    }
}
