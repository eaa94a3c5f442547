//! What the engine keeps for each connected application.

use std::{collections::BTreeSet, sync::Arc};

use mqi::{Chars, Completion, Id, Name, Reason, Status, Xid};
use slab::Slab;

use crate::{
    Hobj, Lsn, Mobility, Principal, Time,
    calls::Orders,
    clusters::Requests,
    handle::{Handle, Target},
    monitoring::Account,
    unit::UnitId,
};

/// Names a connection from [`connect`](crate::Engine::connect) until it is disconnected or
/// abandoned. The number is small and is then used again, so it suits a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub usize);

/// Who is connecting. The default context of their messages comes from this.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// Whom the connection runs as.
    pub principal: Principal,
    /// Where it is from and how it came to run so, in words for a refusal.
    pub standing: String,
    /// Whether it is privileged and local, and so is served during a quiesce or on a full disk.
    pub administrator: bool,
    /// The application's name.
    pub application: Chars<28>,
    /// `MQAT_*`.
    pub application_type: i32,
    /// Whom to charge.
    pub accounting_token: [u8; 32],
    /// The channel that it came through, or nothing for a local caller.
    pub channel: String,
    /// The address that it came from, or nothing for a local caller.
    pub address: String,
    /// Its process and thread, as it reports them.
    pub process_and_thread: (i32, i32),
    /// `MQCNO_*`.
    pub options: i32,
    /// Whether and when a uniform cluster may move it.
    pub mobility: Mobility,
}

impl Identity {
    /// One that has every right.
    pub fn privileged() -> Self {
        Self { principal: Principal::administrator(), ..Self::default() }
    }
}

/// How the asynchronous puts since the last MQSTAT ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AsyncPuts {
    /// The first failure or, if there was none, the first warning.
    pub status: Status,
    /// The object that it concerned.
    pub object: Name,
    /// How many succeeded.
    pub succeeded: i32,
    /// How many succeeded with a warning.
    pub warned: i32,
    /// How many failed.
    pub failed: i32,
}

impl AsyncPuts {
    pub(crate) fn add(&mut self, status: Status, object: Name) {
        let count = match status.completion {
            Completion::Ok => &mut self.succeeded,
            Completion::Warning => &mut self.warned,
            Completion::Failed => &mut self.failed,
        };
        *count = count.saturating_add(1);
        if status.completion as i32 > self.status.completion as i32 {
            (self.status, self.object) = (status, object);
        }
    }
}

pub(crate) struct Connection {
    pub(crate) id: Id,
    pub(crate) identity: Arc<Identity>,
    /// The user, as message descriptors hold it.
    pub(crate) user: Chars<12>,
    pub(crate) handles: Slab<Handle>,
    /// The handles that have a get waiting.
    pub(crate) waiting: Vec<Hobj>,
    pub(crate) unit: Option<UnitId>,
    /// A persistent put in the unit of work failed unseen, so the unit must not commit.
    pub(crate) doomed: bool,
    /// Where handles stood in their groups before each open unit of work moved them on.
    pub(crate) orders_at_start: Vec<(UnitId, Hobj, Orders)>,
    /// Whether a transaction manager is using the connection.
    pub(crate) xa_open: bool,
    /// The branch that `unit` belongs to.
    pub(crate) branch: Option<Xid>,
    /// The unprepared branches that it has worked on.
    pub(crate) branches: BTreeSet<Xid>,
    /// The end of a message channel that it has claimed.
    pub(crate) channel: Option<Box<crate::ChannelKey>>,
    pub(crate) async_puts: AsyncPuts,
    pub(crate) account: Option<Account>,
    /// Its channel is being stopped.
    pub(crate) quiescing: bool,
    pub(crate) connected_at: Time,
    pub(crate) requests: Requests,
    /// Its client is being told to go to another member.
    pub(crate) is_moving: bool,
    /// The last record that this connection's answers have depended on.
    pub(crate) gate: Lsn,
}

impl Connection {
    pub(crate) fn new(now: Time, id: Id, identity: Arc<Identity>) -> Self {
        Self {
            id,
            user: Chars::new(&identity.principal.user),
            identity,
            handles: Slab::new(),
            waiting: Vec::new(),
            unit: None,
            doomed: false,
            orders_at_start: Vec::new(),
            xa_open: false,
            branch: None,
            branches: BTreeSet::new(),
            channel: None,
            async_puts: AsyncPuts::default(),
            account: None,
            quiescing: false,
            connected_at: now,
            requests: Requests::default(),
            is_moving: false,
            gate: Lsn::default(),
        }
    }

    pub(crate) fn add(&mut self, handle: Handle) -> Hobj {
        Hobj::of_slot(self.handles.insert(handle))
    }

    /// Removes a handle that is known to be open, and its companion.
    pub(crate) fn remove(&mut self, hobj: Hobj) -> Handle {
        self.orders_at_start.retain(|&(_, saved, _)| saved != hobj);
        let handle = self.handles.remove(hobj.slot().expect("the handle is open"));
        // The client may have closed the companion after all, and its number been used again.
        let is_companion =
            |other: &Handle| matches!(other.target, Target::Subscription { counted: false, .. });
        if let Some(slot) = handle
            .companion
            .and_then(Hobj::slot)
            .filter(|&slot| self.handles.get(slot).is_some_and(is_companion))
        {
            self.handles.remove(slot);
        }
        handle
    }

    pub(crate) fn handle(&self, hobj: Hobj) -> Result<&Handle, Reason> {
        hobj.slot().and_then(|slot| self.handles.get(slot)).ok_or(Reason::HOBJ_ERROR)
    }

    pub(crate) fn handle_mut(&mut self, hobj: Hobj) -> Result<&mut Handle, Reason> {
        hobj.slot().and_then(|slot| self.handles.get_mut(slot)).ok_or(Reason::HOBJ_ERROR)
    }

    pub(crate) fn wait_for(&mut self, lsn: Lsn) {
        self.gate = self.gate.max(lsn);
    }
}
