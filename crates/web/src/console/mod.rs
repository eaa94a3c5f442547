//! The console: its files, and what it needs beyond the REST API.
//!
//! Its source is in `console/`, at the top of the repository. What that builds is kept in
//! `assets/`, so that the program builds without Node.js.

mod assets;
mod messages;
mod overview;
mod runners;

use std::sync::Arc;

use admin::mqsc::{self, Completion};
use axum::{
    Extension, Json, Router,
    extract::State,
    http::StatusCode,
    middleware::from_fn,
    response::{IntoResponse, Redirect},
    routing::{get, post},
};
use engine::Principal;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    App,
    access::{Caller, Purpose, cookie_header, limit_stranger},
    error::{Body, Error, Query, Result},
    rest::{Version, messaging},
};

pub(crate) const ROOT: &str = "/ibmmq/console/";

#[derive(Deserialize)]
struct Link {
    link: String,
}

#[derive(Deserialize)]
struct Line {
    line: String,
}

pub(crate) fn routes() -> Router<Arc<App>> {
    // An administrator puts and gets here without the role MQWebUser.
    let messaging =
        messaging::routes().layer(Extension(Purpose::Change)).layer(Extension(Version(3)));
    let api = Router::new()
        .route("/link", post(follow_link).layer(from_fn(limit_stranger)))
        .route("/session", get(session))
        .route("/schema", get(async |_: Caller| Json(admin::json::schema())))
        .route("/completions", get(complete))
        .route("/help", get(async |_: Caller, Query(Line { line })| mqsc::help(&line)))
        .route("/overview", get(overview::show))
        .route("/refusals", get(overview::refusals))
        .route("/queues/{queue}/messages", get(messages::page))
        .route("/queues/{queue}/messages/{token}", get(messages::download))
        .route("/queues/{queue}/letters", post(messages::settle))
        .route("/runners", get(runners::list))
        .route("/runners/{queue}", post(runners::command))
        .nest("/messaging/{qmgr}", messaging);
    let to_root = get(async || Redirect::temporary(ROOT));
    Router::new()
        .route("/", to_root.clone())
        .route(ROOT.trim_end_matches('/'), to_root)
        .route(ROOT, get(assets::index))
        .route(&format!("{ROOT}{{*path}}"), get(assets::file))
        .nest(&format!("{ROOT}api"), api)
}

async fn follow_link(
    State(app): State<Arc<App>>,
    Body(Link { link }): Body<Link>,
) -> Result<impl IntoResponse> {
    if !app.sessions.spend_link(&link) {
        let (message, action) = (
            "The link has been used, or is too old.",
            "Log in with a password, or start dev again.",
        );
        return Err(Error::new(StatusCode::UNAUTHORIZED, "MQWB0112E", message, action));
    }
    let token = app.sessions.begin(Principal::administrator(), None);
    Ok((StatusCode::NO_CONTENT, cookie_header(&app, Some(&token))))
}

async fn session(caller: Caller) -> Json<Value> {
    Json(json!({
        "user": caller.principal.user,
        "roles": caller.roles.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "queueManager": caller.app.portal.name(),
        "version": env!("CARGO_PKG_VERSION"),
    }))
}

/// What may stand in place of a line's last word: some words, or the name of an object of a type.
async fn complete(_: Caller, Query(Line { line }): Query<Line>) -> Json<Value> {
    let (start, completion) = mqsc::complete(&line);
    Json(match completion {
        Completion::Words(words) => json!({"before": line[..start], "words": words}),
        Completion::Name(namespace) => {
            json!({"before": line[..start], "type": admin::ObjectType::of(namespace).keyword})
        }
    })
}
