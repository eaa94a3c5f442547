//! Where a message goes, and the other messages that it causes.
//!
//! A put can reach many queues: subscribers, a streaming queue, a report's reply queue. So it is
//! first *planned*, which may fail and changes nothing, and then the [`Plan`] is carried out as
//! one unit of work.

mod delay;
mod destination;
mod placing;
mod plan;
mod redelivery;
mod remote;
mod reports;
mod triggers;

pub(crate) use destination::{Destination, Named, Path, Route};
pub(crate) use plan::Plan;
pub use remote::channel_correl_id;
pub(crate) use remote::{Remote, names_queue_manager};
pub(crate) use reports::Report;
pub(crate) use triggers::Trigger;
