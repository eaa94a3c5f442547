//! The fields of a descriptor, by the names that a flow reads and sets them with.

use mqi::{Chars, Descriptor, Id, consts::*, properties::bytes_from_hex};

use super::passage::Passage;
use crate::file::{advice, check_object_name};

const TYPES: [(&str, i32); 4] = [
    ("datagram", MQMT_DATAGRAM),
    ("request", MQMT_REQUEST),
    ("reply", MQMT_REPLY),
    ("report", MQMT_REPORT),
];

pub(super) type Getter = fn(&Descriptor) -> String;
pub(super) type Setter = fn(&mut Passage, &str) -> Result<(), String>;

const GETTERS: [(&str, Getter); 15] = [
    ("msg_id", |it| hex::encode(it.msg_id.0)),
    ("correl_id", |it| hex::encode(it.correl_id.0)),
    ("group_id", |it| hex::encode(it.group_id.0)),
    ("type", |it| {
        let known = TYPES.iter().find(|(_, number)| *number == it.msg_type);
        known.map_or_else(|| it.msg_type.to_string(), |(name, _)| (*name).to_owned())
    }),
    ("priority", |it| it.priority.to_string()),
    ("persistent", |it| it.is_persistent().to_string()),
    ("feedback", |it| it.feedback.to_string()),
    ("backout_count", |it| it.backout_count.to_string()),
    ("sequence_number", |it| it.msg_seq_number.to_string()),
    ("reply_to", |it| it.reply_to_q.to_string()),
    ("reply_to_queue_manager", |it| it.reply_to_q_mgr.to_string()),
    ("user", |it| it.user_identifier.to_string()),
    ("application", |it| it.put_appl_name.to_string()),
    ("put_date", |it| it.put_date.to_string()),
    ("put_time", |it| it.put_time.to_string()),
];

/// JMS believes its own folder before the descriptor, so each removes what that says of its field.
const SETTERS: [(&str, Setter); 10] = [
    ("msg_id", |it, text| id(text).map(|id| it.message.descriptor.msg_id = id)),
    ("correl_id", |it, text| id(text).map(|id| edit(it, "jms.Cid").correl_id = id)),
    ("type", |it, text| {
        let known = TYPES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        it.message.descriptor.msg_type = known.ok_or("give datagram, request, reply or report")?.1;
        Ok(())
    }),
    ("priority", |it, text| {
        let priority = text.parse().ok().filter(|it| (0..=9).contains(it));
        edit(it, "jms.Pri").priority = priority.ok_or("give 0 to 9")?;
        Ok(())
    }),
    ("persistent", |it, text| {
        let is_persistent: bool = text.parse().map_err(|_| "give true or false")?;
        edit(it, "jms.Dlv").persistence =
            if is_persistent { MQPER_PERSISTENT } else { MQPER_NOT_PERSISTENT };
        it.is_persistence_set = true;
        Ok(())
    }),
    ("feedback", |it, text| {
        it.message.descriptor.feedback = text.parse().map_err(|_| "give a number")?;
        Ok(())
    }),
    ("expiry", |it, text| {
        let seconds = text.parse::<f64>().ok().filter(|it| (0.0..=99_999_999.0).contains(it));
        let tenths = (10.0 * seconds.ok_or("give seconds, or 0 for never")?).ceil() as i32;
        edit(it, "jms.Exp").expiry = if tenths == 0 { MQEI_UNLIMITED } else { tenths };
        Ok(())
    }),
    ("reply_to", |it, text| name(text).map(|name| edit(it, "jms.Rto").reply_to_q = name)),
    ("reply_to_queue_manager", |it, text| {
        name(text).map(|name| edit(it, "jms.Rto").reply_to_q_mgr = name)
    }),
    ("format", |it, text| name(text).map(|format| it.set_format(format))),
];

pub(super) fn getter(name: &str) -> Result<Getter, String> {
    find(&GETTERS, name)
}

pub(super) fn setter(name: &str) -> Result<Setter, String> {
    find(&SETTERS, name)
}

fn find<T: Copy>(fields: &[(&str, T)], name: &str) -> Result<T, String> {
    let found = fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, field)| *field).ok_or_else(|| {
        format!("there is no such header as {name}. {}", advice(name, fields.iter().map(|it| it.0)))
    })
}

fn edit<'a>(passage: &'a mut Passage, rival: &str) -> &'a mut Descriptor {
    passage.message.remove_property(rival);
    &mut passage.message.descriptor
}

/// 48 hex digits, with or without JMS's `ID:`, or else text that zeros fill out.
pub(super) fn id(text: &str) -> Result<Id, String> {
    let digits = bytes_from_hex(text.strip_prefix("ID:").unwrap_or(text));
    let bytes = digits.as_deref().filter(|bytes| bytes.len() == 24).unwrap_or(text.as_bytes());
    let mut id = Id::NONE;
    let start =
        id.0.get_mut(..bytes.len()).ok_or("an id is 48 hex digits, or up to 24 bytes of text")?;
    start.copy_from_slice(bytes);
    Ok(id)
}

/// It may be blank.
pub(super) fn name<const N: usize>(text: &str) -> Result<Chars<N>, String> {
    if text.is_empty() { Ok(()) } else { check_object_name(text, N) }.map(|()| Chars::new(text))
}
