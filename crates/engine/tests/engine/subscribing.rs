//! The lives of subscriptions and of their managed queues.

use engine::*;
use mqi::{CloseOptions as C, PutOptions as P, SubscribeOptions as S, consts::*, *};
use objects::{Kind, Namespace, Object};

use crate::{rig::*, steps::*};

fn managed_queues(rig: &Rig) -> Vec<String> {
    rig.names(Namespace::Queue, "SYSTEM.MANAGED.")
}

/// With a durable subscription `S` on `a`, which nobody has open.
fn with_subscription() -> Rig {
    let mut rig = Rig::furnished([]);
    let subscriber = rig.subscribe(&named("S", DURABLE, "a")).unwrap();
    rig.abandon(subscriber.queue);
    rig
}

#[test]
fn a_bad_request_gives_its_reason_and_leaves_nothing_behind() {
    let mut rig = with_subscription();
    rig.define(topic("T", "bare").with(MQCA_MODEL_NON_DURABLE_Q, "MISSING")).unwrap();
    let alter = S::ALTER | S::MANAGED | S::DURABLE;
    let selecting =
        |selector: &str, request| SubscribeRequest { selector: selector.into(), ..request };
    for (request, reason) in [
        (named("", S::MANAGED, "a"), Reason::OPTIONS_ERROR),
        (named("", DURABLE, "a"), Reason::SUB_NAME_ERROR),
        (named("SYSTEM.DEFAULT.SUB", DURABLE, "a"), Reason::SUB_NAME_ERROR),
        (named("S", MANAGED | S::DURABLE, "a"), Reason::SUB_ALREADY_EXISTS),
        (named("OTHER", S::RESUME, "a"), Reason::NO_SUBSCRIPTION),
        (named("OTHER", alter, "a"), Reason::NO_SUBSCRIPTION),
        (
            SubscribeRequest { by_id: Some(id(9)), ..named("S", DURABLE, "b") },
            Reason::NO_SUBSCRIPTION,
        ),
        (named("S", alter - S::DURABLE, "a"), Reason::DURABILITY_NOT_ALTERABLE),
        (named("S", alter - S::MANAGED, "a"), Reason::DEST_CLASS_NOT_ALTERABLE),
        (named("S", alter, "b"), Reason::TOPIC_NOT_ALTERABLE),
        (selecting("n = 1", named("S", alter, "a")), Reason::SELECTOR_NOT_ALTERABLE),
        (SubscribeRequest { level: 2, ..named("S", alter, "a") }, Reason::SUBLEVEL_NOT_ALTERABLE),
        (selecting("n =", named("", MANAGED, "a")), Reason::SELECTOR_SYNTAX_ERROR),
        (selecting("1 = 2", named("", MANAGED, "a")), Reason::SELECTOR_ALWAYS_FALSE),
        (named("", MANAGED, "bare"), Reason::INVALID_DESTINATION),
        (named("", S::CREATE, "a"), Reason::HOBJ_ERROR),
        (
            SubscribeRequest { open_options: OpenOptions::empty(), ..named("", MANAGED, "a") },
            Reason::OPTIONS_ERROR,
        ),
    ] {
        assert_eq!(rig.subscribe(&request).err(), Some(reason), "{request:?}");
    }
    assert_eq!(rig.names(Namespace::Subscription, ""), ["S", "SYSTEM.DEFAULT.SUB"]);
    assert_eq!(managed_queues(&rig).len(), 1);
}

#[test]
fn one_user_at_a_time_may_resume_and_only_the_owner_unless_it_says_otherwise() {
    let mut rig = with_subscription();
    let (stranger, resume) = (rig.connect_as("other"), named("S", DURABLE, "a"));
    assert_eq!(rig.subscribe_on(stranger, &resume).err(), Some(Reason::IDENTITY_MISMATCH));
    let owner = rig.subscribe(&named("S", DURABLE | S::ALTER | S::ANY_USERID, "a")).unwrap();
    assert_eq!(rig.subscribe(&resume).err(), Some(Reason::SUBSCRIPTION_IN_USE));
    assert_eq!(
        rig.engine.delete(Namespace::Subscription, "S", false),
        Err(Reason::SUBSCRIPTION_IN_USE)
    );
    rig.abandon(owner.queue);
    assert_eq!(rig.subscribe_on(stranger, &resume).unwrap().id, owner.id);
}

