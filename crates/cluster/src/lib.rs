//! What the members of a cluster tell each other, and what each decides from it.
//!
//! | Value | Decides |
//! |---|---|
//! | [`Repository`] | What one member knows of one cluster, and whom it tells |
//! | [`Workload`] | Which instance of a queue gets the next message |
//! | [`Balancer`] | Which applications of a uniform cluster move, and where |
//!
//! This crate knows no queues, sockets or clocks. Times are milliseconds since the Unix epoch.

mod advert;
mod balancer;
mod letter;
mod repository;
mod workload;

pub use advert::{Advert, Body, Key, Owner, Receiver, Subject, advertised};
pub use balancer::{Balancer, Census, Headcount, Instance, Load, Order, Round};
pub use letter::{Content, Letter, Unreadable};
pub use repository::{
    ANSWER_MS, Addressee, Answer, Change, Declaration, LETTER_LIFE_MS, Member, Output,
    QUESTION_LIFE_MS, Repository,
};
pub use workload::{Candidate, Preferences, Workload};
