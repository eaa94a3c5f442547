//! How two queue managers come to terms. The caller offers, and offers again what it is answered.

use std::time::Duration;

use mqi::{Chars, Name};

use super::Flow;
use crate::{
    Capabilities1, Capabilities2, Capabilities3, Errors1, Errors2, InitialData, LEVEL_MAX, Product,
    StatusCode,
    negotiation::{LEVEL_MIN, TRANSMISSION_BYTES_MAX, TRANSMISSION_BYTES_MIN, saturated},
};

/// The bytes of an ID that follow its `extension_length`.
const EXTENSION_BYTES: u16 = 138;

/// What a queue manager calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// To send messages.
    Send,
    /// To be sent them.
    Request,
}

impl Call {
    /// What this caller wants, unless it is a client.
    pub fn of(offer: &InitialData) -> Option<Self> {
        let has = |capability| offer.capabilities1.contains(capability);
        match () {
            _ if has(Capabilities1::MQI_REQUESTS) => None,
            _ if has(Capabilities1::REQUEST_INITIATION) => Some(Self::Request),
            _ => has(Capabilities1::SEQUENCE_NUMBERS).then_some(Self::Send),
        }
    }
}

/// The terms on which a message channel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The most messages in a batch.
    pub batch_size: u32,
    /// The most bytes in a segment, header included.
    pub segment_bytes: usize,
    /// The most bytes in a message, its MQXQH included.
    pub message_bytes: usize,
    /// The highest sequence number, after which comes 1.
    pub sequence_wrap: u32,
    /// How long a silence may last before a heartbeat is due.
    pub heartbeat: Option<Duration>,
    /// Whether non-persistent messages travel outside units of work.
    pub fast: bool,
    /// Whether a batch may be sent while the one before it is unconfirmed.
    pub overlaps: bool,
}

impl Terms {
    /// The largest segment that is offered.
    pub const SEGMENT_BYTES_MAX: usize = TRANSMISSION_BYTES_MAX;

    /// The terms that suit both this end and `theirs`, or else why none do.
    pub fn meet(self, theirs: &InitialData) -> Result<Self, StatusCode> {
        let count = |number: i32| usize::try_from(number).unwrap_or(0);
        let has = |capability| theirs.capabilities2.contains(capability);
        let heartbeat = Duration::from_secs(count(theirs.heartbeat_interval) as u64);
        if theirs.level < LEVEL_MIN {
            return Err(StatusCode::LEVEL);
        } else if theirs.sequence_wrap != saturated(self.sequence_wrap) {
            return Err(StatusCode::WRAP_VALUE);
        } else if theirs.batch_size == 0 || count(theirs.transmission_size) < TRANSMISSION_BYTES_MIN
        {
            return Err(StatusCode::NEGOTIATION_FAILED);
        }
        Ok(Self {
            batch_size: self.batch_size.min(theirs.batch_size.into()),
            segment_bytes: self.segment_bytes.min(count(theirs.transmission_size)),
            message_bytes: self.message_bytes.min(count(theirs.message_size)),
            sequence_wrap: self.sequence_wrap,
            heartbeat: self
                .heartbeat
                .filter(|_| !heartbeat.is_zero())
                .map(|own| own.max(heartbeat)),
            fast: self.fast && has(Capabilities2::FAST_MESSAGES),
            overlaps: self.overlaps && has(Capabilities2::DUAL_UNIT_OF_WORK),
        })
    }

    /// The number that follows `sequence`.
    pub fn after(&self, sequence: u32) -> u32 {
        if sequence >= self.sequence_wrap { 1 } else { sequence + 1 }
    }
}

/// One end's name and terms.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Offer {
    pub channel: Chars<20>,
    pub queue_manager: Name,
    /// Its QMID.
    pub queue_manager_id: Name,
    /// The character set that a sender is to convert to.
    pub ccsid: u16,
    pub terms: Terms,
}

impl Offer {
    /// What a caller says.
    pub fn call(&self, call: Call) -> Flow {
        let mut data = InitialData { extension_length: EXTENSION_BYTES, ..self.data() };
        data.capabilities1.set(Capabilities1::REQUEST_INITIATION, call == Call::Request);
        Flow::Initial { data: data.into(), is_counter_offer: false }
    }

    /// The answer to a caller, once these terms have [met](Terms::meet) its own.
    pub fn answer(&self, theirs: &InitialData) -> Flow {
        let mut data = self.data();
        data.level = data.level.min(theirs.level);
        data.length = theirs.length;
        data.capabilities1 |= theirs.capabilities1 & Capabilities1::REQUEST_INITIATION;
        data.capabilities1 &= theirs.capabilities1;
        data.capabilities3 &= theirs.capabilities3;
        data.refused1 = theirs.capabilities1 - data.capabilities1;
        data.refused2 = theirs.capabilities2 - data.capabilities2;
        data.refused3 = theirs.capabilities3 - data.capabilities3;
        for (error, differs) in [
            (Errors1::LEVEL, data.level != theirs.level),
            (Errors1::TRANSMISSION_SIZE, data.transmission_size != theirs.transmission_size),
            (Errors1::MESSAGE_SIZE, data.message_size != theirs.message_size),
            (Errors1::BATCH_SIZE, data.batch_size != theirs.batch_size),
            (Errors1::HEARTBEAT, data.heartbeat_interval != theirs.heartbeat_interval),
        ] {
            data.errors1.set(error, differs);
        }
        data.errors2.set(Errors2::HEADER_COMPRESSION, theirs.header_compression[0] != 0);
        data.errors2.set(Errors2::MESSAGE_COMPRESSION, theirs.message_compression[0] != 0);
        let refusals = [data.refused1.bits(), data.refused2.bits(), data.refused3.bits()];
        let is_counter_offer =
            refusals != [0; 3] || !data.errors1.is_empty() || !data.errors2.is_empty();
        Flow::Initial { data: data.into(), is_counter_offer }
    }

    fn data(&self) -> InitialData {
        let terms = &self.terms;
        let mut capabilities2 = Capabilities2::empty();
        capabilities2.set(Capabilities2::FAST_MESSAGES, terms.fast);
        capabilities2.set(Capabilities2::DUAL_UNIT_OF_WORK, terms.overlaps);
        InitialData {
            level: LEVEL_MAX,
            capabilities1: Capabilities1::SEQUENCE_NUMBERS
                | Capabilities1::CONVERSION
                | Capabilities1::SPLIT_MESSAGES,
            capabilities2,
            capabilities3: Capabilities3::MESSAGE_PROPERTIES,
            batch_size: terms.batch_size.try_into().unwrap_or(u16::MAX),
            transmission_size: saturated(terms.segment_bytes),
            message_size: saturated(terms.message_bytes),
            sequence_wrap: saturated(terms.sequence_wrap),
            channel: self.channel,
            ccsid: self.ccsid,
            queue_manager: self.queue_manager,
            queue_manager_id: self.queue_manager_id,
            heartbeat_interval: saturated(terms.heartbeat.unwrap_or_default().as_secs()),
            product: Product::SERVER,
            ..InitialData::default()
        }
    }
}
