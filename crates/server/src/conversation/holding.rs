//! Holds back a call that must wait: an MQCONN for its login, an open for a cluster's repositories,
//! or a put that is large or that comes from a heavy producer while memory is crowded.
//! Its conversation's later frames wait behind it; other conversations go on.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use engine::OpenRequest;
use mqi::{OpenOptions, consts::MQPER_NOT_PERSISTENT};
use tokio::sync::oneshot::{self, error::TryRecvError};
use wire::{Body, Call, SpiVerb, Verb};

use super::{Conversation, Socket};
use crate::{
    clusters,
    link::Fault,
    mailbox::News,
    memory::{Load, ORDINARY_BYTES_MAX},
};

/// What a conversation may put without waiting while memory is crowded. So one who sends a request
/// now and then is not held up by one who is filling a queue.
const ALLOWANCE_BYTES: usize = 256 << 10;
/// About what a message takes beside its data.
const OVERHEAD_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Holding {
    /// The call, and then what came after it.
    frames: VecDeque<(u32, Body, Option<Box<Load>>)>,
    put_while_crowded: usize,
    /// Set while a put is made whose data the spool could not keep.
    pub(super) is_data_lost: bool,
}

impl Conversation {
    /// Handles a frame, unless it must wait. It has a `load` if it is a large put.
    pub(crate) fn on_frame(
        &mut self,
        request_id: u32,
        mut body: Body,
        mut load: Option<Box<Load>>,
        socket: &mut Socket,
    ) -> Result<(), Fault> {
        if !self.holding.frames.is_empty() {
            socket.outbox.backlog += 1;
        } else if load.as_mut().is_none_or(|load| self.has_data(&mut body, load, socket))
            && !self.must_wait(&body, socket)
        {
            return self.handle_with(request_id, body, load, socket);
        }
        self.holding.frames.push_back((request_id, body, load));
        Ok(())
    }

    pub(super) fn on_admitted(&mut self, socket: &mut Socket) -> Result<(), Fault> {
        // The news may be for an earlier conversation with this one's id.
        if self.is_loading() {
            return Ok(());
        }
        let mut frames = self.release_held(socket);
        if let Some((request_id, put, load)) = frames.pop_front() {
            self.handle_with(request_id, put, load, socket)?;
            if let Some(id) = self.connection {
                self.engine(id, socket, |engine, _| engine.leave_line(id));
            }
        }
        frames.into_iter().try_for_each(|(id, body, load)| self.on_frame(id, body, load, socket))
    }

    pub(super) fn on_loaded(&mut self, socket: &mut Socket) -> Result<(), Fault> {
        let frames = if self.is_loading() { self.release_held(socket) } else { VecDeque::new() };
        frames.into_iter().try_for_each(|(id, body, load)| self.on_frame(id, body, load, socket))
    }

    pub(super) fn release_held(
        &mut self,
        socket: &mut Socket,
    ) -> VecDeque<(u32, Body, Option<Box<Load>>)> {
        socket.outbox.backlog -= self.holding.frames.len().saturating_sub(1);
        std::mem::take(&mut self.holding).frames
    }

    fn handle_with(
        &mut self,
        request_id: u32,
        body: Body,
        load: Option<Box<Load>>,
        socket: &mut Socket,
    ) -> Result<(), Fault> {
        self.holding.is_data_lost = matches!(load.as_deref(), Some(Load::Lost));
        self.handle(request_id, body, socket)
    }

    fn is_loading(&self) -> bool {
        let load = self.holding.frames.front().and_then(|(_, _, load)| load.as_deref());
        matches!(load, Some(Load::Coming(_)))
    }

    /// Whether a large put has all the data that it will get. If not, [`News::Loaded`] will come.
    fn has_data(&self, body: &mut Body, load: &mut Load, socket: &Socket) -> bool {
        let data = body.data_mut().expect("only a frame with data has a load");
        *load = match load {
            Load::InMemory(_) | Load::Lost => return true,
            Load::Spooled(extent) => {
                let (hub, address) = (Arc::clone(&socket.reactor.hub), self.address.clone());
                let loading = Arc::clone(extent).load(hub, std::mem::take(data));
                let (mut sender, receiver) = oneshot::channel();
                tokio::spawn(async move {
                    let loaded = tokio::select! {
                        loaded = loading => loaded,
                        () = sender.closed() => return,
                    };
                    match loaded {
                        Some(loaded) => _ = sender.send(loaded),
                        None => drop(sender),
                    }
                    address.send(News::Loaded);
                });
                Load::Coming(receiver)
            }
            Load::Coming(receiver) => match receiver.try_recv() {
                Ok((whole, claim)) => {
                    *data = whole;
                    Load::InMemory(claim)
                }
                Err(TryRecvError::Closed) => Load::Lost,
                Err(TryRecvError::Empty) => return false,
            },
        };
        !matches!(load, Load::Coming(_))
    }

    fn awaits_clusters(&self, verb: &Verb, socket: &Socket) -> bool {
        let (object, options) = match verb {
            Verb::Open(open) => (&open.object, open.effective_options()),
            Verb::Spi(spi) if let SpiVerb::Open(open) = &spi.verb => {
                (&open.object, open.effective_options())
            }
            Verb::Put1(object, _) => (&**object, OpenOptions::OUTPUT),
            _ => return false,
        };
        let request = |(name, queue_manager)| OpenRequest {
            object_type: object.object_type,
            name,
            queue_manager,
            ..OpenRequest::queue("", options)
        };
        let listed = object.object_records.iter().map(|it| (it.object_name, it.object_q_mgr_name));
        let named = object
            .object_records
            .is_empty()
            .then_some((object.object_name, object.object_q_mgr_name));
        let hub = &socket.reactor.hub;
        let mut requests: Vec<_> = listed.chain(named).map(request).collect();
        requests.retain(|request| hub.call(|engine, now| engine.ask_clusters(now, request)));
        if requests.is_empty() {
            return false;
        }
        let (hub, address) = (Arc::clone(hub), self.address.clone());
        tokio::spawn(async move {
            for request in &requests {
                clusters::answered(&hub, request).await;
            }
            address.send(News::Admitted);
        });
        true
    }

    /// If this is a call that must wait, sets going what it waits for.
    fn must_wait(&mut self, body: &Body, socket: &mut Socket) -> bool {
        let Body::Call(Call { verb, .. }) = body else { return false };
        let Some(id) = self.connection else {
            return matches!(verb, Verb::Connect(_)) && self.begin_login(socket);
        };
        if socket.reactor.hub.is_clustered() && self.awaits_clusters(verb, socket) {
            return true;
        }
        let Some(put) = verb.put() else { return false };
        let total = self.holding.put_while_crowded + put.data.len() + OVERHEAD_BYTES;
        self.holding.put_while_crowded = if socket.reactor.hub.is_crowded() { total } else { 0 };
        // The largest are put one at a time, and a persistent one is first logged in chunks.
        let staged = (put.data.len() > ORDINARY_BYTES_MAX).then(|| {
            let is_logged = put.descriptor.persistence != MQPER_NOT_PERSISTENT;
            if is_logged { put.data.clone() } else { Bytes::new() }
        });
        let waits = staged.is_some() || self.holding.put_while_crowded > ALLOWANCE_BYTES;
        if waits {
            self.engine(id, socket, |engine, _| engine.admit(id, staged));
        }
        waits
    }
}
