//! Blocks, phis and branches, as a VSIR graph.

use smallvec::SmallVec;
use umbrage_vsir::{Op, Operand, Results, Scalar, Type};

use super::DxilReader;
use super::memory::Pointer;
use super::values::{Held, UNSIGNED};
use super::vectors::Numbers;
use crate::bitcode::{LlvmInstruction, LlvmOpcode, TypeShape};
use crate::error::Result;

/// The blocks found so far. Each is read after one that leads to it, and so after all that dominate it.
#[derive(Default)]
struct BlockWalk {
    /// The position of each block's label, once it has been found.
    labels: SmallVec<[Option<u32>; 32]>,
    waiting: SmallVec<[u32; 16]>,
    /// The position of each `goto`, with its block.
    gotos: SmallVec<[(u32, u32); 32]>,
}

fn phis(block: &[LlvmInstruction]) -> &[LlvmInstruction] {
    &block[..block.iter().take_while(|instruction| instruction.kind == LlvmOpcode::Phi).count()]
}

impl DxilReader<'_> {
    pub(super) fn blocks(&mut self) -> Result<()> {
        let mut walk =
            BlockWalk { labels: SmallVec::from_elem(None, self.body.blocks()), ..BlockWalk::default() };
        walk.waiting.push(0);
        while let Some(block) = walk.waiting.pop() {
            let mut instructions = self.body.block(block as usize);
            if block != 0 {
                walk.labels[block as usize] = Some(self.builder.label());
                for phi in phis(instructions) {
                    self.phi(phi)?;
                    instructions = &instructions[1..];
                }
            }
            let Some((exit, instructions)) = instructions.split_last() else { continue };
            for instruction in instructions {
                self.instruction(instruction)?;
            }
            self.offset = exit.offset as usize;
            self.leave(&mut walk, block, exit)?;
        }
        for (goto, block) in walk.gotos {
            self.builder.function.set_target(goto as usize, walk.labels[block as usize].unwrap_or(0));
        }
        Ok(())
    }

    /// A pointer's `param` is its index. The first jump to it has said what it points into.
    fn phi(&mut self, phi: &LlvmInstruction) -> Result<()> {
        self.offset = phi.offset as usize;
        self.held[phi.value as usize] = match self.held[phi.value as usize] {
            Held::Pointer(pointer) => Held::Pointer(Pointer {
                offset: 0,
                index: self.builder.param(Type::INT, Default::default()),
                ..pointer
            }),
            _ => {
                let (numeric, count) = self.shape_of(phi.ty)?;
                let lanes = Numbers::from_iter(
                    (0..count).map(|_| self.builder.param(numeric.scalar.vector(1), Default::default())),
                );
                self.held_as(phi.ty, &lanes)
            }
        };
        Ok(())
    }

    fn argument(&mut self, phi: &LlvmInstruction, from: u32, arguments: &mut Results) -> Result<()> {
        let pairs = phi.operands.of(&self.body.operands).as_chunks().0;
        let found = pairs.binary_search_by_key(&from, |&[block, _]| block);
        let [_, value] =
            pairs[found.map_err(|_| self.error("a phi has no value for a block that leads to it"))?];
        match self.module.types[phi.ty].shape {
            TypeShape::Struct { .. } => return Err(self.unsupported("a choice between handles or structs")),
            TypeShape::Vector(..) => {
                return self.numbers_as(value, phi.ty).map(|lanes| arguments.extend(lanes));
            }
            TypeShape::Pointer(..) => {}
            _ => return self.typed(value, self.numeric(phi.ty)?.scalar).map(|number| arguments.push(number)),
        }
        let pointer = self.pointer(value)?;
        match self.held[phi.value as usize] {
            Held::Pointer(earlier) => self.check_same_memory(earlier, pointer)?,
            _ => self.held[phi.value as usize] = Held::Pointer(pointer),
        }
        arguments.push(self.index(pointer));
        Ok(())
    }

    fn arguments(&mut self, walk: &mut BlockWalk, from: u32, to: u32) -> Result<Results> {
        let Some(label) = walk.labels.get_mut(to as usize).filter(|_| to != 0) else {
            return Err(self.error("a branch goes to no block, or to the first"));
        };
        if label.is_none() {
            *label = Some(0);
            walk.waiting.push(to);
        }
        let (phis, mut arguments) = (phis(self.body.block(to as usize)), Results::new());
        self.spend(phis.len())?;
        for phi in phis {
            self.argument(phi, from, &mut arguments)?;
        }
        Ok(arguments)
    }

    fn leave(&mut self, walk: &mut BlockWalk, from: u32, exit: &LlvmInstruction) -> Result<()> {
        // Each edge's test and its block. An argument may need code, which must come before any of the jumps.
        let mut edges = SmallVec::<[(SmallVec<[Operand; 2]>, u32); 2]>::new();
        match (exit.kind, exit.operands.of(&self.body.operands)) {
            (LlvmOpcode::Branch, &[to]) => edges.push((SmallVec::new(), to)),
            (LlvmOpcode::Branch, &[taken, other, condition]) => {
                edges.extend([
                    (SmallVec::from_elem(self.typed(condition, Scalar::Bool)?, 1), taken),
                    (SmallVec::new(), other),
                ]);
            }
            (LlvmOpcode::Switch, &[selector, default, ref cases @ ..]) => {
                let cases = cases.as_chunks::<2>().0;
                let (selector, mut labels) = self.selector(selector, cases)?;
                for run in cases.chunk_by(|a, b| a[0] == b[0]) {
                    let test = [selector].into_iter().chain(labels.by_ref().take(run.len())).collect();
                    edges.extend((run[0][0] != default).then_some((test, run[0][0])));
                }
                edges.push((SmallVec::new(), default));
            }
            (LlvmOpcode::Return, &[result]) => {
                self.store_result(result)?;
                self.builder.ret();
            }
            _ => self.builder.ret(),
        }
        let mut all = SmallVec::<[Results; 2]>::new();
        for &(_, to) in edges.iter().rev() {
            all.push(self.arguments(walk, from, to)?);
        }
        for ((test, to), arguments) in edges.iter().zip(all.iter().rev()) {
            walk.gotos.push((self.builder.goto(test, 0, arguments) as u32, *to));
            self.is_graph = true;
        }
        Ok(())
    }

    /// A switch's selector as an int, and the label of each case.
    fn selector(
        &mut self,
        selector: u32,
        cases: &[[u32; 2]],
    ) -> Result<(Operand, std::vec::IntoIter<Operand>)> {
        let (number, numeric) = (self.number(selector)?, self.type_of(selector)?);
        let mut labels: Vec<u64> = cases.iter().map(|&[_, label]| self.bits(label)).collect::<Result<_>>()?;
        let mut sorted = labels.clone();
        sorted.sort_unstable();
        let is_wide = |label: &u64| label.unbounded_shr(numeric.bits) != 0;
        if sorted.windows(2).any(|pair| pair[0] == pair[1])
            || numeric.scalar.is_real()
            || sorted.last().is_some_and(is_wide)
        {
            return Err(self.error("a switch repeats a case, or is not on an integer of their type"));
        }
        let mut selector = self.extended(number, numeric, UNSIGNED);
        if numeric.scalar == Scalar::Long {
            selector = self.builder.int(u32::MAX);
            for (index, label) in (0..).zip(&mut labels) {
                let operands = [self.with(Op::IEq, number, *label), self.builder.int(index), selector];
                (selector, *label) = (self.op(Op::Select, &operands), index.into());
            }
        }
        Ok((
            selector,
            Vec::from_iter(labels.into_iter().map(|label| self.builder.int(label as u32))).into_iter(),
        ))
    }
}
