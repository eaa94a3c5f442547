//! MQCRTMH and MQDLTMH, and MQBUFMH and MQMHBUF, which move properties to and from a buffer.

use bytes::Bytes;
use mqi::{
    MESSAGE_BYTES_MAX, Reason, Status,
    consts::*,
    properties::{self, View},
};

use super::properties::name_at;
use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQBMHO, MQCMHO, MQDMHO, MQMD, MQMHBO},
    },
    fault::{Outcome, ensure},
    properties::{folders, message::Message, names::Pattern, table, text::UTF_8},
};

pub(crate) fn create(hconn: i32, cmho: Ptr, hmsg: Ptr<i64>) -> Outcome {
    table::check_connection(hconn)?;
    let options = Structure::<MQCMHO>::read(cmho)?.Options;
    let known = [MQCMHO_DEFAULT_VALIDATION, MQCMHO_NO_VALIDATION, MQCMHO_VALIDATE];
    ensure(known.contains(&options), Reason::OPTIONS_ERROR)?;
    let mut message = Message::default();
    message.skips_validation = options == MQCMHO_NO_VALIDATION;
    hmsg.required(Reason::HMSG_ERROR)?.write(table::add(hconn, message));
    Ok(Status::OK)
}

pub(crate) fn delete(hconn: i32, hmsg: Ptr<i64>, dmho: Ptr) -> Outcome {
    let handle = hmsg.read().ok_or(Reason::HMSG_ERROR)?;
    table::find(hconn, handle)?;
    ensure(Structure::<MQDMHO>::read(dmho)?.Options == MQDMHO_NONE, Reason::OPTIONS_ERROR)?;
    table::remove(handle);
    hmsg.write(MQHM_UNUSABLE_HMSG.into());
    Ok(Status::OK)
}

pub(crate) fn from_buffer(
    hconn: i32,
    hmsg: i64,
    bmho: Ptr,
    md: Ptr,
    room: i32,
    buffer: Ptr,
    length: Ptr<i32>,
) -> Outcome {
    let message = table::find(hconn, hmsg)?;
    let options = Structure::<MQBMHO>::read(bmho)?.Options;
    ensure(options & !MQBMHO_DELETE_PROPERTIES == 0, Reason::OPTIONS_ERROR)?;
    let mut md = Structure::<MQMD>::read(md)?;
    let buffer = buffer.buffer(room, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?;
    ensure(buffer.len() <= MESSAGE_BYTES_MAX, Reason::BUFFER_LENGTH_ERROR)?;
    let length = length.required(Reason::DATA_LENGTH_ERROR)?;

    let (mut descriptor, mut data) = (md.load(), Bytes::from(buffer.read()));
    if descriptor.ccsid == MQCCSI_Q_MGR {
        descriptor.ccsid = UTF_8;
    }
    properties::check(&descriptor, &data)?;
    let found = folders::read(&descriptor, &data);
    if options == MQBMHO_DELETE_PROPERTIES {
        data = View::None.apply(&mut descriptor, data);
        buffer.write(&data);
        md.update(&descriptor);
        md.store();
    }
    length.write(data.len() as i32);
    let mut message = message.lock();
    let mut all = std::mem::take(&mut message.properties);
    all.retain(|old| found.iter().all(|new| new.name != old.name));
    all.extend(found);
    message.receive(&descriptor, all);
    Ok(Status::OK)
}

pub(crate) fn to_buffer(
    hconn: i32,
    hmsg: i64,
    mhbo: Ptr,
    name: Ptr,
    md: Ptr,
    room: i32,
    buffer: Ptr,
    length: Ptr<i32>,
) -> Outcome {
    let message = table::find(hconn, hmsg)?;
    let options = Structure::<MQMHBO>::read(mhbo)?.Options;
    let is_valid = options & !MQMHBO_DELETE_PROPERTIES == MQMHBO_PROPERTIES_IN_MQRFH2;
    ensure(is_valid, Reason::OPTIONS_ERROR)?;
    let pattern = Pattern::new(&name_at(name)?)?;
    let mut md = Structure::<MQMD>::read(md)?;
    let buffer = buffer.buffer(room, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?;
    length.required(Reason::DATA_LENGTH_ERROR)?.write(0);

    let mut message = message.lock();
    let mut chosen = message.properties.clone();
    chosen.retain(|property| pattern.matches(&property.name));
    ensure(!chosen.is_empty(), Reason::PROPERTY_NOT_AVAILABLE)?;
    let mut descriptor = md.load();
    let header = folders::add(&chosen, &mut descriptor, Bytes::new(), UTF_8);
    length.write(header.len() as i32);
    ensure(header.len() <= buffer.len(), Reason::PROPERTY_VALUE_TOO_BIG)?;
    buffer.write(&header);
    md.update(&descriptor);
    md.store();
    if options & MQMHBO_DELETE_PROPERTIES != 0 {
        message.delete_all(&pattern);
    }
    Ok(Status::OK)
}
