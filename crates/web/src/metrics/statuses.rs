//! Channels, subscriptions, topics, clusters and replicas, from the rows that DISPLAY shows.

use std::collections::{BTreeMap, BTreeSet};

use admin::{Outcome, Row, mqsc};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use mqi::consts::*;
use objects::{Kind, Object, Value};
use server::Portal;

use super::page::{
    Kind::{Counter, Gauge},
    Metric, Page, labels, or_dash,
};

/// The instances of a channel that have one partner, or none if it is inactive. Thousands of
/// clients would otherwise be as many series.
struct Channel {
    instances: Vec<Row>,
    /// MAXINST and MAXINSTC.
    limits: Option<[i32; 2]>,
}

#[rustfmt::skip]
const CHANNELS: [Metric<Channel>; 21] = [
    (Gauge, "channel_status", "MQCHS_*: 0 is inactive, 3 running, 5 retrying and 6 stopped", |it| Some(it.status().into())),
    (Gauge, "channel_status_squash", "0 is stopped, 1 in between and 2 running", Channel::squashed),
    (Gauge, "channel_substate", "MQCHSSTATE_*", |it| number(it.instances.first()?, "SUBSTATE")),
    (Gauge, "channel_indoubt", "1 while a batch is in doubt", |it| it.sum("INDOUBT")),
    (Gauge, "channel_cur_inst", "Instances", |it| Some(it.instances.iter().filter(|row| is_active(row)).count() as f64)),
    (Gauge, "channel_attribute_max_inst", "MAXINST", |it| Some(it.limits?[0].into())),
    (Gauge, "channel_attribute_max_instc", "MAXINSTC", |it| Some(it.limits?[1].into())),
    (Counter, "channel_messages", "Messages, or a client's calls", |it| it.sum("MSGS")),
    (Counter, "channel_batches", "Batches", |it| it.sum("BATCHES")),
    (Counter, "channel_bytes_sent", "Bytes sent", |it| it.sum("BYTSSENT")),
    (Counter, "channel_bytes_rcvd", "Bytes received", |it| it.sum("BYTSRCVD")),
    (Counter, "channel_buffers_sent", "Segments sent", |it| it.sum("BUFSSENT")),
    (Counter, "channel_buffers_rcvd", "Segments received", |it| it.sum("BUFSRCVD")),
    (Gauge, "channel_time_since_msg", "Seconds", |it| least_age(&it.instances, "LSTMSGDA", "LSTMSGTI")),
    (Gauge, "channel_xmitq_messages", "Messages that wait for it", |it| it.sum("XQMSGSA")),
    (Gauge, "channel_nettime_short", "Microseconds to confirm a batch, lately", |it| it.average("NETTIME", 0)),
    (Gauge, "channel_nettime_long", "The same over a longer time", |it| it.average("NETTIME", 1)),
    (Gauge, "channel_batchsz_short", "Messages in a batch, lately", |it| it.average("XBATCHSZ", 0)),
    (Gauge, "channel_batchsz_long", "The same over a longer time", |it| it.average("XBATCHSZ", 1)),
    (Gauge, "channel_xmitq_time_short", "Microseconds on the transmission queue, lately", |it| it.average("XQTIME", 0)),
    (Gauge, "channel_xmitq_time_long", "The same over a longer time", |it| it.average("XQTIME", 1)),
];

/// The third `s` is IBM's.
#[rustfmt::skip]
const SUBSCRIPTIONS: [Metric<Row>; 2] = [
    (Counter, "subscription_messsages_received", "Publications sent to it", |row| number(row, "NUMMSGS")),
    (Gauge, "subscription_time_since_message_published", "Seconds", |row| age(row, "LMSGDATE", "LMSGTIME")),
];

const TOPICS: [Metric<Row>; 2] = [
    (Gauge, "topic_publisher_count", "Handles that are open to publish", |row| {
        number(row, "PUBCOUNT")
    }),
    (Gauge, "topic_subscriber_count", "Subscriptions", |row| number(row, "SUBCOUNT")),
];

