//! `quaymaster dlq` and runmqdlq.

use std::{io::Write, process::Stdio};

use mqi::{Descriptor, Id, Reason};

use crate::{
    application::{Application, Draft, dead, eventually, text, with_folder},
    sandbox::{Ran, Sandbox},
};

fn with_letters(letters: impl IntoIterator<Item = Draft>) -> (Sandbox, Application) {
    let sandbox = Sandbox::running();
    let script = "DEF QL(DLQ) PROPCTL(NONE)\nALTER QMGR DEADQ(DLQ)\nDEF QL(OTHER)\nDEF QL(SHUT) PUT(DISABLED)";
    sandbox.mqsc(script).expect(0, "");
    let mut application = Application::of(&sandbox);
    application.put("DLQ", letters);
    (sandbox, application)
}

fn full(body: &str, queue: &str) -> Draft {
    dead(text(body), Reason::Q_FULL, queue)
}

#[test]
fn letters_are_listed_by_reason_and_dealt_with_singly_or_together() {
    let (descriptor, data) = with_folder(text("a"), "<mq_usr><k>v</k></mq_usr>");
    let original = (Descriptor { msg_id: Id([7; 24]), priority: 0, ..descriptor }, data);
    let (sandbox, mut application) = with_letters([
        dead(original.clone(), Reason::Q_FULL, "Q"),
        full("b", "Q"),
        dead(text("c"), Reason::PUT_INHIBITED, "SHUT"),
        text("bare"),
    ]);
    let list = sandbox.run("dlq list").expect(0, "no dead-letter header").stdout;
    let commonest: Vec<_> = list.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        commonest,
        ["2", "2021-03-04T05:06:07.08Z", "2053", "MQRC_Q_FULL", "Q", "at", "QM1"]
    );
    let id = "07".repeat(24);
    sandbox.run("dlq list --each --json").expect(0, &format!("{{\"MsgId\":\"{id}\""));
    sandbox.run("dlq show --destination SH*").expect(0, "MQRC_PUT_INHIBITED");
    sandbox.run("dlq discard").expect(1, "say which");

    sandbox.run(&format!("dlq replay {id}")).prints("Replayed 1 of 1.\n");
    let [(replayed, data)] = &application.browse("Q")[..] else { panic!("not one message") };
    assert_eq!(
        (Descriptor { reply_to_q_mgr: "".into(), ..replayed.clone() }, data.clone()),
        original
    );
    sandbox.run(&format!("dlq replay {id}")).expect(3, "no such messages");
    sandbox
        .run("dlq replay --all")
        .expect(1, "Replayed 1 of 3")
        .expect(1, "2051")
        .expect(1, "--to");
    assert!(application.browse("DLQ").iter().all(|(descriptor, _)| descriptor.backout_count == 0));
    sandbox.run("dlq discard --reason put_inhibited").prints("Discarded 1 of 1.\n");
    sandbox.run("dlq replay --all --to OTHER").prints("Replayed 1 of 1.\n");
    sandbox.run("browse OTHER").prints("bare\n");
    sandbox.run("dlq list").expect(0, "no messages on DLQ");
}

#[test]
fn a_letter_is_never_sent_where_it_would_vanish_or_be_obeyed() {
    let queues =
        ["SYSTEM.ADMIN.COMMAND.QUEUE", "ALIAS", "SYSTEM.DEFAULT.MODEL.QUEUE", "DLQ", "NONE"];
    let fleeting = |queue| dead((Descriptor::default(), Vec::new()), Reason::Q_FULL, queue);
    let (sandbox, mut application) = with_letters(queues.map(fleeting));
    sandbox.mqsc("DEFINE QALIAS(ALIAS) TARGET(SYSTEM.ADMIN.COMMAND.QUEUE)").expect(0, "");
    sandbox.run("dlq replay --all").expect(1, "Replayed 0 of 5").expect(1, "never run as commands");
    sandbox.feed("runmqdlq", "WAIT(NO)\nACTION(RETRY)").expect(0, "0 removed, 5 left");
    assert_eq!(application.browse("DLQ").len(), 5);
}

