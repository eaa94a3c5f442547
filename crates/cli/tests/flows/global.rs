//! SQL steps, and global units of work under `kill -9`.

use std::fs;

use client::Outgoing;

use crate::{
    fixture::{Manager, Runner, eventually, free_address},
    postgres::{PASSWORD, Postgres},
    relay::{Cue, Moment, Relay, has},
    sandbox::Sandbox,
    web::call,
};

/// It has no key, so a second insertion would show.
const LEDGER: &str = "CREATE TABLE ledger (entry text)";
const FLOW: &str = "
    [flows.post]
    from = { endpoint = 'here', queue = 'DEV.QUEUE.1' }
    transaction = 'global'
    steps = [{ sql = 'INSERT INTO ledger VALUES ($1)', parameters = ['{body}'] }, { put = 'DEV.QUEUE.2' }]
";
const DECISIONS: &str = "FLOW.DECISIONS.post.1";
const PREPARED: &str = "SELECT gid FROM pg_prepared_xacts";

const PREPARE: Cue = |bytes| has(bytes, "PREPARE TRANSACTION");
const DECIDE: Cue = |bytes| has(bytes, "{\"commit\"");
const MQCMIT: Cue = |bytes| bytes.starts_with(b"TSH ") && bytes.get(9) == Some(&0x8a);
const FINISH: Cue = |bytes| has(bytes, "COMMIT PREPARED");

/// A global flow that reaches its queue manager and its database through relays.
struct Site<'a> {
    runner: Runner<'a>,
    qm: Manager<'a>,
    postgres: Postgres,
    to_qm: Relay,
    to_postgres: Relay,
    text: String,
}

impl<'a> Site<'a> {
    fn start(sandbox: &'a Sandbox, more: &str) -> Self {
        let (qm, postgres) = (Manager::start(sandbox, "QM1"), Postgres::start(LEDGER));
        fs::create_dir(sandbox.path("relay")).unwrap();
        let to_qm = Relay::unix(
            &sandbox.path("relay/local.sock"),
            &sandbox.path("data/qmgrs/QM1/local.sock"),
        );
        let (to_postgres, address) = Relay::tcp(postgres.address);
        let endpoint =
            "[endpoints.here]\nlocal = './relay'\nretry_interval = 1\nretry_attempts = 0\n";
        let text = format!("{endpoint}{}{FLOW}", Postgres::table(address));
        let runner = Runner::start_with(sandbox, "flows.toml", &(text.clone() + more), &[PASSWORD]);
        Self { runner, qm, postgres, to_qm, to_postgres, text }
    }

    #[track_caller]
    fn assert_agreement(&self, entries: &[String]) {
        assert_eq!(self.postgres.query("SELECT entry FROM ledger ORDER BY entry"), entries);
        assert_eq!(self.postgres.query(PREPARED), [""; 0]);
        assert_eq!(["DEV.QUEUE.1", "DEV.QUEUE.2"].map(|queue| self.qm.depth(queue)), [0, 0]);
    }
}

