//! One queue manager's part of the answer to `quaymaster route`.

use admin::AgentStatus;
use channel::transmission_queue;
use engine::{ChannelKey, Engine, OpenRequest, Terminus, Trace};
use mqi::{Name, OpenOptions, Reason, consts::*};
use objects::{Kind, Object};

use crate::{clusters, hub::Hub, requests::Hop};

/// What would become here of a message for this queue. `is_relayed` if a channel brought it.
pub(crate) async fn describe_route(
    hub: &Hub,
    queue: &Name,
    queue_manager: &Name,
    is_relayed: bool,
) -> Hop {
    let request = OpenRequest {
        name: *queue,
        queue_manager: *queue_manager,
        ..OpenRequest::queue("", OpenOptions::OUTPUT)
    };
    hub.call(|engine, now| engine.ask_clusters(now, &request));
    clusters::answered(hub, &request).await;
    let agents = hub.channels.statuses();
    hub.call(|engine, now| {
        let id = engine.queue_manager().text(MQCA_Q_MGR_IDENTIFIER).to_owned();
        let mut hop = Hop { id, ..Hop::default() };
        let refused = |cause: String| match engine.queue_manager().text(MQCA_DEAD_LETTER_Q_NAME) {
            _ if !is_relayed => format!("A put would fail: {cause}"),
            "" => format!(
                "It cannot be put here, and with no DEADQ it would stop its channel: {cause}"
            ),
            letters => format!("It would go to the dead-letter queue {letters}: {cause}"),
        };
        match engine.trace(now, &request, is_relayed) {
            Err(reason) => hop.obstacle = Some(refused(unresolved(queue, queue_manager, reason))),
            Ok(trace) => {
                hop.steps.extend(choice(&trace.members));
                hop.steps.extend(trace.definitions.iter().map(|one| definition(one, trace.depth)));
                hop.obstacle = closed(&trace).map(refused);
                if hop.obstacle.is_none() {
                    go_on(engine, &agents, &trace, &mut hop);
                }
            }
        }
        hop
    })
}

fn unresolved(queue: &Name, queue_manager: &Name, reason: Reason) -> String {
    let advice = match reason {
        Reason::UNKNOWN_OBJECT_NAME => format!("There is no queue {queue:?}."),
        Reason::UNKNOWN_REMOTE_Q_MGR if !queue_manager.is_blank() => {
            format!("Define a transmission queue or an alias named {queue_manager:?}, or set DEFXMITQ.")
        }
        Reason::UNKNOWN_REMOTE_Q_MGR => "Its RQMNAME must name another queue manager, that a transmission queue leads to.".into(),
        Reason::UNKNOWN_ALIAS_BASE_Q | Reason::ALIAS_BASE_Q_TYPE_ERROR => "Check the alias's TARGET.".into(),
        Reason::UNKNOWN_XMIT_Q | Reason::XMIT_Q_TYPE_ERROR | Reason::XMIT_Q_USAGE_ERROR => {
            "Its XMITQ, or else the queue named like its queue manager, must be a local queue with USAGE(XMITQ).".into()
        }
        Reason::UNKNOWN_DEF_XMIT_Q | Reason::DEF_XMIT_Q_TYPE_ERROR | Reason::DEF_XMIT_Q_USAGE_ERROR => {
            "DEFXMITQ must name a local queue with USAGE(XMITQ).".into()
        }
        Reason::CLUSTER_RESOLUTION_ERROR => "No full repository answers. DISPLAY CLUSQMGR(*) STATUS shows the channels to them.".into(),
        Reason::CLUSTER_PUT_INHIBITED => "Every instance in the cluster has PUT(DISABLED).".into(),
        _ => String::new(),
    };
    format!("reason {reason}. {advice}").trim_end().to_owned()
}

fn choice(members: &[String]) -> Option<String> {
    Some(match members {
        [] => return None,
        [only] => format!("The cluster sends it to {only}"),
        [next, others @ ..] => {
            format!("The cluster sends it to {next}, in turn with {}", others.join(", "))
        }
    })
}

