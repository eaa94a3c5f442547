//! Clusters, over real channels.

use crate::{
    link::{CONFIRMATION, REQUEST_TO_CONFIRM},
    network::Node,
    sandbox::Sandbox,
};

const SHARED_QUEUE: &str = "ALTER QLOCAL(Q) CLUSTER(C) DEFBIND(NOTFIXED)";

fn join(node: &Node, repository: &Node) {
    for (end, kind) in [(node, "CLUSRCVR"), (repository, "CLUSSDR")] {
        let (name, address) = (end.name, end.link.address());
        node.mqsc(&format!(
            "DEFINE CHANNEL(TO.{name}) CHLTYPE({kind}) CONNAME('{address}') CLUSTER(C) SHORTTMR(1) SHORTRTY(999) CONVERT(YES)"
        ));
    }
}

/// The full repositories A and B each have the queue Q, and G has none.
fn cluster(sandbox: &Sandbox) -> [Node<'_>; 3] {
    let [a, b, g] = ["A", "B", "G"].map(|name| Node::new(sandbox, name));
    for (node, other) in [(&a, &b), (&b, &a)] {
        node.mqsc(&format!("ALTER QMGR REPOS(C); {SHARED_QUEUE}"));
        join(node, other);
    }
    g.mqsc("DELETE QLOCAL(Q); DEFINE QALIAS(WAY) TARGET(Q) DEFBIND(NOTFIXED)");
    join(&g, &a);
    g.shows("DISPLAY QCLUSTER(Q) CLUSQMGR", "CLUSQMGR(A) CLUSQMGR(B)");
    for (node, other) in [(&g, "A"), (&g, "B"), (&a, "G"), (&b, "G")] {
        node.shows(&format!("DISPLAY CLUSQMGR({other}) STATUS"), "STATUS(RUNNING)");
    }
    [a, b, g]
}

#[test]
fn messages_for_a_member_that_is_down_go_elsewhere_unless_they_are_in_doubt() {
    let sandbox = Sandbox::new();
    let [a, mut b, mut g] = cluster(&sandbox);
    g.mqsc("ALTER CHANNEL(TO.G) CHLTYPE(CLUSRCVR) DESCR('settled')");
    a.mqsc("STOP CHANNEL(TO.B)");
    b.shows("DISPLAY CLUSQMGR(G) DESCR", "settled");
    g.has_depth("SYSTEM.CLUSTER.TRANSMIT.QUEUE", 0);
    b.link.plan().fail_at = Some(CONFIRMATION);
    g.put("Q", "1 2");
    g.channel_shows("TO.B", "STATUS(RETRYING) INDOUBT(YES)");
    b.kill();

    g.mqsc("STOP CHANNEL(TO.A)");
    g.put("Q", "3 4");
    g.kill();
    g.start();
    g.mqsc("START CHANNEL(TO.A)");
    a.receives("1 3 4");
    b.start();
    b.receives("2");
    g.channel_shows("TO.B", "STATUS(RUNNING) INDOUBT(NO)");
    a.has_depth("Q", 0);
    b.has_depth("Q", 0);
}

#[test]
fn a_batch_in_doubt_with_a_member_that_was_removed_can_be_resolved_and_goes_elsewhere() {
    let sandbox = Sandbox::new();
    let [a, mut b, mut g] = cluster(&sandbox);
    a.mqsc("STOP CHANNEL(TO.B)");
    a.channel_shows("TO.B", "STATUS(STOPPED)");
    g.has_depth("SYSTEM.CLUSTER.TRANSMIT.QUEUE", 0);
    b.link.plan().fail_at = Some(REQUEST_TO_CONFIRM);
    g.put("Q", "1 2");
    g.channel_shows("TO.B", "STATUS(RETRYING) INDOUBT(YES)");
    b.kill();
    a.receives("1");

    a.mqsc("RESET CLUSTER(C) QMNAME(B) ACTION(FORCEREMOVE) QUEUES(YES)");
    g.shows("DISPLAY CLUSQMGR(B)", "2085");
    g.mqsc("STOP CHANNEL(TO.B) STATUS(INACTIVE)");
    g.kill();
    g.start();
    g.mqsc("RESOLVE CHANNEL(TO.B) ACTION(BACKOUT)");
    a.receives("2");
}

