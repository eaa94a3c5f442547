//! The files in `cases/`, each of which is a session with a new queue manager.
//!
//! A line is a command (`> `), an application's action (`@ `), a comment (`# `), or else what the
//! command above it prints. A failure ends with its reason code. With `UPDATE_CASES=1` the files
//! are rewritten from what happens, for review with `git diff`.

use std::{env, fmt::Write, fs, path::Path};

use crate::harness::QueueManager;

fn check(case: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/admin/cases/{case}.txt"));
    let expected = fs::read_to_string(&path).unwrap();
    let mut queue_manager = QueueManager::new();
    let mut actual = String::new();
    for line in expected.lines() {
        match line.split_at_checked(2) {
            Some(("# ", _)) if actual.is_empty() => writeln!(actual, "{line}").unwrap(),
            Some(("# ", _)) => writeln!(actual, "\n{line}").unwrap(),
            Some(("@ ", action)) => {
                queue_manager.act(action);
                writeln!(actual, "{line}").unwrap();
            }
            Some(("> ", command)) => {
                write!(actual, "{line}\n{}", output(&queue_manager, command)).unwrap();
            }
            _ => {}
        }
    }
    if env::var_os("UPDATE_CASES").is_some() {
        return fs::write(path, actual).unwrap();
    }
    for (number, (actual, expected)) in (1..).zip(actual.lines().zip(expected.lines())) {
        assert_eq!(actual, expected, "{}:{number}", path.display());
    }
    assert_eq!(actual, expected);
}

fn output(queue_manager: &QueueManager, command: &str) -> String {
    let before = queue_manager.definitions();
    let mut output = String::new();
    for reply in queue_manager.run(command) {
        writeln!(output, "{}", reply.text).unwrap();
        if let Some(reason) = reply.failure {
            writeln!(output, "= {reason}").unwrap();
            assert!(queue_manager.definitions() == before, "{command} failed, but changed things");
        }
    }
    output
}

macro_rules! cases {
    ($($case:ident),+) => {$(
        #[test]
        fn $case() {
            check(stringify!($case));
        }
    )+};
}

cases!(
    access, channels, define, delete, display, filters, listeners, safeguards, status, syntax,
    values
);
