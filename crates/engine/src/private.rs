//! Values that the engine keeps in a definition, and that no command shows or sets.
//!
//! Their ids are negative, so they cannot clash with IBM's, and are part of the disk format.

use objects::{Object, Value};

use crate::Time;

/// On a subscription, as bytes since trailing blanks count: its whole topic string.
pub(crate) const FULL_TOPIC: i32 = -1;
/// On a subscription: when it ends, as bytes.
pub(crate) const EXPIRES_AT: i32 = -2;
/// On a subscription: it is a JMS 2.0 shared one.
pub(crate) const SHARED: i32 = -3;
/// On a subscription: MQSO_GROUP_SUB.
pub(crate) const GROUPED: i32 = -4;
/// On a queue: it was made for a subscription, and goes when that has gone.
pub(crate) const MANAGED: i32 = -5;
/// On a channel: an administrator has stopped it.
pub const CHANNEL_STOPPED: i32 = -6;
/// On a dynamic queue: the user who made it.
pub(crate) const CREATOR: i32 = -7;
/// On a subscription: the whole name of its user, of which SUBUSER holds 12 characters.
pub(crate) const SUBSCRIBER: i32 = -8;
/// On the queue manager: the clusters in which it is suspended.
pub(crate) const SUSPENDED_IN: i32 = -20;

/// A subscription's topic string, after that of its topic object.
pub fn full_topic(subscription: &Object) -> &str {
    match subscription.get(FULL_TOPIC) {
        Some(Value::Bytes(bytes)) => str::from_utf8(bytes).unwrap_or_default(),
        _ => "",
    }
}

pub(crate) fn expires_at(subscription: &Object) -> Time {
    match subscription.get(EXPIRES_AT) {
        Some(Value::Bytes(bytes)) => borsh::from_slice(bytes).unwrap_or(Time::NEVER),
        _ => Time::NEVER,
    }
}
