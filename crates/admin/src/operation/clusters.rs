//! REFRESH and RESET CLUSTER, and SUSPEND and RESUME QMGR.

use cluster::Owner;
use mqi::{Reason, consts::*};
use objects::Namespace;

use super::Arguments;
use crate::{Failure, Host, Outcome, definitions::find};

pub(super) fn refresh(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let pattern = arguments.text(MQCA_CLUSTER_NAME);
    let keeps = arguments.int(MQIACF_REFRESH_REPOSITORY) != MQCFO_REFRESH_REPOSITORY_YES;
    let is_named = |name: &str| {
        pattern.strip_suffix('*').map_or(name == pattern, |stem| name.starts_with(stem))
    };
    host.engine(|engine, now| {
        if !keeps && engine.is_full_repository(now, pattern) == Some(true) {
            let problem = format!(
                "REPOS(YES) is not for a full repository of {pattern}. Use REPOS(NO), or first ALTER QMGR REPOS(' ')."
            );
            return Err(Failure::Definition { reason: Reason::CF_REPOS_VALUE_ERROR, problem });
        }
        engine.refresh_clusters(now, is_named, keeps);
        Ok(Outcome::done(8558, "The request to refresh the cluster was accepted."))
    })
}

pub(super) fn reset(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    one_of(arguments, [MQCA_Q_MGR_NAME, MQCA_Q_MGR_IDENTIFIER])?;
    let [cluster, name, id] =
        [MQCA_CLUSTER_NAME, MQCA_Q_MGR_NAME, MQCA_Q_MGR_IDENTIFIER].map(|id| arguments.text(id));
    let with_queues = arguments.int(MQIACF_REMOVE_QUEUES) == MQCFO_REMOVE_QUEUES_YES;
    let is_chosen = |owner: &Owner| if id.is_empty() { owner.name == name } else { owner.id == id };
    host.engine(|engine, now| {
        if engine.is_full_repository(now, cluster) != Some(true) {
            let problem = format!(
                "This is not a full repository of {cluster}. Give the command to one that is."
            );
            return Err(Failure::Definition { reason: Reason::CF_COMMAND_FAILED, problem });
        }
        let has_removed = engine.remove_from_cluster(now, cluster, is_chosen, with_queues);
        let warning =
            format!("Cluster {cluster} has no other member {name}{id}, so this changed nothing.");
        Ok(Outcome::done(8559, "The request to reset the cluster was accepted.")
            .warn((!has_removed).then_some(warning)))
    })
}

/// With MODE(FORCE) it also ends the receivers that are running, which backs out their batches.
pub(super) fn suspend(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let warnings = set_suspended(host, arguments, true)?;
    if arguments.given.get(MQIACF_MODE) == Some(&MQMODE_FORCE.into()) {
        let members = host.engine(|engine, now| {
            let (mut all, me) = (engine.cluster_members(now), &engine.queue_manager().name);
            all.retain(|(_, member)| member.is_suspended && member.owner.name == *me);
            all
        });
        let own = || members.iter().flat_map(|(_, member)| &member.channels);
        let receivers =
            host.agents().into_iter().filter(|agent| own().any(|it| it.name == agent.channel.name));
        receivers.for_each(|agent| host.stop_agent(agent.number, true));
    }
    Ok(Outcome::done(8557, "The request to suspend was accepted.").warn(warnings))
}

pub(super) fn resume(host: &dyn Host, arguments: &Arguments) -> Result<Outcome, Failure> {
    let warnings = set_suspended(host, arguments, false)?;
    Ok(Outcome::done(8556, "The request to resume was accepted.").warn(warnings))
}

/// Returns a warning for each cluster of which it is no member.
fn set_suspended(
    host: &dyn Host,
    arguments: &Arguments,
    is_suspended: bool,
) -> Result<Vec<String>, Failure> {
    one_of(arguments, [MQCA_CLUSTER_NAME, MQCA_CLUSTER_NAMELIST])?;
    host.engine(|engine, now| {
        let clusters = match arguments.text(MQCA_CLUSTER_NAME) {
            "" => find(engine, Namespace::Namelist, arguments.text(MQCA_CLUSTER_NAMELIST))?
                .texts(MQCA_NAMES)
                .to_vec(),
            one => vec![one.to_owned()],
        };
        let mut warnings = Vec::new();
        for cluster in clusters {
            let is_member = engine.is_full_repository(now, &cluster).is_some();
            if !is_member {
                warnings.push(format!("No CLUSRCVR channel here is in cluster {cluster}."));
            }
            engine.suspend_in_cluster(now, &cluster, is_suspended && is_member);
        }
        Ok(warnings)
    })
}

fn one_of(arguments: &Arguments, ids: [i32; 2]) -> Result<(), Failure> {
    if arguments.text(ids[0]).is_empty() != arguments.text(ids[1]).is_empty() {
        return Ok(());
    }
    let [first, second] = ids.map(|id| arguments.parameter(id).keyword);
    let problem = format!("Give either {first} or {second}.");
    Err(Failure::Definition { reason: Reason::CF_PARM_CONFLICT, problem })
}
