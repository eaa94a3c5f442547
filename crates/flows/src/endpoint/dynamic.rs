//! The cache of endpoints that come from URLs.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::{CHORE_INTERVAL, Endpoint, EndpointDefinition};
use crate::runner::Services;

const ENDPOINTS_MAX: usize = 100;

/// Each by its URL, with the time of its last use.
#[derive(Default)]
pub(crate) struct DynamicEndpoints(Mutex<BTreeMap<String, (Arc<Endpoint>, Instant)>>);

impl DynamicEndpoints {
    /// When the cache is full, the one that has been unused for longest makes room.
    pub(crate) fn get(
        &self,
        url: &str,
        mut definition: EndpointDefinition,
        services: &Services,
    ) -> Arc<Endpoint> {
        let mut cache = self.0.lock();
        if !cache.contains_key(url) && cache.len() >= ENDPOINTS_MAX {
            let oldest =
                cache.iter().min_by_key(|(_, (_, used))| *used).map(|(url, _)| url.clone());
            cache.remove(&oldest.unwrap_or_default());
        }
        let (endpoint, used) = cache.entry(url.to_owned()).or_insert_with(|| {
            // Nobody would be there to start it.
            (definition.initial_connections, definition.retry.is_automatic) = (0, true);
            let Services { host, passwords, log, folder, .. } = services;
            let folder = folder.join("dynamic-endpoints");
            (Endpoint::new(url, definition, host, passwords, log, &folder), Instant::now())
        });
        *used = Instant::now();
        Arc::clone(endpoint)
    }

    pub(crate) fn all(&self) -> Vec<Arc<Endpoint>> {
        self.0.lock().values().map(|(endpoint, _)| Arc::clone(endpoint)).collect()
    }

    /// A unit of work that is using one keeps it until it ends.
    pub(crate) async fn clear(&self) {
        let cache = std::mem::take(&mut *self.0.lock());
        for (endpoint, _) in cache.into_values().filter(|(it, _)| Arc::strong_count(it) == 1) {
            endpoint.disable().await;
        }
    }

    /// Deletes each endpoint once its last connection has reached the cache timeout.
    pub(crate) async fn keep(&self) {
        loop {
            sleep(CHORE_INTERVAL).await;
            for endpoint in self.all() {
                endpoint.close_stale().await;
            }
            self.0.lock().retain(|_, (endpoint, used)| {
                let timeout = endpoint.definition.cache_timeout;
                endpoint.connections() > 0 || timeout.is_none_or(|limit| used.elapsed() < limit)
            });
        }
    }
}
