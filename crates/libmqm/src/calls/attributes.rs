//! MQINQ and MQSET.

use client::raw::{Attributes, Handle};
use mqi::{MESSAGE_BYTES_MAX, Reason};

use crate::{
    boundary::{Buffer, Ptr},
    connections,
    fault::{Outcome, ensure},
};

const SELECTORS_MAX: usize = 256;

pub(crate) fn inquire(
    hconn: i32,
    hobj: i32,
    selector_count: i32,
    selectors: Ptr<i32>,
    integer_count: i32,
    integers: Ptr<i32>,
    text_length: i32,
    text: Ptr,
) -> Outcome {
    connections::with(hconn, |connection| {
        let (integers, text) = values(integer_count, integers, text_length, text)?;
        let mut attributes = request(selector_count, selectors, integers, text)?;
        let status = connection.client.inquire(Handle(hobj), &mut attributes)?;
        integers.write(&attributes.integers);
        text.write(&attributes.characters);
        Ok(status)
    })
}

pub(crate) fn set(
    hconn: i32,
    hobj: i32,
    selector_count: i32,
    selectors: Ptr<i32>,
    integer_count: i32,
    integers: Ptr<i32>,
    text_length: i32,
    text: Ptr,
) -> Outcome {
    connections::with(hconn, |connection| {
        let (integers, text) = values(integer_count, integers, text_length, text)?;
        let mut attributes = request(selector_count, selectors, integers, text)?;
        (attributes.integers, attributes.characters) = (integers.read(), text.read());
        Ok(connection.client.set(Handle(hobj), &attributes)?)
    })
}

fn values(
    integer_count: i32,
    integers: Ptr<i32>,
    text_length: i32,
    text: Ptr,
) -> Result<(Buffer<i32>, Buffer), Reason> {
    // Each selector has one integer at most, so the rest of a longer array is never used.
    let count = integer_count.min(SELECTORS_MAX as i32);
    let integers =
        integers.buffer(count, Reason::INT_ATTR_COUNT_ERROR, Reason::INT_ATTRS_ARRAY_ERROR)?;
    let text =
        text.buffer(text_length, Reason::CHAR_ATTR_LENGTH_ERROR, Reason::CHAR_ATTRS_ERROR)?;
    ensure(text.len() <= MESSAGE_BYTES_MAX, Reason::CHAR_ATTR_LENGTH_ERROR)?;
    Ok((integers, text))
}

fn request(
    count: i32,
    selectors: Ptr<i32>,
    integers: Buffer<i32>,
    text: Buffer,
) -> Result<Attributes, Reason> {
    let selectors =
        selectors.buffer(count, Reason::SELECTOR_COUNT_ERROR, Reason::SELECTOR_ERROR)?;
    ensure(selectors.len() <= SELECTORS_MAX, Reason::SELECTOR_LIMIT_EXCEEDED)?;
    Ok(Attributes {
        selectors: selectors.read(),
        integer_room: integers.len(),
        character_room: text.len(),
        ..Attributes::default()
    })
}
