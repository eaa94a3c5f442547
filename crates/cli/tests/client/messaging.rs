//! Queues, topics, properties, groups and commands.

use std::time::Duration;

use client::{Get, Outgoing, Settings, Subscription, Wait};
use mqi::{
    CloseOptions, ObjectDescriptor, OpenOptions, Reason, VariableString,
    consts::*,
    pcf::{self, Parameter},
    properties::Value,
};

use crate::{
    relay::Relay,
    server::{PATIENCE, QUEUE, Server, fails, open, texts},
};

/// Every way that a call can travel.
pub(crate) fn on_every_socket(test: impl Fn(&Server, Settings)) {
    let server = Server::start();
    let relay = Relay::to(server.dev.address);
    relay.plan().refuses_plain_gets = true;
    let plain = server.settings().sharing_conversations(0);
    for settings in [server.settings(), relay.settings(), plain, server.local()] {
        println!("{settings:?}");
        test(&server, settings);
    }
}

#[test]
fn a_request_is_browsed_received_and_answered() {
    on_every_socket(|_, settings| {
        let mut connection = settings.connect_blocking().unwrap();
        let queue = open(&mut connection, QUEUE);
        let replies = connection.open("DEV.APP.MODEL.QUEUE", OpenOptions::INPUT_EXCLUSIVE).unwrap();
        let request =
            Outgoing::text("Grüße €").priority(7).persistent(false).reply_to(replies.name());
        let large = "x".repeat(3 << 20);
        connection.send(&queue, &Outgoing::text(&large).expires_after(PATIENCE)).unwrap();
        let id = connection.send(&queue, &request).unwrap();
        for _ in 0..2 {
            let browsed =
                connection.browse(&queue, Get::default()).map(|it| it.unwrap().data.len());
            assert_eq!(browsed.collect::<Vec<_>>(), [11, large.len()]);
        }

        let request = connection.receive(&queue, &Get::default().with_id(id)).unwrap().unwrap();
        assert_eq!((request.text().unwrap().as_str(), request.descriptor.priority), ("Grüße €", 7));
        let answer = Get::within(Duration::from_millis(5)).correlated_with(id);
        assert_eq!(connection.receive(&replies, &answer).unwrap(), None);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut responder = settings.clone().connect_blocking().unwrap();
                responder.reply(&request, Outgoing::text("done")).unwrap();
            });
            let reply = connection.receive(&replies, &Get { wait: PATIENCE.into(), ..answer });
            assert_eq!(reply.unwrap().unwrap().text().unwrap(), "done");
        });
        assert!(texts(&mut connection, &queue) == [large]);
        connection.disconnect().unwrap();
    });
}

#[test]
fn groups_go_whole_and_come_in_order() {
    on_every_socket(|_, settings| {
        let mut connection = settings.connect_blocking().unwrap();
        let queue = open(&mut connection, QUEUE);
        let group =
            [("a", 1), ("b", 9), ("c", 5)].map(|(text, rank)| Outgoing::text(text).priority(rank));
        let id = connection.send_group(&queue, &group).unwrap();
        let spoilt = [Outgoing::text("lost"), Outgoing::text("bad").property("no good", 1)];
        fails(connection.send_group(&queue, &spoilt), Reason::PROPERTY_NAME_ERROR, "no good");
        connection.send(&queue, &Outgoing::text("alone")).unwrap();

        let got = connection.receive_group(&queue, Wait::No).unwrap();
        assert!(got.iter().all(|message| message.descriptor.group_id == id));
        assert_eq!(got.iter().map(|it| it.text().unwrap()).collect::<Vec<_>>(), ["a", "b", "c"]);
        assert_eq!(connection.receive_group(&queue, Wait::No).unwrap().len(), 1);
        assert_eq!(connection.receive_group(&queue, Wait::No).unwrap(), []);
    });
}

#[test]
fn properties_keep_their_types_and_select() {
    let server = Server::start();
    let mut connection = server.connect();
    let message = (Outgoing::text("body").property("colour", "<red> & é").property("size", 7))
        .property("urgent", true)
        .property("ratio", 0.5)
        .property("key", &[1_u8, 255][..])
        .property("mine.deep", i64::MIN);
    connection.send_to(QUEUE, &Outgoing::bytes(vec![0]).property("size", 6)).unwrap();
    connection.send_to(QUEUE, &message).unwrap();
    let selection_string = VariableString::new("size > 6 AND urgent");
    let object =
        ObjectDescriptor { object_name: QUEUE.into(), selection_string, ..Default::default() };
    let queue = connection.open_object(object, OpenOptions::INPUT_SHARED).unwrap();
    let got = connection.receive(&queue, &Get::default()).unwrap().unwrap();
    assert_eq!(got.text().unwrap(), "body");
    for (name, value) in [
        ("colour", Value::Text("<red> & é".into())),
        ("size", Value::Integer(7)),
        ("urgent", Value::Boolean(true)),
        ("ratio", Value::Double(0.5)),
        ("key", Value::Bytes(vec![1, 255].into())),
        ("mine.deep", Value::Integer(i64::MIN)),
    ] {
        assert_eq!(got.property(name), Some(value), "{name}");
    }
    assert_eq!(connection.receive(&queue, &Get::default()).unwrap(), None);
}

