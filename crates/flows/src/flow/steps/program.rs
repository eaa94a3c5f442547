//! The step that runs a program. No shell comes between, and the body is its standard input.

use std::{
    env, io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use bytes::Bytes;
use mqi::MESSAGE_BYTES_MAX;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    time::timeout,
};

use crate::{
    file::{Item, Table},
    flow::{fault::Fault, passage::Passage, template::Template},
    http::BODY_BYTES_DEFAULT,
    passwords::VARIABLE_PREFIX,
};

const COMPLAINT_BYTES_MAX: u64 = 500;
/// Programs whose flag `-c` or `-e` is followed by code.
const INTERPRETERS: [&str; 9] =
    ["sh", "bash", "dash", "ksh", "zsh", "python", "perl", "ruby", "node"];

pub(super) struct Program {
    path: PathBuf,
    arguments: Vec<Template>,
    folder: PathBuf,
    timeout: Duration,
    output_bytes_max: usize,
    keeps_body: bool,
}

/// Kills the program and all that it started, unless it has ended by itself.
struct Running(Child);

impl Program {
    pub(super) fn read(item: Item<'_>, step: Table<'_>) -> Option<Self> {
        let timeout =
            step.get("timeout").seconds(0.01..=86_400.0).unwrap_or(Duration::from_secs(60));
        let output_bytes_max =
            step.get("maximum_size").integer(0..=MESSAGE_BYTES_MAX).unwrap_or(BODY_BYTES_DEFAULT);
        let keeps_body = step.get("keep_body").flag().unwrap_or(false);
        let words: Vec<_> = item.list().into_iter().map(Template::read).collect();
        let mut arguments = words.into_iter().collect::<Option<Vec<_>>>()?;
        let Some(name) = arguments.first().and_then(Template::literal).map(str::to_owned) else {
            return item
                .refuse("needs a list of a program, with no placeholder, and its arguments");
        };
        if has_placeholder_in_code(&arguments) {
            item.error("would run a message's text as code. Give it as a later argument, and use \"$1\" or the like");
        }
        arguments.remove(0);
        let folder = step.folder().to_owned();
        let path = if name.contains('/') { folder.join(name) } else { name.into() };
        Some(Self { path, arguments, folder, timeout, output_bytes_max, keeps_body })
    }

    pub(super) async fn perform(&self, passage: &mut Passage) -> Result<(), Fault> {
        let failed = |cause: String| Fault::from(format!("{}: {cause}", self.path.display()));
        let mut command = Command::new(&self.path);
        let mut takes_options = true;
        for template in &self.arguments {
            let argument = template.render(passage)?;
            if takes_options && argument.starts_with('-') && template.prefix().is_empty() {
                let cause =
                    "a value begins with -, and could pass for an option. Put \"--\" before it";
                return Err(failed(cause.into()));
            }
            takes_options &= template.literal() != Some("--");
            command.arg(argument);
        }
        for (name, _) in env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        command.current_dir(&self.folder).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let input = passage.body()?;
        let mut running = Running(command.spawn().map_err(|error| failed(error.to_string()))?);
        let (status, output, complaint) =
            timeout(self.timeout, running.converse(input, self.output_bytes_max))
                .await
                .map_err(|_| {
                    failed(format!("it did not end in {} seconds", self.timeout.as_secs_f64()))
                })?
                .map_err(|error| failed(error.to_string()))?;
        if !status.success() {
            return Err(failed(format!(
                "{status}: {}",
                String::from_utf8_lossy(&complaint).trim()
            )));
        }
        if !self.keeps_body {
            let is_text = str::from_utf8(&output).is_ok_and(|text| !text.contains('\0'));
            passage.set_body(output.into(), is_text);
        }
        Ok(())
    }
}

fn is_secret(variable: &str) -> bool {
    variable.starts_with(VARIABLE_PREFIX) || variable == "MQKEYRPWD"
}

fn has_placeholder_in_code(words: &[Template]) -> bool {
    let is_interpreter = |word: &Template| {
        let name = word.prefix().rsplit('/').next().unwrap_or_default();
        INTERPRETERS.contains(&name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'))
    };
    let is_option = |word: &Template| word.literal().is_some_and(|it| it.starts_with('-'));
    let is_flag = |word: &Template| is_option(word) && word.prefix().ends_with(['c', 'e']);
    let begins_with_placeholder = |rest: &[Template]| {
        rest.iter().find(|word| !is_option(word)).is_some_and(|code| code.literal().is_none())
    };
    let Some(start) = words.iter().position(is_interpreter) else { return false };
    let rest = &words[start + 1..];
    // An interpreter's first operand is its code, or the file that has it.
    start == 0 && begins_with_placeholder(rest)
        || rest.iter().position(is_flag).is_some_and(|flag| begins_with_placeholder(&rest[flag..]))
}

impl Running {
    /// Gives how it ended, its output, and the start of its errors.
    async fn converse(
        &mut self,
        input: Bytes,
        output_bytes_max: usize,
    ) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
        let pipes = (self.0.stdin.take(), self.0.stdout.take(), self.0.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (mut output, mut complaint) = (Vec::new(), Vec::new());
        let feed = async move {
            // A program need not read its input.
            _ = stdin.write_all(&input).await;
            Ok(())
        };
        let read = async {
            match stdout.take(output_bytes_max as u64 + 1).read_to_end(&mut output).await?
                > output_bytes_max
            {
                true => Err(io::Error::other(format!(
                    "its output is longer than maximum_size, {output_bytes_max}"
                ))),
                false => Ok(()),
            }
        };
        let listen = async {
            (&mut stderr).take(COMPLAINT_BYTES_MAX).read_to_end(&mut complaint).await?;
            tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await
        };
        tokio::try_join!(feed, read, listen)?;
        Ok((self.0.wait().await?, output, complaint))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It has an id only until it is waited for, so the id cannot be another process's.
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            _ = kill_process_group(group, Signal::KILL);
        }
    }
}
