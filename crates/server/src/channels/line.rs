//! A channel's socket, as flows in and flows out.

use std::{
    future::poll_fn,
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use admin::Traffic;
use channel::Ending;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
    sync::oneshot,
    time::timeout,
};
use wire::transfer::{Flow, FlowReader, Terms};

use crate::memory::{Budget, Claim, SMALL_BYTES_MAX};

/// Room for several of the largest segments, each way.
const BUFFER_BYTES: usize = 128 << 10;
/// For the answer to an offer or a ping.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
/// For the last flows to be read.
pub(super) const FAREWELL_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) trait Socket: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<S: AsyncRead + AsyncWrite + Unpin + Send + 'static> Socket for S {}

pub(super) struct Line {
    socket: Box<dyn Socket>,
    reader: FlowReader,
    /// For a large message that is arriving. The claim stays in here once it has come.
    room: Option<oneshot::Receiver<Claim>>,
    input: Vec<u8>,
    /// The part of `input` that has been received and not yet read as flows.
    unread: std::ops::Range<usize>,
    /// Why nothing more will come. The flows before that are still to be read.
    end: Option<Ending>,
    output: Vec<u8>,
    sent: usize,
    /// A flow that is partly in `output`, and its next segment.
    writing: Option<(Flow, usize)>,
    segment_bytes: usize,
    pub(super) traffic: Traffic,
}

impl Line {
    pub(super) fn new(socket: impl Socket) -> Self {
        Self {
            socket: Box::new(socket),
            reader: FlowReader::default(),
            room: None,
            input: vec![0; BUFFER_BYTES],
            unread: 0..0,
            end: None,
            output: Vec::new(),
            sent: 0,
            writing: None,
            segment_bytes: Terms::SEGMENT_BYTES_MAX,
            traffic: Traffic::default(),
        }
    }

    pub(super) fn agree(&mut self, terms: &Terms) {
        (self.segment_bytes, self.reader.message_bytes_max) =
            (terms.segment_bytes, terms.message_bytes);
    }

    /// Whether to read on. The rest of a large message is left in the socket until memory has room.
    pub(super) fn has_room(&mut self, budget: &Budget) -> bool {
        let large = self.reader.arriving_bytes().filter(|&bytes| bytes > SMALL_BYTES_MAX);
        large.is_none_or(|bytes| !self.room.get_or_insert_with(|| budget.ask(bytes)).is_empty())
    }

    /// Ready once more has been received, or the socket has ended.
    pub(super) fn poll_receive(&mut self, context: &mut Context) -> Poll<()> {
        self.input.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        if self.end.is_some() || self.unread.end == BUFFER_BYTES {
            return Poll::Ready(());
        }
        let mut buffer = ReadBuf::new(&mut self.input[self.unread.end..]);
        let outcome = ready!(Pin::new(&mut self.socket).poll_read(context, &mut buffer));
        match outcome.map(|()| buffer.filled().len()) {
            Err(error) => self.end = Some(broken(&error)),
            Ok(0) => {
                self.end = Some(Ending::Link {
                    id: "AMQ9209E",
                    cause: "its partner closed the socket".into(),
                })
            }
            Ok(bytes) => {
                self.unread.end += bytes;
                self.traffic.buffers_received += 1;
                self.traffic.bytes_received += bytes as u64;
            }
        }
        Poll::Ready(())
    }

    /// The next flow that has been received whole.
    pub(super) fn next_flow(&mut self) -> Result<Option<Flow>, Ending> {
        let read = self.reader.read(&self.input[self.unread.clone()]);
        let (consumed, flow) = read.map_err(|error| Ending::Unknown(error.to_string()))?;
        self.unread.start += consumed;
        self.room.take_if(|_| flow.is_some());
        match &self.end {
            Some(ending) if flow.is_none() => Err(ending.clone()),
            _ => Ok(flow),
        }
    }

    /// Sends what `next` gives. Ready once some of it has gone, with false if there was nothing.
    pub(super) fn poll_send(
        &mut self,
        context: &mut Context,
        mut next: impl FnMut() -> Option<Flow>,
    ) -> Poll<io::Result<bool>> {
        if self.sent == self.output.len() {
            self.sent = 0;
            self.output.clear();
            while self.output.len() < BUFFER_BYTES
                && let Some((flow, index)) = self.writing.take().or_else(|| Some((next()?, 0)))
            {
                let more = flow.write_segment(index, self.segment_bytes, &mut self.output);
                self.writing = more.then_some((flow, index + 1));
            }
            if self.output.is_empty() {
                return Poll::Ready(Ok(false));
            }
        }
        let bytes =
            ready!(Pin::new(&mut self.socket).poll_write(context, &self.output[self.sent..]))?;
        self.sent += bytes;
        self.traffic.buffers_sent += 1;
        self.traffic.bytes_sent += bytes as u64;
        Poll::Ready(Ok(true))
    }

    /// Sends a flow, after whatever is partly sent.
    pub(super) async fn send(&mut self, flow: Flow) -> Result<(), Ending> {
        let mut flow = Some(flow);
        while poll_fn(|context| self.poll_send(context, || flow.take()))
            .await
            .map_err(|error| broken(&error))?
        {}
        Ok(())
    }

    /// Sends a flow, and waits for the next that comes.
    pub(super) async fn ask(&mut self, flow: Flow) -> Result<Flow, Ending> {
        let exchange = async {
            self.send(flow).await?;
            loop {
                match self.next_flow()? {
                    Some(answer) => return Ok(answer),
                    None => poll_fn(|context| self.poll_receive(context)).await,
                }
            }
        };
        timeout(ANSWER_TIMEOUT, exchange).await.map_err(|_| Ending::Silent(ANSWER_TIMEOUT))?
    }

    /// Sends the last flows, and reads on until the partner closes. To close with anything unread
    /// would reset the socket, and the partner might never see them.
    pub(super) async fn close(mut self, last: Vec<Flow>) {
        let farewell = async {
            for flow in last {
                self.send(flow).await.ok()?;
            }
            self.socket.shutdown().await.ok()?;
            while self.socket.read(&mut self.input).await.ok()? > 0 {}
            Some(())
        };
        _ = timeout(FAREWELL_TIMEOUT, farewell).await;
    }
}

fn broken(error: &io::Error) -> Ending {
    Ending::Link { id: "AMQ9208E", cause: format!("the socket failed ({error})") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_large_message_is_not_read_on_without_room_and_gives_it_back() {
        let ((near, far), budget) = (tokio::io::duplex(2 << 20), Budget::new(16 << 20));
        let (mut sender, mut receiver) = (Line::new(near), Line::new(far));
        receiver.reader.message_bytes_max = 1 << 20;
        let data = vec![7; 1 << 20].into();
        sender.send(Flow::Message { luwid: 1, sequence: 1, data, ends_batch: true }).await.unwrap();
        let mut another = Some(budget.claim(1 << 20).await);
        loop {
            poll_fn(|context| receiver.poll_receive(context)).await;
            if receiver.next_flow().unwrap().is_some() {
                break;
            }
            assert_eq!(receiver.has_room(&budget), another.is_none());
            another = None;
        }
        assert!(budget.ask(1 << 20).try_recv().is_ok());
    }
}
