//! A temporary data root, and ways to run the program in it.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread,
};

use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_quaymaster");

/// Ends its queue managers when it is dropped.
pub(crate) struct Sandbox(TempDir);

/// How a process ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// A running `quaymaster dev`, which is killed when this is dropped.
pub(crate) struct Dev {
    child: Child,
    pub(crate) address: SocketAddr,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With QM1 running in the background, and a queue Q on it.
    pub(crate) fn running() -> Self {
        let sandbox = Self::new();
        sandbox.run("crtmqm -lf 256 QM1").expect(0, "created");
        sandbox.run("strmqm QM1").expect(0, "started");
        sandbox.mqsc("DEFINE QLOCAL(Q)").expect(0, "AMQ8006I");
        sandbox
    }

    /// A path beside the data root, which is `data`. Commands run in this folder.
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a folder, in order.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("QUAYMASTER_DATA", self.path("data"));
        // Nothing of the developer's may lead a client to a real queue manager.
        for name in ["MQSERVER", "MQCCDTURL", "MQCHLLIB", "MQCHLTAB", "MQCLNTCF", "MQSAMP_USER_ID"]
        {
            command.env_remove(name);
        }
        command.env("HOME", self.0.path()).env("MQ_OVERRIDE_DATA_PATH", self.path("data"));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The program, with arguments that blanks separate.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(PROGRAM);
        command.args(arguments.split(' '));
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub(crate) fn feed(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        thread::scope(|scope| {
            // A command that fails early does not read its input.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    pub(crate) fn mqsc(&self, script: &str) -> Ran {
        self.feed("runmqsc -e", script)
    }

    /// Discards the start event and prevents the stop event, which would each be given a page.
    pub(crate) fn silence_events(&self) {
        let script = "ALTER QMGR STRSTPEV(DISABLED)\nCLEAR QLOCAL(SYSTEM.ADMIN.QMGR.EVENT)";
        self.mqsc(script).expect(0, "cleared");
    }

    pub(crate) fn server_process(&self) -> rustix::process::Pid {
        self.process_in("data/qmgrs/QM1")
    }

    /// The process that last wrote the error log of the queue manager with this folder.
    pub(crate) fn process_in(&self, folder: &str) -> rustix::process::Pid {
        let log = self.read(&format!("{folder}/errors/AMQERR01.json"));
        let last: serde_json::Value = log.lines().last().unwrap().parse().unwrap();
        rustix::process::Pid::from_raw(last["ibm_processId"].as_str().unwrap().parse().unwrap())
            .unwrap()
    }

    /// Starts `dev` on a free port, and waits until it listens.
    pub(crate) fn dev(&self, arguments: &[&str]) -> Dev {
        self.dev_with(arguments, &[])
    }

    pub(crate) fn dev_with(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Dev {
        let mut command = self.command("dev --listen 127.0.0.1:0");
        for flag in ["--web", "--metrics"].into_iter().filter(|flag| !arguments.contains(flag)) {
            command.args([flag, "off"]);
        }
        let child = command.args(arguments).envs(variables.iter().copied()).spawn().unwrap();
        let mut dev = Dev { child, address: ([127, 0, 0, 1], 0).into() };
        let stdout = BufReader::new(dev.child.stdout.as_mut().unwrap());
        let address = (stdout.lines().map(Result::unwrap))
            .find_map(|line| line.strip_prefix("Listening on ").map(str::to_owned));
        match address {
            Some(address) => dev.address = address.parse().unwrap(),
            None => panic!("dev did not start: {}", dev.kill()),
        }
        dev
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for line in self.run("dspmq").stdout.lines().filter(|line| !line.contains("(Ended")) {
            let name = line.split(['(', ')']).nth(1).unwrap_or_default();
            let flag = if line.contains("standby") { "-px" } else { "-p" };
            self.run(&format!("endmqm {flag} {name}"));
        }
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Checks the exit code, and that `text` was printed on either stream.
    #[track_caller]
    pub(crate) fn expect(self, code: i32, text: &str) -> Self {
        let printed = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(self.code == Some(code) && printed, "wanted {code} and {text:?}, got {self:#?}");
        self
    }

    /// Checks for success with exactly this standard output.
    #[track_caller]
    pub(crate) fn prints(self, stdout: &str) {
        assert_eq!(self.expect(0, "").stdout, stdout);
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Dev {
    /// Kills the process, and gives what it wrote on standard error.
    pub(crate) fn kill(&mut self) -> String {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        let mut stderr = String::new();
        self.child.stderr.as_mut().unwrap().read_to_string(&mut stderr).unwrap();
        stderr
    }

    /// Sends the signal of Ctrl-C, and gives the exit code.
    pub(crate) fn interrupt(&mut self) -> Option<i32> {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Dev {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A loopback port that is busy until the socket is dropped.
pub(crate) fn busy_port() -> (TcpListener, u16) {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}