#[test]
fn only_a_durable_subscription_survives_a_restart() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([]);
        let request = SubscribeRequest { selector: "n <> 2".into(), ..named("S", DURABLE, "a/+") };
        let before = rig.subscribe(&request).unwrap();
        rig.subscribe(&named("FLEETING", MANAGED, "#")).unwrap();
        let publisher = rig.publisher("a/b");
        rig.put_number(publisher, 1);
        rig.restart_from(recovery);

        let publisher = rig.publisher("a/b");
        (2..=3).for_each(|number| rig.put_number(publisher, number));
        let after = rig.subscribe(&request).unwrap();
        assert_eq!((after.id, rig.drain(after.queue)), (before.id, vec!["1".into(), "3".into()]));
        assert_eq!(rig.names(Namespace::Subscription, "F"), NOTHING);
        assert!(
            matches!(&managed_queues(&rig)[..], [one] if one.starts_with("SYSTEM.MANAGED.DURABLE."))
        );
    });
}

#[test]
fn a_non_durable_subscription_ends_with_its_handle_and_its_queue_with_the_last_of_its_own() {
    let mut rig = Rig::furnished([]);
    let subscriber = rig.subscribe(&named("", MANAGED, "a")).unwrap();
    rig.publish("a", P::empty(), "before");
    assert_eq!(
        rig.close(subscriber.subscription, C::KEEP_SUB),
        Err(Reason::OPTION_NOT_VALID_FOR_TYPE)
    );
    rig.close(subscriber.subscription, C::empty()).unwrap();
    rig.publish("a", P::empty(), "after");
    assert_eq!(rig.drain(subscriber.queue), ["before"]);
    rig.close(subscriber.queue, C::empty()).unwrap();
    assert_eq!(managed_queues(&rig), NOTHING);
}

#[test]
fn removing_a_durable_subscription_discards_its_queue_even_if_a_crash_comes_first() {
    for_each_recovery(|recovery| {
        let mut rig = with_subscription();
        let subscriber = rig.subscribe(&named("OPEN", DURABLE, "a")).unwrap();
        let publisher = rig.publisher("a");
        rig.send(publisher, P::empty(), "left").unwrap();
        rig.send(publisher, P::SYNCPOINT, "uncommitted").unwrap();
        rig.engine.delete(Namespace::Subscription, "S", false).unwrap();
        rig.close(subscriber.subscription, C::REMOVE_SUB).unwrap();
        rig.commit(publisher);
        assert_eq!(managed_queues(&rig).len(), 1, "one is still open");
        rig.restart_from(recovery);
        assert_eq!(managed_queues(&rig), NOTHING);
        assert_eq!(rig.names(Namespace::Subscription, ""), ["SYSTEM.DEFAULT.SUB"]);
    });
}

#[test]
fn a_managed_queue_is_made_from_the_topics_model() {
    let mut rig = Rig::furnished([
        Object::new(Kind::ModelQueue, "SMALL").with(MQIA_MAX_Q_DEPTH, 1),
        topic("T", "a").with(MQCA_MODEL_DURABLE_Q, "SMALL"),
    ]);
    rig.subscribe(&named("S", DURABLE, "a/b")).unwrap();
    let publisher = rig.publisher("a/b");
    let results = [(); 2].map(|()| rig.send(publisher, P::empty(), "x").err());
    assert_eq!(results, [None, Some(Reason::PUBLICATION_FAILURE)]);
}

