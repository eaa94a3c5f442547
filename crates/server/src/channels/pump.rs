//! Runs one end of a channel on a socket: it moves flows, orders and time in and out.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use admin::TlsStatus;
use channel::{End, Ending, Receiver, Sender, Session};
use engine::{ChannelEvent, Lsn, Partner, Principal};
use mqi::consts::*;
use objects::{Kind, Object};
use tokio::time::{Instant, Sleep, sleep, timeout};
use wire::{InitialData, transfer::Terms};

use super::{
    agent::{Connected, Duty, Role},
    line::{FAREWELL_TIMEOUT, Line},
};
use crate::{mailbox::Event, storage::Gatekeeper};

/// An agent that still has work after this many rounds lets the others go first.
const ROUNDS_A_TURN: usize = 8;
/// How long a receiver leaves its socket unread while checkpoints are behind, or memory is short.
const CROWDED_PAUSE: Duration = Duration::from_millis(5);
const SLEEP_MAX: Duration = Duration::from_secs(3600);

/// A socket on which two queue managers have come to terms.
pub(super) struct Meeting {
    pub(super) line: Line,
    pub(super) channel: Arc<Object>,
    pub(super) terms: Terms,
    /// What the partner last said of itself.
    pub(super) theirs: Box<InitialData>,
    pub(super) address: String,
    pub(super) local_address: String,
    pub(super) tls: Option<TlsStatus>,
}

struct Pump<'a, E> {
    duty: &'a mut Duty,
    line: &'a mut Line,
    end: &'a mut E,
    gatekeeper: Arc<Gatekeeper>,
    began: Instant,
    alarm: Pin<&'a mut Sleep>,
    /// The point in the log at which the gatekeeper will wake this task.
    awaited: Lsn,
    is_receiving: bool,
    is_stopping: bool,
    /// Whether the socket refused the last write.
    is_blocked: bool,
}

/// Moves messages until the channel ends. `user` is whom it runs as, if anybody has said.
pub(super) async fn carry(duty: &mut Duty, meeting: Meeting, user: Option<Principal>) -> Ending {
    let Meeting { mut line, channel, terms, theirs, address, local_address, tls } = meeting;
    let [name, id] =
        [theirs.queue_manager, theirs.queue_manager_id].map(|name| name.text().into_owned());
    let partner = Partner { name, id, address };
    line.agree(&terms);
    {
        let mut status = duty.agent.status.lock();
        (status.partner, status.local_address, status.tls) = (partner.clone(), local_address, tls);
        (status.batch_size, status.is_fast) = (terms.batch_size, terms.fast);
        status.heartbeat = terms.heartbeat.unwrap_or_default().as_secs() as u32;
        status.product = theirs.product.0.text().into_owned();
    }
    let (is_anonymous, kind) = (user.is_none(), channel.kind);
    let ending = match duty.connect(user, &partner.address) {
        Err(ending) => ending,
        Ok(connected) => {
            let session = Session::new(channel, connected.id, terms, partner, Duration::ZERO);
            if !matches!(kind, Kind::Sender | Kind::Server | Kind::ClusterSender) {
                return run(duty, line, Receiver::new(session, is_anonymous), connected, true)
                    .await;
            }
            match Sender::new(&*duty.hub, session, theirs.ccsid.into()) {
                Ok(sender) => return run(duty, line, sender, connected, false).await,
                Err(ending) => ending,
            }
        }
    };
    line.close(Vec::from_iter(ending.farewell())).await;
    ending
}

async fn run(
    duty: &mut Duty,
    mut line: Line,
    mut end: impl End,
    connected: Connected,
    is_receiving: bool,
) -> Ending {
    let gatekeeper = Arc::clone(&duty.hub.channels.thread().gatekeeper);
    duty.has_old_keys = false;
    let mut pump = Pump {
        duty,
        line: &mut line,
        end: &mut end,
        gatekeeper: Arc::clone(&gatekeeper),
        began: Instant::now(),
        alarm: pin!(sleep(SLEEP_MAX)),
        awaited: Lsn::default(),
        is_receiving,
        is_stopping: false,
        is_blocked: false,
    };
    let Err(ending) = poll_fn(|context| pump.poll(context)).await;
    pump.show_progress();
    drop(connected);
    if ending.farewell().is_some() {
        let mut last = Vec::new();
        while let Some(gate) = end.session().next_gate()
            && timeout(FAREWELL_TIMEOUT, poll_fn(|context| gatekeeper.poll_durable(gate, context)))
                .await
                .is_ok()
        {
            last.extend(end.session().take_flow(gate));
        }
        if last.is_empty() {
            last.extend(ending.farewell());
        }
        line.close(last).await;
    }
    ending
}

