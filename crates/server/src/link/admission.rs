//! Whether a socket may use a channel, and on what terms. Who is on it is decided at each MQCONN.

use std::{os::fd::BorrowedFd, sync::Arc};

use admin::{ChannelInstance, Rules, describe_rule};
use engine::{CHANNEL_STOPPED, Engine};
use mqi::{MESSAGE_BYTES_MAX, Name, consts::*};
use objects::{Kind, Namespace, Object};
use tokio::time::Instant;
use wire::{InitialData, Passwords, StatusCode, Terms};

use super::{Caller, Fault, Peer};
use crate::{
    descriptors::{self, Purpose},
    hub::{Hub, Phase},
    mailbox::Mailbox,
    security::{
        self, Denial,
        tls::{self, Secured},
    },
};

impl Caller {
    /// A caller for a socket that has just been accepted, unless it is not even to be heard.
    pub(crate) fn arrive(hub: &Hub, peer: Peer, socket: BorrowedFd) -> Option<Self> {
        let caller = Self::new(peer);
        let purpose = if caller.is_owner() { Purpose::Owner } else { Purpose::Ordinary };
        let blocker = peer
            .address()
            .and_then(|address| hub.call(|engine, _| Rules::blocking_address(engine, address)));
        let denial = match (blocker, descriptors::check(socket, purpose)) {
            (Some(rule), _) if rule.int(MQIACH_WARNING) == MQWARN_NO => {
                security::blocked_address(&rule)
            }
            (_, Err(exhausted)) => exhausted.into(),
            (warned, Ok(())) => {
                if let Some(rule) = warned {
                    let (place, rule) = (caller.place(), describe_rule(&rule));
                    hub.log.write(
                        "AMQ9785W",
                        format_args!("{place} would have been blocked by {rule}."),
                    );
                }
                return Some(caller);
            }
        };
        hub.turn_away(&caller.visitor(), denial);
        None
    }

    /// Waits for a place among the sockets that have not logged in, and returns whether it has one.
    pub(crate) async fn await_turn(&mut self, hub: &Hub, socket: BorrowedFd<'_>) -> bool {
        if self.is_owner() {
            return true;
        }
        let may_wait = descriptors::check(socket, Purpose::Waiting).is_ok();
        // Boxed, so that a socket does not carry the state of this wait for all its life.
        self.stranger = Box::pin(hub.security.strangers.enter(self.peer.address(), may_wait)).await;
        self.awaited_since = Instant::now();
        if self.stranger.is_none() {
            let denial =
                Denial::new("AMQ9513E", "too many sockets are open that have not logged in");
            hub.turn_away(&self.visitor(), denial);
        }
        self.stranger.is_some()
    }

    pub(super) fn admit(
        &mut self,
        hub: &Hub,
        mailbox: &Arc<Mailbox>,
        offer: &InitialData,
        random: [u8; 12],
    ) -> Result<Terms, Fault> {
        self.process_and_thread = (offer.process_id, offer.thread_id);
        let queue_manager = hub.call(|engine, _| Arc::clone(engine.queue_manager()));
        let local = Terms {
            queue_manager: hub.name,
            queue_manager_id: Name::new(queue_manager.text(MQCA_Q_MGR_IDENTIFIER)),
            message_bytes_max: MESSAGE_BYTES_MAX,
            heartbeat_seconds: 0,
            conversations_max: 0,
            plain_gets: true,
            passwords: Passwords::Unprotected,
            random,
        };
        let phase = hub.sockets.borrow().phase;
        let address = match self.peer {
            Peer::Local { .. } if !matches!(phase, Phase::Ending { .. }) => return Ok(local),
            Peer::Tcp(address) if phase == Phase::Running => address,
            _ => return Err(Fault::Ending),
        };
        // The channel of the first round stands, whatever a later one names.
        let channel = match self.channel.clone() {
            Some(channel) => channel,
            None => {
                self.channel_name = Some(offer.channel.text().into_owned());
                let tls = self.tls.as_ref().map(Secured::status);
                let status = |channel, started| ChannelInstance {
                    tls,
                    ..ChannelInstance::new(channel, address, started, &offer.product.0.text())
                };
                // Under the lock, so that STOP CHANNEL either finds this socket or has been seen by it.
                hub.call(|engine, now| {
                    self.join(hub, engine, mailbox, |channel| status(channel, now))
                })?
            }
        };
        Ok(Terms {
            // A channel's MAXMSGL of 0 means the queue manager's.
            message_bytes_max: match channel.int(MQIACH_MAX_MSG_LENGTH) {
                0 => queue_manager.int(MQIA_MAX_MSG_LENGTH) as usize,
                bytes => bytes as usize,
            },
            heartbeat_seconds: channel.int(MQIACH_HB_INTERVAL) as u32,
            conversations_max: channel.int(MQIACH_SHARING_CONVERSATIONS) as u32,
            passwords: match address.ip().is_loopback() || hub.security.settings.clear_passwords {
                _ if self.tls.is_some() => Passwords::Unprotected,
                true => Passwords::in_clear_from(offer.product),
                false => Passwords::Scrambled,
            },
            ..local
        })
    }

    fn join(
        &mut self,
        hub: &Hub,
        engine: &Engine,
        mailbox: &Arc<Mailbox>,
        status: impl FnOnce(Arc<Object>) -> ChannelInstance,
    ) -> Result<Arc<Object>, Fault> {
        let name = self.channel_name.as_deref().unwrap_or_default();
        let Some(channel) = engine.object(Namespace::Channel, name) else {
            let unknown = || {
                Denial::new("AMQ9519E", "there is no such channel")
                    .advise("DEFINE CHANNEL makes one.")
            };
            let denial =
                security::other_case(engine, Namespace::Channel, name).unwrap_or_else(unknown);
            return Err(Fault::Denied(StatusCode::NO_CHANNEL, denial));
        };
        check_channel(channel)?;
        tls::check_channel(channel, self.tls.as_ref())
            .map_err(|(code, denial)| Fault::Denied(code, denial))?;
        let instance = hub.instances.add(
            status(Arc::clone(channel)),
            mailbox,
            hub.security.settings.channels_max,
        );
        self.instance = Some(
            instance.map_err(|denial| Fault::Denied(StatusCode::CHANNEL_UNAVAILABLE, denial))?,
        );
        Ok(Arc::clone(self.channel.insert(Arc::clone(channel))))
    }
}

fn check_channel(channel: &Object) -> Result<(), Fault> {
    let (code, denial) = if channel.kind != Kind::ServerConnection {
        (StatusCode::WRONG_CHANNEL_TYPE, Denial::new("AMQ9502E", "the channel is not a SVRCONN"))
    } else if channel.int(CHANNEL_STOPPED) != 0 {
        let denial = Denial::new("AMQ9528W", "the channel is stopped");
        (
            StatusCode::CHANNEL_UNAVAILABLE,
            denial.advise(format_args!("START CHANNEL('{}')", channel.name)),
        )
    } else if let Some(attribute) = admin::unhonoured_protections(channel).next() {
        let cause = format_args!(
            "the channel has {}, which is not supported, so nobody may use it",
            attribute.keyword
        );
        (StatusCode::CHANNEL_UNAVAILABLE, Denial::new("AMQ9558E", cause))
    } else {
        return Ok(());
    };
    Err(Fault::Denied(code, denial))
}
