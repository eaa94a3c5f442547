//! Makes a damaged queue manager whole again, with all that can still be read.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use engine::{Record, Salvaged, Salvager};
use store::{Damage, Disk, Entry};

use super::{
    Finding, Part, Progress, engine_of, queue_name,
    records::Records,
    verify::{UNUSABLE, check_pages},
    with_progress,
};
use crate::{Config, Error, hub, storage};

/// The account of a salvage.
#[derive(Debug)]
pub struct Salvage {
    /// The damage that was found.
    pub findings: Vec<Finding>,
    /// The stretches of the log that are lost.
    pub gaps: Vec<Gap>,
    /// The number of intact records that concerned something in those stretches.
    pub skipped_records: u64,
    /// What became of the messages.
    pub messages: Salvaged,
    /// The folder with copies of the damaged files.
    pub set_aside_in: PathBuf,
}

/// The intact puts on either side of a lost stretch of the log, in words.
#[derive(Debug)]
pub struct Gap {
    /// The last before it, if there was one since the checkpoint.
    pub put_before: Option<String>,
    /// The first after it.
    pub put_after: Option<String>,
}

/// What a damaged log has told.
#[derive(Default)]
struct Reading {
    findings: Vec<Finding>,
    gaps: Vec<Gap>,
    skipped_records: u64,
}

/// Salvages a queue manager that is not running. Gives `None`, and changes nothing, if it is intact.
pub fn salvage(config: &Config, progress: Progress) -> Result<Option<Salvage>, Error> {
    let salvage = store::salvage(Arc::new(Disk), &config.layout)?;
    let inspection = salvage.inspection();
    let engine = engine_of(inspection, config)?;
    let (names, kinds) = (engine.queue_names(), engine.page_kinds());
    let (mut salvager, mut scan) = (Salvager::new(engine), Records::of(inspection)?);
    let Reading { mut findings, gaps, skipped_records } = read_log(&mut scan, &mut salvager)?;

    let mut lost = BTreeSet::new();
    for file in with_progress(&inspection.page_files(), progress) {
        let (checked, part) = (check_pages(file, &kinds)?, Part::Queue(queue_name(&names, file)));
        lost.extend(checked.lost);
        findings.extend(
            checked.damage.into_iter().map(|damage| Finding { part: part.clone(), damage }),
        );
    }
    if findings.is_empty() {
        return Ok(None);
    }
    let (mut snapshot, messages) = salvager.finish(hub::now(), lost);

    let damaged = findings.iter().map(|finding| finding.damage.file.clone()).collect();
    let mut renewal = salvage.renew(&scan.scan, &damaged, &config.log)?;
    storage::write_checkpoint(
        &mut renewal.checkpointer,
        inspection.pages(),
        renewal.cut,
        &mut snapshot,
    )?;
    Ok(Some(Salvage {
        findings,
        gaps,
        skipped_records,
        messages,
        set_aside_in: renewal.set_aside_in,
    }))
}

fn read_log(scan: &mut Records, salvager: &mut Salvager) -> Result<Reading, Error> {
    let mut reading = Reading::default();
    let mut last_put = None;
    while let Some(entry) = scan.next_entry()? {
        let gap = match entry {
            Entry::Flaw(damage) => {
                reading.findings.push(Finding { part: Part::Log, damage });
                continue;
            }
            Entry::Gap(damage) => damage,
            Entry::Record(bytes) => {
                // One that is intact and yet unknown is a newer version's, and must not be dropped.
                let record = Record::decode(bytes)?;
                if let Record::Put { .. } | Record::PutStaged { .. } | Record::PutCopy { .. } =
                    record
                {
                    let open =
                        reading.gaps.iter_mut().rev().take_while(|gap| gap.put_after.is_none());
                    open.for_each(|gap| gap.put_after = Some(salvager.describe(&record)));
                    last_put = Some(record.clone());
                }
                let is_applied = salvager.replay(record);
                // Without a gap before it, a record that does not fit is damage of its own.
                if is_applied || !reading.gaps.is_empty() {
                    reading.skipped_records += u64::from(!is_applied);
                    continue;
                }
                let (file, offset) = scan.place();
                Damage { file, offset, problem: UNUSABLE }
            }
        };
        salvager.gap();
        reading.findings.push(Finding { part: Part::Log, damage: gap });
        let put_before = last_put.as_ref().map(|record| salvager.describe(record));
        reading.gaps.push(Gap { put_before, put_after: None });
    }
    Ok(reading)
}
