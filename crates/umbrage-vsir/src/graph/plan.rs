//! Finds the loops of a reducible graph, and the place of each block in the tree.
//!
//! A block hangs from its immediate dominator, as in Ramsey's "Beyond Relooper". One that lies outside a loop which
//! holds that dominator hangs from the loop's header instead, so that each loop stays together.

use super::blocks::{Graph, NONE};
use super::dominators::Dominators;
use super::{Fault, WorkBudget};
use crate::{Function, Op, Traits};

/// Where a block stands in the code of the one that it hangs from, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockPlacement {
    /// In place of the one jump to it.
    Inline,
    /// After the branch.
    Merge,
    AfterLoop,
}

#[derive(Clone, Copy)]
pub(super) struct PlannedBlock {
    pub place: BlockPlacement,
    pub is_header: bool,
    /// The header of the innermost loop around it, not counting its own.
    pub outer_loop: u32,
    parent: u32,
    /// Its blocks that are not inline are chained from the last to the first.
    last_child: u32,
    previous: u32,
    /// The keys that it takes with all that hang from it. A header has one more, for repeating its loop.
    pub size: u32,
    /// Grows along the code. A jump that is not made at once goes to a higher key than the place that it has reached.
    pub key: u32,
    /// For a header, the key for repeating its loop, which is the last in that loop.
    pub repeat_key: u32,
}

pub(super) struct TreePlan {
    pub nodes: Vec<PlannedBlock>,
    /// For each key, its block.
    pub blocks: Vec<u32>,
}

impl std::ops::Index<u32> for TreePlan {
    type Output = PlannedBlock;

    fn index(&self, block: u32) -> &PlannedBlock {
        &self.nodes[block as usize]
    }
}

impl TreePlan {
    pub(super) fn new(
        function: &Function,
        graph: &Graph,
        dominators: &Dominators,
        budget: &mut WorkBudget,
    ) -> Result<Self, Fault> {
        let node = PlannedBlock {
            place: BlockPlacement::Inline,
            is_header: false,
            outer_loop: NONE,
            parent: 0,
            last_child: NONE,
            previous: NONE,
            size: 1,
            key: 0,
            repeat_key: 0,
        };
        let mut plan = Self { nodes: vec![node; graph.blocks.len()], blocks: Vec::new() };
        plan.find_loops(graph);
        for block in graph.numbers().skip(1) {
            let (mut parent, sources) = (dominators.parents[block as usize], graph.split_sources(block).0);
            let mut place = if sources.len() == 1 { BlockPlacement::Inline } else { BlockPlacement::Merge };
            let mut around = plan.innermost_loop(parent);
            if around != plan[block].outer_loop
                && graph.sources(block).len() == 1
                && is_tail(function, graph, dominators, block)
            {
                plan.nodes[block as usize].outer_loop = around;
            }
            while around != plan[block].outer_loop {
                budget.spend(1)?;
                (parent, place, around) = (around, BlockPlacement::AfterLoop, plan[around].outer_loop);
            }
            (plan.nodes[block as usize].parent, plan.nodes[block as usize].place) = (parent, place);
        }
        plan.give_keys(graph);
        Ok(plan)
    }

    pub(super) fn innermost_loop(&self, block: u32) -> u32 {
        if self[block].is_header { block } else { self[block].outer_loop }
    }

    /// Whether the loop of `header` holds a block.
    pub(super) fn holds(&self, header: u32, block: u32) -> bool {
        (self[header].key..self[header].repeat_key).contains(&self[block].key)
    }

    /// Those that hang from a block and are not inline, from the last to the first.
    pub(super) fn children(&self, block: u32) -> impl Iterator<Item = u32> + Clone {
        let present = |block: u32| (block != NONE).then_some(block);
        std::iter::successors(present(self[block].last_child), move |&child| present(self[child].previous))
    }

    /// Walks back from the edges that close each loop, inner loops first.
    fn find_loops(&mut self, graph: &Graph) {
        // The outermost header found so far for each block, with paths halved as they are followed.
        let (mut outermost, mut work) = (Vec::new(), Vec::new());
        for header in graph.numbers().rev() {
            work.extend_from_slice(graph.split_sources(header).1);
            if work.is_empty() {
                continue;
            }
            outermost.extend(outermost.len() as u32..graph.blocks.len() as u32);
            self.nodes[header as usize].is_header = true;
            while let Some(mut block) = work.pop() {
                while outermost[block as usize] != block {
                    outermost[block as usize] = outermost[outermost[block as usize] as usize];
                    block = outermost[block as usize];
                }
                if block != header {
                    (outermost[block as usize], self.nodes[block as usize].outer_loop) = (header, header);
                    work.extend_from_slice(graph.split_sources(block).0);
                }
            }
        }
    }

    fn give_keys(&mut self, graph: &Graph) {
        let nodes = &mut self.nodes;
        for block in (0..nodes.len()).rev() {
            nodes[block].size += u32::from(nodes[block].is_header);
            let PlannedBlock { parent, size, .. } = nodes[block];
            nodes[parent as usize].size += if block == 0 { 0 } else { size };
        }
        // Each block first gets its distance from its parent.
        let mut next = vec![1; nodes.len()];
        for place in [BlockPlacement::Inline, BlockPlacement::Merge, BlockPlacement::AfterLoop] {
            if place == BlockPlacement::AfterLoop {
                for (node, next) in nodes.iter_mut().zip(&mut next).filter(|(node, _)| node.is_header) {
                    (node.repeat_key, *next) = (*next, *next + 1);
                }
            }
            for block in 1..nodes.len() {
                let parent = nodes[block].parent as usize;
                if nodes[block].place == place {
                    nodes[block].key = next[parent];
                    next[parent] += nodes[block].size;
                    if place != BlockPlacement::Inline {
                        nodes[block].previous =
                            std::mem::replace(&mut nodes[parent].last_child, block as u32);
                    }
                }
            }
        }
        self.blocks = vec![0; nodes[0].size as usize];
        for block in graph.numbers() {
            let base = nodes[nodes[block as usize].parent as usize].key;
            let node = &mut nodes[block as usize];
            node.key += base;
            node.repeat_key += node.key;
            (self.blocks[node.key as usize], self.blocks[node.repeat_key as usize]) = (block, block);
        }
    }
}

/// Whether a block that leaves a loop may stay in it, as the code before a `break` does. It must not matter which
/// threads run it together.
fn is_tail(function: &Function, graph: &Graph, dominators: &Dominators, block: u32) -> bool {
    let own = &graph.blocks[block as usize];
    let needs_company = |op: Op| op.is(Traits::READS_QUAD.union(Traits::READS_WAVE)) || op == Op::Barrier;
    graph.edges(block).len() == 1
        && dominators.is_leaf(block)
        && !function.insts[own.params.end as usize..own.exit as usize]
            .iter()
            .any(|inst| needs_company(inst.op))
}
