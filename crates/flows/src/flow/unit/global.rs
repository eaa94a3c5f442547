//! Two-phase commit, with the decision kept as a message by a local queue manager.
//!
//! | Step | After a crash here, recovery finds | And |
//! |---|---|---|
//! | Prepare each database | Prepared transactions, no decision | Rolls them back |
//! | Put the decision under syncpoint | The same, since the put is backed out | Rolls them back |
//! | MQCMIT | Prepared transactions and their decision | Commits them |
//! | Commit each prepared transaction | A decision alone | Removes it |
//! | Remove the decision | Nothing | |

use std::sync::Arc;

use client::{Get, Outgoing};
use mqi::{GetOptions, Id, PutOptions};
use serde::{Deserialize, Serialize};

use super::{Unit, link::Link};
use crate::{
    file::{Table, check_object_name},
    flow::fault::Fault,
};

/// Leaves room for a dot and an instance's number.
const QUEUE_PREFIX_BYTES_MAX: usize = 44;

/// The queue manager that decides a flow's global units of work.
pub(in crate::flow) struct Coordinator {
    pub(super) endpoint: String,
    queue_prefix: String,
}

/// The body of a decision to commit. There is none to roll back: that is presumed.
#[derive(Serialize, Deserialize)]
pub(super) struct Decision {
    /// The database and the name of each prepared transaction.
    pub(super) commit: Vec<(String, String)>,
}

impl Coordinator {
    pub(in crate::flow) fn read(
        flow: &str,
        table: Table<'_>,
        home: Option<String>,
        is_global: bool,
    ) -> Option<Self> {
        let (named, queue) = (table.get("coordinator"), table.get("decision_queue"));
        if !is_global {
            for item in [named, queue].iter().filter(|item| item.is_given()) {
                item.error("needs transaction = \"global\"");
            }
            return None;
        }
        let endpoint = if named.is_given() { named.endpoint() } else { home };
        if endpoint
            .as_deref()
            .is_none_or(|name| table.endpoint_definition(name).is_some_and(|it| !it.is_local()))
        {
            table
                .get("transaction")
                .error("is global, so a local endpoint must decide. Name one as coordinator");
        }
        let usual = format!("FLOW.DECISIONS.{}", flow.replace('-', "_"));
        let queue_prefix = queue.text().map_or(usual, str::to_owned);
        if let Err(error) = check_object_name(&queue_prefix, QUEUE_PREFIX_BYTES_MAX) {
            queue.error(format_args!("must be given another value: {error}"));
        }
        let endpoint = endpoint?;
        table.claim(format!("the decision queue {queue_prefix} at {endpoint}"));
        Some(Self { endpoint, queue_prefix })
    }

    pub(super) fn queue(&self, instance: usize) -> String {
        format!("{}.{instance}", self.queue_prefix)
    }

    /// How the names of this flow's prepared transactions begin. An instance's number follows. No
    /// other queue manager has this one's id, so no other flow's names begin so.
    pub(super) fn mark(&self, link: &Link) -> String {
        let owner = format!("{}/{}", link.lease.details().queue_manager_id, self.queue_prefix);
        format!("quaymaster:{}:", hex::encode(&openssl::sha::sha256(owner.as_bytes())[..12]))
    }
}

impl Unit {
    /// Commits the databases and the coordinator together, and before them any other queue manager
    /// that is not the input's.
    pub(super) async fn commit_globally(&mut self, coordinator: &Coordinator) -> Result<(), Fault> {
        let endpoint = Arc::clone(self.job.endpoint(&coordinator.endpoint));
        let mark = coordinator.mark(self.held(&endpoint)?);
        let unit = format!("{mark}{}:{}", self.number, uuid::Uuid::new_v4().simple());
        let enlisted = self.participants.iter().filter(|(_, it)| it.is_in_transaction);
        let names = enlisted
            .enumerate()
            .map(|(index, (name, _))| (name.clone(), format!("{unit}:{index}")));
        let decision = Decision { commit: names.collect() };
        self.is_settled = false;
        let id = match self.prepare(&decision).await {
            Ok(id) => id,
            Err(fault) => {
                // Recovery would do this too, but needs the queue manager, which may be what failed.
                _ = self.finish(&decision, "ROLLBACK").await;
                return Err(fault);
            }
        };
        self.commit_links(|link| link.decisions.is_some()).await?;
        match self.finish(&decision, "COMMIT").await {
            Ok(()) => self.is_settled = self.forget(id).await.is_ok(),
            Err(fault) => self
                .job
                .log
                .warning(format_args!("{unit} is decided, and recovery will commit it: {fault}")),
        }
        Ok(())
    }

    /// Does all that comes before the decision, and gives the id of its message.
    async fn prepare(&mut self, decision: &Decision) -> Result<Id, Fault> {
        for (database, name) in &decision.commit {
            let Some(participant) = self.participants.get_mut(database) else { continue };
            participant.is_in_transaction = false;
            participant.session.command(&format!("PREPARE TRANSACTION '{name}'")).await?;
        }
        let link = self.deciding_link()?;
        let Some(queue) = &link.decisions else { return Err(LOST.into()) };
        let text = serde_json::to_string(decision).map_err(|error| error.to_string())?;
        let message = Outgoing::text(text).persistent(true).with(PutOptions::SYNCPOINT);
        let id = link.lease.send(queue, &message).await.map_err(|error| link.blame(error))?;
        link.enlist();
        self.commit_links(|link| link.decisions.is_none() && link.intake.is_none()).await?;
        Ok(id)
    }

    async fn finish(&mut self, decision: &Decision, verb: &str) -> Result<(), Fault> {
        let mut outcome = Ok(());
        for (database, name) in &decision.commit {
            let Some(participant) = self.participants.get_mut(database) else { continue };
            if !participant.is_in_transaction {
                outcome = outcome
                    .and(participant.session.command(&format!("{verb} PREPARED '{name}'")).await);
            }
        }
        Ok(outcome?)
    }

    async fn forget(&mut self, id: Id) -> Result<(), Fault> {
        let link = self.deciding_link()?;
        let Some(queue) = &link.decisions else { return Err(LOST.into()) };
        let get = Get::default().with_id(id).with(GetOptions::NO_SYNCPOINT);
        link.lease.get(queue, &get).await.map(drop).map_err(|error| link.blame(error))
    }

    fn deciding_link(&mut self) -> Result<&mut Link, Fault> {
        self.links.iter_mut().find(|link| link.decisions.is_some()).ok_or(LOST.into())
    }
}

const LOST: &str = "the connection to the coordinator was lost";
