//! Commands about the program and its data root, which need no running queue manager.

pub(crate) mod dspmqver;
pub(crate) mod links;
pub(crate) mod mqrc;
pub(crate) mod stanzas;
