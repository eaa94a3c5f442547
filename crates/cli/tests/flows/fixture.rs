//! Queue managers and runners that can be killed and started again.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    process::{Child, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, Instant},
};

use client::{Get, Message, Outgoing, Settings, blocking::Connection};
use mqi::{OpenOptions, consts::MQIA_CURRENT_Q_DEPTH};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::sandbox::{Dev, Ran, Sandbox};

/// For what is sure to come.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// A `quaymaster dev` in a sandbox's data root. It keeps its port across restarts.
pub(crate) struct Manager<'a> {
    pub(crate) name: &'static str,
    pub(crate) address: SocketAddr,
    sandbox: &'a Sandbox,
    dev: Dev,
}

/// A `quaymaster flows run`, which is killed when this is dropped. A test that fails prints its log.
pub(crate) struct Runner<'a> {
    sandbox: &'a Sandbox,
    file: String,
    variables: Vec<(String, String)>,
    child: Child,
}

impl<'a> Manager<'a> {
    pub(crate) fn start(sandbox: &'a Sandbox, name: &'static str) -> Self {
        sandbox.run(&format!("crtmqm -lf 256 {name}")).expect(0, "created");
        let address = free_address();
        let dev = sandbox.dev(&["--name", name, "--listen", &address.to_string()]);
        Self { name, address, sandbox, dev }
    }

    /// With `kill -9`.
    pub(crate) fn kill(&mut self) {
        self.dev.kill();
    }

    /// After it has ended.
    pub(crate) fn restart(&mut self) {
        self.dev = self.sandbox.dev(&["--name", self.name, "--listen", &self.address.to_string()]);
    }

    /// The table of an endpoint that connects as `app`, who may use the queues `DEV.**`, and that
    /// retries each second. More keys may follow it.
    pub(crate) fn client_endpoint(&self, name: &str) -> String {
        format!(
            "[endpoints.{name}]\nhost = '{}'\nchannel = 'DEV.APP.SVRCONN'\nretry_interval = 1\n\
             retry_attempts = 0\n",
            self.address
        )
    }

    /// The same for a local connection, as the administrator.
    pub(crate) fn local_endpoint(&self, name: &str) -> String {
        format!(
            "[endpoints.{name}]\nlocal = '{}'\nretry_interval = 1\nretry_attempts = 0\n",
            self.name
        )
    }

    /// As the administrator.
    pub(crate) fn connect(&self) -> Connection {
        let folder = self.sandbox.path("data/qmgrs").join(self.name);
        Settings::local(folder).application_name("tester").connect_blocking().unwrap()
    }

    /// Runs commands, one to a line, and returns what the last one printed.
    pub(crate) fn mqsc(&self, script: &str) -> String {
        let mut admin = self.connect();
        let outputs: Vec<_> = script.lines().map(|line| admin.mqsc(line.trim()).unwrap()).collect();
        admin.disconnect().unwrap();
        outputs.into_iter().last().unwrap()
    }

    pub(crate) fn send(&self, queue: &str, message: &Outgoing) -> mqi::Id {
        let mut connection = self.connect();
        let id = connection.send_to(queue, message).unwrap();
        connection.disconnect().unwrap();
        id
    }

    /// Puts persistent texts, in one unit of work.
    pub(crate) fn put(&self, queue: &str, texts: impl IntoIterator<Item: Into<String>>) {
        let mut connection = self.connect();
        let mut transaction = connection.transaction();
        for text in texts {
            transaction.send_to(queue, &Outgoing::text(text).persistent(true)).unwrap();
        }
        transaction.commit().unwrap();
        connection.disconnect().unwrap();
    }

    /// Waits for so many messages, and takes them.
    #[track_caller]
    pub(crate) fn take(&self, queue: &str, count: usize) -> Vec<Message> {
        let mut connection = self.connect();
        let queue = connection.open(queue, OpenOptions::INPUT_SHARED).unwrap();
        let messages = connection.messages(&queue, Get::within(PATIENCE)).take(count);
        let messages: Vec<_> = messages.map(Result::unwrap).collect();
        assert_eq!(messages.len(), count, "too few messages came to {}", queue.name());
        connection.disconnect().unwrap();
        messages
    }

