//! File transfers: folders and SFTP servers to queues and back, each file once.
//!
//! Both directions work in batches. A batch has an XA branch for its messages, and a hidden folder
//! for its files, inside the folder that they leave or arrive in. One synced [`journal`] entry
//! decides the fate of both. Every failure is handled as a crash is: the connection ends, and the
//! next one begins with recovery.

mod definition;
mod inheritance;
mod journal;
mod label;
mod listing;
mod names;
mod receiving;
mod sending;
mod site;
mod template;
mod trouble;
mod volume;

use std::{sync::Arc, thread};

pub(crate) use definition::Transfer;
pub(crate) use inheritance::hand_down;
pub use listing::{Listed, list};
use tokio::{runtime::Handle, sync::oneshot};

use self::{
    definition::Direction,
    journal::{Batch, Decision, Journal},
    receiving::Receiver,
    sending::Sender,
    trouble::Trouble,
};
use crate::{endpoint::Endpoint, meters::Counter, runner::Job};

/// The most files in a batch.
const BATCH_FILES_MAX: usize = 100;
/// A batch takes no further file once it has this much.
const BATCH_BYTES: u64 = 16 << 20;

/// What differs between the two directions.
trait Mover {
    /// Does what is left to do with the files of a batch whose messages are committed. It may be
    /// repeated.
    fn finish(&mut self, decision: &Decision) -> Result<(), Trouble>;

    /// Removes the empty hidden folder of a batch that has left the journal.
    fn tidy(&mut self, batch: &Batch) -> Result<(), Trouble>;

    /// Moves files until the work is [over](Run::is_over).
    async fn work(&mut self, connection: &mut client::Connection) -> Result<(), Trouble>;

    /// Ends any connection to an SFTP server, after a failure.
    fn leave_files(&mut self);
}

/// What one run of a transfer has, in either direction.
struct Run<'a> {
    transfer: &'a Transfer,
    job: &'a Job,
    endpoint: &'a Endpoint,
    journal: Journal,
}

/// Counts the files that have reached their destination.
struct Tally {
    files: Counter,
    bytes: Counter,
}

impl Transfer {
    /// Files and SFTP block, so the work has a thread of its own.
    pub(crate) async fn run(self: Arc<Self>, job: Job) -> Result<(), String> {
        on_own_thread(async move || self.run_blocking(&job).await).await?
    }

    async fn run_blocking(&self, job: &Job) -> Result<(), String> {
        let folder = job.folder().map_err(|error| format!("cannot make its folder: {error}"))?;
        let opened = job.unless_stopped(Journal::open(&folder, self.route(), &job.log)).await;
        let Some(journal) = opened.transpose().map_err(|it| it.to_string())? else { return Ok(()) };
        if !self.has_spool() && receiving::has_spooled(&folder) {
            return Err(format!(
                "files for an SFTP server wait in {:?}. Run the transfer as it was defined, or \
                 move them away",
                folder.join(receiving::SPOOL)
            ));
        }
        let run = Run { transfer: self, job, endpoint: job.endpoint(&self.endpoint), journal };
        match &self.direction {
            Direction::Send(rules) => run.keep_going(&mut Sender::new(&run, rules)).await,
            Direction::Receive(rules) => Receiver::run(&run, rules, &folder).await,
        }
    }
}

impl Run<'_> {
    /// Connects and works, again and again, until the job stops or the retries run out.
    async fn keep_going(&self, mover: &mut impl Mover) -> Result<(), String> {
        let Self { job, endpoint, transfer, .. } = self;
        let mut failures = 0_u32;
        while let Some(attempt) = job.unless_stopped(endpoint.connect_for_files(&job.name)).await {
            let mut lease = match attempt {
                Ok(lease) => lease,
                Err(down) => {
                    failures = failures.saturating_add(endpoint.is_enabled().into());
                    if let Some(limit) = transfer.retry_limit.filter(|&limit| failures > limit) {
                        return Err(format!(
                            "{down}. It was retried {limit} times, which is retry_limit. Mend the \
                             cause, and run `quaymaster flows start`"
                        ));
                    }
                    job.waiting(down);
                    job.unless_stopped(endpoint.await_retry(failures)).await;
                    continue;
                }
            };
            failures = 0;
            let outcome = async {
                self.recover(&mut lease, mover).await?;
                mover.work(&mut lease).await
            };
            let outcome = outcome.await;
            lease.disconnect().await;
            let Err(trouble) = outcome else { continue };
            match trouble {
                Trouble::Lasting(cause) => return Err(cause),
                Trouble::Files(_) => mover.leave_files(),
                Trouble::Messages(_) | Trouble::Passing(_) => {}
            }
            job.waiting(trouble);
            job.pause(transfer.retry_interval).await;
        }
        Ok(())
    }

    /// Settles and finishes every batch that a failure has left.
    async fn recover(
        &self,
        connection: &mut client::Connection,
        mover: &mut impl Mover,
    ) -> Result<(), Trouble> {
        while let Some(decision) = self.journal.recover(connection).await? {
            self.finish(&decision, mover)?;
        }
        Ok(())
    }

    fn finish(&self, decision: &Decision, mover: &mut impl Mover) -> Result<(), Trouble> {
        mover.finish(decision)?;
        self.journal.clear()?;
        mover.tidy(&decision.batch)
    }

    /// Whether the connection is to be given up.
    fn is_over(&self) -> bool {
        self.job.is_stopping() || !self.endpoint.is_enabled()
    }
}

impl Tally {
    fn new(job: &Job) -> Self {
        Self {
            files: job.meters.counter("files", "Files that have reached the destination"),
            bytes: job.meters.counter("bytes", "The bytes of those files"),
        }
    }

    fn add(&self, bytes: u64) {
        self.files.inc();
        self.bytes.inc_by(bytes);
    }
}

/// Starts `work` at once. It may block, and may still use the runner's sockets and timers.
fn on_own_thread<T: Send + 'static>(
    work: impl AsyncFnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T, String>> {
    let (runtime, (sender, outcome)) = (Handle::current(), oneshot::channel());
    let thread = thread::Builder::new().name("transfer".into());
    let started = thread.spawn(move || _ = sender.send(runtime.block_on(work())));
    async move {
        started.map_err(|error| format!("cannot start a thread: {error}"))?;
        outcome.await.map_err(|_| "its thread has ended".into())
    }
}
