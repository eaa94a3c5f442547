//! Runs the examples as their READMEs tell a newcomer to.

use anyhow::{Result, ensure};

use crate::server::Server;
use crate::{java, process, rust};

/// Each example, with a line that it prints if it works.
const EXAMPLES: [(&str, &str); 2] = [
    ("examples/jms-hello", "Received: Hello, Quaymaster"),
    ("examples/spring-request-reply", "Reply: Hello, Quaymaster (attempt 2)"),
];

pub(crate) fn run() -> Result<()> {
    let data = tempfile::tempdir()?;
    let mut server = Server::start(&rust::build_binary()?, data.path(), &[])?;
    let port = server.wait_for_port()?;

    for (project, expected) in EXAMPLES {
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
