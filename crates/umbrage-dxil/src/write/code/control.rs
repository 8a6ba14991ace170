//! Turns the tree of constructs into basic blocks, and `param`s into phis. A loop has one back edge.

use smallvec::SmallVec;
use umbrage_interface::Precision;
use umbrage_vsir::{Flags, Inst, Op, Operand, Traits, lanes_of};

use super::CodeWriter;
use super::values::{Number, type_at};
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{Attachment, BlockLabel, LlvmOpcode, LlvmValueId, Predicate};

type Arguments = SmallVec<[LlvmValueId; 8]>;

/// A block that jumps go to.
#[derive(Default)]
struct Join {
    label: BlockLabel,
    predecessors: SmallVec<[BlockLabel; 2]>,
    /// For each predecessor in turn, a value for each live lane of each `param`.
    arguments: Arguments,
}

pub(super) struct OpenConstruct {
    opener: usize,
    exit: Join,
    /// The blocks of the arms that have yet to start, last first. An arm that is only a jump needs none.
    arms: SmallVec<[Option<BlockLabel>; 2]>,
    /// Where the present arm started, in the function and among the values to reuse.
    arm_start: usize,
    reuse_mark: usize,
    repetition: Option<Box<Repetition>>,
}

/// What only a loop has.
struct Repetition {
    header: Join,
    /// The position in the body of the header's first phi.
    first_phi: usize,
    latch: Join,
}

impl CodeWriter<'_, '_> {
    /// Writes a marker or a jump, and gives the position to go on from.
    pub(super) fn control(&mut self, position: usize, inst: &Inst) -> usize {
        match inst.op {
            op if op.is(Traits::OPENS) && self.live[position] == 0 => return inst.target as usize + 1,
            Op::If => {
                self.open_if(position, inst);
                return self.start_arm(position, inst);
            }
            Op::Else | Op::Case => return self.start_arm(position, inst),
            Op::Loop => self.open_loop(position, inst),
            Op::Switch => self.open_switch(position, inst),
            Op::End => self.close(position),
            Op::Break | Op::Continue => self.jump(position, inst),
            Op::Return => match self.next_part {
                Some(next) => self.branch(next),
                None => {
                    let result = self.function_result();
                    self.body.effect(LlvmOpcode::Return, 0, result.as_slice());
                }
            },
            op => {
                self.refuse(format_args!("DXIL has nothing like `{op}`"));
                return self.live.len();
            }
        }
        position + 1
    }

    fn start_block(&mut self, label: BlockLabel) {
        self.block = label;
        self.body.start_block(label);
    }

    fn branch(&mut self, label: BlockLabel) {
        self.body.effect(LlvmOpcode::Branch, 0, &[label]);
    }

    fn join(&mut self) -> Join {
        Join { label: self.body.label(), ..Join::default() }
    }

    fn push_construct(&mut self, opener: usize) -> usize {
        let (exit, reuse_mark) = (self.join(), self.reuse.mark());
        self.open.push(OpenConstruct {
            opener,
            exit,
            arms: SmallVec::new(),
            arm_start: opener,
            reuse_mark,
            repetition: None,
        });
        self.open.len() - 1
    }

    fn open_if(&mut self, position: usize, inst: &Inst) {
        let (function, condition) = (self.function, self.lane(self.function.operand(inst, 0), 0));
        let own = self.push_construct(position);
        let arms = [position + 1..inst.offset as usize, inst.offset as usize + 1..inst.target as usize];
        let mut jumps = arms.map(|arm| {
            let (last, rest) = function.insts()[arm.clone()].split_last()?;
            let is_idle =
                |(inst, &live): (&Inst, &u8)| inst.op == Op::Compose || live == 0 && !inst.gives_effect();
            (matches!(last.op, Op::Break | Op::Continue) && rest.iter().zip(&self.live[arm]).all(is_idle))
                .then_some(last)
        });
        // A phi can have only one value for each block.
        if matches!(jumps, [Some(first), Some(second)] if (first.op, first.target) == (second.op, second.target))
        {
            jumps[0] = None;
        }
        let labels = jumps.map(|jump| match jump {
            Some(jump) => self.arrive(jump),
            None => self.body.label(),
        });
        self.open[own].arms =
            [1, 0].into_iter().map(|arm| jumps[arm].is_none().then_some(labels[arm])).collect();
        self.open[own].reuse_mark = self.reuse.mark();
        self.body.effect(LlvmOpcode::Branch, 0, &[labels[0], labels[1], condition]);
        self.hint_branch(inst);
    }

