//! X/Open XA: units of work that an outside transaction manager ends.
//!
//! A branch is known only in memory until it is prepared. From then on it outlives connections
//! and restarts, with its messages held, until it is told how to end.

use mqi::Xid;

use crate::{ConnectionId, Engine, Record, Time, unit::UnitId};

/// The most unprepared branches that one connection may have worked on.
const OPEN_BRANCHES_MAX: usize = 1000;

/// Why an XA call did not simply succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XaError {
    /// `XA_RDONLY`: the branch did nothing, and is finished.
    ReadOnly,
    /// `XA_RBROLLBACK`: the branch was, or can only be, rolled back.
    RolledBack,
    /// `XA_HEURCOM` or `XA_HEURRB`: an administrator ended it.
    Heuristic {
        /// Which way.
        committed: bool,
    },
    /// `XAER_NOTA`.
    UnknownXid,
    /// `XAER_DUPID`.
    DuplicateXid,
    /// `XAER_INVAL`.
    Invalid,
    /// `XAER_PROTO`: the call is out of order.
    Protocol,
    /// `XAER_OUTSIDE`: the connection has a local unit of work.
    Outside,
    /// `XAER_RMERR`: the connection has too many unprepared branches.
    TooMany,
}

/// How a connection comes to work on a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are the flags of xa_start")]
pub enum XaStart {
    New,
    Join,
    Resume,
}

/// How it stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are the flags of xa_end")]
pub enum XaEnd {
    Success,
    Fail,
    Suspend,
}

/// A branch that waits for its transaction manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InDoubt {
    /// A short name for it, which restarts keep.
    pub number: u64,
    /// The transaction manager's name for it.
    pub xid: Xid,
    /// The puts and gets that it holds.
    pub messages: usize,
    /// If an administrator ended it, whether by a commit.
    pub heuristic: Option<bool>,
}

pub(crate) struct Branch {
    pub(crate) unit: UnitId,
    pub(crate) stage: Stage,
}

pub(crate) enum Stage {
    Open {
        /// The connections that have worked on it, with what each is doing now.
        workers: Vec<(ConnectionId, Work)>,
        /// It can only be rolled back.
        failed: bool,
    },
    Prepared,
    Heuristic {
        committed: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Active,
    Suspended,
    Ended,
}

impl Engine {
    /// `xa_open`, or with false `xa_close`. In between, syncpoint work needs a branch.
    pub fn xa_open(&mut self, connection: ConnectionId, open: bool) -> Result<(), XaError> {
        let caller = &mut self.connections[connection.0];
        if caller.branch.is_some() && !open {
            return Err(XaError::Protocol);
        }
        caller.xa_open = open;
        Ok(())
    }

    /// `xa_start`.
    pub fn xa_start(
        &mut self,
        connection: ConnectionId,
        xid: &Xid,
        how: XaStart,
    ) -> Result<(), XaError> {
        let caller = &self.connections[connection.0];
        if !xid.is_valid() {
            return Err(XaError::Invalid);
        } else if !caller.xa_open || caller.branch.is_some() {
            return Err(XaError::Protocol);
        } else if caller.unit.is_some() {
            return Err(XaError::Outside);
        } else if caller.branches.len() >= OPEN_BRANCHES_MAX && !caller.branches.contains(xid) {
            return Err(XaError::TooMany);
        } else if how == XaStart::New {
            if self.branches.contains_key(xid) {
                return Err(XaError::DuplicateXid);
            }
            let stage = Stage::Open { workers: Vec::new(), failed: false };
            let unit = self.begin_unit();
            self.branches.insert(xid.clone(), Branch { unit, stage });
        }
        let branch = self.branches.get_mut(xid).ok_or(XaError::UnknownXid)?;
        let Stage::Open { workers, failed } = &mut branch.stage else {
            return Err(XaError::Protocol);
        };
        let suspended = workers.contains(&(connection, Work::Suspended));
        if suspended != (how == XaStart::Resume) {
            return Err(XaError::Protocol);
        }
        workers.retain(|&(worker, _)| worker != connection);
        workers.push((connection, if *failed { Work::Ended } else { Work::Active }));
        let caller = &mut self.connections[connection.0];
        caller.branches.insert(xid.clone());
        if *failed {
            return Err(XaError::RolledBack);
        }
        (caller.unit, caller.branch) = (Some(branch.unit), Some(xid.clone()));
        Ok(())
    }

