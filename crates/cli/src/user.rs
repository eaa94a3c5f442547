//! user: the built-in password file. A running queue manager sees each change at once.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use login::{Entry, PasswordFile, Zeroizing};

use crate::{
    root::Root,
    terminal::{print_line, say},
};

/// Far more than a password's 256 characters.
const INPUT_BYTES_MAX: usize = 4096;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR", global = true)]
    queue_manager: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a user, or change one. The password is asked for, or read from standard input
    Add {
        /// The name. Case matters
        user: String,
        /// A group of the user. Repeat it for more, or give '' for none [default: as before]
        #[arg(long = "group", value_name = "GROUP", value_delimiter = ',')]
        groups: Option<Vec<String>>,
    },
    /// Remove a user. Its connections stay open
    Remove {
        /// The name
        user: String,
    },
    /// List the users and their groups
    List {
        /// Only the members of this group
        #[arg(long, value_name = "GROUP")]
        group: Option<String>,
    },
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<()> {
    let queue_manager = root.choose(arguments.queue_manager.as_deref())?;
    let (file, name) = (PasswordFile::in_folder(&queue_manager.data_dir()), &queue_manager.name);
    match &arguments.action {
        Action::Add { user, groups } => {
            let earlier = file.list()?.into_iter().find(|entry| entry.user == *user);
            let done = if earlier.is_some() { "changed on" } else { "added to" };
            let mut groups =
                groups.clone().or(earlier.map(|entry| entry.groups)).unwrap_or_default();
            groups.retain(|group| !group.is_empty());
            file.set(user, Some(&read_password()?), &groups)?;
            say(format_args!("User '{user}' {done} queue manager '{name}'."));
        }
        Action::Remove { user } => {
            ensure!(file.remove(user)?, "queue manager {name} has no user '{user}'");
            say(format_args!("User '{user}' removed from queue manager '{name}'."));
        }
        Action::List { group } => {
            let mut entries = file.list()?;
            entries.retain(|entry| group.as_ref().is_none_or(|group| entry.groups.contains(group)));
            list(&entries)?;
        }
    }
    Ok(())
}

fn list(entries: &[Entry]) -> io::Result<()> {
    let width = entries.iter().map(|entry| entry.user.len()).fold("USER".len(), usize::max);
    let row = |user: &str, password: &str, groups: &str| {
        print_line(format_args!("{}", format!("{user:width$}  {password:8}  {groups}").trim_end()))
    };
    row("USER", "PASSWORD", "GROUPS")?;
    entries.iter().try_for_each(|Entry { user, has_password, groups }| {
        row(user, if *has_password { "set" } else { "none" }, &groups.join(","))
    })
}

fn read_password() -> Result<Zeroizing<String>> {
    if io::stdin().is_terminal() {
        let ask = |prompt| {
            let typed = rpassword::prompt_password(prompt).map(Zeroizing::new);
            typed.context("cannot read the password from the terminal")
        };
        let password = ask("Password: ")?;
        ensure!(password == ask("Again: ")?, "the two passwords differ");
        return Ok(password);
    }
    let mut input = Zeroizing::new(String::with_capacity(INPUT_BYTES_MAX));
    (io::stdin().take(INPUT_BYTES_MAX as u64).read_to_string(&mut input))
        .context("cannot read the password from standard input")?;
    let line = input.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    ensure!(!line.contains('\n'), "standard input must hold the password alone, on one line");
    Ok(Zeroizing::new(line.to_owned()))
}
