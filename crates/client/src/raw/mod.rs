//! The MQI as it is: calls that take the full structures and fill in their output fields.
//!
//! `Ok` holds a status that is success or a warning. `Err` is a failure, and
//! [`Error::status`](crate::Error::status) has its codes. Handles stay the same across a
//! reconnection, which [`Settings::on_event`](crate::Settings::on_event) reports.
//!
//! Threads may share a connection. Its calls then run one after another.

mod asynchronous;
mod blocking;
mod interrupter;

use mqi::{ObjectDescriptor, Status, SubscriptionDescriptor, consts::MQOT_Q_MGR};
pub use wire::{
    Attributes, Balancing, BranchVerb, Get, OpenDefaults, Put, XaCall, XaFlags, XaReply, XaResult,
    XaVerb,
};

pub use self::{asynchronous::AsyncConnection, blocking::Connection, interrupter::Interrupter};

/// An open object or a subscription. Its number is above 0, and is good on one connection only.
/// `PutMessageOptions::context` takes such a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub i32);

/// What MQOPEN returns.
#[derive(Clone, Copy, Debug)]
pub struct Opened {
    /// The object.
    pub handle: Handle,
    /// Success, or a warning.
    pub status: Status,
    /// A queue's DEFPSIST, DEFPRESP, DEFREADA and PROPCTL.
    pub defaults: OpenDefaults,
}

/// What MQSUB returns.
#[derive(Clone, Copy, Debug)]
pub struct Subscribed {
    /// The subscription.
    pub subscription: Handle,
    /// Where its publications arrive: the queue that was given, a managed one, or `MQHO_NONE`.
    pub queue: Handle,
    /// Success, or a warning.
    pub status: Status,
}

/// How a wait on several handles ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// One of the gets has ended as an MQGET would: with a message, a warning or a failure.
    Got {
        /// Which one. Only it has its output fields filled in.
        index: usize,
        /// Its outcome, which is never 2033.
        status: Status,
    },
    /// The wait is over, and nothing was got.
    TimedOut,
    /// The interrupter was used, and nothing was got.
    Interrupted,
}

pub(crate) fn name_of(object: &ObjectDescriptor) -> String {
    match object.object_string.text().unwrap_or_default() {
        _ if object.object_type == MQOT_Q_MGR => "the queue manager".into(),
        topic => format!("{}{topic}", object.object_name),
    }
}

pub(crate) fn name_of_subscription(descriptor: &SubscriptionDescriptor) -> String {
    match descriptor.object_string.text().unwrap_or_default() {
        topic if topic.is_empty() && descriptor.object_name.is_blank() => {
            descriptor.sub_name.text().unwrap_or_default().into_owned()
        }
        topic => format!("{}{topic}", descriptor.object_name),
    }
}
