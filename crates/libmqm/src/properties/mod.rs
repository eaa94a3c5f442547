//! Message handles: the properties and the descriptor of a message, held in this process.

pub(crate) mod folders;
pub(crate) mod message;
pub(crate) mod names;
pub(crate) mod outgoing;
pub(crate) mod root;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod value;

use mqi::consts::*;

use self::value::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Property {
    /// In full, from its folder's name on.
    pub(crate) name: String,
    pub(crate) value: Value,
    pub(crate) traits: Traits,
}

/// What an MQPD says of a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Traits {
    pub(crate) support: i32,
    pub(crate) context: i32,
    pub(crate) copy: i32,
}

impl Default for Traits {
    fn default() -> Self {
        Self { support: MQPD_SUPPORT_OPTIONAL, context: MQPD_NO_CONTEXT, copy: MQCOPY_DEFAULT }
    }
}
