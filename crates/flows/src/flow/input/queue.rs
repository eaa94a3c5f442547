//! Takes a flow's messages from a queue or a subscription.

use std::{pin::pin, sync::Arc, time::Duration};

use client::{Get, Message, Queue, Reconnect, Subscription, Wait, raw::Interrupter};
use mqi::{
    Chars, GetOptions, ObjectDescriptor, OpenOptions, Reason, SubscribeOptions, VariableString,
};
use selector::Selector;

use super::poison::Policy;
use crate::{
    endpoint::{Endpoint, Lease},
    file::Table,
    flow::{
        fault::Fault,
        instance::{Instance, RETRY_PAUSE},
        passage::Passage,
        unit::Intake,
    },
};

/// Between two of these, an idle instance looks after its other connections.
const WAIT: Duration = Duration::from_secs(5);
const ORDER_IGNORED: &str =
    "is ignored, because a connection that reconnects cannot have it (as in BIP6125)";

pub(in crate::flow) struct QueueInput {
    pub(super) endpoint: String,
    source: Source,
    selector: Option<String>,
    is_in_logical_order: bool,
    policy: Policy,
}

enum Source {
    Queue(String),
    /// With the name of its subscription, if that is durable.
    Topic(String, Option<String>),
}

impl QueueInput {
    pub(super) fn read(
        flow: &str,
        from: Table<'_>,
        instances: usize,
        policy: Policy,
    ) -> Option<Self> {
        let endpoint = from.get("endpoint").required().endpoint();
        let selector =
            from.get("selector").parse(Selector::parse).flatten().map(|it| it.text().to_owned());
        let order = from.get("logical_order");
        let is_in_logical_order = order.flag().unwrap_or(false);
        let definition = endpoint.as_deref().and_then(|name| from.endpoint_definition(name));
        let reconnects = definition.is_some_and(|it| {
            !it.is_local() && matches!(it.reconnect, Reconnect::Enabled | Reconnect::QueueManager)
        });
        if is_in_logical_order && reconnects {
            order.warning(ORDER_IGNORED);
        }
        if let Some(limit) = definition.map(|it| it.connections_max).filter(|&it| it < instances) {
            from.error(format_args!(
                "{instances} instances need as many connections, but the endpoint's total_connection_limit is {limit}"
            ));
        }
        let source = match from.get("topic").string() {
            None => Source::Queue(from.get("queue").object_name()?),
            Some(topic) => {
                if instances > 1 {
                    from.error(
                        "a subscription serves one instance. For more, DEFINE SUB with a queue of its own, and take that",
                    );
                }
                // Resuming changes neither topic nor selector, so each pair has its own name.
                let usual =
                    format!("flow {flow} {topic} {}", selector.as_deref().unwrap_or_default());
                let name = from.get("subscription").string().unwrap_or(usual.trim_end().to_owned());
                let is_durable = from.get("durable").flag().unwrap_or(true);
                Source::Topic(topic, is_durable.then_some(name))
            }
        };
        Some(Self { endpoint: endpoint?, source, selector, is_in_logical_order, policy })
    }

    /// An instance's life.
    pub(in crate::flow) async fn consume(self: Arc<Self>, mut instance: Instance) {
        let job = instance.job.clone();
        let endpoint = Arc::clone(job.endpoint(&self.endpoint));
        // After trouble, a get that does not wait shows at once that it is over.
        let mut wait = Wait::No;
        while !job.is_stopping() {
            wait = match self.receive(&mut instance, &endpoint, wait).await {
                Ok(Some(message)) => self.handle(&mut instance, &endpoint, message).await,
                Ok(None) if job.is_stopping() => break,
                Ok(None) => {
                    job.running();
                    Wait::For(WAIT)
                }
                Err(fault) => {
                    instance.unit.roll_back().await;
                    job.waiting(fault);
                    job.pause(RETRY_PAUSE).await;
                    Wait::No
                }
            };
        }
        instance.unit.close().await;
    }

