//! Which rows and attributes a DISPLAY asks for.

mod filter;
mod subject;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use engine::Identity;
pub use filter::{Filter, Operator};
use mqi::consts::*;
use objects::{Access, Attribute, Value};
pub(crate) use subject::Naming;
pub use subject::Subject;

use crate::{
    Failure, Host, Outcome, Row,
    access::{channel_rules, commands::may_see},
    command::check_name,
    definitions::not_found,
    inquiry,
};

/// The values of selectors that leave nothing out. USER leaves out only the subscriptions of other
/// queue managers, and there are none.
const ANY: [(i32, i32); 12] = [
    (MQIA_Q_TYPE, MQQT_ALL),
    (MQIA_BASE_TYPE, MQOT_ALL),
    (MQIACF_OBJECT_TYPE, MQOT_ALL),
    (MQIACH_CHANNEL_TYPE, MQCHT_ALL),
    (MQIACH_XMIT_PROTOCOL_TYPE, MQXPT_ALL),
    (MQIA_AUTH_INFO_TYPE, MQAIT_ALL),
    (MQIA_TOPIC_TYPE, MQTOPT_ALL),
    (MQIACF_DURABLE_SUBSCRIPTION, MQSUB_DURABLE_ALL),
    (MQIACF_SUB_TYPE, MQSUBTYPE_ALL),
    (MQIACF_SUB_TYPE, MQSUBTYPE_USER),
    (MQIACF_CHLAUTH_TYPE, MQCAUT_ALL),
    (MQIACF_PS_STATUS_TYPE, MQPSST_ALL),
];

/// A request to see objects, records or status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// What to look at.
    pub subject: Subject,
    /// A name, which as a rule may end in `*`.
    pub pattern: String,
    /// Values that a row must have, such as its type. Text may be generic, as the name may.
    pub selectors: BTreeMap<i32, Value>,
    /// A further condition.
    pub filter: Option<Filter>,
    /// The attributes to show.
    pub selection: Selection,
    /// Whether the queues or topics that clusters advertise are shown too.
    pub with_clusters: bool,
}

/// The attributes to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// Every one.
    All,
    /// Those that identify a row or that the query tests, and those with these ids.
    Only(BTreeSet<i32>),
}

impl Query {
    /// Asks for everything about all that `pattern` names.
    pub fn new(subject: Subject, pattern: &str) -> Result<Self, Failure> {
        let stem = pattern.strip_suffix('*').unwrap_or(pattern);
        let length_max = subject.name_attribute().length_max.unwrap_or(usize::MAX);
        match subject.naming() {
            Naming::Connection => {}
            _ if stem.len() > length_max => return Err(Failure::NameLength { length_max }),
            Naming::Generic if pattern != "*" => check_name(objects::Namespace::Queue, stem)?,
            _ => {}
        }
        let (pattern, selectors) = (pattern.to_owned(), BTreeMap::new());
        Ok(Self {
            subject,
            pattern,
            selectors,
            filter: None,
            selection: Selection::All,
            with_clusters: false,
        })
    }

    /// The same, but showing only these attributes beside the usual ones.
    pub fn only(self, ids: impl IntoIterator<Item = i32>) -> Self {
        Self { selection: Selection::Only(ids.into_iter().collect()), ..self }
    }

    /// Leaves out the rows that do not have this value, unless it stands for every value.
    pub fn choose(&mut self, id: i32, value: Value) {
        match value {
            Value::Int(number) if ANY.contains(&(id, number)) => {}
            Value::Text(text) if text.is_empty() => {}
            value => _ = self.selectors.insert(id, value),
        }
    }

    pub(crate) fn selector(&self, id: i32) -> Option<i32> {
        if let Some(Value::Int(number)) = self.selectors.get(&id) { Some(*number) } else { None }
    }

