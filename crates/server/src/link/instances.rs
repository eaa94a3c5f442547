//! The sockets that are using a channel, where commands can see and stop them.

use std::{collections::BTreeMap, sync::Arc};

use admin::ChannelInstance;
use parking_lot::Mutex;

use crate::mailbox::{Event, Mailbox};

#[derive(Default)]
pub(crate) struct Instances(Mutex<(u64, BTreeMap<u64, Arc<Instance>>)>);

/// Only its own socket's task changes it, so its lock is hardly ever contended.
pub(crate) struct Instance {
    pub(super) status: Mutex<ChannelInstance>,
    mailbox: Arc<Mailbox>,
}

impl Instances {
    /// Gives the instance its number.
    pub(super) fn add(&self, status: ChannelInstance, mailbox: &Arc<Mailbox>) -> Arc<Instance> {
        let (number, all) = &mut *self.0.lock();
        *number += 1;
        let status = Mutex::new(ChannelInstance { number: *number, ..status });
        Arc::clone(
            all.entry(*number)
                .or_insert(Arc::new(Instance { status, mailbox: Arc::clone(mailbox) })),
        )
    }

    pub(super) fn remove(&self, instance: &Instance) {
        let number = instance.status.lock().number;
        self.0.lock().1.remove(&number);
    }

    pub(crate) fn all(&self) -> Vec<ChannelInstance> {
        let all: Vec<_> = self.0.lock().1.values().cloned().collect();
        all.iter().map(|instance| instance.status.lock().clone()).collect()
    }

    pub(crate) fn stop(&self, number: u64, force: bool) {
        let instance = self.0.lock().1.get(&number).cloned();
        if let Some(instance) = instance {
            instance.status.lock().is_stopping = true;
            instance.mailbox.send(Event::StopChannel { force });
        }
    }
}