#[test]
fn a_partial_repository_works_across_a_restart_while_both_full_ones_are_down() {
    let sandbox = Sandbox::new();
    let [mut a, mut b, mut g] = cluster(&sandbox);
    let host = Node::new(&sandbox, "H");
    host.mqsc(&format!(
        "{SHARED_QUEUE}; DEFINE TOPIC(NEWS) TOPICSTR('news') CLUSTER(C); DEFINE SUB(S) TOPICSTR('news/#') DEST(Q)"
    ));
    join(&host, &b);
    g.shows("DISPLAY QUEUE(Q) CLUSINFO CLUSQMGR", "CLUSQMGR(H)");
    g.shows("DISPLAY TCLUSTER(*) ALL", "TOPICSTR(news) CLUSQMGR(H)");
    g.has_depth("SYSTEM.CLUSTER.COMMAND.QUEUE", 0);
    [&mut a, &mut b, &mut g].into_iter().for_each(Node::kill);
    g.start();
    g.shows("DISPLAY CLUSQMGR(A) STATUS", "STATUS(RETRYING)");
    g.shows("DISPLAY CLUSQMGR(B) STATUS", "STATUS(RETRYING)");

    g.put("WAY", "1 2");
    host.receives("1 2");
    g.mqsc("DEFINE QALIAS(PUBLISH) TARGTYPE(TOPIC) TARGET(NEWS)");
    g.put("PUBLISH", "3");
    host.receives("3");
}

#[test]
fn a_cluster_receiver_that_is_deleted_and_defined_again_needs_no_reset() {
    let sandbox = Sandbox::new();
    let [a, b] = ["A", "B"].map(|name| Node::new(&sandbox, name));
    a.mqsc("ALTER QMGR REPOS(C)");
    b.mqsc("DEFINE QALIAS(ON.B) TARGET(Q) CLUSTER(C)");
    join(&a, &b);
    join(&b, &a);
    a.shows("DISPLAY QCLUSTER(*)", "QUEUE(ON.B)");
    a.put("ON.B", "1");
    b.receives("1");

    b.mqsc("DEFINE CHANNEL(COPY) CHLTYPE(CLUSRCVR) LIKE(TO.B) CLUSTER(' '); STOP CHANNEL(TO.B)");
    b.channel_shows("TO.B", "STATUS(STOPPED)");
    b.mqsc("DELETE CHANNEL(TO.B); DEFINE CHANNEL(TO.B) CHLTYPE(CLUSRCVR) LIKE(COPY) CLUSTER(C)");
    b.mqsc("DEFINE QALIAS(LATER) TARGET(Q) CLUSTER(C)");
    a.shows("DISPLAY QCLUSTER(*)", "QUEUE(LATER)");
    a.put("LATER", "2");
    b.receives("2");
}

#[test]
fn route_shows_the_members_that_take_turns() {
    let sandbox = Sandbox::new();
    let [a, _b, g] = cluster(&sandbox);
    (sandbox.run("route -m G WAY").expect(0, "The cluster sends it to A, in turn with B"))
        .expect(0, "CHANNEL(TO.A) CHLTYPE(CLUSSDR)")
        .expect(0, "It arrives on A.");
    a.mqsc("SUSPEND QMGR CLUSTER(C)");
    g.shows("DISPLAY CLUSQMGR(A) SUSPEND", "SUSPEND(YES)");
    sandbox.run("route -m G Q").expect(0, "It arrives on B.");
    sandbox.run("route -m G NONE").expect(1, "There is no queue");
}

#[test]
fn a_member_can_be_removed_and_made_again_under_its_name() {
    let sandbox = Sandbox::new();
    let [a, b, g] = cluster(&sandbox);
    g.mqsc("DEFINE QLOCAL(OLD) CLUSTER(C)");
    b.shows("DISPLAY QCLUSTER(*)", "QUEUE(OLD)");
    for node in [&a, &b, &g] {
        node.has_depth("SYSTEM.CLUSTER.TRANSMIT.QUEUE", 0);
    }
    drop(g);
    a.shows("DISPLAY CLUSQMGR(G) STATUS", "STATUS(RETRYING)");
    b.shows("DISPLAY CLUSQMGR(G) STATUS", "STATUS(RETRYING)");
    a.mqsc("RESET CLUSTER(C) QMNAME(G) ACTION(FORCEREMOVE) QUEUES(YES)");
    b.shows("DISPLAY QCLUSTER(OLD)", "2085");
    sandbox.run("dltmqm G").expect(0, "deleted");
    // A QMID tells queue managers apart by the second in which they were made.
    std::thread::sleep(std::time::Duration::from_secs(1));

    let g = Node::new(&sandbox, "G");
    g.mqsc("DEFINE QALIAS(NEW) TARGET(Q) CLUSTER(C)");
    join(&g, &a);
    b.shows("DISPLAY QCLUSTER(*)", "QUEUE(NEW)");
    b.put("NEW", "1");
    g.receives("1");
}
