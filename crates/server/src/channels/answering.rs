//! The life of a channel that another queue manager calls.

use std::{sync::Arc, time::Duration};

use channel::{Ending, own_offer};
use engine::Principal;
use mqi::consts::*;
use objects::{Kind, Namespace, Object, is_valid_name};
use tokio::time::sleep;
use wire::{
    InitialData, StatusCode,
    transfer::{Call, Flow, Terms},
};

use super::{
    agent::{Duty, Role},
    calling,
    dial::ROUNDS_MAX,
    line::{Line, Socket},
    pump::{Meeting, carry},
};
use crate::{
    hub::{Hub, Phase},
    link::Partner as Caller,
    mailbox::Event,
    security::{self, Denial, tls},
};

/// A server channel's earlier agent is given this long to go, so many times.
const REPLACEMENT: (Duration, usize) = (Duration::from_millis(50), 100);

/// What the caller is told, and what the log is.
type Refusal = (Flow, Denial);

/// Takes over a socket whose first offer is a queue manager's.
pub(crate) fn answer(hub: &Arc<Hub>, socket: impl Socket, caller: Caller) {
    hub.channels.thread().runtime.spawn(serve(Arc::clone(hub), Line::new(socket), caller));
}

async fn serve(hub: Arc<Hub>, mut line: Line, mut caller: Caller) {
    let admitted = async {
        let (channel, user) = admit(&hub, &caller).await?;
        let terms = negotiate(&hub, &mut line, &channel, &mut caller.offer).await?;
        let duty = match channel.kind {
            Kind::Sender => None,
            _ => Some(enrol(&hub, &channel, &caller).await?),
        };
        Ok::<_, Refusal>((channel, user, terms, duty))
    };
    let (channel, user, terms, duty) = match admitted.await {
        Ok(admitted) => admitted,
        Err((farewell, denial)) => {
            hub.turn_away(&caller.visitor, denial);
            return line.close(vec![farewell]).await;
        }
    };
    let Some(mut duty) = duty else {
        // A sender trusts no caller with its messages. It calls back, at its own CONNAME.
        line.close(vec![Flow::Close { code: None, value: 0 }]).await;
        return hub.channels.start(&hub, channel);
    };
    let Caller { offer: theirs, address, tls, stranger, .. } = caller;
    drop(stranger);
    let (address, tls) = (address.ip().to_string(), tls.as_ref().map(tls::Secured::status));
    let meeting =
        Meeting { line, channel, terms, theirs, address, local_address: String::new(), tls };
    let ending = carry(&mut duty, meeting, user).await;
    // A ping is not worth a line.
    if ending != Ending::Closed || std::mem::take(&mut duty.agent.status.lock().progress).is_running
    {
        duty.report_last(&ending);
    }
    if duty.agent.role == Role::Sole && !duty.retire().await {
        duty.agent.status.lock().progress = Default::default();
        calling::run(duty).await;
    }
}

fn refusal(code: StatusCode, denial: Denial) -> Refusal {
    (Flow::Close { code: Some(code), value: 0 }, denial)
}

fn unavailable(denial: Denial) -> Refusal {
    refusal(StatusCode::CHANNEL_UNAVAILABLE, denial)
}

/// The channel, and whom it runs as if anybody has said.
async fn admit(hub: &Hub, caller: &Caller) -> Result<(Arc<Object>, Option<Principal>), Refusal> {
    let (name, partner) = (caller.offer.channel.text(), caller.offer.queue_manager.text());
    if hub.sockets.borrow().phase != Phase::Running {
        return Err(refusal(
            StatusCode::QUEUE_MANAGER_ENDING,
            Denial::new("AMQ9542W", "the queue manager is ending"),
        ));
    }
    let (channel, is_stopped) =
        hub.call(|engine, _| match engine.object(Namespace::Channel, &name) {
            Some(channel) => Ok((Arc::clone(channel), engine.is_channel_stopped(&name))),
            None => {
                let unknown = || {
                    Denial::new("AMQ9519E", "there is no such channel")
                        .advise("DEFINE CHANNEL makes one.")
                };
                let denial =
                    security::other_case(engine, Namespace::Channel, &name).unwrap_or_else(unknown);
                Err(refusal(StatusCode::NO_CHANNEL, denial))
            }
        })?;
    let suits = match Call::of(&caller.offer) {
        Some(Call::Request) => matches!(channel.kind, Kind::Server | Kind::Sender),
        _ => matches!(channel.kind, Kind::Receiver | Kind::Requester | Kind::ClusterReceiver),
    };
    if !suits {
        let cause = format_args!(
            "the channel is a {}, which does not suit the caller's",
            channel.kind.keyword()
        );
        return Err(refusal(StatusCode::WRONG_CHANNEL_TYPE, Denial::new("AMQ9502E", cause)));
    } else if !is_valid_name(&partner, size_of::<mqi::Name>()) {
        return Err(unavailable(Denial::new("AMQ9503E", "it did not give a queue manager's name")));
    } else if is_stopped {
        let denial = Denial::new("AMQ9528W", "the channel is stopped")
            .advise(format_args!("START CHANNEL('{name}')"));
        return Err(refusal(StatusCode::CHANNEL_STOPPED, denial));
    } else if let Some(attribute) = admin::unhonoured_protections(&channel).next() {
        let cause = format_args!(
            "the channel has {}, which is not supported, so nobody may use it",
            attribute.keyword
        );
        return Err(unavailable(Denial::new("AMQ9558E", cause)));
    }
    tls::check_channel(&channel, caller.tls.as_ref())
        .map_err(|(code, denial)| refusal(code, denial))?;
    let certificate = caller.tls.as_ref().and_then(tls::Secured::certificate);
    let user =
        security::admit_partner(hub, &channel, (&partner, caller.address.ip()), certificate).await;
    Ok((channel, user.map_err(unavailable)?))
}