/// Each is of all a topic's publishing handles, or of all its subscriptions.
#[rustfmt::skip]
const PUBLISHERS: [Metric<Vec<Row>>; 2] = [
    (Counter, "topic_messages_published", "By the handles that are open", |rows| sum(rows, "NUMPUBS")),
    (Gauge, "topic_time_since_msg_published", "Seconds", |rows| least_age(rows, "LPUBDATE", "LPUBTIME")),
];
#[rustfmt::skip]
const SUBSCRIBERS: [Metric<Vec<Row>>; 2] = [
    (Counter, "topic_messages_received", "By its subscriptions", |rows| sum(rows, "NUMMSGS")),
    (Gauge, "topic_time_since_msg_received", "Seconds", |rows| least_age(rows, "LMSGDATE", "LMSGTIME")),
];

const CLUSTERS: [Metric<Row>; 1] =
    [(Gauge, "cluster_suspend", "1 while it is suspended", |row| number(row, "SUSPEND"))];

pub(super) fn write(page: &mut Page, portal: &Portal) {
    page.write(&CHANNELS, &channels(portal));
    let subscription = |row: &Row| {
        let id = if let Some(Value::Bytes(id)) = value(row, "SUBID") {
            hex::encode(id)
        } else {
            String::new()
        };
        let (name, topic) = (or_dash(text(row, "SUB")), text(row, "TOPICSTR"));
        labels(&[
            ("subscription", name),
            ("subid", &id),
            ("topic", topic),
            ("type", text(row, "SUBTYPE")),
        ])
    };
    page.write(&SUBSCRIPTIONS, &labelled(portal, "DISPLAY SBSTATUS(*) ALL", subscription));
    let topic = |row: &Row| labels(&[("topic", text(row, "TOPICSTR")), ("type", "status")]);
    page.write(&TOPICS, &labelled(portal, "DISPLAY TPSTATUS('#') PUBCOUNT SUBCOUNT", topic));
    page.write(&PUBLISHERS, &by_topic(portal, "pub"));
    page.write(&SUBSCRIBERS, &by_topic(portal, "sub"));
    let cluster = |row: &Row| {
        let kind = if text(row, "QMTYPE") == "REPOS" { "FULL" } else { "PARTIAL" };
        labels(&[("cluster", text(row, "CLUSTER")), ("qmtype", kind)])
    };
    let own = format!("DISPLAY CLUSQMGR({}) ALL", mqsc::quote(&portal.name()));
    page.write(&CLUSTERS, &labelled(portal, &own, cluster));
}

fn by_topic(portal: &Portal, kind: &str) -> Vec<(String, Vec<Row>)> {
    let mut topics = BTreeMap::<_, Vec<_>>::new();
    for row in rows(portal, &format!("DISPLAY TPSTATUS('#') TYPE({kind}) ALL")) {
        let labels = labels(&[("topic", text(&row, "TOPICSTR")), ("type", kind)]);
        topics.entry(labels).or_default().push(row);
    }
    topics.into_iter().collect()
}

fn channels(portal: &Portal) -> Vec<(String, Channel)> {
    let defined: BTreeMap<_, _> =
        portal.channels().into_iter().map(|it| (it.name.clone(), it)).collect();
    let (mut channels, mut active) = (BTreeMap::new(), BTreeSet::new());
    let mut add = |name: &str, kind: &str, row: Option<Row>| {
        let definition = defined.get(name).map(|it| &**it);
        let of = |keyword| row.as_ref().map_or("", |row| text(row, keyword));
        let partner = Some(of("CONNAME")).filter(|it| !it.is_empty());
        let labels = labels(&[
            ("channel", name),
            ("description", or_dash(definition.map_or("", |it| it.text(MQCACH_DESC)))),
            ("type", exporter_type(kind)),
            ("connname", or_dash(partner.unwrap_or_default())),
            ("rqmname", or_dash(of("RQMNAME"))),
        ]);
        let limits = definition.filter(|it| it.kind == Kind::ServerConnection).map(limits);
        channels
            .entry(labels)
            .or_insert(Channel { instances: Vec::new(), limits })
            .instances
            .extend(row);
    };
    for row in rows(portal, "DISPLAY CHSTATUS(*) ALL") {
        let (name, kind) = (text(&row, "CHANNEL").to_owned(), text(&row, "CHLTYPE").to_owned());
        add(&name, &kind, Some(row));
        active.insert(name);
    }
    let idle = defined.values().filter(|it| !active.contains(&it.name));
    idle.for_each(|definition| add(&definition.name, definition.kind.keyword(), None));
    channels.into_iter().collect()
}

