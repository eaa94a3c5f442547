//! Every way in which a command can fail.
//!
//! The message ids and reason codes are the ones that scripts written for IBM MQ look for.

use mqi::Reason;
use objects::{Invalid, Kind, Namespace};

use crate::{TransactionNumber, command::noun, mqsc::type_keyword};

/// Why a command changed nothing. It displays as the message that runmqsc prints.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Failure {
    #[error(
        "AMQ8405I: Syntax error at the end of this part of the command:\n{segment}\n\n{advice}"
    )]
    Syntax { segment: String, advice: String },

    #[error("AMQ8405I: Syntax error in line {line} of the script: {problem}.")]
    Script { line: usize, problem: String },

    #[error("AMQ8569E: The WHERE filter is wrong: {0}.")]
    Filter(String),

    #[error("AMQ8101E: Quaymaster does not support {0} yet. The command was not run.")]
    Unsupported(String),

    #[error("AMQ8101E: Quaymaster does not support the PCF command {0} yet. Send MQSC by Escape.")]
    UnsupportedPcf(i32),

    #[error(
        "AMQ8101E: Quaymaster cannot protect a stored password yet, so it does not accept one. \
         Leave {keyword} out, or blank."
    )]
    Password { keyword: &'static str },

    #[error("{}: The value of {keyword} is not allowed: {invalid}.", value_message_id(invalid))]
    Value { keyword: &'static str, invalid: Invalid },

    #[error("AMQ8413E: The name is too long: it must have at most {length_max} characters.")]
    NameLength { length_max: usize },

    #[error("AMQ8424E: '{0}' is not a valid name. Use only A-Z a-z 0-9 . / _ %")]
    Name(String),

    #[error("AMQ8147E: {} {name} not found.{}", noun(*namespace), case_advice(other_case))]
    NotFound { namespace: Namespace, name: String, other_case: Option<String> },

    #[error(
        "AMQ8150E: {} {name} already exists. Use ALTER to change it, or REPLACE to define it anew.",
        noun(*namespace)
    )]
    Exists { namespace: Namespace, name: String },

    #[error("AMQ8151E: {name} is a {}, not a {}.", type_keyword(*found), type_keyword(*wanted))]
    WrongType { name: String, found: Kind, wanted: Kind },

    #[error(
        "AMQ8152E: LIKE must name a {}, and {name} is a {}.",
        type_keyword(*wanted),
        type_keyword(*found)
    )]
    LikeWrongType { name: String, found: Kind, wanted: Kind },

    #[error("AMQ8148E: {} {name} is in use. {remedy}", noun(*namespace))]
    InUse { namespace: Namespace, name: String, remedy: &'static str },

    #[error("AMQ8143E: Queue {name} is not empty. {remedy}")]
    NotEmpty { name: String, remedy: &'static str },

    #[error("AMQ8425E: {problem}")]
    Definition { reason: Reason, problem: String },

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

    #[error("AMQ8730W: Listener {0} is already running.")]
    ListenerRunning(String),

    #[error("AMQ8731W: Listener {0} is not running.")]
    ListenerStopped(String),

    #[error("AMQ8101E: {0}")]
    Listener(String),

    #[error("AMQ8101E: The request is not a PCF command that can be read: reason {0}.")]
    Malformed(Reason),

    #[error("AMQ8101E: The queue manager refused the command: reason {0}.")]
    Refused(Reason),
}

impl Failure {
    /// The reason code of the PCF reply.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Syntax { .. } | Self::Script { .. } => Reason::CF_PARM_SYNTAX_ERROR,
            Self::Filter(_) => Reason::CF_FILTER_ERROR,
            Self::Unsupported(_) | Self::Password { .. } => Reason::FUNCTION_NOT_SUPPORTED,
            Self::UnsupportedPcf(_) => Reason::CF_CFH_COMMAND_ERROR,
            Self::Value { .. } | Self::Lockout(_) => Reason::CF_ATTR_VALUE_ERROR,
            Self::NameLength { .. } | Self::Name(_) => Reason::CF_OBJECT_NAME_ERROR,
            Self::NotFound { .. } | Self::NoTransactions | Self::UnknownTransaction(_) => {
                Reason::UNKNOWN_OBJECT_NAME
            }
            Self::SubscriptionInUse(_) => Reason::SUBSCRIPTION_IN_USE,
            Self::Exists { .. } => Reason::CF_OBJECT_ALREADY_EXISTS,
            Self::WrongType { .. } => Reason::CF_OBJECT_WRONG_TYPE,
            Self::LikeWrongType { .. } => Reason::CF_LIKE_OBJECT_WRONG_TYPE,
            Self::InUse { .. } => Reason::OBJECT_IN_USE,
            Self::NotEmpty { .. } => Reason::Q_NOT_EMPTY,
            Self::ListenerRunning(_) => Reason::CF_LISTENER_RUNNING,
            Self::ListenerStopped(_) => Reason::CF_LISTENER_STOPPED,
            Self::Listener(_) | Self::TransactionState { .. } => Reason::CF_COMMAND_FAILED,
            Self::Malformed(reason) | Self::Refused(reason) | Self::Definition { reason, .. } => {
                *reason
            }
        }
    }
}

fn value_message_id(invalid: &Invalid) -> &'static str {
    match invalid {
        Invalid::Length(_) => "AMQ8413E",
        Invalid::Name => "AMQ8424E",
        _ => "AMQ8425E",
    }
}

fn case_advice(other_case: &Option<String>) -> String {
    other_case.as_ref().map_or_else(String::new, |name| {
        format!(" There is one named '{name}': a name keeps its case only inside single quotes.")
    })
}
