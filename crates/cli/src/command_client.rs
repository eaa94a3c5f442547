//! Sends MQSC to a queue manager's command server, as any administration tool would.

use std::time::Duration;

use admin::{COMMAND_QUEUE, Command, Failure, Query, REPLY_MODEL_QUEUE, Reply, Selection, mqsc};
use anyhow::{Result, bail, ensure};
use client::{Get, Queue, blocking::Connection};
use mqi::{CloseOptions, Id, Name, OpenOptions, PutOptions, Reason, consts::MQIA_Q_TYPE};
use objects::Kind;

use crate::queue_manager::QueueManager;

const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct CommandClient {
    connection: Connection,
    commands: Queue,
    replies: Queue,
}

impl CommandClient {
    pub(crate) fn connect(queue_manager: &QueueManager, application: &str) -> Result<Self> {
        let mut connection = queue_manager.connect(application)?;
        let commands = connection.open(COMMAND_QUEUE, OpenOptions::OUTPUT)?;
        let replies = connection.open(REPLY_MODEL_QUEUE, OpenOptions::INPUT_EXCLUSIVE)?;
        Ok(Self { connection, commands, replies })
    }

    /// Runs one command. An error means that no more can be run, not that this one failed.
    pub(crate) fn run(&mut self, command: &str) -> Result<Vec<Reply>> {
        let (mut descriptor, data) = admin::escape(command);
        descriptor.reply_to_q = Name::new(self.replies.name());
        let options = PutOptions::NO_SYNCPOINT | PutOptions::NEW_MSG_ID;
        match self.connection.put(&self.commands, &mut descriptor, options, data.into()) {
            Ok(()) => self.collect_replies(descriptor.msg_id),
            Err(error) if matches!(error.reason(), Reason::MSG_TOO_BIG_FOR_Q) => {
                Ok(vec![Failure::Refused(error.reason()).into()])
            }
            Err(error) => bail!(error),
        }
    }

    /// One attribute as MQSC shows it, or `None` if there is no such object of this kind.
    pub(crate) fn attribute(&mut self, kind: Kind, name: &str, id: i32) -> Result<Option<String>> {
        let keyword =
            kind.attribute(id).expect("the caller names an attribute of its kind").keyword;
        let queue_type = kind.attribute(MQIA_Q_TYPE).map(|row| (row.id, row.default.clone()));
        let query = Query {
            namespace: kind.namespace(),
            pattern: name.to_owned(),
            selectors: queue_type.into_iter().collect(),
            filter: None,
            selection: Selection::Only([id].into()),
        };
        let replies = self.run(&mqsc::print(&Command::Display(query)))?;
        let found = replies.iter().find(|reply| reply.failure.is_none());
        Ok(found.and_then(|reply| reply.value(keyword)).map(str::to_owned))
    }

    fn collect_replies(&mut self, request: Id) -> Result<Vec<Reply>> {
        let get = Get { wait: REPLY_TIMEOUT.into(), correl_id: request, ..Get::default() };
        let mut replies = Vec::new();
        for sequence in 1.. {
            let message = self.connection.get(&self.replies, &get)?;
            let reply = message.map(|got| Reply::decode(&got.descriptor, &got.data)).transpose()?;
            ensure!(
                reply.is_some() || sequence > 1,
                "AMQ8416E: the command server did not answer in {} seconds, and may yet run the \
                 command",
                REPLY_TIMEOUT.as_secs()
            );
            let Some(reply) = reply.filter(|reply| reply.sequence == sequence) else {
                bail!("replies were lost; raise the MAXDEPTH of QMODEL({REPLY_MODEL_QUEUE})");
            };
            if replies.push_mut(reply).last {
                break;
            }
        }
        Ok(replies)
    }

    pub(crate) fn disconnect(mut self) -> Result<()> {
        // The model may have been altered to make permanent queues.
        self.connection.close(self.replies, CloseOptions::DELETE_PURGE)?;
        Ok(self.connection.disconnect()?)
    }
}
