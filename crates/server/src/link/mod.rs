//! One client socket: its negotiation, its conversations and its end.
//!
//! [`Link`] does no I/O. The pump feeds it bytes, events and the time, and empties its outbox.

mod admission;
mod caller;
mod fault;
mod instances;
mod intake;
mod liveness;
mod moving;
mod outbox;
mod partner;
mod pump;
mod secure;
mod stopping;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, sync::Arc};

use admin::Traffic;
use tokio::time::Instant;
use wire::{Action, Agreed, Body, Decoder, Encoder, Flags, Frame, InitialData, SocketAction};

pub(crate) use caller::{Caller, Peer};
pub(crate) use fault::Fault;
pub(crate) use instances::Instances;
pub(crate) use liveness::HOARDING_CHECK;
pub(crate) use moving::Departure;
pub(crate) use outbox::Outbox;
pub(crate) use partner::Partner;
pub(crate) use pump::serve;
pub(crate) use secure::serve_tcp;

use self::{intake::Intake, liveness::Liveness, secure::Resets};
use crate::{
    conversation::{Conversation, Socket},
    hub::{self, Phase},
    mailbox::{Address, Event, Mailbox, News},
    reactor::{self, Reactor},
};

/// All that a peer may send before its first MQCONN succeeds.
const STRANGER_BYTES_MAX: usize = 64 << 10;

struct Link {
    socket: Socket,
    mailbox: Arc<Mailbox>,
    registration: usize,
    decoder: Decoder,
    intake: Intake,
    /// `None` until the negotiation succeeds.
    agreed: Option<Agreed>,
    rounds: u32,
    random: [u8; 12],
    /// The start of a segment whose end has not come, or all that was read before a pause.
    partial: Vec<u8>,
    conversations: BTreeMap<u32, Conversation>,
    /// What it has sent while it has never connected; `None` once it has.
    stranger_bytes: Option<usize>,
    unannounced_resets: Resets,
    liveness: Liveness,
    traffic: Traffic,
    /// Set once nothing more will be read: the time by which the outbox must be empty.
    closing: Option<Instant>,
    /// Set if the socket is to be handed to a channel agent.
    partner: Option<Box<Partner>>,
}

impl Link {
    fn new(caller: Caller, reactor: Reactor) -> Self {
        let (mailbox, now) = (Arc::<Mailbox>::default(), Instant::now());
        let mut registration = 0;
        reactor.hub.sockets.send_if_modified(|sockets| {
            registration = sockets.mailboxes.insert(Arc::clone(&mailbox));
            false
        });
        let mut decoder = Decoder::new();
        decoder.limit_calls(Some(STRANGER_BYTES_MAX));
        Self {
            socket: Socket::new(reactor, caller, now),
            mailbox,
            registration,
            decoder,
            intake: Intake::default(),
            agreed: None,
            rounds: 0,
            random: hub::random(),
            partial: Vec::new(),
            conversations: BTreeMap::new(),
            stranger_bytes: Some(0),
            unannounced_resets: Resets::Never,
            liveness: Liveness::new(now),
            traffic: Traffic::default(),
            closing: None,
            partner: None,
        }
    }

    fn receive(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.liveness.heard(self.socket.now);
        self.socket.outbox.release();
        self.traffic.buffers_received += 1;
        self.traffic.bytes_received += bytes.len() as u64;
        if let Some(total) = &mut self.stranger_bytes {
            *total += bytes.len();
            if *total > STRANGER_BYTES_MAX {
                return Err(Fault::TooMuchBeforeConnecting(STRANGER_BYTES_MAX));
            }
        }
        self.expect_key_reset();
        self.consume(bytes)
    }

    /// Takes up what a full outbox put off, in the order in which it came.
    fn resume(&mut self) -> Result<(), Fault> {
        self.socket.is_paused = false;
        self.conversations.values_mut().for_each(|it| it.resume(&mut self.socket));
        self.consume(&[])
    }

    fn consume(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let mut joined = std::mem::take(&mut self.partial);
        let mut input = bytes;
        if !joined.is_empty() {
            joined.extend_from_slice(bytes);
            input = &joined;
        }
        while !input.is_empty() && self.closing.is_none() && !self.socket.must_pause() {
            let (consumed, frame) = self.decoder.decode(input)?;
            input = &input[consumed..];
            match frame {
                Some(frame) => self.on_frame(frame)?,
                None => break,
            }
        }
        self.partial = input.to_vec();
        if self.decoder.has_unfinished() && !self.socket.is_paused && self.closing.is_none() {
            self.place_arrivals();
        }
        Ok(())
    }