    /// `xa_end`.
    pub fn xa_end(
        &mut self,
        connection: ConnectionId,
        xid: &Xid,
        how: XaEnd,
    ) -> Result<(), XaError> {
        let branch = self.branches.get_mut(xid).ok_or(XaError::UnknownXid)?;
        let Stage::Open { workers, failed } = &mut branch.stage else {
            return Err(XaError::Protocol);
        };
        let ending = |&&mut (worker, work): &&mut (ConnectionId, Work)| {
            worker == connection
                && (work == Work::Active || work == Work::Suspended && how != XaEnd::Suspend)
        };
        let (_, work) = workers.iter_mut().find(ending).ok_or(XaError::Protocol)?;
        let caller = &mut self.connections[connection.0];
        if *work == Work::Active {
            (caller.unit, caller.branch) = (None, None);
            *failed |= std::mem::take(&mut caller.doomed);
        }
        let had_failed = *failed;
        *work = if how == XaEnd::Suspend && !had_failed { Work::Suspended } else { Work::Ended };
        *failed |= how == XaEnd::Fail;
        if had_failed { Err(XaError::RolledBack) } else { Ok(()) }
    }

    /// `xa_prepare`.
    pub fn xa_prepare(
        &mut self,
        now: Time,
        connection: ConnectionId,
        xid: &Xid,
    ) -> Result<(), XaError> {
        let (unit, failed) = self.ended_branch(xid)?;
        if failed || self.units[&unit].steps.is_empty() {
            self.finish_branch(now, connection, xid, !failed);
            return Err(if failed { XaError::RolledBack } else { XaError::ReadOnly });
        }
        self.release_workers(xid);
        let lsn = self.record(Record::Prepare { unit, xid: xid.clone() });
        self.connections[connection.0].wait_for(lsn);
        Ok(())
    }

    /// `xa_commit`.
    pub fn xa_commit(
        &mut self,
        now: Time,
        connection: ConnectionId,
        xid: &Xid,
        one_phase: bool,
    ) -> Result<(), XaError> {
        let failed = match self.stage(connection, xid)? {
            Stage::Prepared if !one_phase => false,
            Stage::Open { .. } if one_phase => self.ended_branch(xid)?.1,
            &Stage::Heuristic { committed } => return Err(XaError::Heuristic { committed }),
            _ => return Err(XaError::Protocol),
        };
        self.finish_branch(now, connection, xid, !failed);
        if failed { Err(XaError::RolledBack) } else { Ok(()) }
    }

    /// `xa_rollback`. A transaction manager that times a branch out calls it from another thread,
    /// so it is allowed while the branch is being worked on; that work then fails.
    pub fn xa_rollback(
        &mut self,
        now: Time,
        connection: ConnectionId,
        xid: &Xid,
    ) -> Result<(), XaError> {
        if let &Stage::Heuristic { committed } = self.stage(connection, xid)? {
            return Err(XaError::Heuristic { committed });
        }
        self.finish_branch(now, connection, xid, false);
        Ok(())
    }

    /// `xa_forget`.
    pub fn xa_forget(&mut self, connection: ConnectionId, xid: &Xid) -> Result<(), XaError> {
        let Stage::Heuristic { .. } = self.stage(connection, xid)? else {
            return Err(XaError::Protocol);
        };
        self.record(Record::Forget { xid: xid.clone() });
        Ok(())
    }

    /// `xa_recover`.
    pub fn xa_recover(&mut self, connection: ConnectionId) -> Vec<Xid> {
        self.connections[connection.0].wait_for(self.journal.forced);
        self.in_doubt().into_iter().map(|branch| branch.xid).collect()
    }

