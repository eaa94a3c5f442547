//! The project's checks. `cargo xtask test` runs all of them, as CI does.

mod bench;
mod bindings;
mod cobol;
mod console;
mod example;
mod headers;
mod java;
mod joram;
mod libmqm;
mod package;
mod process;
mod report;
mod rust;
mod server;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};

use crate::report::Report;

/// Runs Quaymaster's checks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// The checks below, as CI runs them: older clients get only the tests of the protocol
    Test,
    /// rustfmt, Clippy and Checkstyle
    Lint,
    /// The Rust tests
    Rust,
    /// The server's instructions for a trip, against their budgets
    Instructions {
        /// An optimised program, which has budgets of its own [default: a fresh debug build]
        #[arg(long, value_name = "PATH")]
        binary: Option<PathBuf>,

        /// Make the counts the new budgets
        #[arg(long)]
        update: bool,
    },
    /// The tests that drive real servers with IBM's Java client
    Interop(Interop),
    /// The JORAM conformance tests for JMS, against a server of their own
    Joram,
    /// The Java programs in examples/, against a server of their own
    Example,
    /// The C library, from C and COBOL, and through IBM's packages for Python and Node.js
    Bindings,
    /// The console: Biome, tsc, its built files, and its tests in Chromium
    Console,
    /// Not part of `test`: builds a tarball, a .deb and an .rpm in target/packages, and tries each
    Package {
        /// Without optimisation
        #[arg(long)]
        debug: bool,
    },
    /// Not a check: measures Quaymaster beside its peers. Its --help has the arguments
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Not a check: builds the C library, and puts it and its headers in a folder
    Libmqm {
        /// Gets inc/ and lib64/
        folder: PathBuf,

        /// Without optimisation
        #[arg(long)]
        debug: bool,
    },
}

#[derive(Args, Default)]
struct Interop {
    /// A version of IBM's client [default: each supported one]
    #[arg(long = "client", value_name = "VERSION")]
    clients: Vec<String>,

    /// Only these tests: 'GetTest', 'GetTest#matches*' or 'Get*,Put*'
    #[arg(long, value_name = "PATTERN")]
    test: Option<String>,

    /// The program to test [default: a fresh debug build]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,

    /// A property for the tests, such as kill.seconds=600
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    properties: Vec<String>,
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    if !matches!(
        task,
        Task::Rust
            | Task::Instructions { .. }
            | Task::Bindings
            | Task::Console
            | Task::Bench { .. }
            | Task::Libmqm { .. }
    ) {
        java::require_tools()?;
    }

    let mut report = Report::default();
    match task {
        Task::Test => {
            lint(&mut report);
            report.run("Rust tests", rust::test);
            report.run("Instructions", || rust::instructions(None, false));
            let (newest, older) = (java::CLIENT_VERSIONS[0], &java::CLIENT_VERSIONS[1..]);
            interop(&mut report, Interop { clients: vec![newest.into()], ..Interop::default() })?;
            let (clients, test) =
                (older.iter().map(|&it| it.into()).collect(), Some(java::PROTOCOL_TESTS.into()));
            interop(&mut report, Interop { clients, test, ..Interop::default() })?;
            report.run("JORAM", joram::run);
            report.run("Examples", example::run);
            bindings::run(&mut report);
            console::run(&mut report);
        }
        Task::Lint => lint(&mut report),
        Task::Rust => report.run("Rust tests", rust::test),
        Task::Instructions { binary, update } => {
            report.run("Instructions", || rust::instructions(binary.as_deref(), update));
        }
        Task::Interop(options) => interop(&mut report, options)?,
        Task::Joram => report.run("JORAM", joram::run),
        Task::Example => report.run("Examples", example::run),
        Task::Bindings => bindings::run(&mut report),
        Task::Console => console::run(&mut report),
        Task::Package { debug } => report.run("Packages", || package::run(!debug)),
        Task::Bench { arguments } => return bench::run(&arguments),
        Task::Libmqm { folder, debug } => {
            libmqm::install(&folder, !debug)?;
            println!("The headers are in {0}/inc, and the library in {0}/lib64.", folder.display());
            return Ok(ExitCode::SUCCESS);
        }
    }
    Ok(report.finish())
}

fn lint(report: &mut Report) {
    report.run("rustfmt", rust::check_format);
    report.run("Clippy", rust::clippy);
    report.run("Checkstyle", java::checkstyle);
}

fn interop(report: &mut Report, mut options: Interop) -> Result<()> {
    let binary = match options.binary {
        Some(path) => std::path::absolute(path)?,
        None => rust::build_binary()?,
    };
    if options.clients.is_empty() {
        options.clients = java::CLIENT_VERSIONS.map(String::from).into();
    }
    if options.test.is_none() {
        report.run("slapd", || {
            process::run(&mut process::command(process::root().join(".ci/slapd")))
        });
    }
    options.properties.extend(options.test.map(|pattern| format!("test={pattern}")));

    for version in &options.clients {
        let name = format!("IBM client {version}");
        report.run(&name, || java::interop(&binary, version, &options.properties));
    }
    Ok(())
}
