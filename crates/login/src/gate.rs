//! Bounds on slow work: how much runs at once, how much may wait, and for how long.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, oneshot},
    time::timeout,
};

use crate::Refused;

/// How long work may wait for its turn, and how long a thread may then take over it.
const PATIENCE: Duration = Duration::from_secs(10);

/// As many as the sockets that may be logging in. All the clients of a queue manager come together
/// after a restart, and one that is refused a login does not try again.
const WAITING_MAX: usize = 4096;

/// Admits one kind of work.
pub(crate) struct Gate {
    /// The subject of a sentence, such as "PAM".
    name: &'static str,
    running: Arc<Semaphore>,
    waiting: Semaphore,
}

/// A turn, which ends when this is dropped.
pub(crate) type Turn = OwnedSemaphorePermit;

impl Gate {
    pub(crate) fn new(name: &'static str, running_max: usize) -> Self {
        let running = Arc::new(Semaphore::new(running_max));
        Self { name, running, waiting: Semaphore::new(WAITING_MAX) }
    }

    pub(crate) async fn enter(&self) -> Result<Turn, Refused> {
        let _place = self.waiting.try_acquire().map_err(|_| self.busy())?;
        let turn = timeout(PATIENCE, self.running.clone().acquire_owned()).await;
        turn.ok().and_then(Result::ok).ok_or_else(|| self.busy())
    }

    /// Waits for a turn, and does `work` in it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refused> {
        self.run_in(self.enter().await?, work).await
    }

    /// Does `work` on a thread of its own, which keeps the turn even if nobody waits for it any
    /// more. In the runtime's pool, a call that hangs would hold up page reads and the shutdown.
    pub(crate) async fn run_in<T: Send + 'static>(
        &self,
        turn: Turn,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refused> {
        let (sender, receiver) = oneshot::channel();
        spawn(turn, move || _ = sender.send(work()));
        match timeout(PATIENCE, receiver).await {
            Ok(answer) => answer.map_err(|_| self.busy()),
            Err(_) => Err(Refused::new(
                format!("{} gave no answer in {} seconds.", self.name, PATIENCE.as_secs()),
                "Check the machine's load, and any server that it depends on.",
            )),
        }
    }

    /// For a caller that cannot await: it takes a turn only if one is free.
    pub(crate) fn run_briefly<T: Send + 'static>(
        &self,
        limit: Duration,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (sender, receiver) = mpsc::channel();
        spawn(self.running.clone().try_acquire_owned().ok()?, move || _ = sender.send(work()));
        receiver.recv_timeout(limit).ok()
    }

    fn busy(&self) -> Refused {
        Refused::new(
            format!("{} has too many logins waiting for it.", self.name),
            "Connect again later. If it goes on, look for a slow server or a flood of logins.",
        )
    }
}

/// If there is no thread to be had, `work` is dropped, and its channel tells the caller so.
fn spawn(turn: Turn, work: impl FnOnce() + Send + 'static) {
    _ = thread::Builder::new().name("login".into()).spawn(move || {
        work();
        drop(turn);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_beyond_both_bounds_is_refused_at_once() {
        let gate = Gate { waiting: Semaphore::new(1), ..Gate::new("It", 1) };
        let turn = gate.enter().await.unwrap();
        let (second, third) = tokio::join!(biased; gate.enter(), async {
            let third = gate.enter().await;
            drop(turn);
            third
        });
        assert!(second.is_ok());
        assert_eq!(third.unwrap_err().cause, "It has too many logins waiting for it.");
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_that_hangs_is_refused_and_keeps_its_turn() {
        let gate = Gate::new("It", 1);
        let (release, hang) = mpsc::channel::<()>();
        let refused = gate.run(move || hang.recv()).await.unwrap_err();
        assert_eq!(refused.cause, "It gave no answer in 10 seconds.");
        assert!(gate.enter().await.is_err());
        assert_eq!(gate.run_briefly(PATIENCE, || 1), None);
        drop(release);
    }
}
