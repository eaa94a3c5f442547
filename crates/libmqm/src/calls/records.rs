//! The arrays of a distribution list: MQOR, MQPMR and MQRR.

use mqi::{
    ObjectRecord, PutRecord, Reason, ResponseRecord,
    codec::{Error, Form, Reader, Writer},
    consts::*,
};

use crate::{
    boundary::{Buffer, Ptr},
    fault::ensure,
};

const RECORDS_MAX: i32 = 65_536;
const OBJECT_BYTES: i32 = 96;
const RESPONSE_BYTES: i32 = 8;

/// The fields that a put record may have, in their order, with their sizes.
const PUT_FIELDS: [(i32, i32); 5] = [
    (MQPMRF_MSG_ID, 24),
    (MQPMRF_CORREL_ID, 24),
    (MQPMRF_GROUP_ID, 24),
    (MQPMRF_FEEDBACK, 4),
    (MQPMRF_ACCOUNTING_TOKEN, 32),
];

pub(super) fn objects(start: Ptr, count: i32) -> Result<Vec<ObjectRecord>, Reason> {
    let error = Reason::OBJECT_RECORDS_ERROR;
    let bytes = array(start, count, OBJECT_BYTES, error)?.read();
    let read: Vec<ObjectRecord> =
        Reader::new(&bytes, Form::NATIVE).list(count as usize).map_err(|_| error)?;
    let tidy = |record: ObjectRecord| ObjectRecord {
        object_name: record.object_name.normalized(),
        object_q_mgr_name: record.object_q_mgr_name.normalized(),
    };
    Ok(read.into_iter().map(tidy).collect())
}

/// Empty records to be filled in, or none if the application has no room for them.
pub(super) fn responses(start: Ptr, count: i32) -> Result<Vec<ResponseRecord>, Reason> {
    ensure((0..=RECORDS_MAX).contains(&count), Reason::RECS_PRESENT_ERROR)?;
    Ok(vec![ResponseRecord::default(); if start.is_null() { 0 } else { count as usize }])
}

pub(super) fn store_responses(start: Ptr, count: i32, records: &[ResponseRecord]) {
    if let Ok(array) = array(start, count, RESPONSE_BYTES, Reason::RESPONSE_RECORDS_ERROR) {
        let mut bytes = Vec::new();
        Writer::new(&mut bytes, Form::NATIVE).list(records);
        array.write(&bytes);
    }
}

macro_rules! put_records {
    ($($bit:ident: $field:ident),+) => {
        fn read_put(fields: i32, reader: &mut Reader<'_>) -> Result<PutRecord, Error> {
            let mut record = PutRecord::default();
            $(if fields & $bit != 0 { record.$field = reader.read()?; })+
            Ok(record)
        }

        fn write_put(fields: i32, record: &PutRecord, writer: &mut Writer<'_>) {
            $(if fields & $bit != 0 { writer.write(&record.$field); })+
        }
    };
}

put_records! {
    MQPMRF_MSG_ID: msg_id,
    MQPMRF_CORREL_ID: correl_id,
    MQPMRF_GROUP_ID: group_id,
    MQPMRF_FEEDBACK: feedback,
    MQPMRF_ACCOUNTING_TOKEN: accounting_token
}

pub(super) fn puts(start: Ptr, count: i32, fields: i32) -> Result<Vec<PutRecord>, Reason> {
    if fields == MQPMRF_NONE {
        return Ok(Vec::new());
    }
    let bytes = put_array(start, count, fields)?.read();
    let reader = &mut Reader::new(&bytes, Form::NATIVE);
    let records: Result<_, _> = (0..count).map(|_| read_put(fields, reader)).collect();
    records.map_err(|_| Reason::PUT_MSG_RECORDS_ERROR)
}

pub(super) fn store_puts(start: Ptr, count: i32, fields: i32, records: &[PutRecord]) {
    if let Ok(array) = put_array(start, count, fields) {
        let mut bytes = Vec::new();
        let writer = &mut Writer::new(&mut bytes, Form::NATIVE);
        records.iter().for_each(|record| write_put(fields, record, writer));
        array.write(&bytes);
    }
}

fn put_array(start: Ptr, count: i32, fields: i32) -> Result<Buffer, Reason> {
    let size = PUT_FIELDS.iter().filter(|(bit, _)| fields & bit != 0).map(|(_, size)| size).sum();
    array(start, count, size, Reason::PUT_MSG_RECORDS_ERROR)
}

fn array(start: Ptr, count: i32, record_bytes: i32, error: Reason) -> Result<Buffer, Reason> {
    ensure((0..=RECORDS_MAX).contains(&count), Reason::RECS_PRESENT_ERROR)?;
    start.buffer(count * record_bytes, error, error)
}
