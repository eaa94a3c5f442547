//! Every feature at once, at random. No sequence of calls may panic or fail to replay, and
//! checkpoints and paging must never change what an application sees.

use engine::*;
use mqi::{GetOptions as G, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::{Kind, Namespace, Object, extensions::*};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::{rig::*, steps::*};

const QUEUES: [&str; 5] = ["Q", "RESTING", "REPLY", "COPY", "DLQ"];
const APPS: usize = 3;

#[derive(Clone, Debug)]
enum Step {
    Put { handle: usize, descriptor: Box<Descriptor>, options: P, delay_ms: u64, bytes: usize },
    Get { handle: usize, options: G },
    Subscribe { name: &'static str, options: S },
    Close { handle: usize, options: CloseOptions },
    EndUnit { commit: bool },
    StartBranch(u8),
    Prepare(u8),
    EndBranch { number: u8, commit: bool },
    Resolve { commit: bool },
    Reconnect,
    Pass(u64),
    Sweep,
    Checkpoint,
    Restart,
}

fn put() -> impl Strategy<Value = Step> {
    let descriptor = (
        select(&[MQPER_PERSISTENT, MQPER_PERSISTENT, MQPER_NOT_PERSISTENT][..]),
        select(&[0, MQRO_COA | MQRO_COD_WITH_FULL_DATA, MQRO_EXCEPTION][..]),
        select(&[0, 0, MQMF_SEGMENTATION_ALLOWED, MQMF_MSG_IN_GROUP, MQMF_LAST_MSG_IN_GROUP][..]),
        select(&[MQEI_UNLIMITED, MQEI_UNLIMITED, 3][..]),
        0..2,
    )
        .prop_map(|(persistence, report, msg_flags, expiry, priority)| {
            Box::new(Descriptor { persistence, msg_flags, expiry, priority, ..asking(report) })
        });
    let options = any::<i32>()
        .prop_map(|bits| P::from_bits_retain(bits) & (P::SYNCPOINT | P::RETAIN | P::LOGICAL_ORDER));
    (0..4usize, descriptor, options, select(&[0, 0, 0, 150][..]), select(&[5, 5, 2500][..]))
        .prop_map(|(handle, descriptor, options, delay_ms, bytes)| Step::Put {
            handle,
            descriptor,
            options,
            delay_ms,
            bytes,
        })
}

fn step() -> impl Strategy<Value = Step> {
    let manners =
        vec![G::SYNCPOINT, G::SYNCPOINT, G::empty(), G::BROWSE_NEXT, G::BROWSE_FIRST | G::LOCK];
    let orders =
        vec![G::empty(), G::empty(), G::COMPLETE_MSG, G::LOGICAL_ORDER, G::ALL_MSGS_AVAILABLE];
    prop_oneof![
        12 => put(),
        12 => (0..7usize, select(manners), select(orders))
            .prop_map(|(handle, manner, order)| Step::Get { handle, options: manner | order }),
        2 => (select(&["A", "B"][..]), select(vec![MANAGED, DURABLE]))
            .prop_map(|(name, options)| Step::Subscribe { name, options }),
        1 => (3..8usize, select(vec![CloseOptions::empty(), CloseOptions::REMOVE_SUB]))
            .prop_map(|(handle, options)| Step::Close { handle, options }),
        5 => any::<bool>().prop_map(|commit| Step::EndUnit { commit }),
        2 => (0..2u8).prop_map(Step::StartBranch),
        2 => (0..2u8).prop_map(Step::Prepare),
        1 => (0..2u8, any::<bool>()).prop_map(|(number, commit)| Step::EndBranch { number, commit }),
        1 => any::<bool>().prop_map(|commit| Step::Resolve { commit }),
        1 => Just(Step::Reconnect),
        2 => (0..200u64).prop_map(Step::Pass),
        1 => Just(Step::Sweep),
        5 => Just(Step::Checkpoint),
        1 => Just(Step::Restart),
    ]
}

/// A connection and its handles.
struct Client(ConnectionId, Vec<App>);

impl Client {
    fn connect(rig: &mut Rig) -> Self {
        let connection = rig.connect();
        let mut handles = vec![rig.publisher_on(connection, "a")];
        let queues = ["Q", "RESTING", "TEMPORARY"];
        handles.extend(queues.map(|name| rig.open_on(connection, name, EVERYTHING).unwrap()));
        Self(connection, handles)
    }

    /// Takes a step, and tells what the application saw.
    fn take(&mut self, rig: &mut Rig, step: &Step, serial: usize) -> String {
        let (connection, now) = (self.0, rig.now);
        let app = |handle: usize| self.1[handle % self.1.len()];
        let seen: Box<dyn std::fmt::Debug> = match *step {
            Step::Put { handle, ref descriptor, options, delay_ms, bytes } => {
                let (mut descriptor, data) =
                    (descriptor.clone(), format!("{serial:bytes$}").into());
                let request =
                    PutRequest { delay_ms, ..PutRequest::new(&mut descriptor, options, data) };
                Box::new(
                    rig.engine
                        .put(now, connection, app(handle).hobj, request)
                        .map(|sent| sent.warning),
                )
            }
            Step::Get { handle, options } => Box::new(rig.take(app(handle), options).map(|got| {
                let (descriptor, data) = got.content();
                (got.warning, summary(descriptor, data))
            })),
            Step::Subscribe { name, options } => {
                let made = rig.subscribe_on(connection, &named(name, options, "#"));
                Box::new(made.map(|made| self.1.extend([made.queue, made.subscription])))
            }
            Step::Close { handle, options } => Box::new(rig.close(app(handle), options)),
            Step::EndUnit { commit: true } => Box::new(rig.engine.commit(now, connection)),
            Step::EndUnit { commit: false } => Box::new(rig.engine.backout(now, connection)),
            Step::StartBranch(number) => {
                rig.engine.xa_open(connection, true).unwrap();
                let started = rig.engine.xa_start(connection, &xid(number), XaStart::New);
                Box::new((started, rig.engine.xa_open(connection, false)))
            }
            Step::Prepare(number) => Box::new([
                rig.engine.xa_end(connection, &xid(number), XaEnd::Success),
                rig.engine.xa_prepare(now, connection, &xid(number)),
                rig.engine.xa_open(connection, false),
            ]),
            Step::EndBranch { number, commit } => Box::new(match commit {
                true => rig.engine.xa_commit(now, connection, &xid(number), false),
                false => rig.engine.xa_rollback(now, connection, &xid(number)),
            }),
            Step::Resolve { commit } => Box::new(rig.engine.in_doubt().first().map(|branch| {
                (rig.engine.resolve_in_doubt(now, branch.number, commit))
                    .or_else(|_| rig.engine.forget_in_doubt(branch.number))
            })),
            Step::Reconnect => {
                rig.engine.abandon(now, connection);
                *self = Self::connect(rig);
                Box::new(())
            }
            Step::Pass(_) | Step::Sweep | Step::Checkpoint | Step::Restart => Box::new(()),
        };
        format!("{serial}: {seen:?}")
    }
}

fn summary(descriptor: Descriptor, data: bytes::Bytes) -> String {
    let Descriptor { feedback, backout_count, .. } = descriptor;
    let text = body(descriptor, data);
    let serial = text.rsplit(' ').next().filter(|serial| serial.parse::<usize>().is_ok());
    format!("{serial:?} {feedback} {backout_count}")
}

fn transcript(steps: &[(usize, Step)], checkpoints: bool) -> Vec<String> {
    let mut rig = Rig::furnished([
        (local("Q").with(MQIA_MAX_MSG_LENGTH, 1000).with(MQCA_STREAM_QUEUE_NAME, "COPY"))
            .with(MQIA_BACKOUT_THRESHOLD, 2)
            .with(BACKOUT_MOVE, 1),
        local("RESTING").with(BACKOUT_DELAY, 100),
        local("REPLY"),
        local("COPY"),
        Object::new(Kind::Subscription, "ADMIN")
            .with(MQCA_TOPIC_STRING, "+")
            .with(MQCACF_DESTINATION, "Q"),
    ]);
    rig.use_dead_letter_queue();
    let connect = |rig: &mut Rig| [(); APPS].map(|()| Client::connect(rig));
    let (mut clients, mut lines) = (connect(&mut rig), Vec::new());
    for (serial, (client, step)) in steps.iter().enumerate() {
        match *step {
            Step::Pass(ms) => rig.pass(ms),
            Step::Sweep => rig.sweep(),
            Step::Checkpoint if checkpoints => rig.step_checkpoint(),
            Step::Checkpoint => {}
            Step::Restart => {
                rig.crash(Lsn(u64::MAX));
                clients = connect(&mut rig);
            }
            _ => lines.push(clients[*client].take(&mut rig, step, serial)),
        }
        rig.pass(0);
    }
    rig.crash(Lsn(u64::MAX));
    rig.pass(60_000);
    let managed = rig.names(Namespace::Queue, "SYSTEM.MANAGED.");
    for name in QUEUES.into_iter().chain([RETAINED_QUEUE]).chain(managed.iter().map(String::as_str))
    {
        let mut left: Vec<_> =
            rig.take_all(name).into_iter().map(|(got, data)| summary(got, data)).collect();
        left.sort();
        lines.push(format!("{name:.22}: {left:?}, and {} held", rig.depth(name)));
    }
    lines
}

/// The same cases at every run, unless `PROPTEST_RNG_SEED` asks for others.
fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        (config.rng_seed, config.cases) = (RngSeed::Fixed(1414), 64);
    }
    config
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn checkpoints_change_nothing_that_is_seen(
        steps in prop::collection::vec((0..APPS, step()), 1..300),
    ) {
        for (with, without) in transcript(&steps, true).iter().zip(&transcript(&steps, false)) {
            prop_assert_eq!(with, without);
        }
    }
}
