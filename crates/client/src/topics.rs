//! Subscriptions.

use mqi::{OpenOptions, SubscribeOptions, SubscriptionDescriptor, VariableString};

use crate::{Connection, Error, Queue, raw};

/// A subscription to make or resume.
#[derive(Clone, Debug)]
#[must_use]
pub struct Subscription {
    descriptor: SubscriptionDescriptor,
    destination: Option<String>,
}

impl Subscription {
    /// To a topic string, which may hold the wildcards `#` and `+`. It ends when it is closed.
    pub fn to(topic: &str) -> Self {
        let descriptor = SubscriptionDescriptor {
            options: SubscribeOptions::CREATE | SubscribeOptions::MANAGED,
            object_string: VariableString::new(topic),
            ..SubscriptionDescriptor::default()
        };
        Self { descriptor, destination: None }
    }

    /// Makes it last under this name until it is closed with `REMOVE_SUB`. If there is one with the
    /// name, that is resumed.
    pub fn durable(mut self, name: &str) -> Self {
        self.descriptor.sub_name = VariableString::new(name);
        self.with(SubscribeOptions::DURABLE | SubscribeOptions::RESUME)
    }

    /// Only the publications whose properties satisfy this.
    pub fn selector(mut self, selector: &str) -> Self {
        self.descriptor.selection_string = VariableString::new(selector);
        self
    }

    /// Leaves out the publications that were retained before it.
    pub fn new_publications_only(self) -> Self {
        self.with(SubscribeOptions::NEW_PUBLICATIONS_ONLY)
    }

    /// Delivers to this queue, in place of one that the queue manager makes.
    pub fn destination(mut self, queue: &str) -> Self {
        self.descriptor.options -= SubscribeOptions::MANAGED;
        Self { destination: Some(queue.to_owned()), ..self }
    }

    /// Adds options.
    pub fn with(mut self, options: SubscribeOptions) -> Self {
        self.descriptor.options |= options;
        self
    }
}

impl Connection {
    /// Subscribes to a topic string, and returns the queue on which the publications arrive.
    pub async fn subscribe(&mut self, topic: &str) -> Result<Queue, Error> {
        self.subscribe_with(Subscription::to(topic)).await
    }

    /// Makes or resumes a subscription, and returns the queue on which the publications arrive.
    pub async fn subscribe_with(&mut self, subscription: Subscription) -> Result<Queue, Error> {
        let Subscription { mut descriptor, destination } = subscription;
        let name = raw::name_of_subscription(&descriptor);
        let options = OpenOptions::OUTPUT | OpenOptions::INPUT_AS_Q_DEF | OpenOptions::BROWSE;
        let given = match destination {
            Some(queue) => Some(self.open(&queue, options).await?),
            None => None,
        };
        let made =
            match self.raw.subscribe(&mut descriptor, given.as_ref().map(Queue::handle)).await {
                Ok(made) => made,
                Err(error) => {
                    if let Some(queue) = given {
                        _ = self.close(queue, Default::default()).await;
                    }
                    return Err(error);
                }
            };
        let resolved_name = given.map(|queue| queue.resolved_name).unwrap_or_default();
        let subscription = Some(made.subscription);
        Ok(Queue { connection: self.serial, handle: made.queue, subscription, name, resolved_name })
    }
}
