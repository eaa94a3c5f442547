//! MQCMIT and MQBACK.

use mqi::{Reason, Status};

use crate::{ConnectionId, Engine, Record, Time, unit::UnitId};

impl Engine {
    /// MQCMIT. It backs out instead if a persistent asynchronous put in the unit failed.
    pub fn commit(&mut self, now: Time, connection: ConnectionId) -> Status {
        if self.connections[connection.0].doomed {
            self.backout(now, connection);
            return Status::warning(Reason::BACKED_OUT);
        }
        self.end_work(now, connection, |unit| Record::Commit { unit });
        Status::OK
    }

    /// MQBACK.
    pub fn backout(&mut self, now: Time, connection: ConnectionId) {
        self.connections[connection.0].doomed = false;
        self.end_work(now, connection, |unit| Record::Backout { unit });
    }

    fn end_work(&mut self, now: Time, connection: ConnectionId, end: fn(UnitId) -> Record) {
        let Some(unit) = self.connections[connection.0].unit.take() else { return };
        let lsn = self.record(end(unit));
        self.connections[connection.0].wait_for(lsn);
        self.serve_waiters(now);
    }

    /// The unit of work that the next put or get joins, if it is under syncpoint. The caller must
    /// go on to record that step, since a unit begins with its first.
    pub(super) fn join_unit(
        &mut self,
        connection: ConnectionId,
        syncpoint: bool,
    ) -> Result<Option<UnitId>, Reason> {
        if !syncpoint {
            return Ok(None);
        }
        let unit = &mut self.connections[connection.0].unit;
        match *unit {
            Some(open) if self.units[&open].steps.len() >= self.catalog.limits.uncommitted => {
                Err(Reason::SYNCPOINT_LIMIT_REACHED)
            }
            _ => Ok(Some(*unit.get_or_insert(UnitId(self.counters.units + 1)))),
        }
    }
}
