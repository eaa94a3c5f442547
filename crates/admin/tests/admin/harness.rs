//! A new queue manager in memory, driven as the command server drives it.

use std::collections::BTreeSet;

use admin::{Host, Reply, Request};
use engine::{ConnectionId, Engine, Identity, OpenRequest, PutRequest, Time, Tuning};
use mqi::{Descriptor, Name, OpenOptions, PutOptions, consts::MQIACH_PORT};
use objects::Object;

/// 2026-01-02 03:04:05 UTC.
const NOW: Time = Time(1_767_323_045_000);

/// Another program has this port.
const BUSY_PORT: i32 = 80;

pub(crate) struct QueueManager {
    engine: Engine,
    listeners: Listeners,
    application: Option<ConnectionId>,
}

#[derive(Default)]
struct Listeners(BTreeSet<String>);

impl Host for Listeners {
    fn start_listener(&mut self, listener: &Object) -> Result<(), String> {
        if listener.int(MQIACH_PORT) == BUSY_PORT {
            return Err("The port is busy.".into());
        }
        assert!(self.0.insert(listener.name.clone()));
        Ok(())
    }

    fn stop_listener(&mut self, name: &str) -> Result<(), String> {
        assert!(self.0.remove(name));
        Ok(())
    }

    fn is_listening(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}

impl QueueManager {
    pub(crate) fn new() -> Self {
        let mut engine = Engine::new(Tuning::default());
        for object in admin::default_objects("QM1") {
            engine.define(NOW, object, false).unwrap();
        }
        engine.start(NOW);
        Self { engine, listeners: Listeners::default(), application: None }
    }

    /// The encoded replies to any message.
    pub(crate) fn answer(&mut self, descriptor: &Descriptor, data: &[u8]) -> Vec<Vec<u8>> {
        let request = Request::decode(descriptor, data);
        request.execute(&mut self.engine, &mut self.listeners, NOW).encode()
    }

    /// The replies to an MQSC command.
    pub(crate) fn run(&mut self, command: &str) -> Vec<Reply> {
        let (descriptor, data) = admin::escape(command);
        let replies = self.answer(&descriptor, &data);
        replies.iter().map(|reply| Reply::decode(&descriptor, reply).unwrap()).collect()
    }

    /// Every definition, to show that a command changed nothing.
    pub(crate) fn definitions(&mut self) -> Vec<Reply> {
        ["DIS QMGR", "DIS Q(*) ALL", "DIS CHL(*) ALL", "DIS LSTR(*) ALL"]
            .into_iter()
            .flat_map(|command| self.run(command))
            .collect()
    }

    /// What an application does between commands.
    pub(crate) fn act(&mut self, action: &str) {
        let engine = &mut self.engine;
        let connect = || engine.connect(&Name::BLANK, Identity::default()).unwrap();
        let connection = *self.application.get_or_insert_with(connect);
        let output = |queue| OpenRequest::queue(queue, OpenOptions::OUTPUT);
        match action.split_once(' ') {
            Some(("open", queue)) => _ = engine.open(NOW, connection, &output(queue)).unwrap(),
            Some((verb @ ("put" | "put-uncommitted"), queue)) => {
                let mut descriptor = Descriptor::default();
                let request = PutRequest::new(
                    &mut descriptor,
                    if verb == "put" { PutOptions::empty() } else { PutOptions::SYNCPOINT },
                    "text".into(),
                );
                engine.put1(NOW, connection, &output(queue), request).unwrap();
            }
            None if action == "disconnect" => {
                engine.disconnect(NOW, connection);
                self.application = None;
            }
            _ => panic!("unknown action {action}"),
        }
    }
}
