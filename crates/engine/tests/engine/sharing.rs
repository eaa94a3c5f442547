//! The copies of a message share its body: in memory, in the log and in pages.

use bytes::Bytes;
use engine::*;
use mqi::{GetOptions as G, PutOptions as P, consts::*, *};

use crate::{rig::*, steps::*};

fn large_text() -> String {
    (0..20_000).map(|number| format!("{number} ")).collect()
}

/// With a queue for each subscription to `a`, whose user data is the queue's name.
fn subscribed(queues: &[&str]) -> Rig {
    let mut rig = Rig::furnished(queues.iter().map(|name| local(name)));
    for &name in queues {
        rig.define(subscription(name, "a", name).with(MQCACF_SUB_USER_DATA, name)).unwrap();
    }
    rig
}

/// Puts as a server puts a large message: once it is staged, and to each destination in turn.
fn put_staged(rig: &mut Rig, destinations: &[App], descriptor: &Descriptor, data: &Bytes) {
    let connection = destinations[0].connection;
    rig.engine.admit(connection, Some(data.clone()));
    while rig.engine.take_admitted().count() == 0 {
        rig.write_log(Lsn(u64::MAX));
    }
    for app in destinations {
        let descriptor = &mut descriptor.clone();
        let request = PutRequest::new(descriptor, P::empty(), data.clone());
        rig.engine.put(rig.now, connection, app.hobj, request).unwrap();
        assert!(rig.engine.try_snapshot().is_none());
    }
    rig.engine.leave_line(connection);
    rig.write_log(Lsn(u64::MAX));
}

#[test]
fn a_publication_is_not_copied_for_its_subscribers() {
    let mut rig = subscribed(&["A", "B"]);
    let (publisher, data) = (rig.publisher("a"), Bytes::from(large_text()));
    let descriptor = &mut persistent();
    let request = PutRequest::new(descriptor, P::RETAIN, data.clone());
    rig.engine.put(rig.now, publisher.connection, publisher.hobj, request).unwrap();
    for app in [rig.app("A"), rig.app("B"), rig.listen("#")] {
        let (_, got) = rig.take(app, G::NO_PROPERTIES).unwrap().content();
        assert_eq!(got.as_ptr_range(), data.as_ptr_range());
    }
}

#[test]
fn a_publication_is_logged_once_for_subscribers_and_dead_letters() {
    for_each_recovery(|recovery| {
        let mut rig = subscribed(&["A", "B", "FULL"]);
        rig.use_dead_letter_queue();
        rig.alter("FULL", MQIA_MAX_Q_DEPTH, 0);
        let (publisher, text, mut descriptor) = (rig.publisher("a"), large_text(), persistent());
        let data =
            properties::with_folder(&mut descriptor, &text.clone().into(), "<usr><n>1</n></usr>");
        put_staged(&mut rig, &[publisher], &descriptor, &data);
        assert!(rig.log_bytes() < data.len() * 3 / 2, "{} bytes", rig.log_bytes());

        rig.restart_from(recovery);
        for name in ["A", "B"] {
            let [(descriptor, data)] = rig.take_all(name).try_into().unwrap();
            for (property, value) in [("mqps.Sud", name), ("mqps.Top", "a"), ("usr.n", "1")] {
                let found = properties::get(&descriptor, &data, property).unwrap();
                assert_eq!(found.into_text().unwrap(), value);
            }
            assert!(body(descriptor, data) == text);
        }
        assert!(rig.dead_letters() == [format!("2053 FULL {text}")]);
    });
}

#[test]
fn a_body_is_stored_once_for_many_subscribers_and_kept_for_the_slowest() {
    let names: Vec<_> = (0..40).map(|number| format!("Q{number}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let texts = ["a".repeat(300), "b".repeat(500), "c".repeat(2000), large_text()];
    // Each copy has a descriptor, a header and index entries of its own.
    let bytes_max = texts.concat().len() + names.len() * texts.len() * 800;
    for_each_recovery(|recovery| {
        let mut rig = subscribed(&names);
        rig.checkpoint();
        let publisher = rig.publisher("a");
        for text in &texts {
            let descriptor = &mut persistent();
            let data =
                properties::with_folder(descriptor, &text.clone().into(), "<usr><n>1</n></usr>");
            let request = PutRequest::new(descriptor, P::empty(), data);
            rig.engine.put(rig.now, publisher.connection, publisher.hobj, request).unwrap();
        }
        assert_eq!(rig.engine.pressure(), Pressure::Easy, "memory counts each body once");
        rig.write_log(Lsn(u64::MAX));
        assert!(rig.log_bytes() < bytes_max, "{} bytes", rig.log_bytes());

        rig.restart_from(recovery);
        rig.checkpoint();
        assert!(rig.page_bytes() < bytes_max, "{} bytes", rig.page_bytes());
        for &name in &names {
            let copies = rig.take_all(name);
            let (descriptor, data) = &copies[0];
            let user_data = properties::get(descriptor, data, "mqps.Sud").unwrap();
            assert_eq!(user_data.into_text().unwrap(), name);
            assert!(copies.into_iter().map(|(md, data)| body(md, data)).eq(texts.clone()));
            rig.restart_from(Recovery::Checkpoint);
        }
        assert_eq!(rig.live_pages(), 0);
    });
}

#[test]
fn reports_between_the_copies_do_not_have_the_body_logged_again() {
    let (mut rig, text) = (subscribed(&["A", "B", "C"]), large_text());
    rig.define(local("REPLY")).unwrap();
    let publisher = rig.publisher("a");
    let descriptor = Descriptor { persistence: MQPER_PERSISTENT, ..asking(MQRO_COA) };
    rig.put(publisher, descriptor, &text);
    rig.write_log(Lsn(u64::MAX));
    assert!(rig.log_bytes() < text.len() * 3 / 2, "{} bytes", rig.log_bytes());
    rig.restart();
    assert!(["A", "B", "C"].iter().all(|name| rig.texts(name) == [text.as_str()]));
    assert_eq!(rig.depth("REPLY"), 3);
}

#[test]
fn a_message_for_several_queues_is_logged_once() {
    let mut rig = Rig::new([local("A"), local("B")]);
    let (connection, text) = (rig.connect(), large_text());
    let list = ["A", "B"].map(|name| rig.open_on(connection, name, OpenOptions::OUTPUT).unwrap());
    put_staged(&mut rig, &list, &persistent(), &text.clone().into());
    assert!(rig.log_bytes() < text.len() * 3 / 2, "{} bytes", rig.log_bytes());
    rig.restart();
    assert!(["A", "B"].iter().all(|name| rig.texts(name) == [text.as_str()]));
}

#[test]
fn a_copy_can_be_cut_into_segments_and_reported_on() {
    let (mut rig, text) = (subscribed(&["A"]), large_text());
    rig.define(local("REPLY")).unwrap();
    rig.alter("A", MQIA_MAX_MSG_LENGTH, 30_000);
    let descriptor = Descriptor {
        msg_flags: MessageFlags::SEGMENTATION_ALLOWED.bits(),
        ..asking(MQRO_COA_WITH_DATA)
    };
    let publisher = rig.publisher("a");
    put_staged(&mut rig, &[publisher], &descriptor, &text.clone().into());
    rig.restart();
    let app = rig.app("A");
    assert_eq!(rig.depth("A"), 4);
    assert!(rig.get(app, G::COMPLETE_MSG).unwrap() == text);
    assert_eq!(rig.texts("REPLY")[0], text[..100]);
}
