//! When an application may be moved to another member.

use engine::*;
use mqi::{consts::*, *};

use crate::rig::{App, EVERYTHING, Rig, local};

/// Two connections of one instance.
fn instance(mobility: Mobility) -> (Rig, [App; 2]) {
    let mut rig = Rig::new([local("Q")]);
    let identity = Identity {
        channel: "APP".into(),
        options: MQCNO_RECONNECT,
        mobility: Mobility { tag: vec![1], can_be_told: true, ..mobility },
        ..Identity::privileged()
    };
    let apps = [(); 2].map(|()| {
        let connection = rig.engine.connect(rig.now, &Name::BLANK, identity.clone()).unwrap();
        rig.open_on(connection, "Q", EVERYTHING).unwrap()
    });
    (rig, apps)
}

fn hindrance(rig: &Rig) -> i32 {
    let [only] = &rig.engine.application_instances(rig.now)[..] else { panic!("not one instance") };
    only.instance.hindrance
}

#[test]
fn a_transaction_on_any_connection_holds_the_instance_back_unless_the_move_is_forced() {
    for (options, expected) in
        [(0, MQIMMREASON_IN_TRANSACTION), (MQBNO_OPTIONS_IGNORE_TRANS, MQIMMREASON_NONE)]
    {
        let (mut rig, [idle, busy]) = instance(Mobility { options, ..Mobility::default() });
        rig.put_with(busy, &mut Descriptor::default(), PutOptions::SYNCPOINT, "x").unwrap();
        assert_eq!(hindrance(&rig), expected);
        if options == 0 {
            assert_eq!(rig.engine.begin_move(rig.now, idle.connection, false), None);
        }
        assert_eq!(rig.engine.begin_move(rig.now, idle.connection, options == 0).unwrap().len(), 2);
        assert_eq!(hindrance(&rig), MQIMMREASON_MOVING);
    }
}

#[test]
fn a_requester_stays_until_its_reply_comes_or_its_request_expires() {
    let (mut rig, [sender, receiver]) =
        instance(Mobility { application_type: MQBNO_BALTYPE_REQREP, ..Mobility::default() });
    let request = Descriptor { reply_to_q: "Q".into(), expiry: 50, ..Descriptor::default() };
    rig.put(sender, request.clone(), "first");
    assert_eq!(hindrance(&rig), MQIMMREASON_AWAITS_REPLY);
    rig.get(receiver, GetOptions::empty()).unwrap();
    assert_eq!(hindrance(&rig), MQIMMREASON_NONE);

    rig.put(sender, request, "second");
    assert_eq!(hindrance(&rig), MQIMMREASON_AWAITS_REPLY);
    rig.pass(5_000);
    assert_eq!(hindrance(&rig), MQIMMREASON_NONE);
}
