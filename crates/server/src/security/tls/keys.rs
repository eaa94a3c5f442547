//! Keeps the queue manager's key store loaded, and warns before its certificates expire.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use tls::{Acceptor, KeyStore, Reloader, Source, StoreError};

use super::{Denial, policy, refusals};
use crate::hub::Hub;

/// Every handshake looks at the files too. This is for a queue manager that has none.
const WATCH_INTERVAL: Duration = Duration::from_secs(3600);
const WARNING_INTERVAL: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub(super) struct Keys {
    reloader: Reloader,
    /// `None` until the first look.
    acceptor: Option<Result<Acceptor, Denial>>,
    warned_at: Option<Instant>,
}

/// The acceptor for the store as its files are now.
pub(super) async fn acceptor(hub: &Arc<Hub>, source: Source) -> Result<Acceptor, Denial> {
    let mut keys = Arc::clone(&hub.security.tls.keys).lock_owned().await;
    let hub = Arc::clone(hub);
    let look = tls::aside(move || {
        // The failure is in the log, and in the acceptor's place if there is no earlier one.
        _ = keys.update(&hub, &source, false);
        keys.acceptor.clone().expect("the first update sets it")
    });
    look.await
        .map_err(|error| Denial::new("AMQ9620E", format_args!("no thread could start: {error}")))?
}

/// Reads the store again, and forgets what is known of revocation. This blocks.
pub(crate) fn refresh(hub: &Hub) -> Result<(), String> {
    let tls = &hub.security.tls;
    tls.revocation.forget();
    let source = hub.call(|engine, _| policy::source(engine, tls));
    match tls.keys.blocking_lock().update(hub, &source, true) {
        // Scripts refresh whether or not TLS is in use.
        Err(StoreError::Missing(path)) if path.starts_with(&tls.data_dir) => Ok(()),
        updated => updated.map_err(|error| error.to_string()),
    }
}

/// The store as it was last read.
pub(crate) async fn store(hub: &Hub) -> Option<Arc<KeyStore>> {
    hub.security.tls.keys.lock().await.reloader.store().cloned()
}

pub(crate) async fn watch(hub: Arc<Hub>) {
    loop {
        let source = hub.call(|engine, _| policy::source(engine, &hub.security.tls));
        // Whoever is refused for a fault here is told of it in the log.
        _ = acceptor(&hub, source).await;
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

impl Keys {
    fn update(&mut self, hub: &Hub, source: &Source, force: bool) -> Result<(), StoreError> {
        let loaded = self.reloader.refresh(source, force);
        match (&loaded, self.reloader.store()) {
            (Ok(true), Some(store)) => {
                let (path, labels) = (&source.path, store.labels().collect::<Vec<_>>());
                let line =
                    format_args!("The key store {path:?} was read. Its labels are {labels:?}.");
                hub.log.write("AMQ9714I", line);
                let made = Acceptor::new(Arc::clone(store), &hub.security.tls.settings.ciphers);
                self.acceptor = Some(made.map_err(|error| refusals::of_store(&error)));
                self.warned_at = None;
            }
            (Err(error), Some(_)) => {
                let line = format_args!("The keys that were read before stay in use: {error}.");
                hub.log.write("AMQ9660W", line);
            }
            (Err(error), None) => self.acceptor = Some(Err(refusals::of_store(error))),
            (Ok(_), _) => {}
        }
        if let Some(store) = self.reloader.store()
            && self.warned_at.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL)
        {
            self.warned_at = Some(Instant::now());
            for warning in store.expiry_warnings(Timestamp::now()) {
                hub.log.write("AMQ9633W", warning);
            }
        }
        loaded.map(drop)
    }
}
