//! What one member knows of one cluster.
//!
//! Each member owns its adverts, and tells the full repositories when one changes. They pass it on:
//!
//! | Advert | Goes to |
//! |---|---|
//! | Any | Its owner, and every full repository |
//! | A channel, a topic or a subscription | Every member |
//! | A queue | The members that have an interest in its name |
//!
//! Nothing depends on a letter arriving once, or in order. A member *greets* each full repository
//! at every start and every hour, and the two exchange all that the other should know. A member
//! that hears of an advert of its own that is not what it now says outbids it.

mod exchange;
mod own;
mod questions;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use objects::Object;

use self::{exchange::Greeting, questions::Question};
pub use self::{
    exchange::LETTER_LIFE_MS,
    own::Declaration,
    questions::{ANSWER_MS, Answer, QUESTION_LIFE_MS},
};
use crate::{Advert, Body, Key, Letter, Owner, Subject};

/// One member's view of one cluster. After any call that is given the time, collect its
/// [`Output`].
#[derive(Debug)]
pub struct Repository {
    cluster: String,
    me: Owner,
    adverts: BTreeMap<Key, Advert>,
    /// Made from the adverts of channels, by name.
    members: BTreeMap<String, Member>,
    declared: Declaration,
    /// During a refresh, what nobody has confirmed yet.
    doubted: BTreeSet<Key>,
    greetings: BTreeMap<Addressee, Greeting>,
    questions: BTreeMap<String, Question>,
    next_tidying: u64,
    output: Output,
}

/// A queue manager that has a cluster-receiver in the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Who it is.
    pub owner: Owner,
    /// Whether it is a full repository.
    pub is_repository: bool,
    /// Whether it is suspended.
    pub is_suspended: bool,
    /// Its cluster-receivers, of which there is at least one.
    pub channels: Vec<Arc<Object>>,
    /// That of its latest advert of a channel.
    pub version: u64,
}

/// Where a letter goes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addressee {
    /// The member of this name.
    Member(String),
    /// Whoever is at the other end of this cluster-sender.
    Contact(String),
}

/// A change to what must survive a restart.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Change {
    Keep(Advert),
    Forget(Key),
}

/// What a repository needs done.
#[derive(Debug, Default)]
pub struct Output {
    /// To be sent. They must be safe before the changes are, or a crash could keep news from
    /// being passed on until the next greeting.
    pub letters: Vec<(Addressee, Letter)>,
    /// To be stored, and [applied](Repository::apply) at the next start.
    pub changes: Vec<Change>,
    /// Sentences for the administrator.
    pub warnings: Vec<String>,
}

impl Repository {
    /// One that knows nothing, and is no member until it has [declared](Self::declare) a channel.
    pub fn new(cluster: &str, me: Owner) -> Self {
        Self {
            cluster: cluster.to_owned(),
            me,
            adverts: BTreeMap::new(),
            members: BTreeMap::new(),
            declared: Declaration::default(),
            doubted: BTreeSet::new(),
            greetings: BTreeMap::new(),
            questions: BTreeMap::new(),
            next_tidying: 0,
            output: Output::default(),
        }
    }

    /// Repeats a stored change. Nobody is told.
    pub fn apply(&mut self, change: Change) {
        let subject = match change {
            Change::Keep(advert) if self.adverts.get(&advert.key) == Some(&advert) => return,
            Change::Keep(advert) => {
                let subject = advert.key.subject.clone();
                self.adverts.insert(advert.key.clone(), advert);
                subject
            }
            Change::Forget(key) if self.adverts.remove(&key).is_none() => return,
            Change::Forget(key) => key.subject,
        };
        if matches!(subject, Subject::Channel(_)) {
            self.list_members();
        }
    }

    /// What has come of the calls since this was last called.
    pub fn take_output(&mut self) -> Output {
        std::mem::take(&mut self.output)
    }

    /// Everything that it holds, withdrawn or not, in order of subject.
    pub fn adverts(&self) -> impl Iterator<Item = &Advert> {
        self.adverts.values()
    }

    /// The members, this one among them, in order of name.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    /// The member of this name.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.get(name)
    }

    /// The member that an advert is of, unless it has left or been replaced by one of its name.
    pub fn member_behind(&self, key: &Key) -> Option<&Member> {
        self.member(&key.owner.name).filter(|member| member.owner == key.owner)
    }

    /// Whether this queue manager is a member.
    pub fn is_joined(&self) -> bool {
        self.own_member().is_some()
    }

    /// Whether it is a full repository.
    pub fn is_full(&self) -> bool {
        self.own_member().is_some_and(|member| member.is_repository)
    }

    /// The members' queues of this name.
    pub fn instances(&self, name: &str) -> impl Iterator<Item = (&Member, &Arc<Object>)> {
        self.about(Subject::Queue(name.to_owned()))
            .filter_map(|advert| Some((self.member_behind(&advert.key)?, advert.definition()?)))
    }

    /// The adverts that have not been withdrawn, from `first` on.
    pub fn live_from(&self, first: Subject) -> impl Iterator<Item = &Advert> {
        self.onwards(first).filter(|advert| advert.is_live())
    }

    fn onwards(&self, subject: Subject) -> impl Iterator<Item = &Advert> {
        self.adverts.range(Key { subject, owner: Owner::default() }..).map(|(_, advert)| advert)
    }

    fn about(&self, subject: Subject) -> impl Iterator<Item = &Advert> {
        self.onwards(subject.clone()).take_while(move |advert| advert.key.subject == subject)
    }

    fn own_member(&self) -> Option<&Member> {
        self.member(&self.me.name)
    }

    fn others(&self) -> impl Iterator<Item = &Member> {
        self.members().filter(|member| member.owner != self.me)
    }

    fn keep(&mut self, advert: &Advert) {
        self.adverts.insert(advert.key.clone(), advert.clone());
        self.output.changes.push(Change::Keep(advert.clone()));
    }

    fn forget(&mut self, is_unwanted: impl Fn(&Advert) -> bool) {
        let forgotten = self.adverts.extract_if(.., |_, advert| is_unwanted(advert));
        self.output.changes.extend(forgotten.map(|(key, _)| Change::Forget(key)));
    }

    /// Of queue managers with one name only the latest made counts, and this one has its own name.
    fn list_members(&mut self) {
        let mut members = BTreeMap::<_, Member>::new();
        for Advert { key: Key { subject, owner }, version, body } in self.adverts.values() {
            let Subject::Channel(_) = subject else { break };
            let Body::Receiver(receiver) = body else { continue };
            let known = members.get(&owner.name).map(|member| &member.owner);
            if owner.name == self.me.name && *owner != self.me || known > Some(owner) {
                continue;
            }
            let earlier = members.remove(&owner.name).filter(|member| member.owner == *owner);
            let mut member = earlier.unwrap_or_else(|| Member {
                owner: owner.clone(),
                is_repository: false,
                is_suspended: false,
                channels: Vec::new(),
                version: 0,
            });
            member.channels.push(Arc::clone(&receiver.channel));
            if *version >= member.version {
                (member.is_repository, member.is_suspended, member.version) =
                    (receiver.is_repository, receiver.is_suspended, *version);
            }
            members.insert(owner.name.clone(), member);
        }
        self.members = members;
    }
}
