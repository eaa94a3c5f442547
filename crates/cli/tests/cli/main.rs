//! The `quaymaster` program, as real processes. Each test has a data root of its own.

mod control;
mod dev;
mod messages;
mod runmqsc;
mod sandbox;
