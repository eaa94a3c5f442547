//! Limits the sockets that have not yet logged in, so that they cannot use up the descriptors.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    net::IpAddr,
    sync::Arc,
};

use parking_lot::Mutex;

const TOTAL_MAX: usize = 4096;
const EACH_ADDRESS_MAX: usize = 512;

/// The total, and how many there are from each address. Local accounts count as one address.
type Counts = Arc<Mutex<(usize, BTreeMap<Option<IpAddr>, usize>)>>;

#[derive(Default)]
pub(crate) struct Strangers(Counts);

/// One such socket. It counts until this is dropped.
pub(crate) struct Stranger(Counts, Option<IpAddr>);

impl Strangers {
    /// `None` if there are too many.
    pub(crate) fn enter(&self, address: Option<IpAddr>) -> Option<Stranger> {
        let (total, each) = &mut *self.0.lock();
        if *total >= TOTAL_MAX || each.get(&address).is_some_and(|&count| count >= EACH_ADDRESS_MAX)
        {
            return None;
        }
        *total += 1;
        *each.entry(address).or_default() += 1;
        Some(Stranger(Arc::clone(&self.0), address))
    }
}

impl Drop for Stranger {
    fn drop(&mut self) {
        let (total, each) = &mut *self.0.lock();
        *total -= 1;
        if let Entry::Occupied(count) = each.entry(self.1).and_modify(|count| *count -= 1)
            && *count.get() == 0
        {
            count.remove();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_cannot_keep_others_out() {
        let (strangers, noisy) = (Strangers::default(), Some([10, 0, 0, 1].into()));
        let mut held: Vec<_> = std::iter::from_fn(|| strangers.enter(noisy)).collect();
        assert_eq!(held.len(), EACH_ADDRESS_MAX);
        assert!(strangers.enter(Some([10, 0, 0, 2].into())).is_some());
        held.pop();
        assert!(strangers.enter(noisy).is_some());
    }
}
