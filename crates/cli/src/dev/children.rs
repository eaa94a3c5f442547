//! Runs several `dev` processes, and shows their output as one.

use std::{
    env,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    task::JoinSet,
    time::timeout,
};

use super::{Arguments, LISTENING};
use crate::terminal::{report, say};

/// One of the processes.
pub(super) struct Child {
    /// Begins each line of its output.
    pub(super) label: String,
    pub(super) queue_manager: String,
    pub(super) root: PathBuf,
    pub(super) address: SocketAddr,
}

#[derive(Clone, Copy)]
pub(super) struct Order {
    /// Whether all must listen before they are ready, and not just one.
    pub(super) needs_all: bool,
    /// When to start one again that has ended.
    pub(super) restart_after: Option<Duration>,
}

impl Child {
    /// Where others find it.
    pub(super) fn host(&self) -> String {
        match self.address.ip() {
            any if any.is_unspecified() => Ipv4Addr::LOCALHOST.to_string(),
            ip => ip.to_string(),
        }
    }
}

/// Consecutive ports from `first`, or any for port 0, and the sockets that hold them meanwhile. So a
/// busy one is found before anything is created.
pub(super) fn addresses(
    first: SocketAddr,
    count: u16,
) -> Result<(Vec<SocketAddr>, Vec<TcpListener>)> {
    let bind = |index| {
        let port = if first.port() == 0 { Some(0) } else { first.port().checked_add(index) };
        let wanted = SocketAddr::new(
            first.ip(),
            port.context("the ports would pass 65535: lower --listen")?,
        );
        let socket = TcpListener::bind(wanted).with_context(|| {
            format!("cannot have {wanted}. Choose another first port with --listen")
        })?;
        Ok((socket.local_addr()?, socket))
    };
    (0..count).map(bind).collect()
}

/// Runs them until a signal, or until all have ended. One that does not start ends them all.
pub(super) fn supervise(
    arguments: &Arguments,
    children: &[Child],
    order: Order,
    on_ready: impl Fn(),
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _runtime = runtime.enter();
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (end, (started, mut starts)) = (watch::Sender::new(()), mpsc::unbounded_channel());
    let mut running = JoinSet::new();
    let begin = |index: usize, delay| {
        let (child, started, mut end) = (&children[index], started.clone(), end.subscribe());
        let (command, label) = (command(arguments, child, index as u16), child.label.clone());
        async move {
            if timeout(delay, end.changed()).await.is_err() {
                attend(&label, command?, &started, end).await?;
            }
            anyhow::Ok(index)
        }
    };
    (0..children.len()).for_each(|index| _ = running.spawn(begin(index, Duration::ZERO)));
    let mut starting = if order.needs_all { children.len() } else { 1 };
    let outcome = runtime.block_on(async {
        loop {
            let ended = tokio::select! {
                biased;
                _ = interrupt.recv() => return Ok(()),
                _ = terminate.recv() => return Ok(()),
                _ = starts.recv(), if starting > 0 => {
                    starting -= 1;
                    if starting == 0 {
                        on_ready();
                    }
                    continue;
                }
                ended = running.join_next() => ended,
            };
            let Some(index) = ended.transpose()?.transpose()? else { return Ok(()) };
            let name = &children[index].label;
            match order.restart_after {
                _ if starting > 0 => return Err(anyhow!("{name} did not start")),
                Some(delay) => {
                    report(format_args!(
                        "{name} has ended, and starts again in {} seconds.",
                        delay.as_secs()
                    ));
                    running.spawn(begin(index, delay));
                }
                None => report(format_args!(
                    "{name} has ended. `quaymaster strmqm {name}` starts it again."
                )),
            }
        }
    });
    end.send_replace(());
    runtime.block_on(running.join_all());
    outcome
}

fn command(arguments: &Arguments, child: &Child, index: u16) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args([
        "dev",
        "--member",
        "--name",
        &child.queue_manager,
        "--listen",
        &child.address.to_string(),
    ]);
    command.arg("--data").arg(&child.root).args(arguments.web_flags(index));
    arguments.mqsc.iter().for_each(|script| _ = command.arg("--mqsc").arg(script));
    // In a group of its own, it gets Ctrl-C once, from us.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0);
    Ok(command)
}

/// Starts a child and prints its output under its name until it ends, and ends it when told to.
async fn attend(
    name: &str,
    mut command: Command,
    started: &mpsc::UnboundedSender<()>,
    mut end: watch::Receiver<()>,
) -> Result<()> {
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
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
    Ok(())
}
