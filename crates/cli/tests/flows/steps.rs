//! Each kind of step, on messages from queues and topics.

use std::time::Duration;

use client::{Get, Message, Outgoing};
use mqi::{Id, consts::*, properties::Value};

use crate::{
    fixture::{Manager, PATIENCE, Runner, eventually},
    sandbox::Sandbox,
    web::Service,
};

fn text_of(message: &Message, property: &str) -> String {
    message.property(property).unwrap().into_text().unwrap().into_owned()
}

#[test]
fn a_request_is_posted_audited_and_answered_as_its_report_options_ask() {
    let sandbox = Sandbox::new();
    let (qm, service) = (Manager::start(&sandbox, "QM1"), Service::shouting());
    let flow = format!(
        r#"
        [flows.price]
        from = {{ endpoint = "orders", queue = "DEV.QUEUE.1" }}
        steps = [
          {{ http = "http://{}/quote/{{property.item}}", headers = {{ X-Id = "{{header.msg_id}}" }} }},
          {{ put = "DEV.QUEUE.2" }},
          {{ reply = {{}} }},
        ]"#,
        service.address
    );
    let _runner = Runner::start(&sandbox, &(qm.client_endpoint("orders") + &flow));
    let request = Outgoing::text("café").property("item", "a/b?c").reply_to("DEV.QUEUE.3");
    let request = request.correlated_with(Id([7; 24])).expires_after(Duration::from_secs(1000));
    let id = qm.send("DEV.QUEUE.1", &request.clone().persistent(true));
    let reply = qm.take("DEV.QUEUE.3", 1).remove(0);
    assert_eq!((reply.text().unwrap(), text_of(&reply, "item")), ("CAFÉ".into(), "a/b?c".into()));
    let it = reply.descriptor;
    assert_eq!((it.msg_type, it.correl_id, it.expiry), (MQMT_REPLY, id, MQEI_UNLIMITED));
    assert!(it.msg_id != id && it.is_persistent() && it.reply_to_q.is_blank());
    assert_eq!(qm.take("DEV.QUEUE.2", 1)[0].descriptor.msg_id, id);
    let posted = service.requests().remove(0);
    assert_eq!((&*posted.first_line, &*posted.body), ("POST /quote/a%2Fb%3Fc HTTP/1.1", "café"));
    assert_eq!(posted.header("content-length"), Some("5"));
    assert_eq!(posted.header("x-id"), Some(&*hex::encode(id.0)));

    let mut passing = request;
    passing.descriptor.report =
        MQRO_PASS_MSG_ID | MQRO_PASS_CORREL_ID | MQRO_PASS_DISCARD_AND_EXPIRY | MQRO_DISCARD_MSG;
    let id = qm.send("DEV.QUEUE.1", &passing);
    let it = qm.take("DEV.QUEUE.3", 1).remove(0).descriptor;
    assert_eq!((it.msg_id, it.correl_id, it.report), (id, Id([7; 24]), MQRO_DISCARD_MSG));
    assert!((1..=10_000).contains(&it.expiry));
}

#[test]
fn context_is_passed_where_authority_allows() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    qm.mqsc(
        "DEFINE QLOCAL(DEV.PASS)
         SET AUTHREC PROFILE(DEV.PASS) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT,PASSALL)",
    );
    let flow = "[flows.copy]\nfrom = { endpoint = 'app', queue = 'DEV.QUEUE.1' }
        steps = [{ put = 'DEV.PASS' }, { put = 'DEV.QUEUE.2' }, { put = 'DEV.QUEUE.3', endpoint = 'admin' }]";
    let _runner =
        Runner::start(&sandbox, &(qm.client_endpoint("app") + &qm.local_endpoint("admin") + flow));
    qm.put("DEV.QUEUE.1", ["x"]);
    let senders = ["DEV.PASS", "DEV.QUEUE.2", "DEV.QUEUE.3"]
        .map(|queue| qm.take(queue, 1)[0].descriptor.put_appl_name.to_string());
    assert_eq!(senders, ["tester", "copy", "tester"]);
}

#[test]
fn messages_are_routed_changed_and_published() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let flow = r#"
        [flows.sort]
        from = { endpoint = "app", topic = "dev/in/#", selector = "size > 0" }

        [[flows.sort.steps]]
        [flows.sort.steps.set]
        body = '{"text": "{body}", "from": "{topic}"}'
        header = { priority = 7, correl_id = "order-{property.size}", persistent = true }
        property = { size = 0, was = "{property.size}", checked = true }
        remove = ["secret"]

        [[flows.sort.steps]]
        route = [
          { when = "was = '1'", steps = [{ put = "DEV.QUEUE.{property.was}" }] },
          { steps = [{ publish = "dev/out/{property.was}" }] },
        ]"#;
    let mut runner = Runner::start(&sandbox, &(qm.client_endpoint("app") + flow));
    let mut connection = qm.connect();
    eventually(|| connection.mqsc("DISPLAY SUB('flow sort*')").is_ok());
    // The subscription outlasts the runner.
    assert_eq!(runner.terminate(), Some(0));
    let published = connection.subscribe("dev/out/+").unwrap();
    for size in [0, 1, 2] {
        let message = Outgoing::text("a \"b\"")
            .property("size", size)
            .property("secret", "s")
            .property("kept", "<&>");
        connection.publish("dev/in/x", &message).unwrap();
    }
    runner.restart();

    let queued = qm.take("DEV.QUEUE.1", 1).remove(0);
    assert_eq!(queued.text().unwrap(), r#"{"text": "a \"b\"", "from": "dev/in/x"}"#);
    assert!(
        queued.descriptor.correl_id.0.starts_with(b"order-1\0")
            && queued.descriptor.is_persistent()
    );
    assert_eq!((queued.descriptor.priority, text_of(&queued, "kept")), (7, "<&>".into()));
    let properties = ["size", "checked", "secret"].map(|name| queued.property(name));
    assert_eq!(properties, [Some(Value::Integer(0)), Some(Value::Boolean(true)), None]);
    let publication = connection.receive(&published, &Get::within(PATIENCE)).unwrap().unwrap();
    assert_eq!(publication.topic().as_deref(), Some("dev/out/2"));
}

