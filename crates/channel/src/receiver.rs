//! The receiving end.

use std::time::Duration;

use bytes::Bytes;
use engine::{Arrival, BatchCounts, CLUSTER_COMMAND_QUEUE, ChannelKey, Lsn, Mark};
use mqi::{Reason, consts::*, headers::TransmissionHeader};
use wire::{StatusCode, transfer::Flow};

use crate::{
    Disagreement, End, Ending, Host, Session,
    outbound::set_aside,
    session::{from_wire, to_wire},
};

/// How long a sender has to begin, or to learn that its batch is backed out before this end closes.
const RESYNC_TIMEOUT: Duration = Duration::from_secs(30);
/// No more flows are taken while the answers to earlier ones take this much.
const UNSENT_BYTES_MAX: usize = 64 << 10;

/// The failures of a put that may pass, so that it is worth trying again.
const PASSING: [Reason; 4] = [
    Reason::CLUSTER_RESOLUTION_ERROR,
    Reason::Q_FULL,
    Reason::PUT_INHIBITED,
    Reason::Q_SPACE_NOT_AVAILABLE,
];

/// Puts the messages that a sender brings, and commits them in batches.
#[derive(Debug)]
pub struct Receiver {
    session: Session,
    key: ChannelKey,
    /// Whether nobody has said whom the channel runs as.
    is_anonymous: bool,
    stage: Stage,
    batch: Batch,
    /// A message whose put is to be tried again.
    waiting: Option<Waiting>,
    /// What the sender said at the last resynchronization, and this end's answer.
    standing: Option<(Mark, Option<Mark>, Mark)>,
    /// Why it is to end, once the sender knows what was committed, and by when.
    ending: Option<(Ending, Duration)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// The sender has yet to say where it stands.
    New,
    Running,
    /// The batch was backed out. What the sender sent before it heard so will come again.
    Failed,
}

#[derive(Clone, Copy, Debug, Default)]
struct Batch {
    counts: BatchCounts,
    /// The messages that are in the unit of work.
    held: u32,
}

#[derive(Debug)]
struct Waiting {
    arrival: Arrival,
    ends_batch: bool,
    retries: u64,
    until: Duration,
}

impl Receiver {
    /// Waits for the sender to begin.
    pub fn new(session: Session, is_anonymous: bool) -> Self {
        Self {
            key: session.receiving_key(),
            session,
            is_anonymous,
            stage: Stage::New,
            batch: Batch::default(),
            waiting: None,
            standing: None,
            ending: None,
        }
    }

    /// Says which batch was last committed, and makes sure that this stays true: no other socket
    /// can commit one from now on. `next` is a new number for the next message.
    fn answer_resync(&mut self, host: &impl Host, next: Option<u32>) -> Result<Mark, Ending> {
        let Self { session, key, .. } = self;
        let (committed, gate) = host.call(|engine, now| {
            if self.stage != Stage::New && engine.channel_owner(key) != Some(session.connection) {
                return Err(Ending::Replaced);
            }
            engine.claim_channel(now, session.connection, key).map_err(Ending::Engine)?;
            let afresh = session.meets_new_member(&engine.saved_channel(key)).then_some(1);
            if let Some(next) = next.or(engine.channel_reset(&key.channel)).or(afresh) {
                engine.save_channel(key, |saved| {
                    saved.committed.sequence =
                        next.clamp(1, session.terms.sequence_wrap.max(1)) - 1;
                    saved.partner = session.partner.clone();
                });
                engine.set_channel_reset(&key.channel, None);
            }
            Ok((engine.saved_channel(key).committed, engine.forced()))
        })?;
        (self.stage, self.batch) = (Stage::Running, Batch::default());
        (session.progress.current, session.progress.current_messages) = (committed, 0);
        session.progress.is_running = true;
        session.send(gate, Flow::Resync { committed: to_wire(committed), doubt: None });
        Ok(committed)
    }

    fn on_message(&mut self, mark: Mark, whole: &Bytes) -> Result<Option<Arrival>, Ending> {
        let Self { session, batch, .. } = self;
        let (header, data) = TransmissionHeader::take(TransmissionHeader::CONTENT, whole)
            .map_err(|_| Ending::Unknown("a message has no MQXQH".into()))?;
        let syncpoint =
            header.descriptor.persistence != MQPER_NOT_PERSISTENT || !session.terms.fast;
        if self.stage == Stage::Running {
            let (current, terms) = (session.progress.current, session.terms);
            if mark.sequence != terms.after(current.sequence) {
                let (sent, due) = (mark.sequence, terms.after(current.sequence));
                return Err(Ending::Unknown(format!("it sent message {sent} when {due} was due")));
            } else if batch.counts.messages > 0 && mark.luwid != current.luwid
                || batch.counts.messages >= terms.batch_size.into()
            {
                return Err(Ending::Unknown("it did not end a batch".into()));
            }
            batch.counts.messages += 1;
            batch.counts.bytes += whole.len() as u64;
            session.progress.current = mark;
            session.progress.current_messages += 1;
        } else if syncpoint {
            return Ok(None);
        }
        session.progress.messages += 1;
        Ok(Some(Arrival { header, data, syncpoint }))
    }

