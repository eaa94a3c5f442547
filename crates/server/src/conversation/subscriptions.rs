//! MQSUB, the private subscribe that JMS uses in its place, and MQSUBRQ.

use engine::{ConnectionId, Hobj, SubscribeRequest, Subscribed, full_topic};
use mqi::{Id, OpenOptions, Reason, Status, SubscriptionDescriptor, consts::*};
use objects::Value;
use selector::Selector;
use wire::{SpiSubscribe, Subscribe, SubscriptionExtension, SubscriptionRequest};

use super::{
    Answer, Conversation, Socket,
    opens::{NO_HANDLE, answer_with, text},
};

impl Conversation {
    pub(super) fn subscribe(
        &mut self,
        id: ConnectionId,
        destination: Hobj,
        call: &mut Subscribe,
        socket: &mut Socket,
    ) -> Answer {
        let request = request(&call.descriptor, socket)
            .map(|request| SubscribeRequest { destination, ..request });
        match self.make_subscription(id, request, &mut call.descriptor, socket) {
            Ok(made) => {
                (call.subscription_handle, call.read_ahead) = (made.hobj.0, read_ahead(&made));
                Answer::new(Status::OK, made.managed.map_or(destination, |queue| queue.hobj).0)
            }
            Err(reason) => Answer::new(Err(reason), destination.0),
        }
    }

    pub(super) fn subscribe_for_jms(
        &mut self,
        id: ConnectionId,
        destination: Hobj,
        call: &mut SpiSubscribe,
        socket: &mut Socket,
    ) -> Answer {
        let extension = &mut call.extension;
        let has = |option| extension.options & option != 0;
        let request = request(&call.descriptor, socket).map(|request| SubscribeRequest {
            destination,
            open_options: extension.open_options
                | OpenOptions::INQUIRE
                | OpenOptions::SAVE_ALL_CONTEXT,
            many_handles: has(SubscriptionExtension::MANY_HANDLES),
            shared: has(SubscriptionExtension::SHARED),
            by_id: has(SubscriptionExtension::BY_ID).then_some(extension.subscription_id),
            ..request
        });
        match self.make_subscription(id, request, &mut call.descriptor, socket) {
            Ok(made) => {
                call.subscription_handle = made.hobj.0;
                extension.subscription_id = made.id;
                extension.read_ahead = read_ahead(&made);
                extension.destination_queue = made.object.text(MQCACF_DESTINATION).into();
                extension.destination_queue_manager = socket.reactor.hub.name;
                Answer::new(Status::OK, made.managed.map_or(destination, |queue| queue.hobj).0)
            }
            Err(reason) => Answer::new(Err(reason), NO_HANDLE),
        }
    }

    pub(super) fn request_publications(
        &mut self,
        id: ConnectionId,
        hobj: Hobj,
        call: &mut SubscriptionRequest,
        socket: &mut Socket,
    ) -> Status {
        if call.action != MQSR_ACTION_PUBLICATION {
            return Status::failed(Reason::OPTIONS_ERROR);
        }
        let sent =
            self.engine(id, socket, |engine, now| engine.request_publications(now, id, hobj));
        call.options.num_pubs = sent.unwrap_or(0) as i32;
        sent.map(drop).into()
    }

    fn make_subscription(
        &mut self,
        id: ConnectionId,
        request: Result<SubscribeRequest, Reason>,
        descriptor: &mut SubscriptionDescriptor,
        socket: &mut Socket,
    ) -> Result<Subscribed, Reason> {
        let request = request?;
        let made = self.engine(id, socket, |engine, now| engine.subscribe(now, id, &request))?;
        if let Some(queue) = &made.managed {
            self.gets.pushed.open(queue.hobj);
        }
        let object = &made.object;
        answer_with(&mut descriptor.res_object_string, full_topic(object));
        answer_with(&mut descriptor.selection_string, object.text(MQCACF_SUB_SELECTOR));
        answer_with(&mut descriptor.sub_user_data, object.text(MQCACF_SUB_USER_DATA));
        descriptor.pub_priority = object.int(MQIACF_PUB_PRIORITY);
        descriptor.sub_expiry = object.int(MQIACF_EXPIRY);
        descriptor.sub_level = object.int(MQIACF_SUB_LEVEL);
        if let Some(Value::Bytes(correl_id)) = object.get(MQBACF_DESTINATION_CORREL_ID) {
            descriptor.sub_correl_id = Id(correl_id[..].try_into().unwrap_or_default());
        }
        Ok(made)
    }
}

fn read_ahead(made: &Subscribed) -> i32 {
    made.managed
        .as_ref()
        .and_then(|queue| queue.defaults)
        .map_or(MQREADA_NO, |defaults| defaults.read_ahead)
}

fn request(asked: &SubscriptionDescriptor, socket: &Socket) -> Result<SubscribeRequest, Reason> {
    let selector = text(&asked.selection_string, Reason::SELECTION_STRING_ERROR)?;
    // A bad one is refused whether or not the subscription exists, and with no lock held.
    Selector::parse(&selector).map_err(|error| error.reason())?;
    Ok(SubscribeRequest {
        topic_object: asked.object_name,
        name: text(&asked.sub_name, Reason::SUB_NAME_ERROR)?,
        user_data: text(&asked.sub_user_data, Reason::SUB_USER_DATA_ERROR)?,
        selector,
        correl_id: asked.sub_correl_id,
        priority: asked.pub_priority,
        accounting_token: asked.pub_accounting_token,
        identity_data: asked.pub_appl_identity_data,
        alternate: super::opens::alternate(
            asked.options.contains(mqi::SubscribeOptions::ALTERNATE_USER_AUTHORITY),
            &asked.alternate_user_id,
            socket,
        ),
        expiry: asked.sub_expiry,
        level: asked.sub_level,
        ..SubscribeRequest::new(
            asked.options,
            &text(&asked.object_string, Reason::OBJECT_STRING_ERROR)?,
        )
    })
}
