//! Completion and help.

use admin::mqsc::{Completion, complete, help};
use objects::Namespace;

#[track_caller]
fn check(line: &str, expected: &[&str]) {
    let words = expected.iter().map(|&word| word.to_owned()).collect();
    assert_eq!(complete(line).1, Completion::Words(words));
}

#[test]
fn each_part_of_a_command_is_completed() {
    check("def", &["DEFINE "]);
    check("dis qs", &["QSTATUS"]);
    check("def ql(A) maxd", &["MAXDEPTH("]);
    check("def ql(A) notr", &["NOTRIGGER"]);
    check("def ql(A) defpsist(", &["NO", "YES"]);
    check("def chl(A) chltype(svrconn) max", &["MAXINST(", "MAXINSTC(", "MAXMSGL("]);
    check("dis ql(*) where(curd", &["CURDEPTH"]);
    check("stop chl(A) mode(f", &["FORCE"]);
    assert_eq!(complete("dis qs(DEV"), (7, Completion::Name(Namespace::Queue)));
}

#[test]
fn help_goes_from_verbs_to_parameters() {
    assert!(help("").contains("DEFINE, DELETE, DISPLAY"));
    assert_eq!(help("clear"), "CLEAR is followed by one of: QLOCAL, TOPICSTR.");
    assert!(help("def ql").contains("\n   DEFPRTY(0..9)\n"));
}
