//! MQEndpoint policies, as App Connect Enterprise keeps them in `.policyxml` files.

use std::{collections::BTreeMap, fmt::Write};

use client::discovery::Location;
use roxmltree::{Document, Node};

use super::Imported;
use crate::{
    Definitions, Severity,
    endpoint::{DEFAULT_CHANNEL, RECONNECT_OPTIONS, Way},
    file::{
        advice,
        tree::{Entries, Value},
    },
};

/// The properties that are only renamed, and whether they need `useSSL`.
const RENAMED: [(&str, &str, bool); 5] = [
    ("securityIdentity", "security_identity", false),
    ("MQApplName", "application_name", false),
    ("SSLPeerName", "peer_name", true),
    ("SSLCipherSpec", "cipher", true),
    ("SSLCertificateLabel", "certificate_label", true),
];

/// The keys of an endpoint that a policy has a place for.
const EXPORTED: [&str; 12] = [
    "host",
    "local",
    "ccdt",
    "queue_manager",
    "channel",
    "reconnect",
    "security_identity",
    "application_name",
    "peer_name",
    "cipher",
    "certificate_label",
    "summary",
];

pub(super) fn read(text: &str, imported: &mut Imported) {
    let skipped = text[..text.len() - text.trim_start().len()].matches('\n').count();
    let document = match Document::parse(text.trim_start()) {
        Ok(document) => document,
        Err(error) => {
            let line = skipped + error.pos().row as usize;
            return imported.note(line, Severity::Error, format_args!("this is not XML: {error}"));
        }
    };
    let line = |node: Node<'_, '_>| skipped + document.text_pos_at(node.range().start).row as usize;
    for policy in document.descendants().filter(|node| node.has_tag_name("policy")) {
        let (name, kind) =
            (policy.attribute("policyName").unwrap_or_default(), policy.attribute("policyType"));
        if !kind.is_some_and(|kind| kind.eq_ignore_ascii_case("MQEndpoint")) {
            let text = format_args!("the policy {name} is not carried over: it is no MQEndpoint");
            imported.note(line(policy), Severity::Warning, text);
            continue;
        }
        let elements = policy.children().filter(Node::is_element).filter_map(|element| {
            let texts = element.children().filter(Node::is_text).filter_map(|it| it.text());
            let (name, text) =
                (element.tag_name().name(), texts.collect::<String>().trim().to_owned());
            (!text.is_empty()).then(|| (name.to_ascii_lowercase(), (name, text, line(element))))
        });
        let table = translate(elements.collect(), line(policy), imported);
        imported.endpoints.push((name.to_owned(), imported.start.at_line(line(policy)), table));
    }
}

/// Each property is under its name in lower case, with its own spelling, its text and its line.
fn translate(
    mut properties: BTreeMap<String, (&str, String, usize)>,
    start: usize,
    imported: &mut Imported,
) -> Entries {
    let mut take = |name: &str| {
        properties.remove(&name.to_ascii_lowercase()).map(|(_, text, line)| (text, line))
    };
    let (mut table, place) = (Entries::default(), imported.start.clone());
    let mut set = |key, found: Option<(String, usize)>| {
        found
            .into_iter()
            .for_each(|(text, line)| table.set(key, &place.at_line(line), Value::Text(text)));
    };
    let (connection, line) = take("connection").unwrap_or(("SERVER".into(), start));
    let [queue_manager, host, port, channel, ccdt, reconnect] = [
        "destinationQueueManagerName",
        "queueManagerHostname",
        "listenerPortNumber",
        "channelName",
        "CCDTUrl",
        "reconnectOption",
    ]
    .map(&mut take);
    let blank = || Some((String::new(), line));
    match connection.to_ascii_uppercase().as_str() {
        "SERVER" => set("local", queue_manager.or_else(blank)),
        word @ ("CLIENT" | "CCDT") => {
            match host {
                _ if word == "CCDT" => set("ccdt", ccdt.or_else(blank)),
                Some((hosts, line)) => {
                    set("host", Some((with_port(&hosts, port.map(|it| it.0)), line)))
                }
                None => {
                    let text = "there is no queueManagerHostname, so the environment must lead to the queue manager";
                    imported.note(line, Severity::Warning, text);
                    set("ccdt", blank());
                }
            }
            set("channel", channel.filter(|_| word == "CLIENT"));
            set("queue_manager", queue_manager);
            set("reconnect", reconnect);
        }
        _ => imported.note(line, Severity::Error, "connection must be SERVER, CLIENT or CCDT"),
    }
    let uses_tls = take("useSSL").filter(|(text, _)| !text.eq_ignore_ascii_case("false"));
    set("cipher", uses_tls.as_ref().map(|(_, line)| ("ANY_TLS12_OR_HIGHER".into(), *line)));
    for (name, key, needs_tls) in RENAMED {
        set(key, take(name).filter(|_| uses_tls.is_some() || !needs_tls));
    }
    // What that product does, where DataPower's defaults differ.
    table.set("convert", &place.at_line(start), Value::Flag(false));
    table.set(
        "maximum_message_size",
        &place.at_line(start),
        Value::Integer(mqi::MESSAGE_BYTES_MAX as i64),
    );
    for (name, _, line) in properties.into_values() {
        imported.note(line, Severity::Warning, format_args!("{name} is not carried over"));
    }
    table
}

