//! The application's handles, which outlast the queue manager's, and how to open each again.

use std::collections::BTreeMap;

use mqi::{
    Completion, Name, ObjectDescriptor, OpenOptions, Reason, SubscribeOptions,
    SubscriptionDescriptor, consts::*,
};
use wire::{Call, Open, OpenDefaults, Protection, Reply, Subscribe, Verb};

use crate::{error::Failure, link::Conversation, raw::Handle};

/// The first level of the protocol at which an open asks for the queue's protection policy.
const POLICY_LEVEL: u8 = 12;
const POLICY_BYTES_MAX: usize = 10_240;

#[derive(Default)]
pub(super) struct Handles {
    /// In the order of their opening.
    open: BTreeMap<Handle, Entry>,
    last: i32,
}

pub(super) struct Entry {
    pub(super) remote: i32,
    /// For errors.
    pub(super) name: String,
    pub(super) defaults: OpenDefaults,
    pub(super) origin: Origin,
}

pub(super) enum Origin {
    Object(Box<Opening>),
    Subscription(Box<Subscribing>),
    /// The queue that came with a subscription.
    Managed,
}

#[derive(Clone)]
pub(super) struct Opening {
    pub(super) object: ObjectDescriptor,
    pub(super) options: OpenOptions,
    /// The queue that was made, if `object` is a model.
    pub(super) made: Option<Name>,
}

pub(super) struct Subscribing {
    pub(super) descriptor: SubscriptionDescriptor,
    pub(super) queue: Handle,
    /// How the application opened `queue`, which it may since have closed.
    pub(super) destination: Option<Opening>,
}

impl Handles {
    pub(super) fn add(&mut self, entry: Entry) -> Handle {
        loop {
            self.last = self.last.checked_add(1).unwrap_or(1);
            if !self.open.contains_key(&Handle(self.last)) {
                self.open.insert(Handle(self.last), entry);
                return Handle(self.last);
            }
        }
    }

    pub(super) fn get(&self, handle: Handle) -> Result<&Entry, Failure> {
        self.open.get(&handle).ok_or_else(|| Reason::HOBJ_ERROR.into())
    }

    pub(super) fn remote(&self, handle: Handle) -> Result<i32, Failure> {
        self.get(handle).map(|entry| entry.remote)
    }

    pub(super) fn remove(&mut self, handle: Handle) {
        self.open.remove(&handle);
    }

    /// Forgets them all, and returns each with the queue manager's number for it, latest first.
    pub(super) fn take_all(&mut self) -> Vec<(Handle, i32)> {
        std::mem::take(&mut self.open)
            .into_iter()
            .rev()
            .map(|(handle, entry)| (handle, entry.remote))
            .collect()
    }

    /// Opens everything again. Nothing changes here unless all of it succeeds.
    pub(super) async fn restore(&mut self, on: &mut Conversation) -> Result<(), Failure> {
        let mut remotes = BTreeMap::new();
        for (&handle, entry) in &self.open {
            let failed = |failure: Failure| {
                let cause = format_args!("{} could not be opened again: {failure}", entry.name);
                Failure::because(failure.reason, cause)
            };
            match &entry.origin {
                Origin::Object(opening) => {
                    remotes.insert(handle, opening.repeat(on).await.map_err(failed)?);
                }
                Origin::Subscription(subscribing) => {
                    let known = remotes.get(&subscribing.queue).copied();
                    let (own, queue) = subscribing.repeat(known, on).await.map_err(failed)?;
                    remotes.extend([(handle, own), (subscribing.queue, queue)]);
                }
                Origin::Managed => {}
            }
        }
        for (handle, entry) in &mut self.open {
            entry.remote = remotes.get(handle).copied().unwrap_or(MQHO_UNUSABLE_HOBJ);
        }
        Ok(())
    }
}

impl Opening {
    /// A dynamic queue that is gone is made again under its old name, so that replies find it.
    async fn repeat(&self, on: &mut Conversation) -> Result<i32, Failure> {
        let mut object = self.object.clone();
        if let Some(made) = self.made {
            let same = ObjectDescriptor { object_name: made, ..object.clone() };
            match succeed(on, 0, open_call(same, self.options, on)).await {
                Err(failure) if failure.reason == Reason::UNKNOWN_OBJECT_NAME => {}
                outcome => return outcome.map(|reply| reply.handle),
            }
            object.dynamic_q_name = made;
        }
        succeed(on, 0, open_call(object, self.options, on)).await.map(|reply| reply.handle)
    }
}

impl Subscribing {
    /// Returns the handles of the subscription and of its queue.
    async fn repeat(
        &self,
        known: Option<i32>,
        on: &mut Conversation,
    ) -> Result<(i32, i32), Failure> {
        let queue = match (known, &self.destination) {
            (Some(queue), Some(_)) => queue,
            (None, Some(opening)) => opening.repeat(on).await?,
            (_, None) => MQHO_NONE,
        };
        let mut descriptor = self.descriptor.clone();
        if !descriptor.sub_name.bytes.is_empty()
            && !descriptor.options.contains(SubscribeOptions::ALTER)
        {
            descriptor.options |= SubscribeOptions::RESUME;
        }
        let call = Subscribe { descriptor, ..Subscribe::default() };
        let reply = succeed(on, queue, Verb::Subscribe(Box::new(call))).await?;
        match reply.verb {
            Verb::Subscribe(made) => Ok((made.subscription_handle, reply.handle)),
            _ => Err(Reason::UNEXPECTED_ERROR.into()),
        }
    }
}

/// An MQOPEN as IBM's Java client makes it.
pub(super) fn open_call(object: ObjectDescriptor, options: OpenOptions, on: &Conversation) -> Verb {
    let mut open = Open::new(object, options);
    (open.defaults.read_ahead, open.defaults.property_control) = (0, 0);
    if on.link.agreed.level >= POLICY_LEVEL {
        open.extension_version = 2;
        open.protection =
            Some(Protection { policy_room: POLICY_BYTES_MAX, ..Protection::default() });
    }
    Verb::Open(Box::new(open))
}

async fn succeed(on: &mut Conversation, handle: i32, verb: Verb) -> Result<Reply, Failure> {
    let reply = on.call(Call { handle, verb }).await?;
    match reply.status.completion {
        Completion::Failed => Err(reply.status.reason.into()),
        Completion::Ok | Completion::Warning => Ok(reply),
    }
}
