//! Runs the examples as their READMEs tell a newcomer to.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::server::Server;
use crate::{java, process, rust};

/// Each example, with a line that it prints if it works.
pub(crate) const EXAMPLES: [(&str, &str); 2] = [
    ("examples/jms-hello", "Received: Hello, Quaymaster"),
    ("examples/spring-request-reply", "Reply: Hello, Quaymaster (attempt 2)"),
];

pub(crate) fn run() -> Result<()> {
    run_against(&rust::build_binary()?, &EXAMPLES)
}

pub(crate) fn run_against(binary: &Path, examples: &[(&str, &str)]) -> Result<()> {
    let data = tempfile::tempdir()?;
    let mut server = Server::start(binary, data.path(), &[])?;
    let port = server.wait_for_port()?;

    for (project, expected) in examples {
        let printed = process::read(java::maven(project).args([
            "--quiet",
            "-Dmaven.compiler.failOnWarning=true",
            &format!("-Dport={port}"),
        ]))?;
        print!("{printed}");
        ensure!(printed.contains(expected), "{project} did not print {expected:?}");
    }
    Ok(())
}
