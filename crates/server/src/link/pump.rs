//! A socket's task: it moves bytes, events and time in and out of its [`Link`].
//!
//! In the usual turn one call is read and its reply written, with one system call for each.

use std::{
    cell::RefCell,
    future::poll_fn,
    io,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use engine::Lsn;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    time::{Instant, Sleep, sleep_until},
};

use super::{Caller, Link, Partner};
use crate::reactor::Reactor;

/// A task that still has work after this many rounds lets the thread's other sockets go first.
const ROUNDS_A_TURN: usize = 16;
/// A shared socket is read on until this much has come, before anything is written.
const GATHERED_BYTES: u64 = 32 << 10;

thread_local! {
    /// All of a thread's sockets are read through this, so an idle one holds no buffer.
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; 128 << 10]);
}

struct Pump<'a, S> {
    stream: S,
    link: Link,
    alarm: Pin<&'a mut Sleep>,
    /// The point in the log at which the gatekeeper will wake this task.
    awaited: Lsn,
    /// Whether the others have had their turn since the last write.
    has_gathered: bool,
}

/// Serves a client to its end. A queue manager is returned instead, as soon as it is known for one.
pub(crate) async fn serve<S: AsyncRead + AsyncWrite + Unpin>(
    stream: S,
    caller: Caller,
    reactor: Reactor,
) -> Option<Box<Partner>> {
    let link = Link::new(caller, reactor);
    let alarm = pin!(sleep_until(link.socket.alarm));
    let mut pump = Pump { stream, link, alarm, awaited: Lsn::default(), has_gathered: false };
    if let Err(error) = poll_fn(|context| pump.poll(context)).await {
        // A reset from a peer that has nothing open is as good as a close.
        match pump.link.is_connected() || pump.link.is_mid_transmission() {
            true => pump.link.close(error.into()),
            false => pump.link.close_as_asked(),
        }
    }
    pump.link.partner.take()
}

impl<S: AsyncRead + AsyncWrite + Unpin> Pump<'_, S> {
    fn poll(&mut self, context: &mut Context) -> Poll<io::Result<()>> {
        self.link.socket.now = Instant::now();
        for _ in 0..ROUNDS_A_TURN {
            let durable = self.link.socket.reactor.gatekeeper.durable();
            self.link.socket.outbox.set_durable(durable);
            let mut progress = self.read_calls(context)?;
            while let Poll::Ready(event) = self.link.mailbox.poll_next(context) {
                let backlog = self.link.socket.outbox.backlog;
                self.link.on_event(event);
                // It may be read again, though it has nothing to send.
                progress |= self.link.socket.outbox.backlog < backlog;
            }
            progress |= self.ring(context);
            if self.should_gather() {
                break;
            }
            progress |= self.write(context)?;
            if progress {
                self.link.report_traffic();
            }
            if let Some(deadline) = self.link.closing
                && (self.link.socket.outbox.is_empty() || deadline <= self.link.socket.now)
            {
                return Poll::Ready(Ok(()));
            }
            if !progress && self.await_log(context).is_pending() {
                return Poll::Pending;
            }
        }
        context.waker().wake_by_ref();
        Poll::Pending
    }

    /// TLS gives one record at a time, and each would otherwise be answered by a write of its own.
    fn read_calls(&mut self, context: &mut Context) -> io::Result<bool> {
        let enough = self.link.traffic.bytes_received + GATHERED_BYTES;
        let progress = self.read(context)?;
        let mut may_have_more = progress && self.link.conversations.len() > 1;
        while may_have_more && self.link.traffic.bytes_received < enough {
            let before = self.link.traffic.bytes_received;
            self.read(context)?;
            may_have_more = self.link.traffic.bytes_received > before;
        }
        Ok(progress)
    }

    fn read(&mut self, context: &mut Context) -> io::Result<bool> {
        let socket = &self.link.socket;
        if self.link.closing.is_some() || socket.outbox.is_full() {
            return Ok(false);
        } else if socket.is_paused {
            self.link.resume().unwrap_or_else(|fault| self.link.close(fault));
            return Ok(true);
        } else if socket.outbox.is_congested() {
            return Ok(false);
        }
        SCRATCH.with_borrow_mut(|scratch| {
            let mut buffer = ReadBuf::new(scratch);
            if Pin::new(&mut self.stream).poll_read(context, &mut buffer)?.is_pending() {
                return Ok(false);
            }
            if buffer.filled().is_empty() {
                self.link.on_end_of_input();
            } else if let Err(fault) = self.link.receive(buffer.filled()) {
                self.link.close(fault);
            }
            Ok(true)
        })
    }

    fn ring(&mut self, context: &mut Context) -> bool {
        if self.alarm.deadline() != self.link.socket.alarm {
            self.alarm.as_mut().reset(self.link.socket.alarm);
        }
        if self.alarm.as_mut().poll(context).is_pending() {
            return false;
        }
        self.link.socket.now = Instant::now();
        match self.link.closing {
            Some(deadline) => self.link.socket.alarm = deadline,
            None => self.link.on_alarm().unwrap_or_else(|fault| self.link.close(fault)),
        }
        true
    }

    /// Whether to let the thread's other ready sockets go before writing. Their puts may answer gets
    /// of this one's other conversations, and a write costs more than a call.
    fn should_gather(&mut self) -> bool {
        let is_worth_it =
            self.link.conversations.len() > 1 && self.link.socket.outbox.has_a_little();
        self.has_gathered = is_worth_it && !self.has_gathered;
        self.has_gathered
    }

    fn write(&mut self, context: &mut Context) -> io::Result<bool> {
        let outbox = &mut self.link.socket.outbox;
        let bytes = outbox.ready();
        if bytes.is_empty() {
            return Ok(false);
        }
        let Poll::Ready(written) = Pin::new(&mut self.stream).poll_write(context, bytes)? else {
            // The peer's time to read starts now, however long it has been waiting in silence.
            if !std::mem::replace(&mut outbox.blocked, true) {
                self.link.liveness.heard(self.link.socket.now);
            }
            return Ok(false);
        };
        outbox.written(written);
        self.link.traffic.buffers_sent += 1;
        self.link.traffic.bytes_sent += written as u64;
        if std::mem::take(&mut outbox.blocked) {
            // Room in a socket that was full shows that the peer is reading.
            self.link.liveness.heard(self.link.socket.now);
        }
        Ok(true)
    }

    /// Ready if the outbox has something that the log no longer holds back.
    fn await_log(&mut self, context: &Context) -> Poll<()> {
        let socket = &self.link.socket;
        match socket.outbox.next_gate() {
            Some(gate) if gate != self.awaited => {
                self.awaited = gate;
                socket.reactor.gatekeeper.poll_durable(gate, context)
            }
            _ => Poll::Pending,
        }
    }
}