    /// Whether the pattern matches a name.
    pub(crate) fn names(&self, name: &str) -> bool {
        self.pattern
            .strip_suffix('*')
            .map_or(name == self.pattern, |prefix| name.starts_with(prefix))
    }

    /// Whether an attribute is shown.
    pub(crate) fn shows(&self, attribute: &Attribute) -> bool {
        let (Selection::Only(ids), id) = (&self.selection, attribute.id) else { return true };
        matches!(attribute.access, Access::Name | Access::Parameter)
            || matches!(id, MQCACF_AUTH_PROFILE_NAME | MQIACF_OBJECT_TYPE)
            || ids.contains(&id)
            || self.subject.always_shown().contains(&id)
            || self.selectors.contains_key(&id)
            || self.filter.as_ref().is_some_and(|filter| filter.id == id)
    }

    pub(crate) fn run(&self, host: &dyn Host, caller: &Arc<Identity>) -> Result<Outcome, Failure> {
        if self.selector(MQIACH_MATCH) == Some(MQMATCH_RUNCHECK) {
            return channel_rules::run_check(host, self);
        }
        let mut rows = match self.subject {
            Subject::Objects(object_type) => inquiry::definitions(host, object_type, self),
            // Its rows would be reset, and then left out.
            Subject::Status(inquiry) if inquiry.verb != "DISPLAY" && self.filter.is_some() => {
                return Err(Failure::Filter(format!("{} takes none", inquiry.keyword)));
            }
            Subject::Status(inquiry) => (inquiry.rows)(host, self)?,
        };
        // This comes before the filter, which would otherwise tell of what is hidden.
        if !caller.principal.is_privileged()
            && let Some(first) = rows.first().cloned()
        {
            let sees = |row: &Row, insist| {
                host.engine(|engine, _| may_see(engine, caller, self.subject, row, insist))
            };
            rows.retain(|row| sees(row, false));
            if rows.is_empty() && !sees(&first, true) {
                return Err(Failure::NotAuthorized);
            }
        }
        rows.retain_mut(|row| self.admits(row));
        rows.iter_mut().for_each(|row| self.trim(row));
        match self.subject {
            _ if !rows.is_empty() => Ok(Outcome::Found { subject: self.subject, rows }),
            Subject::Objects(object_type) => {
                Err(host
                    .engine(|engine, _| not_found(engine, object_type.namespace, &self.pattern)))
            }
            Subject::Status(inquiry) => {
                let (message, reason) = inquiry.none;
                Err(Failure::NoStatus { message, reason })
            }
        }
    }

    /// What to ask of another queue manager, whose rows are then [sifted](Self::sift) here.
    pub fn unfiltered(&self) -> Self {
        let selection = if self.filter.is_some() { Selection::All } else { self.selection.clone() };
        Self { filter: None, selection, ..self.clone() }
    }

    /// What it shows of a row, unless its conditions leave that out.
    pub fn sift(&self, mut row: Row) -> Option<Row> {
        self.admits(&mut row).then(|| {
            self.trim(&mut row);
            row
        })
    }

    /// A filter on an attribute of handles keeps those that meet it, and their connection.
    fn admits(&self, row: &mut Row) -> bool {
        let is_chosen = self.selectors.iter().all(|(&id, wanted)| match row.get(id) {
            Some(value) => filter::is_like(value, wanted),
            // A selector that a status lacks has said which rows to make.
            None => matches!(self.subject, Subject::Status(_)) && id != MQCACH_XMIT_Q_NAME,
        });
        let Some(filter) = self.filter.as_ref().filter(|_| is_chosen) else { return is_chosen };
        let meets = |row: &Row| row.get(filter.id).is_some_and(|value| filter.admits(value));
        meets(row) || {
            row.handles.retain(meets);
            !row.handles.is_empty()
        }
    }

    fn trim(&self, row: &mut Row) {
        row.values.retain(|(attribute, _)| self.shows(attribute));
        row.handles.iter_mut().for_each(|handle| self.trim(handle));
    }
}
