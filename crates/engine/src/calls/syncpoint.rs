//! MQCMIT and MQBACK.

use mqi::{Completion, Reason, Status};

use crate::{
    ConnectionId, Engine, Record, Time,
    monitoring::Deed,
    routing::Plan,
    unit::{Unit, UnitId},
};

impl Engine {
    /// MQCMIT. It backs out instead if a persistent asynchronous put in the unit failed.
    pub fn commit(&mut self, now: Time, connection: ConnectionId) -> Status {
        let status = self.commit_work(now, connection);
        self.count_for(
            connection,
            None,
            Deed::Committed { failed: status.completion != Completion::Ok },
        );
        status
    }

    pub(super) fn commit_work(&mut self, now: Time, connection: ConnectionId) -> Status {
        let doomed = self.connections[connection.0].doomed;
        match self.end_work(now, connection, !doomed) {
            Ok(()) if doomed => Status::warning(Reason::BACKED_OUT),
            result => result.into(),
        }
    }

    /// MQBACK.
    pub fn backout(&mut self, now: Time, connection: ConnectionId) -> Status {
        let result = self.end_work(now, connection, false);
        result.inspect(|()| self.count_for(connection, None, Deed::BackedOut)).into()
    }

    pub(super) fn end_work(
        &mut self,
        now: Time,
        connection: ConnectionId,
        commit: bool,
    ) -> Result<(), Reason> {
        let caller = &mut self.connections[connection.0];
        if caller.branch.is_some() {
            return Err(Reason::ENVIRONMENT_ERROR);
        }
        caller.doomed = false;
        if let Some(unit) = caller.unit.take() {
            let lsn = self.record(if commit {
                Record::Commit { unit }
            } else {
                Record::Backout { unit }
            });
            self.connections[connection.0].wait_for(lsn);
            self.settle(now);
        }
        Ok(())
    }

    pub(crate) fn begin_unit(&mut self) -> UnitId {
        self.counters.units += 1;
        let unit = UnitId(self.counters.units);
        self.units.insert(unit, Unit::default());
        unit
    }

    /// Checks that a put or a get may join the connection's unit of work, if it asks to.
    pub(super) fn check_room_in_unit(
        &self,
        connection: ConnectionId,
        syncpoint: bool,
    ) -> Result<(), Reason> {
        let caller = &self.connections[connection.0];
        match caller.unit {
            _ if !syncpoint => Ok(()),
            None if caller.xa_open => Err(Reason::SYNCPOINT_NOT_AVAILABLE),
            Some(unit) if self.units[&unit].size() >= self.catalog.limits.uncommitted => {
                Err(Reason::SYNCPOINT_LIMIT_REACHED)
            }
            _ => Ok(()),
        }
    }

    /// Carries out a connection's plan, in its unit of work or at once.
    pub(crate) fn carry_out_for(&mut self, connection: ConnectionId, plan: Plan, syncpoint: bool) {
        if syncpoint && self.connections[connection.0].unit.is_none() {
            self.connections[connection.0].unit = Some(self.begin_unit());
        }
        let lsn = self.carry_out(plan, self.connections[connection.0].unit.filter(|_| syncpoint));
        self.connections[connection.0].wait_for(lsn);
    }
}
