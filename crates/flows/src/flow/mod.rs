//! Message flows: an input, and steps that each message goes through in a unit of work.

mod address;
mod fault;
mod header;
mod input;
mod instance;
mod passage;
mod steps;
mod template;
mod unit;

use std::{collections::BTreeMap, sync::Arc};

use tokio::task::JoinSet;

use self::{
    address::AllowedHosts,
    input::Input,
    instance::Instance,
    steps::{Outline, Step},
    unit::Coordinator,
};
use crate::{database::Database, file::Table, runner::Job};

/// Requests come at once, and each may wait for a reply.
const HTTP_INSTANCES_DEFAULT: usize = 8;
const INSTANCES_MAX: usize = 256;

/// `[flows.NAME]`.
pub(crate) struct Flow {
    input: Input,
    instances: usize,
    /// Whether there are units of work, local or global.
    is_transactional: bool,
    /// Present if they are global.
    coordinator: Option<Coordinator>,
    /// Whether the input's segments are joined.
    needs_whole: bool,
    steps: Vec<Step>,
    catch: Option<Vec<Step>>,
    /// Whether a catch also takes the rollback that a moved connection causes.
    catches_rollback: bool,
    databases: BTreeMap<String, Arc<Database>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transaction {
    None,
    Local,
    Global,
}

impl Flow {
    pub(crate) fn read(name: &str, table: Table<'_>) -> Option<Self> {
        let from = table.get("from").required().table();
        let is_http = from.is_some_and(|from| from.get("http").is_given());
        let home = from.and_then(|from| from.get("endpoint").endpoint());
        let has_units = (home.as_deref().and_then(|name| table.endpoint_definition(name)))
            .is_none_or(|endpoint| endpoint.has_units_of_work);
        let choices = [
            ("none", Transaction::None),
            ("local", Transaction::Local),
            ("global", Transaction::Global),
        ];
        let usual = if has_units { Transaction::Local } else { Transaction::None };
        let transaction = table.get("transaction").choice(&choices).unwrap_or(usual);
        let (is_transactional, is_global) =
            (transaction != Transaction::None, transaction == Transaction::Global);
        let instances = table.get("instances").integer(1..=INSTANCES_MAX);
        let instances =
            instances.unwrap_or(if is_http && !is_global { HTTP_INSTANCES_DEFAULT } else { 1 });
        let input = Input::read(name, table, from, instances, is_transactional);

        let mut outline = Outline {
            home: home.clone(),
            is_home_given: from.is_none_or(|from| from.get("endpoint").is_given()) || !is_http,
            is_http,
            allowed: AllowedHosts::read(table.get("allow_hosts")),
            ..Outline::default()
        };
        let listed = table.get("steps").required();
        if listed.is_given() && listed.list().is_empty() {
            listed.error("is empty, so every message would be thrown away. Add a step");
        }
        let steps = outline.read_steps(listed);
        let catch = outline.read_catch(table.get("catch"));
        let catches_rollback = table.get("catch_rollback").flag().unwrap_or(false);
        let coordinator = Coordinator::read(name, table, home, is_global);
        let (mut steps, mut catch) = (steps?, catch?);
        steps::free_requests(&mut steps, false);
        catch.iter_mut().for_each(|steps| _ = steps::free_requests(steps, false));
        let databases = outline.databases;
        Some(Self {
            input: input?,
            instances,
            is_transactional,
            coordinator,
            needs_whole: outline.needs_whole,
            steps,
            catch,
            catches_rollback,
            databases,
        })
    }

    pub(crate) async fn run(self: Arc<Self>, job: Job) -> Result<(), String> {
        let instances = (1..=self.instances)
            .map(|number| Instance::new(Arc::clone(&self), job.part(number), number));
        let instances: Vec<_> = instances.collect();
        match &self.input {
            Input::Queue(input) => {
                let consume = |instance| Arc::clone(input).consume(instance);
                JoinSet::from_iter(instances.into_iter().map(consume)).join_all().await;
            }
            Input::Http(door) => input::serve(door, instances, &job).await,
        }
        Ok(())
    }
}
