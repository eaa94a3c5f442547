//! The sending end.

use std::time::Duration;

use engine::{BatchCounts, ChannelKey, Engine, Lsn, Mark, Time};
use mqi::consts::*;
use wire::{StatusCode, transfer::Flow};

use crate::{
    Disagreement, End, Ending, Host, Session,
    outbound::{Outbound, Source, set_aside},
    session::{from_wire, to_wire},
};

/// No more messages are got while this much is unsent.
const UNSENT_BYTES_MAX: usize = 256 << 10;

/// Takes messages from a transmission queue, and sends them in batches.
#[derive(Debug)]
pub struct Sender {
    session: Session,
    key: ChannelKey,
    source: Source,
    stage: Stage,
    /// The batch that is being filled.
    open: Option<Batch>,
    /// The one before it, until the partner confirms it.
    unconfirmed: Option<Batch>,
    /// The most messages for the next unit of work, if the one after them is known to be stuck.
    limit: Option<u32>,
    /// Whether the transmission queue was empty at the last look.
    is_drained: bool,
    /// Whether a batch heartbeat is unanswered.
    is_probing: bool,
    last_message_at: Duration,
    /// Why it is to end, once nothing is in doubt.
    ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Resynchronizing,
    /// The partner has been told the next number.
    Resetting(u32),
    Running,
}

#[derive(Clone, Copy, Debug)]
struct Batch {
    luwid: u64,
    began: Duration,
    /// The messages that were sent.
    counts: BatchCounts,
    /// Those of them that are in the unit of work.
    held: u32,
    /// All that were got in the unit of work, sent or not.
    taken: u32,
}

impl Sender {
    /// Opens the transmission queue, and asks the partner where it stands.
    pub fn new(host: &impl Host, session: Session, partner_ccsid: i32) -> Result<Self, Ending> {
        let key = ChannelKey::sender(&session.channel.name);
        let source = host.call(|engine, now| {
            let source = Source::open(engine, now, &session, partner_ccsid)?;
            engine.claim_channel(now, session.connection, &key).map_err(Ending::Engine)?;
            Ok(source)
        })?;
        let mut sender = Self {
            last_message_at: session.heard_at,
            session,
            key,
            source,
            stage: Stage::Resynchronizing,
            open: None,
            unconfirmed: None,
            limit: None,
            is_drained: false,
            is_probing: false,
            ending: None,
        };
        sender.resynchronize(host);
        Ok(sender)
    }

    /// Gives up the open batch, and asks the partner which batch it last committed.
    fn resynchronize(&mut self, host: &impl Host) {
        self.stage = Stage::Resynchronizing;
        (self.open, self.session.progress.current_messages) = (None, 0);
        let (saved, gate) = host.call(|engine, now| {
            engine.backout(now, self.session.connection);
            (engine.saved_channel(&self.key), engine.forced())
        });
        let doubt = saved.doubt.map(|doubt| to_wire(doubt.mark));
        self.session.send(gate, Flow::Resync { committed: to_wire(saved.committed), doubt });
    }

    /// The partner's last batch decides the one in doubt. After that the numbers must agree.
    fn on_resync(&mut self, engine: &mut Engine, now: Time, theirs: Mark) -> Result<(), Ending> {
        let Self { session, key, .. } = self;
        let saved = engine.saved_channel(key);
        if let Some(doubt) = saved.doubt {
            if saved.partner.id != session.partner.id {
                let (expected, found) = (saved.partner.id, session.partner.id.clone());
                return Err(Ending::OtherPartner { expected, found });
            } else if theirs.luwid == doubt.mark.luwid || theirs.luwid == saved.committed.luwid {
                engine.resolve_batch(now, key, theirs.luwid == doubt.mark.luwid);
            }
        }
        (self.unconfirmed, session.progress.is_confirming) = (None, false);
        let (saved, terms) = (engine.saved_channel(key), session.terms);
        let reset =
            engine.channel_reset(&key.channel).or(session.meets_new_member(&saved).then_some(1));
        let next = match self.stage {
            Stage::Resetting(next) => next,
            _ => terms.after(saved.committed.sequence),
        };
        if let Some(next) =
            reset.filter(|_| saved.doubt.is_none() && self.stage == Stage::Resynchronizing)
        {
            self.stage = Stage::Resetting(next.min(terms.sequence_wrap));
            session.send_now(Flow::Reset { next: next.min(terms.sequence_wrap) });
            return Ok(());
        } else if saved.doubt.is_some() || terms.after(theirs.sequence) != next {
            return Err(Ending::Disagreement(Box::new(Disagreement {
                channel: key.channel.clone(),
                sender: (engine.queue_manager().name.clone(), saved.committed),
                receiver: (session.partner.name.clone(), theirs),
                doubt: saved.doubt.map(|doubt| doubt.mark),
                wrap: terms.sequence_wrap,
            })));
        }
        engine.save_channel(key, |saved| {
            (saved.committed, saved.partner) = (theirs, session.partner.clone())
        });
        if self.stage != Stage::Resynchronizing {
            engine.set_channel_reset(&key.channel, None);
        }
        (self.stage, session.progress.current, session.progress.is_running) =
            (Stage::Running, theirs, true);
        Ok(())
    }

