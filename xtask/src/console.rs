//! The console: its lint, its types, its built files, and its tests in Chromium.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::report::Report;
use crate::{process, rust};

pub(crate) fn run(report: &mut Report) {
    report.run("Console's source", || {
        install()?;
        process::run(npm().args(["run", "--silent", "check"]))
    });
    report.run("Console in Chromium", || {
        let binary = rust::build_binary()?;
        process::run(npm().args(["test", "--silent"]).env("TEST_QUAYMASTER", binary))
    });
}

/// Installs the packages, unless they were last installed from the same lock file.
fn install() -> Result<()> {
    let folder = process::root().join("console");
    let (lock, stamp) = (folder.join("package-lock.json"), folder.join("node_modules/.installed"));
    let wanted = fs::read(lock)?;
    if !fs::read(&stamp).is_ok_and(|last| last == wanted) {
        process::run(npm().args(["ci", "--no-audit", "--no-fund"]))?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}

fn npm() -> Command {
    let mut npm = process::command("npm");
    npm.current_dir(process::root().join("console"));
    npm
}
