//! One thing that a member has told its cluster.
//!
//! These types are part of the disk format and of the protocol.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use mqi::consts::*;
use objects::{Access, Kind, Namespace, Object, is_valid_name};

const NAME_BYTES_MAX: usize = 48;
/// No clock reaches this, so a version can always be outbid.
const VERSION_MAX: u64 = 1 << 62;

/// All that other members need to know of a queue.
const QUEUE_ATTRIBUTES: [i32; 8] = [
    MQCA_Q_DESC,
    MQIA_CLWL_Q_PRIORITY,
    MQIA_CLWL_Q_RANK,
    MQIA_DEF_BIND,
    MQIA_DEF_PERSISTENCE,
    MQIA_DEF_PRIORITY,
    MQIA_DEF_PUT_RESPONSE_TYPE,
    MQIA_INHIBIT_PUT,
];

/// The attributes of a cluster-receiver that concern its own machine alone.
const UNSHARED: [i32; 14] = [
    MQCA_CERT_LABEL,
    MQCACH_LOCAL_ADDRESS,
    MQCACH_MCA_USER_ID,
    MQCACH_MR_EXIT_NAME,
    MQCACH_MR_EXIT_USER_DATA,
    MQCACH_MSG_EXIT_NAME,
    MQCACH_MSG_EXIT_USER_DATA,
    MQCACH_RCV_EXIT_NAME,
    MQCACH_RCV_EXIT_USER_DATA,
    MQCACH_SEC_EXIT_NAME,
    MQCACH_SEC_EXIT_USER_DATA,
    MQCACH_SEND_EXIT_NAME,
    MQCACH_SEND_EXIT_USER_DATA,
    MQIACH_PUT_AUTHORITY,
];

/// A queue manager. Of two with one name, the later made sorts last.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize,
)]
pub struct Owner {
    /// QMNAME.
    pub name: String,
    /// QMID.
    pub id: String,
}

/// What an advert is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Subject {
    /// A cluster-receiver channel, which makes its owner a member.
    Channel(String) = 0,
    /// A queue, or a queue manager alias.
    Queue(String) = 1,
    /// A topic object.
    Topic(String) = 2,
    /// The owner has subscribers to this topic string, in one wildcard scheme or the other.
    Subscription { topic: String, by_characters: bool } = 3,
    /// The owner wants to hear of every queue of this name.
    Interest(String) = 4,
}

/// Names an advert within a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Key {
    /// What it is about.
    pub subject: Subject,
    /// Whose it is.
    pub owner: Owner,
}

/// What an advert says.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[borsh(use_discriminant = true)]
#[repr(u8)]
pub enum Body {
    /// The subject is no more. This is kept, so that a late copy of an older advert is refused.
    Withdrawn = 0,
    /// For a channel.
    Receiver(Receiver) = 1,
    /// For a queue or a topic.
    Definition(Arc<Object>) = 2,
    /// For a subscription or an interest.
    Present = 3,
}

/// A way to a member, and how that member stands.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Receiver {
    /// The definition from which others make their senders.
    pub channel: Arc<Object>,
    /// Whether the member is a full repository.
    pub is_repository: bool,
    /// Whether it has asked to be sent nothing that could go elsewhere.
    pub is_suspended: bool,
}

/// Of two adverts with one key the later version stands, in whatever order they come.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Advert {
    /// What it is about, and whose it is.
    pub key: Key,
    /// The time at which it was made, or more if an earlier version was as high.
    pub version: u64,
    /// What it says.
    pub body: Body,
}

impl Owner {
    pub(crate) fn is_valid(&self) -> bool {
        is_valid_name(&self.name, NAME_BYTES_MAX)
            && self.id.len() <= NAME_BYTES_MAX
            && self.id.bytes().all(|byte| byte.is_ascii_graphic())
    }
}

impl Advert {
    /// Whether it has not been withdrawn.
    pub fn is_live(&self) -> bool {
        self.body != Body::Withdrawn
    }

    /// The queue or the topic, unless it has been withdrawn.
    pub fn definition(&self) -> Option<&Arc<Object>> {
        if let Body::Definition(object) = &self.body { Some(object) } else { None }
    }

    /// A member restored from a backup can use a version twice, and all must then pick alike.
    pub(crate) fn supersedes(&self, other: &Self) -> bool {
        let bytes = |advert: &Self| borsh::to_vec(&advert.body).unwrap_or_default();
        self.version > other.version
            || self.version == other.version
                && self.body != other.body
                && bytes(self) > bytes(other)
    }

    /// Whether an administrator could have defined what it says.
    pub(crate) fn is_valid(&self) -> bool {
        let is_named =
            |object: &Object, name: &str| object.name == name && has_valid_values(object);
        let fits = match (&self.key.subject, &self.body) {
            (_, Body::Withdrawn) => true,
            (Subject::Channel(name), Body::Receiver(Receiver { channel, .. })) => {
                channel.kind == Kind::ClusterReceiver && is_named(channel, name)
            }
            (Subject::Queue(name), Body::Definition(queue)) => {
                matches!(queue.kind, Kind::LocalQueue | Kind::AliasQueue | Kind::RemoteQueue)
                    && is_named(queue, name)
            }
            (Subject::Topic(name), Body::Definition(topic)) => {
                topic.kind == Kind::Topic && is_named(topic, name)
            }
            (Subject::Subscription { .. } | Subject::Interest(_), Body::Present) => true,
            _ => false,
        };
        let has_valid_subject = match &self.key.subject {
            Subject::Channel(name) => is_valid_name(name, Namespace::Channel.name_length_max()),
            Subject::Queue(name) | Subject::Topic(name) | Subject::Interest(name) => {
                is_valid_name(name, NAME_BYTES_MAX)
            }
            Subject::Subscription { topic, .. } => topic.len() <= MQ_TOPIC_STR_LENGTH as usize + 2,
        };
        fits && has_valid_subject && self.key.owner.is_valid() && self.version < VERSION_MAX
    }
}

fn has_valid_values(object: &Object) -> bool {
    object.kind.attributes().iter().all(|attribute| {
        let value = object.value(attribute);
        *value == attribute.default || attribute.check(value).is_ok()
    })
}

/// The part of a definition that a cluster is told.
pub fn advertised(object: &Object) -> Object {
    let is_shared = |id: i32| match object.kind {
        Kind::ClusterReceiver => !UNSHARED.contains(&id),
        Kind::Topic => true,
        // Whether RNAME is blank tells a queue manager alias from a queue.
        _ => QUEUE_ATTRIBUTES.contains(&id) || id == MQCA_REMOTE_Q_NAME,
    };
    (object.kind.attributes().iter())
        .filter(|attribute| attribute.access == Access::Settable && is_shared(attribute.id))
        .fold(Object::new(object.kind, &object.name), |shared, attribute| {
            shared.with(attribute.id, object.value(attribute).clone())
        })
}
