//! A member's own adverts, and the administrator's commands.

use std::collections::{BTreeMap, BTreeSet};

use super::Repository;
use crate::{Advert, Body, Content, Key, Owner, Subject};

/// What a queue manager's definitions say about one cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    /// Its channels, queues, topics and subscriptions, and the names that its aliases stand for.
    pub adverts: BTreeMap<Subject, Body>,
    /// Its cluster-senders, which are to lead to full repositories.
    pub contacts: BTreeSet<String>,
}

impl Repository {
    /// Takes the definitions as they now are. Call it at every start, before any other call that
    /// is given the time.
    pub fn declare(&mut self, now: u64, declaration: Declaration) {
        self.declared = declaration;
        self.publish(now, false);
        self.tick(now);
    }

    /// REFRESH CLUSTER: says all of its own again, and forgets what no full repository confirms.
    /// Until one has answered it goes on using what it knows, so that no message goes astray.
    pub fn refresh(&mut self, now: u64, keeps_repositories: bool) {
        let (me, is_joined) = (self.me.clone(), self.is_joined());
        let dropped: BTreeSet<_> = (self.others())
            .filter(|member| member.is_repository && !keeps_repositories)
            .map(|member| member.owner.clone())
            .collect();
        self.forget(|Advert { key, .. }| match key.subject {
            _ if !is_joined => key.owner != me,
            Subject::Channel(_) => dropped.contains(&key.owner),
            _ => false,
        });
        self.list_members();
        self.greetings.clear();
        if !self.addressees().is_empty() {
            self.doubted = self.adverts.keys().filter(|key| key.owner != me).cloned().collect();
        }
        self.publish(now, true);
        self.tick(now);
    }

    /// RESET CLUSTER: withdraws the adverts of the queue managers that `is_chosen` picks, those of
    /// their queues only `with_queues`. Returns whether there were any.
    pub fn remove(
        &mut self,
        now: u64,
        is_chosen: impl Fn(&Owner) -> bool,
        with_queues: bool,
    ) -> bool {
        let withdrawals: Vec<_> = (self.adverts())
            .filter(|advert| advert.is_live() && advert.key.owner != self.me)
            .filter(|advert| is_chosen(&advert.key.owner))
            .filter(|advert| with_queues || !matches!(advert.key.subject, Subject::Queue(_)))
            .map(|advert| self.next(now, advert.key.clone(), Body::Withdrawn))
            .collect();
        withdrawals.iter().for_each(|advert| self.keep(advert));
        self.list_members();
        self.pass_on(&withdrawals, None);
        self.tick(now);
        !withdrawals.is_empty()
    }

    /// Makes its own adverts say what is wanted, and tells of those that change, or of `all`.
    pub(super) fn publish(&mut self, now: u64, all: bool) {
        let mut wanted = self.wanted();
        let mut news = Vec::new();
        for advert in self.adverts().filter(|advert| advert.key.owner == self.me) {
            let body = wanted.remove(&advert.key.subject).unwrap_or(Body::Withdrawn);
            if body != advert.body || all && advert.is_live() {
                news.push(self.next(now, advert.key.clone(), body));
            }
        }
        let fresh = |(subject, body)| self.next(now, Key { subject, owner: self.me.clone() }, body);
        news.extend(wanted.into_iter().map(fresh));
        if news.is_empty() {
            return;
        }
        let was_full = self.is_full();
        news.iter().for_each(|advert| self.keep(advert));
        self.list_members();
        if was_full || self.is_full() {
            return self.pass_on(&news, None);
        }
        // Publishers hear of a subscriber directly too, in case the full repositories are down.
        let is_urgent =
            |advert: &&Advert| matches!(advert.key.subject, Subject::Subscription { .. });
        let others: Vec<_> =
            self.others().map(|member| (member.owner.name.clone(), member.is_repository)).collect();
        for (name, is_repository) in others {
            let adverts = news.iter().filter(|advert| is_repository || is_urgent(advert));
            self.write_to(&name, adverts.cloned().collect(), Content::News);
        }
    }

    /// Nothing without a channel. A partial repository follows every name that it has a use for.
    fn wanted(&self) -> BTreeMap<Subject, Body> {
        let mut wanted = self.declared.adverts.clone();
        match wanted.first_key_value() {
            Some((_, Body::Receiver(receiver))) if receiver.is_repository => {
                wanted.retain(|subject, _| !matches!(subject, Subject::Interest(_)));
            }
            Some((_, Body::Receiver(_))) => {
                let hosted = self.declared.adverts.keys().filter_map(queue_name);
                let known = (self.live_from(Subject::Queue(String::new())))
                    .map_while(|advert| queue_name(&advert.key.subject));
                let names = hosted.chain(known).chain(self.followed_names());
                wanted.extend(names.map(|name| (Subject::Interest(name.clone()), Body::Present)));
            }
            _ => wanted.clear(),
        }
        wanted
    }

    fn next(&self, now: u64, key: Key, body: Body) -> Advert {
        let version = self.adverts.get(&key).map_or(now, |old| now.max(old.version + 1));
        Advert { key, version, body }
    }
}

fn queue_name(subject: &Subject) -> Option<&String> {
    if let Subject::Queue(name) = subject { Some(name) } else { None }
}
