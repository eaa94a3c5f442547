//! runmqtrm: starts a program for each trigger message on an initiation queue.

mod definitions;
mod launch;

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result, bail};
use client::{Get, Message, Queue, Wait, blocking::Connection};
use mqi::{
    Chars, CloseOptions, GetOptions, Name, OpenOptions, PutOptions, Reason, consts::*,
    headers::DeadLetterHeader,
};

use self::{definitions::Definitions, launch::Children};
use crate::{
    command_client::CommandClient,
    messages::queue_name,
    refusal,
    root::Root,
    terminal::{report, say},
};

const APPLICATION: &str = "runmqtrm";
const INTERRUPTED: u8 = 10;

/// How soon a program that ended in the background is noticed.
const REAP_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "QMGR")]
    name: Option<String>,
    /// The initiation queue
    #[arg(short = 'q', value_name = "INITQ", value_parser = queue_name)]
    #[arg(default_value = "SYSTEM.DEFAULT.INITIATION.QUEUE")]
    queue: String,
}

/// Why a message started no program.
struct Rejection {
    /// A reason or a feedback code, for the dead-letter header.
    reason: Reason,
    problem: String,
}

struct Monitor {
    connection: Connection,
    queue: Queue,
    definitions: Definitions,
    children: Children,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let queue_manager = root.choose(arguments.name.as_deref())?;
    let mut connection = queue_manager.connect(APPLICATION)?;
    let definitions = Definitions(CommandClient::connect(&queue_manager, APPLICATION)?);
    let options = OpenOptions::INPUT_AS_Q_DEF | OpenOptions::FAIL_IF_QUIESCING;
    let queue = connection.open(&arguments.queue, options)?;
    say(format_args!("Trigger monitor started on {}.", queue.name()));

    let mut monitor = Monitor { connection, queue, definitions, children: Children::default() };
    let error = loop {
        if let Err(error) = monitor.serve_one() {
            break error;
        }
    };
    match error.downcast_ref().map(client::Error::reason) {
        Some(Reason::Q_MGR_QUIESCING | Reason::Q_MGR_STOPPING | Reason::CONNECTION_BROKEN) => {
            say(format_args!("Trigger monitor ended with queue manager {}.", queue_manager.name));
            Ok(ExitCode::SUCCESS)
        }
        _ => {
            report(format_args!("{}", refusal::describe(&error)));
            Ok(INTERRUPTED.into())
        }
    }
}

impl Monitor {
    /// A message is removed only once its program has started, or it is on the dead-letter queue.
    fn serve_one(&mut self) -> Result<()> {
        self.children.reap()?;
        let get = Get {
            options: GetOptions::SYNCPOINT
                | GetOptions::FAIL_IF_QUIESCING
                | GetOptions::ACCEPT_TRUNCATED_MSG,
            wait: if self.children.is_empty() { Wait::Forever } else { REAP_INTERVAL.into() },
            ..Get::default()
        };
        let Some(message) = self.connection.get(&self.queue, &get)? else { return Ok(()) };
        let queue_manager = Name::new(self.connection.queue_manager());
        let launch = self.definitions.launch_for(&message, self.queue.name(), &queue_manager)?;
        if let Err(rejection) = launch.and_then(|launch| self.children.start(launch)) {
            let fate = match self.dead_letter(message, rejection.reason) {
                Ok(queue) => format!("The message is on {queue}"),
                Err(error) => format!("The message is discarded: {error}"),
            };
            report(format_args!("{}. {fate}.", rejection.problem));
        }
        Ok(self.connection.commit()?)
    }

    /// Returns the name of the dead-letter queue. The message keeps its context, which says who
    /// put it.
    fn dead_letter(&mut self, message: Message, reason: Reason) -> Result<String> {
        let Message { mut descriptor, data, .. } = message;
        let earlier = DeadLetterHeader::take(&mut descriptor.clone(), &data);
        // The dead-letter queue may lead back to the initiation queue.
        if earlier.is_ok_and(|(header, _)| header.put_appl_name.text() == APPLICATION) {
            bail!("it has been to the dead-letter queue already");
        }
        let name =
            self.definitions.dead_letter_queue()?.context("the queue manager has no DEADQ")?;
        let now = jiff::Timestamp::now();
        let header = DeadLetterHeader {
            reason,
            dest_q_name: self.queue.name().into(),
            dest_q_mgr_name: self.connection.queue_manager().into(),
            put_appl_type: MQAT_UNIX,
            put_appl_name: APPLICATION.into(),
            put_date: Chars::new(&now.strftime("%Y%m%d").to_string()),
            put_time: Chars::new(&now.strftime("%H%M%S%2f").to_string()),
            ..DeadLetterHeader::default()
        };
        let data = header.prepend(&mut descriptor, data);
        let queue =
            self.connection.open(&name, OpenOptions::OUTPUT | OpenOptions::SET_ALL_CONTEXT)?;
        let options = PutOptions::SYNCPOINT | PutOptions::SET_ALL_CONTEXT;
        let put = self.connection.put(&queue, &mut descriptor, options, data);
        self.connection.close(queue, CloseOptions::empty())?;
        Ok(put.map(|()| name)?)
    }
}
