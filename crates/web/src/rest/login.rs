//! `/login`.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use login::{Proof, Zeroizing};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    App,
    access::{Caller, cookie, cookie_header, prove},
    error::{Body, Error, Result},
    listening::Visitor,
};

#[derive(Deserialize)]
pub(super) struct Login {
    username: String,
    password: String,
}

pub(super) async fn begin(
    State(app): State<Arc<App>>,
    Extension(Visitor { address, .. }): Extension<Visitor>,
    login: Result<Body<Login>>,
) -> Result<impl IntoResponse> {
    // The parser's own words could quote the password.
    let form = "it must be application/json, with the strings username and password";
    let Body(Login { username, password }) = login.map_err(|_| Error::bad(form))?;
    let password = Zeroizing::new(password);
    let proof = Proof::Password { user: username.clone(), password: password.clone() };
    let caller = Caller::new(&app, address, prove(&app, address, proof).await?, "form")?;
    let token = app.sessions.begin(caller.principal, Some((username, password)));
    Ok((StatusCode::NO_CONTENT, cookie_header(&app, Some(&token))))
}

pub(super) async fn show(caller: Caller) -> Json<Value> {
    let roles: Vec<_> = caller.roles.iter().map(ToString::to_string).collect();
    let Caller { principal, mechanism, .. } = caller;
    Json(
        json!({"user": [{"name": principal.user, "role": roles, "authenticationMechanism": mechanism}]}),
    )
}

pub(super) async fn end(State(app): State<Arc<App>>, headers: HeaderMap) -> impl IntoResponse {
    app.sessions.end(cookie(&app, &headers).unwrap_or_default());
    (StatusCode::NO_CONTENT, cookie_header(&app, None))
}
