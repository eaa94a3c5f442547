//! Starts triggered programs. No shell is involved, so no character has a power of its own.

use std::{
    ffi::OsString,
    io,
    os::unix::ffi::OsStringExt,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use mqi::{Reason, consts::MQFB_APPL_CANNOT_BE_STARTED};
use server::split_arguments;

use super::Rejection;
use crate::terminal::say;

/// A flood of trigger messages must not become a flood of processes.
const BACKGROUND_MAX: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The command line of one process object.
pub(super) struct Launch {
    process: String,
    command: Command,
    background: bool,
}

/// The programs that have been started and not yet seen to end, each with its process object.
#[derive(Default)]
pub(super) struct Children {
    foreground: Option<(String, Child)>,
    background: Vec<(String, Child)>,
}

impl Launch {
    /// The words of APPLICID, then the MQTMC2 as one argument, then the words of ENVRDATA.
    pub(super) fn new(
        process: String,
        application: &str,
        trigger: Vec<u8>,
        environment: &str,
    ) -> Result<Self, Rejection> {
        let before_ampersand = environment.strip_suffix('&');
        let (Some(leading), Some(trailing)) = (
            split_arguments(application),
            split_arguments(before_ampersand.unwrap_or(environment)),
        ) else {
            return Err(cannot_start(&process, "a quote in APPLICID or ENVRDATA is never closed"));
        };
        let Some((program, leading)) = leading.split_first() else {
            return Err(cannot_start(&process, "its APPLICID is blank"));
        };
        let mut command = Command::new(program);
        command.args(leading).arg(OsString::from_vec(trigger)).args(trailing).stdin(Stdio::null());
        Ok(Self { process, command, background: before_ampersand.is_some() })
    }
}

impl Children {
    pub(super) fn is_empty(&self) -> bool {
        self.foreground.is_none() && self.background.is_empty()
    }

    pub(super) fn start(&mut self, launch: Launch) -> Result<(), Rejection> {
        let Launch { process, mut command, background } = launch;
        let child = command.spawn().map_err(|error| {
            cannot_start(&process, &format!("{}: {error}", command.get_program().display()))
        })?;
        say(format_args!("Process {process} started, with id {}.", child.id()));
        if background {
            self.background.push((process, child));
        } else {
            self.foreground = Some((process, child));
        }
        Ok(())
    }

    /// Reports the programs that have ended, and waits until another may start.
    pub(super) fn reap(&mut self) -> io::Result<()> {
        if let Some((process, mut child)) = self.foreground.take() {
            say(format_args!("Process {process} ended with {}.", child.wait()?));
        }
        loop {
            self.background.retain_mut(|(process, child)| {
                let ending = child.try_wait();
                if let Ok(Some(status)) = &ending {
                    say(format_args!("Process {process} ended with {status}."));
                }
                matches!(ending, Ok(None))
            });
            if self.background.len() < BACKGROUND_MAX {
                return Ok(());
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}

fn cannot_start(process: &str, cause: &str) -> Rejection {
    let problem = format!("Process {process} cannot be started: {cause}");
    Rejection { reason: Reason(MQFB_APPL_CANNOT_BE_STARTED), problem }
}
