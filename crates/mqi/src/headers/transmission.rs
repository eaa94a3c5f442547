//! MQXQH, which says where a message on a transmission queue is going.

use bytes::Bytes;

use super::{Chain, Content, Kind, add_extension, joined, take_extension};
use crate::{
    Descriptor, Name, Reason,
    codec::{self, Field, Reader, Writer},
    consts::*,
};

/// MQXQH.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransmissionHeader {
    /// The queue that the message is for.
    pub remote_q_name: Name,
    /// The queue manager of that queue.
    pub remote_q_mgr_name: Name,
    /// The message's own descriptor.
    pub descriptor: Descriptor,
}

impl Field for TransmissionHeader {
    fn read(reader: &mut Reader<'_>) -> Result<Self, codec::Error> {
        reader.version(MQXQH_STRUC_ID, MQXQH_VERSION_1)?;
        let (remote_q_name, remote_q_mgr_name) = (reader.read()?, reader.read()?);
        Ok(Self { remote_q_name, remote_q_mgr_name, descriptor: Descriptor::read(reader)?.0 })
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.version(MQXQH_STRUC_ID, MQXQH_VERSION_1);
        writer.list(&[self.remote_q_name, self.remote_q_mgr_name]);
        self.descriptor.write(MQMD_VERSION_1, writer);
    }
}

impl TransmissionHeader {
    /// Its size.
    pub const BYTES: usize = 428;

    /// What a descriptor must say of the bytes from [`prepend`](Self::prepend).
    pub const CONTENT: Content = Content::native(MQFMT_XMIT_Q_HEADER);

    /// Puts the header in front of a message's data, with an MQMDE after it if that is needed.
    pub fn prepend(mut self, data: Bytes) -> Bytes {
        let data = add_extension(&mut self.descriptor, data);
        joined(&self, Self::BYTES, &data)
    }

    /// Undoes [`prepend`](Self::prepend), for data that is described by `content`.
    pub fn take(content: Content, data: &Bytes) -> Result<(Self, Bytes), Reason> {
        let mut outer = Descriptor::default();
        content.describe(&mut outer);
        let first = Chain::new(&outer, data).next();
        let header =
            first.filter(|first| first.kind == Kind::Transmission).ok_or(Reason::XQH_ERROR)?;
        let bytes = &mut Reader::new(header.bytes, header.form);
        let mut fields: Self = bytes.read().map_err(|_| Reason::XQH_ERROR)?;
        header.next.describe(&mut fields.descriptor);
        let rest = data.slice(Self::BYTES..);
        let rest = take_extension(&mut fields.descriptor, rest.clone()).unwrap_or(rest);
        Ok((fields, rest))
    }
}
