//! A client's channel, from the MQSC command that `dmpmqcfg -c` takes.

use std::time::Duration;

use admin::{Command, Reply, mqsc};
use anyhow::{Result, anyhow, bail};
use client::Settings;
use discovery::{Address, Channel, Configuration, Environment, LocalAddress};
use mqi::consts::*;
use objects::{Kind, Value};

const FORM: &str =
    "-c takes `default`, or DEFINE CHANNEL(name) CHLTYPE(CLNTCONN) CONNAME('host(port)')";

/// `default` leads to wherever the environment says.
pub(crate) fn settings(text: &str) -> Result<Settings> {
    if text.trim().eq_ignore_ascii_case("default") {
        return Ok(Settings::from_environment()?);
    }
    let configuration = Configuration::load(&Environment::current())?;
    let channel = parse(text, configuration.tcp.default_port)?;
    Ok(Settings::from_channel(channel).configuration(configuration))
}

fn parse(text: &str, default_port: u16) -> Result<Channel> {
    let command = mqsc::parse(text);
    let definition = match command.map_err(|why| anyhow!("{FORM}\n{}", Reply::from(why).text))? {
        Command::Define { definition, like: None, .. }
            if definition.kind == Kind::ClientConnection =>
        {
            definition
        }
        _ => bail!(FORM),
    };
    let mut channel = Channel { name: definition.name, ..Channel::default() };
    let seconds = |count: i32| u64::try_from(count).ok().map(Duration::from_secs);
    for (id, value) in definition.settings.iter() {
        match (id, value.clone()) {
            (_, Value::Text(text)) if text.is_empty() => {}
            (MQCACH_CONNECTION_NAME, Value::Text(text)) => {
                channel.addresses = Address::list_with_port(&text, default_port)?;
            }
            (MQCACH_LOCAL_ADDRESS, Value::Text(text)) => {
                channel.local_addresses = LocalAddress::list(&text)?;
            }
            (MQCACH_SSL_CIPHER_SPEC, Value::Text(text)) => channel.cipher = Some(text),
            (MQCACH_SSL_PEER_NAME, Value::Text(text)) => channel.peer_name = Some(text),
            (MQCA_CERT_LABEL, Value::Text(text)) => channel.certificate_label = Some(text),
            (MQIACH_HB_INTERVAL, Value::Int(count)) => {
                channel.heartbeat = seconds(count).unwrap_or_default();
            }
            (MQIACH_KEEP_ALIVE_INTERVAL, Value::Int(count @ 1..)) => {
                channel.keep_alive = seconds(count);
            }
            (MQIACH_MAX_MSG_LENGTH, Value::Int(bytes)) => {
                channel.message_bytes_max = bytes.try_into()?;
            }
            (MQIACH_SHARING_CONVERSATIONS, Value::Int(count)) => {
                channel.sharing_conversations = count.try_into()?;
            }
            (MQIACH_XMIT_PROTOCOL_TYPE, Value::Int(transport)) if transport != MQXPT_TCP => {
                channel.unsupported.push("a transport other than TCP".to_owned());
            }
            (MQCACH_SEC_EXIT_NAME, Value::Text(name)) => {
                channel.unsupported.push(format!("the security exit {name:?}"));
            }
            (MQCACH_SEND_EXIT_NAME | MQCACH_RCV_EXIT_NAME, Value::Texts(names)) => {
                let names = names.iter().filter(|name| !name.trim().is_empty());
                channel.unsupported.extend(names.map(|name| format!("the exit {name:?}")));
            }
            _ => {}
        }
    }
    Ok(channel)
}
