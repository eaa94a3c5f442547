//! MQCONN: goes through the ways to a queue manager until one accepts.

use discovery::{Channel, PasswordProtection};
use mqi::{Name, Reason, consts::*};
use tokio::time::{Instant, sleep, timeout};
use wire::{Body, Call, Connect, Verb};

use super::checked;
use crate::{
    Details, Login, Reconnect, Settings,
    error::{Cause, Failure},
    link::{Conversation, Privacy, converse},
    retry::Attempts,
    route::{Route, Ways},
    settings::{Place, field},
};

/// The call option that says that the application gives a connection tag.
const TAG_GIVEN: i32 = 0x08;
/// The capability that says that the client has a channel table.
const HAS_TABLE: i32 = 0x04;
/// The first level of the protocol whose credentials can be a token.
const TOKEN_LEVEL: u8 = 17;
/// Credentials cannot be split over segments, so this much of one is left for all else.
const CREDENTIALS_OVERHEAD_BYTES: usize = 128;

/// Waiting cannot cure these.
const FAULTS_IN_SETTINGS: [Reason; 6] = [
    Reason::CD_ERROR,
    Reason::CSP_ERROR,
    Reason::PASSWORD_PROTECTION_ERROR,
    Reason::SSL_CONFIG_ERROR,
    Reason::SSL_PEER_NAME_ERROR,
    Reason::UNSUPPORTED_CIPHER_SUITE,
];

pub(super) struct Connected {
    pub(super) conversation: Conversation,
    pub(super) details: Details,
}

/// One pass through the channels and addresses for a queue manager's name.
pub(super) struct Round<'a> {
    pub(super) settings: &'a Settings,
    pub(super) queue_manager: Option<&'a str>,
    /// The connection that is being made again.
    pub(super) earlier: Option<&'a Details>,
}

pub(super) async fn first(settings: &Settings) -> Result<Connected, Failure> {
    let round = Round { settings, queue_manager: settings.queue_manager.as_deref(), earlier: None };
    let mut attempts = Attempts::default();
    loop {
        let failure = match round.run().await {
            Ok(connected) => return Ok(connected),
            Err(failure) => failure,
        };
        attempts.failures += 1;
        let retry =
            settings.retry.as_ref().filter(|_| !FAULTS_IN_SETTINGS.contains(&failure.reason));
        let Some(delay) = retry.and_then(|retry| retry.delay(attempts.failures)) else {
            return Err(failure);
        };
        let error = failure.of("MQCONN", settings);
        if let Some(event) = attempts.report(retry, error, delay, Instant::now()) {
            settings.listener.tell(event);
        }
        sleep(delay).await;
    }
}

