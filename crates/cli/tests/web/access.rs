//! Logins, roles, certificates and the guards of a browser.

use std::net::TcpListener;

use serde_json::json;

use crate::{
    sandbox::{Ran, Sandbox},
    site::{PASSWORD, Site, eventually, text_command},
};

const MESSAGE: &str = "rest/v3/messaging/qmgr/QM1/queue/DEV.QUEUE.1/message";

#[test]
fn a_request_needs_a_user_with_a_role() {
    let site = Site::start("QM1");
    site.add_user("nobody-special");
    login::PasswordFile::in_folder(&site.sandbox.path("data/qmgrs/QM1"))
        .set("open", None, &[])
        .unwrap();

    let refusal = site.anonymous("GET rest/v1/admin/qmgr").send().expect(401, "MQWB0104E");
    assert!(refusal.headers["www-authenticate"].starts_with("Basic"));
    site.anonymous("GET rest/v1/admin/qmgr")
        .flag("--user", "admin:not the one")
        .send()
        .expect(401, "");
    site.by("open", "GET rest/v1/admin/qmgr").send().expect(401, "");
    site.by("nobody-special", "GET rest/v1/admin/qmgr").send().expect(403, "MQWB0113E");
    site.by("admin", &format!("GET {MESSAGE}")).send().expect(403, "lacks the role MQWebUser");
    for path in ["session", "schema", "overview", "refusals", "queues/DEV.QUEUE.1/messages"] {
        site.anonymous(&format!("GET console/api/{path}")).send().expect(401, "");
    }

    let explained =
        site.sandbox.run("explain").expect(0, "Put the user in the group MQWebUser").stdout;
    assert!(explained.contains("the user has no password") && !explained.contains("not the one"));
    let refusals = site.by("admin", "GET console/api/refusals").send().json();
    assert_eq!(refusals[0]["who"], "127.0.0.1 on the web server, as \"admin\"");
    site.by("app", "GET console/api/refusals").send().expect(403, "MQWebAdminRO");
}

#[test]
fn a_reader_sees_everything_and_changes_nothing() {
    let site = Site::with_ini(Sandbox::new(), "QM1", "\nweb:\r\n\treaders = @auditors, bob\r\n");
    site.add_user("ann --group auditors");
    site.sandbox.run("put DEV.QUEUE.1 secret").expect(0, "");

    site.mqsc("ann", "DISPLAY CHLAUTH(*)").expect(200, "DEV.APP.SVRCONN");
    let page = site.by("ann", "GET console/api/queues/DEV.QUEUE.1/messages").send().json();
    for command in [
        "DEFINE QLOCAL(A)",
        "CLEAR QLOCAL(DEV.QUEUE.1)",
        "RESET QSTATS(DEV.*)",
        "STOP CHANNEL(DEV.APP.SVRCONN)",
    ] {
        site.mqsc("ann", command).expect(403, "MQWB0113E");
        let remote = site.action("ann", "QM2").header("ibm-mq-rest-gateway-qmgr: QM1");
        remote.json(text_command(command)).send().expect(403, "MQWB0113E");
    }
    for path in [MESSAGE, "console/api/messaging/QM1/queue/DEV.QUEUE.1/message"] {
        site.by("ann", &format!("POST {path}")).body("text/plain", "x").send().expect(403, "");
        site.by("ann", &format!("DELETE {path}")).send().expect(403, "");
    }
    let discard = json!({"action": "discard", "tokens": [page["messages"][0]["token"]]});
    site.by("ann", "POST console/api/queues/DEV.QUEUE.1/letters")
        .json(discard)
        .send()
        .expect(403, "");

    site.sandbox.run("get DEV.QUEUE.1").prints("secret\n");
}

#[test]
fn a_user_has_its_own_authorities() {
    let site = Site::start("QM1");
    site.administer("DEFINE QLOCAL(PRIVATE)");

    site.by("app", &format!("POST {}", MESSAGE.replace("DEV.QUEUE.1", "PRIVATE")))
        .body("text/plain", "x")
        .send()
        .expect(403, "2035");
    site.by("app", "GET console/api/queues/PRIVATE/messages").send().expect(403, "2035");
    site.sandbox.run("explain").expect(0, "SET AUTHREC PROFILE('PRIVATE')");
    assert_eq!(site.mqsc("app", "DISPLAY QMGR").json()["overallCompletionCode"], 2);

    site.administer(
        "SET AUTHREC PROFILE(SYSTEM.ADMIN.COMMAND.QUEUE) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PUT)
         SET AUTHREC PROFILE(DEV.QUEUE.2) OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(DSP)",
    );
    assert_eq!(
        site.mqsc("app", "DISPLAY QLOCAL(*)").json()["commandResponse"].as_array().unwrap().len(),
        1
    );
    assert_eq!(
        site.mqsc("app", "DELETE QLOCAL(DEV.QUEUE.2)").json()["commandResponse"][0]["reasonCode"],
        2035
    );
    let overview = site.by("app", "GET console/api/overview").send().json();
    assert_eq!(
        (overview["queues"].as_array().unwrap().len(), overview.get("queueManager")),
        (1, None)
    );
}

