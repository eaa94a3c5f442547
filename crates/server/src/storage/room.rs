//! A full disk: puts are refused, writes that found no room wait for it, and all else goes on.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use parking_lot::{Condvar, Mutex};
use store::Space;

use crate::{Error, hub::Hub};

const CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Knows whether the disk is full, and keeps the engine told.
pub(super) struct Room {
    hub: Arc<Hub>,
    state: Mutex<State>,
    /// Rung when the queue manager ends.
    ended: Condvar,
    is_full: AtomicBool,
}

struct State {
    space: Space,
    /// The threads whose write has found no room. The free space alone would not show that, since
    /// a write that fails gives back what it took.
    waiting: usize,
    is_ending: bool,
}

/// The thread that checks the free space. Dropping it also ends all waiting for room.
pub(super) struct Watch {
    room: Arc<Room>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    /// The first check is made before this returns, and so before the first put.
    pub(super) fn start(hub: &Arc<Hub>, space: Space) -> Result<(Self, Arc<Room>), Error> {
        let room = Arc::new(Room {
            hub: Arc::clone(hub),
            state: Mutex::new(State { space, waiting: 0, is_ending: false }),
            ended: Condvar::new(),
            is_full: AtomicBool::new(false),
        });
        room.check();
        let watched = Arc::clone(&room);
        let thread = thread::Builder::new().name("space".into()).spawn(move || {
            while watched.pause() {
                watched.check();
            }
        });
        let thread = Some(thread.map_err(Error::system("start a thread"))?);
        Ok((Self { room: Arc::clone(&room), thread }, room))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.room.state.lock().is_ending = true;
        self.room.ended.notify_all();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Room {
    pub(super) fn is_full(&self) -> bool {
        self.is_full.load(Ordering::SeqCst)
    }

    /// Measures the free space, unless a write is known to be waiting for more.
    pub(super) fn check(&self) {
        let mut state = self.state.lock();
        if state.waiting == 0 {
            match state.space.check() {
                Ok(shortage) => self.announce(shortage.map(|shortage| shortage.to_string())),
                Err(error) if error.is_disk_full() => self.announce(Some(error.to_string())),
                // A disk that cannot be measured may still work. If not, the next write will tell.
                Err(_) => {}
            }
        }
    }

    /// Repeats `write` for as long as it finds the disk full. Gives `None` if the queue manager
    /// ends first.
    pub(super) fn persist<T>(
        &self,
        mut write: impl FnMut() -> store::Result<T>,
    ) -> store::Result<Option<T>> {
        let mut outcome = write();
        if let Err(error) = &outcome
            && error.is_disk_full()
        {
            let _waiting = Waiting::begin(self, error);
            // The failure has freed the reserves, so the next attempt need not wait.
            outcome = write();
            while outcome.as_ref().is_err_and(store::Error::is_disk_full) {
                if !self.pause() {
                    return Ok(None);
                }
                outcome = write();
            }
        }
        outcome.map(Some)
    }

    /// Waits before another attempt at a write. Gives `false` if the queue manager is ending.
    pub(super) fn wait(&self, error: &store::Error) -> bool {
        let _waiting = Waiting::begin(self, error);
        self.pause()
    }

    fn pause(&self) -> bool {
        let mut state = self.state.lock();
        self.ended.wait_while_for(&mut state, |state| !state.is_ending, CHECK_INTERVAL);
        !state.is_ending
    }

    /// The caller holds `state`, so that announcements cannot overtake each other.
    fn announce(&self, cause: Option<String>) {
        if self.is_full.swap(cause.is_some(), Ordering::SeqCst) == cause.is_some() {
            return;
        }
        self.hub.call(|engine, _| engine.set_disk_full(cause.is_some()));
        self.hub.durability.wake_writer();
        match cause {
            Some(cause) => self.hub.log.write(
                "AMQ7463E",
                format_args!("Puts are refused with reason 2056 until there is room: {cause}."),
            ),
            None => self.hub.log.write("AMQ7464I", "There is room again, and puts are accepted."),
        }
    }
}

/// Keeps puts refused while it lasts.
struct Waiting<'a>(&'a Room);

impl<'a> Waiting<'a> {
    fn begin(room: &'a Room, error: &store::Error) -> Self {
        let mut state = room.state.lock();
        state.waiting += 1;
        room.announce(Some(error.to_string()));
        Self(room)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.state.lock().waiting -= 1;
    }
}
