//! The message descriptor.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Chars, Format, Id, MessageFlags, Name, consts::*};

/// MQMD, with the fields of version 2. The version belongs to the call that carries it.
///
/// Stored messages hold this structure field by field, so its layout is part of the disk format.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Descriptor {
    /// The reports wanted (`MQRO_*`).
    pub report: i32,
    /// `MQMT_*`.
    pub msg_type: i32,
    /// Tenths of a second to live; -1 is unlimited.
    pub expiry: i32,
    /// In a report, what happened.
    pub feedback: i32,
    /// The encoding of numbers in the data.
    pub encoding: i32,
    /// The character set of the data.
    pub ccsid: i32,
    /// The format of the data.
    pub format: Format,
    /// 0 to 9; -1 is the queue's default.
    pub priority: i32,
    /// `MQPER_*`.
    pub persistence: i32,
    /// The message id.
    pub msg_id: Id,
    /// The correlation id.
    pub correl_id: Id,
    /// How often the message was got and backed out.
    pub backout_count: i32,
    /// Where replies and reports go.
    pub reply_to_q: Name,
    /// The queue manager of that queue.
    pub reply_to_q_mgr: Name,
    /// Identity context: the user.
    pub user_identifier: Chars<12>,
    /// Identity context: whom to charge.
    pub accounting_token: [u8; 32],
    /// Identity context: the application's own.
    pub appl_identity_data: Chars<32>,
    /// Origin context: `MQAT_*`.
    pub put_appl_type: i32,
    /// Origin context: the application.
    pub put_appl_name: Chars<28>,
    /// Origin context: `YYYYMMDD`, in UTC.
    pub put_date: Chars<8>,
    /// Origin context: `HHMMSSTH`, in UTC.
    pub put_time: Chars<8>,
    /// Origin context: the application's own.
    pub appl_origin_data: Chars<4>,
    /// The group that the message belongs to.
    pub group_id: Id,
    /// Its number in the group, from 1.
    pub msg_seq_number: i32,
    /// Where a segment starts in its logical message.
    pub offset: i32,
    /// See [`Descriptor::flags`].
    pub msg_flags: i32,
    /// In a report, the length of the original.
    pub original_length: i32,
}

impl Descriptor {
    /// The group and segment flags.
    pub fn flags(&self) -> MessageFlags {
        MessageFlags::from_bits_retain(self.msg_flags)
    }

    /// Whether the message survives a restart.
    pub fn is_persistent(&self) -> bool {
        self.persistence == MQPER_PERSISTENT
    }
}

/// IBM's initial values, `MQMD_DEFAULT`.
impl Default for Descriptor {
    fn default() -> Self {
        Self {
            report: MQRO_NONE,
            msg_type: MQMT_DATAGRAM,
            expiry: MQEI_UNLIMITED,
            feedback: MQFB_NONE,
            encoding: MQENC_NATIVE,
            ccsid: MQCCSI_Q_MGR,
            format: Format::BLANK,
            priority: MQPRI_PRIORITY_AS_Q_DEF,
            persistence: MQPER_PERSISTENCE_AS_Q_DEF,
            msg_id: Id::NONE,
            correl_id: Id::NONE,
            backout_count: 0,
            reply_to_q: Name::BLANK,
            reply_to_q_mgr: Name::BLANK,
            user_identifier: Chars::BLANK,
            accounting_token: [0; 32],
            appl_identity_data: Chars::BLANK,
            put_appl_type: MQAT_NO_CONTEXT,
            put_appl_name: Chars::BLANK,
            put_date: Chars::BLANK,
            put_time: Chars::BLANK,
            appl_origin_data: Chars::BLANK,
            group_id: Id::NONE,
            msg_seq_number: 1,
            offset: 0,
            msg_flags: MQMF_NONE,
            original_length: MQOL_UNDEFINED,
        }
    }
}
