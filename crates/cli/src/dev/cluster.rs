//! `quaymaster dev --cluster N`: a uniform cluster, with a `dev` process for each member.

use std::{
    env, fs,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path,
    process::Stdio,
};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    task::JoinSet,
};

use super::{Arguments, LISTENING, find_or_create};
use crate::{
    queue_manager::QueueManager,
    root::Root,
    startup::{auto_cluster, auto_config},
    terminal::{report, say},
};

const CLUSTER: &str = "DEVCLUSTER";
const SCRIPT: &str = include_str!("../../data/dev-cluster.mqsc");
const SCRIPT_FILE: &str = "dev-cluster.mqsc";
const TABLE_FILE: &str = "ccdt.json";
/// A channel is named `TO.` and its member.
const NAME_BYTES_MAX: usize = 17;

struct Member {
    name: String,
    address: SocketAddr,
    index: u16,
}

impl Member {
    /// Where the other members and the channel table find it.
    fn host(&self) -> String {
        match self.address.ip() {
            any if any.is_unspecified() => Ipv4Addr::LOCALHOST.to_string(),
            ip => ip.to_string(),
        }
    }
}

pub(super) fn run(root: &Root, arguments: &Arguments, count: u16) -> Result<()> {
    let members = members(arguments, count)?;
    for member in &members {
        let queue_manager = find_or_create(root, &member.name)?;
        queue_manager.expect_ended()?;
        enrol(&queue_manager, member, &members)?;
    }
    let table = path::absolute(root.path().join(TABLE_FILE))?;
    fs::write(&table, format!("{:#}\n", channel_table(&members)))
        .with_context(|| format!("cannot write {}", table.display()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(supervise(root, arguments, &members, || {
        for Member { name, address, .. } in &members {
            say(format_args!("{name} is listening on {address}"));
        }
        say(format_args!("Connect to *{CLUSTER} with the channel table {}", table.display()));
    }))
}

/// Each port is tried first, so that a busy one is found before anything is created.
fn members(Arguments { name, listen, .. }: &Arguments, count: u16) -> Result<Vec<Member>> {
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let (mut members, mut held) = (Vec::new(), Vec::new());
    for index in 0..count {
        let name = format!("{stem}{}", index + 1);
        ensure!(
            name.len() <= NAME_BYTES_MAX,
            "{name} is over {NAME_BYTES_MAX} characters: shorten --name"
        );
        let port = if listen.port() == 0 { Some(0) } else { listen.port().checked_add(index) };
        let wanted = SocketAddr::new(
            listen.ip(),
            port.context("the ports would pass 65535: lower --listen")?,
        );
        let socket = TcpListener::bind(wanted).with_context(|| {
            format!("{name} cannot have {wanted}. Choose another first port with --listen")
        })?;
        members.push(Member { name, address: socket.local_addr()?, index });
        held.push(socket);
    }
    Ok(members)
}

/// Makes it a member as an administrator would, so that `strmqm` starts it as one too.
fn enrol(queue_manager: &QueueManager, member: &Member, all: &[Member]) -> Result<()> {
    let mut ini = queue_manager.ini()?;
    let ours = [
        (auto_config::STANZA, auto_config::MQSC_KEY, SCRIPT_FILE),
        (auto_cluster::STANZA, auto_cluster::CLUSTER_KEY, CLUSTER),
    ];
    for (stanza, key, value) in ours {
        if ini.get(stanza, key).is_some_and(|other| other != value) {
            bail!(
                "{} has an {stanza} stanza of its own. Choose other names with --name",
                member.name
            );
        }
        ini.find_or_add(stanza, |_| true).set(key, value);
    }
    let stanza = ini.find_or_add(auto_cluster::STANZA, |_| true).set("Type", "Uniform");
    for ([name, address], repository) in auto_cluster::REPOSITORY_KEYS.into_iter().zip(all) {
        stanza.set(name, &repository.name);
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
fn channel_table(members: &[Member]) -> serde_json::Value {
    let entry = |member: &Member, queue_manager: &str| {
        let connection = [json!({ "host": member.host(), "port": member.address.port() })];
        json!({
            "name": "DEV.APP.SVRCONN",
            "type": "clientConnection",
            "clientConnection": { "connection": connection, "queueManager": queue_manager },
            "connectionManagement": { "clientWeight": 1, "affinity": "none" },
        })
    };
    let entries = members.iter().flat_map(|it| [entry(it, CLUSTER), entry(it, &it.name)]);
    json!({ "channel": entries.collect::<Vec<_>>() })
}

/// Runs the members until a signal, or until all have ended. One that does not start ends them all.
async fn supervise(
    root: &Root,
    arguments: &Arguments,
    members: &[Member],
    on_ready: impl Fn(),
) -> Result<()> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (end, (started, mut starts)) = (watch::Sender::new(()), mpsc::unbounded_channel());
    let mut running = JoinSet::new();
    for member in members {
        let child = spawn(root, arguments, member)?;
        running.spawn(attend(member.name.clone(), child, started.clone(), end.subscribe()));
    }
    let mut starting = members.len();
    let outcome = loop {
        tokio::select! {
            biased;
            _ = interrupt.recv() => break Ok(()),
            _ = terminate.recv() => break Ok(()),
            _ = starts.recv() => {
                starting -= 1;
                if starting == 0 {
                    on_ready();
                }
            }
            ended = running.join_next() => match ended.transpose()? {
                None => break Ok(()),
                Some(name) if starting > 0 => break Err(anyhow::anyhow!("{name} did not start")),
                Some(name) => report(format_args!("{name} has ended. `quaymaster strmqm {name}` starts it again.")),
            },
        }
    };
    end.send_replace(());
    running.join_all().await;
    outcome
}

fn spawn(
    root: &Root,
    arguments: &Arguments,
    Member { name, address, index }: &Member,
) -> Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["dev", "--member", "--name", name, "--listen", &address.to_string()]);
    command.arg("--data").arg(root.path()).args(arguments.web_flags(*index));
    arguments.mqsc.iter().for_each(|script| _ = command.arg("--mqsc").arg(script));
    // In a group of its own, it gets Ctrl-C once, from us.
    let command = command.stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0);
    command.spawn().with_context(|| format!("cannot start {name}"))
}

/// Prints a member's output under its name until it ends, and ends it when told to.
async fn attend(
    name: String,
    mut child: Child,
    started: mpsc::UnboundedSender<()>,
    mut end: watch::Receiver<()>,
) -> String {
    let mut lines = BufReader::new(child.stdout.take().expect("it was piped")).split(b'\n');
    let process = child.id().and_then(|id| Pid::from_raw(id as i32));
    loop {
        tokio::select! {
            Ok(()) = end.changed() => process.into_iter().for_each(|id| _ = kill_process(id, Signal::TERM)),
            line = lines.next_segment() => match line {
                Ok(Some(line)) if line.starts_with(LISTENING.as_bytes()) => _ = started.send(()),
                Ok(Some(line)) => say(format_args!("{name}: {}", String::from_utf8_lossy(&line))),
                Ok(None) | Err(_) => break,
            },
        }
    }
    _ = child.wait().await;
    name
}
