//! `quaymaster links`, `completions` and `manuals`, which make the commands at home in a shell.

use std::{
    env, fs,
    io::{self, Write},
    os::unix,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    arguments::{self, Arguments},
    terminal::say,
};

const PROGRAM: &str = "quaymaster";

#[derive(clap::Args)]
pub(crate) struct LinkArguments {
    /// The folder for the links, such as ~/.local/bin
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct CompletionArguments {
    /// The shell
    shell: Shell,
}

#[derive(clap::Args)]
pub(crate) struct ManualArguments {
    /// The folder for the pages, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(crate) fn make(LinkArguments { folder }: &LinkArguments) -> Result<()> {
    let program = env::current_exe().context("cannot find this program")?;
    let links: Vec<_> = arguments::ibm_commands().map(|(name, _)| folder.join(name)).collect();
    // The folder may hold IBM's own commands.
    for link in &links {
        ensure!(
            link.symlink_metadata().is_err() || is_ours(link, &program),
            "{} is something else, so no links were made; move it, or choose another folder",
            link.display()
        );
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for link in &links {
        let removed = if link.is_symlink() { fs::remove_file(link) } else { Ok(()) };
        (removed.and_then(|()| unix::fs::symlink(&program, link)))
            .with_context(|| format!("cannot make {}", link.display()))?;
    }
    say(format_args!("Made {} links in {}.", links.len(), folder.display()));
    Ok(())
}

pub(crate) fn complete(arguments: &CompletionArguments) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Arguments::command(), PROGRAM, &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// A command that has IBM's name has a page under that name too.
pub(crate) fn write_manuals(ManualArguments { folder }: &ManualArguments) -> Result<()> {
    let write = || {
        fs::create_dir_all(folder)?;
        clap_mangen::generate_to(Arguments::command(), folder)?;
        let pages = arguments::ibm_commands()
            .map(|(name, _)| (name, folder.join(format!("{PROGRAM}-{name}.1"))));
        let mut pages = pages.filter(|(_, page)| page.exists());
        pages
            .try_for_each(|(name, page)| fs::copy(page, folder.join(format!("{name}.1"))).map(drop))
    };
    write().with_context(|| format!("cannot write in {}", folder.display()))
}

/// Whether it leads to this program, or to where another copy is or was.
fn is_ours(link: &Path, program: &Path) -> bool {
    fs::read_link(link).is_ok_and(|target| target == program || target.ends_with(PROGRAM))
}
