//! Branches of global transactions, for a program that coordinates them.

use std::ops::{Deref, DerefMut};

use mqi::{Name, Reason, Xid};

use crate::{
    Connection, Error,
    error::{Cause, Failure},
    raw::{BranchVerb, XaCall, XaFlags, XaReply, XaResult, XaVerb},
    session::Chore,
};

/// What IBM's clients ask for at a time.
const RECOVERY_ROOM: usize = 15;
/// A queue manager that lists more than this is going round in circles.
const RECOVERED_MAX: usize = 1 << 20;

/// The connection, with every send and receive in one branch of a global transaction. Dropping it
/// before [`end`](Self::end) rolls the branch back.
#[derive(Debug)]
#[must_use = "dropping a branch rolls it back"]
pub struct Branch<'a> {
    connection: &'a mut Connection,
    xid: Option<Xid>,
}

/// A branch's answer to a prepare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    /// It will commit or roll back as it is told, even after a restart.
    Prepared,
    /// It changed nothing, and is already forgotten.
    ReadOnly,
}

impl Connection {
    /// Starts a branch. From its first XA call on, a connection does not reconnect.
    pub async fn xa_start(&mut self, xid: &Xid) -> Result<Branch<'_>, Error> {
        self.start_branch(xid).await?;
        Ok(Branch { connection: self, xid: Some(xid.clone()) })
    }

    /// Prepares a branch that has ended.
    pub async fn xa_prepare(&mut self, xid: &Xid) -> Result<Vote, Error> {
        let result = self.step("xa_prepare", BranchVerb::Prepare, xid, XaFlags::empty()).await?;
        Ok(if result == XaResult::READ_ONLY { Vote::ReadOnly } else { Vote::Prepared })
    }

    /// Commits a branch that any connection has prepared.
    pub async fn xa_commit(&mut self, xid: &Xid) -> Result<(), Error> {
        self.step("xa_commit", BranchVerb::Commit, xid, XaFlags::empty()).await.map(drop)
    }

    /// Commits a branch that has ended, with no prepare.
    pub async fn xa_commit_one_phase(&mut self, xid: &Xid) -> Result<(), Error> {
        self.step("xa_commit", BranchVerb::Commit, xid, XaFlags::ONE_PHASE).await.map(drop)
    }

    /// Rolls back a branch that has ended or is prepared.
    pub async fn xa_rollback(&mut self, xid: &Xid) -> Result<(), Error> {
        self.step("xa_rollback", BranchVerb::Rollback, xid, XaFlags::empty()).await.map(drop)
    }

    /// Forgets a branch that an administrator has settled.
    pub async fn xa_forget(&mut self, xid: &Xid) -> Result<(), Error> {
        self.step("xa_forget", BranchVerb::Forget, xid, XaFlags::empty()).await.map(drop)
    }

    /// Lists the branches that are prepared and wait for their outcome.
    pub async fn xa_recover(&mut self) -> Result<Vec<Xid>, Error> {
        let (mut all, mut flags) = (Vec::new(), XaFlags::START_SCAN);
        loop {
            let verb = XaVerb::Recover { room: RECOVERY_ROOM };
            let reply = self.xa("xa_recover", verb, flags).await?;
            let is_last = reply.recovered.len() < RECOVERY_ROOM;
            all.extend(reply.recovered);
            if is_last {
                return Ok(all);
            } else if all.len() > RECOVERED_MAX {
                return Err(self.refusal("xa_recover", XaResult::RESOURCE_MANAGER_ERROR));
            }
            flags = XaFlags::empty();
        }
    }

    pub(crate) async fn start_branch(&mut self, xid: &Xid) -> Result<(), Error> {
        self.step("xa_start", BranchVerb::Start, xid, XaFlags::empty()).await?;
        self.is_in_transaction = true;
        Ok(())
    }

    pub(crate) async fn end_branch(&mut self, xid: &mut Option<Xid>) -> Result<(), Error> {
        if let Some(active) = xid {
            self.step("xa_end", BranchVerb::End, active, XaFlags::SUCCESS).await?;
        }
        *xid = None;
        Ok(())
    }

    pub(crate) fn leave_branch(&mut self, unended: Option<Xid>) {
        self.is_in_transaction = false;
        unended.into_iter().for_each(|xid| self.raw.defer(Chore::Abort(xid)));
    }

    async fn step(
        &mut self,
        call: &'static str,
        verb: BranchVerb,
        xid: &Xid,
        flags: XaFlags,
    ) -> Result<XaResult, Error> {
        if !xid.is_valid() {
            return Err(self.refusal(call, XaResult::INVALID));
        }
        Ok(self.xa(call, XaVerb::Branch(verb, xid.clone()), flags).await?.result)
    }

    async fn xa(
        &mut self,
        call: &'static str,
        verb: XaVerb,
        flags: XaFlags,
    ) -> Result<XaReply, Error> {
        if !self.is_xa_open {
            let verb = XaVerb::Open(Name::new(&self.details().queue_manager));
            let opened = self.raw.xa(XaCall { flags: XaFlags::empty(), resource_manager: 0, verb });
            match opened.await?.result {
                XaResult::OK => self.is_xa_open = true,
                result => return Err(self.refusal("xa_open", result)),
            }
        }
        let is_scan = matches!(verb, XaVerb::Recover { .. });
        let reply = self.raw.xa(XaCall { flags, resource_manager: 0, verb }).await?;
        match reply.result {
            XaResult::OK | XaResult::READ_ONLY => Ok(reply),
            XaResult(0..) if is_scan => Ok(reply),
            result => Err(self.refusal(call, result)),
        }
    }

    fn refusal(&self, call: &'static str, result: XaResult) -> Error {
        let reason = match result {
            XaResult(100..=107) => Reason::BACKED_OUT,
            _ => Reason::UOW_NOT_AVAILABLE,
        };
        self.raw.blame(call, Failure::caused(reason, Cause::Xa(result)))
    }
}

impl Branch<'_> {
    /// Ends the branch's work. It is then to be prepared, committed in one phase, or rolled back.
    pub async fn end(mut self) -> Result<(), Error> {
        self.connection.end_branch(&mut self.xid).await
    }
}

impl Drop for Branch<'_> {
    fn drop(&mut self) {
        self.connection.leave_branch(self.xid.take());
    }
}

impl Deref for Branch<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection
    }
}

impl DerefMut for Branch<'_> {
    fn deref_mut(&mut self) -> &mut Connection {
        self.connection
    }
}
