//! Prints decoded messages, as JSON or for reading. Neither form has a control character in it.

use std::{
    fmt::Write as _,
    io::{self, Write},
};

use inspection::{body::Body, decode::decode};
use mqi::{Descriptor, charset::Charset};
use serde_json::Value;

use crate::terminal::Printable;

const DUMP_WIDTH: usize = 16;

/// Prints a message in full. `number` is its place among those chosen.
pub(crate) fn print(
    number: u64,
    descriptor: &Descriptor,
    data: &[u8],
    json: bool,
) -> io::Result<()> {
    let mut decoded = decode(descriptor, data);
    if json {
        decoded["number"] = number.into();
        return print_json(&decoded);
    }
    let mut text = format!("Message {number}\n");
    section(&mut text, "Descriptor", &decoded["descriptor"]);
    for header in decoded["headers"].as_array().into_iter().flatten() {
        section(&mut text, "Header", header);
    }
    section(&mut text, "Properties", &decoded["properties"]);
    let body = Body::after_headers(descriptor, data);
    let (length, content) = (body.bytes.len(), body.content);
    _ = writeln!(
        text,
        "  Body: {length} bytes, format '{}', CCSID {}",
        content.format, content.ccsid
    );
    match decoded["body"]["Text"].as_str() {
        Some(body) => body.lines().for_each(|line| _ = writeln!(text, "    {line}")),
        None => dump(&mut text, body.bytes, Charset::new(content.ccsid)),
    }
    writeln!(io::stdout(), "{}", Printable(text.as_bytes()))
}

/// Prints one line. JSON allows the control characters from DEL on as they are, but terminals
/// obey them.
pub(crate) fn print_json(value: &Value) -> io::Result<()> {
    let mut line = String::new();
    for character in value.to_string().chars() {
        match character.is_control() {
            true => _ = write!(line, "\\u{:04x}", u32::from(character)),
            false => line.push(character),
        }
    }
    writeln!(io::stdout(), "{line}")
}

/// Fields that are blank, or ids that are all zeros, are left out.
fn section(text: &mut String, title: &str, fields: &Value) {
    let Some(fields) = fields.as_object().filter(|fields| !fields.is_empty()) else { return };
    _ = writeln!(text, "  {title}");
    let is_unset =
        |value: &str| value.is_empty() || (value.len() >= 48 && value.bytes().all(|b| b == b'0'));
    for (name, value) in fields {
        let value = match value.as_str() {
            Some(value) if title != "Properties" && is_unset(value) => continue,
            Some(value) => value.replace('\n', "\\n"),
            None => value.to_string(),
        };
        _ = writeln!(text, "    {name:<18} {value}");
    }
}

/// Hex, beside the characters that the bytes are in the message's character set.
fn dump(text: &mut String, bytes: &[u8], charset: Option<Charset>) {
    for (row, bytes) in bytes.chunks(DUMP_WIDTH).enumerate() {
        let pairs: Vec<_> = bytes.chunks(2).map(hex::encode_upper).collect();
        let mut characters = bytes.to_vec();
        charset.inspect(|charset| charset.decode(&mut characters));
        let (offset, pairs) = (row * DUMP_WIDTH, pairs.join(" "));
        _ = writeln!(text, "    {offset:08X}  {pairs:<39}  {}", dotted(&characters));
    }
}

/// Printable ASCII, with a dot for any other byte.
pub(crate) fn dotted(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' }).collect()
}
