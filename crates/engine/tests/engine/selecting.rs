//! Selectors on queues, and the bound on those of subscriptions.

use std::sync::Arc;

use bytes::Bytes;
use engine::*;
use mqi::{GetOptions as G, PutOptions as P, *};
use selector::Selector;

use crate::{rig::*, steps::*};

fn open(rig: &mut Rig, selector: &str, options: OpenOptions) -> Result<App, Reason> {
    let (connection, selector) = (rig.connect(), Selector::parse(selector).unwrap().map(Arc::new));
    let request = OpenRequest { selector, ..OpenRequest::queue("Q", options) };
    Ok(App { connection, hobj: rig.engine.open(rig.now, connection, &request)?.hobj })
}

fn selecting(rig: &mut Rig, selector: &str) -> App {
    open(rig, selector, EVERYTHING).unwrap()
}

fn with_numbers(numbers: impl IntoIterator<Item = i32>) -> (Rig, App) {
    let mut rig = Rig::new([local("Q")]);
    let app = rig.app("Q");
    numbers.into_iter().for_each(|number| rig.put_number(app, number));
    (rig, app)
}

#[test]
fn only_a_handle_that_reads_may_have_one() {
    let refused = open(&mut Rig::new([local("Q")]), "n = 1", OpenOptions::OUTPUT);
    assert_eq!(refused.err(), Some(Reason::SELECTOR_INVALID_FOR_TYPE));
}

#[test]
fn it_takes_what_matches_in_order_wherever_that_is_stored() {
    for_each_recovery(|recovery| {
        let (mut rig, app) = with_numbers(1..=20);
        rig.put(app, persistent(), "no property");
        rig.restart_from(recovery);
        let app = selecting(&mut rig, "not (n > 2 and n < 19)");
        assert_eq!(rig.drain(app), ["1", "2", "19", "20"]);
        assert_eq!(rig.depth("Q"), 17);
    });
}

#[test]
fn it_combines_with_browsing_and_with_the_match_fields() {
    let (mut rig, producer) = with_numbers(1..=9);
    rig.put(producer, Descriptor { correl_id: id(1), ..persistent() }, "no property");
    rig.checkpoint();
    let app = selecting(&mut rig, "n = 3 or n = 8");
    let browsed =
        [G::BROWSE_NEXT, G::BROWSE_NEXT, G::BROWSE_NEXT, G::BROWSE_FIRST, G::MSG_UNDER_CURSOR];
    assert_eq!(
        browsed.map(|options| rig.get(app, options).unwrap_or_default()),
        ["3", "8", "", "3", "3"]
    );
    assert_eq!(
        text(rig.request(app, &by_correl_id(G::empty(), id(1)))),
        Err(Reason::NO_MSG_AVAILABLE)
    );
    assert_eq!(rig.drain(app), ["8"]);
}

#[test]
fn a_message_that_lands_behind_the_search_is_still_found() {
    let (mut rig, other) = with_numbers(1..=6);
    rig.get(other, G::SYNCPOINT).unwrap();
    rig.send(other, P::SYNCPOINT, "backed out").unwrap();
    rig.checkpoint();
    let app = selecting(&mut rig, "n = 1 or n is null");
    assert_eq!(rig.drain(app), NOTHING);
    rig.backout(other);
    rig.put(other, Descriptor { priority: 9, ..persistent() }, "urgent");
    assert_eq!(rig.drain(app), ["urgent", "1"]);
}

#[test]
fn a_backout_has_a_message_judged_again() {
    let (mut rig, other) = with_numbers([1]);
    let app = selecting(&mut rig, "JMSXDeliveryCount > 1");
    assert_eq!(rig.drain(app), NOTHING);
    rig.get(other, G::SYNCPOINT).unwrap();
    rig.backout(other);
    assert_eq!(rig.drain(app), ["1"]);
}

#[test]
fn a_waiting_get_lets_pass_what_does_not_match() {
    let (mut rig, producer) = with_numbers([1]);
    let app = selecting(&mut rig, "n = 3");
    rig.wait(app, G::empty());
    for (number, expected) in [(2, None), (3, Some("3"))] {
        rig.put_number(producer, number);
        assert_eq!(rig.handed(app, G::empty()).as_deref(), expected);
    }
    assert_eq!(rig.drain(producer), ["1", "2"]);
}

#[test]
fn a_message_that_another_takes_while_it_is_judged_is_not_delivered_twice() {
    let (mut rig, other) = with_numbers(1..=2);
    let App { connection, hobj } = selecting(&mut rig, "n > 0");
    let got = rig.engine.get(rig.now, connection, hobj, &GetRequest::new(G::empty()));
    let Ok(Got::Need(need)) = got else { panic!("expected a need, not {got:?}") };
    assert_eq!(rig.get(other, G::empty()).unwrap(), "1");
    rig.meet(need);
    assert_eq!(rig.drain(App { connection, hobj }), ["2"]);
}

