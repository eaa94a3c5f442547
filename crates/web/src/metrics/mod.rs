//! `/metrics`, for Prometheus. The names and labels are those of IBM's `mq_prometheus` exporter.

mod page;
mod queue_manager;
mod queues;
mod replicas;
mod statuses;

use std::sync::Arc;

use axum::{
    Extension, Router,
    extract::State,
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Redirect},
    routing::get,
};
use bytes::Bytes;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};

use self::page::Page;
use crate::{App, aside};

/// The port needs no login, so a crowd of scrapers must not cost more than one does.
type Turn = Arc<Mutex<()>>;

/// A page may have many megabytes, and stays in memory until its scraper has read it.
const UNREAD_PAGES_MAX: usize = 8;

/// A page on its way, with its place among those.
struct Unread {
    text: String,
    _place: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

pub(crate) fn routes() -> Router<Arc<App>> {
    (Router::new().route("/metrics", get(scrape)))
        .route("/", get(async || Redirect::temporary("/metrics")))
        .layer(Extension(Turn::default()))
        .layer(Extension(Arc::new(Semaphore::new(UNREAD_PAGES_MAX))))
}

async fn scrape(
    State(app): State<Arc<App>>,
    Extension(turn): Extension<Turn>,
    Extension(places): Extension<Arc<Semaphore>>,
) -> impl IntoResponse {
    let place = places.acquire_owned().await.expect("it is never closed");
    let turn = turn.lock_owned().await;
    let stores = [("channels", app.portal.key_store().await), ("web", app.keys.store())];
    let text = aside(move || {
        let (readings, _turn) = (app.portal.readings(), turn);
        let mut page = Page::new(&readings.definition.name);
        queue_manager::write(&mut page, &app.portal, &readings, &stores);
        queues::write(&mut page, &app.portal, readings.now);
        statuses::write(&mut page, &app.portal);
        replicas::write(&mut page, &app.portal);
        Bytes::from_owner(Unread { text: page.finish(), _place: place })
    });
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.await)
}
