//! Transfers to and from OpenSSH's server.

use std::fs;

use super::{
    BRISK, await_files, await_names,
    sshd::{PASSPHRASE, PASSWORD, Sshd},
};
use crate::{
    fixture::{Manager, Runner, eventually},
    sandbox::{Ran, Sandbox},
};

fn upload(name: &str, end: &str) -> String {
    format!(
        "[transfers.{name}]\nfrom = {{ endpoint = 'qm', queue = 'DEV.QUEUE.1' }}\nto = {end}\n\
         file_name_template = 'file'\nretry_interval = 0.2\n"
    )
}

#[test]
fn a_password_or_a_locked_key_logs_in_and_neither_is_logged() {
    let sandbox = Sandbox::new();
    let (manager, sshd) = (Manager::start(&sandbox, "QM1"), Sshd::started(&sandbox));
    let pinned = format!("host_key = '{}'", sshd.fingerprint("ssh/host"));
    let hash = ["-H", "-f", "ssh/known_hosts"];
    Ran::of(sandbox.program("ssh-keygen").args(hash)).expect(0, "");
    let locked =
        "private_key = 'ssh/locked', passphrase_alias = 'phrase', known_hosts = 'ssh/known_hosts'";
    let file = format!(
        "{}{}{}[transfers.download]\nfrom = {}\nto = {{ endpoint = 'qm', queue = 'DEV.QUEUE.1' }}\n\
         archive = 'sent'\n{BRISK}",
        manager.client_endpoint("qm"),
        upload("upload", &sshd.end_with("in", &format!("password_alias = 'right', {pinned}"))),
        upload("wrong", &sshd.end_with("in", &format!("password_alias = 'wrong', {pinned}")))
            .replace("QUEUE.1", "QUEUE.2")
            .replace("0.2", "60"),
        sshd.end_with("out", locked),
    );
    sandbox.write("remote/out/résumé 1.txt", "contents");
    sandbox.write("remote/in/file", "theirs");
    let secrets = [
        ("QUAYMASTER_PASSWORD_RIGHT", PASSWORD),
        ("QUAYMASTER_PASSWORD_WRONG", "not this one"),
        ("QUAYMASTER_PASSWORD_PHRASE", PASSPHRASE),
    ];
    let runner = Runner::start_with(&sandbox, "flows.toml", &file, &secrets);

    await_names(&sandbox, "remote/in", &["file", "file-1"]);
    assert_eq!(
        [sandbox.read("remote/in/file"), sandbox.read("remote/in/file-1")],
        ["theirs", "contents"]
    );
    await_names(&sandbox, "remote/out", &[]);
    await_names(&sandbox, "remote/sent", &["résumé 1.txt"]);
    runner.await_state("wrong", "waiting", "cannot log in as \"partner\"");
    assert!(secrets.iter().all(|(_, secret)| !runner.log().contains(secret)));
}

#[test]
fn a_server_whose_key_is_unknown_or_revoked_gets_no_login() {
    let sandbox = Sandbox::new();
    let (manager, sshd) = (Manager::start(&sandbox, "QM1"), Sshd::started(&sandbox));
    let known = sandbox.read("ssh/known_hosts");
    sandbox
        .write("ssh/revoked", format!("{known}@revoked * {}", sandbox.read("ssh/other_host.pub")));
    sandbox.write("ssh/elsewhere", known.replace("127.0.0.1", "127.0.0.2"));
    let cases = [
        ("pinned", format!("host_key = '{}'", sshd.fingerprint("ssh/key"))),
        ("revoked", "known_hosts = 'ssh/revoked'".into()),
        ("elsewhere", "known_hosts = 'ssh/elsewhere'".into()),
    ];
    let transfers = cases.iter().map(|(name, keys)| {
        upload(name, &sshd.end_with(".", &format!("private_key = 'ssh/key', {keys}")))
            .replace("0.2", "60")
    });
    let runner =
        Runner::start(&sandbox, &(manager.client_endpoint("qm") + &transfers.collect::<String>()));

    for (name, _) in cases {
        let words = format!("its host key is not known. It has {}", sshd.fingerprint("ssh/host"));
        runner.await_state(name, "waiting", &words);
    }
    assert!(!sandbox.read("ssh/log").contains("partner"));
}

#[test]
fn getting_pauses_at_1500_spooled_messages_and_resumes() {
    let sandbox = Sandbox::new();
    // This server cannot sync, which is no reason to send it nothing.
    let (manager, mut sshd) = (Manager::start(&sandbox, "QM1"), Sshd::new(&sandbox, "-P fsync"));
    fs::create_dir(sandbox.path("remote/in")).unwrap();
    manager.put("DEV.QUEUE.1", (0..1520).map(|number| number.to_string()));
    let mut runner = Runner::start(
        &sandbox,
        &(manager.client_endpoint("qm") + &upload("upload", &sshd.end("in"))),
    );

    runner.await_log("the spool is full, with 1500 files. Getting is paused");
    assert_eq!((runner.count("upload", "spooled"), manager.depth("DEV.QUEUE.1")), (1500, 20));
    runner.kill();
    runner.restart();
    eventually(|| runner.count("upload", "spooled") == 1500);
    sshd.start();

    await_files(&sandbox, "remote/in", 1520);
    for number in 1..1520 {
        assert_eq!(sandbox.read(&format!("remote/in/file-{number}")), number.to_string());
    }
    runner.await_state("upload", "running", "");
    assert_eq!((runner.count("upload", "spooled"), manager.depth("DEV.QUEUE.1")), (0, 0));
}

#[test]
fn a_spool_follows_its_transfer_to_a_new_name_and_a_new_file() {
    let sandbox = Sandbox::new();
    let (manager, mut sshd) = (Manager::start(&sandbox, "QM1"), Sshd::new(&sandbox, ""));
    fs::create_dir(sandbox.path("remote/in")).unwrap();
    // As PowerShell's > saves it.
    let known = format!("\u{feff}{}", sandbox.read("ssh/known_hosts").replace('\n', "\r\n"));
    sandbox
        .write("ssh/known_hosts", Vec::from_iter(known.encode_utf16().flat_map(u16::to_le_bytes)));
    let text = |name, end: &str| manager.client_endpoint("qm") + &upload(name, end);
    manager.put("DEV.QUEUE.1", ["m"]);
    let mut runner = Runner::start(&sandbox, &text("old", &sshd.end("in")));
    eventually(|| runner.count("old", "spooled") == 1);

    sandbox.write("flows.toml", text("elsewhere", &sshd.end("out")));
    runner.command("apply").expect(0, "");
    runner.await_log("holds files that are not delivered");
    sandbox.write("flows.toml", text("new", &sshd.end("in")));
    runner.command("apply").expect(0, "");
    eventually(|| runner.count("new", "spooled") == 1);
    sandbox.write("flows.toml", text("new", "{ directory = '.' }"));
    runner.command("apply").expect(0, "");
    runner.await_state("new", "failed", "files for an SFTP server wait in");
    sandbox.write("flows.toml", text("new", &sshd.end("in")));
    runner.command("apply").expect(0, "");
    runner.terminate();

    fs::remove_file(sandbox.path("flows.toml")).unwrap();
    let _moved = Runner::start_with(&sandbox, "moved.toml", &text("newer", &sshd.end("in")), &[]);
    sshd.start();
    await_names(&sandbox, "remote/in", &["file"]);
}
