//! Learning on demand: a partial repository asks about a name when a call first uses it.
//!
//! Any application can make up names, and following one costs a stored advert here and on every
//! full repository, for a day after its withdrawal. So only so many questions are *followed*. The
//! rest are asked *in passing*, which stores nothing unless the reply has a queue.

use std::collections::BTreeSet;

use objects::is_valid_name;

use super::Repository;
use crate::{Content, Key, Owner, Subject};

/// How long a call waits for the full repositories.
pub const ANSWER_MS: u64 = 10_000;
/// One that has just started may not know yet, so the others get this long to say otherwise.
const SECOND_OPINION_MS: u64 = 1_000;
/// How long a name that has no queue is followed.
const FOLLOWED_LIFE_MS: u64 = 3_600_000;
const FOLLOWED_MAX: usize = 1_000;
/// How long a question in passing is kept, and how long any question or reply is worth sending.
pub const QUESTION_LIFE_MS: u64 = 15_000;
/// Of both kinds. Beyond this nobody is asked.
const QUESTIONS_MAX: usize = 5_000;

/// What is known of a name that no member is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The cluster has no such name.
    Absent,
    /// The full repositories have been asked, and may yet say so.
    Awaited,
    /// They have not been asked, or did not answer in time.
    Unknown,
}

#[derive(Debug)]
pub(super) struct Question {
    asked_at: u64,
    /// The full repositories that have yet to reply.
    silent: BTreeSet<String>,
    first_reply_at: Option<u64>,
    is_followed: bool,
}

impl Question {
    fn is_current(&self, now: u64) -> bool {
        let life_ms = if self.is_followed { FOLLOWED_LIFE_MS } else { QUESTION_LIFE_MS };
        now.abs_diff(self.asked_at) < life_ms
    }
}

impl Repository {
    /// How it stands with a name that has no [instance](Self::instances) and is no member's.
    pub fn answer(&self, now: u64, name: &str) -> Answer {
        let is_settled = !self.is_joined() || self.is_full() || !is_valid_name(name, 48);
        match self.questions.get(name).filter(|it| it.is_followed || it.is_current(now)) {
            _ if is_settled || self.addressees().is_empty() => Answer::Absent,
            Some(Question { first_reply_at: Some(at), silent, .. }) => {
                let waits = !silent.is_empty() && (*at..at + SECOND_OPINION_MS).contains(&now);
                if waits { Answer::Awaited } else { Answer::Absent }
            }
            Some(&Question { asked_at, .. }) if (asked_at..asked_at + ANSWER_MS).contains(&now) => {
                Answer::Awaited
            }
            _ => Answer::Unknown,
        }
    }

    /// Asks the full repositories about a name, if its answer is unknown. They go on to tell of
    /// every change to the queues of that name.
    pub fn ask(&mut self, now: u64, name: &str) {
        if self.answer(now, name) != Answer::Unknown {
            return;
        }
        self.drop_old_questions(now);
        self.questions.remove(name);
        if self.questions.len() >= QUESTIONS_MAX {
            return;
        }
        let is_followed = self.followed_names().count() < FOLLOWED_MAX;
        let repositories = self.others().filter(|member| member.is_repository);
        let silent = repositories.map(|member| member.owner.name.clone()).collect();
        let question = Question { asked_at: now, silent, first_reply_at: None, is_followed };
        self.questions.insert(name.to_owned(), question);
        if is_followed {
            self.publish(now, false);
        }
        self.put_question(name);
    }

    pub(super) fn followed_names(&self) -> impl Iterator<Item = &String> {
        self.questions.iter().filter(|(_, question)| question.is_followed).map(|(name, _)| name)
    }

    /// The question brings all that a reply needs, in case it overtakes the greeting.
    fn put_question(&mut self, name: &str) {
        let interest = Key { subject: Subject::Interest(name.to_owned()), owner: self.me.clone() };
        let adverts: Vec<_> = (self.adverts())
            .take_while(|advert| matches!(advert.key.subject, Subject::Channel(_)))
            .filter(|advert| advert.key.owner == self.me)
            .chain(self.adverts.get(&interest))
            .cloned()
            .collect();
        for to in self.addressees() {
            self.write(to, adverts.clone(), Content::Question(name.to_owned()));
        }
    }

    pub(super) fn on_question(&mut self, from: &Owner, name: String) {
        if !self.is_full() {
            return;
        }
        let queues = || self.about(Subject::Queue(name.clone()));
        let is_wanted =
            |owner: &Owner| owner.name == name || queues().any(|queue| queue.key.owner == *owner);
        let adverts = (self.adverts())
            .take_while(|advert| matches!(advert.key.subject, Subject::Channel(_)))
            .filter(|advert| is_wanted(&advert.key.owner))
            .chain(queues())
            .cloned()
            .collect();
        self.write_to(&from.name, adverts, Content::Reply(name));
    }

    pub(super) fn on_reply(&mut self, now: u64, from: &Owner, name: &str) {
        if let Some(question) = self.questions.get_mut(name) {
            question.silent.remove(&from.name);
            question.first_reply_at.get_or_insert(now);
        }
    }

    pub(super) fn drop_old_questions(&mut self, now: u64) {
        self.questions.retain(|_, question| question.is_current(now));
    }
}
