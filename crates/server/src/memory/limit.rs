//! How much memory this process may use.

use std::{fs, path::Path};

/// The least of the machine's memory and the limits of the process's control groups.
pub(crate) fn allowed_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    let machine_bytes = machine.totalram.saturating_mul(machine.mem_unit.into());
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    group_limit(Path::new("/sys/fs/cgroup"), &groups).unwrap_or(u64::MAX).min(machine_bytes)
}

/// A group is bound by those above it too. In a container only the top may be there to read, and
/// is then the container's own.
fn group_limit(root: &Path, groups: &str) -> Option<u64> {
    let least = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (top, files) = match controllers {
            "" => (root.to_owned(), &["memory.max", "memory.high"][..]),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join("memory"), &["memory.limit_in_bytes"][..])
            }
            _ => return None,
        };
        let folders = Path::new(group.trim_start_matches('/')).ancestors().map(|it| top.join(it));
        let paths = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        paths.filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(least).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_on_the_way_to_the_top_counts_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("slice/memory.max", "900\n"),
            ("slice/unit/memory.max", "max\n"),
            ("slice/throttled/memory.high", "800\n"),
            ("memory/memory.limit_in_bytes", "700\n"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        for (groups, limit) in [
            ("0::/slice/unit\n", Some(900)),
            ("0::/slice/throttled\n", Some(800)),
            ("5:cpu:/slice\n4:memory:/docker/hidden\n0::/\n", Some(700)),
            ("5:cpu:/slice\n0::/\n", None),
        ] {
            assert_eq!(group_limit(root.path(), groups), limit, "{groups}");
        }
    }
}
