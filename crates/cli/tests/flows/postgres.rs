//! A PostgreSQL server of a test's own.

use std::{
    fs,
    net::SocketAddr,
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::{
    fixture::{eventually, free_address},
    sandbox::Ran,
};

/// PostgreSQL will not run as root.
const NOBODY: u32 = 65_534;
pub(crate) const PASSWORD: (&str, &str) = ("QUAYMASTER_PASSWORD_DB", "tiger");

pub(crate) struct Postgres {
    pub(crate) address: SocketAddr,
    folder: TempDir,
    server: Option<Child>,
}

impl Postgres {
    pub(crate) fn start(schema: &str) -> Self {
        let mut postgres =
            Self { address: free_address(), folder: tempfile::tempdir().unwrap(), server: None };
        fs::write(postgres.folder.path().join("password"), PASSWORD.1).unwrap();
        if geteuid().is_root() {
            chown(postgres.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let arguments =
            "-D data -U flows -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync";
        Ran::of(postgres.command("initdb").args(arguments.split(' '))).expect(0, "");
        postgres.restart();
        postgres.query(schema);
        postgres
    }

    /// The table of a database at this address, which may be a relay's.
    pub(crate) fn table(address: SocketAddr) -> String {
        format!(
            "[databases.books]\nurl = 'postgresql://flows@{address}/postgres'\npassword_alias = 'db'\n"
        )
    }

    /// A line for each row, with `|` between its columns.
    #[track_caller]
    pub(crate) fn query(&self, sql: &str) -> Vec<String> {
        self.psql(sql).expect(0, "").stdout.lines().map(str::to_owned).collect()
    }

    /// Adds a private file to its data, and starts it again.
    pub(crate) fn restart_with(&mut self, name: &str, contents: &str) {
        self.kill();
        let path = self.folder.path().join("data").join(name);
        fs::write(&path, contents).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        if geteuid().is_root() {
            chown(&path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        self.restart();
    }

    /// Gives the server and each of its processes `kill -9`.
    pub(crate) fn kill(&mut self) {
        let Some(mut server) = self.server.take() else { return };
        kill_process(Pid::from_child(&server), Signal::STOP).unwrap();
        let children =
            fs::read_to_string(format!("/proc/{0}/task/{0}/children", server.id())).unwrap();
        for child in children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)) {
            kill_process(child, Signal::KILL).unwrap();
        }
        server.kill().unwrap();
        server.wait().unwrap();
    }

    /// A killed process loses nothing that it has written, so there is no need to sync.
    pub(crate) fn restart(&mut self) {
        let settings = format!(
            "-D data -h 127.0.0.1 -p {} -c unix_socket_directories= -c max_prepared_transactions=10 -c fsync=off \
             -c shared_buffers=8MB -c dynamic_shared_memory_type=mmap",
            self.address.port()
        );
        eventually(|| {
            // It refuses to start while a process of its last life is still dying.
            if self.server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                let mut command = self.command("postgres");
                self.server =
                    Some(command.args(settings.split(' ')).stderr(Stdio::null()).spawn().unwrap());
            }
            self.psql("SELECT 1").code == Some(0)
        });
    }

    fn psql(&self, sql: &str) -> Ran {
        let url = format!("postgresql://flows@{}/postgres", self.address);
        Ran::of(self.command("psql").env("PGPASSWORD", PASSWORD.1).args(["-XqAt", "-c", sql, &url]))
    }

    fn command(&self, program: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let newest = versions
            .map(|version| version.path().join("bin"))
            .filter(|it| it.join("initdb").exists())
            .max();
        let mut command =
            Command::new(newest.map_or(PathBuf::from(program), |folder| folder.join(program)));
        command
            .current_dir(self.folder.path())
            .env_clear()
            .envs(std::env::var("PATH").map(|it| ("PATH", it)));
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Postgres {
    /// An immediate shutdown, which unlike a kill gives the shared memory back.
    fn drop(&mut self) {
        if let Some(mut server) = self.server.take() {
            _ = kill_process(Pid::from_child(&server), Signal::QUIT);
            _ = server.wait();
        }
    }
}
