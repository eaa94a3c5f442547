//! The calls that applications and administrators make.
//!
//! Each checks everything first and then records its change, so a call that fails changes nothing.

mod attributes;
mod browse;
mod close;
mod connect;
mod context;
mod define;
mod delivery;
mod get;
mod get_options;
mod open;
mod order;
mod put;
mod subscribe;
mod subscribe_request;
mod syncpoint;
mod take;
mod wait;
mod xa;

pub(crate) use attributes::COMMAND_LEVEL;
pub use attributes::Inquired;
pub(crate) use browse::Cursor;
pub(crate) use define::stamp;
pub use delivery::Delivery;
pub use get::{GetRequest, Got};
pub(crate) use get_options::BROWSE;
pub use open::{Defaults, OpenRequest, Opened};
pub(crate) use order::Orders;
pub use put::{PutRequest, Sent};
pub use subscribe::Subscribed;
pub use subscribe_request::SubscribeRequest;
pub use wait::Wakeup;
pub(crate) use xa::{Branch, Stage};
pub use xa::{InDoubt, XaEnd, XaError, XaStart};

/// Whether more than one of a word's bits is set.
fn several(bits: i32) -> bool {
    bits.count_ones() > 1
}
