//! Who a request is from, and whom it runs as.

mod guard;
mod roles;
mod sessions;

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION, request::Parts},
};
use base64ct::{Base64, Encoding};
use engine::{ADMINISTRATOR, Identity, Principal};
use login::{Proof, Zeroizing};
use mqi::{Chars, consts::MQAT_UNIX};

pub use self::roles::{Holders, Roles};
pub(crate) use self::{
    guard::{guard, limit_stranger},
    roles::Role,
    sessions::{Sessions, cookie, cookie_header},
};
use crate::{
    App,
    error::{Error, Result},
    listening::Visitor,
};

/// A user who has proved itself, and has a role. A handler that takes one serves nobody else.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) app: Arc<App>,
    pub(crate) principal: Principal,
    pub(crate) roles: Vec<Role>,
    /// How it proved itself, in the words of `GET /login`.
    pub(crate) mechanism: &'static str,
    address: IpAddr,
}

/// What a request wants to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Display, or browse in the console.
    Look,
    /// Any other command, or a put in the console.
    Change,
    /// The messaging API.
    Messaging,
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let visitor = parts.extensions.get::<Visitor>().expect("every socket has one");
        let (headers, address) = (&parts.headers, visitor.address);
        // A browser would open a dialogue, and then send that password with every request.
        let challenge = |error: Error| error.challenging(!headers.contains_key("sec-fetch-mode"));
        let (principal, mechanism) =
            if let Some(proof) = authorization(headers).map_err(challenge)? {
                (prove(app, address, proof).await.map_err(challenge)?, "basic")
            } else if let Some(token) = cookie(app, headers) {
                (Sessions::resume(app, address, token).await?, "form")
            } else if let Some(user) = &visitor.certified_user {
                let found = app.portal.look_up(who(address, user), user.clone()).await;
                (found.ok_or_else(not_proved)?, "clientCertificate")
            } else {
                return Err(challenge(Error::new(
                    StatusCode::UNAUTHORIZED,
                    "MQWB0104E",
                    "The request does not say who it is from.",
                    "Send a user and a password by HTTP Basic, or log in with POST /login.",
                )));
            };
        Self::new(app, address, principal, mechanism)
    }
}

impl Caller {
    /// It fails for a user with no role.
    pub(crate) fn new(
        app: &Arc<App>,
        address: IpAddr,
        principal: Principal,
        mechanism: &'static str,
    ) -> Result<Self> {
        let roles = app.roles.of(&principal);
        let caller = Self { app: Arc::clone(app), principal, roles, mechanism, address };
        if caller.roles.is_empty() { Err(caller.lacks(Role::User)) } else { Ok(caller) }
    }

    /// Whom it runs as for a purpose. MQWebAdmin is privileged, and MQWebAdminRO is while it only
    /// looks. MQWebUser has its own authorities.
    pub(crate) fn identity(&self, purpose: Purpose) -> Result<Identity> {
        let wanted: &[Role] = match purpose {
            Purpose::Look => &[Role::Admin, Role::Reader, Role::User],
            Purpose::Change => &[Role::Admin, Role::User],
            Purpose::Messaging => &[Role::User],
        };
        let role = wanted.iter().find(|role| self.roles.contains(role));
        let role = *role.ok_or_else(|| self.lacks(wanted[0]))?;
        let mut principal = self.principal.clone();
        principal.groups.extend((role != Role::User).then(|| ADMINISTRATOR.to_owned()));
        Ok(Identity {
            standing: format!("{} in the role {role}", who(self.address, &principal.user)),
            administrator: role != Role::User,
            principal,
            application: Chars::new("quaymaster web"),
            application_type: MQAT_UNIX,
            address: self.address.to_string(),
            process_and_thread: (std::process::id() as i32, 0),
            ..Identity::default()
        })
    }

    /// The settings for one connection.
    pub(crate) fn settings(&self, purpose: Purpose) -> Result<client::Settings> {
        Ok(self.app.portal.admit(self.identity(purpose)?)?)
    }

    pub(crate) async fn connect(&self, purpose: Purpose) -> Result<client::Connection> {
        Ok(Box::pin(self.settings(purpose)?.connect()).await?)
    }

    /// For what no authority record can allow, such as the refusals of others.
    pub(crate) fn demand_oversight(&self) -> Result<()> {
        match self.identity(Purpose::Look)?.principal.is_privileged() {
            true => Ok(()),
            false => Err(self.lacks(Role::Reader)),
        }
    }

    /// Fails unless a path names this queue manager.
    pub(crate) fn expect_here(&self, name: &str) -> Result<()> {
        let own = self.app.portal.name();
        if name == own { Ok(()) } else { Err(Error::unknown_queue_manager(name, &own)) }
    }

    fn lacks(&self, role: Role) -> Error {
        let user = &self.principal.user;
        let remedy = format!(
            "Put the user in the group {role}, or name it in {} of the Web stanza in qm.ini.",
            role.key()
        );
        let cause = format_args!("it lacks the role {role}");
        self.app.portal.refuse(who(self.address, user), cause, &remedy);
        Error::new(
            StatusCode::FORBIDDEN,
            "MQWB0113E",
            format_args!("The user {user:?} lacks the role {role}."),
            remedy,
        )
    }
}

/// The caller learns no more than that it failed. `explain` has the cause.
pub(crate) async fn prove(app: &App, address: IpAddr, proof: Proof) -> Result<Principal> {
    let who = match &proof {
        Proof::Password { user, .. } => who(address, user),
        Proof::Token(_) => format!("{address} on the web server, with a token"),
    };
    app.portal.log_in(who, proof).await.ok_or_else(not_proved)
}

fn not_proved() -> Error {
    let action = "Check the user and the password. `quaymaster explain` gives the cause.";
    Error::new(StatusCode::UNAUTHORIZED, "MQWB0105E", "The login failed.", action)
}

fn who(address: IpAddr, user: &str) -> String {
    format!("{address} on the web server, as {:?}", &user[..user.floor_char_boundary(256)])
}

fn authorization(headers: &HeaderMap) -> Result<Option<Proof>> {
    let Some(header) = headers.get(AUTHORIZATION) else { return Ok(None) };
    let read = || match header.to_str().ok()?.split_once(' ')? {
        (scheme, token) if scheme.eq_ignore_ascii_case("bearer") => {
            Some(Proof::Token(token.trim().to_owned().into()))
        }
        (scheme, encoded) if scheme.eq_ignore_ascii_case("basic") => {
            let decoded = Zeroizing::new(Base64::decode_vec(encoded.trim()).ok()?);
            let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
            Some(Proof::Password { user: user.to_owned(), password: password.to_owned().into() })
        }
        _ => None,
    };
    let action = "Send Basic with user:password in UTF-8 and Base64, or Bearer with a token.";
    let unreadable = "The Authorization header cannot be read.";
    read()
        .map(Some)
        .ok_or_else(|| Error::new(StatusCode::UNAUTHORIZED, "MQWB0104E", unreadable, action))
}
