//! The real engine and store, on a simulated disk that loses power, fails and flips bits.
//!
//! Seeded applications put, get, publish and commit, locally and by XA. A ledger notes what each
//! was told and when. After every fault the queue manager recovers, and must hold exactly what the
//! ledger allows. A seed repeats a run.

mod applications;
pub mod channels;
pub mod group;
mod ledger;
mod machine;
mod scenarios;

pub use scenarios::{Failure, Tally, at_every_io, at_random};
