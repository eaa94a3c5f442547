//! Tests of what this crate does to the data of messages.

mod code_pages;
mod conversion;
mod headers;
mod properties;
mod sample;
mod views;
