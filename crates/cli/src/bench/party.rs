//! One connection's part in the load.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use client::{Connection, Get, Message, Queue, Wait};
use mqi::{Descriptor, GetOptions, Id, OpenOptions, PutOptions, consts::*};
use tokio::time::{Instant, timeout};

use super::{
    body::{Bodies, Stamp},
    connector::Connector,
    meter::Meter,
    plan::{Plan, Seat, Workload},
    schedule::Schedule,
    window::Window,
};

/// A message that takes longer than this is taken for lost.
const PATIENCE: Duration = Duration::from_secs(60);

/// What all parties have in common.
pub(super) struct Shared {
    plan: Plan,
    origin: Instant,
    bodies: Bodies,
    /// One for each sender.
    windows: Vec<Window>,
    pub(super) meter: Meter,
}

impl Shared {
    /// The warm-up starts now.
    pub(super) fn new(plan: &Plan) -> Result<Self> {
        let bodies = Bodies::new(plan.size as usize)?;
        let windows = (0..plan.senders).map(|_| Window::new()).collect();
        let origin = Instant::now();
        let meter = Meter::new(origin + plan.warmup, plan.seconds)?;
        Ok(Self { plan: plan.clone(), origin, bodies, windows, meter })
    }
}

pub(super) struct Party {
    number: u32,
    connection: Connection,
    /// In each, a queue and then the one for its replies, if that is another.
    lanes: Vec<Vec<Queue>>,
}

impl Party {
    pub(super) async fn join(connector: &Connector, seat: Seat, names: &[String]) -> Result<Self> {
        let mut connection = connector.connect().await?;
        let mut lanes = Vec::new();
        for wanted in seat.lanes {
            let lane = lanes.push_mut(Vec::new());
            for (queue, options) in wanted {
                let options = options | OpenOptions::FAIL_IF_QUIESCING;
                lane.push(connection.open(&names[queue], options).await?);
            }
        }
        Ok(Self { number: seat.number, connection, lanes })
    }

    pub(super) async fn send(mut self, shared: Arc<Shared>) -> Result<Self> {
        let Shared { plan, bodies, meter, .. } = &*shared;
        let (sender, window) = (self.number, &shared.windows[self.number as usize]);
        let mut schedule =
            Schedule::new(shared.origin, meter.end, plan.rate, (sender, plan.senders));
        let mut id = Id([b'B'; 24]);
        id.0[..4].copy_from_slice(&sender.to_be_bytes());
        let lost = || format!("a message of sender {sender} did not arrive in {PATIENCE:?}");
        let mut calls = Calls { connection: &mut self.connection, is_persistent: plan.persistent };

        for (sequence, lane) in (0..).zip(self.lanes.iter().cycle()) {
            let Some(mut began) = schedule.next().await else { break };
            let stamp = Stamp { sender, sequence };
            if plan.workload == Workload::OneWay {
                timeout(PATIENCE, window.await_room()).await.ok().with_context(lost)?;
                if plan.rate.is_none() {
                    began = Instant::now();
                }
                window.sent(sequence, began);
            }
            calls.put(&lane[0], id, bodies.make(stamp)).await?;
            calls.commit().await?;
            if plan.workload != Workload::OneWay {
                let reply = calls.get(&lane[lane.len() - 1], id, PATIENCE.into()).await?;
                let got = bodies.check(&reply.with_context(lost)?.data)?;
                ensure!(got == stamp, "sent {stamp}, and got back {got}");
                calls.commit().await?;
                meter.record(began)?;
            }
        }
        timeout(PATIENCE, window.await_all()).await.ok().with_context(lost)?;
        Ok(self)
    }

    /// Goes on until it gets an empty message.
    pub(super) async fn receive(mut self, shared: Arc<Shared>) -> Result<Self> {
        let Shared { plan, bodies, meter, windows, .. } = &*shared;
        let mut calls = Calls { connection: &mut self.connection, is_persistent: plan.persistent };
        let lane = &self.lanes[0];
        loop {
            let message = calls.get(&lane[0], Id::NONE, Wait::Forever).await?;
            let Message { descriptor, data, .. } = message.context("an endless wait ended")?;
            if data.is_empty() {
                calls.commit().await?;
                return Ok(self);
            }
            let stamp = bodies.check(&data)?;
            if let Some(replies) = lane.get(1) {
                calls.put(replies, descriptor.correl_id, data).await?;
                calls.commit().await?;
            } else {
                calls.commit().await?;
                let window = windows.get(stamp.sender as usize);
                let began = window.and_then(|window| window.received(stamp.sequence));
                meter.record(began.with_context(|| format!("{stamp} came twice"))?)?;
            }
        }
    }

    pub(super) async fn disconnect(self) -> Result<()> {
        Ok(self.connection.disconnect().await?)
    }
}

/// Persistent messages go under syncpoint, and others outside it.
struct Calls<'a> {
    connection: &'a mut Connection,
    is_persistent: bool,
}

impl Calls<'_> {
    async fn put(&mut self, queue: &Queue, correl_id: Id, data: Bytes) -> Result<()> {
        let (persistence, options) = match self.is_persistent {
            true => (MQPER_PERSISTENT, PutOptions::SYNCPOINT),
            false => (MQPER_NOT_PERSISTENT, PutOptions::NO_SYNCPOINT),
        };
        let mut descriptor = Descriptor { persistence, correl_id, ..Descriptor::default() };
        let options = options | PutOptions::FAIL_IF_QUIESCING;
        Ok(self.connection.put(queue, &mut descriptor, options, data).await?)
    }

    async fn get(&mut self, queue: &Queue, correl_id: Id, wait: Wait) -> Result<Option<Message>> {
        let options =
            if self.is_persistent { GetOptions::SYNCPOINT } else { GetOptions::NO_SYNCPOINT };
        let get = Get::within(wait).correlated_with(correl_id);
        Ok(self.connection.get(queue, &get.with(options | GetOptions::FAIL_IF_QUIESCING)).await?)
    }

    async fn commit(&mut self) -> Result<()> {
        if self.is_persistent {
            self.connection.commit().await?;
        }
        Ok(())
    }
}
