//! Queues to folders.

use std::fs;

use client::Outgoing;
use mqi::{Id, MessageFlags};

use super::{BY_OWN_NAME, RECEIVE, await_files, await_names};
use crate::{
    fixture::{Manager, Runner, eventually},
    mounts::{mount_disk, with_own_mounts},
    sandbox::Sandbox,
};

fn receiving(sandbox: &Sandbox, manager: &Manager<'_>) -> String {
    fs::create_dir_all(sandbox.path("inbox")).unwrap();
    manager.client_endpoint("qm") + RECEIVE
}

fn named(name: &str, body: impl Into<Vec<u8>>) -> Outgoing {
    Outgoing::bytes(body.into()).persistent(true).property("quaymaster.name", name)
}

#[test]
fn messages_of_one_name_become_as_many_files_with_only_the_right_to_get() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("SET AUTHREC PROFILE(DEV.QUEUE.1) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(GET)");
    let mut texts: Vec<_> = (0..250).map(|number| number.to_string()).collect();
    manager.put("DEV.QUEUE.1", &texts);
    let _runner = Runner::start(&sandbox, &receiving(&sandbox, &manager));

    let names = await_files(&sandbox, "inbox", 250);

    assert!(names.iter().all(|name| name.contains("-DEV.QUEUE.1-1") && name.ends_with(".ibmmq")));
    let mut contents: Vec<_> =
        names.iter().map(|name| sandbox.read(&format!("inbox/{name}"))).collect();
    contents.sort();
    texts.sort();
    assert_eq!(contents, texts);
}

#[test]
fn a_name_from_a_message_stays_in_the_folder_and_replaces_nothing() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = receiving(&sandbox, &manager) + BY_OWN_NAME;
    sandbox.write("inbox/taken.txt", "mine");
    let long = format!("{}.csv", "n".repeat(1000));
    for name in ["../up", "/etc/x", "a\\b\n\x1b[2J", "taken.txt", "é à.txt", &long, ".."] {
        manager.send("DEV.QUEUE.1", &named(name, "theirs"));
    }
    let _runner = Runner::start(&sandbox, &file);

    let mut names = await_files(&sandbox, "inbox", 8);

    assert!(names.remove(6).starts_with("tmp-"));
    let cut = format!("{}.csv", "n".repeat(251));
    assert_eq!(names, ["-etc-x", "_.-up", "a-b__[2J", &cut, "taken-1.txt", "taken.txt", "é à.txt"]);
    assert_eq!(sandbox.read("inbox/taken.txt"), "mine");
}

#[test]
fn text_is_not_converted_and_the_groups_of_others_are_not_joined() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = receiving(&sandbox, &manager) + "file_name_template = 'in-{metadata.character_set}'";
    let mut ebcdic = Outgoing::bytes(&b"\xC8\x89"[..]).property("colour", "green");
    (ebcdic.descriptor.format, ebcdic.descriptor.ccsid) = (mqi::Format::new("MQSTR"), 500);
    manager.send("DEV.QUEUE.1", &ebcdic);
    // JMS programs use groups that never end.
    let mut member = Outgoing::text("second of a group");
    (member.descriptor.group_id, member.descriptor.msg_seq_number) = (Id([1; 24]), 2);
    member.descriptor.msg_flags = MessageFlags::MSG_IN_GROUP.bits();
    manager.send("DEV.QUEUE.1", &member);
    let _runner = Runner::start(&sandbox, &file);

    await_names(&sandbox, "inbox", &["in-1208", "in-500"]);
    assert_eq!(fs::read(sandbox.path("inbox/in-500")).unwrap(), b"\xC8\x89");
}

#[test]
fn a_file_that_fails_its_checksum_is_set_aside() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.send("DEV.QUEUE.1", &named("altered", "a").property("quaymaster.sha256", "00"));
    manager.send("DEV.QUEUE.1", &named("cut", "a").property("quaymaster.size", 2_i64));
    manager.send("DEV.QUEUE.1", &named("good", ""));
    let runner = Runner::start(&sandbox, &(receiving(&sandbox, &manager) + BY_OWN_NAME));

    await_names(&sandbox, "inbox", &[".quaymaster-damaged", "good"]);
    assert_eq!(sandbox.list("inbox/.quaymaster-damaged"), ["altered", "cut"]);
    runner.await_log("\"cut\" is damaged: it has 1 bytes, and 2 were sent");
    assert_eq!(runner.count("receive", "files_damaged"), 2);
}

#[test]
fn messages_stay_on_the_queue_while_the_folder_is_missing_or_full() {
    with_own_mounts(|| {
        let sandbox = Sandbox::new();
        let manager = Manager::start(&sandbox, "QM1");
        for name in ["a", "b", "c"] {
            manager.send("DEV.QUEUE.1", &named(name, vec![7; 3 << 20]));
        }
        mount_disk(&sandbox, "disk");
        sandbox.write("disk/filler", vec![1; 12 << 20]);
        let file =
            manager.client_endpoint("qm") + &RECEIVE.replace("inbox", "disk/inbox") + BY_OWN_NAME;
        let runner = Runner::start(&sandbox, &file);
        runner.await_state("receive", "waiting", "Create or mount what is missing");

        fs::create_dir(sandbox.path("disk/inbox")).unwrap();
        eventually(|| runner.count("receive", "files") == 1);
        runner.await_state("receive", "waiting", "No space left");
        await_names(&sandbox, "disk/inbox", &["a"]);

        fs::remove_file(sandbox.path("disk/filler")).unwrap();
        await_names(&sandbox, "disk/inbox", &["a", "b", "c"]);
        assert_eq!(fs::metadata(sandbox.path("disk/inbox/b")).unwrap().len(), 3 << 20);
        runner.await_state("receive", "running", "");
    });
}

#[test]
fn a_message_that_is_too_long_holds_up_none_before_it() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    for (name, bytes) in [("a", 1), ("b", 1), ("long", 3000)] {
        manager.send("DEV.QUEUE.1", &named(name, vec![7; bytes]));
    }
    let file =
        receiving(&sandbox, &manager).replacen("host", "maximum_message_size = 2000\nhost", 1);
    let runner = Runner::start(&sandbox, &(file + BY_OWN_NAME));

    await_names(&sandbox, "inbox", &["a", "b"]);
    runner.await_state("receive", "waiting", "MQGET");
    assert_eq!(manager.depth("DEV.QUEUE.1"), 1);
}

#[test]
fn a_transfer_follows_a_change_of_its_topic() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = receiving(&sandbox, &manager) + BY_OWN_NAME;
    for (done, name) in ["new", "newer"].into_iter().enumerate() {
        let topic = format!("dev/{name}");
        let text = file.replace("queue = 'DEV.QUEUE.1'", &format!("topic = '{topic}'"));
        let mut runner = Runner::start(&sandbox, &text);
        manager.connect().publish(&topic, &named(name, "").retained()).unwrap();
        assert_eq!(await_files(&sandbox, "inbox", done + 1)[done], name);
        runner.terminate();
    }
}
