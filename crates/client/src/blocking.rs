//! The client for programs that are not asynchronous.

use bytes::Bytes;
use mqi::{CloseOptions, Descriptor, ObjectDescriptor, OpenOptions, PutOptions, Reason};
use tokio::runtime::{Builder, Runtime};

use crate::{Error, Get, Message, Queue, Target, Values, error::Failure};

/// A [`crate::Connection`] whose calls block. It starts no thread of its own to make them, and
/// must not be used from asynchronous code.
#[derive(Debug)]
pub struct Connection {
    inner: crate::Connection,
    runtime: Runtime,
}

impl Connection {
    /// See [`crate::Connection::connect`].
    pub fn connect(target: &Target, application_name: &str) -> Result<Self, Error> {
        Self::start(target, crate::Connection::connect(target, application_name))
    }

    /// See [`crate::Connection::connect_locally_as`].
    pub fn connect_locally_as(
        folder: &std::path::Path,
        application_name: &str,
        login: &crate::Login,
    ) -> Result<Self, Error> {
        let target = Target::Local { data_dir: folder.into() };
        Self::start(&target, crate::Connection::connect_locally_as(folder, application_name, login))
    }

    fn start(
        target: &Target,
        connect: impl Future<Output = Result<crate::Connection, Error>>,
    ) -> Result<Self, Error> {
        let runtime =
            (Builder::new_current_thread().enable_io().enable_time().build()).map_err(|error| {
                Failure::caused(Reason::RESOURCE_PROBLEM, error).of("MQCONN", target)
            })?;
        Ok(Self { inner: runtime.block_on(connect)?, runtime })
    }

    /// See [`crate::Connection::queue_manager`].
    pub fn queue_manager(&self) -> &str {
        self.inner.queue_manager()
    }

    /// See [`crate::Connection::message_bytes_max`].
    pub fn message_bytes_max(&self) -> usize {
        self.inner.message_bytes_max()
    }

    /// See [`crate::Connection::open`].
    pub fn open(&mut self, name: &str, options: OpenOptions) -> Result<Queue, Error> {
        self.runtime.block_on(self.inner.open(name, options))
    }

    /// See [`crate::Connection::open_object`].
    pub fn open_object(
        &mut self,
        object: ObjectDescriptor,
        options: OpenOptions,
    ) -> Result<Queue, Error> {
        self.runtime.block_on(self.inner.open_object(object, options))
    }

    /// See [`crate::Connection::subscribe`].
    pub fn subscribe(&mut self, topic: &str) -> Result<Queue, Error> {
        self.runtime.block_on(self.inner.subscribe(topic))
    }

    /// See [`crate::Connection::close`].
    pub fn close(&mut self, queue: Queue, options: CloseOptions) -> Result<(), Error> {
        self.runtime.block_on(self.inner.close(queue, options))
    }

    /// See [`crate::Connection::put`].
    pub fn put(
        &mut self,
        queue: &Queue,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        self.runtime.block_on(self.inner.put(queue, descriptor, options, data))
    }

    /// See [`crate::Connection::put1`].
    pub fn put1(
        &mut self,
        object: ObjectDescriptor,
        descriptor: &mut Descriptor,
        options: PutOptions,
        data: Bytes,
    ) -> Result<(), Error> {
        self.runtime.block_on(self.inner.put1(object, descriptor, options, data))
    }

    /// See [`crate::Connection::get`].
    pub fn get(&mut self, queue: &Queue, get: &Get) -> Result<Option<Message>, Error> {
        self.runtime.block_on(self.inner.get(queue, get))
    }

    /// See [`crate::Connection::inquire`].
    pub fn inquire(&mut self, queue: &Queue, selectors: &[i32]) -> Result<Values, Error> {
        self.runtime.block_on(self.inner.inquire(queue, selectors))
    }

    /// See [`crate::Connection::set`].
    pub fn set(&mut self, queue: &Queue, selectors: &[i32], values: Values) -> Result<(), Error> {
        self.runtime.block_on(self.inner.set(queue, selectors, values))
    }

    /// See [`crate::Connection::commit`].
    pub fn commit(&mut self) -> Result<(), Error> {
        self.runtime.block_on(self.inner.commit())
    }

    /// See [`crate::Connection::backout`].
    pub fn backout(&mut self) -> Result<(), Error> {
        self.runtime.block_on(self.inner.backout())
    }

    /// See [`crate::Connection::disconnect`].
    pub fn disconnect(self) -> Result<(), Error> {
        self.runtime.block_on(self.inner.disconnect())
    }
}