    fn hint_branch(&mut self, inst: &Inst) {
        if inst.flags.intersects(Flags::BRANCH | Flags::FLATTEN) {
            let (module, kind) = (&mut *self.module, if inst.flags.contains(Flags::BRANCH) { 1 } else { 2 });
            let hint = [module.text_node("dx.controlflow.hints"), module.int_node(kind)];
            self.body.attach(Attachment::BranchHint, module.distinct_node(&hint));
        }
    }

    fn open_switch(&mut self, position: usize, inst: &Inst) {
        let function = self.function;
        let (mut operands, own) =
            (vec![self.lane(function.operand(inst, 0), 0), 0], self.push_construct(position));
        let mut case = &function.insts()[position + 1];
        while case.op == Op::Case {
            let label = self.body.label();
            if function.operands(case).is_empty() {
                operands[1] = label;
            }
            function.operands(case).iter().for_each(|&value| operands.extend([label, self.lane(value, 0)]));
            self.open[own].arms.push(Some(label));
            case = &function.insts()[case.offset as usize];
        }
        self.open[own].arms.reverse();
        if operands.len() == 2 {
            return self.branch(operands[1]);
        }
        self.body.effect(LlvmOpcode::Switch, 0, &operands);
        self.hint_branch(inst);
    }

    fn start_arm(&mut self, position: usize, marker: &Inst) -> usize {
        let Some(construct) = self.open.last_mut() else { return position + 1 };
        self.reuse.forget_since(construct.reuse_mark);
        construct.arm_start = position;
        let Some(label) = construct.arms.pop().flatten() else { return marker.offset as usize };
        self.start_block(label);
        position + 1
    }

    /// The position, the lane and the type of each phi that the `param`s after a marker need.
    fn phis(&self, marker: usize) -> SmallVec<[(usize, usize, LlvmScalar); 8]> {
        let of_param = |at: usize| {
            let Inst { ty, precision, .. } = self.function.insts()[at];
            lanes_of(self.live[at]).map(move |lane| (at, lane, type_at(ty.scalar, precision)))
        };
        self.function.params(marker).flat_map(of_param).collect()
    }

    fn arguments(&mut self, marker: usize, given: &[Operand]) -> Arguments {
        let phis = self.phis(marker).into_iter();
        phis.map(|(at, lane, ty)| self.lane_as(given[at - marker - 1], lane, ty)).collect()
    }

    fn bind(&mut self, marker: usize, values: &[LlvmValueId]) {
        for ((at, lane, ty), &value) in self.phis(marker).into_iter().zip(values) {
            let is_signed = ty == I16 && self.function.insts()[at].precision == Precision::Int16;
            self.values[at][lane] = Number::new(value, ty).signed_if(is_signed);
        }
    }

    fn construct_at(&self, opener: u32) -> usize {
        self.open.partition_point(|construct| construct.opener < opener as usize)
    }

    /// Makes the present block a predecessor of a jump's destination, and gives that.
    fn arrive(&mut self, jump: &Inst) -> BlockLabel {
        let arguments = self.arguments(self.function.destination(jump), self.function.operands(jump));
        self.arrive_with(self.construct_at(jump.target), jump.op, &arguments)
    }

    fn arrive_with(&mut self, construct: usize, op: Op, arguments: &[LlvmValueId]) -> BlockLabel {
        let join = match &mut self.open[construct] {
            OpenConstruct { repetition: Some(repetition), .. } if op == Op::Continue => &mut repetition.latch,
            construct => &mut construct.exit,
        };
        join.predecessors.push(self.block);
        join.arguments.extend_from_slice(arguments);
        join.label
    }

    fn jump(&mut self, position: usize, inst: &Inst) {
        let (construct, label) = (self.construct_at(inst.target), self.arrive(inst));
        let Some(repetition) = &self.open[construct].repetition else { return self.branch(label) };
        if inst.op == Op::Continue {
            // The block that ends a loop is its latch, unless others continue too.
            let is_latch = repetition.latch.predecessors.len() == 1
                && self.function.insts()[inst.target as usize].target as usize == position + 1;
            return if is_latch { self.repeat(construct) } else { self.branch(label) };
        }
        if self.open.last().is_none_or(|innermost| self.last_wave <= innermost.arm_start) {
            return self.branch(label);
        }
        // A block that only leaves a loop is not part of it, so a driver could run its wave operations for all trips at once.
        let own: Arguments = self
            .phis(inst.target as usize)
            .into_iter()
            .map(|(at, lane, _)| self.values[at][lane].id)
            .collect();
        let operands = [label, self.arrive_with(construct, Op::Continue, &own), self.opaque_truth()];
        self.body.effect(LlvmOpcode::Branch, 0, &operands);
    }

