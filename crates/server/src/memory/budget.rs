//! Shares out the memory for large messages, in the order in which it is asked for.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use mqi::MESSAGE_BYTES_MAX;
use parking_lot::Mutex;
use tokio::sync::{self, OwnedMutexGuard, oneshot};

use super::ORDINARY_BYTES_MAX;

pub(crate) struct Budget {
    /// For the messages up to [`ORDINARY_BYTES_MAX`], and for the others.
    pools: [Arc<Pool>; 2],
    turn: Arc<sync::Mutex<()>>,
}

struct Pool {
    limit: usize,
    /// The largest message that it is for.
    largest: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: usize,
    line: VecDeque<(usize, oneshot::Sender<Claim>)>,
}

/// Memory that counts as used until this is dropped.
pub(crate) struct Claim {
    pool: Arc<Pool>,
    bytes: usize,
}

/// Leave for one get to read or copy a large message.
pub(crate) struct Room {
    claim: Claim,
    /// The largest are read one at a time. So the getters of a queue do not each read its first
    /// message, and threads are left to read the pages of small ones.
    _turn: Option<OwnedMutexGuard<()>>,
}

struct Charged {
    data: Bytes,
    _claim: Claim,
}

impl Budget {
    /// For a process that may use this much in all. The rest is for connections, the engine's
    /// caches and the one message that each of the engine, the cache and a checkpoint may hold.
    pub(crate) fn new(process_bytes: u64) -> Self {
        let pool = |share: u64, largest| {
            let limit = usize::try_from(process_bytes / share).unwrap_or(usize::MAX);
            Arc::new(Pool { limit, largest, state: Mutex::default() })
        };
        let pools = [pool(16, ORDINARY_BYTES_MAX), pool(4, MESSAGE_BYTES_MAX)];
        Self { pools, turn: Arc::default() }
    }

    /// Memory for a message that a peer has begun to send, and may never finish. Such claims leave
    /// enough for any one that waits.
    pub(crate) fn spare(&self, bytes: usize) -> Option<Claim> {
        self.take(bytes, self.pool(bytes).largest)
    }

    /// Joins the line. A message that is larger than the whole budget has it to itself.
    pub(crate) fn ask(&self, bytes: usize) -> oneshot::Receiver<Claim> {
        let (pool, (sender, receiver)) = (self.pool(bytes), oneshot::channel());
        pool.state.lock().line.push_back((bytes, sender));
        pool.move_line();
        receiver
    }

    pub(crate) async fn claim(&self, bytes: usize) -> Claim {
        self.ask(bytes).await.expect("the line outlives those in it")
    }

    pub(crate) async fn room(&self, bytes: usize) -> Box<Room> {
        let claim = self.claim(bytes).await;
        let _turn = match bytes > ORDINARY_BYTES_MAX {
            true => Some(Arc::clone(&self.turn).lock_owned().await),
            false => None,
        };
        Box::new(Room { claim, _turn })
    }

    /// [`room`](Self::room), if that would not wait.
    pub(crate) fn try_room(&self, bytes: usize) -> Option<Box<Room>> {
        let claim = self.take(bytes, 0)?;
        let turn = (bytes > ORDINARY_BYTES_MAX).then(|| Arc::clone(&self.turn).try_lock_owned());
        Some(Box::new(Room { claim, _turn: turn.transpose().ok()? }))
    }

    /// Counts `bytes` that are already in memory, room or no room, for as long as `data` lasts.
    pub(crate) fn charge(&self, data: Bytes, bytes: usize) -> Bytes {
        let pool = self.pool(bytes);
        let _claim = pool.claim(&mut pool.state.lock(), bytes);
        Bytes::from_owner(Charged { data, _claim })
    }

    /// Whether anybody is waiting.
    pub(crate) fn is_short(&self) -> bool {
        self.pools.iter().any(|pool| !pool.state.lock().line.is_empty())
    }

    /// What messages of this size may take together.
    pub(crate) fn limit(&self, bytes: usize) -> usize {
        self.pool(bytes).limit
    }

    fn take(&self, bytes: usize, left_over: usize) -> Option<Claim> {
        let pool = self.pool(bytes);
        let mut state = pool.state.lock();
        let is_free = state.line.is_empty() && state.used + bytes + left_over <= pool.limit;
        is_free.then(|| pool.claim(&mut state, bytes))
    }

    fn pool(&self, bytes: usize) -> &Arc<Pool> {
        &self.pools[usize::from(bytes > ORDINARY_BYTES_MAX)]
    }
}

impl Pool {
    fn claim(self: &Arc<Self>, state: &mut State, bytes: usize) -> Claim {
        state.used += bytes;
        Claim { pool: Arc::clone(self), bytes }
    }

    fn move_line(self: &Arc<Self>) {
        loop {
            let mut state = self.state.lock();
            let used = state.used;
            let Some((bytes, sender)) = state.line.pop_front_if(|(bytes, sender)| {
                sender.is_closed() || used == 0 || used + *bytes <= self.limit
            }) else {
                return;
            };
            if !sender.is_closed() {
                let claim = self.claim(&mut state, bytes);
                // If it is not taken it is dropped, which needs the lock.
                drop(state);
                _ = sender.send(claim);
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.pool.state.lock().used -= self.bytes;
        self.pool.move_line();
    }
}

impl Room {
    pub(crate) fn bytes(&self) -> usize {
        self.claim.bytes
    }
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// With 256 MiB for the largest messages.
    fn budget() -> Budget {
        Budget::new(1 << 30)
    }

    #[test]
    fn claims_are_met_in_order_and_one_that_is_given_up_holds_nobody_up() {
        let budget = budget();
        let [first, mut second, third, mut fourth] =
            [100, 100, 100, 10].map(|size| budget.ask(size * MIB));
        assert!(second.try_recv().is_ok_and(|_held| fourth.try_recv().is_err()));
        let mut fifth = budget.ask(100 * MIB);
        assert!(fifth.try_recv().is_err() && budget.is_short());
        drop(third);
        assert!(fourth.try_recv().is_ok() && fifth.try_recv().is_ok());
        drop(first);
        assert_eq!(budget.pools[1].state.lock().used, 0);
    }

    #[test]
    fn unfinished_arrivals_leave_room_for_the_largest_message() {
        let budget = budget();
        let arrivals: Vec<_> = std::iter::from_fn(|| budget.spare(50 * MIB)).collect();
        assert_eq!(arrivals.len(), 3);
        assert!(budget.ask(100 * MIB).try_recv().is_ok());
    }

    #[test]
    fn what_is_being_sent_holds_up_only_its_own_size_and_only_until_it_has_gone() {
        let budget = budget();
        let part = budget.charge("data".into(), 300 * MIB).slice(2..);
        let mut large = budget.ask(5 * MIB);
        assert!(large.try_recv().is_err() && budget.ask(4 * MIB).try_recv().is_ok());
        drop(part);
        assert!(large.try_recv().is_ok());
    }

    #[test]
    fn a_message_larger_than_the_budget_goes_alone() {
        let budget = Budget::new(64 << 20);
        let [mut first, mut second] = [100, 5].map(|size| budget.ask(size * MIB));
        assert!(first.try_recv().is_ok_and(|_held| second.try_recv().is_err()));
        assert!(second.try_recv().is_ok());
    }
}
