//! Finishes the global units of work that an instance left in doubt.
//!
//! Two things fence off an earlier life of the instance. Its decision queue is opened exclusively,
//! so no commit of that life is still to come. Its lock in each database is taken, so no prepare is.

use std::{collections::BTreeSet, sync::Arc};

use client::{Get, Queue};
use mqi::{CloseOptions, GetOptions, Id, OpenOptions, Reason};

use super::{Coordinator, Participant, Unit, global::Decision, link::Link};
use crate::{
    database::{Parameter, Session},
    flow::fault::{Fault, Outage},
};

const IN_DOUBT: &str = "SELECT gid FROM pg_prepared_xacts WHERE database = current_database() AND starts_with(gid, $1)";
/// A session whose client is dead may not have noticed yet.
const EVICT: &str = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND granted \
                     AND classid = $1 AND objid = $2 AND objsubid = 2 AND pid <> pg_backend_pid()";
const LOCK: &str = "SELECT pg_advisory_lock($1::int, $2::int)";

impl Unit {
    /// Recovers if need be, waiting for the coordinator. It gives false if the job is to stop.
    pub(in crate::flow) async fn settle(&mut self) -> Result<bool, Fault> {
        let Some(coordinator) = &self.flow.coordinator else { return Ok(true) };
        let endpoint = Arc::clone(self.job.endpoint(&coordinator.endpoint));
        if self.hold(&endpoint).await.is_none() {
            return Ok(false);
        }
        self.settle_now().await.map(|()| true)
    }

    /// The same, with one attempt to connect.
    pub(in crate::flow) async fn settle_now(&mut self) -> Result<(), Fault> {
        let flow = Arc::clone(&self.flow);
        let Some(coordinator) = &flow.coordinator else { return Ok(()) };
        let endpoint = Arc::clone(self.job.endpoint(&coordinator.endpoint));
        let index = self.connect(&endpoint).await?;
        self.links[index].is_held = true;
        self.participants.retain(|_, it| !it.session.is_lost());
        let is_whole = self.links[index].decisions.is_some()
            && self.participants.len() == flow.databases.len();
        if flow.databases.is_empty() || self.is_settled && is_whole {
            return Ok(());
        }
        self.is_settled = false;
        self.recover(coordinator, index).await.map_err(|fault| Fault {
            text: format!("cannot recover: {fault}"),
            outage: fault.outage.or(Outage::of(&endpoint)),
            ..fault
        })?;
        self.is_settled = true;
        Ok(())
    }

    async fn recover(&mut self, coordinator: &Coordinator, index: usize) -> Result<(), Fault> {
        let (flow, mark) = (Arc::clone(&self.flow), coordinator.mark(&self.links[index]));
        for (name, database) in &flow.databases {
            if !self.participants.contains_key(name) {
                let session = database.connect_to_primary(&self.job.services.passwords).await?;
                self.participants
                    .insert(name.clone(), Participant { session, is_in_transaction: false });
            }
        }
        let queue = match self.links[index].decisions.take() {
            Some(queue) => queue,
            None => self.open_decisions(coordinator, index, &mark, self.number).await?,
        };
        let outcome = self.resolve(index, &queue, &mark, self.number).await;
        self.links[index].decisions = Some(queue);
        outcome?;
        if self.number == 1 {
            self.adopt_orphans(coordinator, index, &mark).await?;
        }
        Ok(())
    }

    /// The flow may have had more instances when it last ran.
    async fn adopt_orphans(
        &mut self,
        coordinator: &Coordinator,
        index: usize,
        mark: &str,
    ) -> Result<(), Fault> {
        let names = self.in_doubt(mark).await?;
        let numbers = names
            .iter()
            .filter_map(|name| name.strip_prefix(mark)?.split(':').next()?.parse().ok());
        for number in
            numbers.filter(|&number| number > self.flow.instances).collect::<BTreeSet<usize>>()
        {
            let queue = match self.open_decisions(coordinator, index, mark, number).await {
                // Another runner has that instance.
                Err(fault) if fault.reason == Some(Reason::OBJECT_IN_USE) => continue,
                opened => opened?,
            };
            let outcome = self.resolve(index, &queue, mark, number).await;
            _ = self.links[index].lease.close(queue, CloseOptions::empty()).await;
            outcome?;
        }
        Ok(())
    }

