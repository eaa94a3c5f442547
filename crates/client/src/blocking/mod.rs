//! The client for programs that are not asynchronous.
//!
//! One thread reads the sockets of all blocking connections, and answers their heartbeats.

use std::path::Path;

use bytes::Bytes;
use mqi::{CloseOptions, Descriptor, ObjectDescriptor, OpenOptions, PutOptions, Reason};
use tokio::runtime::Handle;

use crate::{
    Details, Error, Get, Login, Message, Queue, Settings, Subscription, Target, Values,
    error::Failure,
    runtime::{background, blocking_calls},
};

/// A [`crate::Connection`] whose calls block. It must not be used from asynchronous code.
#[derive(Debug)]
pub struct Connection {
    inner: crate::Connection,
    runtime: Handle,
}

impl Connection {
    /// See [`crate::Connection::connect`].
    pub fn connect(target: &Target, application_name: &str) -> Result<Self, Error> {
        Settings::from(target).application_name(application_name).connect_blocking()
    }

    /// See [`crate::Connection::connect_locally_as`].
    pub fn connect_locally_as(
        folder: &Path,
        application_name: &str,
        login: &Login,
    ) -> Result<Self, Error> {
        Settings::local(folder)
            .application_name(application_name)
            .login(login.clone())
            .connect_blocking()
    }

    pub(crate) fn establish(settings: &Settings) -> Result<Self, Error> {
        let runtime = runtime(settings)?;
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
        fn get(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error>;
        fn inquire(&mut self, queue: &Queue, selectors: &[i32]) -> Result<Values, Error>;
        fn set(&mut self, queue: &Queue, selectors: &[i32], values: Values) -> Result<(), Error>;
        fn commit(&mut self) -> Result<(), Error>;
        fn backout(&mut self) -> Result<(), Error>;
    }

    /// See [`crate::Connection::disconnect`].
    pub fn disconnect(self) -> Result<(), Error> {
        self.runtime.block_on(self.inner.disconnect())
    }
}

pub(crate) fn runtime(settings: &Settings) -> Result<Handle, Error> {
    background().map_err(|it| Failure::caused(Reason::RESOURCE_PROBLEM, it).of("MQCONN", settings))
}
