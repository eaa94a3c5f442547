//! The console's files, which are part of the program and need no login.

use axum::{
    http::{
        Uri,
        header::{CACHE_CONTROL, CONTENT_TYPE},
    },
    response::IntoResponse,
};

use crate::error::{Path, Result, no_such_resource};

#[derive(rust_embed::Embed)]
#[folder = "assets"]
struct Assets;

pub(super) async fn index(uri: Uri) -> Result {
    file(uri, Path("index.html".into())).await
}

pub(super) async fn file(uri: Uri, Path(path): Path<String>) -> Result {
    let Some(file) = Assets::get(&path) else { return Err(no_such_resource(uri).await) };
    let headers = [(CONTENT_TYPE, file.metadata.mimetype()), (CACHE_CONTROL, "no-cache")];
    Ok((headers, file.data.clone()).into_response())
}
