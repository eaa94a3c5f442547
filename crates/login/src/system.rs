//! The operating system's users and groups. A lookup may go to the network, and so may hang.

use std::{
    collections::HashMap,
    ffi::CString,
    sync::Arc,
    time::{Duration, Instant},
};

use nix::unistd::{Group, Uid, User, getgrouplist};
use parking_lot::Mutex;

use crate::{Refused, gate::Gate};

const LIFETIME: Duration = Duration::from_secs(60);
const ANSWERS_MAX: usize = 4096;
/// How long a caller that cannot await is held up.
const BRIEF: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    GroupsOf(String),
    NameOf(u32),
    User(String),
    Group(String),
}

/// The names that answer a question. There are none for a user or group that does not exist.
type Answer = Vec<String>;

pub(crate) struct System {
    gate: Gate,
    answers: Arc<Mutex<HashMap<Question, (Instant, Answer)>>>,
}

impl System {
    pub(crate) fn new() -> Self {
        Self { gate: Gate::new("The system's list of users", 4), answers: Arc::default() }
    }

    pub(crate) async fn ask(&self, question: Question) -> Result<Answer, Refused> {
        if let Some(answer) = self.recall(&question) {
            return Ok(answer);
        }
        let turn = self.gate.enter().await?;
        // Those who waited together mostly have one question.
        match self.recall(&question) {
            Some(answer) => Ok(answer),
            None => self.gate.run_in(turn, self.lookup(question)).await,
        }
    }

    /// An answer that is slow to come counts as none, and is kept for the next time.
    pub(crate) fn ask_briefly(&self, question: Question) -> Answer {
        (self.recall(&question))
            .or_else(|| self.gate.run_briefly(BRIEF, self.lookup(question)))
            .unwrap_or_default()
    }

    pub(crate) fn forget(&self) {
        self.answers.lock().clear();
    }

    fn recall(&self, question: &Question) -> Option<Answer> {
        let answers = self.answers.lock();
        let (time, answer) = answers.get(question)?;
        (time.elapsed() < LIFETIME).then(|| answer.clone())
    }

    fn lookup(&self, question: Question) -> impl FnOnce() -> Answer + use<> {
        let answers = self.answers.clone();
        move || {
            // Some systems report an unknown name as an error, so the two are not told apart.
            let answer = look_up(&question).unwrap_or_default();
            let mut answers = answers.lock();
            if answers.len() >= ANSWERS_MAX {
                answers.clear();
            }
            answers.insert(question, (Instant::now(), answer.clone()));
            answer
        }
    }
}

fn look_up(question: &Question) -> Option<Answer> {
    Some(match question {
        Question::NameOf(uid) => vec![User::from_uid(Uid::from_raw(*uid)).ok()??.name],
        Question::User(name) => vec![User::from_name(name).ok()??.name],
        Question::Group(name) => vec![Group::from_name(name).ok()??.name],
        Question::GroupsOf(name) => {
            let user = User::from_name(name).ok()??;
            let ids = getgrouplist(&CString::new(user.name).ok()?, user.gid).ok()?;
            ids.into_iter().filter_map(|id| Some(Group::from_gid(id).ok()??.name)).collect()
        }
    })
}
