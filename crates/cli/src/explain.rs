//! `quaymaster explain`: why recent calls were refused, and what would allow them.

use anyhow::Result;

use crate::{root::Root, terminal::say};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    // This gives the usual message if it is not running.
    queue_manager.connect("quaymaster explain")?.disconnect()?;
    match server::recent_refusals(&queue_manager.config()?.layout)?.trim_end() {
        "" => say(format_args!("Nobody has been refused since {} started.", queue_manager.name)),
        refusals => say(format_args!("{refusals}")),
    }
    Ok(())
}
