//! The load that the user asked for, and which connection uses which queues.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::value_parser;
use mqi::{MESSAGE_BYTES_MAX, OpenOptions};

use super::body::HEADER_BYTES;
use crate::messages::{get::seconds, queue_name};

const COUNT_MAX: i64 = 1_000_000;
const DURATION_MAX: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Workload {
    /// A sender waits for a receiver's reply to each request
    RequestReply,
    /// Senders put, and receivers get
    OneWay,
    /// Each sender gets its own message back, and there are no receivers
    PutGet,
}

#[derive(Clone, clap::Args)]
pub(super) struct Plan {
    /// What the connections do
    #[arg(long, value_enum, default_value_t = Workload::RequestReply)]
    pub(super) workload: Workload,
    /// Send persistent messages, and commit after each step
    #[arg(long)]
    pub(super) persistent: bool,
    /// The size of a message
    #[arg(long, value_name = "BYTES", default_value_t = 2048)]
    #[arg(value_parser = value_parser!(u32).range(HEADER_BYTES as i64..=MESSAGE_BYTES_MAX as i64))]
    pub(super) size: u32,
    /// The connections that send
    #[arg(long, value_name = "N", default_value_t = 8)]
    #[arg(value_parser = value_parser!(u32).range(1..=COUNT_MAX))]
    pub(super) senders: u32,
    /// The connections that receive [default: one for each sender or queue, whichever is more]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=COUNT_MAX))]
    receivers: Option<u32>,
    /// Further connections, which open a queue and then do nothing
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u32).range(..=COUNT_MAX))]
    pub(super) idle: u32,
    /// The queues to spread the load over. Each has a second one for any replies
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=COUNT_MAX))]
    pub(super) queues: u32,
    /// Send this many a second in all [default: as many as possible]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(super) rate: Option<u32>,
    /// How long to measure
    #[arg(long, default_value = "10", value_parser = seconds)]
    pub(super) seconds: Duration,
    /// How long to run before that
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    pub(super) warmup: Duration,
    /// The model to make the queues from [default: SYSTEM.JMS.TEMPQ.MODEL, or with
    /// --persistent SYSTEM.DURABLE.MODEL.QUEUE]
    #[arg(long, value_name = "QUEUE", value_parser = queue_name)]
    model: Option<String>,
}

/// One connection's place. Queues are numbered, and those for replies follow the others.
pub(super) struct Seat {
    /// Among those with the same role.
    pub(super) number: u32,
    /// It takes these in turn.
    pub(super) lanes: Vec<Vec<(usize, OpenOptions)>>,
}

impl Plan {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(!self.seconds.is_zero(), "--seconds must be more than 0");
        ensure!(self.seconds.max(self.warmup) <= DURATION_MAX, "a run lasts at most 30 days");
        match (self.workload, self.receivers) {
            (_, None) => {}
            (Workload::PutGet, Some(_)) => bail!("put-get has no receivers"),
            (_, Some(receivers)) => ensure!(
                receivers >= self.queues,
                "a receiver waits on one queue, so --receivers must be at least --queues"
            ),
        }
        Ok(())
    }

    pub(super) fn model(&self) -> &str {
        match (&self.model, self.persistent) {
            (Some(model), _) => model,
            (None, true) => "SYSTEM.DURABLE.MODEL.QUEUE",
            (None, false) => "SYSTEM.JMS.TEMPQ.MODEL",
        }
    }

    pub(super) fn receivers(&self) -> usize {
        match self.workload {
            Workload::PutGet => 0,
            _ => self.receivers.unwrap_or(self.senders.max(self.queues)) as usize,
        }
    }

    pub(super) fn connections(&self) -> usize {
        self.senders as usize + self.receivers() + self.idle as usize
    }

    /// With those for replies.
    pub(super) fn all_queues(&self) -> usize {
        self.queues as usize * if self.workload == Workload::RequestReply { 2 } else { 1 }
    }

    /// The queue on which a receiver waits.
    pub(super) fn queue_of(&self, receiver: usize) -> usize {
        receiver % self.queues as usize
    }

    /// The senders, then the receivers, then those that stay idle.
    pub(super) fn seats(&self) -> impl Iterator<Item = Seat> {
        let (input, output) = (OpenOptions::INPUT_SHARED, OpenOptions::OUTPUT);
        let queues = self.queues as usize;
        let lane = move |queue, own, reply| match self.workload {
            Workload::RequestReply => vec![(queue, own), (queues + queue, reply)],
            Workload::OneWay => vec![(queue, own)],
            Workload::PutGet => vec![(queue, own | reply)],
        };
        let senders = (0..self.senders).map(move |number| {
            let own = (number as usize % queues..queues).step_by(self.senders as usize);
            Seat { number, lanes: own.map(|queue| lane(queue, output, input)).collect() }
        });
        let receivers = (0..self.receivers()).map(move |number| Seat {
            number: number as u32,
            lanes: vec![lane(self.queue_of(number), input, output)],
        });
        let idlers = (0..self.idle).map(move |number| Seat {
            number,
            lanes: vec![vec![(number as usize % queues, output)]],
        });
        senders.chain(receivers).chain(idlers)
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    #[track_caller]
    fn check(flags: &str, expected: &[&[usize]]) {
        let command = Plan::augment_args(clap::Command::new("bench").no_binary_name(true));
        let plan = Plan::from_arg_matches(&command.get_matches_from(flags.split(' '))).unwrap();
        let queues = |seat: Seat| seat.lanes.concat().iter().map(|(queue, _)| *queue).collect();
        assert_eq!(plan.seats().map(queues).collect::<Vec<Vec<_>>>(), expected);
    }

    #[test]
    fn every_queue_has_a_sender_and_a_receiver() {
        check("--workload put-get --senders 2 --queues 5", &[&[0, 2, 4], &[1, 3]]);
        check("--workload put-get --senders 3 --queues 2 --idle 1", &[&[0], &[1], &[0], &[0]]);
        check("--workload one-way --senders 1 --queues 2", &[&[0, 1], &[0], &[1]]);
        check("--senders 1 --queues 2", &[&[0, 2, 1, 3], &[0, 2], &[1, 3]]);
    }
}
