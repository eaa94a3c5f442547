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
}

impl Namespace {
    /// The most characters in a name.
    pub fn name_length_max(self) -> usize {
        match self {
            Self::Channel => 20,
            Self::Subscription => 10_240,
            _ => 48,
        }
    }

    /// The attributes of every type that the table has for these names, whether or not that type
    /// is a [`Kind`] yet. One that several types share comes once for each.
    pub fn attributes(self) -> impl Iterator<Item = &'static Attribute> + Clone {
        let sections: &[&str] = match self {
            Self::QueueManager => &["QMGR"],
            Self::Topic => &["TOPIC"],
            Self::Subscription => &["SUB"],
            Self::Process => &["PROCESS"],
            Self::Namelist => &["NAMELIST"],
            Self::Queue => &["QLOCAL", "QMODEL", "QALIAS", "QREMOTE", "QCLUSTER"],
            Self::Channel => &[
                "CHANNEL/SVRCONN",
                "CHANNEL/CLUSRCVR",
                "CHANNEL/CLUSSDR",
                "CHANNEL/SDR",
                "CHANNEL/SVR",
                "CHANNEL/RCVR",
                "CHANNEL/RQSTR",
                "CHANNEL/CLNTCONN",
                "CHANNEL/AMQP",
            ],
            Self::Listener => &["LISTENER"],
        };
        sections.iter().flat_map(|section| attributes_of(section))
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
    ];

    /// The kinds that it shares its names with.
    pub fn namespace(self) -> Namespace {
        self.row().0
    }

    /// Its attributes, the name first, in the order in which they are shown.
    pub fn attributes(self) -> &'static [Attribute] {
        attributes_of(self.row().1)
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
        }
    }
}
