//! The instructions that a real server runs for a trip, against the budgets in `budgets.json`.

mod callgrind;
mod trips;

use std::{env, fs, process::Command};

use serde_json::{Value, json};

use self::{callgrind::Server, trips::Pair};
use crate::sandbox::{PROGRAM, Ran, Sandbox};

const BUDGETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/instructions/budgets.json");
const WARMUP_TRIPS: u64 = 10;
const TRIPS: u64 = 50;
const EXCESS_PERCENT_MAX: f64 = 3.0;
/// Another compiler or processor makes other code, so only a gross excess means anything.
const FOREIGN_EXCESS_PERCENT_MAX: f64 = 50.0;

#[tokio::test]
#[ignore = "needs Valgrind: cargo xtask instructions"]
async fn a_trip_keeps_to_its_budget_of_instructions() {
    let optimised = env::var("INSTRUCTIONS_BINARY").ok();
    let build = if optimised.is_none() && cfg!(debug_assertions) { "debug" } else { "release" };
    let counts = count(optimised.as_deref().unwrap_or(PROGRAM)).await;

    let mut all: Value = fs::read_to_string(BUDGETS).unwrap().parse().unwrap();
    let (budgets, toolchain) = (&mut all[build], toolchain());
    if env::var_os("INSTRUCTIONS_UPDATE").is_some() {
        budgets["toolchain"] = json!(toolchain);
        counts.iter().for_each(|&(kind, count)| budgets[kind] = json!(count));
        fs::write(BUDGETS, format!("{all:#}\n")).unwrap();
    }
    let budgets = &all[build];
    let is_foreign = budgets["toolchain"] != toolchain;
    let limit = if is_foreign { FOREIGN_EXCESS_PERCENT_MAX } else { EXCESS_PERCENT_MAX };
    if is_foreign {
        println!("The budgets are for {}, so {limit}% more is allowed.", budgets["toolchain"]);
    }
    let excesses = counts.map(|(kind, count)| {
        let excess = 100.0 * (count as f64 / budgets[kind].as_f64().unwrap() - 1.0);
        println!("A {kind} trip, {build}: {count} instructions, {excess:+.1}% on its budget");
        excess
    });
    let update = "run the same `cargo xtask instructions` with --update";
    assert!(
        excesses.iter().all(|&excess| excess <= limit),
        "A trip is more than {limit}% over its budget. If that is worth its price, {update}."
    );
    if !is_foreign && excesses.iter().any(|&excess| excess < -limit) {
        println!("To keep this gain, {update}.");
    }
}

async fn count(program: &str) -> [(&'static str, u64); 2] {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, program);
    let mut counts = [("non-persistent", 0), ("persistent", 0)];
    for (kind, count) in &mut counts {
        let mut pair = Pair::connect(&server.address, *kind == "persistent").await;
        pair.make_trips(&server, WARMUP_TRIPS).await;
        server.start_counting();
        pair.make_trips(&server, TRIPS).await;
        *count = server.take_count(kind) / TRIPS;
        pair.disconnect().await;
    }
    counts
}

/// Such as `rustc 1.95 on x86_64`.
fn toolchain() -> String {
    let banner = Ran::of(Command::new("rustc").arg("--version")).expect(0, "rustc").stdout;
    let version: Vec<_> = banner.split('.').take(2).collect();
    format!("{} on {}", version.join("."), env::consts::ARCH)
}
