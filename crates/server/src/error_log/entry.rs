//! One message of the error log, as a line of text or of JSON.

use std::{fmt::Display, process, thread};

use jiff::Timestamp;

use super::LogFormat;

/// A longer text is cut, so that a line always fits the smallest file.
const TEXT_BYTES_MAX: usize = 8 << 10;

pub(super) struct Entry<'a> {
    pub(super) time: Timestamp,
    /// Such as `AMQ9001I`.
    pub(super) id: &'a str,
    /// Free of control characters, whatever a peer managed to get into it.
    pub(super) text: String,
}

/// Who writes the log.
pub(super) struct Origin {
    pub(super) queue_manager: String,
    pub(super) host: String,
}

impl<'a> Entry<'a> {
    pub(super) fn new(id: &'a str, text: impl Display) -> Self {
        Self { time: Timestamp::now(), id, text: one_line(&text.to_string()) }
    }

    pub(super) fn number(&self) -> u16 {
        self.id.trim_matches(char::is_alphabetic).parse().unwrap_or_default()
    }

    pub(super) fn severity(&self) -> char {
        self.id.chars().next_back().unwrap_or('I')
    }

    pub(super) fn line(&self, format: LogFormat, origin: &Origin) -> String {
        let Self { time, id, text } = self;
        let message = if id.is_empty() { text.clone() } else { format!("{id}: {text}") };
        if format == LogFormat::Text {
            return format!("{time:.3} {message}\n");
        }
        let level = match self.severity() {
            'I' => "INFO",
            'W' => "WARNING",
            _ => "ERROR",
        };
        let object = serde_json::json!({
            "ibm_messageId": id,
            "ibm_arithInsert1": 0,
            "ibm_arithInsert2": 0,
            "ibm_datetime": format!("{time:.3}"),
            "ibm_serverName": origin.queue_manager,
            "type": "mq_log",
            "host": origin.host,
            "loglevel": level,
            "ibm_sequence": format!("{}_{:09}", time.as_second(), time.subsec_nanosecond()),
            "ibm_processId": process::id().to_string(),
            "ibm_threadId": thread::current().name().unwrap_or_default(),
            "ibm_version": env!("CARGO_PKG_VERSION"),
            "ibm_processName": "quaymaster",
            "ibm_userName": admin::ADMINISTRATOR,
            "ibm_installationName": "Quaymaster",
            "message": message,
        });
        format!("{object}\n")
    }
}

/// Text of bounded length, whatever characters a peer managed to get into it.
pub(crate) fn one_line(text: &str) -> String {
    let mut printable = String::new();
    for character in text.chars() {
        if printable.len() >= TEXT_BYTES_MAX {
            printable.push_str("...");
            break;
        } else if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}