#[test]
fn one_call_examines_a_bounded_batch_and_no_message_is_examined_twice() {
    const DEPTH: usize = 4000;
    let (mut rig, producer) = with_numbers([]);
    let App { connection, hobj } = selecting(&mut rig, "n = 1");
    let batches = |rig: &mut Rig, arrivals| {
        (0..arrivals).for_each(|_| rig.put(producer, Descriptor::default(), ""));
        let mut sizes = Vec::new();
        loop {
            match rig.engine.get(rig.now, connection, hobj, &GetRequest::new(G::empty())) {
                Ok(Got::Need(Need::Verdicts(candidates))) => {
                    sizes.push(candidates.bytes() / size_of::<Message>());
                    rig.meet(Need::Verdicts(candidates));
                }
                other => break assert_eq!(other.err(), Some(Reason::NO_MSG_AVAILABLE)),
            }
        }
        sizes
    };
    let first = batches(&mut rig, DEPTH);
    assert_eq!((first.iter().max(), first.iter().sum()), (Some(&128), DEPTH));
    assert_eq!(batches(&mut rig, 1), [1]);
}

#[test]
fn verdicts_for_a_closed_handle_are_not_taken_for_those_of_the_next() {
    let (mut rig, _) = with_numbers(1..=2);
    let first = selecting(&mut rig, "n = 1");
    let need = |rig: &mut Rig, App { connection, hobj }| match rig.engine.get(
        rig.now,
        connection,
        hobj,
        &GetRequest::new(G::empty()),
    ) {
        Ok(Got::Need(need)) => need,
        got => panic!("expected a need, not {got:?}"),
    };
    let late = need(&mut rig, first);
    rig.abandon(first);
    let second = selecting(&mut rig, "n = 2");
    assert_eq!((second.connection, second.hobj), (first.connection, first.hobj));
    need(&mut rig, second);
    rig.meet(late);
    assert_eq!(rig.drain(second), ["2"]);
}

/// Its pattern is tried at each place in a long run of `a`, and fails only at the end.
fn slow_selector() -> String {
    format!("long LIKE '%{}b'", "a".repeat(200))
}

fn put_long(rig: &mut Rig, app: App, ending: &str, options: P) -> Result<Sent, Reason> {
    let folder = format!("<usr><long>{}{ending}</long></usr>", "a".repeat(30_000));
    let mut descriptor = persistent();
    let data = properties::with_folder(&mut descriptor, &Bytes::from(ending.to_owned()), &folder);
    rig.engine.put(
        rig.now,
        app.connection,
        app.hobj,
        PutRequest::new(&mut descriptor, options, data),
    )
}

#[test]
fn a_get_by_token_leaves_slow_judging_to_its_caller() {
    let (mut rig, other) = with_numbers([]);
    let requests = ["c", "b"].map(|ending| {
        put_long(&mut rig, other, ending, P::empty()).unwrap();
        let token = rig.take(other, G::BROWSE_NEXT).unwrap().token;
        GetRequest {
            criteria: Criteria { token, ..Criteria::default() },
            ..GetRequest::new(G::empty())
        }
    });
    let app = selecting(&mut rig, &slow_selector());
    for (request, expected) in requests.iter().zip([Err(Reason::NO_MSG_AVAILABLE), Ok("b".into())])
    {
        let got = rig.engine.get(rig.now, app.connection, app.hobj, request);
        assert!(matches!(got, Ok(Got::Need(Need::Verdicts(_)))));
        assert_eq!(text(rig.request(app, request)), expected);
    }
}

#[test]
fn a_copy_that_would_take_too_long_to_judge_is_undeliverable() {
    let mut rig = Rig::furnished([]);
    let [slow, quick] =
        [("SLOW", slow_selector()), ("QUICK", "long LIKE 'a%b'".into())].map(|(name, selector)| {
            rig.subscribe(&SubscribeRequest { selector, ..named(name, DURABLE, "a") })
                .unwrap()
                .queue
        });
    let publisher = rig.publisher("a");
    assert_eq!(put_long(&mut rig, publisher, "b", P::empty()), Err(Reason::PUBLICATION_FAILURE));

    rig.use_dead_letter_queue();
    put_long(&mut rig, publisher, "b", P::empty()).unwrap();
    assert_eq!((rig.drain(slow), rig.drain(quick)), (vec![], vec!["b".into()]));
    let letters = rig.dead_letters();
    assert!(matches!(&letters[..], [letter] if letter.starts_with("2478 ")));
}
