//! The option words of the MQI calls.
//!
//! Build one from a peer's bits with `from_bits_retain`, so that unknown bits can be refused.

#![allow(missing_docs, reason = "each flag is the MQI constant that it is set to")]

use bitflags::bitflags;

use crate::consts::*;

bitflags! {
    /// Options of MQOPEN.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct OpenOptions: i32 {
        const INPUT_AS_Q_DEF = MQOO_INPUT_AS_Q_DEF;
        const INPUT_SHARED = MQOO_INPUT_SHARED;
        const INPUT_EXCLUSIVE = MQOO_INPUT_EXCLUSIVE;
        const BROWSE = MQOO_BROWSE;
        const OUTPUT = MQOO_OUTPUT;
        const INQUIRE = MQOO_INQUIRE;
        const SET = MQOO_SET;
        const SAVE_ALL_CONTEXT = MQOO_SAVE_ALL_CONTEXT;
        const PASS_IDENTITY_CONTEXT = MQOO_PASS_IDENTITY_CONTEXT;
        const PASS_ALL_CONTEXT = MQOO_PASS_ALL_CONTEXT;
        const SET_IDENTITY_CONTEXT = MQOO_SET_IDENTITY_CONTEXT;
        const SET_ALL_CONTEXT = MQOO_SET_ALL_CONTEXT;
        const ALTERNATE_USER_AUTHORITY = MQOO_ALTERNATE_USER_AUTHORITY;
        const FAIL_IF_QUIESCING = MQOO_FAIL_IF_QUIESCING;
        const BIND_ON_OPEN = MQOO_BIND_ON_OPEN;
        const BIND_NOT_FIXED = MQOO_BIND_NOT_FIXED;
        const RESOLVE_NAMES = MQOO_RESOLVE_NAMES;
        const CO_OP = MQOO_CO_OP;
        const RESOLVE_LOCAL_Q = MQOO_RESOLVE_LOCAL_Q;
        const NO_READ_AHEAD = MQOO_NO_READ_AHEAD;
        const READ_AHEAD = MQOO_READ_AHEAD;
        const NO_MULTICAST = MQOO_NO_MULTICAST;
        const BIND_ON_GROUP = MQOO_BIND_ON_GROUP;
    }

    /// Options of MQCLOSE.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CloseOptions: i32 {
        const DELETE = MQCO_DELETE;
        const DELETE_PURGE = MQCO_DELETE_PURGE;
        const KEEP_SUB = MQCO_KEEP_SUB;
        const REMOVE_SUB = MQCO_REMOVE_SUB;
        const QUIESCE = MQCO_QUIESCE;
    }

    /// Options of MQPUT and MQPUT1.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PutOptions: i32 {
        const SYNCPOINT = MQPMO_SYNCPOINT;
        const NO_SYNCPOINT = MQPMO_NO_SYNCPOINT;
        const DEFAULT_CONTEXT = MQPMO_DEFAULT_CONTEXT;
        const NEW_MSG_ID = MQPMO_NEW_MSG_ID;
        const NEW_CORREL_ID = MQPMO_NEW_CORREL_ID;
        const PASS_IDENTITY_CONTEXT = MQPMO_PASS_IDENTITY_CONTEXT;
        const PASS_ALL_CONTEXT = MQPMO_PASS_ALL_CONTEXT;
        const SET_IDENTITY_CONTEXT = MQPMO_SET_IDENTITY_CONTEXT;
        const SET_ALL_CONTEXT = MQPMO_SET_ALL_CONTEXT;
        const ALTERNATE_USER_AUTHORITY = MQPMO_ALTERNATE_USER_AUTHORITY;
        const FAIL_IF_QUIESCING = MQPMO_FAIL_IF_QUIESCING;
        const NO_CONTEXT = MQPMO_NO_CONTEXT;
        const LOGICAL_ORDER = MQPMO_LOGICAL_ORDER;
        const ASYNC_RESPONSE = MQPMO_ASYNC_RESPONSE;
        const SYNC_RESPONSE = MQPMO_SYNC_RESPONSE;
        const RESOLVE_LOCAL_Q = MQPMO_RESOLVE_LOCAL_Q;
        const WARN_IF_NO_SUBS_MATCHED = MQPMO_WARN_IF_NO_SUBS_MATCHED;
        const RETAIN = MQPMO_RETAIN;
        const MD_FOR_OUTPUT_ONLY = MQPMO_MD_FOR_OUTPUT_ONLY;
        const SCOPE_QMGR = MQPMO_SCOPE_QMGR;
        const SUPPRESS_REPLYTO = MQPMO_SUPPRESS_REPLYTO;
        const NOT_OWN_SUBS = MQPMO_NOT_OWN_SUBS;
    }

    /// Options of MQGET.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GetOptions: i32 {
        const WAIT = MQGMO_WAIT;
        const SYNCPOINT = MQGMO_SYNCPOINT;
        const NO_SYNCPOINT = MQGMO_NO_SYNCPOINT;
        const SET_SIGNAL = MQGMO_SET_SIGNAL;
        const BROWSE_FIRST = MQGMO_BROWSE_FIRST;
        const BROWSE_NEXT = MQGMO_BROWSE_NEXT;
        const ACCEPT_TRUNCATED_MSG = MQGMO_ACCEPT_TRUNCATED_MSG;
        const MARK_SKIP_BACKOUT = MQGMO_MARK_SKIP_BACKOUT;
        const MSG_UNDER_CURSOR = MQGMO_MSG_UNDER_CURSOR;
        const LOCK = MQGMO_LOCK;
        const UNLOCK = MQGMO_UNLOCK;
        const BROWSE_MSG_UNDER_CURSOR = MQGMO_BROWSE_MSG_UNDER_CURSOR;
        const SYNCPOINT_IF_PERSISTENT = MQGMO_SYNCPOINT_IF_PERSISTENT;
        const FAIL_IF_QUIESCING = MQGMO_FAIL_IF_QUIESCING;
        const CONVERT = MQGMO_CONVERT;
        const LOGICAL_ORDER = MQGMO_LOGICAL_ORDER;
        const COMPLETE_MSG = MQGMO_COMPLETE_MSG;
        const ALL_MSGS_AVAILABLE = MQGMO_ALL_MSGS_AVAILABLE;
        const ALL_SEGMENTS_AVAILABLE = MQGMO_ALL_SEGMENTS_AVAILABLE;
        const MARK_BROWSE_HANDLE = MQGMO_MARK_BROWSE_HANDLE;
        const MARK_BROWSE_CO_OP = MQGMO_MARK_BROWSE_CO_OP;
        const UNMARK_BROWSE_CO_OP = MQGMO_UNMARK_BROWSE_CO_OP;
        const UNMARK_BROWSE_HANDLE = MQGMO_UNMARK_BROWSE_HANDLE;
        const UNMARKED_BROWSE_MSG = MQGMO_UNMARKED_BROWSE_MSG;
        const PROPERTIES_FORCE_MQRFH2 = MQGMO_PROPERTIES_FORCE_MQRFH2;
        const NO_PROPERTIES = MQGMO_NO_PROPERTIES;
        const PROPERTIES_IN_HANDLE = MQGMO_PROPERTIES_IN_HANDLE;
        const PROPERTIES_COMPATIBILITY = MQGMO_PROPERTIES_COMPATIBILITY;
    }

    /// Which fields select a message in MQGET.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MatchOptions: i32 {
        const MSG_ID = MQMO_MATCH_MSG_ID;
        const CORREL_ID = MQMO_MATCH_CORREL_ID;
        const GROUP_ID = MQMO_MATCH_GROUP_ID;
        const MSG_SEQ_NUMBER = MQMO_MATCH_MSG_SEQ_NUMBER;
        const OFFSET = MQMO_MATCH_OFFSET;
        const MSG_TOKEN = MQMO_MATCH_MSG_TOKEN;
    }

    /// Options of MQSUB.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SubscribeOptions: i32 {
        const ALTER = MQSO_ALTER;
        const CREATE = MQSO_CREATE;
        const RESUME = MQSO_RESUME;
        const DURABLE = MQSO_DURABLE;
        const GROUP_SUB = MQSO_GROUP_SUB;
        const MANAGED = MQSO_MANAGED;
        const SET_IDENTITY_CONTEXT = MQSO_SET_IDENTITY_CONTEXT;
        const NO_MULTICAST = MQSO_NO_MULTICAST;
        const FIXED_USERID = MQSO_FIXED_USERID;
        const ANY_USERID = MQSO_ANY_USERID;
        const PUBLICATIONS_ON_REQUEST = MQSO_PUBLICATIONS_ON_REQUEST;
        const NEW_PUBLICATIONS_ONLY = MQSO_NEW_PUBLICATIONS_ONLY;
        const FAIL_IF_QUIESCING = MQSO_FAIL_IF_QUIESCING;
        const ALTERNATE_USER_AUTHORITY = MQSO_ALTERNATE_USER_AUTHORITY;
        const WILDCARD_CHAR = MQSO_WILDCARD_CHAR;
        const WILDCARD_TOPIC = MQSO_WILDCARD_TOPIC;
        const SET_CORREL_ID = MQSO_SET_CORREL_ID;
        const SCOPE_QMGR = MQSO_SCOPE_QMGR;
        const NO_READ_AHEAD = MQSO_NO_READ_AHEAD;
        const READ_AHEAD = MQSO_READ_AHEAD;
    }

    /// A message's place among groups and segments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MessageFlags: i32 {
        const SEGMENTATION_ALLOWED = MQMF_SEGMENTATION_ALLOWED;
        const SEGMENT = MQMF_SEGMENT;
        const LAST_SEGMENT = MQMF_LAST_SEGMENT;
        const MSG_IN_GROUP = MQMF_MSG_IN_GROUP;
        const LAST_MSG_IN_GROUP = MQMF_LAST_MSG_IN_GROUP;
    }
}
