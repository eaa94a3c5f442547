//! When the workload algorithm is asked: once for a handle, for each group, or for each message.

use std::sync::Arc;

use mqi::{Descriptor, MessageFlags, OpenOptions, Reason, consts::*};
use objects::{Kind, Namespace, Object};

use super::Sought;
use crate::{
    ConnectionId, Engine, Hobj, OpenRequest,
    handle::{Handle, MESSAGE_ACCESS, Target},
    routing::{Destination, Named},
};

/// When a handle's messages have their way chosen.
#[derive(Clone, Debug, Default)]
pub(crate) enum Binding {
    /// Its destination is all there is to know.
    #[default]
    Fixed,
    EachMessage,
    /// With the group that is under way, and where that goes.
    EachGroup(Option<(mqi::Id, Destination)>),
}

impl Engine {
    /// The definition whose DEFBIND applies, if the workload algorithm has a say in where a
    /// caller's messages go.
    pub(crate) fn binding_source<'a>(
        &'a self,
        connection: ConnectionId,
        request: &OpenRequest,
        destination: &'a Destination,
    ) -> Option<&'a Arc<Object>> {
        if !self.is_clustered() {
            return None;
        }
        let channel =
            self.object(Namespace::Channel, &self.connections[connection.0].identity.channel);
        let has_arrived = channel.is_some_and(|channel| channel.kind == Kind::ClusterReceiver);
        let first = &self.queues.get(&destination.route()?.first)?.object;
        (self.is_open_to_choice(request, destination, has_arrived))
            .then(|| destination.advertised_queue().unwrap_or(first))
    }

    /// A message that `has_arrived` over a cluster channel stays with an instance that is here.
    pub(crate) fn is_open_to_choice(
        &self,
        request: &OpenRequest,
        destination: &Destination,
        has_arrived: bool,
    ) -> bool {
        let is_left_open = || match self.named(&request.name, &request.queue_manager) {
            Ok(Named::Here(_, aliases)) => self.leaves_choice(&request.queue_manager, &aliases),
            _ => false,
        };
        destination.sought().is_some()
            || !has_arrived && self.shared_definition(destination).is_some() && is_left_open()
    }

    /// Settles a new handle's binding, and with BIND_ON_OPEN its destination.
    pub(crate) fn bind(
        &mut self,
        connection: ConnectionId,
        request: &OpenRequest,
        handle: &mut Handle,
    ) -> Result<(), Reason> {
        use OpenOptions as O;
        let (Target::Messages(destination), options) = (&mut handle.target, handle.options) else {
            return Ok(());
        };
        let only_puts = options & (MESSAGE_ACCESS | O::SET) == O::OUTPUT;
        let Some(source) =
            self.binding_source(connection, request, destination).filter(|_| only_puts)
        else {
            return Ok(());
        };
        let names_queue = destination.sought() != Some(Sought::QueueManager);
        let binding = match source.int(MQIA_DEF_BIND) {
            _ if options.contains(O::BIND_ON_OPEN) => MQBND_BIND_ON_OPEN,
            _ if options.contains(O::BIND_NOT_FIXED) => MQBND_BIND_NOT_FIXED,
            _ if options.contains(O::BIND_ON_GROUP) => MQBND_BIND_ON_GROUP,
            default => default,
        };
        let may_move = self.connections[connection.0].identity.options & MQCNO_RECONNECT != 0;
        match binding {
            // After a move the handle would be bound anew, and perhaps elsewhere.
            MQBND_BIND_ON_OPEN if may_move && names_queue && self.uniform_cluster().is_some() => {
                return Err(Reason::RECONNECT_INCOMPATIBLE);
            }
            MQBND_BIND_ON_OPEN => *destination = self.choose(destination, true)?,
            _ => {
                self.shortlist(destination)?;
                handle.binding = match binding {
                    MQBND_BIND_ON_GROUP => Binding::EachGroup(None),
                    _ => Binding::EachMessage,
                };
            }
        }
        Ok(())
    }

    /// Where a handle's next message goes. Its descriptor has been given its place in any group.
    pub(crate) fn choose_for_handle(
        &mut self,
        (connection, hobj): (ConnectionId, Hobj),
        destination: &Destination,
        descriptor: &Descriptor,
    ) -> Result<Destination, Reason> {
        let flags = descriptor.flags();
        let is_part = flags.intersects(!MessageFlags::SEGMENTATION_ALLOWED);
        match &self.connections[connection.0].handle(hobj)?.binding {
            Binding::Fixed => self.check_bound(destination).map(|()| destination.clone()),
            Binding::EachGroup(Some((group, way))) if is_part && *group == descriptor.group_id => {
                Ok(way.clone())
            }
            Binding::EachGroup(_) if is_part => {
                let way = self.choose(destination, true)?;
                self.connections[connection.0].handle_mut(hobj)?.binding =
                    Binding::EachGroup(Some((descriptor.group_id, way.clone())));
                Ok(way)
            }
            _ => self.choose(destination, false),
        }
    }

    /// Where the message of an MQPUT1 goes, or one that a channel has brought.
    pub(crate) fn choose_for_one(
        &mut self,
        connection: ConnectionId,
        target: &OpenRequest,
        destination: Destination,
        descriptor: &Descriptor,
    ) -> Result<Destination, Reason> {
        let Some(source) = self.binding_source(connection, target, &destination) else {
            return Ok(destination);
        };
        let keeps_together = self.connections[connection.0].channel.is_some()
            && source.int(MQIA_DEF_BIND) != MQBND_BIND_NOT_FIXED
            && descriptor.flags().intersects(!MessageFlags::SEGMENTATION_ALLOWED);
        match keeps_together {
            true => self.choose_for_group(target, &destination, descriptor),
            false => self.choose(&destination, false),
        }
    }

    /// A bound handle's instance may since have been closed to puts.
    fn check_bound(&self, destination: &Destination) -> Result<(), Reason> {
        let Destination::Remote(remote) = destination else { return Ok(()) };
        if destination.sought() != Some(Sought::Queue) {
            return Ok(());
        }
        let (queue, host) = (remote.queue.text(), remote.queue_manager.text());
        let is_inhibited = (self.joined_clusters().flat_map(|(_, it)| it.instances(&queue))).any(
            |(member, it)| {
                member.owner.name == host && it.int(MQIA_INHIBIT_PUT) == MQQA_PUT_INHIBITED
            },
        );
        if is_inhibited { Err(Reason::PUT_INHIBITED) } else { Ok(()) }
    }
}
