//! A connection that counts against its endpoint's limit.

use std::{
    collections::HashMap,
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
    time::Duration,
};

use client::{Connection, Event, Queue};
use mqi::{CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, consts::MQOT_Q_MGR};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use crate::meters::Gauge;

const PROBE_INTERVAL: Duration = Duration::from_secs(5);

/// Those with which a queue manager or a channel asks its applications to leave.
pub(crate) const ENDINGS: [Reason; 4] = [
    Reason::Q_MGR_QUIESCING,
    Reason::Q_MGR_STOPPING,
    Reason::CONNECTION_QUIESCING,
    Reason::CONNECTION_STOPPING,
];

/// Dropping it ends the connection, and backs out what is not committed.
pub(crate) struct Lease {
    pub(crate) connection: Connection,
    /// Queues that its users leave open for the next, with the options that were granted.
    pub(crate) queues: HashMap<Opening, (Queue, OpenOptions)>,
    pub(super) application: String,
    pub(super) signs: Arc<Signs>,
    /// When to ask again whether the queue manager is ending, unless there is no need or no way.
    pub(super) next_probe: Option<Instant>,
    pub(super) _slot: Slot,
}

/// What has befallen one connection between its calls.
#[derive(Default)]
pub(super) struct Signs {
    is_quiescing: AtomicBool,
    is_lost: AtomicBool,
    is_moving: AtomicBool,
    breaks: AtomicU32,
}

/// What was asked of MQOPEN.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Opening {
    pub(crate) queue: Name,
    pub(crate) queue_manager: Name,
    pub(crate) options: i32,
}

pub(super) struct Slot {
    _permit: OwnedSemaphorePermit,
    open: Gauge,
}

impl Signs {
    /// Whether this is the break that a move begins with, which is no failure of the endpoint.
    pub(super) fn is_departure(&self, event: &Event) -> bool {
        let was_moving =
            self.is_moving.swap(matches!(event, Event::Moving { .. }), Ordering::Relaxed);
        was_moving && matches!(event, Event::Reconnecting(_))
    }

    pub(super) fn hear(&self, event: &Event) {
        match event {
            Event::Quiescing(_) => self.is_quiescing.store(true, Ordering::Relaxed),
            Event::Reconnected { .. } => self.is_quiescing.store(false, Ordering::Relaxed),
            Event::Reconnecting(_) | Event::Lost(_) => {
                self.is_lost.store(matches!(event, Event::Lost(_)), Ordering::Relaxed);
                self.breaks.fetch_add(1, Ordering::Relaxed);
            }
            _ => {}
        }
    }
}

impl Lease {
    /// Whether it is connected to a queue manager that is not waiting for it to leave.
    pub(crate) fn is_usable(&self) -> bool {
        self.is_connected() && !self.is_unwanted()
    }

    /// Whether it is lost for good or has been asked to leave. One that is reconnecting is neither.
    pub(crate) fn is_unwanted(&self) -> bool {
        [&self.signs.is_lost, &self.signs.is_quiescing].iter().any(|it| it.load(Ordering::Relaxed))
    }

    /// Asks whether the queue manager is waiting for it to leave, if that is due. Only a socket that
    /// can be shared brings such news unasked, and an idle connection must not hold up `endmqm`.
    pub(crate) async fn probe_if_due(&mut self) {
        if self.next_probe.is_some_and(|at| at <= Instant::now()) && self.is_connected() {
            _ = self.probe().await;
        }
    }

    pub(super) async fn probe(&mut self) -> Result<(), client::Error> {
        let object = ObjectDescriptor { object_type: MQOT_Q_MGR, ..ObjectDescriptor::default() };
        self.next_probe = None;
        match self.open_object(object, OpenOptions::INQUIRE | OpenOptions::FAIL_IF_QUIESCING).await
        {
            Ok(object) => {
                self.next_probe = Some(Instant::now() + PROBE_INTERVAL);
                self.close(object, CloseOptions::empty()).await
            }
            Err(error) if ENDINGS.contains(&error.reason()) => {
                self.signs.hear(&Event::Quiescing(error.reason()));
                Err(error)
            }
            Err(_) => Ok(()),
        }
    }

    /// How often it has been broken or moved. Each time, its uncommitted work was backed out.
    pub(crate) fn breaks(&self) -> u32 {
        self.signs.breaks.load(Ordering::Relaxed)
    }

    /// Commits and disconnects, so that the queue manager logs no broken connection.
    pub(crate) async fn disconnect(self) {
        _ = self.connection.disconnect().await;
    }
}

impl Slot {
    pub(super) fn new(permit: OwnedSemaphorePermit, open: Gauge) -> Self {
        open.inc();
        Self { _permit: permit, open }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.open.dec();
    }
}

impl Deref for Lease {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
