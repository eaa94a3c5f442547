//! The run's own queues: made from a model, under names that nobody else has, and deleted again.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use client::{Connection, Outgoing, Queue};
use mqi::{CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, consts::*};
use tokio::time::{Instant, sleep};

use super::{connector::Connector, plan::Plan};

/// After a failure, the queue manager takes a moment to back out and end the dropped connections.
const REMOVAL_PATIENCE: Duration = Duration::from_secs(5);
const REMOVAL_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Queues {
    prefix: String,
    /// A name is here from before its queue is made, in case the answer never comes.
    names: Vec<String>,
    /// The queue manager deletes such queues itself when their owner goes.
    are_temporary: bool,
}

/// The connection that made the queues.
pub(super) struct Owner {
    connection: Connection,
    queues: Vec<Queue>,
}

impl Queues {
    pub(super) fn new() -> Result<Self> {
        let prefix = format!("QUAYMASTER.BENCH.{:016X}", getrandom::u64()?);
        Ok(Self { prefix, names: Vec::new(), are_temporary: false })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) async fn create(&mut self, connector: &Connector, plan: &Plan) -> Result<Owner> {
        let mut connection = connector.connect().await?;
        let first = self.create_one(&mut connection, plan).await?;
        let kind = connection.inquire(&first, &[MQIA_DEFINITION_TYPE]).await?;
        self.are_temporary = kind.integers == [MQQDT_TEMPORARY_DYNAMIC];
        ensure!(
            !(self.are_temporary && plan.persistent),
            "{} makes temporary queues, which hold no persistent messages. Give --model one that \
             has DEFTYPE(PERMDYN)",
            plan.model()
        );
        let mut queues = vec![first];
        while queues.len() < plan.all_queues() {
            queues.push(self.create_one(&mut connection, plan).await?);
        }
        Ok(Owner { connection, queues })
    }

    async fn create_one(&mut self, connection: &mut Connection, plan: &Plan) -> Result<Queue> {
        let (model, name) = (plan.model(), format!("{}.{}", self.prefix, self.names.len()));
        let object = ObjectDescriptor {
            object_name: Name::new(model),
            dynamic_q_name: Name::new(&name),
            ..ObjectDescriptor::default()
        };
        let options = OpenOptions::INQUIRE | OpenOptions::OUTPUT;
        self.names.push(name.clone());
        let queue = connection.open_object(object, options).await.inspect_err(|error| {
            if !error.is_connection_lost() {
                self.names.pop();
            }
        })?;
        if queue.name() != name {
            self.names.pop();
            bail!("{model} is not a model queue. This program uses only queues of its own");
        }
        Ok(queue)
    }

    /// It makes its own connection, since the owner's may have been dropped in the middle of a call.
    pub(super) async fn remove(&mut self, connector: &Connector) -> Result<()> {
        let mut deadline = Instant::now() + REMOVAL_PATIENCE;
        while !self.are_temporary && !self.names.is_empty() {
            let before = self.names.len();
            let outcome = self.try_to_remove(connector).await;
            if self.names.len() < before {
                deadline = Instant::now() + REMOVAL_PATIENCE;
            }
            match outcome {
                Err(_) if Instant::now() < deadline => sleep(REMOVAL_INTERVAL).await,
                outcome => return outcome,
            }
        }
        Ok(())
    }

    async fn try_to_remove(&mut self, connector: &Connector) -> Result<()> {
        let mut connection = connector.connect().await?;
        let deleting = async {
            while let Some(name) = self.names.last() {
                match connection.open(name, OpenOptions::INQUIRE).await {
                    Err(error) if error.reason() == Reason::UNKNOWN_OBJECT_NAME => {}
                    queue => connection.close(queue?, CloseOptions::DELETE_PURGE).await?,
                }
                self.names.pop();
            }
            Ok(())
        };
        Ok(deleting.await.and(connection.disconnect().await)?)
    }

    pub(super) fn leftovers(&self) -> String {
        format!(
            "the queues {}.* may be left. Remove each by DELETE QLOCAL(name) PURGE",
            self.prefix
        )
    }
}

impl Owner {
    /// Gives each receiver an empty message.
    pub(super) async fn dismiss_receivers(&mut self, plan: &Plan) -> Result<()> {
        let farewell = Outgoing::bytes([].as_slice()).persistent(false);
        for receiver in 0..plan.receivers() {
            self.connection.send(&self.queues[plan.queue_of(receiver)], &farewell).await?;
        }
        Ok(())
    }

    pub(super) async fn check_empty(&mut self) -> Result<()> {
        for queue in &self.queues {
            let depth = self.connection.inquire(queue, &[MQIA_CURRENT_Q_DEPTH]).await?.integers;
            ensure!(depth == [0], "{} has more messages than were sent to it", queue.name());
        }
        Ok(())
    }

    pub(super) async fn disconnect(self) -> Result<()> {
        Ok(self.connection.disconnect().await?)
    }
}
