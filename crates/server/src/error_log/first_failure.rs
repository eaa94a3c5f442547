//! First-failure data capture: a file for each internal failure, for whoever has to find its cause.
//!
//! It holds no message data, environment or settings, so it can be sent with a bug report.

use std::{
    backtrace::Backtrace,
    env::consts::{ARCH, OS},
    fs::{self, OpenOptions},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    process, thread,
};

use super::entry::{Entry, Origin};

pub(super) struct FirstFailures {
    pub(super) folder: PathBuf,
    pub(super) bytes_max: usize,
    pub(super) files_max: usize,
}

impl FirstFailures {
    pub(super) fn capture(&self, entry: &Entry, origin: &Origin) -> io::Result<PathBuf> {
        // Before the write, since the disk may be full.
        self.remove_oldest()?;
        let mut report = report(entry, origin);
        report.truncate(report.floor_char_boundary(self.bytes_max));
        // In a container, every start may have the same process id.
        let names = (0..).map(|number| format!("AMQ{}.{number}.FDC", process::id()));
        let path = names.map(|name| self.folder.join(name)).find(|path| !path.exists());
        let path = path.ok_or(io::ErrorKind::AlreadyExists)?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        file.write_all(report.as_bytes())?;
        Ok(path)
    }

    /// Leaves room for one more.
    fn remove_oldest(&self) -> io::Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name();
            if name.to_str().is_some_and(|name| name.starts_with("AMQ") && name.ends_with(".FDC")) {
                files.push((entry.metadata()?.modified()?, entry.path()));
            }
        }
        files.sort();
        let excess = (files.len() + 1).saturating_sub(self.files_max);
        files.iter().take(excess).try_for_each(|(_, path)| fs::remove_file(path))
    }
}

fn report(entry: &Entry, origin: &Origin) -> String {
    let fields = [
        ("Date/Time", format!("{:.3}", entry.time)),
        ("Host Name", origin.host.clone()),
        ("Operating System", format!("{OS} {ARCH}")),
        ("Product Long Name", format!("Quaymaster {}", env!("CARGO_PKG_VERSION"))),
        ("Probe Id", entry.id.to_owned()),
        ("Process", process::id().to_string()),
        ("Thread", thread::current().name().unwrap_or_default().to_owned()),
        ("QueueManager", origin.queue_manager.clone()),
        ("Probe Description", entry.text.clone()),
    ];
    let fields = fields.map(|(label, value)| format!("| {label:<18}:- {value}\n")).concat();
    format!("First Failure Symptom Report\n{fields}\nStack\n{}", Backtrace::force_capture())
}
