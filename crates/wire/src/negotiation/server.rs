//! The server's side of negotiation.

use mqi::{
    MESSAGE_BYTES_MAX, Name,
    charset::Charset,
    codec::{ByteOrder, Form},
};

use super::{
    Agreed, LEVEL_CLEAR, LEVEL_MAX, LEVEL_MIN, ROUNDS_MAX, SCRAMBLED, TRANSMISSION_BYTES_MAX,
    TRANSMISSION_BYTES_MIN, UNPROTECTED, saturated,
};
use crate::{
    Body, Capabilities1, Capabilities2, Capabilities3, Conversation, Errors1, Errors2, Flags,
    Frame, InitialData, Product, StatusCode,
};

/// What a server wants of a client on one channel.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The queue manager's name.
    pub queue_manager: Name,
    /// Its QMID.
    pub queue_manager_id: Name,
    /// The channel's MAXMSGL.
    pub message_bytes_max: usize,
    /// The channel's HBINT; 0 for no heartbeats.
    pub heartbeat_seconds: u32,
    /// The channel's SHARECNV; 0 for a plain socket.
    pub conversations_max: u32,
    /// Whether to accept [`Capabilities3::PLAIN_GETS`].
    pub plain_gets: bool,
    /// How passwords are to travel.
    pub passwords: Passwords,
    /// Unpredictable, and the same in every round on one socket. Scrambling depends on it.
    pub random: [u8; 12],
}

/// How a client is brought to send its password. It must be chosen before one is known to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passwords {
    /// Scrambled, by a method that is not public, so it cannot be read here.
    Scrambled,
    /// As it is. IBM's clients agree to this only under TLS.
    Unprotected,
    /// As it is, by working at level 12, which costs connection tags and tokens.
    LowLevel,
    /// As it is, by naming level 12 in the acceptance alone. Java clients keep their level.
    LowLevelAtAcceptance,
}

impl Passwords {
    /// The way to have a readable password from this client without TLS.
    pub fn in_clear_from(client: Product) -> Self {
        if client.is_own_client() {
            Self::Unprotected
        } else if client.is_java() {
            Self::LowLevelAtAcceptance
        } else {
            Self::LowLevel
        }
    }
}

/// An acceptance or a counter-offer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// If not, another offer will come.
    pub accepted: bool,
    /// What to send.
    pub data: Box<InitialData>,
    /// The terms that `data` sets out. The answer itself is encoded with them.
    pub agreed: Agreed,
}

impl Answer {
    /// The frame for the `conversation` that the offer came in.
    pub fn into_frame(self, conversation: Conversation) -> Frame {
        let flags = if self.accepted { Flags::empty() } else { Flags::ERROR };
        Frame { conversation, request_id: 0, flags, body: Body::InitialData(self.data) }
    }
}

/// Why a caller cannot be served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is described by its text")]
pub enum Refusal {
    #[error("the caller is not a client")]
    NotAClient,
    #[error("the caller's protocol level, {0}, is too old")]
    Level(u8),
    #[error("the caller's transmission size, {0}, is too small")]
    TransmissionSize(i32),
    #[error("the caller does not take up the terms offered")]
    NoAgreement,
}

impl Refusal {
    /// The code for [`Frame::refusal`].
    pub fn status_code(self) -> StatusCode {
        match self {
            Self::NotAClient => StatusCode::WRONG_CHANNEL_TYPE,
            Self::Level(_) => StatusCode::LEVEL,
            Self::TransmissionSize(_) | Self::NoAgreement => StatusCode::NEGOTIATION_FAILED,
        }
    }
}

