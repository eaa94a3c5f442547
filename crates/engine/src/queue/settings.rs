//! A queue's attributes that puts and gets consult, read once for each change.

use mqi::{Name, consts::*};
use objects::{Kind, Object, extensions::*};

use crate::{monitoring::Thresholds, private, routing::Trigger};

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
    pub(crate) managed: bool,
    pub(crate) transmits: bool,
    pub(crate) property_control: i32,
    pub(crate) trigger: Option<Trigger>,
    /// STREAMQ, and whether a put must fail if its copy does.
    pub(crate) stream: Option<(Name, bool)>,
    /// BOTHRESH, if BOMOVE is on.
    pub(crate) backouts_before_move: Option<i32>,
    /// The first delay after a backout, and the longest.
    pub(crate) backout_delay_ms: Option<(u64, u64)>,
    /// CAPEXPRY, in tenths of a second.
    pub(crate) expiry_max: Option<i32>,
    pub(crate) thresholds: Thresholds,
    /// STATQ and ACCTQ.
    pub(crate) statistics: i32,
    pub(crate) accounting: i32,
}

impl Settings {
    pub(crate) fn of(object: &Object) -> Self {
        let (stream, delay_ms) =
            (object.text(MQCA_STREAM_QUEUE_NAME), object.int(BACKOUT_DELAY) as u64);
        Self {
            put_inhibited: object.int(MQIA_INHIBIT_PUT) == MQQA_PUT_INHIBITED,
            get_inhibited: object.int(MQIA_INHIBIT_GET) == MQQA_GET_INHIBITED,
            depth_max: object.int(MQIA_MAX_Q_DEPTH) as usize,
            message_bytes_max: object.int(MQIA_MAX_MSG_LENGTH) as usize,
            default_priority: object.int(MQIA_DEF_PRIORITY),
            default_persistence: object.int(MQIA_DEF_PERSISTENCE),
            fifo: object.int(MQIA_MSG_DELIVERY_SEQUENCE) == MQMDS_FIFO,
            temporary: Self::is_temporary(object),
            managed: object.int(private::MANAGED) != 0,
            transmits: object.int(MQIA_USAGE) == MQUS_TRANSMISSION,
            property_control: object.int(MQIA_PROPERTY_CONTROL),
            trigger: Trigger::of(object).filter(|_| object.kind == Kind::LocalQueue),
            stream: (!stream.is_empty())
                .then(|| (stream.into(), object.int(MQIA_STREAM_QUEUE_QOS) == MQST_MUST_DUP)),
            backouts_before_move: Some(object.int(MQIA_BACKOUT_THRESHOLD))
                .filter(|&threshold| threshold > 0 && object.int(BACKOUT_MOVE) != 0),
            backout_delay_ms: (delay_ms > 0)
                .then(|| (delay_ms, object.int(BACKOUT_DELAY_MAX) as u64)),
            expiry_max: Some(object.int(MQIA_CAP_EXPIRY)).filter(|&cap| cap > 0),
            thresholds: Thresholds::of(object),
            statistics: object.int(MQIA_STATISTICS_Q),
            accounting: object.int(MQIA_ACCOUNTING_Q),
        }
    }

    /// Whether a restart forgets the object: a temporary dynamic queue or a non-durable subscription.
    pub(crate) fn is_temporary(object: &Object) -> bool {
        match object.kind {
            Kind::LocalQueue => object.int(MQIA_DEFINITION_TYPE) == MQQDT_TEMPORARY_DYNAMIC,
            Kind::Subscription => object.int(MQIACF_DURABLE_SUBSCRIPTION) == MQSUB_DURABLE_NO,
            _ => false,
        }
    }
}
