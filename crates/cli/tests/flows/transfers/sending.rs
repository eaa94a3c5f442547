//! Folders to queues and topics.

use std::{ffi::OsStr, fs, io::Write, os::unix::ffi::OsStrExt};

use client::Get;
use mqi::{OpenOptions, consts::*, properties::Value};

use rustix::process::{Signal, kill_process};

use super::{BY_OWN_NAME, RECEIVE, await_files, await_names, drop_off, noise, sending};
use crate::{
    fixture::{Manager, PATIENCE, Runner, eventually},
    sandbox::Sandbox,
};

#[test]
fn a_file_becomes_one_binary_message_with_only_the_right_to_put() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("SET AUTHREC PROFILE(DEV.QUEUE.1) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)");
    let runner = Runner::start(&sandbox, &sending(&sandbox, &manager));
    let (name, contents) = (" Überweisungen März & <April>.csv", noise(1, 3 << 20));

    drop_off(&sandbox, &format!("outbox/{name}"), &contents);

    eventually(|| manager.depth("DEV.QUEUE.1") == 1);
    await_names(&sandbox, "outbox", &[]);
    let mut connection = manager.connect();
    let queue = connection.open("DEV.QUEUE.1", OpenOptions::BROWSE).unwrap();
    let plain = connection.get(&queue, &Get::default().with(mqi::GetOptions::BROWSE_FIRST));
    let plain = plain.unwrap().unwrap();
    assert!(plain.data == contents, "a receiver that asks for no properties sees none");
    let descriptor = plain.descriptor;
    assert_eq!((descriptor.ccsid, descriptor.persistence), (1208, MQPER_PERSISTENT));
    assert!(descriptor.format.is_blank());
    assert_eq!(descriptor.correl_id.0, name.as_bytes()[..24]);
    let message = manager.take("DEV.QUEUE.1", 1).remove(0);
    let sha256 = hex::encode(openssl::sha::sha256(&contents));
    assert_eq!(message.property("quaymaster.name"), Some(Value::Text(name.into())));
    assert_eq!(message.property("quaymaster.size"), Some(Value::Integer(3 << 20)));
    assert_eq!(message.property("quaymaster.sha256"), Some(Value::Text(sha256.into())));
    assert_eq!((runner.count("send", "files"), runner.count("send", "bytes")), (1, 3 << 20));
}

#[test]
fn only_whole_ordinary_files_are_sent() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = sending(&sandbox, &manager);
    let mut slow = fs::File::create(sandbox.path("outbox/slow")).unwrap();
    slow.write_all(b"first half, ").unwrap();
    for name in ["outbox/.hidden", "outbox/upload.PART", "outbox/folder/inner", "secret"] {
        sandbox.write(name, "no");
    }
    std::os::unix::fs::symlink(sandbox.path("secret"), sandbox.path("outbox/link")).unwrap();
    sandbox.write("outbox/empty", "");
    fs::write(sandbox.path("outbox").join(OsStr::from_bytes(b"caf\xe9\n")), "latin").unwrap();
    let _runner = Runner::start(&sandbox, &file);

    let mut bodies: Vec<_> = manager.take("DEV.QUEUE.1", 2).iter().map(|it| it.body()).collect();
    bodies.sort();
    assert_eq!(bodies, ["", "latin"]);
    drop_off(&sandbox, "outbox/later", "later");
    assert_eq!(manager.take_texts("DEV.QUEUE.1", 1), ["later"]);
    slow.write_all(b"second half").unwrap();
    drop(slow);

    assert_eq!(manager.take_texts("DEV.QUEUE.1", 1), ["first half, second half"]);
    await_names(&sandbox, "outbox", &[".hidden", "folder", "link", "upload.PART"]);
}

#[test]
fn a_file_that_is_too_large_stays_and_blocks_no_other() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("ALTER QLOCAL(DEV.QUEUE.1) MAXMSGL(10000)");
    let file = sending(&sandbox, &manager);
    sandbox.write("outbox/a-for-the-channel", vec![0; 5 << 20]);
    sandbox.write("outbox/b-for-the-queue", [0; 20_000]);
    sandbox.write("outbox/c", "small");
    let runner = Runner::start(&sandbox, &file);

    assert_eq!(manager.take_texts("DEV.QUEUE.1", 1), ["small"]);
    await_names(&sandbox, "outbox", &["a-for-the-channel", "b-for-the-queue"]);
    runner.await_log("\"b-for-the-queue\" stays where it is: its 20000 bytes");
    runner
        .await_log("too many for the channel, which carries 4194304. Raise MAXMSGL, or set split");
    eventually(|| runner.count("send", "files_left") == 2);
}

#[test]
fn a_large_file_goes_as_a_group_that_fits_the_queue() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("ALTER QLOCAL(DEV.QUEUE.1) MAXMSGL(300000)");
    let file =
        sending(&sandbox, &manager) + "split = true\n" + RECEIVE + BY_OWN_NAME + "enabled = false";
    let files =
        [("large", noise(1, 5 << 20)), ("medium", noise(2, 400_000)), ("small", noise(3, 280_000))];
    files.iter().for_each(|(name, contents)| sandbox.write(&format!("outbox/{name}"), contents));
    fs::create_dir(sandbox.path("inbox")).unwrap();
    let runner = Runner::start(&sandbox, &file);

    eventually(|| runner.count("send", "files") == 3);
    assert_eq!(manager.depth("DEV.QUEUE.1"), 20 + 2 + 1);
    runner.command("start receive").expect(0, "");

    await_names(&sandbox, "inbox", &["large", "medium", "small"]);
    for (name, contents) in files {
        assert!(fs::read(sandbox.path("inbox").join(name)).unwrap() == contents, "{name}");
    }
    assert_eq!(manager.depth("DEV.QUEUE.1"), 0);
}

