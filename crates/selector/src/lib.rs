//! Message selectors: the SQL92 subset of JMS, with IBM's names for folders and descriptor fields.
//!
//! This crate knows nothing of queues. A selector is parsed once, and then asked about messages.
//!
//! ```
//! let selector = selector::Selector::parse("JMSPriority > 4 AND region IS NULL")?.unwrap();
//! let urgent = mqi::Descriptor { priority: 9, ..Default::default() };
//! assert!(selector.matches(&urgent, b""));
//! # Ok::<(), selector::Error>(())
//! ```

mod error;
mod expression;
mod lexer;
mod message;
mod name;
mod operator;
mod parser;
mod pattern;

use std::{fmt, sync::Arc};

use mqi::{Descriptor, consts::MQ_SELECTOR_LENGTH, headers};

use error::Fault;
use message::Message;
use parser::Parsed;

pub use error::Error;

/// The longest selector, in bytes.
pub const LENGTH_MAX: usize = MQ_SELECTOR_LENGTH as usize;

/// How deep brackets, `NOT` and signs may nest. It bounds every recursion over a selector.
pub const DEPTH_MAX: usize = 64;

/// The most bytes that a [quick](Selector::is_quick) evaluation may read, counting each pass.
const QUICK_BYTES_MAX: usize = 4 << 20;

/// A condition on messages. Clones share it.
#[derive(Clone)]
pub struct Selector {
    text: Arc<str>,
    parsed: Arc<Parsed>,
    passes: usize,
}

impl Selector {
    /// Parses a selector. Blank text is no selector at all.
    pub fn parse(text: &str) -> Result<Option<Self>, Error> {
        if text.trim_ascii().is_empty() {
            return Ok(None);
        }
        if text.len() > LENGTH_MAX {
            return Err(Error::whole(Fault::TooLong));
        }
        let parsed = parser::parse(text)?;
        let any_message = Message { descriptor: &Descriptor::default(), data: &[] };
        if !parsed.mentions.anything && parsed.condition.truth(any_message) == Some(false) {
            return Err(Error::whole(Fault::AlwaysFalse));
        }
        Ok(Some(Self {
            text: text.into(),
            passes: parsed.condition.passes(),
            parsed: parsed.into(),
        }))
    }

    /// Whether the selector is true of a message, as against false or unknown.
    ///
    /// The descriptor's backout count must be current. Of `data`, only the headers are read.
    pub fn matches(&self, descriptor: &Descriptor, data: &[u8]) -> bool {
        self.parsed.condition.truth(Message { descriptor, data }) == Some(true)
    }

    /// Whether [`matches`](Self::matches) is sure to be quick enough to run while others wait.
    pub fn is_quick(&self, descriptor: &Descriptor, data: &[u8]) -> bool {
        let fits = |bytes: usize| bytes.saturating_mul(self.passes) <= QUICK_BYTES_MAX;
        fits(data.len()) || fits(headers::body(descriptor, data).offset)
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it names the message id, in any spelling.
    pub fn mentions_message_id(&self) -> bool {
        self.parsed.mentions.message_id
    }

    /// Whether it names the correlation id, in any spelling.
    pub fn mentions_correl_id(&self) -> bool {
        self.parsed.mentions.correl_id
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Selector {}

impl fmt::Debug for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Selector").field(&self.text).finish()
    }
}
