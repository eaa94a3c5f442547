//! The REST API and the console on HTTPS, and the metrics on plain HTTP.
//!
//! It runs on a thread of its own, and reaches the queue manager through a [`Portal`]. A request's
//! [role](access) decides whom it runs as; from there on it is checked as any application is.

mod access;
mod certificate;
mod console;
mod error;
mod listening;
mod metrics;
mod rest;

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
};

pub use access::{Holders, Roles};
use axum::{Router, middleware};
pub use certificate::Certificates;
use server::Portal;
use tokio::{runtime, sync::oneshot};

use self::{access::Sessions, certificate::Keys};

/// IBM's port for HTTPS.
pub const WEB_PORT: u16 = 9443;
/// That of its exporter of metrics.
pub const METRICS_PORT: u16 = 9157;

/// For commands, the reading of key stores, and long answers.
const BLOCKING_THREADS_MAX: usize = 4;

/// What the `Web` stanza of `qm.ini` says.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Who may do what.
    pub roles: Roles,
    /// Its own, and those that it trusts.
    pub certificates: Certificates,
}

/// The running servers. Dropping this closes their ports and ends their requests.
pub struct Web {
    app: Arc<App>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// What every request can reach.
struct App {
    portal: Portal,
    roles: Roles,
    keys: Keys,
    sessions: Sessions,
    /// That of HTTPS. A browser sends one host's cookies to all its ports, so on any but the
    /// usual port ours is named for it.
    port: u16,
}

impl Web {
    /// Serves those of the two ports that are given. The error says what is wrong and what to do.
    pub fn start(
        portal: &Portal,
        settings: Settings,
        https: Option<TcpListener>,
        metrics: Option<TcpListener>,
    ) -> Result<Self, String> {
        let address = https.as_ref().and_then(|it| it.local_addr().ok());
        let app = Arc::new(App {
            portal: portal.clone(),
            roles: settings.roles,
            keys: Keys::open(portal, settings.certificates, address)?,
            sessions: Sessions::default(),
            port: address.map_or(0, |address| address.port()),
        });
        let running = spawn(&app, https, metrics);
        let running = running.map_err(|error| format!("the web server cannot start: {error}"))?;
        Ok(Self { app, running: Some(running) })
    }

    /// The address of the console, with a secret that logs one browser in as an administrator
    /// within the next few minutes.
    pub fn login_link(&self, address: SocketAddr) -> String {
        format!("{}#login={}", console_url(address), self.app.sessions.new_link())
    }
}

/// Where a browser on this machine finds the console.
pub fn console_url(address: SocketAddr) -> String {
    match address.ip().is_unspecified() {
        true => format!("https://localhost:{}{}", address.port(), console::ROOT),
        false => format!("https://{address}{}", console::ROOT),
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn spawn(
    app: &Arc<App>,
    https: Option<TcpListener>,
    metrics: Option<TcpListener>,
) -> io::Result<(oneshot::Sender<()>, JoinHandle<()>)> {
    let mut builder = runtime::Builder::new_current_thread();
    builder.enable_all().max_blocking_threads(BLOCKING_THREADS_MAX).thread_name("web reader");
    let runtime = builder.build()?;
    let entered = runtime.enter();
    if let Some(socket) = https {
        let routes = (Router::new().merge(rest::routes()).merge(console::routes()))
            .fallback(error::no_such_resource)
            .method_not_allowed_fallback(error::no_such_method)
            .layer(middleware::from_fn(access::guard));
        listening::serve(app, socket, routes.with_state(Arc::clone(app)), true)?;
    }
    if let Some(socket) = metrics {
        listening::serve(app, socket, metrics::routes().with_state(Arc::clone(app)), false)?;
    }
    drop(entered);
    let (stop, stopped) = oneshot::channel::<()>();
    let thread = thread::Builder::new().name("web".into()).spawn(move || {
        _ = runtime.block_on(stopped);
        runtime.shutdown_background();
    })?;
    Ok((stop, thread))
}

/// Runs work that blocks, or is long, away from the sockets.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("a panic ends the process")
}