fn kill_at_each_step(kill_and_restart: impl Fn(&mut Site<'_>)) {
    use Moment::*;

    let sandbox = Sandbox::new();
    let mut site = Site::start(&sandbox, "backout = { delay = 0.01 }");
    let (qm, postgres) = (site.to_qm.clone(), site.to_postgres.clone());
    let steps = [
        (&postgres, PREPARE, Before),
        (&postgres, PREPARE, After),
        (&qm, DECIDE, After),
        (&qm, MQCMIT, Before),
        (&qm, MQCMIT, After),
        (&postgres, FINISH, Before),
        (&postgres, FINISH, After),
    ];
    let mut entries = Vec::new();
    for (number, (relay, cue, moment)) in steps.into_iter().enumerate() {
        // The second is done only after any recovery.
        let pair = [format!("{number} killed"), format!("{number} next")];
        relay.arm(cue, moment);
        site.qm.put("DEV.QUEUE.1", &pair);
        relay.await_trap();
        kill_and_restart(&mut site);
        relay.release();
        assert_eq!(site.qm.take_texts("DEV.QUEUE.2", 2), pair);
        eventually(|| site.qm.depth(DECISIONS) == 0);
        entries.extend(pair);
        site.assert_agreement(&entries);
    }
    let log = site.runner.log();
    assert!(log.contains("recovery: COMMIT") || log.contains("recovery: ROLLBACK"));
}

#[test]
fn rows_and_messages_agree_when_the_flow_is_killed() {
    kill_at_each_step(|site| {
        site.runner.kill();
        site.runner.restart();
    });
}

#[test]
fn rows_and_messages_agree_when_the_queue_manager_is_killed() {
    kill_at_each_step(|site| {
        site.qm.kill();
        site.qm.restart();
    });
}

#[test]
fn rows_and_messages_agree_when_the_database_is_killed() {
    kill_at_each_step(|site| {
        site.postgres.kill();
        site.postgres.restart();
    });
}

#[test]
fn recovery_ends_the_work_of_a_removed_instance_and_nobody_elses() {
    let sandbox = Sandbox::new();
    let mut site = Site::start(&sandbox, "instances = 2");
    site.postgres.query("BEGIN; PREPARE TRANSACTION 'another product'");
    let mut entries = Vec::new();
    // A message goes to whichever instance has waited longer.
    eventually(|| {
        site.to_postgres.arm(FINISH, Moment::Before);
        site.qm.put("DEV.QUEUE.1", [&*entries.push_mut(format!("{:04}", entries.len()))]);
        site.to_postgres.await_trap();
        let is_second = site.qm.depth(DECISIONS) == 0;
        if !is_second {
            site.to_postgres.release();
            eventually(|| site.qm.depth(DECISIONS) == 0);
        }
        is_second
    });
    site.runner.kill();
    sandbox.write("flows.toml", &site.text);
    site.runner.restart();
    eventually(|| site.postgres.query(PREPARED) == ["another product"]);
    site.postgres.query("ROLLBACK PREPARED 'another product'");
    assert_eq!(site.qm.take_texts("DEV.QUEUE.2", entries.len()), entries);
    site.assert_agreement(&entries);

    let standby = Runner::start_with(&sandbox, "second.toml", &site.text, &[PASSWORD]);
    standby.await_state("post", "waiting", "2042");
}

#[test]
fn sql_takes_parameters_gives_rows_and_survives_a_caught_error() {
    let sandbox = Sandbox::new();
    let qm = Manager::start(&sandbox, "QM1");
    let mut postgres = Postgres::start(
        "CREATE TABLE orders (id int PRIMARY KEY, note text, raw bytea, region text)",
    );
    let flow = r#"
        [flows.store]
        from = { endpoint = "here", queue = "DEV.QUEUE.1" }
        backout = { threshold = 2, queue = "DEV.QUEUE.3", delay = 0.01 }
        steps = [
          { sql = "INSERT INTO orders VALUES ($1, $2, $3, $4) RETURNING id * 2 AS twice", parameters = ["{property.id}", "{body}", "{body}", "{property.region}"], into = "properties" },
          { sql = "SELECT 1 / 0", catch = [{ set = { property.error = "{error.text}" } }] },
          { sql = "SELECT id, note, region FROM orders WHERE id = $1;", parameters = ["{property.id}"], into = "body" },
          { route = [{ when = "id <> 13", steps = [{ put = "DEV.QUEUE.2" }] }] },
        ]"#;
    let text = qm.local_endpoint("here") + &Postgres::table(postgres.address) + flow;
    let runner = Runner::start_with(&sandbox, "flows.toml", &text, &[PASSWORD]);
    let order = |id: i32, note| qm.send("DEV.QUEUE.1", &Outgoing::text(note).property("id", id));
    order(13, "unlucky");
    order(7, "é'); DROP TABLE orders; --");
    let stored = qm.take("DEV.QUEUE.2", 1).remove(0);
    assert_eq!(
        stored.text().unwrap(),
        r#"[{"id":7,"note":"é'); DROP TABLE orders; --","region":null}]"#
    );
    assert_eq!(stored.property("twice"), Some(mqi::properties::Value::Integer(14)));
    assert!(stored.property("error").unwrap().into_text().unwrap().contains("22012"));
    assert_eq!(qm.take_texts("DEV.QUEUE.3", 1), ["unlucky"]);
    assert_eq!(postgres.query("SELECT id, length(raw) FROM orders"), ["7|27"]);

    // An outage costs a message one attempt, however long it lasts.
    postgres.kill();
    order(8, "patient");
    runner.await_state("store", "waiting", "database books is down");
    postgres.restart();
    qm.take("DEV.QUEUE.2", 1);
}

#[test]
fn two_databases_commit_together_for_input_that_is_not_the_coordinators() {
    let sandbox = Sandbox::new();
    let [here, far] = ["QM1", "QM2"].map(|name| Manager::start(&sandbox, name));
    let schema = "CREATE TABLE copies (entry text UNIQUE DEFERRABLE INITIALLY DEFERRED)";
    let (postgres, web) = (Postgres::start(&format!("{LEDGER}; {schema}")), free_address());
    let flow = |name: &str, from: &str| {
        format!(
            "[flows.{name}]\nfrom = {{ endpoint = 'far', {from} }}\ntransaction = 'global'\ncoordinator = 'here'
            steps = [
              {{ sql = 'INSERT INTO ledger VALUES ($1)', parameters = ['{{body}}'], database = 'books' }},
              {{ sql = 'INSERT INTO copies VALUES ($1)', parameters = ['{{body}}'], database = 'copies' }},
              {{ put = 'DEV.QUEUE.2', endpoint = 'here' }},
            ]\n"
        )
    };
    let text = [
        here.local_endpoint("here"),
        far.client_endpoint("far"),
        Postgres::table(postgres.address),
        Postgres::table(postgres.address).replace("books", "copies"),
        flow("web", &format!("http = '{web}'")),
        flow("queued", "queue = 'DEV.QUEUE.1'"),
        "backout = { threshold = 1, queue = 'DEV.QUEUE.3', delay = 0.01 }".into(),
    ];
    let runner = Runner::start_with(&sandbox, "flows.toml", &text.concat(), &[PASSWORD]);
    // The second database refuses the repeat only when the first is already prepared.
    far.put("DEV.QUEUE.1", ["a", "a", "b"]);
    assert_eq!(far.take_texts("DEV.QUEUE.3", 1), ["a"]);
    assert_eq!(here.take_texts("DEV.QUEUE.2", 2), ["a", "b"]);
    runner.await_log("listening");
    assert_eq!(["c", "c"].map(|body| call(web, "POST /", "", body).outcome().0), [202, 500]);
    assert_eq!(here.take_texts("DEV.QUEUE.2", 1), ["c"]);
    runner.command("stop").expect(0, "stopped");
    for table in ["ledger", "copies"] {
        assert_eq!(postgres.query(&format!("TABLE {table} ORDER BY entry")), ["a", "b", "c"]);
    }
    assert_eq!(postgres.query(PREPARED), [""; 0]);
    assert_eq!([far.depth("DEV.QUEUE.1"), here.depth("DEV.QUEUE.2")], [0, 0]);
}

#[test]
fn a_decision_is_kept_while_the_database_is_a_standby() {
    let sandbox = Sandbox::new();
    let mut site = Site::start(&sandbox, "");
    site.to_postgres.arm(FINISH, Moment::Before);
    site.qm.put("DEV.QUEUE.1", ["a"]);
    site.to_postgres.await_trap();
    site.runner.kill();
    site.postgres.restart_with("standby.signal", "");
    site.to_postgres.release();
    site.runner.restart();
    site.runner.await_state("post", "waiting", "does not allow writes");
    assert_eq!(site.qm.depth(DECISIONS), 1);

    site.postgres.query("SELECT pg_promote()");
    eventually(|| site.qm.depth(DECISIONS) == 0);
    site.assert_agreement(&site.qm.take_texts("DEV.QUEUE.2", 1));
}

#[test]
fn a_session_checks_the_servers_certificate_and_commits_durably() {
    let (sandbox, web) = (Sandbox::new(), free_address());
    sandbox.run("tls dev-ca tls").expect(0, "");
    sandbox.run("tls dev-ca other").expect(0, "");
    let mut postgres = Postgres::start("ALTER ROLE flows SET synchronous_commit = off");
    for setting in ["ssl = on", "ssl_cert_file = 'server.pem'", "ssl_key_file = 'server.pem'"] {
        postgres.query(&format!("ALTER SYSTEM SET {setting}"));
    }
    postgres.restart_with("server.pem", &sandbox.read("tls/server.pem"));
    let sql = "SELECT ssl, current_setting('synchronous_commit') AS sync FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    let text = ["tls", "other"].map(|name| {
        format!(
            "{}trust_store = '{name}/ca.crt'\n[flows.{name}]\nfrom = {{ http = '{web}', path = '/{name}' }}
            steps = [{{ sql = \"{sql}\", database = '{name}', into = 'body' }}, {{ reply = {{}} }}]\n",
            Postgres::table(postgres.address).replace("books", name)
        )
    });
    let runner = Runner::start_with(&sandbox, "flows.toml", &text.concat(), &[PASSWORD]);
    eventually(|| runner.log().matches("listening").count() == 2);

    assert_eq!(call(web, "POST /tls", "", "").outcome(), (200, r#"[{"ssl":true,"sync":"local"}]"#));
    assert_eq!(call(web, "POST /other", "", "").outcome().0, 503);
    runner.await_log("certificate verify failed");
}
