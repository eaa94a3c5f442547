//! MQPMO, and the records of a put to a distribution list.

use super::{ResponseRecord, variable::TailWriter};
use crate::{
    Id, Name, PutOptions,
    codec::{Error, Field, Reader, Writer},
    consts::*,
};

/// MQPMO: how to put a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PutMessageOptions {
    /// 1 to 3.
    pub version: i32,
    /// What to do.
    pub options: PutOptions,
    /// Unused.
    pub timeout: i32,
    /// The handle whose saved context is passed on.
    pub context: i32,
    /// Output: local queues reached.
    pub known_dest_count: i32,
    /// Output: remote queues reached.
    pub unknown_dest_count: i32,
    /// Output: queues not reached.
    pub invalid_dest_count: i32,
    /// Output: the queue that the name led to.
    pub resolved_q_name: Name,
    /// Output: its queue manager.
    pub resolved_q_mgr_name: Name,
    /// From version 2: the fields of a put record that are in use (`MQPMRF_*`).
    pub put_msg_rec_fields: i32,
    /// From version 2: values for each queue of a distribution list, or empty.
    pub put_records: Vec<PutRecord>,
    /// From version 2: the outcome for each of them, or empty if the caller does not want it.
    pub response_records: Vec<ResponseRecord>,
    /// From version 3. It has meaning only within the application's process.
    pub original_msg_handle: i64,
    /// From version 3. It has meaning only within the application's process.
    pub new_msg_handle: i64,
    /// From version 3: `MQACTP_*`.
    pub action: i32,
    /// From version 3: the highest level of subscription that a publication is for.
    pub pub_level: i32,
}

/// MQPMR: what differs in the message for one queue of a distribution list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PutRecord {
    /// The message id.
    pub msg_id: Id,
    /// The correlation id.
    pub correl_id: Id,
    /// The group id.
    pub group_id: Id,
    /// The feedback code.
    pub feedback: i32,
    /// The accounting token.
    pub accounting_token: [u8; 32],
}

macro_rules! record_layout {
    ($($bit:ident: $field:ident),+) => {
        impl PutRecord {
            fn size(fields: i32) -> usize {
                let record = Self::default();
                0 $(+ if fields & $bit != 0 { size_of_val(&record.$field) } else { 0 })+
            }

            fn read(fields: i32, reader: &mut Reader<'_>) -> Result<Self, Error> {
                let mut record = Self::default();
                $(if fields & $bit != 0 { record.$field = reader.read()?; })+
                Ok(record)
            }

            fn write(&self, fields: i32, writer: &mut Writer<'_>) {
                $(if fields & $bit != 0 { writer.write(&self.$field); })+
            }
        }
    };
}

record_layout! {
    MQPMRF_MSG_ID: msg_id,
    MQPMRF_CORREL_ID: correl_id,
    MQPMRF_GROUP_ID: group_id,
    MQPMRF_FEEDBACK: feedback,
    MQPMRF_ACCOUNTING_TOKEN: accounting_token
}

impl Field for PutMessageOptions {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let mut put = Self {
            version: reader.version("PMO ", MQPMO_VERSION_3)?,
            options: reader.read()?,
            timeout: reader.read()?,
            context: reader.read()?,
            known_dest_count: reader.read()?,
            unknown_dest_count: reader.read()?,
            invalid_dest_count: reader.read()?,
            resolved_q_name: reader.read()?,
            resolved_q_mgr_name: reader.read()?,
            ..Self::default()
        };
        if put.version < 2 {
            return Ok(put);
        }
        let count = reader.count("number of records")?;
        let fields = reader.read()?;
        let put_offset: i32 = reader.read()?;
        let response_offset: i32 = reader.read()?;
        let _pointers = reader.bytes(8)?;
        put.put_msg_rec_fields = fields;
        if put.version >= 3 {
            put.original_msg_handle = reader.read()?;
            put.new_msg_handle = reader.read()?;
            put.action = reader.read()?;
            put.pub_level = reader.read()?;
        }
        // Records without fields take no bytes, so nothing would bound their number.
        if put_offset != 0 && PutRecord::size(fields) > 0 {
            put.put_records =
                (0..count).map(|_| PutRecord::read(fields, reader)).collect::<Result<_, _>>()?;
        }
        if response_offset != 0 {
            put.response_records = reader.list(count)?;
        }
        Ok(put)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.version("PMO ", self.version);
        writer.write(&self.options);
        writer.write(&self.timeout);
        writer.write(&self.context);
        writer.write(&self.known_dest_count);
        writer.write(&self.unknown_dest_count);
        writer.write(&self.invalid_dest_count);
        writer.write(&self.resolved_q_name);
        writer.write(&self.resolved_q_mgr_name);
        if self.version < 2 {
            return;
        }
        let fields = self.put_msg_rec_fields;
        let mut tail = TailWriter::new(if self.version == 2 { 152 } else { 176 });
        writer.count(self.put_records.len().max(self.response_records.len()));
        writer.write(&fields);
        tail.records(self.put_records.len() * PutRecord::size(fields), writer);
        tail.records(self.response_records.len() * ResponseRecord::BYTES, writer);
        writer.zeros(8);
        if self.version >= 3 {
            writer.write(&self.original_msg_handle);
            writer.write(&self.new_msg_handle);
            writer.write(&self.action);
            writer.write(&self.pub_level);
        }
        self.put_records.iter().for_each(|record| record.write(fields, writer));
        writer.list(&self.response_records);
    }
}

impl Default for PutMessageOptions {
    fn default() -> Self {
        Self {
            version: MQPMO_VERSION_1,
            options: PutOptions::empty(),
            timeout: -1,
            context: 0,
            known_dest_count: 0,
            unknown_dest_count: 0,
            invalid_dest_count: 0,
            resolved_q_name: Name::BLANK,
            resolved_q_mgr_name: Name::BLANK,
            put_msg_rec_fields: MQPMRF_NONE,
            put_records: Vec::new(),
            response_records: Vec::new(),
            original_msg_handle: 0,
            new_msg_handle: 0,
            action: MQACTP_NEW,
            pub_level: 9,
        }
    }
}
