//! The Rust client. It speaks the same protocol to a queue manager on this machine as to one
//! across a network, and knows nothing of the engine.
//!
//! [`Connection`] is asynchronous and runs on tokio; [`blocking::Connection`] has the same calls.
//!
//! ```no_run
//! use client::{Get, Target, blocking::Connection};
//! use mqi::{Descriptor, OpenOptions, PutOptions};
//!
//! let target = Target::Tcp {
//!     address: "localhost:1414".into(),
//!     channel: "DEV.APP.SVRCONN".into(),
//!     queue_manager: "QM1".into(),
//! };
//! let mut connection = Connection::connect(&target, "example")?;
//! let queue = connection.open("DEV.QUEUE.1", OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED)?;
//! connection.put(&queue, &mut Descriptor::default(), PutOptions::SYNCPOINT, "Hello".into())?;
//! connection.commit()?;
//! while let Some(message) = connection.get(&queue, &Get::default())? {
//!     println!("{:?}", message.data);
//! }
//! connection.disconnect()?;
//! # Ok::<(), client::Error>(())
//! ```

pub mod blocking;
mod connection;
mod details;
mod error;
mod event;
mod get;
mod link;
pub mod local;
mod login;
mod message;
mod queue;
pub mod raw;
mod retry;
mod route;
mod runtime;
mod session;
mod settings;
mod target;
mod topics;
mod wait;

pub use connection::Connection;
pub use details::Details;
pub use discovery::{self, OutboundSni, PasswordProtection, RevocationChecks};
pub use error::Error;
pub use event::Event;
pub use get::Get;
pub use login::Login;
pub use message::Message;
pub use mqi;
pub use queue::{Queue, Values};
pub use retry::Retry;
pub use settings::{Reconnect, Settings};
pub use target::Target;
pub use tls::Strictness;
pub use topics::Subscription;
pub use wait::Wait;
