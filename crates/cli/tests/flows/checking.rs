//! `flows check`.

use crate::sandbox::Sandbox;

/// A line that ends with `# words` must be reported with those words, and no other may be.
const MISTAKES: &str = r#"
colour = 1 # error: colour is not a key here
[runner]
metrics = "everywhere" # error: metrics is wrong

[endpoints.nowhere] # error: an endpoint needs just one of host, local and ccdt

[endpoints.a]
host = "2202::148:248(1414),[2202::148:248]:1414,10.10.1.2,server1:1414"
hartbeat = 5 # Did you mean heartbeat?
cache_timeout = 100 # error: cache_timeout must be greater than heartbeat, which is 300
long_retry_interval = 10 # error: long_retry_interval must be greater than retry_interval
local_address = "(2000,2249)" # error: local_address must have more ports than total_connection_limit
user = "app" # warning: user has no password_alias
units_of_work = 0 # warning: units_of_work is 0
ffst_size = 99 # from 100 to 50000
error_log_rotations = 6 # from 3 to 5
reconnect = "sometimes" # Use one of: default, enabled, disabled, queueManager
cipher = "ROT13" # error: cipher is wrong
convert = "yes" # must be true or false

[endpoints.b]
local = "QM1"
cache_timeout = 400 # warning: cache_timeout should be less than the channel's keep-alive interval
backout_queue = "Q" # warning: backout_queue has no effect without automatic_backout
initial_connections = 251 # must not exceed total_connection_limit
security_identity = "unset" # warning: security_identity cannot be resolved

[databases.books]
url = "postgresql://me:secret@localhost/books" # it holds a password

[flows.empty] # from is missing
steps = [] # every message would be thrown away

[flows.f]
from = { endpoint = "a", queue = "Q", selector = "a = = 1" } # selector is wrong
transaction = "global" # a local endpoint must decide
steps = [
  { put = "A B" }, # is not a name
  { put = "Q", endpoint = "c" }, # which is not in [endpoints]
  { put = "Q", get = "Q" }, # a step needs just one of
  { put = "Q", endpoint = "mq://{property.host}" }, # allow_hosts
  { http = "http://localhost{property.path}" }, # allow_hosts
  { http = "http://localhost/{property.path:raw}" }, # no escape but :url
  { http = "http://example.invalid/", token_alias = "t" }, # in clear
  { run = ["{body}"] }, # with no placeholder
  { run = ["/bin/sh", "-ec", "echo {body}"] }, # as code
  { run = ["sh", "-cx", "{body}"] }, # as code
  { run = ["python3", "{property.script}"] }, # as code
  { run = ["python3", "tool.py", "{property.word}"] },
  { sql = "DELETE FROM t WHERE a = '{body}'" }, # cannot hold a placeholder
  { sql = "commit" }, # cannot begin or end a transaction
  { set = { header.priority = 10 } }, # give 0 to 9
  { set = { body = "{bdy}" } }, # is not a placeholder
  { route = [{ steps = [] }, { steps = [] }] }, # Only the last route
  { reply = {}, catch = [{ put = "Q", wait = 1 }] }, # wait is not a key here
]

[flows.open]
from = { http = "0.0.0.0:8080" } # warning: http admits anyone
steps = [{ put = "Q" }] # endpoint is missing

[flows.twin]
from = { http = 8080 } # is another flow's
steps = [{ reply = {} }]
"#;

#[test]
fn every_mistake_is_reported_with_its_line() {
    let sandbox = Sandbox::new();
    let windows =
        format!("\u{feff}{}", MISTAKES.replace('\n', "\r\n").replace("steps =", "Steps\t="));
    for text in [MISTAKES, &windows] {
        sandbox.write("f.toml", text);
        let report = sandbox.run("flows check f.toml").expect(1, "f.toml has errors").stderr;
        for (number, line) in (1..).zip(MISTAKES.lines()) {
            let mut said =
                report.lines().filter(|it| it.starts_with(&format!("f.toml:{number}: ")));
            match line.split_once(" # ") {
                Some((_, words)) => assert!(said.any(|it| it.contains(words)), "{line}\n{report}"),
                None => assert_eq!(said.next(), None),
            }
        }
        assert!(!report.contains("secret"));
    }
    sandbox.write("f.toml", "");
    sandbox.run("flows check f.toml").expect(1, "defines no endpoint");
    sandbox.write("f.toml", "[a]\nb = \nc = 1\nd = 'x\n");
    sandbox
        .run("flows run f.toml")
        .expect(1, "f.toml:2: error: this is not TOML")
        .expect(1, "f.toml:4: ");
}
