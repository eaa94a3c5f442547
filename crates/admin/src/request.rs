//! Commands and their answers as PCF messages, for both ends of the command queue.
//!
//! The command server takes three steps, of which only the second needs the engine's lock:
//! [`Request::decode`], [`Request::execute`] and [`Answer::encode`].

use engine::{Engine, Time};
use mqi::{
    Completion, Descriptor, Reason, Status,
    consts::*,
    pcf::{self, Malformed, Message, Parameter, Value},
};

use crate::{Command, Failure, Host, Outcome, mqsc};

/// A reply's text ends at the first line break past this size. With the longest attribute after it,
/// the reply still fits the default reply queue.
const PART_BYTES: usize = 8192;

/// A message from the command queue, which may have turned out not to be a command.
#[derive(Debug)]
pub struct Request {
    /// `MQCMD_*`, which the replies repeat.
    code: i32,
    command: Result<Command, Failure>,
}

/// What a request did.
#[derive(Debug)]
pub struct Answer {
    code: i32,
    result: Result<Outcome, Failure>,
}

impl Request {
    /// Reads a message. Whatever is wrong with it is reported in the answer.
    pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Self {
        match decode_message(descriptor, data) {
            Ok(message) => Self { code: message.command, command: read_command(&message) },
            Err(Malformed(reason)) => {
                Self { code: MQCMD_NONE, command: Err(Failure::Malformed(reason)) }
            }
        }
    }

    /// Carries out the command.
    pub fn execute(self, engine: &mut Engine, host: &mut dyn Host, now: Time) -> Answer {
        let result = self.command.and_then(|command| command.execute(engine, host, now));
        Answer { code: self.code, result }
    }
}

impl Answer {
    /// The replies, of which there is at least one. Their descriptors are to have [`pcf::FORMAT`],
    /// [`pcf::ENCODING`] and [`pcf::CCSID`].
    pub fn encode(&self) -> Vec<Vec<u8>> {
        let (status, texts) = match &self.result {
            Ok(outcome @ Outcome::Done { warnings, .. }) if !warnings.is_empty() => {
                (Status::warning(Reason::FUNCTION_NOT_SUPPORTED), mqsc::describe(outcome))
            }
            Ok(outcome) => (Status::OK, mqsc::describe(outcome)),
            Err(failure) => (Status::failed(failure.reason()), vec![failure.to_string()]),
        };
        let texts: Vec<_> = texts.iter().flat_map(|text| parts(text)).collect();
        let count = texts.len();
        let replies = (1..).zip(texts).enumerate().map(|(index, (sequence, text))| Message {
            message_type: MQCFT_RESPONSE,
            sequence,
            last: index + 1 == count,
            status,
            ..Message::command(self.code, escape_parameters(text.to_owned()))
        });
        replies.map(|reply| reply.encode()).collect()
    }
}

/// The descriptor and the data of a request to run one MQSC command. The sender adds its reply
/// queue.
pub fn escape(command: &str) -> (Descriptor, Vec<u8>) {
    let descriptor = Descriptor {
        msg_type: MQMT_REQUEST,
        format: pcf::FORMAT,
        encoding: pcf::ENCODING,
        ccsid: pcf::CCSID,
        persistence: MQPER_NOT_PERSISTENT,
        ..Descriptor::default()
    };
    (descriptor, Message::command(MQCMD_ESCAPE, escape_parameters(command.to_owned())).encode())
}

/// One reply to an [`escape`] request, as its sender reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The lines to show, with no final line break.
    pub text: String,
    /// Why the command failed, if it did.
    pub failure: Option<Reason>,
    /// Whether the command succeeded, but the text holds a warning.
    pub has_warning: bool,
    /// Its place among the replies to its request, from 1.
    pub sequence: i32,
    /// Whether no more replies follow.
    pub last: bool,
}

impl Reply {
    /// Reads a message from the reply queue.
    pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Result<Self, Malformed> {
        let message = decode_message(descriptor, data)?;
        let text = escape_text(&message).ok_or(Malformed(Reason::CF_PARM_COUNT_TOO_SMALL))?;
        let Status { completion, reason } = message.status;
        let failure = (completion == Completion::Failed).then_some(reason);
        let has_warning = completion == Completion::Warning;
        let Message { sequence, last, .. } = message;
        Ok(Self { text: text.to_owned(), failure, has_warning, sequence, last })
    }

    /// The value of the last attribute that a DISPLAY shows, which must be the only one asked for.
    /// Values are not quoted, so no other can be told from its neighbours.
    pub fn value(&self, keyword: &str) -> Option<&str> {
        let (_, value) = self.text.split_once(&format!(" {keyword}("))?;
        Some(value.strip_suffix(')')?.trim_end_matches(' '))
    }

    /// Whether runmqsc counts this among the commands with a syntax error.
    pub fn is_syntax_error(&self) -> bool {
        matches!(self.failure, Some(Reason::CF_PARM_SYNTAX_ERROR | Reason::CF_FILTER_ERROR))
    }
}

/// The reply that the command server would send, for a failure found before the command is sent.
impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        Self { text, failure: Some(failure.reason()), has_warning: false, sequence: 1, last: true }
    }
}

/// Cuts a long text between lines. A subscription's attributes would not all fit one reply.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut length = 0;
    text.split(move |character: char| {
        let ends = character == '\n' && length >= PART_BYTES;
        length = if ends { 0 } else { length + character.len_utf8() };
        ends
    })
}

fn decode_message(descriptor: &Descriptor, data: &[u8]) -> Result<Message, Malformed> {
    if descriptor.format.normalized() != pcf::FORMAT {
        return Err(Malformed(Reason::CF_MD_FORMAT_ERROR));
    }
    Message::decode(data, descriptor.encoding, descriptor.ccsid)
}

fn read_command(message: &Message) -> Result<Command, Failure> {
    let ensure =
        |condition: bool, reason| condition.then_some(()).ok_or(Failure::Malformed(reason));
    let is_command = matches!(message.message_type, MQCFT_COMMAND | MQCFT_COMMAND_XR);
    ensure(is_command, Reason::CF_CFH_TYPE_ERROR)?;
    ensure(message.sequence == 1, Reason::CF_CFH_MSG_SEQ_NUMBER_ERR)?;
    ensure(message.last, Reason::CF_CFH_CONTROL_ERROR)?;
    if message.command != MQCMD_ESCAPE {
        return Err(Failure::UnsupportedPcf(message.command));
    }
    ensure(message.parameters.len() <= 2, Reason::CF_PARM_COUNT_TOO_BIG)?;
    let text = escape_text(message).ok_or(Failure::Malformed(Reason::CF_PARM_COUNT_TOO_SMALL))?;
    let is_mqsc = message.get(MQIACF_ESCAPE_TYPE) == Some(&Value::Int(MQET_MQSC));
    ensure(is_mqsc, Reason::CF_ESCAPE_TYPE_ERROR)?;
    mqsc::parse(text)
}

fn escape_text(message: &Message) -> Option<&str> {
    match message.get(MQCACF_ESCAPE_TEXT)? {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

fn escape_parameters(text: String) -> Vec<Parameter> {
    vec![
        Parameter { id: MQIACF_ESCAPE_TYPE, value: Value::Int(MQET_MQSC) },
        Parameter { id: MQCACF_ESCAPE_TEXT, value: Value::Text(text) },
    ]
}
