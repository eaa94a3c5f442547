//! What both ends keep while they are connected.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use engine::{BatchCounts, ChannelKey, ConnectionId, Lsn, Mark, Partner, Time};
use mqi::{Name, consts::*};
use objects::Object;
use wire::transfer::{BatchEnd, Flow, Offer, Terms};

use crate::{Ending, Host};

/// The least silence that is taken for a failure, so that a short HBINT allows for a slow disk.
const PATIENCE_MIN: Duration = Duration::from_secs(10);

/// What an end has done since it connected.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// Whether the ends have agreed where they stand, so that messages can flow.
    pub is_running: bool,
    /// Whether it is waiting to try a put again.
    pub is_paused: bool,
    /// Whether it is waiting for a batch to be confirmed.
    pub is_confirming: bool,
    /// The messages sent or received.
    pub messages: u64,
    /// When the last of them was.
    pub last_message: Option<Time>,
    /// The batches that were confirmed.
    pub batches: u64,
    /// The latest message's number and batch.
    pub current: Mark,
    /// The messages of the batch that is not yet ended.
    pub current_messages: u32,
}

/// One end's socket, once terms are agreed.
#[derive(Debug)]
pub struct Session {
    /// The channel's definition at this end.
    pub channel: Arc<Object>,
    /// Its connection to the engine.
    pub connection: ConnectionId,
    /// What was agreed.
    pub terms: Terms,
    /// Who is at the other end.
    pub partner: Partner,
    /// What it has done.
    pub progress: Progress,
    outbox: VecDeque<(Lsn, Flow)>,
    /// The bytes of the messages in it.
    unsent_bytes: usize,
    /// When the partner last sent anything, or took a message.
    pub(crate) heard_at: Duration,
    pub(crate) beat_at: Duration,
}

/// What a queue manager offers on one of its channels.
pub fn own_offer(queue_manager: &Object, channel: &Object) -> Offer {
    let number = |object: &Object, id| u32::try_from(object.int(id)).unwrap_or(0);
    let bytes_max = match number(channel, MQIACH_MAX_MSG_LENGTH) {
        0 => number(queue_manager, MQIA_MAX_MSG_LENGTH),
        own => own,
    };
    let heartbeat = Duration::from_secs(number(channel, MQIACH_HB_INTERVAL).into());
    let uncommitted_max = number(queue_manager, MQIA_MAX_UNCOMMITTED_MSGS);
    Offer {
        channel: channel.name.as_str().into(),
        queue_manager: Name::new(&queue_manager.name),
        queue_manager_id: Name::new(queue_manager.text(MQCA_Q_MGR_IDENTIFIER)),
        ccsid: queue_manager.int(MQIA_CODED_CHAR_SET_ID) as u16,
        terms: Terms {
            batch_size: number(channel, MQIACH_BATCH_SIZE).min(uncommitted_max).max(1),
            segment_bytes: Terms::SEGMENT_BYTES_MAX,
            message_bytes: bytes_max as usize,
            sequence_wrap: number(channel, MQIACH_SEQUENCE_NUMBER_WRAP),
            heartbeat: (!heartbeat.is_zero()).then_some(heartbeat),
            fast: channel.int(MQIACH_NPM_SPEED) == MQNPMS_FAST,
            overlaps: true,
        },
    }
}

impl Session {
    /// Whether a cluster's member has been made again under its name, so that the numbers which
    /// were saved are its predecessor's. Nobody could reset every member's channel by hand.
    pub(crate) fn meets_new_member(&self, saved: &engine::SavedChannel) -> bool {
        matches!(self.channel.kind, objects::Kind::ClusterSender | objects::Kind::ClusterReceiver)
            && !["", &self.partner.id].contains(&saved.partner.id.as_str())
    }

    /// Begins at `now`.
    pub fn new(
        channel: Arc<Object>,
        connection: ConnectionId,
        terms: Terms,
        partner: Partner,
        now: Duration,
    ) -> Self {
        Self {
            channel,
            connection,
            terms,
            partner,
            progress: Progress::default(),
            outbox: VecDeque::new(),
            unsent_bytes: 0,
            heard_at: now,
            beat_at: now,
        }
    }

