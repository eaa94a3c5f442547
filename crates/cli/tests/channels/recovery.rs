//! Batches in doubt, and ends that disagree.

use std::{
    io::{Read, Write},
    net::TcpListener,
};

use crate::{
    link::{CONFIRMATION, REQUEST_TO_CONFIRM},
    network::{Node, pair},
    sandbox::Sandbox,
};

/// Leaves A with a batch of these words in doubt.
fn strand(a: &Node, b: &Node, lost: [u8; 2], words: &str) {
    b.link.plan().fail_at = Some(lost);
    a.put("R", words);
    a.channel_shows("TO.B", "STATUS(RETRYING) INDOUBT(YES)");
    a.logs("messages are in doubt");
}

/// Runs the commands that end a line of the log.
fn follow_advice(node: &Node, line: &str) {
    let commands = line.split_once("run on A: ").unwrap().1;
    node.mqsc(commands.split_once(". ").unwrap().0);
}

#[test]
fn a_batch_in_doubt_outlasts_both_ends_and_is_settled_either_way() {
    let sandbox = Sandbox::new();
    let (mut a, mut b) = pair(&sandbox, "SEQWRAP(100)", "SEQWRAP(100)");
    a.mqsc("RESET CHANNEL(TO.B) SEQNUM(99); START CHANNEL(TO.B)");
    for lost in [CONFIRMATION, REQUEST_TO_CONFIRM] {
        strand(&a, &b, lost, "1 2 3");
        a.kill();
        b.kill();
        a.start();
        a.shows("DISPLAY CHSTATUS(TO.B) SAVED ALL", "INDOUBT(YES) CURMSGS(3)");
        a.put("R", "4");
        b.start();
        b.receives("1 2 3 4");
        a.has_depth("B", 0);
        b.has_depth("Q", 0);
    }
    a.channel_shows("TO.B", "LSTSEQNO(6)");
}

#[test]
fn another_channel_does_not_overtake_a_batch_in_doubt() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    a.mqsc("START CHANNEL(TO.B)");
    strand(&a, &b, REQUEST_TO_CONFIRM, "1 2");
    a.mqsc("STOP CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(STOPPED) INDOUBT(YES)");
    b.mend_link();
    a.put("R", "3");
    b.mqsc("DEFINE CHANNEL(TO.SPARE) CHLTYPE(RCVR)");
    a.mqsc("DEFINE CHANNEL(TO.SPARE) CHLTYPE(SDR) LIKE(TO.B); START CHANNEL(TO.SPARE)");
    a.logs("would overtake a batch that channel 'TO.B' has in doubt");
    a.mqsc("RESOLVE CHANNEL(TO.B) ACTION(BACKOUT)");
    b.receives("1 2 3");
}

#[test]
fn a_wrong_resolution_stops_the_channel_with_both_numbers_and_the_way_on() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    a.mqsc("START CHANNEL(TO.B)");
    strand(&a, &b, CONFIRMATION, "1 2");
    a.mqsc("STOP CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(STOPPED) INDOUBT(YES)");
    assert!(a.answer("DELETE CHANNEL(TO.B)").contains("has 2 messages in doubt"));
    assert!(a.mqsc("RESOLVE CHANNEL(TO.B) ACTION(BACKOUT)").contains("it has them already"));
    b.mend_link();
    a.mqsc("START CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(STOPPED)");
    for node in [&a, &b] {
        let line = node.logs("AMQ9526E");
        for words in [
            "A has sent up to number 0",
            "B has received up to number 2",
            "ahead by 2",
            "SEQNUM(3)",
        ] {
            assert!(line.contains(words), "{line}");
        }
    }
    sandbox.run("explain -m A").expect(0, "SEQNUM(3)");
    b.has_depth("Q", 2);
    follow_advice(&a, &a.logs("AMQ9526E"));
    b.receives("1 2 1 2");
}

#[test]
fn a_partner_that_has_forgotten_its_batches_leaves_one_in_doubt() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    a.mqsc("START CHANNEL(TO.B)");
    a.put("R", "1");
    a.channel_shows("TO.B", "LSTSEQNO(1)");
    strand(&a, &b, REQUEST_TO_CONFIRM, "2 3");
    b.channel_shows("TO.B", "STATUS_NOT_FOUND");
    b.mqsc("DELETE CHANNEL(TO.B); DEFINE CHANNEL(TO.B) CHLTYPE(RCVR)");
    b.mend_link();
    a.channel_shows("TO.B", "STATUS(STOPPED) INDOUBT(YES) LSTSEQNO(1) CURSEQNO(3)");
    let line = a.logs("AMQ9507E");
    assert!(line.contains("in doubt up to number 3") && line.contains("behind by 1"), "{line}");
    follow_advice(&a, &line);
    b.receives("1 2 3");
}

#[test]
fn a_partner_that_answers_strangely_stops_the_channel_with_the_messages_safe() {
    let sandbox = Sandbox::new();
    let a = Node::new(&sandbox, "A");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    a.mqsc(&format!(
        "DEFINE QLOCAL(B) USAGE(XMITQ); DEFINE QREMOTE(R) RNAME(Q) RQMNAME(B); \
         DEFINE CHANNEL(TO.B) CHLTYPE(SDR) XMITQ(B) CONNAME('127.0.0.1({})')",
        listener.local_addr().unwrap().port()
    ));
    a.put("R", "1 2");
    a.mqsc("START CHANNEL(TO.B)");
    // It accepts the offer as it stands, and then says that a batch is committed.
    let (mut socket, _) = listener.accept().unwrap();
    let mut answer = vec![0; 28 + 240];
    socket.read_exact(&mut answer).unwrap();
    wire::transfer::Flow::Confirmed { luwid: 1 }.write(1024, &mut answer);
    socket.write_all(&answer).unwrap();
    a.channel_shows("TO.B", "STATUS(STOPPED) INDOUBT(NO)");
    a.logs("AMQ9504E");
    a.has_depth("B", 2);
}
