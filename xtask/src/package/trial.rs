//! Installs each package in a temporary folder, and has it serve IBM's client and the console.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{PREFIX, Packages, VERSION};
use crate::server::Server;
use crate::{example, process};

pub(super) fn run(Packages { tarball, deb, rpm }: &Packages) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let at = |name: &str| folder.path().join(name);
    process::run(
        process::command("tar")
            .arg("--extract")
            .arg("--file")
            .arg(tarball)
            .arg("--directory")
            .arg(at("")),
    )?;
    process::run(process::command("dpkg-deb").arg("--extract").arg(deb).arg(at("deb")))?;
    // Twice in one database, which is what two versions side by side need.
    for prefix in ["one", "two"] {
        let mut install = process::command("rpm");
        install
            .args(["--install", "--nodeps", "--replacepkgs", "--force-debian", "--dbpath"])
            .arg(at("database"));
        process::run(install.arg("--prefix").arg(at(prefix)).arg(rpm))?;
    }
    let trees =
        [at(&format!("quaymaster-{VERSION}")), at("deb").join(PREFIX), at("one"), at("two")];
    trees.iter().try_for_each(|tree| serves(tree).with_context(|| format!("in {}", tree.display())))
}

fn serves(tree: &Path) -> Result<()> {
    for file in ["inc/cmqc.h", "lib64/libmqm.so", "share/man/man1/runmqsc.1"] {
        ensure!(tree.join(file).exists(), "{file} is missing");
    }
    let version = process::read(&mut process::command(tree.join("bin/dspmqver")))?;
    ensure!(version.contains(VERSION), "dspmqver printed {version}");
    let program = tree.join("bin/quaymaster");
    example::run_against(&program, &example::EXAMPLES[..1])?;

    let data = tempfile::tempdir()?;
    let mut server = Server::start(&program, data.path(), &["--web=0"])?;
    server.wait_for_port()?;
    let log = fs::read_to_string(data.path().join("qmgrs/QM1/errors/AMQERR01.LOG"))?;
    let line = log.lines().find_map(|line| line.split_once("The web server has started, on "));
    let address = line.context("the web server did not start")?.1.trim_end_matches('.');
    let mut curl = process::command("curl");
    curl.args(["--silent", "--fail", "--noproxy", "*", "--cacert"])
        .arg(data.path().join("qmgrs/QM1/web.crt"));
    let page = process::read(curl.arg(format!("https://{address}/ibmmq/console/")))?;
    ensure!(page.contains("<script"), "the console is missing");
    Ok(())
}
