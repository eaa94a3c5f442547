//! The settings of a connection.

use std::{thread, time::Duration};

use client::{
    Event, Get, Login, Outgoing, PasswordProtection, Retry, Settings,
    discovery::{Configuration, Environment},
};
use mqi::{OpenOptions, Reason};

use crate::{
    relay::Relay,
    sandbox::busy_port,
    server::{CHANNEL, Events, PATIENCE, QUEUE, Server, fails, open},
};

#[test]
fn a_list_of_hosts_is_tried_in_order_and_every_failure_is_told() {
    let server = Server::start();
    let (port, closed) = (server.dev.address.port(), Relay::to(server.dev.address));
    closed.plan().target = None;
    for host in [format!("localhost({port})"), format!("127.0.0.1:{port}")] {
        let settings = Settings::hosts(format!("{}, {host}", closed.address)).channel(CHANNEL);
        assert_eq!(settings.clone().connect_blocking().unwrap().queue_manager(), "QM1");
        let error = settings.channel("NONE").connect_blocking();
        fails(error, Reason::UNKNOWN_CHANNEL_NAME, &format!("({}): reason", closed.address.port()));
    }
    fails(
        server.settings().queue_manager("QM2").connect_blocking(),
        Reason::Q_MGR_NAME_ERROR,
        CHANNEL,
    );
    fails(Settings::hosts("a(b)").connect_blocking(), Reason::CD_ERROR, "a port is a number");
    let unnamed = Settings::hosts(server.dev.address.to_string()).connect_blocking();
    fails(unnamed, Reason::NOT_AUTHORIZED, "SYSTEM.DEF.SVRCONN");

    let variable = format!("{CHANNEL}/TCP/127.0.0.1({port})");
    let configuration = Configuration::load(&Environment::default().with("MQSERVER", variable));
    let details = Settings::discover(configuration.unwrap()).connect_blocking().unwrap().details();
    assert_eq!((details.channel.as_str(), details.protocol_level), (CHANNEL, wire::LEVEL_MAX));
}

#[test]
fn the_longer_heartbeat_and_the_smaller_size_are_agreed() {
    let server = Server::start();
    server.mqsc("ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT(20) MAXMSGL(5000)");
    for (seconds, bytes, agreed) in
        [(5, 4000, (Some(20), 4000)), (30, 6000, (Some(30), 5000)), (0, 0, (None, 5000))]
    {
        let settings =
            server.settings().heartbeat(Duration::from_secs(seconds)).message_bytes_max(bytes);
        let details = settings.connect_blocking().unwrap().details();
        assert_eq!((details.heartbeat.map(|it| it.as_secs()), details.message_bytes_max), agreed);
    }
    let long = Outgoing::bytes(vec![0; 4500]);
    server.connect().send_to(QUEUE, &long).unwrap();
    let mut small = server.settings().message_bytes_max(4000).connect_blocking().unwrap();
    let queue = open(&mut small, QUEUE);
    fails(small.send(&queue, &long), Reason::DATA_LENGTH_ERROR, "MAXMSGL");
    fails(small.receive(&queue, &Get::default()), Reason::TRUNCATED_MSG_FAILED, "4500 bytes");
}

#[test]
fn connections_share_sockets_and_do_not_hold_each_other_up() {
    let server = Server::start();
    let relay = Relay::to(server.dev.address);
    let settings = relay.settings().sharing_conversations(3);
    let mut all: Vec<_> = (0..4).map(|_| settings.connect_blocking().unwrap()).collect();
    assert_eq!(relay.plan().clients.len(), 2);
    all.remove(0).disconnect().unwrap();
    let (mut waiter, mut sender) = (all.remove(0), all.remove(0));
    let queue = open(&mut waiter, QUEUE);
    thread::scope(|scope| {
        scope.spawn(|| sender.send_to(QUEUE, &Outgoing::bytes(vec![1; 200_000])).unwrap());
        assert_eq!(
            waiter.receive(&queue, &Get::within(PATIENCE)).unwrap().unwrap().data.len(),
            200_000
        );
    });

    let mut leaver = settings.connect_blocking().unwrap();
    leaver.open("DEV.QUEUE.2", OpenOptions::INPUT_EXCLUSIVE).unwrap();
    drop(leaver);
    open(&mut sender, "DEV.QUEUE.2");
    assert_eq!(relay.plan().clients.len(), 2);
}

