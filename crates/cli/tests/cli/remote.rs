//! Commands that connect as clients. They run in a sandbox that has no queue manager of its own.

use std::io::Write;

use mqi::Reason;

use crate::{
    application::{Application, dead, text},
    sandbox::{Dev, Ran, Sandbox, busy_port},
};

const PASSWORD: &str = "correct horse";

/// A queue manager with an administrator, and a client's machine.
struct Pair {
    dev: Dev,
    server: Sandbox,
    client: Sandbox,
}

impl Pair {
    fn new() -> Self {
        let server = Sandbox::new();
        let dev = server.dev_with(&[], &[("MQ_ADMIN_PASSWORD", PASSWORD)]);
        Self { dev, server, client: Sandbox::new() }
    }

    fn mqserver(&self, channel: &str) -> String {
        format!("DEV.{channel}.SVRCONN/TCP/{}", self.dev.address)
    }

    fn run(&self, arguments: &[&str], variables: &[(&str, &str)], input: &str) -> Ran {
        let mut command = self.client.command(arguments[0]);
        command.args(&arguments[1..]).envs(variables.iter().copied());
        let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        // A command that fails early does not read its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap().into()
    }

    /// Through one of `dev`'s channels, with arguments that blanks separate.
    fn through(&self, channel: &str, arguments: &str, input: &str) -> Ran {
        let arguments: Vec<_> = arguments.split(' ').collect();
        self.run(&arguments, &[("MQSERVER", &self.mqserver(channel))], input)
    }
}

#[test]
fn messages_are_put_browsed_and_got_from_afar() {
    let pair = Pair::new();
    pair.through("APP", "put -c DEV.QUEUE.1", "one\ntwo\n").expect(0, "Put 2 messages");
    pair.through("APP", "browse -c -m QM1 DEV.QUEUE.1", "").prints("one\ntwo\n");
    pair.through("APP", "get -c DEV.QUEUE.1", "").prints("one\n");
    pair.server.run("get --all DEV.QUEUE.1").prints("two\n");

    pair.through("APP", "get -c -m QM2 DEV.QUEUE.1", "").expect(1, "2058");
    pair.through("APP", "get DEV.QUEUE.1", "").expect(1, "There is no queue manager");
    pair.client.run("get -c DEV.QUEUE.1").expect(1, "set MQSERVER");
}

#[test]
fn the_first_line_of_input_is_the_password() {
    let pair = Pair::new();
    let script = format!("{PASSWORD}\r\nDEFINE QLOCAL(FAR)\n");
    let ran = pair.through("ADMIN", "runmqsc -c -u admin", &script).expect(0, "AMQ8006I");
    assert!(ran.stdout.contains("for queue manager QM1.") && !ran.stdout.contains(PASSWORD));
    pair.through("ADMIN", "runmqsc -c -u admin QM1", "wrong\nDELETE QLOCAL(FAR)")
        .expect(20, "2035");
    pair.through("ADMIN", "runmqsc -c", "DELETE QLOCAL(FAR)").expect(20, "2035");

    let message = format!("{PASSWORD}\nhello\n");
    pair.through("ADMIN", "put -c -u admin FAR", &message).expect(0, "Put 1 message");
    let variables = [("MQSERVER", &*pair.mqserver("ADMIN")), ("MQSAMP_USER_ID", "admin")];
    pair.run(&["amqsputc", "FAR"], &variables, &message).expect(0, "AMQSPUT0 end");
    pair.through("ADMIN", "dmpmqmsg -c -u admin -i FAR -f copy", PASSWORD).expect(0, "");
    let file = format!("{PASSWORD}\n{}", pair.client.read("copy"));
    pair.through("ADMIN", "dmpmqmsg -c -u admin -o FAR -f stdin", &file).expect(0, "");
    pair.server.run("get --all FAR").prints(&"hello\n".repeat(4));
}

