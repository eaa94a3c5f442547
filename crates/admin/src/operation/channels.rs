//! Starting, stopping and resetting channels.

use std::sync::Arc;

use engine::CHANNEL_STOPPED;
use mqi::{Reason, consts::*};
use objects::{Kind, Namespace, Object};

use super::Arguments;
use crate::{ChannelInstance, Failure, Host, Outcome, definitions::find};

const NEVER_RUNS: &str = "Quaymaster does not run channels between queue managers yet, so no \
                          message will cross one.";

pub(super) fn start(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = channel(host, arguments)?;
    set_stopped(host, &channel, false);
    let warning = (channel.kind != Kind::ServerConnection).then_some(NEVER_RUNS);
    Ok(Outcome::done(8018, format_args!("Channel {} may start.", channel.name)).warn(warning))
}

/// Stops the channel, or with CONNAME only its instances from there.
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
    // The flag comes first, so that no instance can start after the others are listed.
    if is_whole {
        set_stopped(host, &channel, stays_stopped);
    }
    let mut instances = host.channel_instances();
    instances.retain(|instance| {
        instance.channel.name == channel.name && partner.is_empty() && is_from(instance, address)
    });
    let was_stopped = channel.int(CHANNEL_STOPPED) != 0;
    if instances.is_empty() && (!is_whole || was_stopped == stays_stopped) {
        return match arguments.ignores_state() {
            true => Ok(Outcome::unchanged("Channel", &channel.name)),
            false => Err(Failure::ChannelNotActive(channel.name.clone())),
        };
    }
    let force = arguments.int(MQIACF_MODE) != MQMODE_QUIESCE;
    instances.iter().for_each(|instance| host.stop_instance(instance.number, force));
    host.engine(|engine, now| engine.report_channel_stopped(now, &channel.name, address));
    Ok(Outcome::done(8019, format_args!("Channel {} is stopping.", channel.name)))
}

pub(super) fn ping(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    sending_channel(host, arguments)?;
    Err(Failure::Unsupported("channels between queue managers".into()))
}

/// Notes the sequence number for the channel's next start, where RESETSEQ shows it.
pub(super) fn reset(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = channel(host, arguments)?;
    if channel.kind.attribute(MQIACH_RESET_REQUESTED).is_none() {
        return Err(wrong_type(&channel, "has no sequence number"));
    }
    let (name, number) = (&channel.name, arguments.int(MQIACH_MSG_SEQUENCE_NUMBER));
    host.engine(|engine, _| {
        engine.annotate(Namespace::Channel, name, MQIACH_RESET_REQUESTED, number)
    });
    Ok(Outcome::done(8023, format_args!("Channel {name} reset.")))
}

pub(super) fn resolve(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let channel = sending_channel(host, arguments)?;
    Ok(Outcome::done(8025, format_args!("Channel {} has nothing in doubt.", channel.name)))
}

pub(super) fn start_initiator(_: &dyn Host, _: &Arguments) -> Result<Outcome, Failure> {
    Ok(Outcome::done(8024, "The request for a channel initiator was accepted.").warn([NEVER_RUNS]))
}

fn channel(host: &dyn Host, arguments: &Arguments) -> Result<Arc<Object>, Failure> {
    let name = arguments.text(MQCACH_CHANNEL_NAME);
    host.engine(|engine, _| find(engine, Namespace::Channel, name).cloned()).map_err(|failure| {
        match failure {
            Failure::NotFound { name, nearest, .. } => Failure::ChannelNotFound { name, nearest },
            other => other,
        }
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
    let name = &channel.name;
    host.engine(|engine, _| {
        engine.annotate(Namespace::Channel, name, CHANNEL_STOPPED, stopped.into())
    });
}

/// `address` is blank, an IP address, or one followed by its port in parentheses.
fn is_from(instance: &ChannelInstance, address: &str) -> bool {
    let (ip, port) = (instance.address.ip(), instance.address.port());
    [String::new(), ip.to_string(), format!("{ip}({port})")].iter().any(|own| own == address)
}