    fn on_confirmed(&mut self, host: &impl Host, now: Duration, luwid: u64) -> Result<(), Ending> {
        let Some(batch) = self.unconfirmed.take_if(|batch| batch.luwid == luwid) else {
            return Err(Ending::Unknown("it confirmed a batch that it was not asked to".into()));
        };
        self.session.progress.is_confirming = false;
        let next = self.open.filter(|open| self.is_due(open, now));
        // In one step, so that one write to the log serves both.
        host.call(|engine, time| {
            engine.resolve_batch(time, &self.key, true);
            next.map_or(Ok(()), |next| self.end_batch(engine, time, next))
        })?;
        self.session.count_batch(host, batch.counts);
        Ok(())
    }

    fn on_failed(&mut self, host: &impl Host, code: StatusCode, value: i32) {
        match u32::try_from(value) {
            Ok(count @ 1..) if code == StatusCode::BATCH_FAILURE => self.limit = Some(count),
            _ => _ = self.ending.get_or_insert(Ending::Refused { code, value }),
        }
        if self.stage == Stage::Running {
            self.resynchronize(host);
        }
    }

    fn is_full(&self, batch: &Batch) -> bool {
        let (size, bytes_max) =
            (self.session.terms.batch_size, self.session.setting(MQIACH_BATCH_DATA_LIMIT) << 10);
        batch.counts.messages >= size.into()
            || batch.taken >= self.limit.unwrap_or(size).min(size)
            || bytes_max > 0 && batch.counts.bytes >= bytes_max
    }

    fn due_at(&self, batch: &Batch) -> Duration {
        batch.began + Duration::from_millis(self.session.setting(MQIACH_BATCH_INTERVAL))
    }

    fn is_due(&self, batch: &Batch, now: Duration) -> bool {
        self.is_full(batch) || self.ending.is_some() || self.is_drained && self.due_at(batch) <= now
    }

    /// Whether BATCHHB wants a sign of life before a batch is put in doubt.
    fn needs_probe(&self, now: Duration) -> bool {
        let interval = Duration::from_millis(self.session.setting(MQIACH_BATCH_HB));
        !interval.is_zero() && self.session.heard_at + interval < now
    }

    fn end_batch(&mut self, engine: &mut Engine, now: Time, batch: Batch) -> Result<(), Ending> {
        let Self { session, key, .. } = self;
        (self.open, self.limit, session.progress.current_messages) = (None, None, 0);
        let mark = Mark { luwid: batch.luwid, ..session.progress.current };
        let gate = if batch.held > 0 {
            engine
                .prepare_batch(session.connection, key, mark, batch.held)
                .map_err(Ending::Engine)?
        } else {
            // Whatever it holds was set aside here, so the partner has no say.
            engine.commit(now, session.connection);
            Lsn::default()
        };
        if batch.counts.messages > 0 {
            session.send(gate, Flow::Confirm { luwid: batch.luwid });
            (self.unconfirmed, session.progress.is_confirming) = (Some(batch), true);
        }
        Ok(())
    }

    fn has_room(&self) -> bool {
        self.stage == Stage::Running
            && self.ending.is_none()
            && self.session.unsent_bytes() < UNSENT_BYTES_MAX
            && (self.unconfirmed.is_none() || self.session.terms.overlaps)
            && !self.open.is_some_and(|batch| self.is_full(&batch))
    }

    fn fill(&mut self, host: &impl Host, now: Duration) -> Result<(), Ending> {
        while self.has_room() {
            let next = match self.source.next(host, &self.session) {
                // Its dead letters and their reports have used up MAXUMSGS.
                Err(Ending::Queue { reason: mqi::Reason::SYNCPOINT_LIMIT_REACHED, .. })
                    if self.open.is_some() =>
                {
                    self.limit = Some(0);
                    break;
                }
                next => next?,
            };
            self.is_drained = next.is_none();
            let Some(message) = next else { break };
            self.last_message_at = now;
            self.add(host, now, message);
        }
        Ok(())
    }

