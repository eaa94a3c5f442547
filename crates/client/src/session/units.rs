//! Units of work, local and global, and the end of the connection.

use std::sync::atomic::Ordering;

use mqi::{Completion, Reason, Status};
use wire::{Body, BranchVerb, Flags, Verb, XaCall, XaFlags, XaReply, XaResult, XaVerb};

use super::{Break, Session, checked};
use crate::error::{Cause, Failure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    None,
    Open,
    /// A break has backed out its start, so nothing may be added to it.
    Failed,
    /// A transaction within it was dropped.
    Spoilt,
}

pub(super) fn backed_out() -> Failure {
    let cause = "the connection broke or was moved during the transaction, so all of it is backed \
                 out. End it, and do its work again";
    Failure::because(Reason::BACKED_OUT, cause)
}

impl Session {
    pub(super) fn check_unit(&self, in_unit: bool) -> Result<(), Failure> {
        if in_unit && self.unit == Unit::Failed { Err(backed_out()) } else { Ok(()) }
    }

    pub(super) fn join_unit(&mut self, in_unit: bool) {
        if in_unit && self.unit == Unit::None {
            self.unit = Unit::Open;
        }
    }

    /// Returns whether the queue manager has anything to back out.
    pub(super) fn forget_unit(&mut self) -> bool {
        self.is_commit_abandoned = false;
        let holds_work = self.held.extract_if(.., |held| held.in_unit).count() > 0;
        matches!(std::mem::replace(&mut self.unit, Unit::None), Unit::Open | Unit::Spoilt)
            || holds_work
    }

    /// Whether the application has work to commit or back out.
    fn is_in_unit(&self) -> bool {
        self.unit != Unit::None
    }

    pub(crate) async fn commit(&mut self) -> Result<Status, Failure> {
        loop {
            self.ready().await?;
            if std::mem::take(&mut self.is_commit_abandoned) && !self.is_in_unit() {
                return Err(self.interrupted(Cause::Abandoned));
            }
            self.check_commit().await?;
            let had_work = self.forget_unit();
            self.is_commit_abandoned = had_work;
            let outcome = self.once(0, Verb::Commit).await;
            self.is_commit_abandoned = false;
            match outcome {
                Ok(reply) => return checked(reply.status),
                Err(_) if !had_work => {}
                Err(Break::Refused) => return Err(backed_out()),
                Err(Break::Unanswered(cause)) => return Err(self.interrupted(cause)),
            }
        }
    }

    /// Backs out a unit that has lost its start, or that has a message which nobody has seen.
    pub(super) async fn check_commit(&mut self) -> Result<(), Failure> {
        let unit = self.unit;
        if matches!(unit, Unit::None | Unit::Open) && !self.held.iter().any(|held| held.in_unit) {
            return Ok(());
        }
        if self.forget_unit() {
            _ = self.once(0, Verb::Backout).await;
        }
        match unit {
            Unit::None => Ok(()),
            Unit::Failed => Err(backed_out()),
            Unit::Spoilt => Err(Failure::because(
                Reason::BACKED_OUT,
                "a transaction within it was not committed",
            )),
            Unit::Open => {
                let cause = "it held a message that came for an abandoned wait, and was never seen";
                Err(Failure::because(Reason::BACKED_OUT, cause))
            }
        }
    }

    pub(crate) async fn backout(&mut self) -> Result<Status, Failure> {
        self.ready().await?;
        self.forget_unit();
        checked(self.repeatable(None, Verb::Backout).await?.status)
    }

    /// Commits, as MQDISC does. A connection that is down is not made again for this.
    pub(crate) async fn disconnect(&mut self) -> Result<Status, Failure> {
        let is_between_sockets = self.lost.is_none()
            && self.conversation.ending().is_some_and(|cause| self.will_reconnect(&cause));
        self.stop_reconnecting();
        let outcome = match is_between_sockets {
            true if self.is_in_unit() => Ok(Status::warning(Reason::BACKED_OUT)),
            true => Ok(Status::OK),
            false => self.take_leave().await,
        };
        self.conversation.end(Cause::Closed);
        self.lost = Some(Reason::HCONN_ERROR.into());
        outcome
    }

    async fn take_leave(&mut self) -> Result<Status, Failure> {
        self.ready().await?;
        let is_whole = self.check_commit().await.is_ok();
        let had_work = self.forget_unit();
        let status = match self.once(0, Verb::Disconnect).await {
            Ok(reply) => reply.status,
            Err(Break::Unanswered(cause)) if had_work => return Err(self.interrupted(cause)),
            Err(_) => return Err(self.conversation.ending().unwrap_or(Cause::Closed).into()),
        };
        if !self.conversation.link.agreed.is_shared() {
            self.conversation.tell(0, Flags::WHOLE | Flags::CLOSE_CHANNEL, Body::Status(None));
        }
        match status.completion {
            Completion::Ok if !is_whole => Ok(Status::warning(Reason::BACKED_OUT)),
            _ => checked(status),
        }
    }

    /// Only a transaction manager can settle a branch after a break, so XA turns reconnection off.
    pub(crate) async fn xa(&mut self, mut call: XaCall) -> Result<XaReply, Failure> {
        self.ready().await?;
        if self.give_back() {
            self.ready().await?;
        }
        self.stop_reconnecting();
        self.shared.has_used_xa.store(true, Ordering::Relaxed);
        let kind = call.verb.kind();
        let is_end = matches!(call.verb, XaVerb::Branch(BranchVerb::End, _));
        let is_unsound =
            is_end && (self.unit == Unit::Spoilt || self.held.iter().any(|held| held.in_unit));
        if is_unsound {
            call.flags = XaFlags::FAIL;
        }
        match self.conversation.exchange(Body::XaCall(call)).await {
            Ok(Body::XaReply(mut reply)) if reply.call == kind => {
                if is_end {
                    self.forget_unit();
                }
                if is_unsound && reply.result == XaResult::OK {
                    reply.result = XaResult::ROLLED_BACK;
                }
                Ok(reply)
            }
            Ok(body) => Err(self.conversation.reject(&body).into()),
            Err(cause) => Err(self.interrupted(cause)),
        }
    }
}
