//! The properties of an endpoint, with DataPower's ranges and defaults.

use std::{path::PathBuf, time::Duration};

use client::{
    PasswordProtection, Reconnect,
    discovery::{Address, LocalAddress, Location},
};

use super::security::{Identity, Tls};
use crate::{
    file::{Item, Table, check_object_name},
    log::Rotation,
};

pub(crate) const DEFAULT_CHANNEL: &str = "SYSTEM.DEF.SVRCONN";
const CACHE_SECONDS_DEFAULT: u64 = 60;
/// With `KAINT(AUTO)`, the keep-alive interval is this much longer than the heartbeat interval.
const KEEP_ALIVE_MARGIN_SECONDS: u64 = 60;

pub(crate) const RECONNECT_OPTIONS: [(&str, Reconnect); 5] = [
    ("default", Reconnect::Default),
    ("enabled", Reconnect::Enabled),
    ("disabled", Reconnect::Disabled),
    ("queueManager", Reconnect::QueueManager),
    ("queue_manager", Reconnect::QueueManager),
];

/// `[endpoints.NAME]`. It holds aliases, and never a password.
#[derive(Clone, Debug)]
pub(crate) struct EndpointDefinition {
    pub(crate) way: Way,
    pub(crate) queue_manager: Option<String>,
    pub(crate) channel: Option<String>,
    pub(crate) heartbeat: Option<Duration>,
    pub(crate) message_bytes_max: Option<usize>,
    pub(crate) cache_timeout: Option<Duration>,
    pub(crate) first_failures: Rotation,
    pub(crate) error_log: Rotation,
    pub(crate) has_oldest_structures: bool,
    pub(crate) has_units_of_work: bool,
    /// Present if automatic backout is on.
    pub(crate) backout: Option<Backout>,
    pub(crate) connections_max: usize,
    pub(crate) initial_connections: usize,
    pub(crate) local_address: Option<String>,
    pub(crate) retry: Retry,
    pub(crate) conversations: u32,
    pub(crate) ccsid: u16,
    /// Whether a flow has its input converted. The connection itself converts nothing.
    pub(crate) converts: bool,
    pub(crate) application_name: Option<String>,
    pub(crate) reconnect: Reconnect,
    pub(crate) identity: Identity,
    pub(crate) password_protection: Option<PasswordProtection>,
    pub(crate) tls: Tls,
}

/// Where the queue manager is.
#[derive(Clone, Debug)]
pub(crate) enum Way {
    /// In the data root, under this name.
    Local(String),
    /// Its socket is in this folder.
    Folder(PathBuf),
    Hosts(Vec<Address>),
    /// In a channel table. With none, wherever the environment and `mqclient.ini` lead.
    Table(Option<Location>),
}