    fn on_frame(&mut self, frame: Frame) -> Result<(), Fault> {
        let Some(agreed) = &self.agreed else {
            return match frame.body {
                Body::InitialData(offer) if self.hand_over(&offer) => Ok(()),
                Body::InitialData(offer) => self.negotiate(frame.conversation, &offer),
                // The caller did not like a counter-offer.
                Body::Status(_) => Err(Fault::Declined),
                body => Err(Fault::OutOfPlace(body.kind())),
            };
        };
        let id = frame.conversation.id();
        let last = frame.flags.contains(Flags::CLOSE_CHANNEL);
        match frame.body {
            Body::Heartbeat if frame.flags.contains(Flags::CONFIRM_REQUEST) => {
                self.socket.outbox.send_now(&Frame::heartbeat_answer(agreed.control()));
            }
            Body::Heartbeat | Body::Status(_) => {}
            Body::UserId(claim) => self.socket.caller.claim(claim),
            // A channel with a security exit was refused, so its data can be ignored.
            body @ (Body::Credentials(_) | Body::SecurityData(_)) => {
                if let (Body::Credentials(given), Some(conversation)) =
                    (body, self.conversations.get_mut(&id))
                {
                    conversation.on_credentials(given);
                }
                self.socket
                    .outbox
                    .send_now(&Frame::acknowledgement(frame.conversation, frame.request_id));
            }
            Body::SocketAction(action) => self.on_socket_action(&action)?,
            Body::Call(_) | Body::XaCall(_) | Body::RequestMessages(_) | Body::Notification(_) => {
                if !matches!(frame.body, Body::Notification(_)) {
                    self.traffic.calls += 1;
                    reactor::count_call(self.registration, id);
                }
                let load = self.intake.finish(&frame);
                let conversation =
                    self.conversations.get_mut(&id).ok_or(Fault::NoConversation(id))?;
                conversation.on_frame(frame.request_id, frame.body, load, &mut self.socket)?;
                self.trust_if_connected();
                self.announce_move();
            }
            body => return Err(Fault::OutOfPlace(body.kind())),
        }
        if last {
            self.close_as_asked();
        }
        Ok(())
    }

    fn negotiate(&mut self, within: wire::Conversation, offer: &InitialData) -> Result<(), Fault> {
        let Socket { reactor, caller, outbox, .. } = &mut self.socket;
        let heard = self.decoder.form();
        self.rounds += 1;
        let answer = (caller.admit(&reactor.hub, &self.mailbox, offer, self.random))
            .and_then(|terms| Ok(wire::negotiate(offer, heard, self.rounds, &terms)?));
        let answer = answer.inspect_err(|fault| {
            outbox.encoder = Encoder::answering(heard);
            outbox.send_now(&Frame::refusal(within, fault.status_code()));
        })?;
        outbox.encoder = Encoder::new(&answer.agreed);
        let agreed = answer.accepted.then_some(answer.agreed);
        outbox.send_now(&answer.into_frame(within));
        if let Some(agreed) = agreed {
            self.decoder.agree(&agreed);
            self.socket.caller.passwords_readable = agreed.passwords_readable;
            if let Some(instance) = &self.socket.caller.instance {
                let mut status = instance.status.lock();
                status.heartbeat = agreed.heartbeat.unwrap_or_default().as_secs() as u32;
                status.conversations.1 = agreed.conversations;
            }
            self.socket.ccsid = agreed.form.charset.ccsid().into();
            self.socket.java = agreed.peer.is_java();
            if !agreed.is_shared() && offer.key_reset_count > 0 {
                self.unannounced_resets = Resets::AfterLogin;
            }
            self.agreed = Some(agreed);
            self.start_conversation(wire::Conversation::FIRST.id());
            // The heartbeat interval is now known.
            self.on_alarm()?;
        }
        Ok(())
    }

