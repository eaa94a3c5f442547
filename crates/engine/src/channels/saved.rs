//! The saved status of a channel. These structures are part of the disk format.

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::consts::MQIACH_RESET_REQUESTED;
use objects::{Kind, Namespace};

use crate::{CHANNEL_STOPPED, Engine, Record, unit::UnitId};

/// Names one end of a channel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct ChannelKey {
    /// The channel.
    pub channel: String,
    /// At a receiving end, the queue manager that sends, since several may. Otherwise empty.
    pub partner: String,
}

impl ChannelKey {
    /// The sending end of a channel.
    pub fn sender(channel: &str) -> Self {
        Self { channel: channel.to_owned(), partner: String::new() }
    }
}

/// The end of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Mark {
    /// The number of its last message; 0 before the first batch.
    pub sequence: u32,
    /// Its id, which its sender never gives to another.
    pub luwid: u64,
}

/// A batch that the partner may or may not have committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct UnconfirmedBatch {
    /// Its end.
    pub mark: Mark,
    /// How many messages it holds.
    pub messages: u32,
    pub(crate) unit: UnitId,
}

/// The queue manager at the other end.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Partner {
    /// Its name.
    pub name: String,
    /// Its QMID, which tells it from another of that name.
    pub id: String,
    /// Where it was.
    pub address: String,
}

/// What one end of a channel remembers across restarts.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct SavedChannel {
    /// The last batch that was committed.
    pub committed: Mark,
    /// The batch after it, while that is in doubt.
    pub doubt: Option<UnconfirmedBatch>,
    /// Who has those batches.
    pub partner: Partner,
    /// The sender was running or retrying, and so starts with the queue manager.
    pub restarts: bool,
    /// These two stand in for a definition's values, since a cluster-sender may have none.
    stopped: bool,
    reset: u32,
}

impl Engine {
    /// The saved status of one end, which is all zeros if it has never run.
    pub fn saved_channel(&self, key: &ChannelKey) -> SavedChannel {
        self.channels.saved.get(key).cloned().unwrap_or_default()
    }

    /// Every saved status, in order of name.
    pub fn saved_channels(&self) -> impl Iterator<Item = (&ChannelKey, &SavedChannel)> {
        self.channels.saved.iter()
    }

    /// Changes a saved status. Only a batch's own calls change what is in doubt.
    pub fn save_channel(&mut self, key: &ChannelKey, change: impl FnOnce(&mut SavedChannel)) {
        let before = self.saved_channel(key);
        let mut saved = before.clone();
        change(&mut saved);
        saved.doubt = before.doubt;
        if saved != before {
            self.record(Record::Channel { key: key.clone(), saved: Some(saved.into()) });
        }
    }

    /// Forgets the sequence numbers of a channel that is deleted. None of it may be in doubt.
    pub fn forget_channel(&mut self, channel: &str) {
        let ends = self.channels.saved.iter().filter(|(key, _)| key.channel == channel);
        let keys: Vec<_> =
            ends.filter(|(_, saved)| saved.doubt.is_none()).map(|(key, _)| key.clone()).collect();
        for key in keys {
            self.channels.owners.remove(&key);
            self.record(Record::Channel { key, saved: None });
        }
    }

    /// Whether a channel is to stay down until it is started by a command.
    pub fn is_channel_stopped(&self, channel: &str) -> bool {
        self.object(Namespace::Channel, channel).is_some_and(|it| it.int(CHANNEL_STOPPED) != 0)
            || self.channels.saved.get(&ChannelKey::sender(channel)).is_some_and(|it| it.stopped)
    }

    /// Sets what [`is_channel_stopped`](Self::is_channel_stopped) says.
    pub fn set_channel_stopped(&mut self, channel: &str, stopped: bool) {
        let is_defined = self.is_own_channel(channel);
        self.annotate(Namespace::Channel, channel, CHANNEL_STOPPED, (stopped && is_defined).into());
        self.save_channel(&ChannelKey::sender(channel), |saved| {
            saved.stopped = stopped && !is_defined;
            saved.restarts &= !stopped;
        });
        self.note_channel_for_clusters();
    }

    /// The number that RESET CHANNEL has given to the next message.
    pub fn channel_reset(&self, channel: &str) -> Option<u32> {
        let defined = self.object(Namespace::Channel, channel);
        let number = defined.map_or(0, |channel| channel.int(MQIACH_RESET_REQUESTED) as u32);
        let saved = self.saved_channel(&ChannelKey::sender(channel)).reset;
        [number, saved].into_iter().find(|&number| number != 0)
    }

    /// Sets what [`channel_reset`](Self::channel_reset) says.
    pub fn set_channel_reset(&mut self, channel: &str, number: Option<u32>) {
        let (number, is_defined) =
            (number.unwrap_or(0), self.object(Namespace::Channel, channel).is_some());
        self.annotate(Namespace::Channel, channel, MQIACH_RESET_REQUESTED, number as i32);
        self.save_channel(&ChannelKey::sender(channel), |saved| {
            saved.reset = if is_defined { 0 } else { number };
        });
    }

    /// A cluster-sender outlives the definition that introduced it.
    fn is_own_channel(&self, channel: &str) -> bool {
        self.object(Namespace::Channel, channel).is_some_and(|it| it.kind != Kind::ClusterSender)
    }

    pub(crate) fn apply_channel(&mut self, key: ChannelKey, saved: Option<SavedChannel>) {
        let Some(saved) = saved else {
            self.channels.saved.remove(&key);
            return;
        };
        if let Some(UnconfirmedBatch { unit, .. }) = saved.doubt {
            self.logged_unit(unit).in_channel = true;
        }
        self.channels.saved.insert(key, saved);
    }

    /// A salvage has taken a batch out of its channel's hands.
    pub(crate) fn release_batch(&mut self, unit: UnitId) {
        for saved in self.channels.saved.values_mut() {
            saved.doubt.take_if(|doubt| doubt.unit == unit);
        }
    }
}
