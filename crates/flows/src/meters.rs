//! The numbers that a job or an endpoint keeps, for its status and for Prometheus.

use std::collections::BTreeMap;

use parking_lot::Mutex;
pub(crate) use prometheus_client::metrics::{counter::Counter, gauge::Gauge};

/// Each is made when it is first asked for. Its name is in snake case, without `_total`.
#[derive(Default)]
pub(crate) struct Meters {
    pub(crate) counters: Mutex<BTreeMap<&'static str, (&'static str, Counter)>>,
    pub(crate) gauges: Mutex<BTreeMap<&'static str, (&'static str, Gauge)>>,
}

impl Meters {
    pub(crate) fn counter(&self, name: &'static str, help: &'static str) -> Counter {
        self.counters.lock().entry(name).or_insert_with(|| (help, Counter::default())).1.clone()
    }

    pub(crate) fn gauge(&self, name: &'static str, help: &'static str) -> Gauge {
        self.gauges.lock().entry(name).or_insert_with(|| (help, Gauge::default())).1.clone()
    }

    pub(crate) fn values(&self) -> BTreeMap<String, i64> {
        let (counters, gauges) = (self.counters.lock(), self.gauges.lock());
        let counts = counters.iter().map(|(name, (_, it))| (name.to_string(), it.get() as i64));
        counts.chain(gauges.iter().map(|(name, (_, it))| (name.to_string(), it.get()))).collect()
    }
}
