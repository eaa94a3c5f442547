//! Makes a configuration from the variables and `mqclient.ini`.

mod balancing;
mod sources;
mod ssl;

use std::time::Duration;

use self::sources::{Sources, read};
use crate::{
    Address, Channel, Configuration, Delay, Environment, Error, LocalAddress, Location,
    PasswordProtection, Reconnect, Tcp,
    spelling::{self, flag, number, word},
};

const CHANNELS: &str = "Channels";
const CHANNELS_KEYS: [&str; 8] = [
    "CCSID",
    "ChannelDefinitionDirectory",
    "ChannelDefinitionFile",
    "DefRecon",
    "MQReconnectTimeout",
    "PasswordProtection",
    "ReconDelay",
    "ServerConnectionParms",
];
const USUAL_TABLE: &str = "AMQCLCHL.TAB";
const DELAYS_MAX: usize = 100;

pub(crate) fn load(environment: &Environment) -> Result<Configuration, Error> {
    let sources = Sources::open(environment)?;
    sources.check_spelling(CHANNELS, &CHANNELS_KEYS)?;
    let mut all = Configuration {
        file: sources.path().map(Into::into),
        tcp: tcp(&sources)?,
        tls: ssl::load(&sources)?,
        application_name: (sources.either("MQAPPLNAME", "Connection", "ApplName"))
            .map(|name| name.bare().to_owned()),
        balancing: balancing::load(&sources)?,
        host_name: environment.host_name.clone(),
        ..Configuration::default()
    };
    let key = |name| sources.key(CHANNELS, name);
    let port = all.tcp.default_port;
    read(sources.either("MQSERVER", CHANNELS, "ServerConnectionParms"), &mut all.server, |text| {
        server(text, port).map(Some)
    })?;
    if all.server.is_none() {
        all.table = table(&sources)?;
    }
    read(sources.either("MQCCSID", CHANNELS, "CCSID"), &mut all.ccsid, |text| {
        number(text, 1..=u16::MAX).map(Some)
    })?;
    read(key("DefRecon"), &mut all.default_reconnect, |text| {
        word(text, &Reconnect::WORDS).map(Some)
    })?;
    read(key("MQReconnectTimeout"), &mut all.reconnect_timeout, seconds)?;
    read(key("ReconDelay"), &mut all.reconnect_delays, |text| {
        delays(text).ok_or("must be up to 100 of (delay,random) in milliseconds".to_owned())
    })?;
    read(key("PasswordProtection"), &mut all.password_protection, |text| {
        use PasswordProtection::*;
        word(text, &[("compatible", Compatible), ("always", Always), ("optional", Optional)])
    })?;
    read(sources.variable("MQ_LCLADDR"), &mut all.local_addresses, |text| {
        LocalAddress::list(text).map_err(|error| format!("must list local addresses, but {error}"))
    })?;
    // These choose where a connection goes, or see all that it carries.
    for stanza in ["PreConnect", "ApiExitLocal"] {
        let exit = sources.key(stanza, "Module").map(|module| module.describe());
        all.unsupported.extend(exit.map(|module| format!("the {stanza} exit of {module}")));
    }
    Ok(all)
}

/// `CHANNEL/TCP/host(port),host(port)`. A channel's name may hold slashes too.
fn server(text: &str, default_port: u16) -> Result<Channel, String> {
    const FORM: &str = "must be CHANNEL/TCP/host(port), such as APP/TCP/localhost(1414)";
    let (rest, names) = text.rsplit_once('/').ok_or(FORM)?;
    let parts = rest.rsplit_once('/').filter(|(_, kind)| kind.trim().eq_ignore_ascii_case("TCP"));
    Ok(Channel {
        name: spelling::channel_name(parts.ok_or(FORM)?.0.trim())
            .map_err(|rule| format!("{FORM}, and the channel's name {rule}"))?,
        addresses: Address::list_with_port(names, default_port)
            .map_err(|error| format!("{FORM}, but {error}"))?,
        // These leave the choice to the queue manager.
        heartbeat: Duration::from_secs(1),
        message_bytes_max: Channel::MESSAGE_BYTES_MAX,
        ..Channel::default()
    })
}

fn table(sources: &Sources) -> Result<Option<Location>, Error> {
    let directory = sources.either("MQCHLLIB", CHANNELS, "ChannelDefinitionDirectory");
    let file = sources.either("MQCHLTAB", CHANNELS, "ChannelDefinitionFile");
    let name = file.map_or(USUAL_TABLE, |file| file.bare());
    let location = match (sources.variable("MQCCDTURL"), directory) {
        (Some(url), _) => Location::parse(url.bare())?,
        (None, Some(directory)) => Location::parse(directory.bare())?.join(name),
        (None, None) => {
            let path = sources.data_directory().map(|directory| directory.join(name));
            match (path, file) {
                (path, Some(_)) => Location::File(path.unwrap_or(name.into())),
                (path, None) => return Ok(path.filter(|path| path.exists()).map(Location::File)),
            }
        }
    };
    Ok(Some(match location {
        Location::File(path) => Location::File(sources.resolve(path)),
        Location::Http(_) => location,
    }))
}

fn tcp(sources: &Sources) -> Result<Tcp, Error> {
    let (mut tcp, key) = (Tcp::default(), |name| sources.key("TCP", name));
    let size = |text: &str| number(text, 0..=1 << 30).map(|size| (size > 0).then_some(size));
    read(key("Port"), &mut tcp.default_port, |text| number(text, 1..=u16::MAX))?;
    read(
        sources.either("MQTCPTIMEOUT", "TCP", "Connect_Timeout"),
        &mut tcp.connect_timeout,
        |text| seconds(text).map(|time| (!time.is_zero()).then_some(time)),
    )?;
    read(key("KeepAlive"), &mut tcp.keep_alive, flag)?;
    read(key("ClntSndBuffSize"), &mut tcp.send_buffer_bytes, size)?;
    read(key("ClntRcvBuffSize"), &mut tcp.receive_buffer_bytes, size)?;
    read(sources.either("MQIPADDRV", "TCP", "IPAddressVersion"), &mut tcp.prefers_ipv6, |text| {
        word(text, &[("MQIPADDR_IPV4", false), ("MQIPADDR_IPV6", true)])
    })?;
    Ok(tcp)
}

fn seconds(text: &str) -> Result<Duration, String> {
    number(text, 0..=999_999_999).map(Duration::from_secs)
}

/// `(delay,random)(delay)...`
fn delays(text: &str) -> Option<Vec<Delay>> {
    let time =
        |text: &str| text.trim().parse().ok().map(|ms: u32| Duration::from_millis(ms.into()));
    let pairs = text.strip_suffix(')')?.split(')').map(|pair| {
        let pair = pair.trim_start_matches([' ', '\t', ',']).strip_prefix('(')?;
        let (fixed, random) = pair.split_once(',').unwrap_or((pair, "0"));
        Some(Delay { fixed: time(fixed)?, random: time(random)? })
    });
    pairs.collect::<Option<Vec<_>>>().filter(|delays| delays.len() <= DELAYS_MAX)
}
