//! An instance's unit of work, across the queue managers and databases that it touches.
//!
//! The input's connection commits last, so a message leaves its queue only after all else is done.

mod global;
mod link;
mod recovery;

use std::{collections::BTreeMap, sync::Arc};

use client::{Get, Message};
pub(super) use global::Coordinator;
pub(super) use link::{Destination, Intake, Put};
use mqi::{GetOptions, Name, Reason};

use self::link::{Link, Rungs};
use super::{
    Flow,
    fault::{Fault, Outage},
};
use crate::{
    database::{Database, Session},
    endpoint::{Endpoint, SHARED_APPLICATION},
    runner::Job,
};

pub(super) struct Unit {
    flow: Arc<Flow>,
    job: Job,
    /// The instance's, from 1.
    number: usize,
    links: Vec<Link>,
    participants: BTreeMap<String, Participant>,
    /// Why it cannot be committed, whatever is caught: some of its work is already lost.
    doom: Option<Fault>,
    /// Whether every global unit of work before this one is known to be finished.
    is_settled: bool,
    rungs: Rungs,
}

struct Participant {
    session: Session,
    is_in_transaction: bool,
}

enum Call<'a> {
    Put(&'a mut Put),
    Get(Name, &'a Get),
}

impl Unit {
    pub(super) fn new(flow: Arc<Flow>, job: Job, number: usize) -> Self {
        let (links, participants, rungs) = Default::default();
        Self { flow, job, number, links, participants, doom: None, is_settled: false, rungs }
    }

    /// Sees to it that the instance has a connection of its own, however long that takes. It gives
    /// `None` if the job is to stop.
    pub(super) async fn hold(&mut self, endpoint: &Arc<Endpoint>) -> Option<()> {
        if self.position(endpoint).is_none() {
            let lease = self.job.connect(endpoint).await?;
            self.links.push(Link::new(endpoint, lease, true));
        }
        Some(())
    }

    pub(super) fn held(&mut self, endpoint: &Arc<Endpoint>) -> Result<&mut Link, Fault> {
        let index = self
            .position(endpoint)
            .ok_or_else(|| format!("the connection to {} is lost", endpoint.name))?;
        Ok(&mut self.links[index])
    }

    /// Whether the instance connects to this endpoint before it takes a message.
    pub(super) fn is_home(&self, endpoint: &Endpoint) -> bool {
        let coordinator = self.flow.coordinator.as_ref().map(|it| it.endpoint.as_str());
        [self.flow.input.endpoint(), coordinator].contains(&Some(&endpoint.name))
    }

    /// Between units of work, lets go of each queue manager that is waiting for its applications to
    /// end, and of each connection that is lost.
    pub(super) async fn shed_unusable(&mut self) {
        for link in &mut self.links {
            // The input's gets tell as much.
            if link.intake.is_none() {
                link.lease.probe_if_due().await;
            }
            link.is_spent |= link.lease.is_unwanted();
        }
        self.release().await;
    }

    pub(super) async fn put(
        &mut self,
        endpoint: &Arc<Endpoint>,
        put: &mut Put,
    ) -> Result<(), Fault> {
        put.is_in_unit &= self.flow.is_transactional;
        let is_in_unit = put.is_in_unit;
        self.call(endpoint, Call::Put(put), is_in_unit).await.map(drop)
    }

    pub(super) async fn get(
        &mut self,
        endpoint: &Arc<Endpoint>,
        queue: Name,
        get: Get,
        is_in_unit: bool,
    ) -> Result<Option<Message>, Fault> {
        let is_in_unit = is_in_unit && self.flow.is_transactional;
        let get =
            get.with(if is_in_unit { GetOptions::SYNCPOINT } else { GetOptions::NO_SYNCPOINT });
        self.call(endpoint, Call::Get(queue, &get), is_in_unit).await
    }

    /// A connection that is lost with work in it stays lost until the unit ends. Any other is made
    /// again at once, and the call is repeated once.
    async fn call(
        &mut self,
        endpoint: &Arc<Endpoint>,
        mut call: Call<'_>,
        is_in_unit: bool,
    ) -> Result<Option<Message>, Fault> {
        let mut may_repeat = true;
        loop {
            let index = self.connect(endpoint).await?;
            let link = &mut self.links[index];
            let outcome = match &mut call {
                Call::Put(put) => link.put(put, &mut self.rungs).await.map(|()| None),
                Call::Get(queue, get) => link.get(*queue, get).await,
            };
            let error = match outcome {
                Ok(message) => {
                    if is_in_unit {
                        link.enlist();
                    }
                    return Ok(message);
                }
                Err(error) => error,
            };
            let was_interrupted =
                [Reason::CALL_INTERRUPTED, Reason::BACKED_OUT].contains(&error.reason());
            let fault = link.blame(error);
            if link.work.is_some() {
                if link.is_spent {
                    self.doom.get_or_insert(fault.clone());
                }
                return Err(fault);
            }
            if link.is_spent {
                self.links.remove(index).lease.disconnect().await;
            } else if was_interrupted {
                _ = link.lease.backout().await;
            } else {
                return Err(fault);
            }
            if !std::mem::take(&mut may_repeat) {
                return Err(fault);
            }
        }
    }

    async fn connect(&mut self, endpoint: &Arc<Endpoint>) -> Result<usize, Fault> {
        if let Some(index) = self.position(endpoint) {
            return Ok(index);
        }
        let lease = endpoint.connect(SHARED_APPLICATION).await.map_err(|down| Fault {
            text: down.to_string(),
            reason: Some(down.reason),
            outage: Outage::of(endpoint),
        })?;
        self.links.push(Link::new(endpoint, lease, false));
        Ok(self.links.len() - 1)
    }

    fn position(&self, endpoint: &Arc<Endpoint>) -> Option<usize> {
        self.links.iter().position(|link| Arc::ptr_eq(&link.endpoint, endpoint))
    }

    /// The session with a database, in the unit of work if there is one.
    pub(super) async fn session(&mut self, database: &Database) -> Result<&mut Session, Fault> {
        let is_transactional = self.flow.is_transactional;
        let participant = self.participant(database).await?;
        if is_transactional && !participant.is_in_transaction {
            participant.session.command("BEGIN").await?;
            participant.is_in_transaction = true;
        }
        Ok(&mut participant.session)
    }

    pub(super) async fn reach(&mut self, database: &Database) -> Result<(), Fault> {
        self.participant(database).await.map(drop)
    }

    async fn participant(&mut self, database: &Database) -> Result<&mut Participant, Fault> {
        let name = &database.name;
        // A global flow's sessions begin with a recovery.
        let is_global = self.flow.coordinator.is_some();
        let is_wanted = self
            .participants
            .get(name)
            .is_none_or(|it| it.session.is_lost() && !it.is_in_transaction);
        if is_wanted && !is_global {
            let session = database.connect(&self.job.services.passwords).await?;
            self.participants
                .insert(name.clone(), Participant { session, is_in_transaction: false });
        }
        self.participants
            .get_mut(name)
            .ok_or_else(|| format!("database {name} is not connected").into())
    }

    /// Has the commit fail, because some of the work is gone.
    pub(super) fn doom(&mut self, fault: &Fault) {
        self.doom.get_or_insert_with(|| fault.clone());
    }

    /// After an error, [`roll_back`](Self::roll_back) must follow.
    pub(super) async fn commit(&mut self) -> Result<(), Fault> {
        self.check_whole()?;
        let flow = Arc::clone(&self.flow);
        match &flow.coordinator {
            Some(coordinator) if self.participants.values().any(|it| it.is_in_transaction) => {
                self.commit_globally(coordinator).await?;
            }
            _ => {
                for participant in self.participants.values_mut() {
                    if std::mem::take(&mut participant.is_in_transaction) {
                        participant.session.command("COMMIT").await?;
                    }
                }
            }
        }
        self.commit_links(|link| link.intake.is_none()).await?;
        self.commit_links(|_| true).await?;
        self.release().await;
        Ok(())
    }

    /// Finds what is known to be lost before anything is committed, which spares duplicates.
    fn check_whole(&mut self) -> Result<(), Fault> {
        self.doom.take().map_or(Ok(()), Err)?;
        let broken = self
            .links
            .iter()
            .find(|link| link.work.is_some_and(|breaks| breaks != link.lease.breaks()));
        let Some(Link { endpoint, lease, .. }) = broken else { return Ok(()) };
        let text = format!(
            "the connection to {} broke or was moved, which backed out its work",
            endpoint.name
        );
        Err(match lease.is_unwanted() {
            true => Fault {
                text,
                reason: Some(Reason::CONNECTION_BROKEN),
                outage: Outage::of(endpoint),
            },
            false => Fault { text, reason: Some(Reason::BACKED_OUT), outage: None },
        })
    }

    async fn commit_links(&mut self, is_due: impl Fn(&Link) -> bool) -> Result<(), Fault> {
        for link in self.links.iter_mut().filter(|link| link.work.is_some() && is_due(link)) {
            link.lease.commit().await.map_err(|error| link.blame(error))?;
            link.work = None;
        }
        Ok(())
    }

    pub(super) async fn roll_back(&mut self) {
        self.doom = None;
        for participant in self.participants.values_mut() {
            if std::mem::take(&mut participant.is_in_transaction) {
                _ = participant.session.command("ROLLBACK").await;
            }
        }
        for link in &mut self.links {
            // A backout would wait for the reconnection, and so would the other connections' work.
            let is_between_sockets = !link.lease.is_connected() && !link.is_held;
            if link.work.is_some() && !is_between_sockets && link.lease.backout().await.is_ok() {
                link.work = None;
            }
        }
        // Dropping a connection backs it out. To disconnect would be to commit.
        self.links.retain(|link| link.work.is_none());
        self.release().await;
    }

    /// Gives back the connections that the instance does not hold. None has work.
    async fn release(&mut self) {
        let done: Vec<_> =
            self.links.extract_if(.., |link| link.is_spent || !link.is_held).collect();
        for link in done {
            if link.is_spent {
                link.lease.disconnect().await
            } else {
                link.endpoint.give_back(link.lease)
            }
        }
    }

    /// At the end of the instance.
    pub(super) async fn close(mut self) {
        if !self.is_settled && self.links.iter().any(|link| link.decisions.is_some()) {
            _ = self.settle_now().await;
        }
        for link in self.links {
            link.lease.disconnect().await;
        }
    }
}
