//! Publish/subscribe.
//!
//! A subscription is an object like any other, and is logged if it is durable. A publication is
//! one put for each subscriber, all in one unit of work. Retained publications are messages on a
//! queue of their own. So the log needs nothing here but its ordinary records.

mod clustered;
mod lifetime;
mod pattern;
mod publish;
mod retained;
mod subscriptions;
mod topics;
mod tree;

pub(crate) use clustered::Proxies;
pub(crate) use lifetime::TEMPLATE;
pub(crate) use pattern::{Pattern, wildcard_match};
pub(crate) use retained::RETAINED_QUEUE;
pub(crate) use subscriptions::{Subscription, Subscriptions, subscription_id};
pub(crate) use topics::{BASE_TOPIC, Topics, ancestors, place};
