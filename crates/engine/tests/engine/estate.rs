//! Several engines in clusters, with their messages carried by hand.

use std::collections::{BTreeMap, BTreeSet};

use cluster::Letter;
use engine::*;
use mqi::{
    consts::*,
    headers::{Content, TransmissionHeader},
    *,
};
use objects::{Kind, Object};

use crate::rig::{App, Rig, by_correl_id, local};

/// Members by name. Each has the cluster-receiver `TO.` and its name. `A` and `B` are the full
/// repositories of cluster `C`.
#[derive(Default)]
pub(crate) struct Estate {
    rigs: BTreeMap<&'static str, Rig>,
    down: BTreeSet<&'static str>,
}

pub(crate) fn shared(name: &str) -> Object {
    local(name).with(MQCA_CLUSTER_NAME, "C").with(MQIA_DEF_BIND, MQBND_BIND_NOT_FIXED)
}

pub(crate) fn channel(kind: Kind, member: &str, cluster: &str) -> Object {
    Object::new(kind, &format!("TO.{member}")).with(MQCA_CLUSTER_NAME, cluster)
}

/// Gets one message under syncpoint, and commits once `take` has had it.
fn take_one(
    rig: &mut Rig,
    queue: &str,
    correl_id: Id,
    take: impl FnOnce(&mut Rig, App, Delivery),
) -> bool {
    let app = rig.app(queue);
    let got = rig.request(app, &by_correl_id(GetOptions::SYNCPOINT, correl_id));
    let found = got.is_ok();
    if let Ok(Got::Message(delivery)) = got {
        take(rig, app, delivery);
    }
    rig.engine.disconnect(rig.now, app.connection);
    found
}

