//! The frames that wait for a socket to take them.

use std::{
    collections::VecDeque,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use wire::{Agreed, Encoder, Frame, Outgoing};

use super::{BATCH_BYTES, Socket, handshake::encoder};

pub(super) struct Output {
    encoder: Encoder,
    frames: VecDeque<Frame>,
    /// The rest of a frame that takes several segments.
    begun: Option<Outgoing>,
    buffer: Vec<u8>,
    written: usize,
}

impl Output {
    pub(super) fn new(agreed: &Agreed) -> Self {
        let encoder = encoder(agreed);
        Self { encoder, frames: VecDeque::new(), begun: None, buffer: Vec::new(), written: 0 }
    }

    pub(super) fn push(&mut self, frame: Frame) {
        self.frames.push_back(frame);
    }

    /// Whether the last write left something over.
    pub(super) fn is_blocked(&self) -> bool {
        !self.buffer.is_empty()
    }

    /// Returns whether any byte was taken, and whether all were.
    pub(super) fn write(
        &mut self,
        socket: &mut dyn Socket,
        context: &mut Context<'_>,
    ) -> (bool, Poll<io::Result<()>>) {
        let mut progress = false;
        loop {
            if self.written == self.buffer.len() && !self.refill() {
                return (progress, Poll::Ready(Ok(())));
            }
            match Pin::new(&mut *socket).poll_write(context, &self.buffer[self.written..]) {
                Poll::Ready(Ok(0)) => {
                    return (progress, Poll::Ready(Err(io::ErrorKind::WriteZero.into())));
                }
                Poll::Ready(Ok(length)) => (self.written, progress) = (self.written + length, true),
                outcome => return (progress, outcome.map_ok(drop)),
            }
        }
    }

    fn refill(&mut self) -> bool {
        self.buffer.clear();
        self.written = 0;
        while self.buffer.len() < BATCH_BYTES {
            self.begun = match self.begun.take() {
                Some(rest) => rest.advance(&mut self.buffer),
                None => match self.frames.pop_front() {
                    Some(frame) => self.encoder.begin(&frame, &mut self.buffer),
                    None => break,
                },
            };
        }
        !self.buffer.is_empty()
    }
}
