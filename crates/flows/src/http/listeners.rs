//! The ports of flows that take requests. Flows may share a port, each with its own path.

use std::{
    collections::HashMap,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::{
    Method, Request, StatusCode,
    body::Incoming,
    header::{ALLOW, AUTHORIZATION, HeaderName, HeaderValue, ORIGIN, WWW_AUTHENTICATE},
};
use openssl::{memcmp, sha::sha256};
use parking_lot::Mutex;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    time::timeout,
};

use super::{Credentials, Response, Server, Sockets, refusal};
use crate::{passwords::Passwords, runner::Job};

/// The requests of one path that may be in memory, waiting for an instance.
const BACKLOG: usize = 64;
/// For a place among them, and again for a body to arrive.
const PATIENCE: Duration = Duration::from_secs(60);

/// Where a flow takes requests, and from whom.
#[derive(Clone, Debug)]
pub(crate) struct Door {
    pub(crate) address: SocketAddr,
    pub(crate) path: String,
    pub(crate) method: Method,
    pub(crate) credentials: Option<Credentials>,
    pub(crate) body_bytes_max: usize,
    /// With the alias of its password.
    pub(crate) key_store: Option<(PathBuf, Option<String>)>,
}

/// A request that has been admitted and read, and the way back to its sender.
pub(crate) struct Exchange {
    pub(crate) request: Request<Bytes>,
    pub(crate) answer: oneshot::Sender<Response>,
}

/// The requests for one path. The path is served, and its port open, for as long as this lives.
pub(crate) struct Route {
    pub(crate) exchanges: tokio::sync::Mutex<mpsc::Receiver<Exchange>>,
    pub(crate) address: SocketAddr,
    _port: Arc<Port>,
}

#[derive(Default)]
pub(crate) struct Listeners {
    ports: tokio::sync::Mutex<HashMap<SocketAddr, Weak<Port>>>,
    sockets: Sockets,
}

struct Port {
    address: SocketAddr,
    key_store: Option<(PathBuf, Option<String>)>,
    paths: Paths,
    _server: Server,
}

type Paths = Arc<Mutex<HashMap<String, Entrance>>>;

#[derive(Clone)]
struct Entrance {
    door: Arc<Door>,
    sender: mpsc::Sender<Exchange>,
    route: Weak<Route>,
}

impl Listeners {
    /// A route that an earlier run has left standing is taken over, with the requests that wait.
    pub(crate) async fn open(&self, door: &Door, job: &Job) -> Result<Arc<Route>, String> {
        let mut ports = self.ports.lock().await;
        let port = match ports.get(&door.address).and_then(Weak::upgrade) {
            Some(port) if port.key_store == door.key_store => port,
            Some(_) => return Err(format!("{} is open with another key_store", door.address)),
            None => self.bind(door, job).await?,
        };
        ports.insert(door.address, Arc::downgrade(&port));
        let mut paths = port.paths.lock();
        let standing =
            paths.get(&door.path).and_then(|it| Some((it.route.upgrade()?, it.sender.clone())));
        let (route, sender) = standing.unwrap_or_else(|| {
            let (sender, exchanges) = mpsc::channel(BACKLOG);
            let (exchanges, address) = (exchanges.into(), port.address);
            (Arc::new(Route { exchanges, address, _port: Arc::clone(&port) }), sender)
        });
        let entrance =
            Entrance { door: Arc::new(door.clone()), sender, route: Arc::downgrade(&route) };
        paths.insert(door.path.clone(), entrance);
        Ok(route)
    }

    /// Gives the last responses time to be sent, once every route is gone.
    pub(crate) async fn drain(&self) {
        _ = timeout(Duration::from_secs(5), self.sockets.await_none()).await;
    }

    async fn bind(&self, door: &Door, job: &Job) -> Result<Arc<Port>, String> {
        let tls = door
            .key_store
            .as_ref()
            .map(|(path, alias)| acceptor(path.clone(), alias.as_deref(), job));
        let failed = |error| format!("cannot listen on {}: {error}", door.address);
        let socket = TcpListener::bind(door.address).await.map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let (paths, passwords) = (Paths::default(), job.services.passwords.clone());
        let known = Arc::clone(&paths);
        let server =
            Server::start(socket, tls.transpose()?, self.sockets.clone(), move |request| {
                let entrance = known.lock().get(request.uri().path()).cloned();
                let passwords = passwords.clone();
                async move {
                    match entrance {
                        Some(entrance) => entrance.admit(request, &passwords).await,
                        None => refusal(StatusCode::NOT_FOUND, "No flow has this path."),
                    }
                }
            });
        Ok(Arc::new(Port { address, key_store: door.key_store.clone(), paths, _server: server }))
    }
}

