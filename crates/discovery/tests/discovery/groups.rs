//! Which channels of a table a name leads to, and in what order.

use discovery::{Configuration, Found};
use mqi::Reason;

use crate::site::{Site, json, wait};

const TABLE: &[(&str, &str)] = &[("MQCCDTURL", "table")];

fn site(channels: &[(&str, &str, &str)]) -> Site {
    let site = Site::new();
    site.write("table", json(channels));
    site
}

fn names(found: &Found) -> String {
    found.channels.iter().map(|channel| channel.name.as_str()).collect()
}

#[test]
fn a_name_must_match_and_a_group_takes_any_queue_manager() {
    let site = site(&[("C", "QM1", ""), ("A", "QM1", ""), ("B", "", ""), ("D", "qm1", "")]);
    for (asked, channels, required) in
        [("QM1", "AC", "QM1"), ("*QM1  ", "AC", ""), ("", "B", ""), ("*", "B", ""), ("  ", "B", "")]
    {
        let found = site.find(asked, TABLE).unwrap();
        assert_eq!((&*names(&found), &*found.queue_manager), (channels, required), "{asked:?}");
        assert!(found.is_from_table);
    }
    let error = site.find("QM2", TABLE).unwrap_err();
    assert_eq!(error.reason(), Reason::Q_MGR_NAME_ERROR);
    assert!(site.tell(error).ends_with(r#""QM2"; it has channels for: "", "QM1", "qm1""#));
}

#[test]
fn weights_share_out_the_connections_after_those_with_none() {
    let (one, three) = (r#""clientWeight": 1"#, r#""clientWeight": 3"#);
    let site = site(&[("A", "G", one), ("B", "G", three), ("Z", "G", "")]);
    let configuration = site.load(TABLE).unwrap();
    let order = |host: usize| {
        let configuration =
            Configuration { host_name: format!("h{host}"), ..configuration.clone() };
        names(&wait(discovery::find("*G", &configuration)).unwrap())
    };
    let orders: Vec<_> = (0..400).map(order).collect();
    let count = |wanted: &str| orders.iter().filter(|order| *order == wanted).count();
    assert_eq!(count("ZAB") + count("ZBA"), 400);
    assert!((270..330).contains(&count("ZBA")), "{}", count("ZBA"));
    assert!((0..20).all(|host| order(host) == orders[host]));
}

#[test]
fn a_process_keeps_to_one_channel_until_it_fails() {
    let weight = r#""clientWeight": 1"#;
    let site = site(&[("A", "KEPT", weight), ("B", "KEPT", weight), ("C", "KEPT", weight)]);
    let first = site.find("*KEPT", TABLE).unwrap();
    let order = names(&first);
    first.failed(&first.channels[0]);
    assert_eq!(names(&site.find("*KEPT", TABLE).unwrap()), [&order[1..], &order[..1]].concat());
}

#[test]
fn with_no_affinity_each_connection_draws_anew() {
    let free = r#""clientWeight": 1, "affinity": "none""#;
    let site = site(&[("A", "FREE", free), ("B", "FREE", free)]);
    let order = || names(&site.find("*FREE", TABLE).unwrap());
    let first = order();
    assert!((0..100).any(|_| order() != first));
}
