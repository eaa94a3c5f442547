//! Subscribing: MQSUB, MQSUBRQ, and the private call that JMS uses in place of MQSUB.

use mqi::{
    Id, Name, OpenOptions, SubscriptionDescriptor, SubscriptionRequestOptions,
    codec::{Error, Reader, Writer},
    layout,
};

/// The arguments of MQSUB. The handle of the call and of its reply is the destination queue's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subscribe {
    /// Output: the subscription's own handle.
    pub subscription_handle: i32,
    /// Output: the destination's DEFREADA.
    pub read_ahead: i32,
    /// The subscription.
    pub descriptor: SubscriptionDescriptor,
}

layout!(Subscribe: [subscription_handle, read_ahead, descriptor]);

/// The arguments of the private subscribe. The handle of its reply is the managed queue's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SpiSubscribe {
    /// Output: the subscription's own handle.
    pub subscription_handle: i32,
    /// What MQSUB cannot say.
    pub extension: SubscriptionExtension,
    /// The subscription.
    pub descriptor: SubscriptionDescriptor,
}

layout!(SpiSubscribe: [subscription_handle, extension, descriptor]);

/// LSD: the private part of a subscription.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubscriptionExtension {
    /// Always 1.
    pub version: i32,
    /// Bits, of which the known ones are constants of this type.
    pub options: i32,
    /// An MQCHARV that is always empty.
    pub unused_string: [i32; 5],
    /// Output, and with [`BY_ID`](Self::BY_ID) the subscription to resume.
    pub subscription_id: Id,
    /// Output: the destination's DEFREADA.
    pub read_ahead: i32,
    /// How to open the managed queue.
    pub open_options: OpenOptions,
    /// Output: the destination's queue manager.
    pub destination_queue_manager: Name,
    /// Output: the destination.
    pub destination_queue: Name,
    /// Of unknown meaning; the reply repeats them.
    pub unknown_bytes: [u8; 24],
    /// Likewise.
    pub unknown_numbers: [i32; 3],
}

layout! {
    SubscriptionExtension = "LSD ",
    1: [
        options, unused_string, subscription_id, read_ahead, open_options,
        destination_queue_manager, destination_queue, unknown_bytes, unknown_numbers
    ],
}

impl SubscriptionExtension {
    /// Several handles may have the subscription open, all on one queue.
    pub const MANY_HANDLES: i32 = 0x10;
    /// It is a shared subscription of JMS 2.0.
    pub const SHARED: i32 = 0x40;
    /// Find it by its id. Without this bit the id is to be ignored.
    pub const BY_ID: i32 = 0x2_0000;
}

impl Default for SubscriptionExtension {
    fn default() -> Self {
        Self {
            version: 1,
            options: 0,
            unused_string: [0, 196, 0, 0, 1208],
            subscription_id: Id::NONE,
            read_ahead: 0,
            open_options: OpenOptions::empty(),
            destination_queue_manager: Name::BLANK,
            destination_queue: Name::BLANK,
            unknown_bytes: [0; 24],
            unknown_numbers: [3, 0, 1],
        }
    }
}

/// The arguments of MQSUBRQ. Its reply has two forms; the encoder picks the one for its client.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SubscriptionRequest {
    /// `MQSR_ACTION_*`.
    pub action: i32,
    /// How to ask, and the number of publications sent.
    pub options: SubscriptionRequestOptions,
}

impl SubscriptionRequest {
    const GAP_BYTES: usize = 4;

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let action = reader.read()?;
        if !reader.is_at("SRO ") {
            reader.bytes(Self::GAP_BYTES)?;
        }
        Ok(Self { action, options: reader.read()? })
    }

    pub(super) fn write(&self, writer: &mut Writer<'_>, gap: bool) {
        writer.write(&self.action);
        writer.zeros(if gap { Self::GAP_BYTES } else { 0 });
        writer.write(&self.options);
    }
}
