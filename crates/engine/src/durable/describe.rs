//! Records in words, for whoever reads the log.

use std::collections::BTreeMap;

use mqi::{Descriptor, Xid};

use super::Record;
use crate::{Message, QueueId, queue::Position, unit::UnitId};

impl Record {
    /// One line about the record. It has no message data and no attributes, which may be secret.
    pub fn describe(&self, names: &BTreeMap<QueueId, String>) -> String {
        let name = |id: &QueueId| names.get(id).cloned().unwrap_or_else(|| format!("#{}", id.0));
        let place = |queue, position: &Position, unit: &Option<UnitId>| {
            let unit = unit.map(|unit| format!(" unit={}", unit.0)).unwrap_or_default();
            format!("queue={} position={position}{unit}", name(queue))
        };
        match self {
            Self::Start { run } => format!("START run={run}"),
            Self::LeaseIds { below_block } => format!("LEASE-IDS below={below_block}"),
            Self::Define { object, .. } => format!("DEFINE {:?} {}", object.kind, object.name),
            Self::Delete { namespace, name } => format!("DELETE {namespace:?} {name}"),
            Self::Clear { queue } => format!("CLEAR queue={}", name(queue)),
            Self::Put { queue, position, unit, message } => {
                put(&place(queue, position, unit), message, message.data.len())
            }
            Self::PutStaged { queue, position, unit, message, part } => {
                put(&place(queue, position, unit), message, message.data.len() + part.len())
            }
            Self::PutCopy { queue, position, unit, message, shared } => {
                put(&place(queue, position, unit), message, message.data.len() + *shared as usize)
            }
            Self::Chunk { start, bytes } => format!("CHUNK start={start} length={}", bytes.len()),
            Self::Get { queue, position, unit } => format!("GET {}", place(queue, position, unit)),
            Self::Note { queue, position, .. } => format!("NOTE {}", place(queue, position, &None)),
            Self::Commit { unit } => format!("COMMIT unit={}", unit.0),
            Self::Backout { unit } => format!("BACKOUT unit={}", unit.0),
            Self::Prepare { unit, xid } => format!("PREPARE unit={} xid={}", unit.0, words(xid)),
            Self::Resolve { unit, xid, committed } => {
                format!("RESOLVE unit={} xid={} committed={committed}", unit.0, words(xid))
            }
            Self::Forget { xid } => format!("FORGET xid={}", words(xid)),
            Self::Channel { key, saved: None } => format!("FORGET-CHANNEL {}", key.channel),
            Self::Channel { key, saved: Some(saved) } => {
                let doubt = saved.doubt.map(|doubt| format!(" in-doubt-unit={}", doubt.unit.0));
                format!(
                    "CHANNEL {} sequence={}{}",
                    key.channel,
                    saved.committed.sequence,
                    doubt.unwrap_or_default()
                )
            }
            Self::Batch { key, saved, unit, committed } => {
                format!(
                    "BATCH {} unit={} committed={committed} sequence={}",
                    key.channel, unit.0, saved.committed.sequence
                )
            }
            Self::Advert { cluster, advert } => {
                let (key, verb) =
                    (&advert.key, if advert.is_live() { "ADVERT" } else { "WITHDRAW" });
                format!("{verb} cluster={cluster} owner={} {:?}", key.owner.name, key.subject)
            }
            Self::ForgetAdvert { cluster, key } => {
                format!(
                    "FORGET-ADVERT cluster={cluster} owner={} {:?}",
                    key.owner.name, key.subject
                )
            }
            Self::Counters(_)
            | Self::Page { .. }
            | Self::Index { .. }
            | Self::Bodies(_)
            | Self::PagedPut { .. }
            | Self::Backouts { .. }
            | Self::Unit { .. } => "CHECKPOINT-STATE".into(),
        }
    }

    /// The message data in a record that was [decoded](Self::decode).
    pub fn data(&self) -> Option<&[u8]> {
        match self {
            Self::Put { message, .. } => Some(message.data.front()),
            Self::PutStaged { message, .. } | Self::PutCopy { message, .. } => {
                Some(&message.data.front()[..]).filter(|it| !it.is_empty())
            }
            Self::Chunk { bytes, .. } => Some(bytes),
            _ => None,
        }
    }
}

fn put(place: &str, message: &Message, length: usize) -> String {
    let Descriptor { msg_id, correl_id, put_date, put_time, .. } = &message.descriptor;
    format!(
        "PUT {place} length={length} time={put_date}T{put_time} msgid={msg_id} correlid={correl_id}"
    )
}

fn words(Xid { format_id, global, branch }: &Xid) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>();
    format!("{format_id}:{}:{}", hex(global), hex(branch))
}
