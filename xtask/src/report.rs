//! Runs steps one after another, whether or not they pass, and sums them up at the end.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

#[derive(Default)]
pub(crate) struct Report {
    steps: Vec<Step>,
}

struct Step {
    name: String,
    passed: bool,
    time: Duration,
}

impl Report {
    pub(crate) fn run(&mut self, name: &str, step: impl FnOnce() -> Result<()>) {
        println!("\n== {name}");
        let start = Instant::now();
        let passed = step().inspect_err(|error| eprintln!("error: {error:#}")).is_ok();
        self.steps.push(Step { name: name.to_owned(), passed, time: start.elapsed() });
    }

    pub(crate) fn finish(self) -> ExitCode {
        println!("\n== Summary");
        for Step { name, passed, time } in &self.steps {
            let verdict = if *passed { "ok" } else { "FAILED" };
            println!("{verdict:<7} {name:<22} {:>4} s", time.as_secs());
        }
        if self.steps.iter().all(|step| step.passed) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}
