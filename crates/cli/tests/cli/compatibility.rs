//! Data from other versions: each archive in `tests/stored` opens, and newer data is refused.

use std::{collections::BTreeSet, fs, path::Path, process::Stdio, sync::Arc};

use client::{Get, Login, Settings};
use engine::{Note, Record};
use mqi::{GetOptions, Id};
use store::{Disk, Entry, LogSettings};

use crate::{
    application::eventually,
    replicas::{Group, own_address},
    sandbox::{Ran, Sandbox},
};

/// What the first left in the checkpoint and the pages, the second left in the log.
const PARTS: [&str; 2] = ["PAGED", "LOGGED"];

fn unpack(archive: &Path) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("data")).unwrap();
    let mut tar = sandbox.program("tar");
    Ran::of(tar.args(["--no-same-owner", "-C", "data", "-xzf"]).arg(archive)).expect(0, "");
    sandbox
}

fn stored_folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored"))
}

/// Gives one folder of the archive that `make-network.sh` made, or with `.` all of it.
fn unpack_network(folder: &str) -> Sandbox {
    let (sandbox, archive) = (Sandbox::new(), stored_folder().join("network-1.tar.gz"));
    let mut tar = sandbox.program("tar");
    tar.args(["--no-same-owner", "-xzf"]).arg(archive);
    if folder != "." {
        tar.args(["--strip-components=1", folder]);
    }
    Ran::of(&mut tar).expect(0, "");
    sandbox
}

/// The kinds of record in the checkpoint, and in the log. Of a replica's checkpoint, only the first.
fn record_kinds(sandbox: &Sandbox) -> [BTreeSet<u8>; 2] {
    let inspection = store::inspect(Arc::new(Disk), &sandbox.layout()).unwrap();
    let ([mut paged, mut logged], mut state) =
        ([(); 2].map(|()| BTreeSet::new()), inspection.state());
    while let Some(&kind) = state.first() {
        paged.insert(kind);
        if replication::is_replicated(state) {
            break;
        }
        Record::decode_first(&mut state).unwrap();
    }
    let mut scan = inspection.log().unwrap();
    while let Some(Entry::Record(bytes)) = scan.next_entry().unwrap() {
        logged.insert(bytes[0]);
    }
    [paged, logged]
}

fn in_each_part(text: impl Fn(&str) -> String) -> String {
    PARTS.map(text).concat()
}

fn expect_definitions(sandbox: &Sandbox) {
    for (object, value) in [
        ("QMGR", "DESCR(stored)"),
        ("CHANNEL(FILL)", "COMPMSG(RLE,NONE)"),
        ("QLOCAL(MESSAGES)", "MAXDEPTH(1234)"),
        ("QLOCAL(MESSAGES)", "BOMOVE(YES)"),
        ("QLOCAL(LATE)", "DESCR(defined in the log)"),
        ("QLOCAL(CLEARED)", "CURDEPTH(0)"),
        ("QMODEL(MODEL)", "DEFTYPE(PERMDYN)"),
        ("QALIAS(ALIAS)", "TARGET(MESSAGES)"),
        ("QREMOTE(REMOTE)", "RQMNAME(QM2)"),
        ("LISTENER(LISTENER)", "PORT(1415)"),
        ("TOPIC(NEWS)", "TOPICSTR(news)"),
        ("SUB(SUB)", "DESTCORL(0102030405060708090A0B0C0D0E0F101112131415161718)"),
        ("PROCESS(PROCESS)", "APPLICID(/bin/true)"),
        ("NAMELIST(NAMES)", "NAMCOUNT(2)"),
        ("AUTHINFO(LOGINS)", "FAILDLAY(3)"),
        ("CHLAUTH(FILL)", "MCAUSER(app)"),
    ] {
        sandbox.mqsc(&format!("DISPLAY {object} ALL")).expect(0, value);
    }
    sandbox.mqsc("DISPLAY QLOCAL(DELETED)").expect(10, "AMQ8147E");
}

/// Her right to connect is her group's.
fn expect_user(sandbox: &Sandbox) {
    let (folder, login) = (sandbox.path("data/qmgrs/QM1"), Login::new("ann", "secret").unwrap());
    Settings::local(&folder).login(login).connect_blocking().unwrap().disconnect().unwrap();
}

