//! The steps that use a queue manager: put, publish, get and reply.

use std::time::Duration;

use client::{Get, Reconnect};
use hyper::StatusCode;
use mqi::{Descriptor, GetOptions, Id, Name, PutOptions, Reason, consts::*, properties};

use super::Outline;
use crate::{
    file::{Item, Table, check_object_name},
    flow::{
        address::Address,
        fault::Fault,
        header,
        instance::Instance,
        passage::Passage,
        template::Template,
        unit::{Destination, Put},
    },
    http,
};

const WAIT_DEFAULT: Duration = Duration::from_secs(30);
const TOPIC_BYTES_MAX: usize = 10_240;

/// `put` or `publish`.
pub(super) struct Dispatch {
    address: Address,
    target: Target,
    /// Absent if the file does not say.
    is_in_unit: Option<bool>,
}

enum Target {
    Queue { name: Template, queue_manager: Option<Template>, reply_to: Option<Template> },
    Topic { string: Template, is_retained: bool },
}

/// `get`.
pub(super) struct Fetch {
    address: Address,
    queue: Template,
    correl_id: Option<Template>,
    takes_any: bool,
    wait: Duration,
    is_in_logical_order: bool,
    is_in_unit: bool,
}

/// `reply`.
pub(super) enum Reply {
    Message { address: Address, is_in_unit: bool },
    Http { status: StatusCode, content_type: Option<String> },
}

fn read_name(item: Item<'_>) -> Option<Template> {
    Template::read_checked(item, |name| check_object_name(name, 48))
}

fn render_name(template: &Template, passage: &Passage) -> Result<Name, Fault> {
    let name = template.render(passage)?;
    check_object_name(&name, 48)?;
    Ok(Name::new(&name))
}

fn check_topic(topic: &str) -> Result<(), String> {
    match topic.len() {
        1..=TOPIC_BYTES_MAX => Ok(()),
        _ => Err(format!("a topic has 1 to {TOPIC_BYTES_MAX} bytes")),
    }
}

fn put_of(destination: Destination, passage: &Passage) -> Put {
    Put::of(
        destination,
        passage.message.clone(),
        passage.request.is_none().then_some(&passage.input),
    )
}

impl Dispatch {
    pub(super) fn read_put(queue: Item<'_>, step: Table<'_>, outline: &Outline) -> Option<Self> {
        let (queue_manager, reply_to) =
            (read_name(step.get("queue_manager")), read_name(step.get("reply_to")));
        let target = read_name(queue).map(|name| Target::Queue { name, queue_manager, reply_to });
        Self::read(target, step, outline)
    }

    pub(super) fn read_publish(
        topic: Item<'_>,
        step: Table<'_>,
        outline: &Outline,
    ) -> Option<Self> {
        let is_retained = step.get("retain").flag().unwrap_or(false);
        let target = Template::read_checked(topic, check_topic)
            .map(|string| Target::Topic { string, is_retained });
        Self::read(target, step, outline)
    }

    fn read(target: Option<Target>, step: Table<'_>, outline: &Outline) -> Option<Self> {
        Some(Self {
            is_in_unit: step.get("syncpoint").flag(),
            address: outline.address(step)?,
            target: target?,
        })
    }

    pub(super) fn free_if_request(&mut self) {
        if matches!(self.target, Target::Queue { reply_to: Some(_), .. }) {
            self.is_in_unit.get_or_insert(false);
        }
    }