#[test]
fn subscriptions_filter_last_and_end() {
    let server = Server::start();
    let mut connection = server.local().connect_blocking().unwrap();
    connection.publish("dev/a", &Outgoing::text("kept").retained()).unwrap();
    let all = connection.subscribe("dev/#").unwrap();
    let durable =
        || Subscription::to("dev/+").durable("D").selector("n = 2").new_publications_only();
    let queue = connection.subscribe_with(durable()).unwrap();
    connection.close(queue, CloseOptions::empty()).unwrap();
    let own = connection.subscribe_with(Subscription::to("dev/b").destination(QUEUE)).unwrap();
    for n in [1, 2] {
        connection.publish("dev/b", &Outgoing::text(n.to_string()).property("n", n)).unwrap();
    }
    let first = connection.receive(&all, &Get::default()).unwrap().unwrap();
    assert_eq!((first.topic().unwrap(), first.text().unwrap()), ("dev/a".into(), "kept".into()));
    assert_eq!(texts(&mut connection, &all), ["1", "2"]);
    assert_eq!(texts(&mut connection, &own), ["1", "2"]);
    let queue = connection.subscribe_with(durable()).unwrap();
    assert_eq!(texts(&mut connection, &queue), ["2"]);
    connection.close(queue, CloseOptions::REMOVE_SUB).unwrap();
    assert!(connection.mqsc("DISPLAY SUB(D)").is_err());
}

#[test]
fn unconfirmed_messages_have_ids_and_their_failures_are_reported() {
    let server = Server::start();
    server.mqsc("ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(300)");
    let mut connection = server.connect();
    let queue = open(&mut connection, QUEUE);
    let message = Outgoing::bytes(vec![0; 20_000]).persistent(false).unconfirmed();
    let ids: Vec<_> = (0..300).map(|_| connection.send(&queue, &message).unwrap()).collect();
    connection.confirm().unwrap();
    connection.send(&queue, &message).unwrap();
    fails(connection.confirm(), Reason::Q_FULL, "1 unconfirmed");
    fails(connection.send(&queue, &message.persistent(true)), Reason::Q_FULL, QUEUE);
    let got = connection.messages(&queue, Get::default()).map(|it| it.unwrap().descriptor.msg_id);
    assert_eq!(got.collect::<Vec<_>>(), ids);
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), 300);
}

#[test]
fn text_is_converted_to_the_connections_character_set() {
    let server = Server::start();
    let mut sender = server.connect();
    for (ccsid, bytes) in
        [(500, &b"\xc1\x51"[..]), (819, b"A\xe9"), (1208, b"A\xc3\xa9"), (850, b"A\x82")]
    {
        sender.send_to(QUEUE, &Outgoing::text("Aé")).unwrap();
        let mut connection =
            server.settings().ccsid(ccsid).convert(true).connect_blocking().unwrap();
        let queue = open(&mut connection, QUEUE);
        let got = connection.receive(&queue, &Get::default()).unwrap().unwrap();
        assert_eq!((&got.data[..], got.text().unwrap().as_str()), (bytes, "Aé"), "{ccsid}");
        connection.send(&queue, &Outgoing::bytes(got.data)).unwrap();
        let mut plain = server.connect();
        let queue = open(&mut plain, QUEUE);
        assert_eq!(texts(&mut plain, &queue), ["Aé"]);
    }
}

#[test]
fn the_oldest_structures_carry_the_same_messages() {
    let server = Server::start();
    let mut connection = server.settings().oldest_structures(true).connect_blocking().unwrap();
    let queue = open(&mut connection, QUEUE);
    let id = connection.send_group(&queue, &[Outgoing::text("grouped")]).unwrap();
    connection.send(&queue, &Outgoing::text("plain")).unwrap();
    let got = connection.receive(&queue, &Get::default()).unwrap().unwrap();
    assert_eq!((&got.data[..], got.descriptor.group_id), (&b"grouped"[..], id));
    assert_eq!(texts(&mut connection, &queue), ["plain"]);
}

#[test]
fn commands_are_answered_or_refused() {
    let server = Server::start();
    let mut admin = server.local().connect_blocking().unwrap();
    let inquire = |name: &str| {
        let name = Parameter { id: MQCA_Q_NAME, value: pcf::Value::Text(name.into()) };
        pcf::Message::command(MQCMD_INQUIRE_Q, vec![name])
    };
    let replies = admin.command(&inquire("DEV.QUEUE.*")).unwrap();
    assert_eq!(replies.len(), 3);
    assert_eq!(replies[0].get(MQCA_Q_NAME), Some(&pcf::Value::Text(QUEUE.into())));
    fails(admin.command(&inquire("NONE")), Reason::UNKNOWN_OBJECT_NAME, "PCF");
    assert!(admin.mqsc("DISPLAY QLOCAL(NONE)").unwrap_err().explanation().contains("AMQ8147E"));
    fails(server.connect().mqsc("DISPLAY QMGR"), Reason::NOT_AUTHORIZED, "SYSTEM.");
}
