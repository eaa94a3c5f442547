//! The result, for people or as JSON.

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Map, Value, json};

use super::{
    meter::Meter,
    plan::{Plan, Workload},
};
use crate::terminal::{print_line, report};

const QUANTILES: [(&str, f64); 5] =
    [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("p99.9", 0.999), ("max", 1.0)];
/// Below this share of `--rate`, the load fell behind.
const RATE_KEPT: f64 = 0.95;

pub(super) fn print(plan: &Plan, meter: &Meter, as_json: bool) -> Result<()> {
    let latencies_us = meter.latencies_us.lock();
    let count = latencies_us.len();
    ensure!(count > 0, "no message arrived while measuring. Raise --seconds");
    let per_second = count as f64 / plan.seconds.as_secs_f64();
    if let Some(rate) = plan.rate.filter(|&rate| per_second < RATE_KEPT * f64::from(rate)) {
        report(format_args!("Warning: the load fell behind {rate} a second."));
    }
    let latencies_us = QUANTILES.map(|(name, at)| (name, latencies_us.value_at_quantile(at)));
    let workload = plan.workload.to_possible_value().context("a workload has no name")?;
    let (workload, Plan { size, senders, idle, queues, .. }) = (workload.get_name(), plan);
    let receivers = plan.receivers();

    if as_json {
        let latency_us: Map<_, _> =
            latencies_us.iter().map(|&(name, us)| (name.into(), Value::from(us))).collect();
        let result = json!({
            "workload": workload, "persistent": plan.persistent, "size": size,
            "senders": senders, "receivers": receivers, "idle": idle, "queues": queues,
            "rate": plan.rate, "seconds": plan.seconds.as_secs_f64(),
            "count": count, "per_second": per_second, "latency_us": latency_us,
        });
        return Ok(print_line(format_args!("{result}"))?);
    }
    let kind = if plan.persistent { "persistent" } else { "non-persistent" };
    let unit = if plan.workload == Workload::RequestReply { "trips" } else { "messages" };
    let latencies = latencies_us.map(|(name, us)| format!("{name} {:.3}", us as f64 / 1e3));
    Ok(print_line(format_args!(
        "Load:     {workload}, {kind}, {size} bytes; senders {senders}, receivers {receivers}, \
         idle {idle}, queues {queues}\n\
         Rate:     {per_second:.0} {unit} a second; {count} in all, none wrong, lost or repeated\n\
         Latency:  {} ms",
        latencies.join(", ")
    ))?)
}
