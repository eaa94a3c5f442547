//! Why a queue manager could not be made, started or reached.

use std::{io, net::SocketAddr, path::PathBuf};

use mqi::Reason;

/// Why a queue manager could not be made, started or reached.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is described by its text")]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(
        "the stored data has a record that this version cannot use ({0}). Nothing was changed. \
         Use the version that last ran the queue manager, or restore a backup"
    )]
    Corrupt(#[from] engine::Corrupt),
    #[error(transparent)]
    Replica(#[from] replication::Error),
    #[error(
        "the data is that of a replicated instance, and may be behind its group's. Put the \
         NativeHA stanzas back in qm.ini, or use backup and restore to make a single queue manager"
    )]
    NotReplicated,
    #[error("the data folder holds queue manager {found}, not {wanted}")]
    WrongName { wanted: String, found: String },
    #[error(
        "the backup was made with {expected} log records and now has {found}, so it is damaged or \
         has been changed; use another"
    )]
    BackupAltered { expected: u64, found: u64 },
    #[error("{name} cannot be defined: reason {reason}")]
    Definition { name: String, reason: Reason },
    #[error("listener {name} cannot listen on {address}: {cause}. {}", listen_remedy(.cause))]
    Listen { name: String, address: SocketAddr, cause: io::Error },
    #[error(
        "listener {name} has IPADDR({address:?}), which is not an IP address. \
         Give an address, localhost or blank"
    )]
    ListenerAddress { name: String, address: String },
    #[error("{0}")]
    Refused(String),
    #[error("service {name} cannot {action}: {cause}")]
    Service { name: String, action: String, cause: io::Error },
    #[error("cannot {action} {}: {cause}", .path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
}

impl Error {
    /// Whether another process has the store.
    pub fn is_locked(&self) -> bool {
        use store::Error::Locked;
        matches!(
            self,
            Self::Store(Locked { .. }) | Self::Replica(replication::Error::Store(Locked { .. }))
        )
    }

    pub(crate) fn file(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.into(), cause }
    }

    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }
}

fn listen_remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "Stop the program that has the port, or choose another port",
        io::ErrorKind::PermissionDenied => "Choose a port above 1023",
        _ => "Choose an address of this machine",
    }
}
