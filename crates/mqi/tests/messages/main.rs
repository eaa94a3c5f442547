//! Tests of what this crate does to the data of messages.

mod headers;
mod properties;
mod sample;
mod views;
