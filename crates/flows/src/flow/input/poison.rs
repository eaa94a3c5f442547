//! Moves a message that has failed too often out of the way.

use std::{sync::Arc, time::Duration};

use client::Message;
use jiff::Timestamp;
use mqi::{
    Chars, CloseOptions, Name, ObjectDescriptor, OpenOptions, Reason, consts::*,
    headers::DeadLetterHeader,
};

use crate::{
    endpoint::{Backout, Endpoint, Lease},
    file::Table,
    flow::{
        fault::Fault,
        instance::Instance,
        unit::{Destination, Put},
    },
};

/// Where backout is asked for, and nothing gives a number.
const THRESHOLD_DEFAULT: i32 = 3;
const DELAY_DEFAULT: Duration = Duration::from_millis(250);
const DELAY_MAX: Duration = Duration::from_secs(30);

/// A flow's `backout`. What it leaves out is the endpoint's to say, and then the queue's.
pub(super) struct Policy {
    own: Option<Backout>,
    delay: Duration,
}

impl Policy {
    pub(super) fn read(table: Option<Table<'_>>) -> Self {
        let own = table.map(|table| Backout {
            threshold: table.get("threshold").integer(1..=65_535),
            queue: table.get("queue").object_name(),
        });
        let delay = table.and_then(|table| table.get("delay").seconds(0.01..=3600.0));
        Self {
            own: own.filter(|it| it.threshold.is_some() || it.queue.is_some()),
            delay: delay.unwrap_or(DELAY_DEFAULT),
        }
    }

    /// The pause after a failure of a message that had failed so often before.
    pub(super) fn delay(&self, attempts: i32) -> Duration {
        (self.delay * (1 << attempts.clamp(0, 16))).min(DELAY_MAX.max(self.delay))
    }

    /// Moves the message and commits, if its attempts are used up, and says whether they were. After
    /// an error the unit of work is rolled back.
    pub(super) async fn divert(
        &self,
        instance: &mut Instance,
        endpoint: &Arc<Endpoint>,
        queue: Option<&str>,
        message: &Message,
    ) -> Result<bool, Fault> {
        let outcome = self.try_divert(instance, endpoint, queue, message).await;
        if outcome.is_err() {
            instance.unit.roll_back().await;
        }
        outcome
    }

    async fn try_divert(
        &self,
        instance: &mut Instance,
        endpoint: &Arc<Endpoint>,
        queue: Option<&str>,
        message: &Message,
    ) -> Result<bool, Fault> {
        let link = instance.unit.held(endpoint)?;
        // An alias has no threshold of its own.
        let base = link.intake.as_ref().map(|it| Name::new(it.queue.resolved_name()));
        let input =
            base.filter(|name| !name.is_blank()).or(queue.map(Name::new)).unwrap_or(Name::BLANK);
        let rules = || self.own.iter().chain(&endpoint.definition.backout);
        let (mut threshold, mut named) = (
            rules().find_map(|it| it.threshold),
            rules().find_map(|it| it.queue.as_deref().map(Name::new)),
        );
        if queue.is_some() && (threshold.is_none() || named.is_none()) {
            let selectors = [MQIA_BACKOUT_THRESHOLD, MQCA_BACKOUT_REQ_Q_NAME];
            let object = ObjectDescriptor { object_name: input, ..Default::default() };
            let (number, name) = inquire(&mut link.lease, object, &selectors).await;
            (threshold, named) = (threshold.or(number), named.or(name));
        }
        let attempts = message.descriptor.backout_count;
        if threshold
            .or(rules().next().map(|_| THRESHOLD_DEFAULT))
            .is_none_or(|limit| attempts < limit)
        {
            return Ok(false);
        }
        let object = ObjectDescriptor { object_type: MQOT_Q_MGR, ..Default::default() };
        let (_, dead_letters) = inquire(&mut link.lease, object, &[MQCA_DEAD_LETTER_Q_NAME]).await;
        let queue_manager = Name::new(&link.lease.details().queue_manager);
        let mut causes = Vec::new();
        let candidates = named.into_iter().chain(dead_letters.filter(|it| named != Some(*it)));
        for name in candidates.filter(|name| *name != input) {
            let mut put = Put::of(
                Destination::Queue(name, Name::BLANK),
                message.clone(),
                Some(&message.descriptor),
            );
            if Some(name) == dead_letters {
                put.data = dead_letter(input, queue_manager, &instance.job.name)
                    .prepend(&mut put.descriptor, put.data);
            }
            match instance.unit.put(endpoint, &mut put).await {
                Ok(()) => {
                    instance.unit.commit().await?;
                    instance.counts.backed_out.inc();
                    let id = message.descriptor.msg_id;
                    instance.job.log.error(format_args!(
                        "message {id} is moved to {name} after {attempts} attempts"
                    ));
                    return Ok(true);
                }
                Err(fault) if fault.outage.is_some() || fault.is_rollback() => return Err(fault),
                Err(fault) => causes.push(fault.text),
            }
        }
        if dead_letters.is_none() {
            causes.push("the queue manager has no DEADQ".into());
        }
        let causes = causes.join("; ");
        Err(format!(
            "its attempts are used up, and no backout or dead-letter queue takes it: {causes}"
        )
        .into())
    }
}

/// The first number and the first name, where they are set and may be read.
async fn inquire(
    lease: &mut Lease,
    object: ObjectDescriptor,
    selectors: &[i32],
) -> (Option<i32>, Option<Name>) {
    let Ok(object) = lease.open_object(object, OpenOptions::INQUIRE).await else {
        return (None, None);
    };
    let values = lease.inquire(&object, selectors).await.unwrap_or_default();
    _ = lease.close(object, CloseOptions::empty()).await;
    let name = values.characters.first_chunk().map(|bytes| Chars(*bytes).normalized());
    (values.integers.first().copied().filter(|&it| it > 0), name.filter(|name| !name.is_blank()))
}

fn dead_letter(queue: Name, queue_manager: Name, flow: &str) -> DeadLetterHeader {
    let now = Timestamp::now();
    DeadLetterHeader {
        reason: Reason::BACKOUT_THRESHOLD_REACHED,
        dest_q_name: queue,
        dest_q_mgr_name: queue_manager,
        put_appl_type: MQAT_UNIX,
        put_appl_name: Chars::new(flow),
        put_date: Chars::new(&now.strftime("%Y%m%d").to_string()),
        put_time: Chars::new(&now.strftime("%H%M%S%2f").to_string()),
        ..DeadLetterHeader::default()
    }
}
