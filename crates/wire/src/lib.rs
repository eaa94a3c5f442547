//! The MQ channel protocol for both ends: bytes in, [`Frame`]s out, and back again.
//!
//! This crate opens no socket, reads no clock and keeps no state about queues. A connection has one
//! [`Decoder`] and one [`Encoder`]. Both start with the small limits that suit the exchange of
//! [`InitialData`], which [`negotiate`] answers for a server and a [`Proposal`] begins for a
//! client, and both are then told what was [`Agreed`].
//!
//! A reply mostly repeats its request, so one struct serves as both: a server edits the [`Verb`]
//! of a [`Call`] and sends it back with [`Frame::reply`].

mod call;
mod codes;
mod control;
mod decoder;
mod delivery;
mod encoder;
mod error;
mod frame;
mod header;
mod initial;
mod login;
mod negotiation;
mod reassembly;
pub mod transfer;
mod xa;

pub use call::{
    Call, Close, Reply, Stat, Verb,
    attributes::Attributes,
    connect::{Balancing, Connect, ConnectExtension},
    message::{Get, Put},
    open::{Open, OpenDefaults, Protection},
    spi::{Notify, Reserve, Spi, SpiOffer, SpiPut, SpiVerb},
    subscribe::{SpiSubscribe, Subscribe, SubscriptionExtension, SubscriptionRequest},
};
pub use control::{Action, ChannelStatus, SocketAction, StatusCode};
pub use decoder::Decoder;
pub use delivery::{
    AsyncMessage, MessageStatus, Notice, Notification, RequestFlags, RequestMessages, Selection,
};
pub use encoder::{Encoder, Outgoing};
pub use error::Error;
pub use frame::{Body, Frame};
pub use header::{Conversation, Flags, Kind};
pub use initial::{
    Capabilities1, Capabilities2, Capabilities3, Errors1, Errors2, InitialData, Product,
};
pub use login::{Credentials, Secret, UserId};
pub use negotiation::{
    Agreed, LEVEL_MAX,
    client::{Proposal, Verdict},
    server::{Answer, Passwords, Refusal, Terms, negotiate},
};
pub use reassembly::Arriving;
pub use xa::{BranchVerb, XaCall, XaFlags, XaReply, XaResult, XaVerb};
