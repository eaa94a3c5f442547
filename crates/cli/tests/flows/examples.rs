//! The files in examples/flows, as their README runs them, but on free ports.

use std::{fs, path::Path};

use crate::{
    fixture::{Manager, Runner, free_address},
    postgres::{PASSWORD, Postgres},
    sandbox::Sandbox,
    web::call,
};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

#[test]
fn each_example_runs_against_dev() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let postgres = Postgres::start("CREATE TABLE ledger (id text, entry text)");
    let web = free_address();
    let run = |name: &str| {
        let text = read(&format!("examples/flows/{name}"))
            .replace("localhost(1414)", &qm.address.to_string())
            .replace("postgres@localhost:5432", &format!("flows@{}", postgres.address))
            .replace("= 8080", &format!("= {}", web.port()))
            .replace("= 9158", "= 0");
        Runner::start_with(&sandbox, name, &text, &[("QUAYMASTER_PASSWORD_BOOKS", PASSWORD.1)])
    };
    let mut runner = run("shout.toml");
    runner.await_log("listening");
    assert_eq!(call(web, "POST /shout", "", "hello").outcome(), (200, "HELLO"));
    assert_eq!(runner.terminate(), Some(0));

    let mut runner = run("route.toml");
    sandbox.run("put DEV.QUEUE.1 chairs --property region=EU").expect(0, "");
    sandbox.run("get DEV.QUEUE.2 --wait 90").expect(0, r#"{"region": "EU", "order": "chairs"}"#);
    sandbox.run("put DEV.QUEUE.1 table").expect(0, "");
    assert_eq!(qm.take_texts("DEV.DEAD.LETTER.QUEUE", 1), ["table"]);
    assert_eq!(runner.terminate(), Some(0));

    let mut runner = run("ledger.toml");
    sandbox.run("put DEV.QUEUE.1 paid").expect(0, "");
    qm.take("DEV.QUEUE.2", 1);
    assert_eq!(runner.terminate(), Some(0));
    assert_eq!(postgres.query("SELECT entry FROM ledger"), ["paid"]);
}

#[test]
fn the_manuals_first_file_is_valid() {
    let (sandbox, manual) = (Sandbox::new(), read("docs/flows.md"));
    sandbox.write("f.toml", manual.split("```").nth(1).unwrap().strip_prefix("toml").unwrap());
    sandbox.run("flows check f.toml").expect(0, "is valid");
}
