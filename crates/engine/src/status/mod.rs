//! What is going on, for administrators to see. None of it survives a restart.
//!
//! Each call copies plain numbers and shared references, so that the lock is held briefly and the
//! answer is put into words afterwards.

mod activity;
mod connections;
mod queues;
mod topics;

pub use activity::{Activity, Count, Turnover};
pub use connections::{ConnectionStatus, HandleStatus, HandleTarget, UnitStatus};
pub use queues::QueueStatus;
pub use topics::{SubscriptionStatus, TopicTree};
