//! Puts the messages that a channel brings, or else sets them aside.

use std::sync::Arc;

use bytes::Bytes;
use mqi::{
    Descriptor, Name, OpenOptions, PutOptions, Reason,
    consts::*,
    headers::{Content, TransmissionHeader},
};
use objects::{Kind, Namespace};

use crate::{
    CLUSTER_COMMAND_QUEUE, COMMAND_QUEUE, ConnectionId, Engine, Message, OpenRequest, Principal,
    PutRequest, Time,
    routing::{Destination, Plan, Report},
};

/// A message in a channel's hands.
#[derive(Clone, Debug)]
pub struct Arrival {
    /// Where it is going, and its descriptor.
    pub header: TransmissionHeader,
    /// What follows the header.
    pub data: Bytes,
    /// Whether it is part of a batch's unit of work. A fast non-persistent message is not.
    pub syncpoint: bool,
}

impl Arrival {
    /// Whether it could make this queue manager or another run a program, or hides what it is.
    fn is_trigger_or_wrapped(&self) -> bool {
        let format = Content::of(&self.header.descriptor).format;
        [MQFMT_TRIGGER, MQFMT_XMIT_Q_HEADER].iter().any(|it| it.trim_end() == format.text())
    }
}

impl Engine {
    /// Puts a message as it was sent, with the connection's rights or with those of `sender`.
    ///
    /// A channel that has not been given a user `is_anonymous`. It may put anywhere, but can bring
    /// neither a command nor a trigger message, unless the queue manager has CHLAUTH(DISABLED).
    pub fn put_arrival(
        &mut self,
        now: Time,
        connection: ConnectionId,
        arrival: &mut Arrival,
        sender: Option<Principal>,
        is_anonymous: bool,
    ) -> Result<(), Reason> {
        let (name, queue_manager) =
            (arrival.header.remote_q_name, arrival.header.remote_q_mgr_name);
        self.drop_barred_reports(connection, &mut arrival.header.descriptor);
        if is_anonymous
            && self.queue_manager().int(MQIA_CHLAUTH_RECORDS) == MQCHLA_ENABLED
            && (arrival.is_trigger_or_wrapped()
                || self.leads_to_commands(connection, &name, &queue_manager))
        {
            return Err(Reason::NOT_AUTHORIZED);
        }
        let mut options = PutOptions::SET_ALL_CONTEXT;
        options.set(PutOptions::SYNCPOINT, arrival.syncpoint);
        options.set(PutOptions::ALTERNATE_USER_AUTHORITY, sender.is_some());
        let target = OpenRequest {
            name,
            queue_manager,
            alternate: sender.unwrap_or_default(),
            ..OpenRequest::queue("", OpenOptions::OUTPUT)
        };
        if self.is_clustered() {
            // The put fails while the answer is awaited, and the channel tries it again.
            self.ask_clusters(now, &target);
        }
        let descriptor = &mut arrival.header.descriptor.clone();
        let request = PutRequest::new(descriptor, options, arrival.data.clone());
        self.put1(now, connection, &target, request).map(drop)
    }

    /// Disposes of a message that cannot go on, for `reason`: it is discarded if it asks to be, and
    /// otherwise goes to the dead-letter queue. It gets the exception report that it asks for.
    pub fn set_aside(
        &mut self,
        now: Time,
        connection: ConnectionId,
        arrival: &Arrival,
        reason: Reason,
        use_dead_letter_queue: bool,
    ) -> Result<(), Reason> {
        let TransmissionHeader { remote_q_name, remote_q_mgr_name, descriptor } = &arrival.header;
        let mut descriptor = descriptor.clone();
        if reason == Reason::NOT_AUTHORIZED {
            // Or a report would take the data where its sender could not.
            descriptor.report &= !(MQRO_EXCEPTION_WITH_FULL_DATA ^ MQRO_EXCEPTION);
        }
        self.check_disk(connection, descriptor.is_persistent())?;
        let (mut plan, data) = (Plan::new(now), arrival.data.clone().into());
        if descriptor.report & MQRO_DISCARD_MSG != 0 {
            self.plan_report(
                &mut plan,
                Report::exception(reason),
                &Message::new(now, descriptor, data),
            );
        } else if use_dead_letter_queue {
            let to = (remote_q_name, remote_q_mgr_name);
            self.plan_dead_letter(&mut plan, to, reason, descriptor, data)?;
        } else {
            return Err(reason);
        }
        self.carry_out_for(connection, plan, arrival.syncpoint);
        self.settle(now);
        Ok(())
    }

    /// A channel's user must be able to put wherever its messages ask for reports.
    fn drop_barred_reports(&mut self, connection: ConnectionId, descriptor: &mut Descriptor) {
        let caller = Arc::clone(&self.connections[connection.0].identity);
        let to = (&descriptor.reply_to_q, &descriptor.reply_to_q_mgr);
        if descriptor.report & Report::ALL != 0 && self.demand_put_to(&caller, to).is_err() {
            descriptor.report &= !Report::ALL;
        }
    }

    fn leads_to_commands(
        &self,
        connection: ConnectionId,
        name: &Name,
        queue_manager: &Name,
    ) -> bool {
        let last = match self.destination(name, queue_manager, true) {
            Ok(Destination::Queue(route)) => self.queues[&route.last].name,
            Ok(Destination::Remote(remote)) => remote.queue,
            _ => *name,
        };
        let channel =
            self.object(Namespace::Channel, &self.connections[connection.0].identity.channel);
        let is_of_cluster = channel.is_some_and(|channel| channel.kind == Kind::ClusterReceiver);
        last.text() == COMMAND_QUEUE || last.text() == CLUSTER_COMMAND_QUEUE && !is_of_cluster
    }
}
