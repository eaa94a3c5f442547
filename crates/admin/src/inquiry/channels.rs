//! CHSTATUS.

use engine::ChannelKey;
use mqi::consts::*;
use objects::{Namespace, Object, Value};

use super::{agents, values::Values};
use crate::{ChannelInstance, Facts, Failure, Host, Query, Row, TlsStatus, Traffic};

/// A channel that is neither in use nor stopped has no status.
pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    if query.selector(MQIACH_CHANNEL_INSTANCE_TYPE) == Some(MQOT_SAVED_CHANNEL) {
        return Ok(agents::saved(host, query)
            .into_iter()
            .map(|values| values.row(&["CHSTATUS"]))
            .collect());
    }
    let (mut instances, mut agents) = (host.channel_instances(), host.agents());
    instances.retain(|instance| query.names(&instance.channel.name));
    agents.retain(|agent| query.names(&agent.channel.name));
    let is_active = |name: &String| {
        instances.iter().any(|one| one.channel.name == *name)
            || agents.iter().any(|one| one.channel.name == *name)
    };
    let stopped: Vec<_> = host.engine(|engine, _| {
        let defined = engine.objects(Namespace::Channel, "").map(|channel| &channel.name);
        let names: std::collections::BTreeSet<_> =
            defined.chain(engine.saved_channels().map(|(key, _)| &key.channel)).collect();
        (names.into_iter())
            .filter(|name| query.names(name) && engine.is_channel_stopped(name) && !is_active(name))
            .map(|name| ChannelKey::sender(name))
            .map(|key| (agents::definition(engine, &key), engine.saved_channel(&key)))
            .collect()
    });
    let Facts { started, process_id, .. } = host.facts();
    // Monitoring tools parse the start time of every row, so it is never blank.
    let idle = stopped.iter().map(|(channel, saved)| {
        let values = common(host, channel, MQCHS_STOPPED, Traffic::default())
            .copy(channel, [MQCACH_CONNECTION_NAME, MQCACH_XMIT_Q_NAME])
            .set(MQCACH_CONNECTION_NAME, "")
            .set(MQIACH_CHANNEL_SUBSTATE, MQCHSSTATE_OTHER)
            .set(MQCACH_MCA_JOB_NAME, "")
            .moment([MQCACH_CHANNEL_START_DATE, MQCACH_CHANNEL_START_TIME], started);
        match channel::transmission_queue(channel) {
            "" => values,
            _ => agents::history(values, host, channel, saved),
        }
    });
    let active = instances.iter().map(|instance| running(host, instance, process_id));
    let active = active.chain(agents.iter().map(|agent| agents::current(host, agent, process_id)));
    let mut rows: Vec<_> = active.chain(idle).map(|values| values.row(&["CHSTATUS"])).collect();
    rows.sort_by(|left, right| left.text(MQCACH_CHANNEL_NAME).cmp(right.text(MQCACH_CHANNEL_NAME)));
    Ok(rows)
}

fn running<'a>(host: &'a dyn Host, instance: &ChannelInstance, process_id: u32) -> Values<'a> {
    let status = if instance.is_stopping { MQCHS_STOPPING } else { MQCHS_RUNNING };
    let values = common(host, &instance.channel, status, instance.traffic)
        .set(MQCACH_CONNECTION_NAME, Value::Text(instance.address.ip().to_string()))
        .set(MQIACH_CHANNEL_SUBSTATE, MQCHSSTATE_RECEIVING)
        .set(MQCACH_MCA_JOB_NAME, Value::Text(format!("{process_id:08X}{:08X}", instance.number)))
        .moment([MQCACH_CHANNEL_START_DATE, MQCACH_CHANNEL_START_TIME], instance.started)
        .set(MQCACH_MCA_USER_ID, instance.user.as_str())
        .set(MQIACH_MCA_STATUS, MQMCAS_RUNNING)
        .flag(MQIACH_STOP_REQUESTED, instance.is_stopping)
        .amount(MQIACH_HB_INTERVAL, instance.heartbeat)
        .amount(MQIACH_CURRENT_SHARING_CONVS, instance.conversations.0)
        .amount(MQIACH_MAX_SHARING_CONVS, instance.conversations.1)
        .set(MQCACH_REMOTE_APPL_TAG, instance.application.as_str());
    socket(values, &instance.product, instance.tls.clone())
}

/// Adds what is at the other end of a socket, and how it is protected.
pub(super) fn socket<'a>(values: Values<'a>, product: &str, tls: Option<TlsStatus>) -> Values<'a> {
    let (product, version) = product.split_at_checked(4).unwrap_or_default();
    let tls = tls.unwrap_or_default();
    let uncompressed = || Value::Ints(vec![MQCOMPRESS_NONE; 2]);
    values
        .set(MQCACH_REMOTE_PRODUCT, product)
        .set(MQCACH_REMOTE_VERSION, version)
        .set(MQIACH_HDR_COMPRESSION, uncompressed())
        .set(MQIACH_MSG_COMPRESSION, uncompressed())
        .set(MQIACH_SECURITY_PROTOCOL, tls.protocol)
        .set(MQCACH_SSL_CIPHER_SPEC, tls.cipher)
        .set(MQCACH_SSL_SHORT_PEER_NAME, tls.subject.as_str())
        .set(MQCACH_SSL_CERT_ISSUER_NAME, tls.issuer.as_str())
        .amount(MQIACH_SSL_KEY_RESETS, tls.key_resets)
        .moment([MQCACH_SSL_KEY_RESET_DATE, MQCACH_SSL_KEY_RESET_TIME], tls.last_key_reset)
}

pub(super) fn common<'a>(
    host: &'a dyn Host,
    channel: &Object,
    status: i32,
    traffic: Traffic,
) -> Values<'a> {
    Values::new(host)
        .set(MQCACH_CHANNEL_NAME, channel.name.as_str())
        .copy(channel, [MQIACH_CHANNEL_TYPE, MQIA_MONITORING_CHANNEL])
        .set(MQIACH_CHANNEL_INSTANCE_TYPE, MQOT_CURRENT_CHANNEL)
        .set(MQIACH_CHANNEL_STATUS, status)
        .total(MQIACH_MSGS, traffic.calls)
        .moment([MQCACH_LAST_MSG_DATE, MQCACH_LAST_MSG_TIME], traffic.last_call)
        .total(MQIACH_BYTES_RCVD, traffic.bytes_received)
        .total(MQIACH_BYTES_SENT, traffic.bytes_sent)
        .total(MQIACH_BUFFERS_RCVD, traffic.buffers_received)
        .total(MQIACH_BUFFERS_SENT, traffic.buffers_sent)
}
