//! Starting, stopping and resetting channels.

use std::sync::Arc;

use channel::Ending;
use engine::{ChannelKey, Engine};
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object};

use super::Arguments;
use crate::{AgentStatus, ChannelInstance, Failure, Host, Outcome, definitions::find};

/// Lets a channel be called again, and starts one that makes calls.
pub(super) fn start(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = channel(host, arguments)?;
    if channel.kind == Kind::AmqpChannel {
        return Err(Failure::Unsupported("AMQP channels".into()));
    }
    set_stopped(host, &channel, false);
    let name = &channel.name;
    let is_addressed = !channel.text(MQCACH_CONNECTION_NAME).is_empty();
    match channel.kind {
        Kind::Sender | Kind::Requester | Kind::ClusterSender => {}
        Kind::Server if is_addressed => {}
        _ => return Ok(Outcome::done(8018, format_args!("Channel {name} may start."))),
    }
    host.start_channel(&channel);
    Ok(Outcome::done(8018, format_args!("Channel {name} is starting.")))
}

/// Stops the channel, or with CONNAME or QMNAME only its instances from there.
pub(super) fn stop(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = channel(host, arguments)?;
    let (address, partner) =
        (arguments.text(MQCACH_CONNECTION_NAME), arguments.text(MQCA_Q_MGR_NAME));
    let is_whole = address.is_empty() && partner.is_empty();
    let stays_stopped = match arguments.given.get(MQIACH_CHANNEL_STATUS) {
        Some(status) => *status == MQCHS_STOPPED.into(),
        None => is_whole,
    };
    if stays_stopped && !is_whole {
        let problem =
            "STATUS(STOPPED) stops the whole channel. Leave out CONNAME and QMNAME.".into();
        return Err(Failure::Definition { reason: Reason::CF_PARM_CONFLICT, problem });
    }
    let was_stopped = host.engine(|engine, _| engine.is_channel_stopped(&channel.name));
    // The flag comes first, so that no instance can start after the others are listed.
    if is_whole {
        set_stopped(host, &channel, stays_stopped);
    }
    let mut instances = host.channel_instances();
    instances.retain(|instance| {
        instance.channel.name == channel.name && partner.is_empty() && is_from(instance, address)
    });
    let mut agents = host.agents();
    agents.retain(|agent| agent.channel.name == channel.name && is_with(agent, partner, address));
    if instances.is_empty() && agents.is_empty() && (!is_whole || was_stopped == stays_stopped) {
        return match arguments.ignores_state() {
            true => Ok(Outcome::unchanged("Channel", &channel.name)),
            false => Err(Failure::ChannelNotActive(channel.name.clone())),
        };
    }
    let force = arguments.int(MQIACF_MODE) != MQMODE_QUIESCE;
    instances.iter().for_each(|instance| host.stop_instance(instance.number, force));
    agents.iter().for_each(|agent| host.stop_agent(agent.number, force));
    host.engine(|engine, now| engine.report_channel_stopped(now, &channel.name, address));
    Ok(Outcome::done(8019, format_args!("Channel {} is stopping.", channel.name)))
}

pub(super) fn ping(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = sending_channel(host, arguments)?;
    let (name, data_bytes) = (&channel.name, arguments.int(MQIACH_DATA_COUNT).max(0) as usize);
    let partner = host.ping_channel(&channel, data_bytes).map_err(|ending| {
        let reason = match &ending {
            Ending::Link { id: "AMQ9202E", .. } => Reason::CF_HOST_NOT_AVAILABLE,
            Ending::Refused { .. } => Reason::CF_REMOTE_QM_UNAVAILABLE,
            _ => Reason::CF_PING_ERROR,
        };
        let problem = format!("did not answer the ping: {ending}");
        Failure::Channel { id: ending.message_id(), name: name.clone(), problem, reason }
    })?;
    Ok(Outcome::done(8020, format_args!("Channel {name} was answered by {partner:?}.")))
}

/// Notes the sequence number for the channel's next start, where RESETSEQ shows it.
pub(super) fn reset(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = channel(host, arguments)?;
    if channel.kind.attribute(MQIACH_RESET_REQUESTED).is_none() {
        return Err(wrong_type(&channel, "has no sequence number"));
    }
    let (name, number) = (&channel.name, arguments.int(MQIACH_MSG_SEQUENCE_NUMBER));
    let wrap = channel.int(MQIACH_SEQUENCE_NUMBER_WRAP);
    if !(1..=wrap).contains(&number) {
        let problem = format!("SEQNUM must be from 1 to the channel's SEQWRAP, which is {wrap}.");
        return Err(Failure::Definition { reason: Reason::CF_MSG_SEQ_NUMBER_ERROR, problem });
    }
    host.engine(|engine, _| engine.set_channel_reset(name, Some(number as u32)));
    Ok(Outcome::done(8023, format_args!("Channel {name} reset.")))
}

