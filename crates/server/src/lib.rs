//! The running queue manager: it gives the engine sockets, a disk, a clock and threads.
//!
//! ```text
//! socket -> link -> conversation -> hub (the engine's lock) -> log writer -> disk
//! socket <- outbox, which holds each reply until the records that it depends on are durable
//! ```
//!
//! This crate knows no command-line syntax.

mod administration;
mod availability;
mod channels;
mod clock;
mod clusters;
mod conversation;
mod descriptors;
mod error;
mod error_log;
mod housekeeping;
mod hub;
mod lifecycle;
mod link;
mod listeners;
mod mailbox;
pub mod maintenance;
mod memory;
mod monitoring;
mod portal;
mod reactor;
mod requests;
mod security;
mod status;
mod storage;

pub use administration::split_arguments;
pub use availability::{
    Availability, Instance, Replication, check_successor, group_status, is_restart, shared,
    switch_over,
};
pub use error::Error;
pub use error_log::{Diagnostics, Echo, LogFiles, LogFormat};
pub use lifecycle::{Config, Server, create, create_replica};
pub use portal::{Portal, Readings};
pub use requests::{Hop, Lease, end_listeners, invite_reconnection, recent_refusals, trace_route};
pub use security::{Refusal, SecuritySettings, tls::TlsSettings};
pub use status::{Ending, State, instance_state, request_instance_end, state};
pub use storage::{Mirror, Picture, write_checkpoint};
