//! MQCONN and MQDISC, and the end of the queue manager.

use std::sync::Arc;

use mqi::{CloseOptions, Id, Name, Reason, Status, consts::*};

use crate::{
    ConnectionId, Engine, Hobj, Identity, Lsn, Rights, Time,
    connection::Connection,
    monitoring::{Deed, Disconnection},
};

impl Engine {
    /// MQCONN. A name that is blank or starts with `*` is not checked.
    pub fn connect(
        &mut self,
        now: Time,
        name: &Name,
        identity: Identity,
    ) -> Result<ConnectionId, Reason> {
        let identity = Arc::new(identity);
        self.check_connect(name, &identity).inspect_err(|&reason| {
            self.count_overall(Deed::ConnectFailed);
            if reason == Reason::NOT_AUTHORIZED {
                self.report_turned_away(now, &identity, MQRQ_CONN_NOT_AUTHORIZED);
            }
        })?;
        let connection = Connection::new(now, self.new_connection_id(), identity);
        let connection = ConnectionId(self.connections.insert(connection));
        self.count_overall(Deed::Connected(self.connections.len()));
        self.open_account(now, connection);
        Ok(connection)
    }

    fn check_connect(&mut self, name: &Name, identity: &Arc<Identity>) -> Result<(), Reason> {
        if !self.catalog.is_here(name) && name.0[0] != b'*' {
            return Err(Reason::Q_MGR_NAME_ERROR);
        }
        // An administrator must still be able to see who is keeping the queue manager up.
        if self.quiescing && !identity.administrator {
            return Err(Reason::Q_MGR_QUIESCING);
        }
        self.demand(identity, MQOT_Q_MGR, "", Rights::of(&[MQAUTH_CONNECT]))
    }

    /// The id that applications know a connection by.
    pub fn connection_id(&self, connection: ConnectionId) -> Id {
        self.connections[connection.0].id
    }

    /// MQDISC, which commits. Returns what to answer, and what must be durable first.
    pub fn disconnect(&mut self, now: Time, connection: ConnectionId) -> (Status, Lsn) {
        self.withdraw(connection);
        self.leave_branches(now, connection);
        let status = self.commit_work(now, connection);
        (status, self.end_connection(now, connection, Disconnection::Normal))
    }

    /// Ends a connection whose application has gone, backing out its work.
    pub fn abandon(&mut self, now: Time, connection: ConnectionId) -> Lsn {
        let how = match self.is_stopping() {
            true => Disconnection::QueueManager,
            false => Disconnection::Implicit,
        };
        self.end_connection(now, connection, how)
    }

    fn end_connection(&mut self, now: Time, connection: ConnectionId, how: Disconnection) -> Lsn {
        self.withdraw(connection);
        self.leave_branches(now, connection);
        _ = self.end_work(now, connection, false);
        let handles = self.connections[connection.0].handles.iter();
        for hobj in handles.map(|(slot, _)| Hobj::of_slot(slot)).collect::<Vec<_>>() {
            // It fails only for a handle that went with its companion.
            _ = self.close_handle(now, connection, hobj, CloseOptions::empty());
        }
        self.leave_line(connection);
        self.leave_channels(connection);
        self.count_overall(Deed::Disconnected(how));
        self.close_account(now, connection, how);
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
