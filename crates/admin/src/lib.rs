//! Administration commands, and their translation from and to MQSC, PCF and JSON.
//!
//! Every syntax becomes one [`Command`], which gives an [`Outcome`] or a [`Failure`]. Three tables
//! say which commands there are, and the attribute table gives their parameters:
//!
//! | Table | A row is |
//! |---|---|
//! | [`ObjectType`] | Something to define, alter, display and delete |
//! | [`Inquiry`] | Something that can only be displayed, such as QSTATUS |
//! | [`Operation`] | Any other command, such as STOP CHANNEL |
//!
//! A command holds the engine's lock only while it copies or changes something. This crate knows
//! nothing of how a command travels.

mod access;
mod command;
mod defaults;
mod definitions;
mod events;
mod failure;
mod host;
mod inquiry;
pub mod json;
pub mod mqsc;
mod object_type;
mod operation;
mod outcome;
pub mod pcf;
mod pubsub;
mod query;
mod request;
mod safeguards;
mod spelling;
mod transactions;

pub use access::{
    channel_rules::{describe_rule, removal_of_rule},
    screening::{Applicant, PRIVILEGED_USERS, Rules},
};
pub use command::{Command, Definition, Existing, Settings};
pub use defaults::default_objects;
pub use engine::{ADMINISTRATOR, COMMAND_QUEUE};
pub use failure::Failure;
pub use host::{
    Account, AgentStatus, ChannelInstance, Facts, Host, Program, Running, TlsStatus, Traffic,
};
pub use inquiry::{Inquiry, file_size_max};
pub use object_type::ObjectType;
pub use operation::{Arguments, Operation};
pub use outcome::{Outcome, Row};
pub use pcf::escape::{Reply, escape};
pub use query::{Filter, Operator, Query, Selection, Subject};
pub use request::{Answer, Request};
pub use safeguards::{unhonoured_protections, unhonoured_tls};
pub use transactions::{Doubt, Resolution, TransactionNumber};

/// The model from which runmqsc makes its reply queue.
pub const REPLY_MODEL_QUEUE: &str = "SYSTEM.MQSC.REPLY.QUEUE";