    pub(super) async fn perform(
        &self,
        instance: &mut Instance,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        let mut put = match &self.target {
            Target::Queue { name, queue_manager, reply_to } => {
                let queue_manager =
                    queue_manager.as_ref().map(|it| render_name(it, passage)).transpose()?;
                let destination = Destination::Queue(
                    render_name(name, passage)?,
                    queue_manager.unwrap_or(Name::BLANK),
                );
                let mut put = put_of(destination, passage);
                if let Some(queue) = reply_to {
                    make_request(&mut put, render_name(queue, passage)?);
                }
                put
            }
            Target::Topic { string, is_retained } => {
                let topic = string.render(passage)?;
                check_topic(&topic)?;
                let mut put = put_of(Destination::Topic(topic), passage);
                put.options.set(PutOptions::RETAIN, *is_retained);
                put
            }
        };
        put.is_in_unit = self.is_in_unit.unwrap_or(true);
        let endpoint = self.address.resolve(&instance.job, passage)?;
        instance.unit.put(&endpoint, &mut put).await?;
        passage.sent = Some(put.descriptor);
        Ok(())
    }
}

/// It gets a new id, so that a late reply to an earlier attempt is never taken for this one's.
fn make_request(put: &mut Put, reply_to: Name) {
    for rival in ["jms.Rto", "jms.Cid"] {
        put.data = properties::without_property(&mut put.descriptor, &put.data, rival);
    }
    let it = &mut put.descriptor;
    (it.msg_type, it.report, it.msg_id, it.correl_id) =
        (MQMT_REQUEST, MQRO_NONE, Id::NONE, Id::NONE);
    (it.reply_to_q, it.reply_to_q_mgr) = (reply_to, Name::BLANK);
}

impl Fetch {
    pub(super) fn read(queue: Item<'_>, step: Table<'_>, outline: &Outline) -> Option<Self> {
        let (order, any) = (step.get("logical_order"), step.get("any"));
        let (is_in_logical_order, takes_any) =
            (order.flag().unwrap_or(false), any.flag().unwrap_or(false));
        let correl_id = Template::read_checked(step.get("correl_id"), header::id);
        if takes_any && correl_id.is_some() {
            any.error("contradicts correl_id. Remove one");
        }
        let wait = step.get("wait").seconds(0.0..=86_400.0).unwrap_or(WAIT_DEFAULT);
        let is_in_unit = step.get("syncpoint").flag().unwrap_or(true);
        let (queue, address) = (read_name(queue), outline.address(step)?);
        if let Address::Named(name) = &address
            && let Some(endpoint) =
                step.endpoint_definition(name).filter(|it| is_in_logical_order && !it.is_local())
            && matches!(endpoint.reconnect, Reconnect::Enabled | Reconnect::QueueManager)
        {
            order.warning("makes the get fail with 2547, because its endpoint reconnects");
        }
        Some(Self {
            address,
            queue: queue?,
            correl_id,
            takes_any,
            wait,
            is_in_logical_order,
            is_in_unit,
        })
    }

    pub(super) async fn perform(
        &self,
        instance: &mut Instance,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        let correl_id = match (&self.correl_id, &passage.sent) {
            _ if self.takes_any => Id::NONE,
            (Some(template), _) => header::id(&template.render(passage)?)?,
            (None, Some(sent)) => sent.msg_id,
            (None, None) => passage.message.descriptor.correl_id,
        };
        if correl_id.is_none() && !self.takes_any {
            return Err("the correlation id is empty, and would match any message. If that is meant, set any = true".into());
        }
        let (queue, endpoint) =
            (render_name(&self.queue, passage)?, self.address.resolve(&instance.job, passage)?);
        let mut get = Get::within(self.wait).correlated_with(correl_id).reassembled();
        get.options.set(GetOptions::CONVERT, endpoint.definition.converts);
        get.options.set(GetOptions::LOGICAL_ORDER, self.is_in_logical_order);
        let message = instance.unit.get(&endpoint, queue, get, self.is_in_unit).await?;
        passage.message = message.ok_or_else(|| Fault {
            text: format!("no such message came to {queue} in {} seconds", self.wait.as_secs_f64()),
            reason: Some(Reason::NO_MSG_AVAILABLE),
            outage: None,
        })?;
        (passage.content_type, passage.is_persistence_set) = (None, false);
        Ok(())
    }
}