impl<E: End> Pump<'_, E> {
    fn poll(&mut self, context: &mut Context) -> Poll<Result<std::convert::Infallible, Ending>> {
        for _ in 0..ROUNDS_A_TURN {
            let now = self.began.elapsed();
            let mut wake_by = self.obey(context, now)?.min(now + SLEEP_MAX);
            let mut progress = false;
            let hub = &self.duty.hub;
            if self.is_receiving && (hub.is_crowded() || !self.line.has_room(&hub.budget)) {
                self.end.session().hear(now);
                wake_by = wake_by.min(now + CROWDED_PAUSE);
            } else {
                progress |= self.read(context, now)?;
            }
            let was_listening = self.end.is_listening();
            wake_by = wake_by.min(self.end.advance(&*self.duty.hub, now)?);
            progress |= self.write(context, now);
            progress |= !was_listening && self.end.is_listening();
            self.show_progress();
            if !progress && wake_by > now && self.await_log(context).is_pending() {
                self.alarm.as_mut().reset(self.began + wake_by);
                if self.alarm.as_mut().poll(context).is_pending() {
                    return Poll::Pending;
                }
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }

    /// Returns the time by which it must have stopped.
    fn obey(&mut self, context: &Context, now: Duration) -> Result<Duration, Ending> {
        self.duty.read_orders(context);
        if self.duty.has_old_keys {
            let cause = "REFRESH SECURITY TYPE(SSL) ends every TLS connection".into();
            return Err(Ending::Link { id: "AMQ9528W", cause });
        }
        let Some(deadline) = self.duty.stop_by else {
            // It is about to look at its queue, which is all that a call asks.
            self.duty.call = None;
            return Ok(Duration::MAX);
        };
        if deadline <= Instant::now() {
            return Err(Ending::Stopped);
        } else if !std::mem::replace(&mut self.is_stopping, true) {
            self.end.stop(&*self.duty.hub, now);
        }
        Ok(deadline - self.began)
    }

    fn read(&mut self, context: &mut Context, now: Duration) -> Result<bool, Ending> {
        let mut progress = self.end.is_listening() && self.line.poll_receive(context).is_ready();
        if progress {
            self.end.session().hear(now);
        }
        while self.end.is_listening()
            && let Some(flow) = self.line.next_flow()?
        {
            self.end.receive(&*self.duty.hub, now, flow)?;
            progress = true;
        }
        Ok(progress)
    }

    fn write(&mut self, context: &mut Context, now: Duration) -> bool {
        let (session, durable) = (self.end.session(), self.gatekeeper.durable());
        let sent = self.line.poll_send(context, || session.take_flow(durable));
        let has_sent = matches!(sent, Poll::Ready(Ok(true)));
        // A failure is met again by the next read, after whatever the partner said last.
        let was_blocked =
            std::mem::replace(&mut self.is_blocked, !matches!(sent, Poll::Ready(Ok(_))));
        if was_blocked && has_sent {
            // Room in a socket that was full shows that the partner is reading.
            session.hear(now);
        }
        has_sent
    }

    /// Ready if there is a flow that the log no longer holds back.
    fn await_log(&mut self, context: &Context) -> Poll<()> {
        match self.end.session().next_gate().filter(|_| !self.is_blocked) {
            Some(gate) if gate <= self.gatekeeper.durable() => Poll::Ready(()),
            Some(gate) if gate != self.awaited => {
                self.awaited = gate;
                self.gatekeeper.poll_durable(gate, context)
            }
            _ => Poll::Pending,
        }
    }

    fn show_progress(&mut self) {
        let progress = self.end.session().progress;
        let before = {
            let mut status = self.duty.agent.status.lock();
            status.traffic = self.line.traffic;
            std::mem::replace(&mut status.progress, progress)
        };
        if (before.is_running, before.is_paused) != (progress.is_running, progress.is_paused) {
            self.duty.enter(if progress.is_paused { MQCHS_PAUSED } else { MQCHS_RUNNING });
        }
        if progress.is_running && !before.is_running {
            self.announce();
        }
    }

    fn announce(&mut self) {
        let (Duty { hub, agent, .. }, Session { channel, partner, .. }) =
            (&*self.duty, self.end.session());
        let (name, Partner { name: other, address, .. }) = (&channel.name, &*partner);
        hub.log.write(
            "AMQ9002I",
            format_args!("Channel '{name}' is running, with {other:?} at {address}."),
        );
        hub.call(|engine, now| engine.report_channel(now, channel, address, ChannelEvent::Started));
        agent.status.lock().trouble = None;
        // The engine has shut out the partner's earlier socket, whose agent may never hear so.
        let register = hub.channels.register.lock();
        for earlier in register.agents.values().filter(|one| one.role == Role::Receiving) {
            let status = earlier.status.lock();
            if earlier.number < agent.number
                && earlier.channel == *name
                && status.partner.name == *other
            {
                earlier.mailbox.send(Event::StopChannel { force: true });
            }
        }
    }
}
