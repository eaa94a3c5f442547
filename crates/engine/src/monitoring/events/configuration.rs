//! Configuration and command events: who changed what. Neither ever holds a password.

use std::sync::Arc;

use mqi::{
    Descriptor, Id, Reason,
    consts::*,
    pcf::{self, Parameter},
};
use objects::{Access, Content, Namespace, Object, Value};

use super::{Category, Event, Fields};
use crate::{ConnectionId, Engine, Time, queue::Settings, time::in_zone};

/// These tell of a queue's use, and not of its definition.
const LIVE: [i32; 3] = [MQIA_CURRENT_Q_DEPTH, MQIA_OPEN_INPUT_COUNT, MQIA_OPEN_OUTPUT_COUNT];

/// Who is making a change.
#[derive(Clone, Debug, Default)]
pub struct Author {
    user: String,
    /// `MQEVO_*`.
    origin: i32,
    /// The descriptor of the command, if it came as a message.
    message: Option<Descriptor>,
}

impl Author {
    /// The sender of a command message.
    pub fn of_message(descriptor: &Descriptor) -> Self {
        let user = descriptor.user_identifier.text().into_owned();
        Self { user, origin: MQEVO_MSG, message: Some(descriptor.clone()) }
    }

    /// The user is the one that was checked, whatever the message says.
    pub fn sent_by(self, user: &str) -> Self {
        Self { user: user.to_owned(), ..self }
    }

    fn fields(&self, queue_manager: &str) -> Fields {
        let fields =
            (Fields::default().padded(MQCACF_EVENT_USER_ID, &self.user, MQ_USER_ID_LENGTH))
                .int(MQIACF_EVENT_ORIGIN, self.origin)
                .name(MQCACF_EVENT_Q_MGR, queue_manager);
        let Some(sent) = &self.message else { return fields };
        let identity = sent.appl_identity_data.text();
        (fields
            .with(MQBACF_EVENT_ACCOUNTING_TOKEN, pcf::Value::Bytes(sent.accounting_token.into())))
        .padded(MQCACF_EVENT_APPL_IDENTITY, &identity, MQ_APPL_IDENTITY_DATA_LENGTH)
        .int(MQIACF_EVENT_APPL_TYPE, sent.put_appl_type)
        .padded(MQCACF_EVENT_APPL_NAME, &sent.put_appl_name.text(), MQ_APPL_NAME_LENGTH)
        .padded(MQCACF_EVENT_APPL_ORIGIN, &sent.appl_origin_data.text(), MQ_APPL_ORIGIN_DATA_LENGTH)
    }
}

/// The `MQOT_*` in an object's configuration events. Subscriptions and temporary queues have none.
pub fn object_type(object: &Object) -> Option<i32> {
    Some(match object.kind.namespace() {
        Namespace::Subscription => return None,
        Namespace::Queue if Settings::is_temporary(object) => return None,
        Namespace::Queue => MQOT_Q,
        Namespace::QueueManager => MQOT_Q_MGR,
        Namespace::Channel | Namespace::ClientChannel => MQOT_CHANNEL,
        Namespace::Listener => MQOT_LISTENER,
        Namespace::Topic => MQOT_TOPIC,
        Namespace::Process => MQOT_PROCESS,
        Namespace::Namelist => MQOT_NAMELIST,
        Namespace::AuthInfo => MQOT_AUTH_INFO,
        Namespace::Service => MQOT_SERVICE,
        Namespace::CommInfo => MQOT_COMM_INFO,
        Namespace::ChannelRule => MQOT_CHLAUTH,
        Namespace::Authority => MQOT_AUTH_REC,
    })
}

impl Engine {
    /// Says whose command is about to run. Commands run one at a time.
    pub fn begin_command(&mut self, author: Author) {
        self.monitoring.commander = author;
    }

    /// Reports that the command ran. `code` is its `MQCMD_*`, and `data` must hold no password.
    pub fn report_command(&mut self, now: Time, code: i32, reason: Reason, data: Vec<Parameter>) {
        let context = self.monitoring.commander.fields(&self.catalog.queue_manager.name);
        let fields = Fields::default()
            .group(MQGACF_COMMAND_CONTEXT, context.int(MQIACF_COMMAND, code))
            .group(MQGACF_COMMAND_DATA, Fields(data));
        self.raise(Event::new(Category::Command, reason, fields));
        self.settle(now);
    }

