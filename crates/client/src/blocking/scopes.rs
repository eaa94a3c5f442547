//! Transactions, XA branches and series of messages, for a connection that blocks.

use std::ops::{Deref, DerefMut};

use mqi::Xid;

use super::Connection;
use crate::{Error, Get, Message, Queue, runtime::Runner, transaction::Scope};

/// See [`crate::Transaction`].
#[derive(Debug)]
#[must_use = "dropping a transaction backs it out"]
pub struct Transaction<'a> {
    connection: &'a mut Connection,
    scope: Scope,
}

/// See [`crate::Branch`].
#[derive(Debug)]
#[must_use = "dropping a branch rolls it back"]
pub struct Branch<'a> {
    connection: &'a mut Connection,
    xid: Option<Xid>,
}

/// [`crate::Messages`] as an iterator.
#[derive(Debug)]
#[must_use]
pub struct Messages<'a> {
    inner: crate::Messages<'a>,
    runtime: &'a Runner,
}

impl Connection {
    /// See [`crate::Connection::transaction`].
    pub fn transaction(&mut self) -> Transaction<'_> {
        Transaction { scope: Scope::begin(&mut self.inner), connection: self }
    }

    /// See [`crate::Connection::xa_start`].
    pub fn xa_start(&mut self, xid: &Xid) -> Result<Branch<'_>, Error> {
        self.runtime.block_on(self.inner.start_branch(xid))?;
        Ok(Branch { connection: self, xid: Some(xid.clone()) })
    }

    /// See [`crate::Connection::messages`].
    pub fn messages<'a>(&'a mut self, queue: &'a Queue, get: Get) -> Messages<'a> {
        Messages { inner: self.inner.messages(queue, get), runtime: &self.runtime }
    }

    /// See [`crate::Connection::browse`].
    pub fn browse<'a>(&'a mut self, queue: &'a Queue, get: Get) -> Messages<'a> {
        Messages { inner: self.inner.browse(queue, get), runtime: &self.runtime }
    }

    /// With no thread in the background, nobody else would before the next call.
    fn do_chores(&self) {
        if let Runner::Caller(runtime) = &self.runtime {
            runtime.block_on(self.inner.raw.do_chores());
        }
    }
}

impl Transaction<'_> {
    /// See [`crate::Transaction::commit`].
    pub fn commit(mut self) -> Result<(), Error> {
        self.connection.runtime.block_on(self.scope.commit(&mut self.connection.inner))
    }

    /// See [`crate::Transaction::backout`].
    pub fn backout(mut self) -> Result<(), Error> {
        self.connection.runtime.block_on(self.scope.backout(&mut self.connection.inner))
    }
}

impl Branch<'_> {
    /// See [`crate::Branch::end`].
    pub fn end(mut self) -> Result<(), Error> {
        self.connection.runtime.block_on(self.connection.inner.end_branch(&mut self.xid))
    }
}

impl Iterator for Messages<'_> {
    type Item = Result<Message, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let message = self.runtime.block_on(self.inner.next());
        self.runtime.block_on(self.inner.connection.raw.await_acknowledgement());
        message
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.scope.end(&mut self.connection.inner);
        self.connection.do_chores();
    }
}

impl Drop for Branch<'_> {
    fn drop(&mut self) {
        self.connection.inner.leave_branch(self.xid.take());
        self.connection.do_chores();
    }
}

macro_rules! lends_its_connection {
    ($($type:ident),+) => {$(
        impl Deref for $type<'_> {
            type Target = Connection;

            fn deref(&self) -> &Connection {
                self.connection
            }
        }

        impl DerefMut for $type<'_> {
            fn deref_mut(&mut self) -> &mut Connection {
                self.connection
            }
        }
    )+};
}

lends_its_connection!(Transaction, Branch);
