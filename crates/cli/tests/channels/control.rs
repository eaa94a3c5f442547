//! How channels start, stop and are watched.

use mqi::{
    Reason,
    consts::*,
    pcf::{self, Parameter, Value},
};

use crate::{
    network::{Node, pair},
    sandbox::{Sandbox, busy_port},
};

const NO_STATUS: &str = "STATUS_NOT_FOUND";

fn next_pcf(node: &Node, queue: &str) -> pcf::Message {
    let message = node.get(queue);
    pcf::Message::decode(&message.data, message.descriptor.encoding, message.descriptor.ccsid)
        .unwrap()
}

#[test]
fn a_channel_is_pinged_started_watched_and_stopped() {
    let sandbox = Sandbox::new();
    let (mut a, b) = pair(&sandbox, "BATCHSZ(2) HBINT(7) STATCHL(LOW)", "BATCHSZ(9) HBINT(3)");
    assert!(
        a.mqsc("ALTER QMGR CHLEV(ENABLED); PING CHANNEL(TO.B) DATALEN(20000)").contains("AMQ8020I")
    );
    a.put("R", "1 2 3");
    let name = Parameter { id: MQCACH_CHANNEL_NAME, value: Value::Text("TO.B".into()) };
    a.connect().command(&pcf::Message::command(MQCMD_START_CHANNEL, vec![name])).unwrap();
    b.receives("1 2 3");
    let agreed = "STATUS(RUNNING) MSGS(3) BATCHES(2) LSTSEQNO(3) BATCHSZ(2) HBINT(7) INDOUBT(NO)";
    a.channel_shows("TO.B", &format!("{agreed} RQMNAME(B) XMITQ(B)"));
    b.channel_shows("TO.B", &format!("{agreed} RQMNAME(A) CHLTYPE(RCVR)"));
    assert!(a.answer("DELETE CHANNEL(TO.B)").contains("STOP CHANNEL first"));

    b.mqsc("STOP CHANNEL(TO.B)");
    a.logs("the channel was stopped there");
    a.put("R", "4");
    a.channel_shows("TO.B", "STATUS(RETRYING)");
    b.mqsc("START CHANNEL(TO.B)");
    b.receives("4");

    a.mqsc("STOP CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(STOPPED) LSTSEQNO(4)");
    b.channel_shows("TO.B", NO_STATUS);
    b.shows("DISPLAY CHSTATUS(TO.B) SAVED ALL", "LSTSEQNO(4) RQMNAME(A) SAVED");
    let events = [(); 2].map(|()| next_pcf(&a, "SYSTEM.ADMIN.CHANNEL.EVENT").status.reason);
    assert_eq!(events, [Reason::CHANNEL_STARTED, Reason::CHANNEL_STOPPED]);
    a.mqsc("RESET QMGR TYPE(STATISTICS)");
    let statistics = next_pcf(&a, "SYSTEM.ADMIN.STATISTICS.QUEUE");
    let Some(Value::Group(counts)) = statistics.get(MQGACF_CHL_STATISTICS_DATA) else {
        panic!("{statistics:?}")
    };
    assert!(counts.contains(&Parameter { id: MQIAMO_MSGS, value: Value::Int(4) }), "{counts:?}");

    a.kill();
    a.start();
    a.channel_shows("TO.B", "STATUS(STOPPED) LSTSEQNO(4)");
}

#[test]
fn a_trigger_starts_a_channel_each_time_that_it_has_disconnected() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "DISCINT(1)", "");
    a.mqsc("ALTER QLOCAL(B) TRIGGER INITQ(SYSTEM.CHANNEL.INITQ) TRIGDATA(TO.B)");
    a.put("R", "first");
    b.receives("first");
    a.logs("AMQ9545I");
    a.channel_shows("TO.B", NO_STATUS);
    a.mqsc("ALTER QLOCAL(B) TRIGDATA(' ')");
    a.put("R", "second");
    b.receives("second");
}

