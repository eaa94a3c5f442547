//! Reads every page once a day, so that damage to a cold queue is known before a get needs it.

use std::{
    collections::BTreeSet,
    convert::Infallible,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::sync::oneshot;

use crate::{Error, hub::Hub, memory::SMALL_BYTES_MAX};

/// Leaves the disk to the applications that come back after a restart.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const PAUSE_BETWEEN_PASSES: Duration = Duration::from_secs(24 * 60 * 60);
const ROOM_RETRY: Duration = Duration::from_millis(20);
const BYTES_A_SECOND: f64 = (4 << 20) as f64;

/// The thread that does it, which ends when this is dropped.
pub(super) struct Scrubber(Option<(mpsc::Sender<Infallible>, JoinHandle<()>)>);

impl Scrubber {
    pub(super) fn start(hub: &Arc<Hub>) -> Result<Self, Error> {
        let (hub, (alive, ended)) = (Arc::clone(hub), mpsc::channel());
        let thread = thread::Builder::new().name("scrub".into()).spawn(move || {
            let outlasts = |pause| ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
            let mut pause = FIRST_PAUSE;
            while outlasts(pause) {
                scrub(&hub, outlasts);
                pause = PAUSE_BETWEEN_PASSES;
            }
        });
        Ok(Self(Some((alive, thread.map_err(Error::system("start a thread"))?))))
    }
}

impl Drop for Scrubber {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            _ = thread.join();
        }
    }
}

/// One pass, which reports the first damage of each queue. `verify` lists the rest.
fn scrub(hub: &Hub, outlasts: impl Fn(Duration) -> bool) {
    let mut reported = BTreeSet::new();
    for page in hub.pages.live() {
        let length = hub.pages.length(page).filter(|&length| length > SMALL_BYTES_MAX);
        let claim = length.map(|length| hub.budget.ask(length));
        while claim.as_ref().is_some_and(oneshot::Receiver::is_empty) {
            if !outlasts(ROOM_RETRY) {
                return;
            }
        }
        let bytes = match hub.pages.read(page) {
            Ok(contents) => contents.map_or(0, |contents| contents.len()),
            Err(error) => {
                if reported.insert(hub.pages.owner(page)) {
                    hub.report_damage(Some(page), &error.into());
                }
                0
            }
        };
        drop(claim);
        if !outlasts(Duration::from_secs_f64(bytes as f64 / BYTES_A_SECOND)) {
            return;
        }
    }
}
