//! MQPUT and MQGET.

use bytes::Bytes;
use mqi::{
    Descriptor, GetMessageOptions, PutMessageOptions,
    codec::{Error, Reader, Writer},
    consts::MQMD_VERSION_2,
};

use super::Direction;

/// The arguments of MQPUT, which MQPUT1 and the private put share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Put {
    /// 1 or 2.
    pub descriptor_version: i32,
    /// The message's descriptor.
    pub descriptor: Descriptor,
    /// How to put it.
    pub options: PutMessageOptions,
    /// The length that `data` had in the call. The reply repeats it, so the data can be taken.
    pub data_length: usize,
    /// Only in the call.
    pub data: Bytes,
}

impl Put {
    /// A put of `data` with a descriptor of version 2.
    pub fn new(descriptor: Descriptor, options: PutMessageOptions, data: Bytes) -> Self {
        let data_length = data.len();
        Self { descriptor_version: MQMD_VERSION_2, descriptor, options, data_length, data }
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut put = Self::read_structures(reader)?;
        put.data_length = reader.count("data length")?;
        Ok(put)
    }

    pub(super) fn read_structures(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let (descriptor, descriptor_version) = Descriptor::read(reader)?;
        let options = reader.read()?;
        Ok(Self { descriptor_version, descriptor, options, data_length: 0, data: Bytes::new() })
    }

    pub(super) fn write(&self, writer: &mut Writer<'_>, direction: Direction) {
        self.write_structures(writer);
        writer.count(match direction {
            Direction::Call => self.data.len(),
            Direction::Reply => self.data_length,
        });
    }

    pub(super) fn write_structures(&self, writer: &mut Writer<'_>) {
        self.descriptor.write(self.descriptor_version, writer);
        writer.write(&self.options);
    }
}

/// The arguments of MQGET.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Get {
    /// 1 or 2.
    pub descriptor_version: i32,
    /// What to match, and in the reply the message's descriptor.
    pub descriptor: Descriptor,
    /// How to get it.
    pub options: GetMessageOptions,
    /// Only in the call: the most data to return.
    pub buffer_length: usize,
    /// Only in the reply: the full length of the message; 0 if there is none.
    pub message_length: usize,
    /// Only in the reply: the data, cut to the buffer's length.
    pub data: Bytes,
}

impl Get {
    /// A get with a descriptor of version 2.
    pub fn new(descriptor: Descriptor, options: GetMessageOptions, buffer_length: usize) -> Self {
        let (descriptor_version, data) = (MQMD_VERSION_2, Bytes::new());
        Self { descriptor_version, descriptor, options, buffer_length, message_length: 0, data }
    }

    pub(super) fn read(reader: &mut Reader<'_>, direction: Direction) -> Result<Self, Error> {
        let (descriptor, descriptor_version) = Descriptor::read(reader)?;
        let options = reader.read()?;
        let (buffer_length, message_length) = match direction {
            Direction::Call => (reader.count("buffer length")?, 0),
            Direction::Reply => (0, reader.count("message length")?),
        };
        let data = Bytes::new();
        Ok(Self { descriptor_version, descriptor, options, buffer_length, message_length, data })
    }

    pub(super) fn write(&self, writer: &mut Writer<'_>, direction: Direction) {
        self.descriptor.write(self.descriptor_version, writer);
        writer.write(&self.options);
        writer.count(match direction {
            Direction::Call => self.buffer_length,
            Direction::Reply => self.message_length,
        });
    }
}
