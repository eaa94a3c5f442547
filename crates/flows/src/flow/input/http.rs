//! Takes a flow's messages from HTTP requests, and answers each once its work is committed.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use hyper::{Method, StatusCode};
use mqi::{MESSAGE_BYTES_MAX, Reason};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::{
    file::Table,
    flow::{
        fault::Fault,
        instance::{Instance, RETRY_PAUSE},
        passage::Passage,
    },
    http::{
        BODY_BYTES_DEFAULT, Credentials, Door, Exchange, Response, Route, read_address, refusal,
    },
    runner::{Job, Stop},
};

/// How long a path stands, and its requests wait, for the flow's next run.
const HANDOVER: Duration = Duration::from_secs(1);
/// Between two of these, an idle instance looks after its connections.
const WAIT: Duration = Duration::from_secs(5);

pub(super) fn read(from: Table<'_>) -> Option<Door> {
    let (http, credentials) = (from.get("http"), Credentials::read(from));
    let usual = if credentials.is_some() { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
    let path =
        from.get("path").parse(|path| match path.parse::<hyper::http::uri::PathAndQuery>() {
            Ok(parsed) if path.starts_with('/') && parsed.path() == path => Ok(path.to_owned()),
            _ => Err("give a path such as /orders, with no query"),
        });
    let method = from.get("method").parse(|name| name.to_ascii_uppercase().parse::<Method>());
    let alias = from.get("key_store_password_alias").alias();
    let door = Door {
        path: path.unwrap_or_else(|| "/".into()),
        method: method.unwrap_or(Method::POST),
        body_bytes_max: from
            .get("maximum_size")
            .integer(0..=MESSAGE_BYTES_MAX)
            .unwrap_or(BODY_BYTES_DEFAULT),
        key_store: from.get("key_store").path().map(|path| (path, alias)),
        credentials,
        address: read_address(http, usual)?,
    };
    match (&door.credentials, &door.key_store) {
        _ if door.address.ip().is_loopback() => {}
        (None, _) => http.warning(
            "admits anyone who can reach it. Give token_alias, or user and password_alias",
        ),
        (Some(_), None) => {
            http.warning("takes passwords from the network in clear. Give a key_store")
        }
        (Some(_), Some(_)) => {}
    }
    from.claim(format!("the path {} on port {}", door.path, door.address.port()));
    Some(door)
}

pub(in crate::flow) async fn serve(door: &Door, instances: Vec<Instance>, job: &Job) {
    let route = loop {
        let proof = door.credentials.as_ref().map(|it| it.proof(&job.services.passwords));
        let opened = match proof.transpose() {
            Ok(_) => job.services.listeners.open(door, job).await,
            Err(cause) => Err(cause),
        };
        match opened {
            Ok(route) => break route,
            Err(cause) => job.waiting(cause),
        }
        if job.pause(RETRY_PAUSE).await.is_none() {
            return;
        }
    };
    job.running();
    let scheme = if door.key_store.is_some() { "https" } else { "http" };
    job.log.info(format_args!("listening on {scheme}://{}{}", route.address, door.path));
    let answer = |instance| answer_all(instance, Arc::clone(&route));
    JoinSet::from_iter(instances.into_iter().map(answer)).join_all().await;
    if job.stop() == Some(Stop::ToRestart) {
        let job = job.clone();
        tokio::spawn(async move {
            job.superseded().await;
            sleep(HANDOVER).await;
            drop(route);
        });
    }
}

async fn answer_all(mut instance: Instance, route: Arc<Route>) {
    let job = instance.job.clone();
    while !job.is_stopping() {
        instance.unit.shed_unusable().await;
        // What a global unit of work left in doubt holds locks, so it does not wait for a request.
        let obstacle = instance.unit.settle_now().await.err();
        obstacle.as_ref().map_or_else(|| job.running(), |fault| job.waiting(fault));
        let next = async { route.exchanges.lock().await.recv().await };
        let wait = if obstacle.is_some() { RETRY_PAUSE } else { WAIT };
        let Some(Ok(Some(Exchange { request, answer }))) =
            job.unless_stopped(timeout(wait, next)).await
        else {
            continue;
        };
        if answer.is_closed() {
            continue;
        }
        let (head, body) = request.into_parts();
        let mut passage = Passage::blank();
        passage.set_http_body(&head.headers, body);
        passage.request = Some(head);
        instance.unit.shed_unusable().await;
        let outcome = match instance.unit.settle_now().await {
            Ok(()) => instance.process(&mut passage).await,
            Err(fault) => Err(fault),
        };
        _ = answer.send(match outcome {
            Ok(()) => {
                passage.response.unwrap_or_else(|| refusal(StatusCode::ACCEPTED, "Accepted."))
            }
            Err(fault) => {
                job.log.error(format_args!("a request failed: {fault}"));
                apology(&fault)
            }
        });
    }
    instance.unit.close().await;
}

/// The cause is for the log, since it names hosts, queues and statements.
fn apology(fault: &Fault) -> Response {
    if fault.outage.is_some() || fault.is_rollback() {
        refusal(StatusCode::SERVICE_UNAVAILABLE, "Something that the flow needs is unavailable.")
    } else if fault.reason == Some(Reason::NO_MSG_AVAILABLE) {
        refusal(StatusCode::GATEWAY_TIMEOUT, "No reply came in time.")
    } else {
        refusal(StatusCode::INTERNAL_SERVER_ERROR, "The flow failed. Its log has the cause.")
    }
}
