//! Random selectors, compared with simple models.

use mqi::Descriptor;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use selector::Selector;

use crate::{Message, Truth, sample};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
fn seeded() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1414);
    }
    config
}

/// A condition and its truth as 0, 1 (unknown) or 2, so that AND is `min` and OR is `max`.
fn conditions() -> impl Strategy<Value = (String, u8)> {
    let leaves =
        select(&[("no", 0), ("n < 0", 0), ("unset = 1", 1), ("yes", 2), ("s LIKE 'i%'", 2)]);
    leaves.prop_map(|(text, truth)| (text.to_owned(), truth)).prop_recursive(5, 32, 2, |inner| {
        (inner.clone(), inner, 0..3).prop_map(|((a, x), (b, y), operator)| match operator {
            0 => (format!("NOT {a}"), 2 - x),
            1 => (format!("({a} AND {b})"), x.min(y)),
            _ => (format!("({a} OR {b})"), x.max(y)),
        })
    })
}

fn is_like(text: &[char], pattern: &[char]) -> bool {
    match (pattern, text) {
        (['%', rest @ ..], _) => (0..=text.len()).any(|run| is_like(&text[run..], rest)),
        ([piece, rest @ ..], [first, text @ ..]) => {
            [*first, '_'].contains(piece) && is_like(text, rest)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_parsed_or_explained_in_one_line(
        text in prop_oneof![
            ".{0,16}",
            "[0-9a-fxXlLeE_.+\"'é\n-]{0,8}",
            "((n|s|min|0|'a'|JMSTimestamp|NOT|AND|OR|IN|IS|NULL|LIKE|BETWEEN|[-*/=<(),]) ){0,7}",
        ],
    ) {
        let Message { descriptor, data } = sample();
        match Selector::parse(&text) {
            Ok(None) => prop_assert!(text.trim().is_empty()),
            Ok(Some(selector)) => {
                prop_assert_eq!(selector.matches(&descriptor, &data), sample().truth(&text) == Truth::True);
            }
            Err(error) => prop_assert_eq!(error.to_string().lines().count(), 1),
        }
    }

    #[test]
    fn logic_agrees_with_its_truth_tables((text, truth) in conditions()) {
        sample().check([Truth::False, Truth::Unknown, Truth::True][usize::from(truth)], &[&text]);
    }

    #[test]
    fn like_agrees_with_a_search_of_every_split(text in "[aé]{0,6}", pattern in "[aé%_]{0,6}") {
        let message = Message::new(Descriptor::default(), &[&format!("<usr><s>{text}</s></usr>")]);
        let expected = is_like(&Vec::from_iter(text.chars()), &Vec::from_iter(pattern.chars()));
        prop_assert_eq!(message.is_selected(&format!("s LIKE '{pattern}'")), expected);
    }

    #[test]
    fn a_number_equals_its_own_literal(integer: i64, double in prop::num::f64::NORMAL) {
        let usr = format!("<usr><i dt='i8'>{integer}</i><d dt='r8'>{double:E}</d></usr>");
        let text = format!("i = {integer} AND i = {integer:#x}L AND d = {double:e}");
        prop_assert!(Message::new(Descriptor::default(), &[&usr]).is_selected(&text));
    }

    #[test]
    fn a_garbled_put_time_is_null_or_a_time(date in "[0-9 é-]{8}", time in "[0-9 é-]{8}") {
        let (put_date, put_time) = (date.as_str().into(), time.as_str().into());
        let message = Message::new(Descriptor { put_date, put_time, ..Descriptor::default() }, &[]);
        prop_assert!(message.is_selected("JMSTimestamp IS NULL OR JMSTimestamp < 3e14"));
    }
}
