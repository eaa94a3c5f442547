//! Literals, operators and three-valued logic.

use selector::{DEPTH_MAX, Selector};

use crate::{Message, Truth::*, sample};

#[test]
fn numbers_are_written_as_in_java() {
    sample().check(
        True,
        &[
            "n = 29",
            "n = +29L",
            "n = 035",
            "n = 0x1d",
            "n = 0X1Dl",
            "n = 0b11101",
            "n = 2_9",
            "n = 0x1e-1",
            "min = -9223372036854775808L",
            "0xffffffffffffffff = -1",
            "0 = 0.",
            "d = 7E3",
            "d = 7000.",
            "d = .7e4",
            "d = 70000e-1",
            "d = 7000d",
            "d = 07000.0",
            "f = 1.1F",
        ],
    );
}

#[test]
fn strings_and_byte_strings_compare_exactly() {
    sample().check(True, &["s = 'it''s'", "empty = ''", "b = 0x\"002f\"", "b = \"0X002F\""]);
    sample().check(False, &["s = 'IT''S'", "s = 'it''s '", "b = 0x\"2F\"", "b = 0x\"002F00\""]);
}

#[test]
fn keywords_ignore_case_and_names_do_not() {
    sample().check(
        True,
        &[
            "N is Null aNd not no Or false",
            "n\tbetween\n1\x0cand\r29",
            "$é_€ in('x')",
            "usr.n=29 and app.order.size=3",
        ],
    );
}

#[test]
fn arithmetic_promotes_as_java_does() {
    sample().check(
        True,
        &[
            "n / 2 = 14",
            "-n / 2 = -14",
            "n / 2.0 = 14.5",
            "n = 29.0",
            "n < d",
            "f <> 1.1",
            "f * 2 = 2.2f",
            "16777217 = 16777216f",
            "9007199254740993 <> 9007199254740992",
            "d / 0 > 1e308",
            "nan <> nan",
        ],
    );
    sample().check(False, &["nan = nan", "nan < 0", "nan >= 0", "nan NOT BETWEEN 0 AND 1"]);
    sample().check(Unknown, &["n / 0 = 1", "min - 1 < 0", "-min < 0", "min / -1 < 0", "s + 1 = 1"]);
}

#[test]
fn operators_bind_as_in_sql() {
    sample().check(
        True,
        &[
            "1 + 2 * 3 - 4 / 4 = 6",
            "10 - 4 - 3 = 3",
            "24 / 4 / 2 = 3",
            "- n + n = 0",
            "- - n = n",
            "(1 + 2) * 3 = 9",
            "yes OR yes AND no",
            "NOT n = 1",
            "n BETWEEN 28 + 1 AND 29 AND yes",
            "(n > 1) = yes",
            "1 < n",
            "n <= 29 AND n >= 29",
        ],
    );
    sample().check(False, &["NOT no AND no", "(yes OR yes) AND no", "n < 29 OR n > 29"]);
}

#[test]
fn a_missing_property_is_null_and_makes_a_comparison_unknown() {
    sample().check(True, &["unset IS NULL", "nil IS NULL", "empty IS NOT NULL", "nan IS NOT NULL"]);
    sample().check(False, &["unset IS NOT NULL", "no IS NULL"]);
    sample().check(
        Unknown,
        &[
            "unset",
            "nil = nil",
            "unset <> 1",
            "unset + 2 < 10",
            "unset IN ('a')",
            "unset NOT IN ('a')",
            "unset LIKE '%'",
            "unset NOT LIKE 'a'",
            "unset BETWEEN 1 AND 2",
            "n BETWEEN 1 AND unset",
        ],
    );
}

#[test]
fn logic_has_three_values() {
    sample().check(True, &["yes OR unset", "unset OR yes", "n NOT BETWEEN 30 AND unset"]);
    sample().check(False, &["no AND unset", "unset AND no", "no OR no", "n BETWEEN 30 AND unset"]);
    sample().check(Unknown, &["yes AND unset", "unset OR no", "NOT unset", "n", "s OR no"]);
}

#[test]
fn values_of_unlike_types_compare_as_false() {
    sample().check(
        False,
        &[
            "digits = 29",
            "digits <> 29",
            "digits > 1",
            "n = '29'",
            "yes = 1",
            "s >= s",
            "yes > no",
            "digits BETWEEN 1 AND 30",
            "digits NOT BETWEEN 1 AND 2",
            "n IN ('29')",
            "n NOT IN ('1')",
            "n LIKE '29'",
            "n NOT LIKE '1'",
        ],
    );
}

#[test]
fn lists_and_patterns_test_strings() {
    sample().check(
        True,
        &[
            "digits IN ('z', 'y', '29', 'a')",
            "digits NOT IN ('2', '9')",
            "u LIKE '____'",
            "u LIKE '\\__\\%%' ESCAPE '\\'",
            "u LIKE 'é_ééé%x' ESCAPE 'é'",
            "s LIKE 'i%''%s'",
            "empty LIKE '%%'",
            "s NOT LIKE 'it'",
        ],
    );
    sample().check(False, &["s LIKE 'I%'", "empty LIKE '_'", "s LIKE 'it%%s' ESCAPE '%'"]);
}

#[test]
fn a_pattern_does_not_backtrack_without_bound() {
    let message =
        Message::new(<_>::default(), &[&format!("<usr><s>{}</s></usr>", "a".repeat(2000))]);
    message.check(False, &[&format!("s LIKE '{}b'", "%a".repeat(500))]);
}

#[test]
fn the_longest_and_deepest_selectors_fit_a_small_stack() {
    let deep = |open: &str, middle| open.repeat(DEPTH_MAX) + middle + &")".repeat(DEPTH_MAX);
    let selectors = [
        "no OR ".repeat(1700) + "yes",
        "yes AND ".repeat(1270) + "yes",
        "1+".repeat(5000) + "1=5001",
        deep("no OR yes AND yes = (", "yes"),
        "29 = ".to_owned() + &deep("0 + 1 * (", "n"),
        "NOT ".repeat(DEPTH_MAX) + "yes",
    ];
    let run = move || selectors.iter().all(|text| sample().is_selected(text));
    let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap();
    assert!(thread.join().unwrap());
}

#[test]
fn selectors_are_equal_by_their_text() {
    fn parse(text: &str) -> Option<impl Send + Sync + PartialEq + std::fmt::Debug + use<>> {
        Selector::parse(text).unwrap()
    }
    assert_eq!(parse(" \t\n"), None);
    assert_eq!(parse("a = 1"), parse("a = 1"));
    assert_ne!(parse("a = 1"), parse("a=1"));
    assert_eq!(Selector::parse(" a ").unwrap().unwrap().text(), " a ");
}
