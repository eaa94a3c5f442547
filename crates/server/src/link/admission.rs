//! Who is on a socket, whether they may come in, and on what terms.

use std::{fmt, net::SocketAddr, sync::Arc};

use admin::{ADMINISTRATOR, ChannelInstance, Traffic};
use engine::{CHANNEL_STOPPED, Identity};
use mqi::{MESSAGE_BYTES_MAX, Name, consts::*};
use objects::{Kind, Namespace, Object};
use wire::{Connect, InitialData, Passwords, Terms, UserId};

use super::{Fault, instances::Instance};
use crate::{
    hub::{Hub, Phase},
    mailbox::Mailbox,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Peer {
    Tcp(SocketAddr),
    Local { user: u32, owner: bool },
}

pub(crate) struct Caller {
    peer: Peer,
    channel: Option<String>,
    /// The channel's MCAUSER, which overrides the user that the client claims to be.
    channel_user: String,
    claimed_user: String,
    process_and_thread: (i32, i32),
    /// What commands see of it, while it is using a channel.
    pub(super) instance: Option<Arc<Instance>>,
}

impl Caller {
    pub(super) fn new(peer: Peer) -> Self {
        Self {
            peer,
            channel: None,
            channel_user: String::new(),
            claimed_user: String::new(),
            process_and_thread: (0, 0),
            instance: None,
        }
    }

    pub(super) fn admit(
        &mut self,
        hub: &Hub,
        mailbox: &Arc<Mailbox>,
        offer: &InitialData,
        random: [u8; 12],
    ) -> Result<Terms, Fault> {
        let name = offer.channel.text();
        self.process_and_thread = (offer.process_id, offer.thread_id);
        let (channel, queue_manager) = hub.call(|engine, now| {
            let channel = engine.object(Namespace::Channel, &name).cloned();
            // Under the lock, so that STOP CHANNEL either finds this socket or has been seen by it.
            if let (Some(channel), Peer::Tcp(address), None) = (&channel, self.peer, &self.instance)
                && address.ip().is_loopback()
                && check_channel(channel).is_ok()
            {
                let status = ChannelInstance {
                    number: 0,
                    channel: Arc::clone(channel),
                    address,
                    started: now,
                    user: String::new(),
                    application: String::new(),
                    product: offer.product.0.text().into_owned(),
                    heartbeat: 0,
                    conversations: (0, 0),
                    traffic: Traffic::default(),
                    is_stopping: false,
                };
                self.instance = Some(hub.instances.add(status, mailbox));
            }
            (channel, engine.queue_manager().clone())
        });
        let local = Terms {
            queue_manager: hub.name,
            queue_manager_id: Name::new(queue_manager.text(MQCA_Q_MGR_IDENTIFIER)),
            message_bytes_max: MESSAGE_BYTES_MAX,
            heartbeat_seconds: 0,
            conversations_max: 0,
            plain_gets: true,
            passwords: Passwords::Scrambled,
            random,
        };
        let phase = hub.sockets.borrow().phase;
        match self.peer {
            _ if matches!(phase, Phase::Ending { .. }) => return Err(Fault::Ending),
            Peer::Local { owner: true, .. } => return Ok(local),
            Peer::Local { .. } => return Err(Fault::NotTheOwner),
            Peer::Tcp(_) => self.channel = Some(name.into_owned()),
        }
        if matches!(self.peer, Peer::Tcp(address) if !address.ip().is_loopback()) {
            self.report_blocked(hub);
            return Err(Fault::NotLoopback);
        } else if phase != Phase::Running {
            return Err(Fault::Ending);
        }
        let channel = channel.ok_or(Fault::NoChannel)?;
        check_channel(&channel).inspect_err(|fault| {
            if matches!(fault, Fault::Unhonoured(_)) {
                self.report_blocked(hub);
            }
        })?;
        self.channel_user = channel.text(MQCACH_MCA_USER_ID).to_owned();
        Ok(Terms {
            // A channel's MAXMSGL of 0 means the queue manager's.
            message_bytes_max: match channel.int(MQIACH_MAX_MSG_LENGTH) {
                0 => queue_manager.int(MQIA_MAX_MSG_LENGTH) as usize,
                bytes => bytes as usize,
            },
            heartbeat_seconds: channel.int(MQIACH_HB_INTERVAL) as u32,
            conversations_max: channel.int(MQIACH_SHARING_CONVERSATIONS) as u32,
            ..local
        })
    }

    fn report_blocked(&self, hub: &Hub) {
        if let (Peer::Tcp(address), Some(channel)) = (self.peer, &self.channel) {
            let address = address.ip().to_string();
            hub.call(|engine, now| engine.report_channel_blocked(now, channel, &address));
        }
    }

    pub(super) fn claim(&mut self, claim: &UserId) {
        let long = claim.long.as_ref().map(|(user, _)| user.text()).filter(|user| !user.is_empty());
        self.claimed_user = long.unwrap_or(claim.user.text()).into_owned();
    }

    /// Nothing that a TCP caller claims is checked, so it administers only if its channel says so.
    pub(crate) fn identity(&self, connect: &Connect) -> Identity {
        let administrator = matches!(self.peer, Peer::Local { owner: true, .. })
            || self.channel_user == ADMINISTRATOR;
        let user = match &self.channel_user {
            _ if administrator => ADMINISTRATOR,
            user if user.is_empty() => &self.claimed_user,
            user => user,
        };
        if let Some(instance) = &self.instance {
            let mut status = instance.status.lock();
            (status.user, status.application) =
                (user.to_owned(), connect.application_name.text().into_owned());
        }
        Identity {
            user: user.to_owned(),
            administrator,
            application: connect.application_name.normalized(),
            application_type: connect.application_type,
            accounting_token: connect.accounting_token,
            channel: self.channel.clone().unwrap_or_default(),
            address: if let Peer::Tcp(address) = self.peer {
                address.ip().to_string()
            } else {
                String::new()
            },
            process_and_thread: self.process_and_thread,
            options: connect.options,
        }
    }
}

fn check_channel(channel: &Object) -> Result<(), Fault> {
    if channel.kind != Kind::ServerConnection {
        return Err(Fault::WrongChannelType);
    } else if channel.int(CHANNEL_STOPPED) != 0 {
        return Err(Fault::ChannelStopped);
    }
    match admin::unhonoured_protections(channel).next() {
        Some(attribute) => Err(Fault::Unhonoured(attribute.keyword)),
        None => Ok(()),
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.peer {
            Peer::Tcp(address) => write!(formatter, "{address}")?,
            Peer::Local { user, .. } => write!(formatter, "local user {user}")?,
        }
        self.channel.iter().try_for_each(|channel| write!(formatter, " on channel {channel:?}"))
    }
}
