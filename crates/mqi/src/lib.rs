//! The vocabulary of the Message Queue Interface: descriptors, options, reason codes and text.
//!
//! This crate knows nothing of sockets, disks or queues.

mod chars;
pub mod charset;
mod code_page;
pub mod codec;
mod convert;
mod descriptor;
pub mod headers;
mod id;
mod options;
pub mod pcf;
pub mod properties;
mod reason;
mod structures;
pub mod symbols;

pub use chars::{Chars, Format, Name};
pub use convert::convert;
pub use descriptor::Descriptor;
pub use id::{Id, Token};
pub use options::{
    CloseOptions, GetOptions, MatchOptions, MessageFlags, OpenOptions, PutOptions, SubscribeOptions,
};
pub use reason::{Completion, Reason, Status};
pub use structures::{
    GetMessageOptions, ObjectDescriptor, ObjectRecord, PutMessageOptions, PutRecord,
    ResponseRecord, StatusReport, SubscriptionDescriptor, SubscriptionRequestOptions,
    VariableString, Xid,
};

/// Every public MQI and PCF constant, under its usual name.
#[allow(missing_docs, non_upper_case_globals)]
pub mod consts {
    include!(concat!(env!("OUT_DIR"), "/consts.rs"));
}

/// The most data that one message can hold.
pub const MESSAGE_BYTES_MAX: usize = 104_857_600;
