//! Data from other versions: each archive in `tests/stored` opens, and newer data is refused.

use std::{collections::BTreeSet, fs, path::Path, sync::Arc};

use client::{Get, Login, Settings};
use engine::{Note, Record};
use mqi::{GetOptions, Id};
use store::{Disk, Entry, LogSettings};

use crate::sandbox::{Ran, Sandbox};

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
    let archives: Vec<_> = paths.filter(|path| path.extension() == Some("gz".as_ref())).collect();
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
