//! The requests that stand on a conversation's handles, and what each handle has been sent.

use std::{collections::BTreeMap, time::Duration};

use engine::{Criteria, GetRequest, Hobj};
use mqi::{Descriptor, GetOptions, Reason, consts::*};
use tokio::time::Instant;
use wire::{RequestFlags, RequestMessages, Selection};

/// A client can miss a failure that follows its request at once, and then waits for ever.
pub(super) const FAILURE_DELAY: Duration = Duration::from_millis(50);
/// The most that is read ahead for a handle, whatever the client asks.
const READ_AHEAD_BYTES_MAX: i32 = 1 << 20;

#[derive(Default)]
pub(in crate::conversation) struct Pushed {
    /// One for each open handle.
    pub(super) streams: BTreeMap<Hobj, Stream>,
    /// The handles with a request, in the order of their turns.
    pub(super) standing: Vec<(Hobj, Request)>,
    /// The index of the last message sent on any handle.
    pub(super) global_index: i32,
    /// The client's listeners have finished with every message up to this index.
    pub(super) idle_at: Option<i32>,
    pub(super) listeners_started: bool,
    /// Listeners that have been told that gets are inhibited, and when to look again.
    pub(super) inhibited: Vec<(Hobj, Instant)>,
}

#[derive(Default)]
pub(super) struct Stream {
    pub(super) selection: Option<Box<Selection>>,
    pub(super) listener: bool,
    /// Counts this handle's messages.
    pub(super) index: i32,
    /// The global index of the last of them.
    pub(super) last_global: Option<i32>,
    /// Sent, and not yet reported as received.
    pub(super) in_flight_bytes: i64,
    /// The next browse starts from the head of the queue.
    pub(super) rewind: bool,
}

pub(super) struct Request {
    pub(super) id: u32,
    pub(super) get: GetRequest,
    pub(super) flags: RequestFlags,
    /// `None` asks for one message.
    pub(super) read_ahead_bytes: Option<i64>,
    pub(super) made_at: Instant,
    /// The next message may not be sent ahead, and the client is not ready for it.
    pub(super) withheld: bool,
    /// It has failed, and the client is about to be told.
    pub(super) failure: Option<Reason>,
}

impl Pushed {
    pub(in crate::conversation) fn open(&mut self, hobj: Hobj) {
        self.streams.insert(hobj, Stream::default());
    }

    /// Ends a handle's request, and returns how many messages were sent on it.
    pub(in crate::conversation) fn stop(&mut self, hobj: Hobj) -> i32 {
        self.take(hobj);
        self.streams.get(&hobj).map_or(0, |stream| stream.index)
    }

    pub(in crate::conversation) fn close(&mut self, hobj: Hobj) {
        self.streams.remove(&hobj);
        self.inhibited.retain(|&(listener, _)| listener != hobj);
    }

    /// The gets to try now.
    pub(in crate::conversation) fn requests(&self) -> impl Iterator<Item = (Hobj, GetRequest)> {
        self.standing.iter().filter_map(|(hobj, request)| {
            let stream = &self.streams[hobj];
            let checking = request.flags.contains(RequestFlags::CHECK);
            let paused = stream.listener && !self.listeners_started || !request.has_room(stream);
            if request.withheld || request.failure.is_some() || paused {
                return None;
            }
            let mut get = request.get.clone();
            get.short_descriptor = stream.descriptor_version() < MQMD_VERSION_2;
            get.reads_ahead = request.read_ahead_bytes.is_some();
            get.may_syncpoint = match stream.listener {
                true => self.idle_at == Some(self.global_index),
                false => request.flags.contains(RequestFlags::APPLICATION_WAITS),
            };
            get.options
                .set(GetOptions::WAIT, !checking && !get.options.contains(GetOptions::UNLOCK));
            if stream.rewind && get.options.contains(GetOptions::BROWSE_NEXT) {
                get.options.toggle(GetOptions::BROWSE_FIRST | GetOptions::BROWSE_NEXT);
            }
            Some((*hobj, get))
        })
    }

    pub(in crate::conversation) fn next_deadline(&self) -> Option<Instant> {
        let failed = self.standing.iter().filter(|(_, request)| request.failure.is_some());
        let failures = failed.map(|(_, request)| request.made_at + FAILURE_DELAY);
        failures.chain(self.inhibited.iter().map(|&(_, check_at)| check_at)).min()
    }

    pub(super) fn take(&mut self, hobj: Hobj) -> Option<Request> {
        let index = self.standing.iter().position(|(asking, _)| *asking == hobj)?;
        Some(self.standing.remove(index).1)
    }

    pub(super) fn become_idle(&mut self, at: Option<i32>) {
        self.idle_at = at;
        self.standing.iter_mut().for_each(|(_, request)| request.withheld = false);
    }
}

impl Request {
    pub(super) fn new(id: u32, asked: &RequestMessages, criteria: Criteria, now: Instant) -> Self {
        let mut options = asked.options;
        if options.contains(GetOptions::UNLOCK) {
            options = GetOptions::UNLOCK;
        } else if options.contains(GetOptions::BROWSE_FIRST) {
            // Only a browse that marks what it has seen starts from the head every time.
            let marking = options.contains(GetOptions::UNMARKED_BROWSE_MSG)
                && !options.contains(GetOptions::BROWSE_NEXT);
            options.set(GetOptions::BROWSE_FIRST, marking);
            options.set(GetOptions::BROWSE_NEXT, !marking);
        }
        let buffer_bytes = usize::try_from(asked.buffer_length).unwrap_or(usize::MAX);
        Self {
            id,
            get: GetRequest { criteria, buffer_bytes, ..GetRequest::new(options) },
            flags: asked.flags,
            read_ahead_bytes: (asked.wanted_bytes != 1)
                .then(|| asked.wanted_bytes.min(READ_AHEAD_BYTES_MAX).into()),
            made_at: now,
            withheld: false,
            failure: None,
        }
    }

    pub(super) fn has_room(&self, stream: &Stream) -> bool {
        self.read_ahead_bytes.is_none_or(|wanted| stream.in_flight_bytes < wanted)
    }
}

impl Stream {
    pub(super) fn descriptor_version(&self) -> i32 {
        self.selection
            .as_ref()
            .map_or(MQMD_VERSION_2, |wanted| wanted.descriptor_version.clamp(1, 2).into())
    }

    pub(super) fn criteria(&self) -> Result<Criteria, Reason> {
        let Some(selection) = &self.selection else { return Ok(Criteria::default()) };
        let Selection { msg_id, correl_id, group_id, msg_seq_number, offset, .. } = **selection;
        let fields = Descriptor {
            msg_id,
            correl_id,
            group_id,
            msg_seq_number,
            offset,
            ..Descriptor::default()
        };
        Criteria::new(selection.match_options, &fields, selection.token)
    }
}