    fn put(&mut self, host: &impl Host, now: Duration, mut message: Waiting) -> Result<(), Ending> {
        let (session, arrival) = (&self.session, &mut message.arrival);
        let checks_sender = session.channel.int(MQIACH_PUT_AUTHORITY) == MQPA_CONTEXT;
        let sender = checks_sender
            .then(|| host.principal(&arrival.header.descriptor.user_identifier.text()));
        let put = host.call(|engine, time| {
            // What a replaced socket still brings can never commit, and would only fill its queue.
            let is_owner = engine.channel_owner(&self.key) == Some(session.connection);
            is_owner.then(|| {
                engine.put_arrival(time, session.connection, arrival, sender, self.is_anonymous)
            })
        });
        let put = put.ok_or(Ending::Replaced)?;
        let syncpoint = arrival.syncpoint;
        if let Err(reason) = put {
            let may_pass = PASSING.contains(&reason)
                && message.retries < session.setting(MQIACH_MR_COUNT)
                && self.ending.is_none();
            if self.batch.held > 0 && (may_pass || reason == Reason::SYNCPOINT_LIMIT_REACHED) {
                // The batch itself may be what fills the queue, and nobody can get from it yet.
                self.cut_batch(host);
                if syncpoint {
                    return Ok(());
                }
            }
            if may_pass {
                let until = now + Duration::from_millis(self.session.setting(MQIACH_MR_INTERVAL));
                self.batch.counts.put_retries += 1;
                self.waiting = Some(Waiting { retries: message.retries + 1, until, ..message });
                return Ok(());
            }
            self.explain(host, &message.arrival, reason);
            match set_aside(host, &self.session, &message.arrival, reason) {
                Ok(()) => {}
                Err(_) if self.batch.held > 0 => self.cut_batch(host),
                Err(stuck) => self.give_up(host, now, stuck, StatusCode::CANNOT_STORE, reason.0),
            }
        }
        if self.stage == Stage::Running {
            self.batch.held += u32::from(syncpoint);
            if message.ends_batch {
                return self.commit(host, self.session.progress.current.luwid);
            }
        }
        Ok(())
    }

    fn explain(&self, host: &impl Host, arrival: &Arrival, reason: Reason) {
        let channel = &self.session.channel;
        if reason == Reason::NOT_AUTHORIZED
            && self.is_anonymous
            && arrival.header.remote_q_name.text() != CLUSTER_COMMAND_QUEUE
            && channel.int(MQIACH_PUT_AUTHORITY) != MQPA_CONTEXT
        {
            let (name, kind, queue) =
                (&channel.name, channel.kind.keyword(), arrival.header.remote_q_name);
            let line = format!(
                "Channel '{name}' has no user, so it may not bring commands or trigger messages, as \
                 it did for {queue:?}. To let its partner administer this queue manager: ALTER \
                 CHANNEL('{name}') CHLTYPE({kind}) MCAUSER('mqm'), and restart the channel. \
                 CHLAUTH(DISABLED) would let every partner."
            );
            host.log("AMQ9599E", &line);
        }
    }

    /// Has the sender repeat the messages that were put, as a batch of their own.
    fn cut_batch(&mut self, host: &impl Host) {
        self.fail(host, StatusCode::BATCH_FAILURE, self.batch.held as i32);
    }

    fn give_up(
        &mut self,
        host: &impl Host,
        now: Duration,
        ending: Ending,
        code: StatusCode,
        value: i32,
    ) {
        self.ending = Some((ending, now + RESYNC_TIMEOUT));
        self.fail(host, code, value);
    }

    fn fail(&mut self, host: &impl Host, code: StatusCode, value: i32) {
        host.call(|engine, now| engine.backout(now, self.session.connection));
        (self.stage, self.batch) = (Stage::Failed, Batch::default());
        self.session.send_now(Flow::Failed { code, value });
    }

    fn commit(&mut self, host: &impl Host, luwid: u64) -> Result<(), Ending> {
        let Self { session, key, .. } = self;
        let (batch, mark) = (std::mem::take(&mut self.batch), session.progress.current);
        if batch.counts.messages == 0 || luwid != mark.luwid {
            return Err(Ending::Unknown("it asked to confirm a batch that it had not sent".into()));
        }
        let gate = match batch.held {
            0 => Ok(Lsn::default()),
            _ => host.call(|engine, now| {
                engine.commit_batch(now, session.connection, key, |saved| {
                    (saved.committed, saved.partner) = (mark, session.partner.clone());
                })
            }),
        };
        session.send(gate.map_err(|_| Ending::Replaced)?, Flow::Confirmed { luwid });
        session.progress.current_messages = 0;
        session.count_batch(host, batch.counts);
        Ok(())
    }