    async fn receive(
        &self,
        instance: &mut Instance,
        endpoint: &Arc<Endpoint>,
        wait: Wait,
    ) -> Result<Option<Message>, Fault> {
        let Instance { job, unit, flow, .. } = instance;
        unit.shed_unusable().await;
        if unit.hold(endpoint).await.is_none() {
            return Ok(None);
        }
        let is_in_unit = flow.is_transactional;
        if !unit.settle().await? {
            return Ok(None);
        }
        let link = unit.held(endpoint)?;
        if link.intake.is_none() {
            let Some(opened) = job.unless_stopped(self.open(&mut link.lease)).await else {
                return Ok(None);
            };
            let queue = opened.map_err(|error| link.blame(error))?;
            let mut options =
                if is_in_unit { GetOptions::SYNCPOINT } else { GetOptions::NO_SYNCPOINT };
            options.set(GetOptions::CONVERT, endpoint.definition.converts);
            options.set(GetOptions::COMPLETE_MSG, flow.needs_whole);
            match link.lease.details().reconnect {
                _ if !self.is_in_logical_order => {}
                Reconnect::Disabled => {
                    options |= GetOptions::LOGICAL_ORDER | GetOptions::ALL_MSGS_AVAILABLE
                }
                _ => job.log.warning(format_args!("logical_order {ORDER_IGNORED}")),
            }
            link.intake = Some(Intake {
                queue,
                options,
                saves_context: matches!(self.source, Source::Queue(_)),
            });
        }
        let Some(intake) = &link.intake else { return Ok(None) };
        let (get, interrupter) = (Get::within(wait).with(intake.options), Interrupter::new());
        let received = {
            let mut receiving = pin!(link.lease.receive_unless(&intake.queue, &get, &interrupter));
            tokio::select! {
                biased;
                received = &mut receiving => received,
                () = job.stopped() => {
                    interrupter.interrupt();
                    receiving.await
                }
            }
        };
        let message = received.map_err(|error| {
            // After any other, the queue may have been replaced.
            let passing =
                [Reason::GET_INHIBITED, Reason::TRUNCATED_MSG_FAILED, Reason::DATA_LENGTH_ERROR];
            link.is_spent = !passing.contains(&error.reason());
            link.blame(error)
        })?;
        if message.is_some() && is_in_unit {
            link.enlist();
        }
        Ok(message)
    }

    async fn open(&self, lease: &mut Lease) -> Result<Queue, client::Error> {
        let selector = self.selector.as_deref().unwrap_or_default();
        match &self.source {
            Source::Queue(name) => {
                let (object_name, selection_string) =
                    (Chars::new(name), VariableString::new(selector));
                let object =
                    ObjectDescriptor { object_name, selection_string, ..Default::default() };
                let options = OpenOptions::INPUT_SHARED | OpenOptions::SAVE_ALL_CONTEXT;
                lease.open_object(object, options | OpenOptions::FAIL_IF_QUIESCING).await
            }
            Source::Topic(topic, name) => {
                let plain = Subscription::to(topic)
                    .selector(selector)
                    .with(SubscribeOptions::FAIL_IF_QUIESCING);
                lease.subscribe_with(name.iter().fold(plain, |it, name| it.durable(name))).await
            }
        }
    }

    /// Gives the wait for the next get.
    async fn handle(
        &self,
        instance: &mut Instance,
        endpoint: &Arc<Endpoint>,
        message: Message,
    ) -> Wait {
        let job = instance.job.clone();
        let (id, attempts) = (message.descriptor.msg_id, message.descriptor.backout_count);
        let queue = match &self.source {
            Source::Queue(name) => Some(name.as_str()),
            Source::Topic(..) => None,
        };
        let mut outcome = Ok(false);
        if instance.flow.is_transactional && attempts > 0 {
            outcome = self.policy.divert(instance, endpoint, queue, &message).await;
        }
        let outcome = match outcome {
            Ok(true) => Ok(()),
            Ok(false) => instance.process(&mut Passage::of(message)).await,
            Err(fault) => Err(fault),
        };
        let Err(fault) = outcome else {
            job.running();
            return Wait::For(WAIT);
        };
        if !instance.flow.is_transactional {
            instance.counts.discarded.inc();
            job.log
                .error(format_args!("message {id} is discarded, having no unit of work: {fault}"));
        } else if fault.is_rollback() && attempts == 0 {
            // Only the first is taken for a move. A queue manager with no room backs out each time.
            job.log.info(format_args!("message {id} is back on its queue: {fault}"));
        } else {
            job.waiting(format_args!("message {id} stays on its queue: {fault}"));
            job.pause(self.policy.delay(attempts)).await;
        }
        if let Some(outage) = &fault.outage {
            instance.outwait(outage).await;
        }
        Wait::No
    }
}
