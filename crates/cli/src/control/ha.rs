//! `quaymaster ha`: what a replicated queue manager needs beyond IBM's commands.

use std::{
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use server::State;
use tls::GroupKey;
use zeroize::Zeroizing;

use crate::{
    queue_manager::POLL_INTERVAL,
    root::Root,
    startup::replication::{KEY_FILE, instance_name},
    terminal::say,
};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make the key file that every instance must have
    Keys {
        /// A new file
        #[arg(value_name = "FILE", default_value = KEY_FILE)]
        path: PathBuf,
    },
    /// Have a replica take over, and this instance go on as a replica
    Switch {
        /// The queue manager [default: the default one, or the only one]
        #[arg(value_name = "QMGR")]
        name: Option<String>,
        /// The instance to take over [default: the one that is least behind]
        #[arg(long, value_name = "INSTANCE", value_parser = instance_name)]
        to: Option<String>,
    },
}

pub(crate) fn run(root: &Root, command: &Command) -> Result<()> {
    match command {
        Command::Keys { path } => {
            write_key(path, &Zeroizing::new(GroupKey::generate()?))?;
            say(format_args!(
                "Made {}. Copy it to {KEY_FILE} in each instance's folder, and keep it secret.",
                path.display()
            ));
            Ok(())
        }
        Command::Switch { name, to } => switch(root, name.as_deref(), to.as_deref()),
    }
}

/// Never overwrites a file.
pub(crate) fn write_key(path: &Path, pem: &[u8]) -> Result<()> {
    let file = File::options().write(true).create_new(true).mode(0o600).open(path);
    let written = file.and_then(|mut file| file.write_all(pem).and_then(|()| file.sync_all()));
    written.with_context(|| format!("cannot create {}", path.display()))
}

fn switch(root: &Root, name: Option<&str>, to: Option<&str>) -> Result<()> {
    let queue_manager = root.choose(name)?;
    let (name, socket) = (&queue_manager.name, queue_manager.public_dir());
    queue_manager.await_running()?;
    ensure!(
        queue_manager.group()?.is_some(),
        "{name} is not replicated; for a standby, use endmqm -s"
    );
    server::switch_over(&socket, to).with_context(|| format!("{name} cannot switch over"))?;
    let asked = Instant::now();
    while asked.elapsed() < PATIENCE {
        if queue_manager.state()? == State::Replica
            && let Ok(Some(group)) = server::group_status(&socket)
            && let Some(active) = group.active().filter(|active| active.name != group.local)
        {
            say(format_args!("Instance '{}' of '{name}' is now active.", active.name));
            return Ok(());
        }
        thread::sleep(POLL_INTERVAL);
    }
    bail!("no other instance has become active; `dspmq -o nativeha -x` shows the group")
}
