//! Flows whose input is an HTTP request.

use std::thread;

use crate::{
    fixture::{Manager, Runner, free_address},
    sandbox::{Ran, Sandbox},
    web::call,
};

#[test]
fn a_request_goes_through_mq_and_its_own_reply_comes_back() {
    let sandbox = Sandbox::new();
    let mut qm = Manager::start(&sandbox, "QM1");
    let address = free_address();
    let flows = r#"
        [flows.ask]
        from = { http = PORT, path = "/ask", endpoint = "app", maximum_size = 100 }
        steps = [
          { set = { property.name = "{request.query.name|you}" } },
          { put = "DEV.QUEUE.1", reply_to = "DEV.QUEUE.2" },
          { get = "DEV.QUEUE.2", wait = 90 },
          { reply = { status = 201 } },
        ]
        [flows.answer]
        from = { endpoint = "app", queue = "DEV.QUEUE.1" }
        steps = [{ set = { body = "{body}, {property.name}" } }, { reply = {} }]
        [flows.unheard]
        from = { http = PORT, path = "/unheard", endpoint = "app" }
        steps = [{ put = "DEV.QUEUE.3" }, { get = "DEV.QUEUE.2", wait = 0.05 }]
        [flows.tell]
        from = { http = PORT, path = "/tell", endpoint = "app" }
        steps = [{ put = "DEV.QUEUE.3" }]"#;
    let runner = Runner::start(
        &sandbox,
        &(qm.client_endpoint("app") + &flows.replace("PORT", &address.port().to_string())),
    );
    ["ask", "unheard", "tell"]
        .iter()
        .for_each(|path| runner.await_log(&format!("http://{address}/{path}")));
    thread::scope(|scope| {
        for number in 0..12 {
            scope.spawn(move || {
                let response =
                    call(address, &format!("POST /ask?name=%C3%A9{number}"), "", "Hello");
                assert_eq!(response.outcome(), (201, &*format!("Hello, é{number}")));
            });
        }
    });
    let status = |start, headers, body: &str| call(address, start, headers, body).outcome().0;
    assert_eq!(status("POST /unheard", "", "rolled back"), 504);
    assert_eq!(status("POST /tell", "", "kept"), 202);
    assert_eq!(status("GET /tell", "", ""), 405);
    assert_eq!(status("POST /other", "", ""), 404);
    assert_eq!(status("POST /ask", "", &"x".repeat(101)), 413);
    assert_eq!(status("POST /tell", "Origin: http://page.invalid\r\n", ""), 403);
    qm.kill();
    assert_eq!(status("POST /tell", "", "refused"), 503);
    qm.restart();
    assert_eq!(status("POST /tell", "", "again"), 202);
    assert_eq!(qm.take_texts("DEV.QUEUE.3", 2), ["kept", "again"]);
}

#[test]
fn tls_and_credentials_work_at_both_ends() {
    let sandbox = Sandbox::new();
    for name in ["server", "other"] {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext \
             subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.crt"
        );
        Ran::of(sandbox.program("openssl").args(arguments.split(' '))).expect(0, "");
    }
    sandbox.write("server.pem", sandbox.read("server.key") + &sandbox.read("server.crt"));
    let (front, back) = (free_address(), free_address());
    let mut text = format!(
        "[flows.back]\nfrom = {{ http = '{back}', key_store = 'server.pem', user = 'u', password_alias = 'right' }}\n\
         steps = [{{ set = {{ body = 'got {{body}}' }} }}, {{ reply = {{}} }}]\n"
    );
    let cases = [
        ("right", "127.0.0.1", "server", "got x"),
        ("wrong", "127.0.0.1", "server", "401"),
        ("right", "127.0.0.1", "other", "certificate is refused"),
        ("right", "localhost", "server", "mismatch"),
    ];
    for (number, (alias, host, trusted, _)) in cases.iter().enumerate() {
        text += &format!(
            "[flows.front{number}]\nfrom = {{ http = '{front}', path = '/{number}' }}\n\
             steps = [{{ http = 'https://{host}:{}/', trust_store = '{trusted}.crt', user = 'u', password_alias = '{alias}', \
             catch = [{{ set = {{ body = '{{error.text}}' }} }}] }}, {{ reply = {{}} }}]\n",
            back.port()
        );
    }
    let passwords = [("QUAYMASTER_PASSWORD_RIGHT", "p1"), ("QUAYMASTER_PASSWORD_WRONG", "p2")];
    let runner = Runner::start_with(&sandbox, "flows.toml", &text, &passwords);
    runner.await_log("listening on https");
    for (number, (.., expected)) in cases.iter().enumerate() {
        runner.await_log(&format!("{front}/{number}"));
        let response = call(front, &format!("POST /{number}"), "", "x");
        assert!(response.body.contains(expected), "{response:?}");
    }
}

#[test]
fn a_catch_undoes_the_reply_and_the_media_type_of_a_route_that_failed() {
    let (sandbox, address) = (Sandbox::new(), free_address());
    let failing = "{ route = [{ steps = [{ set = { body = '[1]' } }, { reply = {} }, { fail = 'no' }] }], catch = [] }";
    let flow = |name: &str, more: &str| {
        format!(
            "[flows.{name}]\nfrom = {{ http = '{address}', path = '/{name}' }}\nsteps = [{failing}{more}]\n"
        )
    };
    let runner = Runner::start(&sandbox, &(flow("quiet", "") + &flow("echo", ", { reply = {} }")));
    runner.await_log("flow quiet: listening");
    runner.await_log("flow echo: listening");
    assert_eq!(call(address, "POST /quiet", "", "a").outcome().0, 202);
    let echo = call(address, "POST /echo", "", "a");
    assert_eq!(
        (echo.outcome(), echo.header("content-type")),
        ((200, "a"), Some("text/plain; charset=utf-8"))
    );
}
