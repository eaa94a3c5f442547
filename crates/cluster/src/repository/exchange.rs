//! Taking letters in, passing news on, and greeting the full repositories.

use std::collections::BTreeSet;

use super::{Addressee, Member, Repository};
use crate::{Advert, Content, Key, Letter, Owner, Subject};

const HOUR_MS: u64 = 3_600_000;
/// The wait for a welcome, which doubles up to an hour.
const FIRST_PATIENCE_MS: u64 = 4_000;
/// How long a letter need wait for its channel. By then a later greeting waits behind it.
pub const LETTER_LIFE_MS: u64 = 2 * HOUR_MS;
/// A member that was away for longer offers what was withdrawn, and its owner withdraws it again.
const WITHDRAWAL_LIFE_MS: u64 = 24 * HOUR_MS;
/// A letter ends once its adverts take this much, so that a small MAXMSGL will do.
const LETTER_BYTES: usize = 16 << 10;
/// Those of other members, beyond which new ones are refused.
const ADVERTS_MAX: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Greeting {
    due: u64,
    patience_ms: u64,
}

impl Repository {
    /// Takes in a letter from another queue manager.
    pub fn receive(&mut self, now: u64, Letter { from, adverts, content, .. }: Letter) {
        if !self.is_joined() || from.name == self.me.name {
            let why = match self.is_joined() {
                true => "it has this queue manager's name",
                false => "no CLUSRCVR channel here is in that cluster",
            };
            if content == Content::Greeting {
                self.warn(format_args!("{} was not let in, because {why}", from.name));
            }
            return;
        }
        self.learn(now, adverts, &from);
        match content {
            Content::Greeting if self.member(&from.name).is_some_and(|it| it.owner == from) => {
                self.write_to(&from.name, self.all_for(&from.name), Content::Welcome);
            }
            Content::Greeting => self.warn(format_args!(
                "{} (QMID {}) was removed or replaced. REFRESH CLUSTER there, or RESET CLUSTER of \
                 its successor here, lets it in again",
                from.name, from.id
            )),
            Content::Welcome => self.on_welcome(now, &from),
            Content::Question(name) => self.on_question(&from, name),
            Content::Reply(name) => self.on_reply(now, &from, &name),
            Content::News | Content::Census(_) => {}
        }
        self.tick(now);
    }

    /// When [`tick`](Self::tick) next has something to do.
    pub fn next_tick(&self) -> u64 {
        self.greetings.values().map(|greeting| greeting.due).fold(self.next_tidying, u64::min)
    }

    /// Keeps the waits that are under way from growing, when the clock has been set back.
    pub fn set_back(&mut self, ms: u64) {
        let greetings = self.greetings.values_mut().map(|greeting| &mut greeting.due);
        greetings.chain([&mut self.next_tidying]).for_each(|due| *due = due.saturating_sub(ms));
    }

    /// Does what is due.
    pub fn tick(&mut self, now: u64) {
        // The clock may have been set back.
        let is_due = |time: u64| time <= now || time > now + HOUR_MS;
        if is_due(self.next_tidying) {
            self.next_tidying = now + HOUR_MS;
            self.tidy(now);
        }
        let mut greetings = std::mem::take(&mut self.greetings);
        for addressee in self.addressees() {
            let new = Greeting { due: now, patience_ms: FIRST_PATIENCE_MS };
            let mut greeting = greetings.remove(&addressee).unwrap_or(new);
            if is_due(greeting.due) {
                greeting.due = now + greeting.patience_ms;
                greeting.patience_ms = HOUR_MS.min(greeting.patience_ms * 2);
                let adverts = self.adverts().filter(|it| !self.doubted.contains(&it.key));
                let adverts = adverts.cloned().collect();
                self.write(addressee.clone(), adverts, Content::Greeting);
            }
            self.greetings.insert(addressee, greeting);
        }
    }

    /// The other full repositories, and the contacts that are not known to lead to one.
    pub(super) fn addressees(&self) -> Vec<Addressee> {
        if !self.is_joined() {
            return Vec::new();
        }
        let repositories = || self.others().filter(|member| member.is_repository);
        let is_known = |name: &String| {
            repositories().flat_map(|member| &member.channels).any(|known| known.name == *name)
        };
        let contacts = self.declared.contacts.iter().filter(|name| !is_known(name));
        (repositories().map(|member| Addressee::Member(member.owner.name.clone())))
            .chain(contacts.cloned().map(Addressee::Contact))
            .collect()
    }

    fn on_welcome(&mut self, now: u64, from: &Owner) {
        let is_partial = self.member(&from.name).is_some_and(|member| !member.is_repository);
        match self.greetings.get_mut(&Addressee::Member(from.name.clone())) {
            Some(greeting) => {
                *greeting = Greeting { due: now + HOUR_MS, patience_ms: FIRST_PATIENCE_MS };
                let doubted = std::mem::take(&mut self.doubted);
                self.forget(|advert| doubted.contains(&advert.key));
                self.list_members();
            }
            None if is_partial => {
                self.warn(format_args!(
                    "a CLUSSDR channel leads to {}, which is not a full repository. Set REPOS \
                     there, or point the channel at one that is",
                    from.name
                ));
            }
            None => {}
        }
    }

