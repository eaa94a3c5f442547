//! A message's descriptor and properties as HTTP headers, in both directions.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header::CONTENT_TYPE};
use bytes::Bytes;
use client::{Message, Outgoing, Property};
use mqi::{Id, Name, consts::*, properties::Value};
use objects::is_valid_name;

use super::Version;
use crate::error::{Error, Result};

pub(super) const MESSAGE_ID: &str = "ibm-mq-md-messageId";
const CORRELATION_ID: &str = "ibm-mq-md-correlationId";
const EXPIRY: &str = "ibm-mq-md-expiry";
const PERSISTENCE: &str = "ibm-mq-md-persistence";
const PRIORITY: &str = "ibm-mq-md-priority";
const REPLY_TO: &str = "ibm-mq-md-replyTo";
const PROPERTIES: &str = "ibm-mq-usr";

/// Beside `text/*`.
const TEXT_TYPES: [&str; 2] = ["application/json", "application/xml"];
const CORRELATION_TEXT_BYTES_MAX: usize = 256;

/// A correlation id, and from version 3 on, the application's own text for it.
pub(super) fn read_correlation(text: &str, version: Version) -> Result<(Id, Option<&str>)> {
    if version < Version(3) || text.starts_with("ID:") {
        return Ok((read_id(text)?, None));
    } else if !(1..=CORRELATION_TEXT_BYTES_MAX).contains(&text.len()) {
        return Err(Error::bad(format_args!(
            "a correlation id has 1 to {CORRELATION_TEXT_BYTES_MAX} bytes"
        )));
    }
    let mut id = Id::NONE;
    id.0.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
    Ok((id, Some(text)))
}

pub(super) fn read_id(text: &str) -> Result<Id> {
    let mut id = Id::NONE;
    let decoded = hex::decode_to_slice(text.strip_prefix("ID:").unwrap_or(text), &mut id.0);
    decoded
        .map(|()| id)
        .map_err(|_| Error::bad(format_args!("\"{text:.60}\" is not an id of 48 hex digits")))
}

pub(super) fn id_text(id: Id, version: Version) -> String {
    format!("{}{}", if version < Version(3) { "" } else { "ID:" }, hex::encode(id.0))
}

pub(super) fn correlation_text(message: &Message, version: Version) -> Option<String> {
    let own = message.property("jms.Cid").and_then(Value::into_text);
    let own = own.filter(|text| version >= Version(3) && !text.starts_with("ID:"));
    let id = message.descriptor.correl_id;
    own.map(String::from).or_else(|| (!id.is_none()).then(|| id_text(id, version)))
}

