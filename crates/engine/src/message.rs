//! A message as it is stored.

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use mqi::{Descriptor, consts::MQEI_UNLIMITED};

use crate::Time;

/// A message. It never changes once it is put, so it is shared by reference.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Message {
    /// Its descriptor as put, with the queue's defaults and the context filled in.
    pub descriptor: Descriptor,
    pub(crate) expires_at: Time,
    /// Its headers and body.
    pub data: Bytes,
}

impl Message {
    pub(crate) fn new(now: Time, descriptor: Descriptor, data: Bytes) -> Self {
        let expires_at = match u64::try_from(descriptor.expiry) {
            Ok(tenths) => now.after_ms(tenths * 100),
            Err(_) => Time::NEVER,
        };
        Self { descriptor, expires_at, data }
    }

    /// The tenths of a second that it has left; never 0, which no put would accept.
    pub(crate) fn expiry_left(&self, now: Time) -> i32 {
        if self.expires_at == Time::NEVER {
            return MQEI_UNLIMITED;
        }
        let tenths = self.expires_at.0.saturating_sub(now.0) / 100;
        i32::try_from(tenths).unwrap_or(i32::MAX).clamp(1, self.descriptor.expiry.max(1))
    }

    /// Roughly what it takes in memory or on disk.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.data.len()
    }
}
