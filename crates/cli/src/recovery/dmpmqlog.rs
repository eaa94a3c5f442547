//! dmpmqlog: prints the log, one line for each record.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use anyhow::Result;
use server::maintenance::{self, Line};

use crate::root::Root;

/// As for any other error of a control command.
const DAMAGED: u8 = 71;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager, which may be running [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// Start at the oldest record that is kept, and not at the last checkpoint
    #[arg(short = 'b')]
    from_base: bool,
    /// Print the data of each message too
    #[arg(long)]
    bodies: bool,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let config = root.choose(arguments.name.as_deref())?.usable_config()?;
    let (mut out, mut code) = (BufWriter::new(io::stdout().lock()), ExitCode::SUCCESS);
    maintenance::dump_log(&config, arguments.from_base, |line| match line {
        Line::Record { file, offset, text, data } => {
            let file = file.file_name().unwrap_or_default().display();
            writeln!(out, "{file}:{offset} {}", text.escape_debug())?;
            // Escaped, so that a message cannot pass for a record.
            let data = data.filter(|_| arguments.bodies);
            data.map_or(Ok(()), |data| writeln!(out, "    {}", data.escape_ascii()))
        }
        Line::Damage(damage) => {
            code = DAMAGED.into();
            writeln!(out, "DAMAGE {damage}")
        }
    })??;
    out.flush()?;
    Ok(code)
}
