//! The instances of applications, and when each may be moved to another member.

use std::{collections::BTreeMap, sync::Arc};

use cluster::{Addressee, Balancer, Content, Instance, Letter, Order};
use mqi::{Descriptor, Id, consts::*};

use crate::{ConnectionId, Engine, Identity, Time, connection::Connection};

const USUAL_PATIENCE_MS: u64 = 10_000;

/// What a client says in MQCONN about being moved.
#[derive(Clone, Debug, Default)]
pub struct Mobility {
    /// Its connection tag, or nothing.
    pub tag: Vec<u8>,
    /// Whether its socket can carry the request.
    pub can_be_told: bool,
    /// `MQBNO_BALTYPE_*`.
    pub application_type: i32,
    /// Seconds, or `MQBNO_TIMEOUT_*`.
    pub timeout: i32,
    /// `MQBNO_OPTIONS_*`.
    pub options: i32,
}

/// The connections that have one application name and one tag. With no tag, those of one process.
#[derive(Clone, Debug)]
pub struct ApplicationInstance {
    /// How it stands.
    pub instance: Instance,
    /// That of its oldest connection, whose balancing options apply.
    pub identity: Arc<Identity>,
    /// Its connections.
    pub connections: Vec<Id>,
}

/// The requests that a connection has sent, less the messages that it has got.
#[derive(Clone, Copy, Default)]
pub(crate) struct Requests {
    unanswered: i64,
    /// When the last of them expires.
    until: Time,
}

impl Requests {
    pub(crate) fn note_put(&mut self, now: Time, descriptor: &Descriptor) {
        if descriptor.reply_to_q.is_blank() {
            return;
        }
        let life = u64::try_from(descriptor.expiry);
        self.until = self.until.max(life.map_or(Time::NEVER, |tenths| now.after_ms(tenths * 100)));
        self.unanswered += 1;
    }

    pub(crate) fn note_get(&mut self) {
        self.unanswered -= 1;
    }
}

fn key(identity: &Identity) -> (String, Vec<u8>) {
    let tag = match &identity.mobility.tag[..] {
        [] => format!("{} {}", identity.address, identity.process_and_thread.0).into_bytes(),
        tag => tag.to_vec(),
    };
    (identity.application.text().into_owned(), tag)
}

/// The `MQIMMREASON_*` of an instance, whose oldest connection is first.
fn hindrance(now: Time, all: &[&Connection]) -> i32 {
    let Mobility { application_type, options, .. } = all[0].identity.mobility;
    let any = |test: fn(&Connection) -> bool| all.iter().any(|connection| test(connection));
    let awaits_reply = || {
        all.iter().map(|it| it.requests.unanswered).sum::<i64>() > 0
            && all.iter().any(|it| now < it.requests.until)
    };
    if any(|it| it.is_moving) {
        MQIMMREASON_MOVING
    } else if any(|it| it.identity.channel.is_empty()) {
        MQIMMREASON_NOT_CLIENT
    } else if any(|it| {
        it.identity.options & MQCNO_RECONNECT == 0
            || !it.identity.mobility.can_be_told
            || it.xa_open
    }) {
        MQIMMREASON_NOT_RECONNECTABLE
    } else if any(|it| it.identity.mobility.tag.is_empty()) {
        MQIMMREASON_NO_REDIRECT
    } else if options & MQBNO_OPTIONS_IGNORE_TRANS == 0 && any(|it| it.unit.is_some()) {
        MQIMMREASON_IN_TRANSACTION
    } else if application_type == MQBNO_BALTYPE_REQREP && awaits_reply() {
        MQIMMREASON_AWAITS_REPLY
    } else {
        MQIMMREASON_NONE
    }
}

