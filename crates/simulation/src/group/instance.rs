//! One process of an instance: it follows, and if it is elected it runs the applications.

use std::{future::pending, sync::Arc, time::Duration};

use engine::Lsn;
use replication::{
    Candidacy, Deposed, End, Host, Image, Leadership, Mark, Records, Replica, Settings,
};
use server::{Mirror, Picture};
use tokio::{runtime::Handle, task::JoinHandle, time::sleep};

use super::host::SimHost;
use crate::{
    applications::{Applications, Dice, inspect},
    machine::{Batch, Machine, Stop},
};

/// Runs until the instance ends.
pub(super) async fn live(host: SimHost, settings: Settings, waits_for_majority: bool) -> End {
    let (replica, candidacy) = match Replica::open(settings, Arc::new(host.clone())).await {
        Ok(opened) => opened,
        Err(error) => return End::Failure(error.to_string()),
    };
    host.surroundings
        .lock()
        .listening
        .insert(host.name.clone(), (replica.clone(), Handle::current()));
    let leading = async {
        _ = lead(&host, candidacy, waits_for_majority).await;
        pending().await
    };
    tokio::select! {
        end = replica.ended() => end,
        never = leading => never,
    }
}

/// An image, and what came of writing it.
type Written = (Box<dyn Image>, store::Result<()>);

/// Does what a server's writer does.
struct Writer {
    leadership: Leadership,
    waits_for_majority: bool,
    checkpoint: Option<JoinHandle<Written>>,
}

async fn lead(
    host: &SimHost,
    candidacy: Candidacy,
    waits_for_majority: bool,
) -> Result<(), Deposed> {
    let (mirror, leadership, _) = candidacy.win().await;
    let term = leadership.term();
    let mut machine = Machine::lent(Mirror::engine(mirror), leadership.pages());
    let mut writer = Writer { leadership, waits_for_majority: true, checkpoint: None };
    writer.write(&mut machine, |_| ()).await?;
    writer.waits_for_majority = waits_for_majority;

    let found = inspect(&mut machine).map_err(|stop| writer.give_way(stop))?;
    let mut ledger = host.surroundings.lock().history.begin(term, found).ok_or(Deposed)?;
    // Each term has numbers of its own.
    let mut dice = Dice::from_number(host.random(), (term as u32) << 16);
    let mut applications = Applications::new(&mut machine, &mut ledger, &mut dice);
    let acknowledge = |lsn| host.surroundings.lock().history.acknowledge(term, &host.name, lsn);
    loop {
        let (steps, pause_ms) = (1 + host.random() % 6, host.random() % 150);
        (0..steps).try_for_each(|_| applications.step()).map_err(|stop| writer.give_way(stop))?;
        host.surroundings.lock().history.propose(term, applications.ledger);
        writer.write(applications.machine, acknowledge).await?;
        sleep(Duration::from_millis(pause_ms)).await;
    }
}

impl Writer {
    async fn write(
        &mut self,
        machine: &mut Machine,
        acknowledge: impl Fn(Lsn),
    ) -> Result<(), Deposed> {
        if let Some(done) = self.checkpoint.take_if(|task| task.is_finished()) {
            // After a failure the disk is dead, and the instance is about to find that out.
            let (image, outcome) = done.await.expect("a checkpoint does not panic");
            outcome.map_err(|_| Deposed)?;
            machine.checkpoint_written(Picture::snapshot(&*image));
        }
        for Batch { records, last, snapshot } in machine.take_batches() {
            let mut encoded = Records::default();
            for record in records {
                encoded.push(|out| record.encode(out)).expect("a record can be encoded");
            }
            let mark = self.commit(encoded, snapshot.is_some()).await?;
            machine.durable = last;
            acknowledge(last);
            if let Some((mark, snapshot)) = mark.zip(snapshot) {
                let leadership = self.leadership.clone();
                let write =
                    async move { leadership.checkpoint(&mark, Picture::of(snapshot)).await };
                self.checkpoint = Some(tokio::spawn(write));
            }
        }
        Ok(())
    }

    async fn commit(&self, records: Records, is_checkpoint: bool) -> Result<Option<Mark>, Deposed> {
        let on_own_disk = async {
            sleep(Duration::from_millis(1)).await;
            self.leadership.flush().await;
        };
        tokio::select! {
            biased;
            outcome = self.leadership.commit(records, is_checkpoint) => outcome,
            () = on_own_disk, if !self.waits_for_majority && !is_checkpoint => Ok(None),
        }
    }

    /// The applications cannot go on past a page that cannot be read.
    fn give_way(&self, stop: Stop) -> Deposed {
        match stop {
            Stop::Store(error) => self.leadership.note_unreadable(&error),
            other => panic!("the applications met {other}"),
        }
        Deposed
    }
}
