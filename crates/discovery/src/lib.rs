//! How a client finds its queue manager.
//!
//! An [`Environment`] and the `mqclient.ini` that it leads to make a [`Configuration`]. [`find`]
//! then gives the [`Channel`]s to try for a queue manager's name, from `MQSERVER` or from a
//! channel table.

mod address;
mod channel;
mod configuration;
mod environment;
mod error;
mod load;
mod location;
mod search;
mod spelling;
mod table;

pub use address::{Address, AddressError, LocalAddress};
pub use channel::{Affinity, Channel, Reconnect, RevocationSource};
pub use configuration::{
    Balancing, Configuration, Delay, OutboundSni, PasswordProtection, RevocationChecks, Secret,
    Tcp, Tls,
};
pub use environment::Environment;
pub use error::Error;
pub use location::Location;
pub use search::{Found, find};
