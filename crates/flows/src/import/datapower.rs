//! The `mq-qm` and `idg-mq-qm` objects of a DataPower configuration file.

use super::Imported;
use crate::{
    Severity::{Error, Warning},
    file::tree::{Entries, Value},
};

#[derive(Clone, Copy)]
enum Form {
    Text,
    Number,
    Switch,
}

/// Each command, with the key that it becomes.
const COMMANDS: [(&str, &str, Form); 43] = [
    ("admin-state", "enabled", Form::Switch),
    ("summary", "summary", Form::Text),
    ("hostname", "host", Form::Text),
    ("queue-manager", "queue_manager", Form::Text),
    ("channel-name", "channel", Form::Text),
    ("heartbeat", "heartbeat", Form::Number),
    ("username", "username", Form::Text),
    ("alternate-user", "alternate_user", Form::Switch),
    ("maximum-message-size", "maximum_message_size", Form::Number),
    ("cache-timeout", "cache_timeout", Form::Number),
    ("ffst-size", "ffst_size", Form::Number),
    ("ffst-rotate", "ffst_rotations", Form::Number),
    ("error-log-size", "error_log_size", Form::Number),
    ("error-log-rotate", "error_log_rotations", Form::Number),
    ("compatibility-mode", "compatibility_mode", Form::Switch),
    ("units-of-work", "units_of_work", Form::Number),
    ("automatic-backout", "automatic_backout", Form::Switch),
    ("backout-threshold", "backout_threshold", Form::Number),
    ("backout-queue", "backout_queue", Form::Text),
    ("total-connection-limit", "total_connection_limit", Form::Number),
    ("initial-connections", "initial_connections", Form::Number),
    ("local-address", "local_address", Form::Text),
    ("auto-retry", "auto_retry", Form::Switch),
    ("retry-interval", "retry_interval", Form::Number),
    ("retry-attempts", "retry_attempts", Form::Number),
    ("long-retry-interval", "long_retry_interval", Form::Number),
    ("reporting-interval", "reporting_interval", Form::Number),
    ("sharing-conversations", "sharing_conversations", Form::Number),
    ("share-single-conversation", "share_single_conversation", Form::Switch),
    ("ssl-key", "key_store", Form::Text),
    ("ssl-cipher", "cipher", Form::Text),
    ("ssl-cert-label", "certificate_label", Form::Text),
    ("permit-ssl-v3", "permit_ssl_v3", Form::Switch),
    ("permit-insecure-servers", "permit_insecure_servers", Form::Switch),
    ("outbound-sni", "outbound_sni", Form::Text),
    ("ocsp-check-extensions", "ocsp_check_extensions", Form::Switch),
    ("ocsp-authentication", "ocsp_authentication", Form::Text),
    ("cdp-check-extensions", "cdp_check_extensions", Form::Switch),
    ("client-revocation-checks", "client_revocation_checks", Form::Text),
    ("ccsid", "ccsid", Form::Number),
    ("convert", "convert", Form::Switch),
    ("mqcsp-userid", "user", Form::Text),
    ("mqcsp-password-alias", "password_alias", Form::Text),
];

/// Objects that use a queue manager, and that a flow replaces.
const HANDLERS: [&str; 6] = [
    "source-mq",
    "source-idg-mq",
    "source-mqfte",
    "source-idg-mqmft",
    "mq-qm-group",
    "idg-mq-qm-group",
];

/// One line: `[no] word [value]`.
struct Command<'a> {
    line: usize,
    is_negated: bool,
    word: String,
    value: &'a str,
}

pub(super) fn read(text: &str, imported: &mut Imported) {
    let mut commands = (1..)
        .zip(text.split('\n').flat_map(|it| it.trim_end_matches('\r').split('\r')))
        .filter_map(Command::parse);
    while let Some(Command { line, word, value: name, is_negated }) = commands.next() {
        if HANDLERS.contains(&word.as_str()) {
            imported.note(
                line,
                Warning,
                format_args!(
                    "{word} {name} is not carried over. Write a flow, or a list of hosts, for it"
                ),
            );
        }
        if is_negated || !matches!(word.as_str(), "mq-qm" | "idg-mq-qm") {
            continue;
        }
        let (mut table, place) = (Entries::default(), imported.start.at_line(line));
        if word == "mq-qm" {
            table.set("sharing_conversations", &place, Value::Integer(0));
            table.set("share_single_conversation", &place, Value::Flag(false));
        }
        let mut is_ended = false;
        for command in commands.by_ref() {
            is_ended = command.word == "exit";
            if is_ended {
                break;
            }
            command.translate(&mut table, imported);
        }
        if !is_ended {
            imported.note(
                line,
                Error,
                format_args!("{name} has no exit, so the file may be cut short"),
            );
        }
        // A later block for the same object changes it.
        match imported.endpoints.iter_mut().find(|(earlier, ..)| earlier == name) {
            Some((.., earlier)) => {
                let changes = table.entries.into_iter().filter(|(_, node)| node.place.line != line);
                changes.for_each(|(key, node)| earlier.set(&key, &node.place, node.value));
            }
            None => imported.endpoints.push((name.to_owned(), place, table)),
        }
    }
}

impl<'a> Command<'a> {
    fn parse((line, text): (usize, &'a str)) -> Option<Self> {
        let split = |text: &'a str| {
            text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""))
        };
        let (first, rest) = split(text);
        let is_negated = first.eq_ignore_ascii_case("no");
        let (word, value) = if is_negated { split(rest) } else { (first, rest) };
        let value = value.trim();
        let value = value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value);
        let word = word.trim_end_matches(';').to_ascii_lowercase();
        (!word.is_empty() && !word.starts_with(['#', '%'])).then_some(Self {
            line,
            is_negated,
            word,
            value,
        })
    }

    fn translate(&self, table: &mut Entries, imported: &mut Imported) {
        let Self { line, is_negated, word, value } = self;
        let place = imported.start.at_line(*line);
        let is_unset = *is_negated
            || value.is_empty()
            || (word == "ssl-cipher" && value.eq_ignore_ascii_case("none"));
        // The endpoint must not connect in clear for want of what is lost.
        if matches!(word.as_str(), "ssl" | "ssl-client" | "ssl-key") && !is_unset {
            if table.find("cipher").is_none() {
                table.set("cipher", &place, Value::Text("ANY_TLS12_OR_HIGHER".into()));
            }
            let text = format_args!(
                "{word} {value} is not carried over. Give the endpoint a key_store in PEM or PKCS#12"
            );
            return imported.note(*line, Warning, text);
        }
        let Some(&(_, key, form)) = COMMANDS.iter().find(|(known, ..)| known == word) else {
            if !is_negated && word != "reset" {
                imported.note(*line, Warning, format_args!("{word} is not carried over"));
            }
            return;
        };
        let text = || Value::Text(value.replace("\\\"", "\""));
        let value = match (form, value.to_ascii_lowercase().as_str()) {
            (Form::Switch, "" | "on" | "enabled" | "true") => Value::Flag(!is_negated),
            (Form::Switch, "off" | "disabled" | "false") => Value::Flag(false),
            _ if is_unset => return,
            (Form::Number, digits) => digits.parse().map_or_else(|_| text(), Value::Integer),
            (Form::Text | Form::Switch, _) => text(),
        };
        table.set(key, &place, value);
    }
}
