//! The channel that an MQCD defines.

use std::time::Duration;

use discovery::{Address, Channel, Configuration, LocalAddress, Reconnect};
use mqi::{Reason, consts::*};

use super::{filled, string, text};
use crate::{boundary::layouts::MQCD, fault::Fault};

pub(super) fn from_definition(cd: &MQCD, configuration: &Configuration) -> Result<Channel, Fault> {
    let faulty = |cause: &dyn std::fmt::Display| Fault::because(Reason::CD_ERROR, cause);
    let number = |name, value: i32| {
        u32::try_from(value).map_err(|_| faulty(&format_args!("{name} is negative")))
    };
    let hosts = filled(&cd.ConnectionName).unwrap_or_else(|| text(&cd.ShortConnectionName));
    let peer_name = string(cd.SSLPeerNamePtr, cd.SSLPeerNameLength);
    Ok(Channel {
        name: filled(&cd.ChannelName).ok_or_else(|| faulty(&"ChannelName is blank"))?,
        addresses: Address::list_with_port(&hosts, configuration.tcp.default_port)
            .map_err(|error| faulty(&error))?,
        queue_manager: text(&cd.QMgrName),
        heartbeat: Duration::from_secs(number("HeartbeatInterval", cd.HeartbeatInterval)?.into()),
        message_bytes_max: number("MaxMsgLength", cd.MaxMsgLength)?,
        sharing_conversations: number("SharingConversations", cd.SharingConversations)?,
        cipher: filled(&cd.SSLCipherSpec),
        peer_name: filled(&peer_name.ok_or(Reason::SSL_PEER_NAME_ERROR)?),
        certificate_label: filled(&cd.CertificateLabel),
        local_addresses: (filled(&cd.LocalAddress).map(|list| LocalAddress::list(&list)))
            .transpose()
            .map_err(|error| faulty(&error))?
            .unwrap_or_default(),
        keep_alive: (cd.KeepAliveInterval > 0)
            .then(|| Duration::from_secs(cd.KeepAliveInterval as u64)),
        default_reconnect: match cd.DefReconnect {
            MQRCN_YES => Reconnect::Yes,
            MQRCN_Q_MGR => Reconnect::QueueManager,
            MQRCN_DISABLED => Reconnect::Disabled,
            _ => Reconnect::No,
        },
        unsupported: unsupported(cd),
        ..Channel::default()
    })
}

/// What protects a channel and cannot be honoured, so that the channel is refused.
fn unsupported(cd: &MQCD) -> Vec<String> {
    let wishes = [
        ("a security exit", filled(&cd.SecurityExit).is_some()),
        ("a send exit", filled(&cd.SendExit).is_some() || cd.SendExitsDefined > 0),
        ("a receive exit", filled(&cd.ReceiveExit).is_some() || cd.ReceiveExitsDefined > 0),
        ("a quantum-safe key exchange", cd.QuantumSafeRequired != 0),
    ];
    wishes.iter().filter(|(_, is_wanted)| *is_wanted).map(|(wish, _)| (*wish).into()).collect()
}
