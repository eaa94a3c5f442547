//! What commands need from the process that runs the engine.

use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf, sync::Arc};

use channel::{Ending, Progress};
use engine::{Engine, Partner, Principal, QueueId, Time};
use jiff::tz::TimeZone;
use mqi::{Id, consts::MQCHS_BINDING};
use objects::Object;

/// The running queue manager. An error is a whole sentence for the administrator.
pub trait Host {
    /// Runs `call` once, with the engine locked. Nothing else here is called during it.
    fn lock(&self, call: &mut dyn FnMut(&mut Engine, Time));

    /// The zone in which times are shown.
    fn time_zone(&self) -> &TimeZone;

    /// Starts a listener or a service that is not running.
    fn start(&self, program: Program, definition: &Arc<Object>) -> Result<(), String>;

    /// Stops one. Only a service of type COMMAND may be stopped without having been running.
    fn stop(&self, program: Program, definition: &Arc<Object>) -> Result<(), String>;

    /// The listeners or services that are running, in order of name.
    fn running(&self, program: Program) -> Vec<Running>;

    /// The sockets that are using a channel.
    fn channel_instances(&self) -> Vec<ChannelInstance>;

    /// Closes one of them, or without `force` asks its applications to finish.
    fn stop_instance(&self, number: u64, force: bool);

    /// The instances of channels between queue managers.
    fn agents(&self) -> Vec<AgentStatus>;

    /// Starts a channel that calls another queue manager, or has it retry at once.
    fn start_channel(&self, channel: &Arc<Object>);

    /// Ends an instance, or without `force` lets it settle its batch first.
    fn stop_agent(&self, number: u64, force: bool);

    /// Has a channel's partner send some data back, and returns the partner's name.
    fn ping_channel(&self, channel: &Arc<Object>, data_bytes: usize) -> Result<String, Ending>;

    /// Breaks a connection, backing out its work. Returns whether it can be broken.
    fn stop_connection(&self, id: Id) -> bool;

    /// The disk space that each queue's pages take.
    fn page_bytes(&self) -> BTreeMap<QueueId, u64>;

    /// What QMSTATUS says of the process and its files.
    fn facts(&self) -> Facts;

    /// Whether there is a user or a group of this name.
    fn knows(&self, account: Account, name: &str) -> bool;

    /// A user, with the groups that it would have if it connected now.
    fn principal(&self, user: &str) -> Result<Principal, String>;

    /// Forgets all that is remembered of users and groups.
    fn refresh_logins(&self);

    /// Reads the key store again, and then ends every socket that uses TLS.
    fn refresh_tls(&self) -> Result<(), String>;
}

impl dyn Host + '_ {
    /// [`lock`](Host::lock), for a call that has a result.
    pub(crate) fn engine<T>(&self, call: impl FnOnce(&mut Engine, Time) -> T) -> T {
        let (mut call, mut result) = (Some(call), None);
        self.lock(&mut |engine, now| result = call.take().map(|call| call(engine, now)));
        result.expect("the host runs the call")
    }
}

/// Something that is started and stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Program {
    Listener,
    Service,
}

/// Whom an authority is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Account {
    User,
    Group,
}

/// A listener or a service that is running.
#[derive(Clone, Debug)]
pub struct Running {
    /// Its definition as it was started, with the address that a listener really has.
    pub definition: Arc<Object>,
    /// Its process.
    pub process_id: u32,
    /// When it started.
    pub started: Time,
}

/// One socket on a server-connection channel.
#[derive(Clone, Debug)]
pub struct ChannelInstance {
    /// Tells it from every other of this run.
    pub number: u64,
    /// The channel's definition when it started.
    pub channel: Arc<Object>,
    /// Where it comes from.
    pub address: SocketAddr,
    /// When it started.
    pub started: Time,
    /// The user of its latest connection.
    pub user: String,
    /// The application of the same.
    pub application: String,
    /// Four letters for the client's product, and eight digits for its version.
    pub product: String,
    /// The agreed heartbeat interval, in seconds.
    pub heartbeat: u32,
    /// The conversations that it has now, and the most that it may have.
    pub conversations: (u32, u32),
    /// What has passed over it.
    pub traffic: Traffic,
    /// `None` for a socket without TLS.
    pub tls: Option<TlsStatus>,
    /// Whether it has been asked to stop.
    pub is_stopping: bool,
}

