//! The sockets that are using a channel, where commands can see and stop them.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc};

use admin::ChannelInstance;
use mqi::consts::{MQIACH_MAX_INSTANCES, MQIACH_MAX_INSTS_PER_CLIENT};
use parking_lot::Mutex;

use crate::{
    mailbox::{Event, Mailbox},
    security::Denial,
};

#[derive(Default)]
pub(crate) struct Instances(Mutex<Register>);

#[derive(Default)]
struct Register {
    last_number: u64,
    by_number: BTreeMap<u64, Arc<Instance>>,
    /// How many each channel has: in all, and from each address.
    counts: BTreeMap<(String, Option<IpAddr>), i32>,
}

/// Only its own socket's task changes it, so its lock is hardly ever contended.
pub(crate) struct Instance {
    pub(super) status: Mutex<ChannelInstance>,
    mailbox: Arc<Mailbox>,
}

impl Instances {
    /// Gives the instance its number, unless a limit has been reached.
    pub(super) fn add(
        &self,
        status: ChannelInstance,
        mailbox: &Arc<Mailbox>,
        total_max: Option<usize>,
    ) -> Result<Arc<Instance>, Denial> {
        let register = &mut *self.0.lock();
        if let Some(limit) = total_max.filter(|&limit| register.by_number.len() >= limit) {
            let denial = Denial::new(
                "AMQ9513E",
                format_args!("the queue manager has the {limit} sockets that MaxChannels allows"),
            );
            return Err(denial.advise("Raise it in the Channels stanza of qm.ini, and restart."));
        }
        let limits = [
            ("AMQ9489E", "MAXINST", MQIACH_MAX_INSTANCES),
            ("AMQ9490E", "MAXINSTC", MQIACH_MAX_INSTS_PER_CLIENT),
        ];
        for (key, (id, keyword, attribute)) in keys(&status).iter().zip(limits) {
            let (limit, name) = (status.channel.int(attribute), &status.channel.name);
            if register.counts.get(key).copied().unwrap_or(0) >= limit {
                let denial = Denial::new(
                    id,
                    format_args!("the channel has the {limit} sockets that {keyword} allows"),
                );
                return Err(denial.advise(format_args!(
                    "ALTER CHANNEL('{name}') CHLTYPE(SVRCONN) {keyword}({})",
                    limit + 1
                )));
            }
        }
        keys(&status).into_iter().for_each(|key| *register.counts.entry(key).or_default() += 1);
        register.last_number += 1;
        let status = Mutex::new(ChannelInstance { number: register.last_number, ..status });
        let instance = Arc::new(Instance { status, mailbox: Arc::clone(mailbox) });
        register.by_number.insert(register.last_number, Arc::clone(&instance));
        Ok(instance)
    }

    pub(super) fn remove(&self, instance: &Instance) {
        let status = instance.status.lock().clone();
        let register = &mut *self.0.lock();
        register.by_number.remove(&status.number);
        for key in keys(&status) {
            if let Some(count @ 2..) = register.counts.remove(&key) {
                register.counts.insert(key, count - 1);
            }
        }
    }

    pub(crate) fn all(&self) -> Vec<ChannelInstance> {
        let all: Vec<_> = self.0.lock().by_number.values().cloned().collect();
        all.iter().map(|instance| instance.status.lock().clone()).collect()
    }

    pub(crate) fn stop(&self, number: u64, why: Event) {
        let instance = self.0.lock().by_number.get(&number).cloned();
        if let Some(instance) = instance {
            instance.status.lock().is_stopping = true;
            instance.mailbox.send(why);
        }
    }
}

fn keys(status: &ChannelInstance) -> [(String, Option<IpAddr>); 2] {
    [None, Some(status.address.ip())].map(|address| (status.channel.name.clone(), address))
}
