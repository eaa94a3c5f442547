//! The messages that members send to each other's `SYSTEM.CLUSTER.COMMAND.QUEUE`.

use borsh::{BorshDeserialize, BorshSerialize};
use objects::is_valid_name;

use crate::{Advert, Census, Owner};

/// The name of the protocol, and its version.
const HEADER: &[u8] = b"QMCL\x01";
const BYTES_MAX: usize = 1 << 20;

/// One such message. Any may be lost, doubled or late.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Letter {
    /// The cluster that it concerns.
    pub cluster: String,
    /// Who sent it.
    pub from: Owner,
    /// To be taken in before the content is acted on.
    pub adverts: Vec<Advert>,
    /// What else it says.
    pub content: Content,
}

/// What a letter says beside its adverts.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Content {
    /// Nothing.
    News = 0,
    /// The sender has told all that it knows, and wants all that it should know.
    Greeting = 1,
    /// The end of the answer to a greeting.
    Welcome = 2,
    /// The sender has a call that waits to hear of this name.
    Question(String) = 3,
    /// The end of the answer to a question.
    Reply(String) = 4,
    /// The applications on a member of a uniform cluster.
    Census(Census) = 5,
}

/// Why a message is not a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Unreadable {
    #[error("it is not in Quaymaster's protocol, and a cluster cannot have members of IBM MQ")]
    Foreign,
    #[error("it is longer than {BYTES_MAX} bytes")]
    Long,
    #[error("it is damaged, or from a later release")]
    Damaged,
    #[error("it has a name or a value that no definition may have")]
    Invalid,
}

impl Letter {
    /// The message's data.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = HEADER.to_vec();
        self.serialize(&mut bytes).expect("a vector takes any bytes");
        bytes
    }

    /// Reads and checks what [`encode`](Self::encode) wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, Unreadable> {
        let body = bytes.strip_prefix(HEADER).ok_or(Unreadable::Foreign)?;
        if body.len() > BYTES_MAX {
            return Err(Unreadable::Long);
        }
        let letter: Self = borsh::from_slice(body).map_err(|_| Unreadable::Damaged)?;
        let has_valid_content = match &letter.content {
            Content::Question(name) | Content::Reply(name) => is_valid_name(name, 48),
            Content::Census(census) => census.is_valid(),
            Content::News | Content::Greeting | Content::Welcome => true,
        };
        let is_valid = has_valid_content
            && is_valid_name(&letter.cluster, 48)
            && letter.from.is_valid()
            && letter.adverts.iter().all(Advert::is_valid);
        is_valid.then_some(letter).ok_or(Unreadable::Invalid)
    }
}
