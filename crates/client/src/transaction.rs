//! A unit of work that is backed out unless it is committed.

use std::{
    mem,
    ops::{Deref, DerefMut},
};

use crate::{Connection, Error, session::Chore};

/// The connection, with every send and receive in one unit of work. Dropping it backs that out.
///
/// A transaction begun within another, or within an XA branch, is part of it: committing the inner
/// one does nothing, and dropping it makes the outer one fail.
#[derive(Debug)]
#[must_use = "dropping a transaction backs it out"]
pub struct Transaction<'a> {
    connection: &'a mut Connection,
    scope: Scope,
}

/// What a transaction of either face has to remember.
#[derive(Debug)]
pub(crate) struct Scope {
    is_inner: bool,
    is_over: bool,
}

impl Connection {
    /// Begins a transaction.
    pub fn transaction(&mut self) -> Transaction<'_> {
        Transaction { scope: Scope::begin(self), connection: self }
    }
}

impl Transaction<'_> {
    /// Commits. After reason 2003 none of the work was done. If the error's
    /// [outcome is unknown](Error::is_outcome_unknown), either all of it was done or none.
    pub async fn commit(mut self) -> Result<(), Error> {
        self.scope.commit(self.connection).await
    }

    /// Commits gets alone, with no wait in which the caller could be dropped with their messages.
    pub(crate) async fn hand_over(mut self) -> Result<(), Error> {
        if !self.scope.is_inner {
            self.connection.raw.hand_over().await?;
        }
        self.scope.is_over = true;
        Ok(())
    }

    /// Backs out, and waits until that is done.
    pub async fn backout(mut self) -> Result<(), Error> {
        self.scope.backout(self.connection).await
    }
}

impl Scope {
    pub(crate) fn begin(connection: &mut Connection) -> Self {
        Self { is_inner: mem::replace(&mut connection.is_in_transaction, true), is_over: false }
    }

    pub(crate) async fn commit(&mut self, connection: &mut Connection) -> Result<(), Error> {
        if !self.is_inner {
            connection.commit().await?;
        }
        self.is_over = true;
        Ok(())
    }

    pub(crate) async fn backout(&mut self, connection: &mut Connection) -> Result<(), Error> {
        if !self.is_inner {
            connection.backout().await?;
            self.is_over = true;
        }
        Ok(())
    }

    pub(crate) fn end(&self, connection: &mut Connection) {
        connection.is_in_transaction = self.is_inner;
        if !self.is_over {
            connection.raw.defer(if self.is_inner { Chore::Spoil } else { Chore::Backout });
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.scope.end(self.connection);
    }
}

impl Deref for Transaction<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

impl DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection
    }
}
