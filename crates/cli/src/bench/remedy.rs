//! What to do about the rights and limits that a load can run into.

use anyhow::{Error, anyhow};
use mqi::Reason;

use super::plan::Plan;

pub(super) fn add(error: Error, plan: &Plan) -> Error {
    let Some(failure) = error.downcast_ref::<client::Error>() else { return error };
    let model = plan.model();
    let remedy = match (failure.call(), failure.reason()) {
        ("MQOPEN", Reason::NOT_AUTHORIZED) => format!(
            "The user needs DSP, INQ and PUT on the model queue {model}, or on another that \
             --model names. `quaymaster explain` gives the command."
        ),
        ("MQOPEN", Reason::UNKNOWN_OBJECT_NAME) => "Name a model queue with --model.".into(),
        ("MQCONN", _) => format!(
            "The load takes {} connections. See MAXINST and MAXINSTC of the channel, MaxChannels \
             in qm.ini, and the queue manager's error log.",
            plan.connections() + 1
        ),
        (_, Reason::HANDLE_NOT_AVAILABLE) => format!(
            "Use fewer queues, or raise the queue manager's MAXHANDS to {}.",
            plan.all_queues()
        ),
        (_, Reason::OBJECT_IN_USE) => format!(
            "Give {model} the attribute SHARE, or use as many queues as senders and as receivers."
        ),
        (_, Reason::Q_FULL) => format!("Use fewer senders, or raise the MAXDEPTH of {model}."),
        (_, Reason::MSG_TOO_BIG_FOR_Q) => format!("Raise the MAXMSGL of {model}."),
        (_, Reason::MSG_TOO_BIG_FOR_Q_MGR) => "Raise the queue manager's MAXMSGL.".into(),
        _ => return error,
    };
    anyhow!("{}. {remedy}", failure.explanation())
}