fn limits(definition: &Object) -> [i32; 2] {
    [MQIACH_MAX_INSTANCES, MQIACH_MAX_INSTS_PER_CLIENT].map(|id| definition.int(id))
}

fn exporter_type(keyword: &str) -> &str {
    match keyword {
        "SDR" => "SENDER",
        "SVR" => "SERVER",
        "RCVR" => "RECEIVER",
        "RQSTR" => "REQUESTER",
        other => other,
    }
}

impl Channel {
    fn status(&self) -> i32 {
        let statuses = || self.instances.iter().filter_map(|row| row.int(MQIACH_CHANNEL_STATUS));
        statuses()
            .find(|&status| status == MQCHS_RUNNING)
            .or(statuses().next())
            .unwrap_or(MQCHS_INACTIVE)
    }

    fn squashed(&self) -> Option<f64> {
        Some(match self.status() {
            MQCHS_RUNNING => 2.0,
            MQCHS_INACTIVE | MQCHS_DISCONNECTED | MQCHS_STOPPED | MQCHS_PAUSED => 0.0,
            _ => 1.0,
        })
    }

    fn sum(&self, keyword: &str) -> Option<f64> {
        sum(&self.instances, keyword)
    }

    /// One of a pair of averages, of the first instance.
    fn average(&self, keyword: &str, index: usize) -> Option<f64> {
        let Value::Ints(pair) = value(self.instances.first()?, keyword)? else { return None };
        pair.get(index).filter(|&&average| average >= 0).map(|&average| average.into())
    }
}

fn is_active(row: &Row) -> bool {
    !matches!(row.int(MQIACH_CHANNEL_STATUS), Some(MQCHS_STOPPED | MQCHS_INACTIVE))
}

/// What a DISPLAY finds, which may be nothing.
pub(super) fn rows(portal: &Portal, command: &str) -> Vec<Row> {
    match portal.inspect(&mqsc::parse(command).expect("our own commands are valid")) {
        Ok(Outcome::Found { rows, .. }) => rows,
        _ => Vec::new(),
    }
}

/// Prometheus refuses a page on which two samples have the same labels.
fn labelled(portal: &Portal, command: &str, label: impl Fn(&Row) -> String) -> Vec<(String, Row)> {
    let rows = rows(portal, command).into_iter().map(|row| (label(&row), row));
    rows.collect::<BTreeMap<_, _>>().into_iter().collect()
}

fn value<'a>(row: &'a Row, keyword: &str) -> Option<&'a Value> {
    row.values.iter().find(|(attribute, _)| attribute.keyword == keyword).map(|(_, value)| value)
}

/// A negative number means that it is not known.
pub(super) fn number(row: &Row, keyword: &str) -> Option<f64> {
    if let Some(&Value::Int(number @ 0..)) = value(row, keyword) {
        Some(number.into())
    } else {
        None
    }
}

/// Text, or the word for a number.
fn text<'a>(row: &'a Row, keyword: &str) -> &'a str {
    match row.values.iter().find(|(attribute, _)| attribute.keyword == keyword) {
        Some((_, Value::Text(text))) => text,
        Some((attribute, Value::Int(number))) => attribute.word(*number).unwrap_or_default(),
        _ => "",
    }
}

fn sum(rows: &[Row], keyword: &str) -> Option<f64> {
    rows.iter().filter_map(|row| number(row, keyword)).reduce(|sum, one| sum + one)
}

fn least_age(rows: &[Row], date: &str, time: &str) -> Option<f64> {
    rows.iter().filter_map(|row| age(row, date, time)).reduce(f64::min)
}

/// The seconds since a local date and time.
fn age(row: &Row, date: &str, time: &str) -> Option<f64> {
    let moment = format!("{} {}", text(row, date), text(row, time).replace(':', "."));
    let moment = DateTime::strptime("%Y-%m-%d %H.%M.%S", moment).ok()?;
    let moment = TimeZone::system().to_timestamp(moment).ok()?;
    Some(Timestamp::now().duration_since(moment).as_secs().max(0) as f64)
}
