//! The running configuration, and how another differs from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{ENDPOINTS, Services, saving::Switch, slot::Slot};
use crate::{
    Definitions, Source,
    endpoint::{Endpoint, EndpointDefinition},
    file::{Entry, advice},
    log::one_line,
};

pub(super) struct Running {
    pub(super) source: Source,
    /// The administrative states that the text gives, by section and name.
    pub(super) written: BTreeMap<(&'static str, String), bool>,
    pub(super) endpoints: BTreeMap<String, (Entry<EndpointDefinition>, Arc<Endpoint>)>,
    pub(super) jobs: BTreeMap<String, Slot>,
}

impl Running {
    pub(super) fn start(&mut self, name: &str, services: &Arc<Services>) {
        let Some(slot) = self.jobs.get_mut(name) else { return };
        let used = self.endpoints.iter().filter(|(name, _)| slot.entry.uses.contains(*name));
        let used = used.map(|(name, (_, endpoint))| (name.clone(), Arc::clone(endpoint))).collect();
        slot.start(name, services, used);
    }

    pub(super) fn states(&self) -> impl Iterator<Item = Switch<'_>> {
        let endpoints = self.endpoints.iter().map(|(name, (_, endpoint))| Switch {
            section: ENDPOINTS,
            name,
            is_enabled: endpoint.is_enabled(),
        });
        endpoints.chain(self.jobs.iter().map(|(name, slot)| Switch {
            section: slot.entry.definition.kind().section(),
            name,
            is_enabled: slot.entry.is_enabled,
        }))
    }

    /// The states that differ from the text's.
    pub(super) fn switches(&self) -> Vec<Switch<'_>> {
        let written =
            |it: &Switch<'_>| self.written.get(&(it.section, it.name.to_owned())).copied();
        self.states().filter(|it| written(it) != Some(it.is_enabled)).collect()
    }

    /// Gives the changes in words, and the endpoints and the jobs that must be replaced. It puts the
    /// states that commands have set into `new`.
    pub(super) fn compare(
        &self,
        new: &mut Definitions,
    ) -> (Vec<String>, BTreeSet<String>, BTreeSet<String>) {
        for Switch { section, name, is_enabled } in self.switches() {
            match section {
                ENDPOINTS => new.endpoints.get_mut(name).map(|it| it.is_enabled = is_enabled),
                _ => new.jobs.get_mut(name).map(|it| it.is_enabled = is_enabled),
            };
        }
        let mut changes = Vec::new();
        let mut note =
            |word: &str, name: &String, old: Option<(&str, bool)>, new: Option<(&str, bool)>| {
                let verb = match (old, new) {
                    (None, _) => "added",
                    (_, None) => "removed",
                    _ if old != new => "changed",
                    _ => return None,
                };
                changes.push(format!("{word} {name} {verb}"));
                Some(name.clone())
            };
        let names: BTreeSet<_> = self.endpoints.keys().chain(new.endpoints.keys()).collect();
        let endpoints: BTreeSet<_> = (names.into_iter())
            .filter_map(|name| {
                let old = self.endpoints.get(name);
                let old = old.map(|(entry, it)| (entry.fingerprint.as_str(), it.is_enabled()));
                note("endpoint", name, old, new.endpoints.get(name).map(Entry::essence))
            })
            .collect();
        let old_jobs = self.jobs.iter().map(|(name, slot)| (name, &slot.entry));
        let all: BTreeMap<_, _> = old_jobs.chain(&new.jobs).collect();
        let jobs = all.into_iter().filter_map(|(name, entry)| {
            let old = self.jobs.get(name).map(|slot| slot.entry.essence());
            note(entry.definition.kind().word(), name, old, new.jobs.get(name).map(Entry::essence))
                .or_else(|| (!entry.uses.is_disjoint(&endpoints)).then(|| name.clone()))
        });
        let jobs = jobs.collect();
        (changes, endpoints, jobs)
    }

    /// A bare name is a job's, or else an endpoint's. `endpoints.NAME` is always the latter.
    pub(super) fn resolve(
        &self,
        names: &[String],
    ) -> Result<(BTreeSet<String>, Vec<Arc<Endpoint>>), String> {
        if names.is_empty() {
            return Ok((self.jobs.keys().cloned().collect(), Vec::new()));
        }
        let (mut jobs, mut endpoints) = (BTreeSet::new(), Vec::new());
        for name in names {
            let bare = name.strip_prefix("endpoints.").unwrap_or(name);
            if self.jobs.contains_key(name) {
                jobs.insert(name.clone());
            } else if let Some((_, endpoint)) = self.endpoints.get(bare) {
                endpoints.push(Arc::clone(endpoint));
            } else {
                let known = self.jobs.keys().chain(self.endpoints.keys()).map(String::as_str);
                let name = one_line(name);
                return Err(format!("nothing is named {name}. {}", advice(&name, known)));
            }
        }
        Ok((jobs, endpoints))
    }
}

/// The administrative states that a text gives.
pub(super) fn states(definitions: &Definitions) -> BTreeMap<(&'static str, String), bool> {
    let endpoints =
        definitions.endpoints.iter().map(|(name, it)| ((ENDPOINTS, name.clone()), it.is_enabled));
    let jobs = (definitions.jobs.iter())
        .map(|(name, it)| ((it.definition.kind().section(), name.clone()), it.is_enabled));
    endpoints.chain(jobs).collect()
}
