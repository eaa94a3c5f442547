//! The commands for administrators that neither make nor start nor end a queue manager.

use std::process::ExitCode;

use anyhow::Result;

use crate::{
    authorities, bench, certificates,
    container::{
        self,
        probes::{self, Probe},
    },
    control::{amqmfsck, channels, ha, listeners},
    dead_letters::{dlq, runmqdlq},
    dmpmqcfg, dmpmqmsg, explain, flows,
    installation::{dspmqver, links, mqrc, stanzas},
    refusal::Convention,
    root::Root,
    route,
    samples::{self, Program, Way},
    user,
};

#[derive(clap::Subcommand)]
pub(crate) enum Tool {
    /// Say why recent calls were refused, and what would allow them
    Explain(explain::Arguments),
    /// Show the path that a message would take, and where it would stop
    Route(route::Arguments),
    /// List, show, replay or discard dead letters
    #[command(subcommand)]
    Dlq(dlq::Command),
    /// Run, check and operate message flows and file transfers
    #[command(subcommand)]
    Flows(flows::Command),
    /// Measure a queue manager under a load, on queues made for the purpose
    Bench(bench::Arguments),
    /// Add, remove or list the users of the built-in password file
    User(user::Arguments),
    /// Make certificates for development
    #[command(subcommand)]
    Tls(certificates::Command),
    /// Make a replicated queue manager's keys, or switch it over
    #[command(subcommand)]
    Ha(ha::Command),
    /// Check that a folder can hold a multi-instance queue manager
    Amqmfsck(amqmfsck::Arguments),
    /// Handle dead letters by the rules table on standard input
    Runmqdlq(runmqdlq::Arguments),
    /// Write the configuration as an MQSC script
    Dmpmqcfg(dmpmqcfg::Arguments),
    /// Copy or move messages between queues and files
    Dmpmqmsg(Box<dmpmqmsg::Arguments>),
    /// Grant or revoke rights
    Setmqaut(authorities::SetArguments),
    /// Show what a user or a group may do to an object
    Dspmqaut(authorities::Selection),
    /// List authority records
    Dmpmqaut(authorities::DumpArguments),
    /// Listen on a port for as long as this command runs
    Runmqlsr(listeners::RunArguments),
    /// End all of a queue manager's listeners
    Endmqlsr(listeners::EndArguments),
    /// Start a channel to another queue manager, and wait until it ends
    Runmqchl(channels::RunArguments),
    /// Check that a queue manager's channel initiator is running
    Runmqchi(channels::InitiatorArguments),
    /// Show a queue manager's stanza in mqs.ini
    Dspmqinf(stanzas::DisplayArguments),
    /// Add an existing queue manager to mqs.ini
    Addmqinf(stanzas::AddArguments),
    /// Remove a queue manager from mqs.ini, and keep its data
    Rmvmqinf(stanzas::Subject),
    /// Show the version
    Dspmqver(dspmqver::Arguments),
    /// Name a reason code
    Mqrc(mqrc::Arguments),
    /// Put each line of standard input on a queue, up to an empty line
    Amqsput(samples::Arguments),
    /// Get messages until none has come for 15 seconds
    Amqsget(samples::Arguments),
    /// Print each message's descriptor and bytes
    Amqsbcg(samples::Arguments),
    /// Publish each line of standard input, up to an empty line
    Amqspub(samples::Arguments),
    /// Print publications until none has come for 30 seconds
    Amqssub(samples::Arguments),
    #[command(hide = true)]
    Amqsputc(samples::Arguments),
    #[command(hide = true)]
    Amqsgetc(samples::Arguments),
    #[command(hide = true)]
    Amqsbcgc(samples::Arguments),
    #[command(hide = true)]
    Amqspubc(samples::Arguments),
    #[command(hide = true)]
    Amqssubc(samples::Arguments),
    /// Run a container's queue manager, with the objects for development
    Runmqdevserver(container::Arguments),
    /// Run a container's queue manager
    Runmqserver(container::Arguments),
    /// Succeed if the container's queue manager is alive
    Chkmqhealthy,
    /// The same, once a replica is also in sync
    Chkmqstarted,
    /// Succeed if the container's queue manager accepts applications
    Chkmqready,
    /// Make a link to this program for each command that has IBM's name
    Links(links::LinkArguments),
    /// Print a script that completes commands in a shell
    Completions(links::CompletionArguments),
    /// Write a manual page for each command
    Manuals(links::ManualArguments),
}

/// Those that have IBM's names, and so its exit codes.
pub(crate) const IBM_TOOLS: [(&str, Convention); 31] = [
    ("amqmfsck", Convention::Unix),
    ("runmqdevserver", Convention::Unix),
    ("runmqserver", Convention::Unix),
    ("chkmqhealthy", Convention::Unix),
    ("chkmqstarted", Convention::Unix),
    ("chkmqready", Convention::Unix),
    ("setmqaut", Convention::Run),
    ("dspmqaut", Convention::Run),
    ("dmpmqaut", Convention::Run),
    ("dmpmqcfg", Convention::Run),
    ("runmqdlq", Convention::Run),
    ("dmpmqmsg", Convention::Run),
    ("runmqlsr", Convention::Run),
    ("endmqlsr", Convention::Run),
    ("runmqchl", Convention::Run),
    ("runmqchi", Convention::Run),
    ("dspmqinf", Convention::Stanza),
    ("addmqinf", Convention::Stanza),
    ("rmvmqinf", Convention::Stanza),
    ("dspmqver", Convention::Run),
    ("mqrc", Convention::Unix),
    ("amqsput", Convention::Sample),
    ("amqsget", Convention::Sample),
    ("amqsbcg", Convention::Sample),
    ("amqspub", Convention::Sample),
    ("amqssub", Convention::Sample),
    ("amqsputc", Convention::Sample),
    ("amqsgetc", Convention::Sample),
    ("amqsbcgc", Convention::Sample),
    ("amqspubc", Convention::Sample),
    ("amqssubc", Convention::Sample),
];

