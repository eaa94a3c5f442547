//! What a query is about.

use mqi::consts::*;
use objects::{Attribute, Namespace, attributes_of};

use crate::{Inquiry, ObjectType};

/// The attributes that choose objects when they are given a value, as in `TYPE(QLOCAL)`.
const OBJECT_SELECTORS: [i32; 13] = [
    MQIA_Q_TYPE,
    MQIA_BASE_TYPE,
    MQCA_CLUSTER_NAME,
    MQCA_CLUSTER_NAMELIST,
    MQIACH_CHANNEL_TYPE,
    MQIACH_XMIT_PROTOCOL_TYPE,
    MQIA_AUTH_INFO_TYPE,
    MQIA_COMM_INFO_TYPE,
    MQIA_TOPIC_TYPE,
    MQBACF_SUB_ID,
    MQIACF_DURABLE_SUBSCRIPTION,
    MQIACF_SUB_TYPE,
    MQIA_DISPLAY_TYPE,
];

/// These are shown beside an object's name, whatever else is asked for.
const IDENTIFYING: [i32; 5] =
    [MQIA_Q_TYPE, MQIACH_CHANNEL_TYPE, MQIA_AUTH_INFO_TYPE, MQIA_TOPIC_TYPE, MQBACF_SUB_ID];

/// What a query is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Definitions.
    Objects(&'static ObjectType),
    /// Status, or records.
    Status(&'static Inquiry),
}

/// How a query names what it wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// There is only one.
    Nothing,
    /// An object's name, or the start of one followed by `*`.
    Generic,
    /// The same, but the name may be any text.
    Free,
    /// A name with `*` anywhere.
    Wild,
    /// A topic string, with `#` and `+`.
    Topic,
    /// A connection's id in hex, or `*`.
    Connection,
    /// An authority's profile or object, which is a parameter of its own and may be left out.
    Profile,
}

impl Subject {
    /// The definitions of a namespace.
    pub fn objects(namespace: Namespace) -> Self {
        Self::Objects(ObjectType::of(namespace))
    }

    /// Its word in MQSC.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Objects(object_type) => object_type.keyword,
            Self::Status(inquiry) => inquiry.keyword,
        }
    }

    /// Everything that its rows can have, the name first. An attribute may come more than once.
    pub fn attributes(self) -> impl Iterator<Item = &'static Attribute> + Clone {
        let (objects, status) = match self {
            Self::Objects(object_type) => (Some(object_type.attributes()), None),
            Self::Status(inquiry) => (None, Some(inquiry.attributes())),
        };
        let advertised = match self.keyword() {
            "QUEUE" | "TOPIC" => attributes_of("ADVERT"),
            _ => &[],
        };
        objects.into_iter().flatten().chain(advertised).chain(status.into_iter().flatten())
    }

    /// The attribute that a row is known by.
    pub fn name_attribute(self) -> &'static Attribute {
        self.attributes().next().expect("every subject has attributes")
    }

    pub(crate) fn attribute(self, id: i32) -> Option<&'static Attribute> {
        self.attributes().find(|attribute| attribute.id == id)
    }

    pub(crate) fn naming(self) -> Naming {
        match self {
            Self::Objects(ObjectType { namespace: Namespace::QueueManager, .. }) => Naming::Nothing,
            Self::Objects(ObjectType { namespace: Namespace::Subscription, .. }) => Naming::Free,
            Self::Objects(_) => Naming::Generic,
            Self::Status(inquiry) => inquiry.naming,
        }
    }

    /// The PCF command, and the list of attributes that it asks for.
    pub(crate) fn pcf(self) -> [i32; 2] {
        match self {
            Self::Objects(object_type) => object_type.pcf.inquire,
            Self::Status(inquiry) => inquiry.pcf,
        }
    }

    pub(crate) fn is_selector(self, id: i32) -> bool {
        match self {
            Self::Objects(_) => OBJECT_SELECTORS.contains(&id),
            Self::Status(inquiry) => inquiry.selectors.contains(&id),
        }
    }

    /// What is shown beside the name, whatever else is asked for.
    pub(super) fn always_shown(self) -> &'static [i32] {
        match self {
            Self::Objects(_) => &IDENTIFYING,
            Self::Status(inquiry) => inquiry.shown,
        }
    }
}
