//! Names that only the full repositories can settle.

use cluster::Answer;
use mqi::{Name, Reason, consts::*};
use objects::Kind;

use super::Sought;
use crate::{Engine, OpenRequest, Time, handle::LOCAL_ACCESS, routing::names_queue_manager};

/// No name leads through more definitions than this.
const STEPS_MAX: usize = 8;

impl Engine {
    /// Asks the full repositories about any name that an open or an MQPUT1 would miss. Returns
    /// whether the call should wait until it [`awaits_clusters`](Self::awaits_clusters) no longer.
    pub fn ask_clusters(&mut self, now: Time, request: &OpenRequest) -> bool {
        if let Some(name) = self.missing_name(request) {
            self.with_repositories(now, |_, repository| repository.ask(now.0, &name.text()));
        }
        self.awaits_clusters(now, request)
    }

    /// Whether an answer may yet come. That is so for 10 seconds at most.
    pub fn awaits_clusters(&self, now: Time, request: &OpenRequest) -> bool {
        self.has_answer(now, request, Answer::Awaited)
    }

    /// The reason to give for a name that was not found.
    pub(crate) fn unless_unanswered(
        &self,
        now: Time,
        request: &OpenRequest,
        reason: Reason,
    ) -> Reason {
        let unknown = [
            Reason::UNKNOWN_OBJECT_NAME,
            Reason::UNKNOWN_ALIAS_BASE_Q,
            Reason::UNKNOWN_REMOTE_Q_MGR,
        ];
        let is_open = || {
            [Answer::Awaited, Answer::Unknown]
                .into_iter()
                .any(|it| self.has_answer(now, request, it))
        };
        if unknown.contains(&reason) && is_open() {
            Reason::CLUSTER_RESOLUTION_ERROR
        } else {
            reason
        }
    }

    fn has_answer(&self, now: Time, request: &OpenRequest, answer: Answer) -> bool {
        self.missing_name(request).is_some_and(|name| {
            self.joined_clusters()
                .any(|(_, repository)| repository.answer(now.0, &name.text()) == answer)
        })
    }

    /// The name at which the way ends, if neither a definition nor a cluster knows it.
    fn missing_name(&self, request: &OpenRequest) -> Option<Name> {
        if request.object_type != MQOT_Q || request.options.intersects(LOCAL_ACCESS) {
            return None;
        }
        let (mut queue, mut queue_manager) = (request.name, request.queue_manager);
        for _ in 0..STEPS_MAX {
            let (sought, name) = match self.catalog.is_here(&queue_manager) {
                true => (Sought::Queue, queue),
                false => (Sought::QueueManager, queue_manager),
            };
            let Some(id) = self.catalog.queue(&name.text()) else {
                let must_be_here = sought == Sought::Queue && !queue_manager.is_blank();
                return (!must_be_here && self.candidates(sought, &name.text()).is_empty())
                    .then_some(name);
            };
            let object = &self.queues[&id].object;
            let text = |id| Name::new(object.text(id));
            (queue, queue_manager) = match object.kind {
                Kind::AliasQueue if object.int(MQIA_BASE_TYPE) == MQOT_Q => {
                    (text(MQCA_BASE_OBJECT_NAME), Name::BLANK)
                }
                Kind::RemoteQueue if object.text(MQCA_XMIT_Q_NAME).is_empty() => (
                    if names_queue_manager(object) { queue } else { text(MQCA_REMOTE_Q_NAME) },
                    text(MQCA_REMOTE_Q_MGR_NAME),
                ),
                _ => return None,
            };
        }
        None
    }
}