#[test]
fn a_durable_subscription_needs_a_queue_that_lasts() {
    let mut rig = Rig::furnished([local("Q")]);
    let provided = |queue: App| SubscribeRequest {
        destination: queue.hobj,
        ..named("S", DURABLE - S::MANAGED, "a")
    };
    let [temporary, lasting] = ["TEMPORARY", "Q"].map(|name| rig.app(name));
    let refused = rig.subscribe_on(temporary.connection, &provided(temporary));
    assert_eq!(refused.err(), Some(Reason::INVALID_DESTINATION));
    rig.subscribe_on(lasting.connection, &provided(lasting)).unwrap();
    rig.abandon(lasting);
    rig.engine.delete(Namespace::Queue, "Q", false).unwrap();
    assert_eq!(rig.subscribe(&named("S", S::RESUME, "")).err(), Some(Reason::INVALID_DESTINATION));
}

#[test]
fn the_users_of_a_shared_subscription_divide_its_publications() {
    let mut rig = Rig::furnished([]);
    let request = SubscribeRequest {
        shared: true,
        many_handles: true,
        ..named("S", MANAGED | S::RESUME, "a")
    };
    let [one, two] = [(); 2].map(|()| rig.subscribe(&request).unwrap().queue);
    let unshared = SubscribeRequest { shared: false, ..request };
    assert_eq!(rig.subscribe(&unshared).err(), Some(Reason(29440)));
    rig.publish("a", P::empty(), "first");
    assert_eq!((rig.drain(one).len(), rig.drain(two).len()), (1, 0));
    rig.abandon(one);
    rig.publish("a", P::empty(), "second");
    assert_eq!(rig.drain(two), ["second"]);
    rig.abandon(two);
    assert_eq!((rig.names(Namespace::Subscription, "S").len(), managed_queues(&rig).len()), (1, 0));
}

#[test]
fn a_subscription_expires_on_time_whatever_restarts_come_between() {
    for_each_recovery(|recovery| {
        let mut rig = Rig::furnished([]);
        rig.subscribe(&SubscribeRequest { expiry: 100, ..named("EXPIRING", DURABLE, "a") })
            .unwrap();
        rig.pass(9_000);
        rig.restart_from(recovery);
        rig.pass(999);
        assert_eq!(rig.names(Namespace::Subscription, "E"), ["EXPIRING"]);
        rig.pass(1);
        assert_eq!(
            (rig.names(Namespace::Subscription, "E").len(), managed_queues(&rig).len()),
            (0, 0)
        );
    });
}

#[test]
fn a_handle_outlives_its_expired_subscription_harmlessly() {
    let mut rig = Rig::furnished([]);
    let old = rig.subscribe(&SubscribeRequest { expiry: 1, ..named("S", DURABLE, "a") }).unwrap();
    rig.pass(100);
    let new = rig.subscribe(&named("S", DURABLE, "a")).unwrap();
    rig.close(old.subscription, C::REMOVE_SUB).unwrap();
    rig.publish("a", P::empty(), "x");
    assert_eq!((rig.drain(old.queue).len(), rig.drain(new.queue).len()), (0, 1));
}

#[test]
fn a_name_that_the_queue_manager_makes_never_takes_over_an_applications() {
    // The engine is deterministic, so a rehearsal tells what the names will be.
    let scene = |subscription: &str, queue: &str| {
        let mut rig = Rig::furnished([]);
        rig.define(local(queue)).unwrap();
        let first = rig.subscribe(&named(subscription, MANAGED, "a")).unwrap();
        let before = managed_queues(&rig);
        let second = rig.subscribe(&named("", MANAGED, "a")).unwrap();
        let made = managed_queues(&rig).into_iter().find(|name| !before.contains(name));
        (rig, [first, second], made)
    };
    let (_, [_, rehearsed], queue) = scene("S", "Q");
    let (_, _, made) = scene("S", &queue.unwrap());
    assert!(made.is_some());
    let (mut rig, subscribers, _) = scene(&rehearsed.id.to_string(), "Q");
    assert_eq!(rig.names(Namespace::Subscription, "4").len(), 2);
    subscribers.into_iter().for_each(|subscriber| rig.abandon(subscriber.queue));
    assert_eq!(managed_queues(&rig), NOTHING);
}
