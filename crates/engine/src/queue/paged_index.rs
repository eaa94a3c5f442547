//! A queue's view of its index on disk: the runs, and what recent searches of them found.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    ops::Range,
    sync::Arc,
};

use super::{Key, Position};
use crate::{Hits, Lookup, QueueId, Run};

/// When there are this many wishes, all are forgotten. Most are never made twice.
const WISHES_MAX: usize = 256;
/// A browse leaves the messages that it passes, so their positions must be dropped in the end.
const POSITIONS_MAX: usize = 4096;

#[derive(Default)]
pub(crate) struct PagedIndex {
    runs: Vec<Arc<Run>>,
    /// Rises when the runs change, which makes a search in progress out of date.
    generation: u64,
    /// For each wish, every paged position within a stretch that has its key.
    known: BTreeMap<Key, (Range<Position>, BTreeSet<Position>)>,
}

/// What a position that has the key is worth to a get.
pub(super) enum Worth {
    /// Its message has gone, or does not suit after all.
    Nothing,
    /// It is in memory or in a unit of work, where it will be found or not by other means.
    Later,
    Cold,
}

impl PagedIndex {
    pub(crate) fn runs(&self) -> &[Arc<Run>] {
        &self.runs
    }

    pub(crate) fn restore(&mut self, run: Arc<Run>) {
        self.runs.push(run);
    }

    /// Takes the runs of a checkpoint, whose new pages start at `new_from`.
    pub(crate) fn replace(&mut self, runs: Vec<Arc<Run>>, new_from: Position) {
        (self.runs, self.generation) = (runs, self.generation + 1);
        self.known.retain(|_, (stretch, positions)| {
            stretch.end = stretch.end.min(new_from);
            positions.split_off(&stretch.end);
            !stretch.is_empty()
        });
    }

    pub(crate) fn accept(&mut self, hits: Hits) {
        if hits.generation != self.generation {
            return;
        }
        match self.known.get_mut(&hits.wish) {
            Some((stretch, positions)) if stretch.end == hits.stretch.start => {
                stretch.end = hits.stretch.end;
                positions.extend(hits.positions);
            }
            _ => {
                if self.known.len() >= WISHES_MAX {
                    self.known.clear();
                }
                self.known.insert(hits.wish, (hits.stretch, hits.positions.into_iter().collect()));
            }
        }
    }

    /// The first cold position in `within` that has the key, or the search that would tell.
    pub(super) fn first_cold(
        &mut self,
        queue: QueueId,
        (wish, key): (Key, Key),
        within: Range<Position>,
        worth: impl Fn(Position) -> Worth,
    ) -> Result<Option<Position>, Box<Lookup>> {
        loop {
            let from = match self
                .known
                .get_mut(&wish)
                .filter(|(stretch, _)| (stretch.start..=stretch.end).contains(&within.start))
            {
                Some((stretch, positions)) => {
                    if positions.len() > POSITIONS_MAX {
                        (*positions, stretch.start) =
                            (positions.split_off(&within.start), within.start);
                    }
                    if let Some(position) = first_worth_reading(positions, within.clone(), &worth) {
                        return Ok(Some(position));
                    } else if stretch.end >= within.end {
                        return Ok(None);
                    }
                    stretch.end
                }
                None => within.start,
            };
            let lookup = Lookup {
                queue,
                wish,
                key,
                from,
                runs: self.runs.clone(),
                generation: self.generation,
            };
            // Small runs are in memory, and are searched with nothing to read.
            match lookup.search(|_| Ok::<_, Infallible>(None)) {
                Ok(Some(hits)) => self.accept(hits),
                Ok(None) => return Err(Box::new(lookup)),
            }
        }
    }

    /// The positions from `first` on that a wish is known to have, to be read together.
    pub(super) fn neighbours(&self, wish: Key, first: Position) -> Vec<Position> {
        let known = self
            .known
            .get(&wish)
            .into_iter()
            .flat_map(|(_, positions)| positions.range(first.plus(1)..));
        [first].into_iter().chain(known.copied().take(256)).collect()
    }
}

fn first_worth_reading(
    positions: &mut BTreeSet<Position>,
    mut within: Range<Position>,
    worth: impl Fn(Position) -> Worth,
) -> Option<Position> {
    loop {
        let position =
            *positions.range(within.start..).next().filter(|&&position| position < within.end)?;
        match worth(position) {
            Worth::Cold => return Some(position),
            Worth::Nothing => _ = positions.remove(&position),
            Worth::Later => {}
        }
        within.start = position.plus(1);
    }
}
