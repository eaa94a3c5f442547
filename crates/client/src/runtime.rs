//! What drives the socket of a blocking connection.

use std::{future::pending, io, process, thread};

use mqi::Reason;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::{Error, Reconnect, Settings, error::Failure, settings::Place};

#[derive(Debug)]
pub(crate) enum Runner {
    /// One thread for the whole process, which works between calls too.
    Background(Handle),
    /// The calling thread, which saves two changes of thread for each call.
    Caller(Box<Runtime>),
}

impl Runner {
    pub(crate) fn of(settings: &Settings) -> Result<Self, Error> {
        let is_plain = match settings.place {
            Place::Local(_) => true,
            Place::Hosts(_) => {
                settings.conversations == Some(0)
                    && settings.configuration.default_reconnect.is_none()
                    && matches!(settings.reconnect, Reconnect::Default | Reconnect::Disabled)
            }
            Place::Channel(_) | Place::Discovered => false,
        };
        // Such a connection has no heartbeats or reconnection between calls, and nobody to tell.
        if is_plain && settings.listener.0.is_none() {
            let runtime = new_runtime().map_err(|error| no_resource(error, settings))?;
            return Ok(Self::Caller(Box::new(runtime)));
        }
        background(settings).map(Self::Background)
    }

    pub(crate) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        match self {
            Self::Background(handle) => handle.block_on(future),
            Self::Caller(runtime) => runtime.block_on(future),
        }
    }
}

fn new_runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_io().enable_time().build()
}

fn no_resource(error: io::Error, settings: &Settings) -> Error {
    Failure::caused(Reason::RESOURCE_PROBLEM, error).of("MQCONN", settings)
}

/// Starts the thread if this process has none yet. The child of a fork has none.
pub(crate) fn background(settings: &Settings) -> Result<Handle, Error> {
    static STARTED: Mutex<Option<(u32, Handle)>> = Mutex::new(None);

    let mut started = STARTED.lock();
    if let Some((_, handle)) = started.as_ref().filter(|(owner, _)| *owner == process::id()) {
        return Ok(handle.clone());
    }
    let runtime = new_runtime().map_err(|error| no_resource(error, settings))?;
    let handle = runtime.handle().clone();
    thread::Builder::new()
        .name("mq-client".into())
        .spawn(move || runtime.block_on(pending::<()>()))
        .map_err(|error| no_resource(error, settings))?;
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