fn definition(queue: &Object, depth: usize) -> String {
    let given = |keyword, id| {
        Some(queue.text(id)).filter(|it| !it.is_empty()).map(|it| format!(" {keyword}({it})"))
    };
    let details: String = match queue.kind {
        Kind::LocalQueue if queue.int(MQIA_USAGE) == MQUS_TRANSMISSION => {
            format!(" USAGE(XMITQ) CURDEPTH({depth})")
        }
        Kind::LocalQueue => format!(" CURDEPTH({depth})"),
        _ => [
            given("TARGET", MQCA_BASE_OBJECT_NAME),
            given("RNAME", MQCA_REMOTE_Q_NAME),
            given("RQMNAME", MQCA_REMOTE_Q_MGR_NAME),
            given("XMITQ", MQCA_XMIT_Q_NAME),
        ]
        .into_iter()
        .flatten()
        .collect(),
    };
    format!("{}({}){details}", queue.kind.keyword(), queue.name)
}

/// Why a queue on the way takes no put.
fn closed(trace: &Trace) -> Option<String> {
    let inhibited =
        trace.definitions.iter().find(|one| one.int(MQIA_INHIBIT_PUT) == MQQA_PUT_INHIBITED);
    let full = (trace.definitions.last()).filter(|last| {
        last.kind == Kind::LocalQueue && trace.depth >= last.int(MQIA_MAX_Q_DEPTH) as usize
    });
    (inhibited.map(|queue| format!("{} has PUT(DISABLED).", queue.name)))
        .or(full.map(|queue| format!("{} is full.", queue.name)))
}

fn go_on(engine: &Engine, agents: &[AgentStatus], trace: &Trace, hop: &mut Hop) {
    let (queue, queue_manager, chosen, holder) = match (&trace.terminus, trace.definitions.last()) {
        (Terminus::Remote { queue, queue_manager, channel }, Some(holder)) => {
            (queue, queue_manager, channel, holder)
        }
        (Terminus::Topic(topic), _) => {
            return hop.steps.push(format!("Published on the topic {topic:?}"));
        }
        _ => return,
    };
    hop.onward = Some((queue.text().into_owned(), queue_manager.text().into_owned()));
    let agent = agents.iter().find(|agent| match chosen {
        Some(name) => agent.channel.name == *name,
        None => transmission_queue(&agent.channel) == holder.name,
    });
    let waits = format!("It would wait on {}", holder.name);
    let defined = match chosen {
        Some(name) => engine.cluster_sender(name),
        None => engine.channels_serving(&holder.name).next().cloned(),
    };
    let Some(channel) = agent.map(|agent| &agent.channel).or(defined.as_ref()) else {
        hop.obstacle = Some(match chosen {
            Some(name) => format!(
                "{waits}: a channel here that is not a CLUSSDR has the name {name}. Rename it."
            ),
            None => format!("{waits}: no channel has that XMITQ."),
        });
        return;
    };
    let name = &channel.name;
    let saved = engine.saved_channel(&ChannelKey::sender(name));
    let is_triggered = holder.int(MQIA_TRIGGER_CONTROL) == MQTC_ON
        && !holder.text(MQCA_INITIATION_Q_NAME).is_empty();
    let start = format!("START CHANNEL('{name}') starts it.");
    let (state, obstacle) = match agent {
        Some(agent) if agent.state == MQCHS_RUNNING => ("RUNNING", None),
        Some(AgentStatus { trouble: Some(trouble), .. }) => {
            ("RETRYING", Some(format!("its channel is retrying, because {trouble}.")))
        }
        Some(_) => ("BINDING", Some("its channel is starting.".to_owned())),
        None if engine.is_channel_stopped(name) => (
            "STOPPED",
            Some(format!(
                "its channel is stopped. If it failed, `quaymaster explain` says why. {start}"
            )),
        ),
        None if is_triggered || chosen.is_some() => ("INACTIVE", None),
        None => (
            "INACTIVE",
            Some(format!("its channel is not running, and the queue has no trigger. {start}")),
        ),
    };
    let doubt = saved.doubt.filter(|_| state != "RUNNING").map_or("", |_| " INDOUBT(YES)");
    let (kind, address) = (channel.kind.keyword(), channel.text(MQCACH_CONNECTION_NAME));
    hop.steps
        .push(format!("CHANNEL({name}) CHLTYPE({kind}) CONNAME({address}) STATUS({state}){doubt}"));
    hop.obstacle = obstacle.map(|why| format!("{waits}: {why}"));
    let member =
        engine.cluster_partner(name).map(|member| (member.name.clone(), member.id.clone()));
    hop.partner = member
        .or(Some((saved.partner.name, saved.partner.id)))
        .filter(|(name, _)| !name.is_empty());
}
