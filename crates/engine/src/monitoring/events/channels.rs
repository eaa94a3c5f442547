//! The events of channels between queue managers.

use mqi::{Format, Reason, consts::*};
use objects::Object;

use super::{Category, Fields};
use crate::{Engine, Time};

/// Something that has happened to a message channel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum ChannelEvent {
    /// It has come to terms with its partner.
    Started,
    /// It has ended, with this `MQRQ_CHANNEL_STOPPED_*` and the number of the message in the log.
    Stopped { qualifier: i32, message_number: i32 },
    /// A message of this format could not be converted.
    Unconverted { reason: Reason, format: Format },
}

impl Engine {
    /// Raises a channel event, if CHLEV asks for it.
    pub fn report_channel(
        &mut self,
        now: Time,
        channel: &Object,
        address: &str,
        event: ChannelEvent,
    ) {
        let mut fields = Fields::default().client(&channel.name, address);
        let queue = channel.text(MQCACH_XMIT_Q_NAME);
        if !queue.is_empty() {
            fields = fields.name(MQCACH_XMIT_Q_NAME, queue);
        }
        let (reason, is_exception) = match event {
            ChannelEvent::Started => (Reason::CHANNEL_STARTED, false),
            ChannelEvent::Stopped { qualifier, message_number } => {
                fields = fields.and(stop_fields(qualifier, message_number));
                (Reason::CHANNEL_STOPPED, qualifier != MQRQ_CHANNEL_STOPPED_OK)
            }
            ChannelEvent::Unconverted { reason, format } => {
                fields = (fields.int(MQIACF_CONV_REASON_CODE, reason.0)).padded(
                    MQCACH_FORMAT_NAME,
                    &format.text(),
                    MQ_FORMAT_LENGTH,
                );
                (Reason::CHANNEL_CONV_ERROR, true)
            }
        };
        if is_exception || self.catalog.queue_manager.int(MQIA_CHANNEL_EVENT) != MQEVR_EXCEPTION {
            self.report(now, MQIA_CHANNEL_EVENT, (Category::Channel, reason), fields);
        }
    }
}

/// Why a channel stopped. The error's identifier has a message's decimal digits as hex ones.
pub(super) fn stop_fields(qualifier: i32, message_number: i32) -> Fields {
    let digits = i32::from_str_radix(&message_number.to_string(), 16).unwrap_or(0);
    (Fields::default().int(MQIACF_REASON_QUALIFIER, qualifier))
        .int(MQIACF_ERROR_IDENTIFIER, if digits == 0 { 0 } else { 0x2000_0000 | digits })
        .int(MQIACF_AUX_ERROR_DATA_INT_1, 0)
        .int(MQIACF_AUX_ERROR_DATA_INT_2, 0)
        .text(MQCACF_AUX_ERROR_DATA_STR_1, "")
        .text(MQCACF_AUX_ERROR_DATA_STR_2, "")
        .text(MQCACF_AUX_ERROR_DATA_STR_3, "")
}
