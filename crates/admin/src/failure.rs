//! Every way in which a command can fail.
//!
//! The message ids and reason codes are the ones that scripts written for IBM MQ look for.

use mqi::Reason;
use objects::{Attribute, Invalid, Kind, Namespace};

use crate::{ObjectType, Program, TransactionNumber};

/// Why a command changed nothing. It displays as the message that runmqsc prints.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Failure {
    #[error(
        "AMQ8405I: Syntax error at the end of this part of the command:\n{segment}\n{}\n{advice}", pointer(segment, *width))]
    Syntax { segment: String, width: usize, advice: String },

    #[error("AMQ8405I: Syntax error: the command needs {}, with a value in parentheses.", .0.keyword)]
    Missing(&'static Attribute),

    #[error("AMQ8405I: Syntax error in line {line} of the script: {problem}.")]
    Script { line: usize, problem: String },

    #[error("AMQ8569E: The WHERE filter is wrong: {0}.")]
    Filter(String),

    #[error("AMQ8101E: Quaymaster does not support {0} yet. The command was not run.")]
    Unsupported(String),

    #[error("AMQ8101E: The PCF command {0} is not one that Quaymaster has.")]
    UnknownPcf(i32),

    #[error("AMQ8101E: PCF parameter {id} is missing or wrong: reason {reason}.")]
    Parameter { id: i32, reason: Reason },

    #[error("{}: The value of {} is not allowed: {invalid}.", value_message_id(invalid), attribute.keyword)]
    Value { attribute: &'static Attribute, invalid: Invalid },

    #[error("AMQ8413E: The name is too long: it must have at most {length_max} characters.")]
    NameLength { length_max: usize },

    #[error("AMQ8424E: '{0}' is not a valid name. Use only A-Z a-z 0-9 . / _ %")]
    Name(String),

    #[error("AMQ8147E: {} {name} not found.{}", noun(*namespace), name_advice(name, nearest))]
    NotFound { namespace: Namespace, name: String, nearest: Option<String> },

    #[error("AMQ8227E: Channel {name} not found.{}", name_advice(name, nearest))]
    ChannelNotFound { name: String, nearest: Option<String> },

    #[error("AMQ8135E: Not authorized. `quaymaster explain` tells the administrator why.")]
    NotAuthorized,

    #[error("{message}")]
    NoStatus { message: &'static str, reason: Reason },

    #[error("{id}: Channel {name} {problem}.")]
    Channel { id: &'static str, name: String, problem: String, reason: Reason },

    #[error("AMQ9533W: Channel {0} is not active.")]
    ChannelNotActive(String),

    #[error(
        "AMQ8150E: {} {name} already exists. Use ALTER to change it, or REPLACE to define it anew.",
        noun(*namespace)
    )]
    Exists { namespace: Namespace, name: String },

    #[error("AMQ8151E: {name} is a {}, not a {}.", found.keyword(), wanted.keyword())]
    WrongType { name: String, found: Kind, wanted: Kind },

    #[error(
        "AMQ8152E: LIKE must name a {}, and {name} is a {}.",
        wanted.keyword(), found.keyword()
    )]
    LikeWrongType { name: String, found: Kind, wanted: Kind },

    #[error("AMQ8148E: {} {name} is in use. {remedy}", noun(*namespace))]
    InUse { namespace: Namespace, name: String, remedy: &'static str },

    #[error("AMQ8143E: Queue {name} is not empty. {remedy}")]
    NotEmpty { name: String, remedy: &'static str },

    #[error("AMQ8425E: {problem}")]
    Definition { reason: Reason, problem: String },

    #[error("AMQ8242E: The SSLCIPH is wrong: {0}.")]
    Cipher(objects::CipherError),

    #[error("AMQ9660E: Nothing was refreshed, because {0}.")]
    KeyStore(String),

    #[error("AMQ8148E: Subscription {0} is in use. The applications that have it must close it.")]
    SubscriptionInUse(String),

    #[error("There are no matching prepared or heuristically completed transactions.")]
    NoTransactions,

    #[error("AMQ7058E: Transaction number {0} is not known. dspmqtrn -a lists those that are.")]
    UnknownTransaction(TransactionNumber),

    #[error("AMQ8101E: Transaction number {number} {problem}.")]
    TransactionState { number: TransactionNumber, problem: &'static str },

    #[error("AMQ8425E: runmqsc could not undo this change, because it needs {0}.")]
    Lockout(String),

    #[error("{}", already(*program, name, *is_running))]
    Already { program: Program, name: String, is_running: bool },

    #[error("{}: {problem}", if *program == Program::Service { "AMQ8734E" } else { "AMQ8101E" })]
    Program { program: Program, problem: String },

    #[error("AMQ8101E: The request is not a PCF command that can be read: reason {0}.")]
    Malformed(Reason),

    #[error("AMQ8101E: The queue manager refused the command: reason {0}.")]
    Refused(Reason),
}

impl Failure {
    /// The reason code of the PCF reply.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Syntax { .. } | Self::Script { .. } | Self::Missing(_) => {
                Reason::CF_PARM_SYNTAX_ERROR
            }
            Self::Cipher(_) => Reason::CF_SSL_CIPHER_SPEC_ERROR,
            Self::Filter(_) => Reason::CF_FILTER_ERROR,
            Self::Unsupported(_) => Reason::FUNCTION_NOT_SUPPORTED,
            Self::UnknownPcf(_) => Reason::CF_CFH_COMMAND_ERROR,
            Self::Value { invalid: Invalid::Length(_), .. } => Reason::CF_CFST_STRING_LENGTH_ERR,
            Self::Value { .. } | Self::Lockout(_) => Reason::CF_ATTR_VALUE_ERROR,
            Self::NameLength { .. } | Self::Name(_) => Reason::CF_OBJECT_NAME_ERROR,
            Self::NotFound { namespace: Namespace::Subscription, .. } => Reason::NO_SUBSCRIPTION,
            Self::NotFound { .. } | Self::NoTransactions | Self::UnknownTransaction(_) => {
                Reason::UNKNOWN_OBJECT_NAME
            }
            Self::SubscriptionInUse(_) => Reason::SUBSCRIPTION_IN_USE,
            Self::Exists { .. } => Reason::CF_OBJECT_ALREADY_EXISTS,
            Self::WrongType { .. } => Reason::CF_OBJECT_WRONG_TYPE,
            Self::LikeWrongType { .. } => Reason::CF_LIKE_OBJECT_WRONG_TYPE,
            Self::InUse { .. } => Reason::CF_OBJECT_OPEN,
            Self::NotEmpty { .. } => Reason::Q_NOT_EMPTY,
            Self::ChannelNotFound { .. } => Reason::CF_CHANNEL_NOT_FOUND,
            Self::NotAuthorized => Reason::NOT_AUTHORIZED,
            Self::ChannelNotActive(_) => Reason::CF_CHANNEL_NOT_ACTIVE,
            Self::Already { program, is_running, .. } => match (program, is_running) {
                (Program::Listener, true) => Reason::CF_LISTENER_RUNNING,
                (Program::Listener, false) => Reason::CF_LISTENER_STOPPED,
                (Program::Service, true) => Reason::CF_SERVICE_RUNNING,
                (Program::Service, false) => Reason::CF_SERVICE_STOPPED,
            },
            Self::Program { program: Program::Listener, .. } => Reason::CF_LISTENER_NOT_STARTED,
            Self::Program { program: Program::Service, .. } => Reason::CF_PROGRAM_NOT_AVAILABLE,
            Self::KeyStore(_) | Self::TransactionState { .. } => Reason::CF_COMMAND_FAILED,
            Self::Malformed(reason)
            | Self::Refused(reason)
            | Self::Definition { reason, .. }
            | Self::Channel { reason, .. }
            | Self::Parameter { reason, .. }
            | Self::NoStatus { reason, .. } => *reason,
        }
    }

    /// The PCF parameter that is at fault.
    pub(crate) fn parameter(&self) -> Option<i32> {
        match self {
            Self::Parameter { id, .. } => Some(*id),
            Self::Value { attribute, .. } | Self::Missing(attribute) => Some(attribute.id),
            _ => None,
        }
    }
}

