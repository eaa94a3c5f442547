//! The container's entry point and probes, as processes in a network of their own.

use std::{
    fs::{self, File, Permissions},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::{Child, Command},
};

use client::{Login, Outgoing, PasswordProtection, Settings};
use mqi::Reason;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    mounts::in_namespace,
    sandbox::{PROGRAM, Ran, Sandbox},
    stored::wait_until,
};

/// It stands for the container's address, and the next for the host of its clients.
const ADDRESS: &str = "192.0.2.1";
const ELSEWHERE: &str = "192.0.2.2";

struct Container<'a> {
    sandbox: &'a Sandbox,
    child: Child,
}

fn with_own_network(test: impl FnOnce(&Sandbox)) {
    in_namespace("--net", || {
        let sandbox = Sandbox::new();
        let ip =
            |words: String| Ran::of(sandbox.program("ip").args(words.split(' '))).expect(0, "");
        ip("link set lo up".into());
        for address in [ADDRESS, ELSEWHERE] {
            ip(format!("address add {address}/32 dev lo"));
        }
        fs::create_dir(sandbox.path("etc")).unwrap();
        test(&sandbox);
    });
}

impl<'a> Container<'a> {
    fn start(sandbox: &'a Sandbox, variables: &[(&str, &str)]) -> Self {
        Self::spawn(
            sandbox,
            sandbox.command("runmqdevserver --etc etc").envs(variables.iter().copied()),
        )
    }

    fn spawn(sandbox: &'a Sandbox, command: &mut Command) -> Self {
        let log = File::create(sandbox.path("output")).unwrap();
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut container = Self { sandbox, child };
        wait_until(|| {
            assert!(container.child.try_wait().unwrap().is_none(), "{}", container.output());
            container.output().contains("Started queue manager")
        });
        container
    }

    fn output(&self) -> String {
        self.sandbox.read("output")
    }

