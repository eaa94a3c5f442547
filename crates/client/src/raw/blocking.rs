//! The MQI's calls, for threads.

use mqi::{
    CloseOptions, ObjectDescriptor, OpenOptions, Status, StatusReport, SubscriptionDescriptor,
    SubscriptionRequestOptions,
};

use super::{
    Arrival, AsyncConnection, Attributes, Get, Handle, Interrupter, Opened, Put, Subscribed,
    XaCall, XaReply,
};
use crate::{
    Details, Error, Settings, Wait,
    runtime::{Runner, blocking_calls},
};

/// An [`AsyncConnection`] whose calls block. It must not be used from asynchronous code.
#[derive(Debug)]
pub struct Connection {
    inner: AsyncConnection,
    runtime: Runner,
}

impl Connection {
    /// See [`AsyncConnection::connect`].
    pub fn connect(settings: &Settings) -> Result<Self, Error> {
        let runtime = Runner::of(settings)?;
        Ok(Self { inner: runtime.block_on(AsyncConnection::connect(settings))?, runtime })
    }

    /// See [`AsyncConnection::details`].
    pub fn details(&self) -> Details {
        self.inner.details()
    }

    blocking_calls! {
        "AsyncConnection",
        fn open(&self, object: &mut ObjectDescriptor, options: OpenOptions)
            -> Result<Opened, Error>;
        fn close(&self, handle: Handle, options: CloseOptions) -> Result<Status, Error>;
        fn put(&self, handle: Handle, put: &mut Put) -> Result<Status, Error>;
        fn put1(&self, object: &mut ObjectDescriptor, put: &mut Put) -> Result<Status, Error>;
        fn get(&self, handle: Handle, get: &mut Get) -> Result<Status, Error>;
        fn get_any(&self, gets: &mut [(Handle, Get)], wait: Wait, interrupter: &Interrupter)
            -> Result<Arrival, Error>;
        fn inquire(&self, handle: Handle, attributes: &mut Attributes) -> Result<Status, Error>;
        fn set(&self, handle: Handle, attributes: &Attributes) -> Result<Status, Error>;
        fn subscribe(&self, descriptor: &mut SubscriptionDescriptor, destination: Option<Handle>)
            -> Result<Subscribed, Error>;
        fn request_publications(
            &self, subscription: Handle, action: i32, options: &mut SubscriptionRequestOptions
        ) -> Result<Status, Error>;
        fn stat(&self, status_type: i32, report: &mut StatusReport) -> Result<Status, Error>;
        fn commit(&self) -> Result<Status, Error>;
        fn backout(&self) -> Result<Status, Error>;
        fn xa(&self, call: XaCall) -> Result<XaReply, Error>;
        fn disconnect(&self) -> Result<Status, Error>;
    }
}
