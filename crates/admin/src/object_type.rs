//! The things that are defined, altered, displayed and deleted, and what each syntax calls them.

use mqi::consts::*;
use objects::{Attribute, Kind, Namespace};

/// The objects of one namespace. Client channels count as channels.
#[derive(Debug, PartialEq, Eq)]
pub struct ObjectType {
    /// Its names.
    pub namespace: Namespace,
    /// Its word in MQSC.
    pub keyword: &'static str,
    /// What messages call it.
    pub(crate) noun: &'static str,
    /// `MQOT_*`.
    pub number: i32,
    /// The attribute that tells its kinds apart, or 0 if it has only one.
    pub(crate) subtype: i32,
    pub(crate) messages: Messages,
    pub(crate) pcf: Pcf,
}

/// The numbers of the `AMQ` messages.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Messages {
    pub(crate) created: u16,
    pub(crate) changed: u16,
    pub(crate) deleted: u16,
    pub(crate) details: u16,
}

/// The PCF commands and their parameters. One that does not exist is `MQCMD_NONE`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pcf {
    pub(crate) create: i32,
    pub(crate) change: i32,
    pub(crate) delete: i32,
    /// The command, and the names to copy from and to.
    pub(crate) copy: [i32; 3],
    /// The command, and the list of attributes that it asks for.
    pub(crate) inquire: [i32; 2],
    /// The command, and the lists of names and of types in its reply.
    pub(crate) names: [i32; 3],
}

const fn messages([created, changed, deleted, details]: [u16; 4]) -> Messages {
    Messages { created, changed, deleted, details }
}

const NONE: [i32; 3] = [MQCMD_NONE; 3];

