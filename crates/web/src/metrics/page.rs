//! Prometheus's text format. Its client libraries would add `_total` to IBM's names for counters.

use std::fmt::Write;

/// A metric's name without `ibmmq_`, its help, and how to read it from one thing.
pub(super) type Metric<T> = (Kind, &'static str, &'static str, fn(&T) -> Option<f64>);

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Gauge,
    Counter,
}

pub(super) struct Page {
    text: String,
    /// The labels that every sample has.
    common: String,
}

impl Page {
    pub(super) fn new(queue_manager: &str) -> Self {
        Self {
            text: String::new(),
            common: labels(&[("qmgr", queue_manager), ("platform", "UNIX")]),
        }
    }

    /// Writes each metric for each thing, which comes with its [`labels`].
    pub(super) fn write<T>(&mut self, metrics: &[Metric<T>], things: &[(String, T)]) {
        for (kind, name, help, read) in metrics {
            let mut samples =
                things.iter().filter_map(|(labels, it)| Some((labels, read(it)?))).peekable();
            if samples.peek().is_some() {
                let kind = if matches!(kind, Kind::Gauge) { "gauge" } else { "counter" };
                _ = writeln!(self.text, "# HELP ibmmq_{name} {help}\n# TYPE ibmmq_{name} {kind}");
            }
            for (labels, value) in samples {
                _ = writeln!(self.text, "ibmmq_{name}{{{},{labels}}} {value}", self.common);
            }
        }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}

/// There must be at least one.
pub(super) fn labels(pairs: &[(&str, &str)]) -> String {
    let pair = |(name, value): &(&str, &str)| {
        let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        format!("{name}=\"{value}\"")
    };
    pairs.iter().map(pair).collect::<Vec<_>>().join(",")
}

/// IBM's exporter shows a blank as a dash.
pub(super) fn or_dash(text: &str) -> &str {
    if text.is_empty() { "-" } else { text }
}
