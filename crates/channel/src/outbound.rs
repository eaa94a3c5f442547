//! From a transmission queue to the bytes that are sent.

use std::sync::Arc;

use bytes::Bytes;
use engine::{
    Arrival, CLUSTER_FORMAT, CLUSTER_TRANSMISSION_QUEUE, ChannelEvent, ChannelKey, Criteria,
    Delivery, Engine, GetRequest, Got, Hobj, OpenRequest, Time, channel_correl_id,
};
use mqi::{
    Descriptor, GetOptions, Name, OpenOptions, Reason,
    consts::*,
    convert,
    headers::{Content, TransmissionHeader},
};
use objects::{Kind, Namespace, Object};

use crate::{Ending, Host, Session};

/// The queue that a sending channel takes its messages from.
pub fn transmission_queue(channel: &Object) -> &str {
    match channel.text(MQCACH_XMIT_Q_NAME) {
        "" if channel.kind == Kind::ClusterSender => CLUSTER_TRANSMISSION_QUEUE,
        named => named,
    }
}

/// A sender's handle on its transmission queue.
#[derive(Debug)]
pub(crate) struct Source {
    hobj: Hobj,
    get: GetRequest,
    /// Takes nothing, but has the connection woken when there is something to take.
    watch: GetRequest,
    /// The partner's character set, if messages are to be converted to it.
    ccsid: Option<i32>,
}

/// A message that has been got.
pub(crate) struct Outbound {
    /// Whether it was got in the batch's unit of work.
    pub(crate) syncpoint: bool,
    /// What to send, or else why it cannot be.
    pub(crate) fate: Result<Bytes, Box<(Arrival, Reason)>>,
}

impl Source {
    pub(crate) fn open(
        engine: &mut Engine,
        now: Time,
        session: &Session,
        partner_ccsid: i32,
    ) -> Result<Self, Ending> {
        let (channel, queue) = (&session.channel, transmission_queue(&session.channel));
        let is_shared = channel.kind == Kind::ClusterSender;
        let is_in_doubt = |other: &&Arc<Object>| {
            other.name != channel.name
                && engine.saved_channel(&ChannelKey::sender(&other.name)).doubt.is_some()
        };
        if let Some(other) = engine.channels_serving(queue).find(is_in_doubt) {
            return Err(Ending::BehindDoubt { channel: other.name.clone() });
        }
        let access =
            if is_shared { OpenOptions::INPUT_SHARED } else { OpenOptions::INPUT_EXCLUSIVE };
        let opened = match engine.object(Namespace::Queue, queue) {
            Some(found)
                if found.kind != Kind::LocalQueue || found.int(MQIA_USAGE) != MQUS_TRANSMISSION =>
            {
                Err(Reason::XMIT_Q_USAGE_ERROR)
            }
            _ => engine.open(now, session.connection, &OpenRequest::queue(queue, access)),
        };
        let mut criteria = Criteria::default();
        if is_shared {
            criteria.correl_id = channel_correl_id(&channel.name);
        }
        let request = |options| GetRequest {
            criteria: criteria.clone(),
            ..GetRequest::new(options | GetOptions::PROPERTIES_FORCE_MQRFH2)
        };
        let unit = if session.terms.fast {
            GetOptions::SYNCPOINT_IF_PERSISTENT
        } else {
            GetOptions::SYNCPOINT
        };
        let converts = channel.int(MQIACH_DATA_CONVERSION) == MQCDC_SENDER_CONVERSION;
        Ok(Self {
            hobj: opened.map_err(|reason| unreadable(session, reason))?.hobj,
            get: request(unit),
            watch: GetRequest {
                may_syncpoint: false,
                ..request(GetOptions::SYNCPOINT | GetOptions::WAIT)
            },
            ccsid: converts.then_some(partner_ccsid),
        })
    }

    /// The next message. If there is none, the connection is woken when there is.
    pub(crate) fn next(
        &self,
        host: &impl Host,
        session: &Session,
    ) -> Result<Option<Outbound>, Ending> {
        let get = |request| host.get(session.connection, self.hobj, request);
        loop {
            match get(&self.get) {
                Ok(Got::Message(delivery)) => {
                    return Ok(Some(self.prepare(host, session, &delivery)));
                }
                Ok(_) | Err(Reason::NO_MSG_AVAILABLE) => {}
                Err(reason) => return Err(unreadable(session, reason)),
            }
            if matches!(
                get(&self.watch).map_err(|reason| unreadable(session, reason))?,
                Got::Waiting
            ) {
                return Ok(None);
            }
        }
    }

