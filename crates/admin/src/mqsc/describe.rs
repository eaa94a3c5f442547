//! The answers that runmqsc prints. Scripts depend on the message ids and on the columns.

use hex::encode_upper as hex;
use mqi::consts::*;
use objects::{Access, Attribute, Value};

use super::{
    WARNING, in_doubt,
    print::{Quoting, setting},
};
use crate::{Outcome, Row, Subject};

const LEFT_COLUMN_WIDTH: usize = 40;
/// Two attributes share a line only if neither is wider than this.
const LEFT_WIDTH_MAX: usize = 37;
const RIGHT_WIDTH_MAX: usize = 36;

/// One text for each thing that the command acted on or found, with no final line break.
pub fn describe(outcome: &Outcome) -> Vec<String> {
    match outcome {
        Outcome::Done { message, warnings } => {
            vec![warnings.iter().fold(message.clone(), |text, warning| text + WARNING + warning)]
        }
        Outcome::Found { subject, rows } => rows.iter().map(|row| details(*subject, row)).collect(),
        Outcome::InDoubt(branches) => branches.iter().map(in_doubt::details).collect(),
    }
}

fn details(subject: Subject, row: &Row) -> String {
    let mut text = match subject {
        Subject::Objects(objects) => {
            format!("AMQ{}I: {} details.", objects.messages.details, objects.noun)
        }
        Subject::Status(inquiry) => inquiry.heading.to_owned(),
    };
    columns(&mut text, row);
    for handle in &row.handles {
        text.push('\n');
        columns(&mut text, handle);
    }
    text
}

fn columns(text: &mut String, row: &Row) {
    // Only PCF repeats a command's parameters.
    let shown = row.values.iter().filter(|(attribute, _)| attribute.access != Access::Parameter);
    let mut items = shown.map(|(attribute, value)| item(attribute, value)).peekable();
    while let Some(left) = items.next() {
        let fits = |right: &String| {
            left.chars().count() <= LEFT_WIDTH_MAX && right.chars().count() <= RIGHT_WIDTH_MAX
        };
        *text += &match items.next_if(fits) {
            Some(right) => format!("\n   {left:LEFT_COLUMN_WIDTH$}{right}"),
            None => format!("\n   {left}"),
        };
    }
}

fn item(attribute: &Attribute, value: &Value) -> String {
    match own_spelling(attribute, value) {
        Some(text) => format!("{}({text})", attribute.keyword),
        // A name that an application chose must not pass for lines of the answer.
        None => setting(attribute, value, Quoting::Plain).replace(['\r', '\n'], " "),
    }
}

/// A few values of status have spellings of their own.
pub(crate) fn own_spelling(attribute: &Attribute, value: &Value) -> Option<String> {
    Some(match (attribute.keyword, value) {
        ("CONN", Value::Bytes(id)) => hex(&id[id.len().saturating_sub(8)..]),
        ("QMURID", Value::Bytes(id)) => {
            let number = id.as_slice().try_into().map_or(0, u64::from_be_bytes);
            format!("{}.{}", number >> u32::BITS, number as u32)
        }
        ("URID" | "EXTURID", Value::Bytes(id)) => external_id(id),
        ("QTIME", Value::Ints(times)) if times.contains(&MQMON_NOT_AVAILABLE) => " , ".to_owned(),
        ("QTIME", Value::Ints(times)) => {
            times.iter().map(i32::to_string).collect::<Vec<_>>().join(", ")
        }
        ("UNCOM", Value::Int(count @ 1..)) => count.to_string(),
        ("SUBSTATE", Value::Int(MQCHSSTATE_OTHER)) => " ".to_owned(),
        _ => return None,
    })
}

fn external_id(id: &[u8]) -> String {
    let (format, parts) = id.split_at_checked(6).unwrap_or_default();
    let (global, branch) =
        parts.split_at_checked(format.get(4).map_or(0, |&n| n.into())).unwrap_or_default();
    let format = format.get(..4).unwrap_or_default();
    format!("XA_FORMATID[{}] XA_GTRID[{}] XA_BQUAL[{}]", hex(format), hex(global), hex(branch))
}
