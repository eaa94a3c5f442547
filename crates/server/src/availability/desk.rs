//! How commands reach a standby or a replica, which has none of an active instance's sockets.
//!
//! The socket is in the data root, since the queue manager's own folder may be shared. A request is
//! one line, and its answer is a result in Borsh.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    path::Path,
    time::Duration,
};

use borsh::BorshDeserialize;
use replication::{GroupStatus, Replica};
use rustix::process::Pid;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    runtime::Handle,
    time::sleep,
};

use super::restart::inherited_socket;
use crate::{Config, Error, listeners};

/// As long as the name of the local socket, so that it fits wherever that does.
pub(super) const SOCKET: &str = "spare.sock";
const LINE_BYTES_MAX: u64 = 1024;
const ACCEPT_RETRY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);

const STATUS: &str = "status";
const CHECK: &str = "check";
const SWITCH: &str = "switch";

pub(super) struct Desk(UnixListener);

impl Desk {
    pub(super) fn open(config: &Config) -> Result<Self, Error> {
        if let Some(socket) = inherited_socket() {
            return Ok(Self(socket));
        }
        let folder = config.public_dir.as_ref().unwrap_or(&config.layout.data_dir);
        if config.public_dir.is_some() {
            listeners::create_public_folder(folder)?;
        }
        let bound = client::local::with_socket_path(folder, |path| {
            let path = path.with_file_name(SOCKET);
            if UnixStream::connect(&path).is_ok() {
                return Err(io::ErrorKind::AddrInUse.into());
            }
            _ = fs::remove_file(&path);
            let socket = UnixListener::bind(&path)?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o600)).map(|()| socket)
        });
        bound.map(Self).map_err(Error::file("make the instance's socket in", folder))
    }

    pub(super) fn socket(&self) -> &UnixListener {
        &self.0
    }

    /// Answers the process's own account, and root.
    pub(super) fn serve(self, runtime: &Handle, replica: Option<Replica>) -> Result<(), Error> {
        let _runtime = runtime.enter();
        let socket =
            self.0.set_nonblocking(true).and_then(|()| tokio::net::UnixListener::from_std(self.0));
        let socket = socket.map_err(Error::system("serve the instance's socket"))?;
        let owners = [rustix::process::geteuid().as_raw(), 0];
        tokio::spawn(async move {
            loop {
                match socket.accept().await {
                    Ok((stream, _))
                        if stream.peer_cred().is_ok_and(|peer| owners.contains(&peer.uid())) =>
                    {
                        tokio::spawn(answer(stream, replica.clone()));
                    }
                    Ok(_) => {}
                    Err(_) => sleep(ACCEPT_RETRY).await,
                }
            }
        });
        Ok(())
    }
}

async fn answer(mut stream: tokio::net::UnixStream, replica: Option<Replica>) -> io::Result<()> {
    let mut line = String::new();
    BufReader::new((&mut stream).take(LINE_BYTES_MAX)).read_line(&mut line).await?;
    let mut words = line.split_whitespace();
    let answer = match (replica, words.next(), words.next()) {
        (_, None, _) => return Ok(()),
        (replica, Some(STATUS), None) => {
            borsh::to_vec(&Ok::<_, String>(replica.map(|replica| replica.status())))
        }
        (Some(replica), Some(CHECK), to) => borsh::to_vec(&replica.check_successor(to)),
        (Some(replica), Some(SWITCH), to) => borsh::to_vec(&replica.hand_over(to).await),
        _ => borsh::to_vec(&Err::<(), _>("the instance does not know this request")),
    };
    stream.write_all(&answer?).await
}

fn connect(public_dir: &Path) -> io::Result<UnixStream> {
    client::local::with_socket_path(public_dir, |path| {
        UnixStream::connect(path.with_file_name(SOCKET))
    })
}

/// Whether this data root has a process that is, or began as, a standby or a replica.
pub(crate) fn is_running_here(public_dir: &Path) -> bool {
    connect(public_dir).is_ok()
}

/// That process.
pub(crate) fn process_id(public_dir: &Path) -> Option<Pid> {
    Some(rustix::net::sockopt::socket_peercred(connect(public_dir).ok()?).ok()?.pid)
}

/// The group, as its instance in this data root sees it. `None` if no replicated instance runs.
pub fn group_status(public_dir: &Path) -> Result<Option<GroupStatus>, Error> {
    let attempt = || if is_running_here(public_dir) { ask(public_dir, STATUS) } else { Ok(None) };
    // An instance that restarts or ends drops the requests that it had accepted.
    attempt().or_else(|error| match &error {
        Error::File { cause, .. } if cause.kind() != io::ErrorKind::WouldBlock => attempt(),
        _ => Err(error),
    })
}

/// Fails unless the instance is active, and the one of this name, or else any, could take over.
pub fn check_successor(public_dir: &Path, to: Option<&str>) -> Result<(), Error> {
    ask(public_dir, &format!("{CHECK} {}", to.unwrap_or_default()))
}

/// Asks the active instance to become a replica. [`group_status`] tells what came of it.
pub fn switch_over(public_dir: &Path, to: Option<&str>) -> Result<(), Error> {
    check_successor(public_dir, to)?;
    match ask(public_dir, &format!("{SWITCH} {}", to.unwrap_or_default())) {
        // It may restart before it has answered.
        Err(Error::File { .. }) => Ok(()),
        other => other,
    }
}

fn ask<T: BorshDeserialize>(public_dir: &Path, request: &str) -> Result<T, Error> {
    let answer = connect(public_dir).and_then(|mut stream| {
        let mut answer = Vec::new();
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(format!("{request}\n").as_bytes())?;
        stream.read_to_end(&mut answer)?;
        borsh::from_slice::<Result<T, String>>(&answer)
    });
    answer.map_err(Error::file("reach the instance in", public_dir))?.map_err(Error::Refused)
}