impl ChannelInstance {
    /// One that has just begun to negotiate.
    pub fn new(channel: Arc<Object>, address: SocketAddr, started: Time, product: &str) -> Self {
        Self {
            number: 0,
            channel,
            address,
            started,
            user: String::new(),
            application: String::new(),
            product: product.to_owned(),
            heartbeat: 0,
            conversations: (0, 0),
            traffic: Traffic::default(),
            tls: None,
            is_stopping: false,
        }
    }
}

/// One instance of a channel between queue managers.
#[derive(Clone, Debug)]
pub struct AgentStatus {
    /// Tells it from every other of this run.
    pub number: u64,
    /// The definition that it is using.
    pub channel: Arc<Object>,
    /// `MQCHS_*`.
    pub state: i32,
    /// When it started.
    pub started: Time,
    /// Whom it last reached.
    pub partner: Partner,
    /// Where its call came from.
    pub local_address: String,
    /// Whom it runs as.
    pub user: String,
    /// Four letters for the partner's product, and eight digits for its version.
    pub product: String,
    /// The agreed heartbeat interval, in seconds.
    pub heartbeat: u32,
    /// The agreed batch size.
    pub batch_size: u32,
    /// Whether NPMSPEED(FAST) was agreed.
    pub is_fast: bool,
    /// The messages and batches of its socket.
    pub progress: Progress,
    /// The bytes of its socket.
    pub traffic: Traffic,
    /// `None` for a socket without TLS.
    pub tls: Option<TlsStatus>,
    /// The short and the long retries that it has left.
    pub retries_left: (u32, u32),
    /// Why it failed, unless it has run since.
    pub trouble: Option<String>,
    /// Whether it has been asked to stop.
    pub is_stopping: bool,
}

impl AgentStatus {
    /// One that has just begun.
    pub fn new(number: u64, channel: Arc<Object>, started: Time) -> Self {
        Self {
            number,
            channel,
            state: MQCHS_BINDING,
            started,
            partner: Partner::default(),
            local_address: String::new(),
            user: String::new(),
            product: String::new(),
            heartbeat: 0,
            batch_size: 0,
            is_fast: false,
            progress: Progress::default(),
            traffic: Traffic::default(),
            tls: None,
            retries_left: (0, 0),
            trouble: None,
            is_stopping: false,
        }
    }
}

/// What a socket's handshake settled.
#[derive(Clone, Debug, Default)]
pub struct TlsStatus {
    /// An `MQSECPROT_*`.
    pub protocol: i32,
    /// The CipherSpec.
    pub cipher: &'static str,
    /// The name in the client's certificate; empty if it sent none.
    pub subject: String,
    /// The name of that certificate's issuer.
    pub issuer: String,
    /// How often the client has renewed its keys.
    pub key_resets: u32,
    /// When it last did.
    pub last_key_reset: Option<Time>,
}

/// What has passed over a socket.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Traffic {
    /// The MQI calls.
    pub calls: u64,
    pub last_call: Option<Time>,
    pub bytes_received: u64,
    pub bytes_sent: u64,
    pub buffers_received: u64,
    pub buffers_sent: u64,
}

/// The queue manager's process and files.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Facts {
    pub started: Time,
    pub process_id: u32,
    pub is_quiescing: bool,
    /// Whether it was started so that a standby may take over.
    pub permits_standby: bool,
    pub host_name: String,
    /// The folder of the program.
    pub installation: PathBuf,
    pub data_dir: PathBuf,
    pub log_dir: PathBuf,
    /// The size of the data's file system, and how much of it is used.
    pub data_disk_bytes: (u64, u64),
    /// The same for the log's.
    pub log_disk_bytes: (u64, u64),
    pub is_linear: bool,
    pub segment_bytes: u64,
    pub primary_segments: u32,
    pub secondary_segments: u32,
    /// How much of the log a restart would read.
    pub active_log_bytes: u64,
    /// The checkpoints of this run.
    pub checkpoints: u64,
}
