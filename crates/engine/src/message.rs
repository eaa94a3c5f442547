//! A message as it is stored.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use bytes::Bytes;
use mqi::{Descriptor, Name, consts::MQEI_UNLIMITED};

use crate::{Data, QueueId, Time};

/// A message. It never changes once it is put, so it is shared by reference.
///
/// Its fields are the disk format. Anything more to know of a message is a [`Note`].
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Message {
    /// Its descriptor as put, with the queue's defaults and the context filled in.
    pub descriptor: Descriptor,
    /// When it came to its queue. The descriptor's time is the application's to set.
    pub(crate) put_at: Time,
    pub(crate) expires_at: Time,
    /// Its headers and body.
    pub data: Data,
    /// It is for a queue that a restart deletes, so it is not logged even if it is persistent.
    pub(crate) volatile: bool,
}

/// What a queue knows of one of its messages even while that is only on disk.
///
/// The numbers and the fields are part of the disk format.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Note {
    /// It is the retained publication of this topic.
    Retained { topic: Arc<str> } = 0,
    /// It is due on `target` at this time. If that queue has gone, it goes to `name` if there is one.
    Delayed { until: Time, target: QueueId, name: Option<Name> } = 1,
}

impl Message {
    pub(crate) fn new(now: Time, descriptor: Descriptor, data: Data) -> Self {
        let expires_at = match u64::try_from(descriptor.expiry) {
            Ok(tenths) => now.after_ms(tenths * 100),
            Err(_) => Time::NEVER,
        };
        Self { descriptor, put_at: now, expires_at, data, volatile: false }
    }

    /// Reads its disk form, and keeps its data where that is.
    pub(crate) fn sharing(bytes: &Bytes) -> Option<Self> {
        let mut rest = &bytes[..];
        let (descriptor, put_at, expires_at, length): (_, _, _, u32) =
            BorshDeserialize::deserialize(&mut rest).ok()?;
        let data = bytes.slice_ref(rest.split_off(..length as usize)?).into();
        Some(Self { descriptor, put_at, expires_at, data, volatile: borsh::from_slice(rest).ok()? })
    }

    /// What is stored of a message whose last `bytes` are stored elsewhere.
    pub(crate) fn without_tail(&self, bytes: usize) -> Self {
        Self { data: self.data.slice(0..self.data.len() - bytes), ..self.clone() }
    }

    /// Undoes [`without_tail`](Self::without_tail).
    pub(crate) fn restore_tail(self: &mut Arc<Self>, tail: Bytes) {
        Arc::make_mut(self).data = Data::new(self.data.joined(), tail);
    }

    pub(crate) fn is_durable(&self) -> bool {
        self.descriptor.is_persistent() && !self.volatile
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
