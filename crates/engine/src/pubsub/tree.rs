//! Subscriptions by topic, so that a publication visits only the branches that can match it.

use std::collections::{BTreeMap, BTreeSet};

use mqi::Id;
use slab::Slab;

use super::{Pattern, pattern::Level};

const ROOT: usize = 0;

/// Nodes refer to each other by number, so that no depth of topic can overflow the stack.
pub(super) struct Tree {
    nodes: Slab<Node>,
}

#[derive(Default)]
struct Node {
    literals: BTreeMap<Box<str>, usize>,
    one: Option<usize>,
    many: Option<usize>,
    /// Whether this is the `many` of its parent, and so swallows any further levels.
    repeats: bool,
    /// The subscriptions whose levels end here.
    ending: BTreeSet<Id>,
    /// Those of the character scheme whose first wildcard is in the next level.
    globs: BTreeSet<Id>,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: [(ROOT, Node::default())].into_iter().collect() }
    }
}

impl Node {
    fn child(&self, level: &Level) -> Option<usize> {
        match level {
            Level::Literal(text) => self.literals.get(text).copied(),
            Level::One => self.one,
            Level::Many => self.many,
        }
    }

    fn set_child(&mut self, level: &Level, child: Option<usize>) {
        match (level, child) {
            (Level::Literal(text), Some(child)) => _ = self.literals.insert(text.clone(), child),
            (Level::Literal(text), None) => _ = self.literals.remove(text),
            (Level::One, _) => self.one = child,
            (Level::Many, _) => self.many = child,
        }
    }

    fn subscriptions(&mut self, pattern: &Pattern) -> &mut BTreeSet<Id> {
        if pattern.glob.is_some() { &mut self.globs } else { &mut self.ending }
    }

    fn is_empty(&self) -> bool {
        self.literals.is_empty()
            && self.one.or(self.many).is_none()
            && self.ending.is_empty()
            && self.globs.is_empty()
    }
}

impl Tree {
    pub(super) fn insert(&mut self, pattern: &Pattern, id: Id) {
        let mut node = ROOT;
        for level in &pattern.levels {
            node = self.nodes[node].child(level).unwrap_or_else(|| {
                let child =
                    self.nodes.insert(Node { repeats: *level == Level::Many, ..Node::default() });
                self.nodes[node].set_child(level, Some(child));
                child
            });
        }
        self.nodes[node].subscriptions(pattern).insert(id);
    }

    pub(super) fn remove(&mut self, pattern: &Pattern, id: Id) {
        let mut path = vec![ROOT];
        for level in &pattern.levels {
            path.push(self.nodes[path[path.len() - 1]].child(level).expect("it was inserted"));
        }
        self.nodes[path[path.len() - 1]].subscriptions(pattern).remove(&id);
        for (pair, level) in path.windows(2).zip(&pattern.levels).rev() {
            if !self.nodes[pair[1]].is_empty() {
                break;
            }
            self.nodes.remove(pair[1]);
            self.nodes[pair[0]].set_child(level, None);
        }
    }

    /// Every subscription that matches, and those of the character scheme that may.
    pub(super) fn candidates(&self, topic: &str) -> BTreeSet<Id> {
        let mut found = BTreeSet::new();
        let mut active = self.with_skipped_levels([ROOT]);
        for level in topic.split('/') {
            found.extend(active.iter().flat_map(|&node| &self.nodes[node].globs));
            active = self.with_skipped_levels(active.iter().flat_map(|&index| {
                let node = &self.nodes[index];
                [node.literals.get(level).copied(), node.one, node.repeats.then_some(index)]
                    .into_iter()
                    .flatten()
            }));
        }
        found.extend(active.iter().flat_map(|&node| &self.nodes[node].ending));
        found
    }

    /// Adds the nodes that follow when `#` matches no level at all.
    fn with_skipped_levels(&self, nodes: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut all = BTreeSet::new();
        for node in nodes {
            let mut next = Some(node);
            while let Some(node) = next.filter(|&node| all.insert(node)) {
                next = self.nodes[node].many;
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1414),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_tree_finds_what_each_pattern_matches(
            strings in prop::collection::vec(("([ab#+*?]{0,2}/){0,3}[ab#+*?]", any::<bool>()), 0..30),
            topic in "([ab]{0,2}/){0,4}[ab#]",
        ) {
            let patterns: Vec<_> = strings.iter().map(|(string, scheme)| Pattern::new(string, *scheme).unwrap()).collect();
            let numbered = || patterns.iter().zip((0..).map(|number| Id([number; 24])));
            let mut tree = Tree::default();
            numbered().for_each(|(pattern, id)| tree.insert(pattern, id));
            let candidates = tree.candidates(&topic);
            for (pattern, id) in numbered() {
                let found = candidates.contains(&id) && (pattern.glob.is_none() || pattern.matches(&topic));
                prop_assert_eq!(found, pattern.matches(&topic), "{:?}", pattern);
                tree.remove(pattern, id);
            }
            prop_assert_eq!(tree.nodes.len(), 1);
        }
    }
}
