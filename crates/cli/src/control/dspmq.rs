//! dspmq: lists queue managers, one on each line.

use std::env;

use anyhow::{Result, bail};
use replication::{GroupStatus, Role};
use server::{State, shared};

use crate::{
    queue_manager::{QueueManager, Transition},
    refusal::{self, Refusal},
    root::{INSTALLATION, Root},
    startup::replication::LOCAL_STANZA,
    terminal::{print_line, report},
};

/// Scripts cut the status from column 59.
const NAME_COLUMN_WIDTH: usize = 58;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// List only this queue manager
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Print states in capitals, for scripts
    #[arg(short = 'n')]
    capitals: bool,
    /// Add a line for each instance
    #[arg(short = 'x')]
    instances: bool,
    /// What to show. May be repeated
    #[arg(short = 'o', value_name = "WHAT", ignore_case = true, default_value = "status")]
    details: Vec<Detail>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Detail {
    All,
    Status,
    Default,
    Standby,
    Installation,
    Nativeha,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let mut queue_managers = root.list()?;
    if let Some(name) = &arguments.name {
        queue_managers.retain(|queue_manager| queue_manager.name == *name);
        if queue_managers.is_empty() {
            bail!(Refusal::NotListed(name.clone()));
        }
    }
    for queue_manager in &queue_managers {
        let name = format!("QMNAME({})", queue_manager.name);
        let group = (arguments.instances || arguments.wants(Detail::Nativeha)).then(|| {
            queue_manager
                .group()
                .inspect_err(|error| report(format_args!("{}", refusal::describe(error))))
        });
        let group = group.and_then(Result::ok).flatten();
        let details = details(queue_manager, group.as_ref(), arguments)?.join(" ");
        print_line(format_args!("{name:NAME_COLUMN_WIDTH$}{details}"))?;
        if arguments.instances {
            let lines = match &group {
                Some(group) => replicas(group, arguments),
                None => shared_instances(queue_manager, arguments)?,
            };
            lines.iter().try_for_each(|line| print_line(format_args!("{line}")))?;
        }
    }
    Ok(())
}

impl Arguments {
    fn wants(&self, detail: Detail) -> bool {
        self.details.iter().any(|&wanted| wanted == detail || wanted == Detail::All)
    }

    fn item(&self, keyword: &str, word: &str) -> String {
        format!("{keyword}({})", if self.capitals { word.to_uppercase() } else { word.into() })
    }

    fn flag(&self, keyword: &str, is_so: bool) -> String {
        self.item(keyword, if is_so { "yes" } else { "no" })
    }

    fn role(&self, role: Role) -> String {
        let word = match role {
            Role::Active => "Active",
            Role::Replica => "Replica",
            Role::Unknown => "Unknown",
        };
        self.item("ROLE", word)
    }
}

fn shared_instances(queue_manager: &QueueManager, arguments: &Arguments) -> Result<Vec<String>> {
    let layout = queue_manager.running_layout();
    let here = || rustix::system::uname().nodename().to_string_lossy().into_owned();
    let active = shared::active(&layout)?.map(|active| active.host);
    let active = active.or_else(|| store::is_locked(&layout).unwrap_or(false).then(here));
    let hosts =
        [(active, "Active"), (shared::standby(&layout)?.map(|standby| standby.host), "Standby")];
    let line = |(host, mode): (Option<String>, _)| {
        Some(format!("    INSTANCE({}) {}", host?, arguments.item("MODE", mode)))
    };
    Ok(hosts.into_iter().filter_map(line).collect())
}

fn replicas(group: &GroupStatus, arguments: &Arguments) -> Vec<String> {
    let lines = group.instances.iter().map(|instance| {
        let (host, port) = instance.address.rsplit_once(':').unwrap_or_default();
        let backlog = instance.backlog_bytes.map(|bytes| bytes.div_ceil(1024).to_string());
        let items = [
            format!("INSTANCE({})", instance.name),
            arguments.role(instance.role),
            format!("REPLADDR({}({port}))", host.trim_matches(['[', ']'])),
            arguments.flag("CONNACTV", instance.role != Role::Unknown),
            arguments.flag("INSYNC", instance.is_in_sync),
            arguments.item("BACKLOG", backlog.as_deref().unwrap_or("Unknown")),
            arguments.flag("CONNINST", instance.is_connected),
        ];
        format!(" {}", items.join(" "))
    });
    lines.collect()
}