impl Estate {
    /// `A`, `B` and these partial repositories, all of which know each other.
    pub(crate) fn with(partial: &[&'static str]) -> Self {
        let mut estate = Self::default();
        for &name in ["A", "B"].iter().chain(partial) {
            let repository = if name.len() == 1 && name <= "B" { "C" } else { "" };
            let contact = channel(Kind::ClusterSender, if name == "A" { "B" } else { "A" }, "C");
            estate.add(name, repository, [channel(Kind::ClusterReceiver, name, "C"), contact]);
        }
        estate.settle();
        estate
    }

    pub(crate) fn add(&mut self, name: &'static str, repository: &str, channels: [Object; 2]) {
        let own = Object::new(Kind::QueueManager, name).with(MQCA_REPOSITORY_NAME, repository);
        let system = [
            local(CLUSTER_COMMAND_QUEUE),
            local(CLUSTER_PUBLICATION_QUEUE),
            local(CLUSTER_TRANSMISSION_QUEUE).with(MQIA_USAGE, MQUS_TRANSMISSION),
        ];
        self.rigs.insert(name, Rig::of(own, system.into_iter().chain(channels)));
    }

    pub(crate) fn on(&mut self, name: &str) -> &mut Rig {
        self.rigs.get_mut(name).unwrap()
    }

    pub(crate) fn define(&mut self, members: &[&str], object: Object) {
        for member in members {
            let rig = self.on(member);
            rig.engine.define(rig.now, object.clone(), false).unwrap();
        }
        self.settle();
    }

    /// Nothing is carried to a member that is down, and the others' senders to it are retrying.
    pub(crate) fn set_down(&mut self, member: &'static str, is_down: bool) {
        let state = if is_down { MQCHS_RETRYING } else { MQCHS_RUNNING };
        self.rigs
            .values_mut()
            .for_each(|rig| rig.engine.note_cluster_sender(&format!("TO.{member}"), state));
        _ = if is_down { self.down.insert(member) } else { self.down.remove(member) };
    }

    /// Opens a queue as a server does: after the full repositories have had their say.
    pub(crate) fn open_as(
        &mut self,
        member: &str,
        identity: Identity,
        request: &OpenRequest,
    ) -> Result<App, Reason> {
        let rig = self.on(member);
        rig.engine.ask_clusters(rig.now, request);
        self.settle();
        let rig = self.on(member);
        let connection = rig.engine.connect(rig.now, &Name::BLANK, identity)?;
        Ok(App { connection, hobj: rig.engine.open(rig.now, connection, request)?.hobj })
    }

    pub(crate) fn open(
        &mut self,
        member: &str,
        queue: &str,
        options: OpenOptions,
    ) -> Result<App, Reason> {
        self.open_as(
            member,
            Identity::privileged(),
            &OpenRequest::queue(queue, OpenOptions::OUTPUT | options),
        )
    }

    /// Puts one message for each character.
    pub(crate) fn put(&mut self, member: &str, app: App, texts: &str) {
        texts
            .chars()
            .for_each(|text| self.on(member).put(app, Descriptor::default(), &text.to_string()));
    }

    /// Carries everything, and then empties a queue on each of these members.
    pub(crate) fn arrivals<const N: usize>(
        &mut self,
        members: [&str; N],
        queue: &str,
    ) -> [String; N] {
        self.settle();
        members.map(|member| {
            let app = self.on(member).app(queue);
            self.on(member).drain(app).concat()
        })
    }

    /// What the server does for a sender that is down.
    pub(crate) fn reallocate(&mut self, member: &str, down: &str) {
        let (rig, correl_id) = (self.on(member), channel_correl_id(&format!("TO.{down}")));
        let app = rig.app(CLUSTER_TRANSMISSION_QUEUE);
        while let Ok(Got::Message(waiting)) =
            rig.request(app, &by_correl_id(GetOptions::BROWSE_NEXT, correl_id))
        {
            rig.engine.reallocate(rig.now, waiting.token);
        }
    }

    pub(crate) fn settle(&mut self) {
        let up: Vec<_> =
            self.rigs.keys().copied().filter(|name| !self.down.contains(name)).collect();
        let mut is_busy = true;
        while std::mem::take(&mut is_busy) {
            for from in &up {
                is_busy |= self.attend(from);
                up.iter().for_each(|to| is_busy |= self.carry(from, to));
            }
        }
    }

    fn attend(&mut self, member: &str) -> bool {
        let rig = self.on(member);
        rig.engine.tend_clusters(rig.now);
        take_one(rig, CLUSTER_COMMAND_QUEUE, Id::NONE, |rig, _, arrival| {
            rig.engine.receive_letter(rig.now, Letter::decode(&arrival.content().1).unwrap());
        }) | take_one(rig, CLUSTER_PUBLICATION_QUEUE, Id::NONE, |rig, app, arrival| {
            rig.engine.publish_from_member(rig.now, app.connection, &arrival).unwrap();
        })
    }

    fn carry(&mut self, from: &str, to: &str) -> bool {
        let (channel, mut carried) = (format!("TO.{to}"), None);
        take_one(
            self.on(from),
            CLUSTER_TRANSMISSION_QUEUE,
            channel_correl_id(&channel),
            |_, _, sent| {
                let content = Content::of(&sent.message.descriptor);
                carried =
                    Some(TransmissionHeader::take(content, &sent.message.data.joined()).unwrap());
            },
        );
        let Some((mut header, data)) = carried else { return false };
        let (rig, identity) = (self.on(to), Identity { channel, ..Identity::privileged() });
        let connection = rig.engine.connect(rig.now, &Name::BLANK, identity).unwrap();
        let (name, queue_manager) = (header.remote_q_name, header.remote_q_mgr_name);
        let target =
            OpenRequest { name, queue_manager, ..OpenRequest::queue("", OpenOptions::OUTPUT) };
        let request = PutRequest::new(&mut header.descriptor, PutOptions::empty(), data);
        rig.engine.put1(rig.now, connection, &target, request).unwrap();
        rig.engine.disconnect(rig.now, connection);
        true
    }
}
