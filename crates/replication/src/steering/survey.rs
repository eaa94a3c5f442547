//! Asks every other instance, again and again, who it is and what it knows.

use std::{collections::BTreeMap, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::View;
use crate::{
    Notice,
    context::Context,
    format::{EntryId, NodeId},
    network::{Line, Reply, Request},
};

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Report {
    pub(crate) id: NodeId,
    /// It was made by hand, and has never had a group's data.
    pub(crate) is_new: bool,
    pub(crate) is_member: bool,
    pub(crate) is_damaged: bool,
    /// The end of its log.
    pub(crate) last: Option<EntryId>,
    /// Only from a leader that a majority answers.
    pub(crate) view: Option<View>,
}

#[derive(Default)]
pub(crate) struct Survey {
    /// Of the instances that answered when they were last asked.
    reports: Mutex<BTreeMap<String, Report>>,
    /// This instance's, which other groups refuse.
    pub(crate) group: Mutex<Option<u64>>,
}

impl Survey {
    pub(crate) fn start(context: &Arc<Context>) {
        for instance in context.settings.others() {
            tokio::spawn(ask(Arc::clone(context), instance.name.clone()));
        }
    }

    pub(crate) fn report(&self, name: &str) -> Option<Report> {
        self.reports.lock().get(name).cloned()
    }

    /// The latest leader's.
    pub(crate) fn view(&self) -> Option<View> {
        let reports = self.reports.lock();
        reports
            .values()
            .filter_map(|report| report.view.as_ref())
            .max_by_key(|view| view.term)
            .cloned()
    }
}

async fn ask(context: Arc<Context>, name: String) {
    let (mut line, mut last_notice) = (Line::new(&context, &name, None), None);
    while !context.has_ended() {
        let (survey, group) = (&context.survey, *context.survey.group.lock());
        let notice = match line.call(group, Request::Report, context.settings.timeout / 2).await {
            Ok(Reply::Report(report)) => {
                survey.reports.lock().insert(name.clone(), report);
                Notice::Connected(name.clone())
            }
            other => {
                survey.reports.lock().remove(&name);
                let cause =
                    other.map_or_else(|error| error.to_string(), |_| "it makes no sense".into());
                Notice::Unreachable { name: name.clone(), cause }
            }
        };
        if last_notice.replace(notice.clone()).as_ref() != Some(&notice) {
            context.notify(notice);
        }
        sleep(2 * context.settings.heartbeat).await;
    }
}
