//! Endpoints: their states, their passwords and their logs.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use crate::{
    fixture::{Manager, Runner, eventually, free_address},
    sandbox::Sandbox,
    web::call,
};

#[test]
fn an_endpoint_says_why_it_is_down_and_comes_up_by_itself() {
    let sandbox = Sandbox::new();
    let mut qm = Manager::start(&sandbox, "QM1");
    let text = format!(
        "{}initial_connections = 3\n{}{}auto_retry = false\n{}user = 'app'",
        qm.client_endpoint("remote"),
        qm.local_endpoint("here"),
        qm.client_endpoint("manual"),
        qm.client_endpoint("half"),
    );
    let mut runner = Runner::start(&sandbox, &text);
    eventually(|| runner.count("remote", "connections") == 3);
    runner.await_state("here", "up", "");
    runner.await_state("manual", "up", "");
    runner.await_state("half", "down", "it has a user and no password_alias");
    runner.command("run").expect(1, "is already being run");

    qm.kill();
    runner.await_state("remote", "down", "2538");
    runner.await_state("manual", "down", "");
    qm.restart();
    runner.await_state("remote", "up", "");
    runner.await_state("here", "up", "");
    runner.await_state("manual", "down", "");
    runner.command("start manual").expect(0, "endpoint manual started");
    runner.await_state("manual", "up", "");

    runner.command("stop endpoints.remote").expect(0, "endpoint remote stopped");
    runner.command("status").expect(0, "it is disabled");
    assert_eq!(runner.count("remote", "connections"), 0);
    runner.command("stop remot").expect(1, "Did you mean remote?");

    let folder =
        Path::new(runner.status()["state_folder"].as_str().unwrap()).join("endpoints/here");
    let captured = fs::read_to_string(folder.join("failures.FDC")).unwrap();
    assert_eq!(captured.matches("First failure").count(), 1, "{captured}");
    assert!(fs::read_to_string(folder.join("errors.log")).unwrap().contains("down: "));
    assert_eq!(runner.terminate(), Some(0));
    runner.command("status").expect(1, "is not being run");
}

#[test]
fn passwords_come_from_a_protected_file_or_the_environment() {
    let sandbox = Sandbox::new();
    let dev = sandbox.dev_with(&[], &[("MQ_APP_PASSWORD", "open-sesame")]);
    let endpoint = |name: &str, login: &str| {
        format!(
            "[endpoints.{name}]\nhost = '{}'\nchannel = 'DEV.APP.SVRCONN'\nretry_interval = 1\n\
             retry_attempts = 0\n{login}\n",
            dev.address
        )
    };
    sandbox.write("secrets", "filed = 'open-sesame'\r\nwrong = 'open-barley'\r\n");
    let protect =
        |mode| fs::set_permissions(sandbox.path("secrets"), fs::Permissions::from_mode(mode));
    protect(0o644).unwrap();
    let text = [
        "[runner]\npasswords = 'secrets'\n".to_owned(),
        endpoint("filed", "user = 'app'\npassword_alias = 'filed'"),
        endpoint("wrong", "user = 'app'\npassword_alias = 'wrong'"),
        endpoint("variable", "security_identity = 'orders-app'"),
    ];
    let variables = [("QUAYMASTER_PASSWORD_ORDERS_APP", "app:open-sesame")];
    let runner = Runner::start_with(&sandbox, "flows.toml", &text.concat(), &variables);
    runner.await_state("variable", "up", "");
    runner.await_state("filed", "down", "chmod 600");
    protect(0o600).unwrap();
    runner.await_state("filed", "up", "");
    runner.await_state("wrong", "down", "2035");

    let folder = Path::new(runner.status()["state_folder"].as_str().unwrap()).to_owned();
    let captured = fs::read_to_string(folder.join("endpoints/wrong/failures.FDC")).unwrap();
    assert!(!(runner.log() + &captured).contains("open-"));
}

#[test]
fn properties_reach_the_connection_and_its_messages() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    sandbox.run("tls dev-ca tls").expect(0, "");
    qm.mqsc(&format!(
        "ALTER QMGR SSLKEYR('{}')
         ALTER CHANNEL(DEV.APP.SVRCONN) CHLTYPE(SVRCONN) HBINT(1) SSLCIPH(ANY_TLS13) SSLPEER('CN=app')",
        sandbox.path("tls/server.pem").display()
    ));
    let address = free_address();
    let text = format!(
        "{}key_store = 'tls/app.pem'\nheartbeat = 77\nccsid = 500\ncompatibility_mode = true
        sharing_conversations = 0\ntotal_connection_limit = 1\napplication_name = 'Ours'
        {}username = 'clerk'\nalternate_user = false\nconvert = false
        [flows.take]\nfrom = {{ http = '{address}', endpoint = 'here' }}\nsteps = [{{ put = 'DEV.QUEUE.1' }}]
        [flows.convert]\nfrom = {{ endpoint = 'secure', queue = 'DEV.QUEUE.1' }}
        steps = [{{ set = {{ property.by = '{{header.user}}' }} }}, {{ put = 'DEV.QUEUE.2' }}]",
        qm.client_endpoint("secure"),
        qm.local_endpoint("here"),
    );
    let runner = Runner::start(&sandbox, &text);
    runner.await_log("listening");
    assert_eq!(call(address, "POST /", "", "A").outcome().0, 202);
    let message = qm.take("DEV.QUEUE.2", 1).remove(0);
    assert_eq!((&message.body()[..], message.text().unwrap()), (&[0xc1][..], "A".into()));
    assert_eq!(message.property("by").unwrap().into_text().unwrap(), "clerk");
    let status = qm.mqsc("DISPLAY CHSTATUS(DEV.APP.SVRCONN) ALL");
    for words in ["HBINT(77)", "RAPPLTAG(Ours)", "SECPROT(TLSV13)", "MAXSHCNV(0)"] {
        assert_eq!(status.matches(words).count(), 1, "{words} in {status}");
    }
}

#[test]
fn the_same_error_is_logged_once_in_a_reporting_interval() {
    let sandbox = Sandbox::new();
    let text = "[endpoints.gone]\nlocal = 'NONE'\nretry_interval = 1\nreporting_interval = 600";
    let runner = Runner::start(&sandbox, text);
    eventually(|| runner.count("gone", "failures") >= 2);
    assert_eq!(runner.log().matches("endpoint gone: down").count(), 1);
}

#[test]
fn an_alternate_user_lends_its_authority() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let flow = "[flows.it]\nfrom = { endpoint = 'here', queue = 'DEV.QUEUE.1' }\nsteps = [{ put = 'CLOSED' }]";
    qm.mqsc("DEFINE QLOCAL(CLOSED)");
    let runner =
        Runner::start(&sandbox, &(qm.local_endpoint("here") + "username = 'app'\n" + flow));
    qm.put("DEV.QUEUE.1", ["m"]);
    runner.await_state("it", "waiting", "2035");
    qm.mqsc("SET AUTHREC PROFILE(CLOSED) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)");
    assert_eq!(qm.take_texts("CLOSED", 1), ["m"]);
}
