//! Administration commands, and their translation from and to MQSC and PCF.
//!
//! Every syntax becomes one [`Command`], which gives an [`Outcome`] or a [`Failure`]. Only
//! [`Command::execute`] needs the engine, so reading and formatting happen outside its lock.
//! This crate knows nothing of how a command travels.

mod command;
mod defaults;
mod execute;
mod failure;
pub mod mqsc;
mod outcome;
mod pubsub;
mod query;
mod request;
mod safeguards;
mod transactions;

pub use command::{Command, Definition, Existing, Settings};
pub use defaults::default_objects;
pub use engine::COMMAND_QUEUE;
pub use execute::Host;
pub use failure::Failure;
pub use outcome::{Action, Outcome, Snapshot};
pub use query::{Filter, Operator, Query, Selection};
pub use request::{Answer, Reply, Request, escape};
pub use safeguards::unhonoured_protections;
pub use transactions::{Doubt, Resolution, TransactionNumber};

/// The model from which runmqsc makes its reply queue.
pub const REPLY_MODEL_QUEUE: &str = "SYSTEM.MQSC.REPLY.QUEUE";
