//! All that touches the application's memory or calls its code.
//!
//! The rest of the crate is safe on one assumption, which is the MQI's contract: a pointer that the
//! application gives is null, or leads to as much memory as the call's other arguments say.

#![allow(unsafe_code, reason = "this is the boundary with C")]

mod callback;
mod exports;
pub(crate) mod layouts;
mod memory;
mod structure;

pub(crate) use callback::Function;
pub(crate) use memory::{Buffer, Ptr};
pub(crate) use structure::Structure;
