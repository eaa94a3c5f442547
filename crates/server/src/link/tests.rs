//! A socket's deadlines, on a clock that the test moves on.

use std::{os::unix::net, path::Path, pin::pin, sync::Arc, time::Duration};

use client::{Connection, Get, Queue, Settings};
use engine::Identity;
use mqi::{Descriptor, OpenOptions, PutOptions};
use store::{Layout, LogSettings};
use tokio::{
    io::{copy_bidirectional, duplex},
    net::UnixStream,
    runtime::Handle,
    time::{self, sleep},
};

use super::{Caller, serve};
use crate::{
    Config,
    error_log::ErrorLog,
    hub::{self, Hub},
    reactor::Reactor,
    storage::{self, Recovered, Writer},
};

const MOMENT: Duration = Duration::from_millis(50);

/// A queue manager whose sockets are served on the test's own thread.
fn start(folder: &Path) -> (Reactor, Writer) {
    let layout = Layout { data_dir: folder.join("data"), log_dir: folder.join("log") };
    let config = Config::new("QM1", layout, LogSettings::default());
    crate::create(&config, admin::default_objects("QM1")).unwrap();
    let log = ErrorLog::open("QM1", &config.layout.data_dir, &config.diagnostics, false).unwrap();
    let Recovered { mut engine, pages, storage, .. } = storage::recover(&config, &log).unwrap();
    engine.start(hub::now());
    let hub = Arc::new(Hub::new(engine, pages, None, log, &config).unwrap());
    let (writer, gatekeeper) = (Writer::start(&hub, storage).unwrap(), hub.durability.gatekeeper());
    tokio::spawn(Arc::clone(&gatekeeper).run());
    (Reactor { hub, runtime: Handle::current(), gatekeeper }, writer)
}

/// The opening of a queue, and the network that it needs, which carries bytes only while it is polled.
fn connect(
    reactor: &Reactor,
) -> (impl Future<Output = (Connection, Queue)> + use<>, impl Future<Output = ()> + use<>) {
    let ((near, far), (served, mut carried)) = (net::UnixStream::pair().unwrap(), duplex(4096));
    tokio::spawn(serve(served, Caller::guest(Identity::privileged()), reactor.clone()));
    far.set_nonblocking(true).unwrap();
    let mut far = UnixStream::from_std(far).unwrap();
    let opening = async {
        let mut connection = Settings::local_socket(Path::new(""), near).connect().await.unwrap();
        let options = OpenOptions::INPUT_SHARED | OpenOptions::OUTPUT;
        let queue = connection.open("SYSTEM.DEFAULT.LOCAL.QUEUE", options).await.unwrap();
        (connection, queue)
    };
    (opening, async move { _ = copy_bidirectional(&mut far, &mut carried).await })
}

async fn skip(seconds: u64) {
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
    sleep(MOMENT).await;
}

#[tokio::test]
async fn a_consumer_that_has_long_been_silent_may_still_pause_over_a_large_message() {
    let folder = tempfile::tempdir().unwrap();
    let (reactor, _writer) = start(folder.path());
    let (opening, network) = connect(&reactor);
    tokio::spawn(network);
    let (mut producer, output) = opening.await;
    let (opening, network) = connect(&reactor);
    let mut network = pin!(network);
    let (mut consumer, input) = tokio::select! {
        opened = opening => opened,
        () = &mut network => panic!("the socket was closed"),
    };
    let patiently = Get::within(Duration::from_secs(3600));
    let mut get = pin!(consumer.get(&input, &patiently));
    _ = time::timeout(MOMENT, async { tokio::join!(&mut get, &mut network) }).await;

    skip(300).await;
    let (descriptor, data) = (&mut Descriptor::default(), vec![7; 1 << 20].into());
    producer.put(&output, descriptor, PutOptions::empty(), data).await.unwrap();
    for _ in 0..3 {
        skip(10).await;
    }
    tokio::select! {
        got = get => assert_eq!(got.unwrap().unwrap().data.len(), 1 << 20),
        () = network => panic!("the socket was closed"),
    }
}
