//! Holds back the vote of an instance whose log ended in a torn write.
//!
//! That write may instead have been whole, confirmed and then damaged. Another instance then has
//! it, so this one helps to elect nobody, itself included, whose log is behind another's.

use std::sync::{Arc, atomic::Ordering};

use tokio::time::sleep;

use crate::{context::Context, format::EntryId, replica::Core};

/// An instance that stays away for this many times the timeout is no longer waited for. Tearing is
/// far likelier than damage, and a majority must be enough to go on.
const PATIENCE_TIMEOUTS: u32 = 10;

/// Whether a log that ends at `last` is known to have all that was committed before this start.
pub(crate) fn is_complete(context: &Context, last: Option<EntryId>) -> bool {
    let reports = || context.settings.others().map(|other| context.survey.report(&other.name));
    reports().flatten().any(|report| report.view.is_some() && report.last <= last)
        || reports().all(|report| report.is_some_and(|report| report.last <= last))
}

/// Gives the instance its full vote back, once its own log is complete.
pub(crate) async fn settle(core: Arc<Core>) {
    let settings = &core.context.settings;
    let rounds = PATIENCE_TIMEOUTS * settings.timeout.div_duration_f64(settings.heartbeat) as u32;
    for _ in 0..rounds {
        if is_complete(&core.context, core.log.last()) {
            break;
        }
        sleep(settings.heartbeat).await;
    }
    core.is_in_doubt.store(false, Ordering::SeqCst);
    core.raft.runtime_config().elect(true);
}