#[test]
fn a_session_ends_at_logout_and_with_its_user() {
    let site = Site::start("QM1");
    site.add_user("ann --group MQWebAdmin");
    let log_in = || {
        let login = site
            .anonymous("POST rest/v3/login")
            .json(json!({"username": "ann", "password": PASSWORD}));
        let cookie = login.send().expect(204, "").headers["set-cookie"].clone();
        assert!(
            cookie.starts_with("LtpaToken2")
                && cookie.ends_with("Secure; HttpOnly; SameSite=Strict")
        );
        format!("Cookie: a=b; {}", cookie.split(';').next().unwrap())
    };
    let (first, second) = (log_in(), log_in());
    let show = |cookie: &str| site.anonymous("GET rest/v3/login").header(cookie).send();

    let user = json!({"name": "ann", "role": ["MQWebAdmin"], "authenticationMechanism": "form"});
    assert_eq!(show(&first).json(), json!({"user": [user]}));
    let forged = site.anonymous("POST rest/v3/admin/action/qmgr/QM1/mqsc").header(&first);
    forged.json(text_command("DEFINE QLOCAL(A)")).send().expect(403, "MQWB0100E");
    let form = site
        .anonymous("POST rest/v3/login")
        .body("text/plain", json!({"username": "ann", "password": PASSWORD}).to_string());
    form.send().expect(400, "application/json");

    site.anonymous("DELETE rest/v3/login")
        .header(&first)
        .header("ibm-mq-rest-csrf-token;")
        .send()
        .expect(204, "");
    show(&first).expect(401, "MQWB0112E");
    show(&second).expect(200, "ann");
    site.sandbox.run("user remove ann").expect(0, "");
    eventually(|| show(&second).status == 401);
    site.by("admin", "POST console/api/link").json(json!({"link": ""})).send().expect(401, "");
}

#[test]
fn the_generated_certificate_is_kept_and_every_answer_is_guarded() {
    let mut site = Site::start("QM1");
    let certificate = site.sandbox.read("data/qmgrs/QM1/web.crt");
    site.restart();

    assert_eq!(site.sandbox.read("data/qmgrs/QM1/web.crt"), certificate);
    for path in ["console/", "rest/openapi.yaml", "nothing"] {
        let headers = site.anonymous(&format!("GET {path}")).send().headers;
        assert!(
            headers["content-security-policy"]
                .starts_with("default-src 'none'; script-src 'self';")
        );
        assert_eq!(headers["x-content-type-options"], "nosniff");
    }
    site.request(&format!("http://{}/", site.address("web"))).send().expect(400, "https://");
}

#[test]
fn a_certificate_logs_in_only_if_its_authority_is_trusted_for_that() {
    let sandbox = Sandbox::new();
    for folder in ["users", "own"] {
        sandbox.run(&format!("tls dev-ca {folder} --client ann")).expect(0, "");
    }
    let (own, users) = (sandbox.path("own/server.pem"), sandbox.path("users/ca.crt"));
    let stanza = format!(
        "\nWeb:\n KeyStore={}\n TrustStore={}\n Admins=ann\n",
        own.display(),
        users.display()
    );
    let site = Site::with_ini(sandbox, "QM1", &stanza);
    let with = |certificate: &str| {
        site.anonymous("GET rest/v3/login")
            .flag("--cacert", "own/ca.crt")
            .flag("--cert", certificate)
    };

    with("users/ann.pem").send().expect(200, r#""name":"ann","role":["MQWebAdmin"]"#);
    assert_ne!(Ran::of(&mut with("own/ann.pem").curl).code, Some(0));
    site.sandbox.run("explain").expect(0, "does not lead to a CA in TrustStore");
    site.by("admin", "GET rest/v3/login")
        .flag("--cacert", "own/ca.crt")
        .send()
        .expect(200, "admin");
}

#[test]
fn a_wrong_stanza_or_a_busy_port_stops_the_start() {
    let sandbox = Sandbox::new();
    sandbox.run("crtmqm -lf 256 QM1").expect(0, "created");
    let (ini, busy) =
        (sandbox.read("data/qmgrs/QM1/qm.ini"), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = busy.local_addr().unwrap().port();
    for (stanza, words) in [
        ("Web:\n Admin=ann".to_owned(), "has the key Admin. Use Listen, Admins"),
        ("Web:\n Listen=yes".to_owned(), "it must be off, a port, or an address"),
        ("Web:\n Listen=0\n KeyStore=none".to_owned(), "the web server has no certificate"),
        (format!("Metrics:\n Listen={port}"), "the metrics server cannot listen on 127.0.0.1"),
    ] {
        sandbox.write("data/qmgrs/QM1/qm.ini", format!("{ini}\n{stanza}\n"));
        let ran = sandbox.run("strmqm QM1");
        assert!(
            ran.code != Some(0) && (ran.stderr.clone() + &ran.stdout).contains(words),
            "{ran:?}"
        );
    }
}

#[test]
fn a_stranger_can_send_neither_a_long_body_nor_a_slow_one() {
    let site = Site::start("QM1");
    let post = |path: &str, body: &str| {
        let request = site.anonymous(&format!("POST {path}")).header("ibm-mq-rest-csrf-token;");
        request.body("application/json", body)
    };
    for path in ["rest/v3/login", "console/api/link"] {
        post(path, &" ".repeat(17_000)).send().expect(413, "at most 16384 bytes");
    }
    post("rest/v3/login", "{").header("Content-Length: 9").send().expect(408, "within 10 seconds");
}
