//! How a command reaches its queue manager: on this machine or as a client, and as which user.

use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::{Context, Result};
use client::{Event, Login, Settings, blocking::Connection};
use zeroize::Zeroizing;

use crate::{root::Root, terminal::report};

const PASSWORD_LINE_BYTES_MAX: u64 = 4096;

/// IBM's two flags for it.
#[derive(clap::Args)]
pub(crate) struct Access {
    /// Connect as a client, to where MQSERVER, a channel table or mqclient.ini says
    #[arg(short = 'c')]
    pub(crate) client: bool,
    /// Connect as this user. The password is asked for, or is the first line of standard input
    #[arg(short = 'u')]
    pub(crate) user: Option<String>,
}

impl Access {
    /// Asks for the password, if there is a user.
    pub(crate) fn login(&self) -> Result<Option<Login>> {
        self.user.as_deref().map(ask_login).transpose()
    }

    pub(crate) fn connect(
        &self,
        root: &Root,
        name: Option<&str>,
        application: &str,
    ) -> Result<Connection> {
        self.connect_as(self.login()?, root, name, application)
    }

    /// For a command that must read the password before the rest of its input.
    pub(crate) fn connect_as(
        &self,
        login: Option<Login>,
        root: &Root,
        name: Option<&str>,
        application: &str,
    ) -> Result<Connection> {
        if self.client {
            return connect_remotely(Settings::from_environment()?, login, name, application);
        }
        let mut queue_manager = root.choose(name)?;
        queue_manager.login = login;
        queue_manager.connect(application)
    }
}

pub(crate) fn connect_remotely(
    settings: Settings,
    login: Option<Login>,
    name: Option<&str>,
    application: &str,
) -> Result<Connection> {
    let settings = settings.queue_manager(name.unwrap_or_default()).application_name(application);
    let settings = login.into_iter().fold(settings, Settings::login).on_event(|event| {
        if let Event::Warning(warning) = event {
            report(format_args!("Warning: {warning}"));
        }
    });
    Ok(settings.connect_blocking()?)
}

fn ask_login(user: &str) -> Result<Login> {
    let mut line = Zeroizing::new(String::new());
    if io::stdin().is_terminal() {
        *line = rpassword::prompt_password("Enter password: ")?;
    } else {
        let mut input = io::stdin().lock().take(PASSWORD_LINE_BYTES_MAX);
        input.read_line(&mut line).context("cannot read the password")?;
    }
    let password = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    Login::new(user, password).context("a user and a password must be Latin-1, and not empty")
}