impl Reply {
    pub(super) fn read(options: Item<'_>, step: Table<'_>, outline: &Outline) -> Option<Self> {
        if !outline.is_http {
            for (_, item) in options.table().map(|table| table.entries()).unwrap_or_default() {
                item.error("has no place in the reply to a message. Write reply = {}");
            }
            let is_in_unit = step.get("syncpoint").flag().unwrap_or(true);
            return Some(Self::Message { address: outline.address(step)?, is_in_unit });
        }
        let options = options.table()?;
        let status =
            options.get("status").integer(200..=599).and_then(|it| StatusCode::from_u16(it).ok());
        let content_type = options
            .get("content_type")
            .parse(|it| hyper::header::HeaderValue::from_str(it).map(|_| it.to_owned()));
        Some(Self::Http { status: status.unwrap_or(StatusCode::OK), content_type })
    }

    pub(super) async fn perform(
        &self,
        instance: &mut Instance,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        let (address, is_in_unit) = match self {
            Self::Message { address, is_in_unit } => (address, *is_in_unit),
            Self::Http { status, content_type } => {
                // A caller must not be able to have its own text sent back as a page.
                let known =
                    Some(passage.media_type()).filter(|it| !is_active(it)).unwrap_or("text/plain");
                passage.response = Some(http::response(
                    *status,
                    content_type.as_deref().unwrap_or(known),
                    passage.body()?,
                ));
                return Ok(());
            }
        };
        let request = &passage.input;
        if request.reply_to_q.is_blank() {
            let text = "the message names no queue for replies".to_owned();
            return Err(Fault { text, reason: Some(Reason::MISSING_REPLY_TO_Q), outage: None });
        }
        let mut put =
            put_of(Destination::ReplyQueue(request.reply_to_q, request.reply_to_q_mgr), passage);
        // It has the request's destination, reply queue and correlation id.
        put.data = properties::without_folder(&mut put.descriptor, &put.data, "jms");
        put.descriptor = answering(request, put.descriptor, passage.is_persistence_set);
        put.is_in_unit = is_in_unit;
        let endpoint = address.resolve(&instance.job, passage)?;
        match instance.unit.put(&endpoint, &mut put).await {
            // A temporary queue would not outlast a restart anyway.
            Err(fault) if fault.reason == Some(Reason::PERSISTENT_NOT_ALLOWED) => {
                put.descriptor.persistence = MQPER_NOT_PERSISTENT;
                instance.unit.put(&endpoint, &mut put).await
            }
            outcome => outcome,
        }
    }
}

fn is_active(media_type: &str) -> bool {
    ["html", "svg", "script"].iter().any(|mark| media_type.to_ascii_lowercase().contains(mark))
}

/// The descriptor of a reply, as the request's report options ask.
fn answering(request: &Descriptor, own: Descriptor, is_persistence_set: bool) -> Descriptor {
    let wants = |option| request.report & option != 0;
    let (report, expiry) = match wants(MQRO_PASS_DISCARD_AND_EXPIRY) {
        true => (request.report & MQRO_DISCARD_MSG, request.expiry),
        false if own.expiry == request.expiry => (MQRO_NONE, MQEI_UNLIMITED),
        false => (MQRO_NONE, own.expiry),
    };
    let blank = Descriptor::default();
    Descriptor {
        report,
        expiry,
        msg_type: MQMT_REPLY,
        msg_id: if wants(MQRO_PASS_MSG_ID) { request.msg_id } else { Id::NONE },
        correl_id: if wants(MQRO_PASS_CORREL_ID) { request.correl_id } else { request.msg_id },
        persistence: if is_persistence_set { own.persistence } else { request.persistence },
        reply_to_q: blank.reply_to_q,
        reply_to_q_mgr: blank.reply_to_q_mgr,
        group_id: blank.group_id,
        msg_seq_number: blank.msg_seq_number,
        offset: blank.offset,
        msg_flags: blank.msg_flags,
        ..own
    }
}
