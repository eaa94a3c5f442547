//! The steps of a flow. Each kind has a reader and a way to be performed.

mod call;
mod messaging;
mod program;
mod set;
mod sql;

use std::{collections::BTreeMap, sync::Arc};

use selector::Selector;

use self::{
    call::HttpCall,
    messaging::{Dispatch, Fetch, Reply},
    program::Program,
    set::Changes,
    sql::Statement,
};
use super::{
    address::{Address, AllowedHosts},
    fault::Fault,
    instance::Instance,
    passage::Passage,
    template::Template,
};
use crate::{
    database::Database,
    file::{Item, Table},
};

const VERBS: [&str; 10] =
    ["put", "get", "reply", "publish", "http", "run", "sql", "set", "route", "fail"];

pub(super) struct Step {
    /// Such as `step 2 (put)`.
    label: String,
    action: Action,
    pub(super) catch: Option<Vec<Step>>,
}

enum Action {
    Dispatch(Dispatch),
    Get(Fetch),
    Reply(Reply),
    Http(Box<HttpCall>),
    Run(Program),
    Sql(Statement),
    Set(Changes),
    /// The first whose selector is true or absent is taken.
    Route(Vec<(Option<Selector>, Vec<Step>)>),
    Fail(Template),
}

/// What the readers of steps know of their flow, and what they learn of it.
#[derive(Default)]
pub(super) struct Outline {
    /// The input's endpoint.
    pub(super) home: Option<String>,
    /// Whether the lack of one, if it is lacking, has been reported already.
    pub(super) is_home_given: bool,
    pub(super) is_http: bool,
    pub(super) allowed: AllowedHosts,
    pub(super) databases: BTreeMap<String, Arc<Database>>,
    pub(super) count: usize,
    /// Whether a step does more than put, and so cannot take a message's segments one by one.
    pub(super) needs_whole: bool,
}

impl Outline {
    pub(super) fn read_steps(&mut self, list: Item<'_>) -> Option<Vec<Step>> {
        let steps: Vec<_> = list.list().iter().map(|item| self.read_step(item.table()?)).collect();
        steps.into_iter().collect()
    }

    /// The outer `None` is a mistake.
    pub(super) fn read_catch(&mut self, list: Item<'_>) -> Option<Option<Vec<Step>>> {
        if list.is_given() { self.read_steps(list).map(Some) } else { Some(None) }
    }

    fn read_step(&mut self, table: Table<'_>) -> Option<Step> {
        self.count += 1;
        let verbs: Vec<_> = VERBS.into_iter().filter(|verb| table.get(verb).is_given()).collect();
        let [verb] = verbs[..] else {
            table.error(format_args!("a step needs just one of: {}", VERBS.join(", ")));
            // Its other keys cannot be judged.
            table.entries();
            return None;
        };
        let (label, item) = (format!("step {} ({verb})", self.count), table.get(verb));
        self.needs_whole |= verb != "put";
        let action = match verb {
            "put" => Dispatch::read_put(item, table, self).map(Action::Dispatch),
            "publish" => Dispatch::read_publish(item, table, self).map(Action::Dispatch),
            "get" => Fetch::read(item, table, self).map(Action::Get),
            "reply" => Reply::read(item, table, self).map(Action::Reply),
            "http" => HttpCall::read(item, table, self).map(Box::new).map(Action::Http),
            "run" => Program::read(item, table).map(Action::Run),
            "sql" => Statement::read(item, table, self).map(Action::Sql),
            "set" => item.table().and_then(Changes::read).map(Action::Set),
            "route" => self.read_routes(item).map(Action::Route),
            _ => Template::read(item).map(Action::Fail),
        };
        let catch = self.read_catch(table.get("catch"));
        Some(Step { label, action: action?, catch: catch? })
    }

    fn read_routes(&mut self, list: Item<'_>) -> Option<Vec<(Option<Selector>, Vec<Step>)>> {
        let (routes, mut read) = (list.list(), Vec::new());
        if routes.is_empty() {
            list.error("needs a list of { when = \"SELECTOR\", steps = [...] }");
        }
        for (index, route) in routes.iter().enumerate() {
            let Some(route) = route.table() else { continue };
            let when = route.get("when");
            if !when.is_given() && index + 1 < routes.len() {
                when.error("is missing. Only the last route may take every message");
            }
            let selector = when.parse(Selector::parse).flatten();
            read.push(
                self.read_steps(route.get("steps").required()).map(|steps| (selector, steps)),
            );
        }
        read.into_iter().collect()
    }

    /// A step's endpoint, or else the input's.
    fn address(&self, step: Table<'_>) -> Option<Address> {
        let item = step.get("endpoint");
        if item.is_given() {
            return Address::read(item, &self.allowed);
        }
        if !self.is_home_given {
            item.error("is missing. Name one here, or in the flow's from");
        }
        self.home.clone().map(Address::Named)
    }
}

/// Takes each request that a get follows out of the unit of work, where no service could see it.
/// Gives whether a get is among the steps or `is_get_ahead`.
pub(super) fn free_requests(steps: &mut [Step], mut is_get_ahead: bool) -> bool {
    for step in steps.iter_mut().rev() {
        if let Some(catch) = &mut step.catch {
            free_requests(catch, is_get_ahead);
        }
        match &mut step.action {
            Action::Get(_) => is_get_ahead = true,
            Action::Dispatch(send) if is_get_ahead => send.free_if_request(),
            Action::Route(routes) => {
                let after = is_get_ahead;
                routes
                    .iter_mut()
                    .for_each(|(_, steps)| is_get_ahead |= free_requests(steps, after));
            }
            _ => {}
        }
    }
    is_get_ahead
}

impl Step {
    pub(super) async fn perform(
        &self,
        instance: &mut Instance,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        // Those that are rare or large are boxed, to keep the future of every message small.
        let outcome = match &self.action {
            Action::Dispatch(send) => send.perform(instance, passage).await,
            Action::Get(fetch) => Box::pin(fetch.perform(instance, passage)).await,
            Action::Reply(reply) => Box::pin(reply.perform(instance, passage)).await,
            Action::Http(call) => Box::pin(call.perform(&instance.job, passage)).await,
            Action::Run(program) => Box::pin(program.perform(passage)).await,
            Action::Sql(statement) => Box::pin(statement.perform(instance, passage)).await,
            Action::Set(changes) => changes.apply(passage),
            Action::Fail(text) => text.render(passage).and_then(|text| Err(text.into())),
            Action::Route(routes) => {
                let (descriptor, data) = (&passage.message.descriptor, &passage.message.data);
                match routes
                    .iter()
                    .find(|(when, _)| when.as_ref().is_none_or(|it| it.matches(descriptor, data)))
                {
                    Some((_, steps)) => return instance.run(steps, passage).await,
                    None => {
                        Err("no route takes the message. End with one that has no `when`".into())
                    }
                }
            }
        };
        outcome.map_err(|fault| Fault { text: format!("{}: {}", self.label, fault.text), ..fault })
    }
}