    /// Reports that the command created, changed or deleted an object.
    pub fn report_change(
        &mut self,
        now: Time,
        before: Option<&Arc<Object>>,
        after: Option<&Arc<Object>>,
    ) {
        self.report_change_by(now, &self.monitoring.commander.clone(), before, after);
    }

    /// Reports an object as it is, as the one at `index` among the `count` of a refresh. The first
    /// gives `set` the id that they all share.
    pub fn report_definition(
        &mut self,
        now: Time,
        object: &Arc<Object>,
        set: &mut Option<Id>,
        (index, count): (usize, usize),
    ) {
        let set = *set.get_or_insert_with(|| self.new_message_id());
        let event =
            self.describing(&self.monitoring.commander, object, Reason::CONFIG_REFRESH_OBJECT);
        event.into_iter().for_each(|event| self.raise(event.in_set(set, index, count)));
        self.settle(now);
    }

    /// Reports an MQSET.
    pub(crate) fn report_set(&mut self, now: Time, connection: ConnectionId, before: &Arc<Object>) {
        let user = self.connections[connection.0].identity.principal.user.clone();
        let after = self.object(before.kind.namespace(), &before.name).cloned();
        let author = Author { user, origin: MQEVO_MQSET, message: None };
        self.report_change_by(now, &author, Some(before), after.as_ref());
    }

    fn report_change_by(
        &mut self,
        now: Time,
        author: &Author,
        before: Option<&Arc<Object>>,
        after: Option<&Arc<Object>>,
    ) {
        // The change that turns these events off is the last that is reported.
        let was_enabled = before.is_some_and(|old| old.int(MQIA_CONFIGURATION_EVENT) != 0);
        if !was_enabled && !self.is_enabled(MQIA_CONFIGURATION_EVENT) {
            return;
        }
        let reason = match (before, after) {
            (None, _) => Reason::CONFIG_CREATE_OBJECT,
            (_, None) => Reason::CONFIG_DELETE_OBJECT,
            _ => Reason::CONFIG_CHANGE_OBJECT,
        };
        let objects = before.into_iter().chain(after);
        let events: Vec<_> =
            objects.filter_map(|object| self.describing(author, object, reason)).collect();
        let (set, count) = (self.new_message_id(), events.len());
        for (index, event) in events.into_iter().enumerate() {
            self.raise(event.in_set(set, index, count));
        }
        self.settle(now);
    }

    fn describing(&self, author: &Author, object: &Arc<Object>, reason: Reason) -> Option<Event> {
        let mut fields = (author.fields(&self.catalog.queue_manager.name))
            .int(MQIACF_OBJECT_TYPE, object_type(object)?);
        let object = in_zone(object, &self.zone());
        for attribute in object.kind.attributes() {
            let id = attribute.id;
            if id <= 0
                || LIVE.contains(&id)
                || attribute.content == Content::Password
                || attribute.access == Access::Parameter
            {
                continue;
            }
            // A record's name is only its key, and its profile is stored like any other value.
            let value = match object.kind.namespace() {
                Namespace::ChannelRule | Namespace::Authority => object.get(id).cloned(),
                _ => self.attribute(&object, id),
            };
            // An authority record has an object type of its own.
            let id = if id == MQIACF_OBJECT_TYPE { MQIACF_AUTH_REC_TYPE } else { id };
            fields = match value {
                Some(Value::Int(number)) => fields.int(id, number),
                Some(Value::Text(text)) => {
                    let width = attribute.length_max.map_or(0, |width| width as i32);
                    fields.padded(id, &text, if width <= MQ_CONN_NAME_LENGTH { width } else { 0 })
                }
                Some(Value::Ints(numbers)) => fields.with(id, pcf::Value::Ints(numbers)),
                Some(Value::Texts(texts)) => fields.with(id, pcf::Value::Texts(texts)),
                Some(Value::Bytes(bytes)) => fields.with(id, pcf::Value::Bytes(bytes)),
                None => fields,
            };
        }
        Some(Event::new(Category::Configuration, reason, fields))
    }
}
