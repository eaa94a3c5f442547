//! How a script is split into commands.

use admin::mqsc::{Entry, Script};

/// `expected` holds each command's text, or its error.
#[track_caller]
fn check(script: impl AsRef<[u8]>, expected: &[&str]) {
    let actual: Vec<_> = Script::new(script.as_ref())
        .filter_map(|entry| match entry.unwrap() {
            Entry::Comment(_) => None,
            Entry::End(_) => Some("(end)".to_owned()),
            Entry::Command(statement) => Some(statement.text.unwrap_or_else(|failure| {
                failure.to_string().replace("AMQ8405I: Syntax error in ", "")
            })),
        })
        .collect();
    assert_eq!(actual, expected);
}

#[test]
fn plus_resumes_at_the_first_non_blank_and_minus_at_column_one() {
    check("DEF QL(A) DESCR('one +\n   two -  \n  three')", &["DEF QL(A) DESCR('one two   three')"]);
    check("DEF QLO+\t\n\tCAL(A)", &["DEF QLOCAL(A)"]);
}

#[test]
fn comments_and_blank_lines_are_skipped_inside_a_command_too() {
    check("* a +\n\nDEF QL(A) +\n*  CURDEPTH(0) +\n \n  REPLACE\n", &["DEF QL(A) REPLACE"]);
}

#[test]
fn a_semicolon_ends_a_command_that_was_continued() {
    check("DEF QL(A) +\n;\n;\nDIS QMGR", &["DEF QL(A) ;", "DIS QMGR"]);
}

#[test]
fn any_line_ending_and_a_byte_order_mark_give_the_same_commands() {
    for ending in ["\n", "\r\n", "\r"] {
        let script = ["\u{feff}* top", "DEF QL(A) +", "REPLACE", "\u{feff}end;", ""].join(ending);
        check(script, &["DEF QL(A) REPLACE", "(end)"]);
    }
}

#[test]
fn a_line_that_is_not_utf_8_fails_its_whole_command_and_no_other() {
    check(
        b"* \xa9 in a comment\r\nDEF QL(A) DESCR('caf\xe9') +\r\n  REPLACE\r\nDIS QMGR",
        &["line 2 of the script: it is not UTF-8 text; save the script as UTF-8.", "DIS QMGR"],
    );
}

#[test]
fn lines_and_commands_have_limits() {
    let line = |length: usize| format!("{} +\nREST\nNEXT", "é".repeat(length - 2));
    check(line(2048), &[&format!("{} REST", "é".repeat(2046)), "NEXT"]);
    let too_long = "line 1 of the script: it has more than 2048 characters; continue it with +.";
    check(line(2049), &[too_long, "NEXT"]);
    check(line(100_000), &[too_long, "NEXT"]);
    check(
        format!("{}+\n", "X".repeat(1024)).repeat(40) + "REST\nNEXT",
        &["line 33 of the script: the command is longer than 32768 bytes.", "NEXT"],
    );
}

#[test]
fn a_command_that_is_cut_short_is_not_run() {
    check(
        "DEF QL(A) REPLACE +\n",
        &["line 1 of the script: the script ends here, but its last command ends in + or -."],
    );
}

#[test]
fn the_echo_hides_passwords() {
    for script in [
        "ALTER QMGR KEYRPWD('sec)ret')",
        "alter qmgr keyrpwd (\"sec)ret\")",
        "ALTER QMGR KEYR+\n  PWD('sec+\n  ret')",
        "ALTER QMGR +\n* KEYRPWD('secret') +\n FORCE",
        "DEFINE AUTHINFO(A) LDAPPWD('secret",
        "* DEFINE CHANNEL(A) CHLTYPE(SDR) PASSWORD(secret)",
    ] {
        let echo = match Script::new(script.as_bytes()).next().unwrap().unwrap() {
            Entry::Command(statement) => statement.echo.join("\n"),
            Entry::Comment(text) | Entry::End(text) => text,
        };
        assert!(
            echo.contains("(********") && !echo.contains("sec") && !echo.contains("ret"),
            "{echo}"
        );
    }
}
