//! Puts the messages that a channel brings, or else sets them aside.

use std::sync::Arc;

use bytes::Bytes;
use cluster::Letter;
use mqi::{
    Descriptor, Name, OpenOptions, PutOptions, Reason,
    consts::*,
    headers::{Chain, Kind as HeaderKind, TransmissionHeader},
    properties,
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
        // A get may take these headers off, and show what is behind them.
        let unseen = Chain::new(&self.header.descriptor, &self.data)
            .take_while(|header| matches!(header.kind, HeaderKind::Rfh2 | HeaderKind::Extension));
        let format = unseen.last().map_or(self.header.descriptor.format, |last| last.next.format);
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
        if arrival.header.descriptor.ccsid == MQCCSI_Q_MGR {
            arrival.header.descriptor.ccsid = self.catalog.limits.ccsid;
        }
        if !self.may_bring(connection, arrival, is_anonymous) {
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
        let examined = properties::check(descriptor, &arrival.data);
        let request =
            PutRequest { examined, ..PutRequest::new(descriptor, options, arrival.data.clone()) };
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

    /// The queue that it is for, wherever that is, and whether that is here.
    fn last_queue(&self, header: &TransmissionHeader) -> (Name, bool) {
        match self.destination(&header.remote_q_name, &header.remote_q_mgr_name, true) {
            Ok(Destination::Queue(route)) => (self.queues[&route.last].name, true),
            Ok(Destination::Remote(remote)) => (remote.queue, false),
            _ => (header.remote_q_name, false),
        }
    }

    /// Whether the channel may bring this message, whatever rights its user has.
    fn may_bring(&self, connection: ConnectionId, arrival: &Arrival, is_anonymous: bool) -> bool {
        let is_strict =
            is_anonymous && self.queue_manager().int(MQIA_CHLAUTH_RECORDS) == MQCHLA_ENABLED;
        if !is_strict && !self.is_clustered() {
            return true;
        }
        let (queue, is_here) = self.last_queue(&arrival.header);
        if queue.text() == CLUSTER_COMMAND_QUEUE {
            return is_here && self.may_bring_letter(connection, arrival);
        }
        !(is_strict && (queue.text() == COMMAND_QUEUE || arrival.is_trigger_or_wrapped()))
    }

    /// A letter comes whole, and by a receiver of its own cluster. Otherwise a member of one cluster
    /// could advertise queues in any other that this queue manager is in.
    fn may_bring_letter(&self, connection: ConnectionId, arrival: &Arrival) -> bool {
        let channel = self
            .object(Namespace::Channel, &self.connections[connection.0].identity.channel)
            .filter(|channel| channel.kind == Kind::ClusterReceiver);
        let Some(channel) = channel.filter(|_| arrival.header.descriptor.flags().is_empty()) else {
            return false;
        };
        // The repository manager logs those that it cannot read, or that are for no cluster here.
        let Ok(Letter { cluster, .. }) = Letter::decode(&arrival.data) else { return true };
        self.clusters_of(channel).any(|own| own == cluster)
            || !self.joined_clusters().any(|(joined, _)| *joined == cluster)
    }
}
