//! Ways in which a small right might have become a greater one.

use engine::*;
use mqi::{OpenOptions as O, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::{Kind, Object, Value};

use crate::{rig::*, steps::*};

/// Connects an ordinary user, with one right on each of these objects.
fn user(rig: &mut Rig, name: &str, rights: &[(i32, &str, &[i32])]) -> ConnectionId {
    let connect = (MQOT_Q_MGR, profile::SELF, &[MQAUTH_CONNECT][..]);
    for &(object_type, profile, rights) in [connect].iter().chain(rights) {
        let record = Object::new(Kind::Authority, &format!("{name} {profile}"))
            .with(MQIACF_OBJECT_TYPE, object_type)
            .with(MQCACF_AUTH_PROFILE_NAME, profile)
            .with(MQIACF_ENTITY_TYPE, MQZAET_PRINCIPAL)
            .with(MQCACF_ENTITY_NAME, name)
            .with(MQIACF_AUTHORIZATION_LIST, Value::Ints(rights.into()));
        rig.define(record).unwrap();
    }
    let identity = Identity { principal: principal(name), ..Identity::default() };
    rig.engine.connect(rig.now, &Name::BLANK, identity).unwrap()
}

fn principal(name: &str) -> Principal {
    Principal { user: name.into(), groups: Vec::new() }
}

#[test]
fn the_maker_of_a_dynamic_queue_cannot_alter_it() {
    let mut rig = Rig::furnished([]);
    let ann = user(&mut rig, "ann", &[(MQOT_Q, "TEMPORARY", &[MQAUTH_INPUT, MQAUTH_DISPLAY])]);
    let request = OpenRequest {
        dynamic_name: "MINE".into(),
        ..OpenRequest::queue("TEMPORARY", O::INPUT_SHARED)
    };
    rig.engine.open(rig.now, ann, &request).unwrap();
    let wanted = Rights::of(&[MQAUTH_OUTPUT, MQAUTH_DELETE, MQAUTH_CHANGE]);
    let missing = wanted - rig.engine.rights(&principal("ann"), MQOT_Q, "MINE");
    assert_eq!(missing.words(), ["CHG"]);
}

#[test]
fn a_subscriber_cannot_put_on_its_managed_queue() {
    let mut rig = Rig::furnished([topic("NEWS", "news")]);
    let ann = user(&mut rig, "ann", &[(MQOT_TOPIC, "NEWS", &[MQAUTH_SUBSCRIBE])]);
    let open_options = O::INPUT_SHARED | O::OUTPUT | O::SET_ALL_CONTEXT;
    let request = SubscribeRequest { open_options, ..named("", MANAGED, "news") };
    let queue = rig.subscribe_on(ann, &request).unwrap().queue;
    assert_eq!(rig.send(queue, P::SET_ALL_CONTEXT, "forged"), Err(Reason::NOT_OPEN_FOR_OUTPUT));
}

#[test]
fn a_subscription_belongs_to_a_whole_name() {
    let mut rig = Rig::furnished([]);
    let request = named("S", DURABLE | S::FIXED_USERID, "a");
    let resume = |rig: &mut Rig, name| {
        let connection = rig.connect_as(name);
        rig.subscribe_on(connection, &request).map(|subscriber| rig.abandon(subscriber.queue))
    };
    resume(&mut rig, "service-account-billing").unwrap();
    rig.restart();
    assert_eq!(resume(&mut rig, "service-account-hr"), Err(Reason::IDENTITY_MISMATCH));
    assert_eq!(resume(&mut rig, "service-account-billing"), Ok(()));
}

#[test]
fn a_report_for_a_forbidden_queue_is_a_dead_letter_with_no_data() {
    let mut rig = Rig::furnished([local("Q"), local("REPLY")]);
    rig.use_dead_letter_queue();
    let ann = user(&mut rig, "ann", &[(MQOT_Q, "Q", &[MQAUTH_OUTPUT])]);
    let app = rig.open_on(ann, "Q", O::OUTPUT).unwrap();
    rig.put(app, asking(MQRO_COA_WITH_FULL_DATA), "pay me");
    assert_eq!((rig.depth("Q"), rig.depth("REPLY")), (1, 0));
    let [(_, letter)] = rig.take_all("DLQ").try_into().unwrap();
    assert_eq!(letter.len(), MQDLH_LENGTH_1 as usize);
    assert_eq!(rig.engine.take_refusals()[0].profile, "REPLY");
}

#[test]
fn the_policy_queue_is_absent_for_those_who_may_not_browse_it() {
    let name = "SYSTEM.PROTECTION.POLICY.QUEUE";
    let mut rig = Rig::furnished([local(name)]);
    let ann = user(&mut rig, "ann", &[]);
    assert_eq!(rig.open_on(ann, name, O::BROWSE).unwrap_err(), Reason::UNKNOWN_OBJECT_NAME);
    assert!(rig.engine.take_refusals().is_empty());
    assert_eq!(rig.open_on(ann, name, O::OUTPUT).unwrap_err(), Reason::NOT_AUTHORIZED);
}
