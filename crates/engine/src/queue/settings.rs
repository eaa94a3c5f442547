//! A queue's attributes that puts and gets consult, read once for each change.

use mqi::consts::*;
use objects::{Kind, Object};

pub(crate) struct Settings {
    pub(crate) put_inhibited: bool,
    pub(crate) get_inhibited: bool,
    pub(crate) depth_max: usize,
    pub(crate) message_bytes_max: usize,
    pub(crate) default_priority: i32,
    pub(crate) default_persistence: i32,
    pub(crate) fifo: bool,
    /// A temporary dynamic queue: nothing about it is logged.
    pub(crate) temporary: bool,
    /// CAPEXPRY, in tenths of a second.
    pub(crate) expiry_max: Option<i32>,
}

impl Settings {
    pub(crate) fn of(object: &Object) -> Self {
        Self {
            put_inhibited: object.int(MQIA_INHIBIT_PUT) == MQQA_PUT_INHIBITED,
            get_inhibited: object.int(MQIA_INHIBIT_GET) == MQQA_GET_INHIBITED,
            depth_max: object.int(MQIA_MAX_Q_DEPTH) as usize,
            message_bytes_max: object.int(MQIA_MAX_MSG_LENGTH) as usize,
            default_priority: object.int(MQIA_DEF_PRIORITY),
            default_persistence: object.int(MQIA_DEF_PERSISTENCE),
            fifo: object.int(MQIA_MSG_DELIVERY_SEQUENCE) == MQMDS_FIFO,
            temporary: Self::is_temporary(object),
            expiry_max: Some(object.int(MQIA_CAP_EXPIRY)).filter(|&cap| cap > 0),
        }
    }

    pub(crate) fn is_temporary(object: &Object) -> bool {
        object.kind == Kind::LocalQueue
            && object.int(MQIA_DEFINITION_TYPE) == MQQDT_TEMPORARY_DYNAMIC
    }
}
