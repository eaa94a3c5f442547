//! The endpoint of a step: one that the file names, or a dynamic one from a URL.

use std::sync::Arc;

use client::discovery;

use super::{fault::Fault, passage::Passage, template::Template};
use crate::{
    endpoint::{Endpoint, EndpointDefinition, Way},
    file::{Item, check_object_name, read_alone},
    runner::Job,
};

const FORM: &str = "mq://HOST:PORT?QueueManager=NAME;Channel=NAME;UserName=NAME;Like=ENDPOINT";

pub(super) enum Address {
    Named(String),
    Dynamic(Box<Url>),
}

/// Its parts are told apart before any placeholder is filled, so a message cannot add one.
pub(super) struct Url {
    host: Template,
    queue_manager: Option<Template>,
    channel: Option<Template>,
    username: Option<Template>,
    /// The endpoint that gives every other property.
    like: Option<String>,
    defaults: EndpointDefinition,
    allowed: AllowedHosts,
}

/// A flow's `allow_hosts`: those that a message may choose among.
#[derive(Clone, Default)]
pub(super) struct AllowedHosts(Vec<String>);

impl AllowedHosts {
    pub(super) fn read(item: Item<'_>) -> Self {
        let check = |host: &str| one_address(host, 0).map(|_| host.to_owned());
        Self(item.list().iter().filter_map(|it| it.parse(check)).collect())
    }

    /// For the text of a step whose host has a placeholder.
    pub(super) fn require(&self, item: Item<'_>) {
        if self.0.is_empty() {
            item.error(
                "lets a message choose the host. List the choices in the flow's allow_hosts",
            );
        }
    }

    /// An entry with no port allows only the `usual` one.
    pub(super) fn check(&self, host: &str, port: u16, usual: u16) -> Result<(), Fault> {
        let mut allowed = self.0.iter().filter_map(|entry| one_address(entry, usual).ok());
        match allowed.any(|it| it.host.eq_ignore_ascii_case(host) && it.port == port) {
            true => Ok(()),
            false => Err(format!("{host}:{port} is not in the flow's allow_hosts").into()),
        }
    }
}

impl Address {
    pub(super) fn read(item: Item<'_>, allowed: &AllowedHosts) -> Option<Self> {
        let Some(url) = item.text()?.strip_prefix("mq://") else {
            return item.endpoint().map(Self::Named);
        };
        let url = item.parse(|_| Url::parse(url, allowed))?;
        if url.host.literal().is_none() {
            allowed.require(item);
        }
        if let Some(name) = &url.like {
            item.endpoint_named(name)?;
        }
        Some(Self::Dynamic(Box::new(url)))
    }

    pub(super) fn resolve(&self, job: &Job, passage: &Passage) -> Result<Arc<Endpoint>, Fault> {
        match self {
            Self::Named(name) => Ok(Arc::clone(job.endpoint(name))),
            Self::Dynamic(url) => url.resolve(job, passage),
        }
    }
}

impl Url {
    fn parse(text: &str, allowed: &AllowedHosts) -> Result<Self, String> {
        let (host, query) = text.split_once('?').unwrap_or((text, ""));
        let mut url = Self {
            host: Template::parse(host.trim_end_matches('/'))?,
            queue_manager: None,
            channel: None,
            username: None,
            like: None,
            defaults: read_alone("local = ''", EndpointDefinition::read).ok_or(FORM)?,
            allowed: allowed.clone(),
        };
        url.host.literal().map(|host| one_address(host, 1)).transpose()?;
        for pair in query.split([';', '&']).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let (field, length_max) = match key.to_ascii_lowercase().as_str() {
                "queuemanager" => (&mut url.queue_manager, 48),
                "channel" => (&mut url.channel, 20),
                "username" => (&mut url.username, 12),
                "like" => {
                    url.like = Some(value.to_owned());
                    continue;
                }
                _ => return Err(format!("{key} is not a part of {FORM}")),
            };
            let template = field.insert(Template::parse(value)?);
            template.literal().map(|name| check_object_name(name, length_max)).transpose()?;
        }
        Ok(url)
    }

    fn resolve(&self, job: &Job, passage: &Passage) -> Result<Arc<Endpoint>, Fault> {
        let usual = discovery::Address::DEFAULT_PORT;
        let address = one_address(&self.host.render(passage)?, usual)?;
        if self.host.literal().is_none() {
            self.allowed.check(&address.host, address.port, usual)?;
        }
        let mut definition = match self.like.as_ref().map(|name| job.endpoint(name)) {
            Some(model) if model.is_enabled() => model.definition.clone(),
            Some(model) => return Err(format!("endpoint {} is disabled", model.name).into()),
            None => self.defaults.clone(),
        };
        let mut parts = Vec::from_iter(self.like.iter().map(|name| format!("Like={name}")));
        for (key, template, field, length_max) in [
            ("QueueManager", &self.queue_manager, &mut definition.queue_manager, 48),
            ("Channel", &self.channel, &mut definition.channel, 20),
            ("UserName", &self.username, &mut definition.identity.username, 12),
        ] {
            let Some(template) = template else { continue };
            let value = field.insert(template.render(passage)?);
            check_object_name(value, length_max)?;
            parts.push(format!("{key}={value}"));
        }
        let url = format!("mq://{address}?{}", parts.join(";"));
        definition.way = Way::Hosts(vec![address]);
        Ok(job.services.dynamic_endpoints.get(&url, definition, &job.services))
    }
}

fn one_address(text: &str, usual_port: u16) -> Result<discovery::Address, String> {
    let list = discovery::Address::list_with_port(text, usual_port).map_err(|it| it.to_string())?;
    let Ok([address]) = <[_; 1]>::try_from(list) else {
        return Err(format!("{text:?} is not one host"));
    };
    Ok(address)
}