#[test]
fn a_program_takes_text_as_data_and_its_failures_can_be_caught() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let flow = r#"
        [flows.tool]
        from = { endpoint = "here", queue = "DEV.QUEUE.1" }
        steps = [
          { run = ["sh", "-c", 'case $1 in fail) echo broken >&2; exit 3;; flood) yes;; esac; printf "%s %s" "$1" "$QUAYMASTER_PASSWORD_X"; cat', "tool", "{property.word}"], maximum_size = 100 },
          { run = ["sleep", "600"], timeout = 0.05, catch = [{ set = { property.slow = "{error.text}" } }] },
          { put = "DEV.QUEUE.2" },
        ]
        catch = [{ set = { property.error = "{error.text}" } }, { put = "DEV.QUEUE.3" }]"#;
    let text = qm.local_endpoint("here") + flow;
    let runner =
        Runner::start_with(&sandbox, "flows.toml", &text, &[("QUAYMASTER_PASSWORD_X", "secret")]);
    for word in ["$(touch x); 'y", "fail", "flood", "--help"] {
        qm.send("DEV.QUEUE.1", &Outgoing::text("é").property("word", word));
    }
    let done = qm.take("DEV.QUEUE.2", 1).remove(0);
    assert_eq!(done.text().unwrap(), "$(touch x); 'y é");
    assert!(text_of(&done, "slow").contains("did not end in 0.05 seconds"));
    let causes = ["exit status: 3: broken", "longer than maximum_size", "could pass for an option"];
    for (failed, cause) in qm.take("DEV.QUEUE.3", 3).iter().zip(causes) {
        assert!(
            text_of(failed, "error").contains(cause) && failed.text().unwrap() == "é",
            "{failed:?}"
        );
    }
    assert_eq!((runner.count("tool", "caught"), runner.count("tool", "failures")), (4, 0));
}

#[test]
fn a_message_chooses_only_among_the_allowed_hosts_and_idle_ones_leave_the_cache() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let (allowed, other) = (Service::shouting(), Service::shouting());
    let flow = format!(
        r#"heartbeat = 1
        cache_timeout = 2
        [flows.far]
        from = {{ endpoint = "app", queue = "DEV.QUEUE.1" }}
        allow_hosts = ["{}", "{}"]
        steps = [
          {{ http = "http://127.0.0.1:{{property.web}}/" }},
          {{ put = "DEV.QUEUE.2", endpoint = "mq://{{property.mq}}?QueueManager=QM1;Like=app" }},
        ]
        catch = [{{ set = {{ body = "{{error.text}}" }} }}, {{ put = "DEV.QUEUE.3" }}]"#,
        allowed.address, qm.address
    );
    let runner = Runner::start(&sandbox, &(qm.client_endpoint("app") + &flow));
    let send = |web: &Service, mq: String| {
        qm.send(
            "DEV.QUEUE.1",
            &Outgoing::text("x").property("web", i32::from(web.address.port())).property("mq", mq),
        );
    };
    send(&other, qm.address.to_string());
    send(&allowed, other.address.to_string());
    send(&allowed, format!("{},{}", qm.address, other.address));
    send(&allowed, qm.address.to_string());
    let causes =
        ["not in the flow's allow_hosts", "not in the flow's allow_hosts", "is not one host"];
    assert!(
        qm.take_texts("DEV.QUEUE.3", 3)
            .iter()
            .zip(causes)
            .all(|(text, cause)| text.contains(cause))
    );
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 1), ["X"]);
    assert!(other.requests().is_empty());
    runner.await_log(&format!(
        "endpoint mq://127.0.0.1({})?Like=app;QueueManager=QM1: up",
        qm.address.port()
    ));
    eventually(|| runner.status()["endpoints"].as_object().unwrap().len() == 1);
}

#[test]
fn steps_are_given_whole_messages_and_not_segments() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    for queue in ["DEV.QUEUE.1", "DEV.QUEUE.3"] {
        for (offset, text, flags) in [(0, "ab", MQMF_SEGMENT), (2, "cd", MQMF_LAST_SEGMENT)] {
            let mut segment = Outgoing::text(text).persistent(true);
            let it = &mut segment.descriptor;
            (it.group_id, it.offset, it.msg_flags) = (Id([1; 24]), offset, flags);
            qm.send(queue, &segment);
        }
    }
    let change = "{ set = { body = '({body})' } }, { put = 'DEV.QUEUE.2' }";
    let flow = format!(
        "[flows.it]\nfrom = {{ endpoint = 'app', queue = 'DEV.QUEUE.1' }}
        steps = [{change}, {{ get = 'DEV.QUEUE.3', any = true }}, {change}]"
    );
    let _runner = Runner::start(&sandbox, &(qm.client_endpoint("app") + &flow));
    assert_eq!(qm.take_texts("DEV.QUEUE.2", 2), ["(abcd)"; 2]);
}
