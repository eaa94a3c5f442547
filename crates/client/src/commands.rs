//! Administration: PCF commands, and MQSC inside them.

use std::time::Duration;

use mqi::{
    CloseOptions, Completion, Descriptor, GetOptions, Name, OpenOptions, PutOptions, Reason,
    consts::*,
    pcf::{self, Parameter, Value},
};

use crate::{Connection, Error, Get, Queue, connection::queue_named, error::Failure};

const COMMAND_QUEUE: &str = "SYSTEM.ADMIN.COMMAND.QUEUE";
const MODEL_QUEUE: &str = "SYSTEM.DEFAULT.MODEL.QUEUE";
/// For each reply.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

impl Connection {
    /// Runs a PCF command, outside any transaction, and returns its replies. If one of them reports
    /// a failure, that is the error.
    pub async fn command(&mut self, command: &pcf::Message) -> Result<Vec<pcf::Message>, Error> {
        let replies = self.exchange(command).await?;
        match failure(&replies) {
            Some(reason) => Err(self.raw.blame("PCF", reason.into())),
            None => Ok(replies),
        }
    }

    /// Runs one MQSC command, and returns what `runmqsc` would print. An error has it as its cause.
    pub async fn mqsc(&mut self, command: &str) -> Result<String, Error> {
        let parameters = vec![
            Parameter { id: MQIACF_ESCAPE_TYPE, value: Value::Int(MQET_MQSC) },
            Parameter { id: MQCACF_ESCAPE_TEXT, value: Value::Text(command.to_owned()) },
        ];
        let replies = self.exchange(&pcf::Message::command(MQCMD_ESCAPE, parameters)).await?;
        let texts = replies.iter().filter_map(|reply| match reply.get(MQCACF_ESCAPE_TEXT) {
            Some(Value::Text(text)) => Some(text.trim_end()),
            _ => None,
        });
        let text = texts.collect::<Vec<_>>().join("\n");
        match failure(&replies) {
            Some(reason) => Err(self.raw.blame("MQSC", Failure::because(reason, text))),
            None => Ok(text),
        }
    }

    async fn exchange(&mut self, command: &pcf::Message) -> Result<Vec<pcf::Message>, Error> {
        let queue = self.open(MODEL_QUEUE, OpenOptions::INPUT_EXCLUSIVE).await?;
        let replies = self.ask(command, &queue).await;
        // The model may have been altered to make permanent queues. The command has run either way.
        _ = self.close(queue, CloseOptions::DELETE_PURGE).await;
        replies
    }

    async fn ask(
        &mut self,
        command: &pcf::Message,
        queue: &Queue,
    ) -> Result<Vec<pcf::Message>, Error> {
        let mut descriptor = Descriptor {
            msg_type: MQMT_REQUEST,
            report: MQRO_DISCARD_MSG,
            expiry: REPLY_TIMEOUT.as_secs() as i32 * 10,
            format: pcf::FORMAT,
            encoding: pcf::ENCODING,
            ccsid: pcf::CCSID,
            persistence: MQPER_NOT_PERSISTENT,
            reply_to_q: Name::new(queue.name()),
            ..Descriptor::default()
        };
        let object = queue_named(COMMAND_QUEUE, "MQPUT1")?;
        self.put1(object, &mut descriptor, PutOptions::NO_SYNCPOINT, command.encode().into())
            .await?;
        let get = Get::within(REPLY_TIMEOUT).correlated_with(descriptor.msg_id);
        let get = get.with(GetOptions::NO_SYNCPOINT);
        let mut replies = Vec::new();
        loop {
            let Some(message) = self.get(queue, &get).await? else {
                let cause = format_args!(
                    "the command server did not finish its answer in {} seconds, and the command \
                     may have run. See that the server is started, and that {MODEL_QUEUE} is deep \
                     enough",
                    REPLY_TIMEOUT.as_secs()
                );
                let failure = Failure::because(Reason::NO_MSG_AVAILABLE, cause);
                return Err(self.raw.blame("PCF", failure.with_unknown_outcome()));
            };
            let Descriptor { encoding, ccsid, .. } = message.descriptor;
            let reply = pcf::Message::decode(&message.data, encoding, ccsid)
                .map_err(|fault| self.raw.blame("PCF", Failure::because(fault.0, fault)))?;
            if replies.push_mut(reply).last {
                return Ok(replies);
            }
        }
    }
}

fn failure(replies: &[pcf::Message]) -> Option<Reason> {
    let failed = replies.iter().find(|reply| reply.status.completion == Completion::Failed);
    failed.map(|reply| reply.status.reason)
}
