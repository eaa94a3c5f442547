//! The commands that check, copy and repair a queue manager's files.

pub(crate) mod backup;
pub(crate) mod dmpmqlog;
pub(crate) mod media;
pub(crate) mod salvage;
pub(crate) mod verify;

use indicatif::{ProgressBar, ProgressStyle};
use server::maintenance::Progress;

/// The argument of a command that needs only a queue manager.
#[derive(clap::Args)]
pub(crate) struct Named {
    /// The queue manager
    #[arg(value_name = "QMGR")]
    name: String,
}

/// Shows a progress bar on standard error during `work`, if that is a terminal.
fn with_bar<T>(activity: &'static str, work: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
    let bar = ProgressBar::no_length().with_message(activity);
    bar.set_style(style.expect("the template is valid"));
    let outcome = work(&|done, total| {
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.finish_and_clear();
    outcome
}
