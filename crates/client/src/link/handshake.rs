//! Comes to terms on a new socket.

use mqi::{
    Name, Reason,
    charset::Charset,
    codec::{ByteOrder, Form},
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use wire::{Agreed, Body, Capabilities3, Decoder, Encoder, Frame, InitialData, Proposal, Verdict};

use super::Socket;
use crate::{
    error::{Cause, Failure},
    route::Route,
};

pub(super) struct Negotiated {
    pub(super) socket: Box<dyn Socket>,
    pub(super) decoder: Decoder,
    /// What came after the last answer.
    pub(super) input: Vec<u8>,
    pub(super) agreed: Agreed,
    pub(super) answer: Box<InitialData>,
    pub(super) key_reset_bytes: Option<u32>,
}

/// IBM's Java client declares this encoding whichever byte order it writes in.
pub(super) fn encoder(agreed: &Agreed) -> Encoder {
    Encoder::new(agreed).with_encoding(Form { order: ByteOrder::Big, ..agreed.form }.encoding())
}

pub(super) async fn negotiate(
    mut socket: Box<dyn Socket>,
    route: &Route,
    queue_manager: Name,
) -> Result<Negotiated, Failure> {
    let charset = Charset::new(route.ccsid).unwrap_or(Charset::LATIN_1);
    let mut proposal = Proposal::new(route.channel, queue_manager);
    let offer = &mut proposal.offer;
    offer.ccsid = charset.ccsid();
    offer.heartbeat_interval = route.heartbeat_seconds.try_into().unwrap_or(i32::MAX);
    offer.message_size =
        offer.message_size.min(route.message_bytes_max.try_into().unwrap_or(i32::MAX));
    offer.conversations = route.conversations.try_into().unwrap_or(i32::MAX);
    let key_reset_bytes = route.key_reset_bytes();
    offer.key_reset_count = key_reset_bytes.unwrap_or(0).try_into().unwrap_or(i32::MAX);
    offer.capabilities3 |= Capabilities3::PLAIN_GETS;

    let mut terms = Agreed { form: Form { order: ByteOrder::Big, charset }, ..Agreed::default() };
    let (mut decoder, mut input) = (Decoder::new(), Vec::new());
    loop {
        let mut output = Vec::new();
        encoder(&terms).encode(&proposal.frame(), &mut output);
        socket.write_all(&output).await.map_err(Cause::from)?;
        let frame = receive(socket.as_mut(), &mut decoder, &mut input).await?;
        let answer = match frame.body {
            Body::InitialData(answer) => answer,
            Body::Status(Some(status)) => {
                return Err(Failure::caused(status.code.reason(), Cause::Ended(status.code)));
            }
            body => return Err(Cause::OutOfTurn(body.kind()).into()),
        };
        let verdict = proposal.consider(&answer, frame.flags, decoder.form());
        match verdict.map_err(|error| Failure::caused(Reason::CHANNEL_CONFIG_ERROR, error))? {
            Verdict::Again(offered) => terms = offered,
            Verdict::Agreed(agreed) => {
                decoder.agree(&agreed);
                return Ok(Negotiated { socket, decoder, input, agreed, answer, key_reset_bytes });
            }
        }
    }
}

async fn receive(
    socket: &mut dyn Socket,
    decoder: &mut Decoder,
    input: &mut Vec<u8>,
) -> Result<Frame, Cause> {
    loop {
        let (consumed, frame) = decoder.decode(input)?;
        input.drain(..consumed);
        if let Some(frame) = frame {
            return Ok(frame);
        }
        input.reserve(1024);
        if socket.read_buf(input).await? == 0 {
            return Err(Cause::Closed);
        }
    }
}
