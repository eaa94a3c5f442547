//! Raft's log, vote and snapshots, kept in a store.

mod checkpoints;
mod entries;
mod follower;
mod log;
mod opening;
mod scrub;
mod unwrapper;

pub(crate) use checkpoints::{Checkpoints, Piece};
pub(crate) use follower::{Copy, Follower, Seat};
pub(crate) use log::Log;
pub(crate) use opening::Opening;
pub(crate) use scrub::{Health, scrub};
pub use unwrapper::{Unwrapper, unwrap_state};
