//! A message from the command queue, and the replies to it.

use std::sync::Arc;

use engine::{Author, Identity};
use mqi::{
    Descriptor, Reason,
    consts::*,
    pcf::{Malformed, Message, Parameter},
};

use crate::{
    Command, Failure, Host, Outcome, events,
    pcf::{self, escape},
};

/// A message from the command queue, which may have turned out not to be a command.
#[derive(Debug)]
pub struct Request {
    /// `MQCMD_*`, which the replies repeat.
    code: i32,
    version: i32,
    command: Result<Command, Failure>,
    author: Author,
    /// As they were sent, for a command event.
    parameters: Vec<Parameter>,
}

/// What a request did.
#[derive(Debug)]
pub struct Answer {
    code: i32,
    version: i32,
    is_inquiry: bool,
    result: Result<Outcome, Failure>,
}

impl Request {
    /// Reads a message. Whatever is wrong with it is reported in the answer.
    pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Self {
        let author = Author::of_message(descriptor);
        match pcf::decode(descriptor, data) {
            Ok(message) => {
                let (code, version) = (message.command, message.version);
                let parameters = message.parameters.clone();
                Self { code, version, command: read_command(message), author, parameters }
            }
            Err(Malformed(reason)) => {
                let command = Err(Failure::Malformed(reason));
                Self {
                    code: MQCMD_NONE,
                    version: MQCFH_VERSION_1,
                    command,
                    author,
                    parameters: Vec::new(),
                }
            }
        }
    }

    /// Carries out the command with the rights of its sender. It may block.
    pub fn execute(self, host: &dyn Host, sender: &Arc<Identity>) -> Answer {
        let Self { code, version, command, author, parameters } = self;
        let is_inquiry = matches!(command, Ok(Command::Display(_)));
        let result = command.and_then(|command| {
            let setting = host.engine(|engine, _| {
                engine.begin_command(author.sent_by(&sender.principal.user));
                events::command_setting(engine)
            });
            let outcome = command.execute(host, sender).inspect_err(|failure| {
                if matches!(failure, Failure::NotAuthorized) {
                    host.engine(|engine, now| {
                        engine.report_unauthorized_command(now, sender, code)
                    });
                }
            })?;
            events::report_command(host, &command, (code, parameters), setting);
            Ok(outcome)
        });
        Answer { code, version, is_inquiry, result }
    }
}

impl Answer {
    /// For a caller that needs no messages.
    pub fn into_result(self) -> Result<Outcome, Failure> {
        self.result
    }

    /// The replies, of which there is at least one. Their descriptors are to have
    /// [`mqi::pcf::FORMAT`], [`mqi::pcf::ENCODING`] and [`mqi::pcf::CCSID`].
    pub fn replies(self) -> impl Iterator<Item = Vec<u8>> {
        let Self { code, version, result, .. } = self;
        let replies = match code {
            MQCMD_ESCAPE => escape::replies(&result),
            _ => pcf::replies(code, result),
        };
        let count = replies.len();
        (1..).zip(replies).map(move |(sequence, (status, parameters))| {
            let last = sequence as usize == count;
            let header = Message::command(code, parameters);
            Message { message_type: MQCFT_RESPONSE, version, sequence, last, status, ..header }
                .encode()
        })
    }

    /// The reasons and warnings that the replies have no room for. A PCF reply holds no sentences.
    pub fn untold(&self) -> Vec<String> {
        match &self.result {
            _ if self.code == MQCMD_ESCAPE || self.is_inquiry => Vec::new(),
            Ok(Outcome::Done { warnings, .. }) => warnings.clone(),
            // A refusal has been logged already.
            Ok(_) | Err(Failure::NotAuthorized) => Vec::new(),
            Err(failure) => vec![failure.to_string()],
        }
    }
}

fn read_command(message: Message) -> Result<Command, Failure> {
    let ensure =
        |condition: bool, reason| condition.then_some(()).ok_or(Failure::Malformed(reason));
    let is_command = matches!(message.message_type, MQCFT_COMMAND | MQCFT_COMMAND_XR);
    ensure(is_command, Reason::CF_CFH_TYPE_ERROR)?;
    ensure(message.sequence == 1, Reason::CF_CFH_MSG_SEQ_NUMBER_ERR)?;
    ensure(message.last, Reason::CF_CFH_CONTROL_ERROR)?;
    match message.command {
        MQCMD_ESCAPE => escape::read(&message),
        _ => pcf::read(message),
    }
}