    #[track_caller]
    pub(crate) fn take_texts(&self, queue: &str, count: usize) -> Vec<String> {
        self.take(queue, count).iter().map(|message| message.text().unwrap()).collect()
    }

    pub(crate) fn depth(&self, queue: &str) -> i32 {
        let mut connection = self.connect();
        let queue = connection.open(queue, OpenOptions::INQUIRE).unwrap();
        let depth = connection.inquire(&queue, &[MQIA_CURRENT_Q_DEPTH]).unwrap().integers[0];
        connection.disconnect().unwrap();
        depth
    }
}

impl<'a> Runner<'a> {
    /// Writes `text` to flows.toml, runs that, and waits until it takes commands.
    pub(crate) fn start(sandbox: &'a Sandbox, text: &str) -> Self {
        Self::start_with(sandbox, "flows.toml", text, &[])
    }

    pub(crate) fn start_with(
        sandbox: &'a Sandbox,
        file: &str,
        text: &str,
        variables: &[(&str, &str)],
    ) -> Self {
        sandbox.write(file, text);
        let variables: Vec<_> =
            variables.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        let child = spawn(sandbox, file, &variables);
        let mut runner = Self { sandbox, file: file.to_owned(), variables, child };
        runner.await_start();
        runner
    }

    /// With `kill -9`.
    pub(crate) fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Sends SIGTERM, and gives the exit code.
    pub(crate) fn terminate(&mut self) -> Option<i32> {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        self.child.wait().unwrap().code()
    }

    /// After it has ended.
    pub(crate) fn restart(&mut self) {
        self.child = spawn(self.sandbox, &self.file, &self.variables);
        self.await_start();
    }

    /// Runs `quaymaster flows VERB FILE REST`, given `"VERB REST"`.
    pub(crate) fn command(&self, words: &str) -> Ran {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        self.sandbox.run(format!("flows {verb} {} {rest}", self.file).trim_end())
    }

    pub(crate) fn status(&self) -> Value {
        self.command("status --json").expect(0, "").stdout.parse().unwrap()
    }

    /// Waits until a job, or else an endpoint, is in a state with `words` in its reason.
    #[track_caller]
    pub(crate) fn await_state(&self, name: &str, state: &str, words: &str) {
        eventually(|| {
            let report = self.report(name);
            report["state"] == state && report["reason"].as_str().unwrap_or("").contains(words)
        });
    }

    /// A counter or a gauge of a job, or else of an endpoint.
    pub(crate) fn count(&self, name: &str, counter: &str) -> i64 {
        self.report(name)["counts"][counter].as_i64().unwrap_or(0)
    }

    /// All that it has printed, in all of its lives.
    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.sandbox.path(format!("{}.log", self.file))).unwrap()
    }

    #[track_caller]
    pub(crate) fn await_log(&self, words: &str) {
        eventually(|| self.log().contains(words));
    }

    fn report(&self, name: &str) -> Value {
        let status = self.status();
        status["jobs"].get(name).unwrap_or(&status["endpoints"][name]).clone()
    }

    fn await_start(&mut self) {
        eventually(|| {
            assert!(self.child.try_wait().unwrap().is_none(), "the runner ended");
            self.command("status").code == Some(0)
        });
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("The runner of {} printed:\n{}", self.file, self.log());
        }
    }
}

fn spawn(sandbox: &Sandbox, file: &str, variables: &[(String, String)]) -> Child {
    let log = File::options().create(true).append(true).open(sandbox.path(format!("{file}.log")));
    let mut command = sandbox.command(&format!("flows run {file}"));
    command.envs(variables.iter().cloned()).stdout(Stdio::null()).stderr(log.unwrap());
    command.spawn().unwrap()
}

/// A loopback address that nothing listens on. Its port is below those that the system hands out,
/// so it stays free while its server is down.
pub(crate) fn free_address() -> SocketAddr {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let candidate = || {
        let offset = std::process::id() % 100 * 200 + TAKEN.fetch_add(1, Ordering::Relaxed);
        TcpListener::bind(("127.0.0.1", 10_000 + offset as u16))?.local_addr()
    };
    std::iter::repeat_with(candidate).take(1000).find_map(Result::ok).expect("no port is free")
}

#[track_caller]
pub(crate) fn eventually(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "it never came about");
        thread::sleep(Duration::from_millis(25));
    }
}