/// Ends the batch that is in doubt as the administrator says, in place of the partner.
pub(super) fn resolve(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let name = arguments.text(MQCACH_CHANNEL_NAME);
    let (key, commits) = (ChannelKey::sender(name), arguments.int(MQIACH_IN_DOUBT) == MQIDO_COMMIT);
    // A cluster-sender has no definition once its member is removed, and may still have a batch.
    if host.engine(|engine, _| engine.saved_channel(&key).doubt.is_none()) {
        sending_channel(host, arguments)?;
    }
    host.engine(|engine, now| {
        let saved = engine.saved_channel(&key);
        let Some(doubt) = saved.doubt else {
            return Ok(Outcome::done(8025, format_args!("Channel {name} has nothing in doubt.")));
        };
        if engine.channel_owner(&key).is_some() {
            let problem = "is connected to its partner, which resolves the batch. Otherwise use STOP CHANNEL first".into();
            return Err(Failure::Channel { id: "AMQ9514E", name: name.to_owned(), problem, reason: Reason::CF_CHANNEL_IN_USE });
        }
        engine.resolve_batch(now, &key, commits);
        let (partner, messages, luwid) = (saved.partner.name, doubt.messages, doubt.mark.luwid);
        let (fate, risk) = match commits {
            true => ("were removed from the transmission queue", "Unless"),
            false => ("are back on the transmission queue", "If"),
        };
        let outcome = if commits { "they are lost" } else { "it has them already" };
        let done = Outcome::done(8025, format_args!("Channel {name} resolved. The {messages} messages in doubt {fate}."));
        Ok(done.warn([format!("{risk} DISPLAY CHSTATUS('{name}') SAVED on {partner} shows LSTLUWID({luwid:016X}), {outcome}.")]))
    })
}

pub(super) fn start_initiator(_: &dyn Host, _: &Arguments) -> Result<Outcome, Failure> {
    Ok(Outcome::done(
        8024,
        "The queue manager's own channel initiator serves every initiation queue.",
    ))
}

/// Refuses to forget a batch that only its channel can end.
pub(crate) fn check_not_in_doubt(engine: &Engine, name: &str) -> Result<(), Failure> {
    let Some(doubt) = engine.saved_channel(&ChannelKey::sender(name)).doubt else { return Ok(()) };
    let problem = format!(
        "has {} messages in doubt. START CHANNEL settles them with its partner, or else RESOLVE CHANNEL without it",
        doubt.messages
    );
    Err(Failure::Channel {
        id: "AMQ9507E",
        name: name.to_owned(),
        problem,
        reason: Reason::CF_CHANNEL_INDOUBT,
    })
}

fn channel(host: &dyn Host, arguments: &Arguments) -> Result<Arc<Object>, Failure> {
    let name = arguments.text(MQCACH_CHANNEL_NAME);
    let find = |engine: &Engine| {
        engine
            .cluster_sender(name)
            .map_or_else(|| find(engine, Namespace::Channel, name).cloned(), Ok)
    };
    // The sender to a member that has left its cluster goes on while it has messages.
    let or_running = |failure| {
        let agent = host.agents().into_iter().find(|agent| agent.channel.name == name);
        agent.map(|agent| agent.channel).ok_or(failure)
    };
    host.engine(|engine, _| find(engine)).or_else(or_running).map_err(|failure| match failure {
        Failure::NotFound { name, nearest, .. } => Failure::ChannelNotFound { name, nearest },
        other => other,
    })
}

fn sending_channel(host: &dyn Host, arguments: &Arguments) -> Result<Arc<Object>, Failure> {
    let channel = channel(host, arguments)?;
    match channel.kind {
        Kind::Sender | Kind::Server | Kind::ClusterSender => Ok(channel),
        _ => Err(wrong_type(&channel, "is not the sending end")),
    }
}

fn wrong_type(channel: &Object, what: &str) -> Failure {
    let problem =
        format!("{} is a {} channel, which {what}.", channel.name, channel.kind.keyword());
    Failure::Definition { reason: Reason::CF_WRONG_CHANNEL_TYPE, problem }
}

fn set_stopped(host: &dyn Host, channel: &Object, stopped: bool) {
    host.engine(|engine, _| engine.set_channel_stopped(&channel.name, stopped));
}

/// A blank `partner` or `address` matches any.
fn is_with(agent: &AgentStatus, partner: &str, address: &str) -> bool {
    let reached = &*agent.partner.address;
    let host = reached.split('(').next().unwrap_or_default();
    ["", &agent.partner.name].contains(&partner)
        && ["", reached, host, agent.channel.text(MQCACH_CONNECTION_NAME)].contains(&address)
}

/// `address` is blank, an IP address, or one followed by its port in parentheses.
fn is_from(instance: &ChannelInstance, address: &str) -> bool {
    let (ip, port) = (instance.address.ip(), instance.address.port());
    [String::new(), ip.to_string(), format!("{ip}({port})")].iter().any(|own| own == address)
}