    async fn open_decisions(
        &mut self,
        coordinator: &Coordinator,
        index: usize,
        mark: &str,
        number: usize,
    ) -> Result<Queue, Fault> {
        let name = coordinator.queue(number);
        let options = OpenOptions::INPUT_EXCLUSIVE | OpenOptions::BROWSE | OpenOptions::OUTPUT;
        let mut opened = self.links[index].lease.open(&name, options).await;
        if opened.as_ref().is_err_and(|error| error.reason() == Reason::UNKNOWN_OBJECT_NAME) {
            if let Some(transaction) = self.in_doubt(&format!("{mark}{number}:")).await?.first() {
                return Err(format!(
                    "{transaction} is prepared, but its decision queue {name} is gone. End it in the database, with \
                     COMMIT PREPARED or ROLLBACK PREPARED"
                )
                .into());
            }
            let lease = &mut self.links[index].lease;
            let command =
                format!("DEFINE QLOCAL('{name}') DESCR('Decisions of a flow. Never clear it')");
            if let Err(error) = lease.mqsc(&command).await {
                return Err(format!("have an administrator run {command}, since {error}").into());
            }
            opened = lease.open(&name, options).await;
        }
        opened.map_err(|error| self.links[index].blame(error))
    }

    async fn in_doubt(&mut self, prefix: &str) -> Result<BTreeSet<String>, Fault> {
        let mut names = BTreeSet::new();
        for participant in self.participants.values_mut() {
            names.extend(in_doubt(&mut participant.session, prefix).await?);
        }
        Ok(names)
    }

    /// Commits what has a decision, rolls back the rest, and then removes the decisions.
    async fn resolve(
        &mut self,
        index: usize,
        queue: &Queue,
        mark: &str,
        number: usize,
    ) -> Result<(), Fault> {
        let prefix = format!("{mark}{number}:");
        let decisions = read_decisions(&mut self.links[index], queue).await?;
        let decided: BTreeSet<_> =
            decisions.iter().flat_map(|(_, it)| &it.commit).map(|(_, name)| name).collect();
        for (database, participant) in &mut self.participants {
            fence(&mut participant.session, &format!("{prefix}{database}")).await?;
        }
        for (database, participant) in &mut self.participants {
            for name in in_doubt(&mut participant.session, &prefix).await? {
                let verb = if decided.contains(&name) { "COMMIT" } else { "ROLLBACK" };
                participant.session.command(&format!("{verb} PREPARED '{name}'")).await?;
                self.job
                    .log
                    .info(format_args!("recovery: {verb} of {name} in database {database}"));
                self.job
                    .meters
                    .counter("recovered", "Prepared transactions that recovery ended")
                    .inc();
            }
        }
        for (id, decision) in &decisions {
            if let Some((database, name)) =
                decision.commit.iter().find(|it| !self.participants.contains_key(&it.0))
            {
                self.job.log.warning(format_args!(
                    "the flow no longer uses database {database}, where {name} must be committed. Its decision is kept"
                ));
                continue;
            }
            let (link, get) = (
                &mut self.links[index],
                Get::default().with_id(*id).with(GetOptions::NO_SYNCPOINT),
            );
            link.lease.get(queue, &get).await.map_err(|error| link.blame(error))?;
        }
        Ok(())
    }
}

async fn read_decisions(link: &mut Link, queue: &Queue) -> Result<Vec<(Id, Decision)>, Fault> {
    let (mut decisions, mut position) = (Vec::new(), GetOptions::BROWSE_FIRST);
    while let Some(message) = link
        .lease
        .get(queue, &Get::default().with(position))
        .await
        .map_err(|error| link.blame(error))?
    {
        let id = message.descriptor.msg_id;
        let decision = serde_json::from_slice(&message.body()).map_err(|_| {
            format!("message {id} on {} is not a decision. Remove it", queue.name())
        })?;
        decisions.push((id, decision));
        position = GetOptions::BROWSE_NEXT;
    }
    Ok(decisions)
}

/// A name that this program could not have made is left alone, and so never quoted in a command.
async fn in_doubt(session: &mut Session, prefix: &str) -> Result<Vec<String>, Fault> {
    let rows = session.query(IN_DOUBT, &[prefix.into()]).await?;
    let names = rows.iter().filter_map(|row| row.try_get::<_, String>(0).ok());
    Ok(names
        .filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b':'))
        .collect())
}

/// Returns once no other session has the instance's lock. This one then keeps it until it ends.
async fn fence(session: &mut Session, owner: &str) -> Result<(), Fault> {
    let digest = openssl::sha::sha256(owner.as_bytes());
    let halves = digest.as_chunks::<4>().0.iter().take(2);
    let key: Vec<_> = halves
        .map(|half| Parameter::from(&*(u32::from_be_bytes(*half) >> 1).to_string()))
        .collect();
    session.execute(EVICT, &key).await?;
    Ok(session.execute(LOCK, &key).await?)
}
