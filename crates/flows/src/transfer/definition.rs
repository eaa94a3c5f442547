//! `[transfers.NAME]`.

use std::{env, path::PathBuf, time::Duration};

use url::Url;
use wildmatch::WildMatch;

use super::{
    listing::split_path,
    site::{Login, Site},
    template::Template,
    volume::{HostKeys, Server},
};
use crate::file::{Item, Table, check_object_name, tree::Value};

/// Hidden files, and the names that common programs give to a file until it is whole.
const EXCLUDED: [&str; 5] = [".*", "*.part", "*.partial", "*.filepart", "*.crdownload"];
/// MQ's longest message, less room for the properties.
const PART_BYTES_MAX: usize = mqi::MESSAGE_BYTES_MAX - 4096;

pub(crate) struct Transfer {
    pub(super) endpoint: String,
    pub(super) object: Object,
    pub(super) site: Site,
    pub(super) direction: Direction,
    /// How often a connection that cannot be made is tried again, if not for ever.
    pub(super) retry_limit: Option<u32>,
    /// The pause after any other trouble.
    pub(super) retry_interval: Duration,
}

pub(super) enum Object {
    Queue(String),
    Topic(String),
}

pub(super) enum Direction {
    /// Files become messages.
    Send(SendRules),
    /// Messages become files.
    Receive(ReceiveRules),
}

pub(super) struct SendRules {
    pub(super) include: Vec<WildMatch>,
    pub(super) exclude: Vec<WildMatch>,
    pub(super) archive: Option<PathBuf>,
    pub(super) poll_interval: Duration,
    pub(super) stable_interval: Option<Duration>,
    /// What every file is sent as, in place of its own name.
    pub(super) name: Option<String>,
    pub(super) ccsid: i32,
    pub(super) is_persistent: bool,
    pub(super) may_split: bool,
    pub(super) part_bytes: Option<usize>,
}

pub(super) struct ReceiveRules {
    pub(super) template: Template,
    pub(super) subscription: String,
    pub(super) spool_limit: usize,
}

impl Transfer {
    pub(crate) fn read(name: &str, table: Table<'_>) -> Option<Self> {
        let (from, to) = (table.get("from").required().table(), table.get("to").required().table());
        let retry_limit = read_retry_limit(table.get("retry_limit"));
        let retry_interval = table.get("retry_interval").seconds(0.01..=86_400.0);
        let has_files = |end: Table<'_>| end.get("directory").is_given();
        let (files, messages, is_sending) = match (from, to) {
            (Some(from), Some(to)) if has_files(from) != has_files(to) => {
                if has_files(from) {
                    (from, to, true)
                } else {
                    (to, from, false)
                }
            }
            _ => {
                if from.and(to).is_some() {
                    table.error(
                        "one end of a transfer must have a directory, and the other an endpoint \
                         with a queue or a topic",
                    );
                }
                // Which keys belong here is not known.
                [Some(table), from, to].iter().flatten().for_each(|it| _ = it.entries());
                return None;
            }
        };
        let site = read_site(files);
        let endpoint = messages.get("endpoint").required().endpoint();
        let (object, file_name) = read_object(messages).unzip();
        let is_topic = messages.get("topic").is_given();
        let direction = match is_sending {
            true => {
                Direction::Send(read_sending(table, site.as_ref(), is_topic, file_name.flatten()))
            }
            false => Direction::Receive(read_receiving(name, table, messages, file_name.flatten())),
        };
        Some(Self {
            endpoint: endpoint?,
            object: object?,
            site: site?,
            direction,
            retry_limit,
            retry_interval: retry_interval.unwrap_or(Duration::from_secs(5)),
        })
    }

    pub(super) fn has_spool(&self) -> bool {
        matches!(self.direction, Direction::Receive(_)) && self.site.remote.is_some()
    }

    /// Where the hidden folders of its batches are, and what they mean.
    pub(super) fn route(&self) -> String {
        match self.direction {
            Direction::Send(_) => format!("from {}", self.site),
            Direction::Receive(_) if self.has_spool() => "to an SFTP server".into(),
            Direction::Receive(_) => format!("to {}", self.site),
        }
    }
}

fn read_retry_limit(item: Item<'_>) -> Option<u32> {
    match item.value() {
        Some(Value::Text(_)) => item.choice(&[("unlimited", None)]).flatten(),
        _ => item.integer(0..=1_000_000).or(Some(12)),
    }
}

/// With the file's name, if the queue is given as `QUEUE\file`.
fn read_object(end: Table<'_>) -> Option<(Object, Option<String>)> {
    let (queue, topic) = (end.get("queue"), end.get("topic"));
    if queue.is_given() == topic.is_given() {
        end.error("give either a queue or a topic");
        return None;
    }
    let from_topic = topic.parse(|topic| match topic {
        "" => Err("it is empty"),
        _ => Ok((Object::Topic(topic.to_owned()), None)),
    });
    from_topic.or(queue.parse(|path| {
        let (queue, file) = split_path(path)?;
        check_object_name(&queue, 48).map(|()| (Object::Queue(queue), file.map(String::from)))
    }))
}