fn acceptor(
    path: PathBuf,
    alias: Option<&str>,
    job: &Job,
) -> Result<(tls::Acceptor, String), String> {
    let password = alias.map(|alias| job.password(alias)).transpose()?;
    let password = password.map(|it| it.expose().to_owned()).unwrap_or_default();
    let store = tls::KeyStore::load(&tls::Source { path, password, trust: None });
    let store = store.map_err(|error| error.to_string())?;
    let labels: Vec<_> = store.labels().map(str::to_owned).collect();
    let Ok([label]) = <[_; 1]>::try_from(labels) else {
        return Err("the key_store of an HTTP input must hold just one private key".into());
    };
    let ciphers = tls::Ciphers::from_list("ANY_TLS12_OR_HIGHER").map_err(|it| it.to_string())?;
    Ok((tls::Acceptor::new(Arc::new(store), &ciphers).map_err(|it| it.to_string())?, label))
}

impl Entrance {
    async fn admit(self, request: Request<Incoming>, passwords: &Passwords) -> Response {
        if let Some(refusal) = self.objection(&request, passwords) {
            return refusal;
        }
        let unavailable =
            || refusal(StatusCode::SERVICE_UNAVAILABLE, "The flow is stopped or busy.");
        let Ok(Ok(place)) = timeout(PATIENCE, self.sender.reserve()).await else {
            return unavailable();
        };
        let (mut head, body) = request.into_parts();
        head.headers.remove(AUTHORIZATION);
        let body =
            match timeout(PATIENCE, Limited::new(body, self.door.body_bytes_max).collect()).await {
                Ok(Ok(body)) => body.to_bytes(),
                Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => {
                    let text = format!("A body may have {} bytes.", self.door.body_bytes_max);
                    return refusal(StatusCode::PAYLOAD_TOO_LARGE, &text);
                }
                _ => return refusal(StatusCode::BAD_REQUEST, "The body did not arrive whole."),
            };
        let (answer, response) = oneshot::channel();
        place.send(Exchange { request: Request::from_parts(head, body), answer });
        tokio::select! {
            biased;
            response = response => response.unwrap_or_else(|_| unavailable()),
            () = self.sender.closed() => unavailable(),
        }
    }

    fn objection(&self, request: &Request<Incoming>, passwords: &Passwords) -> Option<Response> {
        let with = |mut response: Response, name: HeaderName, value: &str| {
            response.headers_mut().extend(HeaderValue::from_str(value).map(|it| (name, it)));
            Some(response)
        };
        let header = |name: &str| request.headers().get(name).and_then(|it| it.to_str().ok());
        // Any page that a browser on this machine shows could otherwise send messages.
        if request.headers().contains_key(ORIGIN)
            || header("sec-fetch-site").is_some_and(|it| it != "none")
        {
            return Some(refusal(StatusCode::FORBIDDEN, "Requests from web pages are refused."));
        }
        if let Some(credentials) = &self.door.credentials {
            let Ok(wanted) = credentials.proof(passwords) else {
                return Some(refusal(StatusCode::SERVICE_UNAVAILABLE, "The flow has no password."));
            };
            let (scheme, proof) =
                header("authorization").and_then(|it| it.split_once(' ')).unwrap_or_default();
            let is_right = memcmp::eq(&sha256(proof.trim().as_bytes()), &sha256(wanted.as_bytes()));
            if !(is_right && scheme.eq_ignore_ascii_case(credentials.scheme())) {
                let challenge = format!("{} realm=\"flows\"", credentials.scheme());
                let response =
                    refusal(StatusCode::UNAUTHORIZED, "The credentials are missing or wrong.");
                return with(response, WWW_AUTHENTICATE, &challenge);
            }
        }
        let method = self.door.method.as_str();
        if request.method() != method {
            return with(
                refusal(StatusCode::METHOD_NOT_ALLOWED, &format!("Use {method}.")),
                ALLOW,
                method,
            );
        }
        None
    }
}
