//! Which queue manager to connect to, and on what terms.

mod security;

use std::{env, fmt, os::unix::net::UnixStream, path::PathBuf, sync::Arc, time::Duration};

use discovery::{Channel, Configuration, Environment};
use mqi::{Chars, Reason};
use parking_lot::Mutex;
use wire::Balancing;

use crate::{
    Connection, Error, Event, Login, Retry, blocking, error::Failure, event::Listener, local::Door,
};

/// Everything about a connection. Begin with where the queue manager is, and add the rest.
///
/// What a method sets beats what a channel definition or a [`Configuration`] says. A faulty value
/// is reported when connecting.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(crate) place: Place,
    pub(crate) configuration: Arc<Configuration>,
    pub(crate) queue_manager: Option<String>,
    pub(crate) channel: Option<String>,
    pub(crate) heartbeat: Option<Duration>,
    pub(crate) message_bytes_max: Option<usize>,
    pub(crate) conversations: Option<u32>,
    pub(crate) local_address: Option<String>,
    pub(crate) ccsid: Option<u16>,
    pub(crate) converts: bool,
    pub(crate) has_old_structures: bool,
    pub(crate) application_name: Option<String>,
    pub(crate) security: security::Security,
    pub(crate) login: Option<Login>,
    pub(crate) reconnect: Reconnect,
    pub(crate) reconnect_timeout: Option<Duration>,
    pub(crate) retry: Option<Retry>,
    pub(crate) connect_timeout: Duration,
    pub(crate) connect_options: i32,
    pub(crate) connection_tag: Option<[u8; 128]>,
    pub(crate) balancing: Option<Balancing>,
    pub(crate) listener: Listener,
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Local(Door),
    Hosts(String),
    Channel(Box<Channel>),
    Discovered,
}

/// Whether a broken connection is made again. A local connection never is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reconnect {
    /// As `DefRecon` in `mqclient.ini` says, or else the channel's `DEFRECON`.
    #[default]
    Default,
    /// Yes, to any queue manager that the settings lead to.
    Enabled,
    /// No.
    Disabled,
    /// Yes, but only to the same queue manager.
    QueueManager,
}

impl Settings {
    /// A queue manager at one of these addresses, such as `"a(1414),[::1]:1415"`. They are tried in
    /// order. Nothing is read from the environment.
    pub fn hosts(list: impl Into<String>) -> Self {
        Self::at(Place::Hosts(list.into()))
    }

    /// The queue manager with this data folder, through its Unix socket, as this process's user.
    pub fn local(data_dir: impl Into<PathBuf>) -> Self {
        Self::at(Place::Local(data_dir.into().into()))
    }

    /// The same, for one connection, over a socket that the queue manager has handed out.
    pub fn local_socket(data_dir: impl Into<PathBuf>, socket: UnixStream) -> Self {
        let socket = Some(Arc::new(Mutex::new(Some(socket))));
        Self::at(Place::Local(Door { data_dir: data_dir.into(), socket }))
    }

    /// The queue manager at the end of a channel definition.
    pub fn from_channel(channel: Channel) -> Self {
        Self::at(Place::Channel(Box::new(channel)))
    }

    /// Wherever `MQSERVER` or the channel table of `configuration` leads. The table is read again
    /// for each round of reconnection.
    pub fn discover(configuration: Configuration) -> Self {
        Self::at(Place::Discovered).configuration(configuration)
    }

    /// [`discover`](Self::discover), with this process's variables and its `mqclient.ini`.
    pub fn from_environment() -> Result<Self, Error> {
        match Configuration::load(&Environment::current()) {
            Ok(configuration) => Ok(Self::discover(configuration)),
            Err(error) => Err(Failure::from(error).of("MQCONN", "the client's configuration")),
        }
    }

    fn at(place: Place) -> Self {
        Self {
            place,
            configuration: Arc::default(),
            queue_manager: None,
            channel: None,
            heartbeat: None,
            message_bytes_max: None,
            conversations: None,
            local_address: None,
            ccsid: None,
            converts: false,
            has_old_structures: false,
            application_name: None,
            security: security::Security::default(),
            login: None,
            reconnect: Reconnect::Default,
            reconnect_timeout: None,
            retry: None,
            connect_timeout: Duration::from_secs(60),
            connect_options: 0,
            connection_tag: None,
            balancing: None,
            listener: Listener::default(),
        }
    }

    /// Connects, on the caller's tokio runtime.
    pub async fn connect(&self) -> Result<Connection, Error> {
        Connection::establish(self).await
    }

    /// Connects, for a program that is not asynchronous.
    pub fn connect_blocking(&self) -> Result<blocking::Connection, Error> {
        blocking::Connection::establish(self)
    }

    /// What `mqclient.ini` and the environment say about TLS, reconnection and the like.
    pub fn configuration(self, configuration: Configuration) -> Self {
        Self { configuration: Arc::new(configuration), ..self }
    }

    /// The name that the queue manager must have, or `*GROUP` in a channel table. By default, any.
    pub fn queue_manager(self, name: impl Into<String>) -> Self {
        Self { queue_manager: Some(name.into()), ..self }
    }

    /// The server-connection channel. The default is `SYSTEM.DEF.SVRCONN`.
    pub fn channel(self, name: impl Into<String>) -> Self {
        Self { channel: Some(name.into()), ..self }
    }

