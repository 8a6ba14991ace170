//! Branches and loops. naga has no phis, so a `param` is a local variable, as is a value that outlives its block.

use naga::{Barrier, Block, Statement, SwitchCase, SwitchValue};
use umbrage_vsir::{self as vsir, Inst, Op, Operand, Scalar, Traits};

use crate::lowering::{Lowering, Result, feature_of};
use crate::values::{Expr, scalar, whole};

/// A construct whose `end` has not been reached.
struct OpenConstruct {
    position: usize,
    /// The block that it stands in.
    outer: Block,
    selector: Option<Expr>,
    /// Each finished arm, and the position of the marker before it.
    arms: Vec<(usize, Block)>,
    marker: usize,
}

impl Lowering<'_> {
    pub(crate) fn body(&mut self) -> Result {
        let (source, mut open) = (self.source, Vec::new());
        self.declare_locals();
        for (position, inst) in source.insts().iter().enumerate() {
            let operands = source.operands(inst);
            self.origin = if inst.origin == 0 { self.origin } else { inst.origin };
            match inst.op {
                Op::If | Op::Switch | Op::Loop => {
                    let selector = (inst.op != Op::Loop).then(|| self.operand(operands[0]));
                    self.pass_arguments(position, if inst.op == Op::Loop { operands } else { &[] });
                    open.push(OpenConstruct {
                        position,
                        outer: std::mem::take(&mut self.block),
                        selector,
                        arms: Vec::new(),
                        marker: position,
                    });
                }
                Op::Else | Op::Case | Op::End => {
                    if let Some(construct) = open.last_mut() {
                        construct.arms.push((
                            std::mem::replace(&mut construct.marker, position),
                            std::mem::take(&mut self.block),
                        ));
                    }
                    open.pop_if(|_| inst.op == Op::End)
                        .into_iter()
                        .for_each(|construct| self.close(construct));
                }
                Op::Break | Op::Continue => self.jump(inst, operands, &open)?,
                Op::Return => self.return_outputs(),
                Op::Param if self.locals[position].is_none() => {
                    return self.refuse("a `double` or a 64-bit integer");
                }
                Op::Param => {
                    self.values[position] = self.locals[position]
                        .map(|it| whole(self.load(it), inst.ty.lanes))
                        .unwrap_or_default()
                }
                op if op.is(Traits::CONTROL) => return self.refuse(feature_of(op)),
                _ => {
                    let value = self.instruction(position, inst, operands)?;
                    match self.locals[position].filter(|_| !value.is_empty()) {
                        Some(pointer) => {
                            let value = self.gather(&value, scalar(inst.ty.scalar));
                            self.push(Statement::Store { pointer, value });
                        }
                        None => self.values[position] = value,
                    }
                }
            }
        }
        if !self.block.last().is_some_and(Statement::is_terminator) {
            self.return_outputs();
        }
        Ok(())
    }

    fn declare_locals(&mut self) {
        let (insts, mut ends) = (self.source.insts(), Vec::new());
        let (mut scope_ends, mut outlives) = (Vec::with_capacity(insts.len()), vec![false; insts.len()]);
        for (position, inst) in insts.iter().enumerate() {
            for used in self.source.operands(inst).iter().filter_map(|operand| operand.value.inst()) {
                outlives[used] |= scope_ends.get(used).is_some_and(|&end| end < position);
            }
            ends.pop_if(|_| inst.op.is(Traits::SEPARATES));
            ends.extend(
                (inst.op.is(Traits::OPENS) || matches!(inst.op, Op::Else | Op::Case))
                    .then_some(inst.offset as usize),
            );
            scope_ends.push(ends.last().copied().unwrap_or(usize::MAX));
        }
        for (position, inst) in insts.iter().enumerate() {
            let can_be_held =
                matches!(inst.ty.scalar, Scalar::Bool | Scalar::Int | Scalar::Float | Scalar::Half);
            if can_be_held && (inst.op == Op::Param || outlives[position]) {
                self.locals[position] = Some(self.local("held", inst.ty));
            }
        }
    }

    fn pass_arguments(&mut self, marker: usize, arguments: &[Operand]) {
        let values = Vec::from_iter(arguments.iter().map(|&argument| self.operand(argument)));
        for (param, value) in self.source.params(marker).zip(values) {
            self.locals[param].into_iter().for_each(|pointer| self.push(Statement::Store { pointer, value }));
        }
    }

    fn jump(&mut self, inst: &Inst, arguments: &[Operand], open: &[OpenConstruct]) -> Result {
        let op_at = |position: usize| self.source.insts()[position].op;
        let (target, is_continue) = (inst.target as usize, inst.op == Op::Continue);
        let is_passed = |it: &&OpenConstruct| {
            it.position != target
                && (op_at(it.position) == Op::If || is_continue && op_at(it.position) == Op::Switch)
        };
        let reached =
            if op_at(target) == Op::If { open.last() } else { open.iter().rfind(|it| !is_passed(it)) };
        if reached.is_none_or(|reached| reached.position != target) {
            return self.refuse("a jump across a loop");
        }
        self.pass_arguments(self.source.destination(inst), arguments);
        if self.source.insts()[target].op != Op::If {
            self.push(if is_continue { Statement::Continue } else { Statement::Break });
        }
        Ok(())
    }

    fn close(&mut self, OpenConstruct { position, outer, selector, arms, .. }: OpenConstruct) {
        let (source, mut arms) = (self.source, arms.into_iter());
        let mut arm = || arms.next().map(|arm| arm.1).unwrap_or_default();
        let (first, end) = (arm(), source.insts()[position].target as usize);
        let statement = match (source.insts()[position].op, selector) {
            (Op::If, Some(condition)) => Statement::If { condition, accept: first, reject: arm() },
            (_, Some(selector)) => Statement::Switch {
                selector,
                cases: arms.flat_map(|(case, body)| self.cases(case, body)).collect(),
            },
            _ => {
                let mut body = first;
                match body.last() {
                    Some(Statement::Continue) => body.cull(body.len() - 1..),
                    last if !last.is_some_and(Statement::is_terminator) => {
                        body.push(Statement::Break, self.span())
                    }
                    _ => {}
                }
                Statement::Loop { body, continuing: Block::new(), break_if: None }
            }
        };
        self.block = outer;
        self.push(statement);
        // A `param` that is read after its block is loaded from its local again.
        self.values[position..end].iter_mut().for_each(|value| value.clear());
    }

    /// One for each label, of which all but the last fall through.
    fn cases(&self, marker: usize, body: Block) -> Vec<SwitchCase> {
        let labels = self.source.operands(&self.source.insts()[marker]).iter();
        let mut values = Vec::from_iter(
            labels.map(|&label| SwitchValue::U32(self.source.splat_bits(label).unwrap_or(0) as u32)),
        );
        let last =
            SwitchCase { value: values.pop().unwrap_or(SwitchValue::Default), body, fall_through: false };
        values
            .into_iter()
            .map(|value| SwitchCase { value, body: Block::new(), fall_through: true })
            .chain([last])
            .collect()
    }

    /// Runs what `add` adds only if a condition holds.
    pub(crate) fn only_if(&mut self, condition: Expr, add: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.block);
        add(self);
        let accept = std::mem::replace(&mut self.block, outer);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }

    /// A discard or a barrier.
    pub(crate) fn effect(&mut self, inst: &Inst, operands: &[Operand]) -> Result {
        if let [condition] = *operands {
            let condition = self.operand(condition);
            self.only_if(condition, |this| this.push(Statement::Kill));
            return Ok(());
        }
        let (waits, mut barrier) = (inst.barrier(), Barrier::empty());
        let views = self
            .program
            .interface
            .resources
            .iter()
            .filter(|it| it.kind.class() == umbrage_interface::RegisterClass::UnorderedAccess);
        for view in
            views.filter(|_| waits.intersects(vsir::Barrier::GROUP_VIEWS | vsir::Barrier::DEVICE_VIEWS))
        {
            barrier |= if view.dimension == umbrage_interface::Dimension::Buffer {
                Barrier::STORAGE
            } else {
                Barrier::TEXTURE
            };
        }
        if waits.contains(vsir::Barrier::THREADS) {
            self.push(Statement::ControlBarrier(barrier | Barrier::WORK_GROUP));
        } else if self.is(crate::Language::Glsl) {
            self.push(Statement::MemoryBarrier(barrier | Barrier::WORK_GROUP));
        } else {
            return self.refuse("a memory barrier that does not wait for the group");
        }
        Ok(())
    }
}