/// Answers a client's `offer`, which was `heard` in this form, in round 1, 2 and so on.
///
/// The answer is an edited copy of the offer, so it has the length that the caller understands.
pub fn negotiate(
    offer: &InitialData,
    heard: Form,
    round: u32,
    terms: &Terms,
) -> Result<Answer, Refusal> {
    if !offer.capabilities1.contains(Capabilities1::MQI_REQUESTS) {
        return Err(Refusal::NotAClient);
    }
    if offer.level < LEVEL_MIN {
        return Err(Refusal::Level(offer.level));
    }
    if offer.transmission_size < saturated(TRANSMISSION_BYTES_MIN) {
        return Err(Refusal::TransmissionSize(offer.transmission_size));
    }
    let charset = Charset::new(offer.ccsid.into())
        .filter(|charset| charset.is_ebcdic() == heard.charset.is_ebcdic())
        .unwrap_or(heard.charset);
    let mut data = Box::new(counter_offer(offer, charset, terms));

    // Such a client takes its level from a counter-offer, so it must be made one.
    let lowered = terms.passwords == Passwords::LowLevelAtAcceptance && data.level > LEVEL_CLEAR;
    let unchanged = data.errors1.is_empty() && data.errors2.is_empty() && data.refused3.is_empty();
    let accepted = unchanged && !(lowered && round <= 1);
    if !accepted && round >= ROUNDS_MAX {
        return Err(Refusal::NoAgreement);
    }

    let form = Form { order: ByteOrder::Little, charset };
    let mut agreed = Agreed::from_answer(&data, form, offer.product);
    agreed.passwords_readable |= lowered || !offer.protection_algorithms.contains(&SCRAMBLED);
    if accepted && lowered {
        data.level = LEVEL_CLEAR;
    }
    Ok(Answer { accepted, data, agreed })
}

/// The nearest to `offer` that `terms` allow, with the differences marked.
fn counter_offer(offer: &InitialData, charset: Charset, terms: &Terms) -> InitialData {
    let level_max = if terms.passwords == Passwords::LowLevel { LEVEL_CLEAR } else { LEVEL_MAX };
    let message_size_max = saturated(terms.message_bytes_max.min(MESSAGE_BYTES_MAX));
    // Refusing connection tags, even at a level that has none, makes Java clients give up.
    let mut supported = Capabilities3::CONNECTION_TAGS | Capabilities3::PROTECTION_ALGORITHMS;
    supported.set(Capabilities3::PLAIN_GETS, terms.plain_gets);

    let mut answer = InitialData {
        level: offer.level.min(level_max),
        refused1: Capabilities1::empty(),
        errors1: Errors1::empty(),
        transmission_size: offer.transmission_size.min(saturated(TRANSMISSION_BYTES_MAX)),
        message_size: match offer.message_size {
            ..=0 => message_size_max,
            offered => offered.min(message_size_max),
        },
        refused2: Capabilities2::empty(),
        ccsid: charset.ccsid(),
        queue_manager: terms.queue_manager,
        heartbeat_interval: match (offer.heartbeat_interval, terms.heartbeat_seconds) {
            (..=0, _) | (_, 0) => 0,
            (offered, wanted) => offered.max(saturated(wanted)),
        },
        extension_length: 0,
        errors2: Errors2::empty(),
        header_compression: InitialData::no_compression(),
        message_compression: InitialData::no_compression(),
        conversations: offer.conversations.clamp(0, saturated(terms.conversations_max)),
        capabilities3: offer.capabilities3 & supported,
        refused3: offer.capabilities3 - supported,
        process_id: 1,
        thread_id: 1,
        trace_id: 1,
        product: Product::SERVER,
        queue_manager_id: terms.queue_manager_id,
        protection_algorithms: InitialData::algorithms(match terms.passwords {
            Passwords::Unprotected => &[UNPROTECTED],
            _ => &[SCRAMBLED, UNPROTECTED],
        }),
        random: terms.random,
        ..offer.clone()
    };
    for (error, changed) in [
        (Errors1::LEVEL, answer.level != offer.level),
        (Errors1::TRANSMISSION_SIZE, answer.transmission_size != offer.transmission_size),
        (Errors1::MESSAGE_SIZE, answer.message_size != offer.message_size),
        (Errors1::CCSID, answer.ccsid != offer.ccsid && offer.ccsid != 0),
        (Errors1::HEARTBEAT, answer.heartbeat_interval != offer.heartbeat_interval),
    ] {
        answer.errors1.set(error, changed);
    }
    // Unless told that it was changed, a client compresses by the first entry of its own list.
    let compresses = |list: &[u8]| !matches!(list[0], 0 | u8::MAX);
    answer.errors2.set(Errors2::HEADER_COMPRESSION, compresses(&offer.header_compression));
    answer.errors2.set(Errors2::MESSAGE_COMPRESSION, compresses(&offer.message_compression));
    answer
}
