//! runmqsc: runs or checks a script of MQSC commands.

mod prompt;

use std::{
    cell::RefCell,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    rc::Rc,
    time::Duration,
};

use admin::{
    Reply,
    mqsc::{self, Entry, Script},
};
use anyhow::{Context, Result};
use client::Login;

use self::prompt::Prompt;
use crate::{
    access::Access,
    command_client::CommandClient,
    refusal::{self, Convention},
    root::Root,
    terminal::Printable,
};

const SOME_FAILED: u8 = 10;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The queue manager [default: the default one, or the only one]
    #[arg(value_name = "QMGR")]
    name: Option<String>,
    /// Do not echo the commands
    #[arg(short = 'e')]
    no_echo: bool,
    /// Only check the commands. This needs no queue manager
    #[arg(short = 'v')]
    verify: bool,
    /// Read the commands from a file, and not from standard input
    #[arg(short = 'f')]
    file: Option<PathBuf>,
    /// Send the commands to QMGR through channels, and wait this long for each reply
    #[arg(short = 'w', value_name = "SECONDS", requires = "name", value_parser = clap::value_parser!(u64).range(1..=999_999))]
    wait: Option<u64>,
    /// With -w, the queue manager to send them from [default: the default one, or the only one]
    #[arg(short = 'm', value_name = "LOCAL", requires = "wait")]
    local: Option<String>,
    #[command(flatten)]
    access: Access,
}

/// The report on a script, with the counts for its closing lines.
struct Report<W> {
    output: W,
    echo: bool,
    /// Set if the commands are being typed.
    prompt: Option<Prompt>,
    read: usize,
    syntax_errors: usize,
    failures: usize,
}

pub(crate) fn run(root: &Root, arguments: &Arguments) -> Result<ExitCode> {
    let output = BufWriter::new(io::stdout().lock());
    let mut report = Report {
        output,
        echo: !arguments.no_echo,
        prompt: None,
        read: 0,
        syntax_errors: 0,
        failures: 0,
    };
    writeln!(report.output, "Quaymaster {}", env!("CARGO_PKG_VERSION"))?;
    let result = session(root, arguments, &mut report);
    if let Err(error) = &result {
        report.line(&format!("{}\n", refusal::describe(error)))?;
    }
    report.summarize(arguments.verify)?;
    Ok(match result {
        Err(_) => Convention::Run.failure(None),
        Ok(()) if report.syntax_errors + report.failures > 0 => SOME_FAILED.into(),
        Ok(()) => ExitCode::SUCCESS,
    })
}

fn session(root: &Root, arguments: &Arguments, report: &mut Report<impl Write>) -> Result<()> {
    let is_typed =
        arguments.file.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal();
    let login = arguments.access.login()?;
    let mut input: Box<dyn BufRead> = match &arguments.file {
        Some(path) => Box::new(BufReader::new(
            File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        )),
        None => Box::new(BufReader::new(io::stdin())),
    };
    if arguments.verify {
        report.line("Starting MQSC, to check the commands only.\n\n")?;
        let check = |text: &str| Ok(mqsc::parse(text).err().into_iter().map(Reply::from).collect());
        return report.follow(input, check);
    }
    let (client, history_folder) = connect(root, arguments, login, report)?;
    let client = Rc::new(RefCell::new(client));
    if is_typed {
        report.line("HELP lists the commands, Tab completes a word and END leaves.")?;
        let prompt = Prompt::open(&history_folder, &client)?;
        (input, report.prompt, report.echo) =
            (Box::new(BufReader::new(prompt.clone())), Some(prompt), false);
    }
    report.follow(input, |text| client.borrow_mut().run(text))?;
    report.prompt = None;
    Rc::into_inner(client).map_or(Ok(()), |client| client.into_inner().disconnect())
}

/// Also gives the folder for the history of typed commands.
fn connect(
    root: &Root,
    arguments: &Arguments,
    login: Option<Login>,
    report: &mut Report<impl Write>,
) -> Result<(CommandClient, PathBuf)> {
    let name = arguments.name.as_deref();
    let mut announce = |name| report.line(&format!("Starting MQSC for queue manager {name}.\n\n"));
    if let Some((wait, remote)) = arguments.wait.map(Duration::from_secs).zip(name) {
        let connection =
            arguments.access.connect_as(login, root, arguments.local.as_deref(), "runmqsc")?;
        announce(remote.to_owned())?;
        return Ok((CommandClient::through(connection, remote, wait)?, root.path().to_owned()));
    } else if arguments.access.client {
        let connection = arguments.access.connect_as(login, root, name, "runmqsc")?;
        announce(connection.queue_manager().to_owned())?;
        return Ok((CommandClient::over(connection)?, root.path().to_owned()));
    }
    let mut queue_manager = root.choose(name)?;
    queue_manager.login = login;
    announce(queue_manager.name.clone())?;
    Ok((CommandClient::connect(&queue_manager, "runmqsc")?, queue_manager.data_dir()))
}

impl<W: Write> Report<W> {
    /// Gives each command of a script to `run`, and prints its replies.
    fn follow(
        &mut self,
        input: impl BufRead,
        mut run: impl FnMut(&str) -> Result<Vec<Reply>>,
    ) -> Result<()> {
        self.output.flush()?;
        for entry in Script::new(input) {
            match entry.context("cannot read the commands")? {
                Entry::Comment(text) => self.echo(None, &text)?,
                Entry::End(text) => return Ok(self.echo(Some(self.read + 1), &text)?),
                Entry::Command(statement) => {
                    self.read += 1;
                    if let Some(prompt) = &self.prompt {
                        prompt.remember(&statement.echo);
                    }
                    for (index, line) in statement.echo.iter().enumerate() {
                        self.echo((index == 0).then_some(self.read), line)?;
                    }
                    self.output.flush()?;
                    let replies = match statement.text {
                        Ok(text) => run(&text).inspect_err(|_| self.failures += 1)?,
                        Err(failure) => vec![failure.into()],
                    };
                    self.record(&replies)?;
                }
            }
            self.output.flush()?;
        }
        Ok(())
    }

    fn record(&mut self, replies: &[Reply]) -> io::Result<()> {
        if replies.iter().any(Reply::is_syntax_error) {
            self.syntax_errors += 1;
        } else if replies.iter().any(|reply| reply.failure.is_some()) {
            self.failures += 1;
        }
        replies.iter().try_for_each(|reply| self.line(&reply.text))
    }

    fn echo(&mut self, number: Option<usize>, text: &str) -> io::Result<()> {
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        if self.echo { self.line(&format!("{number:>6} : {text}")) } else { Ok(()) }
    }

    fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.output, "{}", Printable(text.as_bytes()))
    }

    /// Scripts match these lines word for word.
    fn summarize(&mut self, only_checked: bool) -> io::Result<()> {
        self.line(&match self.read {
            0 => "No MQSC commands read.".into(),
            1 => "One MQSC command read.".into(),
            count => format!("{count} MQSC commands read."),
        })?;
        self.line(&match self.syntax_errors {
            0 => "No commands have a syntax error.".into(),
            1 => "One command has a syntax error.".into(),
            count => format!("{count} commands have a syntax error."),
        })?;
        match self.failures {
            0 if only_checked => {}
            0 => self.line("All valid MQSC commands were processed.")?,
            1 => self.line("One valid MQSC command could not be processed.")?,
            count => self.line(&format!("{count} valid MQSC commands could not be processed."))?,
        }
        self.output.flush()
    }
}