fn expect_messages(sandbox: &Sandbox) {
    // First, while only the index can know where a paged message is.
    let (mut connection, queue) = sandbox.open("MESSAGES");
    for (text, backouts) in [("PAGED 19", 0), ("PAGED 6", 1), ("LOGGED 19", 0), ("LOGGED 6", 1)] {
        let mut correl_id = Id::NONE;
        correl_id.0[..text.len()].copy_from_slice(text.as_bytes());
        let get = Get { options: GetOptions::BROWSE_FIRST, correl_id, ..Get::default() };
        let message = connection.get(&queue, &get).unwrap().expect(text);
        assert!(message.data.ends_with(text.as_bytes()));
        assert_eq!(message.descriptor.backout_count, backouts);
    }
    connection.disconnect().unwrap();

    let numbered =
        |part: &str| (0..20).filter(|&n| n != 5).map(|n| format!("{part} {n}\n")).collect();
    sandbox.run("browse MESSAGES").prints(&in_each_part(numbered));
    let large = in_each_part(|part| {
        ["x", "y"].map(|filler| format!("{part}{}\n", filler.repeat(4_200_000))).concat()
    });
    assert!(sandbox.run("browse LARGE").stdout == large);
}

/// They are due a century after they were stored.
fn expect_delays(sandbox: &Sandbox) {
    let waiting = in_each_part(|part| format!("{part} delayed\n"));
    sandbox.run("browse SYSTEM.DDELAY.LOCAL.QUEUE").prints(&waiting);
    sandbox.run("browse DELAYED").prints("");
}

fn expect_publications(sandbox: &Sandbox) {
    for part in PARTS {
        let shown = sandbox.mqsc(&format!("DISPLAY SUB('JMS:QM1:fill:{part}') DEST")).expect(0, "");
        let queue = shown.stdout.split_once("DEST(").unwrap().1.split_once(')').unwrap().0;
        sandbox.run(&format!("browse {queue}")).prints(&format!("{part} news\n"));

        sandbox
            .mqsc(&format!("DEFINE SUB({part}) TOPICSTR('news/{part}') DEST(LATE)"))
            .expect(0, "");
        sandbox.run("get LATE --all").prints(&format!("{part} news\n"));
    }
}

fn expect_branches(sandbox: &Sandbox) {
    let numbers = |flag| {
        let shown = sandbox.run(&format!("dspmqtrn {flag}")).expect(0, "").stdout;
        let words = shown.split(|it: char| !it.is_ascii_digit() && it != ',');
        words.filter(|word| word.starts_with("0,")).map(str::to_owned).collect::<Vec<_>>()
    };
    let settled = |part: &str| format!("{part} after forgotten\n{part} after resolved\n");
    sandbox.run("get BRANCHES --all").prints(&in_each_part(settled));
    assert_eq!(numbers("-h").len(), 2);
    let [paged, logged] = numbers("-e").try_into().unwrap();
    sandbox.run(&format!("rsvmqtrn -c {paged}")).expect(0, "");
    sandbox.run(&format!("rsvmqtrn -b {logged}")).expect(0, "");
    sandbox.run("get BRANCHES --all").prints("PAGED after prepared\nLOGGED before prepared\n");
}

#[test]
fn every_stored_queue_manager_opens_with_all_that_it_held() {
    let paths = fs::read_dir(stored_folder()).unwrap().map(|entry| entry.unwrap().path());
    let archives: Vec<_> = paths
        .filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("version-"))
        .collect();
    assert!(!archives.is_empty());
    for archive in archives {
        let sandbox = unpack(&archive);
        sandbox.run("verify QM1").expect(0, "No damage");
        sandbox.run("strmqm QM1").expect(0, "started");
        expect_definitions(&sandbox);
        expect_user(&sandbox);
        expect_messages(&sandbox);
        expect_delays(&sandbox);

        // The rest has then also been through a checkpoint of this version.
        sandbox.run("endmqm -i QM1").expect(0, "");
        sandbox.run("strmqm QM1").expect(0, "started");
        expect_messages(&sandbox);
        expect_publications(&sandbox);
        expect_branches(&sandbox);
        sandbox.run("verify QM1").expect(0, "No damage");
    }
}

