//! What an MQSUB asks for, and the checks that need no state.

use mqi::{Chars, Id, Name, OpenOptions, Reason, SubscribeOptions as S, consts::*};

use super::several;
use crate::{Hobj, Principal, pubsub::TEMPLATE};

/// The fields of an MQSD, and what JMS adds to it.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the plain fields are those of the MQSD")]
pub struct SubscribeRequest {
    pub options: S,
    pub topic_object: Name,
    pub topic_string: String,
    pub name: String,
    pub user_data: String,
    pub selector: String,
    pub correl_id: Id,
    pub priority: i32,
    pub accounting_token: [u8; 32],
    pub identity_data: Chars<32>,
    pub alternate: Principal,
    pub expiry: i32,
    pub level: i32,
    /// The open queue that publications go to, unless the subscription is managed.
    pub destination: Hobj,
    /// How to open a managed queue.
    pub open_options: OpenOptions,
    /// Other handles may have it open too.
    pub many_handles: bool,
    /// It is a JMS 2.0 shared subscription.
    pub shared: bool,
    /// Open the queue of the subscription with this id, without counting as one of its users.
    pub by_id: Option<Id>,
}

impl SubscribeRequest {
    /// Asks for a topic, with IBM's initial values for the rest.
    pub fn new(options: S, topic_string: &str) -> Self {
        Self {
            options,
            topic_object: Name::BLANK,
            topic_string: topic_string.to_owned(),
            name: String::new(),
            user_data: String::new(),
            selector: String::new(),
            correl_id: Id::NONE,
            priority: MQPRI_PRIORITY_AS_PUBLISHED,
            accounting_token: [0; 32],
            identity_data: Chars::BLANK,
            alternate: Principal::default(),
            expiry: MQEI_UNLIMITED,
            level: 1,
            destination: Hobj(MQHO_NONE),
            open_options: OpenOptions::INPUT_SHARED | OpenOptions::BROWSE | OpenOptions::INQUIRE,
            many_handles: false,
            shared: false,
            by_id: None,
        }
    }
}

pub(super) fn check(request: &SubscribeRequest) -> Result<(), Reason> {
    let options = request.options;
    let choices = [
        S::FIXED_USERID | S::ANY_USERID,
        S::WILDCARD_CHAR | S::WILDCARD_TOPIC,
        S::READ_AHEAD | S::NO_READ_AHEAD,
        S::MANAGED | S::SET_CORREL_ID,
    ];
    let needs_name =
        options.contains(S::DURABLE) || !options.contains(S::CREATE) && request.by_id.is_none();
    if !S::all().contains(options)
        || !options.intersects(S::CREATE | S::RESUME | S::ALTER)
        || choices.into_iter().any(|choices| several((options & choices).bits()))
        || options.contains(S::GROUP_SUB) && !options.contains(S::SET_CORREL_ID)
    {
        Err(Reason::OPTIONS_ERROR)
    } else if needs_name && request.name.is_empty()
        || request.name == TEMPLATE
        || request.name.len() > MQ_SUB_NAME_LENGTH as usize
    {
        Err(Reason::SUB_NAME_ERROR)
    } else if request.user_data.len() > MQ_USER_DATA_LENGTH as usize {
        Err(Reason::SUB_USER_DATA_ERROR)
    } else if request.expiry <= 0 && request.expiry != MQEI_UNLIMITED {
        Err(Reason::EXPIRY_ERROR)
    } else if !matches!(
        request.priority,
        MQPRI_PRIORITY_AS_PUBLISHED | MQPRI_PRIORITY_AS_Q_DEF | 0..=9
    ) {
        Err(Reason::PRIORITY_ERROR)
    } else if !(0..=9).contains(&request.level) {
        Err(Reason::SD_ERROR)
    } else {
        Ok(())
    }
}
