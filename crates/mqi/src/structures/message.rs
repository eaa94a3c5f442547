//! The layout of MQMD, and MQGMO.

use crate::{
    Chars, Descriptor, GetOptions, MatchOptions, MessageFlags, Name, Token,
    codec::{Error, Reader, Writer},
    consts::*,
    layout,
};

macro_rules! descriptor_layout {
    ($($version:literal: [$($field:ident),+]),+) => {
        impl Descriptor {
            /// Reads an MQMD and its version. Fields that version 1 lacks keep their defaults.
            pub fn read(reader: &mut Reader<'_>) -> Result<(Self, i32), Error> {
                let version = reader.version("MD  ", MQMD_VERSION_2)?;
                let mut descriptor = Self::default();
                $(if version >= $version { $(descriptor.$field = reader.read()?;)+ })+
                Ok((descriptor, version))
            }

            /// Writes an MQMD of version 1 or 2.
            pub fn write(&self, version: i32, writer: &mut Writer<'_>) {
                writer.version("MD  ", version);
                $(if version >= $version { $(writer.write(&self.$field);)+ })+
            }
        }
    };
}

descriptor_layout! {
    1: [
        report, msg_type, expiry, feedback, encoding, ccsid, format, priority, persistence, msg_id,
        correl_id, backout_count, reply_to_q, reply_to_q_mgr, user_identifier, accounting_token,
        appl_identity_data, put_appl_type, put_appl_name, put_date, put_time, appl_origin_data
    ],
    2: [group_id, msg_seq_number, offset, msg_flags, original_length]
}

impl Descriptor {
    /// The size of an MQMD of version 1 or 2.
    pub const fn size(version: i32) -> usize {
        if version < MQMD_VERSION_2 { 324 } else { 364 }
    }
}

/// MQGMO: how to get a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GetMessageOptions {
    /// 1 to 4.
    pub version: i32,
    /// What to do.
    pub options: GetOptions,
    /// Milliseconds to wait; -1 is unlimited.
    pub wait_interval: i32,
    /// Used on z/OS only.
    pub signal1: i32,
    /// Used on z/OS only.
    pub signal2: i32,
    /// Output: the queue that the message came from.
    pub resolved_q_name: Name,
    /// From version 2. The initial value is also how version 1 behaves.
    pub match_options: MatchOptions,
    /// Output, from version 2: blank, `G` in a group, `L` last in it.
    pub group_status: Chars<1>,
    /// Output, from version 2: blank, `S` a segment, `L` the last one.
    pub segment_status: Chars<1>,
    /// Output, from version 2: blank, or `A` if segmentation is allowed.
    pub segmentation: Chars<1>,
    /// Unused.
    pub reserved1: Chars<1>,
    /// From version 3: the message to get, and the one that was got.
    pub msg_token: Token,
    /// Output, from version 3: the bytes of data returned.
    pub returned_length: i32,
    /// From version 4. It has meaning only within the application's process.
    pub msg_handle: i64,
}

layout! {
    GetMessageOptions = "GMO ",
    1: [options, wait_interval, signal1, signal2, resolved_q_name],
    2: [match_options, group_status, segment_status, segmentation, reserved1],
    3: [msg_token, returned_length],
    4: [4, msg_handle],
}

impl GetMessageOptions {
    /// Sets the three status characters for a message with these flags.
    pub fn set_status(&mut self, flags: MessageFlags) {
        let status = |last, member, letter| match (flags.contains(last), flags.contains(member)) {
            (true, _) => Chars([b'L']),
            (false, true) => Chars([letter]),
            (false, false) => Chars::BLANK,
        };
        let allowed = flags.contains(MessageFlags::SEGMENTATION_ALLOWED);
        self.group_status =
            status(MessageFlags::LAST_MSG_IN_GROUP, MessageFlags::MSG_IN_GROUP, b'G');
        self.segment_status = status(MessageFlags::LAST_SEGMENT, MessageFlags::SEGMENT, b'S');
        self.segmentation = if allowed { Chars([b'A']) } else { Chars::BLANK };
    }
}

impl Default for GetMessageOptions {
    fn default() -> Self {
        Self {
            version: MQGMO_VERSION_1,
            options: GetOptions::empty(),
            wait_interval: 0,
            signal1: 0,
            signal2: 0,
            resolved_q_name: Name::BLANK,
            match_options: MatchOptions::MSG_ID | MatchOptions::CORREL_ID,
            group_status: Chars::BLANK,
            segment_status: Chars::BLANK,
            segmentation: Chars::BLANK,
            reserved1: Chars::BLANK,
            msg_token: Token::NONE,
            returned_length: MQRL_UNDEFINED,
            msg_handle: 0,
        }
    }
}
