//! The engine's tests, on virtual time and a disk in memory.

mod attributes;
mod browsing;
mod context;
mod delaying;
mod depth;
mod durability;
mod getting;
mod grouping;
mod mixing;
mod model;
mod opening;
mod publishing;
mod putting;
mod redelivering;
mod reporting;
mod retaining;
mod rig;
mod selecting;
mod steps;
mod streaming;
mod subscribing;
mod topics;
mod triggering;
mod waiting;
mod xa;
