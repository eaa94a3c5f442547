//! Accepts sockets: on the TCP ports of listeners, and on the Unix socket for local commands.

use std::{
    collections::BTreeMap,
    fs, io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    os::{
        fd::AsFd,
        unix::{
            fs::{DirBuilderExt, MetadataExt, PermissionsExt},
            net,
        },
    },
    path::Path,
    sync::Arc,
    time::Duration,
};

use admin::Running;
use engine::Identity;
use mqi::consts::*;
use objects::{Kind, Namespace, Object};
use parking_lot::Mutex;
use socket2::{Domain, SockRef, Socket, TcpKeepalive, Type};
use tokio::{
    net::{TcpListener, TcpStream, UnixListener, UnixStream},
    task::AbortHandle,
};

use crate::{
    Error,
    descriptors::{self, Purpose},
    hub::{self, Hub},
    link::{self, Caller, Peer},
    reactor::{Pool, Reactor},
};

const DEFAULT_PORT: u16 = 1414;
/// The kernel lowers this to its own limit.
const BACKLOG: i32 = 4096;
/// Finds a dead peer on a channel whose heartbeats cannot.
pub(crate) const KEEPALIVE_IDLE: Duration = Duration::from_secs(360);
/// An accept fails when descriptors run out, and would fail again at once.
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Listeners {
    /// Where the accepting tasks run.
    control: Reactor,
    pool: Arc<Pool>,
    running: Mutex<BTreeMap<String, Listening>>,
}

struct Listening {
    status: Running,
    task: AbortHandle,
    socket: Arc<TcpListener>,
}

impl Listeners {
    pub(crate) fn new(control: &Reactor, pool: Pool) -> Self {
        Self { control: control.clone(), pool: Arc::new(pool), running: Mutex::default() }
    }

    pub(crate) fn is_running(&self, name: &str) -> bool {
        self.running.lock().contains_key(name)
    }

    pub(crate) fn running(&self) -> Vec<Running> {
        self.running.lock().values().map(|listening| listening.status.clone()).collect()
    }

    /// Returns whether the listener was running.
    pub(crate) fn stop(&self, name: &str) -> bool {
        let Some(Listening { task, socket, .. }) = self.running.lock().remove(name) else {
            return false;
        };
        task.abort();
        // This frees the port now; the task holds the descriptor until it is next scheduled.
        _ = SockRef::from(&*socket).shutdown(std::net::Shutdown::Both);
        self.control.hub.log.write("AMQ5027I", format_args!("The listener '{name}' has ended."));
        true
    }

    /// Starts a listener at the address in its definition.
    pub(crate) fn start(&self, listener: &Object) -> Result<SocketAddr, Error> {
        if listener.int(MQIACH_XMIT_PROTOCOL_TYPE) != MQXPT_TCP {
            let name = &listener.name;
            return Err(Error::Refused(format!("listener {name} needs TRPTYPE(TCP) to start")));
        }
        let port = u16::try_from(listener.int(MQIACH_PORT)).ok().filter(|&port| port != 0);
        let at =
            |ip: IpAddr| self.start_at(&listener.name, (ip, port.unwrap_or(DEFAULT_PORT)).into());
        match listener.text(MQCACH_IP_ADDRESS) {
            "" if Socket::new(Domain::IPV6, Type::STREAM, None).is_ok() => {
                at(Ipv6Addr::UNSPECIFIED.into())
            }
            "" => at(Ipv4Addr::UNSPECIFIED.into()),
            host if host.eq_ignore_ascii_case("localhost") => at(Ipv4Addr::LOCALHOST.into()),
            address => at(address.parse().map_err(|_| Error::ListenerAddress {
                name: listener.name.clone(),
                address: address.to_owned(),
            })?),
        }
    }

    pub(crate) fn start_at(&self, name: &str, address: SocketAddr) -> Result<SocketAddr, Error> {
        let _runtime = self.control.runtime.enter();
        let failed = |cause| Error::Listen { name: name.to_owned(), address, cause };
        let socket = Arc::new(bind(address).map_err(failed)?);
        let bound = socket.local_addr().map_err(failed)?;
        let hub = &self.control.hub;
        let accepting = accept_tcp(Arc::clone(&socket), Arc::clone(hub), Arc::clone(&self.pool));
        let task = tokio::spawn(accepting).abort_handle();
        let defined = hub.call(|engine, _| engine.object(Namespace::Listener, name).cloned());
        let ip = if bound.ip().is_unspecified() { "*".to_owned() } else { bound.ip().to_string() };
        let definition = (defined
            .map_or_else(|| Object::new(Kind::Listener, name), Arc::unwrap_or_clone))
        .with(MQCACH_IP_ADDRESS, ip.as_str())
        .with(MQIACH_PORT, i32::from(bound.port()))
        .with(MQIACH_BACKLOG, BACKLOG);
        let status = Running {
            definition: definition.into(),
            process_id: std::process::id(),
            started: hub::now(),
        };
        self.running.lock().insert(name.to_owned(), Listening { status, task, socket });
        hub.log.write("AMQ5026I", format_args!("The listener '{name}' has started, on {bound}."));
        Ok(bound)
    }

