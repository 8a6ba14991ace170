//! The dominator tree, which petgraph finds, numbered so that a query takes two comparisons.

use petgraph::algo::dominators::simple_fast;

use super::blocks::Graph;

pub(super) struct Dominators {
    pub parents: Vec<u32>,
    /// For each block, its number in a walk of the tree, and how many blocks it dominates.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    pub(super) fn new(graph: &Graph) -> Self {
        let found = simple_fast(graph, 0);
        let parents = graph.numbers().map(|block| found.immediate_dominator(block).unwrap_or(0)).collect();
        let mut tree = Self { parents, spans: Vec::new() };
        tree.number();
        tree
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