    fn on_socket_action(&mut self, action: &SocketAction) -> Result<(), Fault> {
        let id = action.conversation_id;
        match action.action {
            Action::START_CONVERSATION => {
                // A client may start a conversation before it has told us of the end of another.
                let allowed =
                    self.agreed.as_ref().map_or(0, |agreed| 2 * agreed.conversations as usize);
                if self.conversations.len() >= allowed || self.conversations.contains_key(&id) {
                    return Err(Fault::ConversationRefused(id));
                }
                self.start_conversation(id);
                let started =
                    Body::SocketAction(SocketAction::new(Action::CONVERSATION_STARTED, id));
                let frame = Frame::new(wire::Conversation::Shared(id), 0, started);
                self.socket.outbox.send_now(&Frame { flags: Flags::empty(), ..frame });
            }
            Action::KEY_RESET => self.on_key_reset(),
            Action::KEY_RESET_DONE => self.on_key_reset_done(),
            Action::END_CONVERSATION => {
                self.decoder.forget(wire::Conversation::Shared(id));
                self.intake.forget(wire::Conversation::Shared(id));
                if let Some(mut conversation) = self.conversations.remove(&id) {
                    conversation.abandon(&mut self.socket);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn start_conversation(&mut self, id: u32) {
        let shared = self.agreed.as_ref().is_some_and(Agreed::is_shared);
        let route = if shared { wire::Conversation::Shared(id) } else { wire::Conversation::Plain };
        let address = Address { mailbox: Arc::clone(&self.mailbox), conversation: id };
        self.conversations.insert(id, Conversation::new(route, address));
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::Conversation(id, News::Stop) => self.on_stop_connection(id),
            Event::Conversation(id, News::Move(departure)) => self.on_move(id, departure),
            Event::Conversation(id, news) => {
                let was_refused = matches!(news, News::LoggedIn(None));
                if let Some(conversation) = self.conversations.get_mut(&id)
                    && let Err(fault) = conversation.on_news(news, &mut self.socket)
                {
                    self.close(fault);
                }
                self.trust_if_connected();
                self.announce_move();
                // A login suspends the deadline, so one after another must not.
                if was_refused && let Err(fault) = self.check_login_deadline() {
                    self.close(fault);
                }
            }
            Event::Phase(phase) => self.on_phase(phase),
            Event::Spooled => self.socket.outbox.backlog -= 1,
            Event::StartChannel { .. } => {}
            Event::StopChannel { force } => self.on_stop_channel(force),
            // A client that can reconnect is left to.
            Event::KeysChanged => self.close(Fault::KeysChanged),
        }
    }

    /// Lifts the limits on a stranger, once an MQCONN has succeeded.
    fn trust_if_connected(&mut self) {
        if self.stranger_bytes.is_some() && self.is_connected() {
            self.stranger_bytes = None;
            self.decoder.limit_calls(None);
        }
    }

    /// Brings what CHSTATUS shows up to date.
    fn report_traffic(&mut self) {
        let Some(instance) = &self.socket.caller.instance else { return };
        let mut status = instance.status.lock();
        if status.traffic.calls != self.traffic.calls {
            self.traffic.last_call = Some(hub::now());
        }
        status.traffic = self.traffic;
        if status.conversations.1 > 0 {
            status.conversations.0 = self.conversations.len() as u32;
        }
    }

    fn is_connected(&self) -> bool {
        self.conversations.values().any(Conversation::is_connected)
    }

    fn is_mid_transmission(&self) -> bool {
        !self.partial.is_empty() || self.decoder.has_unfinished()
    }

    /// The peer closed its end.
    fn on_end_of_input(&mut self) {
        if self.is_mid_transmission() {
            self.close(Fault::Truncated)
        } else {
            self.close_as_asked()
        }
    }

    fn close_as_asked(&mut self) {
        self.close(match self.stranger_bytes {
            _ if self.is_connected() && !self.socket.is_moving() => Fault::Vanished,
            Some(_) => Fault::Probed,
            None => Fault::Disconnected,
        });
    }

    fn log_end(&self, fault: &Fault) {
        if let Fault::Denied(_, denial) = fault {
            return self
                .socket
                .reactor
                .hub
                .turn_away(&self.socket.caller.visitor(), denial.clone());
        }
        let line = format_args!("The connection from {} was ended: {fault}.", self.socket.caller);
        self.socket.reactor.hub.log.write(fault.message_id(), line);
    }

    /// Backs out all work and stops reading. Replies that are already due are still sent.
    fn close(&mut self, fault: Fault) {
        if self.closing.is_some() {
            return;
        }
        self.closing = Some(self.socket.now + liveness::FLUSH_TIMEOUT);
        self.socket.wake_by(self.socket.now + liveness::FLUSH_TIMEOUT);
        self.log_end(&fault);
        if let Some(instance) = self.socket.caller.instance.take() {
            self.socket.reactor.hub.instances.remove(&instance);
        }
        for mut conversation in std::mem::take(&mut self.conversations).into_values() {
            conversation.abandon(&mut self.socket);
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close(Fault::Dismissed);
        self.mailbox.close();
        self.socket.reactor.hub.sockets.send_if_modified(|sockets| {
            sockets.mailboxes.remove(self.registration);
            sockets.phase != Phase::Running
        });
    }
}
