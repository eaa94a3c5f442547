//! The two-phase commit of a batch, in which the receiving end decides.

use mqi::Reason;

use super::{ChannelKey, Mark, SavedChannel, UnconfirmedBatch};
use crate::{ConnectionId, Engine, Lsn, Record, Time, unit::UnitId};

/// The most ends that a queue manager keeps track of. A caller chooses the name of each.
const ENDS_MAX: usize = 100_000;

impl Engine {
    /// Makes a connection the only one that may commit for this end of a channel.
    ///
    /// An earlier one may still have requests on their way, on a socket that its sender has given
    /// up. Its batch is backed out, and it can commit no other.
    ///
    /// A new owner must say nothing until all that is [forced](Self::forced) is durable. That takes
    /// a write, which fails on an instance that has been deposed and whose numbers may be stale.
    pub fn claim_channel(
        &mut self,
        now: Time,
        connection: ConnectionId,
        key: &ChannelKey,
    ) -> Result<(), Reason> {
        if let Some(earlier) = self.channel_owner(key) {
            self.backout(now, earlier);
        } else if self.channels.saved.len() >= ENDS_MAX && !self.channels.saved.contains_key(key) {
            return Err(Reason::RESOURCE_PROBLEM);
        }
        if self.channels.owners.insert(key.clone(), connection) != Some(connection) {
            let saved = Some(self.saved_channel(key).into());
            self.record(Record::Channel { key: key.clone(), saved });
        }
        self.connections[connection.0].channel = Some(key.clone().into());
        Ok(())
    }

    /// The connection that has [claimed](Self::claim_channel) an end, if it is still there.
    pub fn channel_owner(&self, key: &ChannelKey) -> Option<ConnectionId> {
        self.channels.owners.get(key).copied()
    }

    /// A connection is ending.
    pub(crate) fn leave_channels(&mut self, connection: ConnectionId) {
        if let Some(key) = self.connections[connection.0].channel.take()
            && self.channel_owner(&key) == Some(connection)
        {
            self.channels.owners.remove(&key);
        }
    }

    /// An id for a batch.
    pub fn new_luwid(&mut self) -> u64 {
        self.unique_number()
    }

    /// Puts a sender's unit of work in doubt. It then outlasts the connection and any restart.
    /// Returns what must be durable before the partner is asked to commit.
    pub fn prepare_batch(
        &mut self,
        connection: ConnectionId,
        key: &ChannelKey,
        mark: Mark,
        messages: u32,
    ) -> Result<Lsn, Reason> {
        let mut saved = self.saved_channel(key);
        if saved.doubt.is_some() {
            return Err(Reason::UOW_IN_PROGRESS);
        }
        saved.doubt =
            Some(UnconfirmedBatch { mark, messages, unit: self.take_batch(connection, key)? });
        Ok(self.record(Record::Channel { key: key.clone(), saved: Some(saved.into()) }))
    }

    /// Ends the batch that is in doubt, if there is one. Unless the partner `committed` it, its
    /// messages return to their places on the transmission queue.
    pub fn resolve_batch(&mut self, now: Time, key: &ChannelKey, committed: bool) {
        let mut saved = self.saved_channel(key);
        if let Some(UnconfirmedBatch { mark, unit, .. }) = saved.doubt.take() {
            if committed {
                saved.committed = mark;
            } else {
                self.note_channel_for_clusters();
            }
            self.end_batch(now, key, saved, unit, committed);
        }
    }

    /// Commits a receiver's unit of work, together with its mark. Returns what must be durable
    /// before the partner is told.
    pub fn commit_batch(
        &mut self,
        now: Time,
        connection: ConnectionId,
        key: &ChannelKey,
        change: impl FnOnce(&mut SavedChannel),
    ) -> Result<Lsn, Reason> {
        let unit = self.take_batch(connection, key)?;
        let mut saved = self.saved_channel(key);
        change(&mut saved);
        Ok(self.end_batch(now, key, saved, unit, true))
    }

    fn take_batch(&mut self, connection: ConnectionId, key: &ChannelKey) -> Result<UnitId, Reason> {
        if self.channel_owner(key) != Some(connection) {
            return Err(Reason::OBJECT_IN_USE);
        }
        let unit = self.connections[connection.0].unit.take();
        Ok(unit.unwrap_or_else(|| self.begin_unit()))
    }

    fn end_batch(
        &mut self,
        now: Time,
        key: &ChannelKey,
        saved: SavedChannel,
        unit: UnitId,
        committed: bool,
    ) -> Lsn {
        let lsn =
            self.record(Record::Batch { key: key.clone(), saved: saved.into(), unit, committed });
        self.settle(now);
        lsn
    }
}
