//! Connections that are kept open to be used again.

use std::{
    collections::VecDeque,
    ops::{Deref, DerefMut},
    sync::{Arc, Weak},
    time::Duration,
};

use mqi::Reason;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, sleep, timeout},
};

use crate::{Connection, Error, Settings, error::Failure};

/// How big a [`Pool`] is, and how long it waits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolLimits {
    /// Opened at once, and kept however long they are idle. The default is 1.
    pub initial: usize,
    /// The most that are open together. The default is 250.
    pub total: usize,
    /// The others are closed once they have been idle this long. The default is a minute.
    pub idle_timeout: Option<Duration>,
    /// How long to wait for one when all are in use. By default, for ever.
    pub wait: Option<Duration>,
}

/// Connections with the same settings. Its clones are the same pool.
#[derive(Clone, Debug)]
pub struct Pool(Arc<Inner>);

/// A connection from a [`Pool`]. Dropping it backs out its work, closes its queues and returns it.
#[derive(Debug)]
pub struct Pooled {
    connection: Option<Connection>,
    lease: Lease,
}

#[derive(Debug)]
pub(crate) struct Lease {
    pool: Arc<Inner>,
    _permit: OwnedSemaphorePermit,
}

#[derive(Debug)]
struct Inner {
    settings: Settings,
    limits: PoolLimits,
    /// One for each connection that is not in use, whether or not it is open yet.
    permits: Arc<Semaphore>,
    /// With the time of its return. The latest is used first, so that the others can age.
    idle: Mutex<VecDeque<(Connection, Instant)>>,
}

impl Default for PoolLimits {
    fn default() -> Self {
        Self { initial: 1, total: 250, idle_timeout: Some(Duration::from_secs(60)), wait: None }
    }
}

impl Pool {
    /// Opens the initial connections.
    pub async fn open(settings: Settings, limits: PoolLimits) -> Result<Self, Error> {
        if !(limits.initial.max(1)..=Semaphore::MAX_PERMITS).contains(&limits.total) {
            let cause = "a pool's total must be at least 1, and at least its initial connections";
            return Err(Failure::because(Reason::OPTIONS_ERROR, cause).of("MQCONN", &settings));
        }
        let mut idle = VecDeque::new();
        for _ in 0..limits.initial {
            idle.push_back((settings.connect().await?, Instant::now()));
        }
        let permits = Arc::new(Semaphore::new(limits.total));
        let inner = Arc::new(Inner { settings, limits, permits, idle: Mutex::new(idle) });
        if let Some(idle_timeout) = inner.limits.idle_timeout {
            tokio::spawn(close_the_idle(Arc::downgrade(&inner), idle_timeout));
        }
        Ok(Self(inner))
    }

    /// An idle connection that is not known to be broken, or else a new one. If the total is in
    /// use, it waits for one, and fails with 2025 when that takes too long.
    pub async fn take(&self) -> Result<Pooled, Error> {
        let (connection, lease) = self.lease().await?;
        Ok(Pooled { connection: Some(connection), lease })
    }

    /// How many connections are open and not in use.
    pub fn idle(&self) -> usize {
        self.0.idle.lock().len()
    }

    /// Disconnects the idle connections. The others end as they come back, and none is given again.
    pub async fn close(&self) {
        self.0.permits.close();
        let idle = std::mem::take(&mut *self.0.idle.lock());
        for (connection, _) in idle {
            _ = connection.disconnect().await;
        }
    }

    pub(crate) async fn lease(&self) -> Result<(Connection, Lease), Error> {
        let Inner { settings, limits, permits, idle } = &*self.0;
        let permit =
            timeout(limits.wait.unwrap_or(Duration::MAX), Arc::clone(permits).acquire_owned());
        let permit = match permit.await {
            Ok(permit) => {
                permit.map_err(|_| Failure::because(Reason::HCONN_ERROR, "the pool is closed"))
            }
            Err(_) => Err(Failure::because(
                Reason::MAX_CONNS_LIMIT_REACHED,
                format_args!(
                    "all {} connections of the pool are in use. Raise its total",
                    limits.total
                ),
            )),
        };
        let permit = permit.map_err(|failure| failure.of("MQCONN", settings))?;
        let lease = Lease { pool: Arc::clone(&self.0), _permit: permit };
        let found = std::iter::from_fn(|| idle.lock().pop_back()).find(|(it, _)| it.raw.is_sound());
        match found {
            Some((connection, _)) => Ok((connection, lease)),
            None => Ok((settings.connect().await?, lease)),
        }
    }
}

async fn close_the_idle(pool: Weak<Inner>, idle_timeout: Duration) {
    let mut pause = idle_timeout;
    loop {
        sleep(pause).await;
        let Some(pool) = pool.upgrade() else { return };
        pause = idle_timeout.max(Duration::from_millis(10));
        let expired = {
            let mut idle = pool.idle.lock();
            let open = idle.len() + pool.limits.total - pool.permits.available_permits();
            let spare = open.saturating_sub(pool.limits.initial);
            let aged =
                idle.iter().take(spare).take_while(|(_, at)| at.elapsed() >= idle_timeout).count();
            if let Some((_, at)) = idle.get(aged).filter(|_| aged < spare) {
                pause = idle_timeout.saturating_sub(at.elapsed());
            }
            idle.drain(..aged).collect::<Vec<_>>()
        };
        for (connection, _) in expired {
            _ = connection.disconnect().await;
        }
    }
}

impl Lease {
    pub(crate) fn give_back(&self, mut connection: Connection) {
        // One that has used XA no longer reconnects, and a later borrower may rely on that.
        if connection.raw.is_sound()
            && !connection.raw.has_used_xa()
            && !self.pool.permits.is_closed()
        {
            connection.reset();
            self.pool.idle.lock().push_back((connection, Instant::now()));
        }
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        self.connection.take().into_iter().for_each(|connection| self.lease.give_back(connection));
    }
}

impl Deref for Pooled {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("only dropping takes it")
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("only dropping takes it")
    }
}
