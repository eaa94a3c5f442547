//! The client for programs that are not asynchronous.
//!
//! One thread serves all the blocking connections that have work between calls: heartbeats,
//! reconnection or events. A local connection with no listener for events needs none.

mod pool;
mod scopes;

use bytes::Bytes;
use mqi::{CloseOptions, Descriptor, Id, ObjectDescriptor, OpenOptions, PutOptions, Xid, pcf};

pub use self::{
    pool::{Pool, Pooled},
    scopes::{Branch, Messages, Transaction},
};
use crate::{
    Details, Error, Get, Message, Outgoing, Queue, Settings, Subscription, Target, Values, Vote,
    Wait,
    runtime::{Runner, blocking_calls},
};

/// A [`crate::Connection`] whose calls block. It must not be used from asynchronous code.
#[derive(Debug)]
pub struct Connection {
    inner: crate::Connection,
    runtime: Runner,
}

impl Connection {
    /// See [`crate::Connection::connect`].
    pub fn connect(target: &Target, application_name: &str) -> Result<Self, Error> {
        Settings::from(target).application_name(application_name).connect_blocking()
    }

    pub(crate) fn establish(settings: &Settings) -> Result<Self, Error> {
        let runtime = Runner::of(settings)?;
        Ok(Self { inner: runtime.block_on(settings.connect())?, runtime })
    }

    /// See [`crate::Connection::queue_manager`].
    pub fn queue_manager(&self) -> &str {
        self.inner.queue_manager()
    }

    /// See [`crate::Connection::message_bytes_max`].
    pub fn message_bytes_max(&self) -> usize {
        self.inner.message_bytes_max()
    }

    /// See [`crate::Connection::details`].
    pub fn details(&self) -> Details {
        self.inner.details()
    }

    blocking_calls! {
        "crate::Connection",
        fn open(&mut self, name: &str, options: OpenOptions) -> Result<Queue, Error>;
        fn open_object(&mut self, object: ObjectDescriptor, options: OpenOptions)
            -> Result<Queue, Error>;
        fn subscribe(&mut self, topic: &str) -> Result<Queue, Error>;
        fn subscribe_with(&mut self, subscription: Subscription) -> Result<Queue, Error>;
        fn close(&mut self, queue: Queue, options: CloseOptions) -> Result<(), Error>;
        fn put(
            &mut self, queue: &Queue, descriptor: &mut Descriptor, options: PutOptions, data: Bytes
        ) -> Result<(), Error>;
        fn put1(
            &mut self, object: ObjectDescriptor, descriptor: &mut Descriptor, options: PutOptions,
            data: Bytes
        ) -> Result<(), Error>;
        fn inquire(&mut self, queue: &Queue, selectors: &[i32]) -> Result<Values, Error>;
        fn set(&mut self, queue: &Queue, selectors: &[i32], values: Values) -> Result<(), Error>;
        fn commit(&mut self) -> Result<(), Error>;
        fn backout(&mut self) -> Result<(), Error>;
        fn send(&mut self, queue: &Queue, message: &Outgoing) -> Result<Id, Error>;
        fn send_to(&mut self, queue: &str, message: &Outgoing) -> Result<Id, Error>;
        fn send_group(&mut self, queue: &Queue, messages: &[Outgoing]) -> Result<Id, Error>;
        fn publish(&mut self, topic: &str, message: &Outgoing) -> Result<(), Error>;
        fn reply(&mut self, request: &Message, reply: Outgoing) -> Result<Id, Error>;
        fn confirm(&mut self) -> Result<(), Error>;
        fn command(&mut self, command: &pcf::Message) -> Result<Vec<pcf::Message>, Error>;
        fn mqsc(&mut self, command: &str) -> Result<String, Error>;
        fn xa_prepare(&mut self, xid: &Xid) -> Result<Vote, Error>;
        fn xa_commit(&mut self, xid: &Xid) -> Result<(), Error>;
        fn xa_commit_one_phase(&mut self, xid: &Xid) -> Result<(), Error>;
        fn xa_rollback(&mut self, xid: &Xid) -> Result<(), Error>;
        fn xa_forget(&mut self, xid: &Xid) -> Result<(), Error>;
        fn xa_recover(&mut self) -> Result<Vec<Xid>, Error>;
    }

    /// See [`crate::Connection::get`]. This one cannot be dropped, so it is a bare MQGET: outside
    /// syncpoint, a break loses a message that is on its way.
    pub fn get(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        self.runtime.block_on(self.inner.get_bare(queue, get))
    }

    /// See [`crate::Connection::receive_group`].
    pub fn receive_group(&mut self, queue: &Queue, wait: Wait) -> Result<Vec<Message>, Error> {
        let group = self.runtime.block_on(self.inner.receive_group(queue, wait))?;
        self.runtime.block_on(self.inner.raw.await_acknowledgement());
        Ok(group)
    }

    /// See [`crate::Connection::receive`].
    pub fn receive(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        // A call that blocks cannot be abandoned, so its message need not be announced first.
        let get = self.inner.for_receiving(get);
        let message = self.runtime.block_on(self.inner.get(queue, &get))?;
        self.runtime.block_on(self.inner.raw.await_acknowledgement());
        Ok(message)
    }

    /// See [`crate::Connection::disconnect`].
    pub fn disconnect(self) -> Result<(), Error> {
        self.runtime.block_on(self.inner.disconnect())
    }
}