    fn take(&mut self, host: &impl Host, now: Duration, flow: Flow) -> Result<(), Ending> {
        self.session.heard_at = now;
        match (flow, self.stage) {
            (Flow::Resync { committed, doubt }, _) => {
                let own = self.answer_resync(host, None)?;
                self.standing = Some((from_wire(committed), doubt.map(from_wire), own));
                return self.ending.take().map_or(Ok(()), |(ending, _)| Err(ending));
            }
            (Flow::Reset { next }, Stage::Running | Stage::Failed) => {
                self.answer_resync(host, Some(next))?;
                return self.ending.take().map_or(Ok(()), |(ending, _)| Err(ending));
            }
            (
                Flow::Message { luwid, sequence, data, ends_batch },
                Stage::Running | Stage::Failed,
            ) => {
                if let Some(arrival) = self.on_message(Mark { luwid, sequence }, &data)? {
                    self.put(host, now, Waiting { arrival, ends_batch, retries: 0, until: now })?;
                }
            }
            (Flow::Confirm { luwid }, Stage::Running) => self.commit(host, luwid)?,
            (Flow::Confirm { .. }, Stage::Failed) | (Flow::Heartbeat { asks: false }, _) => {}
            (Flow::Heartbeat { asks: true }, _) => {
                self.session.send_now(Flow::Heartbeat { asks: false })
            }
            (ping @ Flow::Ping(_), Stage::New) => self.session.send_now(ping),
            (Flow::Close { code: Some(StatusCode::MESSAGE_SEQUENCE), .. }, _)
                if let Some(standing) = self.standing =>
            {
                return Err(self.disagreement(host, standing));
            }
            (other, _) => return Err(Ending::unexpected(&other)),
        }
        Ok(())
    }

    /// The sender's verdict, in the words that its own log has.
    fn disagreement(
        &self,
        host: &impl Host,
        (sent, doubt, own): (Mark, Option<Mark>, Mark),
    ) -> Ending {
        let (sent, doubt) = match doubt {
            Some(doubt) if doubt.luwid == own.luwid => (doubt, None),
            _ => (sent, doubt.filter(|_| sent.luwid != own.luwid)),
        };
        Ending::Disagreement(Box::new(Disagreement {
            channel: self.key.channel.clone(),
            sender: (self.key.partner.clone(), sent),
            receiver: (host.call(|engine, _| engine.queue_manager().name.clone()), own),
            doubt,
            wrap: self.session.terms.sequence_wrap,
        }))
    }

    fn step(&mut self, host: &impl Host, now: Duration) -> Result<Duration, Ending> {
        if let Some(message) = self.waiting.take_if(|message| message.until <= now) {
            self.session.heard_at = now;
            self.put(host, now, message)?;
        }
        self.session.progress.is_paused = self.waiting.is_some();
        if let Some((ending, _)) = self.ending.take_if(|(_, deadline)| *deadline <= now) {
            return Err(ending);
        }
        let deadline = match &self.waiting {
            // It is not reading, so it cannot answer the sender's heartbeats or miss them.
            Some(message) => message.until.min(self.session.beat(now, false)),
            None if self.stage == Stage::New && self.session.heard_at + RESYNC_TIMEOUT <= now => {
                return Err(Ending::Silent(RESYNC_TIMEOUT));
            }
            None if self.stage == Stage::New => self.session.heard_at + RESYNC_TIMEOUT,
            None => self.session.check_silence(now)?,
        };
        Ok(self.ending.as_ref().map_or(deadline, |(_, last)| deadline.min(*last)))
    }
}

impl End for Receiver {
    fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    fn is_listening(&self) -> bool {
        self.waiting.is_none() && self.session.unsent_bytes() < UNSENT_BYTES_MAX
    }

    fn receive(&mut self, host: &impl Host, now: Duration, flow: Flow) -> Result<(), Ending> {
        let result = self.take(host, now, flow);
        self.session.conclude(result)
    }

    fn advance(&mut self, host: &impl Host, now: Duration) -> Result<Duration, Ending> {
        let result = self.step(host, now);
        self.session.conclude(result)
    }

    fn stop(&mut self, host: &impl Host, now: Duration) {
        self.waiting.take_if(|message| message.arrival.syncpoint);
        self.waiting.iter_mut().for_each(|message| message.until = now);
        match self.stage {
            Stage::New => self.ending = Some((Ending::Stopped, now)),
            _ => self.give_up(host, now, Ending::Stopped, StatusCode::CHANNEL_STOPPED, 0),
        }
    }
}
