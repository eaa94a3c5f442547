//! XA calls.

use engine::{ConnectionId, Engine, Time, XaEnd, XaError, XaStart};
use mqi::Xid;
use wire::{Body, BranchVerb, XaCall, XaFlags, XaResult, XaVerb};

use super::{Conversation, Socket};

impl Conversation {
    pub(super) fn on_xa_call(&mut self, request_id: u32, call: &XaCall, socket: &mut Socket) {
        let mut reply = call.reply(XaResult::PROTOCOL);
        if let Some(id) = self.connection {
            let result = match &call.verb {
                XaVerb::Open(_) => self.engine(id, socket, |engine, _| engine.xa_open(id, true)),
                XaVerb::Close(_) => self.engine(id, socket, |engine, _| engine.xa_open(id, false)),
                XaVerb::Branch(verb, xid) => self.engine(id, socket, |engine, now| {
                    on_branch(engine, now, id, *verb, xid, call.flags)
                }),
                XaVerb::Recover { room } => {
                    if call.flags.contains(XaFlags::START_SCAN) {
                        self.unrecovered =
                            self.engine(id, socket, |engine, _| engine.xa_recover(id));
                    }
                    // An answer that leaves room tells the caller that the scan is over.
                    let count = self.unrecovered.len().min(*room);
                    reply.recovered = self.unrecovered.drain(..count).collect();
                    Ok(())
                }
            };
            // X/Open has `xa_recover` return its count.
            reply.result = result.map_or_else(code, |()| XaResult(reply.recovered.len() as i32));
        }
        self.send(request_id, Body::XaReply(reply), socket);
    }
}

fn on_branch(
    engine: &mut Engine,
    now: Time,
    id: ConnectionId,
    verb: BranchVerb,
    xid: &Xid,
    flags: XaFlags,
) -> Result<(), XaError> {
    const NONE: XaFlags = XaFlags::empty();
    match (verb, flags & XaFlags::all()) {
        (BranchVerb::Start, NONE) => engine.xa_start(id, xid, XaStart::New),
        (BranchVerb::Start, XaFlags::JOIN) => engine.xa_start(id, xid, XaStart::Join),
        (BranchVerb::Start, XaFlags::RESUME) => engine.xa_start(id, xid, XaStart::Resume),
        (BranchVerb::End, XaFlags::SUCCESS) => engine.xa_end(id, xid, XaEnd::Success),
        (BranchVerb::End, XaFlags::FAIL) => engine.xa_end(id, xid, XaEnd::Fail),
        (BranchVerb::End, XaFlags::SUSPEND) => engine.xa_end(id, xid, XaEnd::Suspend),
        (BranchVerb::Prepare, NONE) => engine.xa_prepare(now, id, xid),
        (BranchVerb::Commit, NONE) => engine.xa_commit(now, id, xid, false),
        (BranchVerb::Commit, XaFlags::ONE_PHASE) => engine.xa_commit(now, id, xid, true),
        (BranchVerb::Rollback, NONE) => engine.xa_rollback(now, id, xid),
        (BranchVerb::Forget, NONE) => engine.xa_forget(id, xid),
        // No call is ever left running, so there is none to wait for.
        (BranchVerb::Complete, _) => Err(XaError::Protocol),
        _ => Err(XaError::Invalid),
    }
}

fn code(error: XaError) -> XaResult {
    match error {
        XaError::ReadOnly => XaResult::READ_ONLY,
        XaError::RolledBack => XaResult::ROLLED_BACK,
        XaError::Heuristic { committed: true } => XaResult::HEURISTIC_COMMIT,
        XaError::Heuristic { committed: false } => XaResult::HEURISTIC_ROLLBACK,
        XaError::UnknownXid => XaResult::UNKNOWN_XID,
        XaError::DuplicateXid => XaResult::DUPLICATE_XID,
        XaError::Invalid => XaResult::INVALID,
        XaError::Protocol => XaResult::PROTOCOL,
        XaError::Outside => XaResult::OUTSIDE,
        XaError::TooMany => XaResult::RESOURCE_MANAGER_ERROR,
    }
}