fn native_ha(
    queue_manager: &QueueManager,
    group: Option<&GroupStatus>,
    arguments: &Arguments,
) -> [String; 7] {
    let ini = queue_manager.ini().ok();
    let configured = |key| ini.as_ref().and_then(|ini| ini.get(LOCAL_STANZA, key));
    let (name, own) =
        (group.map(|group| &*group.local).or(configured("Name")), group.and_then(GroupStatus::own));
    let quorum = group.map(|group| format!("{}/{}", group.in_sync(), group.instances.len()));
    [
        match name {
            Some(_) => arguments.role(own.map(|own| own.role).unwrap_or_default()),
            None => arguments.item("ROLE", "Not configured"),
        },
        format!("INSTANCE({})", name.unwrap_or_default()),
        name.map_or("INSYNC()".into(), |_| {
            arguments.flag("INSYNC", own.is_some_and(|own| own.is_in_sync))
        }),
        format!("QUORUM({})", quorum.unwrap_or_default()),
        "GRPLSN()".into(),
        format!("GRPNAME({})", configured("GroupName").unwrap_or_default()),
        arguments.item("GRPROLE", if name.is_some() { "Live" } else { "Not configured" }),
    ]
}

fn details(
    queue_manager: &QueueManager,
    group: Option<&GroupStatus>,
    arguments: &Arguments,
) -> Result<Vec<String>> {
    let (wanted, item) =
        (|detail| arguments.wants(detail), |keyword, word| arguments.item(keyword, word));
    let mut items = Vec::new();
    if wanted(Detail::Status) {
        items.push(item("STATUS", status(queue_manager)));
    }
    if wanted(Detail::Default) {
        items.push(item("DEFAULT", if queue_manager.is_default { "yes" } else { "no" }));
    }
    if wanted(Detail::Standby) {
        let active = shared::active(&queue_manager.running_layout()).ok().flatten();
        let permits = active.is_some_and(|active| active.permits_standby);
        items.push(item("STANDBY", if permits { "Permitted" } else { "Not permitted" }));
    }
    if wanted(Detail::Installation) {
        let program = env::current_exe()?;
        items.push(format!("INSTNAME({INSTALLATION})"));
        items.push(format!("INSTPATH({})", program.parent().unwrap_or(&program).display()));
        items.push(format!("INSTVER({})", env!("CARGO_PKG_VERSION")));
    }
    if wanted(Detail::Nativeha) {
        items.extend(native_ha(queue_manager, group, arguments));
    }
    Ok(items)
}

fn status(queue_manager: &QueueManager) -> &'static str {
    match (queue_manager.transition, queue_manager.state()) {
        (Some(Transition::Creating), _) => "Being created",
        (Some(Transition::Deleting), _) => "Being deleted",
        (None, Ok(State::Starting)) => "Starting",
        (None, Ok(State::Running)) => "Running",
        (None, Ok(State::Quiescing)) => "Quiescing",
        (None, Ok(State::Standby)) => "Running as standby",
        (None, Ok(State::Replica)) => "Replica",
        (None, Ok(State::Elsewhere)) => "Running elsewhere",
        (None, Ok(State::EndedNormally)) => "Ended normally",
        (None, Ok(State::EndedImmediately)) => "Ended immediately",
        (None, Ok(State::EndedPreemptively)) => "Ended pre-emptively",
        (None, Ok(State::EndedUnexpectedly)) => "Ended unexpectedly",
        // One queue manager's trouble should not hide the others.
        (None, Err(error)) => {
            report(format_args!("{}", refusal::describe(&error)));
            "Status not available"
        }
    }
}
