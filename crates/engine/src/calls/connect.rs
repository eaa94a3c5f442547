//! MQCONN and MQDISC, and the end of the queue manager.

use std::sync::Arc;

use mqi::{CloseOptions, Id, Name, Reason, Status, consts::*};

use crate::{ConnectionId, Engine, Hobj, Identity, Lsn, Rights, Time, connection::Connection};

impl Engine {
    /// MQCONN. A name that is blank or starts with `*` is not checked.
    pub fn connect(&mut self, name: &Name, identity: Identity) -> Result<ConnectionId, Reason> {
        if !self.catalog.is_here(name) && name.0[0] != b'*' {
            return Err(Reason::Q_MGR_NAME_ERROR);
        }
        // An administrator must still be able to see who is keeping the queue manager up.
        if self.quiescing && !identity.administrator {
            return Err(Reason::Q_MGR_QUIESCING);
        }
        let identity = Arc::new(identity);
        self.demand(&identity, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_CONNECT]))?;
        let connection = Connection::new(self.new_connection_id(), identity);
        Ok(ConnectionId(self.connections.insert(connection)))
    }

    /// The id that applications know a connection by.
    pub fn connection_id(&self, connection: ConnectionId) -> Id {
        self.connections[connection.0].id
    }

    /// MQDISC, which commits. Returns what to answer, and what must be durable first.
    pub fn disconnect(&mut self, now: Time, connection: ConnectionId) -> (Status, Lsn) {
        self.withdraw(connection);
        self.leave_branches(now, connection);
        let status = self.commit(now, connection);
        (status, self.abandon(now, connection))
    }

    /// Ends a connection whose application has gone, backing out its work.
    pub fn abandon(&mut self, now: Time, connection: ConnectionId) -> Lsn {
        self.withdraw(connection);
        self.leave_branches(now, connection);
        self.backout(now, connection);
        let handles = self.connections[connection.0].handles.iter();
        for hobj in handles.map(|(slot, _)| Hobj::of_slot(slot)).collect::<Vec<_>>() {
            // It fails only for a handle that went with its companion.
            _ = self.close(now, connection, hobj, CloseOptions::empty());
        }
        self.leave_line(connection);
        let gate = self.gate(connection);
        self.connections.remove(connection.0);
        gate
    }

    /// Refuses new connections, and from now on fails calls that have FAIL_IF_QUIESCING.
    pub fn quiesce(&mut self, now: Time) {
        self.quiescing = true;
        for queue in self.queues.keys().copied().collect::<Vec<_>>() {
            self.retry_waiters(now, queue);
        }
        self.settle(now);
    }

    /// From now on fails one connection's calls that have FAIL_IF_QUIESCING. It must have no get
    /// waiting.
    pub fn quiesce_connection(&mut self, connection: ConnectionId) {
        self.connections[connection.0].quiescing = true;
    }

    pub(super) fn check_quiescing(
        &self,
        connection: ConnectionId,
        fail_if_quiescing: bool,
    ) -> Result<(), Reason> {
        match fail_if_quiescing {
            true if self.quiescing => Err(Reason::Q_MGR_QUIESCING),
            true if self.connections[connection.0].quiescing => Err(Reason::CONNECTION_QUIESCING),
            _ => Ok(()),
        }
    }
}
