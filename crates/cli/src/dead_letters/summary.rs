//! `quaymaster dlq list`: dead letters counted by reason and destination, or one to a line.

use std::{collections::BTreeMap, io};

use serde_json::json;

use inspection::{
    decode::{reason_name, timestamp},
    office::Letter,
};

use crate::{messages::details::print_json, terminal::print_line};

/// What a list shows of a letter.
pub(super) struct Row {
    cause: Cause,
    time: String,
    id: String,
    bytes: usize,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Cause {
    /// `None` for a message with no dead-letter header.
    reason: Option<i32>,
    queue: String,
    queue_manager: String,
}

/// For each cause, how many letters have it and when the oldest came.
#[derive(Default)]
pub(super) struct Summary(BTreeMap<Cause, (u64, String)>);

impl Row {
    pub(super) fn of(Letter { message, header, .. }: &Letter) -> Self {
        let descriptor = &message.descriptor;
        let (date, time) = (header.as_ref())
            .map_or((descriptor.put_date, descriptor.put_time), |h| (h.put_date, h.put_time));
        let fields = header.clone().unwrap_or_default();
        Self {
            cause: Cause {
                reason: header.as_ref().map(|header| header.reason.0),
                queue: fields.dest_q_name.to_string(),
                queue_manager: fields.dest_q_mgr_name.to_string(),
            },
            time: timestamp(&date, &time),
            id: descriptor.msg_id.to_string(),
            bytes: message.data.len(),
        }
    }

    pub(super) fn print(&self, json: bool) -> io::Result<()> {
        let Self { cause, time, id, bytes } = self;
        if json {
            return cause.print_json(json!({"MsgId": id, "PutDateTime": time, "Length": bytes}));
        }
        print_line(format_args!("{id}  {time:<23}  {}", cause.columns()))
    }
}

impl Summary {
    pub(super) fn add(&mut self, Row { cause, time, .. }: Row) {
        let (count, oldest) = self.0.entry(cause).or_insert_with(|| (0, time.clone()));
        *count += 1;
        if time < *oldest {
            *oldest = time;
        }
    }

    /// The commonest cause comes first.
    pub(super) fn print(&self, json: bool) -> io::Result<()> {
        let mut causes: Vec<_> = self.0.iter().collect();
        causes.sort_by_key(|(_, (count, _))| u64::MAX - count);
        if !json && !causes.is_empty() {
            print_line(format_args!(
                "{:>7}  {:<23}  {:<34}  DESTINATION",
                "COUNT", "OLDEST", "REASON"
            ))?;
        }
        causes.into_iter().try_for_each(|(cause, (count, oldest))| match json {
            true => cause.print_json(json!({"Count": count, "Oldest": oldest})),
            false => print_line(format_args!("{count:>7}  {oldest:<23}  {}", cause.columns())),
        })
    }
}

impl Cause {
    fn reason_name(&self) -> Option<String> {
        self.reason.map(|code| reason_name(mqi::Reason(code)))
    }

    fn columns(&self) -> String {
        let Some((code, name)) = self.reason.zip(self.reason_name()) else {
            return "no dead-letter header".into();
        };
        let at = if self.queue_manager.is_empty() { "" } else { " at " };
        format!("{:<34}  {}{at}{}", format!("{code} {name}"), self.queue, self.queue_manager)
    }

    fn print_json(&self, mut fields: serde_json::Value) -> io::Result<()> {
        fields["Reason"] = self.reason.into();
        fields["ReasonName"] = self.reason_name().into();
        fields["DestQName"] = self.queue.as_str().into();
        fields["DestQMgrName"] = self.queue_manager.as_str().into();
        print_json(&fields)
    }
}
