//! Why a step or a commit failed.

use std::{fmt, sync::Arc};

use mqi::Reason;

use crate::{database::DatabaseError, endpoint::Endpoint};

#[derive(Clone)]
pub(super) struct Fault {
    pub(super) text: String,
    /// MQ's, if the fault is.
    pub(super) reason: Option<Reason>,
    pub(super) outage: Option<Outage>,
}

/// What cannot be reached. No message is to blame, and the next would fail too.
#[derive(Clone)]
pub(super) enum Outage {
    Endpoint(Arc<Endpoint>),
    Database(String),
}

impl Outage {
    /// A message may have chosen a dynamic endpoint, so a flow never waits for one.
    pub(super) fn of(endpoint: &Arc<Endpoint>) -> Option<Self> {
        (!endpoint.name.starts_with("mq://")).then(|| Self::Endpoint(Arc::clone(endpoint)))
    }
}

impl Fault {
    /// Whether the connection was moved or made again, which backed out its part of the unit.
    pub(super) fn is_rollback(&self) -> bool {
        self.reason == Some(Reason::BACKED_OUT)
    }
}

impl From<String> for Fault {
    fn from(text: String) -> Self {
        Self { text, reason: None, outage: None }
    }
}

impl From<&str> for Fault {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<client::Error> for Fault {
    fn from(error: client::Error) -> Self {
        let remedy = match error.reason() {
            Reason::DATA_LENGTH_ERROR
            | Reason::TRUNCATED_MSG_FAILED
            | Reason::MSG_TOO_BIG_FOR_CHANNEL => {
                ". The endpoint's limit is its maximum_message_size"
            }
            _ => "",
        };
        Self { text: error.explanation() + remedy, reason: Some(error.reason()), outage: None }
    }
}

impl From<DatabaseError> for Fault {
    fn from(error: DatabaseError) -> Self {
        let outage = error.is_outage.then(|| Outage::Database(error.database.clone()));
        Self { text: error.to_string(), reason: None, outage }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
