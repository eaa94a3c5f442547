//! APSTATUS: the instances of each application, here and on the other members of a uniform cluster.

use std::collections::BTreeMap;

use cluster::{Headcount, Load};
use engine::{ApplicationInstance, Engine, Time};
use mqi::consts::*;

use super::values::Values;
use crate::{Failure, Host, Query, Row};

/// One application.
#[derive(Default)]
struct Spread {
    /// Of the members that are taking part.
    loads: Vec<Load>,
    /// Its instances here, each with its failures to move and the end of its rest from trying.
    local: Vec<(ApplicationInstance, u32, Option<Time>)>,
}

pub(super) fn statuses(host: &dyn Host, query: &Query) -> Result<Vec<Row>, Failure> {
    let (spreads, members, uniform) = host.engine(|engine, now| {
        let uniform = engine.uniform_cluster().map(str::to_owned);
        let own = engine.queue_manager();
        let mut members =
            BTreeMap::from([(own.name.clone(), own.text(MQCA_Q_MGR_IDENTIFIER).to_owned())]);
        let all = engine.cluster_members(now).into_iter();
        let peers = all.filter(|(cluster, _)| Some(cluster) == uniform.as_ref());
        members.extend(peers.map(|(_, member)| (member.owner.name, member.owner.id)));
        (spreads(engine, now), members, uniform)
    });
    let asked = query.selector(MQIACF_APPL_INFO_TYPE).unwrap_or(MQIACF_APPL_INFO_APPL);
    let mut rows = Vec::new();
    for (name, Spread { loads, local }) in spreads.iter().filter(|(name, _)| query.names(name)) {
        let named = || {
            Values::new(host).set(MQCACF_APPL_NAME, name.as_str()).set(MQIACF_APPL_INFO_TYPE, asked)
        };
        let counted = |count: Headcount| {
            named()
                .amount(MQIACF_APPL_COUNT, count.instances)
                .amount(MQIACF_MOVABLE_APPL_COUNT, count.movable)
        };
        let states = Load::states(loads);
        let values: Vec<_> = match asked {
            MQIACF_APPL_INFO_LOCAL => local.iter().map(|one| describe(named(), one)).collect(),
            MQIACF_APPL_INFO_QMGR => (members.iter())
                .map(|(member, id)| {
                    let at = loads.iter().position(|load| load.member == *member);
                    let state = at.map_or(MQBALSTATE_UNKNOWN, |at| states[at]);
                    counted(at.map(|at| loads[at].count).unwrap_or_default())
                        .set(MQCA_Q_MGR_NAME, member.as_str())
                        .set(MQCA_Q_MGR_IDENTIFIER, id.as_str())
                        .flag(MQIACF_REMOTE_QMGR_ACTIVE, at.is_some())
                        .set(
                            MQIACF_BALSTATE,
                            if uniform.is_some() { state } else { MQBALSTATE_NOT_APPLICABLE },
                        )
                })
                .collect(),
            _ => {
                let total = Headcount {
                    instances: loads.iter().map(|load| load.count.instances).sum(),
                    movable: loads.iter().map(|load| load.count.movable).sum(),
                };
                let balanced = match &uniform {
                    None => MQBALANCED_NOT_APPLICABLE,
                    Some(_) if states.iter().all(|&state| state == MQBALSTATE_OK) => MQBALANCED_YES,
                    Some(_) => MQBALANCED_NO,
                };
                let cluster = uniform.as_deref().unwrap_or_default();
                vec![counted(total).set(MQCA_CLUSTER_NAME, cluster).set(MQIACF_BALANCED, balanced)]
            }
        };
        rows.extend(values.into_iter().map(|values| values.row(&["APSTATUS"])));
    }
    Ok(rows)
}

/// The instances here are counted now, and those elsewhere as last reported.
fn spreads(engine: &Engine, now: Time) -> BTreeMap<String, Spread> {
    let (balancer, me) = (engine.balancer(), &engine.queue_manager().name);
    let mut all: BTreeMap<_, _> =
        balancer.applications().into_iter().map(|name| (name.clone(), Spread::default())).collect();
    for one in engine.application_instances(now) {
        let (failures, until) = balancer.failures(&one.instance);
        let spread = all.entry(one.instance.application.clone()).or_default();
        spread.local.push((one, failures, Some(Time(until)).filter(|&until| until > now)));
    }
    for (name, Spread { loads, local }) in &mut all {
        *loads = balancer.loads(name);
        let accepts = loads.extract_if(.., |load| load.member == *me).all(|load| load.accepts);
        let movable = local.iter().filter(|(one, ..)| balancer.is_movable(now.0, &one.instance));
        let count = Headcount { instances: local.len() as u32, movable: movable.count() as u32 };
        loads.push(Load { member: me.clone(), accepts, count });
    }
    all.retain(|_, spread| spread.loads.iter().any(|load| load.count.instances > 0));
    all
}

fn describe<'a>(
    values: Values<'a>,
    (one, failures, until): &(ApplicationInstance, u32, Option<Time>),
) -> Values<'a> {
    let mobility = &one.identity.mobility;
    let hindrance = if until.is_some() { MQIMMREASON_NO_REDIRECT } else { one.instance.hindrance };
    let timeout = one.instance.patience_ms.map_or(MQBNO_TIMEOUT_NEVER, |ms| (ms / 1000) as i32);
    values
        .amount(MQIACF_CONNECTION_COUNT, one.connections.len())
        .bytes(MQBACF_CONN_TAG, &mobility.tag)
        .flag(MQIACF_APPL_MOVABLE, hindrance == MQIMMREASON_NONE)
        .set(MQIACF_APPL_IMMOVABLE_REASON, hindrance)
        .amount(MQIACF_APPL_IMMOVABLE_COUNT, *failures)
        .moment([MQCACF_APPL_IMMOVABLE_DATE, MQCACF_APPL_IMMOVABLE_TIME], *until)
        .set(MQIACF_BALANCING_TYPE, mobility.application_type)
        .set(MQIACF_BALANCING_OPTIONS, mobility.options)
        .set(MQIACF_BALANCING_TIMEOUT, timeout)
}
