//! `quaymaster tls`, which makes certificates for development.

use std::path::PathBuf;

use anyhow::Result;
use tls::development::{Authority, SERVER};

use crate::terminal::say;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a CA for development, with key stores for a server and its clients
    ///
    /// Run it again on the same folder to add clients. What is there already is kept.
    DevCa(Arguments),
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder for the files
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A client to make stores for. Its certificate's CN is this name
    #[arg(long = "client", value_name = "NAME", default_value = "app")]
    clients: Vec<String>,
    /// A host name or address to put in the server's certificate
    #[arg(long = "host", value_name = "HOST", default_values = ["localhost", "127.0.0.1", "::1"])]
    hosts: Vec<String>,
}

pub(crate) fn run(Command::DevCa(arguments): &Command) -> Result<()> {
    let authority = Authority::open(&arguments.folder)?;
    let verb = |is_new| if is_new { "Made" } else { "Kept" };
    let made = verb(authority.issue_server(&arguments.hosts)?);
    let path = authority.pem(SERVER).display().to_string().replace('\'', "''");
    say(format_args!("{made} the server's stores. To use them: ALTER QMGR SSLKEYR('{path}')"));
    for client in &arguments.clients {
        let made = verb(authority.issue_client(client)?);
        let path = authority.pem(client).with_extension("args");
        say(format_args!(
            "{made} the stores of {client}. To use them: java @{} ...",
            path.display()
        ));
    }
    Ok(())
}
