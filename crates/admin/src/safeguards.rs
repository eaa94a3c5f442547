//! Keeps an administrator from being locked out, or from trusting a protection that is not there.

use mqi::{Reason, consts::*};
use objects::{Attribute, Ciphers, Kind, Namespace, Object, PeerName, Value};

use crate::{COMMAND_QUEUE, Failure, REPLY_MODEL_QUEUE, Settings, command::is_stand_in};

/// The least MAXDEPTH and MAXMSGL of the queues that carry commands and replies. Both are low
/// enough for the dump of any release of IBM MQ.
const DEPTH_MIN: i32 = 100;
const MESSAGE_BYTES_MIN: i32 = 9000;

/// runmqsc opens the command queue and its reply queue.
const HANDLES_MIN: i32 = 2;

const CHANNEL_PROTECTIONS: [i32; 4] =
    [MQCACH_SEC_EXIT_NAME, MQCACH_SEND_EXIT_NAME, MQCACH_RCV_EXIT_NAME, MQCACH_MSG_EXIT_NAME];

/// Refuses a definition that would stop commands from arriving, since no command could undo it.
pub(crate) fn check_definition(object: &Object) -> Result<(), Failure> {
    if object.kind == Kind::QueueManager && object.int(MQIA_MAX_HANDLES) < HANDLES_MIN {
        return Err(Failure::Lockout(format!("a MAXHANDS of at least {HANDLES_MIN}")));
    }
    let usable = object.int(MQIA_INHIBIT_PUT) == MQQA_PUT_ALLOWED
        && object.int(MQIA_INHIBIT_GET) == MQQA_GET_ALLOWED
        && object.int(MQIA_USAGE) == MQUS_NORMAL
        && object.int(MQIA_STREAM_QUEUE_QOS) == MQST_BEST_EFFORT
        && object.int(MQIA_MAX_Q_DEPTH) >= DEPTH_MIN
        && object.int(MQIA_MAX_MSG_LENGTH) >= MESSAGE_BYTES_MIN;
    if carries_commands(object) && !usable {
        return Err(Failure::Lockout(format!(
            "{} to have PUT(ENABLED), GET(ENABLED), USAGE(NORMAL), STRMQOS(BESTEF), a MAXDEPTH of \
             at least {DEPTH_MIN} and a MAXMSGL of at least {MESSAGE_BYTES_MIN}",
            object.name
        )));
    }
    Ok(())
}

/// Refuses a cipher or a peer's name that no handshake could meet.
pub(crate) fn check_tls(channel: &Object) -> Result<(), Failure> {
    let cipher = channel.text(MQCACH_SSL_CIPHER_SPEC);
    if !cipher.is_empty() {
        cipher.parse::<Ciphers>().map_err(Failure::Cipher)?;
    }
    PeerName::pattern(channel.text(MQCACH_SSL_PEER_NAME)).map(drop).map_err(|fault| {
        let problem = format!("SSLPEER cannot be read: {fault}.");
        Failure::Definition { reason: Reason::CF_SSL_PEER_NAME_ERROR, problem }
    })
}

/// Refuses a deletion that would stop commands from arriving.
pub(crate) fn check_deletion(object: &Object) -> Result<(), Failure> {
    if carries_commands(object) { Err(Failure::Lockout(object.name.clone())) } else { Ok(()) }
}

fn carries_commands(object: &Object) -> bool {
    object.kind.namespace() == Namespace::Queue
        && matches!(object.name.as_str(), COMMAND_QUEUE | REPLY_MODEL_QUEUE)
}

/// The protections that are set on a channel and cannot be honoured. The server must refuse
/// connections to a channel that has any.
pub fn unhonoured_protections(channel: &Object) -> impl Iterator<Item = &'static Attribute> {
    CHANNEL_PROTECTIONS.into_iter().filter_map(|id| if_set(channel, id))
}

/// The keyword of each setting of a queue manager that cannot be honoured and so must stop all
/// TLS, and the MQSC that turns it off.
pub fn unhonoured_tls(queue_manager: &Object) -> impl Iterator<Item = (&str, &str)> {
    let suite_b = queue_manager.get(MQIA_SUITE_B_STRENGTH);
    let has_suite_b =
        matches!(suite_b, Some(Value::Ints(all)) if all.iter().any(|&one| one != MQ_SUITE_B_NONE));
    [
        (if_set(queue_manager, MQIA_SSL_FIPS_REQUIRED).is_some(), "SSLFIPS", "SSLFIPS(NO)"),
        (has_suite_b, "SUITEB", "SUITEB(NONE)"),
        (if_set(queue_manager, MQCA_SSL_CRYPTO_HARDWARE).is_some(), "SSLCRYP", "SSLCRYP(' ')"),
    ]
    .into_iter()
    .filter_map(|(is_set, keyword, off)| is_set.then_some((keyword, off)))
}

/// Says which protections of `object` cannot be honoured. `given` is what the command itself set.
pub(crate) fn warnings(object: &Object, given: &Settings) -> Vec<String> {
    let is_served = object.kind.namespace() == Namespace::Channel;
    let blocking = unhonoured_protections(object).filter(|_| is_served).map(|attribute| {
        format!(
            "Quaymaster cannot honour {} yet, so this channel refuses all connections while it \
             is set.",
            attribute.keyword
        )
    });
    let stopping_tls = unhonoured_tls(object).map(|(keyword, _)| {
        format!("Quaymaster cannot honour {keyword}, so it refuses all TLS while that is set.")
    });
    let hidden = (object.kind.attributes().iter())
        .filter(|attribute| {
            given.get(attribute.id).is_some_and(|value| is_stand_in(attribute, value))
        })
        .map(|attribute| {
            format!("{} was given as asterisks. Set the real password.", attribute.keyword)
        });
    let unencrypted = if_set(object, MQCA_INITIAL_KEY)
        .filter(|_| given.get(MQCA_INITIAL_KEY).is_some())
        .map(|_| "INITKEY has no effect: passwords are stored unencrypted.".to_owned());
    blocking.chain(stopping_tls).chain(unencrypted).chain(hidden).collect()
}

/// An attribute of `object`, unless it is blank or turned off.
fn if_set(object: &Object, id: i32) -> Option<&'static Attribute> {
    let is_set = match object.get(id)? {
        Value::Int(number) => *number != 0,
        Value::Text(text) => !text.is_empty(),
        Value::Texts(texts) => texts.iter().any(|text| !text.is_empty()),
        Value::Ints(_) | Value::Bytes(_) => true,
    };
    object.kind.attribute(id).filter(|_| is_set)
}
