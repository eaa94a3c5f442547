//! Which files of the source folder are ready to be sent.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{
    meters::Gauge,
    transfer::{
        Run,
        definition::SendRules,
        journal::HIDDEN,
        receiving::DAMAGED,
        volume::{Entry, Kind, Stamp, Volume, Writers},
    },
};

/// How long a file must stay the same when nobody has it open. A script may open it for each line.
const STABLE_IF_CLOSED: Duration = Duration::from_secs(2);
/// The same when that cannot be known.
const STABLE_OTHERWISE: Duration = Duration::from_secs(10);
/// Before a file that could not be sent is tried again.
const SECOND_CHANCE: Duration = Duration::from_secs(30);
/// Another transfer may share the folder, but none of its batches takes this long.
const ABANDONED: Duration = Duration::from_secs(600);

pub(super) struct Outbox<'a> {
    run: &'a Run<'a>,
    rules: &'a SendRules,
    seen: HashMap<PathBuf, Sighting>,
    left: Gauge,
}

pub(super) struct Candidate {
    pub(super) path: PathBuf,
    pub(super) name: OsString,
    pub(super) stamp: Stamp,
}

struct Sighting {
    stamp: Stamp,
    /// By our clock, since that of its writer may be wrong.
    since: Instant,
    /// When it last could not be sent.
    refused: Option<Instant>,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(run: &'a Run<'a>, rules: &'a SendRules) -> Self {
        let left = run.job.meters.gauge("files_left", "Files that cannot be sent");
        Self { run, rules, seen: HashMap::new(), left }
    }

    /// The files that are ready, the oldest first. No batch may be under way or unfinished.
    pub(super) fn scan(&mut self, volume: &mut dyn Volume) -> io::Result<Vec<Candidate>> {
        let folder = &self.run.transfer.site.folder;
        volume.watch(folder);
        let (mut earlier, mut ready) = (std::mem::take(&mut self.seen), Vec::new());
        for file in self.candidates(volume, folder)? {
            let known = earlier.remove(&file.path).filter(|known| known.stamp == file.stamp);
            let first = || Sighting { stamp: file.stamp, since: Instant::now(), refused: None };
            let mut sighting = known.unwrap_or_else(first);
            if file.stamp.kind == Kind::Folder {
                self.report_if_abandoned(&file.path, &mut sighting);
            }
            let is_ready = file.stamp.kind == Kind::File && self.is_ready(volume, &file, &sighting);
            self.seen.insert(file.path.clone(), sighting);
            ready.extend(is_ready.then_some(file));
        }
        self.left.set(self.seen.values().filter(|it| it.refused.is_some()).count() as i64);
        ready.sort_by(|one, other| {
            (one.stamp.modified, &one.path).cmp(&(other.stamp.modified, &other.path))
        });
        Ok(ready)
    }

    /// Moves the files of a batch that was undone back to the source folder. It returns those
    /// whose names have been taken meanwhile, which are sent from where they are.
    pub(super) fn take_back(
        &self,
        volume: &dyn Volume,
        hidden: &Path,
    ) -> io::Result<Vec<Candidate>> {
        let (folder, mut staying) = (&self.run.transfer.site.folder, Vec::new());
        for entry in volume.list(hidden)? {
            let file = Candidate::new(hidden, entry);
            match volume.rename(&file.path, &folder.join(&file.name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => staying.push(file),
                outcome => outcome?,
            }
        }
        if staying.is_empty() {
            volume.remove_folder(hidden)?;
        }
        Ok(staying)
    }

    /// Passes over a file for a while. That is logged once.
    pub(super) fn leave(&mut self, file: &Candidate, cause: &str) {
        let Some(sighting) = self.seen.get_mut(&file.path) else { return };
        if sighting.refused.is_none() {
            self.run.job.log.error(format_args!("{:?} stays where it is: {cause}", file.name));
            self.left.inc();
        }
        sighting.refused = Some(Instant::now());
    }

    /// A new file of the same name must be watched afresh, however alike the two are.
    pub(super) fn forget(&mut self, file: &Candidate) {
        self.seen.remove(&file.path);
    }

    /// The files that are wanted, and the hidden folders of other transfers.
    fn candidates(&self, volume: &dyn Volume, folder: &Path) -> io::Result<Vec<Candidate>> {
        let is_own =
            |entry: &Entry| entry.stamp.kind == Kind::Folder && self.run.journal.owns(&entry.name);
        let (mut entries, mut files) = (volume.list(folder)?, Vec::new());
        if entries.iter().any(is_own) {
            for hidden in entries.iter().filter(|entry| is_own(entry)) {
                files.extend(self.take_back(volume, &folder.join(&hidden.name))?);
            }
            entries = volume.list(folder)?;
        }
        let wanted = entries.into_iter().filter(|entry| !is_own(entry) && self.is_wanted(entry));
        files.extend(wanted.map(|entry| Candidate::new(folder, entry)));
        Ok(files)
    }

    fn is_wanted(&self, entry: &Entry) -> bool {
        let name = entry.name.to_string_lossy();
        match entry.stamp.kind {
            Kind::File => {
                self.rules.include.iter().any(|pattern| pattern.matches(&name))
                    && !self.rules.exclude.iter().any(|pattern| pattern.matches(&name))
            }
            Kind::Folder => name.starts_with(HIDDEN) && name != DAMAGED,
            Kind::Other => false,
        }
    }

    fn is_ready(&self, volume: &mut dyn Volume, file: &Candidate, sighting: &Sighting) -> bool {
        let is_stable =
            |default| sighting.since.elapsed() >= self.rules.stable_interval.unwrap_or(default);
        sighting.refused.is_none_or(|time| time.elapsed() >= SECOND_CHANCE)
            && is_stable(STABLE_IF_CLOSED)
            && match volume.writers(&file.path) {
                Writers::None => true,
                Writers::Some => false,
                Writers::Unknown => is_stable(STABLE_OTHERWISE),
            }
    }

    fn report_if_abandoned(&self, hidden: &Path, sighting: &mut Sighting) {
        if sighting.since.elapsed() >= ABANDONED && sighting.refused.is_none() {
            self.run.job.log.warning(format_args!(
                "{hidden:?} holds files of a transfer with another state folder. Run that transfer \
                 again: only it knows whether they were sent"
            ));
            sighting.refused = Some(Instant::now());
        }
    }
}

impl Candidate {
    fn new(folder: &Path, Entry { name, stamp }: Entry) -> Self {
        Self { path: folder.join(&name), name, stamp }
    }
}
