//! Messages that fail: local units of work, backout, and the lack of either.

use mqi::{Reason, headers::DeadLetterHeader};

use crate::{
    fixture::{Manager, Runner, eventually},
    sandbox::Sandbox,
    web::Service,
};

fn flow(service: &Service, more: &str) -> String {
    format!(
        "[flows.call]\nfrom = {{ endpoint = 'app', queue = 'DEV.QUEUE.1' }}\n{more}\n\
         steps = [{{ put = 'DEV.QUEUE.2' }}, {{ http = 'http://{}/' }}]",
        service.address
    )
}

#[test]
fn a_poison_message_is_moved_after_the_thresholds_number_of_attempts() {
    let sandbox = Sandbox::new();
    let (qm, service) = (Manager::start(&sandbox, "QM1"), Service::shouting());
    let endpoint = qm.client_endpoint("app")
        + "automatic_backout = true\nbackout_threshold = 3\nbackout_queue = 'DEV.QUEUE.3'\n";
    let runner =
        Runner::start(&sandbox, &(endpoint + &flow(&service, "backout = { delay = 0.01 }")));
    qm.put("DEV.QUEUE.1", ["bad", "good"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 1), ["good"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.3", 1), ["bad"]);
    let bodies: Vec<_> = service.requests().into_iter().map(|it| it.body).collect();
    assert_eq!(bodies, ["bad", "bad", "bad", "good"]);
    assert_eq!(["failures", "backed_out"].map(|name| runner.count("call", name)), [3, 1]);
    assert_eq!(qm.depth("DEV.QUEUE.2"), 0);
}

#[test]
fn with_no_usable_queue_it_stays_until_there_is_one() {
    let sandbox = Sandbox::new();
    let (qm, service) = (Manager::start(&sandbox, "QM1"), Service::shouting());
    qm.mqsc("ALTER QMGR DEADQ(' ')\nALTER QLOCAL(DEV.QUEUE.1) BOTHRESH(1) BOQNAME(DEV.MISSING)");
    let runner = Runner::start(&sandbox, &(qm.client_endpoint("app") + &flow(&service, "")));
    qm.put("DEV.QUEUE.1", ["bad"]);
    runner.await_state("call", "waiting", "no backout or dead-letter queue takes it");
    assert_eq!((qm.depth("DEV.QUEUE.1"), service.requests().len()), (1, 1));

    qm.mqsc("ALTER QMGR DEADQ(DEV.DEAD.LETTER.QUEUE)");
    let mut dead = qm.take("DEV.DEAD.LETTER.QUEUE", 1).remove(0);
    let (header, data) = DeadLetterHeader::take(&mut dead.descriptor, &dead.data).unwrap();
    assert_eq!(
        (header.reason, &*header.dest_q_name.text()),
        (Reason::BACKOUT_THRESHOLD_REACHED, "DEV.QUEUE.1")
    );
    assert_eq!(data, "bad");
    runner.await_state("call", "running", "");
    assert_eq!(runner.log().matches("no backout or dead-letter queue").count(), 1);
}

#[test]
fn without_units_of_work_it_is_discarded_and_that_is_said() {
    let sandbox = Sandbox::new();
    let (qm, service) = (Manager::start(&sandbox, "QM1"), Service::shouting());
    let runner = Runner::start(
        &sandbox,
        &(qm.client_endpoint("app") + "units_of_work = 0\n" + &flow(&service, "")),
    );
    qm.put("DEV.QUEUE.1", ["bad", "good"]);
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 2), ["bad", "good"]);
    eventually(|| runner.count("call", "discarded") == 1);
    assert!(
        runner.log().contains("warning: units_of_work is 0")
            && runner.log().contains("is discarded")
    );
}

#[test]
fn a_message_beyond_the_endpoints_size_stays_and_the_limit_is_named() {
    let sandbox = Sandbox::new();
    let (qm, service) = (Manager::start(&sandbox, "QM1"), Service::shouting());
    let endpoint = qm.client_endpoint("app") + "maximum_message_size = 2000\n";
    let runner = Runner::start(&sandbox, &(endpoint + &flow(&service, "")));
    qm.put("DEV.QUEUE.1", ["x".repeat(3000)]);
    runner.await_state("call", "waiting", "maximum_message_size");
    assert_eq!(qm.depth("DEV.QUEUE.1"), 1);
}
