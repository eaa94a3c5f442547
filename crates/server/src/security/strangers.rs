//! Limits the sockets that are being heard and have not yet logged in.
//!
//! After a failure, all the clients of one host or one load balancer come back together. So a socket
//! beyond the limits is left unread until it has its turn.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

const TOTAL_MAX: usize = 4096;
const EACH_ADDRESS_MAX: usize = 512;
const WAITING_MAX: usize = 32_768;
/// Long enough for the places of silent sockets to have come free twice.
const PATIENCE: Duration = Duration::from_secs(30);

/// The places of each address that has such a socket. Local accounts count as one address.
type Addresses = Arc<Mutex<BTreeMap<Option<IpAddr>, Arc<Semaphore>>>>;

pub(crate) struct Strangers {
    places: Arc<Semaphore>,
    addresses: Addresses,
    waiting: Semaphore,
}

/// One such socket. It counts until this is dropped.
pub(crate) struct Stranger {
    addresses: Addresses,
    address: Option<IpAddr>,
    /// Its place among those of its address, and among all.
    places: Vec<OwnedSemaphorePermit>,
    own: Option<Arc<Semaphore>>,
}

impl Default for Strangers {
    fn default() -> Self {
        let (places, waiting) = (Arc::new(Semaphore::new(TOTAL_MAX)), Semaphore::new(WAITING_MAX));
        Self { places, addresses: Addresses::default(), waiting }
    }
}

impl Strangers {
    /// `None` if there are too many, and it may not wait or has waited in vain.
    pub(crate) async fn enter(&self, address: Option<IpAddr>, may_wait: bool) -> Option<Stranger> {
        let fresh = || Arc::new(Semaphore::new(EACH_ADDRESS_MAX));
        let own = Arc::clone(self.addresses.lock().entry(address).or_insert_with(fresh));
        let addresses = Arc::clone(&self.addresses);
        let mut stranger =
            Stranger { addresses, address, places: Vec::new(), own: Some(Arc::clone(&own)) };
        for places in [own, Arc::clone(&self.places)] {
            stranger.places.push(match Arc::clone(&places).try_acquire_owned() {
                Ok(place) => place,
                Err(_) => {
                    let _waiting = self.waiting.try_acquire().ok().filter(|_| may_wait)?;
                    timeout(PATIENCE, places.acquire_owned()).await.ok()?.ok()?
                }
            });
        }
        Some(stranger)
    }
}

impl Drop for Stranger {
    fn drop(&mut self) {
        self.places.clear();
        let mut addresses = self.addresses.lock();
        self.own = None;
        if addresses.get(&self.address).is_some_and(|own| Arc::strong_count(own) == 1) {
            addresses.remove(&self.address);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn one_address_waits_for_its_turn_and_keeps_no_other_out() {
        let (strangers, noisy) = (Strangers::default(), Some([10, 0, 0, 1].into()));
        let mut held = Vec::new();
        while let Some(stranger) = strangers.enter(noisy, false).await {
            held.push(stranger);
        }
        assert_eq!(held.len(), EACH_ADDRESS_MAX);
        assert!(strangers.enter(Some([10, 0, 0, 2].into()), false).await.is_some());
        let (late, _) = tokio::join!(biased; strangers.enter(noisy, true), async { drop(held) });
        assert!(late.is_some());
        drop(late);
        assert!(strangers.addresses.lock().is_empty());
    }
}
