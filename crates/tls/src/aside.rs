//! Blocking work, kept off the caller's runtime.

use std::{io, thread};

use tokio::sync::oneshot;

/// Runs `work` on a thread of its own.
///
/// A runtime's blocking pool is small and shared, so a slow name server or disk would hold up
/// other work there. OpenSSL also queues errors for each thread, and one left on a socket's thread
/// would be blamed on the next socket.
pub async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    let (done, result) = oneshot::channel();
    thread::Builder::new().name("tls".to_owned()).spawn(move || _ = done.send(work()))?;
    result.await.map_err(io::Error::other)
}
