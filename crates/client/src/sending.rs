//! Sends messages to queues, topics and the senders of requests.

use mqi::{
    Descriptor, Id, MessageFlags, ObjectDescriptor, PutOptions, Reason, StatusReport,
    VariableString, consts::*,
};

use crate::{
    Connection, Error, Message, Outgoing, Queue, connection::queue_named, error::Failure,
    raw::name_of,
};

impl Connection {
    /// Sends a message to an open queue or topic, and returns its id.
    pub async fn send(&mut self, queue: &Queue, message: &Outgoing) -> Result<Id, Error> {
        Ok(self.send_as(queue, message, |_| {}).await?.msg_id)
    }

    /// Sends a message to a queue that is not open, and returns its id.
    pub async fn send_to(&mut self, queue: &str, message: &Outgoing) -> Result<Id, Error> {
        self.send_once(queue_named(queue, "MQPUT1")?, message).await
    }

    /// Publishes a message on a topic string.
    pub async fn publish(&mut self, topic: &str, message: &Outgoing) -> Result<(), Error> {
        let object_string = VariableString::new(topic);
        let object =
            ObjectDescriptor { object_type: MQOT_TOPIC, object_string, ..Default::default() };
        self.send_once(object, message).await.map(drop)
    }

    /// Answers a request, with the ids that its report options ask for. Unless `reply` says
    /// otherwise, it is as persistent as the request.
    pub async fn reply(&mut self, request: &Message, mut reply: Outgoing) -> Result<Id, Error> {
        let (asked, answer) = (&request.descriptor, &mut reply.descriptor);
        if asked.reply_to_q.is_blank() {
            let failure =
                Failure::because(Reason::MISSING_REPLY_TO_Q, "it names no queue for replies");
            return Err(failure.of("MQPUT1", &format_args!("the reply to {}", asked.msg_id)));
        }
        let wants = |option| asked.report & option != 0;
        answer.msg_type = MQMT_REPLY;
        answer.msg_id = if wants(MQRO_PASS_MSG_ID) { asked.msg_id } else { Id::NONE };
        answer.correl_id = if wants(MQRO_PASS_CORREL_ID) { asked.correl_id } else { asked.msg_id };
        if answer.persistence == MQPER_PERSISTENCE_AS_Q_DEF {
            answer.persistence = asked.persistence;
        }
        let (object_name, object_q_mgr_name) = (asked.reply_to_q, asked.reply_to_q_mgr);
        let object = ObjectDescriptor { object_name, object_q_mgr_name, ..Default::default() };
        self.send_once(object, &reply).await
    }

    /// Sends messages as one group, all of them or none, and returns the group's id. It does not
    /// use logical order, so it works on a connection that reconnects.
    pub async fn send_group(&mut self, queue: &Queue, messages: &[Outgoing]) -> Result<Id, Error> {
        let mut transaction = self.transaction();
        let mut group_id = Id::NONE;
        for (number, message) in (1..).zip(messages) {
            let place = |descriptor: &mut Descriptor| {
                let mut flags = descriptor.flags() | MessageFlags::MSG_IN_GROUP;
                flags.set(MessageFlags::LAST_MSG_IN_GROUP, number as usize == messages.len());
                (descriptor.group_id, descriptor.msg_seq_number) = (group_id, number);
                descriptor.msg_flags = flags.bits();
            };
            // Only a reply brings the new group's id.
            let mut message = message.clone();
            message.options.remove(PutOptions::ASYNC_RESPONSE);
            group_id = transaction.send_as(queue, &message, place).await?.group_id;
        }
        transaction.commit().await.map(|()| group_id)
    }

    /// Fails if any [unconfirmed](Outgoing::unconfirmed) message has failed since the last call.
    pub async fn confirm(&mut self) -> Result<(), Error> {
        let mut report = StatusReport::default();
        self.raw.stat(MQSTAT_TYPE_ASYNC_ERROR, &mut report).await?;
        match (report.comp_code, report.reason) {
            (MQCC_FAILED, reason @ Reason::CALL_INTERRUPTED) => {
                let failure =
                    Failure::because(reason, "the connection broke before they were confirmed");
                Err(self.raw.blame("MQPUT", failure.with_unknown_outcome()))
            }
            (MQCC_FAILED, reason) => {
                let cause =
                    format_args!("{} unconfirmed messages failed", report.put_failure_count);
                Err(Failure::because(reason, cause).of("MQPUT", &report.object_name))
            }
            _ => Ok(()),
        }
    }

    async fn send_as(
        &mut self,
        queue: &Queue,
        message: &Outgoing,
        edit: impl FnOnce(&mut Descriptor),
    ) -> Result<Descriptor, Error> {
        let (mut descriptor, data) =
            message.encode(self.ccsid).map_err(|it| it.of("MQPUT", queue.name()))?;
        edit(&mut descriptor);
        let mut put =
            self.put_call(&descriptor, message.options | PutOptions::FAIL_IF_QUIESCING, data);
        let status = self.raw.put(self.handle(queue, "MQPUT")?, &mut put).await?;
        message.check(status.reason).map_err(|it| it.of("MQPUT", queue.name()))?;
        Ok(put.descriptor)
    }

    async fn send_once(
        &mut self,
        object: ObjectDescriptor,
        message: &Outgoing,
    ) -> Result<Id, Error> {
        let name = name_of(&object);
        let (descriptor, data) = message.encode(self.ccsid).map_err(|it| it.of("MQPUT1", &name))?;
        let mut put =
            self.put_call(&descriptor, message.options | PutOptions::FAIL_IF_QUIESCING, data);
        let status = self.raw.put1(&mut self.versioned(object), &mut put).await?;
        message.check(status.reason).map_err(|it| it.of("MQPUT1", &name))?;
        Ok(put.descriptor.msg_id)
    }
}