fn read_site(end: Table<'_>) -> Option<Site> {
    let (directory, sftp) = (end.get("directory"), end.get("sftp"));
    if !sftp.is_given() {
        return Some(Site { folder: directory.path()?.components().collect(), remote: None });
    }
    let (address, user) = (sftp.parse(parse_address), end.get("user").required().string());
    let (login, host_keys) = (read_login(end), read_host_keys(end));
    let folder = directory.parse(|it| if it.is_empty() { Err("it is empty") } else { Ok(it) })?;
    let (host, port) = address?;
    let server = Server { host, port, user: user?, host_keys: host_keys? };
    Some(Site {
        folder: PathBuf::from(folder).components().collect(),
        remote: Some((server, login?)),
    })
}

/// The error does not quote the text, which may hold a password.
fn parse_address(text: &str) -> Result<(String, u16), &'static str> {
    let form = "write it as host or host:port. The user and the directory have keys of their own";
    let text = text.trim();
    let url = Url::parse(&format!("sftp://{}", text.strip_prefix("sftp://").unwrap_or(text)));
    let url = url.ok().filter(|url| !url.authority().contains(['@', '(']) && url.path().len() <= 1);
    let url = url.ok_or(form)?;
    let host = url.host_str().ok_or(form)?.trim_matches(['[', ']']);
    Ok((host.to_owned(), url.port().unwrap_or(22)))
}

fn read_login(end: Table<'_>) -> Option<Login> {
    let (password, key) = (end.get("password_alias"), end.get("private_key"));
    let passphrase = end.get("passphrase_alias");
    match (password.is_given(), key.is_given()) {
        (false, true) => Some(Login::Key { passphrase: passphrase.alias(), file: key.path()? }),
        (true, false) if passphrase.is_given() => passphrase.refuse("needs a private_key"),
        (true, false) => password.alias().map(Login::Password),
        _ => {
            end.error("give either a private_key or a password_alias");
            None
        }
    }
}

fn read_host_keys(end: Table<'_>) -> Option<HostKeys> {
    let (key, file) = (end.get("host_key"), end.get("known_hosts"));
    match (key.is_given(), file.is_given()) {
        (true, true) => file.refuse("cannot be given with host_key. Remove one"),
        (true, false) => key.parse(|text| match text.trim().trim_end_matches('=') {
            text if text.starts_with("SHA256:") && text.len() == 50 => {
                Ok(HostKeys::Fingerprint(text.to_owned()))
            }
            _ => Err("write it as ssh-keygen -l prints it, SHA256: and 43 characters"),
        }),
        (false, true) => file.path().map(HostKeys::File),
        (false, false) => {
            Some(HostKeys::File(env::home_dir().unwrap_or_default().join(".ssh/known_hosts")))
        }
    }
}

fn read_sending(
    table: Table<'_>,
    site: Option<&Site>,
    is_topic: bool,
    name: Option<String>,
) -> SendRules {
    let is_remote = site.is_some_and(|site| site.remote.is_some());
    let item = table.get("archive");
    let archive = if is_remote { item.text().map(PathBuf::from) } else { item.path() };
    if archive.is_some() && archive.as_ref() == site.map(|site| &site.folder) {
        item.error("is the folder that files are sent from. Name another");
    }
    let (split, part_size) = (table.get("split"), table.get("part_size"));
    let may_split = split.flag().unwrap_or(false);
    if may_split && is_topic {
        split.error("needs a queue, since a topic carries no groups");
    } else if !may_split && part_size.is_given() {
        part_size.error("needs split = true");
    }
    let poll_interval = table.get("poll_interval").seconds(0.01..=86_400.0);
    SendRules {
        include: patterns(table.get("include"), &["*"]),
        exclude: patterns(table.get("exclude"), &EXCLUDED),
        archive,
        poll_interval: poll_interval.unwrap_or(Duration::from_secs(if is_remote { 5 } else { 1 })),
        stable_interval: table.get("stable_interval").seconds(0.0..=86_400.0),
        name,
        ccsid: table.get("ccsid").integer(1..=65_535).unwrap_or(1208),
        is_persistent: table.get("persistent").flag().unwrap_or(true),
        may_split,
        part_bytes: part_size.integer(1024..=PART_BYTES_MAX),
    }
}

fn patterns(item: Item<'_>, default: &[&str]) -> Vec<WildMatch> {
    let texts = match item.value() {
        None => default.to_vec(),
        Some(Value::Text(text)) => vec![text.as_str()],
        Some(_) => item.list().iter().filter_map(Item::text).collect(),
    };
    texts.into_iter().map(WildMatch::new_case_insensitive).collect()
}

fn read_receiving(
    name: &str,
    table: Table<'_>,
    from: Table<'_>,
    file: Option<String>,
) -> ReceiveRules {
    let item = table.get("file_name_template");
    let template = match file.map(|file| file.parse()) {
        None => item.parse(str::parse),
        Some(_) if item.is_given() => item.refuse("cannot be given with QUEUE\\file. Remove one"),
        Some(Ok(template)) => Some(template),
        Some(Err(error)) => {
            from.get("queue").refuse(format_args!("has a wrong file name: {error}"))
        }
    };
    let (subscription, topic) = (from.get("subscription"), from.get("topic"));
    if subscription.is_given() && !topic.is_given() {
        subscription.error("needs a topic");
    }
    // Resuming a subscription does not change its topic, so each topic has its own.
    let usual = format!("transfer {name} {}", topic.text().unwrap_or_default());
    ReceiveRules {
        template: template.unwrap_or_default(),
        subscription: subscription.string().unwrap_or(usual),
        spool_limit: table.get("spool_limit").integer(1..=1_000_000).unwrap_or(1500),
    }
}
