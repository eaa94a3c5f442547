//! The definition of a client's channel.

use std::time::Duration;

use crate::{Address, LocalAddress};

/// One way to a queue manager: a `CLNTCONN` channel. The defaults are IBM's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    /// The name of the queue manager's `SVRCONN` channel.
    pub name: String,
    /// Tried in this order.
    pub addresses: Vec<Address>,
    /// The queue manager or the group that it leads to. It may be blank.
    pub queue_manager: String,
    /// The interval to offer. Zero asks for no heartbeats.
    pub heartbeat: Duration,
    /// The longest message to offer.
    pub message_bytes_max: u32,
    /// How many conversations may share a socket. Zero asks for the protocol without sharing.
    pub sharing_conversations: u32,
    /// A CipherSpec or an alias. With none there is no TLS.
    pub cipher: Option<String>,
    /// The pattern that the subject of the queue manager's certificate must match.
    pub peer_name: Option<String>,
    /// The label of the client's own certificate.
    pub certificate_label: Option<String>,
    /// Where to connect from, tried in this order. With none the system chooses.
    pub local_addresses: Vec<LocalAddress>,
    /// The idle time before TCP's keep-alive probes. With none it follows the heartbeat.
    pub keep_alive: Option<Duration>,
    /// Its share of a group's connections, from 1 to 99. Those with 0 are tried first.
    pub weight: u8,
    /// Whether a process keeps to one channel of a group.
    pub affinity: Affinity,
    /// What holds when neither the program nor `mqclient.ini` says.
    pub default_reconnect: Reconnect,
    /// Whom its table says to ask about certificates.
    pub revocation: Vec<RevocationSource>,
    /// What it asks for that protects and cannot be honoured, such as `the security exit "x"`.
    /// A channel with any must not be used: see [`Channel::check`].
    pub unsupported: Vec<String>,
}

/// Whether a process keeps to one channel of a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Affinity {
    /// It does, until that channel fails.
    #[default]
    Preferred,
    /// Each connection draws anew.
    None,
}

/// `DEFRECON` of a channel, and `DefRecon` of `mqclient.ini`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reconnect {
    /// Only if the program asks.
    #[default]
    No,
    /// To any queue manager that the name leads to.
    Yes,
    /// To the same queue manager.
    QueueManager,
    /// Never, even if the program asks.
    Disabled,
}

/// A server that a channel table names for revocation checks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RevocationSource {
    /// The URL of an OCSP responder.
    Ocsp(String),
    /// The connection name of an LDAP server that holds CRLs. It cannot be asked.
    Ldap(String),
}

impl Default for Channel {
    fn default() -> Self {
        Self {
            name: "SYSTEM.DEF.SVRCONN".to_owned(),
            addresses: Vec::new(),
            queue_manager: String::new(),
            heartbeat: Duration::from_secs(300),
            message_bytes_max: 4 << 20,
            sharing_conversations: 10,
            cipher: None,
            peer_name: None,
            certificate_label: None,
            local_addresses: Vec::new(),
            keep_alive: None,
            weight: 0,
            affinity: Affinity::default(),
            default_reconnect: Reconnect::default(),
            revocation: Vec::new(),
            unsupported: Vec::new(),
        }
    }
}

impl Reconnect {
    /// As `mqclient.ini` and JSON tables spell them.
    pub(crate) const WORDS: [(&str, Self); 5] = [
        ("no", Self::No),
        ("yes", Self::Yes),
        ("qmgr", Self::QueueManager),
        ("queueManager", Self::QueueManager),
        ("disabled", Self::Disabled),
    ];
}

impl Channel {
    pub(crate) const MESSAGE_BYTES_MAX: u32 = 100 << 20;
    pub(crate) const WEIGHT_MAX: u8 = 99;

    /// Refuses a channel that asks for protection that this client cannot give.
    pub fn check(&self) -> Result<(), crate::Error> {
        if self.unsupported.is_empty() {
            return Ok(());
        }
        let wants = self.unsupported.join(" and ");
        Err(crate::Error::Unsupported { channel: self.name.clone(), wants })
    }
}
