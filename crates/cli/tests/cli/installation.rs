//! dspmqinf and its kin, dspmqver, mqrc, links and completions.

use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_queue_manager_moves_between_roots_by_its_stanza() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 64 -md shared QM.1").expect(0, "shared/QM!1");
    sandbox.run("dspmqinf QM.1").expect(0, "QueueManager:\n   Name=QM.1\n   Directory=QM!1\n");
    let add = sandbox.run("dspmqinf -o command QM.1").stdout.trim().replace('\'', "");
    sandbox.run(&add).expect(45, "already");
    sandbox.run("strmqm QM.1").expect(0, "");
    sandbox.mqsc("DEFINE QLOCAL(KEPT)").expect(0, "");
    sandbox.run("rmvmqinf QM.1").expect(5, "running");
    sandbox.run("endmqm -i QM.1").expect(0, "");
    sandbox.run("rmvmqinf QM.1").expect(0, "removed");
    sandbox.run("dspmqinf QM.1").expect(44, "does not list");

    sandbox.run(&format!("{add} --data second")).expect(0, "added");
    sandbox.run("strmqm -c QM.1 --data second").expect(0, "ended");
    sandbox.run(&add).expect(0, "added");
    sandbox.run("strmqm QM.1").expect(0, "");
    sandbox.mqsc("DISPLAY QLOCAL(KEPT)").expect(0, "");
    sandbox.run("endmqm -i QM.1").expect(0, "");
    sandbox.run("dltmqm QM.1").expect(0, "");
    assert_eq!((sandbox.list("shared"), sandbox.list("data/log")), (vec![], vec![]));
}

#[test]
fn a_folder_that_is_not_the_queue_managers_is_neither_added_nor_deleted() {
    let sandbox = Sandbox::new();
    sandbox.write("theirs/qm.ini", "Log:\n");
    sandbox.write("home/notes", "mine");
    let (theirs, home) = (sandbox.path("theirs"), sandbox.path("home"));
    sandbox.run("addmqinf -v Name=QM1").expect(46, "Prefix");
    sandbox.run("addmqinf -v Colour=red").expect(39, "KEY=VALUE");
    sandbox.run("addmqinf -v Name=QM1 -v Prefix=/ -v Directory=..").expect(1, "Directory");
    sandbox
        .run(&format!("addmqinf -v Name=QM1 -v Prefix={0} -v DataPath={0}", theirs.display()))
        .expect(1, "AMQ7001E");
    let stanza = format!(
        "QueueManager:\nName=QM1\nInstallationName=Quaymaster\nDataPath={}",
        home.display()
    );
    sandbox.write("data/mqs.ini", stanza);
    sandbox.run("dltmqm QM1").expect(0, "kept");
    assert_eq!(sandbox.read("home/notes"), "mine");
}

#[test]
fn versions_and_reason_codes_have_the_usual_layout() {
    let sandbox = Sandbox::new();
    sandbox.run("dspmqver -b -f 2").prints("9.4.3.0\n");
    sandbox.run("dspmqver -f 1025").prints("Name:        Quaymaster\nMaxCmdLevel: 943\n");
    for code in ["2085", "0x825", "-r 2085", "mqrc_unknown_object_name", "-f 2085 -l 2085"] {
        sandbox
            .run(&format!("mqrc {code}"))
            .prints("\n      2085  0x00000825  MQRC_UNKNOWN_OBJECT_NAME\n\n");
    }
    sandbox.run("mqrc -R").expect(0, "MQRCCF_COMMAND_FAILED");
    sandbox.run("mqrc 77777").expect(1, "no reason code");
}

#[test]
fn links_are_commands_and_replace_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.run("links bin").expect(0, "links in bin");
    sandbox.run("links bin").expect(0, "links in bin");
    for name in sandbox.list("bin") {
        let link = sandbox.path("bin").join(&name);
        Ran::of(sandbox.program(link).arg("--help")).expect(0, &format!("quaymaster {name}"));
    }
    sandbox.write("theirs/runmqsc", "mine");
    sandbox.run("links theirs").expect(1, "something else");
    assert_eq!(sandbox.list("theirs"), ["runmqsc"]);
    sandbox.run("completions bash").expect(0, "--selector");
}
