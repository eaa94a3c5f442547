//! The `quaymaster` program: it reads a command line, and knows no rule of queuing.

mod access;
mod arguments;
mod authorities;
mod bench;
mod certificates;
mod client_channel;
mod command_client;
mod container;
mod control;
mod dead_letters;
mod dev;
mod dmpmqcfg;
mod dmpmqmsg;
mod explain;
mod flows;
mod installation;
mod messages;
mod queue_manager;
mod recovery;
mod refusal;
mod root;
mod route;
mod runmqsc;
mod runmqtrm;
mod samples;
mod startup;
mod terminal;
mod tools;
mod user;

use std::{io, process::ExitCode};

use arguments::{Arguments, Command};
use refusal::Refusal;
use root::Root;

fn main() -> ExitCode {
    abort_on_panic();
    let Arguments { data, command } = match Arguments::read(std::env::args_os().collect()) {
        Ok(arguments) => arguments,
        Err(code) => return code,
    };
    let convention = command.convention();
    Root::locate(data).and_then(|root| run(command, &root)).unwrap_or_else(|error| {
        let refusal = error.downcast_ref::<Refusal>();
        // Whoever closed the pipe has seen enough.
        let cause = error.downcast_ref::<io::Error>();
        if cause.is_none_or(|cause| cause.kind() != io::ErrorKind::BrokenPipe) {
            terminal::report(format_args!("{}", refusal::describe(&error)));
        }
        convention.failure(refusal)
    })
}

/// A panic on any thread may have left durable state half changed, so the process ends at once and
/// recovery runs. The profile cannot be relied on for that: the C library shares it, and unwinds.
fn abort_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
}

fn run(command: Command, root: &Root) -> anyhow::Result<ExitCode> {
    match command {
        Command::Dev(arguments) => dev::run(root, &arguments)?,
        Command::Put(arguments) => messages::put::run(root, &arguments)?,
        Command::Get(arguments) => return messages::get::run(root, &arguments),
        Command::Browse(arguments) => messages::browse::run(root, &arguments)?,
        Command::Crtmqm(arguments) => control::crtmqm::run(root, &arguments)?,
        Command::Strmqm(arguments) => return control::strmqm::run(root, &arguments),
        Command::Endmqm(arguments) => control::endmqm::run(root, &arguments)?,
        Command::Dltmqm(arguments) => control::dltmqm::run(root, &arguments)?,
        Command::Dspmq(arguments) => control::dspmq::run(root, &arguments)?,
        Command::Runmqsc(arguments) => return runmqsc::run(root, &arguments),
        Command::Runmqtrm(arguments) => return runmqtrm::run(root, &arguments),
        Command::Dspmqtrn(arguments) => return control::transactions::display(root, &arguments),
        Command::Rsvmqtrn(arguments) => return control::transactions::resolve(root, &arguments),
        Command::Verify(arguments) => return recovery::verify::run(root, &arguments),
        Command::Backup(arguments) => recovery::backup::back_up(root, &arguments)?,
        Command::Restore(arguments) => recovery::backup::restore(root, &arguments)?,
        Command::Salvage(arguments) => recovery::salvage::run(root, &arguments)?,
        Command::Rcdmqimg(arguments) => return recovery::media::record(root, &arguments),
        Command::Rcrmqobj(arguments) => return recovery::media::recreate(root, &arguments),
        Command::Dmpmqlog(arguments) => return recovery::dmpmqlog::run(root, &arguments),
        Command::Tool(tool) => return tool.run(root),
        Command::Serve(arguments) => return control::strmqm::serve(root, &arguments),
    }
    Ok(ExitCode::SUCCESS)
}
