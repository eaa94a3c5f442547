//! Which get options go together, and what they need of the handle.

use mqi::{GetOptions as G, OpenOptions, Reason};

use super::several;
use crate::handle::Handle;

pub(crate) const BROWSE: G =
    G::BROWSE_FIRST.union(G::BROWSE_NEXT).union(G::BROWSE_MSG_UNDER_CURSOR);
pub(super) const UNDER_CURSOR: G = G::BROWSE_MSG_UNDER_CURSOR.union(G::MSG_UNDER_CURSOR);
pub(super) const UNMARK: G = G::UNMARK_BROWSE_CO_OP.union(G::UNMARK_BROWSE_HANDLE);
/// With these, the arrival of any message may make another one suitable.
pub(super) const GROUPWISE: G = G::LOGICAL_ORDER
    .union(G::COMPLETE_MSG)
    .union(G::ALL_MSGS_AVAILABLE)
    .union(G::ALL_SEGMENTS_AVAILABLE);
const MARK: G = G::MARK_BROWSE_CO_OP.union(G::MARK_BROWSE_HANDLE);
const SYNCPOINT: G = G::SYNCPOINT.union(G::SYNCPOINT_IF_PERSISTENT);
const PROPERTIES: G = G::PROPERTIES_FORCE_MQRFH2
    .union(G::NO_PROPERTIES)
    .union(G::PROPERTIES_IN_HANDLE)
    .union(G::PROPERTIES_COMPATIBILITY);

pub(super) fn check(options: G, handle: &Handle) -> Result<(), Reason> {
    let choices = [SYNCPOINT | G::NO_SYNCPOINT, BROWSE | UNDER_CURSOR, MARK | UNMARK, PROPERTIES];
    let both = |one: G, other: G| options.intersects(one) && options.intersects(other);
    let lacks = |given: G, needed: G| options.intersects(given) && !options.intersects(needed);
    if !G::all().contains(options)
        || choices.into_iter().any(|choices| several((options & choices).bits()))
        || both(SYNCPOINT, BROWSE | G::LOCK)
        || both(G::SYNCPOINT_IF_PERSISTENT, G::COMPLETE_MSG)
        || both(G::UNLOCK, !(G::UNLOCK | G::NO_SYNCPOINT | PROPERTIES))
        || both(G::WAIT, G::SET_SIGNAL)
        || lacks(G::LOCK | MARK | G::UNMARKED_BROWSE_MSG, BROWSE)
        || lacks(G::MARK_SKIP_BACKOUT, G::SYNCPOINT)
        || options.intersects(G::MARK_BROWSE_CO_OP | G::UNMARK_BROWSE_CO_OP)
            && !handle.options.contains(OpenOptions::CO_OP)
    {
        return Err(Reason::OPTIONS_ERROR);
    }
    mqi::properties::View::check(options)?;
    if options.intersects(BROWSE | UNDER_CURSOR | UNMARK | G::UNLOCK)
        && !handle.options.contains(OpenOptions::BROWSE)
    {
        Err(Reason::NOT_OPEN_FOR_BROWSE)
    } else if !options.intersects(BROWSE | UNMARK | G::UNLOCK) && !handle.is_input() {
        Err(Reason::NOT_OPEN_FOR_INPUT)
    } else {
        Ok(())
    }
}