/// In the order in which dmpmqcfg writes them, so that each comes after those that it names.
#[rustfmt::skip]
static TYPES: [ObjectType; 11] = [
    ObjectType {
        namespace: Namespace::QueueManager, keyword: "QMGR", noun: "Queue manager",
        number: MQOT_Q_MGR, subtype: 0, messages: messages([8005, 8005, 8005, 8408]),
        pcf: Pcf {
            create: MQCMD_NONE, change: MQCMD_CHANGE_Q_MGR, delete: MQCMD_NONE, copy: NONE,
            inquire: [MQCMD_INQUIRE_Q_MGR, MQIACF_Q_MGR_ATTRS], names: NONE,
        },
    },
    ObjectType {
        namespace: Namespace::Queue, keyword: "QUEUE", noun: "Queue",
        number: MQOT_Q, subtype: MQIA_Q_TYPE, messages: messages([8006, 8008, 8007, 8409]),
        pcf: Pcf {
            create: MQCMD_CREATE_Q, change: MQCMD_CHANGE_Q, delete: MQCMD_DELETE_Q,
            copy: [MQCMD_COPY_Q, MQCACF_FROM_Q_NAME, MQCACF_TO_Q_NAME],
            inquire: [MQCMD_INQUIRE_Q, MQIACF_Q_ATTRS],
            names: [MQCMD_INQUIRE_Q_NAMES, MQCACF_Q_NAMES, MQIACF_Q_TYPES],
        },
    },
    ObjectType {
        namespace: Namespace::Namelist, keyword: "NAMELIST", noun: "Namelist",
        number: MQOT_NAMELIST, subtype: 0, messages: messages([8552, 8551, 8553, 8550]),
        pcf: Pcf {
            create: MQCMD_CREATE_NAMELIST, change: MQCMD_CHANGE_NAMELIST,
            delete: MQCMD_DELETE_NAMELIST,
            copy: [MQCMD_COPY_NAMELIST, MQCACF_FROM_NAMELIST_NAME, MQCACF_TO_NAMELIST_NAME],
            inquire: [MQCMD_INQUIRE_NAMELIST, MQIACF_NAMELIST_ATTRS],
            names: [MQCMD_INQUIRE_NAMELIST_NAMES, MQCACF_NAMELIST_NAMES, 0],
        },
    },
    ObjectType {
        namespace: Namespace::Process, keyword: "PROCESS", noun: "Process",
        number: MQOT_PROCESS, subtype: 0, messages: messages([8010, 8012, 8011, 8407]),
        pcf: Pcf {
            create: MQCMD_CREATE_PROCESS, change: MQCMD_CHANGE_PROCESS,
            delete: MQCMD_DELETE_PROCESS,
            copy: [MQCMD_COPY_PROCESS, MQCACF_FROM_PROCESS_NAME, MQCACF_TO_PROCESS_NAME],
            inquire: [MQCMD_INQUIRE_PROCESS, MQIACF_PROCESS_ATTRS],
            names: [MQCMD_INQUIRE_PROCESS_NAMES, MQCACF_PROCESS_NAMES, 0],
        },
    },
    ObjectType {
        namespace: Namespace::Channel, keyword: "CHANNEL", noun: "Channel",
        number: MQOT_CHANNEL, subtype: MQIACH_CHANNEL_TYPE,
        messages: messages([8014, 8016, 8015, 8414]),
        pcf: Pcf {
            create: MQCMD_CREATE_CHANNEL, change: MQCMD_CHANGE_CHANNEL,
            delete: MQCMD_DELETE_CHANNEL,
            copy: [MQCMD_COPY_CHANNEL, MQCACF_FROM_CHANNEL_NAME, MQCACF_TO_CHANNEL_NAME],
            inquire: [MQCMD_INQUIRE_CHANNEL, MQIACF_CHANNEL_ATTRS],
            names: [MQCMD_INQUIRE_CHANNEL_NAMES, MQCACH_CHANNEL_NAMES, MQIACH_CHANNEL_TYPES],
        },
    },
    ObjectType {
        namespace: Namespace::AuthInfo, keyword: "AUTHINFO", noun: "Authentication information",
        number: MQOT_AUTH_INFO, subtype: MQIA_AUTH_INFO_TYPE,
        messages: messages([8563, 8567, 8564, 8566]),
        pcf: Pcf {
            create: MQCMD_CREATE_AUTH_INFO, change: MQCMD_CHANGE_AUTH_INFO,
            delete: MQCMD_DELETE_AUTH_INFO,
            copy: [MQCMD_COPY_AUTH_INFO, MQCACF_FROM_AUTH_INFO_NAME, MQCACF_TO_AUTH_INFO_NAME],
            inquire: [MQCMD_INQUIRE_AUTH_INFO, MQIACF_AUTH_INFO_ATTRS],
            names: [MQCMD_INQUIRE_AUTH_INFO_NAMES, MQCACF_AUTH_INFO_NAMES, MQIACH_AUTH_INFO_TYPES],
        },
    },
    ObjectType {
        namespace: Namespace::Listener, keyword: "LISTENER", noun: "Listener",
        number: MQOT_LISTENER, subtype: 0, messages: messages([8626, 8623, 8628, 8630]),
        pcf: Pcf {
            create: MQCMD_CREATE_LISTENER, change: MQCMD_CHANGE_LISTENER,
            delete: MQCMD_DELETE_LISTENER,
            copy: [MQCMD_COPY_LISTENER, MQCACF_FROM_LISTENER_NAME, MQCACF_TO_LISTENER_NAME],
            inquire: [MQCMD_INQUIRE_LISTENER, MQIACF_LISTENER_ATTRS], names: NONE,
        },
    },
    ObjectType {
        namespace: Namespace::Service, keyword: "SERVICE", noun: "Service",
        number: MQOT_SERVICE, subtype: 0, messages: messages([8625, 8624, 8627, 8629]),
        pcf: Pcf {
            create: MQCMD_CREATE_SERVICE, change: MQCMD_CHANGE_SERVICE,
            delete: MQCMD_DELETE_SERVICE,
            copy: [MQCMD_COPY_SERVICE, MQCACF_FROM_SERVICE_NAME, MQCACF_TO_SERVICE_NAME],
            inquire: [MQCMD_INQUIRE_SERVICE, MQIACF_SERVICE_ATTRS], names: NONE,
        },
    },
    ObjectType {
        namespace: Namespace::CommInfo, keyword: "COMMINFO", noun: "Communication information",
        number: MQOT_COMM_INFO, subtype: 0, messages: messages([8858, 8860, 8859, 8861]),
        pcf: Pcf {
            create: MQCMD_CREATE_COMM_INFO, change: MQCMD_CHANGE_COMM_INFO,
            delete: MQCMD_DELETE_COMM_INFO,
            copy: [MQCMD_COPY_COMM_INFO, MQCACF_FROM_COMM_INFO_NAME, MQCACF_TO_COMM_INFO_NAME],
            inquire: [MQCMD_INQUIRE_COMM_INFO, MQIACF_COMM_INFO_ATTRS], names: NONE,
        },
    },
    ObjectType {
        namespace: Namespace::Topic, keyword: "TOPIC", noun: "Topic",
        number: MQOT_TOPIC, subtype: 0, messages: messages([8690, 8691, 8692, 8633]),
        pcf: Pcf {
            create: MQCMD_CREATE_TOPIC, change: MQCMD_CHANGE_TOPIC, delete: MQCMD_DELETE_TOPIC,
            copy: [MQCMD_COPY_TOPIC, MQCACF_FROM_TOPIC_NAME, MQCACF_TO_TOPIC_NAME],
            inquire: [MQCMD_INQUIRE_TOPIC, MQIACF_TOPIC_ATTRS],
            names: [MQCMD_INQUIRE_TOPIC_NAMES, MQCACF_TOPIC_NAMES, 0],
        },
    },
    ObjectType {
        namespace: Namespace::Subscription, keyword: "SUB", noun: "Subscription",
        number: MQOT_NONE, subtype: 0, messages: messages([8094, 8098, 8095, 8096]),
        pcf: Pcf {
            create: MQCMD_CREATE_SUBSCRIPTION, change: MQCMD_CHANGE_SUBSCRIPTION,
            delete: MQCMD_DELETE_SUBSCRIPTION,
            copy: [MQCMD_COPY_SUBSCRIPTION, MQCACF_FROM_SUB_NAME, MQCACF_TO_SUB_NAME],
            inquire: [MQCMD_INQUIRE_SUBSCRIPTION, MQIACF_SUB_ATTRS], names: NONE,
        },
    },
];

