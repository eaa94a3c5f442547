//! The calls that applications and administrators make.
//!
//! Each checks everything first and then records its change, so a call that fails changes nothing.

mod attributes;
mod close;
mod connect;
mod context;
mod define;
mod get;
mod get_options;
mod open;
mod put;
mod syncpoint;
mod wait;

pub use attributes::Inquired;
pub use get::{Delivery, GetRequest, Got, Need};
pub use open::{OpenRequest, Opened};
pub use put::{PutRequest, Sent};
pub use wait::Wakeup;

/// Whether more than one of a word's bits is set.
fn several(bits: i32) -> bool {
    bits.count_ones() > 1
}
