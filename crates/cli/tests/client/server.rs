//! A `quaymaster dev`, and what the tests do with it again and again.

use std::{sync::mpsc, time::Duration};

use client::{Error, Event, Get, Queue, Settings, blocking::Connection};
use mqi::{OpenOptions, Reason};

use crate::sandbox::{Dev, Sandbox};

pub(crate) const CHANNEL: &str = "DEV.APP.SVRCONN";
pub(crate) const QUEUE: &str = "DEV.QUEUE.1";
/// For what is sure to come.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Server {
    pub(crate) dev: Dev,
    pub(crate) sandbox: Sandbox,
    name: &'static str,
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::named("QM1")
    }

    pub(crate) fn named(name: &'static str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("crtmqm -lf 256 {name}")).expect(0, "created");
        Self { dev: sandbox.dev(&["--name", name]), sandbox, name }
    }

    /// After it has ended. It listens on another port.
    pub(crate) fn restart(&mut self) {
        self.dev = self.sandbox.dev(&["--name", self.name]);
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::hosts(self.dev.address.to_string()).channel(CHANNEL)
    }

    pub(crate) fn local(&self) -> Settings {
        Settings::local(self.sandbox.path("data/qmgrs").join(self.name))
    }

    pub(crate) fn connect(&self) -> Connection {
        self.settings().connect_blocking().unwrap()
    }

    /// Runs commands, one to a line, and returns what the last one printed.
    pub(crate) fn mqsc(&self, script: &str) -> String {
        let mut admin = self.local().connect_blocking().unwrap();
        let outputs = script.lines().map(|line| admin.mqsc(line).unwrap());
        let last = outputs.collect::<Vec<_>>().pop().unwrap();
        admin.disconnect().unwrap();
        last
    }

    /// Repeats a command until it prints `text`.
    pub(crate) fn await_output(&self, command: &str, text: &str) {
        let mut admin = self.local().connect_blocking().unwrap();
        eventually(|| {
            admin.mqsc(command).unwrap_or_else(|error| error.explanation()).contains(text)
        });
    }
}

pub(crate) fn open(connection: &mut Connection, queue: &str) -> Queue {
    let options = OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED | OpenOptions::BROWSE;
    connection.open(queue, options).unwrap()
}

/// Empties a queue.
pub(crate) fn texts(connection: &mut Connection, queue: &Queue) -> Vec<String> {
    connection.messages(queue, Get::default()).map(|got| got.unwrap().text().unwrap()).collect()
}

#[track_caller]
pub(crate) fn fails<T: std::fmt::Debug>(
    outcome: Result<T, Error>,
    reason: Reason,
    words: &str,
) -> Error {
    let error = outcome.unwrap_err();
    assert!(
        error.reason() == reason && error.explanation().contains(words),
        "{}",
        error.explanation()
    );
    error
}

#[track_caller]
pub(crate) fn eventually(mut is_so: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) struct Events(mpsc::Receiver<Event>);

impl Events {
    pub(crate) fn of(settings: Settings) -> (Settings, Self) {
        let (sender, events) = mpsc::channel();
        (settings.on_event(move |event| _ = sender.send(event.clone())), Self(events))
    }

    /// Passes over events until one is `wanted`.
    #[track_caller]
    pub(crate) fn await_one(&self, wanted: impl Fn(&Event) -> bool) -> Event {
        std::iter::from_fn(|| self.0.recv_timeout(PATIENCE).ok())
            .find(wanted)
            .expect("no such event")
    }

    #[track_caller]
    pub(crate) fn await_reconnection(&self) {
        let last =
            self.await_one(|event| matches!(event, Event::Reconnected { .. } | Event::Lost(_)));
        assert!(matches!(last, Event::Reconnected { .. }), "{last:?}");
    }

    pub(crate) fn so_far(&self) -> Vec<Event> {
        self.0.try_iter().collect()
    }
}
