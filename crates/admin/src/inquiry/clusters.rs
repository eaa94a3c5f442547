//! CLUSQMGR, QCLUSTER and TCLUSTER: what the repository here knows.

use std::collections::BTreeMap;

use cluster::{Advert, Member};
use engine::{CLUSTER_TRANSMISSION_QUEUE, Time};
use mqi::consts::*;
use objects::{Access, Content, Kind, Namespace, Object, attributes_of};

use super::values::Values;
use crate::{Failure, Host, Query, Row};

const LEARNT_AT: [i32; 2] = [MQCA_CLUSTER_DATE, MQCA_CLUSTER_TIME];

/// One row for each channel of each member of each cluster.
pub(super) fn members(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (me, members, states, defined) = host.engine(|engine, now| {
        let members = engine.cluster_members(now);
        let defined: BTreeMap<_, _> = engine
            .objects(Namespace::Channel, "")
            .map(|it| (it.name.clone(), it.clone()))
            .collect();
        let states = BTreeMap::from_iter(engine.cluster_senders());
        (engine.queue_manager().name.clone(), members, states, defined)
    });
    let mut rows = Vec::new();
    for (cluster, Member { owner, is_repository, is_suspended, channels, version }) in &members {
        for channel in channels.iter().filter(|_| query.names(&owner.name)) {
            let (definition, shown) = match defined.get(&channel.name) {
                Some(own) if owner.name == me => (MQQMDT_CLUSTER_RECEIVER, own),
                Some(_) => (MQQMDT_AUTO_EXP_CLUSTER_SENDER, channel),
                None => (MQQMDT_AUTO_CLUSTER_SENDER, channel),
            };
            let values = Values::new(host)
                .set(MQCA_Q_MGR_IDENTIFIER, owner.id.as_str())
                .set(MQIACF_Q_MGR_DEFINITION_TYPE, definition)
                .flag(MQIACF_Q_MGR_TYPE, *is_repository)
                .flag(MQIACF_SUSPEND, *is_suspended)
                .moment(LEARNT_AT, Time(*version));
            let state = states.get(&channel.name).copied().filter(|_| owner.name != me);
            rows.push(member_row(values, (cluster, &owner.name), shown, state));
        }
    }
    // Until its other end has answered, a CLUSSDR stands for a member whose name is not known.
    let is_answered = |name: &String| {
        members.iter().flat_map(|(_, member)| &member.channels).any(|it| it.name == *name)
    };
    for (name, &state) in states.iter().filter(|(name, _)| !is_answered(name)) {
        let Some(channel) = defined.get(name) else { continue };
        let stand_in = format!("SYSTEM.TEMPQMGR.{}", channel.text(MQCACH_CONNECTION_NAME));
        let values = Values::new(host)
            .set(MQCA_Q_MGR_IDENTIFIER, "")
            .set(MQIACF_Q_MGR_DEFINITION_TYPE, MQQMDT_EXPLICIT_CLUSTER_SENDER)
            .flag(MQIACF_Q_MGR_TYPE, true)
            .flag(MQIACF_SUSPEND, false);
        let names = (channel.text(MQCA_CLUSTER_NAME), stand_in.as_str());
        rows.extend(
            query.names(&stand_in).then(|| member_row(values, names, channel, Some(state))),
        );
    }
    rows.sort_by(|left, right| {
        left.text(MQCA_CLUSTER_Q_MGR_NAME).cmp(right.text(MQCA_CLUSTER_Q_MGR_NAME))
    });
    Ok(rows)
}

/// `state` is that of the sender to it, which this queue manager's own row lacks.
fn member_row(
    values: Values,
    (cluster, member): (&str, &str),
    channel: &Object,
    state: Option<i32>,
) -> Row {
    let public = channel.kind.attributes().iter().filter(|row| row.content != Content::Password);
    values
        .set(MQCA_CLUSTER_Q_MGR_NAME, member)
        .set(MQCACH_CHANNEL_NAME, channel.name.as_str())
        .set(MQCA_CLUSTER_NAME, cluster)
        .set(MQIACH_CHANNEL_STATUS, state.unwrap_or(MQCHS_INACTIVE))
        .set(MQCA_XMIT_Q_NAME, state.map_or("", |_| CLUSTER_TRANSMISSION_QUEUE))
        .copy(channel, public.map(|attribute| attribute.id))
        .row(&["CLUSQMGR", "CHANNEL/CLUSRCVR"])
}

/// The advertised queues or topics, if the query asks for them.
pub(super) fn objects(host: &dyn Host, namespace: Namespace, query: &Query) -> Vec<Row> {
    let is_asked = match namespace {
        Namespace::Queue => query.selector(MQIA_Q_TYPE) == Some(MQQT_CLUSTER),
        Namespace::Topic => query.selector(MQIA_TOPIC_TYPE) == Some(MQTOPT_CLUSTER),
        _ => return Vec::new(),
    };
    if !is_asked && !query.with_clusters {
        return Vec::new();
    }
    let all = host.engine(|engine, now| engine.cluster_objects(now));
    let row = |(cluster, advert): &(String, Advert)| {
        let object = advert.definition()?;
        (object.kind.namespace() == namespace && query.names(&object.name))
            .then(|| object_row(host, cluster, advert, object))
    };
    all.iter().filter_map(row).collect()
}

fn object_row(host: &dyn Host, cluster: &str, advert: &Advert, object: &Object) -> Row {
    let values = Values::new(host)
        .set(MQCA_CLUSTER_NAME, cluster)
        .set(MQCA_CLUSTER_Q_MGR_NAME, advert.key.owner.name.as_str())
        .set(MQCA_Q_MGR_IDENTIFIER, advert.key.owner.id.as_str())
        .moment(LEARNT_AT, Time(advert.version));
    let queue_type = match object.kind {
        Kind::Topic => {
            let shared =
                object.kind.attributes().iter().filter(|row| row.access == Access::Settable);
            return (values.set(MQCA_TOPIC_NAME, object.name.as_str()))
                .set(MQIA_TOPIC_TYPE, MQTOPT_CLUSTER)
                .set(MQIA_CLUSTER_OBJECT_STATE, MQCLST_ACTIVE)
                .copy(object, shared.map(|row| row.id))
                .row(&["TOPIC", "ADVERT"]);
        }
        Kind::AliasQueue => MQCQT_ALIAS_Q,
        Kind::RemoteQueue if object.text(MQCA_REMOTE_Q_NAME).is_empty() => MQCQT_Q_MGR_ALIAS,
        Kind::RemoteQueue => MQCQT_REMOTE_Q,
        _ => MQCQT_LOCAL_Q,
    };
    (values.set(MQCA_Q_NAME, object.name.as_str()))
        .set(MQIA_Q_TYPE, MQQT_CLUSTER)
        .set(MQIA_CLUSTER_Q_TYPE, queue_type)
        .copy(object, attributes_of("QCLUSTER").iter().map(|row| row.id))
        .row(&["QLOCAL", "ADVERT"])
}
