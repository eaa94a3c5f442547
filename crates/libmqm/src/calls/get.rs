//! MQGET.

use client::raw::Handle;
use mqi::Reason;

use crate::{
    boundary::{
        Ptr, Structure,
        layouts::{MQGMO, MQMD},
    },
    connections,
    fault::{Outcome, ensure},
    reception::Reception,
};

pub(crate) fn get(
    hconn: i32,
    hobj: i32,
    md: Ptr,
    gmo: Ptr,
    room: i32,
    buffer: Ptr,
    length: Ptr<i32>,
) -> Outcome {
    connections::with(hconn, |connection| {
        let md = Structure::<MQMD>::optional(md)?;
        let mut gmo = Structure::<MQGMO>::read(gmo)?;
        let buffer = buffer.buffer(room, Reason::BUFFER_LENGTH_ERROR, Reason::BUFFER_ERROR)?;
        let length = length.required(Reason::DATA_LENGTH_ERROR)?;
        let reception = Reception::new(connection, md.as_deref(), &gmo, buffer.len())?;
        ensure(md.is_some() || reception.needs_no_descriptor(), Reason::MD_ERROR)?;

        let (got, status) = reception.get(connection, Handle(hobj))?;
        buffer.write(&got.data);
        length.write(got.message_length as i32);
        gmo.update(&got.options);
        gmo.store();
        if let Some(mut md) = md {
            md.update(&got.descriptor);
            md.store();
        }
        Ok(status)
    })
}
