//! The variables of IBM's images, and ours.

use std::env;

use anyhow::{Context, Result, bail};
use server::{Echo, LogFormat};

use crate::{dev, root::Root};

pub(super) struct Environment {
    given_name: Option<String>,
    pub(super) host: String,
    pub(super) is_dev: bool,
    pub(super) is_insecure: bool,
    pub(super) wants_web: Option<bool>,
    pub(super) wants_metrics: Option<bool>,
    pub(super) echo: Echo,
    pub(super) log_pages: Option<u64>,
    pub(super) queues: Vec<String>,
    /// The name and the address of each instance, if it is replicated.
    pub(super) replicas: Vec<(String, String)>,
}

impl Environment {
    pub(super) fn read(is_for_development: bool) -> Result<Self> {
        if flag("MQ_MULTI_INSTANCE")? == Some(true) {
            bail!("MQ_MULTI_INSTANCE is not supported in a container. Use MQ_NATIVE_HA");
        }
        let queues = list("QUAYMASTER_QUEUES");
        if let Some(queue) = queues.iter().find(|queue| !objects::is_valid_name(queue, 48)) {
            bail!("QUAYMASTER_QUEUES has {queue:?}. A name has up to 48 of A-Z a-z 0-9 . / _ %");
        }
        let log_pages = text("MQ_QMGR_LOG_FILE_PAGES").map(|pages| {
            let number = pages.parse().ok().filter(|pages| (64..=65_535).contains(pages));
            number.context("MQ_QMGR_LOG_FILE_PAGES must be a whole number from 64 to 65535")
        });
        let own_name = || rustix::system::uname().nodename().to_string_lossy().into_owned();
        Ok(Self {
            given_name: text("MQ_QMGR_NAME"),
            host: text("HOSTNAME").unwrap_or_else(own_name),
            is_dev: flag("MQ_DEV")?.unwrap_or(is_for_development),
            is_insecure: dev::is_insecure()?,
            wants_web: flag("MQ_ENABLE_EMBEDDED_WEB_SERVER")?,
            wants_metrics: flag("MQ_ENABLE_METRICS")?,
            echo: echo()?,
            log_pages: log_pages.transpose()?,
            queues,
            replicas: if flag("MQ_NATIVE_HA")? == Some(true) { replicas()? } else { Vec::new() },
        })
    }

    /// Without `MQ_QMGR_NAME`, it is that of the queue manager on the volume, so that a new
    /// container does not start an empty one beside it. Failing that, it is the host's.
    pub(super) fn name(&self, root: &Root) -> Result<String> {
        match &self.given_name {
            Some(name) => Ok(name.clone()),
            None if !self.replicas.is_empty() => bail!("MQ_NATIVE_HA needs MQ_QMGR_NAME"),
            None if !root.list()?.is_empty() => Ok(root.choose(None)?.name),
            None => {
                let is_allowed = |it: &char| it.is_ascii_alphanumeric() || "._%/".contains(*it);
                Ok(self.host.chars().filter(is_allowed).take(48).collect())
            }
        }
    }
}

/// `true` or `false`, as IBM's images spell them.
pub(crate) fn flag(variable: &str) -> Result<Option<bool>> {
    match text(variable).map(|word| word.to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("true" | "1" | "yes") => Ok(Some(true)),
        Some("false" | "0" | "no") => Ok(Some(false)),
        Some(_) => bail!("{variable} must be true or false"),
    }
}

fn text(variable: &str) -> Option<String> {
    let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

fn list(variable: &str) -> Vec<String> {
    let items = text(variable).unwrap_or_default();
    items
        .split([',', ' ', '\t', '\r', '\n'])
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

fn echo() -> Result<Echo> {
    let format = text("MQ_LOGGING_CONSOLE_FORMAT").or(text("LOG_FORMAT"));
    let format = match format.map(|word| word.to_ascii_lowercase()).as_deref() {
        None | Some("basic") => LogFormat::Text,
        Some("json") => LogFormat::Json,
        Some(_) => bail!("MQ_LOGGING_CONSOLE_FORMAT must be basic or json"),
    };
    let excluded =
        list("MQ_LOGGING_CONSOLE_EXCLUDE_ID").iter().map(|id| id.to_ascii_uppercase()).collect();
    Ok(Echo { format, excluded })
}

fn replicas() -> Result<Vec<(String, String)>> {
    let variable = |number: usize, part: &str| format!("MQ_NATIVE_HA_INSTANCE_{number}_{part}");
    let count = (0..).take_while(|&number| text(&variable(number, "NAME")).is_some()).count();
    let get = |name: String| {
        let value = text(&name).filter(|value| !value.contains(char::is_control));
        value.with_context(|| format!("MQ_NATIVE_HA needs {name}"))
    };
    let instance = |number| {
        Ok((get(variable(number, "NAME"))?, get(variable(number, "REPLICATION_ADDRESS"))?))
    };
    (0..count.max(3)).map(instance).collect()
}