#[test]
fn the_first_stored_queue_manager_has_every_kind_of_record_of_its_time() {
    let sandbox = unpack(&stored_folder().join("version-1.tar.gz"));
    let inspection = store::inspect(Arc::new(Disk), &sandbox.layout()).unwrap();
    let (mut kinds, mut records, mut state) = (BTreeSet::new(), Vec::new(), inspection.state());
    while let Some(&kind) = state.first() {
        kinds.insert(kind);
        records.push(Record::decode_first(&mut state).unwrap());
    }
    let mut scan = inspection.log().unwrap();
    while let Some(Entry::Record(bytes)) = scan.next_entry().unwrap() {
        kinds.insert(bytes[0]);
        records.push(Record::decode(bytes).unwrap());
    }
    assert!((0..=20).all(|kind| kinds.contains(&kind)), "{kinds:?}");

    let targets = records.iter().filter_map(|record| match record {
        Record::Note { note: Note::Delayed { name, .. }, .. } => name.map(|it| it.to_string()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(targets), ["DELAYED"; 2]);
}

fn display(sandbox: &Sandbox, queue_manager: &str, what: &str) -> Ran {
    sandbox.feed(&format!("runmqsc -e {queue_manager}"), format!("DISPLAY {what}"))
}

fn expect_shared_bodies(sandbox: &Sandbox) {
    let bodies = in_each_part(|part| format!("{part}{:>1000}\n", "news"));
    for queue in ["FIRST", "SECOND"] {
        sandbox.run(&format!("browse -m QM1 {queue}")).prints(&bodies);
    }
}

/// No channel has run, so each knows only what it stored.
fn expect_adverts(sandbox: &Sandbox) {
    display(sandbox, "QM2", "CLUSQMGR(QM1) ALL").expect(0, "CONNAME(127.81.0.1(21414))");
    display(sandbox, "QM1", "CLUSQMGR(QM2) ALL").expect(0, "QMTYPE(REPOS)");
    for part in PARTS {
        display(sandbox, "QM1", &format!("QCLUSTER({part}.ORDERS) ALL")).expect(0, "CLWLRANK(7)");
        display(sandbox, "QM1", &format!("QCLUSTER({part}.WITHDRAWN)")).expect(10, "AMQ8147E");
        display(sandbox, "QM1", &format!("TCLUSTER({part}) ALL")).expect(0, "CLUSQMGR(QM2)");
    }
}

/// A publication leaves only for a member that has a subscriber.
fn expect_remote_subscriptions(sandbox: &Sandbox) {
    for part in PARTS {
        sandbox.run(&format!("put -m QM1 {part}.TOPIC {part}-price")).expect(0, "Put 1");
        let leaving = sandbox.run("browse -m QM1 SYSTEM.CLUSTER.TRANSMIT.QUEUE");
        leaving.expect(0, &format!("{part}-price"));
    }
}

/// The batch of PAGED never arrived, and that of LOGGED did.
fn expect_batches_in_doubt(sandbox: &Sandbox) {
    for (part, received) in [("PAGED", "LSTSEQNO(1)"), ("LOGGED", "LSTSEQNO(2)")] {
        let saved = |name| display(sandbox, name, &format!("CHSTATUS({part}) SAVED ALL"));
        saved("QM1").expect(0, "INDOUBT(YES)").expect(0, "LSTSEQNO(1)").expect(0, "CURSEQNO(2)");
        saved("QM2").expect(0, received);
    }
}

fn expect_batches_to_be_settled(sandbox: &Sandbox) {
    let host = own_address();
    let listen = format!("ALTER LISTENER(L) TRPTYPE(TCP) IPADDR('{host}')\nSTART LISTENER(L)");
    sandbox.feed("runmqsc -e QM2", listen).expect(0, "");
    for part in PARTS {
        let allow = format!("ALTER QLOCAL({part}.ARRIVED) PUT(ENABLED)");
        sandbox.feed("runmqsc -e QM2", allow).expect(0, "");
        let alter = format!("ALTER CHANNEL({part}) CHLTYPE(SDR) CONNAME('{host}(21414)')");
        sandbox.feed("runmqsc -e QM1", format!("{alter}\nSTART CHANNEL({part})")).expect(0, "");
        let arrived = || sandbox.run(&format!("browse -m QM2 {part}.ARRIVED"));
        eventually(|| arrived().stdout.contains("three"));
        arrived().prints("one\ntwo\nthree\n");
    }
}

#[test]
fn stored_channels_adverts_and_shared_bodies_open_with_all_that_they_held() {
    let sandbox = unpack_network(".");
    let [paged, logged] = record_kinds(&sandbox);
    assert!(paged.is_superset(&[21, 24, 30].into()), "{paged:?}");
    assert!(logged.is_superset(&[21, 22, 23, 30, 31].into()), "{logged:?}");
    // The second time, all of it has been through a checkpoint of this version.
    for is_again in [false, true] {
        for name in ["QM1", "QM2"] {
            if is_again {
                sandbox.run(&format!("endmqm -i {name}")).expect(0, "");
            }
            sandbox.run(&format!("verify {name}")).expect(0, "No damage");
            // Nothing then listens at the stored addresses, or calls them.
            sandbox.run(&format!("strmqm -ns {name}")).expect(0, "started");
        }
        expect_shared_bodies(&sandbox);
        expect_adverts(&sandbox);
        expect_batches_in_doubt(&sandbox);
    }
    expect_remote_subscriptions(&sandbox);
    expect_batches_to_be_settled(&sandbox);
}

#[test]
fn stored_transfers_finish_the_batches_that_they_had_decided() {
    let sandbox = unpack_network(".");
    sandbox.run("strmqm -ns QM1").expect(0, "started");
    let here = sandbox.path(".").canonicalize().unwrap();
    for name in ["send", "receive"] {
        // A journal names its folder in full.
        let journal = format!("{name}/transfers/{name}/decision.json");
        sandbox.write(
            &journal,
            sandbox.read(&journal).replace("/media/stored", here.to_str().unwrap()),
        );
        let mut command = sandbox.command(&format!("flows run {name}.toml"));
        let mut runner = command.stderr(Stdio::inherit()).spawn().unwrap();
        let outcome = std::panic::catch_unwind(|| eventually(|| !sandbox.path(&journal).exists()));
        // This waits for the hidden folder to go too.
        sandbox.run(&format!("flows stop {name}.toml"));
        runner.kill().unwrap();
        runner.wait().unwrap();
        assert!(outcome.is_ok());
    }
    sandbox.run("browse -m QM1 SENT").prints("sent");
    display(&sandbox, "QM1", "QLOCAL(RECEIVED) CURDEPTH").expect(0, "CURDEPTH(0)");
    assert_eq!(sandbox.read("inbox/received.txt"), "received");
    assert_eq!([sandbox.list("inbox").len(), sandbox.list("outbox").len()], [1, 0]);
}

#[test]
fn each_stored_replica_has_all_that_was_committed_and_nothing_that_was_withdrawn() {
    let machines = ["node0", "node1", "node2"].map(unpack_network);
    let kinds: BTreeSet<_> = machines.iter().flat_map(record_kinds).flatten().collect();
    assert_eq!(kinds, [40, 41, 42, 43].into());
    machines.iter().for_each(|machine| _ = machine.run("verify QM1").expect(0, "No damage"));

    let group = Group::revive(machines.into());
    let paged = (1..=40).map(|number| format!("{number:30000}"));
    let bodies: Vec<_> =
        paged.chain(["before", "after"].map(String::from)).map(String::into_bytes).collect();
    for index in 0..3 {
        assert!(group.messages_at(index) == bodies, "node{index}");
        assert!(!group.log(index).contains("AMQ3209I"), "node{index} was sent a copy");
    }
}

/// Checks that every command that reads the store gives this reason, and takes nothing for damage.
fn expect_refusal(sandbox: &Sandbox, reason: &str) {
    let checkpoint = || fs::read(sandbox.path("data/qmgrs/QM1/checkpoint")).unwrap();
    let before = checkpoint();
    for (command, code) in [
        ("strmqm", 71),
        ("dmpmqlog", 71),
        ("verify", 1),
        ("salvage QM1", 1),
        ("backup QM1 copy", 1),
    ] {
        sandbox.run(command).expect(code, reason);
    }
    assert!(checkpoint() == before);
}

#[test]
fn a_newer_format_is_refused_by_every_command() {
    let sandbox = Sandbox::paged("-lc");
    let path = sandbox.path("data/qmgrs/QM1/checkpoint");
    let mut bytes = fs::read(&path).unwrap();
    bytes[8] = 200;
    let checksum = crc32c::crc32c(&bytes[..36]);
    bytes[36..40].copy_from_slice(&checksum.to_le_bytes());
    fs::write(path, bytes).unwrap();
    expect_refusal(&sandbox, "checkpoint has format version 200, and this program reads up to");
}

#[test]
fn a_newer_kind_of_record_is_refused_and_never_salvaged_away() {
    let sandbox = Sandbox::paged("-lc");
    {
        let settings = LogSettings::default();
        let recovery = store::open(Arc::new(Disk), &sandbox.layout(), &settings).unwrap();
        let mut log = recovery.finish().unwrap().log;
        log.append(|out| out.write_all(&[u8::MAX])).unwrap();
        log.mark_idle().unwrap();
    }
    expect_refusal(&sandbox, "a record that this version cannot use");
}
