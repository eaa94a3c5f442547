//! CHSTATUS of channels between queue managers, current and saved.

use channel::transmission_queue;
use engine::{ChannelKey, Engine, Mark, SavedChannel};
use mqi::consts::*;
use objects::{Kind, Namespace, Object, Value};

use super::{
    channels::{common, socket},
    values::Values,
};
use crate::{AgentStatus, Host, Query, Traffic};

pub(super) fn current<'a>(host: &'a dyn Host, agent: &AgentStatus, process_id: u32) -> Values<'a> {
    let AgentStatus { channel, progress, partner, .. } = agent;
    let is_sending = !transmission_queue(channel).is_empty();
    let key = ChannelKey {
        channel: channel.name.clone(),
        partner: if is_sending { String::new() } else { partner.name.clone() },
    };
    let saved = host.engine(|engine, _| engine.saved_channel(&key));
    let state = if agent.is_stopping { MQCHS_STOPPING } else { agent.state };
    let substate = match agent.state {
        MQCHS_RUNNING if progress.is_confirming => MQCHSSTATE_END_OF_BATCH,
        MQCHS_RUNNING if is_sending => MQCHSSTATE_IN_MQGET,
        MQCHS_RUNNING => MQCHSSTATE_RECEIVING,
        MQCHS_PAUSED => MQCHSSTATE_IN_MQPUT,
        MQCHS_BINDING | MQCHS_REQUESTING => MQCHSSTATE_NET_CONNECTING,
        _ => MQCHSSTATE_OTHER,
    };
    let address = match channel.text(MQCACH_CONNECTION_NAME) {
        defined if partner.address.is_empty() || agent.state == MQCHS_RETRYING => defined,
        _ => &partner.address,
    };
    let traffic =
        Traffic { calls: progress.messages, last_call: progress.last_message, ..agent.traffic };
    let mut values = common(host, channel, state, traffic);
    if progress.is_running && saved.doubt.is_none() {
        values = current_batch(values, progress.current, progress.current_messages);
    }
    if is_sending {
        values = (values.amount(MQIACH_SHORT_RETRIES_LEFT, agent.retries_left.0))
            .amount(MQIACH_LONG_RETRIES_LEFT, agent.retries_left.1);
    }
    let values = (values.set(MQCACH_CONNECTION_NAME, address))
        .set(MQIACH_CHANNEL_SUBSTATE, substate)
        .set(MQCA_REMOTE_Q_MGR_NAME, partner.name.as_str())
        .set(MQCACH_LOCAL_ADDRESS, agent.local_address.as_str())
        .set(MQCACH_MCA_JOB_NAME, Value::Text(format!("{process_id:08X}{:08X}", agent.number)))
        .moment([MQCACH_CHANNEL_START_DATE, MQCACH_CHANNEL_START_TIME], agent.started)
        .set(MQCACH_MCA_USER_ID, agent.user.as_str())
        .set(MQIACH_MCA_STATUS, if progress.is_running { MQMCAS_RUNNING } else { MQMCAS_STOPPED })
        .flag(MQIACH_STOP_REQUESTED, agent.is_stopping)
        .amount(MQIACH_HB_INTERVAL, agent.heartbeat)
        .amount(MQIACH_BATCH_SIZE, agent.batch_size)
        .set(MQIACH_NPM_SPEED, if agent.is_fast { MQNPMS_FAST } else { MQNPMS_NORMAL })
        .total(MQIACH_BATCHES, progress.batches)
        .copy(channel, [MQIA_STATISTICS_CHANNEL]);
    history(socket(values, &agent.product, agent.tls.clone()), host, channel, &saved)
}

/// One row for each end that has ever committed a batch or been reset, or has one in doubt.
pub(super) fn saved<'a>(host: &'a dyn Host, query: &Query) -> Vec<Values<'a>> {
    let agents = host.agents();
    let ends: Vec<_> = host.engine(|engine, _| {
        (engine.saved_channels())
            .filter(|(key, saved)| query.names(&key.channel) && !saved.partner.name.is_empty())
            .map(|(key, saved)| {
                let state = if engine.is_channel_stopped(&key.channel) {
                    MQCHS_STOPPED
                } else {
                    MQCHS_INACTIVE
                };
                (definition(engine, key), key.clone(), saved.clone(), state)
            })
            .collect()
    });
    let row = |(channel, key, saved, idle): (Object, ChannelKey, SavedChannel, i32)| {
        let agent = agents.iter().find(|agent| {
            agent.channel.name == key.channel
                && (key.partner.is_empty() || agent.partner.name == key.partner)
        });
        let values = (Values::new(host).set(MQCACH_CHANNEL_NAME, key.channel.as_str()))
            .copy(&channel, [MQIACH_CHANNEL_TYPE])
            .set(MQIACH_CHANNEL_INSTANCE_TYPE, MQOT_SAVED_CHANNEL)
            .set(MQIACH_CHANNEL_STATUS, agent.map_or(idle, |agent| agent.state))
            .set(MQCACH_CONNECTION_NAME, saved.partner.address.as_str());
        history(values, host, &channel, &saved)
    };
    ends.into_iter().map(row).collect()
}

/// A channel with no definition is one that a cluster made.
pub(super) fn definition(engine: &Engine, key: &ChannelKey) -> Object {
    let kind = if key.partner.is_empty() { Kind::ClusterSender } else { Kind::ClusterReceiver };
    let defined = engine.object(Namespace::Channel, &key.channel);
    defined.map_or_else(|| Object::new(kind, &key.channel), |channel| Object::clone(channel))
}

/// Adds what a saved status says.
pub(super) fn history<'a>(
    values: Values<'a>,
    host: &dyn Host,
    channel: &Object,
    saved: &SavedChannel,
) -> Values<'a> {
    let (current, messages) =
        saved.doubt.map_or((saved.committed, 0), |doubt| (doubt.mark, doubt.messages));
    let values = current_batch(values, current, messages)
        .flag(MQIACH_INDOUBT_STATUS, saved.doubt.is_some())
        .set(MQCA_REMOTE_Q_MGR_NAME, saved.partner.name.as_str())
        .amount(MQIACH_LAST_SEQ_NUMBER, saved.committed.sequence)
        .set(MQCACH_LAST_LUWID, luwid(saved.committed));
    match transmission_queue(channel) {
        "" => values,
        queue => {
            let depth = host.engine(|engine, _| {
                engine.attribute(engine.object(Namespace::Queue, queue)?, MQIA_CURRENT_Q_DEPTH)
            });
            let values = values.set(MQCACH_XMIT_Q_NAME, queue);
            // A cluster's queue is shared, so its depth says nothing of one channel.
            match depth.filter(|_| channel.kind != Kind::ClusterSender) {
                Some(depth) => values.set(MQIACH_XMITQ_MSGS_AVAILABLE, depth),
                None => values,
            }
        }
    }
}

fn current_batch(values: Values<'_>, mark: Mark, messages: u32) -> Values<'_> {
    (values.amount(MQIACH_CURRENT_SEQ_NUMBER, mark.sequence))
        .set(MQCACH_CURRENT_LUWID, luwid(mark))
        .amount(MQIACH_CURRENT_MSGS, messages)
}

fn luwid(mark: Mark) -> Value {
    Value::Text(format!("{:016X}", mark.luwid))
}
