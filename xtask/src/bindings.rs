//! Tests the C library from C and COBOL, and through IBM's packages for Python and Node.js.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::report::Report;
use crate::server::Server;
use crate::{headers, libmqm, process, rust};

const PASSWORD: &str = "passw0rd";
const WARNINGS: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

/// The library's thread runs until the process ends, so only memory that nothing leads to is a leak.
const VALGRIND: [&str; 5] = [
    "--quiet",
    "--error-exitcode=1",
    "--leak-check=full",
    "--show-leak-kinds=definite,indirect",
    "--errors-for-leak-kinds=definite,indirect",
];

/// The installed library, and a queue manager to use it on.
struct Bench {
    /// Where everything is built and installed. It lasts from one run to the next.
    folder: PathBuf,
    binary: PathBuf,
    port: u16,
    _server: Server,
    data: TempDir,
}

pub(crate) fn run(report: &mut Report) {
    let mut bench = None;
    report.run("libmqm", || Bench::start().map(|started| bench = Some(started)));
    if let Some(bench) = bench {
        report.run("C", || bench.c());
        report.run("COBOL", || bench.cobol());
        report.run("Python", || bench.python());
        report.run("Benchmark's lint", || bench.lint_benchmark());
        report.run("Node.js", || bench.node());
    }
}

impl Bench {
    fn start() -> Result<Self> {
        let binary = rust::build_binary()?;
        let folder = rust::target_folder()?.join("bindings");
        libmqm::install(&folder, false)?;
        let data = tempfile::tempdir()?;
        let mut dev = Server::command(&binary, data.path());
        let mut server = Server::spawn(dev.env("MQ_ADMIN_PASSWORD", PASSWORD))?;
        Ok(Self { folder, binary, port: server.wait_for_port()?, _server: server, data })
    }

    fn c(&self) -> Result<()> {
        let layouts = self.folder.join("layouts.c");
        fs::write(&layouts, headers::layout_checks()?)?;
        for (language, standard) in [("c", "-std=c99"), ("c++", "-std=c++11")] {
            let options = ["-fsyntax-only", standard, "-x", language];
            process::run(self.compiler().args(options).arg(&layouts))?;
        }

        let server = format!("DEV.APP.SVRCONN/TCP/127.0.0.1({})", self.port);
        let mut example = self.under_valgrind("examples/c-hello", "-lmqic_r")?;
        let printed = process::read(example.env("MQSERVER", server))?;
        print!("{printed}");
        ensure!(printed.contains("Received: Hello, Quaymaster"), "the example received nothing");
        process::run(&mut self.under_valgrind("bindings/c", "-lmqm_r")?)
    }

    fn cobol(&self) -> Result<()> {
        let program = self.folder.join("bindings-cobol");
        let mut compiler = process::command("cobc");
        compiler.args(["-x", "-free", "-fstatic-call", "-fbinary-byteorder=native", "-o"]);
        compiler.arg(&program).arg("bindings/cobol/round-trip.cob");
        process::run(compiler.arg("-L").arg(self.folder.join("lib64")).arg("-lmqmcb"))?;
        process::run(&mut self.command(program))
    }

    fn python(&self) -> Result<()> {
        let (venv, requirements) = (self.folder.join("python"), "bindings/python/requirements.txt");
        let tool = |name: &str| {
            let mut tool = self.command(venv.join("bin").join(name));
            tool.current_dir(process::root().join("bindings/python"));
            tool.env("PYTHONDONTWRITEBYTECODE", "1");
            tool
        };
        let inputs = ["cmqc.h", "cmqxc.h", "cmqcfc.h"].map(|it| self.folder.join("inc").join(it));
        set_up(&venv, &[&inputs[..], &[requirements.into()]].concat(), || {
            process::run(process::command("python3").args(["-m", "venv"]).arg(&venv))?;
            // The package must be compiled here, against these headers.
            let install = "install --quiet --no-cache-dir --no-binary ibmmq -r requirements.txt";
            process::run(tool("pip").args(install.split(' ')).env("MQ_FILE_PATH", &self.folder))
        })?;
        self.lint_python("bindings/python")?;
        process::run(tool("pytest").args(["--quiet", "-p", "no:cacheprovider"]))
    }

