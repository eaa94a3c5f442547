//! dmpmqmsg.

use mqi::{Chars, Descriptor, Id, Reason};

use crate::{
    application::{Application, dead, text, with_folder},
    sandbox::Sandbox,
};

fn with_two_queues() -> (Sandbox, Application) {
    let sandbox = Sandbox::running();
    sandbox.mqsc("DEFINE QLOCAL(R)").expect(0, "");
    let application = Application::of(&sandbox);
    (sandbox, application)
}

#[test]
fn unloading_and_loading_change_nothing_in_any_style() {
    let (sandbox, mut application) = with_two_queues();
    sandbox.mqsc("ALTER QLOCAL(Q) PROPCTL(NONE)").expect(0, "");
    let odd = Descriptor {
        msg_type: 70_000,
        priority: 7,
        correl_id: Id([0xfe; 24]),
        reply_to_q: " é\nA PER 0".into(),
        appl_identity_data: Chars([1; 32]),
        user_identifier: Chars(*b"bob\0junk\0\0\0\0"),
        group_id: Id([3; 24]),
        msg_seq_number: 4,
        msg_flags: 8,
        ..Descriptor::default()
    };
    let property = with_folder(text("say \"~\"\r\n  "), "<usr><k>v</k></usr>");
    application.put("Q", [(odd, (0..=255).collect()), text(""), property]);
    let originals = application.browse("Q");
    for style in ["i", "a", "Acw7", "tH"] {
        sandbox
            .run(&format!("dmpmqmsg -m QM1 -I Q -F file -d{style}"))
            .expect(0, "Messages:     3");
        assert_eq!(application.browse("Q"), []);
        sandbox.run("dmpmqmsg -m QM1 -o Q -f file").expect(0, "Messages:     3");
        assert_eq!(application.browse("Q"), originals, "{style}");
    }
    sandbox.run("dmpmqmsg -i Q -f each%n").expect(0, "Written - Files:   3");
    sandbox.run("dmpmqmsg -f each%n -f joined").expect(0, "");
    sandbox.feed("dmpmqmsg -f stdin -o R", sandbox.read("joined")).expect(0, "");
    assert_eq!(application.browse("R"), originals);
}

#[test]
fn every_kind_of_line_is_read() {
    let (sandbox, mut application) = with_two_queues();
    let file = "\u{feff}* A comment\r\nA VER 1\r\nA FMT MQSTR   \r\nA COI 4142\r\nA RTQ\r\n\
                X 6F6E65  <one>\r\nS \" ~\"~~\"\r\nT two\r\n\r\nN\r\nS bare";
    sandbox.write("file", file);
    sandbox.run("dmpmqmsg -q -o Q -f file").prints("");
    let messages = application.browse("Q");
    assert_eq!((&messages[0].1[..], &messages[1].1[..]), (&b"one \"~two\n"[..], &b"bare"[..]));
    assert_eq!(
        (messages[0].0.format, &messages[0].0.correl_id.0[..3]),
        ("MQSTR".into(), &b"AB\0"[..])
    );
}

#[test]
fn a_bad_file_loads_nothing() {
    let (sandbox, mut application) = with_two_queues();
    for (tail, said) in [
        ("A PER yes\nX 00", "line 3 of file is wrong: PER must be a whole number"),
        ("A ZZZ 1\nX 00", "no field ZZZ"),
        ("A FMT NINELONGS\nX 00", "no more than 8"),
        ("A PER 1\nA PER 1\nX 00", "twice"),
        ("X 0", "hex"),
        ("S \"open", "closing quote"),
        ("A PER 1\n", "ends before"),
        ("N\n* Length 2\nX 00", "cut short"),
        ("hello", "must begin with"),
    ] {
        sandbox.write("file", format!("N\nX 00\n{tail}"));
        sandbox.run("dmpmqmsg -t1 -o Q -f file").expect(20, said);
    }
    assert_eq!(application.browse("Q"), []);
}

#[test]
fn a_failure_leaves_messages_where_they_were() {
    let (sandbox, _) = with_two_queues();
    sandbox.run("put Q a b c").expect(0, "");
    sandbox.write("precious", "mine");
    sandbox.run("dmpmqmsg -I Q -f precious").expect(20, "exists");
    sandbox.run("dmpmqmsg -I TYPO -F precious").expect(20, "2085");
    assert_eq!(sandbox.read("precious"), "mine");
    sandbox.run("dmpmqmsg -I Q -F /dev/full").expect(20, "No space");
    sandbox.run("dmpmqmsg -i Q -o Q").expect(20, "being read");
    sandbox.run("dmpmqmsg -I Q -o SYSTEM.DEFAULT.MODEL.QUEUE").expect(20, "model");
    sandbox.run("dmpmqmsg -i Q -f file").expect(0, "");
    sandbox.run("dmpmqmsg -f file -F ./file").expect(20, "being read");

    sandbox.mqsc("ALTER QLOCAL(R) MAXDEPTH(2)").expect(0, "");
    sandbox.run("dmpmqmsg -I Q -o R").expect(20, "2053");
    sandbox.run("browse Q").prints("a\nb\nc\n");
    sandbox.run("dmpmqmsg -f file -o R -t1").expect(20, "-r 3.. loads the rest");
    sandbox.run("get R --all").prints("a\nb\n");
    sandbox.run("dmpmqmsg -f file -o R -r 3..").expect(0, "");
    sandbox.run("get R --all").prints("c\n");
}

#[test]
fn flags_choose_and_change_messages() {
    let (sandbox, mut application) = with_two_queues();
    let correlated = (Descriptor { correl_id: Id([b'k'; 24]), ..text("").0 }, b"two".into());
    application.put("Q", [text("one"), correlated, dead(text("three"), Reason::Q_FULL, "R")]);
    sandbox.run("put Q four").expect(0, "");
    for (flags, chosen) in [
        ("-r 2", "two\n"),
        ("-r #2", "one\ntwo\n"),
        ("-r 3#2 -h", "three\nfour\n"),
        ("-s o -S w", "one\nfour\n"),
        ("-x 7477", "two\n"),
        (&format!("-g c{}", "k".repeat(24)), "two\n"),
        ("-T ,10", "four\n"),
        ("-T 1:00:00 -h", "one\ntwo\nthree\n"),
    ] {
        sandbox.run(&format!("dmpmqmsg -i Q -o R {flags}")).expect(0, "");
        sandbox.run("get R --all").prints(chosen);
    }
    sandbox.run("dmpmqmsg -I Q -o R -s one -P 500 -Cd").expect(0, "");
    let (descriptor, data) = application.browse("R").remove(0);
    assert_eq!((&data[..], descriptor.user_identifier), (&b"\x96\x95\x85"[..], "mqm".into()));
    sandbox.run("dmpmqmsg -i R -f stdout -e one").expect(0, "X 969585");
    assert_eq!(application.browse("Q").len(), 3);
}
