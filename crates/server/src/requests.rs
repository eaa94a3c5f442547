//! What commands ask of the server process itself, through a Unix socket: one line each way.
//!
//! A port that runmqlsr asks for is open for as long as its connection is, so the kernel closes it
//! however that command ends.

use std::{
    fs,
    io::{self, BufRead, Read, Write},
    net::SocketAddr,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        net,
    },
    path::Path,
    sync::Arc,
    time::Duration,
};

use mqi::consts::{MQCACH_IP_ADDRESS, MQIACH_PORT};
use objects::{Kind, Namespace, Object};
use store::Layout;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    sync::watch,
};

use crate::{Error, channels::describe_route, hub::Hub, listeners::Listeners, reactor::Reactor};

/// As long as the name of the local socket, so that it fits wherever that does.
const SOCKET: &str = "admin.sock";
const LINE_BYTES_MAX: u64 = 1024;
const PATIENCE: Duration = Duration::from_secs(60);
const ACCEPT_RETRY: Duration = Duration::from_secs(1);

const LISTEN: &str = "listen";
const END_LISTENERS: &str = "end-listeners";
const INVITE_RECONNECTION: &str = "invite-reconnection";
const REFUSALS: &str = "refusals";
const ROUTE: &str = "route";
const DONE: &str = "done ";
const REFUSED: &str = "refused ";

/// A port that the queue manager listens on until this is dropped.
#[derive(Debug)]
pub struct Lease {
    /// Where it listens.
    pub address: SocketAddr,
    stream: io::BufReader<net::UnixStream>,
}

impl Lease {
    /// Asks a running queue manager to listen. An empty `host` means every address.
    pub fn take(layout: &Layout, host: &str, port: u16) -> Result<Self, Error> {
        let (answer, stream) = ask(layout, &format!("{LISTEN} {port} {host}"), PATIENCE)?;
        Ok(Self { address: answer.parse().map_err(|_| Error::Refused(answer))?, stream })
    }

    /// Waits until the port closes. It returns true if [`end_listeners`] closed it, and false if
    /// the queue manager ended.
    pub fn hold(mut self) -> bool {
        self.stream.read(&mut [0]).is_ok_and(|length| length > 0)
    }
}

/// Closes every port of a running queue manager, and counts them.
pub fn end_listeners(layout: &Layout) -> Result<usize, Error> {
    let (answer, _) = ask(layout, END_LISTENERS, PATIENCE)?;
    answer.parse().map_err(|_| Error::Refused(answer))
}

/// Has a running queue manager leave its clients to reconnect when it ends.
pub fn invite_reconnection(layout: &Layout, patience: Duration) -> Result<(), Error> {
    ask(layout, INVITE_RECONNECTION, patience).map(drop)
}

/// A running queue manager's latest refusals, in words.
pub fn recent_refusals(layout: &Layout) -> Result<String, Error> {
    let (_, stream) = ask(layout, REFUSALS, PATIENCE)?;
    io::read_to_string(stream).map_err(Error::file("reach the queue manager in", &layout.data_dir))
}

/// What one queue manager would do with a message.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Hop {
    /// The definitions and the channel that it would pass.
    pub steps: Vec<String>,
    /// Why it would go no further, as things stand.
    pub obstacle: Option<String>,
    /// The queue and the queue manager that it would be sent on to.
    pub onward: Option<(String, String)>,
    /// The name and the QMID of the queue manager that its channel last reached.
    pub partner: Option<(String, String)>,
    /// This queue manager's own QMID.
    pub id: String,
}

/// Asks a running queue manager where a message for these valid names would go. It `is_relayed` if
/// a channel would bring it.
pub fn trace_route(
    layout: &Layout,
    queue: &str,
    queue_manager: &str,
    is_relayed: bool,
) -> Result<Hop, Error> {
    let (answer, _) =
        ask(layout, &format!("{ROUTE} {is_relayed} {queue} {queue_manager}"), PATIENCE)?;
    serde_json::from_str(&answer).map_err(|_| Error::Refused(answer))
}

fn ask(
    layout: &Layout,
    request: &str,
    patience: Duration,
) -> Result<(String, io::BufReader<net::UnixStream>), Error> {
    let mut line = String::new();
    let stream = client::local::with_socket_path(&layout.data_dir, |path| {
        let mut stream = io::BufReader::new(net::UnixStream::connect(path.with_file_name(SOCKET))?);
        stream.get_ref().set_read_timeout(Some(patience))?;
        writeln!(stream.get_mut(), "{request}")?;
        match stream.read_line(&mut line)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => stream.get_ref().set_read_timeout(None).map(|()| stream),
        }
    });
    let stream = stream.map_err(Error::file("reach the queue manager in", &layout.data_dir))?;
    match line.trim_end().strip_prefix(DONE.trim_end()) {
        Some(answer) => Ok((answer.trim_start().to_owned(), stream)),
        None => Err(Error::Refused(line.trim_start_matches(REFUSED).trim_end().to_owned())),
    }
}

