//! Files to messages.
//!
//! A file is first moved into its batch's hidden folder. From then on nobody else can replace it,
//! so what is deleted after the commit is what was sent, even if a new file has taken its name.

mod outbox;
mod parcels;

use std::{
    io::{self, ErrorKind},
    path::Path,
};

use client::Connection;

use self::{
    outbox::{Candidate, Outbox},
    parcels::{Failure, Parcels, Refusal},
};
use super::{
    BATCH_BYTES, BATCH_FILES_MAX, Mover, Run, Tally,
    definition::SendRules,
    journal::{Batch, Decision},
    names::Placer,
    trouble::Trouble,
    volume::{Entry, Volume, Writers},
};

pub(super) struct Sender<'a> {
    run: &'a Run<'a>,
    rules: &'a SendRules,
    volume: Option<Box<dyn Volume>>,
    outbox: Outbox<'a>,
    placer: Placer,
    tally: Tally,
}

/// How filling a batch went.
#[derive(Default)]
struct Filling {
    sent: Vec<Candidate>,
    /// The branch or the hidden folder holds something that must not be committed.
    is_spoiled: bool,
    /// What to report once the files before it are committed.
    trouble: Option<Trouble>,
}

impl<'a> Sender<'a> {
    pub(super) fn new(run: &'a Run<'a>, rules: &'a SendRules) -> Self {
        let (outbox, tally) = (Outbox::new(run, rules), Tally::new(run.job));
        Self { run, rules, volume: None, outbox, placer: Placer::default(), tally }
    }

    /// Sends the first few of `files`. Those of a batch that is undone are found by the next scan.
    async fn send_batch(
        &mut self,
        connection: &mut Connection,
        parcels: &mut Parcels<'_>,
        files: &mut impl Iterator<Item = Candidate>,
    ) -> Result<(), Trouble> {
        let Run { transfer, journal, job, .. } = self.run;
        let (folder, batch) = (&transfer.site.folder, journal.new_batch());
        let hidden = batch.within(folder);
        let volume = transfer.site.reach(&mut self.volume, job)?;
        if let Some(archive) = &self.rules.archive {
            volume.make_folder(archive)?;
        }
        volume.make_folder(&hidden)?;

        let mut branch = connection.xa_start(&batch.xid()).await?;
        let filling = fill(&mut branch, parcels, volume, &mut self.outbox, &hidden, files).await;
        let Filling { sent, is_spoiled, trouble } = filling?;
        if is_spoiled || sent.is_empty() || !holds_just(volume, &hidden, &sent)? {
            drop(branch);
            self.outbox.take_back(volume, &hidden)?;
        } else {
            branch.end().await?;
            self.commit(connection, batch, &sent).await?;
        }
        trouble.map_or(Ok(()), Err)
    }

    async fn commit(
        &mut self,
        connection: &mut Connection,
        batch: Batch,
        sent: &[Candidate],
    ) -> Result<(), Trouble> {
        let run = self.run;
        let site = &run.transfer.site;
        let volume = site.reach(&mut self.volume, run.job)?;
        // A file that a power failure moved back would be sent twice.
        volume.sync_folder(&batch.within(&site.folder))?;
        volume.sync_folder(&site.folder)?;
        let decision = run.journal.commit(connection, batch, Vec::new()).await?;
        sent.iter().for_each(|file| self.outbox.forget(file));
        run.finish(&decision, self)?;
        run.job.running();
        Ok(())
    }
}

impl Mover for Sender<'_> {
    fn finish(&mut self, decision: &Decision) -> Result<(), Trouble> {
        let site = &self.run.transfer.site;
        let volume = site.reach(&mut self.volume, self.run.job)?;
        let hidden = decision.batch.within(&site.folder);
        self.run.journal.check_hidden(volume, &hidden)?;
        let archive = self.rules.archive.as_deref();
        archive.map_or(Ok(()), |archive| volume.make_folder(archive))?;
        for entry in volume.list(&hidden)? {
            let file = hidden.join(&entry.name);
            match archive {
                Some(archive) => _ = self.placer.place(volume, &file, archive, &entry.name)?,
                None => volume.remove(&file)?,
            }
            self.tally.add(entry.stamp.bytes);
        }
        archive.map_or(Ok(()), |archive| volume.sync_folder(archive))?;
        Ok(volume.sync_folder(&hidden)?)
    }

    fn tidy(&mut self, batch: &Batch) -> Result<(), Trouble> {
        let site = &self.run.transfer.site;
        let volume = site.reach(&mut self.volume, self.run.job)?;
        Ok(volume.remove_folder(&batch.within(&site.folder))?)
    }

    async fn work(&mut self, connection: &mut Connection) -> Result<(), Trouble> {
        let run = self.run;
        let mut parcels = Parcels::open(connection, run, self.rules).await?;
        while !run.is_over() {
            let volume = run.transfer.site.reach(&mut self.volume, run.job)?;
            let mut files = self.outbox.scan(volume)?.into_iter().peekable();
            if files.peek().is_none() {
                run.job.running();
            }
            while files.peek().is_some() && !run.is_over() {
                self.send_batch(connection, &mut parcels, &mut files).await?;
            }
            run.job.pause(self.rules.poll_interval).await;
            // This also notices a connection that broke while there was nothing to send.
            run.recover(connection, self).await?;
        }
        Ok(())
    }

    fn leave_files(&mut self) {
        self.volume = None;
    }
}

