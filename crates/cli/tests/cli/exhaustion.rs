//! A queue manager that has no more memory for large messages, or no more file descriptors.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use mqi::*;
use rustix::process::{Resource, Rlimit, getrlimit, prlimit};
use wire::*;

use crate::{
    peer::*,
    sandbox::{Dev, Sandbox},
    stored::{ERRORS, in_syncpoint, lines, persistent, wait_until},
};

const QUEUE: &str = "DEV.QUEUE.1";
/// More than a socket's buffers hold, and than [`with_little_memory`] gives all such messages.
const LARGE: usize = 20 << 20;

fn with_little_memory() -> (Sandbox, Dev) {
    let (sandbox, ini) = (Sandbox::new(), "data/qmgrs/QM1/qm.ini");
    let mut dev = sandbox.dev(&[]);
    let objects = ["QMGR", "QLOCAL(DEV.QUEUE.1)", "CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN)"];
    let script = objects.map(|object| format!("ALTER {object} MAXMSGL(104857600)\n")).concat();
    sandbox.mqsc(&script).expect(0, "");
    dev.interrupt();
    sandbox.write(ini, sandbox.read(ini) + "TuningParameters:\n  MemoryLimitMB=64\n");
    let dev = sandbox.dev(&[]);
    (sandbox, dev)
}

pub(crate) fn resident_bytes(sandbox: &Sandbox) -> usize {
    let path = format!("/proc/{}/status", sandbox.server_process().as_raw_pid());
    let status = fs::read_to_string(path).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}

fn limit_descriptors(sandbox: &Sandbox, current: u64) {
    let limit = Rlimit { current: Some(current), ..getrlimit(Resource::Nofile) };
    prlimit(Some(sandbox.server_process()), Resource::Nofile, limit).unwrap();
}

/// No two parts of it, and no two seeds, are alike.
fn large(seed: u8) -> Vec<u8> {
    let mut data = vec![seed; LARGE];
    for (index, part) in data.chunks_mut(4096).enumerate() {
        part[..8].copy_from_slice(&index.to_le_bytes());
    }
    data
}

#[test]
fn large_messages_that_memory_has_no_room_for_wait_on_disk_and_arrive_whole() {
    let (sandbox, dev) = with_little_memory();
    let before = resident_bytes(&sandbox);
    let all_but_the_end = |seed| {
        let (mut peer, mut bytes) = (Peer::connect(dev.address), Vec::new());
        let queue = peer.open(QUEUE, OpenOptions::OUTPUT);
        let body = put(queue, Descriptor::default(), PutOptions::empty(), large(seed));
        peer.encoder.encode(&Frame::new(Conversation::Plain, 0, body), &mut bytes);
        let end = bytes.split_off(bytes.len() - 1);
        peer.socket.write_all(&bytes).unwrap();
        (peer, end)
    };
    let mut senders: Vec<_> = (0..5).map(all_but_the_end).collect();
    sandbox.run("put DEV.QUEUE.1 small").expect(0, "Put 1");
    sandbox.run("get DEV.QUEUE.1").prints("small\n");
    assert!(resident_bytes(&sandbox) < before + LARGE);

    senders.pop();
    senders.iter_mut().for_each(|(peer, end)| peer.socket.write_all(end).unwrap());
    senders.iter_mut().for_each(|(peer, _)| _ = peer.reply());
    let (mut connection, queue) = sandbox.open(QUEUE);
    let messages = std::iter::from_fn(|| connection.get(&queue, &Default::default()).unwrap());
    let mut found: Vec<_> = messages.map(|it| (it.data[9], it.data == large(it.data[9]))).collect();
    found.sort_unstable();
    assert_eq!(found, [0, 1, 2, 3].map(|seed| (seed, true)));
}

#[test]
fn a_large_body_that_queues_share_on_disk_is_given_room_and_read_whole() {
    let (sandbox, mut dev) = with_little_memory();
    let script = format!("DEFINE QLOCAL(COPY) LIKE({QUEUE})\nALTER QLOCAL({QUEUE}) STREAMQ(COPY)");
    sandbox.mqsc(&script).expect(0, "AMQ8008I");
    let (mut connection, queue) = sandbox.open(QUEUE);
    connection.put(&queue, &mut persistent(), PutOptions::empty(), large(1).into()).unwrap();
    connection.disconnect().unwrap();
    dev.interrupt();
    let _dev = sandbox.dev(&[]);
    for name in [QUEUE, "COPY"] {
        let (mut connection, queue) = sandbox.open(name);
        assert!(connection.get(&queue, &Default::default()).unwrap().unwrap().data == large(1));
    }
}

