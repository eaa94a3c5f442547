//! The steps that Maven runs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;

/// The versions of `com.ibm.mq.allclient` that Quaymaster is tested with.
pub(crate) const CLIENT_VERSIONS: [&str; 4] = ["10.0.1.0", "9.4.3.0", "9.3.0.0", "9.1.0.0"];

/// The tests in which the versions of the client differ most.
pub(crate) const PROTOCOL_TESTS: &str =
    "**/messaging/*Test,**/connections/*Test,**/durability/*Test";

const JDK_VERSION_MIN: u32 = 17;
const HOW_TO_INSTALL: &str = "the tests need JDK 17 or later and Maven. On Debian, run .ci/run, \
                              or: sudo apt-get install default-jdk-headless maven";

/// Says what is missing at the start, and not minutes into a run.
pub(crate) fn require_tools() -> Result<()> {
    let version_of = |tool| {
        let missing = || format!("`{tool}` does not run; {HOW_TO_INSTALL}");
        process::read(process::command(tool).arg("--version")).with_context(missing)
    };
    let javac = version_of("javac")?;
    let recent = major_version(&javac).is_some_and(|major| major >= JDK_VERSION_MIN);
    ensure!(recent, "found {}; {HOW_TO_INSTALL}", javac.trim());
    version_of("mvn").map(drop)
}

pub(crate) fn checkstyle() -> Result<()> {
    process::run(maven("interop").arg("checkstyle:check"))
}

/// Compiles the suite against one version of the client, with warnings denied, and runs it.
pub(crate) fn interop(binary: &Path, client_version: &str, properties: &[String]) -> Result<()> {
    process::run(
        maven("interop")
            .arg(format!("-Dquaymaster.binary={}", binary.display()))
            .arg(format!("-Dclient.version={client_version}"))
            .args(properties.iter().map(|property| format!("-D{property}")))
            .arg("test"),
    )
}

pub(crate) fn maven(project: &str) -> Command {
    let mut maven = process::command("mvn");
    maven.args(["--batch-mode", "--no-transfer-progress", "--file", project]);
    maven
}

/// The 17 of `javac 17.0.15`.
fn major_version(banner: &str) -> Option<u32> {
    banner.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn major_version_is_the_first_number() {
        assert_eq!(major_version("javac 17.0.15\n"), Some(17));
        assert_eq!(major_version("javac 26-ea\n"), Some(26));
        assert_eq!(major_version("javac"), None);
    }
}
