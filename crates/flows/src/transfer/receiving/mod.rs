//! Messages to files.
//!
//! A batch's files are written and synced in its hidden folder, and get their names only after its
//! messages are committed. For an SFTP server that folder is in the [`spool`].

mod courier;
mod landing;
mod source;
mod spool;

use std::{path::Path, time::Duration};

use client::Connection;

pub(super) use self::{
    landing::DAMAGED,
    spool::{SPOOL, has_spooled},
};
use self::{landing::Landing, source::Source, spool::Spool};
use super::{
    BATCH_BYTES, BATCH_FILES_MAX, Mover, Run,
    definition::ReceiveRules,
    journal::{Batch, Decision},
    on_own_thread,
    trouble::Trouble,
    volume::{Local, Volume},
};

/// How long to wait for a message before looking around.
const WAIT: Duration = Duration::from_secs(2);

pub(super) struct Receiver<'a> {
    run: &'a Run<'a>,
    rules: &'a ReceiveRules,
    /// The destination, or the spool's folder.
    folder: &'a Path,
    spool: Option<&'a Spool>,
    landing: Landing,
    /// After a failure the next batch is smaller, so that whatever can arrive does.
    files_max: usize,
}

impl Receiver<'_> {
    pub(super) async fn run(
        run: &Run<'_>,
        rules: &ReceiveRules,
        state: &Path,
    ) -> Result<(), String> {
        let (site, job) = (&run.transfer.site, run.job);
        let receive = async |folder, spool| {
            let landing = Landing::new(job);
            run.keep_going(&mut Receiver {
                run,
                rules,
                folder,
                spool,
                landing,
                files_max: BATCH_FILES_MAX,
            })
            .await
        };
        if site.remote.is_none() {
            return receive(&site.folder, None).await;
        }
        let spool = Spool::open(state.join(SPOOL), job).map_err(|error| error.to_string())?;
        let courier = {
            let (spool, site, job) = (spool.clone(), site.clone(), job.part(1));
            let pause = run.transfer.retry_interval;
            on_own_thread(async move || courier::run(&spool, &site, &job, pause).await)
        };
        let outcome = receive(spool.folder(), Some(&spool)).await;
        spool.close();
        courier.await?;
        if spool.files() > 0 {
            job.log.warning(format_args!(
                "{} files wait in {:?} until the transfer runs again",
                spool.files(),
                spool.folder()
            ));
        }
        outcome
    }

    /// Waits a while for a message, and takes it with those behind it.
    async fn receive_batch(
        &mut self,
        connection: &mut Connection,
        source: &Source<'_>,
        files_max: usize,
    ) -> Result<(), Trouble> {
        let (run, volume, batch) = (self.run, Local::default(), self.run.journal.new_batch());
        let hidden = batch.within(self.folder);
        let mut branch = connection.xa_start(&batch.xid()).await?;
        let first = run.job.unless_stopped(source.next(&mut branch, WAIT)).await;
        let mut next = first.transpose()?.flatten();
        if next.is_none() {
            return Ok(());
        }
        volume.make_folder(&hidden)?;
        let (mut arrivals, mut files, mut bytes) = (Vec::new(), Vec::new(), 0);
        while let Some(message) = next.take() {
            let mut file = volume.write(&landing::staged(&hidden, arrivals.len()))?;
            let Some((arrival, size)) = source.unpack(&mut branch, &message, &mut file).await?
            else {
                return Ok(volume.discard_folder(&hidden)?);
            };
            arrivals.push(arrival);
            files.push(file);
            bytes += size;
            if arrivals.len() < files_max && bytes < BATCH_BYTES {
                let outcome = source.next(&mut branch, Duration::ZERO).await;
                next = outcome.inspect_err(|_| self.files_max = arrivals.len())?;
            }
        }
        files.into_iter().try_for_each(|file| file.finish())?;
        volume.sync_folder(&hidden)?;
        volume.sync_folder(self.folder)?;
        branch.end().await?;
        let decision = run.journal.commit(connection, batch, arrivals).await?;
        run.finish(&decision, self)
    }

    /// Deletes what batches that were rolled back have written.
    fn discard_undone(&self) -> Result<(), Trouble> {
        let volume = Local::default();
        let entries = volume.list(self.folder)?;
        let mut undone = entries.iter().filter(|entry| self.run.journal.owns(&entry.name));
        Ok(undone.try_for_each(|entry| volume.discard_folder(&self.folder.join(&entry.name)))?)
    }
}

impl Mover for Receiver<'_> {
    fn finish(&mut self, decision: &Decision) -> Result<(), Trouble> {
        let (volume, hidden) = (Local::default(), decision.batch.within(self.folder));
        volume.check_folder(self.folder)?;
        match self.spool {
            // The spool has taken it over.
            Some(_) if volume.look(&hidden)?.is_none() => {
                return Ok(volume.sync_folder(self.folder)?);
            }
            _ => self.run.journal.check_hidden(&volume, &hidden)?,
        }
        let arrivals = landing::completed(&volume, &hidden, &decision.arrivals)?;
        self.landing.set_damaged_aside(&volume, &hidden, self.folder, &arrivals)?;
        let Some(spool) = self.spool else {
            let arrivals = arrivals.iter().enumerate();
            return Ok(self.landing.give_names(&volume, &hidden, self.folder, arrivals)?);
        };
        spool.add(&hidden, &decision.batch, &arrivals)?;
        Ok(volume.sync_folder(self.folder)?)
    }

    fn tidy(&mut self, batch: &Batch) -> Result<(), Trouble> {
        match self.spool {
            Some(_) => Ok(()),
            None => Ok(Local::default().remove_folder(&batch.within(self.folder))?),
        }
    }

    async fn work(&mut self, connection: &mut Connection) -> Result<(), Trouble> {
        let run = self.run;
        // A subscription is made first, so that it collects while the folder is missing.
        let source = Source::open(connection, run, self.rules).await?;
        self.discard_undone()?;
        while !run.is_over() {
            let limit = self.rules.spool_limit;
            let room = self.spool.map_or(usize::MAX, |spool| limit.saturating_sub(spool.files()));
            if room == 0 {
                run.job.waiting(format_args!(
                    "the spool is full, with {limit} files. Getting is paused"
                ));
                run.job.pause(Duration::from_millis(250)).await;
            } else {
                let files_max = std::mem::replace(&mut self.files_max, BATCH_FILES_MAX).min(room);
                let outcome = self.receive_batch(connection, &source, files_max).await;
                if let Err(Trouble::Files(_)) = outcome {
                    self.files_max = 1;
                }
                outcome?;
                run.job.running();
            }
            // The prepare of a connection that died may have reached the queue manager late.
            run.recover(connection, self).await?;
        }
        Ok(())
    }

    fn leave_files(&mut self) {}
}
