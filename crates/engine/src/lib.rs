//! Queues, handles and units of work, as one plain and deterministic value.
//!
//! The engine knows no sockets, files, clocks or threads, and never blocks. A call is given the
//! time, returns its answer, and leaves its other effects for the caller to collect:
//!
//! - [`Engine::take_records`]: changes to write to the log.
//! - [`Engine::gate`]: how much of the log must be durable before a connection is answered.
//! - [`Engine::take_wakeups`]: answers to gets that were waiting.
//! - [`Engine::take_refusals`]: calls that lacked a right.
//! - [`Engine::next_timer`]: when to call [`Engine::tick`].
//!
//! A get that cannot be decided quickly returns a [`Need`]. The caller meets the need with no
//! lock held, hands the result to the engine and repeats the call.

mod authority;
mod calls;
mod catalog;
mod channels;
mod clusters;
mod connection;
mod data;
mod durable;
mod follow_up;
mod handle;
mod ids;
mod message;
mod monitoring;
mod paging;
mod private;
mod pubsub;
mod queue;
mod routing;
mod status;
mod time;
mod timers;
mod unit;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use slab::Slab;

pub use authority::{ADMINISTRATOR, Principal, Refusal, Rights, profile};
pub use calls::{
    Defaults, Delivery, GetRequest, Got, InDoubt, Inquired, OpenRequest, Opened, PutRequest, Sent,
    SubscribeRequest, Subscribed, Wakeup, XaEnd, XaError, XaStart,
};
pub use channels::{
    Arrival, ChannelKey, Mark, Partner, SavedChannel, Terminus, Trace, UnconfirmedBatch,
};
pub use clusters::{
    ApplicationInstance, CLUSTER_COMMAND_QUEUE, CLUSTER_FORMAT, CLUSTER_PUBLICATION_QUEUE,
    CLUSTER_TRANSMISSION_QUEUE, ClusterChores, ClusterSettings, Mobility,
};
pub use connection::{AsyncPuts, ConnectionId, Identity};
pub use data::Data;
pub use durable::{Corrupt, Lsn, PageKind, Record, Salvaged, Salvager, Snapshot, Tally};
pub use handle::Hobj;
pub use message::{Message, Note};
pub use monitoring::{Author, BatchCounts, ChannelEvent, Machine, Round, object_type};
pub use paging::{Bodies, Hits, Lookup, Need, Page, PageId, PageStore, Pressure, Run, Supply};
pub use private::{CHANNEL_STOPPED, full_topic};
pub use queue::{Candidates, Criteria, Position, QueueId, Summary, Verdicts};
pub use routing::channel_correl_id;
pub use status::{
    Activity, ConnectionStatus, Count, HandleStatus, HandleTarget, QueueStatus, SubscriptionStatus,
    TopicTree, Turnover, UnitStatus,
};
pub use time::{MOMENTS, Time, in_zone};
pub use timers::{Stalled, Sweep};

use crate::{
    authority::Authorities,
    calls::Branch,
    catalog::Catalog,
    clusters::Clusters,
    connection::Connection,
    durable::Journal,
    follow_up::FollowUp,
    ids::IdSource,
    monitoring::Monitoring,
    paging::{Memory, PageCache},
    pubsub::{Proxies, Subscriptions, Topics},
    queue::Queue,
    time::Stamps,
    timers::Timers,
    unit::{Unit, UnitId},
};

/// Its hashing is fixed, so that iteration is repeatable. Use it only for keys that we choose.
type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// The queue that the command server reads.
pub const COMMAND_QUEUE: &str = "SYSTEM.ADMIN.COMMAND.QUEUE";

/// One queue manager.
pub struct Engine {
    catalog: Catalog,
    authorities: Authorities,
    refusals: Vec<Refusal>,
    queues: Map<QueueId, Queue>,
    units: Map<UnitId, Unit>,
    branches: BTreeMap<mqi::Xid, Branch>,
    channels: channels::Channels,
    topics: Topics,
    subscriptions: Subscriptions,
    proxies: Proxies,
    clusters: Clusters,
    /// The queues whose trigger is on.
    triggered_queues: BTreeSet<QueueId>,
    counters: durable::Counters,
    journal: Journal,
    cache: PageCache,
    /// The pages of shared bodies, as of the last checkpoint.
    bodies: Vec<Arc<Bodies>>,
    memory: Memory,
    connections: Slab<Connection>,
    ids: IdSource,
    stamps: Stamps,
    timers: Timers,
    follow_ups: VecDeque<FollowUp>,
    wakeups: Vec<Wakeup>,
    monitoring: Monitoring,
    quiescing: bool,
    tuning: Tuning,
}

/// Sizes that affect speed and memory but never a result. Tests make them small.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most in a page, unless it has one message, and in a chunk of a staged body.
    pub page_bytes: usize,
    /// Pages are dropped from memory, oldest first, beyond this total.
    pub cache_bytes: usize,
    /// A checkpoint is due when messages with no page take more memory than this.
    pub unpaged_bytes: usize,
    /// The entries in a block of an index.
    pub block_entries: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            page_bytes: 256 << 10,
            cache_bytes: 16 << 20,
            unpaged_bytes: 16 << 20,
            block_entries: 1024,
        }
    }
}

impl Engine {
    /// An engine with no objects. [`restore`](Self::restore) it or [`define`](Self::define) its
    /// objects, then [`start`](Self::start) it.
    pub fn new(tuning: Tuning) -> Self {
        Self {
            catalog: Catalog::default(),
            authorities: Authorities::default(),
            refusals: Vec::new(),
            queues: Map::default(),
            units: Map::default(),
            branches: BTreeMap::new(),
            channels: Default::default(),
            topics: Topics::default(),
            subscriptions: Subscriptions::default(),
            proxies: Proxies::default(),
            clusters: Clusters::default(),
            triggered_queues: BTreeSet::new(),
            counters: durable::Counters::default(),
            journal: Journal::default(),
            cache: PageCache::default(),
            bodies: Vec::new(),
            memory: Memory::default(),
            connections: Slab::new(),
            ids: IdSource::default(),
            stamps: Stamps::default(),
            timers: Timers::default(),
            follow_ups: VecDeque::new(),
            wakeups: Vec::new(),
            monitoring: Monitoring::default(),
            quiescing: false,
            tuning,
        }
    }

    /// Begins a run after recovery. Work that the last run left uncommitted is backed out,
    /// unless it was prepared.
    pub fn start(&mut self, now: Time) {
        self.record(Record::Start { run: self.counters.run + 1 });
        self.begin_ids(now);
        self.delete_abandoned_queues();
        self.resume_clusters();
        for queue in self.queues.values_mut() {
            queue.activity.reset(now, queue.depth.total());
            queue.served_at = now;
        }
        self.begin_monitoring(now);
        self.after_recovered_backouts(now);
        self.settle(now);
    }

    /// A queue that an invariant says is there.
    fn queue_mut(&mut self, id: QueueId) -> &mut Queue {
        self.queues.get_mut(&id).expect("the queue was checked earlier in this call")
    }
}