/// The message that a POST describes.
pub(super) fn outgoing(headers: &HeaderMap, body: Bytes, version: Version) -> Result<Outgoing> {
    let text = |value| header_text(value);
    let get = |name: &str| headers.get(name).map(text).transpose();
    let wrong = |name: &str, form: &str| Error::bad(format_args!("{name} must be {form}"));
    let is_text = is_text(get(CONTENT_TYPE.as_str())?.unwrap_or_default(), &body)?;
    let mut message = Outgoing::bytes(body);
    if is_text {
        message.descriptor = Outgoing::text("").descriptor;
    }
    let descriptor = &mut message.descriptor;
    descriptor.persistence = match get(PERSISTENCE)? {
        None => MQPER_PERSISTENCE_AS_Q_DEF,
        Some(word) if word.eq_ignore_ascii_case("persistent") => MQPER_PERSISTENT,
        Some(word) if word.eq_ignore_ascii_case("nonPersistent") => MQPER_NOT_PERSISTENT,
        Some(_) => return Err(wrong(PERSISTENCE, "persistent or nonPersistent")),
    };
    if let Some(life) = get(EXPIRY)?.filter(|word| !word.eq_ignore_ascii_case("unlimited")) {
        let life = life.parse::<u64>().ok().filter(|life| *life <= 99_999_999_900);
        let life =
            life.ok_or_else(|| wrong(EXPIRY, "unlimited, or milliseconds up to 99999999900"))?;
        // As in JMS, 0 is for ever.
        descriptor.expiry = if life == 0 { MQEI_UNLIMITED } else { life.div_ceil(100) as i32 };
    }
    if let Some(priority) =
        get(PRIORITY)?.filter(|word| !word.eq_ignore_ascii_case("asDestination"))
    {
        let priority = priority.parse().ok().filter(|priority| (0..=9).contains(priority));
        descriptor.priority =
            priority.ok_or_else(|| wrong(PRIORITY, "asDestination, or 0 to 9"))?;
    }
    if let Some(target) = get(REPLY_TO)? {
        let (queue, queue_manager) = target.split_once('@').unwrap_or((target, ""));
        let is_name = |name| is_valid_name(name, MQ_Q_NAME_LENGTH as usize);
        if !is_name(queue) || !queue_manager.is_empty() && !is_name(queue_manager) {
            return Err(wrong(REPLY_TO, "a queue's name, or queue@qmgr"));
        }
        (descriptor.reply_to_q, descriptor.reply_to_q_mgr) =
            (Name::new(queue), Name::new(queue_manager));
        descriptor.msg_type = MQMT_REQUEST;
    }

    let mut properties = Vec::new();
    if let Some((id, own)) =
        get(CORRELATION_ID)?.map(|it| read_correlation(it, version)).transpose()?
    {
        descriptor.correl_id = id;
        properties.extend(own.map(|text| ("jms.Cid".to_owned(), text.into())));
    }
    for line in headers.get_all(PROPERTIES) {
        properties.extend(
            read_properties(text(line)?)
                .map_err(|cause| Error::bad(format_args!("in {PROPERTIES}, {cause}")))?,
        );
    }
    if !properties.is_empty() {
        properties
            .push(("mcd.Msd".to_owned(), if is_text { "jms_text" } else { "jms_bytes" }.into()));
    }
    Ok(properties
        .into_iter()
        .fold(message, |message, (name, value)| message.property(&name, value)))
}

/// The headers that describe a message that was got.
pub(super) fn headers(message: &Message, version: Version) -> HeaderMap {
    let (descriptor, mut headers) = (&message.descriptor, HeaderMap::new());
    let mut set = |name: &str, value: String| append(&mut headers, name, &value);
    set(MESSAGE_ID, id_text(descriptor.msg_id, version));
    correlation_text(message, version).into_iter().for_each(|text| set(CORRELATION_ID, text));
    set(
        EXPIRY,
        if descriptor.expiry < 0 { "unlimited".into() } else { format!("{}00", descriptor.expiry) },
    );
    set(
        PERSISTENCE,
        if descriptor.is_persistent() { "persistent" } else { "nonPersistent" }.into(),
    );
    if !descriptor.reply_to_q.is_blank() {
        set(REPLY_TO, format!("{}@{}", descriptor.reply_to_q, descriptor.reply_to_q_mgr));
    }
    if version >= Version(3) {
        set(PRIORITY, descriptor.priority.to_string());
        let properties = message.properties();
        let own = properties
            .iter()
            .filter_map(|(name, value)| write_property(name.strip_prefix("usr.")?, value));
        let line = own.collect::<Vec<_>>().join(",");
        if !line.is_empty() {
            set(PROPERTIES, line);
        }
    }
    headers
}

/// Text from a message stays within its header.
pub(super) fn append(headers: &mut HeaderMap, name: &str, text: &str) {
    let name = axum::http::HeaderName::try_from(name).expect("our own names are valid");
    headers.extend(
        HeaderValue::try_from(text.replace(char::is_control, " ")).ok().map(|it| (name, it)),
    );
}

fn header_text(value: &HeaderValue) -> Result<&str> {
    str::from_utf8(value.as_bytes())
        .map(str::trim)
        .map_err(|_| Error::bad("a header is not in UTF-8"))
}

