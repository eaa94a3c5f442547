//! One socket that carries one conversation: negotiation, calls and heartbeats.

use std::time::Duration;

use mqi::{Chars, Name};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use wire::{
    Agreed, Body, Call, Conversation, Decoder, Encoder, Flags, Frame, Proposal, Reply, Verdict,
};

use crate::error::{Cause, Failure};

/// How much is read or written at a time, so that a large message needs no large buffer.
const BATCH_BYTES: usize = 64 * 1024;

pub(crate) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub(crate) struct Link {
    socket: Box<dyn Socket>,
    agreed: Agreed,
    decoder: Decoder,
    encoder: Encoder,
    input: Vec<u8>,
    output: Vec<u8>,
}

impl Link {
    pub(crate) fn new(socket: Box<dyn Socket>) -> Self {
        let agreed = Agreed::default();
        let (decoder, encoder) = (Decoder::new(), Encoder::new(&agreed));
        Self { socket, agreed, decoder, encoder, input: Vec::new(), output: Vec::new() }
    }

    pub(crate) fn agreed(&self) -> &Agreed {
        &self.agreed
    }

    /// Comes to terms, and returns the queue manager's real name.
    pub(crate) async fn negotiate(
        &mut self,
        channel: Chars<20>,
        queue_manager: Name,
    ) -> Result<Name, Failure> {
        let mut proposal = Proposal::new(channel, queue_manager);
        loop {
            self.send(&proposal.frame()).await?;
            let frame = self.receive().await.map_err(|cause| match cause {
                Cause::Ended(code) => Failure::caused(code.reason(), cause),
                cause => cause.into(),
            })?;
            let Body::InitialData(answer) = &frame.body else {
                return Err(Cause::OutOfTurn(frame.body.kind()).into());
            };
            let verdict = proposal
                .consider(answer, frame.flags, self.decoder.form())
                .map_err(|error| Failure::caused(mqi::Reason::CHANNEL_CONFIG_ERROR, error))?;
            let (Verdict::Again(agreed) | Verdict::Agreed(agreed)) = verdict;
            self.encoder = Encoder::new(&agreed);
            if let Verdict::Agreed(_) = verdict {
                self.decoder.agree(&agreed);
                self.agreed = agreed;
                return Ok(answer.queue_manager);
            }
        }
    }

    /// Makes a call and waits for the reply to it.
    pub(crate) async fn call(&mut self, call: Call) -> Result<Reply, Cause> {
        let kind = call.verb.kind();
        self.tell(Flags::WHOLE, Body::Call(call)).await?;
        match self.receive().await?.body {
            Body::Reply(reply) if reply.verb.kind() == kind => Ok(reply),
            body => Err(Cause::OutOfTurn(body.kind())),
        }
    }

    /// Sends the credentials for the MQCONN that follows, whose reply has the verdict on them.
    pub(crate) async fn present(&mut self, credentials: wire::Credentials) -> Result<(), Cause> {
        self.tell(Flags::WHOLE, Body::Credentials(credentials)).await?;
        match self.receive().await?.body {
            Body::Status(None) => Ok(()),
            body => Err(Cause::OutOfTurn(body.kind())),
        }
    }

    /// Sends something and expects no answer.
    pub(crate) async fn tell(&mut self, flags: Flags, body: Body) -> Result<(), Cause> {
        self.send(&Frame { conversation: Conversation::Plain, request_id: 0, flags, body }).await
    }

    async fn send(&mut self, frame: &Frame) -> Result<(), Cause> {
        let patience = self.patience();
        let mut rest = self.encoder.begin(frame, &mut self.output);
        loop {
            if rest.is_none() || self.output.len() >= BATCH_BYTES {
                within(patience, self.socket.write_all(&self.output)).await??;
                self.output.clear();
            }
            let Some(outgoing) = rest else { return Ok(()) };
            rest = outgoing.advance(&mut self.output);
        }
    }

    /// The next frame that is neither a heartbeat nor the end of the channel.
    async fn receive(&mut self) -> Result<Frame, Cause> {
        loop {
            let (consumed, frame) = self.decoder.decode(&self.input)?;
            self.input.drain(..consumed);
            let Some(frame) = frame else {
                self.fill().await?;
                continue;
            };
            match frame.body {
                Body::Heartbeat if frame.flags.contains(Flags::CONFIRM_REQUEST) => {
                    self.send(&Frame::heartbeat_answer(Conversation::Plain)).await?;
                }
                Body::Heartbeat => {}
                Body::Status(status) if frame.flags.contains(Flags::CLOSE_CHANNEL) => {
                    return Err(status.map_or(Cause::Closed, |status| Cause::Ended(status.code)));
                }
                _ => return Ok(frame),
            }
        }
    }

    async fn fill(&mut self) -> Result<(), Cause> {
        self.input.reserve(BATCH_BYTES);
        match within(self.patience(), self.socket.read_buf(&mut self.input)).await?? {
            0 => Err(Cause::Closed),
            _ => Ok(()),
        }
    }

    /// How long a silence shows that the queue manager is gone. While a get waits, it sends a
    /// heartbeat each interval.
    fn patience(&self) -> Option<Duration> {
        self.agreed.heartbeat.map(|interval| interval + interval.min(Duration::from_secs(60)))
    }
}

/// Waits for `future`, but no longer than `limit`.
pub(crate) async fn within<T>(
    limit: Option<Duration>,
    future: impl Future<Output = T>,
) -> Result<T, Cause> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, future).await.map_err(|_| Cause::Silent(limit)),
        None => Ok(future.await),
    }
}
