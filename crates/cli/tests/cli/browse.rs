//! The paging, selecting and decoding of `quaymaster browse`.

use mqi::{Descriptor, Reason};
use serde_json::{Value, json};

use crate::{
    application::{Application, dead, text, with_folder},
    sandbox::{Ran, Sandbox},
};

#[test]
fn pages_and_selectors_choose_the_messages() {
    let sandbox = Sandbox::running();
    let numbered =
        |n| with_folder(text(&format!("m{n}")), &format!("<usr><n dt='i4'>{n}</n></usr>"));
    Application::of(&sandbox).put("Q", (1..=6).map(numbered));
    sandbox.run("browse Q --skip 2 -n 2").expect(0, "--skip 4 continues").prints("m3\nm4\n");
    assert_eq!(sandbox.run("browse Q --skip 4 -n 2").stderr, "");
    sandbox.run("browse Q --selector n>3 --skip 1").prints("m5\nm6\n");
    sandbox.run("browse Q --selector n>9").expect(0, "no such messages");
    sandbox.run("browse Q --selector n>").expect(2, "--selector");
}

#[test]
fn headers_properties_and_ebcdic_are_decoded() {
    let sandbox = Sandbox::running();
    sandbox.mqsc("ALTER QLOCAL(Q) PROPCTL(NONE)").expect(0, "");
    let ebcdic = (Descriptor { ccsid: 37, ..text("").0 }, b"\xc8\x85\x93\x93\x96".to_vec());
    let folder =
        "<usr><a>x&amp;y</a><g><b dt='r8'>1.5</b><c xsi:nil='true'/></g><d dt='i4'>?</d></usr>";
    let binary = (Descriptor::default(), vec![0, 0xff, b'A']);
    let letter = dead(with_folder(ebcdic, folder), Reason::Q_FULL, "ORDERS");
    Application::of(&sandbox).put("Q", [letter, binary]);

    let lines = sandbox.run("browse Q --json").expect(0, "").stdout;
    let messages: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    let first = &messages[0];
    assert_eq!(first["descriptor"]["PutDateTime"], "2020-01-02T03:04:05.06Z");
    assert_eq!(first["headers"][0]["ReasonName"], "MQRC_Q_FULL");
    assert_eq!(first["headers"][1]["Type"], "MQRFH2");
    assert_eq!(
        first["properties"],
        json!({"usr.a": "x&y", "usr.g.b": 1.5, "usr.g.c": null, "usr.d": "?"})
    );
    assert_eq!(first["body"]["Text"], "Hello");
    assert_eq!(
        (&messages[1]["number"], &messages[1]["body"]["Hex"]),
        (&json!(2), &json!("00FF41"))
    );
    sandbox.run("browse Q -n 1").prints("Hello\n");
    sandbox.run("browse Q --details").expect(0, "DestQName          ORDERS").expect(0, "00FF 41");
}

#[test]
fn nothing_in_a_message_reaches_a_terminal_as_a_control() {
    let sandbox = Sandbox::running();
    let controls = "\x1b[2J\u{9b}\x7f";
    let mut message =
        with_folder(text(controls), &format!("<usr><a{controls}>\x1b</a{controls}></usr>"));
    message.0.put_appl_name = controls.into();
    Application::of(&sandbox).put("Q", [dead(message, Reason::Q_FULL, controls)]);
    for command in [
        "browse Q --details",
        "browse Q --json",
        "dlq list --queue Q",
        "dlq list --queue Q --each --json",
        "dlq show --queue Q",
        "dlq replay --queue Q --all",
        "amqsbcg Q",
        "dmpmqmsg -i Q -f stdout -dAcs",
    ] {
        let Ran { stdout, stderr, .. } = sandbox.run(command);
        let has_control =
            (stdout.clone() + &stderr).contains(|c: char| c.is_control() && c != '\n');
        assert!(!stdout.is_empty() && !has_control, "{command}: {stdout:?} {stderr:?}");
    }
}
