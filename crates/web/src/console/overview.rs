//! The numbers that the console polls for, and the latest refusals.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use engine::{QueueStatus, Time};
use jiff::Timestamp;
use mqi::consts::*;
use serde_json::{Value, json};

use crate::{
    access::{Caller, Purpose},
    aside,
    error::Result,
};

/// A user sees the queues that it may display, and the rest only if it oversees. Times are
/// milliseconds since 1970, by the server's clock.
pub(super) async fn show(caller: Caller) -> Result<Response> {
    let (app, principal) = (caller.app.clone(), caller.identity(Purpose::Look)?.principal);
    let stores = [("channels", app.portal.key_store().await), ("web", app.keys.store())];
    let gather = move || {
        let readings = app.portal.readings();
        let mut queues = Vec::new();
        app.portal.read_queues(&principal, |status| queues.push(queue(&status)));
        let mut overview = json!({"now": readings.now.0});
        overview["queues"] = queues.into();
        if principal.is_privileged() {
            let (facts, now) = (readings.facts, Timestamp::now());
            let warnings = stores.iter().flat_map(|(user, store)| {
                let warnings = store.iter().flat_map(|store| store.expiry_warnings(now));
                warnings.map(move |text| json!({"usedBy": user, "text": text}))
            });
            overview["queueManager"] = json!({
                "started": facts.started.0,
                "quiescing": facts.is_quiescing,
                "deadLetterQueue": readings.definition.text(MQCA_DEAD_LETTER_Q_NAME),
                "puts": readings.traffic.0,
                "gets": readings.traffic.1,
                "logWrites": readings.log_writes.0,
                "logWriteMicroseconds": readings.log_writes.1,
                "dataDisk": {"bytes": facts.data_disk_bytes.0, "used": facts.data_disk_bytes.1},
                "logDisk": {"bytes": facts.log_disk_bytes.0, "used": facts.log_disk_bytes.1},
                "certificateWarnings": warnings.collect::<Vec<_>>(),
                "replicas": replicas(&app.portal),
            });
        }
        Json(overview).into_response()
    };
    Ok(aside(gather).await)
}

/// There are none unless the queue manager is replicated.
fn replicas(portal: &server::Portal) -> Value {
    let Some(group) = portal.group() else { return json!([]) };
    let instances = group.instances.iter().map(|instance| {
        json!({
            "name": instance.name,
            "address": instance.address,
            "active": group.active() == Some(instance),
            "connected": instance.is_connected,
            "inSync": instance.is_in_sync,
            "backlogBytes": instance.backlog_bytes,
        })
    });
    instances.collect()
}

fn queue(status: &QueueStatus) -> Value {
    let (object, activity, time) = (&status.object, &status.activity, |time: Time| time.0);
    json!({
        "name": object.name,
        "depth": status.depth,
        "maxDepth": object.int(MQIA_MAX_Q_DEPTH),
        "transmission": object.int(MQIA_USAGE) == MQUS_TRANSMISSION,
        "inputs": status.inputs,
        "outputs": status.outputs,
        "uncommitted": status.uncommitted,
        "oldest": status.oldest.map(time),
        "puts": activity.puts.total,
        "gets": activity.gets.total,
        "lastPut": activity.puts.last.map(time),
        "lastGet": activity.gets.last.map(time),
    })
}

pub(super) async fn refusals(caller: Caller) -> Result<Json<Value>> {
    caller.demand_oversight()?;
    let describe = |refusal: &server::Refusal| {
        let (id, cause) = refusal.cause();
        json!({
            "id": id,
            "who": refusal.who,
            "cause": cause,
            "remedy": refusal.remedy(),
            "last": refusal.last.as_millisecond(),
            "times": refusal.times,
        })
    };
    Ok(Json(caller.app.portal.refusals().iter().map(describe).collect()))
}
