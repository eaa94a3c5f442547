//! user.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    os::unix::fs::MetadataExt,
    thread,
    time::Duration,
};

use rustix::{
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt},
    termios::{LocalModes, tcgetattr},
};

use crate::sandbox::{PROGRAM, Ran, Sandbox};

const FILE: &str = "data/qmgrs/QM1/passwords";

fn created() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 256 QM1").expect(0, "created");
    sandbox
}

/// Runs `user add` with a terminal of its own, and gives all that the terminal showed too.
fn type_passwords(sandbox: &Sandbox, passwords: [&str; 2]) -> (Ran, String) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = File::from(openpt(flags).unwrap());
    unlockpt(&screen).unwrap();
    let child =
        (sandbox.program("setsid").args(["--ctty", "--wait", PROGRAM, "user", "add", "ann"]))
            .stdin(ioctl_tiocgptpeer(&screen, flags).unwrap())
            .spawn()
            .unwrap();
    let (mut reader, mut shown) = (BufReader::new(&screen), Vec::new());
    for password in passwords {
        reader.read_until(b':', &mut shown).unwrap();
        let echoes = || tcgetattr(&screen).unwrap().local_modes.contains(LocalModes::ECHO);
        for _ in (0..1000).take_while(|_| echoes()) {
            thread::sleep(Duration::from_millis(10));
        }
        writeln!(&screen, "{password}").unwrap();
    }
    // A terminal that has been closed ends with an error.
    _ = reader.read_to_end(&mut shown);
    (child.wait_with_output().unwrap().into(), String::from_utf8(shown).unwrap())
}

#[test]
fn a_terminal_asks_twice_and_shows_nothing() {
    let sandbox = created();
    type_passwords(&sandbox, ["hunter2", "hunter3"]).0.expect(1, "differ");
    let (ran, shown) = type_passwords(&sandbox, ["hunter2", "hunter2"]);
    ran.expect(0, "added to");
    assert_eq!(shown.split_whitespace().collect::<Vec<_>>(), ["Password:", "Again:"]);
}

#[test]
fn users_are_added_changed_listed_and_removed() {
    let sandbox = created();
    sandbox.feed("user add carol --group a,b --group c", "hunter2\n").expect(0, "added to");
    sandbox.feed("user add -m QM1 bob --group a", "hunter2").expect(0, "added to");
    let before = sandbox.read(FILE);
    assert!(before.contains("$argon2id$") && !before.contains("hunter2"), "{before}");

    sandbox.feed("user add carol", "other\r\n").expect(0, "changed on");
    assert_ne!(sandbox.read(FILE), before);
    sandbox.feed("user add bob --group=", "other").expect(0, "changed on");
    sandbox
        .run("user list")
        .prints("USER   PASSWORD  GROUPS\nbob    set\ncarol  set       a,b,c\n");
    sandbox.run("user list --group b").prints("USER   PASSWORD  GROUPS\ncarol  set       a,b,c\n");

    sandbox.run("user remove carol").expect(0, "removed");
    sandbox.run("user remove carol").expect(1, "has no user 'carol'");
    sandbox.run("user list").prints("USER  PASSWORD  GROUPS\nbob   set\n");
}

#[test]
fn a_password_that_cannot_work_changes_nothing() {
    let sandbox = created();
    for (input, cause) in [("\n", "it is empty"), ("a\nb\n", "one line"), ("5€", "ISO 8859-1")] {
        sandbox.feed("user add ann", input).expect(1, cause);
    }
    sandbox.feed("user add a:b", "x").expect(1, "cannot be a name");
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn a_backup_holds_the_users_for_their_owner_alone() {
    let sandbox = created();
    sandbox.feed("user add ann --group apps", "hunter2").expect(0, "added");
    let original = sandbox.read(FILE);
    sandbox.run("backup QM1 copy").expect(0, "verified");
    sandbox.run("dltmqm QM1").expect(0, "deleted");
    sandbox.run("restore copy").expect(0, "restored");
    for file in [FILE, "copy/passwords"] {
        assert_eq!(sandbox.read(file), original);
        assert_eq!(fs::metadata(sandbox.path(file)).unwrap().mode() & 0o777, 0o600);
    }
}