fn noun(namespace: Namespace) -> &'static str {
    ObjectType::of(namespace).noun
}

/// Marks the last `width` characters of `segment`, from the line below.
fn pointer(segment: &str, width: usize) -> String {
    let length = segment.chars().count();
    format!("{:>length$}", "^".repeat(width.min(length)))
}

fn already(program: Program, name: &str, is_running: bool) -> String {
    let (id, state) = match (program, is_running) {
        (Program::Listener, true) => ("AMQ8730W", "already"),
        (Program::Listener, false) => ("AMQ8731W", "not"),
        (Program::Service, true) => ("AMQ8737W", "already"),
        (Program::Service, false) => ("AMQ8738W", "not"),
    };
    format!("{id}: {program:?} {name} is {state} running.")
}

fn value_message_id(invalid: &Invalid) -> &'static str {
    match invalid {
        Invalid::Length(_) => "AMQ8413E",
        Invalid::Name => "AMQ8424E",
        _ => "AMQ8425E",
    }
}

fn name_advice(name: &str, nearest: &Option<String>) -> String {
    match nearest {
        Some(other) if other.eq_ignore_ascii_case(name) => format!(
            " There is one named '{other}': a name keeps its case only inside single quotes."
        ),
        Some(other) => format!(" Did you mean '{other}'?"),
        None => String::new(),
    }
}
