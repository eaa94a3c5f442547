//! Raft, through `openraft`, over the store's log.
//!
//! ```text
//! leader:  records -> Leadership::commit -> its own log, and a majority's -> the reply
//! replica: its own log -> Machine::apply, once committed -> its own checkpoints
//! ```
//!
//! A [`Replica`] keeps a [`Machine`] up to date. When it is elected, it lends the machine to its
//! caller, who changes it ahead of the log and commits the records of those changes. So a machine
//! is never taken back: a leader that is deposed [ends](End), and starts again from its disk.
//!
//! This crate knows nothing of queues, sockets or threads. A [`Host`] provides them.

mod context;
mod format;
mod host;
mod leadership;
mod network;
mod raft;
mod replica;
mod settings;
mod status;
mod steering;
mod storage;

pub use context::End;
pub use format::{Records, first_state, is_replicated};
pub use host::{Host, Image, Invalid, Link, Machine, Notice, Pending};
pub use leadership::{Deposed, Leadership, Mark};
pub use network::MESSAGE_BYTES_MAX;
pub use replica::{Candidacy, Error, Replica};
pub use settings::{Instance, Settings};
pub use status::{GroupStatus, InstanceStatus, Role};
pub use storage::{Unwrapper, unwrap_state};