impl Round<'_> {
    pub(super) async fn run(&self) -> Result<Connected, Failure> {
        let ways = self.settings.ways(self.queue_manager).await?;
        let limit = self.settings.connect_timeout;
        let mut failures = Vec::new();
        for channel in &ways.channels {
            let routes = self.settings.routes(channel).unwrap_or_else(|failure| {
                failures.push((channel.name.clone(), failure));
                Vec::new()
            });
            for route in routes {
                let failure = match timeout(limit, self.attempt(&ways, channel, &route)).await {
                    Ok(Ok(connected)) => return Ok(connected),
                    Ok(Err(failure)) => failure,
                    Err(_) => Failure::caused(Reason::Q_MGR_NOT_AVAILABLE, Cause::Silent(limit)),
                };
                failures.push((route.to_string(), failure));
            }
            ways.found.iter().for_each(|found| found.failed(channel));
        }
        Err(summary(failures))
    }

    async fn attempt(
        &self,
        ways: &Ways,
        channel: &Channel,
        route: &Route,
    ) -> Result<Connected, Failure> {
        let name = field(&ways.queue_manager, Reason::Q_MGR_NAME_ERROR)?;
        let reconnect = self.earlier.map_or_else(|| self.mode(channel), |it| it.reconnect);
        // A queue manager moves a whole socket, so a connection that can move has one to itself.
        let may_share = reconnect == Reconnect::Disabled && route.conversations > 1;
        let mut conversation = converse(route, name, may_share, &self.settings.listener).await?;
        let link = std::sync::Arc::clone(&conversation.link);
        if let Some(earlier) = self.earlier.filter(|_| reconnect == Reconnect::QueueManager)
            && link.queue_manager_id.text() != earlier.queue_manager_id
        {
            let cause =
                format_args!("it is {}, not {}", link.queue_manager_id, earlier.queue_manager_id);
            return Err(Failure::because(Reason::RECONNECT_QMID_MISMATCH, cause));
        }
        if let Some(login) = &self.settings.login {
            self.present(login, &mut conversation).await?;
        }
        let has_table = ways.found.as_ref().is_some_and(|found| found.is_from_table);
        let call = self.call(name, link.agreed.level, reconnect, has_table);
        let reply =
            conversation.call(Call { handle: 0, verb: Verb::Connect(Box::new(call)) }).await?;
        checked(reply.status)?;
        let Verb::Connect(answer) = reply.verb else { return Err(Reason::UNEXPECTED_ERROR.into()) };
        let details = Details {
            queue_manager: link.queue_manager.to_string(),
            queue_manager_id: link.queue_manager_id.to_string(),
            address: route.to_string(),
            channel: route.channel.to_string(),
            connection_id: answer.connection_id().unwrap_or_default(),
            connection_tag: answer.extension.and_then(|it| it.tag).unwrap_or([0; 128]),
            message_bytes_max: link.agreed.message_bytes,
            heartbeat: link.agreed.heartbeat,
            sharing_conversations: link.agreed.conversations,
            ccsid: route.ccsid,
            protocol_level: link.agreed.level,
            uses_tls: link.privacy == Privacy::Tls,
            reconnect,
        };
        Ok(Connected { conversation, details })
    }

    fn mode(&self, channel: &Channel) -> Reconnect {
        use discovery::Reconnect as Defined;

        let Settings { place, configuration, reconnect, .. } = self.settings;
        match (configuration.default_reconnect.unwrap_or(channel.default_reconnect), *reconnect) {
            _ if matches!(place, Place::Local(_)) => Reconnect::Disabled,
            (Defined::Disabled, _) | (Defined::No, Reconnect::Default) => Reconnect::Disabled,
            (Defined::Yes, Reconnect::Default) => Reconnect::Enabled,
            (Defined::QueueManager, Reconnect::Default) => Reconnect::QueueManager,
            (_, asked) => asked,
        }
    }

    /// The verdict on the credentials comes in the reply to MQCONN.
    async fn present(&self, login: &Login, on: &mut Conversation) -> Result<(), Failure> {
        let Settings { security, configuration, .. } = self.settings;
        let agreed = on.link.agreed;
        if login.secret_bytes() > 0 {
            let protection =
                security.password_protection.unwrap_or(configuration.password_protection);
            check_privacy(on.link.privacy, protection)?;
        }
        if !login.0.token.0.is_empty() && agreed.level < TOKEN_LEVEL {
            let cause = "the queue manager is too old for tokens. Give a user and a password";
            return Err(Failure::because(Reason::FUNCTION_NOT_SUPPORTED, cause));
        }
        if login.0.user.len() + login.secret_bytes() + CREDENTIALS_OVERHEAD_BYTES
            > agreed.transmission_bytes
        {
            return Err(Failure::because(Reason::CSP_ERROR, "the credentials are too long"));
        }
        match on.exchange(Body::Credentials(login.0.clone())).await {
            Ok(Body::Status(None)) => Ok(()),
            Ok(body) => Err(on.reject(&body).into()),
            Err(Cause::Ended(code)) => Err(Failure::caused(code.reason(), Cause::Ended(code))),
            Err(cause) => Err(cause.into()),
        }
    }

    fn call(
        &self,
        queue_manager: Name,
        level: u8,
        reconnect: Reconnect,
        has_table: bool,
    ) -> Connect {
        let settings = self.settings;
        let mut call = Connect::new(queue_manager, settings.application(), level);
        call.options = settings.connect_options
            & !(MQCNO_RECONNECT | MQCNO_RECONNECT_Q_MGR | MQCNO_RECONNECT_DISABLED);
        call.options |= match reconnect {
            Reconnect::Enabled => MQCNO_RECONNECT,
            Reconnect::QueueManager => MQCNO_RECONNECT_Q_MGR,
            Reconnect::Default | Reconnect::Disabled => 0,
        };
        let Some(extension) = &mut call.extension else { return call };
        if has_table && extension.version > 2 {
            extension.capabilities |= HAS_TABLE;
        }
        if let (Some(balancing), Some(given)) =
            (&mut extension.balancing, settings.chosen_balancing())
        {
            *balancing = given;
        }
        let tag = self.earlier.map(|earlier| earlier.connection_tag).or(settings.connection_tag);
        match tag.filter(|tag| *tag != [0; 128]) {
            Some(tag) => {
                (extension.tag_or_id, extension.tag) = (tag, extension.tag.and(Some(tag)));
                call.call_options |= TAG_GIVEN;
                call.options &= !MQCNO_GENERATE_CONN_TAG;
            }
            None if reconnect != Reconnect::Disabled && extension.tag.is_some() => {
                call.options |= MQCNO_GENERATE_CONN_TAG;
            }
            None => {}
        }
        if let (Some(earlier), Some(end)) = (self.earlier, extension.tail.last_chunk_mut::<20>()) {
            end.copy_from_slice(&earlier.connection_id.0[..20]);
        }
        call
    }
}