    /// A condition that always holds, in the form that drivers know not to fold early.
    fn opaque_truth(&mut self) -> LlvmValueId {
        let module = &mut *self.module;
        let array = *self.declarations.break_condition.get_or_insert_with(|| {
            let (contents, ty) = module.array(I32, [0].into_iter());
            (module.global("dx.break.cond".into(), ty, 0, Some(contents)), ty)
        });
        let zero = self.int(0);
        let address = self.element(array, zero);
        let loaded = self.load(address, I32);
        self.compare(Predicate::Equal, [loaded, zero])
    }

    fn open_loop(&mut self, position: usize, inst: &Inst) {
        let arguments = self.arguments(position, self.function.operands(inst));
        let header = Join { predecessors: smallvec::smallvec![self.block], arguments, ..self.join() };
        self.branch(header.label);
        self.start_block(header.label);
        let first_phi = self.body.position();
        let phis: Arguments = self
            .phis(position)
            .into_iter()
            .map(|(.., ty)| self.result(LlvmOpcode::Phi, 0, ty, &[]))
            .collect();
        self.bind(position, &phis);
        let (own, latch) = (self.push_construct(position), self.join());
        self.open[own].repetition = Some(Box::new(Repetition { header, first_phi, latch }));
    }

    /// Ends the present block with the back edge of a loop, whose latch has just one predecessor: that block.
    fn repeat(&mut self, construct: usize) {
        let OpenConstruct { opener, repetition: Some(repetition), .. } = &mut self.open[construct] else {
            return;
        };
        let Repetition { header, latch, .. } = &mut **repetition;
        header.predecessors.append(&mut latch.predecessors);
        header.arguments.append(&mut latch.arguments);
        self.body.effect(LlvmOpcode::Branch, 0, &[header.label]);
        if self.function.insts()[*opener].flags.contains(Flags::BRANCH) {
            let module = &mut *self.module;
            let name = module.text_node("llvm.loop.unroll.disable");
            let hint = module.list_node(&[name]);
            self.body.attach(Attachment::LoopHint, module.distinct_node(&[hint]));
        }
    }

    /// Starts a join's block, and gives the value of each of its phis.
    fn enter(&mut self, join: &Join, marker: usize) -> Arguments {
        self.start_block(join.label);
        let phis = self.phis(marker);
        let merge = |(index, &(.., ty)): (usize, &(usize, usize, LlvmScalar))| {
            let values = join.arguments[index..].iter().step_by(phis.len());
            if values.clone().all(|&value| value == join.arguments[index]) {
                return join.arguments[index];
            }
            let pairs: SmallVec<[u32; 8]> =
                join.predecessors.iter().zip(values).flat_map(|(&from, &value)| [from, value]).collect();
            self.result(LlvmOpcode::Phi, 0, ty, &pairs)
        };
        phis.iter().enumerate().map(merge).collect()
    }

    fn close(&mut self, position: usize) {
        let own = self.open.len() - 1;
        self.reuse.forget_since(self.open[own].reuse_mark);
        self.close_loop(own);
        let Some(OpenConstruct { exit, .. }) = self.open.pop() else { return };
        if !exit.predecessors.is_empty() {
            let values = self.enter(&exit, position);
            self.bind(position, &values);
        }
    }

    fn close_loop(&mut self, own: usize) {
        let OpenConstruct { opener, repetition: Some(repetition), .. } = &mut self.open[own] else {
            return;
        };
        let (opener, latch) = (*opener, std::mem::take(&mut repetition.latch));
        if !latch.predecessors.is_empty() {
            let values = self.enter(&latch, opener);
            self.arrive_with(own, Op::Continue, &values);
            self.repeat(own);
        }
        let Some(Repetition { header, first_phi, .. }) = self.open[own].repetition.as_deref() else { return };
        let phis = self.phis(opener);
        for (index, &(at, lane, _)) in phis.iter().enumerate() {
            // vkd3d refuses a phi that names itself, so one that never changes takes its first value again.
            let (own, first) = (self.values[at][lane].id, header.arguments[index]);
            let values = header.arguments[index..].iter().step_by(phis.len());
            let values = values.map(|&value| if value == own { first } else { value });
            self.body.complete_phi(
                first_phi + index,
                header.predecessors.iter().zip(values).map(|(&from, value)| [from, value]),
            );
        }
    }
}