#[test]
fn runmqdlq_reads_the_password_and_then_its_rules() {
    let pair = Pair::new();
    let letter = dead(text("letter"), Reason::Q_FULL, "DEV.QUEUE.1");
    Application::of(&pair.server).put("DEV.QUEUE.2", [letter]);
    let input = format!("{PASSWORD}\nWAIT(NO)\nACTION(RETRY)");
    pair.through("ADMIN", "runmqdlq -c -u admin DEV.QUEUE.2", &input).expect(0, "1 removed");
    pair.server.run("get --all DEV.QUEUE.1").prints("letter\n");
}

#[test]
fn dmpmqcfg_takes_the_default_channel_or_a_definition() {
    let pair = Pair::new();
    let ran = pair.through("ADMIN", "dmpmqcfg -c default -u admin -t queue", PASSWORD);
    ran.expect(0, "QLOCAL('DEV.QUEUE.1')").expect(0, "Queue manager name: QM1");

    let dump = |more: &str| {
        let address = pair.dev.address;
        let channel = format!(
            "DEFINE CHANNEL(DEV.ADMIN.SVRCONN) CHLTYPE(CLNTCONN) CONNAME('{address}') {more}"
        );
        pair.run(&["dmpmqcfg", "-u", "admin", "-t", "queue", "-c", &channel], &[], PASSWORD)
    };
    dump("HBINT(30)").expect(0, "QLOCAL('DEV.QUEUE.1')");
    dump("SCYEXIT('guard')").expect(20, "the security exit \"guard\"");
    dump("SSLCIPH(ANY_TLS13)").expect(20, "MQSSLKEYR");
    dump("NONSENSE").expect(20, "-c takes `default`");
}

#[test]
fn a_table_leads_past_a_dead_address_to_a_channel_with_tls() {
    let pair = Pair::new();
    pair.server.run("tls dev-ca tls").expect(0, "");
    let store = |name: &str| pair.server.path("tls").join(name).display().to_string();
    let script = format!(
        "ALTER QMGR SSLKEYR('{}')\nALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) \
         SSLCIPH(ANY_TLS13) SSLCAUTH(REQUIRED) SSLPEER('CN=app')",
        store("server.pem")
    );
    pair.server.mqsc(&script).expect(0, "");
    let (dead, dead_port) = busy_port();
    std::thread::spawn(move || dead.incoming().for_each(drop));
    let table = serde_json::json!({"channel": [{
        "name": "DEV.APP.SVRCONN",
        "clientConnection": {"queueManager": "ANY", "connection": [
            {"host": "127.0.0.1", "port": dead_port},
            {"host": "127.0.0.1", "port": pair.dev.address.port()},
        ]},
        "transmissionSecurity": {"cipherSpecification": "ANY_TLS13"},
    }]});
    pair.client.write("ccdt.json", table.to_string());
    let ini = format!(
        "Channels:\n ChannelDefinitionDirectory=.\n ChannelDefinitionFile=ccdt.json\n\
         SSL:\n SSLKeyRepository={}\n",
        store("app.p12")
    );
    pair.client.write("mqclient.ini", ini);

    let password = pair.server.read("tls/password");
    let put = ["put", "-c", "-m", "*ANY", "DEV.QUEUE.1", "sealed"];
    pair.run(&put, &[("MQKEYRPWD", password.trim())], "").expect(0, "Put 1 message");
    pair.run(&put, &[("MQKEYRPWD", "wrong")], "").expect(1, "password");
    pair.server.run("get --all DEV.QUEUE.1").prints("sealed\n");
}

#[test]
fn a_faulty_table_is_reported_by_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("ccdt.json", "{\"channel\": [\n{\"name\": \"A B\"}]}");
    let ran = Ran::of(sandbox.command("runmqsc -c").env("MQCCDTURL", "ccdt.json"));
    ran.expect(20, "line 2 of ").expect(20, "ccdt.json is wrong: name must be");
}

#[test]
fn the_memory_of_a_password_hash_is_given_back() {
    let pair = Pair::new();
    let before = crate::exhaustion::resident_bytes(&pair.server);
    for _ in 0..3 {
        let script = format!("{PASSWORD}\nREFRESH SECURITY\n");
        pair.through("ADMIN", "runmqsc -c -u admin", &script).expect(0, "");
    }
    // A hash takes 19 MiB.
    assert!(crate::exhaustion::resident_bytes(&pair.server) < before + (10 << 20));
}
