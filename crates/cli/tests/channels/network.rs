//! Queue managers that share a data root, and the channels between them.

use std::{
    fs::{self, File},
    net::SocketAddr,
    process::Child,
    thread,
    time::{Duration, Instant},
};

use client::{Get, Message, Outgoing, Settings, blocking::Connection};
use mqi::{GetOptions, OpenOptions};

use crate::{link::Link, sandbox::Sandbox};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// A `quaymaster dev` with a queue Q, that admits every channel whose name begins with `TO.`.
pub(crate) struct Node<'a> {
    sandbox: &'a Sandbox,
    pub(crate) name: &'static str,
    process: Option<Child>,
    pub(crate) address: SocketAddr,
    /// Leads here, whatever port it has now.
    pub(crate) link: Link,
}

#[track_caller]
pub(crate) fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(started.elapsed() < PATIENCE, "gave up waiting: {seen}"),
        }
        thread::sleep(Duration::from_millis(15));
    }
}

/// A and B, with a channel TO.B that is not started, and on A a remote queue R for B's Q.
pub(crate) fn pair<'a>(sandbox: &'a Sandbox, sender: &str, receiver: &str) -> (Node<'a>, Node<'a>) {
    let (a, b) = (Node::new(sandbox, "A"), Node::new(sandbox, "B"));
    a.join(&b, sender, receiver);
    a.mqsc("DEFINE QREMOTE(R) RNAME(Q) RQMNAME(B)");
    (a, b)
}