/// When to move a poison message, and where to. What is absent is as the queue's definition says.
#[derive(Clone, Debug, Default)]
pub(crate) struct Backout {
    pub(crate) threshold: Option<i32>,
    pub(crate) queue: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Retry {
    pub(crate) is_automatic: bool,
    pub(crate) interval: Duration,
    /// With 0, the long interval is never used.
    pub(crate) attempts: u32,
    pub(crate) long_interval: Duration,
    pub(crate) reporting_interval: Duration,
}

impl EndpointDefinition {
    pub(crate) fn read(table: Table<'_>) -> Option<Self> {
        let way = Way::read(table);
        let heartbeat = table.get("heartbeat").integer(0..=999_999);
        // A channel table has an interval of its own.
        let heartbeat = heartbeat.or((!matches!(way, Some(Way::Table(_)))).then_some(300));
        let connections_max =
            table.get("total_connection_limit").integer(1..=10_000).unwrap_or(250);
        let has_units_of_work = read_units_of_work(table.get("units_of_work"));
        let protections = [
            ("compatible", PasswordProtection::Compatible),
            ("always", PasswordProtection::Always),
            ("optional", PasswordProtection::Optional),
        ];
        let definition = Self {
            queue_manager: table.get("queue_manager").parse(|name| {
                let group = name.strip_prefix('*').unwrap_or(name);
                if group.is_empty() { Ok(()) } else { check_object_name(group, 48) }
                    .map(|()| name.to_owned())
            }),
            channel: table
                .get("channel")
                .parse(|name| check_object_name(name, 20).map(|()| name.to_owned())),
            heartbeat: heartbeat.map(Duration::from_secs),
            message_bytes_max: table.get("maximum_message_size").integer(1024..=104_857_600),
            cache_timeout: read_cache_timeout(table.get("cache_timeout"), heartbeat),
            first_failures: Rotation {
                file_bytes_max: 1024 * table.get("ffst_size").integer(100..=50_000).unwrap_or(500),
                files: table.get("ffst_rotations").integer(3..=5).unwrap_or(3),
            },
            error_log: Rotation {
                file_bytes_max: (table.get("error_log_size").integer(32_768..=2_147_483_648))
                    .unwrap_or(Rotation::ERROR_LOG.file_bytes_max),
                files: table.get("error_log_rotations").integer(3..=5).unwrap_or(3),
            },
            has_oldest_structures: table.get("compatibility_mode").flag().unwrap_or(false),
            has_units_of_work,
            backout: read_backout(table, has_units_of_work),
            connections_max,
            initial_connections: read_initial(table.get("initial_connections"), connections_max),
            local_address: read_local_address(table.get("local_address"), connections_max),
            retry: Retry::read(table),
            conversations: read_conversations(table),
            ccsid: table.get("ccsid").integer(0..=65_535).filter(|&it| it != 0).unwrap_or(819),
            converts: table.get("convert").flag().unwrap_or(true),
            application_name: table.get("application_name").parse(|name| {
                let fits = (1..=28).contains(&name.chars().count());
                fits.then(|| name.to_owned()).ok_or("it must have 1 to 28 characters")
            }),
            reconnect: table.get("reconnect").choice(&RECONNECT_OPTIONS).unwrap_or_default(),
            identity: Identity::read(table),
            password_protection: table.get("password_protection").choice(&protections),
            tls: Tls::read(table, way.as_ref()),
            way: way?,
        };
        if definition.is_local() {
            let keys = ["channel", "local_address", "reconnect", "cipher", "key_store"];
            for item in keys.map(|key| table.get(key)).iter().filter(|item| item.is_given()) {
                item.warning("has no effect on a local connection");
            }
        }
        Some(definition)
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.way, Way::Local(_) | Way::Folder(_))
    }
}

impl Way {
    fn read(table: Table<'_>) -> Option<Self> {
        let [local, host, ccdt] = ["local", "host", "ccdt"].map(|key| table.get(key));
        match [local, host, ccdt].map(|item| item.is_given()) {
            [true, false, false] => match local.text()? {
                "" => Some(Self::Local(String::new())),
                path if path.starts_with('/') || path.starts_with("./") => {
                    local.path().map(Self::Folder)
                }
                _ => local.object_name().map(Self::Local),
            },
            [false, true, false] => match host.parse(Address::list)? {
                addresses if addresses.is_empty() => host.refuse("is empty. Give host(port)"),
                addresses => Some(Self::Hosts(addresses)),
            },
            [false, false, true] if ccdt.text()?.is_empty() => Some(Self::Table(None)),
            [false, false, true] => Some(Self::Table(Some(match ccdt.parse(Location::parse)? {
                Location::File(path) => Location::File(table.folder().join(path)),
                location => location,
            }))),
            _ => {
                table.error("an endpoint needs just one of host, local and ccdt");
                None
            }
        }
    }
}

impl Retry {
    fn read(table: Table<'_>) -> Self {
        let (short, long) = (table.get("retry_interval"), table.get("long_retry_interval"));
        let seconds = |item: Item<'_>, default| {
            Duration::from_secs(item.integer(1..=65_535).unwrap_or(default))
        };
        let retry = Self {
            is_automatic: table.get("auto_retry").flag().unwrap_or(true),
            interval: seconds(short, 10),
            attempts: table.get("retry_attempts").integer(0..=65_535).unwrap_or(6),
            long_interval: seconds(long, 600),
            reporting_interval: seconds(table.get("reporting_interval"), 10),
        };
        if retry.is_automatic && retry.attempts > 0 && retry.long_interval <= retry.interval {
            let (item, rule, other) = match long.is_given() {
                true => (long, "greater than retry_interval", retry.interval),
                false => (short, "less than long_retry_interval", retry.long_interval),
            };
            item.error(format_args!(
                "must be {rule}, which is {}. To have one interval, set retry_attempts = 0",
                other.as_secs()
            ));
        }
        retry
    }

    /// The wait after so many failures in a row, unless retry is off.
    pub(crate) fn delay(&self, failures: u32) -> Option<Duration> {
        let is_long = self.attempts > 0 && failures > self.attempts;
        self.is_automatic.then_some(if is_long { self.long_interval } else { self.interval })
    }
}

