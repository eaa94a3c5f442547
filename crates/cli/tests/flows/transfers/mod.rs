//! File transfers.

mod definitions;
mod in_doubt;
mod listing;
mod receiving;
mod round_trip;
mod sending;
mod sftp;
mod sshd;

use std::fs;

use crate::{
    fixture::{Manager, eventually},
    sandbox::Sandbox,
};

/// Settings that keep a test from waiting.
const BRISK: &str = "retry_interval = 0.1\npoll_interval = 0.05\nstable_interval = 0\n";

/// The transfer `send`, from `outbox` to DEV.QUEUE.1 as `app`. More keys may follow.
fn sending(sandbox: &Sandbox, manager: &Manager<'_>) -> String {
    fs::create_dir_all(sandbox.path("outbox")).unwrap();
    format!(
        "{}[transfers.send]\nfrom = {{ directory = 'outbox' }}\n\
         to = {{ endpoint = 'qm', queue = 'DEV.QUEUE.1' }}\n{BRISK}",
        manager.client_endpoint("qm")
    )
}

/// The table of the transfer `receive`, from DEV.QUEUE.1 to `inbox`. More keys may follow.
const RECEIVE: &str = "[transfers.receive]\nfrom = { endpoint = 'qm', queue = 'DEV.QUEUE.1' }\n\
                       to = { directory = 'inbox' }\nretry_interval = 0.1\n";
const BY_OWN_NAME: &str = "file_name_template = '{metadata.file_name}'\n";

/// Has a file appear whole, as a careful producer does.
fn drop_off(sandbox: &Sandbox, path: &str, contents: impl AsRef<[u8]>) {
    sandbox.write("draft", contents);
    fs::rename(sandbox.path("draft"), sandbox.path(path)).unwrap();
}

/// Waits until a folder holds just these names.
#[track_caller]
fn await_names(sandbox: &Sandbox, folder: &str, names: &[&str]) {
    eventually(|| sandbox.list(folder) == names);
}

/// Waits until a folder holds so many files and no batch, and gives their names.
#[track_caller]
fn await_files(sandbox: &Sandbox, folder: &str, count: usize) -> Vec<String> {
    let mut names = Vec::new();
    eventually(|| {
        names = sandbox.list(folder);
        names.len() == count && !names.iter().any(|name| name.starts_with('.'))
    });
    names
}

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
