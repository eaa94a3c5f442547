//! Messages on queues and topics.

use std::thread;

use serde_json::json;

use crate::site::{Site, eventually};

const QUEUE: &str = "rest/v3/messaging/qmgr/QM1/queue/DEV.QUEUE.1/message";

#[test]
fn text_and_its_headers_come_back() {
    let mut site = Site::start("QM1");
    let headers = [
        ("ibm-mq-md-correlationid", "order 17"),
        ("ibm-mq-md-persistence", "persistent"),
        ("ibm-mq-md-priority", "7"),
        ("ibm-mq-md-replyto", "DEV.QUEUE.2@QM1"),
        ("ibm-mq-usr", r#"colour;"dark, \"green\"";string,size;5;integer"#),
    ];
    let put =
        site.by("app", &format!("POST {QUEUE}")).body("text/html;charset=UTF-8", "<b>Grüße</b>");
    let put =
        headers.iter().fold(put, |put, (name, value)| put.header(&format!("{name}: {value}")));
    let id = put.send().expect(201, "").headers["ibm-mq-md-messageid"].clone();
    site.restart();

    let listed =
        json!({"messages": [{"messageId": id, "format": "MQSTR", "correlationId": "order 17"}]});
    assert_eq!(site.by("app", &format!("GET {QUEUE}list")).send().json(), listed);
    site.sandbox.run("browse DEV.QUEUE.1 --json").expect(0, r#""UserIdentifier":"app""#);
    site.by("app", &format!("DELETE {QUEUE}?correlationId=other")).send().expect(204, "");
    let old =
        site.by("app", &format!("GET {}?messageId={}", QUEUE.replace("v3", "v2"), &id[3..])).send();
    assert_eq!(
        old.expect(200, "Grüße").headers["ibm-mq-md-correlationid"],
        format!("{:0<48}", hex::encode("order 17"))
    );

    let got = site.by("app", &format!("DELETE {QUEUE}?correlationId=order%2017")).send();
    assert_eq!(
        (got.text().as_str(), got.headers["content-type"].as_str()),
        ("<b>Grüße</b>", "text/plain;charset=utf-8")
    );
    assert_eq!(
        headers.map(|(name, _)| got.headers[name].as_str()),
        headers.map(|(_, value)| value)
    );
    site.by("app", &format!("GET {QUEUE}")).send().expect(204, "");
}

#[test]
fn bytes_are_not_touched() {
    let site = Site::start("QM1");
    let bytes: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();

    site.by("app", &format!("POST {QUEUE}")).body("application/pdf", &bytes).send().expect(201, "");

    let got = site.by("app", &format!("DELETE {QUEUE}")).send();
    assert!(got.body == bytes && got.headers["content-type"] == "application/octet-stream");
}

#[test]
fn a_wrong_request_is_told_why_and_changes_nothing() {
    let site = Site::start("QM1");
    site.administer("ALTER QLOCAL(DEV.QUEUE.1) MAXMSGL(100) MAXDEPTH(1)");
    let put = |path: &str| site.by("app", &format!("POST {path}"));

    for header in [
        "md-expiry: soon",
        "md-priority: 10",
        "md-persistence: yes",
        "md-replyTo: a b",
        "md-correlationId: ID:1",
        "usr: a;b;integer",
    ] {
        put(QUEUE)
            .header(&format!("ibm-mq-{header}"))
            .body("text/plain", "x")
            .send()
            .expect(400, "MQWB0107E");
    }
    put(QUEUE).body("text/plain", b"\xFF").send().expect(415, "UTF-8");
    put(QUEUE).body("text/plain", [b'x'; 101]).send().expect(413, "2030");
    put(&QUEUE.replace("QUEUE.1", "NONE")).body("text/plain", "x").send().expect(404, "2085");
    put(&QUEUE.replace("QUEUE.1", "APP.MODEL.QUEUE"))
        .body("text/plain", "x")
        .send()
        .expect(400, "2011");
    put(QUEUE).body("text/plain", "first").send().expect(201, "");
    put(QUEUE).body("text/plain", "second").send().expect(503, "2053");
    for query in ["correlId=a", &format!("messageId={:048}", 0), "wait=-1"] {
        site.by("app", &format!("DELETE {QUEUE}?{query}")).send().expect(400, "MQWB0107E");
    }

    site.sandbox.run("get DEV.QUEUE.1").prints("first\n");
}

#[test]
fn a_get_waits_and_one_that_hangs_up_takes_nothing() {
    let site = Site::start("QM1");
    site.administer("DEFINE SUB(NEWS) TOPICSTR('dev/news/#') DEST(DEV.QUEUE.1)");
    let wait = || site.by("app", &format!("DELETE {QUEUE}?wait=90000"));
    let await_getters = |count: u8| {
        eventually(|| {
            site.mqsc("admin", "DISPLAY QLOCAL(DEV.QUEUE.1) IPPROCS")
                .text()
                .contains(&format!("IPPROCS({count})"))
        });
    };
    let mut impatient = wait().curl.spawn().unwrap();
    await_getters(1);
    impatient.kill().unwrap();
    impatient.wait().unwrap();
    await_getters(0);

    thread::scope(|scope| {
        let patient = scope.spawn(|| wait().send());
        await_getters(1);
        let topic = "POST rest/v3/messaging/qmgr/QM1/topic/dev/news%2Ftoday/message";
        site.by("app", topic).body("text/plain", "news").send().expect(201, "");
        patient.join().unwrap().expect(200, "news");
    });
}

#[test]
fn long_correlation_ids_that_begin_alike_choose_their_own_messages() {
    let site = Site::start("QM1");
    let id = |number: u8| format!("O'Neill-2027-01-01-00000000{number}");
    for number in [1, 2] {
        let put = site.by("app", &format!("POST {QUEUE}")).body("text/plain", format!("m{number}"));
        put.header(&format!("ibm-mq-md-correlationId: {}", id(number))).send().expect(201, "");
    }
    let ask = |method: &str, suffix: &str, number| {
        site.by("app", &format!("{method} {QUEUE}{suffix}?correlationId={}", id(number))).send()
    };
    assert_eq!(ask("GET", "list", 2).json()["messages"].as_array().unwrap().len(), 1);
    ask("DELETE", "", 3).expect(204, "");
    ask("GET", "", 2).expect(200, "m2");
    ask("DELETE", "", 2).expect(200, "m2");
    ask("DELETE", "", 1).expect(200, "m1");
}
