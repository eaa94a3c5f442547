//! Object types, their definitions, and the one table that describes every attribute.
//!
//! This crate knows no command syntax. An attribute is identified by its PCF parameter id, which
//! is also its MQINQ selector.

mod address;
mod attribute;
mod cipher;
pub mod extensions;
mod kind;
mod object;
mod peer_name;
mod table;

pub use address::AddressPattern;
pub use attribute::{Access, Attribute, Content, Invalid, Shape, Value};
pub use cipher::{CipherError, CipherSpec, Ciphers, Protocol};
pub use kind::{Kind, Namespace};
pub use object::{Object, is_valid_name};
pub use peer_name::PeerName;
pub use table::attributes_of;