    /// The branches that are prepared, or were ended by an administrator and not yet forgotten.
    pub fn in_doubt(&self) -> Vec<InDoubt> {
        let describe = |(xid, branch): (&Xid, &Branch)| {
            let heuristic = match branch.stage {
                Stage::Open { .. } => return None,
                Stage::Prepared => None,
                Stage::Heuristic { committed } => Some(committed),
            };
            let messages = self.units.get(&branch.unit).map_or(0, |unit| unit.steps.len());
            Some(InDoubt { number: branch.unit.0, xid: xid.clone(), messages, heuristic })
        };
        self.branches.iter().filter_map(describe).collect()
    }

    /// Ends a prepared branch for an administrator. Its transaction manager is told so when it asks.
    pub fn resolve_in_doubt(
        &mut self,
        now: Time,
        number: u64,
        committed: bool,
    ) -> Result<(), XaError> {
        let (xid, branch) = self.numbered_branch(number)?;
        let Stage::Prepared = branch.stage else { return Err(XaError::Protocol) };
        self.record(Record::Resolve { unit: branch.unit, xid: xid.clone(), committed });
        self.settle(now);
        Ok(())
    }

    /// Drops the memory of a branch that an administrator ended.
    pub fn forget_in_doubt(&mut self, number: u64) -> Result<(), XaError> {
        let (xid, branch) = self.numbered_branch(number)?;
        let Stage::Heuristic { .. } = branch.stage else { return Err(XaError::Protocol) };
        self.record(Record::Forget { xid: xid.clone() });
        Ok(())
    }

    /// A connection is ending. A branch that it had not finished with cannot commit, and one that
    /// no connection is left to prepare must not hold its messages for ever.
    pub(super) fn leave_branches(&mut self, now: Time, connection: ConnectionId) {
        let caller = &mut self.connections[connection.0];
        if caller.branch.take().is_some() {
            caller.unit = None;
        }
        for xid in std::mem::take(&mut caller.branches) {
            let stage = self.branches.get_mut(&xid).map(|branch| &mut branch.stage);
            let Some(Stage::Open { workers, failed }) = stage else { continue };
            *failed |= workers
                .extract_if(.., |&mut (worker, _)| worker == connection)
                .any(|(_, work)| work != Work::Ended);
            if workers.is_empty() {
                self.finish_branch(now, connection, &xid, false);
            }
        }
    }

    fn numbered_branch(&self, number: u64) -> Result<(&Xid, &Branch), XaError> {
        self.branches.iter().find(|(_, branch)| branch.unit.0 == number).ok_or(XaError::UnknownXid)
    }

    /// An answer about a branch, even that it is unknown, may reveal another connection's commit.
    fn stage(&mut self, connection: ConnectionId, xid: &Xid) -> Result<&Stage, XaError> {
        self.connections[connection.0].wait_for(self.journal.forced);
        Ok(&self.branches.get(xid).ok_or(XaError::UnknownXid)?.stage)
    }

    /// The unit of a branch that nobody is working on, and whether it has failed.
    fn ended_branch(&self, xid: &Xid) -> Result<(UnitId, bool), XaError> {
        let branch = self.branches.get(xid).ok_or(XaError::UnknownXid)?;
        match &branch.stage {
            Stage::Open { workers, failed }
                if workers.iter().all(|&(_, work)| work == Work::Ended) =>
            {
                Ok((branch.unit, *failed))
            }
            _ => Err(XaError::Protocol),
        }
    }

    fn release_workers(&mut self, xid: &Xid) {
        let Some(Branch { stage: Stage::Open { workers, .. }, .. }) = self.branches.get(xid) else {
            return;
        };
        for &(worker, work) in workers {
            let worker = &mut self.connections[worker.0];
            worker.branches.remove(xid);
            if work == Work::Active {
                (worker.unit, worker.branch, worker.doomed) = (None, None, false);
            }
        }
    }

    fn finish_branch(&mut self, now: Time, connection: ConnectionId, xid: &Xid, commit: bool) {
        self.release_workers(xid);
        let unit = self.branches.remove(xid).expect("the branch was found").unit;
        let lsn =
            self.record(if commit { Record::Commit { unit } } else { Record::Backout { unit } });
        self.connections[connection.0].wait_for(lsn);
        self.settle(now);
    }
}
