//! Issuers' keys from a JWKS endpoint (RFC 7517).

use std::{sync::Arc, time::Duration};

use base64ct::{Base64UrlUnpadded, Encoding};
use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Limited};
use hyper::{Request, StatusCode, Uri, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use openssl::{
    bn::BigNum,
    ec::{EcGroup, EcKey},
    nid::Nid,
    pkey::{PKey, Public},
    rsa::Rsa,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::signature::{self, Key};
use crate::{
    Refused,
    gate::Gate,
    network::{Dialer, Problem, Protection},
};

const PATIENCE: Duration = Duration::from_secs(5);
/// How long a key is trusted without the endpoint's word.
const LIFETIME: Duration = Duration::from_secs(15 * 60);
/// The least time between two requests, whatever tokens arrive.
const PAUSE: Duration = Duration::from_secs(10);
const BODY_BYTES_MAX: usize = 1 << 20;

pub(super) struct Listed {
    pub(super) id: Option<String>,
    /// The only algorithm that it may be used with.
    pub(super) algorithm: Option<String>,
    pub(super) key: Key,
}

type Keys = Arc<Vec<Listed>>;

pub(super) struct Endpoint {
    address: String,
    gate: Gate,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    good: Option<(Instant, Keys)>,
    latest: Option<(Instant, Result<Keys, Refused>)>,
}

impl Endpoint {
    pub(super) fn new(address: String) -> Self {
        Self { address, gate: Gate::new("The JWKS endpoint", 1), state: Mutex::default() }
    }

    /// The keys, which are fetched again if they are old or if none has this id.
    pub(super) async fn keys(&self, dialer: &Dialer, id: Option<&str>) -> Result<Keys, Refused> {
        if let Some(known) = self.recall(id) {
            return known;
        }
        let _turn = self.gate.enter().await?;
        if let Some(known) = self.recall(id) {
            return known;
        }
        let late = |_| Err(format!("no answer in {} seconds", PATIENCE.as_secs()).into());
        let fetched = timeout(PATIENCE, fetch(dialer, &self.address)).await.unwrap_or_else(late);
        let outcome = fetched.map(Arc::new).map_err(|problem| {
            Refused::new(
                format!("The keys at {} cannot be fetched: {problem}.", self.address),
                "Check the server and the JWKS stanza of qm.ini. HTTPSKeyStore in the SSL stanza \
                 names the certificates to trust.",
            )
        });
        let (mut state, now) = (self.state.lock(), Instant::now());
        if let Ok(keys) = &outcome {
            state.good = Some((now, keys.clone()));
        }
        state.latest = Some((now, outcome.clone()));
        outcome
    }

    pub(super) fn forget(&self) {
        *self.state.lock() = State::default();
    }

    fn recall(&self, id: Option<&str>) -> Option<Result<Keys, Refused>> {
        let state = self.state.lock();
        if let Some((time, keys)) = &state.good
            && time.elapsed() < LIFETIME
            && (id.is_none() || keys.iter().any(|key| key.id.as_deref() == id))
        {
            return Some(Ok(keys.clone()));
        }
        let (time, outcome) = state.latest.as_ref()?;
        (time.elapsed() < PAUSE).then(|| outcome.clone())
    }
}

/// An endpoint's address, which must be HTTPS.
pub(super) fn parse_address(address: &str) -> Result<Uri, Problem> {
    let is_fit = |uri: &Uri| {
        uri.scheme_str() == Some("https")
            && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
    };
    Ok(address.parse().ok().filter(is_fit).ok_or("it must be https://HOST[:PORT]/PATH")?)
}

async fn fetch(dialer: &Dialer, address: &str) -> Result<Vec<Listed>, Problem> {
    let uri = parse_address(address)?;
    let authority = uri.authority().ok_or("it has no host")?;
    let (host, port) = (authority.host().trim_matches(['[', ']']), uri.port_u16().unwrap_or(443));
    let stream = dialer.connect(host, port, Protection::Server).await?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    let request = Request::get(uri.path_and_query().map_or("/", |path| path.as_str()))
        .header(header::HOST, authority.as_str())
        .header(header::ACCEPT, "application/json")
        .header(header::USER_AGENT, "quaymaster")
        .body(Empty::<Bytes>::new())?;
    let exchange = async {
        let response = sender.send_request(request).await?;
        if response.status() != StatusCode::OK {
            return Err(format!("it answered {}", response.status()).into());
        }
        parse(&Limited::new(response.into_body(), BODY_BYTES_MAX).collect().await?.to_bytes())
    };
    tokio::pin!(exchange);
    tokio::select! {
        keys = &mut exchange => keys,
        // The answer may be whole even so.
        _ = connection => exchange.await,
    }
}

/// Keys of other sorts and for other uses are passed over, as the RFC asks.
fn parse(body: &[u8]) -> Result<Vec<Listed>, Problem> {
    let set: Value = serde_json::from_slice(body).map_err(|_| "its answer is not JSON")?;
    let listed = |entry: &Value| {
        let text = |name| entry[name].as_str().map(str::to_owned);
        let key = public_key(entry).filter(signature::is_fit)?;
        let signs = text("use").is_none_or(|purpose| purpose == "sig");
        signs.then(|| Listed { id: text("kid"), algorithm: text("alg"), key: Key::Public(key) })
    };
    let keys: Vec<_> = set["keys"].as_array().into_iter().flatten().filter_map(listed).collect();
    if keys.is_empty() {
        return Err("it lists no EC key for signatures, and no RSA key of 2048 bits or more".into());
    }
    Ok(keys)
}

fn public_key(entry: &Value) -> Option<PKey<Public>> {
    let number = |name: &str| {
        let digits = entry[name].as_str()?.trim_end_matches('=');
        BigNum::from_slice(&Base64UrlUnpadded::decode_vec(digits).ok()?).ok()
    };
    let curve = match (entry["kty"].as_str()?, entry["crv"].as_str()) {
        ("RSA", _) => {
            let key = Rsa::from_public_components(number("n")?, number("e")?).ok()?;
            return PKey::from_rsa(key).ok();
        }
        ("EC", Some("P-256")) => Nid::X9_62_PRIME256V1,
        ("EC", Some("P-384")) => Nid::SECP384R1,
        ("EC", Some("P-521")) => Nid::SECP521R1,
        _ => return None,
    };
    let (group, x, y) = (EcGroup::from_curve_name(curve).ok()?, number("x")?, number("y")?);
    PKey::from_ec_key(EcKey::from_public_key_affine_coordinates(&group, &x, &y).ok()?).ok()
}
