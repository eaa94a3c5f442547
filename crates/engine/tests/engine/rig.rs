//! An engine with the log, pages and clock that a server would give it.

use std::{collections::BTreeMap, convert::Infallible};

use bytes::Bytes;
use engine::*;
use mqi::{consts::*, properties::View, *};
use objects::{Kind, Namespace, Object, Value};

/// Two or three messages to a page, and room for two pages, so that paging happens constantly.
const TUNING: Tuning =
    Tuning { page_bytes: 1100, cache_bytes: 2200, unpaged_bytes: 1 << 20, block_entries: 4 };

const NEEDS_MAX: usize = 10_000;

pub(crate) const EVERYTHING: OpenOptions = OpenOptions::INPUT_SHARED
    .union(OpenOptions::BROWSE)
    .union(OpenOptions::OUTPUT)
    .union(OpenOptions::INQUIRE)
    .union(OpenOptions::SET);

pub(crate) struct Rig {
    pub(crate) engine: Engine,
    pub(crate) now: Time,
    pub(crate) pages_read: usize,
    /// For the ids of the next run.
    pub(crate) seed: u32,
    state: Vec<u8>,
    pages: Pages,
    /// The records since the last complete checkpoint.
    log: Vec<Vec<u8>>,
    /// A checkpoint in progress, and the length of the log when it began.
    writing: Option<(Snapshot, usize)>,
}

#[derive(Default)]
struct Pages(BTreeMap<PageId, Bytes>);

impl PageStore for Pages {
    type Error = Infallible;

    fn write(&mut self, _: QueueId, id: PageId, bytes: &[u8]) -> Result<(), Infallible> {
        self.0.insert(id, Bytes::copy_from_slice(bytes));
        Ok(())
    }

    fn read(&mut self, id: PageId) -> Option<Bytes> {
        Some(self.0[&id].clone())
    }
}

/// What a restart has to go on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recovery {
    Log,
    Checkpoint,
    /// The log, because the last checkpoint was never completed.
    HalfCheckpoint,
}

/// Runs a test once for each [`Recovery`].
pub(crate) fn for_each_recovery(test: impl Fn(Recovery)) {
    for recovery in [Recovery::Log, Recovery::Checkpoint, Recovery::HalfCheckpoint] {
        println!("recovering from: {recovery:?}");
        test(recovery);
    }
}

/// An open queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct App {
    pub(crate) connection: ConnectionId,
    pub(crate) hobj: Hobj,
}

pub(crate) fn local(name: &str) -> Object {
    Object::new(Kind::LocalQueue, name)
}

pub(crate) fn alias(name: &str, target: &str) -> Object {
    Object::new(Kind::AliasQueue, name).with(MQCA_BASE_OBJECT_NAME, target)
}

pub(crate) fn queue_manager() -> Object {
    Object::new(Kind::QueueManager, "QM1")
}

pub(crate) fn persistent() -> Descriptor {
    Descriptor { persistence: MQPER_PERSISTENT, ..Descriptor::default() }
}

pub(crate) fn id(number: u8) -> Id {
    Id([number; 24])
}

pub(crate) fn by_correl_id(options: GetOptions, correl_id: Id) -> GetRequest {
    GetRequest {
        criteria: Criteria { correl_id, ..Criteria::default() },
        ..GetRequest::new(options)
    }
}

pub(crate) fn delivery(result: Result<Got, Reason>) -> Result<Delivery, Reason> {
    match result? {
        Got::Message(delivery) => Ok(delivery),
        other => panic!("expected a message, not {other:?}"),
    }
}

pub(crate) fn text(result: Result<Got, Reason>) -> Result<String, Reason> {
    let (descriptor, data) = delivery(result)?.content();
    Ok(body(descriptor, data))
}

/// A message's text, without its properties.
pub(crate) fn body(mut descriptor: Descriptor, data: Bytes) -> String {
    let view = View::new(GetOptions::NO_PROPERTIES, MQPROP_COMPATIBILITY);
    String::from_utf8_lossy(&view.apply(&mut descriptor, data)).into_owned()
}

impl Rig {
    pub(crate) fn new(objects: impl IntoIterator<Item = Object>) -> Self {
        Self::of(queue_manager(), objects)
    }

    pub(crate) fn of(queue_manager: Object, objects: impl IntoIterator<Item = Object>) -> Self {
        let (mut engine, now) = (Engine::new(TUNING), Time(1_800_000_000_000));
        for object in [queue_manager].into_iter().chain(objects) {
            engine.define(now, object, false).unwrap();
        }
        let state = engine.snapshot().state();
        let (pages, log) = Default::default();
        let mut rig =
            Self { engine, now, pages_read: 0, seed: 0, state, pages, log, writing: None };
        rig.crash(Lsn(0));
        rig
    }

    pub(crate) fn connect(&mut self) -> ConnectionId {
        self.connect_as("app")
    }

    pub(crate) fn connect_as(&mut self, user: &str) -> ConnectionId {
        let identity = Identity {
            principal: engine::Principal {
                user: user.into(),
                groups: vec![engine::ADMINISTRATOR.into()],
            },
            application: "tests".into(),
            ..Identity::default()
        };
        self.engine.connect(self.now, &Name::BLANK, identity).unwrap()
    }

    pub(crate) fn open_on(
        &mut self,
        connection: ConnectionId,
        name: &str,
        options: OpenOptions,
    ) -> Result<App, Reason> {
        let opened = self.engine.open(self.now, connection, &OpenRequest::queue(name, options))?;
        Ok(App { connection, hobj: opened.hobj })
    }

