//! setmqaut and its kin, and local callers who are not the owner.

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    path::Path,
};

use crate::sandbox::{PROGRAM, Ran, Sandbox};

const NOBODY: u32 = 65_534;

#[test]
fn rights_are_set_shown_and_dumped() {
    let sandbox = Sandbox::running();
    sandbox.feed("user add ann --group apps", "secret\n").expect(0, "added");
    for words in
        ["-t q -n ** -g apps +get +BROWSE", "-n Q -t queue -p ann +allmqi -all +put -passid"]
    {
        sandbox.run(&format!("setmqaut -m QM1 {words}")).expect(0, "completed successfully");
    }
    sandbox.run("dspmqaut -m QM1 -t queue -n Q -p ann").prints(
        "Entity ann has the following authorizations for object Q:\n        get\n        browse\n        put\n",
    );
    sandbox.run("dmpmqaut -m QM1 -t queue -n Q -x -p ann").prints(
        "profile:     Q\nobject type: queue\nentity:      ann\nentity type: principal\nauthority:   put\n",
    );
    sandbox.run("dmpmqaut -g apps").expect(0, "authority:   get browse");
    sandbox.run("setmqaut -t q -n Q -p ann -remove").expect(0, "completed successfully");
    sandbox.run("dmpmqaut -p ann").prints("No matching authority records.\n");

    sandbox.run("setmqaut -t q -n Q -p ann +puts").expect(20, "+puts is not + or - and one of");
    sandbox.run("setmqaut -t q -p ann +put").expect(20, "with -n");
    let ran = sandbox.run("setmqaut -t qmgr -p stranger +connect -inq").expect(0, "");
    assert_eq!(ran.stderr.matches("No user is known here").count(), 1);
}

#[test]
fn a_local_login_has_only_its_own_rights() {
    let sandbox = Sandbox::running();
    sandbox.feed("user add ann", "secret\n").expect(0, "added");
    let as_ann = |password: &str| {
        sandbox
            .feed("runmqsc -u ann", format!("{password}\r\nDISPLAY QLOCAL(*)\nDELETE QLOCAL(Q)\n"))
    };
    as_ann("guess").expect(20, "2035");
    sandbox.run("explain").expect(0, "is wrong");
    for words in [
        "-t qmgr +connect",
        "-t q -n SYSTEM.ADMIN.COMMAND.QUEUE +put",
        "-t q -n SYSTEM.MQSC.REPLY.QUEUE +get +dsp",
        "-t q -n Q +dsp",
    ] {
        as_ann("secret");
        sandbox.run(&format!("setmqaut -p ann {words}")).expect(0, "completed");
    }
    let ran = as_ann("secret").expect(10, "AMQ8135E").expect(10, "QUEUE(Q)");
    assert!(!ran.stdout.contains("SYSTEM.DEFAULT.LOCAL.QUEUE") && !ran.stdout.contains("secret"));
    let advice = "SET AUTHREC PROFILE('Q') OBJTYPE(QUEUE) PRINCIPAL('ann') AUTHADD(DLT,DSP)";
    sandbox.run("explain").expect(0, advice);
}

#[test]
fn the_remedy_for_a_topic_reaches_no_other_topic() {
    let sandbox = Sandbox::running();
    sandbox.feed("user add ann", "secret\n").expect(0, "added");
    sandbox.run("setmqaut -t qmgr -p ann +connect").expect(0, "completed");
    sandbox.feed("runmqsc", "DEFINE TOPIC(NEWS) TOPICSTR('news')").expect(0, "created");
    let login = client::Login::new("ann", "secret").unwrap();
    let folder = sandbox.path("data/qmgrs/QM1");
    let mut ann = client::Settings::local(&folder).login(login).connect_blocking().unwrap();
    for (topic, name) in
        [("sport", "SPORT"), ("News", "NEW.TOPIC.1"), ("system/base/topic", "NEW.TOPIC.1")]
    {
        ann.subscribe(topic).unwrap_err();
        sandbox.run("explain").expect(0, &format!("DEFINE TOPIC('{name}') TOPICSTR('{topic}')"));
    }
}

#[test]
fn other_accounts_can_read_no_file() {
    fn check(path: &Path) {
        let found = fs::symlink_metadata(path).unwrap();
        if found.is_dir() && found.mode() & 0o011 != 0 {
            fs::read_dir(path).unwrap().for_each(|entry| check(&entry.unwrap().path()));
        }
        assert!(!found.is_file() || found.mode() & 0o077 == 0, "{}", path.display());
    }
    check(&Sandbox::running().path("data"));
}

#[test]
#[ignore = "needs root, to run commands as another account"]
fn another_account_is_known_by_its_socket() {
    let sandbox = Sandbox::running();
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    fs::copy(PROGRAM, sandbox.path("quaymaster")).unwrap();
    let other = |arguments: &str| {
        let mut command = sandbox.program(sandbox.path("quaymaster"));
        Ran::of(command.args(arguments.split(' ')).uid(NOBODY).gid(NOBODY).env("USER", "mqm"))
    };
    other("put Q hello").expect(1, "2035");
    sandbox.run("explain").expect(0, r#"user "nobody" lacks CONNECT"#);
    for words in ["-t qmgr +connect", "-t q -n Q +put"] {
        sandbox.run(&format!("setmqaut -p nobody {words}")).expect(0, "completed");
    }
    other("put Q hello").expect(0, "");
    other("get Q").expect(1, "2035");
    for forbidden in ["explain", "endmqm -p QM1", "user list", "dltmqm QM1"] {
        assert_ne!(other(forbidden).code, Some(0), "{forbidden}");
    }
    sandbox.run("setmqaut -p nobody -t q -n Q -put +get").expect(0, "completed");
    other("put Q again").expect(1, "2035");
    other("get Q").expect(0, "hello");

    sandbox
        .mqsc("ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) CHCKLOCL(REQUIRED)")
        .expect(0, "");
    other("get Q").expect(1, "2035");
    sandbox.run("explain").expect(0, "needs a password, by the CHCKLOCL");
}
