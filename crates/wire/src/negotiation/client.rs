//! The client's side of negotiation.

use mqi::{Chars, MESSAGE_BYTES_MAX, Name, charset::Charset, codec::Form};

use super::{
    Agreed, LEVEL_MAX, LEVEL_MIN, ROUNDS_MAX, TRANSMISSION_BYTES_MAX, TRANSMISSION_BYTES_MIN,
    UNPROTECTED, saturated,
};
use crate::{
    Body, Capabilities1, Capabilities2, Capabilities3, Conversation, Error, Errors1, Flags, Frame,
    InitialData, Product,
};

/// A client's current offer. Send its [`frame`](Self::frame), and have it
/// [`consider`](Self::consider) each answer until the terms are agreed.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// The offer, whose fields may be changed before it is first sent.
    pub offer: InitialData,
    conversation: Conversation,
    round: u32,
}

/// What follows from a server's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The proposal has taken up a counter-offer, and is to be sent again with these terms.
    Again(Agreed),
    /// The server has accepted.
    Agreed(Agreed),
}

impl Proposal {
    /// Asks for a plain socket and the largest messages, and leaves heartbeats to the server.
    pub fn new(channel: Chars<20>, queue_manager: Name) -> Self {
        let offer = InitialData {
            level: LEVEL_MAX,
            capabilities1: Capabilities1::CONVERSION
                | Capabilities1::SPLIT_MESSAGES
                | Capabilities1::MQI_REQUESTS,
            transmission_size: saturated(TRANSMISSION_BYTES_MAX),
            message_size: saturated(MESSAGE_BYTES_MAX),
            channel,
            capabilities2: Capabilities2::DISTRIBUTION_LISTS
                | Capabilities2::XA_REQUESTS
                | Capabilities2::SPI_REQUESTS,
            ccsid: Charset::LATIN_1.ccsid(),
            queue_manager,
            // The longer interval wins.
            heartbeat_interval: 1,
            extension_length: 138,
            capabilities3: Capabilities3::CONNECTION_TAGS,
            process_id: 1,
            thread_id: 1,
            trace_id: 1,
            product: Product::CLIENT,
            protection_algorithms: InitialData::algorithms(&[UNPROTECTED]),
            ..InitialData::default()
        };
        Self { offer, conversation: Conversation::Plain, round: 1 }
    }

    /// The offer, to be sent.
    pub fn frame(&self) -> Frame {
        Frame {
            conversation: self.conversation,
            request_id: 0,
            flags: Flags::WHOLE | Flags::CONFIRM_REQUEST,
            body: Body::InitialData(Box::new(self.offer.clone())),
        }
    }

    /// Weighs an `answer` that came with these `flags` and was `heard` in this form.
    pub fn consider(
        &mut self,
        answer: &InitialData,
        flags: Flags,
        heard: Form,
    ) -> Result<Verdict, Error> {
        let offer = &mut self.offer;
        let transmission_sizes = saturated(TRANSMISSION_BYTES_MIN)..=offer.transmission_size;
        for (what, usable) in [
            ("protocol level", (LEVEL_MIN..=offer.level).contains(&answer.level)),
            ("transmission size", transmission_sizes.contains(&answer.transmission_size)),
            ("message size", (0..=offer.message_size).contains(&answer.message_size)),
            ("number of conversations", (0..=offer.conversations).contains(&answer.conversations)),
        ] {
            if !usable {
                return Err(Error::Unacceptable(what));
            }
        }
        if answer.errors1.contains(Errors1::CCSID) {
            offer.ccsid = answer.ccsid;
        }
        let charset =
            Charset::new(offer.ccsid.into()).ok_or(Error::Unacceptable("character set"))?;
        let agreed = Agreed::from_answer(answer, Form { charset, ..heard }, answer.product);
        if !flags.contains(Flags::ERROR) {
            return Ok(Verdict::Agreed(agreed));
        }
        if self.round >= ROUNDS_MAX {
            return Err(Error::Unacceptable("further change of terms"));
        }

        offer.level = answer.level;
        offer.transmission_size = answer.transmission_size;
        offer.message_size = answer.message_size;
        offer.heartbeat_interval = answer.heartbeat_interval;
        offer.conversations = answer.conversations;
        offer.queue_manager_id = answer.queue_manager_id;
        offer.capabilities1 -= answer.refused1;
        offer.capabilities2 -= answer.refused2;
        offer.capabilities3 -= answer.refused3;
        self.round += 1;
        self.conversation =
            if agreed.is_shared() { Conversation::FIRST } else { Conversation::Plain };
        Ok(Verdict::Again(agreed))
    }
}
