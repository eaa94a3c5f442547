//! Carries the spool's files to the SFTP server.

use std::{
    io::{self, BufRead, BufReader},
    path::Path,
    time::Duration,
};

use tokio::time::timeout;

use super::{
    landing::{Landing, staged},
    spool::{Spool, Spooled},
};
use crate::{
    runner::Job,
    transfer::{
        site::Site,
        trouble::Trouble,
        volume::{Local, Volume},
    },
};

/// A connection that has been idle this long is ended, before a firewall forgets it.
const IDLE: Duration = Duration::from_secs(30);
/// libssh2 sends this much before it waits for the server.
const WINDOW_BYTES: usize = 1 << 20;

struct Courier<'a> {
    spool: &'a Spool,
    site: &'a Site,
    job: &'a Job,
    landing: Landing,
}

/// Works until the job stops or the spool is closed. After a failure it pauses, and tries again.
pub(super) async fn run(spool: &Spool, site: &Site, job: &Job, pause: Duration) {
    let mut courier = Courier { spool, site, job, landing: Landing::new(job) };
    let mut volume = None;
    while !courier.is_over() {
        if let Err(error) = courier.deliver_all(&mut volume) {
            volume = None;
            job.waiting(Trouble::Files(error));
            job.pause(pause).await;
            continue;
        }
        job.running();
        if timeout(IDLE, spool.news()).await.is_err() {
            volume = None;
            spool.news().await;
        }
    }
}

impl Courier<'_> {
    /// A file that the server refuses is passed over, and is the error once the others have gone.
    fn deliver_all(&mut self, kept: &mut Option<Box<dyn Volume>>) -> io::Result<()> {
        // It connects even with nothing to carry, so that a wrong setting shows at the start.
        let volume = self.site.reach(kept, self.job)?;
        let mut refusal = None;
        for spooled in self.spool.batches()? {
            refusal = refusal.or(self.deliver(volume, &spooled)?);
        }
        refusal.map_or(Ok(()), Err)
    }

    fn deliver(&mut self, volume: &dyn Volume, spooled: &Spooled) -> io::Result<Option<io::Error>> {
        if self.is_over() {
            return Ok(None);
        }
        let (arrivals, local) = (spooled.arrivals()?, Local::default());
        let (folder, hidden) = (&self.site.folder, spooled.batch().within(&self.site.folder));
        volume.make_folder(&hidden)?;
        let (mut there, mut uploaded, mut refusal) = (Vec::new(), Vec::new(), None);
        for (index, arrival) in arrivals.iter().enumerate() {
            let (file, copy) = (spooled.file(index), staged(&hidden, index));
            if local.look(&file)?.is_some() {
                if let Err(error) = self.upload(volume, &file, &copy) {
                    // This fails if the connection has, and otherwise gives the space back.
                    volume.look(&copy)?.map_or(Ok(()), |_| volume.remove(&copy))?;
                    refusal.get_or_insert(error);
                    continue;
                }
                uploaded.push(file);
            }
            there.push((index, arrival));
        }
        volume.sync_folder(&hidden)?;
        volume.sync_folder(folder)?;
        // A file that came back to the spool after it had its name would be delivered twice.
        uploaded.iter().try_for_each(|file| self.spool.remove_file(file))?;
        spooled.sync()?;
        self.landing.give_names(volume, &hidden, folder, there.into_iter())?;
        volume.remove_folder(&hidden)?;
        if refusal.is_none() {
            spooled.remove()?;
        }
        Ok(refusal.filter(|_| !self.is_over()))
    }

    fn upload(&self, volume: &dyn Volume, file: &Path, copy: &Path) -> io::Result<()> {
        let mut reader = BufReader::with_capacity(WINDOW_BYTES, Local::default().read(file)?);
        let mut sink = volume.write(copy)?;
        loop {
            let bytes = reader.fill_buf()?;
            if self.is_over() {
                return Err(io::ErrorKind::Interrupted.into());
            } else if bytes.is_empty() {
                return sink.finish();
            }
            sink.write_all(bytes)?;
            let length = bytes.len();
            reader.consume(length);
        }
    }

    fn is_over(&self) -> bool {
        self.job.is_stopping() || self.spool.is_closed()
    }
}
