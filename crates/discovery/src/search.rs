//! Chooses the channels to try for a queue manager's name.

use std::{
    collections::{BTreeSet, VecDeque},
    hash::{Hash, Hasher},
};

use fastrand::Rng;
use parking_lot::Mutex;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{Affinity, Channel, Configuration, Error};

const FAILURES_KEPT_MAX: usize = 1024;
const NAMES_SHOWN_MAX: usize = 20;

/// The weighted channels that have failed in this process, the latest last.
static FAILURES: Mutex<VecDeque<u64>> = Mutex::new(VecDeque::new());

/// The ways to a queue manager.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// In the order to try them. There is at least one. [`Channel::check`] each before using it.
    pub channels: Vec<Channel>,
    /// The name to give in MQCONN. It is blank for a group, where any queue manager will do.
    pub queue_manager: String,
    /// Whether they come from a channel table.
    pub is_from_table: bool,
}

impl Found {
    /// Tells of a channel that could not connect. If this process preferred it, it no longer does.
    pub fn failed(&self, channel: &Channel) {
        if channel.weight > 0 {
            let (key, mut failures) = (identity(channel), FAILURES.lock());
            failures.retain(|&other| other != key);
            if failures.len() == FAILURES_KEPT_MAX {
                failures.pop_front();
            }
            failures.push_back(key);
        }
    }
}

/// Finds the channels for a queue manager, a group (`*NAME`), or the default group (blank or `*`).
///
/// A table is read anew by each call, so call it again for each round of reconnection.
pub async fn find(queue_manager: &str, configuration: &Configuration) -> Result<Found, Error> {
    let asked = queue_manager.trim_end_matches([' ', '\0']);
    let (name, required) = asked.strip_prefix('*').map_or((asked, asked), |group| (group, ""));
    let mut channels = match (&configuration.server, &configuration.table) {
        (Some(channel), _) => vec![channel.clone()],
        (None, Some(table)) => {
            table.check_privacy(configuration.password_protection)?;
            let all = table.read(configuration.tcp.default_port).await?;
            let (matching, others): (Vec<_>, _) =
                all.into_iter().partition(|channel| channel.queue_manager == name);
            if matching.is_empty() {
                let (table, name) = (table.to_string(), asked.to_owned());
                return Err(Error::NoChannel { table, name, known: names(&others) });
            }
            order(matching, &configuration.host_name)
        }
        (None, None) => return Err(Error::Nowhere),
    };
    channels.iter_mut().for_each(|channel| configuration.complete(channel));
    let is_from_table = configuration.server.is_none();
    Ok(Found { channels, queue_manager: required.to_owned(), is_from_table })
}

/// Those with no weight by name, and then the others by lot.
fn order(mut channels: Vec<Channel>, host_name: &str) -> Vec<Channel> {
    channels.sort_by(|one, other| one.name.cmp(&other.name));
    let (mut ordered, mut weighted): (Vec<_>, Vec<_>) =
        channels.into_iter().partition(|channel| channel.weight == 0);
    let keeps_to_one = weighted.first().is_some_and(|first| first.affinity == Affinity::Preferred);
    let mut lots =
        if keeps_to_one { Rng::with_seed(xxh3_64(host_name.as_bytes())) } else { Rng::new() };
    draw(&mut weighted, &mut lots);
    if keeps_to_one {
        let failures = FAILURES.lock();
        weighted.sort_by_cached_key(|channel| {
            let key = identity(channel);
            failures.iter().position(|&failed| failed == key)
        });
    }
    ordered.append(&mut weighted);
    ordered
}

/// Each place goes to one of those left, with a chance in proportion to its weight.
fn draw(channels: &mut [Channel], lots: &mut Rng) {
    // The least of exponential variables is each one in proportion to its rate. Positive floats
    // are in the same order as their bits.
    channels.sort_by_cached_key(|channel| {
        ((1.0 - lots.f64()).ln().abs() / f64::from(channel.weight)).to_bits()
    });
}

fn identity(channel: &Channel) -> u64 {
    let mut hasher = Xxh3::new();
    (&channel.name, &channel.queue_manager, &channel.addresses).hash(&mut hasher);
    hasher.finish()
}

fn names(channels: &[Channel]) -> String {
    let names: BTreeSet<_> = channels.iter().map(|channel| &channel.queue_manager).collect();
    let mut shown: Vec<_> =
        names.iter().take(NAMES_SHOWN_MAX).map(|name| format!("{name:?}")).collect();
    match names.len() {
        0 => shown.push("none".to_owned()),
        1..=NAMES_SHOWN_MAX => {}
        count => shown.push(format!("and {} more", count - NAMES_SHOWN_MAX)),
    }
    shown.join(", ")
}
