//! TPSTATUS, SBSTATUS and PUBSUB.

use std::collections::{BTreeMap, BTreeSet};

use engine::{Count, HandleTarget, SubscriptionStatus, TopicTree, full_topic};
use mqi::{Id, consts::*};
use objects::{Attribute, Kind, Value, attributes_of};

use super::values::Values;
use crate::{Failure, Host, Query, Row};

/// Everything that gives a topic a place in the tree.
struct Nodes {
    tree: TopicTree,
    subscriptions: Vec<SubscriptionStatus>,
    publishers: BTreeMap<String, Vec<(Id, Count)>>,
}

pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (nodes, matches) = (Nodes::gather(host), TopicTree::matcher(&query.pattern));
    let asked = query.selector(MQIACF_TOPIC_STATUS_TYPE).unwrap_or(MQIACF_TOPIC_STATUS);
    let mut rows = Vec::new();
    for topic in nodes.topics().into_iter().filter(|topic| matches(topic)) {
        let named = || Values::new(host).set(MQCA_TOPIC_STRING, Value::Text(topic.to_owned()));
        let publishers = nodes.publishers.get(topic).map_or(&[][..], Vec::as_slice);
        let subscribers = || host.engine(|engine, _| Vec::from_iter(engine.subscribers_to(topic)));
        match asked {
            MQIACF_TOPIC_PUB => rows.extend(publishers.iter().map(|(connection, puts)| {
                (named().bytes(MQBACF_CONNECTION_ID, &connection.0))
                    .moment_with_colons([MQCACF_LAST_PUB_DATE, MQCACF_LAST_PUB_TIME], puts.last)
                    .total(MQIACF_PUBLISH_COUNT, puts.total)
                    .row(&["TPSTATUS", "TPSTATUS/PUB"])
            })),
            MQIACF_TOPIC_SUB => rows.extend((subscribers().iter()).map(|subscriber| {
                describe(named(), subscriber).row(&["TPSTATUS", "TPSTATUS/SUB"])
            })),
            _ => {
                let values = (named().amount(MQIA_PUB_COUNT, publishers.len()))
                    .amount(MQIA_SUB_COUNT, subscribers().len());
                rows.push(describe_topic(values, &nodes.tree, topic).row(&["TPSTATUS"]));
            }
        }
    }
    Ok(rows)
}

pub(super) fn subscriptions(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let mut subscriptions = host.engine(|engine, _| engine.subscription_statuses());
    subscriptions.retain(|subscription| query.names(&subscription.object.name));
    subscriptions.sort_by(|left, right| left.object.name.cmp(&right.object.name));
    let row = |subscription: &SubscriptionStatus| {
        describe(Values::new(host), subscription)
            .set(MQCACF_SUB_NAME, subscription.object.name.as_str())
            .set(MQCA_TOPIC_STRING, Value::Text(full_topic(&subscription.object).to_owned()))
            .row(&["SBSTATUS"])
    };
    Ok(subscriptions.iter().map(row).collect())
}

pub(super) fn totals(host: &dyn Host, _: &Query) -> Result<Vec<Row>, Failure> {
    let nodes = Nodes::gather(host);
    let values = Values::new(host)
        .set(MQCA_Q_MGR_NAME, host.engine(|engine, _| engine.queue_manager().name.clone()).as_str())
        .set(MQIACF_PS_STATUS_TYPE, MQPSST_LOCAL)
        .set(MQIACF_PUBSUB_STATUS, MQPS_STATUS_ACTIVE)
        .amount(MQIA_SUB_COUNT, nodes.subscriptions.len())
        .amount(MQIA_TOPIC_NODE_COUNT, nodes.topics().len());
    Ok(vec![values.row(&["PUBSUB"])])
}

impl Nodes {
    fn gather(host: &dyn Host) -> Self {
        let mut publishers = BTreeMap::<_, Vec<_>>::new();
        for connection in host.engine(|engine, _| engine.connection_statuses()) {
            for handle in connection.handles {
                if let HandleTarget::Topic(topic) = handle.target {
                    publishers
                        .entry(topic.to_string())
                        .or_default()
                        .push((connection.id, handle.puts));
                }
            }
        }
        let tree = host.engine(|engine, _| engine.topic_tree());
        let subscriptions = host.engine(|engine, _| engine.subscription_statuses());
        Self { tree, subscriptions, publishers }
    }

    /// The topics in use, and all those above them. A subscription counts down to its first wildcard.
    fn topics(&self) -> BTreeSet<&str> {
        let subscribed = self.subscriptions.iter().map(|subscription| {
            let topic = full_topic(&subscription.object);
            let fixed = topic.split('/').take_while(|level| !matches!(*level, "#" | "+"));
            &topic[..fixed.map(|level| level.len() + 1).sum::<usize>().saturating_sub(1)]
        });
        let published = self.publishers.keys().map(String::as_str);
        (self.tree.topics().chain(subscribed).chain(published))
            .flat_map(|topic| {
                topic.match_indices('/').map(|(slash, _)| &topic[..slash]).chain([topic])
            })
            .collect()
    }
}

fn describe<'a>(values: Values<'a>, subscription: &SubscriptionStatus) -> Values<'a> {
    let SubscriptionStatus { object, user, deliveries, resumed } = subscription;
    let defined = [MQBACF_SUB_ID, MQCACF_SUB_USER_ID, MQIACF_SUB_TYPE, MQIACF_DURABLE_SUBSCRIPTION];
    (values.copy(object, defined))
        .bytes(MQBACF_CONNECTION_ID, &user.unwrap_or(Id::NONE).0)
        .moment_with_colons([MQCACF_LAST_MSG_DATE, MQCACF_LAST_MSG_TIME], deliveries.last)
        .moment_with_colons([MQCA_RESUME_DATE, MQCA_RESUME_TIME], *resumed)
        .total(MQIACF_MESSAGE_COUNT, deliveries.total)
}

/// Each attribute comes from the nearest object that does not leave it to its parent.
fn describe_topic<'a>(values: Values<'a>, tree: &TopicTree, topic: &str) -> Values<'a> {
    let values = values
        .set(MQCA_ADMIN_TOPIC_NAME, tree.object_at(topic).map_or("", |object| &object.name))
        .flag(MQIACF_RETAINED_PUBLICATION, tree.has_retained(topic));
    let is_own = |attribute: &Attribute, value: &Value| match value {
        Value::Int(number) => attribute.word(*number) != Some("ASPARENT"),
        other => *other != "".into(),
    };
    let inherited =
        attributes_of("TPSTATUS").iter().filter_map(|row| Kind::Topic.attribute(row.id));
    inherited.fold(values, |values, attribute| {
        let mut lineage = tree.lineage(topic).map(|object| object.value(attribute));
        let value = lineage.find(|value| is_own(attribute, value)).unwrap_or(&attribute.default);
        values.set(attribute.id, value.clone())
    })
}
