//! Puts one file, as a message or as a group of them.
//!
//! The right to put does not include the right to ask a queue for its MAXMSGL. So the limit is
//! learnt from refusals.

use std::{io::Read, path::Path};

use client::{Connection, Outgoing, Queue};
use mqi::{Id, MessageFlags, ObjectDescriptor, OpenOptions, Reason, VariableString, consts::*};
use openssl::sha::Sha256;
use uuid::Uuid;

use super::outbox::Candidate;
use crate::transfer::{
    Run,
    definition::{Object, SendRules},
    label::labelled,
    trouble::remedy,
    volume::Volume,
};

/// It fits IBM's default limits: 4 MB for a message and, for a file of 10 GB, 5,000 for a queue.
const PART_BYTES: u64 = 2 << 20;
/// Parts are made no smaller to fit a queue.
const PART_BYTES_MIN: u64 = 1024;

const TOO_LONG: [Reason; 4] = [
    Reason::MSG_TOO_BIG_FOR_Q,
    Reason::MSG_TOO_BIG_FOR_Q_MGR,
    Reason::MSG_TOO_BIG_FOR_CHANNEL,
    Reason::DATA_LENGTH_ERROR,
];

pub(super) struct Parcels<'a> {
    run: &'a Run<'a>,
    rules: &'a SendRules,
    queue: Queue,
    /// A longer file is split, or refused.
    whole_bytes_max: u64,
    part_bytes: u64,
}

pub(super) struct Failure {
    pub(super) refusal: Refusal,
    /// The branch holds the start of the file.
    pub(super) has_put_parts: bool,
}

pub(super) enum Refusal {
    /// It is tried again after the next scan.
    NotNow,
    /// Other files may do better.
    OfFile(String),
    OfAll(client::Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, has_put_parts: false }
    }
}

impl<'a> Parcels<'a> {
    pub(super) async fn open(
        connection: &mut Connection,
        run: &'a Run<'a>,
        rules: &'a SendRules,
    ) -> Result<Self, client::Error> {
        let mut options = OpenOptions::OUTPUT | OpenOptions::FAIL_IF_QUIESCING;
        // In a cluster, the parts of a file must all go to one queue.
        options.set(OpenOptions::BIND_ON_GROUP, rules.may_split);
        let queue = match &run.transfer.object {
            Object::Queue(name) => connection.open(name, options).await?,
            Object::Topic(topic) => {
                let (object_type, object_string) = (MQOT_TOPIC, VariableString::new(topic));
                let object = ObjectDescriptor { object_type, object_string, ..Default::default() };
                connection.open_object(object, options).await?
            }
        };
        let carried = connection.message_bytes_max() as u64;
        let chosen = rules.part_bytes.map(|bytes| bytes as u64);
        let whole_bytes_max = chosen.unwrap_or(carried).min(carried);
        let part_bytes = chosen.unwrap_or(PART_BYTES).min(carried);
        Ok(Self { run, rules, queue, whole_bytes_max, part_bytes })
    }

    /// Puts `file`, which is now at `path`.
    pub(super) async fn send(
        &mut self,
        connection: &mut Connection,
        volume: &dyn Volume,
        path: &Path,
        file: &Candidate,
    ) -> Result<(), Failure> {
        let bytes = file.stamp.bytes;
        loop {
            let is_whole = bytes <= self.whole_bytes_max;
            if !is_whole && !self.rules.may_split {
                let limit = format!("the channel, which carries {}", self.whole_bytes_max);
                return Err(too_long(bytes, &limit).into());
            }
            let part_bytes = if is_whole { bytes } else { self.part_bytes };
            let mut parts = 0;
            let outcome = self.put(connection, volume, path, file, part_bytes, &mut parts).await;
            let refusal = match outcome {
                Ok(()) => return Ok(()),
                Err(Refusal::OfAll(error)) => self.judge(error, bytes, part_bytes),
                Err(refusal) => Some(refusal),
            };
            if refusal.is_some() || parts > 0 {
                let refusal = refusal.unwrap_or(Refusal::NotNow);
                return Err(Failure { refusal, has_put_parts: parts > 0 });
            }
        }
    }

