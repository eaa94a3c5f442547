//! A connection that counts against its endpoint's limit.

use std::{
    collections::HashMap,
    ops::{Deref, DerefMut},
};

use client::{Connection, Queue};
use mqi::{Name, OpenOptions};
use tokio::sync::OwnedSemaphorePermit;

use crate::meters::Gauge;

/// Dropping it ends the connection, and backs out what is not committed.
pub(crate) struct Lease {
    pub(crate) connection: Connection,
    /// Queues that its users leave open for the next, with the options that were granted.
    pub(crate) queues: HashMap<Opening, (Queue, OpenOptions)>,
    pub(super) application: String,
    pub(super) _slot: Slot,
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

impl Lease {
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
