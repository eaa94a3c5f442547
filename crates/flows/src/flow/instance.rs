//! One of a flow's workers, which takes one message at a time through the steps.

use std::{pin::Pin, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Flow,
    fault::{Fault, Outage},
    passage::Passage,
    steps::Step,
    unit::Unit,
};
use crate::{endpoint::SHARED_APPLICATION, meters::Counter, runner::Job};

/// Between attempts at something that an administrator must mend.
pub(super) const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Instance {
    pub(super) flow: Arc<Flow>,
    pub(super) job: Job,
    pub(super) unit: Unit,
    pub(super) counts: Counts,
    /// How many catches enclose the step that is running.
    pub(super) catches: usize,
}

pub(super) struct Counts {
    messages: Counter,
    failures: Counter,
    caught: Counter,
    rollbacks: Counter,
    microseconds: Counter,
    pub(super) backed_out: Counter,
    pub(super) discarded: Counter,
}

impl Instance {
    /// `number` is from 1.
    pub(super) fn new(flow: Arc<Flow>, job: Job, number: usize) -> Self {
        let counter = |name, help| job.meters.counter(name, help);
        let counts = Counts {
            messages: counter("messages", "Messages and requests whose work was completed"),
            failures: counter("failures", "Attempts that failed"),
            caught: counter("caught", "Errors that a catch took"),
            rollbacks: counter("rollbacks", "Units of work that a moved connection backed out"),
            microseconds: counter("busy_microseconds", "Time spent in steps and commits"),
            backed_out: counter("backed_out", "Messages moved to a backout or dead-letter queue"),
            discarded: counter("discarded", "Messages that failed outside a unit of work"),
        };
        Self {
            unit: Unit::new(Arc::clone(&flow), job.clone(), number),
            flow,
            job,
            counts,
            catches: 0,
        }
    }

    /// Runs the steps, and ends the unit of work one way or the other.
    pub(super) async fn process(&mut self, passage: &mut Passage) -> Result<(), Fault> {
        let (start, flow) = (Instant::now(), Arc::clone(&self.flow));
        let mut outcome = self.guard(&flow.steps, flow.catch.as_deref(), passage).await;
        if outcome.is_ok() {
            outcome = self.unit.commit().await;
        }
        match &outcome {
            Ok(()) => self.counts.messages.inc(),
            Err(fault) => {
                self.unit.roll_back().await;
                if fault.is_rollback() {
                    self.counts.rollbacks.inc()
                } else {
                    self.counts.failures.inc()
                }
            }
        };
        self.counts.microseconds.inc_by(start.elapsed().as_micros() as u64);
        outcome
    }

    pub(super) fn run<'a>(
        &'a mut self,
        steps: &'a [Step],
        passage: &'a mut Passage,
    ) -> Pin<Box<dyn Future<Output = Result<(), Fault>> + Send + 'a>> {
        Box::pin(async move {
            for step in steps {
                let before = step.catch.as_ref().map(|_| passage.remember());
                self.catches += usize::from(before.is_some());
                let outcome = step.perform(self, passage).await;
                self.catches -= usize::from(before.is_some());
                match (outcome, step.catch.as_deref().zip(before)) {
                    (Err(fault), Some((catch, before))) => {
                        passage.restore(before);
                        self.catch(fault, catch, passage).await?;
                    }
                    (outcome, _) => outcome?,
                }
            }
            Ok(())
        })
    }

    async fn guard(
        &mut self,
        steps: &[Step],
        catch: Option<&[Step]>,
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        let Some(catch) = catch else { return self.run(steps, passage).await };
        let before = passage.remember();
        self.catches += 1;
        let outcome = self.run(steps, passage).await;
        self.catches -= 1;
        let Err(fault) = outcome else { return Ok(()) };
        passage.restore(before);
        self.catch(fault, catch, passage).await
    }

    async fn catch(
        &mut self,
        fault: Fault,
        steps: &[Step],
        passage: &mut Passage,
    ) -> Result<(), Fault> {
        if fault.is_rollback() {
            if !self.flow.catches_rollback {
                return Err(fault);
            }
            // The other parts go too. Otherwise the input could be committed without an output.
            self.unit.roll_back().await;
            self.counts.rollbacks.inc();
        }
        self.counts.caught.inc();
        self.job.log.warning(format_args!("caught: {fault}"));
        passage.fault = Some(fault);
        self.run(steps, passage).await
    }

    /// Takes no further message, to use up its attempts, until what was missing is back.
    pub(super) async fn outwait(&mut self, outage: &Outage) -> Option<()> {
        match outage {
            Outage::Endpoint(endpoint) if self.unit.is_home(endpoint) => {}
            Outage::Endpoint(endpoint) => {
                endpoint.give_back(self.job.connect_as(endpoint, SHARED_APPLICATION).await?);
            }
            // A global flow connects as it recovers.
            Outage::Database(_) if self.flow.coordinator.is_some() => {}
            Outage::Database(name) => {
                let database = &self.flow.databases[name];
                while let Err(fault) = self.job.unless_stopped(self.unit.reach(database)).await? {
                    self.job.waiting(fault);
                    self.job.pause(RETRY_PAUSE).await?;
                }
            }
        }
        Some(())
    }
}
