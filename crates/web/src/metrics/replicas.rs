//! The instances of a replicated queue manager, as the active one sees them.

use replication::InstanceStatus;
use server::Portal;

use super::page::{Kind::Gauge, Metric, Page, labels};

#[rustfmt::skip]
const INSTANCES: [Metric<InstanceStatus>; 3] = [
    (Gauge, "nha_backlog_bytes", "The log that an instance lacks", |it| Some(it.backlog_bytes? as f64)),
    (Gauge, "nha_in_sync", "1 if it could take over now", |it| Some(it.is_in_sync.into())),
    (Gauge, "nha_connected", "1 if it answers", |it| Some(it.is_connected.into())),
];

const GROUP: [Metric<u64>; 1] =
    [(Gauge, "nha_term", "It rises with each election", |term| Some(*term as f64))];

pub(super) fn write(page: &mut Page, portal: &Portal) {
    let Some(group) = portal.group() else { return };
    let instances = group.instances.into_iter().map(|it| (labels(&[("nha", &it.name)]), it));
    page.write(&INSTANCES, &instances.collect::<Vec<_>>());
    page.write(&GROUP, &[(labels(&[("nha", &group.local)]), group.term)]);
}
