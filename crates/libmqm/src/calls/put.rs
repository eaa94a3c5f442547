//! MQPUT and MQPUT1.

use client::raw::{Handle, Put};
use mqi::{
    MESSAGE_BYTES_MAX, PutMessageOptions, PutOptions, Reason, Status, consts::*, headers::Content,
};

use super::records;
use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQMD, MQOD, MQPMO},
    },
    connections::{self, Connection},
    fault::{Outcome, ensure},
    properties::{folders, outgoing::Outgoing},
};

pub(crate) fn put(hconn: i32, hobj: i32, md: Ptr, pmo: Ptr, length: i32, buffer: Ptr) -> Outcome {
    connections::with(hconn, |connection| {
        send(connection, md, pmo, length, buffer, |put| connection.client.put(Handle(hobj), put))
    })
}

pub(crate) fn put1(hconn: i32, od: Ptr, md: Ptr, pmo: Ptr, length: i32, buffer: Ptr) -> Outcome {
    connections::with(hconn, |connection| {
        let mut od = Structure::<MQOD>::read(od)?;
        let mut object = od.object()?;
        send(connection, md, pmo, length, buffer, |put| {
            let outcome = connection.client.put1(&mut object, put);
            od.answer(&object);
            outcome
        })
    })
}

fn send(
    connection: &Connection,
    md: Ptr,
    pmo: Ptr,
    length: i32,
    buffer: Ptr,
    call: impl FnOnce(&mut Put) -> Result<Status, client::Error>,
) -> Outcome {
    let md = Structure::<MQMD>::optional(md)?;
    let mut pmo = Structure::<MQPMO>::read(pmo)?;
    let buffer = buffer.buffer(length, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?;
    ensure(buffer.len() <= MESSAGE_BYTES_MAX, Reason::DATA_LENGTH_ERROR)?;
    let outgoing = Outgoing::new(connection.consumers.hconn, &pmo)?;

    let given = md.as_ref().filter(|_| pmo.Options & MQPMO_MD_FOR_OUTPUT_ONLY == 0);
    let version = given.map_or(MQMD_VERSION_2, |md| md.Version);
    let mut descriptor = outgoing.descriptor(given.map(|md| md.load()))?;
    let content = Content::of(&descriptor);
    let data = folders::add(
        &outgoing.properties(),
        &mut descriptor,
        buffer.read().into(),
        connection.ccsid,
    );
    let mut put = Put { descriptor_version: version, ..Put::new(descriptor, pmo.options()?, data) };

    let outcome = call(&mut put);
    pmo.answer(&put.options);
    let status = outcome?;
    content.describe(&mut put.descriptor);
    outgoing.sent(&put.descriptor);
    if let Some(mut md) = md {
        md.update(&put.descriptor);
        md.store();
    }
    Ok(status)
}

impl Structure<MQPMO> {
    fn options(&self) -> Result<PutMessageOptions, Reason> {
        let mut options = PutMessageOptions {
            put_records: records::puts(self.puts(), self.RecsPresent, self.PutMsgRecFields)?,
            response_records: records::responses(self.responses(), self.RecsPresent)?,
            ..self.load()
        };
        options.options -= PutOptions::MD_FOR_OUTPUT_ONLY;
        Ok(options)
    }

    fn answer(&mut self, options: &PutMessageOptions) {
        let count = self.RecsPresent;
        records::store_puts(self.puts(), count, self.PutMsgRecFields, &options.put_records);
        records::store_responses(self.responses(), count, &options.response_records);
        self.update(options);
        self.store();
    }

    fn puts(&self) -> Ptr {
        self.follow(self.PutMsgRecPtr, self.PutMsgRecOffset)
    }

    fn responses(&self) -> Ptr {
        self.follow(self.ResponseRecPtr, self.ResponseRecOffset)
    }
}
