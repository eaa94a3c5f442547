//! Where a queue manager listens for programs on its own machine.

use std::{
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};

/// The file name of the Unix socket in a queue manager's data folder.
pub const SOCKET: &str = "local.sock";

/// The channel that local connections name. No defined channel can have it, for its brackets.
pub const CHANNEL: &str = "(local)";

/// What `sun_path` holds, less its final NUL.
const PATH_BYTES_MAX: usize = 107;

/// Calls `f` with a path of the socket that is short enough to bind or connect to, however long
/// `data_dir` is. The path may be good only until `f` returns.
pub fn with_socket_path<T>(
    data_dir: &Path,
    f: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let socket = SocketPath::new(data_dir)?;
    f(&socket.path)
}

/// How a local connection gets its socket.
#[derive(Clone, Debug)]
pub(crate) struct Door {
    pub(crate) data_dir: PathBuf,
    /// One that is connected already, and serves one connection.
    pub(crate) socket: Option<Arc<Mutex<Option<UnixStream>>>>,
}

impl Door {
    pub(crate) async fn open(&self) -> io::Result<tokio::net::UnixStream> {
        let Some(given) = &self.socket else {
            return tokio::net::UnixStream::connect(&SocketPath::new(&self.data_dir)?.path).await;
        };
        let socket = given.lock().take().ok_or(io::ErrorKind::NotConnected)?;
        socket.set_nonblocking(true)?;
        tokio::net::UnixStream::from_std(socket)
    }
}

impl PartialEq for Door {
    fn eq(&self, other: &Self) -> bool {
        self.data_dir == other.data_dir && self.socket.is_none() && other.socket.is_none()
    }
}

impl From<PathBuf> for Door {
    fn from(data_dir: PathBuf) -> Self {
        Self { data_dir, socket: None }
    }
}

struct SocketPath {
    path: PathBuf,
    /// Kept open for as long as `path` leads through it.
    _folder: Option<OwnedFd>,
}

impl SocketPath {
    fn new(data_dir: &Path) -> io::Result<Self> {
        let path = data_dir.join(SOCKET);
        if path.as_os_str().len() <= PATH_BYTES_MAX {
            return Ok(Self { path, _folder: None });
        }
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let folder = rustix::fs::open(data_dir, flags, Mode::empty())?;
        let path = format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()).into();
        Ok(Self { path, _folder: Some(folder) })
    }
}