/// Answers offers until one suits. The names in the first stand, whatever a later one says.
async fn negotiate(
    hub: &Hub,
    line: &mut Line,
    channel: &Object,
    theirs: &mut Box<InitialData>,
) -> Result<Terms, Refusal> {
    let mut offer = hub.call(|engine, _| own_offer(engine.queue_manager(), channel));
    let failed = |cause: &dyn std::fmt::Display| {
        refusal(StatusCode::NEGOTIATION_FAILED, Denial::new("AMQ9503E", cause))
    };
    for _ in 0..ROUNDS_MAX {
        offer.terms = offer.terms.meet(theirs).map_err(|code| {
            let (own, other) = (offer.terms.sequence_wrap as i32, theirs.sequence_wrap);
            let cause = match code {
                StatusCode::WRAP_VALUE => {
                    format!("its SEQWRAP is {other}, and this end's is {own}")
                }
                _ => format!("its terms cannot be used: status {code}"),
            };
            (Flow::Close { code: Some(code), value: own }, Denial::new("AMQ9503E", cause))
        })?;
        let answer = offer.answer(theirs);
        if matches!(answer, Flow::Initial { is_counter_offer: false, .. }) {
            return line.send(answer).await.map(|()| offer.terms).map_err(|ending| failed(&ending));
        }
        match line.ask(answer).await.map_err(|ending| failed(&ending))? {
            Flow::Initial { data, .. } => {
                **theirs = InitialData { queue_manager: theirs.queue_manager, ..*data }
            }
            _ => break,
        }
    }
    Err(failed(&"the caller declined the channel's terms"))
}

/// A server channel has one agent. A caller takes its place unless it is running for another.
async fn enrol(hub: &Arc<Hub>, channel: &Arc<Object>, caller: &Caller) -> Result<Duty, Refusal> {
    let role = if channel.kind == Kind::Server { Role::Sole } else { Role::Receiving };
    let enrolled = || {
        let mut register = hub.channels.register.lock();
        if hub.security.settings.channels_max.is_some_and(|limit| register.agents.len() >= limit) {
            return Err(Denial::new(
                "AMQ9513E",
                "the queue manager has the channels that MaxChannels allows",
            ));
        }
        let Some(earlier) = register.sole(&channel.name).filter(|_| role == Role::Sole) else {
            return Ok(Some(Duty::begin(hub, &mut register, Arc::clone(channel), role)));
        };
        let status = earlier.status.lock();
        if status.state == MQCHS_RUNNING && status.partner.name != caller.offer.queue_manager.text()
        {
            return Err(Denial::new(
                "AMQ9514E",
                format_args!("the channel is in use by {:?}", status.partner.name),
            ));
        }
        earlier.mailbox.send(Event::StopChannel { force: true });
        Ok(None)
    };
    for _ in 0..REPLACEMENT.1 {
        match enrolled().map_err(unavailable)? {
            // STOP CHANNEL has either found this agent, or is seen by it now.
            Some(_) if hub.call(|engine, _| engine.is_channel_stopped(&channel.name)) => break,
            Some(duty) => return Ok(duty),
            None => sleep(REPLACEMENT.0).await,
        }
    }
    Err(unavailable(Denial::new("AMQ9514E", "the channel is stopping")))
}