impl Tool {
    pub(crate) fn convention(&self) -> Convention {
        use Tool::*;
        match self {
            Dmpmqcfg(_) | Runmqdlq(_) | Dmpmqmsg(_) | Runmqlsr(_) | Endmqlsr(_) | Dspmqver(_) => {
                Convention::Run
            }
            Setmqaut(_) | Dspmqaut(_) | Dmpmqaut(_) => Convention::Run,
            Runmqchl(_) | Runmqchi(_) => Convention::Run,
            Dspmqinf(_) | Addmqinf(_) | Rmvmqinf(_) => Convention::Stanza,
            _ => Convention::Unix,
        }
    }

    pub(crate) fn run(&self, root: &Root) -> Result<ExitCode> {
        let sample = |program, way, arguments| samples::run(root, program, way, arguments);
        match self {
            Self::Explain(arguments) => explain::run(root, arguments).map(succeeded),
            Self::Dlq(command) => dlq::run(root, command),
            Self::Flows(command) => flows::run(root, command),
            Self::Bench(arguments) => bench::run(root, arguments).map(succeeded),
            Self::User(arguments) => user::run(root, arguments).map(succeeded),
            Self::Tls(command) => certificates::run(command).map(succeeded),
            Self::Ha(command) => ha::run(root, command).map(succeeded),
            Self::Amqmfsck(arguments) => amqmfsck::run(arguments).map(succeeded),
            Self::Runmqdlq(arguments) => runmqdlq::run(root, arguments).map(succeeded),
            Self::Dmpmqcfg(arguments) => dmpmqcfg::run(root, arguments).map(succeeded),
            Self::Dmpmqmsg(arguments) => dmpmqmsg::run(root, arguments).map(succeeded),
            Self::Setmqaut(arguments) => authorities::set(root, arguments).map(succeeded),
            Self::Dspmqaut(arguments) => authorities::display(root, arguments).map(succeeded),
            Self::Dmpmqaut(arguments) => authorities::dump(root, arguments).map(succeeded),
            Self::Runmqlsr(arguments) => listeners::run(root, arguments),
            Self::Endmqlsr(arguments) => listeners::end(root, arguments).map(succeeded),
            Self::Runmqchl(arguments) => channels::run(root, arguments).map(succeeded),
            Self::Runmqchi(arguments) => channels::initiate(root, arguments).map(succeeded),
            Self::Route(arguments) => route::run(root, arguments),
            Self::Dspmqinf(arguments) => stanzas::display(root, arguments).map(succeeded),
            Self::Addmqinf(arguments) => stanzas::add(root, arguments).map(succeeded),
            Self::Rmvmqinf(arguments) => stanzas::remove(root, arguments).map(succeeded),
            Self::Dspmqver(arguments) => dspmqver::run(root, arguments).map(succeeded),
            Self::Mqrc(arguments) => mqrc::run(arguments).map(succeeded),
            Self::Amqsput(arguments) => sample(Program::Put, Way::Local, arguments),
            Self::Amqsget(arguments) => sample(Program::Get, Way::Local, arguments),
            Self::Amqsbcg(arguments) => sample(Program::Browse, Way::Local, arguments),
            Self::Amqspub(arguments) => sample(Program::Publish, Way::Local, arguments),
            Self::Amqssub(arguments) => sample(Program::Subscribe, Way::Local, arguments),
            Self::Amqsputc(arguments) => sample(Program::Put, Way::Client, arguments),
            Self::Amqsgetc(arguments) => sample(Program::Get, Way::Client, arguments),
            Self::Amqsbcgc(arguments) => sample(Program::Browse, Way::Client, arguments),
            Self::Amqspubc(arguments) => sample(Program::Publish, Way::Client, arguments),
            Self::Amqssubc(arguments) => sample(Program::Subscribe, Way::Client, arguments),
            Self::Runmqdevserver(arguments) => container::run(root, arguments, true).map(succeeded),
            Self::Runmqserver(arguments) => container::run(root, arguments, false).map(succeeded),
            Self::Chkmqhealthy => probes::run(root, Probe::Healthy),
            Self::Chkmqstarted => probes::run(root, Probe::Started),
            Self::Chkmqready => probes::run(root, Probe::Ready),
            Self::Manuals(arguments) => links::write_manuals(arguments).map(succeeded),
            Self::Links(arguments) => links::make(arguments).map(succeeded),
            Self::Completions(arguments) => links::complete(arguments).map(succeeded),
        }
    }
}

fn succeeded((): ()) -> ExitCode {
    ExitCode::SUCCESS
}