#[test]
fn a_local_address_gives_the_host_and_the_ports() {
    let server = Server::start();
    let relay = Relay::to(server.dev.address);
    // The port is taken on 127.0.0.1, so nobody else will be given it, and is free on 127.0.0.2.
    let (_reservation, port) = busy_port();
    let settings =
        relay.settings().sharing_conversations(1).local_address(format!("127.0.0.2({port})"));
    let _first = settings.connect_blocking().unwrap();
    assert_eq!(
        relay.plan().clients[0].peer_addr().unwrap().to_string(),
        format!("127.0.0.2:{port}")
    );
    fails(settings.connect_blocking(), Reason::HOST_NOT_AVAILABLE, "all its ports are in use");
    let (low, high) = (port, port.saturating_add(50));
    let _second =
        settings.local_address(format!("127.0.0.2({low},{high})")).connect_blocking().unwrap();
    assert!((low + 1..=high).contains(&relay.plan().clients[1].peer_addr().unwrap().port()));
}

#[test]
fn a_password_is_checked_and_never_shown() {
    let server = Server::start();
    server.sandbox.feed("user add ann", "s3cret\n").expect(0, "");
    server.mqsc(
        "SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('ann') AUTHADD(CONNECT,INQ,ALTUSR)
        SET AUTHREC PROFILE(DEV.QUEUE.2) OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(PUT)
        DEFINE CHANNEL(OWN) CHLTYPE(SVRCONN)
        SET CHLAUTH(OWN) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(CHANNEL) CHCKCLNT(REQUIRED)",
    );
    let login =
        |password| server.settings().channel("OWN").login(Login::new("ann", password).unwrap());
    let settings = login("s3cret").key_store_password("s3cret");
    assert!(!format!("{settings:?}").contains("s3cret"));
    let mut ann = settings.connect_blocking().unwrap();
    assert_eq!(ann.details().protocol_level, wire::LEVEL_MAX);
    // The second shares the socket, and is checked all the same.
    fails(login("wrong").connect_blocking(), Reason::NOT_AUTHORIZED, "OWN");
    let strict = settings.clone().password_protection(PasswordProtection::Always);
    fails(strict.connect_blocking(), Reason::PASSWORD_PROTECTION_ERROR, "was not sent");

    let message = Outgoing::text("m");
    fails(ann.send_to(QUEUE, &message), Reason::NOT_AUTHORIZED, QUEUE);
    let mut for_app = settings.alternate_user("app").connect_blocking().unwrap();
    for_app.send_to(QUEUE, &message).unwrap();
    open(&mut for_app, QUEUE);
}

#[test]
fn a_first_connection_is_retried_up_to_the_limit_and_reported_sparingly() {
    let server = Server::start();
    let retry = Retry::every(Duration::from_millis(1)).slowing_after(2, Duration::from_millis(2));
    let delays = |retry: Retry| {
        let (settings, events) =
            Events::of(server.settings().channel("LATER").retry(retry.limit(4)));
        fails(settings.connect_blocking(), Reason::UNKNOWN_CHANNEL_NAME, "LATER");
        let delay = |event| match event {
            Event::Retrying { delay, .. } => delay.as_millis(),
            other => panic!("{other:?}"),
        };
        events.so_far().into_iter().map(delay).collect::<Vec<_>>()
    };
    assert_eq!(delays(retry.clone()), [1, 1, 2, 2]);
    assert_eq!(delays(retry.clone().reporting_interval(PATIENCE * 60)), [1]);

    let relay = Relay::to(server.dev.address);
    relay.plan().target = None;
    let (settings, events) = Events::of(relay.settings().retry(retry));
    thread::scope(|scope| {
        scope.spawn(|| settings.connect_blocking().unwrap());
        events.await_one(|event| matches!(event, Event::Retrying { .. }));
        relay.plan().target = Some(server.dev.address);
    });
}
