//! A pool of connections that block.

use std::ops::{Deref, DerefMut};

use tokio::runtime::Handle;

use super::Connection;
use crate::{
    Error, PoolLimits, Settings,
    pool::Lease,
    runtime::{Runner, background},
};

/// See [`crate::Pool`].
#[derive(Clone, Debug)]
pub struct Pool {
    inner: crate::Pool,
    runtime: Handle,
}

/// See [`crate::Pooled`].
#[derive(Debug)]
pub struct Pooled {
    connection: Option<Connection>,
    lease: Lease,
}

impl Pool {
    /// See [`crate::Pool::open`].
    pub fn open(settings: Settings, limits: PoolLimits) -> Result<Self, Error> {
        let runtime = background(&settings)?;
        Ok(Self { inner: runtime.block_on(crate::Pool::open(settings, limits))?, runtime })
    }

    /// See [`crate::Pool::take`].
    pub fn take(&self) -> Result<Pooled, Error> {
        let (inner, lease) = self.runtime.block_on(self.inner.lease())?;
        Ok(Pooled {
            connection: Some(Connection {
                inner,
                runtime: Runner::Background(self.runtime.clone()),
            }),
            lease,
        })
    }

    /// See [`crate::Pool::idle`].
    pub fn idle(&self) -> usize {
        self.inner.idle()
    }

    /// See [`crate::Pool::close`].
    pub fn close(&self) {
        self.runtime.block_on(self.inner.close());
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        self.connection.take().into_iter().for_each(|it| self.lease.give_back(it.inner));
    }
}

impl Deref for Pooled {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("only dropping takes it")
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("only dropping takes it")
    }
}
