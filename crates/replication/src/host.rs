//! What replication needs of the program around it. A server has one set, and the simulation another.

use std::{any::Any, io, pin::Pin, sync::Arc};

use store::{Checkpoint, FileSystem, PageId, PageReader};
use tokio::sync::oneshot;

/// A future of any type.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Why a state or a record that passed its checksum cannot be used.
pub type Invalid = Box<dyn std::error::Error + Send + Sync>;

/// The disk, the network, the threads and the error log.
pub trait Host: Send + Sync + 'static {
    /// The disk that has the store.
    fn disk(&self) -> Arc<dyn FileSystem>;

    /// Opens a link to another instance, which must prove that it belongs to the group.
    fn connect<'a>(&'a self, address: &'a str) -> Pending<'a, io::Result<Box<dyn Link>>>;

    /// Runs a job that waits for the disk, where it holds up no task.
    fn run_blocking(&self, job: Box<dyn FnOnce() + Send>);

    /// Builds a machine from the state that an [`Image`] gave.
    fn restore(&self, state: &[u8]) -> Result<Box<dyn Machine>, Invalid>;

    /// A number that no other call, on any instance, will give.
    fn random(&self) -> u64;

    /// Tells the operator.
    fn notify(&self, notice: Notice);
}

/// A connection to another instance. It is not used again after a call fails or is dropped.
pub trait Link: Send + Sync {
    /// Has the other instance [answer](crate::Replica::answer) a request.
    fn call(&mut self, request: Vec<u8>) -> Pending<'_, io::Result<Vec<u8>>>;
}

/// The state that the log's records change.
pub trait Machine: Any + Send {
    /// Applies a committed record.
    fn apply(&mut self, record: &[u8]) -> Result<(), Invalid>;

    /// Begins a checkpoint. It is asked for only where the leader took one.
    fn image(&mut self) -> Box<dyn Image>;

    /// Notes that the last image is on disk.
    fn image_written(&mut self, image: &dyn Image);
}

/// A machine as it was at one point in the log.
pub trait Image: Any + Send {
    /// Writes its new pages, and gives its state and all its pages. It may be called again.
    fn write(
        &mut self,
        checkpoint: &mut Checkpoint,
        earlier: &PageReader,
    ) -> store::Result<(Vec<u8>, Vec<PageId>)>;
}

/// Something that the operator should know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each is described by its text")]
pub enum Notice {
    #[error("Instance '{0}' is connected.")]
    Connected(String),
    #[error("Instance '{name}' cannot be reached: {cause}.")]
    Unreachable { name: String, cause: String },
    #[error("The group will form when all of its instances have been started.")]
    AwaitingFormation,
    #[error("The active instance is '{0}'.")]
    Following(String),
    #[error("The instances that vote are now {}.", .0.join(", "))]
    Voters(Vec<String>),
    #[error(
        "This instance's data is damaged: {0}. It will be rebuilt from the active instance, as \
         soon as the group can do without its vote."
    )]
    Damaged(String),
    #[error("This instance has received a copy of the active instance's data.")]
    Copied,
    #[error("This instance is waiting for room on its disk: {0}.")]
    DiskFull(String),
    #[error("{0}")]
    Torn(store::Torn),
}

/// Runs `job` as [`Host::run_blocking`] does, and waits for it.
pub(crate) async fn blocking<T: Send + 'static>(
    host: &dyn Host,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (done, outcome) = oneshot::channel();
    host.run_blocking(Box::new(move || _ = done.send(job())));
    match outcome.await {
        Ok(value) => value,
        // Jobs are dropped only when the runtime is, which is about to drop this task too.
        Err(_) => std::future::pending().await,
    }
}
