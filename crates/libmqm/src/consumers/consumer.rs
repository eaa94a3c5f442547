//! One message consumer, and when it is next due.

use std::time::{Duration, Instant};

use client::raw::Get;
use mqi::{GetOptions, consts::*};

use super::Callback;
use crate::{boundary::layouts::MQGMO, reception::Reception};

/// How soon a get is tried again after a failure that may pass.
const REST: Duration = Duration::from_secs(1);

pub(crate) struct Consumer {
    pub(super) callback: Callback,
    pub(super) reception: Reception,
    /// As it was registered.
    pub(super) gmo: MQGMO,
    pub(crate) is_suspended: bool,
    /// When it is to be told that no message has come.
    pub(super) wait_ends: Option<Instant>,
    /// Its last get failed, and the next is not before then.
    pub(super) rests_until: Option<Instant>,
}

impl Consumer {
    pub(crate) fn new(callback: Callback, mut reception: Reception, gmo: MQGMO) -> Self {
        if browses_first_then_next(&gmo) {
            reception.asked.options.options -= GetOptions::BROWSE_NEXT;
        }
        let mut consumer = Self {
            callback,
            reception,
            gmo,
            is_suspended: false,
            wait_ends: None,
            rests_until: None,
        };
        consumer.restart_wait();
        consumer
    }

    pub(super) fn restart_wait(&mut self) {
        let waits = self.gmo.Options & MQGMO_WAIT != 0;
        let interval = u64::try_from(self.gmo.WaitInterval).ok().filter(|_| waits);
        self.wait_ends = interval.map(|ms| Instant::now() + Duration::from_millis(ms));
    }

    /// What to ask for now, if anything.
    pub(super) fn request(&self, now: Instant) -> Option<Get> {
        let is_resting = self.rests_until.is_some_and(|until| until > now);
        (!self.is_suspended && !is_resting).then(|| self.reception.request())
    }

    /// When the dispatcher must look at it again, if no message comes.
    pub(super) fn due(&self, now: Instant) -> Option<Instant> {
        let rest_ends = self.rests_until.filter(|&until| until > now);
        rest_ends.or(self.wait_ends).filter(|_| !self.is_suspended)
    }

    pub(super) fn on_message(&mut self) {
        if browses_first_then_next(&self.gmo) {
            let options = &mut self.reception.asked.options.options;
            *options = options.difference(GetOptions::BROWSE_FIRST) | GetOptions::BROWSE_NEXT;
        }
        self.rests_until = None;
    }

    /// With an interval of zero it is told once, and then not again before a message has come.
    pub(super) fn on_timeout(&mut self) {
        self.restart_wait();
        self.wait_ends.take_if(|_| self.gmo.WaitInterval == 0);
    }

    /// Leaves its queue alone for a while. Returns whether the last get had worked.
    pub(super) fn rest(&mut self) -> bool {
        self.rests_until.replace(Instant::now() + REST).is_none()
    }
}

fn browses_first_then_next(gmo: &MQGMO) -> bool {
    let both = MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT;
    gmo.Options & both == both
}
