//! The codec as its users see it: frames in, bytes out, and back again.

mod bad_input;
mod layouts;
mod negotiation;
mod properties;
mod samples;
mod transfer;

use wire::{Agreed, Decoder, Encoder, Error, Frame};

/// Small sizes, so that small tests reach every limit.
fn agreed() -> Agreed {
    Agreed {
        transmission_bytes: 1024,
        message_bytes: 10_000,
        conversations: 2,
        ..Agreed::default()
    }
}

fn decoder(agreed: &Agreed) -> Decoder {
    let mut decoder = Decoder::new();
    decoder.agree(agreed);
    decoder
}

fn encode(frame: &Frame, agreed: &Agreed) -> Vec<u8> {
    segments(frame, agreed).concat()
}

fn segments(frame: &Frame, agreed: &Agreed) -> Vec<Vec<u8>> {
    let mut segments = vec![Vec::new()];
    let mut rest = Encoder::new(agreed).begin(frame, &mut segments[0]);
    while let Some(outgoing) = rest {
        let mut segment = Vec::new();
        rest = outgoing.advance(&mut segment);
        segments.push(segment);
    }
    segments
}

/// Offers `chunks` as a socket would, keeping what is not consumed.
fn feed<'a>(
    decoder: &mut Decoder,
    chunks: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Vec<Frame>, Error> {
    let (mut frames, mut leftover) = (Vec::new(), Vec::new());
    for chunk in chunks {
        leftover.extend_from_slice(chunk);
        loop {
            let (consumed, frame) = decoder.decode(&leftover)?;
            leftover.drain(..consumed);
            let Some(frame) = frame else { break };
            frames.push(frame);
        }
    }
    Ok(frames)
}

fn decode(bytes: &[u8], agreed: &Agreed) -> Result<Vec<Frame>, Error> {
    feed(&mut decoder(agreed), [bytes])
}
