//! Looks after a connection between its calls, so that an idle subscriber is reconnected too.

use std::sync::{Arc, Weak};

use tokio::sync::Mutex;

use super::{Session, Shared};
use crate::{Event, link::Condition};

/// It holds the session only while it works on it, so dropping a connection closes it at once.
pub(crate) async fn supervise(session: Weak<Mutex<Session>>, shared: Arc<Shared>) {
    let mut told = None;
    loop {
        let (mut watcher, listener) = {
            let Some(session) = session.upgrade() else { return };
            let mut session = session.lock().await;
            if session.ready().await.is_err() {
                return;
            }
            (session.conversation.watcher(), session.settings.listener.clone())
        };
        watcher.mark_changed();
        loop {
            tokio::select! {
                () = shared.attention.notified() => break,
                changed = watcher.changed() => {
                    let condition = watcher.borrow_and_update().clone();
                    match condition {
                        Condition::Running if changed.is_ok() => told = None,
                        Condition::Quiescing(reason) if changed.is_ok() => {
                            if told.replace(reason) != Some(reason) {
                                listener.tell(Event::Quiescing(reason));
                            }
                        }
                        _ => break,
                    }
                }
            }
        }
    }
}