#[test]
fn addresses_are_tried_in_turn_until_the_retries_run_out() {
    let sandbox = Sandbox::new();
    let (mut a, mut b) = pair(&sandbox, "", "");
    let (_, closed) = busy_port();
    let addresses = format!("127.0.0.1({closed}),{}", b.link.address());
    a.mqsc(&format!(
        "ALTER CHANNEL(TO.B) CHLTYPE(SDR) CONNAME('{addresses}'); START CHANNEL(TO.B)"
    ));
    a.put("R", "1");
    b.receives("1");

    // An orderly end does not wait for channels, and they start again with the queue manager.
    sandbox.run("endmqm -w A").expect(0, "ended");
    a.await_end();
    a.start();
    a.put("R", "2");
    b.receives("2");

    a.mqsc("ALTER CHANNEL(TO.B) CHLTYPE(SDR) SHORTRTY(1) SHORTTMR(0) LONGRTY(1) LONGTMR(0)");
    b.kill();
    a.channel_shows("TO.B", "STATUS(STOPPED)");
    a.logs("stopped until START CHANNEL");
    assert!(a.answer("PING CHANNEL(TO.B)").contains("did not answer the ping"));
}

#[test]
fn a_requester_is_served_by_a_server_and_called_back_by_a_sender() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    let requester = format!("CHLTYPE(RQSTR) CONNAME('{}')", a.link.address());
    a.mqsc("DEFINE CHANNEL(TO.SERVED) CHLTYPE(SVR) XMITQ(B) DISCINT(1)");
    b.mqsc(&format!("DELETE CHANNEL(TO.B); DEFINE CHANNEL(TO.B) {requester}; DEFINE CHANNEL(TO.SERVED) {requester}"));
    a.put("R", "served");
    sandbox.run("runmqchl -m B -c TO.SERVED").expect(0, "has ended");
    b.receives("served");
    a.channel_shows("TO.SERVED", NO_STATUS);
    a.put("R", "called");
    b.mqsc("START CHANNEL(TO.B)");
    b.receives("called");
    a.channel_shows("TO.B", "CHLTYPE(SDR) STATUS(RUNNING)");
}

#[test]
fn heartbeats_cross_an_idle_channel() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "HBINT(1)", "HBINT(1)");
    b.link.plan().fail_at = Some([0x09, 0x00]);
    a.mqsc("START CHANNEL(TO.B)");
    // The link fails when it sees the answer to one.
    a.logs("AMQ9209E");
}

#[test]
fn route_follows_a_message_and_says_where_it_would_stop() {
    let sandbox = Sandbox::new();
    let (a, b) = pair(&sandbox, "", "");
    sandbox.run("route -m A MISSING").expect(1, "A put would fail: reason 2085");
    sandbox.run("route -m A Q --at Z").expect(1, "or set DEFXMITQ");
    sandbox.run("route -m A R").expect(1, "It would wait on B: its channel is not running");
    a.mqsc("DEFINE QALIAS(ORDERS) TARGET(R); START CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(RUNNING)");
    sandbox.run("route -m A ORDERS").prints(&format!(
        "A\n  QALIAS(ORDERS) TARGET(R)\n  QREMOTE(R) RNAME(Q) RQMNAME(B)\n  QLOCAL(B) USAGE(XMITQ) CURDEPTH(0)\n  \
         CHANNEL(TO.B) CHLTYPE(SDR) CONNAME({}) STATUS(RUNNING)\nB\n  QLOCAL(Q) CURDEPTH(0)\nIt arrives on B.\n",
        b.link.address()
    ));
    sandbox
        .run("route -m A MISSING --at B")
        .expect(1, "It stops at B. It cannot be put here, and with no DEADQ");
    b.join(&a, "", "");
    a.mqsc("ALTER QMGR DEFXMITQ(B)");
    b.mqsc("ALTER QMGR DEFXMITQ(A); START CHANNEL(TO.A)");
    b.channel_shows("TO.A", "STATUS(RUNNING)");
    sandbox.run("route -m A Q --at Z").expect(1, "round in a circle");
}
