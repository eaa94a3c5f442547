//! Puts a conversation's gets to the engine, whichever way the client asked, and follows them up.
//!
//! All of them are tried under one hold of the lock, and the first that has an outcome ends the
//! round and withdraws the others. So outcomes are handled one at a time, each against the state
//! that the one before it left.

use std::{sync::Arc, time::Duration};

use engine::{ConnectionId, Engine, GetRequest, Got, Hobj, Need, Time, Wakeup};
use mqi::Reason;
use tokio::{task::spawn_blocking, time::Instant};

use super::{Conversation, Socket, plain_get::PlainGet, pushed_gets::Pushed};
use crate::{
    link::Fault,
    mailbox::News,
    memory::{Room, SMALL_BYTES_MAX},
    storage::Supply,
};

/// An interruption that finds no get applies to one that comes this soon, in case it overtook it.
const INTERRUPT_MEMORY: Duration = Duration::from_secs(1);

/// Judging a few small messages costs less than handing them to another thread.
const JUDGED_IN_PLACE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Gets {
    pub(super) plain: Option<Box<PlainGet>>,
    pub(super) pushed: Pushed,
    /// Whether the engine may hold a waiting get of ours, or have posted its answer.
    waiting: bool,
    /// The handles for which slow work is under way, and what has come of it.
    needs: Vec<(Hobj, Option<Supply>)>,
    /// What the outcome of the last round was given for a large message, until it has been handled.
    room: Option<Box<Room>>,
    interrupt: Option<(Reason, Instant)>,
}

impl Gets {
    pub(super) fn closed(&mut self, hobj: Hobj) {
        self.pushed.close(hobj);
        self.needs.retain(|(needy, _)| *needy != hobj);
    }

    /// An interruption that is due to a get that is about to wait.
    pub(super) fn take_interrupt(&mut self, now: Instant) -> Option<Reason> {
        self.interrupt.take().filter(|&(_, until)| now < until).map(|(reason, _)| reason)
    }

    /// A get that has ended or is put off must not keep others from the memory that it was given.
    fn give_back_room(&mut self) {
        self.needs.retain(|(_, supply)| supply.as_ref().is_none_or(|it| it.room.is_none()));
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.plain
            .as_ref()
            .and_then(|get| get.deadline)
            .into_iter()
            .chain(self.pushed.next_deadline())
            .min()
    }

    /// Tries each get in turn, up to the first that has an outcome.
    fn round(
        &mut self,
        engine: &mut Engine,
        now: Time,
        id: ConnectionId,
    ) -> Option<(Hobj, Result<Got, Reason>)> {
        let plain = self.plain.as_ref().map(|get| (get.hobj, get.request.clone()));
        let taken = plain.as_ref().map(|&(hobj, _)| hobj);
        let pushed = self.pushed.requests().filter(|&(hobj, _)| Some(hobj) != taken);
        for (hobj, mut request) in plain.into_iter().chain(pushed) {
            request.shared_bytes_max = SMALL_BYTES_MAX;
            match attempt(engine, now, id, hobj, &request, &mut self.needs, &mut self.room) {
                None => {}
                Some(Ok(Got::Waiting)) => self.waiting = true,
                Some(outcome) => {
                    engine.withdraw(id);
                    self.waiting = false;
                    return Some((hobj, outcome));
                }
            }
        }
        None
    }
}

/// `None` while the get still lacks what it needs.
fn attempt(
    engine: &mut Engine,
    now: Time,
    id: ConnectionId,
    hobj: Hobj,
    request: &GetRequest,
    needs: &mut Vec<(Hobj, Option<Supply>)>,
    room: &mut Option<Box<Room>>,
) -> Option<Result<Got, Reason>> {
    let mut supplied = Ok(());
    if let Some(index) = needs.iter().position(|(needy, _)| *needy == hobj) {
        let mut supply = needs[index].1.take()?;
        needs.swap_remove(index);
        let given = supply.room.take();
        supplied = supply.give_to(engine);
        if let (Ok(()), Some(given)) = (supplied, given) {
            let request = GetRequest { shared_bytes_max: given.bytes(), ..request.clone() };
            let outcome = engine.get(now, id, hobj, &request);
            // One that must wait after all does so without the room.
            if !matches!(outcome, Ok(Got::Waiting)) {
                *room = Some(given);
                return Some(outcome);
            }
        }
    }
    Some(supplied.and_then(|()| engine.get(now, id, hobj, request)))
}

impl Conversation {
    /// Whether the client is blocked in an MQGET.
    pub(crate) fn is_in_get(&self) -> bool {
        self.gets.plain.is_some()
    }

