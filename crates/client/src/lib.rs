//! The Rust client. It speaks the same protocol to a queue manager on this machine as to one
//! across a network, and knows nothing of the engine.
//!
//! [`Settings`] make a [`Connection`], which runs on tokio, or a [`blocking::Connection`] with the
//! same calls. Beneath both, [`raw`] is the MQI with every field.
//!
//! ```no_run
//! use client::{Get, Outgoing, Settings, mqi::OpenOptions};
//!
//! let settings = Settings::hosts("localhost(1414)").channel("DEV.APP.SVRCONN");
//! let mut connection = settings.connect_blocking()?;
//! let queue = connection.open("DEV.QUEUE.1", OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED)?;
//!
//! let mut transaction = connection.transaction();
//! transaction.send(&queue, &Outgoing::text("Hello").property("colour", "green"))?;
//! transaction.commit()?;
//!
//! for message in connection.messages(&queue, Get::default()) {
//!     println!("{}", message?.text()?);
//! }
//! connection.disconnect()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod blocking;
mod commands;
mod connection;
mod details;
mod error;
mod event;
mod get;
mod link;
pub mod local;
mod login;
mod message;
mod outgoing;
mod pool;
mod property;
mod queue;
pub mod raw;
mod receiving;
mod retry;
mod route;
mod runtime;
mod sending;
mod session;
mod settings;
mod target;
mod topics;
mod transaction;
mod wait;
mod xa;

pub use connection::Connection;
pub use details::Details;
pub use discovery::{self, OutboundSni, PasswordProtection, RevocationChecks};
pub use error::Error;
pub use event::Event;
pub use get::Get;
pub use login::Login;
pub use message::Message;
pub use mqi;
pub use outgoing::Outgoing;
pub use pool::{Pool, PoolLimits, Pooled};
pub use property::Property;
pub use queue::{Queue, Values};
pub use receiving::Messages;
pub use retry::Retry;
pub use settings::{Reconnect, Settings};
pub use target::Target;
pub use tls::Strictness;
pub use topics::Subscription;
pub use transaction::Transaction;
pub use wait::Wait;
pub use xa::{Branch, Vote};
