//! Shapes a message for the application that got it. No lock is held meanwhile.

use bytes::Bytes;
use engine::Delivery;
use mqi::{Descriptor, Reason};

/// A message as it is sent.
#[derive(Default)]
pub(super) struct Presented {
    pub(super) descriptor: Descriptor,
    /// Cut to the application's buffer.
    pub(super) data: Bytes,
    pub(super) full_length: usize,
    pub(super) warning: Reason,
}

pub(super) fn present(delivery: &Delivery, buffer_bytes: usize) -> Presented {
    let data = &delivery.message.data;
    Presented {
        descriptor: delivery.descriptor(),
        data: data.slice(..data.len().min(buffer_bytes)),
        full_length: data.len(),
        warning: delivery.warning,
    }
}
