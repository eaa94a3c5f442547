//! The commands that neither define nor display.
//!
//! The attribute table has each one's parameters, under its verb and type.

pub(crate) mod channels;
mod clusters;
pub(crate) mod programs;
mod queue_manager;

use mqi::consts::*;
use objects::{Access, Attribute, Value, attributes_of};

use crate::{
    Failure, Host, Outcome, Settings,
    access::{authorities, channel_rules},
    definitions, pubsub,
};

type Run = fn(&dyn Host, &Arguments) -> Result<Outcome, Failure>;

/// One such command.
#[derive(Debug)]
pub struct Operation {
    /// Its verb and type in MQSC, with a blank between.
    pub name: &'static str,
    /// `MQCMD_*`.
    pub(crate) code: i32,
    /// The parameters that must be given, beside a name that has no default.
    required: &'static [i32],
    run: Run,
}

/// An operation, and values for its parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments {
    /// What to do.
    pub operation: &'static Operation,
    /// The values that were given.
    pub given: Settings,
}

const fn row(name: &'static str, code: i32, required: &'static [i32], run: Run) -> Operation {
    Operation { name, code, required, run }
}

#[rustfmt::skip]
static OPERATIONS: [Operation; 24] = [
    row("CLEAR QLOCAL", MQCMD_CLEAR_Q, &[], definitions::clear),
    row("CLEAR TOPICSTR", MQCMD_CLEAR_TOPIC_STRING, &[], pubsub::clear_retained),
    row("START CHANNEL", MQCMD_START_CHANNEL, &[], channels::start),
    row("STOP CHANNEL", MQCMD_STOP_CHANNEL, &[], channels::stop),
    row("PING CHANNEL", MQCMD_PING_CHANNEL, &[], channels::ping),
    row("RESET CHANNEL", MQCMD_RESET_CHANNEL, &[], channels::reset),
    row("RESOLVE CHANNEL", MQCMD_RESOLVE_CHANNEL, &[MQIACH_IN_DOUBT], channels::resolve),
    row("START CHINIT", MQCMD_START_CHANNEL_INIT, &[], channels::start_initiator),
    row("START LISTENER", MQCMD_START_CHANNEL_LISTENER, &[], programs::start_listener),
    row("STOP LISTENER", MQCMD_STOP_CHANNEL_LISTENER, &[], programs::stop_listener),
    row("START SERVICE", MQCMD_START_SERVICE, &[], programs::start_service),
    row("STOP SERVICE", MQCMD_STOP_SERVICE, &[], programs::stop_service),
    row("STOP CONN", MQCMD_STOP_CONNECTION, &[], queue_manager::stop_connection),
    row("PING QMGR", MQCMD_PING_Q_MGR, &[], queue_manager::ping),
    row("REFRESH QMGR", MQCMD_REFRESH_Q_MGR, &[MQIACF_REFRESH_TYPE], queue_manager::refresh),
    row("RESET QMGR", MQCMD_RESET_Q_MGR, &[MQIACF_ACTION], queue_manager::reset),
    row("REFRESH SECURITY", MQCMD_REFRESH_SECURITY, &[], queue_manager::refresh_security),
    row("REFRESH CLUSTER", MQCMD_REFRESH_CLUSTER, &[], clusters::refresh),
    row("RESET CLUSTER", MQCMD_RESET_CLUSTER, &[MQIACF_ACTION], clusters::reset),
    row("SUSPEND QMGR", MQCMD_SUSPEND_Q_MGR_CLUSTER, &[], clusters::suspend),
    row("RESUME QMGR", MQCMD_RESUME_Q_MGR_CLUSTER, &[], clusters::resume),
    row("SET CHLAUTH", MQCMD_SET_CHLAUTH_REC, &[MQIACF_CHLAUTH_TYPE], channel_rules::set),
    row("SET AUTHREC", MQCMD_SET_AUTH_REC, &[MQIACF_OBJECT_TYPE], authorities::set),
    row("DELETE AUTHREC", MQCMD_DELETE_AUTH_REC, &[MQIACF_OBJECT_TYPE], authorities::delete),
];

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl Eq for Operation {}

impl Operation {
    /// Every operation.
    pub fn all() -> &'static [Self] {
        &OPERATIONS
    }

    /// Its parameters, the name first if it takes one.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Attribute> + Clone + use<> {
        // A record's parameters are its attributes.
        let record = self.name.split(' ').find(|word| matches!(*word, "CHLAUTH" | "AUTHREC"));
        attributes_of(record.unwrap_or(self.name))
            .iter()
            .filter(|row| row.access != Access::ReadOnly)
    }
}

impl Arguments {
    /// Checks that nothing that the operation needs is left out.
    pub fn new(operation: &'static Operation, given: Settings) -> Result<Self, Failure> {
        let is_required = |parameter: &&Attribute| match parameter.access {
            Access::Name => !matches!(&parameter.default, Value::Text(name) if !name.is_empty()),
            _ => operation.required.contains(&parameter.id),
        };
        match operation.parameters().filter(is_required).find(|row| given.get(row.id).is_none()) {
            Some(parameter) => Err(Failure::Missing(parameter)),
            None => Ok(Self { operation, given }),
        }
    }

    pub(crate) fn run(&self, host: &dyn Host) -> Result<Outcome, Failure> {
        (self.operation.run)(host, self)
    }

    /// The value that was given, or else the default.
    pub(crate) fn value(&self, id: i32) -> &Value {
        self.given.get(id).unwrap_or(&self.parameter(id).default)
    }

    pub(crate) fn parameter(&self, id: i32) -> &'static Attribute {
        let found = self.operation.parameters().find(|parameter| parameter.id == id);
        found.expect("an operation asks only for its own parameters")
    }

    pub(crate) fn int(&self, id: i32) -> i32 {
        if let Value::Int(number) = self.value(id) { *number } else { 0 }
    }

    pub(crate) fn text(&self, id: i32) -> &str {
        if let Value::Text(text) = self.value(id) { text } else { "" }
    }

    pub(crate) fn texts(&self, id: i32) -> &[String] {
        if let Value::Texts(texts) = self.value(id) { texts } else { &[] }
    }

    pub(crate) fn ints(&self, id: i32) -> &[i32] {
        if let Value::Ints(numbers) = self.value(id) { numbers } else { &[] }
    }

    /// Whether it is a success that things are already as the command wants them.
    pub(crate) fn ignores_state(&self) -> bool {
        self.int(MQIACF_IGNORE_STATE) == MQIS_YES
    }
}
