//! The one thread that reads the sockets of every blocking connection.

use std::{future::pending, io, process, thread};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle};

/// Starts the thread if this process has none yet. The child of a fork has none.
pub(crate) fn background() -> io::Result<Handle> {
    static STARTED: Mutex<Option<(u32, Handle)>> = Mutex::new(None);

    let mut started = STARTED.lock();
    if let Some((_, handle)) = started.as_ref().filter(|(owner, _)| *owner == process::id()) {
        return Ok(handle.clone());
    }
    let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("mq-client".into())
        .spawn(move || runtime.block_on(pending::<()>()))?;
    *started = Some((process::id(), handle.clone()));
    Ok(handle)
}

/// Declares methods that block on those of the same name in `self.inner`.
macro_rules! blocking_calls {
    ($twin:literal, $(fn $name:ident(&$this:ident $(, $argument:ident: $type:ty)*) -> $output:ty;)+) => {$(
        #[doc = concat!("See [`", $twin, "::", stringify!($name), "`].")]
        pub fn $name(&$this $(, $argument: $type)*) -> $output {
            $this.runtime.block_on($this.inner.$name($($argument),*))
        }
    )+};
    ($twin:literal, $(fn $name:ident(&mut $this:ident $(, $argument:ident: $type:ty)*) -> $output:ty;)+) => {$(
        #[doc = concat!("See [`", $twin, "::", stringify!($name), "`].")]
        pub fn $name(&mut $this $(, $argument: $type)*) -> $output {
            $this.runtime.block_on($this.inner.$name($($argument),*))
        }
    )+};
}

pub(crate) use blocking_calls;
