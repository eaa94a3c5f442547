//! Connects as a client, to the queue manager that the variable `MQSERVER` names.

use std::env;

use anyhow::{Context, Result};
use client::{Target, blocking::Connection};

const DEFAULT_PORT: &str = "1414";
const FORM: &str = "MQSERVER must be CHANNEL/TCP/host(port), such as APP/TCP/localhost(1414)";

/// Tries each address of the list in turn.
pub(crate) fn connect(queue_manager: Option<&str>, application: &str) -> Result<Connection> {
    let text = env::var("MQSERVER").context(FORM)?;
    let (channel, addresses) = parse(&text).context(FORM)?;
    let mut failure = None;
    for address in addresses {
        let queue_manager = queue_manager.unwrap_or_default().to_owned();
        let target = Target::Tcp { address, channel: channel.to_owned(), queue_manager };
        match Connection::connect(&target, application) {
            Ok(connection) => return Ok(connection),
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.context(FORM)?.into())
}

fn parse(text: &str) -> Option<(&str, Vec<String>)> {
    let (rest, names) = text.rsplit_once('/')?;
    let (channel, _) =
        rest.rsplit_once('/').filter(|(_, kind)| kind.eq_ignore_ascii_case("TCP"))?;
    let addresses = names.split(',').map(|name| {
        let (host, port) = match name.trim().split_once('(') {
            Some((host, port)) => (host, port.strip_suffix(')')?),
            None => (name.trim(), DEFAULT_PORT),
        };
        Some(if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") })
    });
    Some((channel, addresses.collect::<Option<_>>()?))
}
