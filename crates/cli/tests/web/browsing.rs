//! The console's pages of messages, and its dead letters.

use client::Settings;
use mqi::{Descriptor, Name, ObjectDescriptor, PutOptions, Reason, headers::DeadLetterHeader};
use serde_json::{Value, json};

use crate::site::Site;

fn each(page: &Value, pointer: &str) -> Vec<String> {
    let messages = page["messages"].as_array().unwrap().iter();
    messages.map(|message| message.pointer(pointer).unwrap().as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_page_follows_the_one_before_even_if_that_has_been_got() {
    let site = Site::start("QM1");
    let long = "é".repeat(50_000);
    for text in ["1", "2", "3", "4", &long] {
        site.sandbox.run(&format!("put DEV.QUEUE.1 {text}")).expect(0, "");
    }
    let path = "GET console/api/queues/DEV.QUEUE.1/messages";
    let after = |page: &Value| {
        site.by("admin", &format!("{path}?limit=2&after={}", each(page, "/token").join(",")))
            .send()
            .json()
    };

    let first = after(&json!({"messages": []}));
    let second = after(&first);
    assert_eq!([each(&first, "/body/Text"), each(&second, "/body/Text")], [["1", "2"], ["3", "4"]]);
    site.sandbox.run("get DEV.QUEUE.1 --count 2").prints("1\n2\n");
    assert_eq!(after(&first), second);

    let last = after(&second);
    assert_eq!(
        [&second["more"], &last["more"], &last["messages"][0]["truncated"]],
        [true, false, true]
    );
    assert!(long.starts_with(&each(&last, "/body/Text")[0]));
    assert_eq!(
        site.by("admin", &format!("{path}/{}", each(&last, "/token")[0])).send().text(),
        long
    );
}

#[test]
fn dead_letters_are_replayed_or_discarded() {
    let site = Site::start("QM1");
    let mut connection =
        Settings::local(site.sandbox.path("data/qmgrs/QM1")).connect_blocking().unwrap();
    for destination in ["DEV.QUEUE.1", "NONE"] {
        let mut descriptor = Descriptor::default();
        let header = DeadLetterHeader {
            reason: Reason::Q_FULL,
            dest_q_name: Name::new(destination),
            ..Default::default()
        };
        let data = header.prepend(&mut descriptor, "letter".into());
        let queue = ObjectDescriptor {
            object_name: Name::new("DEV.DEAD.LETTER.QUEUE"),
            ..Default::default()
        };
        connection.put1(queue, &mut descriptor, PutOptions::empty(), data).unwrap();
    }
    let queue = "console/api/queues/DEV.DEAD.LETTER.QUEUE";
    let page = site.by("admin", &format!("GET {queue}/messages")).send().json();
    let settle = |action: &str| {
        let request = json!({"action": action, "tokens": each(&page, "/token")});
        let fates = site.by("admin", &format!("POST {queue}/letters")).json(request).send().json();
        each(&json!({"messages": fates}), "/fate")
    };

    assert_eq!(each(&page, "/headers/0/ReasonName"), ["MQRC_Q_FULL"; 2]);
    assert_eq!(settle("replay"), ["done", "stays"]);
    assert_eq!(settle("discard"), ["gone", "done"]);
    site.sandbox.run("get DEV.QUEUE.1").expect(0, "letter");
}