#[test]
fn killing_the_command_or_the_server_loses_and_repeats_no_letter() {
    const COUNT: usize = 1500;
    let bodies: Vec<_> = (0..COUNT).map(|number| number.to_string()).collect();
    let (sandbox, _) = with_letters(bodies.iter().map(|body| full(body, "Q")));
    sandbox.write("rules", "WAIT(NO)\nACTION(RETRY)");
    let depth = |queue| Application::of(&sandbox).browse(queue).len();
    for (round, command) in ["dlq replay --all", "runmqdlq"].into_iter().cycle().take(8).enumerate()
    {
        let (before, rules) = (depth("Q"), std::fs::File::open(sandbox.path("rules")).unwrap());
        let mut child = sandbox.command(command).stdin(rules).spawn().unwrap();
        let mut watcher = Application::of(&sandbox);
        let queue = watcher.0.open("Q", mqi::OpenOptions::INQUIRE).unwrap();
        let selectors = [mqi::consts::MQIA_CURRENT_Q_DEPTH];
        eventually(|| {
            watcher.0.inquire(&queue, &selectors).unwrap().integers[0] as usize > before + 1
        });
        if round >= 6 {
            sandbox.run("endmqm -p QM1").expect(0, "");
            sandbox.run("strmqm QM1").expect(0, "");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        eventually(|| sandbox.mqsc("DISPLAY QLOCAL(DLQ) IPPROCS").stdout.contains("IPPROCS(0)"));
        assert!(depth("DLQ") > 0, "round {round} was not interrupted");
        assert_eq!(depth("Q") + depth("DLQ"), COUNT, "round {round}");
    }
    sandbox.run("dlq replay --all").expect(0, "");
    sandbox.run("get Q --all").prints(&(bodies.join("\n") + "\n"));
}

#[test]
fn the_first_rule_that_matches_and_succeeds_decides() {
    let changed = |body, change: fn(&mut Descriptor)| {
        let mut letter = dead(text(body), Reason::UNKNOWN_OBJECT_NAME, "GONE.1");
        change(&mut letter.0);
        letter
    };
    let (sandbox, mut application) = with_letters([
        full("retried", "Q"),
        full("forwarded", "SHUT"),
        changed("returned", |of| {
            (of.msg_type, of.reply_to_q, of.user_identifier) = (1, "Q".into(), "ann".into());
        }),
        changed("forged", |of| {
            (of.msg_type, of.reply_to_q, of.user_identifier) = (1, "Q".into(), "o'b".into());
        }),
        changed("discarded", |of| of.persistence = 0),
        changed("ignored", |of| of.user_identifier = "o'b".into()),
        text("bare"),
    ]);
    sandbox.run("setmqaut -t q -n Q -p ann +put +setall").expect(0, "completed");
    sandbox.run("setmqaut -t qmgr -p ann +setall").expect(0, "completed");
    let rules = "* Control\ninputq(' ') inputqm(QM1), retryint(0) wait(no)\n\n\
        REASON (MQRC_Q_FULL) ACTION(RETRY) RETRY(3)\n\
        MSGTYPE(MQMT_REQUEST) REPLYQ(?*) FORMAT(MQSTR) +\n  ACTION(FWD) FWDQ(&REPLYQ) FWDQM(&REPLYQM) HEADER(NO) PUTAUT(CTX)\n\
        PERSIST(MQPER_NOT_PERSISTENT) DESTQ(gone.?) FEEDBACK(*) ACTION(DISCARD)\n\
        USERID('o''b') ACTION(IGNORE)\n\
        ACTION(FWD) FWDQ(OTHER)\n";
    sandbox
        .feed("runmqdlq", rules)
        .expect(0, "4 removed, 3 left")
        .expect(0, "attempt 3 of the rule on line 4");
    sandbox.run("browse Q").prints("retried\nreturned\n");
    sandbox.run("browse DLQ").prints("forged\nignored\nbare\n");
    assert_eq!(application.browse("OTHER")[0].1, full("forwarded", "SHUT").1);
}

#[test]
fn the_handler_waits_for_letters_tries_again_and_ends_with_the_queue_manager() {
    let (sandbox, mut application) = with_letters([full("later", "SHUT")]);
    let mut handler = sandbox.command("runmqdlq DLQ QM1").stdin(Stdio::piped()).spawn().unwrap();
    handler.stdin.take().unwrap().write_all(b"RETRYINT(1)\nACTION(RETRY) RETRY(99)").unwrap();
    for priority in [0, 9] {
        let (descriptor, data) = full("now", "Q");
        application.put("DLQ", [(Descriptor { priority, ..descriptor }, data)]);
        eventually(|| application.browse("DLQ").len() == 1);
    }
    sandbox.mqsc("ALTER QLOCAL(SHUT) PUT(ENABLED)").expect(0, "");
    eventually(|| application.browse("SHUT").len() == 1);
    drop(application);
    sandbox.run("endmqm -w QM1").expect(0, "");
    Ran::from(handler.wait_with_output().unwrap()).expect(0, "3 removed, 0 left");
}

#[test]
fn a_table_with_a_mistake_does_nothing_and_names_each_line() {
    let (sandbox, mut application) = with_letters([full("kept", "Q")]);
    let mistakes = [
        ("REASON(MQRC_Q_FULL)", "ACTION is missing"),
        ("ACTION(FWD)", "ACTION(FWD) needs FWDQ"),
        ("ACTION(FWD) FWDQ(' ')", "FWDQ() must be"),
        ("ACTION(RETRY) HEADER(NO)", "HEADER is not allowed"),
        ("ACTION(RETRY) RETRY(0)", "RETRY(0) must be"),
        ("ACTION(RETRY) REASON(MQMT_REPLY)", "REASON(MQMT_REPLY) must be"),
        ("ACTION(RETRY) ACTION(IGNORE)", "ACTION is given twice"),
        ("ACTION(RETRY) DESTQ('A)", "DESTQ: its closing quote"),
        ("ACTION RETRY", "`ACTION` is not of the form"),
        ("WAIT(NO)", "WAIT is allowed only in the first"),
    ];
    let table = format!("ACTION(DISCARD)\n{}", mistakes.map(|(line, _)| line).join("\n"));
    let ran = sandbox.feed("runmqdlq", table);
    (2..)
        .zip(mistakes)
        .fold(ran, |ran, (line, (_, said))| ran.expect(20, &format!("line {line}: {said}")));
    sandbox.feed("runmqdlq", "WAIT(NO)").expect(20, "no rule");
    assert_eq!(application.browse("DLQ").len(), 1);
}
