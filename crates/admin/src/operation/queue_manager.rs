//! The operations on the queue manager as a whole, and on its connections.

use mqi::{Reason, consts::*};
use objects::Value;

use super::Arguments;
use crate::{Failure, Host, Outcome, events};

pub(super) fn ping(_: &dyn Host, _: &Arguments) -> Result<Outcome, Failure> {
    Ok(Outcome::done(8415, "The queue manager answered the ping."))
}

/// The id is all 24 bytes, or the last 8 that DISPLAY CONN shows.
pub(super) fn stop_connection(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let connections = host.engine(|engine, _| engine.connection_statuses());
    let found = connections.iter().find(|connection| match arguments.value(MQBACF_CONNECTION_ID) {
        Value::Bytes(id) => *id == connection.id.0 || *id == connection.id.0[16..],
        _ => false,
    });
    let connection = found.ok_or(Failure::NoStatus {
        message: "AMQ8461I: Connection identifier not found.",
        reason: Reason::CF_CONNECTION_ID_ERROR,
    })?;
    if !host.stop_connection(connection.id) {
        let problem = "That connection is the queue manager's own, and cannot be stopped.".into();
        return Err(Failure::Definition { reason: Reason::CF_CONN_NOT_STOPPED, problem });
    }
    Ok(Outcome::done(8457, "The connection was stopped, and its uncommitted work is backed out."))
}

pub(super) fn refresh_security(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    match arguments.int(MQIACF_SECURITY_TYPE) {
        MQSECTYPE_SSL => host.refresh_tls().map_err(Failure::KeyStore)?,
        _ => host.refresh_logins(),
    }
    Ok(Outcome::done(8560, "Security is up to date."))
}

pub(super) fn refresh(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    match arguments.int(MQIACF_REFRESH_TYPE) {
        MQRT_PROXYSUB => Ok(Outcome::done(8724, "There are no proxy subscriptions to refresh.")),
        _ => events::refresh(host, arguments),
    }
}

pub(super) fn reset(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    match arguments.int(MQIACF_ACTION) {
        MQACT_COLLECT_STATISTICS => {
            host.engine(|engine, now| engine.end_statistics_interval(now));
            while host.engine(|engine, now| engine.send_report(now)) {}
            Ok(Outcome::done(8649, "The statistics were written, and a new interval has begun."))
        }
        MQACT_PUBSUB => Err(Failure::Unsupported("publish/subscribe hierarchies".into())),
        _ => Ok(Outcome::done(8649, "The log reuses its own space, so nothing needed to be done.")),
    }
}