    /// What must be durable before the next flow is sent, if there is one.
    pub fn next_gate(&self) -> Option<Lsn> {
        self.outbox.front().map(|&(gate, _)| gate)
    }

    /// The next flow, if the log is `durable` far enough.
    pub fn take_flow(&mut self, durable: Lsn) -> Option<Flow> {
        let (_, flow) = self.outbox.pop_front_if(|(gate, _)| *gate <= durable)?;
        self.unsent_bytes -= weight(&flow);
        Some(flow)
    }

    /// Notes a sign of life that is not a whole flow, such as a part of a large message.
    pub fn hear(&mut self, now: Duration) {
        self.heard_at = now;
    }

    pub(crate) fn send(&mut self, gate: Lsn, flow: Flow) {
        self.unsent_bytes += weight(&flow);
        self.outbox.push_back((gate, flow));
    }

    pub(crate) fn send_now(&mut self, flow: Flow) {
        self.send(Lsn::default(), flow);
    }

    pub(crate) fn unsent_bytes(&self) -> usize {
        self.unsent_bytes
    }

    /// Tells the partner of an ending, if it should know.
    pub(crate) fn conclude<T>(&mut self, result: Result<T, Ending>) -> Result<T, Ending> {
        result.inspect_err(|ending| {
            ending.farewell().into_iter().for_each(|flow| self.send_now(flow))
        })
    }

    /// The time at which the partner will have been silent too long, by IBM's rule.
    pub(crate) fn check_silence(&self, now: Duration) -> Result<Duration, Ending> {
        let Some(interval) = self.terms.heartbeat else { return Ok(Duration::MAX) };
        let patience = (interval + interval.min(Duration::from_secs(60))).max(PATIENCE_MIN);
        match self.heard_at + patience {
            deadline if deadline <= now => Err(Ending::Silent(now - self.heard_at)),
            deadline => Ok(deadline),
        }
    }

    /// Sends a heartbeat if one is due, and returns when the next will be.
    pub(crate) fn beat(&mut self, now: Duration, asks: bool) -> Duration {
        let Some(interval) = self.terms.heartbeat else { return Duration::MAX };
        let since = if asks { self.beat_at.max(self.heard_at) } else { self.beat_at };
        if since + interval > now {
            return since + interval;
        }
        self.beat_at = now;
        self.send_now(Flow::Heartbeat { asks });
        now + interval
    }

    pub(crate) fn count_batch(&mut self, host: &impl Host, mut counts: BatchCounts) {
        counts.is_full = counts.messages >= self.terms.batch_size.into();
        self.progress.batches += 1;
        self.progress.last_message = Some(host.call(|engine, now| {
            engine.count_batch(&self.channel, &self.partner, counts);
            now
        }));
    }

    pub(crate) fn receiving_key(&self) -> ChannelKey {
        ChannelKey { channel: self.channel.name.clone(), partner: self.partner.name.clone() }
    }

    pub(crate) fn uses_dead_letter_queue(&self) -> bool {
        self.channel.int(MQIA_USE_DEAD_LETTER_Q) != MQUSEDLQ_NO
    }

    /// An attribute of the channel that cannot be negative.
    pub(crate) fn setting(&self, id: i32) -> u64 {
        u64::try_from(self.channel.int(id)).unwrap_or(0)
    }
}

/// What a flow counts for while it is unsent. None is free, so that answers cannot pile up.
fn weight(flow: &Flow) -> usize {
    match flow {
        Flow::Message { data, .. } | Flow::Ping(data) => size_of::<Flow>() + data.len(),
        _ => size_of::<Flow>(),
    }
}

pub(crate) fn to_wire(mark: Mark) -> BatchEnd {
    (mark.luwid, mark.sequence)
}

pub(crate) fn from_wire((luwid, sequence): BatchEnd) -> Mark {
    Mark { luwid, sequence }
}
