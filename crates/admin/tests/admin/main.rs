//! Administration commands against a real engine.

mod events;
mod harness;
mod hints;
mod properties;
mod requests;
mod scripts;
mod transcripts;
