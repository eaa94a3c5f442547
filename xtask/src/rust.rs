//! The steps that Cargo runs.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use crate::process;

pub(crate) fn check_format() -> Result<()> {
    cargo(&["fmt", "--all", "--check"])
}

pub(crate) fn clippy() -> Result<()> {
    cargo(&["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"])
}

pub(crate) fn test() -> Result<()> {
    cargo(&["test", "--workspace", "--no-fail-fast"])
}

/// Builds the debug binary and returns its path.
pub(crate) fn build_binary() -> Result<PathBuf> {
    cargo(&["build", "--package", "quaymaster"])?;
    // Cargo built this program with the same profile, wherever it keeps its output.
    Ok(env::current_exe()?.with_file_name("quaymaster"))
}

fn cargo(arguments: &[&str]) -> Result<()> {
    process::run(process::command("cargo").args(arguments))
}
