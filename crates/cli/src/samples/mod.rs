//! The sample programs that administrators use as probes, with the lines that scripts look for.
//!
//! As IBM's do, they print a call's reason code, and have it as their exit code only if they
//! cannot connect.

mod dump;

use std::{
    env,
    io::{self, IsTerminal, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, ensure};
use client::{Get, Queue, blocking::Connection};
use inspection::body::{Body, TEXT, UTF_8};
use mqi::{
    CloseOptions, Descriptor, GetOptions, MESSAGE_BYTES_MAX, ObjectDescriptor, OpenOptions,
    PutOptions, Reason, VariableString, consts::*,
};

use crate::{
    access::Access,
    messages::{put::read_line, queue_name},
    refusal::{self, Refusal},
    root::Root,
    terminal::{Printable, report, say},
};

const GET_WAIT: Duration = Duration::from_secs(15);
const SUBSCRIBE_WAIT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue, or the topic string
    name: String,
    /// The queue manager [default: the default one, or the only one]
    #[arg(value_name = "QMGR")]
    queue_manager: Option<String>,
    /// For amqsput and amqsget, the sum of the MQOO options. For amqsbcg, 1 shows all properties
    /// and 2 none
    options: Option<i32>,
    /// The sum of the MQCO options
    close_options: Option<i32>,
    /// For amqsput, the queue manager that has the queue
    #[arg(value_name = "TARGET_QMGR", value_parser = queue_name)]
    target: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Program {
    Put,
    Get,
    Browse,
    Publish,
    Subscribe,
}

/// How to reach the queue manager.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    Local,
    Client,
}

pub(crate) fn run(
    root: &Root,
    program: Program,
    way: Way,
    arguments: &Arguments,
) -> Result<ExitCode> {
    let (application, title) = match program {
        Program::Put => ("amqsput", "Sample AMQSPUT0"),
        Program::Get => ("amqsget", "Sample AMQSGET0"),
        Program::Browse => ("amqsbcg", "AMQSBCG0 -"),
        Program::Publish => ("amqspub", "Sample AMQSPUBA"),
        Program::Subscribe => ("amqssub", "Sample AMQSSUBA"),
    };
    let is_dump = matches!(program, Program::Browse);
    say(format_args!("{title} {}", if is_dump { "starts here" } else { "start" }));
    let name = arguments.queue_manager.as_deref().filter(|name| !name.trim().is_empty());
    let user = env::var("MQSAMP_USER_ID").ok().filter(|user| !user.is_empty());
    let access = Access { client: matches!(way, Way::Client), user };
    let mut sample = match access.connect(root, name, application) {
        Ok(connection) => Sample { connection, arguments },
        Err(error) => return Ok(unconnected(&error)),
    };
    let ran = match program {
        Program::Put => sample.put(),
        Program::Get => sample.get(),
        Program::Browse => sample.browse(),
        Program::Publish => sample.publish(),
        Program::Subscribe => sample.subscribe(),
    };
    if let Err(error) = ran {
        let error = error.downcast::<client::Error>()?;
        say(format_args!("{} ended with reason code {}", error.call(), error.reason().0));
        report(format_args!("{error}"));
    }
    // The outcome is known, and the connection may be what failed.
    _ = sample.connection.disconnect();
    if !is_dump {
        say(format_args!("{title} end"));
    }
    Ok(ExitCode::SUCCESS)
}

fn unconnected(error: &anyhow::Error) -> ExitCode {
    let reason = match (error.downcast_ref::<client::Error>(), error.downcast_ref()) {
        (Some(error), _) => error.reason(),
        (_, Some(Refusal::NotRunning(_) | Refusal::Incomplete(_))) => Reason::Q_MGR_NOT_AVAILABLE,
        (_, Some(Refusal::Ending(_))) => Reason::Q_MGR_QUIESCING,
        _ => Reason::Q_MGR_NAME_ERROR,
    };
    say(format_args!("MQCONNX ended with reason code {}", reason.0));
    report(format_args!("{}", refusal::describe(error)));
    // An exit code has only eight bits.
    (reason.0 as u8).max(1).into()
}

struct Sample<'a> {
    connection: Connection,
    arguments: &'a Arguments,
}

