//! Escape, the PCF command that carries MQSC and is answered in text.

use mqi::{
    Completion, Descriptor, Reason, Status,
    consts::*,
    pcf::{Malformed, Message, Parameter, Value},
};

use super::Response;
use crate::{Command, Failure, Outcome, mqsc};

/// A reply's text ends at the first line break past this size. With the longest attribute after it,
/// the reply still fits the default reply queue.
const PART_BYTES: usize = 8192;

/// The descriptor and the data of a request to run one MQSC command. The sender adds its reply
/// queue.
pub fn escape(command: &str) -> (Descriptor, Vec<u8>) {
    (super::request_descriptor(), Message::command(MQCMD_ESCAPE, parameters(command)).encode())
}

pub(crate) fn read(message: &Message) -> Result<Command, Failure> {
    if message.parameters.len() > 2 {
        return Err(Failure::Malformed(Reason::CF_PARM_COUNT_TOO_BIG));
    }
    let text = text(message).ok_or(Failure::Malformed(Reason::CF_PARM_COUNT_TOO_SMALL))?;
    if message.get(MQIACF_ESCAPE_TYPE) != Some(&Value::Int(MQET_MQSC)) {
        return Err(Failure::Malformed(Reason::CF_ESCAPE_TYPE_ERROR));
    }
    mqsc::parse(text)
}

/// A warning has no reason code, since tools take any reason for a failure.
pub(crate) fn replies(result: &Result<Outcome, Failure>) -> Vec<Response> {
    let (status, texts) = match result {
        Ok(outcome) => (Status::OK, mqsc::describe(outcome)),
        Err(failure) => (Status::failed(failure.reason()), vec![failure.to_string()]),
    };
    texts.iter().flat_map(|text| parts(text)).map(|part| (status, parameters(part))).collect()
}

/// One reply to an [`escape`] request, as its sender reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// The lines to show, with no final line break.
    pub text: String,
    /// Why the command failed, if it did.
    pub failure: Option<Reason>,
}

impl Reply {
    /// Reads a message from the reply queue.
    pub fn read(message: &Message) -> Result<Self, Malformed> {
        let text = text(message).ok_or(Malformed(Reason::CF_PARM_COUNT_TOO_SMALL))?;
        let Status { completion, reason } = message.status;
        let failure = (completion == Completion::Failed).then_some(reason);
        Ok(Self { text: text.to_owned(), failure })
    }

    /// Whether the command succeeded, but the text holds a warning.
    pub fn has_warning(&self) -> bool {
        self.failure.is_none() && self.text.contains(mqsc::WARNING)
    }

    /// Whether runmqsc counts this among the commands with a syntax error.
    pub fn is_syntax_error(&self) -> bool {
        matches!(self.failure, Some(Reason::CF_PARM_SYNTAX_ERROR | Reason::CF_FILTER_ERROR))
    }
}

/// The reply that the command server would send, for a failure found before the command is sent.
impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { text: failure.to_string(), failure: Some(failure.reason()) }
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

fn text(message: &Message) -> Option<&str> {
    match message.get(MQCACF_ESCAPE_TEXT)? {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

fn parameters(text: &str) -> Vec<Parameter> {
    vec![
        Parameter { id: MQIACF_ESCAPE_TYPE, value: Value::Int(MQET_MQSC) },
        Parameter { id: MQCACF_ESCAPE_TEXT, value: Value::Text(text.to_owned()) },
    ]
}
