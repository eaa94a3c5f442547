//! The threads that serve sockets.
//!
//! Each is a single-threaded runtime with its own sockets. A call is read, run and answered on one
//! thread, and tasks are never stolen, which would cost more than the calls themselves.

mod idleness;
mod pacing;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    thread::{self, JoinHandle},
};

use nix::libc;
use tokio::{runtime, sync::Notify};

pub(crate) use pacing::{count_call, count_delivery};

use crate::{Error, hub::Hub, storage::Gatekeeper};

/// Beyond this, threads would only wait for the engine's lock.
const REACTORS_MAX: usize = 16;
/// For each reactor, the threads that may read pages or judge messages at once.
const HELPERS_MAX: usize = 4;

/// What a task needs of the thread that it runs on.
#[derive(Clone)]
pub(crate) struct Reactor {
    pub(crate) hub: Arc<Hub>,
    pub(crate) runtime: runtime::Handle,
    pub(crate) gatekeeper: Arc<Gatekeeper>,
}

/// Shares new sockets among reactors.
pub(crate) struct Pool {
    reactors: Vec<Reactor>,
    turn: AtomicUsize,
}

/// Stops the threads, and with them their tasks, when it is dropped.
#[derive(Default)]
pub(crate) struct Threads(Vec<(Arc<Notify>, JoinHandle<()>)>);

impl Reactor {
    pub(crate) fn start(hub: &Arc<Hub>, name: &str, threads: &mut Threads) -> Result<Self, Error> {
        let runtime = threads.start(name, "reader", HELPERS_MAX)?;
        let reactor =
            Self { hub: Arc::clone(hub), runtime, gatekeeper: hub.durability.gatekeeper() };
        reactor.runtime.spawn(Arc::clone(&reactor.gatekeeper).run());
        Ok(reactor)
    }
}

impl Pool {
    /// Takes half the cores: the kernel's network work and the log need the others.
    pub(crate) fn start(hub: &Arc<Hub>, threads: &mut Threads) -> Result<Self, Error> {
        let reactors = (0..(*idleness::CORES / 2).clamp(1, REACTORS_MAX))
            .map(|_| Reactor::start(hub, "sockets", threads))
            .collect::<Result<Vec<_>, _>>()?;
        for reactor in &reactors {
            reactor.runtime.spawn(async { stop_preempting() });
        }
        Ok(Self { reactors, turn: AtomicUsize::new(0) })
    }

    pub(crate) fn next(&self) -> &Reactor {
        &self.reactors[self.turn.fetch_add(1, Ordering::Relaxed) % self.reactors.len()]
    }
}

/// On a busy core, lets the running thread finish before this one wakes, so that it finds several
/// calls to serve and not one. A sleep and a wake-up cost more than a call. A policy that the
/// administrator chose is kept.
#[allow(unsafe_code, reason = "no crate that is used here wraps these two calls")]
fn stop_preempting() {
    const THIS_THREAD: libc::pid_t = 0;
    // SAFETY: the structure is of integers, and the kernel only reads it during the call.
    unsafe {
        if libc::sched_getscheduler(THIS_THREAD) == libc::SCHED_OTHER {
            libc::sched_setscheduler(THIS_THREAD, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}

impl Threads {
    /// Adds a thread with a runtime of its own, and with helpers for work that blocks.
    pub(crate) fn start(
        &mut self,
        name: &str,
        helper: &str,
        helpers_max: usize,
    ) -> Result<runtime::Handle, Error> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(helpers_max)
            .thread_name(helper)
            .on_thread_park(pacing::end_turn)
            .build()
            .map_err(Error::system("start a runtime"))?;
        let (handle, stop) = (runtime.handle().clone(), Arc::new(Notify::new()));
        let stopped = Arc::clone(&stop);
        let thread = thread::Builder::new().name(name.to_owned());
        let thread = thread.spawn(move || runtime.block_on(stopped.notified()));
        self.0.push((stop, thread.map_err(Error::system("start a thread"))?));
        Ok(handle)
    }

    /// Leaves them running until the process ends.
    pub(crate) fn detach(mut self) {
        self.0.clear();
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        for (stop, thread) in self.0.drain(..) {
            stop.notify_one();
            _ = thread.join();
        }
    }
}
