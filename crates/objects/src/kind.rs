//! The types of object.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Attribute, attributes_of};

/// A set of objects within which names are unique. The numbers are part of the disk format.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
#[borsh(use_discriminant = true)]
#[allow(missing_docs)]
pub enum Namespace {
    QueueManager = 0,
    Queue = 1,
    Channel = 2,
    Listener = 3,
    Topic = 4,
    Subscription = 5,
    Process = 6,
    Namelist = 7,
    /// A client's channel may have the name of the server's that it connects to.
    ClientChannel = 8,
    AuthInfo = 9,
    Service = 10,
    CommInfo = 11,
    /// CHLAUTH records. A name here is a key, made of the values that tell one record from another.
    ChannelRule = 12,
    /// AUTHREC records, with keys of the same sort.
    Authority = 13,
}

impl Namespace {
    /// The most characters in a name.
    pub fn name_length_max(self) -> usize {
        match self {
            Self::Channel | Self::ClientChannel => 20,
            Self::Subscription => 10_240,
            _ => 48,
        }
    }

    /// The kinds that have these names.
    pub fn kinds(self) -> impl Iterator<Item = Kind> + Clone {
        Kind::ALL.iter().copied().filter(move |kind| kind.namespace() == self)
    }
}

/// A type of object, which fixes its attributes. The numbers are part of the disk format.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize,
)]
#[borsh(use_discriminant = true)]
#[allow(missing_docs)]
pub enum Kind {
    QueueManager = 0,
    LocalQueue = 1,
    ModelQueue = 2,
    AliasQueue = 3,
    RemoteQueue = 4,
    ServerConnection = 5,
    Listener = 6,
    Topic = 7,
    Subscription = 8,
    Process = 9,
    Namelist = 10,
    Sender = 11,
    Server = 12,
    Receiver = 13,
    Requester = 14,
    ClusterSender = 15,
    ClusterReceiver = 16,
    AmqpChannel = 17,
    ClientConnection = 18,
    OsPasswords = 19,
    LdapPasswords = 20,
    Ocsp = 21,
    LdapRevocations = 22,
    Service = 23,
    CommInfo = 24,
    ChannelRule = 25,
    Authority = 26,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::QueueManager,
        Self::LocalQueue,
        Self::ModelQueue,
        Self::AliasQueue,
        Self::RemoteQueue,
        Self::ServerConnection,
        Self::Listener,
        Self::Topic,
        Self::Subscription,
        Self::Process,
        Self::Namelist,
        Self::Sender,
        Self::Server,
        Self::Receiver,
        Self::Requester,
        Self::ClusterSender,
        Self::ClusterReceiver,
        Self::AmqpChannel,
        Self::ClientConnection,
        Self::OsPasswords,
        Self::LdapPasswords,
        Self::Ocsp,
        Self::LdapRevocations,
        Self::Service,
        Self::CommInfo,
        Self::ChannelRule,
        Self::Authority,
    ];

    /// The kinds that it shares its names with.
    pub fn namespace(self) -> Namespace {
        self.row().0
    }

    /// Its attributes, the name first, in the order in which they are shown.
    pub fn attributes(self) -> &'static [Attribute] {
        attributes_of(self.row().1)
    }

    /// Its word in MQSC: an object type, or a channel's CHLTYPE, or an AUTHTYPE.
    pub fn keyword(self) -> &'static str {
        let section = self.row().1;
        section.rsplit_once('/').map_or(section, |(_, subtype)| subtype)
    }

    /// The attribute with this PCF id.
    pub fn attribute(self, id: i32) -> Option<&'static Attribute> {
        self.attributes().iter().find(|attribute| attribute.id == id)
    }

    /// The object from which a new definition takes the attributes that it leaves out.
    pub fn default_object(self) -> Option<&'static str> {
        self.row().2
    }

    /// The namespace, the section of the attribute table and the default object.
    fn row(self) -> (Namespace, &'static str, Option<&'static str>) {
        use Namespace::*;
        match self {
            Self::QueueManager => (QueueManager, "QMGR", None),
            Self::LocalQueue => (Queue, "QLOCAL", Some("SYSTEM.DEFAULT.LOCAL.QUEUE")),
            Self::ModelQueue => (Queue, "QMODEL", Some("SYSTEM.DEFAULT.MODEL.QUEUE")),
            Self::AliasQueue => (Queue, "QALIAS", Some("SYSTEM.DEFAULT.ALIAS.QUEUE")),
            Self::RemoteQueue => (Queue, "QREMOTE", Some("SYSTEM.DEFAULT.REMOTE.QUEUE")),
            Self::ServerConnection => (Channel, "CHANNEL/SVRCONN", Some("SYSTEM.DEF.SVRCONN")),
            Self::Listener => (Listener, "LISTENER", Some("SYSTEM.DEFAULT.LISTENER.TCP")),
            Self::Topic => (Topic, "TOPIC", Some("SYSTEM.DEFAULT.TOPIC")),
            Self::Subscription => (Subscription, "SUB", Some("SYSTEM.DEFAULT.SUB")),
            Self::Process => (Process, "PROCESS", Some("SYSTEM.DEFAULT.PROCESS")),
            Self::Namelist => (Namelist, "NAMELIST", Some("SYSTEM.DEFAULT.NAMELIST")),
            Self::Sender => (Channel, "CHANNEL/SDR", Some("SYSTEM.DEF.SENDER")),
            Self::Server => (Channel, "CHANNEL/SVR", Some("SYSTEM.DEF.SERVER")),
            Self::Receiver => (Channel, "CHANNEL/RCVR", Some("SYSTEM.DEF.RECEIVER")),
            Self::Requester => (Channel, "CHANNEL/RQSTR", Some("SYSTEM.DEF.REQUESTER")),
            Self::ClusterSender => (Channel, "CHANNEL/CLUSSDR", Some("SYSTEM.DEF.CLUSSDR")),
            Self::ClusterReceiver => (Channel, "CHANNEL/CLUSRCVR", Some("SYSTEM.DEF.CLUSRCVR")),
            Self::AmqpChannel => (Channel, "CHANNEL/AMQP", Some("SYSTEM.DEF.AMQP")),
            Self::ClientConnection => {
                (ClientChannel, "CHANNEL/CLNTCONN", Some("SYSTEM.DEF.CLNTCONN"))
            }
            Self::OsPasswords => {
                (AuthInfo, "AUTHINFO/IDPWOS", Some("SYSTEM.DEFAULT.AUTHINFO.IDPWOS"))
            }
            Self::LdapPasswords => {
                (AuthInfo, "AUTHINFO/IDPWLDAP", Some("SYSTEM.DEFAULT.AUTHINFO.IDPWLDAP"))
            }
            Self::Ocsp => (AuthInfo, "AUTHINFO/OCSP", Some("SYSTEM.DEFAULT.AUTHINFO.OCSP")),
            Self::LdapRevocations => {
                (AuthInfo, "AUTHINFO/CRLLDAP", Some("SYSTEM.DEFAULT.AUTHINFO.CRLLDAP"))
            }
            Self::Service => (Service, "SERVICE", Some("SYSTEM.DEFAULT.SERVICE")),
            Self::CommInfo => (CommInfo, "COMMINFO", Some("SYSTEM.DEFAULT.COMMINFO.MULTICAST")),
            Self::ChannelRule => (ChannelRule, "CHLAUTH", None),
            Self::Authority => (Authority, "AUTHREC", None),
        }
    }
}
