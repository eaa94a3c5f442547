//! The events of callers who are not allowed: by a right, a password, a channel's rule or TLS.

use mqi::{Reason, consts::*};

use super::{Category, Fields};
use crate::{ConnectionId, Engine, Identity, SubscribeRequest, Time};

impl Engine {
    /// Reports a caller that did not get as far as a connection. `qualifier` is an `MQRQ_*`.
    pub fn report_turned_away(&mut self, now: Time, caller: &Identity, qualifier: i32) {
        let (switch, reason) = match qualifier {
            MQRQ_CONN_NOT_AUTHORIZED | MQRQ_CSP_NOT_AUTHORIZED => {
                return self.report_unauthorized(now, caller, qualifier, Fields::default());
            }
            MQRQ_CHANNEL_BLOCKED_ADDRESS..=MQRQ_CHANNEL_BLOCKED_NOACCESS => {
                (MQIA_CHANNEL_EVENT, Reason::CHANNEL_BLOCKED)
            }
            _ => (MQIA_SSL_EVENT, Reason::CHANNEL_SSL_ERROR),
        };
        let fields = (Fields::default().int(MQIACF_REASON_QUALIFIER, qualifier))
            .client(&caller.channel, &caller.address);
        self.report(now, switch, (Category::Channel, reason), fields);
    }

    /// Reports a command, an `MQCMD_*`, that its sender had no right to.
    pub fn report_unauthorized_command(&mut self, now: Time, sender: &Identity, command: i32) {
        let fields = Fields::default().int(MQIACF_COMMAND, command);
        self.report_unauthorized(now, sender, MQRQ_CMD_NOT_AUTHORIZED, fields);
    }

    pub(crate) fn report_unauthorized_subscription(
        &mut self,
        now: Time,
        connection: ConnectionId,
        asked: &SubscribeRequest,
    ) {
        let fields = (Fields::default().int(MQIACF_SUB_OPTIONS, asked.options.bits()))
            .name(MQCA_TOPIC_NAME, &asked.topic_object.text())
            .text(MQCA_TOPIC_STRING, &asked.topic_string);
        let caller = self.connections[connection.0].identity.clone();
        self.report_unauthorized(now, &caller, MQRQ_SUB_NOT_AUTHORIZED, fields);
    }

    pub(crate) fn report_unauthorized_close(
        &mut self,
        now: Time,
        connection: ConnectionId,
        queue: &str,
    ) {
        let caller = self.connections[connection.0].identity.clone();
        let fields = Fields::default().name(MQCA_Q_NAME, queue);
        self.report_unauthorized(now, &caller, MQRQ_CLOSE_NOT_AUTHORIZED, fields);
    }

    fn report_unauthorized(
        &mut self,
        now: Time,
        caller: &Identity,
        qualifier: i32,
        subject: Fields,
    ) {
        let fields = (Fields::default().int(MQIACF_REASON_QUALIFIER, qualifier))
            .padded(MQCACF_USER_IDENTIFIER, &caller.principal.user, MQ_USER_ID_LENGTH)
            .and(subject)
            .int(MQIA_APPL_TYPE, caller.application_type)
            .padded(MQCACF_APPL_NAME, &caller.application.text(), MQ_APPL_NAME_LENGTH)
            .client(&caller.channel, &caller.address);
        let event = (Category::QueueManager, Reason::NOT_AUTHORIZED);
        self.report(now, MQIA_AUTHORITY_EVENT, event, fields);
    }
}