fn is_text(content_type: &str, body: &[u8]) -> Result<bool> {
    let content_type = content_type.to_ascii_lowercase().replace([' ', '"'], "");
    let mut parts = content_type.split(';');
    let kind = parts.next().unwrap_or_default();
    if !kind.starts_with("text/") && !TEXT_TYPES.contains(&kind) {
        return Ok(false);
    }
    let charset = parts.find_map(|part| part.strip_prefix("charset="));
    let is_labelled_well = charset.is_none_or(|name| ["utf-8", "utf8"].contains(&name))
        || body.is_ascii() && charset.is_some_and(|name| !name.starts_with("utf-"));
    if is_labelled_well && str::from_utf8(body).is_ok() {
        return Ok(true);
    }
    let action = "Send UTF-8, or send the bytes as application/octet-stream.";
    Err(Error::new(
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        "MQWB0107E",
        "The text is not in UTF-8.",
        action,
    ))
}

/// `name;value;type`, with commas between properties. A value may be in double quotes, inside which
/// a backslash makes the next character plain.
fn read_properties(line: &str) -> std::result::Result<Vec<(String, Property)>, String> {
    let (mut entries, mut characters) = (vec![vec![(String::new(), false)]], line.chars());
    while let Some(character) = characters.next() {
        let fields = entries.last_mut().expect("there is always one");
        let (field, is_quoted) = fields.last_mut().expect("there is always one");
        match character {
            ',' => entries.push(vec![Default::default()]),
            ';' => fields.push(Default::default()),
            '"' if field.trim().is_empty() && !*is_quoted => {
                (*field, *is_quoted) = (String::new(), true);
                loop {
                    match characters.next().ok_or("a closing quote is missing")? {
                        '"' => break,
                        '\\' => field.extend(characters.next()),
                        inner => field.push(inner),
                    }
                }
            }
            ' ' if *is_quoted => {}
            _ => field.push(character),
        }
    }
    let property = |fields: Vec<(String, bool)>| {
        let fields: Vec<_> =
            fields.iter().map(|(it, is_quoted)| if *is_quoted { it } else { it.trim() }).collect();
        let (name, value, kind) = match fields[..] {
            [name, value] => (name, value, "string"),
            [name, value, kind] => (name, value, kind),
            _ => return Err("each property is name;value;type".to_owned()),
        };
        let typed = typed(value, &kind.to_ascii_lowercase()).filter(|_| !name.contains('.'));
        typed.map(|value| (name.to_owned(), value)).ok_or_else(|| {
            format!(
                "\"{name:.60}\" must have no dot, and a value of its type: boolean, byte, short, \
                 integer, long, float, double or string"
            )
        })
    };
    entries.into_iter().map(property).collect()
}

fn typed(value: &str, kind: &str) -> Option<Property> {
    Some(match kind {
        "boolean" => value.to_ascii_lowercase().parse::<bool>().ok()?.into(),
        "byte" => value.parse::<i8>().ok()?.into(),
        "short" => value.parse::<i16>().ok()?.into(),
        "integer" => value.parse::<i32>().ok()?.into(),
        "long" => value.parse::<i64>().ok()?.into(),
        "float" => value.parse::<f32>().ok()?.into(),
        "double" => value.parse::<f64>().ok()?.into(),
        "string" => value.into(),
        _ => return None,
    })
}

fn write_property(name: &str, value: &Value<'_>) -> Option<String> {
    let (value, kind) = match value {
        Value::Boolean(truth) => (truth.to_string(), "boolean"),
        Value::Integer(number) => {
            (number.to_string(), if i32::try_from(*number).is_ok() { "integer" } else { "long" })
        }
        Value::Float(number) => (number.to_string(), "float"),
        Value::Double(number) => (number.to_string(), "double"),
        Value::Text(text) => {
            (format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")), "string")
        }
        Value::Null | Value::Bytes(_) => return None,
    };
    (!name.contains([',', ';', '"'])).then(|| format!("{name};{value};{kind}"))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_comes_back_from_a_header(text in r#"[a ,;"\\é]{0,12}"#) {
            let line = write_property("a", &Value::Text(text.as_str().into())).unwrap() + " , b; 5 ;BYTE";
            let expected = [("a".to_owned(), text.into()), ("b".to_owned(), 5_i8.into())];
            prop_assert_eq!(read_properties(&line).unwrap(), expected);
        }

        #[test]
        fn no_header_makes_the_reader_panic(line in r#"[a1 ,;"\\é]{0,20}"#) {
            prop_assert!(read_properties(&line).is_err() || line.contains(';'));
        }
    }
}
