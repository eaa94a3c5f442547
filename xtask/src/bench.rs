//! Runs the benchmark in `bench/`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::{process, rust};

/// With any of these, no program has to be built.
const NEED_NO_BUILD: [&str; 4] = ["--binary", "--report", "--help", "-h"];

/// Becomes the benchmark, in the user's own folder, and so returns only an error.
pub(crate) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut python = Command::new("python3");
    python.arg("-B").arg(process::root().join("bench"));
    let mut flags = arguments.iter().filter_map(|argument| argument.to_str()?.split('=').next());
    if !flags.any(|flag| NEED_NO_BUILD.contains(&flag)) {
        python.arg("--binary").arg(rust::build_release()?);
    }
    Err(python.args(arguments).exec()).context("cannot run python3")
}
