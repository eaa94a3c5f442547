//! The rights that each type of object has.

use std::collections::BTreeSet;

use mqi::consts::*;

const CONTEXT: [i32; 4] = [
    MQAUTH_PASS_ALL_CONTEXT,
    MQAUTH_PASS_IDENTITY_CONTEXT,
    MQAUTH_SET_ALL_CONTEXT,
    MQAUTH_SET_IDENTITY_CONTEXT,
];

/// What a word of AUTHADD stands for on an `MQOT_*`, or `None` if it does not apply there.
pub(super) fn expand(object_type: i32, right: i32) -> Option<BTreeSet<i32>> {
    let (calls, commands) = (for_calls(object_type), for_commands(object_type));
    let system = (object_type == MQOT_Q_MGR).then_some(MQAUTH_SYSTEM);
    let all: BTreeSet<_> = calls.iter().chain(&commands).copied().chain(system).collect();
    match right {
        MQAUTH_NONE => Some(BTreeSet::new()),
        MQAUTH_ALL_MQI => Some(calls.into_iter().collect()),
        MQAUTH_ALL_ADMIN => Some(commands.into_iter().collect()),
        MQAUTH_ALL => Some(all),
        _ => (all.contains(&right) || right == MQAUTH_CREATE).then(|| [right].into()),
    }
}

/// ALLMQI.
fn for_calls(object_type: i32) -> Vec<i32> {
    match object_type {
        MQOT_Q => [
            &[MQAUTH_BROWSE, MQAUTH_INPUT, MQAUTH_INQUIRE, MQAUTH_OUTPUT, MQAUTH_SET][..],
            &CONTEXT,
        ]
        .concat(),
        MQOT_Q_MGR => {
            [&[MQAUTH_ALT_USER_AUTHORITY, MQAUTH_CONNECT, MQAUTH_INQUIRE, MQAUTH_SET][..], &CONTEXT]
                .concat()
        }
        MQOT_TOPIC => [&[MQAUTH_PUBLISH, MQAUTH_SUBSCRIBE, MQAUTH_RESUME][..], &CONTEXT].concat(),
        MQOT_REMOTE_Q_MGR_NAME => [&[MQAUTH_OUTPUT][..], &CONTEXT].concat(),
        MQOT_PROCESS => vec![MQAUTH_INQUIRE, MQAUTH_SET],
        MQOT_NAMELIST | MQOT_AUTH_INFO => vec![MQAUTH_INQUIRE],
        _ => Vec::new(),
    }
}

/// ALLADM.
fn for_commands(object_type: i32) -> Vec<i32> {
    let particular: &[i32] = match object_type {
        MQOT_Q => &[MQAUTH_CLEAR],
        MQOT_TOPIC => &[MQAUTH_CLEAR, MQAUTH_CONTROL],
        MQOT_CHANNEL => &[MQAUTH_CONTROL, MQAUTH_CONTROL_EXTENDED],
        MQOT_Q_MGR | MQOT_LISTENER | MQOT_SERVICE => &[MQAUTH_CONTROL],
        _ => &[],
    };
    [&[MQAUTH_CHANGE, MQAUTH_DELETE, MQAUTH_DISPLAY], particular].concat()
}
