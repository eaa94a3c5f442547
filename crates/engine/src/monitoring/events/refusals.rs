//! The events of calls that fail: inhibit, local, remote and authority events.

use mqi::{OpenOptions, Reason, consts::*};
use objects::Namespace;

use super::{Category, Event, Fields};
use crate::{
    ConnectionId, Engine, OpenRequest,
    handle::{HandleId, Target},
    routing::Destination,
};

impl Engine {
    /// Raises the event, if there is one, for an MQOPEN or MQPUT1 that failed.
    pub(crate) fn report_refusal(
        &mut self,
        connection: ConnectionId,
        asked: &OpenRequest,
        options: OpenOptions,
        reason: Reason,
    ) {
        if !self.reports(reason) {
            return;
        }
        let name = asked.name.text();
        let mut fields = match asked.object_type {
            MQOT_Q => Fields::default().name(MQCA_Q_NAME, &name),
            MQOT_PROCESS => Fields::default().name(MQCA_PROCESS_NAME, &name),
            MQOT_NAMELIST => Fields::default().name(MQCA_NAMELIST_NAME, &name),
            MQOT_TOPIC => (Fields::default().name(MQCA_TOPIC_NAME, &name))
                .text(MQCA_TOPIC_STRING, &asked.topic_string),
            _ => Fields::default(),
        };
        if !asked.queue_manager.is_blank() {
            fields = fields.name(MQCACF_OBJECT_Q_MGR_NAME, &asked.queue_manager.text());
        }
        let fields = match reason {
            Reason::NOT_AUTHORIZED => {
                let user = &self.connections[connection.0].identity.principal.user;
                (Fields::default().int(MQIACF_REASON_QUALIFIER, MQRQ_OPEN_NOT_AUTHORIZED))
                    .int(MQIACF_OPEN_OPTIONS, options.bits())
                    .padded(MQCACF_USER_IDENTIFIER, user, MQ_USER_ID_LENGTH)
                    .and(fields)
            }
            Reason::UNKNOWN_ALIAS_BASE_Q | Reason::ALIAS_BASE_Q_TYPE_ERROR => {
                fields.and(self.alias_fields(&name))
            }
            _ => fields,
        };
        self.raise_refusal(connection, reason, fields);
    }

    /// The same for a put or a get on a handle.
    pub(crate) fn report_refusal_on(&mut self, id: HandleId, reason: Reason) {
        if !self.reports(reason) {
            return;
        }
        let Ok(handle) = self.connections[id.connection.0].handle(id.hobj) else { return };
        let mut fields = Fields::default();
        if let Some(queue) = handle.route().and_then(|route| self.queues.get(&route.first)) {
            fields = fields.name(MQCA_Q_NAME, &queue.object.name);
        }
        if let Target::Messages(Destination::Topic { string, .. }) = &handle.target {
            fields = fields.text(MQCA_TOPIC_STRING, string);
        }
        self.raise_refusal(id.connection, reason, fields);
    }

    fn reports(&self, reason: Reason) -> bool {
        self.is_enabled(match reason {
            Reason::GET_INHIBITED | Reason::PUT_INHIBITED => MQIA_INHIBIT_EVENT,
            Reason::UNKNOWN_OBJECT_NAME
            | Reason::UNKNOWN_ALIAS_BASE_Q
            | Reason::ALIAS_BASE_Q_TYPE_ERROR => MQIA_LOCAL_EVENT,
            Reason::UNKNOWN_REMOTE_Q_MGR
            | Reason::REMOTE_Q_NAME_ERROR
            | Reason::UNKNOWN_XMIT_Q
            | Reason::XMIT_Q_TYPE_ERROR
            | Reason::XMIT_Q_USAGE_ERROR
            | Reason::UNKNOWN_DEF_XMIT_Q
            | Reason::DEF_XMIT_Q_TYPE_ERROR
            | Reason::DEF_XMIT_Q_USAGE_ERROR => MQIA_REMOTE_EVENT,
            Reason::NOT_AUTHORIZED => MQIA_AUTHORITY_EVENT,
            _ => return false,
        })
    }

    fn alias_fields(&self, name: &str) -> Fields {
        let Some(alias) = self.object(Namespace::Queue, name) else { return Fields::default() };
        let (target, base_type) = (alias.text(MQCA_BASE_OBJECT_NAME), alias.int(MQIA_BASE_TYPE));
        let fields =
            Fields::default().name(MQCA_BASE_OBJECT_NAME, target).int(MQIA_BASE_TYPE, base_type);
        match self.object(Namespace::Queue, target).filter(|_| base_type == MQOT_Q) {
            Some(base) => fields.int(MQIA_Q_TYPE, base.int(MQIA_Q_TYPE)),
            None => fields,
        }
    }

    fn raise_refusal(&mut self, connection: ConnectionId, reason: Reason, fields: Fields) {
        let identity = &self.connections[connection.0].identity;
        let fields = (self.own_name().and(fields))
            .int(MQIA_APPL_TYPE, identity.application_type)
            .padded(MQCACF_APPL_NAME, &identity.application.text(), MQ_APPL_NAME_LENGTH)
            .client(&identity.channel, &identity.address);
        self.raise(Event::new(Category::QueueManager, reason, fields));
    }
}
