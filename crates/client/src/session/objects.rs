//! Opening, closing, subscribing, and the attributes of what is open.

use mqi::{
    CloseOptions, ObjectDescriptor, OpenOptions, Reason, Status, SubscribeOptions,
    SubscriptionDescriptor, SubscriptionRequestOptions, consts::*,
};
use wire::{Attributes, Close, OpenDefaults, Subscribe, SubscriptionRequest, Verb};

use super::{
    Session, checked,
    handles::{Entry, Opening, Origin, Subscribing, open_call},
};
use crate::{
    error::Failure,
    raw::{Handle, Opened, Subscribed, name_of},
};

impl Session {
    /// What a handle is called in errors.
    pub(crate) fn name(&self, handle: Handle) -> &str {
        self.handles.get(handle).map_or("a handle that is not open", |entry| &entry.name)
    }

    pub(crate) async fn open(
        &mut self,
        object: &mut ObjectDescriptor,
        mut options: OpenOptions,
    ) -> Result<Opened, Failure> {
        if let Some(user) = self.settings.stand_in(object.alternate_user_id)? {
            object.alternate_user_id = user;
            options |= OpenOptions::ALTERNATE_USER_AUTHORITY;
        }
        let asked = object.clone();
        let call = open_call(asked.clone(), options, &self.conversation);
        let reply = self.repeatable(None, call).await?;
        let mut defaults = OpenDefaults::default();
        if let Verb::Open(open) = reply.verb {
            (*object, defaults) = (open.object, open.defaults);
        }
        let status = checked(reply.status)?;
        let is_new = asked.object_type == MQOT_Q
            && object.object_name.trimmed() != asked.object_name.trimmed();
        let name = if is_new { name_of(object) } else { name_of(&asked) };
        let made = is_new.then_some(object.object_name);
        let origin = Origin::Object(Box::new(Opening { object: asked, options, made }));
        let handle = self.handles.add(Entry { remote: reply.handle, name, defaults, origin });
        Ok(Opened { handle, status, defaults })
    }

    pub(crate) async fn close(
        &mut self,
        handle: Handle,
        options: CloseOptions,
    ) -> Result<Status, Failure> {
        // Nothing is read ahead, so there is nothing to quiesce.
        let close = Close { options: options - CloseOptions::QUIESCE, message_index: 0 };
        self.ready().await?;
        if self.held.iter().any(|held| held.handle == handle) && self.give_back() {
            self.ready().await?;
        }
        let status = match self.handles.remote(handle)? {
            MQHO_UNUSABLE_HOBJ => Status::OK,
            _ => checked(self.repeatable(Some(handle), Verb::Close(close)).await?.status)?,
        };
        self.handles.remove(handle);
        self.held.retain(|held| held.handle != handle || held.in_unit);
        self.requests.forget(handle);
        Ok(status)
    }

    pub(crate) async fn subscribe(
        &mut self,
        descriptor: &mut SubscriptionDescriptor,
        destination: Option<Handle>,
    ) -> Result<Subscribed, Failure> {
        if let Some(user) = self.settings.stand_in(descriptor.alternate_user_id)? {
            descriptor.alternate_user_id = user;
            descriptor.options |= SubscribeOptions::ALTERNATE_USER_AUTHORITY;
        }
        let asked = descriptor.clone();
        let call = Subscribe { descriptor: asked.clone(), ..Subscribe::default() };
        let reply = self.repeatable(destination, Verb::Subscribe(Box::new(call))).await?;
        let status = checked(reply.status)?;
        let Verb::Subscribe(made) = reply.verb else { return Err(Reason::UNEXPECTED_ERROR.into()) };
        *descriptor = made.descriptor;

        let name = crate::raw::name_of_subscription(&asked);
        let entry = |remote, origin| Entry {
            remote,
            name: name.clone(),
            defaults: Default::default(),
            origin,
        };
        let given = destination.map(|queue| self.handles.get(queue)).transpose()?;
        let opening = given.and_then(|given| match &given.origin {
            Origin::Object(opening) => Some((**opening).clone()),
            _ => None,
        });
        let queue = match destination {
            Some(queue) if given.is_some_and(|given| given.remote == reply.handle) => Some(queue),
            _ if reply.handle <= MQHO_NONE => destination,
            _ => Some(self.handles.add(entry(reply.handle, Origin::Managed))),
        };
        let queue = queue.unwrap_or(Handle(MQHO_NONE));
        let subscribing = Subscribing { descriptor: asked, queue, destination: opening };
        let origin = Origin::Subscription(Box::new(subscribing));
        let subscription = self.handles.add(entry(made.subscription_handle, origin));
        Ok(Subscribed { subscription, queue, status })
    }

    pub(crate) async fn request_publications(
        &mut self,
        subscription: Handle,
        action: i32,
        options: &mut SubscriptionRequestOptions,
    ) -> Result<Status, Failure> {
        let call = SubscriptionRequest { action, options: options.clone() };
        let reply = self.repeatable(Some(subscription), Verb::SubscriptionRequest(call)).await?;
        if let Verb::SubscriptionRequest(answer) = reply.verb {
            *options = answer.options;
        }
        checked(reply.status)
    }

    pub(crate) async fn inquire(
        &mut self,
        handle: Handle,
        attributes: &mut Attributes,
    ) -> Result<Status, Failure> {
        let reply = self.repeatable(Some(handle), Verb::Inquire(attributes.clone())).await?;
        if let Verb::Inquire(answer) = reply.verb {
            (attributes.integers, attributes.characters) = (answer.integers, answer.characters);
            attributes.integers.truncate(attributes.integer_room);
            attributes.characters.truncate(attributes.character_room);
        }
        checked(reply.status)
    }

    pub(crate) async fn set(
        &mut self,
        handle: Handle,
        attributes: &Attributes,
    ) -> Result<Status, Failure> {
        checked(self.repeatable(Some(handle), Verb::Set(attributes.clone())).await?.status)
    }
}