#[test]
fn a_peer_that_talks_and_does_not_read_must_give_up_memory_that_another_waits_for() {
    let (sandbox, dev) = with_little_memory();
    let (mut connection, queue) = sandbox.open(QUEUE);
    let mut put_large = |seed| {
        connection.put(&queue, &mut Descriptor::default(), PutOptions::empty(), large(seed).into())
    };
    put_large(1).unwrap();
    let mut peer = Peer::connect(dev.address);
    let handle = peer.open(QUEUE, OpenOptions::INPUT_SHARED);
    let options = GetMessageOptions { options: GetOptions::SYNCPOINT, ..Default::default() };
    peer.send([call(handle, Verb::Get(Box::new(Get::new(Descriptor::default(), options, LARGE))))]);
    peer.socket.read_exact(&mut [0]).unwrap();
    let mut heartbeat = Vec::new();
    peer.encoder.encode(&Frame::heartbeat_answer(Conversation::Plain), &mut heartbeat);
    thread::spawn(move || {
        while peer.socket.write_all(&heartbeat).is_ok() {
            thread::sleep(Duration::from_millis(200));
        }
    });

    put_large(2).unwrap();
    assert!(sandbox.read(ERRORS).contains("it read nothing for 1"));
    let message = connection.get(&queue, &in_syncpoint()).unwrap().unwrap();
    assert!(message.descriptor.backout_count == 1 && message.data == large(1));
}

#[test]
fn a_socket_that_ends_while_several_of_its_gets_wait_for_memory_keeps_none() {
    let (sandbox, dev) = with_little_memory();
    let (mut connection, queue) = sandbox.open(QUEUE);
    connection
        .put(&queue, &mut Descriptor::default(), PutOptions::empty(), large(1).into())
        .unwrap();
    let browse = |peer: &mut Peer| {
        let handle = peer.open(QUEUE, OpenOptions::BROWSE);
        let options = GetMessageOptions { options: GetOptions::BROWSE_FIRST, ..Default::default() };
        let get = Get::new(Descriptor::default(), options, LARGE);
        peer.send([call(handle, Verb::Get(get.into()))]);
        handle
    };
    let [mut holder, mut leaver, mut last] = [dev.address; 3].map(Peer::connect);
    browse(&mut holder);
    holder.socket.read_exact(&mut [0]).unwrap();
    for _ in 0..2 {
        let handle = browse(&mut leaver);
        leaver.send([call(handle, Verb::Close(Close::default()))]);
        // The replies to the close, and to the get that it ends.
        (0..2).for_each(|_| _ = leaver.receive());
    }
    drop(leaver);
    wait_until(|| sandbox.read(ERRORS).contains("without disconnecting"));
    drop(holder);

    browse(&mut last);
    assert!(matches!(last.reply().verb, Verb::Get(get) if get.data == large(1)));
}

#[test]
fn sockets_leave_descriptors_for_the_store_and_for_the_administrator() {
    let sandbox = Sandbox::new();
    let dev = sandbox.dev(&[]);
    limit_descriptors(&sandbox, 200);
    let _sockets: Vec<_> = (0..200).map(|_| TcpStream::connect(dev.address).unwrap()).collect();
    wait_until(|| sandbox.read(ERRORS).contains("200 file descriptors"));
    sandbox.run("explain").expect(0, "LimitNOFILE");

    // More than memory keeps, so the log grows, and pages are written and read.
    let text = lines("paged", 0..800);
    sandbox.feed("put DEV.QUEUE.1", &text).expect(0, "Put 800");
    sandbox.expect_lines(QUEUE, &text);
}

#[test]
fn a_page_waits_for_a_descriptor_and_is_not_taken_for_damaged() {
    let sandbox = Sandbox::paged("-lf 256");
    sandbox.run("strmqm QM1").expect(0, "started");
    let (mut connection, queue) = sandbox.open("A");
    limit_descriptors(&sandbox, 0);
    let get = thread::spawn(move || {
        let message = connection.get(&queue, &in_syncpoint()).unwrap().unwrap();
        connection.put(&queue, &mut persistent(), PutOptions::empty(), message.data).unwrap();
    });
    thread::sleep(Duration::from_millis(200));
    assert!(!get.is_finished());
    limit_descriptors(&sandbox, 200);
    get.join().unwrap();
}
