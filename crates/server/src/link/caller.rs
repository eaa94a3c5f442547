//! Who is on a socket, as far as is known.

use std::{
    fmt,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use engine::{Identity, Principal};
use login::Proof;
use mqi::consts::*;
use objects::Object;
use tokio::time::Instant;
use wire::{Connect, Credentials, UserId};

use super::instances::Instance;
use crate::security::{Admitted, Attempt, Offer, Stranger, Visitor, tls::Secured};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Peer {
    Tcp(SocketAddr),
    Local { user: u32, owner: bool },
}

pub(crate) struct Caller {
    pub(super) peer: Peer,
    /// The channel that a TCP caller asked for.
    pub(super) channel_name: Option<String>,
    /// Its definition, once the caller has been let on to it.
    pub(super) channel: Option<Arc<Object>>,

    pub(super) tls: Option<Secured>,
    /// When its time to connect began.
    pub(super) awaited_since: Instant,
    pub(super) passwords_readable: bool,
    pub(super) process_and_thread: (i32, i32),
    /// What commands see of it, while it is using a channel.
    pub(super) instance: Option<Arc<Instance>>,
    /// Held until it has connected.
    pub(super) stranger: Option<Stranger>,
    claim: UserId,
    /// Whom it runs as, if the web server has logged it in.
    guest: Option<Box<Identity>>,
}

impl Peer {
    pub(crate) fn address(self) -> Option<IpAddr> {
        if let Self::Tcp(address) = self { Some(address.ip()) } else { None }
    }
}

impl Caller {
    pub(crate) fn new(peer: Peer) -> Self {
        Self {
            peer,
            channel_name: None,
            channel: None,

            tls: None,
            awaited_since: Instant::now(),
            passwords_readable: false,
            process_and_thread: (0, 0),
            instance: None,
            stranger: None,
            claim: UserId::default(),
            guest: None,
        }
    }

    pub(crate) fn guest(identity: Identity) -> Self {
        let peer = Peer::Local { user: rustix::process::geteuid().as_raw(), owner: true };
        Self { guest: Some(Box::new(identity)), ..Self::new(peer) }
    }

    pub(super) fn claim(&mut self, claim: UserId) {
        self.claim = claim;
    }

    /// The owner of the data needs no login. It could read the files, so nothing would keep it out.
    pub(crate) fn as_owner(&self) -> Option<Admitted> {
        let admitted =
            || Admitted { principal: Principal::administrator(), grounds: "as the owner".into() };
        self.is_owner().then(admitted)
    }

    pub(super) fn is_owner(&self) -> bool {
        matches!(self.peer, Peer::Local { owner: true, .. })
    }

    /// What a login needs to know, and how to name the caller if it is refused.
    pub(crate) fn attempt(&self, credentials: Option<Credentials>) -> (Attempt, Visitor) {
        let latin_1 = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect::<String>();
        let claimed = self.claimed_user();
        let proof = match credentials {
            Some(given) if given.authentication_type == MQCSP_AUTH_ID_TOKEN => {
                Some(Proof::Token(latin_1(&given.token.0).into()))
            }
            Some(given) if !given.password.0.is_empty() => Some(Proof::Password {
                user: latin_1(&given.user),
                password: latin_1(&given.password.0).into(),
            }),
            // A Java client in its compatibility mode sends the password with its claim.
            _ => (!self.claim.password.0.is_blank()).then(|| Proof::Password {
                user: claimed.clone(),
                password: latin_1(self.claim.password.0.normalized().0.trim_ascii_end()).into(),
            }),
        };
        let with = match &proof {
            Some(Proof::Password { user, .. }) => format!(", with a password for {user:?}"),
            Some(Proof::Token(_)) => ", with a token".to_owned(),
            None => String::new(),
        };
        let offer = match proof {
            Some(proof) if self.passwords_readable => Offer::Readable(proof),
            Some(_) => Offer::Scrambled,
            None => Offer::Nothing,
        };
        let description = format!("{}, claiming to be {claimed:?}{with}", self.place());
        let (channel, certificate) =
            (self.channel.clone(), self.tls.as_ref().and_then(Secured::certificate));
        (
            Attempt { peer: self.peer, channel, claimed, offer, certificate },
            Visitor { description, ..self.visitor() },
        )
    }

    pub(crate) fn identity(
        &self,
        connect: &Connect,
        Admitted { principal, grounds }: Admitted,
    ) -> Identity {
        let (place, claimed, user) = (self.place(), self.claimed_user(), &principal.user);
        if let Some(guest) = &self.guest {
            return Identity::clone(guest);
        }
        Identity {
            standing: format!("{place}, claiming to be {claimed:?}, running as {user:?} {grounds}"),
            administrator: matches!(self.peer, Peer::Local { .. }) && principal.is_privileged(),
            principal,
            application: connect.application_name.normalized(),
            application_type: connect.application_type,
            accounting_token: connect.accounting_token,
            process_and_thread: self.process_and_thread,
            options: connect.options,
            ..self.visitor().identity
        }
    }

    /// An MQCONN has succeeded.
    pub(crate) fn note_connection(&mut self, user: String, connect: &Connect) {
        self.stranger = None;
        if let Some(instance) = &self.instance {
            let mut status = instance.status.lock();
            (status.user, status.application) =
                (user, connect.application_name.text().into_owned());
        }
    }

    pub(crate) fn visitor(&self) -> Visitor {
        let identity = Identity {
            principal: Principal { user: self.claimed_user(), groups: Vec::new() },
            channel: self.channel_name.clone().unwrap_or_default(),
            address: self.peer.address().map(|address| address.to_string()).unwrap_or_default(),
            ..Identity::default()
        };
        Visitor { identity, description: self.place() }
    }

    /// Where it is, with no port, so that it reads the same each time that it tries.
    pub(crate) fn place(&self) -> String {
        match self.peer {
            Peer::Tcp(address) => format!("{}{}", address.ip(), self.on_channel()),
            Peer::Local { .. } => self.to_string(),
        }
    }

    fn on_channel(&self) -> String {
        self.channel_name
            .as_ref()
            .map(|channel| format!(" on channel {channel:?}"))
            .unwrap_or_default()
    }

    fn claimed_user(&self) -> String {
        let long =
            self.claim.long.as_ref().map(|(user, _)| user.text()).filter(|user| !user.is_empty());
        long.unwrap_or(self.claim.user.text()).into_owned()
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.peer {
            Peer::Tcp(address) => write!(formatter, "{address}{}", self.on_channel()),
            _ if let Some(guest) = &self.guest => formatter.write_str(&guest.standing),
            Peer::Local { user, .. } => write!(formatter, "local user {user}"),
        }
    }
}
