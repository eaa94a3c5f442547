//! The metrics and the alert rules, with Prometheus's own checker.

use std::{collections::BTreeSet, fs, path::Path};

use client::Settings;

use crate::{
    sandbox::{Ran, Sandbox},
    site::{Site, eventually},
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn promtool(sandbox: &Sandbox, arguments: &str) -> std::process::Command {
    let program = Path::new(ROOT).join("target/promtool/usr/bin/promtool");
    assert!(program.exists(), "this test needs promtool. Run .ci/promtool");
    let mut command = sandbox.program(program);
    command.current_dir(Path::new(ROOT).join("packaging/prometheus")).args(arguments.split(' '));
    command
}

/// The value of the one sample whose line has all of these words.
#[track_caller]
fn sample(page: &str, name: &str, label: &str) -> f64 {
    let lines = page
        .lines()
        .filter(|line| line.starts_with(&format!("ibmmq_{name}{{")) && line.contains(label));
    let [line] = lines.collect::<Vec<_>>()[..] else { panic!("not one {name} with {label}") };
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn a_scrape_has_every_queue_channel_and_subscription() {
    let site = Site::start("QM1");
    let many: String = (0..300).map(|number| format!("DEFINE QLOCAL(MANY.{number})\n")).collect();
    // Port 1 of loopback is one that nothing listens on.
    site.administer(&format!(
        r#"{many}ALTER QLOCAL(DEV.QUEUE.1) MAXDEPTH(4) DESCR('a "b" \ c')
        DEFINE SUB('odd "name"') TOPICSTR('dev/news') DEST(DEV.QUEUE.1)
        DEFINE QLOCAL(QM2) USAGE(XMITQ)
        DEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) XMITQ(QM2) CONNAME('127.0.0.1(1)')
        START CHANNEL(TO.QM2)"#
    ));
    let publish = || site.by("app", "POST rest/v3/messaging/qmgr/QM1/topic/dev/news/message");
    (0..3).for_each(|_| _ = publish().body("text/plain", "x").send().expect(201, ""));
    site.sandbox.run("get DEV.QUEUE.1 --count 1").expect(0, "x");
    let settings = Settings::hosts(site.dev.address.to_string()).channel("DEV.APP.SVRCONN");
    let settings =
        settings.login(client::Login::from_bytes(b"app", b"secret")).sharing_conversations(1);
    site.sandbox.feed("user add app", "secret").expect(0, "");
    let _clients = [settings.connect_blocking().unwrap(), settings.connect_blocking().unwrap()];
    let scrape =
        || site.request(&format!("http://{}/metrics", site.address("metrics"))).send().text();
    eventually(|| sample(&scrape(), "channel_status", "\"TO.QM2\"") == 5.0);

    let page = scrape();
    let queue = r#"{qmgr="QM1",platform="UNIX",queue="DEV.QUEUE.1",usage="NORMAL",description="a \"b\" \\ c",cluster=""}"#;
    let of_queue =
        ["depth", "depth_percent", "mqput_mqput1_count", "mqget_count", "uncommitted_messages"];
    assert_eq!(
        of_queue.map(|name| sample(&page, &format!("queue_{name}"), queue)),
        [2.0, 50.0, 3.0, 1.0, 0.0]
    );
    assert_eq!(
        page.lines()
            .filter(|line| line.starts_with("ibmmq_queue_depth{") && line.contains("MANY."))
            .count(),
        300
    );
    assert_eq!(sample(&page, "subscription_messsages_received", r#"odd \"name\""#), 3.0);
    assert!(sample(&page, "subscription_time_since_message_published", "odd") >= 0.0);
    assert_eq!(sample(&page, "topic_messages_received", r#""dev/news",type="sub""#), 3.0);
    assert!(sample(&page, "topic_time_since_msg_received", "dev/news") >= 0.0);
    assert_eq!(sample(&page, "queue_qfile_max_size", queue), 2_088_960.0);
    assert_eq!(sample(&page, "channel_cur_inst", "DEV.APP.SVRCONN"), 2.0);
    assert_eq!(sample(&page, "channel_status_squash", "DEV.ADMIN.SVRCONN"), 0.0);
    assert!(sample(&page, "qmgr_log_write_latency_seconds", "") > 0.0);

    // It frowns on some of IBM's names, with exit code 3, and refuses a page with exit code 1.
    site.sandbox.write("page", &page);
    let mut check = promtool(&site.sandbox, "check metrics");
    Ran::of(check.stdin(fs::File::open(site.sandbox.path("page")).unwrap())).expect(3, "_total");
    let series: Vec<_> = page
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.rsplit_once(' ').unwrap().0)
        .collect();
    assert_eq!(BTreeSet::from_iter(&series).len(), series.len());

    let rules = fs::read_to_string(format!("{ROOT}/packaging/prometheus/alerts.yml")).unwrap();
    let words = rules.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    for name in words.filter(|word| word.starts_with("ibmmq_") && !word.starts_with("ibmmq_nha_")) {
        assert!(page.contains(&format!("# TYPE {name} ")), "an alert uses {name}");
    }
}

#[test]
fn the_alert_rules_pass_promtool() {
    let sandbox = Sandbox::new();
    Ran::of(&mut promtool(&sandbox, "check rules alerts.yml")).expect(0, "SUCCESS");
    Ran::of(&mut promtool(&sandbox, "test rules alerts.test.yml")).expect(0, "SUCCESS");
}

#[test]
fn each_scrape_gives_up_its_socket_and_its_place() {
    let site = Site::start("QM1");
    for _ in 0..10 {
        let scrape = site.request(&format!("http://{}/metrics", site.address("metrics")));
        let page = scrape.flag("--max-time", "50").send().expect(200, "ibmmq_queue_depth");
        assert_eq!(page.headers["connection"], "close");
    }
}
