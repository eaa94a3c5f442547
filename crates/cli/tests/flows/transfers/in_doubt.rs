//! Recovery from each state that a crash can leave, with the stored files written out in full.

use std::fs;

use client::{Get, Outgoing};
use mqi::{OpenOptions, Xid};

use super::{RECEIVE, await_files, await_names, sending};
use crate::{
    fixture::{Manager, Runner, eventually},
    sandbox::Sandbox,
};

const BATCH: &str = "0123456789ab-00000000000040008000000000000001";
const STATE: &str = "[runner]\nstate = 'state'\n";

/// What became of a prepared branch before the transfer came back.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    InDoubt,
    Committed,
    /// By `rsvmqtrn` with this flag.
    Forced(&'static str),
}

/// Whether the journal has the batch, and the branch's fate.
const CASES: [(bool, Fate); 7] = [
    (false, Fate::InDoubt),
    (false, Fate::Forced("-c")),
    (false, Fate::Forced("-b")),
    (true, Fate::InDoubt),
    (true, Fate::Committed),
    (true, Fate::Forced("-c")),
    (true, Fate::Forced("-b")),
];

/// Leaves a branch that has put `body`, or with none has got a message.
fn leave_branch(sandbox: &Sandbox, manager: &Manager<'_>, body: Option<&str>, fate: Fate) {
    let xid = Xid { format_id: 0x514D_4654, global: BATCH.into(), branch: "1".into() };
    let mut connection = manager.connect();
    let queue =
        connection.open("DEV.QUEUE.1", OpenOptions::OUTPUT | OpenOptions::INPUT_SHARED).unwrap();
    let mut branch = connection.xa_start(&xid).unwrap();
    match body {
        Some(body) => _ = branch.send(&queue, &Outgoing::text(body).persistent(true)).unwrap(),
        None => _ = branch.get(&queue, &Get::default()).unwrap().unwrap(),
    }
    branch.end().unwrap();
    connection.xa_prepare(&xid).unwrap();
    match fate {
        Fate::InDoubt => {}
        Fate::Committed => connection.xa_commit(&xid).unwrap(),
        Fate::Forced(flag) => {
            let listed = sandbox.run("dspmqtrn -m QM1").stdout;
            let number = listed
                .split(|it: char| !it.is_ascii_digit() && it != ',')
                .find(|it| it.starts_with("0,"));
            sandbox
                .run(&format!("rsvmqtrn -m QM1 {flag} {}", number.expect(&listed)))
                .expect(0, "");
        }
    }
}

fn leave_journal(sandbox: &Sandbox, transfer: &str, decision: Option<(&str, &str)>) {
    let stored = |name: &str, content: &str| {
        let path = format!("state/transfers/{transfer}/{name}.json");
        sandbox.write(&path, format!(r#"{{"version":1,"content":{content}}}"#));
    };
    stored("identity", r#""0123456789ab""#);
    if let Some((route, queue_manager)) = decision {
        let arrivals = if transfer == "send" { "" } else { r#"{"name":"a","damage":null}"# };
        let content = format!(
            r#"{{"batch":"{BATCH}","arrivals":[{arrivals}],"route":"{route}","queue_manager_id":"{queue_manager}"}}"#
        );
        stored("decision", &content);
    }
}

fn route(sandbox: &Sandbox, word: &str, folder: &str) -> String {
    format!("{word} {}", sandbox.path(folder).canonicalize().unwrap().display())
}

#[test]
fn a_file_is_sent_once_even_if_its_name_is_taken_again() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let (file, id) = (
        STATE.to_owned() + &sending(&sandbox, &manager),
        manager.connect().details().queue_manager_id,
    );
    for (is_decided, fate) in CASES {
        sandbox.write(&format!("outbox/.quaymaster-{BATCH}/a"), "old");
        leave_branch(&sandbox, &manager, Some("old"), fate);
        leave_journal(
            &sandbox,
            "send",
            is_decided.then_some((&route(&sandbox, "from", "outbox"), &id)),
        );
        sandbox.write("outbox/a", "new");

        let mut runner = Runner::start(&sandbox, &file);
        await_names(&sandbox, "outbox", &[]);
        runner.terminate();

        assert_eq!(manager.take_texts("DEV.QUEUE.1", 2), ["old", "new"], "{is_decided} {fate:?}");
        assert_eq!(manager.depth("DEV.QUEUE.1"), 0, "{is_decided} {fate:?}");
        assert_eq!(manager.connect().xa_recover().unwrap(), []);
    }
}

#[test]
fn a_message_becomes_one_file() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = STATE.to_owned() + &manager.client_endpoint("qm") + RECEIVE;
    let id = manager.connect().details().queue_manager_id;
    for (done, (is_decided, fate)) in CASES.into_iter().enumerate() {
        manager.put("DEV.QUEUE.1", ["body"]);
        sandbox.write(&format!("inbox/.quaymaster-{BATCH}/0.part"), "body");
        leave_branch(&sandbox, &manager, None, fate);
        leave_journal(
            &sandbox,
            "receive",
            is_decided.then_some((&route(&sandbox, "to", "inbox"), &id)),
        );

        let mut runner = Runner::start(&sandbox, &file);
        eventually(|| runner.count("receive", "files") == 1);
        runner.terminate();

        let names = await_files(&sandbox, "inbox", done + 1);
        assert!(names.iter().all(|name| sandbox.read(&format!("inbox/{name}")) == "body"));
        assert_eq!(manager.depth("DEV.QUEUE.1"), 0, "{is_decided} {fate:?}");
        assert_eq!(manager.connect().xa_recover().unwrap(), []);
    }
}

#[test]
fn a_batch_is_not_finished_on_another_queue_manager_or_in_another_folder() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = STATE.to_owned() + &sending(&sandbox, &manager);
    let claimed = format!("outbox/.quaymaster-{BATCH}/a");
    sandbox.write(&claimed, "old");

    leave_journal(&sandbox, "send", Some((&route(&sandbox, "from", "outbox"), "QM2_1")));
    Runner::start(&sandbox, &file).await_state(
        "send",
        "waiting",
        "in doubt on the queue manager QM2_1",
    );
    leave_journal(&sandbox, "send", Some(("from /elsewhere", "QM2_1")));
    Runner::start(&sandbox, &file).await_state(
        "send",
        "failed",
        "files from /elsewhere is not finished",
    );

    assert_eq!(sandbox.read(&claimed), "old");
}

#[test]
fn a_committed_batch_waits_for_its_disk() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file =
        STATE.to_owned() + &sending(&sandbox, &manager) + &RECEIVE.replace("QUEUE.1", "QUEUE.2");
    let id = manager.connect().details().queue_manager_id;
    fs::create_dir(sandbox.path("inbox")).unwrap();
    leave_journal(&sandbox, "send", Some((&route(&sandbox, "from", "outbox"), &id)));
    leave_journal(&sandbox, "receive", Some((&route(&sandbox, "to", "inbox"), &id)));
    let runner = Runner::start(&sandbox, &file);

    for (transfer, folder, name) in [("send", "outbox", "a"), ("receive", "inbox", "0.part")] {
        runner.await_state(transfer, "waiting", "Mount its disk");
        sandbox.write(&format!("disk/.quaymaster-{BATCH}/{name}"), "body");
        fs::rename(sandbox.path("disk"), sandbox.path(folder)).unwrap();
    }

    await_names(&sandbox, "inbox", &["a"]);
    await_names(&sandbox, "outbox", &[]);
    assert_eq!(manager.depth("DEV.QUEUE.1"), 0);
}
