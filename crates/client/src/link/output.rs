//! The frames that wait for a socket to take them, and the key resets that come between them.

use std::{
    collections::VecDeque,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use wire::{Action, Agreed, Body, Conversation, Encoder, Frame, Outgoing, SocketAction};

use super::{BATCH_BYTES, Socket, handshake::encoder};

pub(super) struct Output {
    encoder: Encoder,
    frames: VecDeque<Frame>,
    /// The rest of a frame that takes several segments.
    begun: Option<Outgoing>,
    buffer: Vec<u8>,
    written: usize,
    is_shared: bool,
    key_reset_bytes: Option<u32>,
    /// Sent and received with the present keys.
    traffic_bytes: u64,
    /// A key reset has been announced, and nothing may be sent until the peer is ready for it.
    is_resetting: bool,
}

impl Output {
    pub(super) fn new(agreed: &Agreed, key_reset_bytes: Option<u32>) -> Self {
        Self {
            encoder: encoder(agreed),
            frames: VecDeque::new(),
            begun: None,
            buffer: Vec::new(),
            written: 0,
            is_shared: agreed.is_shared(),
            key_reset_bytes,
            traffic_bytes: 0,
            is_resetting: false,
        }
    }

    pub(super) fn push(&mut self, frame: Frame) {
        self.frames.push_back(frame);
    }

    /// Whether the last write left something over.
    pub(super) fn is_blocked(&self) -> bool {
        !self.buffer.is_empty() || self.is_resetting
    }

    pub(super) fn count(&mut self, bytes: usize) {
        self.traffic_bytes += bytes as u64;
    }

    /// The peer is ready for the key reset, if one was announced.
    pub(super) fn finish_key_reset(&mut self, socket: &mut dyn Socket) -> io::Result<()> {
        if self.is_resetting {
            socket.renew_keys()?;
            // In the buffer, it goes ahead of the frames that wait.
            self.begun = self.encoder.begin(&action(Action::KEY_RESET_DONE), &mut self.buffer);
            (self.is_resetting, self.traffic_bytes) = (false, 0);
        }
        Ok(())
    }

    /// Returns whether any byte was taken, and whether all were.
    pub(super) fn write(
        &mut self,
        socket: &mut dyn Socket,
        context: &mut Context<'_>,
    ) -> (bool, Poll<io::Result<()>>) {
        let mut progress = false;
        loop {
            if self.written == self.buffer.len() {
                if let Err(error) = self.refill(socket) {
                    return (progress, Poll::Ready(Err(error)));
                }
                match (self.buffer.is_empty(), self.is_resetting) {
                    (true, true) => return (progress, Poll::Pending),
                    (true, false) => return (progress, Poll::Ready(Ok(()))),
                    (false, _) => {}
                }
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

    fn refill(&mut self, socket: &mut dyn Socket) -> io::Result<()> {
        self.count(self.buffer.len());
        self.buffer.clear();
        self.written = 0;
        if self.is_resetting {
            return Ok(());
        }
        let is_due = self.key_reset_bytes.is_some_and(|bytes| self.traffic_bytes >= bytes.into());
        if is_due && self.begun.is_none() && !self.frames.is_empty() {
            if self.is_shared {
                self.begun = self.encoder.begin(&action(Action::KEY_RESET), &mut self.buffer);
                self.is_resetting = true;
                return Ok(());
            }
            // A socket that is not shared has no way to announce it.
            socket.renew_keys()?;
            self.traffic_bytes = 0;
        }
        while self.buffer.len() < BATCH_BYTES {
            self.begun = match self.begun.take() {
                Some(rest) => rest.advance(&mut self.buffer),
                None if is_due && !self.buffer.is_empty() => break,
                None => match self.frames.pop_front() {
                    Some(frame) => self.encoder.begin(&frame, &mut self.buffer),
                    None => break,
                },
            };
        }
        Ok(())
    }
}

fn action(action: Action) -> Frame {
    Frame::new(Conversation::Socket, 0, Body::SocketAction(SocketAction::new(action, 0)))
}
