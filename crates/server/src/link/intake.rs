//! Finds a place for each large message that is arriving: in memory, or else in the spool.
//!
//! Conversations share a socket, and their messages may come in alternate segments. So to stop
//! reading until memory is free would hold up small messages, and those that are to free it.

use std::sync::Arc;

use wire::{Arriving, Conversation, Frame};

use super::Link;
use crate::{
    conversation::Socket,
    mailbox::Event,
    memory::{Extent, Load, SMALL_BYTES_MAX},
};

/// By conversation and request.
#[derive(Default)]
pub(super) struct Intake(Vec<((Conversation, u32), Box<Load>)>);

impl Intake {
    /// Where the data of a frame that has just ended is, if it is large.
    pub(super) fn finish(&mut self, frame: &Frame) -> Option<Box<Load>> {
        let flow = (frame.conversation, frame.request_id);
        let index = self.0.iter().position(|(known, _)| *known == flow)?;
        // A heartbeat may come between two segments.
        frame.body.data().map(|_| self.0.swap_remove(index).1)
    }

    pub(super) fn forget(&mut self, conversation: Conversation) {
        self.0.retain(|((known, _), _)| *known != conversation);
    }
}

impl Link {
    /// Call it only when all whole segments have been consumed. Nothing more is read while a part
    /// is being written, so no frame ends before its parts are in the spool.
    pub(super) fn place_arrivals(&mut self) {
        let Self { decoder, intake: Intake(loads), socket, mailbox, .. } = self;
        for mut arriving in decoder.arriving().filter(|it| it.length > SMALL_BYTES_MAX) {
            let flow = (arriving.conversation, arriving.request_id);
            let index = loads.iter().position(|(known, _)| *known == flow).unwrap_or_else(|| {
                loads.push((flow, Box::new(place(&mut arriving, socket))));
                loads.len() - 1
            });
            if let Load::Spooled(extent) = &*loads[index].1
                && arriving.data.len() >= SMALL_BYTES_MAX / 2
            {
                let (extent, part) = (Arc::clone(extent), std::mem::take(arriving.data));
                let (hub, mailbox) = (Arc::clone(&socket.reactor.hub), Arc::clone(mailbox));
                socket.outbox.backlog += 1;
                tokio::spawn(async move {
                    extent.append(&hub, part).await;
                    mailbox.send(Event::Spooled);
                });
            }
        }
    }
}

fn place(Arriving { length, data, .. }: &mut Arriving, socket: &Socket) -> Load {
    let hub = &socket.reactor.hub;
    if let Some(claim) = hub.budget.spare(*length) {
        data.reserve_exact(*length - data.len());
        return Load::InMemory(claim);
    }
    let line = format_args!(
        "A message waits on disk, since those of its size may take {} MiB of memory together. A \
         higher memory limit would make them quicker.",
        hub.budget.limit(*length) >> 20
    );
    hub.log.write("AMQ6024I", line);
    Load::Spooled(Arc::new(Extent::new(*length)))
}