    fn prepare(&self, host: &impl Host, session: &Session, delivery: &Delivery) -> Outbound {
        let (outer, whole) = delivery.content();
        let syncpoint = outer.is_persistent() || !session.terms.fast;
        let refuse = |header, data, reason| Outbound {
            syncpoint,
            fate: Err(Box::new((Arrival { header, data, syncpoint }, reason))),
        };
        let Ok((mut header, data)) = TransmissionHeader::take(Content::of(&outer), &whole) else {
            let header = TransmissionHeader {
                remote_q_name: delivery.queue,
                remote_q_mgr_name: Name::BLANK,
                descriptor: outer,
            };
            return refuse(header, whole, Reason(MQFB_XMIT_Q_MSG_ERROR));
        };
        // The receiver tells by these what is in the unit of work, and how long it has left.
        let inner = &mut header.descriptor;
        let is_ready = (inner.persistence, inner.expiry) == (outer.persistence, outer.expiry)
            && Content::of(&outer) == TransmissionHeader::CONTENT;
        inner.persistence = outer.persistence;
        if outer.expiry != MQEI_UNLIMITED {
            inner.expiry = outer.expiry;
        }
        // What cluster members tell each other reads the same in every character set.
        let ccsid = self.ccsid.filter(|_| inner.format != CLUSTER_FORMAT);
        let sent = match ccsid.map(|ccsid| converted(inner, &data, ccsid)) {
            None if is_ready => whole,
            None => header.clone().prepend(data.clone()),
            Some(Ok((descriptor, data))) => {
                TransmissionHeader { descriptor, ..header }.prepend(data)
            }
            Some(Err(reason)) => {
                let event = ChannelEvent::Unconverted { reason, format: inner.format };
                host.call(|engine, now| {
                    engine.report_channel(now, &session.channel, &session.partner.address, event)
                });
                return refuse(header, data, reason);
            }
        };
        match sent.len() > session.terms.message_bytes {
            true => refuse(header, data, Reason::MSG_TOO_BIG_FOR_CHANNEL),
            false => Outbound { syncpoint, fate: Ok(sent) },
        }
    }
}

fn converted(
    descriptor: &Descriptor,
    data: &Bytes,
    ccsid: i32,
) -> Result<(Descriptor, Bytes), Reason> {
    let mut descriptor = descriptor.clone();
    match convert(&mut descriptor, data.clone(), ccsid, MQENC_NATIVE, usize::MAX, false) {
        (data, Reason::NONE) => Ok((descriptor, data)),
        (_, reason) => Err(reason),
    }
}

fn unreadable(session: &Session, reason: Reason) -> Ending {
    Ending::Queue { queue: transmission_queue(&session.channel).to_owned(), reason }
}

/// Disposes of a message that cannot go on, and logs what became of it. A fast non-persistent one is
/// dropped if nothing else can be done.
pub(crate) fn set_aside(
    host: &impl Host,
    session: &Session,
    arrival: &Arrival,
    reason: Reason,
) -> Result<(), Ending> {
    let uses_queue = session.uses_dead_letter_queue();
    let outcome = host
        .call(|engine, now| engine.set_aside(now, session.connection, arrival, reason, uses_queue));
    let TransmissionHeader { remote_q_name, remote_q_mgr_name, descriptor } = &arrival.header;
    let to = format!("queue {remote_q_name:?} on {remote_q_mgr_name:?}");
    let obstacle = |failure| match uses_queue {
        true => format!("the dead-letter queue does not take it, for reason {failure}"),
        false => "the channel has USEDLQ(NO)".to_owned(),
    };
    let fate = match outcome {
        Ok(()) if descriptor.report & MQRO_DISCARD_MSG != 0 => {
            "was discarded, as it asked".to_owned()
        }
        Ok(()) => "went to the dead-letter queue".to_owned(),
        Err(failure) if !arrival.syncpoint => {
            format!("was dropped: it is not persistent, and {}", obstacle(failure))
        }
        Err(failure) => {
            return Err(Ending::Undeliverable { to, reason, obstacle: obstacle(failure) });
        }
    };
    let channel = &session.channel.name;
    host.log("AMQ9544E", &format!("Channel '{channel}' could not pass on a message for {to}, for reason {reason}. It {fate}."));
    Ok(())
}
