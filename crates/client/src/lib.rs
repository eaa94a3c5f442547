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

mod arguments;
pub mod blocking;
mod connection;
mod error;
mod link;
pub mod local;
mod login;
mod target;

pub use arguments::{Get, Message, Queue, Values, Wait};
pub use connection::Connection;
pub use error::Error;
pub use login::Login;
pub use target::Target;