fn check_privacy(privacy: Privacy, protection: PasswordProtection) -> Result<(), Failure> {
    let cause = match (privacy, protection) {
        (Privacy::Local | Privacy::Tls, _)
        | (Privacy::SameHost, PasswordProtection::Compatible)
        | (_, PasswordProtection::Optional) => return Ok(()),
        (_, PasswordProtection::Always) => {
            "the password was not sent, because PasswordProtection=always and the channel has no \
             TLS. Give the channel a cipher"
        }
        (_, PasswordProtection::Compatible) => {
            "the password was not sent, because it would go to another host without TLS. Give the \
             channel a cipher, or set PasswordProtection=optional to send it in clear"
        }
    };
    Err(Failure::because(Reason::PASSWORD_PROTECTION_ERROR, cause))
}

/// Takes the reason that says most, and keeps every cause.
fn summary(mut failures: Vec<(String, Failure)>) -> Failure {
    if failures.len() == 1 {
        return failures.remove(0).1;
    }
    let rank = |reason: &Reason| match *reason {
        // It counts only if no address is left that might lead to the right one.
        Reason::RECONNECT_QMID_MISMATCH => 0,
        Reason::HOST_NOT_AVAILABLE => 1,
        Reason::Q_MGR_NAME_ERROR | Reason::Q_MGR_NOT_AVAILABLE | Reason::STANDBY_Q_MGR => 2,
        _ => 3,
    };
    let reason = failures.iter().map(|(_, failure)| failure.reason).max_by_key(rank);
    let causes: Vec<_> =
        failures.iter().map(|(way, failure)| format!("{way}: {failure}")).collect();
    Failure::because(reason.unwrap_or(Reason::Q_MGR_NOT_AVAILABLE), causes.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_leaves_the_machine_in_clear_only_when_that_is_allowed() {
        use PasswordProtection::*;

        let allowed =
            |privacy| [Always, Compatible, Optional].map(|it| check_privacy(privacy, it).is_ok());
        assert_eq!(allowed(Privacy::Exposed), [false, false, true]);
        assert_eq!(allowed(Privacy::SameHost), [false, true, true]);
        assert_eq!(allowed(Privacy::Tls), [true; 3]);
    }
}
