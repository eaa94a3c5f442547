//! Administration commands against a real engine.

mod harness;
mod hints;
mod properties;
mod requests;
mod scripts;
mod transcripts;
