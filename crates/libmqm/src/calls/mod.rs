//! The MQI's calls. Each copies its structures in, does its work, and copies them out.

#![allow(clippy::too_many_arguments, reason = "the parameters are those of the MQI")]

pub(crate) mod attributes;
pub(crate) mod callbacks;
pub(crate) mod connection;
pub(crate) mod fields;
pub(crate) mod get;
pub(crate) mod handles;
pub(crate) mod objects;
pub(crate) mod properties;
pub(crate) mod put;
mod records;
mod strings;
pub(crate) mod topics;
