//! Measures the machine and this process, from `/proc` and the file systems.

use std::{fs, path::Path};

use engine::Machine;

use crate::{Config, administration::disk_bytes, hub::Hub};

pub(super) struct Gauges {
    config: Config,
    /// Shares and averages are those since this reading.
    last: Option<Totals>,
}

/// Counts that only rise.
#[derive(Clone, Copy)]
struct Totals {
    ticks: Option<Ticks>,
    /// The log's writes, and their microseconds.
    writes: (u64, u64),
}

/// Processor time, in the kernel's clock ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Ticks {
    all: u64,
    user: u64,
    system: u64,
    own_user: u64,
    own_system: u64,
}

impl Gauges {
    pub(super) fn new(config: Config) -> Self {
        Self { config, last: None }
    }

    /// Nobody is watching, so the next reading has none to be compared with.
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    pub(super) fn read(&mut self, hub: &Hub) -> Machine {
        let proc = |name| fs::read_to_string(Path::new("/proc").join(name)).unwrap_or_default();
        let now = Totals {
            ticks: Ticks::parse(&proc("stat"), &proc("self/stat")),
            writes: hub.durability.writes(),
        };
        let last = self.last.replace(now);
        let ticks = now.ticks.zip(last.and_then(|last| last.ticks));
        let cpu = |part: fn(Ticks) -> u64| {
            let (now, last) = ticks?;
            share(part(now).saturating_sub(part(last)), now.all.saturating_sub(last.all))
        };
        let (memory, load) = (proc("meminfo"), proc("loadavg"));
        let memory_bytes = bytes_of(&memory, "MemTotal:");
        let Config { layout, log, .. } = &self.config;
        let disk = |folder| Some(disk_bytes(folder)).filter(|&(size, _)| size > 0);
        let (log_bytes, primary_bytes) =
            (hub.durability.log_use().0, u64::from(log.primary) * log.segment_bytes);
        Machine {
            user_cpu: cpu(|ticks| ticks.user),
            system_cpu: cpu(|ticks| ticks.system),
            own_user_cpu: cpu(|ticks| ticks.own_user),
            own_system_cpu: cpu(|ticks| ticks.own_system),
            // The kernel writes each with two decimals.
            load: [0, 1, 2].map(|index| load.split(' ').nth(index)?.replace('.', "").parse().ok()),
            memory_bytes,
            free_memory: (bytes_of(&memory, "MemAvailable:").zip(memory_bytes))
                .and_then(|(free, all)| share(free, all)),
            own_memory_bytes: bytes_of(&proc("self/status"), "VmRSS:"),
            data_disk: disk(&layout.data_dir),
            log_disk: disk(&layout.log_dir),
            failure_files: failure_files(&layout.data_dir.join("errors")),
            log_bytes: Some(log_bytes),
            log_bytes_max: Some(primary_bytes + u64::from(log.secondary) * log.segment_bytes),
            primary_log_use: share(log_bytes, primary_bytes),
            log_write_us: last.and_then(|Totals { writes, .. }| {
                (now.writes.1 - writes.1).checked_div(now.writes.0 - writes.0)
            }),
        }
    }
}

impl Ticks {
    /// Reads `/proc/stat` and a process's `stat`.
    fn parse(machine: &str, process: &str) -> Option<Self> {
        let numbers = |text: &str, skipped, taken| -> Option<Vec<u64>> {
            text.split_whitespace().skip(skipped).take(taken).map(|n| n.parse().ok()).collect()
        };
        let times = numbers(machine.lines().next()?, 1, 8)?;
        // The program's name, in parentheses, may hold anything.
        let own = numbers(process.rsplit_once(')')?.1, 11, 2)?;
        let (&[user, nice, system, _, _, irq, soft_irq, _], &[own_user, own_system]) =
            (&times[..], &own[..])
        else {
            return None;
        };
        let (all, user, system) = (times.iter().sum(), user + nice, system + irq + soft_irq);
        Some(Self { all, user, system, own_user, own_system })
    }
}

/// In hundredths of a percent.
fn share(part: u64, whole: u64) -> Option<u64> {
    part.saturating_mul(10_000).checked_div(whole)
}

/// The value of a line such as `MemTotal:  1024 kB`.
fn bytes_of(text: &str, label: &str) -> Option<u64> {
    let value = text.lines().find_map(|line| line.strip_prefix(label))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}

fn failure_files(folder: &Path) -> Option<u64> {
    let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    Some(paths.filter(|path| path.extension().is_some_and(|end| end == "FDC")).count() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processor_times_are_read_whatever_the_program_is_called() {
        let machine = "cpu  10 1 20 300 4 2 3 5 7 0\ncpu0 1 1 1 1 1 1 1 1 1 1\n";
        let process = "42 (a) b) S 1 42 42 0 -1 4194560 100 0 0 0 8 9 0 0 20 0";
        let expected = Ticks { all: 345, user: 11, system: 25, own_user: 8, own_system: 9 };
        assert_eq!(Ticks::parse(machine, process), Some(expected));
        assert_eq!(Ticks::parse("", process), None);
    }
}
