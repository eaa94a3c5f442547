//! Administration commands against a real engine.

mod harness;
mod properties;
mod requests;
mod scripts;
mod transcripts;
