//! What a dropped value leaves to be done, since a drop cannot wait for the queue manager.

use std::collections::VecDeque;

use mqi::{Xid, consts::MQHO_UNUSABLE_HOBJ};
use wire::{Body, BranchVerb, Call, Close, Verb, XaCall, XaFlags, XaVerb};

use super::{Session, Shared, units::Unit};
use crate::{error::Cause, link::Conversation};

pub(crate) enum Chore {
    /// Back out the unit of work.
    Backout,
    /// See that the unit of work cannot be committed.
    Spoil,
    /// End this branch, and roll it back.
    Abort(Xid),
    /// Close everything, and forget how unconfirmed messages fared.
    CloseAll,
}

/// The calls that chores come to. Their outcomes do not matter, and a break does their work.
#[derive(Default)]
pub(super) struct Errands {
    unsent: VecDeque<Body>,
    is_reply_due: bool,
}

impl Shared {
    /// Has it done soon, and in any case before the next call.
    pub(crate) fn defer(&self, chore: Chore) {
        self.chores.lock().push_back(chore);
        self.attention.notify_one();
    }
}

impl Errands {
    /// Sends a call at once. No other may be under way.
    pub(super) fn begin(&mut self, on: &Conversation, verb: Verb) {
        on.ask(Body::Call(Call { handle: 0, verb }));
        self.is_reply_due = true;
    }

    /// If the future is dropped, the next one carries on.
    pub(super) async fn run(&mut self, on: &mut Conversation) -> Result<(), Cause> {
        loop {
            while self.is_reply_due {
                self.is_reply_due = matches!(on.receive().await?.body, Body::Notification(_));
            }
            let Some(call) = self.unsent.pop_front() else { return Ok(()) };
            on.ask(call);
            self.is_reply_due = true;
        }
    }
}

impl Session {
    pub(super) fn take_up(&mut self, chore: Chore) {
        let call = |handle, verb| Body::Call(Call { handle, verb });
        match chore {
            Chore::Backout => {
                if self.forget_unit() {
                    self.errands.unsent.push_back(call(0, Verb::Backout));
                }
            }
            Chore::Spoil if self.unit == Unit::Failed => {}
            Chore::Spoil => self.unit = Unit::Spoilt,
            Chore::Abort(xid) => {
                self.forget_unit();
                let step = |verb, flags| {
                    let verb = XaVerb::Branch(verb, xid.clone());
                    Body::XaCall(XaCall { flags, resource_manager: 0, verb })
                };
                self.errands.unsent.push_back(step(BranchVerb::End, XaFlags::FAIL));
                self.errands.unsent.push_back(step(BranchVerb::Rollback, XaFlags::empty()));
            }
            Chore::CloseAll => {
                self.held.clear();
                self.errands.unsent.extend(self.async_puts.forget().map(|verb| call(0, verb)));
                for (handle, remote) in self.handles.take_all() {
                    self.requests.forget(handle);
                    if remote != MQHO_UNUSABLE_HOBJ {
                        self.errands.unsent.push_back(call(remote, Verb::Close(Close::default())));
                    }
                }
            }
        }
    }
}
