//! MQSC, the gateway, and the resources of the queue manager and the installation.

use serde_json::{Value, json};

use crate::site::{Site, text_command};

fn json_command(words: &str, parameters: Value, wanted: &[&str]) -> Value {
    let words: Vec<_> = words.split(' ').collect();
    json!({
        "type": "runCommandJSON",
        "command": words[0],
        "qualifier": words[1],
        "name": words.get(2),
        "parameters": parameters,
        "responseParameters": wanted,
    })
}

#[test]
fn a_command_is_answered_in_the_form_that_it_came_in() {
    let site = Site::start("QM1");
    let run = |request| site.action("admin", "QM1").json(request).send().json();
    let settings = json!({"descr": "It's <b>", "share": "no", "MAXDEPTH": 7, "replace": "yes"});

    let created = run(json_command("define qlocal a/b", settings, &[]));
    assert!(created["commandResponse"][0]["message"][0].as_str().unwrap().starts_with("AMQ8006I"));
    let found = run(json_command(
        "display qlocal a*",
        json!({"where": "maxdepth EQ 7"}),
        &["CURDEPTH", "share", "descr"],
    ));
    let queue = json!({"queue": "a/b", "type": "QLOCAL", "curdepth": 0, "descr": "It's <b>", "maxdepth": 7, "share": "NO"});
    let element = json!({"completionCode": 0, "reasonCode": 0, "parameters": queue});
    assert_eq!(
        found,
        json!({"commandResponse": [element], "overallCompletionCode": 0, "overallReasonCode": 0})
    );
    site.mqsc("admin", "dis ql('a/b') +\r\n descr").expect(200, "DESCR(It's <b>)");

    let altered = run(json_command("alter channel DEV.APP.SVRCONN", json!({"descr": "new"}), &[]));
    assert_eq!(altered["overallCompletionCode"], 0);
    site.action("admin", "QM1")
        .json(json_command("display colour", json!({}), &[]))
        .send()
        .expect(400, "is not a command");

    let failed = site.mqsc("admin", "DISPLAY QLOCAL(X)").json();
    assert_eq!(
        [&failed["overallReasonCode"], &failed["commandResponse"][0]["reasonCode"]],
        [3008, 2085]
    );
    assert!(failed["commandResponse"][0]["text"][0].as_str().unwrap().starts_with("AMQ8147E"));
    let connections = run(json_command("display conn *", json!({"type": "handle"}), &["all"]));
    assert!(connections.to_string().contains(r#""objects":[{"objname":"SYSTEM."#), "{connections}");

    site.mqsc("admin", "DISPLAY QMGR\nDELETE QLOCAL('a/b')").expect(400, "one command");
    site.action("admin", "QM1").body("application/json", "{").send().expect(400, "MQWB0107E");
    site.action("admin", "qm1")
        .json(text_command("DISPLAY QMGR"))
        .send()
        .expect(404, r#""reasonCode":2058"#);
}

#[test]
fn a_gateway_carries_commands_over_channels() {
    let sites = [Site::start("QM1"), Site::start("QM2")];
    for (own, other) in [(&sites[0], &sites[1]), (&sites[1], &sites[0])] {
        own.administer(&format!(
            "ALTER QMGR CHLAUTH(DISABLED)
             DEFINE CHANNEL(TO.{own}) CHLTYPE(RCVR) MCAUSER('mqm')
             DEFINE QLOCAL({other}) USAGE(XMITQ)
             DEFINE CHANNEL(TO.{other}) CHLTYPE(SDR) XMITQ({other}) CONNAME('127.0.0.1({})') SHORTTMR(1)
             START CHANNEL(TO.{other})",
            other.dev.address.port(),
            own = own.name,
            other = other.name,
        ));
    }
    let through = "ibm-mq-rest-gateway-qmgr: QM1";
    let run = |request| sites[0].action("admin", "QM2").header(through).json(request).send();

    run(text_command("DEFINE QLOCAL(FAR) MAXDEPTH(7)")).expect(200, "AMQ8006I");
    let display = json_command("display qlocal *", json!({"where": "maxdepth EQ 7"}), &["descr"]);
    assert_eq!(
        run(display.clone()).json(),
        sites[1].action("admin", "QM2").json(display).send().json()
    );
    let missing = run(json_command("display qlocal NONE", json!({}), &[])).json();
    assert_eq!(missing["commandResponse"][0]["reasonCode"], 2085);
    let state = sites[0].by("admin", "GET rest/v3/admin/qmgr/QM2").header(through).send().json();
    assert_eq!(state, json!({"qmgr": [{"name": "QM2", "state": "running"}]}));
    sites[0]
        .action("admin", "QM9")
        .header(through)
        .json(text_command("PING QMGR"))
        .send()
        .expect(404, "2087");
}

#[test]
fn the_queue_manager_and_the_installation_are_resources() {
    let site = Site::start("QM1");
    let get = |path: &str| site.by("admin", &format!("GET rest/{path}")).send();

    for version in ["v1", "v2", "v3"] {
        assert_eq!(
            get(&format!("{version}/admin/qmgr")).json(),
            json!({"qmgr": [{"name": "QM1", "state": "running"}]})
        );
    }
    assert!(
        get("v3/admin/qmgr/QM1?status=*").json()["qmgr"][0]["status"]["connectionCount"]
            .is_number()
    );
    assert_eq!(get("v3/admin/qmgr?state=ended").json(), json!({"qmgr": []}));
    get("v3/admin/qmgr/QM2").expect(404, "MQWB0009E");
    get("v3/admin/installation/Installation1?attributes=extended.description")
        .expect(200, "Quaymaster");
    get("v3/admin/installation?attributes=colour").expect(400, "extended.hostName");
}

#[test]
fn every_operation_of_the_description_is_served() {
    let site = Site::start("QM1");
    let description =
        site.anonymous("GET rest/openapi.yaml").send().expect(200, "openapi: 3").text();
    let (mut path, mut operations) = (String::new(), 0);
    for line in description.lines().take_while(|line| *line != "components:") {
        if let Some(template) = line.strip_prefix("  /") {
            path = template.trim_end_matches(':').replace(['{', '}'], "");
        } else if ["    get:", "    post:", "    delete:"].contains(&line) {
            let method = line.trim_matches([' ', ':']).to_uppercase();
            let response = site.by("app", &format!("{method} rest/v3/{path}")).send();
            assert!(!response.text().contains("MQWB0116E"), "{method} {path}");
            operations += 1;
        }
    }
    assert_eq!(operations, 13);
    site.by("app", "PUT rest/v3/login").send().expect(405, "MQWB0116E");
    site.by("app", "GET rest/v4/login").send().expect(404, "MQWB0116E");
}