    /// Opens a queue for everything, on a new connection.
    pub(crate) fn app(&mut self, name: &str) -> App {
        let connection = self.connect();
        self.open_on(connection, name, EVERYTHING).unwrap()
    }

    pub(crate) fn put_with(
        &mut self,
        app: App,
        descriptor: &mut Descriptor,
        options: PutOptions,
        text: &str,
    ) -> Result<Sent, Reason> {
        let data = Bytes::copy_from_slice(text.as_bytes());
        let request = PutRequest::new(descriptor, options, data);
        self.engine.put(self.now, app.connection, app.hobj, request)
    }

    pub(crate) fn put(&mut self, app: App, mut descriptor: Descriptor, text: &str) {
        self.put_with(app, &mut descriptor, PutOptions::empty(), text).unwrap();
    }

    /// Repeats a get until it needs nothing.
    pub(crate) fn request(&mut self, app: App, request: &GetRequest) -> Result<Got, Reason> {
        for _ in 0..NEEDS_MAX {
            match self.engine.get(self.now, app.connection, app.hobj, request)? {
                Got::Need(need) => self.meet(need),
                got => return Ok(got),
            }
        }
        panic!("the get makes no progress");
    }

    pub(crate) fn get(&mut self, app: App, options: GetOptions) -> Result<String, Reason> {
        text(self.request(app, &GetRequest::new(options)))
    }

    pub(crate) fn drain(&mut self, app: App) -> Vec<String> {
        std::iter::from_fn(|| self.get(app, GetOptions::empty()).ok()).collect()
    }

    pub(crate) fn meet(&mut self, need: Need) {
        let read = |page| {
            self.pages_read += 1;
            Ok::<_, Corrupt>(Some(self.pages.0[&page].clone()))
        };
        self.engine.supply(need.meet(read).unwrap());
    }

    pub(crate) fn wakeups(&mut self) -> Vec<Wakeup> {
        self.engine.take_wakeups().collect()
    }

    /// Lets time pass, and the engine's timers ring.
    pub(crate) fn pass(&mut self, ms: u64) {
        self.now.0 += ms;
        while self.engine.next_timer() <= self.now {
            if let Some(stalled) = self.engine.tick(self.now) {
                self.meet(Need::Page(stalled.page));
                self.engine.resume(stalled);
            }
        }
    }

    pub(crate) fn sweep(&mut self) {
        for queue in self.engine.queues_to_sweep(self.now) {
            loop {
                match self.engine.sweep(self.now, queue) {
                    Sweep::Done => break,
                    Sweep::More => {}
                    Sweep::Need(page) => self.meet(Need::Page(page)),
                }
            }
        }
    }

    pub(crate) fn depth(&self, name: &str) -> usize {
        let queue = self.engine.object(Namespace::Queue, name).unwrap();
        match self.engine.attribute(queue, MQIA_CURRENT_Q_DEPTH) {
            Some(Value::Int(depth)) => depth as usize,
            other => panic!("{name} has the depth {other:?}"),
        }
    }

    pub(crate) fn log_bytes(&self) -> usize {
        self.log.iter().map(Vec::len).sum()
    }

    pub(crate) fn page_bytes(&self) -> usize {
        self.pages.0.values().map(Bytes::len).sum()
    }

    pub(crate) fn live_pages(&self) -> usize {
        self.pages.0.len()
    }

    /// Begins a checkpoint, or completes the one in progress.
    pub(crate) fn step_checkpoint(&mut self) {
        let Some((mut snapshot, cut)) = self.writing.take() else {
            self.write_log(Lsn(u64::MAX));
            self.writing = Some((self.engine.snapshot(), self.log.len()));
            return;
        };
        let Ok(()) = snapshot.write(&mut self.pages);
        let live = snapshot.live_pages();
        self.pages.0.retain(|page, _| live.contains(page));
        self.state = snapshot.state();
        self.log.drain(..cut);
        self.engine.snapshot_written(&snapshot);
    }

    pub(crate) fn checkpoint(&mut self) {
        self.step_checkpoint();
        self.step_checkpoint();
    }

    /// Loses every record after `durable` that is not yet written, and restarts.
    pub(crate) fn crash(&mut self, durable: Lsn) {
        self.write_log(durable);
        (self.engine, self.writing) = (Engine::new(TUNING), None);
        self.engine.restore(&self.state).unwrap();
        for record in &self.log {
            self.engine.replay(Record::decode(record).unwrap()).unwrap();
        }
        self.engine.seed_ids(self.seed);
        self.engine.start(self.now);
        while let Some(page) = self.engine.retained_page_needed() {
            self.meet(Need::Page(page));
        }
        self.write_log(Lsn(u64::MAX));
    }

    pub(crate) fn restart(&mut self) {
        self.crash(self.engine.forced());
    }

    pub(crate) fn restart_from(&mut self, recovery: Recovery) {
        match recovery {
            Recovery::Log => {}
            Recovery::Checkpoint => self.checkpoint(),
            Recovery::HalfCheckpoint => self.step_checkpoint(),
        }
        self.restart();
    }

    pub(crate) fn write_log(&mut self, through: Lsn) {
        let mut records = Vec::new();
        let last = self.engine.take_records(&mut records);
        let numbers = (last.0 + 1 - records.len() as u64..).map(Lsn);
        for (_, record) in numbers.zip(records).filter(|&(lsn, _)| lsn <= through) {
            let mut bytes = Vec::new();
            record.encode(&mut bytes).unwrap();
            self.log.push(bytes);
        }
    }
}
