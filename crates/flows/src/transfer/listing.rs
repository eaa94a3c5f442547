//! Queues as folders, and their messages as files.

use client::{Get, blocking::Connection};
use jiff::ZonedDateTime;
use mqi::{
    CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, VariableString,
    consts::*,
    pcf::{self, Parameter, Value},
};
use wildmatch::WildMatch;

use super::{
    label::{self, Label},
    names,
    template::{Facts, Template},
    trouble::remedy,
};
use crate::{
    Definitions, Host,
    endpoint::Cargo,
    file::{advice, check_object_name},
};

/// Queues whose names begin so are listed only if the filter does too.
const INTERNAL: [&str; 2] = ["SYSTEM.", "AMQ."];

/// One line of a listing.
#[derive(Debug, PartialEq, Eq)]
pub enum Listed {
    /// A queue that the endpoint's user can use.
    Folder {
        /// With `-` for each `/`.
        name: String,
        /// Whether files can be sent to it.
        may_put: bool,
        /// Whether files can be received from it.
        may_get: bool,
    },
    /// A message, or the group of a file that was split.
    File {
        /// `QUEUE\file`.
        path: String,
        /// The size of the whole file.
        bytes: u64,
    },
}

/// Lists the queues that a generic name such as `ABC*` selects, or the messages of `QUEUE` or
/// `QUEUE\file`, until `each` returns false. No message leaves its queue.
pub fn list(
    definitions: &Definitions,
    host: &Host,
    endpoint: &str,
    path: &str,
    each: &mut dyn FnMut(Listed) -> bool,
) -> Result<(), String> {
    let entry = definitions.endpoints.get(endpoint).ok_or_else(|| {
        let known = definitions.endpoints.keys().map(String::as_str);
        format!("no endpoint is named {endpoint:?}. {}", advice(endpoint, known))
    })?;
    let (queue, file) = split_path(path)?;
    let prefix = queue.strip_suffix('*');
    if prefix != Some("") {
        check_object_name(prefix.unwrap_or(&queue), 48)?;
    }
    let settings = entry.definition.settings(host, &definitions.runner.passwords, Cargo::Files)?;

    let connect = settings.application_name("quaymaster flows list").connect_blocking();
    let mut connection = connect.map_err(|error| error.explanation())?;
    let outcome = match prefix {
        Some(prefix) => list_queues(&mut connection, prefix, each),
        None => list_messages(&mut connection, &queue, file.unwrap_or("*"), each),
    };
    _ = connection.disconnect();
    outcome.map_err(|error| format!("{}{}", error.explanation(), remedy(error.reason())))
}

/// Splits `QUEUE\file`. No queue has a `-` in its name, so one stands for `/`.
pub(super) fn split_path(path: &str) -> Result<(String, Option<&str>), String> {
    let (queue, file) = path.split_once('\\').unwrap_or((path, ""));
    if queue.is_empty() || file.contains('\\') {
        return Err("a path is QUEUE or QUEUE\\file, with no \\ in front".into());
    }
    Ok((queue.replace('-', "/"), Some(file).filter(|file| !file.is_empty())))
}

fn list_queues(
    connection: &mut Connection,
    prefix: &str,
    each: &mut dyn FnMut(Listed) -> bool,
) -> Result<(), client::Error> {
    let (mut queues, mut refusal) = (Vec::new(), None);
    // To open a model queue would make a new one.
    for kind in [MQQT_LOCAL, MQQT_ALIAS, MQQT_REMOTE] {
        let parameters = vec![
            Parameter { id: MQCA_Q_NAME, value: Value::Text(format!("{prefix}*")) },
            Parameter { id: MQIA_Q_TYPE, value: Value::Int(kind) },
        ];
        let replies =
            match connection.command(&pcf::Message::command(MQCMD_INQUIRE_Q_NAMES, parameters)) {
                // The user may be allowed to see queues of another kind.
                Err(error) if error.reason() == Reason::NOT_AUTHORIZED => {
                    refusal = Some(error);
                    continue;
                }
                outcome => outcome?,
            };
        for reply in replies {
            if let Some(Value::Texts(names)) = reply.get(MQCACF_Q_NAMES) {
                queues.extend(names.iter().map(|name| name.trim_end().to_owned()));
            }
        }
    }
    if let Some(error) = refusal.filter(|_| queues.is_empty()) {
        return Err(error);
    }
    queues.retain(|name| INTERNAL.iter().all(|it| !name.starts_with(it) || prefix.starts_with(it)));
    queues.sort();
    for queue in queues {
        let may_put = can_open(connection, &queue, OpenOptions::OUTPUT)?;
        let may_get = can_open(connection, &queue, OpenOptions::INPUT_SHARED)?;
        let name = names::harmless(&queue);
        if (may_put || may_get) && !each(Listed::Folder { name, may_put, may_get }) {
            break;
        }
    }
    Ok(())
}

fn can_open(
    connection: &mut Connection,
    queue: &str,
    options: OpenOptions,
) -> Result<bool, client::Error> {
    match connection.open(queue, options) {
        Ok(queue) => connection.close(queue, CloseOptions::empty()).map(|()| true),
        Err(error) if error.is_connection_lost() => Err(error),
        Err(error) => Ok(error.reason() == Reason::OBJECT_IN_USE),
    }
}

fn list_messages(
    connection: &mut Connection,
    queue: &str,
    pattern: &str,
    each: &mut dyn FnMut(Listed) -> bool,
) -> Result<(), client::Error> {
    let opened = connection.open_object(files_of(queue), OpenOptions::BROWSE)?;
    let (pattern, template, now) =
        (WildMatch::new(pattern), Template::default(), ZonedDateTime::now());
    for message in connection.browse(&opened, Get::default()) {
        let message = &message?;
        let Label { name, bytes, .. } = Label::of(message);
        let name = name.unwrap_or_else(|| template.name(&Facts { now: &now, queue, message }));
        let name = names::harmless(&name);
        let bytes = bytes.and_then(|bytes| bytes.try_into().ok());
        let bytes = bytes.unwrap_or(label::content(message).0.len() as u64);
        let path = format!("{}\\{name}", names::harmless(queue));
        if pattern.matches(&name) && !each(Listed::File { path, bytes }) {
            break;
        }
    }
    Ok(())
}

/// A queue, seen as one message for each file.
pub(super) fn files_of(queue: &str) -> ObjectDescriptor {
    ObjectDescriptor {
        object_name: Name::new(queue),
        selection_string: VariableString::new(label::LAST_PARTS),
        ..ObjectDescriptor::default()
    }
}
