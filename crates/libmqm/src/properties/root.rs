//! The fields of a descriptor as properties: `Root.MQMD.Priority` and the like.

use std::ops::Range;

use mqi::{
    Descriptor, Reason,
    codec::{Form, Reader, Writer},
    consts::*,
};

use super::value::Value;
use crate::{boundary::layouts::DESCRIPTOR_FIELDS, fault::ensure};

const LATIN_1: i32 = 819;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Field {
    kind: i32,
    place: Range<usize>,
}

/// The field that a property's name stands for, if any.
pub(crate) fn field(name: &str) -> Option<Field> {
    let name = name.strip_prefix("Root.MQMD.")?;
    let (_, c_type, place) = DESCRIPTOR_FIELDS.iter().find(|row| row.0 == name)?;
    let kind = match *c_type {
        "MQLONG" => MQTYPE_INT32,
        _ if c_type.starts_with("MQBYTE") => MQTYPE_BYTE_STRING,
        _ => MQTYPE_STRING,
    };
    Some(Field { kind, place: place.clone() })
}

impl Field {
    pub(crate) fn get(&self, descriptor: &Descriptor) -> Result<Value, Reason> {
        let bytes = bytes_of(descriptor)[self.place.clone()].to_vec();
        Value::decode(self.kind, bytes, LATIN_1, MQENC_NATIVE)
    }

    pub(crate) fn set(&self, descriptor: &mut Descriptor, value: &Value) -> Result<(), Reason> {
        ensure(value.kind() == self.kind, Reason::PROPERTY_TYPE_ERROR)?;
        let mut field = value.encode(LATIN_1, MQENC_NATIVE).ok_or(Reason::SOURCE_CCSID_ERROR)?;
        ensure(field.len() <= self.place.len(), Reason::BUFFER_LENGTH_ERROR)?;
        field.resize(self.place.len(), if self.kind == MQTYPE_STRING { b' ' } else { 0 });
        let mut bytes = bytes_of(descriptor);
        bytes[self.place.clone()].copy_from_slice(&field);
        let changed = Descriptor::read(&mut Reader::new(&bytes, Form::NATIVE));
        *descriptor = changed.map_err(|_| Reason::MD_ERROR)?.0;
        Ok(())
    }

    pub(crate) fn copy(&self, from: &Descriptor, to: &mut Descriptor) -> Result<(), Reason> {
        self.set(to, &self.get(from)?)
    }
}

fn bytes_of(descriptor: &Descriptor) -> Vec<u8> {
    let mut bytes = Vec::new();
    descriptor.write(MQMD_VERSION_2, &mut Writer::new(&mut bytes, Form::NATIVE));
    bytes
}
