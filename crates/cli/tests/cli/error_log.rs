//! The error log.

use std::{
    fs,
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
};

use client::{Target, blocking::Connection};
use rustix::process::{Resource, Rlimit, prlimit};
use serde_json::Value;

use crate::{
    application::eventually,
    sandbox::{Dev, PROGRAM, Ran, Sandbox},
};

const ERRORS: &str = "data/qmgrs/QM1/errors";

fn dev_with(stanzas: &str) -> (Sandbox, Dev) {
    let sandbox = Sandbox::new();
    sandbox.write("more.ini", stanzas);
    sandbox.run("crtmqm -lf 64 -ii more.ini QM1").expect(0, "");
    let dev = sandbox.dev(&[]);
    (sandbox, dev)
}

fn connect(address: SocketAddr, channel: &str) -> Result<Connection, client::Error> {
    let (address, channel) = (address.to_string(), channel.into());
    Connection::connect(&Target::Tcp { address, channel, queue_manager: "QM1".into() }, "test")
}

fn count(sandbox: &Sandbox, file: &str, text: &str) -> usize {
    sandbox.read(&format!("{ERRORS}/{file}")).lines().filter(|line| line.contains(text)).count()
}

#[test]
fn each_connections_end_is_recorded_with_its_cause_in_both_formats() {
    let (sandbox, mut dev) = dev_with("");
    let application = || connect(dev.address, "DEV.APP.SVRCONN").unwrap();
    application().disconnect().unwrap();
    drop(application());
    drop(TcpStream::connect(dev.address).unwrap());
    let mut stranger = TcpStream::connect(dev.address).unwrap();
    stranger.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    _ = stranger.read(&mut [0]);
    let _stays = application();
    eventually(|| count(&sandbox, "AMQERR01.LOG", "from 127.0.0.1") == 4);
    assert_eq!(dev.interrupt(), Some(0));

    let json = sandbox.read(&format!("{ERRORS}/AMQERR01.json"));
    let entries: Vec<Value> = json.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(entries.len(), count(&sandbox, "AMQERR01.LOG", ""));
    for (id, level, cause) in [
        ("AMQ9001I", "INFO", "SVRCONN\" was ended: it disconnected"),
        ("AMQ9001I", "INFO", "without having connected"),
        ("AMQ9209E", "ERROR", "without disconnecting"),
        ("AMQ9207E", "ERROR", "from 127.0.0.1"),
        ("AMQ9542W", "WARNING", "the queue manager is ending"),
    ] {
        let is_it = |entry: &&Value| {
            entry["ibm_messageId"] == id && entry["message"].as_str().unwrap().contains(cause)
        };
        let entry = entries.iter().find(is_it).unwrap_or_else(|| panic!("no {cause} in {json}"));
        assert!(entry["loglevel"] == level && entry["ibm_serverName"] == "QM1", "{entry}");
    }
}

#[test]
fn repeats_are_counted_when_the_interval_or_the_queue_manager_ends() {
    let (sandbox, mut dev) = dev_with(
        "QMErrorLog:\n SuppressInterval=3600\n ExcludeMessage=9001\n\
         DiagnosticMessages:\n Service=File\n Name=Brief\n FilePrefix=BRIEF\n Severities=E+\n \
         SuppressMessage=9519\n SuppressInterval=1\n",
    );
    (0..20).for_each(|_| drop(connect(dev.address, "NONE").unwrap_err()));
    eventually(|| count(&sandbox, "BRIEF01.LOG", "Repeats of AMQ9519E suppressed") > 0);
    assert_eq!(count(&sandbox, "BRIEF01.LOG", "AMQ8003I"), 0);
    dev.interrupt();
    assert_eq!(count(&sandbox, "AMQERR01.LOG", "AMQ9519E: Refused"), 5);
    assert_eq!(count(&sandbox, "AMQERR01.LOG", "Repeats of AMQ9519E suppressed: 15."), 1);
    assert_eq!(count(&sandbox, "AMQERR01.LOG", "AMQ9001I"), 0);
}

#[test]
fn files_keep_to_their_size_and_number() {
    let (sandbox, mut dev) = dev_with(
        "QMErrorLog:\n ErrorLogSize=32768\n SuppressInterval=0\n\
         DiagnosticMessages:\n Service=File\n Name=J\n Format=json\n FileSize=40000\n FileCount=2\n \
         SuppressInterval=0\n",
    );
    (0..900).for_each(|_| connect(dev.address, "DEV.APP.SVRCONN").unwrap().disconnect().unwrap());
    dev.interrupt();
    let names = ["AMQERR01.LOG", "AMQERR01.json", "AMQERR02.LOG", "AMQERR02.json", "AMQERR03.LOG"];
    assert_eq!(sandbox.list(ERRORS), names);
    let size = |name| fs::metadata(sandbox.path(ERRORS).join(name)).unwrap().len();
    assert!((32_000..=32_768).contains(&size("AMQERR03.LOG")));
    assert!((39_000..=40_000).contains(&size("AMQERR02.json")));
    assert_eq!(count(&sandbox, "AMQERR01.LOG", "AMQ8004I"), 1);
}

#[test]
fn a_failed_write_to_the_store_leaves_a_first_failure_file() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 256 QM1").expect(0, "");
    // With this signal ignored, a write past the limit on a file's size fails.
    Ran::of(sandbox.program("sh").args(["-c", "trap '' XFSZ; exec \"$0\" strmqm", PROGRAM]))
        .expect(0, "");
    sandbox.mqsc("DEFINE QLOCAL(Q)").expect(0, "");
    let server = sandbox.server_process();
    prlimit(
        Some(server),
        Resource::Fsize,
        Rlimit { current: Some(64 << 10), maximum: Some(64 << 10) },
    )
    .unwrap();
    sandbox.write("large", "confidential ".repeat(20_000));
    sandbox.run("put Q --file large").expect(1, "2009");

    let name = format!("AMQ{}.0.FDC", server.as_raw_pid());
    assert_eq!(
        (count(&sandbox, &name, ":- AMQ6709S"), count(&sandbox, &name, "confidential")),
        (1, 0)
    );
    assert_eq!(count(&sandbox, "AMQERR01.LOG", &name), 1);
}
