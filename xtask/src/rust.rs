//! The steps that Cargo runs.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process;

const NEEDS_ROOT: &str = "another_account_is_known_by_its_socket";
const NEEDS_VALGRIND: &str = "a_trip_keeps_to_its_budget_of_instructions";

pub(crate) fn check_format() -> Result<()> {
    cargo(&["fmt", "--all", "--check"])
}

pub(crate) fn clippy() -> Result<()> {
    cargo(&["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"])
}

pub(crate) fn test() -> Result<()> {
    let is_root = process::read(process::command("id").arg("-u"))?.trim() == "0";
    for tool in [".ci/sshd", ".ci/promtool"] {
        process::run(&mut process::command(process::root().join(tool)))?;
    }
    cargo(&["test", "--workspace", "--no-fail-fast"])?;
    if !is_root {
        println!("Not run, since it needs root: {NEEDS_ROOT}");
        return Ok(());
    }
    cargo(&["test", "--workspace", "--test", "cli", "--", "--ignored", NEEDS_ROOT])
}

/// Counts the instructions for a trip, in the debug binary or in an optimised one.
pub(crate) fn instructions(optimised: Option<&Path>, updates_budgets: bool) -> Result<()> {
    let mut cargo = process::command("cargo");
    cargo.args(["test", "--workspace", "--test", "cli", "--", "--ignored", "--nocapture"]);
    if let Some(binary) = optimised {
        cargo.env("INSTRUCTIONS_BINARY", std::path::absolute(binary)?);
    }
    if updates_budgets {
        cargo.env("INSTRUCTIONS_UPDATE", "1");
    }
    process::run(cargo.arg(NEEDS_VALGRIND))
}

/// Builds the debug binary and returns its path.
pub(crate) fn build_binary() -> Result<PathBuf> {
    build_debug()?;
    // Cargo built this program with the same profile, wherever it keeps its output.
    Ok(env::current_exe()?.with_file_name("quaymaster"))
}

/// The same, optimised.
pub(crate) fn build_release() -> Result<PathBuf> {
    cargo(&["build", "--release"])?;
    Ok(target_folder()?.join("release/quaymaster"))
}

/// Builds the C library and returns the folder that it is in.
pub(crate) fn build_library(is_optimised: bool) -> Result<PathBuf> {
    if is_optimised {
        cargo(&["build", "--package", "quaymaster-libmqm", "--profile", "libmqm"])?;
    } else {
        build_debug()?;
    }
    Ok(target_folder()?.join(if is_optimised { "libmqm" } else { "debug" }))
}

/// Where Cargo keeps its output.
pub(crate) fn target_folder() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in Cargo's folder")?.into())
}

/// With the whole workspace, dependencies get the same features whichever part is wanted.
fn build_debug() -> Result<()> {
    cargo(&["build", "--workspace"])
}

fn cargo(arguments: &[&str]) -> Result<()> {
    process::run(process::command("cargo").args(arguments))
}
