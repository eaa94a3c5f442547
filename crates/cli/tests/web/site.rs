//! A queue manager with a web server, and requests to it.

use std::{
    collections::BTreeMap,
    fs,
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::sandbox::{Dev, Ran, Sandbox};

pub(crate) const PASSWORD: &str = "pass word é";

/// A `quaymaster dev` whose users `admin` and `app` have passwords.
pub(crate) struct Site {
    pub(crate) name: &'static str,
    pub(crate) dev: Dev,
    pub(crate) sandbox: Sandbox,
    requests: AtomicU32,
}

pub(crate) struct Request<'a> {
    site: &'a Site,
    pub(crate) curl: Command,
    /// Begins the names of its files.
    stem: String,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub(crate) status: u16,
    /// By their names in lower case.
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Vec<u8>,
}

impl Site {
    pub(crate) fn start(name: &'static str) -> Self {
        Self::with_ini(Sandbox::new(), name, "")
    }

    pub(crate) fn with_ini(sandbox: Sandbox, name: &'static str, stanzas: &str) -> Self {
        sandbox
            .run(&format!("crtmqm -lf 256 -u DEV.DEAD.LETTER.QUEUE {name}"))
            .expect(0, "created");
        let ini = format!("data/qmgrs/{name}/qm.ini");
        sandbox.write(&ini, sandbox.read(&ini) + stanzas);
        sandbox.write("quick.mqsc", "ALTER AUTHINFO(DEV.AUTHINFO) AUTHTYPE(IDPWOS) FAILDLAY(0)");
        Self { name, dev: dev(&sandbox, name), sandbox, requests: AtomicU32::default() }
    }

    pub(crate) fn restart(&mut self) {
        self.dev.kill();
        self.dev = dev(&self.sandbox, self.name);
    }

    pub(crate) fn add_user(&self, user_and_flags: &str) {
        self.sandbox.feed(&format!("user add {user_and_flags}"), PASSWORD).expect(0, "");
    }

    /// Where the `web` or the `metrics` server listens.
    pub(crate) fn address(&self, server: &str) -> String {
        let log = self.sandbox.read(&format!("data/qmgrs/{}/errors/AMQERR01.json", self.name));
        let (_, rest) = log.rsplit_once(&format!("The {server} server has started, on ")).unwrap();
        rest[..rest.find(".\"").unwrap()].to_owned()
    }

    /// `line` is a method and a path after `/ibmmq/`. It trusts only the generated certificate.
    pub(crate) fn anonymous(&self, line: &str) -> Request<'_> {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = self.request(&format!("https://{}/ibmmq/{path}", self.address("web")));
        request.curl.args([
            "--request",
            method,
            "--cacert",
            &format!("data/qmgrs/{}/web.crt", self.name),
        ]);
        request
    }

    /// The same with a password, and the header against forgery.
    pub(crate) fn by(&self, user: &str, line: &str) -> Request<'_> {
        (self.anonymous(line).flag("--user", &format!("{user}:{PASSWORD}")))
            .header("ibm-mq-rest-csrf-token;")
    }

    pub(crate) fn request(&self, url: &str) -> Request<'_> {
        let stem = format!("request{}", self.requests.fetch_add(1, Ordering::Relaxed));
        self.sandbox.write(&format!("{stem}.body"), "");
        let mut curl = self.sandbox.program("curl");
        curl.args([
            "--silent",
            "--show-error",
            "--noproxy",
            "*",
            "--globoff",
            "--header",
            "Expect:",
            url,
        ]);
        curl.args(["--dump-header", "-", "--output", &format!("{stem}.body")]);
        Request { site: self, curl, stem }
    }

    /// A request to run MQSC, with no body yet.
    pub(crate) fn action(&self, user: &str, queue_manager: &str) -> Request<'_> {
        self.by(user, &format!("POST rest/v2/admin/action/qmgr/{queue_manager}/mqsc"))
    }

    pub(crate) fn mqsc(&self, user: &str, command: &str) -> Response {
        self.action(user, self.name).json(text_command(command)).send()
    }

    /// Runs commands locally, and expects each to succeed.
    pub(crate) fn administer(&self, script: &str) {
        self.sandbox.feed(&format!("runmqsc {}", self.name), script).expect(0, "");
    }
}

pub(crate) fn text_command(command: &str) -> Value {
    json!({"type": "runCommand", "parameters": {"command": command}})
}

fn dev(sandbox: &Sandbox, name: &str) -> Dev {
    let arguments = ["--name", name, "--web", "0", "--metrics", "0", "--mqsc", "quick.mqsc"];
    sandbox.dev_with(&arguments, &[("MQ_ADMIN_PASSWORD", PASSWORD), ("MQ_APP_PASSWORD", PASSWORD)])
}

impl Request<'_> {
    pub(crate) fn flag(mut self, flag: &str, value: &str) -> Self {
        self.curl.args([flag, value]);
        self
    }

    pub(crate) fn header(self, line: &str) -> Self {
        self.flag("--header", line)
    }

    pub(crate) fn body(self, content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let file = format!("{}.sent", self.stem);
        self.site.sandbox.write(&file, body);
        self.header(&format!("Content-Type: {content_type}"))
            .flag("--data-binary", &format!("@{file}"))
    }

    pub(crate) fn json(self, body: Value) -> Self {
        self.body("application/json", body.to_string())
    }

    #[track_caller]
    pub(crate) fn send(mut self) -> Response {
        let head = Ran::of(&mut self.curl).expect(0, "HTTP/1.1").stdout;
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        Response {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
            body: fs::read(self.site.sandbox.path(format!("{}.body", self.stem))).unwrap(),
        }
    }
}

impl Response {
    /// Checks the status, and that the body has `words`.
    #[track_caller]
    pub(crate) fn expect(self, status: u16, words: &str) -> Self {
        let text = self.text();
        assert!(self.status == status && text.contains(words), "got {}: {text:.2000}", self.status);
        self
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        self.expect(200, "").text().parse().unwrap()
    }
}

#[track_caller]
pub(crate) fn eventually(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never came about");
        thread::sleep(Duration::from_millis(50));
    }
}
