//! runmqsc at a terminal.

use std::{
    fs::File,
    io::{Read, Write},
};

use rustix::{
    pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt},
    termios::{Winsize, tcsetwinsize},
};

use crate::sandbox::Sandbox;

/// Types each text once the screen has shown the one before it.
fn converse(sandbox: &Sandbox, turns: &[(&str, &str)]) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut screen = File::from(openpt(flags).unwrap());
    unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let terminal = || ioctl_tiocgptpeer(&screen, flags).unwrap();
    let mut child = (sandbox.command("runmqsc").env("TERM", "xterm"))
        .stdin(terminal())
        .stdout(terminal())
        .spawn()
        .unwrap();
    for (awaited, typed) in turns {
        let mut shown = Vec::new();
        while !shown.ends_with(awaited.as_bytes()) {
            let mut byte = [0];
            let read = screen.read_exact(&mut byte);
            read.unwrap_or_else(|_| {
                panic!("no {awaited:?} in {}", String::from_utf8_lossy(&shown))
            });
            shown.extend(byte);
        }
        screen.write_all(typed.as_bytes()).unwrap();
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn it_completes_helps_and_remembers_all_but_passwords() {
    let sandbox = Sandbox::running();
    sandbox.mqsc("DEFINE QLOCAL(ORDERS.IN) MAXDEPTH(77)").expect(0, "AMQ8006I");
    let prompt = "QM1> ";
    converse(
        &sandbox,
        &[
            (prompt, "alter qmgr keyrpwd('hunter2')\r"),
            ("AMQ8005I", ""),
            (prompt, "help clear\r"),
            ("QLOCAL, TOPICSTR", ""),
            (prompt, "dis ql(ord\t maxd\t\r"),
            ("MAXDEPTH(77)", ""),
            (prompt, "\x04"),
        ],
    );
    converse(&sandbox, &[(prompt, "\x1b[A\r"), ("MAXDEPTH(77)", ""), (prompt, "end\r")]);
    let history = sandbox.read("data/qmgrs/QM1/runmqsc.history");
    assert!(history.contains("keyrpwd(********)") && !history.contains("hunter2"), "{history}");
}
