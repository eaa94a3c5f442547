//! salvage: keeps what is intact of a damaged queue manager, and accounts for the rest.

use std::{fmt, fs};

use admin::TransactionNumber;
use anyhow::{Context, Result};
use server::maintenance::{self, Gap, Salvage, Tally};
use store::Direction;

use super::{Named, with_bar};
use crate::{
    root::Root,
    terminal::{Printable, say},
};

/// Beside the damaged files.
const REPORT_FILE: &str = "report.txt";

pub(crate) fn run(root: &Root, Named { name }: &Named) -> Result<()> {
    let queue_manager = root.choose(Some(name))?;
    queue_manager.expect_ended()?;
    let config = queue_manager.config()?;
    if config.log.is_linear {
        // Nothing is given up that a media image still has.
        let was_rebuilt = maintenance::mend_checkpoint(&config, Direction::FromImage)?;
        let queues = with_bar("Rebuilding", |progress| {
            maintenance::mend_queues(&config, Direction::FromImage, |_| true, progress)
        })?;
        let files = usize::from(was_rebuilt) + queues.values().map(|it| it.files).sum::<usize>();
        say(format_args!("Files rebuilt from their media images: {files}."));
    }
    let Some(salvage) = with_bar("Reading", |progress| maintenance::salvage(&config, progress))?
    else {
        say(format_args!("Queue manager '{name}' is intact, so there is nothing to salvage."));
        return Ok(());
    };
    let (report, folder) = (Report(&salvage).to_string(), &salvage.set_aside_in);
    say(format_args!("{}", Printable(report.as_bytes())));
    say(format_args!("Queue manager '{name}' salvaged. It can be started."));
    let path = folder.join(REPORT_FILE);
    fs::write(&path, report).with_context(|| format!("cannot write {}", path.display()))?;
    say(format_args!("The damaged files and this report are in {}.", folder.display()));
    Ok(())
}

struct Report<'a>(&'a Salvage);

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Salvage { findings, gaps, skipped_records, messages, .. } = self.0;
        findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
        for Gap { put_before, put_after } in gaps {
            writeln!(out, "\nPart of the log is lost, with any puts, gets and definitions in it.")?;
            writeln!(out, "  After:  {}", put_before.as_deref().unwrap_or("the last checkpoint"))?;
            writeln!(out, "  Before: {}", put_after.as_deref().unwrap_or("the end of the log"))?;
        }
        if !gaps.is_empty() {
            writeln!(out, "Such puts cannot be counted, and may have been for any queue.")?;
            writeln!(out, "Later records that depended on them: {skipped_records}.")?;
        }
        for name in &messages.stand_ins {
            writeln!(out, "Queue {name} holds the messages of a queue whose definition is lost.")?;
        }
        for number in messages.in_doubt.iter().copied().map(TransactionNumber) {
            writeln!(
                out,
                "The outcome of transaction {number} is lost. Commit it or back it out with \
                 rsvmqtrn."
            )?;
        }
        writeln!(
            out,
            "\n{:48} {:>9} {:>11} {:>9} {:>9}",
            "Queue", "Kept", "May repeat", "In doubt", "Lost"
        )?;
        for (name, Tally { kept, may_repeat, in_doubt, lost }) in &messages.queues {
            writeln!(out, "{name:48} {kept:>9} {may_repeat:>11} {in_doubt:>9} {lost:>9}")?;
        }
        Ok(())
    }
}
