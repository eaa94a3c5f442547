//! Gets outside a transaction that cannot lose a persistent message.
//!
//! The message is got under syncpoint. Its commit is sent as it is handed over, with no wait in
//! between, so there is no moment at which a dropped future owns the only copy.

use mqi::{Completion, GetOptions, Reason, Status};
use wire::{Get, Verb};

use super::{BROWSING, Chore, Session, units::Unit};
use crate::{
    Wait,
    error::Failure,
    raw::{Arrival, Handle, Interrupter},
};

/// How a get waits.
#[derive(Clone, Copy)]
pub(crate) enum Waiting {
    /// As its options say. Dropping it breaks the connection.
    InCall,
    /// For an announcement, so that it may be dropped.
    ForNews(Wait),
}

impl Session {
    /// A get whose options say nothing of syncpoint is protected.
    pub(crate) async fn take(
        &mut self,
        handle: Handle,
        get: Get,
        waiting: Waiting,
    ) -> Result<(Get, Status), Failure> {
        let chosen = GetOptions::SYNCPOINT
            | GetOptions::SYNCPOINT_IF_PERSISTENT
            | GetOptions::NO_SYNCPOINT
            | GetOptions::UNLOCK
            | BROWSING;
        let options = get.options.options;
        loop {
            let mut call = get.clone();
            let is_protected = !options.intersects(chosen) && self.is_unit_free().await?;
            if is_protected {
                // The MQI has no joining of segments with the cheaper option.
                call.options.options |= match options.contains(GetOptions::COMPLETE_MSG) {
                    true => GetOptions::SYNCPOINT,
                    false => GetOptions::SYNCPOINT_IF_PERSISTENT,
                };
            }
            let status = match waiting {
                Waiting::InCall => self.get(handle, &mut call).await?,
                Waiting::ForNews(wait) => self.get_announced(handle, &mut call, wait).await?,
            };
            if !is_protected || self.acknowledge() {
                return Ok((call, status));
            }
        }
    }

    async fn get_announced(
        &mut self,
        handle: Handle,
        call: &mut Get,
        wait: Wait,
    ) -> Result<Status, Failure> {
        let (mut gets, mut refusal) = ([(handle, call.clone())], None);
        match self.get_any(&mut gets, wait, &Interrupter::new(), &mut refusal).await? {
            Arrival::Got { status, .. } if status.completion == Completion::Failed => {
                Err(refusal.unwrap_or(status.reason.into()))
            }
            Arrival::Got { status, .. } => {
                [(_, *call)] = gets;
                Ok(status)
            }
            Arrival::TimedOut | Arrival::Interrupted => Err(Reason::NO_MSG_AVAILABLE.into()),
        }
    }

    /// Whether a commit after the next get would cover none of the application's own work.
    pub(crate) async fn is_unit_free(&mut self) -> Result<bool, Failure> {
        self.ready().await?;
        if self.held.iter().filter(|held| held.in_unit).count() > 1 && self.give_back() {
            self.ready().await?;
        }
        Ok(self.unit == Unit::None && !self.shared.has_used_xa())
    }

    /// Commits a unit that has only messages which are about to be handed over.
    pub(crate) async fn hand_over(&mut self) -> Result<(), Failure> {
        self.ready().await?;
        self.check_commit().await?;
        if self.acknowledge() { Ok(()) } else { Err(super::units::backed_out()) }
    }

    /// Sends the commit of what was just got. False if a break has put it back on its queue.
    fn acknowledge(&mut self) -> bool {
        if std::mem::replace(&mut self.unit, Unit::None) != Unit::Open {
            return true;
        }
        let is_sound = self.is_sound();
        self.errands.begin(&self.conversation, Verb::Commit);
        is_sound
    }

    /// Waits for the reply to that commit. Without one, the message may be delivered again.
    pub(crate) async fn await_acknowledgement(&mut self) {
        _ = self.errands.run(&mut self.conversation).await;
    }

    /// Has the next [`ready`](Self::ready) back out a unit that has only messages which nobody has
    /// seen, before other work joins it or overtakes them. Returns whether there is one.
    pub(super) fn give_back(&mut self) -> bool {
        let is_due = self.unit == Unit::None
            && !self.shared.has_used_xa()
            && self.held.iter().any(|held| held.in_unit);
        if is_due {
            self.take_up(Chore::Backout);
        }
        is_due
    }
}