fn read_units_of_work(item: Item<'_>) -> bool {
    let is_on = item.integer(0..=65_535) != Some(0);
    if !is_on {
        item.warning(
            "is 0, so a message that a flow cannot process is discarded. Remove it to keep such \
             messages",
        );
    }
    is_on
}

fn read_cache_timeout(item: Item<'_>, heartbeat: Option<u64>) -> Option<Duration> {
    let given = item.integer(0..=65_535);
    match (given.filter(|&it| it > 0), heartbeat.filter(|&it| it > 0)) {
        (Some(seconds), Some(heartbeat)) if seconds <= heartbeat => {
            let text =
                format!("must be greater than heartbeat, which is {heartbeat}. Change either");
            // DataPower's own defaults break the rule, so its files do.
            match item.is_imported() || seconds == CACHE_SECONDS_DEFAULT {
                true => item.warning(text),
                false => item.error(text),
            }
        }
        (Some(seconds), Some(heartbeat)) if seconds >= heartbeat + KEEP_ALIVE_MARGIN_SECONDS => {
            item.warning(format_args!(
                "should be less than the channel's keep-alive interval, which is {} with \
                 KAINT(AUTO)",
                heartbeat + KEEP_ALIVE_MARGIN_SECONDS
            ));
        }
        _ => {}
    }
    Some(Duration::from_secs(given.unwrap_or(CACHE_SECONDS_DEFAULT))).filter(|it| !it.is_zero())
}

fn read_backout(table: Table<'_>, has_units_of_work: bool) -> Option<Backout> {
    let [automatic, threshold, queue] =
        ["automatic_backout", "backout_threshold", "backout_queue"].map(|key| table.get(key));
    let backout = Backout { threshold: threshold.integer(1..=65_535), queue: queue.object_name() };
    let is_on = automatic.flag().unwrap_or(false);
    if is_on && !has_units_of_work {
        automatic.warning("has no effect while units_of_work is 0");
    }
    for item in [threshold, queue].iter().filter(|item| item.is_given() && !is_on) {
        item.warning("has no effect without automatic_backout = true");
    }
    is_on.then_some(backout)
}

fn read_initial(item: Item<'_>, connections_max: usize) -> usize {
    let initial = item.integer(0..=10_000).unwrap_or(1);
    if initial > connections_max {
        item.error(format_args!(
            "must not exceed total_connection_limit, which is {connections_max}"
        ));
    }
    initial
}

fn read_local_address(item: Item<'_>, connections_max: usize) -> Option<String> {
    let addresses = item.parse(LocalAddress::list)?;
    let ports: Option<usize> = addresses.iter().map(|it| Some(it.ports.as_ref()?.len())).sum();
    if let Some(ports) = ports.filter(|ports| (1..=connections_max).contains(ports)) {
        // One port is a form that DataPower lists, and it can only mean one connection.
        if (ports, connections_max) != (1, 1) {
            item.error(format_args!(
                "must have more ports than total_connection_limit, which is {connections_max}, \
                 but has {ports}. Widen the range or lower the limit"
            ));
        }
    }
    item.string()
}

fn read_conversations(table: Table<'_>) -> u32 {
    let most = table.get("sharing_conversations").integer(0..=5000).unwrap_or(1);
    let shares_one = table.get("share_single_conversation").flag().unwrap_or(true);
    if most == 1 && !shares_one { 0 } else { most }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::read_alone;

    #[test]
    fn short_retries_give_way_to_long_ones_unless_that_is_turned_off() {
        for (keys, expected) in [
            ("", [Some(10), Some(10), Some(600)]),
            ("retry_attempts = 0", [Some(10); 3]),
            ("auto_retry = false", [None; 3]),
        ] {
            let retry =
                read_alone(&format!("host = 'a'\n{keys}"), EndpointDefinition::read).unwrap().retry;
            assert_eq!(
                [1, 6, 7].map(|failures| retry.delay(failures).map(|it| it.as_secs())),
                expected
            );
        }
    }
}
