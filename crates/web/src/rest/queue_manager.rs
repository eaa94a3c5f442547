//! `/admin/qmgr` and `/admin/installation`. A server knows only its own of each.

use axum::{Json, http::StatusCode};
use jiff::Timestamp;
use mqi::consts::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::mqsc;
use crate::{
    access::Caller,
    error::{Error, Path, Query, Result},
};

const INSTALLATION: &str = "Installation1";

#[derive(Default, Deserialize)]
pub(super) struct Wishes {
    /// `*`, `extended`, or `extended.NAME`, with commas between them.
    attributes: Option<String>,
    /// The same with `status`.
    status: Option<String>,
    /// Lists it only if it is in this state.
    state: Option<String>,
}

pub(super) async fn all(caller: Caller, Query(wishes): Query<Wishes>) -> Result<Json<Value>> {
    let server::Readings { definition, facts, .. } = caller.app.portal.readings();
    let state = if facts.is_quiescing { "quiescing" } else { "running" };
    let mut found = json!({"name": definition.name, "state": state});
    let extended = json!({"installationName": INSTALLATION});
    add(&mut found, "extended", extended, wishes.attributes.as_deref())?;
    if wishes.status.is_some() {
        let row = mqsc::first_row(&caller, "DISPLAY QMSTATUS ALL").await?;
        let word = |key: &str| row.get(key).and_then(Value::as_str).map(str::to_ascii_lowercase);
        let status = json!({
            "started": Timestamp::from_millisecond(facts.started.0 as i64).map(|it| format!("{it:.3}")).ok(),
            "channelInitiatorState": word("chinit"),
            "ldapConnectionState": word("ldapconn"),
            "connectionCount": row.get("conns"),
            "publishSubscribeState": if definition.int(MQIA_PUBSUB_MODE) == MQPSM_DISABLED { "stopped" } else { "running" },
        });
        add(&mut found, "status", status, wishes.status.as_deref())?;
    }
    let is_wanted = wishes.state.is_none_or(|wanted| wanted == state);
    Ok(Json(json!({"qmgr": Vec::from_iter(is_wanted.then_some(found))})))
}

pub(super) async fn one(
    caller: Caller,
    Path(name): Path<String>,
    headers: axum::http::HeaderMap,
    wishes: Query<Wishes>,
) -> Result<Json<Value>> {
    if !super::gateway::is_remote(&caller, &headers, &name)? {
        return all(caller, wishes).await;
    }
    let row = super::gateway::first_row(&caller, &name, "DISPLAY QMSTATUS").await?;
    let state = row.get("status").and_then(Value::as_str).map(str::to_ascii_lowercase);
    Ok(Json(json!({"qmgr": [{"name": row.get("qmname"), "state": state}]})))
}

pub(super) async fn installations(
    caller: Caller,
    Query(wishes): Query<Wishes>,
) -> Result<Json<Value>> {
    let server::Readings { definition, facts, .. } = caller.app.portal.readings();
    // Clients judge by this what they may ask for, so it is the level of IBM MQ that we follow.
    let level = definition.int(MQIA_COMMAND_LEVEL);
    let version = format!("{}.{}.{}.0", level / 100, level / 10 % 10, level % 10);
    let mut found = json!({"name": INSTALLATION, "platform": "unix", "version": version});
    if wishes.attributes.is_some() {
        caller.demand_oversight()?;
    }
    let extended = json!({
        "description": concat!("Quaymaster ", env!("CARGO_PKG_VERSION")),
        "hostName": facts.host_name,
        "installationPath": facts.installation.to_string_lossy(),
        "dataPath": facts.data_dir.to_string_lossy(),
        "operatingSystem": "Linux",
        "maximumCommandLevel": level,
        "primary": true,
    });
    add(&mut found, "extended", extended, wishes.attributes.as_deref())?;
    Ok(Json(json!({"installation": [found]})))
}

pub(super) async fn installation(
    caller: Caller,
    Path(name): Path<String>,
    wishes: Query<Wishes>,
) -> Result<Json<Value>> {
    if name != INSTALLATION {
        let message = format_args!("No installation is named {name:?}.");
        return Err(Error::new(
            StatusCode::NOT_FOUND,
            "MQWB0004E",
            message,
            format_args!("Use {INSTALLATION}."),
        ));
    }
    installations(caller, wishes).await
}

/// Adds to `object` what `wishes` select of a group.
fn add(object: &mut Value, name: &str, group: Value, wishes: Option<&str>) -> Result<()> {
    let Some(wishes) = wishes else { return Ok(()) };
    let (Value::Object(all), mut chosen) = (group, Map::new()) else {
        unreachable!("a group is an object")
    };
    for wish in wishes.split(',').map(str::trim) {
        let key = wish.strip_prefix(name).and_then(|rest| rest.strip_prefix('.'));
        match key.and_then(|key| all.get_key_value(key)) {
            Some((key, value)) => _ = chosen.insert(key.clone(), value.clone()),
            None if wish == "*" || wish == name || key == Some("*") => chosen.extend(all.clone()),
            None => {
                let known =
                    Vec::from_iter(all.keys().map(|key| format!("{name}.{key}"))).join(", ");
                return Err(Error::bad(format_args!("{wish:?} is none of *, {name}, {known}")));
            }
        }
    }
    object[name] = chosen.into();
    Ok(())
}
