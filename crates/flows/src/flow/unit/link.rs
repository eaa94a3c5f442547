//! One connection's part in a unit of work, and the calls that are made on it.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use client::{Error, Get, Message, Queue, raw};
use mqi::{
    Chars, CloseOptions, Descriptor, GetOptions, Name, ObjectDescriptor, OpenOptions,
    PutMessageOptions, PutOptions, Reason, VariableString, consts::*,
};

use crate::{
    endpoint::{ENDINGS, Endpoint, Lease, Opening},
    flow::fault::{Fault, Outage},
};

/// The queues that one connection keeps open, which a message may choose among.
const QUEUES_MAX: usize = 64;
const REMEMBERED_MAX: usize = 1000;

/// Ways to give a message its context, from the best to the one that needs no authority.
type Ladder = &'static [(OpenOptions, PutOptions)];

const DEFAULT: (OpenOptions, PutOptions) = (OpenOptions::empty(), PutOptions::DEFAULT_CONTEXT);
const SET_IDENTITY: (OpenOptions, PutOptions) =
    (OpenOptions::SET_IDENTITY_CONTEXT, PutOptions::SET_IDENTITY_CONTEXT);
const PASSING: Ladder = &[
    (OpenOptions::PASS_ALL_CONTEXT, PutOptions::PASS_ALL_CONTEXT),
    (OpenOptions::PASS_IDENTITY_CONTEXT, PutOptions::PASS_IDENTITY_CONTEXT),
    DEFAULT,
];
const SETTING: Ladder =
    &[(OpenOptions::SET_ALL_CONTEXT, PutOptions::SET_ALL_CONTEXT), SET_IDENTITY, DEFAULT];

/// The first rung that was not refused, for destinations that are not kept open.
pub(super) type Rungs = HashMap<(String, Destination), usize>;

pub(in crate::flow) struct Link {
    pub(super) endpoint: Arc<Endpoint>,
    pub(in crate::flow) lease: Lease,
    pub(in crate::flow) intake: Option<Intake>,
    /// Open exclusively, on the coordinator's connection.
    pub(super) decisions: Option<Queue>,
    /// Whether it stays with the instance between units of work.
    pub(super) is_held: bool,
    /// Whether it is to be ended with the unit of work.
    pub(in crate::flow) is_spent: bool,
    /// If it has uncommitted work, the count of the connection's breaks when that began.
    pub(super) work: Option<u32>,
}

/// The flow's input queue.
pub(in crate::flow) struct Intake {
    pub(in crate::flow) queue: Queue,
    pub(in crate::flow) options: GetOptions,
    pub(in crate::flow) saves_context: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::flow) enum Destination {
    /// With its queue manager, which may be blank. It is kept open.
    Queue(Name, Name),
    /// The same, but likely to be temporary.
    ReplyQueue(Name, Name),
    Topic(String),
}

pub(in crate::flow) struct Put {
    pub(in crate::flow) destination: Destination,
    /// The put fills in its ids.
    pub(in crate::flow) descriptor: Descriptor,
    pub(in crate::flow) data: Bytes,
    pub(in crate::flow) options: PutOptions,
    pub(in crate::flow) is_in_unit: bool,
    has_context: bool,
}

impl Put {
    /// With the context of the flow's `input`, if that was a message.
    pub(in crate::flow) fn of(
        destination: Destination,
        message: Message,
        input: Option<&Descriptor>,
    ) -> Self {
        let mut descriptor = message.descriptor;
        if let Some(input) = input {
            descriptor = Descriptor {
                user_identifier: input.user_identifier,
                accounting_token: input.accounting_token,
                appl_identity_data: input.appl_identity_data,
                put_appl_type: input.put_appl_type,
                put_appl_name: input.put_appl_name,
                put_date: input.put_date,
                put_time: input.put_time,
                appl_origin_data: input.appl_origin_data,
                ..descriptor
            };
        }
        // The sender has had these reports, when the message reached the flow.
        descriptor.report &= !(MQRO_COA_WITH_FULL_DATA | MQRO_COD_WITH_FULL_DATA);
        let (data, options) =
            (message.data, PutOptions::FAIL_IF_QUIESCING | PutOptions::SYNC_RESPONSE);
        Self {
            destination,
            descriptor,
            data,
            options,
            is_in_unit: true,
            has_context: input.is_some(),
        }
    }
}

impl Link {
    pub(super) fn new(endpoint: &Arc<Endpoint>, lease: Lease, is_held: bool) -> Self {
        let endpoint = Arc::clone(endpoint);
        Self {
            endpoint,
            lease,
            intake: None,
            decisions: None,
            is_held,
            is_spent: false,
            work: None,
        }
    }

    /// Notes that it has work to commit.
    pub(in crate::flow) fn enlist(&mut self) {
        self.work.get_or_insert(self.lease.breaks());
    }

    /// Makes a fault of an error, and gives the connection up if it is of no more use.
    pub(in crate::flow) fn blame(&mut self, error: Error) -> Fault {
        let is_lost = error.is_connection_lost() || ENDINGS.contains(&error.reason());
        self.is_spent |= is_lost;
        let mut fault = Fault::from(error);
        fault.text = format!("endpoint {}: {}", self.endpoint.name, fault.text);
        fault.outage = Outage::of(&self.endpoint).filter(|_| is_lost);
        fault
    }

