//! CONN.

use engine::{ConnectionStatus, HandleStatus, HandleTarget, Time, full_topic};
use mqi::{Xid, consts::*};
use objects::{
    Value,
    extensions::{UNIT_AGE, UNIT_MESSAGES},
};

use super::values::{Values, seconds};
use crate::{Failure, Host, ObjectType, Query, Row};

/// MQSC shows a connection's id in two parts, of which this is the first 16 bytes.
pub(super) const EXTCONN: i32 = -1;

pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (connections, now) = host.engine(|engine, now| (engine.connection_statuses(), now));
    let asked = query.selector(MQIACF_CONN_INFO_TYPE).unwrap_or(MQIACF_CONN_INFO_CONN);
    let is_named = |connection: &&ConnectionStatus| {
        let id = hex::encode_upper(connection.id.0);
        query.names(&id) || query.names(&id[32..])
    };
    let row = |connection: &ConnectionStatus| {
        let mut values = Values::new(host)
            .bytes(MQBACF_CONNECTION_ID, &connection.id.0)
            .bytes(EXTCONN, &connection.id.0[..16])
            .set(MQIACF_CONN_INFO_TYPE, asked);
        if asked != MQIACF_CONN_INFO_HANDLE {
            values = describe_work(describe(values, connection), connection, now);
        }
        let handles = connection.handles.iter().filter(|_| asked != MQIACF_CONN_INFO_CONN);
        Row {
            handles: handles.map(|handle| handle_row(host, handle)).collect(),
            ..values.row(&["CONN"])
        }
    };
    Ok(connections.iter().filter(is_named).map(row).collect())
}

/// Adds who a connection is.
pub(super) fn describe<'a>(values: Values<'a>, connection: &ConnectionStatus) -> Values<'a> {
    let (identity, unit) = (&connection.identity, connection.unit.as_ref());
    let xid = unit.and_then(|unit| unit.xid.as_ref());
    let is_system = identity.application_type == MQAT_QMGR;
    values
        .set(MQIACF_PROCESS_ID, identity.process_and_thread.0)
        .set(MQIACF_THREAD_ID, identity.process_and_thread.1)
        .set(MQCACF_APPL_DESC, if is_system { "Quaymaster" } else { "" })
        .set(MQCACF_APPL_TAG, &*identity.application.text())
        .set(MQIA_APPL_TYPE, if is_system { MQAT_QMGR } else { MQAT_USER })
        .set(MQCACH_CHANNEL_NAME, identity.channel.as_str())
        .set(MQCACH_CONNECTION_NAME, identity.address.as_str())
        .set(MQCACF_USER_IDENTIFIER, identity.principal.user.as_str())
        .set(MQIACF_UOW_TYPE, if xid.is_some() { MQUOWT_XA } else { MQUOWT_Q_MGR })
        .bytes(MQBACF_Q_MGR_UOW_ID, &unit.map_or(0, |unit| unit.number).to_be_bytes())
        .bytes(MQBACF_EXTERNAL_UOW_ID, &xid.map(external_id).unwrap_or_default())
}

fn describe_work<'a>(values: Values<'a>, connection: &ConnectionStatus, now: Time) -> Values<'a> {
    let unit = connection.unit.as_ref();
    let started = unit.and_then(|unit| unit.started);
    values
        .set(MQIACF_CONNECT_OPTIONS, connection.identity.options)
        .moment([MQCACF_UOW_START_DATE, MQCACF_UOW_START_TIME], started)
        .set(MQIACF_UOW_STATE, if unit.is_some() { MQUOWST_ACTIVE } else { MQUOWST_NONE })
        .amount(UNIT_AGE, seconds(started.unwrap_or(now), now))
        .amount(UNIT_MESSAGES, unit.map_or(0, |unit| unit.messages))
}

/// The format id, the two lengths, and then the two parts.
fn external_id(xid: &Xid) -> Vec<u8> {
    let lengths = [xid.global.len() as u8, xid.branch.len() as u8];
    [&xid.format_id.to_be_bytes()[..], &lengths, &xid.global, &xid.branch].concat()
}

fn handle_row(host: &dyn Host, handle: &HandleStatus) -> Row {
    let object = |name: &str, object_type: i32| {
        Values::new(host).set(MQCACF_OBJECT_NAME, name).set(MQIACF_OBJECT_TYPE, object_type)
    };
    let values = match &handle.target {
        HandleTarget::Queue { named, .. } => object(&named.text(), MQOT_Q),
        HandleTarget::Topic(topic) => {
            object("", MQOT_TOPIC).set(MQCA_TOPIC_STRING, Value::Text(topic.to_string()))
        }
        HandleTarget::Definition(namespace, name) => {
            object(&name.text(), ObjectType::of(*namespace).number)
        }
        HandleTarget::Subscription(definition) => {
            object(definition.text(MQCA_TOPIC_NAME), MQOT_TOPIC)
                .set(MQCACF_SUB_NAME, definition.name.as_str())
                .set(MQCA_TOPIC_STRING, Value::Text(full_topic(definition).to_owned()))
                .copy(definition, [MQBACF_SUB_ID, MQCACF_DESTINATION, MQCACF_DESTINATION_Q_MGR])
        }
    };
    (values.set(MQIACF_OPEN_OPTIONS, handle.options.bits()))
        .flag(MQIACF_HANDLE_STATE, handle.is_waiting)
        .row(&["CONN/HANDLE"])
}
