//! Byte strings that identify messages and connections.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};

/// A message, correlation, group, connection or subscription id.
#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
pub struct Id(pub [u8; 24]);

impl Id {
    /// All zeros: no id, which matches any in a get.
    pub const NONE: Self = Self([0; 24]);

    /// Whether this is [`Id::NONE`].
    pub fn is_none(&self) -> bool {
        *self == Self::NONE
    }
}

/// Upper-case hex, as IBM's tools show ids.
impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02X}"))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Id({self})")
    }
}

/// Names one message on one queue, for as long as it is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Token(pub [u8; 16]);

impl Token {
    /// All zeros: no token.
    pub const NONE: Self = Self([0; 16]);
}
