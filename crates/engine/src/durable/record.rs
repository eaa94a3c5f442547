//! What the log and checkpoints hold.

use std::{io, ops::Range, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use mqi::Xid;
use objects::{Namespace, Object};

use super::{Corrupt, Counters};
use crate::{
    Bodies, ChannelKey, Message, Note, QueueId, Run, SavedChannel,
    queue::{Position, Summary},
    unit::UnitId,
};

/// One change. A checkpoint is the list of records that builds the whole state from nothing.
///
/// This is the disk format, in Borsh. A variant keeps its number and its fields for ever, so a
/// change to one is a new variant with the next number.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Record {
    /// The queue manager started, and backed out every unit of work that was not prepared.
    Start { run: u64 } = 0,
    /// Ids from blocks below this one may have been issued.
    LeaseIds { below_block: u64 } = 1,
    /// An object was made or changed. Queues have an id.
    Define { object: Arc<Object>, queue: Option<QueueId> } = 2,
    /// An object was deleted, with any messages.
    Delete { namespace: Namespace, name: String } = 3,
    /// A queue's messages were discarded.
    Clear { queue: QueueId } = 4,
    /// A message was put, at once or in a unit of work.
    Put { queue: QueueId, position: Position, unit: Option<UnitId>, message: Arc<Message> } = 5,
    /// A message was got or discarded, at once or in a unit of work.
    Get { queue: QueueId, position: Position, unit: Option<UnitId> } = 6,
    /// A unit of work took effect.
    Commit { unit: UnitId } = 7,
    /// A unit of work was undone.
    Backout { unit: UnitId } = 8,
    /// In a checkpoint: the numbers given out so far.
    Counters(Counters) = 9,
    /// In a checkpoint: a page of a queue's messages.
    Page { queue: QueueId, summary: Summary } = 10,
    /// In a checkpoint: a message in a page is an uncommitted put.
    PagedPut { queue: QueueId, position: Position, unit: UnitId } = 11,
    /// In a checkpoint: how often a message was backed out.
    Backouts { queue: QueueId, position: Position, count: i32 } = 12,
    /// In a checkpoint: a unit of work that later records may end.
    Unit { unit: UnitId } = 13,
    /// Something to know of a message without reading it.
    Note { queue: QueueId, position: Position, note: Note } = 14,
    /// A unit of work became a prepared XA branch.
    Prepare { unit: UnitId, xid: Xid } = 15,
    /// An administrator ended a prepared branch, which is remembered until it is forgotten.
    Resolve { unit: UnitId, xid: Xid, committed: bool } = 16,
    /// Such a branch was forgotten.
    Forget { xid: Xid } = 17,
    /// In a checkpoint: a run of a queue's index.
    Index { queue: QueueId, run: Arc<Run> } = 18,
    /// Part of a large body. One that starts at 0 begins a new body.
    Chunk { start: u32, bytes: Bytes } = 19,
    /// [`Put`](Self::Put) of a message whose data goes on with this part of that body.
    PutStaged {
        queue: QueueId,
        position: Position,
        unit: Option<UnitId>,
        message: Arc<Message>,
        part: Range<u32>,
    } = 20,
    /// One end of a channel saved its status, or forgot it. A batch that it names is in doubt.
    Channel { key: ChannelKey, saved: Option<Box<SavedChannel>> } = 21,
    /// A channel's batch was committed or backed out, which left this status.
    Batch { key: ChannelKey, saved: Box<SavedChannel>, unit: UnitId, committed: bool } = 22,
    /// [`Put`](Self::Put) of a message whose data ends with the same `shared` bytes as that of
    /// the last such record.
    PutCopy {
        queue: QueueId,
        position: Position,
        unit: Option<UnitId>,
        message: Arc<Message>,
        shared: u32,
    } = 23,
    /// In a checkpoint: a page of shared bodies.
    Bodies(Arc<Bodies>) = 24,
    /// Something was learnt of a cluster, or told to it.
    Advert { cluster: String, advert: Box<cluster::Advert> } = 30,
    /// It was forgotten.
    ForgetAdvert { cluster: String, key: Box<cluster::Key> } = 31,
}

impl Record {
    /// Writes the record's disk form.
    pub fn encode(&self, mut out: &mut dyn io::Write) -> io::Result<()> {
        self.serialize(&mut out)
    }

    /// Reads what [`encode`](Self::encode) wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, Corrupt> {
        Ok(borsh::from_slice(bytes)?)
    }

    /// Takes the first record off a checkpoint's state.
    pub fn decode_first(state: &mut &[u8]) -> Result<Self, Corrupt> {
        Ok(Self::deserialize(state)?)
    }
}