#[test]
fn files_wait_for_room_on_the_queue_and_are_archived_without_overwriting() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(1)");
    let keys = "archive = 'sent'\nccsid = 819\npersistent = false\n";
    let runner = Runner::start(&sandbox, &(sending(&sandbox, &manager) + keys));

    drop_off(&sandbox, "outbox/a.txt", "first");
    eventually(|| runner.count("send", "files") == 1);
    drop_off(&sandbox, "outbox/a.txt", "second");
    runner.await_state("send", "waiting", "raise its MAXDEPTH");

    let messages = manager.take("DEV.QUEUE.1", 2);
    assert_eq!([messages[0].body(), messages[1].body()], ["first", "second"]);
    let headers = mqi::headers::body(&messages[0].descriptor, &messages[0].data);
    assert_eq!((headers.content.ccsid, messages[0].descriptor.is_persistent()), (819, false));
    await_names(&sandbox, "sent", &["a-1.txt", "a.txt"]);
    assert_eq!(sandbox.read("sent/a-1.txt"), "second");
}

#[test]
fn a_publication_that_nobody_would_get_is_not_made() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    let file = sending(&sandbox, &manager)
        + RECEIVE
        + "file_name_template = '{metadata.queue_name}'\nenabled = false";
    let file = file.replacen("queue = 'DEV.QUEUE.1'", "topic = 'dev/files/a'", 1);
    let runner =
        Runner::start(&sandbox, &file.replace("queue = 'DEV.QUEUE.1'", "topic = 'dev/files/#'"));

    drop_off(&sandbox, "outbox/news", "news");
    runner.await_log("Files wait until the topic has a subscriber");
    await_names(&sandbox, "outbox", &["news"]);

    runner.command("start receive").expect(0, "");
    runner.await_state("receive", "waiting", "Create or mount");
    runner.command("stop").expect(0, "");
    runner.command("start send").expect(0, "");
    eventually(|| runner.count("send", "files") == 1);
    fs::create_dir(sandbox.path("inbox")).unwrap();
    runner.command("start receive").expect(0, "");
    assert_eq!(await_files(&sandbox, "inbox", 1), ["dev-files-a"]);
}

#[test]
fn a_lost_connection_is_retried_up_to_the_limit() {
    let sandbox = Sandbox::new();
    let mut manager = Manager::start(&sandbox, "QM1");
    fs::create_dir(sandbox.path("inbox")).unwrap();
    let file =
        sending(&sandbox, &manager) + "retry_limit = 1\n" + RECEIVE + "retry_limit = 'unlimited'";
    let runner = Runner::start(&sandbox, &file);
    drop_off(&sandbox, "outbox/a", "a");
    await_files(&sandbox, "inbox", 1);

    manager.kill();
    runner.await_state("send", "failed", "retried 1 times");
    drop_off(&sandbox, "outbox/b", "b");
    manager.restart();
    manager.put("DEV.QUEUE.1", ["c"]);

    await_files(&sandbox, "inbox", 2);
    assert_eq!(sandbox.list("outbox"), ["b"]);
    runner.command("start send").expect(0, "");
    await_files(&sandbox, "inbox", 3);
}

#[test]
fn a_silent_queue_manager_is_noticed_by_its_missing_heartbeats() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT(1)");
    let file = sending(&sandbox, &manager).replacen("[transfers", "heartbeat = 1\n[transfers", 1);
    let runner = Runner::start(&sandbox, &file);
    drop_off(&sandbox, "outbox/a", "a");
    eventually(|| runner.count("send", "files") == 1);

    kill_process(sandbox.server_process(), Signal::STOP).unwrap();
    runner.await_log("did not respond for 2 seconds");
    drop_off(&sandbox, "outbox/b", "b");
    kill_process(sandbox.server_process(), Signal::CONT).unwrap();

    assert_eq!(manager.take_texts("DEV.QUEUE.1", 2), ["a", "b"]);
}

#[test]
fn a_path_names_the_queue_and_the_file() {
    let sandbox = Sandbox::new();
    let manager = Manager::start(&sandbox, "QM1");
    manager.mqsc("DEFINE QLOCAL('DEV.A/B')");
    let file = sending(&sandbox, &manager).replace("DEV.QUEUE.1", "DEV.A-B\\daily.csv");
    let _runner = Runner::start(&sandbox, &file);

    drop_off(&sandbox, "outbox/export", "rows");

    let mut connection = manager.connect();
    let queue = connection.open("DEV.A/B", OpenOptions::INPUT_SHARED).unwrap();
    let message = connection.receive(&queue, &Get::within(PATIENCE)).unwrap().unwrap();
    assert_eq!(message.property("quaymaster.name"), Some(Value::Text("daily.csv".into())));
}
