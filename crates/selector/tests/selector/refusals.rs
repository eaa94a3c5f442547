//! What is not a selector, and how that is said.

use mqi::Reason;
use selector::{DEPTH_MAX, LENGTH_MAX, Selector};

#[track_caller]
fn check(expected: Result<(), Reason>, texts: &[&str]) {
    for text in texts {
        let outcome = Selector::parse(text).map(drop).map_err(|error| error.reason());
        assert_eq!(outcome, expected, "{text}");
    }
}

const SYNTAX: Result<(), Reason> = Err(Reason::SELECTOR_SYNTAX_ERROR);

#[test]
fn bad_syntax_is_refused() {
    check(
        SYNTAX,
        &[
            "= a 'b'",
            "a =",
            "a == 1",
            "a != 1",
            "a = 1 b",
            "(a",
            "a)",
            "a = \"b\"",
            "a = 'b",
            "a = ‘b’",
            "1a IS NULL",
            "%a IS NULL",
            "a..b",
            "a. = 1",
            "a = NULL",
            "a IS 1",
            "a NOT",
            "a < b < c",
            "a IN ()",
            "a IN ('b',)",
            "a BETWEEN 1 OR 2",
            "a LIKE 'b' ESCAPE ''",
            "a LIKE 'b' ESCAPE 'cd'",
            "a LIKE 'b!' ESCAPE '!'",
            "Root.MQMD.Colour = 1",
        ],
    );
}

#[test]
fn bad_literals_are_refused() {
    check(
        SYNTAX,
        &[
            "a = 9223372036854775808",
            "a = 1 -9223372036854775808",
            "a = -9223372036854775809",
            "a = 08",
            "a = 0x",
            "a = 1e",
            "a = 1.2.3",
            "a = 1_",
            "a = 1._5",
            "a = 1.0L",
            "a = 1e999",
            "a = 1e39f",
            "a = 0x\"\"",
            "a = 0x\"abc\"",
            "a = 0x\"éé\"",
            "a = 0x\"ab",
        ],
    );
}

#[test]
fn keywords_are_not_names() {
    for keyword in "NULL true FALSE not AND or BETWEEN like IN is ESCAPE".split(' ') {
        check(SYNTAX, &[&format!("{keyword} = 0"), &format!("{keyword} > 0")]);
    }
}

#[test]
fn type_errors_that_show_without_a_message_are_refused() {
    check(
        SYNTAX,
        &[
            "1",
            "'a'",
            "a + 1",
            "NOT 1",
            "a AND 'b'",
            "1 OR a",
            "a > 'b'",
            "'a' <= b",
            "a >= TRUE",
            "a + 'b' = 1",
            "TRUE * 2 = a",
            "-'a' = b",
            "a + 1 = 'b'",
            "0x\"01\" = 'a'",
            "a BETWEEN 'b' AND 'c'",
            "a IN (1, 2)",
            "a LIKE 7",
            "a LIKE b",
            "'a' LIKE 'a'",
            "a + 1 IS NULL",
        ],
    );
}

#[test]
fn a_selector_that_is_false_without_any_property_is_refused() {
    check(Err(Reason::SELECTOR_ALWAYS_FALSE), &["FALSE", "1 = 2", "NOT (TRUE <> FALSE)"]);
    check(Ok(()), &["TRUE", "TRUE OR (FALSE AND FALSE)", "FALSE AND a", "JMSPriority > 9"]);
}

#[test]
fn length_and_nesting_have_bounds() {
    check(Ok(()), &[&"a".repeat(LENGTH_MAX)]);
    check(Err(Reason::SELECTION_STRING_ERROR), &[&"a".repeat(LENGTH_MAX + 1)]);
    let depth = DEPTH_MAX + 1;
    check(
        SYNTAX,
        &[
            &format!("{}a{}", "(".repeat(depth), ")".repeat(depth)),
            &format!("{}a", "NOT ".repeat(depth)),
            &format!("{}a = 1", "-".repeat(depth)),
            &"(".repeat(LENGTH_MAX),
        ],
    );
}

#[test]
fn an_error_points_at_the_fault() {
    for (text, expected) in [
        ("é > 'x'", r#"expected a number at character 5: "'x'""#),
        ("a AND (b OR c", "expected ) at the end"),
        ("a = 'x\ny", r#"the quote is never closed at character 5: "'x\ny""#),
        ("1 > 2", "the selector is false for every message"),
    ] {
        assert_eq!(Selector::parse(text).unwrap_err().to_string(), expected);
    }
}