    /// One end of a socket, whose connections run as `guest` with no login.
    pub(crate) fn admit(&self, guest: Identity) -> io::Result<net::UnixStream> {
        let ((ours, theirs), reactor) = (net::UnixStream::pair()?, self.pool.next());
        descriptors::check(&theirs, Purpose::Ordinary).map_err(io::Error::other)?;
        ours.set_nonblocking(true)?;
        let _runtime = reactor.runtime.enter();
        tokio::spawn(link::serve(
            UnixStream::from_std(ours)?,
            Caller::guest(guest),
            reactor.clone(),
        ));
        Ok(theirs)
    }

    /// Lets any account reach a Unix socket in `folder`. The kernel says who each caller is.
    pub(crate) fn start_public(&self, folder: &Path) -> Result<(), Error> {
        create_public_folder(folder)?;
        self.start_local(folder, 0o666)
    }

    /// Serves a Unix socket with this mode, in a folder of the data's owner.
    pub(crate) fn start_local(&self, data_dir: &Path, mode: u32) -> Result<(), Error> {
        let _runtime = self.control.runtime.enter();
        let bound = client::local::with_socket_path(data_dir, |path| {
            // We hold the lock, so a socket that is there is a dead predecessor's.
            _ = fs::remove_file(path);
            let socket = UnixListener::bind(path)?;
            fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
            Ok((socket, fs::metadata(data_dir)?.uid()))
        });
        let (socket, owner) = bound.map_err(Error::file("make the local socket in", data_dir))?;
        let hub = Arc::clone(&self.control.hub);
        tokio::spawn(accept_local(socket, owner, hub, Arc::clone(&self.pool)));
        Ok(())
    }
}

/// Makes a folder, and the one that holds it, that any account may enter.
pub(crate) fn create_public_folder(folder: &Path) -> Result<(), Error> {
    let open_up = |path| fs::set_permissions(path, fs::Permissions::from_mode(0o755));
    let made = fs::DirBuilder::new().recursive(true).mode(0o755).create(folder);
    (made.and_then(|()| folder.ancestors().take(2).try_for_each(open_up)))
        .map_err(Error::file("create", folder))
}

pub(crate) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.set_reuse_address(true)?;
    socket.set_nonblocking(true)?;
    // Accepted sockets inherit these two.
    socket.set_tcp_nodelay(true)?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE_IDLE))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    TcpListener::from_std(socket.into())
}

async fn accept_tcp(socket: Arc<TcpListener>, hub: Arc<Hub>, pool: Arc<Pool>) {
    loop {
        let served = socket.accept().await.and_then(|(stream, from)| {
            let reactor = pool.next();
            let _runtime = reactor.runtime.enter();
            let stream = TcpStream::from_std(stream.into_std()?)?;
            let peer = Peer::Tcp((from.ip().to_canonical(), from.port()).into());
            if let Some(caller) = Caller::arrive(&hub, peer, stream.as_fd()) {
                tokio::spawn(link::serve_tcp(stream, caller, reactor.clone()));
            }
            Ok(())
        });
        pause_after_failure(&hub, served).await;
    }
}

async fn accept_local(socket: UnixListener, owner: u32, hub: Arc<Hub>, pool: Arc<Pool>) {
    loop {
        let served = socket.accept().await.and_then(|(stream, _)| {
            let user = stream.peer_cred()?.uid();
            let reactor = pool.next();
            let _runtime = reactor.runtime.enter();
            let stream = UnixStream::from_std(stream.into_std()?)?;
            let peer = Peer::Local { user, owner: user == owner || user == 0 };
            if let Some(caller) = Caller::arrive(&hub, peer, stream.as_fd()) {
                tokio::spawn(serve_local(stream, caller, reactor.clone()));
            }
            Ok(())
        });
        pause_after_failure(&hub, served).await;
    }
}

async fn serve_local(stream: UnixStream, mut caller: Caller, reactor: Reactor) {
    if caller.await_turn(&reactor.hub, stream.as_fd()).await {
        link::serve(stream, caller, reactor).await;
    }
}

async fn pause_after_failure(hub: &Hub, served: io::Result<()>) {
    if let Err(error) = served
        && error.kind() != io::ErrorKind::ConnectionAborted
    {
        hub.log.write("AMQ9213E", format_args!("A connection could not be accepted: {error}."));
        tokio::time::sleep(ACCEPT_RETRY).await;
    }
}
