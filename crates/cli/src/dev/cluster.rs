//! `quaymaster dev --cluster N`: a uniform cluster, with a `dev` process for each member.

use std::{fs, path};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{
    Arguments,
    children::{self, Child, Order},
    find_or_create,
};
use crate::{
    queue_manager::QueueManager,
    root::Root,
    startup::{auto_cluster, auto_config},
    terminal::say,
};

const CLUSTER: &str = "DEVCLUSTER";
const SCRIPT: &str = include_str!("../../data/dev-cluster.mqsc");
const SCRIPT_FILE: &str = "dev-cluster.mqsc";
const TABLE_FILE: &str = "ccdt.json";
/// A channel is named `TO.` and its member.
const NAME_BYTES_MAX: usize = 17;

pub(super) fn run(root: &Root, arguments: &Arguments, count: u16) -> Result<()> {
    let members = members(root, arguments, count)?;
    for member in &members {
        let queue_manager = find_or_create(root, &member.queue_manager, None)?;
        queue_manager.expect_ended()?;
        enrol(&queue_manager, member, &members)?;
    }
    let table = path::absolute(root.path().join(TABLE_FILE))?;
    fs::write(&table, format!("{:#}\n", channel_table(&members)))
        .with_context(|| format!("cannot write {}", table.display()))?;
    let order = Order { needs_all: true, restart_after: None };
    children::supervise(arguments, &members, order, || {
        for Child { label: name, address, .. } in &members {
            say(format_args!("{name} is listening on {address}"));
        }
        say(format_args!("Connect to *{CLUSTER} with the channel table {}", table.display()));
    })
}

fn members(
    root: &Root,
    Arguments { name, listen, .. }: &Arguments,
    count: u16,
) -> Result<Vec<Child>> {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let member = |(address, number)| {
        let name = format!("{stem}{number}");
        ensure!(
            name.len() <= NAME_BYTES_MAX,
            "{name} is over {NAME_BYTES_MAX} characters: shorten --name"
        );
        Ok(Child {
            label: name.clone(),
            queue_manager: name,
            root: root.path().to_owned(),
            address,
        })
    };
    children::addresses(*listen, count)?.0.into_iter().zip(1..).map(member).collect()
}

/// Makes it a member as an administrator would, so that `strmqm` starts it as one too.
fn enrol(queue_manager: &QueueManager, member: &Child, all: &[Child]) -> Result<()> {
    let mut ini = queue_manager.ini()?;
    let ours = [
        (auto_config::STANZA, auto_config::MQSC_KEY, SCRIPT_FILE),
        (auto_cluster::STANZA, auto_cluster::CLUSTER_KEY, CLUSTER),
    ];
    for (stanza, key, value) in ours {
        if ini.get(stanza, key).is_some_and(|other| other != value) {
            bail!(
                "{} has an {stanza} stanza of its own. Choose other names with --name",
                member.queue_manager
            );
        }
        ini.find_or_add(stanza, |_| true).set(key, value);
    }
    let stanza = ini.find_or_add(auto_cluster::STANZA, |_| true).set("Type", "Uniform");
    for ([name, address], repository) in auto_cluster::REPOSITORY_KEYS.into_iter().zip(all) {
        stanza.set(name, &repository.queue_manager);
        stanza.set(address, format!("{}({})", repository.host(), repository.address.port()));
    }
    (ini.find_or_add(auto_config::VARIABLES, |_| true).set("DEVHOST", member.host()))
        .set("DEVBIND", member.address.ip())
        .set("DEVPORT", member.address.port());
    let script = queue_manager.data_dir().join(SCRIPT_FILE);
    fs::write(&script, SCRIPT).with_context(|| format!("cannot write {}", script.display()))?;
    Ok(ini.save()?)
}

/// Each member comes twice: in the group, and under the name that a move asks for.
fn channel_table(members: &[Child]) -> serde_json::Value {
    let entry = |member: &Child, queue_manager: &str| {
        let connection = [json!({ "host": member.host(), "port": member.address.port() })];
        json!({
            "name": "DEV.APP.SVRCONN",
            "type": "clientConnection",
            "clientConnection": { "connection": connection, "queueManager": queue_manager },
            "connectionManagement": { "clientWeight": 1, "affinity": "none" },
        })
    };
    let entries = members.iter().flat_map(|it| [entry(it, CLUSTER), entry(it, &it.queue_manager)]);
    json!({ "channel": entries.collect::<Vec<_>>() })
}