impl ObjectType {
    /// Every type.
    pub fn all() -> &'static [Self] {
        &TYPES
    }

    /// The type of a namespace's objects. Channel rules and authorities are records, and have none.
    pub fn of(namespace: Namespace) -> &'static Self {
        let found = TYPES.iter().find(|row| row.namespaces().any(|own| own == namespace));
        found.expect("no command treats a record as an object")
    }

    /// Where its objects are.
    pub(crate) fn namespaces(&self) -> impl Iterator<Item = Namespace> + Clone + use<> {
        let clients = (self.namespace == Namespace::Channel).then_some(Namespace::ClientChannel);
        [self.namespace].into_iter().chain(clients)
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = Kind> + Clone + use<> {
        self.namespaces().flat_map(Namespace::kinds)
    }

    /// The attributes of all its kinds, the name first. One that several share comes for each.
    pub(crate) fn attributes(&self) -> impl Iterator<Item = &'static Attribute> + Clone + use<> {
        self.kinds().flat_map(Kind::attributes)
    }

    pub(crate) fn name_attribute(&self) -> &'static Attribute {
        self.attributes().next().expect("every type has a name")
    }

    /// The kind whose [`subtype`](Self::subtype) has this value.
    pub(crate) fn kind(&self, subtype: i32) -> Option<Kind> {
        let has_it = |row: &Attribute| row.default == subtype.into();
        self.kinds().find(|kind| kind.attribute(self.subtype).is_some_and(has_it))
    }
}
