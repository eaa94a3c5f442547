//! Connections that break, or are made again, in the middle of a message.

use std::{
    net::SocketAddr,
    sync::{Mutex, mpsc},
};

use crate::{
    fixture::{Manager, PATIENCE, Runner, eventually},
    relay::Relay,
    sandbox::Sandbox,
    web::Service,
};

/// A service that keeps each of its first requests waiting until it is told to answer.
pub(crate) struct Gate {
    service: Service,
    opener: mpsc::Sender<()>,
}

impl Gate {
    pub(crate) fn new() -> Self {
        let (opener, opened) = mpsc::channel();
        let opened = Mutex::new(opened);
        let service = Service::start(move |request| {
            _ = opened.lock().unwrap().recv_timeout(PATIENCE);
            (200, request.body.clone())
        });
        Self { service, opener }
    }

    pub(crate) fn step(&self) -> String {
        format!("{{ http = 'http://{}/' }}", self.service.address)
    }

    pub(crate) fn await_request(&self) {
        eventually(|| !self.service.requests().is_empty());
    }

    /// For good.
    pub(crate) fn open(self) {
        drop(self.opener);
    }
}

fn endpoint(address: SocketAddr, more: &str) -> String {
    format!(
        "[endpoints.far]\nhost = '{address}'\nchannel = 'DEV.APP.SVRCONN'\nretry_interval = 1\nretry_attempts = 0\n{more}\n"
    )
}

/// Runs a flow on one message, and cuts the endpoint `far` at the step `GATE`. Then it gives what
/// is on DEV.QUEUE.2, once the input is gone, and the flow's failures and rollbacks.
fn cut_midway(reconnect: &str, flow: &str) -> (Vec<String>, [i64; 2]) {
    let sandbox = Sandbox::new();
    let (qm, gate) = (Manager::start(&sandbox, "QM1"), Gate::new());
    let (relay, address) = Relay::tcp(qm.address);
    let text = qm.local_endpoint("near")
        + &endpoint(address, &format!("reconnect = '{reconnect}'\n[flows.it]"));
    let runner = Runner::start(&sandbox, &(text + &flow.replace("GATE", &gate.step())));
    qm.put("DEV.QUEUE.1", ["m"]);
    gate.await_request();
    relay.cut();
    eventually(|| runner.count("far", "failures") > 0);
    gate.open();
    eventually(|| runner.count("it", "messages") > 0 && qm.depth("DEV.QUEUE.1") == 0);
    runner.command("stop").expect(0, "stopped");
    let outputs = qm.take_texts("DEV.QUEUE.2", qm.depth("DEV.QUEUE.2") as usize);
    (outputs, ["failures", "rollbacks"].map(|name| runner.count("it", name)))
}

const NEAR: &str = "from = { endpoint = 'near', queue = 'DEV.QUEUE.1' }\n";
const FAR: &str = "from = { endpoint = 'far', queue = 'DEV.QUEUE.1' }\n";

#[test]
fn without_a_transaction_a_step_connects_again_once() {
    let flow = format!(
        "{FAR}transaction = 'none'\nsteps = [{{ put = 'DEV.QUEUE.2' }}, GATE, {{ put = 'DEV.QUEUE.2' }}]"
    );
    for reconnect in ["disabled", "enabled"] {
        assert_eq!(cut_midway(reconnect, &flow), (vec!["m".into(), "m".into()], [0, 0]));
    }
}

#[test]
fn a_connection_that_is_lost_with_work_fails_the_unit_whatever_is_caught() {
    let put = "{ put = 'DEV.QUEUE.2', endpoint = 'far', catch = [] }";
    let flow = format!("{NEAR}steps = [{put}, GATE, {put}, {put}]");
    assert_eq!(cut_midway("default", &flow), (vec!["m".to_owned(); 3], [1, 0]));
}

#[test]
fn a_connection_that_is_not_in_the_unit_is_made_again_at_once() {
    let put = |more| format!("{{ put = 'DEV.QUEUE.2', endpoint = 'far', {more} }}");
    let flow = format!("{NEAR}steps = [{}, GATE, {}]", put("syncpoint = false"), put(""));
    assert_eq!(cut_midway("disabled", &flow), (vec!["m".to_owned(); 2], [0, 0]));
}

#[test]
fn a_reconnection_rolls_back_and_only_a_flow_that_asks_catches_that() {
    let steps = "steps = [GATE, { put = 'DEV.QUEUE.2' }]\ncatch = [{ set = { body = '{error.reason}' } }, { put = 'DEV.QUEUE.2' }]";
    assert_eq!(cut_midway("queueManager", &format!("{FAR}{steps}")), (vec!["m".into()], [0, 1]));
    let caught = cut_midway("enabled", &format!("{FAR}catch_rollback = true\n{steps}"));
    assert_eq!(caught, (vec!["2003".into(), "m".into()], [0, 1]));
}

#[test]
fn logical_order_is_ignored_on_input_and_fails_a_get_where_connections_reconnect() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let flow = "[flows.it]
        from = { endpoint = 'far', queue = 'DEV.QUEUE.1', logical_order = true }
        steps = [{ get = 'DEV.QUEUE.3', any = true, logical_order = true }]
        catch = [{ set = { body = '{error.reason}' } }, { put = 'DEV.QUEUE.2' }]";
    let runner = Runner::start(&sandbox, &(endpoint(qm.address, "reconnect = 'enabled'") + flow));
    qm.put("DEV.QUEUE.1", ["m"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 1), ["2547"]);
    runner.await_log("flow it: logical_order is ignored");
    runner
        .command("check")
        .expect(0, "flows.toml:8: warning: logical_order is ignored")
        .expect(0, "2547");
}
