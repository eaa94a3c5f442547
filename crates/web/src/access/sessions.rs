//! Logins that a cookie stands for, and the links that `dev` prints. Both end with the process.

use std::{
    collections::HashMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use axum::http::{
    HeaderMap, HeaderName, StatusCode,
    header::{COOKIE, SET_COOKIE},
};
use engine::Principal;
use login::{Proof, Zeroizing};
use parking_lot::Mutex;

use crate::{
    App,
    error::{Error, Result},
};

/// An open console keeps its session alive, but not for ever.
const IDLE_MAX: Duration = Duration::from_secs(2 * 3600);
const AGE_MAX: Duration = Duration::from_secs(24 * 3600);
/// A session's password is checked again this often, so that it ends when that is changed or the
/// user is removed, and so that it has the user's present groups.
const RECHECK: Duration = Duration::from_secs(5);
const LINK_AGE_MAX: Duration = Duration::from_secs(300);
/// With more, the user's own least recently used session ends.
const SESSIONS_OF_ONE_USER_MAX: usize = 256;

#[derive(Default)]
pub(crate) struct Sessions {
    by_token: Mutex<HashMap<String, Session>>,
    links: Mutex<HashMap<String, Instant>>,
}

struct Session {
    principal: Principal,
    /// The user as it was typed, and the password. A session from a link has none.
    login: Option<(String, Zeroizing<String>)>,
    began: Instant,
    used: Instant,
    checked: Instant,
}

impl Sessions {
    /// Returns the token for the cookie.
    pub(crate) fn begin(
        &self,
        principal: Principal,
        login: Option<(String, Zeroizing<String>)>,
    ) -> String {
        let (mut all, token, now) = (self.by_token.lock(), secret(), Instant::now());
        all.retain(|_, session| session.is_alive());
        let own = || all.iter().filter(|(_, session)| session.principal.user == principal.user);
        if own().count() >= SESSIONS_OF_ONE_USER_MAX {
            let oldest =
                own().min_by_key(|(_, session)| session.used).map(|(token, _)| token.clone());
            all.remove(&oldest.unwrap_or_default());
        }
        all.insert(
            token.clone(),
            Session { principal, login, began: now, used: now, checked: now },
        );
        token
    }

    pub(crate) fn end(&self, token: &str) {
        self.by_token.lock().remove(token);
    }

    pub(super) async fn resume(app: &App, address: IpAddr, token: &str) -> Result<Principal> {
        let sessions = &app.sessions;
        let (user, password) = {
            let mut all = sessions.by_token.lock();
            let session =
                all.get_mut(token).filter(|session| session.is_alive()).ok_or_else(ended)?;
            session.used = Instant::now();
            match &session.login {
                Some(login) if session.checked.elapsed() >= RECHECK => login.clone(),
                _ => return Ok(session.principal.clone()),
            }
        };
        let proved = super::prove(app, address, Proof::Password { user, password }).await;
        let principal = proved.inspect_err(|_| sessions.end(token)).map_err(|_| ended())?;
        if let Some(session) = sessions.by_token.lock().get_mut(token) {
            (session.principal, session.checked) = (principal.clone(), Instant::now());
        }
        Ok(principal)
    }

    pub(crate) fn new_link(&self) -> String {
        let link = secret();
        self.links.lock().insert(link.clone(), Instant::now());
        link
    }

    /// Whether the link is good. It is not, afterwards.
    pub(crate) fn spend_link(&self, link: &str) -> bool {
        self.links.lock().remove(link).is_some_and(|made| made.elapsed() < LINK_AGE_MAX)
    }
}

impl Session {
    fn is_alive(&self) -> bool {
        self.used.elapsed() < IDLE_MAX && self.began.elapsed() < AGE_MAX
    }
}

/// The session's token. Some clients keep only the value, and send it under IBM's plain name.
pub(crate) fn cookie<'a>(app: &App, headers: &'a HeaderMap) -> Option<&'a str> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let pairs: Vec<_> =
        lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('=')).collect();
    let named =
        |wanted: &str| pairs.iter().find(|(name, _)| *name == wanted).map(|(_, token)| *token);
    named(&cookie_name(app)).or_else(|| named(COOKIE_NAME))
}

const COOKIE_NAME: &str = "LtpaToken2";

fn cookie_name(app: &App) -> String {
    if app.port == crate::WEB_PORT {
        COOKIE_NAME.to_owned()
    } else {
        format!("{COOKIE_NAME}_{}", app.port)
    }
}

/// Sets the cookie, or with no token removes it.
pub(crate) fn cookie_header(app: &App, token: Option<&str>) -> [(HeaderName, String); 1] {
    let (token, life) = token.map_or(("", "; Max-Age=0"), |token| (token, ""));
    [(
        SET_COOKIE,
        format!("{}={token}; Path=/; Secure; HttpOnly; SameSite=Strict{life}", cookie_name(app)),
    )]
}

fn ended() -> Error {
    Error::new(StatusCode::UNAUTHORIZED, "MQWB0112E", "The session has ended.", "Log in again.")
}

fn secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("Linux gives random bytes once it has booted");
    hex::encode(bytes)
}
