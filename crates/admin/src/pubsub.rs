//! What commands do differently for topics and subscriptions.

use std::sync::Arc;

use engine::{Engine, full_topic};
use mqi::{Id, Reason, consts::*};
use objects::{Kind, Namespace, Object, Value};
use selector::Selector;

use crate::{Arguments, Failure, Host, Outcome};

/// The name of the subscription that has this SUBID.
pub(crate) fn subscription_name(engine: &Engine, id: Id) -> Result<String, Failure> {
    let (namespace, wanted) = (Namespace::Subscription, Value::Bytes(id.0.into()));
    // Only the default object has no id.
    (engine.objects(namespace, ""))
        .find(|object| !id.is_none() && object.get(MQBACF_SUB_ID) == Some(&wanted))
        .map(|object| object.name.clone())
        .ok_or_else(|| Failure::NotFound { namespace, name: id.to_string(), nearest: None })
}

/// A subscription as DISPLAY shows it: if `resolved`, with its whole topic in TOPICSTR.
pub(crate) fn displayed(subscription: &Object, resolved: bool) -> Arc<Object> {
    let mut shown = subscription.clone();
    if resolved {
        shown.set(MQIA_DISPLAY_TYPE, MQDOPT_RESOLVED);
        shown.set(MQCA_TOPIC_STRING, Value::Text(full_topic(subscription).to_owned()));
    }
    // No other object has colons in its times.
    for id in [MQCA_CREATION_TIME, MQCA_ALTERATION_TIME] {
        shown.set(id, subscription.text(id).replace('.', ":").as_str());
    }
    Arc::new(shown)
}

pub(crate) fn clear_retained(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let topic = arguments.text(MQCA_TOPIC_STRING);
    host.engine(|engine, now| engine.clear_retained(now, topic));
    Ok(Outcome::done(8755, format_args!("Topic {topic} cleared.")))
}

/// Refuses a topic object that would stand nowhere. Some system objects do, and only hold defaults.
pub(crate) fn check_definition(object: &Object) -> Result<(), Failure> {
    let is_placed = !object.text(MQCA_TOPIC_STRING).is_empty();
    if object.kind != Kind::Topic || is_placed || object.name.starts_with("SYSTEM.") {
        return Ok(());
    }
    let problem = "A topic object needs a TOPICSTR, such as TOPICSTR('prices/fruit').".into();
    Err(Failure::Definition { reason: Reason::TOPIC_STRING_ERROR, problem })
}

/// Says why the engine refused a topic or a subscription, and what to do about it.
pub(crate) fn explain(engine: &Engine, object: &Object, reason: Reason) -> Option<Failure> {
    let problem = match object.kind {
        Kind::Topic => topic_problem(engine, object, reason),
        Kind::Subscription => subscription_problem(object, reason),
        _ => None,
    };
    problem.map(|problem| Failure::Definition { reason, problem })
}

fn topic_problem(engine: &Engine, topic: &Object, reason: Reason) -> Option<String> {
    let string = topic.text(MQCA_TOPIC_STRING);
    let same_string = |other: &&Arc<Object>| other.text(MQCA_TOPIC_STRING) == string;
    Some(match reason {
        Reason::TOPIC_NOT_ALTERABLE => {
            "The TOPICSTR of a topic object cannot change. Delete it, and define it anew.".into()
        }
        Reason::CF_TOPICSTR_ALREADY_EXISTS => format!(
            "Topic {} has this TOPICSTR already. Alter that object, or delete it first.",
            engine.objects(Namespace::Topic, "").find(same_string)?.name
        ),
        _ => return None,
    })
}

fn subscription_problem(subscription: &Object, reason: Reason) -> Option<String> {
    let fixed = |keywords| {
        format!("A subscription's {keywords} cannot change. Delete it, and define it anew.")
    };
    let topic_object = subscription.text(MQCA_TOPIC_NAME);
    let destination = subscription.text(MQCACF_DESTINATION);
    Some(match reason {
        Reason::TOPIC_NOT_ALTERABLE => fixed("TOPICOBJ, TOPICSTR and WSCHEMA"),
        Reason::SELECTOR_NOT_ALTERABLE => fixed("SELECTOR"),
        Reason::DEST_CLASS_NOT_ALTERABLE => fixed("DESTCLAS"),
        Reason::SUBLEVEL_NOT_ALTERABLE => fixed("SUBLEVEL"),
        Reason::UNKNOWN_OBJECT_NAME if topic_object.is_empty() => {
            "A subscription needs a TOPICSTR, a TOPICOBJ or both.".into()
        }
        Reason::UNKNOWN_OBJECT_NAME => {
            format!("TOPICOBJ names {topic_object}, which does not exist. Use DEFINE TOPIC first.")
        }
        Reason::TOPIC_STRING_ERROR => format!(
            "The whole topic must have from 1 to {MQ_TOPIC_STR_LENGTH} bytes, and with \
             WSCHEMA(CHAR) a % may stand only before *, ? or %."
        ),
        Reason::INVALID_DESTINATION
            if subscription.int(MQIACF_DESTINATION_CLASS) == MQDC_MANAGED =>
        {
            "The topic's MDURMDL does not name a model queue. Define it, or alter the topic.".into()
        }
        Reason::INVALID_DESTINATION if destination.is_empty() => {
            "A subscription needs a queue. Name one in DEST, or use DESTCLAS(MANAGED).".into()
        }
        Reason::INVALID_DESTINATION => format!(
            "DEST({destination}) cannot take publications. It must be a queue that exists, and \
             not a model, a temporary queue, the command queue or an alias of a topic."
        ),
        Reason::SUB_INHIBITED => {
            "The topic has or inherits SUB(DISABLED). Alter its topic object first.".into()
        }
        Reason::DURABILITY_NOT_ALLOWED => {
            "The topic has or inherits DURSUB(NO). Alter its topic object first.".into()
        }
        Reason::RETAINED_NOT_DELIVERED => "The queue refused a retained publication. Make room \
             on it and enable puts, or use CLEAR TOPICSTR."
            .into(),
        _ => {
            let error = Selector::parse(subscription.text(MQCACF_SUB_SELECTOR)).err()?;
            format!("The SELECTOR is wrong: {error}.")
        }
    })
}
