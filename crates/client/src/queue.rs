//! An open object, and its attributes.

use crate::raw::Handle;

/// An open queue or other object. It stays open until it is closed or its connection ends.
#[derive(Debug)]
pub struct Queue {
    pub(crate) connection: u64,
    pub(crate) handle: Handle,
    /// The subscription that fills it, which is closed with it.
    pub(crate) subscription: Option<Handle>,
    pub(crate) name: String,
    pub(crate) resolved_name: String,
}

impl Queue {
    /// The name that was opened or, if that was a model queue, the name of the new queue.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The queue that the name led to, through any alias. It is empty for other objects.
    pub fn resolved_name(&self) -> &str {
        &self.resolved_name
    }

    /// Its handle, for [`Connection::raw`](crate::Connection::raw).
    pub fn handle(&self) -> Handle {
        self.handle
    }
}

/// The values of some attributes, each kind in the order of its selectors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    /// For the `MQIA_*` selectors.
    pub integers: Vec<i32>,
    /// For the `MQCA_*` selectors: each value at its fixed width, in ISO 8859-1.
    pub characters: Vec<u8>,
}
