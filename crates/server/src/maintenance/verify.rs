//! Reads every checksum of a queue manager, and decodes every record and page.

use std::{collections::BTreeMap, fmt};

use engine::{Engine, Page, PageId, PageKind, Record};
use store::{Damage, Entry, PageFile};

use super::{Progress, inspect, queue_name, records::Records, with_progress};
use crate::{Config, Error};

pub(super) const UNUSABLE: &str = "it passes its checksum, but makes no sense";

/// What was read, and what is wrong with it.
#[derive(Debug, Default)]
pub struct Verdict {
    /// The number of pages, with their media images.
    pub pages: u64,
    /// The number of log records after the checkpoint.
    pub records: u64,
    /// Empty if all is well.
    pub findings: Vec<Finding>,
}

/// One damaged place.
#[derive(Debug)]
pub struct Finding {
    /// What it belongs to.
    pub part: Part,
    /// Where it is.
    pub damage: Damage,
}

/// A part of a queue manager's data.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is described by its text")]
pub enum Part {
    Checkpoint,
    Log,
    Queue(String),
    CheckpointImage,
    QueueImage(String),
}

/// Verifies a queue manager, running or not. Damage is a finding, never an error. What a newer
/// version wrote is an error.
pub fn verify(config: &Config, progress: Progress) -> Result<Verdict, Error> {
    let mut verdict = Verdict::default();
    let (inspection, engine) = match inspect(config) {
        Err(Error::Store(error)) => {
            verdict.note(Part::Checkpoint, [error.into_damage()?]);
            return Ok(verdict);
        }
        other => other?,
    };
    let (names, kinds) = (engine.queue_names(), engine.page_kinds());
    verdict.check_log(Records::of(&inspection)?, engine)?;

    let mut files = inspection.page_files();
    let originals = files.len();
    if config.log.is_linear {
        verdict.note(Part::CheckpointImage, inspection.checkpoint_image_flaw()?);
        files.extend(inspection.images());
    }
    for (index, file) in with_progress(&files, progress).enumerate() {
        let part = if index < originals { Part::Queue } else { Part::QueueImage };
        let checked = check_pages(file, &kinds)?;
        verdict.pages += checked.pages;
        verdict.note(part(queue_name(&names, file)), checked.damage);
    }
    Ok(verdict)
}

impl Verdict {
    fn check_log(&mut self, mut scan: Records, engine: Engine) -> Result<(), Error> {
        // Once a record is missing, the later ones cannot be expected to fit the state.
        let mut engine = Some(engine);
        while let Some(entry) = scan.next_entry()? {
            match entry {
                Entry::Record(bytes) => {
                    self.records += 1;
                    let record = Record::decode(bytes)?;
                    if engine.as_mut().is_some_and(|engine| engine.replay(record).is_err()) {
                        let (file, offset) = scan.place();
                        self.note(Part::Log, [Damage { file, offset, problem: UNUSABLE }]);
                        engine = None;
                    }
                }
                Entry::Flaw(damage) => self.note(Part::Log, [damage]),
                Entry::Gap(damage) => {
                    self.note(Part::Log, [damage]);
                    engine = None;
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, part: Part, damage: impl IntoIterator<Item = Damage>) {
        let findings = damage.into_iter().map(|damage| Finding { part: part.clone(), damage });
        self.findings.extend(findings);
    }
}

/// The state of one page file.
pub(super) struct Checked {
    pages: u64,
    pub(super) damage: Vec<Damage>,
    pub(super) lost: Vec<PageId>,
}

pub(super) fn check_pages(
    file: &PageFile,
    kinds: &BTreeMap<PageId, PageKind>,
) -> Result<Checked, Error> {
    let flaw = file.flaw()?;
    let mut checked = Checked { pages: 0, damage: Vec::from_iter(flaw.clone()), lost: Vec::new() };
    for (id, page) in file.read() {
        checked.pages += 1;
        let has_messages = kinds.get(&PageId(id.0)) == Some(&PageKind::Messages);
        let damage = match page {
            Ok(bytes) if !has_messages || Page::decode(&bytes).is_ok() => continue,
            Ok(_) => file.damaged(id, UNUSABLE),
            Err(error) => error.into_damage()?,
        };
        checked.lost.push(PageId(id.0));
        // That a file is missing or short need not be said again for each of its pages.
        if flaw.as_ref().is_none_or(|flaw| flaw.problem != damage.problem) {
            checked.damage.push(damage);
        }
    }
    Ok(checked)
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.part {
            Part::Checkpoint => write!(formatter, "The checkpoint"),
            Part::Log => write!(formatter, "The log"),
            Part::Queue(name) => write!(formatter, "Queue {name}"),
            Part::CheckpointImage => write!(formatter, "The media image of the checkpoint"),
            Part::QueueImage(name) => write!(formatter, "The media image of queue {name}"),
        }?;
        write!(formatter, " is damaged: {}.", self.damage)
    }
}
