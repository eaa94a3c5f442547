//! A network in memory that delays, loses and repeats messages, and a disk that takes its time.

use std::{
    collections::{BTreeMap, BTreeSet},
    future::pending,
    io,
    sync::Arc,
    time::Duration,
};

use fastrand::Rng;
use parking_lot::Mutex;
use replication::{Host, Invalid, Link, Machine, Notice, Pending, Replica};
use server::Mirror;
use store::{FileSystem, sim::SimDisk};
use tokio::{runtime::Handle, time::sleep};

use super::history::History;
use crate::machine::{GROUP_TUNING, NAME};

/// What the instances have in common. An instance's address is its name.
pub(super) struct Surroundings {
    pub(super) rng: Rng,
    pub(super) listening: BTreeMap<String, (Replica, Handle)>,
    /// Nothing gets from the first to the second.
    pub(super) cuts: BTreeSet<(String, String)>,
    /// The instances whose disks do not answer for now.
    pub(super) stalled: BTreeSet<String>,
    pub(super) history: History,
}

#[derive(Clone)]
pub(super) struct SimHost {
    pub(super) name: String,
    pub(super) disk: SimDisk,
    pub(super) surroundings: Arc<Mutex<Surroundings>>,
}

struct SimLink {
    host: SimHost,
    to: String,
}

impl SimHost {
    /// Mostly none, and now and then a long one.
    fn delay(&self, longest_ms: u64) -> Duration {
        let rng = &mut self.surroundings.lock().rng;
        Duration::from_millis(if rng.u8(..20) == 0 { rng.u64(..longest_ms) } else { 0 })
    }

    async fn cross(&self, from: &str, to: &str) {
        sleep(self.delay(80)).await;
        if self.surroundings.lock().cuts.contains(&(from.to_owned(), to.to_owned())) {
            pending().await
        }
    }
}

impl Host for SimHost {
    fn disk(&self) -> Arc<dyn FileSystem> {
        Arc::new(self.disk.clone())
    }

    fn connect<'a>(&'a self, address: &'a str) -> Pending<'a, io::Result<Box<dyn Link>>> {
        Box::pin(async move {
            match self.surroundings.lock().listening.contains_key(address) {
                true => Ok(Box::new(SimLink { host: self.clone(), to: address.to_owned() })
                    as Box<dyn Link>),
                false => Err(io::ErrorKind::ConnectionRefused.into()),
            }
        })
    }

    fn run_blocking(&self, job: Box<dyn FnOnce() + Send>) {
        let host = self.clone();
        tokio::spawn(async move {
            sleep(host.delay(40)).await;
            while host.surroundings.lock().stalled.contains(&host.name) {
                sleep(Duration::from_millis(50)).await;
            }
            job();
        });
    }

    fn restore(&self, state: &[u8]) -> Result<Box<dyn Machine>, Invalid> {
        Mirror::restore(NAME, GROUP_TUNING, state)
    }

    fn random(&self) -> u64 {
        self.surroundings.lock().rng.u64(..)
    }

    fn notify(&self, notice: Notice) {
        let tally = &mut self.surroundings.lock().history.tally;
        tally.copies += u64::from(notice == Notice::Copied);
        tally.torn_writes += u64::from(matches!(notice, Notice::Torn(_)));
        tally.damage_found += u64::from(matches!(notice, Notice::Damaged(_)));
    }
}

impl Link for SimLink {
    fn call(&mut self, request: Vec<u8>) -> Pending<'_, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let Self { host, to } = self;
            host.cross(&host.name, to).await;
            let found = host.surroundings.lock().listening.get(to).cloned();
            let (replica, runtime) = found.ok_or(io::ErrorKind::ConnectionReset)?;
            let echo_after = host.delay(4000);
            if !echo_after.is_zero() {
                let (replica, request) = (replica.clone(), request.clone());
                runtime.spawn(async move {
                    sleep(echo_after).await;
                    replica.answer(&request).await
                });
            }
            let reply = runtime.spawn(async move { replica.answer(&request).await }).await;
            host.cross(to, &host.name).await;
            match reply {
                Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
                reply => reply.map_err(|_| io::ErrorKind::ConnectionReset.into()),
            }
        })
    }
}