    fn stop(mut self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Container<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn from_elsewhere() -> Settings {
    let settings = Settings::hosts(ADDRESS).channel("DEV.APP.SVRCONN").local_address(ELSEWHERE);
    settings.password_protection(PasswordProtection::Optional)
}

fn fetch(sandbox: &Sandbox, url: &str) -> Ran {
    Ran::of(sandbox.program("curl").args([
        "--silent",
        "--insecure",
        "--noproxy",
        "*",
        "--user",
        "admin:secret",
        url,
    ]))
}

#[test]
fn it_starts_and_stops_as_the_image_for_developers_does() {
    with_own_network(|sandbox| {
        sandbox.write("etc/20-config.mqsc", "DEFINE QLOCAL(SCRIPTED) REPLACE\r\n");
        sandbox.write("etc/limits.ini", "Channels:\n  MaxChannels=77\n");
        sandbox.run("chkmqhealthy").expect(1, "");
        let variables = [
            ("HOSTNAME", "some-host"),
            ("MQ_ADMIN_PASSWORD", "secret"),
            ("MQ_ENABLE_METRICS", "true"),
            ("QUAYMASTER_QUEUES", "ORDERS, replies"),
            ("QUAYMASTER_INSECURE_LOGINS", "true"),
        ];
        let container = Container::start(sandbox, &variables);

        wait_until(|| container.output().contains("Z Started web server"));
        for probe in ["chkmqhealthy", "chkmqstarted", "chkmqready"] {
            sandbox.run(probe).expect(0, "somehost");
        }
        let mut connection = from_elsewhere().connect_blocking().unwrap();
        for queue in ["DEV.QUEUE.1", "ORDERS", "replies"] {
            connection.send_to(queue, &Outgoing::text("kept").persistent(true)).unwrap();
        }
        connection.disconnect().unwrap();
        fetch(sandbox, &format!("https://{ADDRESS}:9443/ibmmq/rest/v2/admin/qmgr"))
            .expect(0, "running");
        fetch(sandbox, &format!("http://{ADDRESS}:9157/metrics")).expect(0, "queue=\"SCRIPTED\"");
        let output = container.output();
        assert!(
            output.contains("AMQ5026I: The listener 'SYSTEM.LISTENER.TCP.1' has started")
                && output.contains("AMQ5806I")
        );
        assert!(
            !output.contains("E: ") && !output.contains("W: ") && !output.contains("secret"),
            "{output}"
        );
        container.stop();
        sandbox.run("chkmqready").expect(1, "is not running");

        // A new container has a new host name, and the same volume.
        let _container = Container::start(sandbox, &[("HOSTNAME", "another")]);
        sandbox.run("get ORDERS").prints("kept\n");
        assert_eq!(
            from_elsewhere().connect_blocking().unwrap_err().reason(),
            Reason::NOT_AUTHORIZED
        );
    });
}

#[test]
fn another_host_needs_a_password_or_the_setting_that_the_refusal_names() {
    with_own_network(|sandbox| {
        let app = || from_elsewhere().login(Login::from_bytes(b"app", b"secret"));
        let container = Container::start(sandbox, &[("MQ_QMGR_NAME", "QM1")]);
        from_elsewhere().connect_blocking().unwrap_err();
        wait_until(|| container.output().contains("QUAYMASTER_INSECURE_LOGINS=true"));
        container.stop();

        let container = Container::start(
            sandbox,
            &[("MQ_APP_PASSWORD", "secret"), ("QUAYMASTER_INSECURE_LOGINS", "true")],
        );
        app().connect_blocking().unwrap();
        from_elsewhere().connect_blocking().unwrap_err();
        container.stop();

        sandbox.run("tls dev-ca ca").expect(0, "");
        let pem = sandbox.read("ca/server.pem");
        let (key, certificates) = pem.split_at(pem.find("-----BEGIN CERTIFICATE").unwrap());
        sandbox.write("etc/pki/keys/server/tls.key", key);
        sandbox.write("etc/pki/keys/server/tls.crt", certificates);
        let _container = Container::start(sandbox, &[]);
        app().key_store(sandbox.path("ca/ca.crt")).connect_blocking().unwrap();
        let trusting = [
            "--silent",
            "--noproxy",
            "*",
            "--cacert",
            "ca/ca.crt",
            "https://localhost:9443/ibmmq/rest/v3/login",
        ];
        Ran::of(sandbox.program("curl").args(trusting)).expect(0, "MQWB0104E");
    });
}

#[test]
fn for_production_it_has_nothing_of_its_own_and_needs_no_account() {
    with_own_network(|sandbox| {
        fs::copy(PROGRAM, sandbox.path("runmqdevserver")).unwrap();
        fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o1777)).unwrap();
        let mut command = sandbox.program(sandbox.path("runmqdevserver"));
        command
            .args(["--etc", "etc"])
            .env_remove("HOME")
            .env("MQ_DEV", "false")
            .env("MQ_QMGR_NAME", "QM1");
        command
            .env("MQ_LOGGING_CONSOLE_FORMAT", "json")
            .env("MQ_LOGGING_CONSOLE_EXCLUDE_ID", "amq5806i");
        // A namespace that an ordinary user made has one id. Root's has them all.
        if fs::read_to_string("/proc/self/uid_map").unwrap().split_whitespace().nth(2) != Some("1")
        {
            command.uid(54_321).gid(0);
        }
        let container = Container::spawn(sandbox, &mut command);

        sandbox.run("chkmqready").expect(0, "");
        sandbox.mqsc("DISPLAY QLOCAL(DEV*)").expect(10, "AMQ8147E");
        fetch(sandbox, "https://localhost:9443/").expect(7, "");
        let lines: Vec<serde_json::Value> =
            container.output().lines().map(|line| line.parse().unwrap()).collect();
        assert!(lines.iter().all(|line| line["ibm_messageId"] != "AMQ5806I"));
        container.stop();

        Ran::of(sandbox.command("runmqserver").env("MQ_DEV", "maybe"))
            .expect(1, "MQ_DEV must be true or false");
    });
}

#[test]
fn three_containers_replicate_and_only_one_is_ready() {
    with_own_network(|sandbox| {
        fs::create_dir(sandbox.path("etc/ha")).unwrap();
        sandbox.run("ha keys etc/ha/replication.pem").expect(0, "");
        let start = |number: usize| {
            let mut command = sandbox.command(&format!("--data {number} runmqserver --etc etc"));
            command
                .env("MQ_NATIVE_HA", "true")
                .env("MQ_QMGR_NAME", "QM1")
                .env("HOSTNAME", format!("qm1-{number}"));
            for other in 0..3 {
                command.env(format!("MQ_NATIVE_HA_INSTANCE_{other}_NAME"), format!("qm1-{other}"));
                command.env(
                    format!("MQ_NATIVE_HA_INSTANCE_{other}_REPLICATION_ADDRESS"),
                    format!("127.0.0.1(941{other})"),
                );
            }
            let log = File::create(sandbox.path(format!("output{number}"))).unwrap();
            Container {
                sandbox,
                child: command.env("MQ_ENABLE_METRICS", "true").stdout(log).spawn().unwrap(),
            }
        };
        let _containers = [0, 1, 2].map(start);
        let codes = |probe: &str| {
            let mut codes = [0, 1, 2]
                .map(|number| sandbox.run(&format!("--data {number} {probe}")).code.unwrap());
            codes.sort();
            codes
        };

        wait_until(|| codes("chkmqstarted") == [0, 0, 0] && codes("chkmqready") == [0, 20, 20]);
        wait_until(|| {
            let page = fetch(sandbox, "http://localhost:9157/metrics").stdout;
            page.lines()
                .filter(|line| line.starts_with("ibmmq_nha_in_sync") && line.ends_with(" 1"))
                .count()
                == 3
        });
    });
}