    /// `None` if it has learnt to send smaller messages.
    fn judge(&mut self, error: client::Error, bytes: u64, part_bytes: u64) -> Option<Refusal> {
        let reason = error.reason();
        let of_file = || Refusal::OfFile(format!("{}{}", error.explanation(), remedy(reason)));
        match reason {
            _ if TOO_LONG.contains(&reason) && !self.rules.may_split => {
                Some(too_long(bytes, &format!("{} (reason {reason})", self.queue.name())))
            }
            _ if TOO_LONG.contains(&reason) && part_bytes / 2 < PART_BYTES_MIN => Some(of_file()),
            _ if TOO_LONG.contains(&reason) => {
                self.whole_bytes_max = self.whole_bytes_max.min(part_bytes - 1);
                self.part_bytes = self.part_bytes.min(part_bytes / 2);
                None
            }
            // A queue that lacks room for all of these parts may have room for other files.
            Reason::Q_FULL | Reason::SYNCPOINT_LIMIT_REACHED if part_bytes < bytes => {
                Some(of_file())
            }
            // A subscriber's MAXMSGL or selector may be the cause.
            Reason::PUBLICATION_FAILURE | Reason::NO_SUBS_MATCHED => Some(of_file()),
            _ => Some(Refusal::OfAll(error)),
        }
    }

    /// Counts in `parts` the messages that it has put.
    async fn put(
        &self,
        connection: &mut Connection,
        volume: &dyn Volume,
        path: &Path,
        file: &Candidate,
        part_bytes: u64,
        parts: &mut i32,
    ) -> Result<(), Refusal> {
        let unreadable = |error: std::io::Error| Refusal::OfFile(error.to_string());
        let name = self.rules.name.as_ref().map_or(file.name.as_os_str(), |name| name.as_ref());
        let (bytes, mut reader) = (file.stamp.bytes, volume.read(path).map_err(unreadable)?);
        let group = (part_bytes < bytes).then(new_group_id);
        let (mut left, mut hash) = (bytes, Sha256::new());
        loop {
            let mut body = vec![0; part_bytes.min(left) as usize];
            reader.read_exact(&mut body).map_err(unreadable)?;
            hash.update(&body);
            left -= body.len() as u64;
            let sha256 = (left == 0).then(|| hash.clone().finish());
            let mut message =
                self.addressed(labelled(body, name, bytes, sha256.as_ref().map(|it| &it[..])));
            if let Some(group) = group {
                let mut flags = MessageFlags::MSG_IN_GROUP;
                flags.set(MessageFlags::LAST_MSG_IN_GROUP, left == 0);
                let descriptor = &mut message.descriptor;
                (descriptor.group_id, descriptor.msg_seq_number) = (group, *parts + 1);
                descriptor.msg_flags = flags.bits();
            }
            connection.send(&self.queue, &message).await.map_err(Refusal::OfAll)?;
            *parts += 1;
            if left == 0 {
                return Ok(());
            } else if self.run.is_over() {
                return Err(Refusal::NotNow);
            }
        }
    }

    fn addressed(&self, mut message: Outgoing) -> Outgoing {
        message.descriptor.ccsid = self.rules.ccsid;
        match self.run.transfer.object {
            Object::Queue(_) => message,
            Object::Topic(_) => message.needing_a_subscriber(),
        }
        .persistent(self.rules.is_persistent)
    }
}

fn too_long(bytes: u64, limit: &str) -> Refusal {
    Refusal::OfFile(format!(
        "its {bytes} bytes, with their properties, are too many for {limit}. Raise MAXMSGL, or set \
         split = true if the receiver can join a group of messages"
    ))
}

fn new_group_id() -> Id {
    let mut id = Id::NONE;
    id.0[..8].copy_from_slice(b"QMFILE  ");
    id.0[8..].copy_from_slice(Uuid::new_v4().as_bytes());
    id
}