impl Sample<'_> {
    fn put(&mut self) -> Result<()> {
        say(format_args!("target queue is {}", self.arguments.name));
        let queue = self.open(self.options_or(OpenOptions::OUTPUT))?;
        self.put_lines(queue)
    }

    fn publish(&mut self) -> Result<()> {
        say(format_args!("target topic is {}", self.arguments.name));
        let topic = ObjectDescriptor {
            object_type: MQOT_TOPIC,
            object_string: VariableString::new(&self.arguments.name),
            ..ObjectDescriptor::default()
        };
        let options = OpenOptions::OUTPUT | OpenOptions::FAIL_IF_QUIESCING;
        let topic = self.connection.open_object(topic, options)?;
        self.put_lines(topic)
    }

    fn get(&mut self) -> Result<()> {
        let queue = self.open(self.options_or(OpenOptions::INPUT_AS_Q_DEF))?;
        while self.print_next(&queue, GET_WAIT)? {}
        self.close(queue)
    }

    fn subscribe(&mut self) -> Result<()> {
        let queue = self.connection.subscribe(&self.arguments.name)?;
        loop {
            say(format_args!("Calling MQGET : {} seconds wait time", SUBSCRIBE_WAIT.as_secs()));
            if !self.print_next(&queue, SUBSCRIBE_WAIT)? {
                return Ok(());
            }
        }
    }

    fn browse(&mut self) -> Result<()> {
        say(format_args!("**********************\n\n MQOPEN - '{}'\n", self.arguments.name));
        let queue = self.open(OpenOptions::BROWSE)?;
        let properties = match self.arguments.options {
            None | Some(0) => GetOptions::empty(),
            Some(2) => GetOptions::NO_PROPERTIES,
            Some(4) => GetOptions::PROPERTIES_COMPATIBILITY,
            Some(_) => GetOptions::PROPERTIES_FORCE_MQRFH2,
        };
        let next = Get { options: GetOptions::BROWSE_NEXT | properties, ..Get::default() };
        for number in 1.. {
            let Some(message) = self.connection.get(&queue, &next)? else { break };
            dump::print(number, &message)?;
        }
        say(format_args!("\n No more messages\n MQCLOSE\n MQDISC"));
        self.close(queue)
    }

    fn options_or(&self, usual: OpenOptions) -> OpenOptions {
        let given = self.arguments.options.map(OpenOptions::from_bits_retain);
        given.unwrap_or(usual | OpenOptions::FAIL_IF_QUIESCING)
    }

    fn open(&mut self, options: OpenOptions) -> Result<Queue> {
        let Arguments { name, target, .. } = self.arguments;
        let Some(target) = target else { return Ok(self.connection.open(name, options)?) };
        let object = ObjectDescriptor {
            object_name: queue_name(name).map_err(anyhow::Error::msg)?.as_str().into(),
            object_q_mgr_name: target.as_str().into(),
            ..ObjectDescriptor::default()
        };
        Ok(self.connection.open_object(object, options)?)
    }

    fn close(&mut self, queue: Queue) -> Result<()> {
        let options = CloseOptions::from_bits_retain(self.arguments.close_options.unwrap_or(0));
        Ok(self.connection.close(queue, options)?)
    }

    fn put_lines(&mut self, queue: Queue) -> Result<()> {
        let options = PutOptions::NO_SYNCPOINT | PutOptions::FAIL_IF_QUIESCING;
        while let Some(line) = read_line()?.filter(|line| !line.is_empty()) {
            ensure!(line.len() <= MESSAGE_BYTES_MAX, "a line is longer than any message");
            let mut descriptor = Descriptor { format: TEXT, ccsid: UTF_8, ..Descriptor::default() };
            self.connection.put(&queue, &mut descriptor, options, line.into())?;
        }
        self.close(queue)
    }

    /// Whether there was a message. It is removed only once it has been written.
    fn print_next(&mut self, queue: &Queue, wait: Duration) -> Result<bool> {
        let options = GetOptions::SYNCPOINT | GetOptions::FAIL_IF_QUIESCING;
        let get = Get { options, wait: wait.into(), ..Get::default() };
        let Some(message) = self.connection.get(queue, &get)? else {
            say(format_args!("no more messages"));
            return Ok(false);
        };
        let body = Body::of(&message.descriptor, &message.data);
        let line = [b"message <", &*body.text().unwrap_or(body.bytes.into()), b">\n"].concat();
        let mut output = io::stdout();
        match output.is_terminal() {
            true => write!(output, "{}", Printable(&line))?,
            false => output.write_all(&line)?,
        }
        self.connection.commit()?;
        Ok(true)
    }
}
