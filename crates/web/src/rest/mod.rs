//! IBM's REST API. `data/openapi.yaml` describes it.

mod descriptor;
mod gateway;
mod login;
pub(crate) mod messaging;
mod mqsc;
mod queue_manager;

use std::sync::Arc;

use axum::{
    Extension, Router,
    http::header::CONTENT_TYPE,
    middleware::from_fn,
    routing::{get, post},
};

use crate::{
    App,
    access::{Purpose, limit_stranger},
};

const DESCRIPTION: &str = include_str!("../../data/openapi.yaml");

/// That of the path that a request came by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) u8);

pub(crate) fn routes() -> Router<Arc<App>> {
    let describe = async || ([(CONTENT_TYPE, "text/plain; charset=utf-8")], DESCRIPTION);
    (1..=3).fold(Router::new().route("/ibmmq/rest/openapi.yaml", get(describe)), |all, number| {
        let routes = Router::new()
            .route(
                "/login",
                post(login::begin)
                    .layer(from_fn(limit_stranger))
                    .get(login::show)
                    .delete(login::end),
            )
            .route("/admin/installation", get(queue_manager::installations))
            .route("/admin/installation/{name}", get(queue_manager::installation))
            .route("/admin/qmgr", get(queue_manager::all))
            .route("/admin/qmgr/{qmgr}", get(queue_manager::one))
            .route("/admin/action/qmgr/{qmgr}/mqsc", post(mqsc::run))
            .nest("/messaging/qmgr/{qmgr}", messaging::routes())
            .layer(Extension(Purpose::Messaging))
            .layer(Extension(Version(number)));
        all.nest(&format!("/ibmmq/rest/v{number}"), routes)
    })
}
