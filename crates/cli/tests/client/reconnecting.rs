//! What a connection does when its queue manager goes away.

use std::{thread, time::Duration};

use client::{
    Event, Get, Outgoing, Reconnect, Retry, Settings, Subscription,
    discovery::{self, Configuration, Location},
};
use mqi::{GetOptions, OpenOptions, PutOptions, Reason};
use wire::{Body, Conversation, Frame, Kind, SocketAction};

use crate::{
    relay::Relay,
    server::{CHANNEL, Events, PATIENCE, QUEUE, Server, fails, open, texts},
};

fn reconnecting(settings: Settings, mode: Reconnect) -> (Settings, Events) {
    Events::of(settings.reconnect(mode).retry(Retry::every(Duration::from_millis(20))))
}

fn reply_to(call: Kind) -> Kind {
    Kind(call.0 + 0x10)
}

fn persistent(text: &str) -> Outgoing {
    Outgoing::text(text).persistent(true)
}

#[test]
fn after_a_crash_everything_is_open_again_and_the_transaction_fails_whole() {
    let mut server = Server::start();
    server.mqsc("SET AUTHREC PROFILE('DEV.**') OBJTYPE(TOPIC) PRINCIPAL('app') AUTHADD(RESUME)");
    let relay = Relay::to(server.dev.address);
    let (settings, events) = reconnecting(relay.settings(), Reconnect::QueueManager);
    let mut connection = settings.connect_blocking().unwrap();
    let queue = open(&mut connection, QUEUE);
    let temporary = open(&mut connection, "DEV.APP.MODEL.QUEUE");
    let subscriptions = [
        Subscription::to("dev/t"),
        Subscription::to("dev/t").durable("D"),
        Subscription::to("dev/t").destination("DEV.QUEUE.2"),
    ];
    let subscriptions = subscriptions.map(|wanted| connection.subscribe_with(wanted).unwrap());
    connection.send(&queue, &persistent("before")).unwrap();
    connection
        .send(&temporary, &Outgoing::text("fleeting").persistent(false).unconfirmed())
        .unwrap();
    let mut transaction = connection.transaction();
    transaction.receive(&queue, &Get::default()).unwrap().unwrap();
    transaction.send(&queue, &persistent("first half")).unwrap();

    relay.plan().target = None;
    server.dev.kill();
    server.restart();
    relay.plan().target = Some(server.dev.address);
    // The application makes no call meanwhile.
    events.await_reconnection();
    server.connect().publish("dev/t", &Outgoing::text("news")).unwrap();

    fails(transaction.send(&queue, &persistent("second half")), Reason::BACKED_OUT, "all of it");
    fails(transaction.commit(), Reason::BACKED_OUT, "all of it");
    assert!(fails(connection.confirm(), Reason::CALL_INTERRUPTED, "").is_outcome_unknown());
    let mut transaction = connection.transaction();
    transaction.send(&queue, &persistent("after")).unwrap();
    transaction.commit().unwrap();
    assert_eq!(texts(&mut connection, &queue), ["before", "after"]);
    for subscription in &subscriptions {
        assert_eq!(texts(&mut connection, subscription), ["news"]);
    }
    let mut other = server.local().connect_blocking().unwrap();
    other.send_to(temporary.name(), &Outgoing::text("reply")).unwrap();
    assert_eq!(texts(&mut connection, &temporary), ["reply"]);
}

#[test]
fn endmqm_says_whether_to_reconnect() {
    let mut server = Server::start();
    let relay = Relay::to(server.dev.address);
    let (settings, events) = reconnecting(relay.settings(), Reconnect::Enabled);
    let mut connection = settings.connect_blocking().unwrap();
    let queue = open(&mut connection, QUEUE);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| connection.receive(&queue, &Get::within(PATIENCE)));
        server.sandbox.run("endmqm -r -w QM1").expect(0, "");
        relay.plan().target = None;
        server.restart();
        relay.plan().target = Some(server.dev.address);
        server.connect().send_to(QUEUE, &persistent("later")).unwrap();
        assert_eq!(waiter.join().unwrap().unwrap().unwrap().text().unwrap(), "later");
    });
    events.await_reconnection();

    let (plain, plain_events) = Events::of(server.settings());
    let mut ordinary = plain.connect_blocking().unwrap();
    let its_queue = open(&mut ordinary, QUEUE);
    server.sandbox.run("endmqm -c QM1").expect(0, "");
    events.await_one(|event| matches!(event, Event::Lost(_)));
    assert!(
        fails(connection.commit(), Reason::CONNECTION_BROKEN, "not to reconnect")
            .is_connection_lost()
    );
    plain_events.await_one(|event| matches!(event, Event::Quiescing(Reason::Q_MGR_QUIESCING)));
    fails(ordinary.receive(&its_queue, &Get::within(PATIENCE)), Reason::Q_MGR_QUIESCING, QUEUE);
}

