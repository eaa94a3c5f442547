//! A `quaymaster dev` under Valgrind's Callgrind, which counts the instructions of all its threads.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    time::Duration,
};

use crate::sandbox::{Ran, Sandbox};

pub(super) struct Server<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    dumps: u32,
    pub(super) address: String,
}

impl<'a> Server<'a> {
    /// It starts with counting off, which is several times faster.
    pub(super) fn start(sandbox: &'a Sandbox, program: &str) -> Self {
        let mut valgrind = sandbox.program("valgrind");
        valgrind.args(["--quiet", "--tool=callgrind", "--instr-atstart=no", &pipes(sandbox)]);
        valgrind.arg(format!("--callgrind-out-file={}", sandbox.path("profile").display()));
        valgrind.args([program, "dev", "--listen=127.0.0.1:0", "--web=off", "--metrics=off"]);
        let child = valgrind.stderr(Stdio::inherit()).spawn().expect("Valgrind must be installed");
        let mut server = Self { sandbox, child, dumps: 0, address: String::new() };
        let lines = BufReader::new(server.child.stdout.as_mut().unwrap()).lines();
        server.address = (lines.map(Result::unwrap))
            .find_map(|line| line.strip_prefix("Listening on ").map(str::to_owned))
            .expect("the server ended before it listened");
        server.tell("instrumentation on");
        server
    }

    pub(super) fn start_counting(&self) {
        self.tell("zero");
    }

    /// Keeps the profile under this name, in Cargo's folder for tests.
    pub(super) fn take_count(&mut self, name: &str) -> u64 {
        self.tell("dump");
        self.dumps += 1;
        let dump = self.sandbox.path(format!("profile.{}", self.dumps));
        let profile = fs::read_to_string(dump).unwrap();
        fs::write(kept_profile(name), &profile).unwrap();
        profile.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap().parse().unwrap()
    }

    /// Lets the client send what it has, and waits until every thread of the server sleeps. So each
    /// call costs one wake-up, however fast or busy the machine is.
    pub(super) async fn settle(&self) {
        let is_awake = |thread: PathBuf| {
            let stat = fs::read_to_string(thread.join("stat")).unwrap_or_default();
            stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with(['R', 'D']))
        };
        loop {
            tokio::time::sleep(Duration::from_millis(1)).await;
            let mut threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
            if !threads.any(|thread| is_awake(thread.unwrap().path())) {
                return;
            }
        }
    }

    fn tell(&self, command: &str) {
        let mut vgdb = self.sandbox.program("vgdb");
        vgdb.args([pipes(self.sandbox), format!("--pid={}", self.child.id())]);
        Ran::of(vgdb.args(command.split(' '))).expect(0, "");
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn pipes(sandbox: &Sandbox) -> String {
    format!("--vgdb-prefix={}", sandbox.path("vgdb").display())
}

fn kept_profile(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.callgrind"))
}
