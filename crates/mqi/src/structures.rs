//! The public structures of the MQI calls, in the 32-bit form in which they travel.
//!
//! Fields have IBM's names and initial values. Pointers, offsets and record counts are not fields:
//! they follow from the strings and records that a structure holds.

mod message;
mod object;
mod put;
mod status;
mod subscription;
mod variable;
mod xid;

pub use message::GetMessageOptions;
pub use object::{ObjectDescriptor, ObjectRecord, ResponseRecord};
pub use put::{PutMessageOptions, PutRecord};
pub use status::StatusReport;
pub use subscription::{SubscriptionDescriptor, SubscriptionRequestOptions};
pub use variable::VariableString;
pub use xid::Xid;