#[test]
fn a_call_whose_reply_is_lost_is_repeated_or_reported_as_unknown() {
    let server = Server::start();
    let relay = Relay::to(server.dev.address);
    let (settings, _) = reconnecting(relay.settings(), Reconnect::Enabled);
    let mut connection = settings.connect_blocking().unwrap();
    relay.plan().cut_at = Some(reply_to(Kind::MQOPEN));
    let queue = open(&mut connection, QUEUE);

    for (cut_at, text) in [(Kind::MQCMIT, "not committed"), (reply_to(Kind::MQCMIT), "committed")] {
        let mut transaction = connection.transaction();
        transaction.send(&queue, &persistent(text)).unwrap();
        relay.plan().cut_at = Some(cut_at);
        assert!(fails(transaction.commit(), Reason::CALL_INTERRUPTED, "").is_outcome_unknown());
    }
    relay.plan().cut_at = Some(reply_to(Kind::MQPUT));
    let put = connection.send(&queue, &persistent("put once"));
    assert!(fails(put, Reason::CALL_INTERRUPTED, "").is_outcome_unknown());
    relay.plan().cut_at = Some(reply_to(Kind::MQPUT));
    let mut transaction = connection.transaction();
    let put = transaction.send(&queue, &persistent("backed out"));
    assert!(!fails(put, Reason::BACKED_OUT, "").is_outcome_unknown());
    drop(transaction);
    assert_eq!(texts(&mut connection, &queue), ["committed", "put once"]);

    let ordered = Outgoing::text("m").with(PutOptions::LOGICAL_ORDER);
    fails(connection.send(&queue, &ordered), Reason::RECONNECT_INCOMPATIBLE, "logical order");
    let ordered = Get::default().with(GetOptions::LOGICAL_ORDER);
    fails(connection.receive(&queue, &ordered), Reason::RECONNECT_INCOMPATIBLE, "logical order");
    let streamed = connection.messages(&queue, ordered).next().unwrap();
    fails(streamed, Reason::RECONNECT_INCOMPATIBLE, "logical order");

    let mut ordinary = relay.settings().connect_blocking().unwrap();
    let mut transaction = ordinary.transaction();
    transaction.send_to(QUEUE, &persistent("m")).unwrap();
    relay.plan().cut_at = Some(Kind::MQCMIT);
    assert!(fails(transaction.commit(), Reason::CONNECTION_BROKEN, "").is_outcome_unknown());
    assert!(!fails(ordinary.commit(), Reason::CONNECTION_BROKEN, "").is_outcome_unknown());
}

#[test]
fn the_mode_decides_where_a_connection_may_go() {
    use discovery::Reconnect as Defined;

    let (first, second) = (Server::start(), Server::named("QM2"));
    let relay = Relay::to(first.dev.address);
    for (mode, defined, outcome) in [
        (Reconnect::Enabled, None, Ok("QM2")),
        (Reconnect::Default, Some(Defined::Yes), Ok("QM2")),
        (Reconnect::QueueManager, None, Err(Reason::RECONNECT_QMID_MISMATCH)),
        (Reconnect::Default, Some(Defined::QueueManager), Err(Reason::RECONNECT_QMID_MISMATCH)),
        (Reconnect::Default, None, Err(Reason::CONNECTION_BROKEN)),
        (Reconnect::Disabled, Some(Defined::Yes), Err(Reason::CONNECTION_BROKEN)),
        (Reconnect::Enabled, Some(Defined::Disabled), Err(Reason::CONNECTION_BROKEN)),
    ] {
        relay.plan().target = Some(first.dev.address);
        let configuration =
            Configuration { default_reconnect: defined, ..Configuration::default() };
        let (settings, _) = reconnecting(relay.settings().configuration(configuration), mode);
        let mut connection = settings.connect_blocking().unwrap();
        relay.plan().target = Some(second.dev.address);
        relay.plan().cut_at = Some(Kind::MQOPEN);
        let opened = connection.open(QUEUE, OpenOptions::OUTPUT);
        let reached = connection.details().queue_manager;
        assert_eq!(opened.map(|_| reached.as_str()).map_err(|it| it.reason()), outcome, "{mode:?}");
    }

    let (settings, _) = reconnecting(relay.settings(), Reconnect::Enabled);
    let hasty = settings.clone().reconnect_timeout(Duration::from_millis(50));
    let (mut hasty, patient) =
        (hasty.connect_blocking().unwrap(), settings.connect_blocking().unwrap());
    relay.plan().target = None;
    relay.plan().clients.iter().for_each(|socket| _ = socket.shutdown(std::net::Shutdown::Both));
    fails(hasty.open(QUEUE, OpenOptions::OUTPUT), Reason::RECONNECT_TIMED_OUT, "attempts");
    // It does not wait for a queue manager just to say goodbye.
    patient.disconnect().unwrap();

    moves_by_the_table(&first, &second);
}

/// The table is read again, and a queue manager can name another as the next.
fn moves_by_the_table(first: &Server, second: &Server) {
    let relay = Relay::to(first.dev.address);
    let write_table = |entries: &[(&str, u16)]| {
        let channels = entries.iter().map(|(name, port)| {
            let connection = serde_json::json!([{ "host": "127.0.0.1", "port": port }]);
            serde_json::json!({
                "name": CHANNEL,
                "type": "clientConnection",
                "clientConnection": { "connection": connection, "queueManager": name },
            })
        });
        let table = serde_json::json!({ "channel": channels.collect::<Vec<_>>() });
        first.sandbox.write("table.json", table.to_string());
    };
    write_table(&[("ANY", relay.address.port())]);
    let table = Some(Location::File(first.sandbox.path("table.json")));
    let settings = Settings::discover(Configuration { table, ..Configuration::default() });
    let (settings, events) = reconnecting(settings.queue_manager("*ANY"), Reconnect::Enabled);
    let connection = settings.connect_blocking().unwrap();
    write_table(&[("ANY", relay.address.port()), ("QM2", second.dev.address.port())]);
    for (destination, reached) in [("NOWHERE", "QM1"), ("QM2", "QM2")] {
        let action = Body::SocketAction(SocketAction::reconnect(destination.into()));
        relay.inject(&Frame::new(Conversation::Socket, 0, action));
        events.await_reconnection();
        assert_eq!(connection.details().queue_manager, reached);
    }
}