    fn learn(&mut self, now: u64, mut news: Vec<Advert>, from: &Owner) {
        let mut is_overflowing = false;
        news.retain(|advert| {
            self.doubted.remove(&advert.key);
            let is_news = match self.adverts.get(&advert.key) {
                Some(held) => advert.supersedes(held),
                None if self.adverts.len() >= ADVERTS_MAX => {
                    is_overflowing = true;
                    false
                }
                None => !self.is_spent(now, advert),
            };
            if is_news {
                self.keep(advert);
            }
            is_news
        });
        if is_overflowing {
            self.warn(format_args!("news was refused, because it has {ADVERTS_MAX} records"));
        }
        if news.is_empty() {
            return;
        }
        let before = std::mem::take(&mut self.members);
        self.list_members();
        self.publish(now, false);
        if !self.is_full() {
            return;
        }
        news.retain(|advert| self.adverts.get(&advert.key) == Some(advert));
        self.pass_on(&news, Some(from));
        // What a member should know may have come before the way to it, or before its interest.
        let is_changed = |member: &&Member| {
            before.get(&member.owner.name).is_none_or(|old| {
                (&old.owner, old.is_repository, &old.channels)
                    != (&member.owner, member.is_repository, &member.channels)
            })
        };
        let changed: BTreeSet<_> =
            self.others().filter(is_changed).map(|member| member.owner.name.clone()).collect();
        changed.iter().for_each(|name| self.write_to(name, self.all_for(name), Content::News));
        for Advert { key: Key { subject, owner }, .. } in news.iter().filter(|it| it.is_live()) {
            if let Subject::Interest(name) = subject
                && !changed.contains(&owner.name)
            {
                let instances = self.about(Subject::Queue(name.clone())).cloned().collect();
                self.write_to(&owner.name, instances, Content::News);
            }
        }
    }

    /// Tells each member, but the one that it came `from`, the part of the news that it should know.
    pub(super) fn pass_on(&mut self, news: &[Advert], from: Option<&Owner>) {
        let letters: Vec<_> = (self.others().filter(|member| Some(&member.owner) != from))
            .map(|member| {
                let adverts = news.iter().filter(|advert| self.concerns(advert, member));
                (member.owner.name.clone(), adverts.cloned().collect())
            })
            .collect();
        for (name, adverts) in letters {
            self.write_to(&name, adverts, Content::News);
        }
    }

    fn all_for(&self, name: &str) -> Vec<Advert> {
        let Some(member) = self.member(name) else { return Vec::new() };
        self.adverts().filter(|advert| self.concerns(advert, member)).cloned().collect()
    }

    fn concerns(&self, advert: &Advert, member: &Member) -> bool {
        match &advert.key.subject {
            _ if member.is_repository || advert.key.owner == member.owner => true,
            Subject::Channel(_) | Subject::Topic(_) | Subject::Subscription { .. } => true,
            Subject::Queue(name) => {
                let (subject, owner) = (Subject::Interest(name.clone()), member.owner.clone());
                self.adverts.get(&Key { subject, owner }).is_some_and(Advert::is_live)
            }
            Subject::Interest(_) => false,
        }
    }

    /// Writes to another member. With no news, or no way to it, nothing is sent.
    pub(super) fn write_to(&mut self, name: &str, adverts: Vec<Advert>, content: Content) {
        let has_point = !adverts.is_empty() || content != Content::News;
        if has_point && name != self.me.name && self.member(name).is_some() {
            self.write(Addressee::Member(name.to_owned()), adverts, content);
        }
    }

    pub(super) fn write(&mut self, to: Addressee, all: Vec<Advert>, content: Content) {
        let mut post = |adverts, content| {
            let (cluster, from) = (self.cluster.clone(), self.me.clone());
            self.output.letters.push((to.clone(), Letter { cluster, from, adverts, content }));
        };
        let (mut adverts, mut bytes) = (Vec::new(), 0);
        for advert in all {
            if bytes > LETTER_BYTES {
                post(std::mem::take(&mut adverts), Content::News);
                bytes = 0;
            }
            bytes += borsh::object_length(&advert).unwrap_or_default();
            adverts.push(advert);
        }
        post(adverts, content);
    }

    fn tidy(&mut self, now: u64) {
        self.drop_old_questions(now);
        self.publish(now, false);
        let spent: BTreeSet<_> = (self.adverts().filter(|advert| self.is_spent(now, advert)))
            .map(|advert| advert.key.clone())
            .collect();
        self.forget(|advert| spent.contains(&advert.key));
    }

    /// A channel's withdrawal is kept for ever, since its owner may not be there to repeat it.
    fn is_spent(&self, now: u64, advert: &Advert) -> bool {
        match advert.key.subject {
            Subject::Channel(_) => false,
            _ => !advert.is_live() && advert.version + WITHDRAWAL_LIFE_MS < now,
        }
    }

    fn warn(&mut self, what: std::fmt::Arguments) {
        self.output.warnings.push(format!("In cluster {}, {what}.", self.cluster));
    }
}
