//! What the engine keeps and does for channels between queue managers.
//!
//! Each end saves the number and the id of its last batch in the same record that commits the
//! batch. The sending end also saves the batch that it has asked its partner to commit, and holds
//! that batch's messages until it learns the answer.

mod arrival;
mod batches;
mod saved;
mod starts;
mod tracing;

use std::collections::{BTreeMap, BTreeSet};

pub use arrival::Arrival;
pub use saved::{ChannelKey, Mark, Partner, SavedChannel, UnconfirmedBatch};
pub use tracing::{Terminus, Trace};

use crate::ConnectionId;

#[derive(Default)]
pub(crate) struct Channels {
    pub(crate) saved: BTreeMap<ChannelKey, SavedChannel>,
    /// The one connection that may change each saved status.
    owners: BTreeMap<ChannelKey, ConnectionId>,
    /// The channels that have been called for, and not yet started.
    called: BTreeSet<String>,
}
