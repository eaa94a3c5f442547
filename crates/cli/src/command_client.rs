//! Sends commands to a queue manager's command server, as any administration tool would.

use std::time::Duration;

use admin::{COMMAND_QUEUE, Failure, Query, REPLY_MODEL_QUEUE, Reply, Row, Subject};
use anyhow::{Context, Result, bail, ensure};
use client::{Get, Queue, blocking::Connection};
use mqi::{
    CloseOptions, Id, Name, ObjectDescriptor, OpenOptions, PutOptions, Reason, Status, consts::*,
    pcf,
};
use objects::{Kind, Value};

use crate::queue_manager::QueueManager;

const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

/// The reasons with which an inquiry says that nothing matches.
const NOTHING_FOUND: [Reason; 5] = [
    Reason::CF_CHL_STATUS_NOT_FOUND,
    Reason::UNKNOWN_OBJECT_NAME,
    Reason::NO_SUBSCRIPTION,
    Reason::CF_CHLAUTH_NOT_FOUND,
    Reason::CF_NONE_FOUND,
];

pub(crate) struct CommandClient {
    pub(crate) queue_manager: String,
    connection: Connection,
    commands: Queue,
    replies: Queue,
    /// How long to wait for each reply, if the commands go through channels.
    remote_wait: Option<Duration>,
}

impl CommandClient {
    pub(crate) fn connect(queue_manager: &QueueManager, application: &str) -> Result<Self> {
        Self::over(queue_manager.connect(application)?)
    }

    pub(crate) fn over(mut connection: Connection) -> Result<Self> {
        let commands = connection.open(COMMAND_QUEUE, OpenOptions::OUTPUT)?;
        let queue_manager = connection.queue_manager().to_owned();
        Self::with(connection, commands, queue_manager, None)
    }

    /// Sends the commands to another queue manager, through this connection's channels.
    pub(crate) fn through(
        mut connection: Connection,
        queue_manager: &str,
        wait: Duration,
    ) -> Result<Self> {
        let (object_name, object_q_mgr_name) = (Name::new(COMMAND_QUEUE), Name::new(queue_manager));
        let object =
            ObjectDescriptor { object_name, object_q_mgr_name, ..ObjectDescriptor::default() };
        let commands = connection.open_object(object, OpenOptions::OUTPUT).with_context(|| {
            format!("`quaymaster route {COMMAND_QUEUE} --at {queue_manager}` says why commands cannot be sent there")
        })?;
        Self::with(connection, commands, queue_manager.to_owned(), Some(wait))
    }

    fn with(
        mut connection: Connection,
        commands: Queue,
        queue_manager: String,
        remote_wait: Option<Duration>,
    ) -> Result<Self> {
        let replies = connection.open(REPLY_MODEL_QUEUE, OpenOptions::INPUT_EXCLUSIVE)?;
        Ok(Self { queue_manager, connection, commands, replies, remote_wait })
    }

    /// Runs one MQSC command. An error means that no more can be run, not that this one failed.
    pub(crate) fn run(&mut self, command: &str) -> Result<Vec<Reply>> {
        match self.send(admin::escape(command).1) {
            Ok(request) => {
                Ok(self.collect(request)?.iter().map(Reply::read).collect::<Result<_, _>>()?)
            }
            Err(error) if error.reason() == Reason::MSG_TOO_BIG_FOR_Q => {
                Ok(vec![Failure::Refused(error.reason()).into()])
            }
            Err(error) => bail!(error),
        }
    }

    /// All that a query finds, which may be nothing.
    pub(crate) fn rows(&mut self, query: &Query) -> Result<Vec<Row>> {
        let request = self.send(admin::pcf::inquiry(query).encode())?;
        let replies = self.collect(request)?;
        match replies.iter().map(|reply| reply.status).find(|&status| status != Status::OK) {
            None => {
                Ok(replies.into_iter().map(|reply| admin::pcf::row(query.subject, reply)).collect())
            }
            Some(status) if NOTHING_FOUND.contains(&status.reason) => Ok(Vec::new()),
            Some(status) => {
                bail!("DISPLAY {} failed: reason {}", query.subject.keyword(), status.reason)
            }
        }
    }

    /// One attribute as MQSC shows it, or `None` if there is no such object of this kind.
    pub(crate) fn attribute(&mut self, kind: Kind, name: &str, id: i32) -> Result<Option<String>> {
        let Ok(query) = Query::new(Subject::objects(kind.namespace()), name) else {
            return Ok(None);
        };
        let mut query = query.only([id]);
        query
            .selectors
            .extend(kind.attribute(MQIA_Q_TYPE).map(|row| (row.id, row.default.clone())));
        let rows = self.rows(&query)?;
        let found =
            rows.iter().flat_map(|row| &row.values).find(|(attribute, _)| attribute.id == id);
        Ok(found.and_then(|(attribute, value)| match value {
            Value::Text(text) => Some(text.clone()),
            Value::Int(number) => {
                Some(attribute.word(*number).map_or(number.to_string(), str::to_owned))
            }
            _ => None,
        }))
    }

    pub(crate) fn disconnect(mut self) -> Result<()> {
        // The model may have been altered to make permanent queues.
        self.connection.close(self.replies, CloseOptions::DELETE_PURGE)?;
        Ok(self.connection.disconnect()?)
    }

    fn send(&mut self, data: Vec<u8>) -> Result<Id, client::Error> {
        let mut descriptor = admin::pcf::request_descriptor();
        descriptor.reply_to_q = Name::new(self.replies.name());
        if let Some(wait) = self.remote_wait {
            // A command that is given up here must not run when a channel starts, days later.
            descriptor.expiry = wait.as_secs() as i32 * 10;
            descriptor.report = MQRO_EXCEPTION | MQRO_DISCARD_MSG | MQRO_PASS_DISCARD_AND_EXPIRY;
        }
        let options = PutOptions::NO_SYNCPOINT | PutOptions::NEW_MSG_ID;
        self.connection.put(&self.commands, &mut descriptor, options, data.into())?;
        Ok(descriptor.msg_id)
    }

    fn collect(&mut self, request: Id) -> Result<Vec<pcf::Message>> {
        let wait = self.remote_wait.unwrap_or(REPLY_TIMEOUT);
        let get = Get { wait: wait.into(), correl_id: request, ..Get::default() };
        let mut replies = Vec::new();
        for sequence in 1.. {
            let message = self.connection.get(&self.replies, &get)?;
            if let Some(report) =
                message.as_ref().filter(|got| got.descriptor.msg_type == MQMT_REPORT)
            {
                let (refuser, reason) =
                    (report.descriptor.put_appl_name, Reason(report.descriptor.feedback));
                bail!(
                    "AMQ8101E: {refuser} did not take the command: reason {reason}. Its error log says why"
                );
            }
            let reply =
                message.map(|got| admin::pcf::decode(&got.descriptor, &got.data)).transpose()?;
            ensure!(
                reply.is_some() || sequence > 1,
                "AMQ8416E: the command server did not answer in {} seconds, and may yet run the \
                 command",
                wait.as_secs()
            );
            let Some(reply) = reply.filter(|reply| reply.sequence == sequence) else {
                bail!(
                    "replies were lost; raise the MAXDEPTH and MAXMSGL of QMODEL({REPLY_MODEL_QUEUE})"
                );
            };
            if replies.push_mut(reply).last {
                break;
            }
        }
        Ok(replies)
    }
}