struct Desk {
    hub: Arc<Hub>,
    listeners: Arc<Listeners>,
    /// Each lease watches this. A change tells it to end.
    leases: watch::Sender<()>,
}

/// Answers the data's owner.
pub(crate) fn serve(
    control: &Reactor,
    listeners: &Arc<Listeners>,
    data_dir: &Path,
) -> Result<(), Error> {
    let _runtime = control.runtime.enter();
    let bound = client::local::with_socket_path(data_dir, |path| {
        let path = path.with_file_name(SOCKET);
        // We hold the lock, so a socket that is there is a dead predecessor's.
        _ = fs::remove_file(&path);
        let socket = UnixListener::bind(&path)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok((socket, fs::metadata(data_dir)?.uid()))
    });
    let (socket, owner) = bound.map_err(Error::file("make the command socket in", data_dir))?;
    let (hub, listeners) = (Arc::clone(&control.hub), Arc::clone(listeners));
    let desk = Arc::new(Desk { hub, listeners, leases: watch::Sender::default() });
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = socket.accept().await else {
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            };
            if stream.peer_cred().is_ok_and(|peer| [owner, 0].contains(&peer.uid())) {
                tokio::spawn(Arc::clone(&desk).answer(stream));
            }
        }
    });
    Ok(())
}

impl Desk {
    async fn answer(self: Arc<Self>, mut stream: UnixStream) -> io::Result<()> {
        let mut line = String::new();
        BufReader::new((&mut stream).take(LINE_BYTES_MAX)).read_line(&mut line).await?;
        let answer = match line.trim_end_matches('\n').splitn(3, ' ').collect::<Vec<_>>()[..] {
            [LISTEN, port, host] if let Ok(port) = port.parse() => {
                return self.lease(stream, host, port).await;
            }
            [ROUTE, is_relayed, names]
                if let Some((queue, queue_manager)) = names.split_once(' ') =>
            {
                let (queue, queue_manager) = (queue.into(), queue_manager.into());
                let hop =
                    describe_route(&self.hub, &queue, &queue_manager, is_relayed == "true").await;
                format!("{DONE}{}\n", serde_json::to_string(&hop)?)
            }
            [END_LISTENERS] => format!("{DONE}{}\n", self.end_listeners().await),
            [REFUSALS] => format!("{DONE}\n{}", self.hub.security.refusals.describe()),
            [INVITE_RECONNECTION] => {
                self.hub.sockets.send_modify(|sockets| sockets.invites_reconnection = true);
                format!("{DONE}\n")
            }
            _ => format!("{REFUSED}the queue manager does not know this request\n"),
        };
        stream.write_all(answer.as_bytes()).await
    }

    async fn lease(&self, mut stream: UnixStream, host: &str, port: u16) -> io::Result<()> {
        let names = (1..).map(|number| format!("SYSTEM.LISTENER.TCP.{number}"));
        let name = names.into_iter().find(|name| self.is_unused(name)).unwrap_or_default();
        let listener = Object::new(Kind::Listener, &name)
            .with(MQIACH_PORT, i32::from(port))
            .with(MQCACH_IP_ADDRESS, host);
        let address = match self.listeners.start(&listener) {
            Ok(address) => address,
            Err(error) => return stream.write_all(format!("{REFUSED}{error}\n").as_bytes()).await,
        };
        let (mut ended, mut byte) = (self.leases.subscribe(), [0]);
        let is_held = stream.write_all(format!("{DONE}{address}\n").as_bytes()).await.is_ok()
            && tokio::select! {
                _ = stream.read(&mut byte) => false,
                _ = ended.changed() => true,
            };
        self.listeners.stop(&name);
        if is_held { stream.write_all(b"\n").await } else { Ok(()) }
    }

    fn is_unused(&self, name: &str) -> bool {
        !self.listeners.is_running(name)
            && self.hub.call(|engine, _| engine.object(Namespace::Listener, name).is_none())
    }

    async fn end_listeners(&self) -> usize {
        let leased = self.leases.receiver_count();
        self.leases.send_replace(());
        self.leases.closed().await;
        let defined: Vec<_> = self.hub.call(|engine, _| {
            engine.objects(Namespace::Listener, "").map(|listener| listener.name.clone()).collect()
        });
        leased + defined.iter().filter(|name| self.listeners.stop(name)).count()
    }
}