impl Engine {
    /// Every instance of every application, in order of name.
    pub fn application_instances(&self, now: Time) -> Vec<ApplicationInstance> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (_, connection) in &self.connections {
            if connection.identity.application_type != MQAT_QMGR {
                groups.entry(key(&connection.identity)).or_default().push(connection);
            }
        }
        let describe = |((application, tag), mut all): (_, Vec<&Connection>)| {
            all.sort_by_key(|connection| connection.connected_at);
            let identity = Arc::clone(&all[0].identity);
            let patience_ms = match identity.mobility.timeout {
                MQBNO_TIMEOUT_NEVER => None,
                seconds => Some(u64::try_from(seconds).map_or(USUAL_PATIENCE_MS, |it| it * 1000)),
            };
            let (connected_at, hindrance) = (all[0].connected_at.0, hindrance(now, &all));
            ApplicationInstance {
                instance: Instance { tag, application, connected_at, hindrance, patience_ms },
                identity,
                connections: all.iter().map(|connection| connection.id).collect(),
            }
        };
        groups.into_iter().map(describe).collect()
    }

    /// What is known of the applications on the members of its uniform cluster.
    pub fn balancer(&self) -> &Balancer {
        &self.clusters.balancer
    }

    /// One round of balancing. Returns the orders, each with the connections to pass it to.
    pub fn balance(&mut self, now: Time) -> Vec<(Order, Vec<Id>)> {
        let (me, uniform) = (self.as_owner(), self.uniform_cluster());
        let Some((cluster, repository)) =
            self.joined_clusters().find(|(name, _)| Some(name.as_str()) == uniform)
        else {
            return Vec::new();
        };
        let is_up = |channel: &Arc<objects::Object>| {
            ![MQCHS_RETRYING, MQCHS_STOPPED].contains(&self.cluster_sender_state(&channel.name))
        };
        let others: Vec<_> = (repository.members().filter(|member| member.owner != me))
            .map(|member| (member.owner.name.clone(), member.channels.iter().any(is_up)))
            .collect();
        let (cluster, all) = (cluster.clone(), self.application_instances(now));
        let accepts = !self.quiescing && !self.is_suspended_in(&cluster);
        let instances: Vec<_> = all.iter().map(|it| it.instance.clone()).collect();
        let balancer = &mut self.clusters.balancer;
        others.iter().filter(|(_, is_up)| !is_up).for_each(|(name, _)| balancer.leave_out(name));
        let round = balancer.round(now.0, &me.name, accepts, &instances);
        if let Some(content) = round.census.map(Content::Census) {
            let letter = Letter { cluster, from: me, adverts: Vec::new(), content };
            for (name, _) in others.into_iter().filter(|&(_, is_up)| is_up) {
                self.send_letter(now, &Addressee::Member(name), &letter);
            }
            self.settle(now);
        }
        let connections = |order: &Order| {
            let mut named = all.iter().filter(|it| it.instance.application == order.application);
            named.find(|it| it.instance.tag == order.tag).map(|it| it.connections.clone())
        };
        round
            .orders
            .into_iter()
            .filter_map(|order| connections(&order).map(|to| (order, to)))
            .collect()
    }

    /// Marks a connection's instance as moving and ends its waits, if nothing hinders that or the
    /// move `is_forced`. Returns the instance's connections.
    pub fn begin_move(
        &mut self,
        now: Time,
        connection: ConnectionId,
        is_forced: bool,
    ) -> Option<Vec<Id>> {
        let own = &self.connections[connection.0];
        let Identity { application, mobility, .. } = &*own.identity;
        // This saves the search, which a busy transaction would otherwise cost at every call.
        if own.unit.is_some() && !is_forced && mobility.options & MQBNO_OPTIONS_IGNORE_TRANS == 0 {
            return None;
        }
        let mut all: Vec<_> = (self.connections.iter())
            .filter(|(_, it)| {
                it.identity.application == *application && it.identity.mobility.tag == mobility.tag
            })
            .collect();
        all.sort_by_key(|(_, it)| it.connected_at);
        let (slots, all): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        match hindrance(now, &all) {
            MQIMMREASON_NONE => {}
            MQIMMREASON_IN_TRANSACTION | MQIMMREASON_AWAITS_REPLY if is_forced => {}
            _ => return None,
        }
        let ids = all.iter().map(|it| it.id).collect();
        for slot in slots {
            self.connections[slot].is_moving = true;
            self.withdraw(ConnectionId(slot));
        }
        Some(ids)
    }
}
