//! The dominator tree, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
//!
//! petgraph has the same algorithm, but takes a block's sources in an order that is quadratic when a long chain of
//! blocks all exit to one.

use super::blocks::{Graph, NONE};

pub(super) struct Dominators {
    pub parents: Vec<u32>,
    /// For each block, its number in a walk of the tree, and how many blocks it dominates.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    pub(super) fn new(graph: &Graph) -> Self {
        let mut tree = Self { parents: vec![NONE; graph.blocks.len()], spans: Vec::new() };
        tree.parents[0] = 0;
        tree.refine(graph);
        tree.number();
        // One sweep is exact for a reducible graph.
        if !tree.is_reducible(graph) {
            while tree.refine(graph) {}
            tree.number();
        }
        tree
    }

    /// Says whether anything changed.
    fn refine(&mut self, graph: &Graph) -> bool {
        let (parents, mut has_changed) = (&mut self.parents, false);
        for block in graph.numbers().skip(1) {
            let known =
                graph.sources(block).iter().rev().copied().filter(|&source| parents[source as usize] != NONE);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a as usize] } else { b = parents[b as usize] }
                }
                a
            });
            has_changed |=
                std::mem::replace(&mut parents[block as usize], common.unwrap_or(0)) != common.unwrap_or(0);
        }
        has_changed
    }

    fn number(&mut self) {
        self.spans = vec![(0, 1); self.parents.len()];
        // Each block first gets its distance from its parent.
        for (block, &parent) in self.parents.iter().enumerate().skip(1).rev() {
            self.spans[block].0 = self.spans[parent as usize].1;
            self.spans[parent as usize].1 += self.spans[block].1;
        }
        for (block, &parent) in self.parents.iter().enumerate().skip(1) {
            self.spans[block].0 += self.spans[parent as usize].0;
        }
    }

    pub(super) fn order(&self, block: u32) -> u32 {
        self.spans[block as usize].0
    }

    pub(super) fn dominates(&self, above: u32, below: u32) -> bool {
        let (first, count) = self.spans[above as usize];
        self.order(below).wrapping_sub(first) < count
    }

    pub(super) fn is_leaf(&self, block: u32) -> bool {
        self.spans[block as usize].1 == 1
    }

    /// Whether every cycle has one entry.
    pub(super) fn is_reducible(&self, graph: &Graph) -> bool {
        graph
            .numbers()
            .all(|block| graph.split_sources(block).1.iter().all(|&source| self.dominates(block, source)))
    }
}