    pub(crate) fn on_news(&mut self, news: News, socket: &mut Socket) -> Result<(), Fault> {
        match news {
            News::Wakeup(wakeup) => self.on_wakeup(wakeup, socket),
            News::Supplied(hobj, supply) => {
                self.withdraw(socket);
                if let Some((_, slot)) =
                    self.gets.needs.iter_mut().find(|(needy, _)| *needy == hobj)
                {
                    *slot = Some(supply);
                }
            }
            // The link acts on these, since they may end the whole socket.
            News::Stop | News::Move(_) => {}
            News::LoggedIn(admitted) => return self.on_logged_in(admitted, socket),
            News::Admitted => return self.on_admitted(socket),
            News::Loaded => return self.on_loaded(socket),
            News::Interrupt(reason) => {
                self.withdraw(socket);
                if !self.interrupt_plain_get(reason, socket)
                    && !self.interrupt_requests(reason, socket)
                {
                    self.gets.interrupt = Some((reason, socket.now + INTERRUPT_MEMORY));
                }
            }
        }
        self.serve_gets(socket);
        Ok(())
    }

    pub(crate) fn on_alarm(&mut self, socket: &mut Socket) {
        match self.gets.next_deadline() {
            Some(deadline) if deadline <= socket.now => {
                self.withdraw(socket);
                self.end_plain_wait(socket.now);
                self.on_pushed_alarm(socket);
                self.serve_gets(socket);
            }
            Some(deadline) => socket.wake_by(deadline),
            None => {}
        }
    }

    /// Tries the gets that a full outbox put off.
    pub(crate) fn resume(&mut self, socket: &mut Socket) {
        self.withdraw(socket);
        self.serve_gets(socket);
    }

    /// Takes our waiting gets out of the engine, and delivers an answer that came first.
    pub(super) fn withdraw(&mut self, socket: &mut Socket) {
        let Some(id) = self.connection.filter(|_| self.gets.waiting) else { return };
        self.engine(id, socket, |engine, _| engine.withdraw(id));
        self.gets.waiting = false;
        if let Some(wakeup) = self.address.take_wakeup() {
            self.on_wakeup(wakeup, socket);
        }
    }

    /// Runs rounds until every get is answered, waiting or held up.
    pub(super) fn serve_gets(&mut self, socket: &mut Socket) {
        let Some(id) = self.connection.filter(|_| !socket.is_moving()) else {
            return self.gets.give_back_room();
        };
        while self.gets.plain.is_some() || self.gets.pushed.requests().next().is_some() {
            if socket.must_pause() {
                break;
            }
            let (outcome, gate) =
                socket.reactor.hub.call_for(id, |engine, now| self.gets.round(engine, now, id));
            self.gate = gate;
            let Some((hobj, outcome)) = outcome else { break };
            self.on_outcome(hobj, outcome, socket);
            self.gets.room = None;
        }
        self.gets.give_back_room();
        if let Some(deadline) = self.gets.next_deadline() {
            socket.wake_by(deadline);
        }
    }

    fn on_wakeup(&mut self, wakeup: Wakeup, socket: &mut Socket) {
        self.gets.waiting = false;
        self.gate = self.gate.max(wakeup.gate);
        self.on_outcome(wakeup.hobj, wakeup.result, socket);
    }

    fn on_outcome(&mut self, hobj: Hobj, outcome: Result<Got, Reason>, socket: &mut Socket) {
        match outcome {
            Ok(Got::Need(need)) => self.send_for(hobj, need, socket),
            _ if self.gets.plain.as_ref().is_some_and(|get| get.hobj == hobj) => {
                self.answer_plain_get(outcome, socket);
            }
            _ => self.on_pushed_outcome(hobj, outcome, socket),
        }
    }

    /// Has a need met on another thread, so that this thread's sockets wait for no disk.
    fn send_for(&mut self, hobj: Hobj, need: Need, socket: &mut Socket) {
        if matches!(&need, Need::Verdicts(candidates) if candidates.bytes() <= JUDGED_IN_PLACE_BYTES)
        {
            return self.gets.needs.push((hobj, Some(socket.reactor.hub.meet(need))));
        }
        let (hub, address) = (Arc::clone(&socket.reactor.hub), self.address.clone());
        let (wanted, held) = (hub.room_for(&need), self.gets.room.take());
        let room = match wanted {
            Some(bytes) => {
                held.filter(|room| bytes <= room.bytes()).or_else(|| hub.budget.try_room(bytes))
            }
            None => held,
        };
        if room.is_some() && matches!(need, Need::Room(_)) {
            return self.gets.needs.push((hobj, Some(Supply::NOTHING.with(room))));
        }
        self.gets.needs.push((hobj, None));
        tokio::spawn(async move {
            let outcome = match wanted.filter(|_| room.is_none()) {
                Some(bytes) => Err(bytes),
                None => {
                    let (hub, bytes) = (Arc::clone(&hub), room.as_ref().map_or(0, |it| it.bytes()));
                    let meet = move || Ok(hub.meet_within(need, bytes)?.with(room));
                    // It fails only when the queue manager ends.
                    let Ok(outcome) = spawn_blocking(meet).await else { return };
                    outcome
                }
            };
            let supply = match outcome {
                Ok(supply) => supply,
                // The get is then tried again, since another may have taken the message meanwhile.
                Err(bytes) => Supply::NOTHING.with(Some(hub.budget.room(bytes).await)),
            };
            address.send(News::Supplied(hobj, supply));
        });
    }
}
