//! MQTM, the message on an initiation queue, and MQTMC2, its form as a program's argument.

use bytes::Bytes;

use super::{Content, joined};
use crate::{
    Chars, Descriptor, Name, Reason,
    codec::{self, Form, Reader, Writer},
    consts::*,
    layout,
};

/// MQTM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TriggerMessage {
    /// Always 1.
    pub version: i32,
    /// The queue that was triggered.
    pub q_name: Name,
    /// Its process.
    pub process_name: Name,
    /// The queue's TRIGDATA.
    pub trigger_data: Chars<64>,
    /// The process's APPLTYPE.
    pub appl_type: i32,
    /// The process's APPLICID: what to run.
    pub appl_id: Chars<256>,
    /// The process's ENVRDATA.
    pub env_data: Chars<128>,
    /// The process's USERDATA.
    pub user_data: Chars<128>,
}

layout!(TriggerMessage = "TM  ", 1: [
    q_name, process_name, trigger_data, appl_type, appl_id, env_data, user_data,
]);

impl TriggerMessage {
    /// Its size.
    pub const BYTES: usize = 684;

    /// What the descriptor must say of the bytes from [`encode`](Self::encode).
    pub const CONTENT: Content = Content::native(MQFMT_TRIGGER);

    /// The data of the message.
    pub fn encode(&self) -> Bytes {
        joined(self, Self::BYTES, &[])
    }

    /// Reads a message from an initiation queue.
    pub fn decode(descriptor: &Descriptor, data: &[u8]) -> Result<Self, Reason> {
        let form = Content::of(descriptor).form(MQTM_STRUC_ID, data);
        let form = form.filter(|_| descriptor.format.normalized() == Self::CONTENT.format);
        form.and_then(|form| Reader::new(data, form).read().ok()).ok_or(Reason::TM_ERROR)
    }

    /// MQTMC2: 732 characters with no NUL among them. Its ApplType is blank.
    pub fn to_characters(&self, queue_manager: &Name) -> Vec<u8> {
        let mut characters = Vec::new();
        let writer = &mut Writer::new(&mut characters, Form::NATIVE);
        writer.text(MQTMC_STRUC_ID.as_bytes());
        writer.text(MQTMC_VERSION_2.as_bytes());
        writer.write(&self.q_name.normalized());
        writer.write(&self.process_name.normalized());
        writer.write(&self.trigger_data.normalized());
        writer.write(&Chars::<4>::BLANK);
        writer.write(&self.appl_id.normalized());
        writer.write(&self.env_data.normalized());
        writer.write(&self.user_data.normalized());
        writer.write(&queue_manager.normalized());
        characters
    }

    /// Reads an MQTMC2, and the name of the queue manager in it.
    pub fn from_characters(characters: &[u8]) -> Result<(Self, Name), Reason> {
        Self::read_characters(&mut Reader::new(characters, Form::NATIVE))
            .map_err(|_| Reason::TMC_ERROR)
    }

    fn read_characters(reader: &mut Reader<'_>) -> Result<(Self, Name), codec::Error> {
        reader.identifier(MQTMC_STRUC_ID)?;
        reader.identifier(MQTMC_VERSION_2)?;
        let message = Self {
            version: MQTM_VERSION_1,
            q_name: reader.read()?,
            process_name: reader.read()?,
            trigger_data: reader.read()?,
            appl_type: reader.bytes(4).map(|_blank| MQAT_NO_CONTEXT)?,
            appl_id: reader.read()?,
            env_data: reader.read()?,
            user_data: reader.read()?,
        };
        Ok((message, reader.read()?))
    }
}

impl Default for TriggerMessage {
    fn default() -> Self {
        Self {
            version: MQTM_VERSION_1,
            q_name: Name::BLANK,
            process_name: Name::BLANK,
            trigger_data: Chars::BLANK,
            appl_type: MQAT_NO_CONTEXT,
            appl_id: Chars::BLANK,
            env_data: Chars::BLANK,
            user_data: Chars::BLANK,
        }
    }
}