fn with_port(hosts: &str, port: Option<String>) -> String {
    let hosts = hosts.split(',').map(str::trim).map(|host| match &port {
        Some(port) if !host.contains('(') && host.matches(':').count() != 1 => {
            format!("{host}({port})")
        }
        _ => host.to_owned(),
    });
    hosts.collect::<Vec<_>>().join(",")
}

impl Definitions {
    /// An endpoint as a policy, and the keys that it sets and a policy has no place for.
    pub fn export(&self, name: &str) -> Result<(String, Vec<String>), String> {
        let entry = self.endpoints.get(name).ok_or_else(|| {
            format!(
                "there is no endpoint {name}. {}",
                advice(name, self.endpoints.keys().map(String::as_str))
            )
        })?;
        let it = &entry.definition;
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let (mut queue_manager, [mut host, mut port, mut channel, mut ccdt]) =
            (text(&it.queue_manager), [const { String::new() }; 4]);
        let connection = match &it.way {
            Way::Local(name) => {
                queue_manager.clone_from(name);
                "SERVER"
            }
            Way::Folder(_) => "SERVER",
            Way::Hosts(addresses) => {
                (host, port) = match &addresses[..] {
                    [only] => (only.host.clone(), only.port.to_string()),
                    _ => (it.way.to_string(), String::new()),
                };
                channel = it.channel.clone().unwrap_or(DEFAULT_CHANNEL.into());
                "CLIENT"
            }
            Way::Table(table) => {
                ccdt = match table {
                    Some(Location::File(path)) => {
                        url::Url::from_file_path(path).map(String::from).unwrap_or_default()
                    }
                    // This form has no password.
                    Some(location) => location.to_string(),
                    None => String::new(),
                };
                "CCDT"
            }
        };
        let reconnect = RECONNECT_OPTIONS
            .iter()
            .find(|(_, option)| *option == it.reconnect)
            .map_or("", |it| it.0);
        let usual_cipher = it.tls.is_on().then(|| "ANY_TLS12_OR_HIGHER".to_owned());
        let properties = [
            ("connection", connection.to_owned()),
            ("destinationQueueManagerName", queue_manager),
            ("queueManagerHostname", host),
            ("listenerPortNumber", port),
            ("channelName", channel),
            ("CCDTUrl", ccdt),
            (
                "securityIdentity",
                text(&it.identity.security_identity.clone().or(it.identity.password_alias.clone())),
            ),
            ("useSSL", it.tls.is_on().to_string()),
            ("SSLPeerName", text(&it.tls.peer_name)),
            ("SSLCipherSpec", text(&it.tls.cipher.clone().or(usual_cipher))),
            ("SSLCertificateLabel", text(&it.tls.certificate_label)),
            ("MQApplName", text(&it.application_name)),
            ("reconnectOption", reconnect.to_owned()),
        ];
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<policies>\n  <policy policyType=\"MQEndpoint\" \
             policyName=\"{}\" policyTemplate=\"MQEndpoint\">\n",
            escape_xml(name)
        );
        for (name, value) in properties {
            _ = writeln!(xml, "    <{name}>{}</{name}>", escape_xml(&value));
        }
        let lost = entry
            .keys
            .iter()
            .filter(|key| !EXPORTED.contains(&key.as_str()) && *key != "password_alias");
        Ok((xml + "  </policy>\n</policies>\n", lost.cloned().collect()))
    }
}

/// For text between tags, or in either sort of quotes.
pub(crate) fn escape_xml(text: &str) -> String {
    let marks = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    marks.iter().fold(text.to_owned(), |text, (mark, escape)| text.replace(*mark, escape))
}
