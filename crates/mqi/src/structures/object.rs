//! MQOD, and the records of a distribution list.

use super::variable::{TailReader, TailWriter, VariableString};
use crate::{
    Chars, Name, Reason,
    codec::{Error, Field, Reader, Writer},
    consts::*,
    layout,
};

/// MQOD: the object to open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectDescriptor {
    /// 1 to 4.
    pub version: i32,
    /// `MQOT_*`.
    pub object_type: i32,
    /// The object. Opening a model queue replaces it with the name of the new queue.
    pub object_name: Name,
    /// Its queue manager; blank for the local one.
    pub object_q_mgr_name: Name,
    /// The pattern for the name of a queue made from a model.
    pub dynamic_q_name: Name,
    /// The user whose authority is checked, if the options ask for that.
    pub alternate_user_id: Chars<12>,
    /// From version 2: the queues of a distribution list.
    pub object_records: Vec<ObjectRecord>,
    /// From version 2: the outcome for each of them, or empty if the caller does not want it.
    pub response_records: Vec<ResponseRecord>,
    /// Output, from version 2: local queues opened.
    pub known_dest_count: i32,
    /// Output, from version 2: remote queues opened.
    pub unknown_dest_count: i32,
    /// Output, from version 2: queues that failed to open.
    pub invalid_dest_count: i32,
    /// From version 3: the security id of the alternate user.
    pub alternate_security_id: [u8; 40],
    /// Output, from version 3: the queue that the name led to.
    pub resolved_q_name: Name,
    /// Output, from version 3: its queue manager.
    pub resolved_q_mgr_name: Name,
    /// From version 4: the topic string.
    pub object_string: VariableString,
    /// From version 4: the selector.
    pub selection_string: VariableString,
    /// Output, from version 4: the full topic string.
    pub res_object_string: VariableString,
    /// Output, from version 4: the type of the object that the name led to.
    pub resolved_type: i32,
}

/// MQOR: one queue of a distribution list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ObjectRecord {
    /// The queue.
    pub object_name: Name,
    /// Its queue manager.
    pub object_q_mgr_name: Name,
}

layout!(ObjectRecord: [object_name, object_q_mgr_name]);

/// MQRR: the outcome for one queue of a distribution list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ResponseRecord {
    /// `MQCC_*`. In a request it is whatever the application's memory held.
    pub comp_code: i32,
    /// The reason code.
    pub reason: Reason,
}

layout!(ResponseRecord: [comp_code, reason]);

impl ObjectRecord {
    const BYTES: usize = 96;
}

impl ResponseRecord {
    pub(super) const BYTES: usize = 8;
}

impl ObjectDescriptor {
    fn fixed_bytes(version: i32) -> usize {
        match version {
            ..=1 => 168,
            2 => 200,
            3 => 336,
            _ => 400,
        }
    }
}

impl Field for ObjectDescriptor {
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let start = reader.clone();
        let mut object = Self {
            version: reader.version("OD  ", MQOD_VERSION_4)?,
            object_type: reader.read()?,
            object_name: reader.read()?,
            object_q_mgr_name: reader.read()?,
            dynamic_q_name: reader.read()?,
            alternate_user_id: reader.read()?,
            ..Self::default()
        };
        let mut tail = TailReader::new(start, Self::fixed_bytes(object.version));
        if object.version >= 2 {
            let count = reader.count("number of records")?;
            object.known_dest_count = reader.read()?;
            object.unknown_dest_count = reader.read()?;
            object.invalid_dest_count = reader.read()?;
            object.object_records = tail.records(reader.read()?, count)?;
            object.response_records = tail.records(reader.read()?, count)?;
            let _pointers = reader.bytes(8)?;
        }
        if object.version >= 3 {
            object.alternate_security_id = reader.read()?;
            object.resolved_q_name = reader.read()?;
            object.resolved_q_mgr_name = reader.read()?;
        }
        if object.version >= 4 {
            object.object_string = tail.string(reader)?;
            object.selection_string = tail.string(reader)?;
            object.res_object_string = tail.string(reader)?;
            object.resolved_type = reader.read()?;
        }
        *reader = tail.finish()?;
        Ok(object)
    }

    fn write(&self, writer: &mut Writer<'_>) {
        writer.version("OD  ", self.version);
        writer.write(&self.object_type);
        writer.write(&self.object_name);
        writer.write(&self.object_q_mgr_name);
        writer.write(&self.dynamic_q_name);
        writer.write(&self.alternate_user_id);
        if self.version < 2 {
            return;
        }
        let mut tail = TailWriter::new(Self::fixed_bytes(self.version));
        writer.count(self.object_records.len().max(self.response_records.len()));
        writer.write(&self.known_dest_count);
        writer.write(&self.unknown_dest_count);
        writer.write(&self.invalid_dest_count);
        tail.records(self.object_records.len() * ObjectRecord::BYTES, writer);
        tail.records(self.response_records.len() * ResponseRecord::BYTES, writer);
        writer.zeros(8);
        if self.version >= 3 {
            writer.write(&self.alternate_security_id);
            writer.write(&self.resolved_q_name);
            writer.write(&self.resolved_q_mgr_name);
        }
        if self.version >= 4 {
            tail.string(&self.object_string, writer);
            tail.string(&self.selection_string, writer);
            tail.string(&self.res_object_string, writer);
            writer.write(&self.resolved_type);
        }
        writer.list(&self.object_records);
        writer.list(&self.response_records);
        tail.finish(writer);
    }
}

impl Default for ObjectDescriptor {
    fn default() -> Self {
        Self {
            version: MQOD_VERSION_1,
            object_type: MQOT_Q,
            object_name: Name::BLANK,
            object_q_mgr_name: Name::BLANK,
            dynamic_q_name: const { Name::literal("AMQ.*") },
            alternate_user_id: Chars::BLANK,
            object_records: Vec::new(),
            response_records: Vec::new(),
            known_dest_count: 0,
            unknown_dest_count: 0,
            invalid_dest_count: 0,
            alternate_security_id: [0; 40],
            resolved_q_name: Name::BLANK,
            resolved_q_mgr_name: Name::BLANK,
            object_string: VariableString::default(),
            selection_string: VariableString::default(),
            res_object_string: VariableString::default(),
            resolved_type: MQOT_NONE,
        }
    }
}
