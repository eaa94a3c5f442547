//! The JSON channel table.

use std::time::Duration;

use super::{
    CHANNELS_MAX,
    node::{Fault, Node, Object},
};
use crate::{
    Address, Affinity, Channel, LocalAddress, Reconnect,
    spelling::{self, number, word},
};

/// The objects in a channel, with their keys.
const SECTIONS: [(&str, &[&str]); 7] = [
    ("clientConnection", &["connection", "queueManager"]),
    ("compression", &["header", "message"]),
    (
        "connectionManagement",
        &[
            "affinity",
            "clientWeight",
            "defaultReconnect",
            "disconnectInterval",
            "heartbeatInterval",
            "heartInterval",
            "keepAliveInterval",
            "localAddress",
            "sharingConversations",
        ],
    ),
    ("exits", &["receive", "security", "send"]),
    ("general", &["description", "maximumMessageLength"]),
    ("timestamps", &["altered"]),
    (
        "transmissionSecurity",
        &[
            "certificateLabel",
            "certificatePeerName",
            "cipherSpecification",
            "requirePartnerCertificate",
        ],
    ),
];

pub(super) fn parse(text: &str, default_port: u16) -> Result<Vec<Channel>, Fault> {
    let list = object(Node::root(text)?, &["channel"])?.require("channel")?;
    let items = list.items();
    if items.len() > CHANNELS_MAX {
        return Err(list.fault(format!("may hold {CHANNELS_MAX} channels at most")));
    }
    items.into_iter().map(|item| channel(item, default_port)).collect()
}

fn object<'a>(node: Node<'a>, known: &[&'static str]) -> Result<Object<'a>, Fault> {
    node.object(known, |key| {
        let is = |name: &&str| name.eq_ignore_ascii_case(key);
        // A description may be anywhere, as a comment.
        let mut sections = SECTIONS.iter().filter(|_| !is(&"description"));
        sections.find_map(|(name, keys)| match is(name) {
            true => Some("channel"),
            false => keys.iter().any(is).then_some(*name),
        })
    })
}

fn channel(node: Node, default_port: u16) -> Result<Channel, Fault> {
    let keys: Vec<_> = SECTIONS.iter().map(|&(name, _)| name).chain(["name", "type"]).collect();
    let definition = object(node, &keys)?;
    let name = definition.require("name")?.parse(spelling::channel_name)?;
    definition.read("type", &mut (), |text| word(text, &[("clientConnection", ())]))?;
    definition.require("clientConnection")?;
    let mut channel = Channel { name, ..Channel::default() };
    for (name, keys) in SECTIONS {
        let Some(node) = definition.get(name) else { continue };
        let section = object(node, keys)?;
        match name {
            "clientConnection" => connection(&section, &mut channel, default_port)?,
            "connectionManagement" => management(&section, &mut channel)?,
            "exits" => exits(&section, &mut channel)?,
            "general" => {
                let field = &mut channel.message_bytes_max;
                section.read("maximumMessageLength", field, |text| {
                    let bytes = number(text, 0..=Channel::MESSAGE_BYTES_MAX)?;
                    Ok(if bytes == 0 { Channel::MESSAGE_BYTES_MAX } else { bytes })
                })?;
            }
            "transmissionSecurity" => {
                channel.cipher = section.text("cipherSpecification")?;
                channel.certificate_label = section.text("certificateLabel")?;
                channel.peer_name = section.text("certificatePeerName")?;
            }
            _ => {}
        }
        if matches!(name, "exits" | "transmissionSecurity") {
            let wishes = section.strangers.iter().map(|key| format!("{key:?} in \"{name}\""));
            channel.unsupported.extend(wishes);
        }
    }
    Ok(channel)
}

fn connection(section: &Object, channel: &mut Channel, default_port: u16) -> Result<(), Fault> {
    channel.queue_manager = section.text("queueManager")?.unwrap_or_default();
    let list = section.require("connection")?;
    for item in list.items() {
        let entry = object(item, &["host", "port"])?;
        let (host, mut port) = (entry.require("host")?, default_port);
        entry.read("port", &mut port, |text| number(text, 1..=u16::MAX))?;
        let address = Address::with_port(&host.text()?, port);
        channel.addresses.push(address.map_err(|error| host.fault_here(error.to_string()))?);
    }
    if !(1..=Address::LIST_MAX).contains(&channel.addresses.len()) {
        return Err(list.fault(format!("must hold 1 to {} addresses", Address::LIST_MAX)));
    }
    Ok(())
}

fn management(section: &Object, channel: &mut Channel) -> Result<(), Fault> {
    let seconds = |text: &str| number(text, 0..=999_999).map(Duration::from_secs);
    // IBM's manual has both spellings.
    section.read("heartInterval", &mut channel.heartbeat, seconds)?;
    section.read("heartbeatInterval", &mut channel.heartbeat, seconds)?;
    section.read("keepAliveInterval", &mut channel.keep_alive, |text| {
        let is_automatic = text == "-1" || text.eq_ignore_ascii_case("auto");
        let idle = (!is_automatic).then(|| seconds(text)).transpose()?;
        Ok(idle.filter(|idle| !idle.is_zero()))
    })?;
    section.read("sharingConversations", &mut channel.sharing_conversations, |text| {
        number(text, 0..=999_999_999)
    })?;
    section
        .read("clientWeight", &mut channel.weight, |text| number(text, 0..=Channel::WEIGHT_MAX))?;
    section.read("affinity", &mut channel.affinity, |text| {
        word(text, &[("preferred", Affinity::Preferred), ("none", Affinity::None)])
    })?;
    section.read("defaultReconnect", &mut channel.default_reconnect, |text| {
        word(text, &Reconnect::WORDS)
    })?;
    for item in section.items("localAddress") {
        channel.local_addresses.push(local_address(item)?);
    }
    Ok(())
}

fn local_address(node: Node) -> Result<LocalAddress, Fault> {
    let entry = object(node, &["host", "port", "portRange"])?;
    let port = |node: Node| node.parse(|text| number(text, 1..=u16::MAX));
    let ports = match (entry.get("portRange"), entry.get("port")) {
        (Some(range), _) => {
            let range = object(range, &["low", "high"])?;
            format!("({},{})", port(range.require("low")?)?, port(range.require("high")?)?)
        }
        (None, Some(only)) => format!("({})", port(only)?),
        (None, None) => String::new(),
    };
    let text = entry.text("host")?.unwrap_or_default() + &ports;
    text.parse::<LocalAddress>().map_err(|error| node.fault_here(error.to_string()))
}

fn exits(section: &Object, channel: &mut Channel) -> Result<(), Fault> {
    for kind in ["security", "send", "receive"] {
        for item in section.items(kind) {
            let exit = object(item, &["name", "userData"])?;
            let name = exit.text("name")?.or(exit.strangers.first().cloned());
            channel.unsupported.extend(name.map(|name| format!("the {kind} exit {name:?}")));
        }
    }
    Ok(())
}
