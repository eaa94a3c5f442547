//! Queues that are deeper than memory, large bodies, and a full disk.

use bytes::Bytes;
use engine::*;
use mqi::{consts::*, *};

use crate::rig::*;

fn numbered(number: u32) -> Id {
    let mut id = id(1);
    id.0[..4].copy_from_slice(&number.to_be_bytes());
    id
}

fn admitted(rig: &mut Rig) -> Vec<ConnectionId> {
    rig.engine.take_admitted().collect()
}

#[test]
fn a_get_by_id_reads_a_few_pages_however_many_checkpoints_there_were() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    for number in 0..2000 {
        rig.put(
            app,
            Descriptor { correl_id: numbered(number), ..persistent() },
            &number.to_string(),
        );
        if number % 20 == 19 {
            rig.checkpoint();
        }
    }
    rig.restart();
    let app = rig.app("Q");
    for number in (0..2000).rev().step_by(37) {
        rig.pages_read = 0;
        let got = rig.request(app, &by_correl_id(GetOptions::empty(), numbered(number)));
        assert_eq!(text(got), Ok(number.to_string()));
        assert!(rig.pages_read <= 12, "{} reads", rig.pages_read);
    }
}

#[test]
fn messages_that_share_an_id_are_got_in_order_past_others_that_stay() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    for number in 0..1500 {
        rig.put(
            app,
            Descriptor { correl_id: id(1 + (number % 2) as u8), ..persistent() },
            &number.to_string(),
        );
    }
    rig.checkpoint();
    for number in (1..1500).step_by(2) {
        let got = rig.request(app, &by_correl_id(GetOptions::empty(), id(2)));
        assert_eq!(text(got), Ok(number.to_string()));
    }
    assert!(rig.pages_read < 1500, "{} reads", rig.pages_read);
}

#[test]
fn non_persistent_messages_spill_to_pages_and_are_gone_after_a_restart() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    let mut put = 0;
    while rig.engine.pressure() == Pressure::Easy {
        let descriptor = if put == 7 { persistent() } else { Descriptor::default() };
        rig.put(app, descriptor, &put.to_string());
        put += 1;
    }
    rig.checkpoint();
    assert_eq!(rig.engine.pressure(), Pressure::Easy);
    let before = rig.engine.forced();
    for number in 0..7 {
        assert_eq!(rig.get(app, GetOptions::empty()), Ok(number.to_string()));
    }
    assert_eq!((rig.engine.forced(), rig.pages_read > 0), (before, true));
    rig.restart();
    let app = rig.app("Q");
    assert_eq!(rig.drain(app), ["7"]);
}

#[test]
fn one_who_asks_to_put_waits_while_memory_is_crowded() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.put(app, Descriptor::default(), &"x".repeat(3 << 20));
    rig.engine.admit(app.connection, None);
    rig.step_checkpoint();
    assert_eq!((rig.engine.pressure(), admitted(&mut rig)), (Pressure::Crowded, vec![]));
    rig.step_checkpoint();
    assert_eq!(admitted(&mut rig), [app.connection]);
}

#[test]
fn a_large_body_is_logged_once_in_chunks_between_other_records() {
    let mut rig = Rig::new([local("Q")]);
    let (large, small) = (rig.app("Q"), rig.app("Q"));
    let body = Bytes::from("0123456789".repeat(1000));
    rig.engine.admit(large.connection, Some(body.clone()));
    let mut batches = 0;
    while admitted(&mut rig).is_empty() {
        assert!(rig.engine.try_snapshot().is_none());
        rig.put(small, persistent(), "small");
        rig.write_log(Lsn(u64::MAX));
        batches += 1;
    }
    assert_eq!(batches, 9);
    let descriptor = &mut persistent();
    let request = PutRequest::new(descriptor, PutOptions::empty(), body.clone());
    rig.engine.put(rig.now, large.connection, large.hobj, request).unwrap();
    rig.engine.leave_line(large.connection);
    rig.restart();
    assert!(rig.log_bytes() < 2 * body.len());
    let app = rig.app("Q");
    assert_eq!(rig.drain(app).last().unwrap().as_bytes(), body);
}

#[test]
fn a_caller_that_vanishes_while_its_body_is_staged_holds_nobody_up() {
    let mut rig = Rig::new([local("Q")]);
    let (first, second) = (rig.app("Q"), rig.app("Q"));
    rig.engine.admit(first.connection, Some(vec![1; 5000].into()));
    rig.engine.admit(second.connection, Some(vec![2; 10].into()));
    rig.engine.abandon(rig.now, first.connection);
    assert_eq!(admitted(&mut rig), [second.connection]);
}

#[test]
fn a_full_disk_refuses_only_puts_that_need_it() {
    let mut rig = Rig::new([local("Q").with(MQIA_DEF_PERSISTENCE, MQPER_PERSISTENT)]);
    let app = rig.app("Q");
    rig.put(app, persistent(), "before");
    rig.engine.set_disk_full(true);
    let refused = rig.put_with(app, &mut Descriptor::default(), PutOptions::empty(), "refused");
    assert_eq!(refused, Err(Reason::Q_SPACE_NOT_AVAILABLE));
    rig.put(
        app,
        Descriptor { persistence: MQPER_NOT_PERSISTENT, ..Descriptor::default() },
        "quick",
    );
    assert_eq!(rig.get(app, GetOptions::empty()).unwrap(), "before");
    rig.engine.set_disk_full(false);
    rig.put(app, persistent(), "after");
    assert_eq!(rig.drain(app), ["quick", "after"]);
}

#[test]
fn non_persistent_messages_cannot_go_on_filling_a_full_disk() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.engine.set_disk_full(true);
    let accepted = (0..100).take_while(|_| {
        let put =
            rig.put_with(app, &mut Descriptor::default(), PutOptions::empty(), &"x".repeat(8000));
        rig.checkpoint();
        put.is_ok()
    });
    assert!((1..10).contains(&accepted.count()));
}

#[test]
fn large_non_persistent_puts_come_into_memory_one_at_a_time_and_others_go_ahead() {
    let mut rig = Rig::new([local("Q")]);
    let [first, second, small] = [(); 3].map(|()| rig.app("Q"));
    [first, second].iter().for_each(|app| rig.engine.admit(app.connection, Some(Bytes::new())));
    assert_eq!(admitted(&mut rig), [first.connection]);
    rig.put(first, Descriptor::default(), &"x".repeat(3 << 20));
    rig.engine.leave_line(first.connection);
    rig.engine.admit(small.connection, None);
    assert_eq!(admitted(&mut rig), []);
    (0..2).for_each(|_| rig.step_checkpoint());
    assert_eq!(admitted(&mut rig), [small.connection, second.connection]);
}

#[test]
fn a_large_message_that_stays_for_others_is_not_delivered_without_room() {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    rig.put(app, Descriptor::default(), "12345");
    let mut get = |options, shared_bytes_max| {
        let request = GetRequest { shared_bytes_max, ..GetRequest::new(options) };
        rig.engine.get(rig.now, app.connection, app.hobj, &request)
    };
    assert!(matches!(get(GetOptions::BROWSE_NEXT, 4), Ok(Got::Need(Need::Room(5)))));
    assert_eq!(text(get(GetOptions::BROWSE_NEXT, 5)).unwrap(), "12345");
    assert_eq!(text(get(GetOptions::empty(), 4)).unwrap(), "12345");
}
