//! Raises the event, if there is one, for a caller that is turned away before it has a connection.

use engine::Identity;
use mqi::consts::*;

use super::Denial;
use crate::hub::Hub;

/// A caller that has no connection yet.
pub(crate) struct Visitor {
    /// As much of its identity as is known, for an event.
    pub(crate) identity: Identity,
    /// How the log and `explain` name it.
    pub(crate) description: String,
}

impl Hub {
    /// As [`refuse`](Self::refuse), with an event.
    pub(crate) fn turn_away(&self, visitor: &Visitor, denial: Denial) {
        self.report_denial(&visitor.identity, &denial);
        self.refuse(&visitor.description, denial);
    }

    /// Raises the event alone. `other` is a caller, or a partner that this queue manager called.
    pub(crate) fn report_denial(&self, other: &Identity, denial: &Denial) {
        if let Some(qualifier) = qualifier(denial.id) {
            self.call(|engine, now| engine.report_turned_away(now, other, qualifier));
        }
    }
}

/// The `MQRQ_*` that goes with a message.
fn qualifier(message_id: &str) -> Option<i32> {
    Some(match message_id {
        "AMQ5534E" => MQRQ_CSP_NOT_AUTHORIZED,
        "AMQ5529E" | "AMQ5540E" => MQRQ_CONN_NOT_AUTHORIZED,
        "AMQ9775E" => MQRQ_CHANNEL_BLOCKED_ADDRESS,
        "AMQ9776E" => MQRQ_CHANNEL_BLOCKED_USERID,
        "AMQ9558E" | "AMQ9777E" | "AMQ9791E" => MQRQ_CHANNEL_BLOCKED_NOACCESS,
        "AMQ9616E" | "AMQ9631E" | "AMQ9635E" | "AMQ9639E" => MQRQ_SSL_CIPHER_SPEC_ERROR,
        "AMQ9636E" => MQRQ_SSL_PEER_NAME_ERROR,
        "AMQ9637E" => MQRQ_SSL_CLIENT_AUTH_ERROR,
        "AMQ9716E" => MQRQ_SSL_UNKNOWN_REVOCATION,
        other if other.starts_with("AMQ96") => MQRQ_SSL_HANDSHAKE_ERROR,
        _ => return None,
    })
}