    pub(super) async fn put(&mut self, put: &mut Put, rungs: &mut Rungs) -> Result<(), Error> {
        let identity = &self.endpoint.definition.identity;
        let ladder =
            match (&self.intake, identity.username.as_ref().filter(|_| !identity.is_alternate)) {
                (Some(intake), _) if put.has_context && intake.saves_context => PASSING,
                _ if put.has_context => SETTING,
                (_, Some(username)) => {
                    put.descriptor.user_identifier = Chars::new(username);
                    &SETTING[1..]
                }
                _ => &[DEFAULT],
            };
        let outcome = match put.destination {
            Destination::Queue(queue, queue_manager) => {
                let opening = Opening { queue, queue_manager, options: ladder[0].0.bits() };
                self.put_to_open_queue(opening, ladder, put).await
            }
            _ => self.put_once(ladder, put, rungs).await,
        };
        match outcome {
            // The connection has moved since the input was got, and its saved context is gone.
            Err(error) if error.reason() == Reason::CONTEXT_NOT_AVAILABLE => {
                self.put_once(SETTING, put, rungs).await
            }
            outcome => outcome,
        }
    }

    async fn put_to_open_queue(
        &mut self,
        opening: Opening,
        ladder: Ladder,
        put: &mut Put,
    ) -> Result<(), Error> {
        if !self.lease.queues.contains_key(&opening) {
            self.open(opening, ladder, &put.destination).await?;
        }
        let (queue, granted) = &self.lease.queues[&opening];
        let context = ladder.iter().find(|(open, _)| open == granted).unwrap_or(&DEFAULT).1;
        let mut call = self.call(put, context);
        let outcome = self.lease.raw().put(queue.handle(), &mut call).await;
        if outcome.is_ok() {
            put.descriptor = call.descriptor;
        } else if let Some((queue, _)) = self.lease.queues.remove(&opening) {
            // The next attempt then meets the queue as it is by then.
            _ = self.lease.close(queue, CloseOptions::empty()).await;
        }
        outcome.map(drop)
    }

    async fn open(
        &mut self,
        opening: Opening,
        ladder: Ladder,
        destination: &Destination,
    ) -> Result<(), Error> {
        if self.lease.queues.len() >= QUEUES_MAX {
            for (queue, _) in std::mem::take(&mut self.lease.queues).into_values() {
                self.lease.close(queue, CloseOptions::empty()).await?;
            }
        }
        for &(context, _) in ladder {
            let options = OpenOptions::OUTPUT | OpenOptions::FAIL_IF_QUIESCING | context;
            match self.lease.open_object(destination.object(), options).await {
                Err(error) if error.reason() == Reason::NOT_AUTHORIZED && !context.is_empty() => {}
                opened => {
                    self.lease.queues.insert(opening, (opened?, context));
                    break;
                }
            }
        }
        Ok(())
    }

    async fn put_once(
        &mut self,
        ladder: Ladder,
        put: &mut Put,
        rungs: &mut Rungs,
    ) -> Result<(), Error> {
        let key = (self.endpoint.name.clone(), put.destination.clone());
        let mut rung = rungs.get(&key).map_or(0, |&rung| rung.min(ladder.len() - 1));
        loop {
            let mut call = self.call(put, ladder[rung].1);
            let mut object = put.destination.object();
            if self.endpoint.definition.has_oldest_structures && object.object_type == MQOT_Q {
                object.version = MQOD_VERSION_1;
            }
            match self.lease.raw().put1(&mut object, &mut call).await {
                Err(error)
                    if error.reason() == Reason::NOT_AUTHORIZED && rung + 1 < ladder.len() =>
                {
                    rung += 1
                }
                outcome => {
                    outcome?;
                    put.descriptor = call.descriptor;
                    break;
                }
            }
        }
        if rungs.len() >= REMEMBERED_MAX {
            rungs.clear();
        }
        rungs.extend((rung > 0).then_some((key, rung)));
        Ok(())
    }

    fn call(&self, put: &Put, context: PutOptions) -> raw::Put {
        let syncpoint =
            if put.is_in_unit { PutOptions::SYNCPOINT } else { PutOptions::NO_SYNCPOINT };
        let options = PutMessageOptions {
            options: put.options | syncpoint | context,
            context: self.intake.as_ref().map_or(0, |intake| intake.queue.handle().0),
            ..PutMessageOptions::default()
        };
        let mut call = raw::Put::new(put.descriptor.clone(), options, put.data.clone());
        if self.endpoint.definition.has_oldest_structures && put.descriptor.msg_flags == MQMF_NONE {
            call.descriptor_version = MQMD_VERSION_1;
        }
        call
    }

    pub(super) async fn get(&mut self, queue: Name, get: &Get) -> Result<Option<Message>, Error> {
        let options = OpenOptions::INPUT_SHARED | OpenOptions::FAIL_IF_QUIESCING;
        let queue = self.lease.open(&queue.text(), options).await?;
        let outcome = self.lease.receive(&queue, get).await;
        _ = self.lease.close(queue, CloseOptions::empty()).await;
        outcome
    }
}

impl Destination {
    fn object(&self) -> ObjectDescriptor {
        let blank = ObjectDescriptor { version: MQOD_VERSION_4, ..ObjectDescriptor::default() };
        match self {
            &Self::Queue(object_name, object_q_mgr_name)
            | &Self::ReplyQueue(object_name, object_q_mgr_name) => {
                ObjectDescriptor { object_name, object_q_mgr_name, ..blank }
            }
            Self::Topic(topic) => ObjectDescriptor {
                object_type: MQOT_TOPIC,
                object_string: VariableString::new(topic),
                ..blank
            },
        }
    }
}
