//! Stopping, starting, changing and watching a runner.

use std::thread;

use client::{Get, Outgoing};
use serde_json::{Value, json};

use crate::{
    connections::Gate,
    fixture::{Manager, PATIENCE, Runner, eventually, free_address},
    sandbox::Sandbox,
    web::call,
};

fn flow(name: &str, input: &str, steps: &str) -> String {
    format!(
        "[flows.{name}]\nfrom = {{ endpoint = 'qm', {input} }} # A comment\nsteps = [{steps}]\n"
    )
}

#[test]
fn apply_finishes_work_in_flight_and_save_stores_what_runs() {
    let sandbox = Sandbox::new();
    let (qm, gate) = (Manager::start(&sandbox, "QM1"), Gate::new());
    let constant =
        qm.client_endpoint("qm") + &flow("other", "topic = 'dev/x'", "{ put = 'DEV.QUEUE.1' }");
    let version = |first: &str, output| {
        constant.clone()
            + &flow("move", "queue = 'DEV.QUEUE.1'", &format!("{first}, {{ put = '{output}' }}"))
    };
    let old = version(&gate.step(), "DEV.QUEUE.2");
    let mut runner = Runner::start(&sandbox, &old);
    qm.put("DEV.QUEUE.1", ["old", "new"]);
    gate.await_request();

    sandbox.write("wrong.toml", version("{ pot = 'X' }", "DEV.QUEUE.3"));
    runner
        .command("apply wrong.toml")
        .expect(1, "wrong.toml:11: error:")
        .expect(1, "nothing was applied");
    sandbox.write("new.toml", version("{ set = {} }", "DEV.QUEUE.3"));
    thread::scope(|scope| {
        let applying = scope.spawn(|| runner.command("apply new.toml"));
        runner.await_state("move", "stopping", "");
        gate.open();
        applying.join().unwrap().prints("flow move changed\n");
    });
    assert_eq!(
        [qm.take_texts("DEV.QUEUE.2", 1), qm.take_texts("DEV.QUEUE.3", 1)],
        [["old"], ["new"]]
    );
    assert_eq!(runner.log().matches("flow other: started").count(), 1);

    runner.command("stop move").prints("flow move stopped\n");
    runner.command("apply new.toml").prints("Nothing has changed.\n");
    runner.command("status").expect(0, "differs from the file");
    assert_eq!(sandbox.read("flows.toml"), old);
    runner.command("save").expect(0, "saved");
    assert_eq!(sandbox.read("flows.toml"), sandbox.read("new.toml") + "enabled = false\n");
    assert_eq!(runner.status()["is_saved"], true);
    runner.kill();
    runner.restart();
    runner.await_state("move", "stopped", "");
    runner.command("start").expect(0, "flow move started");
    qm.put("DEV.QUEUE.1", ["again"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.3", 1), ["again"]);
}

#[test]
fn no_request_is_refused_while_its_flow_is_changed() {
    let sandbox = Sandbox::new();
    let address = free_address();
    let version = |number| {
        format!(
            "[flows.web]\nfrom = {{ http = {} }}\nsteps = [{{ set = {{ body = {number} }} }}, {{ reply = {{}} }}]",
            address.port()
        )
    };
    let runner = Runner::start(&sandbox, &version(0));
    runner.await_log("listening");
    thread::scope(|scope| {
        scope.spawn(|| {
            for number in 1..=5 {
                sandbox.write("flows.toml", version(number));
                runner.command("apply").expect(0, "changed");
            }
        });
        let responses = std::iter::repeat_with(|| call(address, "POST /", "", ""));
        responses.inspect(|it| assert_eq!(it.outcome().0, 200)).find(|it| it.body == "5");
    });
}

#[test]
fn status_and_commands_travel_by_queue_and_metrics_by_http() {
    let sandbox = Sandbox::new();
    let (qm, metrics) = (Manager::start(&sandbox, "QM1"), free_address());
    let settings = format!(
        "[runner]\nmetrics = {}\ncontrol = {{ endpoint = 'qm', queue = 'DEV.COMMANDS', status_topic = 'dev/status' }}\n",
        metrics.port()
    );
    qm.mqsc("DEFINE QLOCAL(DEV.COMMANDS)");
    let text = settings
        + &qm.client_endpoint("qm")
        + &flow("move", "queue = 'DEV.QUEUE.1'", "{ put = 'DEV.QUEUE.2' }");
    let runner = Runner::start(&sandbox, &text);
    qm.put("DEV.QUEUE.1", ["a", "b"]);
    eventually(|| runner.count("move", "messages") == 2);
    let ask = |command: Value| -> Value {
        qm.send("DEV.COMMANDS", &Outgoing::text(command.to_string()).reply_to("DEV.QUEUE.3"));
        qm.take_texts("DEV.QUEUE.3", 1)[0].parse().unwrap()
    };
    assert_eq!(
        ask(json!({"command": "stop", "names": ["move"]}))["status"]["jobs"]["move"]["state"],
        "stopped"
    );
    assert!(
        ask(json!({"command": "apply", "text": ""}))["error"]
            .as_str()
            .unwrap()
            .contains("allow_apply")
    );
    assert!(ask(json!({"command": "dance"}))["error"].as_str().unwrap().contains("not a command"));

    let mut connection = qm.connect();
    let statuses = connection.subscribe("dev/status").unwrap();
    let retained = connection.receive(&statuses, &Get::within(PATIENCE)).unwrap().unwrap();
    let status: Value = retained.text().unwrap().parse().unwrap();
    assert_eq!(status["jobs"]["move"]["enabled"], false);

    let scraped = call(metrics, "GET /metrics", "", "").body;
    for line in [
        "quaymaster_flow_messages_total{flow=\"move\"} 2",
        "quaymaster_flow_up{flow=\"move\"} 0",
        "quaymaster_endpoint_up{endpoint=\"qm\"} 1",
    ] {
        assert!(scraped.lines().any(|it| it == line), "{scraped}");
    }
}

#[test]
fn a_runner_is_reached_while_its_file_is_not_toml() {
    let sandbox = Sandbox::new();
    let text = "[runner]\nstate = 'state'\n[endpoints.gone]\nlocal = 'NONE'\n";
    let runner = Runner::start(&sandbox, text);
    sandbox.write("flows.toml", format!("{text}summary = 'unended\n"));
    runner.command("apply").expect(1, "flows.toml:5: error: this is not TOML");
    runner.command("stop gone").expect(0, "stopped");
}