    /// It is here because the tools are.
    fn lint_benchmark(&self) -> Result<()> {
        process::run(self.compiler().args(["-fsyntax-only", "bench/c/echo.c", "bench/c/ping.c"]))?;
        self.lint_python("bench")
    }

    fn lint_python(&self, sources: &str) -> Result<()> {
        let venv = self.folder.join("python");
        let tool = |name: &str| {
            let mut tool = process::command(venv.join("bin").join(name));
            tool.current_dir(process::root().join(sources));
            tool
        };
        process::run(tool("ruff").args(["format", "--no-cache", "--check"]))?;
        process::run(tool("ruff").args(["check", "--no-cache"]))?;
        process::run(tool("mypy").arg("--cache-dir").arg(venv.join("mypy")).arg("."))
    }

    fn node(&self) -> Result<()> {
        let (home, sources) = (self.folder.join("node"), process::root().join("bindings/node"));
        let version = process::read(process::command("node").arg("--version"))?;
        let numbers = version.trim().trim_start_matches('v').split('.').flat_map(str::parse::<u32>);
        ensure!(
            numbers.ge([20, 19]),
            "Node.js must be 20.19 or later. Run .ci/node, and put target/node/bin first in PATH"
        );
        let files = ["package.json", "package-lock.json"];
        set_up(&home, &files.map(|file| sources.join(file)), || {
            for file in files {
                fs::copy(sources.join(file), home.join(file))?;
            }
            // Without the variable, the package would download IBM's client.
            let mut npm = process::command("npm");
            npm.current_dir(&home).env("MQIJS_NOREDIST", "1");
            process::run(npm.args(["ci", "--no-audit", "--no-fund"]))
        })?;
        let modules = home.join("node_modules");
        let mut biome = process::command(modules.join(".bin/biome"));
        process::run(biome.current_dir(&sources).args(["ci", "--error-on-warnings"]))?;
        // Node.js cannot end a test that hangs in native code. And once the package has had a
        // consumer, it keeps the process alive.
        let mut node = self.command("timeout");
        node.args(["120", "node", "--test", "--test-force-exit", "--test-reporter=spec"]);
        node.arg(sources.join("mqi.test.js"));
        process::run(node.env("NODE_PATH", modules))
    }

    /// Builds the C files of a folder into one program, and returns the command that runs it.
    fn under_valgrind(&self, sources: &str, library: &str) -> Result<Command> {
        let mut files = Vec::new();
        for entry in fs::read_dir(process::root().join(sources))? {
            files.extend(Some(entry?.path()).filter(|path| path.extension() == Some("c".as_ref())));
        }
        let program = self.folder.join(sources.replace('/', "-"));
        let mut compiler = self.compiler();
        compiler.args(["-g", "-pthread", "-o"]).arg(&program).args(files);
        process::run(compiler.arg("-L").arg(self.folder.join("lib64")).arg(library))?;
        let mut valgrind = self.command("valgrind");
        valgrind.args(VALGRIND).arg(program);
        Ok(valgrind)
    }

    fn compiler(&self) -> Command {
        let mut compiler = process::command("cc");
        compiler.args(WARNINGS).arg("-I").arg(self.folder.join("inc"));
        compiler
    }

    /// A command that finds the library and the queue manager, and no other.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = process::command(program);
        let variables = std::env::vars_os().map(|(name, _)| name);
        for name in variables.filter(|name| name.as_encoded_bytes().starts_with(b"MQ")) {
            command.env_remove(name);
        }
        command.env("LD_LIBRARY_PATH", self.folder.join("lib64"));
        command.env("QUAYMASTER_DATA", self.data.path()).env("TEST_QUAYMASTER", &self.binary);
        command.env("TEST_PORT", self.port.to_string()).env("TEST_PASSWORD", PASSWORD);
        command
    }
}

/// Fills `folder` anew, unless it was last filled from the same inputs.
fn set_up(folder: &Path, inputs: &[PathBuf], fill: impl FnOnce() -> Result<()>) -> Result<()> {
    let read = |path| fs::read(process::root().join(path));
    let inputs = inputs.iter().map(read).collect::<Result<Vec<_>, _>>()?.concat();
    let stamp = folder.join("inputs");
    if fs::read(&stamp).is_ok_and(|last| last == inputs) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    fill()?;
    Ok(fs::write(stamp, inputs)?)
}