/// Moves files into `hidden` and puts them, until the batch is full.
async fn fill(
    connection: &mut Connection,
    parcels: &mut Parcels<'_>,
    volume: &mut dyn Volume,
    outbox: &mut Outbox<'_>,
    hidden: &Path,
    files: &mut impl Iterator<Item = Candidate>,
) -> io::Result<Filling> {
    let (mut filling, mut bytes) = (Filling::default(), 0);
    while filling.sent.len() < BATCH_FILES_MAX
        && bytes < BATCH_BYTES
        && !filling.is_spoiled
        && filling.trouble.is_none()
        && let Some(file) = files.next()
    {
        let claimed = hidden.join(&file.name);
        if let Err(error) = volume.rename(&file.path, &claimed) {
            // It has gone, or an older file of its name is in this batch. Or the server did move
            // it, and its answer was lost: then the look fails too.
            let is_ordinary =
                [ErrorKind::NotFound, ErrorKind::AlreadyExists].contains(&error.kind());
            if !is_ordinary {
                filling.is_spoiled = volume.look(&claimed)?.is_some();
                outbox.leave(&file, &error.to_string());
            }
            continue;
        }
        let outcome = match is_unchanged(volume, &claimed, &file)? {
            true => parcels.send(connection, volume, &claimed, &file).await,
            false => Err(Refusal::NotNow.into()),
        };
        let Err(Failure { refusal, has_put_parts }) = outcome else {
            bytes += file.stamp.bytes;
            filling.sent.push(file);
            continue;
        };
        filling.is_spoiled = has_put_parts || volume.rename(&claimed, &file.path).is_err();
        match refusal {
            Refusal::NotNow => {}
            Refusal::OfFile(cause) => outbox.leave(&file, &cause),
            Refusal::OfAll(error) => filling.trouble = Some(error.into()),
        }
    }
    Ok(filling)
}

/// Whether `hidden` has these files, unchanged, and no other. All that it has will be deleted.
fn holds_just(volume: &mut dyn Volume, hidden: &Path, files: &[Candidate]) -> io::Result<bool> {
    let is_written = files.iter().any(|it| volume.writers(&hidden.join(&it.name)) == Writers::Some);
    let entries = volume.list(hidden)?;
    let is_sent =
        |entry: &Entry| files.iter().any(|it| it.name == entry.name && it.stamp == entry.stamp);
    Ok(!is_written && entries.len() == files.len() && entries.iter().all(is_sent))
}

/// A writer that has a file open follows it into the hidden folder.
fn is_unchanged(volume: &mut dyn Volume, claimed: &Path, file: &Candidate) -> io::Result<bool> {
    Ok(volume.writers(claimed) != Writers::Some && volume.look(claimed)? == Some(file.stamp))
}

#[cfg(test)]
mod tests {
    use super::{super::volume::Local, *};

    #[test]
    fn a_batch_is_not_committed_with_a_file_that_was_not_put() {
        let (folder, mut volume) = (tempfile::tempdir().unwrap(), Local::default());
        let path = folder.path().join("put");
        std::fs::write(&path, "").unwrap();
        let stamp = volume.look(&path).unwrap().unwrap();
        let sent = [Candidate { path, name: "put".into(), stamp }];
        assert!(holds_just(&mut volume, folder.path(), &sent).unwrap());

        std::fs::write(folder.path().join("moved, though the answer said otherwise"), "").unwrap();
        assert!(!holds_just(&mut volume, folder.path(), &sent).unwrap());
    }
}
