//! CHSTATUS.

use engine::CHANNEL_STOPPED;
use mqi::consts::*;
use objects::{Namespace, Object, Value};

use super::values::Values;
use crate::{ChannelInstance, Facts, Failure, Host, Query, Row, Traffic};

/// A channel that is neither in use nor stopped has no status.
pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let mut instances = host.channel_instances();
    instances.retain(|instance| query.names(&instance.channel.name));
    let stopped: Vec<_> = host.engine(|engine, _| {
        let named = engine.objects(Namespace::Channel, "").filter(|one| query.names(&one.name));
        named.filter(|channel| channel.int(CHANNEL_STOPPED) != 0).cloned().collect()
    });
    let is_idle = |channel: &&Object| !instances.iter().any(|one| one.channel.name == channel.name);
    let Facts { started, process_id, .. } = host.facts();
    // Monitoring tools parse the start time of every row, so it is never blank.
    let idle = stopped.iter().map(|channel| &**channel).filter(is_idle).map(|channel| {
        common(host, channel, MQCHS_STOPPED, Traffic::default())
            .copy(channel, [MQCACH_CONNECTION_NAME, MQCACH_XMIT_Q_NAME])
            .set(MQCACH_CONNECTION_NAME, "")
            .set(MQIACH_CHANNEL_SUBSTATE, MQCHSSTATE_OTHER)
            .set(MQCACH_MCA_JOB_NAME, "")
            .moment([MQCACH_CHANNEL_START_DATE, MQCACH_CHANNEL_START_TIME], started)
    });
    let active = instances.iter().map(|instance| running(host, instance, process_id));
    let mut rows: Vec<_> = active.chain(idle).map(|values| values.row(&["CHSTATUS"])).collect();
    rows.sort_by(|left, right| left.text(MQCACH_CHANNEL_NAME).cmp(right.text(MQCACH_CHANNEL_NAME)));
    Ok(rows)
}

fn running<'a>(host: &'a dyn Host, instance: &ChannelInstance, process_id: u32) -> Values<'a> {
    let status = if instance.is_stopping { MQCHS_STOPPING } else { MQCHS_RUNNING };
    let (product, version) = instance.product.split_at_checked(4).unwrap_or_default();
    let tls = instance.tls.clone().unwrap_or_default();
    let uncompressed = || Value::Ints(vec![MQCOMPRESS_NONE; 2]);
    common(host, &instance.channel, status, instance.traffic)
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
        .set(MQCACH_REMOTE_APPL_TAG, instance.application.as_str())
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

fn common<'a>(host: &'a dyn Host, channel: &Object, status: i32, traffic: Traffic) -> Values<'a> {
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