    fn add(&mut self, host: &impl Host, now: Duration, Outbound { syncpoint, fate }: Outbound) {
        let session = &mut self.session;
        let batch = self.open.get_or_insert_with(|| Batch {
            luwid: host.call(|engine, _| engine.new_luwid()),
            began: now,
            counts: BatchCounts::default(),
            held: 0,
            taken: 0,
        });
        match fate.map_err(|refused| set_aside(host, session, &refused.0, refused.1)) {
            Ok(data) => {
                let (luwid, sequence) =
                    (batch.luwid, session.terms.after(session.progress.current.sequence));
                batch.counts.messages += 1;
                batch.counts.bytes += data.len() as u64;
                batch.held += u32::from(syncpoint);
                session.progress.current = Mark { luwid, sequence };
                session.progress.messages += 1;
                session.progress.current_messages += 1;
                // A fast message is seen as soon as it arrives, so its put must be certain.
                let gate = match syncpoint {
                    true => Lsn::default(),
                    false => host.call(|engine, _| engine.gate(session.connection)),
                };
                session.send(gate, Flow::Message { luwid, sequence, data, ends_batch: false });
            }
            Err(Ok(())) => {}
            Err(Err(stuck)) => {
                // The messages ahead of it still go, in a batch of their own.
                match batch.taken {
                    0 => self.ending = Some(stuck),
                    ahead => self.limit = Some(ahead),
                }
                return self.resynchronize(host);
            }
        }
        batch.taken += u32::from(syncpoint);
    }

    fn take(&mut self, host: &impl Host, now: Duration, flow: Flow) -> Result<(), Ending> {
        (self.session.heard_at, self.is_probing) = (now, false);
        match flow {
            Flow::Resync { committed, doubt: None } if self.stage != Stage::Running => {
                host.call(|engine, time| self.on_resync(engine, time, from_wire(committed)))?;
            }
            Flow::Confirmed { luwid } => self.on_confirmed(host, now, luwid)?,
            Flow::Failed { code, value } => self.on_failed(host, code, value),
            Flow::Heartbeat { asks: true } if self.session.next_gate().is_none() => {
                self.session.send_now(Flow::Heartbeat { asks: false });
            }
            Flow::Heartbeat { .. } => {}
            Flow::Close { .. } if let Some(ending) = self.ending.take() => return Err(ending),
            other => return Err(Ending::unexpected(&other)),
        }
        Ok(())
    }

    fn step(&mut self, host: &impl Host, now: Duration) -> Result<Duration, Ending> {
        self.fill(host, now)?;
        if let Some(batch) =
            self.open.filter(|open| self.unconfirmed.is_none() && self.is_due(open, now))
        {
            if batch.held == 0 || !self.needs_probe(now) {
                host.call(|engine, time| self.end_batch(engine, time, batch))?;
                return Ok(now);
            } else if !std::mem::replace(&mut self.is_probing, true) {
                self.session.send_now(Flow::Heartbeat { asks: true });
            }
        }
        let mut deadline = self.session.check_silence(now)?.min(self.session.beat(now, true));
        if self.stage == Stage::Running && self.open.is_none() && self.unconfirmed.is_none() {
            let interval = Duration::from_secs(self.session.setting(MQIACH_DISC_INTERVAL));
            match self.ending.take() {
                Some(ending) => return Err(ending),
                None if interval.is_zero() => {}
                None if self.last_message_at + interval <= now => return Err(Ending::Idle),
                None => deadline = deadline.min(self.last_message_at + interval),
            }
        }
        let due = self.open.map(|batch| self.due_at(&batch)).filter(|&due| due > now);
        Ok(deadline.min(due.unwrap_or(Duration::MAX)))
    }
}

impl End for Sender {
    fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    fn is_listening(&self) -> bool {
        true
    }

    fn receive(&mut self, host: &impl Host, now: Duration, flow: Flow) -> Result<(), Ending> {
        let result = self.take(host, now, flow);
        self.session.conclude(result)
    }

    fn advance(&mut self, host: &impl Host, now: Duration) -> Result<Duration, Ending> {
        let result = self.step(host, now);
        self.session.conclude(result)
    }

    fn stop(&mut self, _: &impl Host, _: Duration) {
        self.ending = Some(Ending::Stopped);
    }
}
