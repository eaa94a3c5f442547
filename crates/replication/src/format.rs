//! What a replica keeps in its store, in Borsh. None of `openraft`'s types reaches the disk.
//!
//! The store's log only grows. An entry takes the place of any earlier ones from its index on.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, io,
};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;

/// An entry is closed at this size, so that a large batch goes out in pieces.
const ENTRY_BYTES: usize = 1 << 20;
const LENGTH_BYTES: usize = size_of::<u32>();

/// One life of an instance's store. An instance that loses its store comes back under another id,
/// so nobody takes it for the voter that it was.
pub(crate) type NodeId = u64;

/// A record of the store. The numbers are apart from those of a machine's own records.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub(crate) enum Stored {
    /// Begins a checkpoint's state. The machine's state follows it.
    Header(Header) = 40,
    Entry(Entry) = 41,
    Vote(Vote) = 42,
    /// The entries from this index on are withdrawn.
    Truncate(u64) = 43,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Header {
    pub(crate) id: NodeId,
    pub(crate) standing: Standing,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) enum Standing {
    /// Newly made. Only instances that all are may form a group.
    New,
    /// Made in place of a damaged store, and waiting for a copy.
    Emptied,
    Member(Member),
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Member {
    /// Chosen when the group formed.
    pub(crate) group: u64,
    pub(crate) vote: Option<Vote>,
    /// The log after the checkpoint's cut has every entry after this one.
    pub(crate) purged: EntryId,
    pub(crate) applied: Applied,
}

/// How far a machine has got.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Applied {
    pub(crate) entry: EntryId,
    pub(crate) members: Members,
    /// The entry that made them the members.
    pub(crate) members_entry: EntryId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct Leader {
    pub(crate) term: u64,
    pub(crate) node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct Vote {
    pub(crate) leader: Leader,
    pub(crate) is_granted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(crate) struct EntryId {
    pub(crate) leader: Leader,
    pub(crate) index: u64,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Entry {
    pub(crate) id: EntryId,
    pub(crate) payload: Payload,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) enum Payload {
    /// The first of a leader's entries.
    Blank,
    Batch(Batch),
    Members(Members),
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Members {
    /// One set, or two during a change.
    pub(crate) voters: Vec<BTreeSet<NodeId>>,
    /// The instance of each voter and learner.
    pub(crate) names: BTreeMap<NodeId, String>,
}

/// Whole records of the machine, each after its length.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Batch {
    pub(crate) bytes: Bytes,
    /// Whether every instance takes a checkpoint after it.
    pub(crate) is_checkpoint: bool,
}

/// Records on their way to [`Leadership::commit`](crate::Leadership::commit).
#[derive(Default)]
pub struct Records {
    closed: Vec<Bytes>,
    open: Vec<u8>,
}

impl Records {
    /// Adds the record that `write` produces.
    pub fn push(
        &mut self,
        write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>,
    ) -> store::Result<()> {
        let start = self.open.len();
        self.open.extend([0; LENGTH_BYTES]);
        write(&mut self.open).map_err(|source| store::Error::Encoding { source })?;
        let length = u32::try_from(self.open.len() - start - LENGTH_BYTES);
        let length = length.map_err(|_| store::Error::TooLarge)?;
        self.open[start..][..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        if self.open.len() >= ENTRY_BYTES {
            self.closed.push(std::mem::take(&mut self.open).into());
        }
        Ok(())
    }

    pub(crate) fn into_batches(mut self, is_checkpoint: bool) -> Vec<Batch> {
        if !self.open.is_empty() || is_checkpoint && self.closed.is_empty() {
            self.closed.push(self.open.into());
        }
        let count = self.closed.len();
        let batch =
            |(bytes, number)| Batch { bytes, is_checkpoint: is_checkpoint && number == count };
        self.closed.into_iter().zip(1..).map(batch).collect()
    }
}

impl Batch {
    pub(crate) fn records(&self) -> impl Iterator<Item = io::Result<Bytes>> + use<> {
        let mut rest = self.bytes.clone();
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let end =
                rest.first_chunk().map(|&word| LENGTH_BYTES + u32::from_le_bytes(word) as usize);
            Some(match end.filter(|&end| end <= rest.len()) {
                Some(end) => Ok(rest.split_to(end).split_off(LENGTH_BYTES)),
                None => {
                    rest.clear();
                    Err(io::Error::other("a record overruns its entry"))
                }
            })
        })
    }
}

/// Says nothing of what is in the messages.
impl fmt::Debug for Batch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} bytes of records", self.bytes.len())
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl Payload {
    pub(crate) fn bytes(&self) -> usize {
        if let Self::Batch(batch) = self { batch.bytes.len() } else { 0 }
    }
}

impl Header {
    /// A checkpoint's state, around a machine's.
    pub(crate) fn wrap(self, state: &[u8]) -> Vec<u8> {
        let mut wrapped = encode(&Stored::Header(self));
        wrapped.extend_from_slice(state);
        wrapped
    }

    /// Takes the header off a checkpoint's state, if it is a replica's.
    pub(crate) fn take(state: &mut &[u8]) -> io::Result<Option<Self>> {
        match is_replicated(state).then(|| Stored::deserialize(state)).transpose()? {
            Some(Stored::Header(header)) => Ok(Some(header)),
            _ => Ok(None),
        }
    }

    pub(crate) fn member(&self) -> Option<&Member> {
        if let Standing::Member(member) = &self.standing { Some(member) } else { None }
    }
}

/// Whether a checkpoint's state is that of a replica.
pub fn is_replicated(state: &[u8]) -> bool {
    const HEADER: u8 = 40;
    state.first() == Some(&HEADER)
}

/// The state with which to [create](store::create) a new instance's store. If this instance founds
/// the group, its machine starts from `state`.
pub fn first_state(random: u64, state: &[u8]) -> Vec<u8> {
    Header { id: random, standing: Standing::New }.wrap(state)
}

pub(crate) fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(borsh::object_length(value).unwrap_or_default());
    value.serialize(&mut bytes).expect("writing to memory cannot fail");
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_of_any_size_come_back_in_order_with_the_mark_on_the_last_entry() {
        for seed in 0..40 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let sizes = [0, 1, 300, ENTRY_BYTES - LENGTH_BYTES, ENTRY_BYTES + 1];
            let written: Vec<_> =
                (0..rng.u8(..6)).map(|byte| vec![byte; sizes[rng.usize(..5)]]).collect();
            let mut records = Records::default();
            written.iter().for_each(|record| records.push(|out| out.write_all(record)).unwrap());
            let batches = records.into_batches(true);
            let read: Vec<_> =
                batches.iter().flat_map(Batch::records).map(Result::unwrap).collect();
            assert!(read == written, "seed {seed}");
            let marked = batches.iter().position(|batch| batch.is_checkpoint);
            assert_eq!(marked, Some(batches.len() - 1), "seed {seed}");
        }
    }

    #[test]
    fn a_record_that_overruns_its_entry_is_one_error() {
        for bytes in [&b"\x01"[..], b"\x02\0\0\0a", b"\xff\xff\xff\xff"] {
            let batch = Batch { bytes: Bytes::from_static(bytes), is_checkpoint: false };
            assert!(matches!(batch.records().collect::<Vec<_>>()[..], [Err(_)]));
        }
    }
}
