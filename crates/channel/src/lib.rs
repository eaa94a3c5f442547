//! The two ends of a channel between queue managers, which move each message exactly once.
//!
//! ```text
//! Sender                                        Receiver
//! Resync(last committed, in doubt)          ->  shuts out any earlier socket
//!                                           <-  Resync(last committed)
//! gets a batch: Message, Message, ...       ->  puts each, uncommitted
//! logs the batch as in doubt, then Confirm  ->  logs the commit with the batch's id, then
//! commits                                   <-  Confirmed
//! ```
//!
//! The next batch is sent while one is being confirmed, and is put in doubt by the same write that
//! commits the one before. So a batch costs each end one write, and only one is ever in doubt.
//!
//! An [`End`] opens no socket and reads no clock. It is given flows and the time, and leaves flows
//! in its [`Session`], each with the point in the log that must be durable before it is sent.

mod disagreement;
mod ending;
mod outbound;
mod receiver;
mod sender;
mod session;

use std::time::Duration;

use engine::{ConnectionId, Engine, GetRequest, Got, Hobj, Principal, Time};
use mqi::Reason;
use wire::transfer::Flow;

pub use disagreement::Disagreement;
pub use ending::{Ending, Outlook};
pub use outbound::transmission_queue;
pub use receiver::Receiver;
pub use sender::Sender;
pub use session::{Progress, Session, own_offer};

/// The queue manager that an end belongs to.
pub trait Host {
    /// Runs `call` with the engine locked.
    fn call<T>(&self, call: impl FnOnce(&mut Engine, Time) -> T) -> T;

    /// Makes a get, reading whatever it needs from the disk.
    fn get(
        &self,
        connection: ConnectionId,
        hobj: Hobj,
        request: &GetRequest,
    ) -> Result<Got, Reason>;

    /// A user that a message names, with its groups.
    fn principal(&self, user: &str) -> Principal;

    /// Writes a line in the error log.
    fn log(&self, id: &str, text: &str);
}

/// One end of a channel, on one socket. `now` counts from any moment, and never goes back.
///
/// After an [`Ending`], the flows that are left are to be sent, and the connection abandoned.
pub trait End {
    /// What it has to send, and what it has done.
    fn session(&mut self) -> &mut Session;

    /// Whether it can take another flow now.
    fn is_listening(&self) -> bool;

    /// Takes a flow from the partner.
    fn receive(&mut self, host: &impl Host, now: Duration, flow: Flow) -> Result<(), Ending>;

    /// Does what it can, and returns the time by which to call again. It must also be called after
    /// any flow is received or sent, and when the engine wakes its connection.
    fn advance(&mut self, host: &impl Host, now: Duration) -> Result<Duration, Ending>;

    /// Asks it to end with nothing in doubt.
    fn stop(&mut self, host: &impl Host, now: Duration);
}
