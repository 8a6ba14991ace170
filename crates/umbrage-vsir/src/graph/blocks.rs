//! The blocks and edges of a graph, in reverse post-order.

use std::ops::Range;

use petgraph::visit::{DfsPostOrder, GraphBase, IntoNeighbors, VisitMap, Visitable, Walker};

use super::{Fault, MOST_BLOCKS};
use crate::{Function, Op, Traits};

pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct BasicBlock {
    /// The positions of its `param`s. Its other instructions follow, up to `exit`.
    pub params: Range<u32>,
    /// The position of its `return`, or of its first `when` or `goto`.
    pub exit: u32,
    edges: Range<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The position of its `goto`.
    pub goto: u32,
    pub to: u32,
}

/// Blocks are numbered so that only an edge that closes a cycle goes to a number that is not higher. Those that cannot
/// be reached are left out.
pub(super) struct Graph {
    pub blocks: Vec<BasicBlock>,
    edges: Vec<Edge>,
    /// The block of each instruction.
    pub owners: Vec<u32>,
    /// The sources of the edges to each block, lowest first, and where each block's begin.
    sources: Vec<u32>,
    first_sources: Vec<u32>,
}

impl Graph {
    pub(super) fn new(function: &Function) -> Result<Self, Fault> {
        let mut graph = Self::in_written_order(function)?;
        let order: Vec<_> = DfsPostOrder::new(&graph, 0).iter(&graph).collect();
        if order.len() > MOST_BLOCKS {
            return Err(Fault::TooManyBlocks);
        }
        let mut numbers = vec![NONE; graph.blocks.len()];
        (0..).zip(order.iter().rev()).for_each(|(number, &block)| numbers[block as usize] = number);
        graph.blocks = order.iter().rev().map(|&block| graph.blocks[block as usize].clone()).collect();
        graph.edges.iter_mut().for_each(|edge| edge.to = numbers[edge.to as usize]);
        graph.owners.iter_mut().for_each(|owner| *owner = numbers[*owner as usize]);

        let mut ends = vec![0; graph.blocks.len() + 1];
        graph.numbers().flat_map(|block| graph.edges(block)).for_each(|edge| ends[edge.to as usize] += 1);
        (1..ends.len()).for_each(|block| ends[block] += ends[block - 1]);
        let mut sources = vec![0; ends[graph.blocks.len()] as usize];
        for block in graph.numbers().rev() {
            for edge in graph.edges(block) {
                ends[edge.to as usize] -= 1;
                sources[ends[edge.to as usize] as usize] = block;
            }
        }
        Ok(Self { sources, first_sources: ends, ..graph })
    }

    fn in_written_order(function: &Function) -> Result<Self, Fault> {
        let insts = &function.insts;
        let op = |position: usize| insts.get(position).map_or(Op::End, |inst| inst.op);
        let (mut blocks, mut edges) = (Vec::with_capacity(16), Vec::with_capacity(32));
        let (mut owners, mut at) = (Vec::with_capacity(insts.len()), 0);
        while at < insts.len() || blocks.is_empty() {
            if (op(at) == Op::Label) == blocks.is_empty() {
                return Err(Fault::Malformed("each block but the first must start with a `label`"));
            }
            let params = if blocks.is_empty() { 0..0 } else { function.params(at) };
            at = params.end;
            while !op(at).is(Traits::CONTROL) && !matches!(op(at), Op::Label | Op::Param) {
                at += 1;
            }
            let (exit, first_edge) = (at as u32, edges.len() as u32);
            while op(at) == Op::When && op(at + 1) == Op::Goto {
                edges.push(Edge { goto: at as u32 + 1, to: 0 });
                at += 2;
            }
            match op(at) {
                Op::Goto => edges.push(Edge { goto: at as u32, to: 0 }),
                Op::Return if at == exit as usize => {}
                _ => return Err(Fault::Malformed("a block must end with a `goto` or a `return`")),
            }
            at += 1;
            owners.resize(at, blocks.len() as u32);
            blocks.push(BasicBlock {
                params: params.start as u32..params.end as u32,
                exit,
                edges: first_edge..edges.len() as u32,
            });
        }
        for edge in &mut edges {
            let goto = &insts[edge.goto as usize];
            if op(goto.target as usize) != Op::Label {
                return Err(Fault::Malformed("a `goto` names no `label`"));
            }
            edge.to = owners[goto.target as usize];
            let params = blocks[edge.to as usize].params.clone().map(|param| insts[param as usize].ty);
            if !params.eq(function.operands(goto).iter().map(|argument| argument.ty())) {
                return Err(Fault::Malformed("a jump's arguments do not match the `param`s"));
            }
        }
        Ok(Self { blocks, edges, owners, sources: Vec::new(), first_sources: Vec::new() })
    }

    pub(super) fn numbers(&self) -> Range<u32> {
        0..self.blocks.len() as u32
    }

    /// The one with no `when` is last.
    pub(super) fn edges(&self, block: u32) -> &[Edge] {
        let Range { start, end } = self.blocks[block as usize].edges;
        &self.edges[start as usize..end as usize]
    }

    pub(super) fn sources(&self, block: u32) -> &[u32] {
        &self.sources
            [self.first_sources[block as usize] as usize..self.first_sources[block as usize + 1] as usize]
    }

    /// The sources of the edges that close no cycle, and of those that do.
    pub(super) fn split_sources(&self, block: u32) -> (&[u32], &[u32]) {
        let sources = self.sources(block);
        sources.split_at(sources.partition_point(|&source| source < block))
    }
}

impl GraphBase for Graph {
    type NodeId = u32;
    type EdgeId = ();
}

impl<'a> IntoNeighbors for &'a Graph {
    type Neighbors = std::iter::Map<std::slice::Iter<'a, Edge>, fn(&Edge) -> u32>;

    fn neighbors(self, block: u32) -> Self::Neighbors {
        self.edges(block).iter().map(|edge| edge.to)
    }
}

impl Visitable for Graph {
    type Map = VisitedBlocks;

    fn visit_map(&self) -> VisitedBlocks {
        VisitedBlocks(vec![false; self.blocks.len()])
    }

    fn reset_map(&self, seen: &mut VisitedBlocks) {
        *seen = self.visit_map();
    }
}

pub(super) struct VisitedBlocks(Vec<bool>);

impl VisitMap<u32> for VisitedBlocks {
    fn visit(&mut self, block: u32) -> bool {
        !std::mem::replace(&mut self.0[block as usize], true)
    }

    fn is_visited(&self, block: &u32) -> bool {
        self.0[*block as usize]
    }
}