    /// The heartbeat interval to offer, rounded up to seconds. The longer of the two ends' is used,
    /// and zero at either end means none. By default the channel's `HBINT` decides.
    pub fn heartbeat(self, interval: Duration) -> Self {
        Self { heartbeat: Some(interval), ..self }
    }

    /// The longest message. The lower of this and the channel's `MAXMSGL` is used.
    pub fn message_bytes_max(self, bytes: usize) -> Self {
        Self { message_bytes_max: Some(bytes), ..self }
    }

    /// How many connections may share a socket, if the channel's `SHARECNV` allows. The default is
    /// 10. With 0, the older protocol without sharing is spoken.
    pub fn sharing_conversations(self, most: u32) -> Self {
        Self { conversations: Some(most), ..self }
    }

    /// Where to connect from: `host`, `host(port)`, `(port)`, `(low,high)` or `host(low,high)`.
    pub fn local_address(self, address: impl Into<String>) -> Self {
        Self { local_address: Some(address.into()), ..self }
    }

    /// The application's character set: that of a message which names none, and the one that
    /// messages are converted to. The default is 819.
    pub fn ccsid(self, ccsid: u16) -> Self {
        Self { ccsid: Some(ccsid), ..self }
    }

    /// Whether the queue manager converts every message that a [`Connection`] gets.
    pub fn convert(self, converts: bool) -> Self {
        Self { converts, ..self }
    }

    /// Whether a [`Connection`] sends the oldest version of each structure that can carry the call.
    pub fn oldest_structures(self, has_old_structures: bool) -> Self {
        Self { has_old_structures, ..self }
    }

    /// What the queue manager shows, and records in messages. The default is the program's name.
    pub fn application_name(self, name: impl Into<String>) -> Self {
        Self { application_name: Some(name.into()), ..self }
    }

    /// Whether a broken connection is made again.
    pub fn reconnect(self, reconnect: Reconnect) -> Self {
        Self { reconnect, ..self }
    }

    /// How long to go on reconnecting. The default is 30 minutes.
    pub fn reconnect_timeout(self, limit: Duration) -> Self {
        Self { reconnect_timeout: Some(limit), ..self }
    }

    /// Repeats a first attempt that fails. It also sets the intervals of reconnection.
    pub fn retry(self, retry: Retry) -> Self {
        Self { retry: Some(retry), ..self }
    }

    /// For each address, from finding its host to the answer to MQCONN. The default is a minute.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// Further `MQCNO_*` options for the queue manager. Those for reconnection are ignored here.
    pub fn connect_options(self, connect_options: i32) -> Self {
        Self { connect_options, ..self }
    }

    /// Marks connections as parts of one application.
    pub fn connection_tag(self, tag: [u8; 128]) -> Self {
        Self { connection_tag: Some(tag), ..self }
    }

    /// When a uniform cluster may move the application. The default is in `mqclient.ini`.
    pub fn balancing(self, balancing: Balancing) -> Self {
        Self { balancing: Some(balancing), ..self }
    }

    /// Calls `listener` with each [`Event`]. It may run on any thread, in the middle of a call, so
    /// it must neither block nor use the connection.
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { listener: Listener(Some(Arc::new(listener))), ..self }
    }

    /// The options come whole from the first place that has any.
    pub(crate) fn chosen_balancing(&self) -> Option<Balancing> {
        self.balancing.or_else(|| {
            let stanza = self.configuration.balancing_for(&self.application().text())?;
            let discovery::Balancing { application_type, timeout, options } = stanza;
            Some(Balancing { application_type, timeout, options })
        })
    }

    pub(crate) fn application(&self) -> Chars<28> {
        let program = || Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned());
        let given = self.application_name.as_ref().or(self.configuration.application_name.as_ref());
        Chars::new(&given.cloned().or_else(program).unwrap_or_default())
    }
}

/// Where the queue manager is, for errors.
impl fmt::Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (channel, hosts) = match &self.place {
            Place::Local(Door { data_dir: folder, .. }) => {
                return write!(formatter, "the queue manager in {}", folder.display());
            }
            Place::Discovered => {
                return match self.queue_manager.as_deref().unwrap_or_default() {
                    "" => formatter.write_str("the default queue manager"),
                    name => write!(formatter, "queue manager {name}"),
                };
            }
            Place::Hosts(hosts) => (Channel::default().name, hosts.clone()),
            Place::Channel(channel) => {
                let hosts: Vec<_> = channel.addresses.iter().map(ToString::to_string).collect();
                (channel.name.clone(), hosts.join(","))
            }
        };
        write!(formatter, "channel {} at {hosts}", self.channel.as_ref().unwrap_or(&channel))
    }
}

impl From<discovery::Error> for Failure {
    fn from(error: discovery::Error) -> Self {
        Self::because(error.reason(), error)
    }
}

/// A name that was cut to fit could be that of something else.
pub(crate) fn field<const N: usize>(name: &str, too_long: Reason) -> Result<Chars<N>, Failure> {
    if name.chars().count() > N {
        return Err(Failure::because(
            too_long,
            format_args!("a name here has at most {N} characters"),
        ));
    }
    Ok(Chars::new(name))
}
