//! The JSON form of MQSC, which IBM's REST API calls `runCommandJSON`.
//!
//! A request is written out as MQSC, so the two forms accept the same commands and refuse with the
//! same words.

mod read;
mod write;

pub use read::mqsc;
pub use write::{objects, row, schema};