impl<'a> Node<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox, name: &'static str) -> Self {
        sandbox.run(&format!("crtmqm -lf 1024 {name}")).expect(0, "created");
        let address = ([127, 0, 0, 1], 0).into();
        let mut node = Self { sandbox, name, process: None, address, link: Link::new() };
        node.start();
        node.mqsc("DEFINE QLOCAL(Q) MAXDEPTH(999999999); SET CHLAUTH('TO.*') TYPE(ADDRESSMAP) ADDRESS('127.0.0.1') USERSRC(CHANNEL)");
        node
    }

    pub(crate) fn start(&mut self) {
        let console = self.sandbox.path(format!("{}.out", self.name));
        let mut command = self.sandbox.command(&format!(
            "dev --listen 127.0.0.1:0 --web off --metrics off --name {}",
            self.name
        ));
        let output = File::create(&console).unwrap();
        self.process =
            Some(command.stderr(output.try_clone().unwrap()).stdout(output).spawn().unwrap());
        self.address = eventually(|| {
            let printed = fs::read_to_string(&console).unwrap();
            let line = printed
                .split_inclusive('\n')
                .find_map(|line| line.strip_prefix("Listening on ")?.strip_suffix('\n'));
            line.and_then(|address| address.parse().ok()).ok_or(printed.clone())
        });
        self.mend_link();
    }

    pub(crate) fn mend_link(&self) {
        self.link.plan().target = Some(self.address);
    }

    /// As `kill -9` does.
    pub(crate) fn kill(&mut self) {
        self.link.plan().target = None;
        if let Some(mut process) = self.process.take() {
            let had_ended = process.try_wait().unwrap();
            _ = (process.kill(), process.wait());
            assert!(
                had_ended.is_none() || thread::panicking(),
                "{} had died:\n{}",
                self.name,
                self.log()
            );
        }
    }

    /// Waits for the process to end by itself.
    pub(crate) fn await_end(&mut self) {
        let mut process = self.process.take().unwrap();
        eventually(|| process.try_wait().unwrap().ok_or_else(|| self.log()));
    }

    /// Defines a transmission queue and a channel to `other`, with more attributes for each end.
    pub(crate) fn join(&self, other: &Self, sender: &str, receiver: &str) {
        let (name, address) = (other.name, other.link.address());
        other.mqsc(&format!("DEFINE CHANNEL(TO.{name}) CHLTYPE(RCVR) {receiver} REPLACE"));
        self.mqsc(&format!(
            "DEFINE QLOCAL({name}) USAGE(XMITQ) MAXDEPTH(999999999); \
             DEFINE CHANNEL(TO.{name}) CHLTYPE(SDR) CONNAME('{address}') XMITQ({name}) SHORTTMR(1) SHORTRTY(999) {sender}"
        ));
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::local(self.sandbox.path(format!("data/qmgrs/{}", self.name)))
    }

    pub(crate) fn connect(&self) -> Connection {
        self.settings().connect_blocking().unwrap()
    }

    /// Runs commands that semicolons separate, and returns what the last printed.
    #[track_caller]
    pub(crate) fn mqsc(&self, commands: &str) -> String {
        let mut connection = self.connect();
        let printed = commands
            .split("; ")
            .map(|command| connection.mqsc(command))
            .collect::<Result<Vec<_>, _>>();
        connection.disconnect().unwrap();
        printed.unwrap().pop().unwrap()
    }

    /// What a command prints, whether or not it succeeds.
    pub(crate) fn answer(&self, command: &str) -> String {
        self.sandbox.feed(&format!("runmqsc -e {}", self.name), command).stdout
    }

    /// Waits until a DISPLAY shows all of the words in `wanted`.
    #[track_caller]
    pub(crate) fn shows(&self, command: &str, wanted: &str) {
        let mut connection = self.connect();
        eventually(|| {
            let shown = connection.mqsc(command).unwrap_or_else(|error| error.to_string());
            let is_there = wanted.split(' ').all(|word| shown.contains(word));
            if is_there { Ok(()) } else { Err(format!("{wanted} in {shown}\n{}", self.log())) }
        });
        connection.disconnect().unwrap();
    }

    #[track_caller]
    pub(crate) fn channel_shows(&self, channel: &str, wanted: &str) {
        self.shows(&format!("DISPLAY CHSTATUS({channel}) ALL"), wanted);
    }

    #[track_caller]
    pub(crate) fn has_depth(&self, queue: &str, depth: usize) {
        self.shows(
            &format!("DISPLAY QSTATUS({queue}) UNCOM"),
            &format!("CURDEPTH({depth}) UNCOM(NO)"),
        );
    }

    /// Puts a persistent message for each word, in one transaction.
    pub(crate) fn put(&self, queue: &str, words: &str) {
        let mut connection = self.connect();
        let queue = connection.open(queue, OpenOptions::OUTPUT).unwrap();
        let mut transaction = connection.transaction();
        for word in words.split(' ') {
            transaction.send(&queue, &Outgoing::text(word).persistent(true)).unwrap();
        }
        transaction.commit().unwrap();
        connection.disconnect().unwrap();
    }

    #[track_caller]
    pub(crate) fn get(&self, queue: &str) -> Message {
        let mut connection = self.connect();
        let queue = connection.open(queue, OpenOptions::INPUT_SHARED).unwrap();
        let got =
            connection.get(&queue, &Get::within(PATIENCE).with(GetOptions::NO_SYNCPOINT)).unwrap();
        connection.disconnect().unwrap();
        got.unwrap_or_else(|| panic!("no message came:\n{}", self.log()))
    }

    /// Checks that these are the next messages on Q.
    #[track_caller]
    pub(crate) fn receives(&self, words: &str) {
        let got: Vec<_> = words.split(' ').map(|_| self.get("Q").text().unwrap()).collect();
        assert_eq!(got.join(" "), words);
    }

    pub(crate) fn log(&self) -> String {
        self.sandbox.read(&format!("data/qmgrs/{}/errors/AMQERR01.LOG", self.name))
    }

    /// Waits for a line in the error log, and returns it.
    #[track_caller]
    pub(crate) fn logs(&self, wanted: &str) -> String {
        eventually(|| {
            let log = self.log();
            log.lines()
                .rfind(|line| line.contains(wanted))
                .map(str::to_owned)
                .ok_or(format!("{wanted} in {log}"))
        })
    }
}

impl Drop for Node<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
