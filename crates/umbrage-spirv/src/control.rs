//! VSIR's constructs as SPIR-V's structured blocks, and its `param`s as phis.

use smallvec::SmallVec;
use spirv::{Capability, Op as Spv, SelectionControl};
use umbrage_base::Stage;
use umbrage_vsir::{Flags, Inst, Op, Operand};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, OperandWords};
use crate::values::SwizzledId;

const DEMOTING: &str = "SPV_EXT_demote_to_helper_invocation";

/// A place that jumps go to.
#[derive(Default)]
struct BranchTarget {
    label: Id,
    /// For each jump, its block and then its arguments.
    arrivals: OperandWords,
}

#[derive(Default)]
pub(crate) struct SpirvConstruct {
    opener: usize,
    outer_scope: u32,
    merge: BranchTarget,
    /// The labels of the arms still to come, last first. 0 stands for an arm that needs no block.
    arms: SmallVec<[Id; 2]>,
    /// A loop's header, and its continue block.
    header: Id,
    latch: BranchTarget,
    /// Where the header's phis take their value from the continue block.
    back_values: SmallVec<[usize; 4]>,
}

impl SpirvEmitter<'_> {
    /// Translates a marker or a jump, and gives the position to go on from.
    pub(crate) fn control(&mut self, inst: &Inst, operands: &[Operand]) -> usize {
        match inst.op {
            Op::If => return self.open_if(inst, operands[0]),
            Op::Else | Op::Case => return self.next_arm(self.position),
            Op::Loop => self.open_loop(operands),
            Op::Switch => self.open_switch(inst, operands[0]),
            Op::End => self.close(),
            Op::Break | Op::Continue => {
                let label = self.arrive(inst);
                self.terminate(Spv::Branch, &[label]);
            }
            Op::Return if self.stage == Stage::Amplification => self.emit_tasks(),
            Op::Return => {
                self.epilogue();
                self.terminate(Spv::Return, &[]);
            }
            _ => {
                self.refuse(format_args!("`{}`, which `to_ssa` or `structurize` removes", inst.op));
                return usize::MAX;
            }
        }
        self.position + 1
    }

    pub(crate) fn terminate(&mut self, op: Spv, operands: &[u32]) {
        self.module.void(op, operands);
        self.module.block = 0;
    }

    /// Notes a jump from the current block, and gives the label that it goes to.
    fn arrive(&mut self, jump: &Inst) -> Id {
        let mut arrival = OperandWords::from_elem(self.module.block, 1);
        for &argument in self.function.operands(jump) {
            arrival.push(self.operand(argument));
        }
        let index = self.constructs.partition_point(|construct| construct.opener < jump.target as usize);
        let construct = &mut self.constructs[index];
        let destination = if jump.op == Op::Break { &mut construct.merge } else { &mut construct.latch };
        destination.arrivals.extend_from_slice(&arrival);
        destination.label
    }

    fn open(&mut self) -> Id {
        let merge = BranchTarget { label: self.module.id(), ..BranchTarget::default() };
        self.constructs.push(SpirvConstruct { opener: self.position, merge, ..SpirvConstruct::default() });
        self.innermost().merge.label
    }

    fn innermost(&mut self) -> &mut SpirvConstruct {
        let last = self.constructs.len() - 1;
        &mut self.constructs[last]
    }

    fn selection_merge(&mut self, merge: Id, flags: Flags) {
        let control = match flags {
            _ if flags.contains(Flags::BRANCH) => SelectionControl::DONT_FLATTEN,
            _ if flags.contains(Flags::FLATTEN) => SelectionControl::FLATTEN,
            _ => SelectionControl::NONE,
        };
        self.module.void(Spv::SelectionMerge, &[merge, control.bits()]);
    }

    fn open_if(&mut self, inst: &Inst, condition: Operand) -> usize {
        let (insts, opener) = (self.function.insts(), self.position);
        let condition = self.operand(condition);
        let jumps = [opener, inst.offset as usize]
            .map(|marker| Some(&insts[marker + 1]).filter(|it| matches!(it.op, Op::Break | Op::Continue)));
        let is_empty = jumps.map(|jump| jump.is_some_and(|jump| jump.target as usize == opener));
        let skipped = is_empty.iter().rposition(|&is_empty| is_empty);

        // An `if` that only leaves or repeats its loop needs no construct.
        let breakable =
            || self.constructs.iter().rev().map(|it| it.opener).find(|&opener| insts[opener].op != Op::If);
        let leaves_loop = |jump: &&Inst| {
            insts[jump.target as usize].op == Op::Loop && breakable() == Some(jump.target as usize)
        };
        if let Some(skipped) = skipped.filter(|_| self.function.params(inst.target as usize).is_empty())
            && let Some(jump) = jumps[1 - skipped].filter(leaves_loop)
        {
            let mut labels = [self.arrive(jump); 2];
            labels[skipped] = self.module.id();
            self.module.void(Spv::BranchConditional, &[condition, labels[0], labels[1]]);
            self.module.label(labels[skipped]);
            return inst.target as usize + 1;
        }

        let merge = self.open();
        let labels = [0, 1].map(|arm| match jumps[arm].filter(|_| skipped == Some(arm)) {
            Some(jump) => self.arrive(jump),
            None => self.module.id(),
        });
        self.selection_merge(merge, inst.flags);
        self.terminate(Spv::BranchConditional, &[condition, labels[0], labels[1]]);
        self.innermost().arms =
            labels.iter().rev().map(|&label| if label == merge { 0 } else { label }).collect();
        self.innermost().outer_scope = self.module.enter();
        self.next_arm(opener)
    }

    fn open_switch(&mut self, inst: &Inst, selector: Operand) {
        let function = self.function;
        let mut words = OperandWords::from_slice(&[self.operand(selector), 0]);
        let merge = self.open();
        let markers =
            std::iter::successors(Some(inst), |marker| function.insts().get(marker.offset as usize));
        for case in markers.skip(1).take_while(|marker| marker.op == Op::Case) {
            let (label, values) = (self.module.id(), function.operands(case));
            self.innermost().arms.push(label);
            words.extend(
                values.iter().filter_map(|&value| self.as_splat(value)).flat_map(|value| [value, label]),
            );
            if values.is_empty() {
                words[1] = label;
            }
        }
        self.selection_merge(merge, inst.flags);
        self.terminate(Spv::Switch, &words);
        self.innermost().arms.reverse();
        self.innermost().outer_scope = self.module.enter();
    }

    fn next_arm(&mut self, marker: usize) -> usize {
        let outer = self.innermost().outer_scope;
        self.module.leave(outer);
        self.module.enter();
        match self.innermost().arms.pop() {
            None | Some(0) => self.function.insts()[marker].offset as usize,
            Some(label) => {
                self.module.label(label);
                marker + 1
            }
        }
    }

    fn open_loop(&mut self, operands: &[Operand]) {
        let first_values: OperandWords = operands.iter().map(|&operand| self.operand(operand)).collect();
        let (before, merge) = (self.module.block, self.open());
        let [header, latch, body] = [(); 3].map(|()| self.module.id());
        self.module.void(Spv::Branch, &[header]);
        self.module.label(header);
        for (param, first) in self.function.params(self.position).zip(first_values) {
            // The first value stays in both places if nothing continues.
            self.define_param(param, &[first, before, first, latch]);
            let back_value = self.module.code().len() - 2;
            self.innermost().back_values.push(back_value);
        }
        self.module.void(Spv::LoopMerge, &[merge, latch, 0]);
        self.module.void(Spv::Branch, &[body]);
        self.module.label(body);
        let outer_scope = self.module.enter();
        let construct = self.innermost();
        (construct.header, construct.latch.label, construct.outer_scope) = (header, latch, outer_scope);
    }

    fn define_param(&mut self, param: usize, incoming: &[Id]) {
        let id = self.phi(param, incoming);
        self.values[param] = SwizzledId::whole(id, self.function.insts()[param].ty.lanes.into());
    }

    /// Merges pairs of a value and a block.
    fn phi(&mut self, param: usize, incoming: &[Id]) -> Id {
        if let &[only, _] = incoming {
            return only;
        }
        let ty = self.ty(self.function.insts()[param].ty);
        self.module.op(Spv::Phi, ty, incoming)
    }

    fn close(&mut self) {
        let Some(construct) = self.constructs.pop() else { return };
        self.module.leave(construct.outer_scope);
        if construct.header != 0 {
            self.module.label(construct.latch.label);
            let params = self.function.params(construct.opener);
            for (index, param) in params.clone().enumerate().filter(|_| !construct.latch.arrivals.is_empty())
            {
                let value = self.phi(param, &construct.latch.incoming(index, params.len()));
                self.module.code()[construct.back_values[index]] = value;
            }
            self.module.void(Spv::Branch, &[construct.header]);
        }
        self.module.label(construct.merge.label);
        if construct.merge.arrivals.is_empty() {
            return self.terminate(Spv::Unreachable, &[]);
        }
        let params = self.function.params(self.position);
        for (index, param) in params.clone().enumerate() {
            self.define_param(param, &construct.merge.incoming(index, params.len()));
        }
    }

    /// Runs `body` where a condition holds. The body ends its own block if it returns false.
    pub(crate) fn when(&mut self, condition: Id, body: impl FnOnce(&mut Self) -> bool) {
        let (then, merge) = (self.module.id(), self.module.id());
        self.selection_merge(merge, Flags::empty());
        self.module.void(Spv::BranchConditional, &[condition, then, merge]);
        self.module.label(then);
        let outer = self.module.enter();
        if body(self) {
            self.module.void(Spv::Branch, &[merge]);
        }
        self.module.leave(outer);
        self.module.label(merge);
    }

    pub(crate) fn enable_demoting(&mut self) {
        let core = Some(Environment::Vulkan1_3);
        self.module.extension(DEMOTING, core, Capability::DemoteToHelperInvocation);
    }

    /// Killing a pixel needs no extension, but leaves its quad without derivatives.
    pub(crate) fn discard(&mut self, condition: Operand) -> SwizzledId {
        if self.stage != Stage::Pixel {
            return self.refuse("`discard` outside a pixel shader");
        }
        let core = Environment::Vulkan1_3;
        let is_wanted = match self.follows_direct3d() {
            true => self.uses.needs_helpers || self.is_ordered(),
            // DXC takes the extension only where it is named. A critical section may not be left by a kill.
            false => self.options.extensions.iter().any(|name| name == DEMOTING) || self.is_ordered(),
        };
        let is_needed = is_wanted && !self.options.never_demotes;
        let demotes = is_needed || self.module.environment >= core;
        if demotes {
            self.enable_demoting();
        }
        let condition = self.operand(condition);
        self.when(condition, |this| {
            this.module.void(if demotes { Spv::DemoteToHelperInvocation } else { Spv::Kill }, &[]);
            demotes
        });
        SwizzledId::NONE
    }
}

impl BranchTarget {
    /// The operands of the phi for one of `params` arguments.
    fn incoming(&self, index: usize, params: usize) -> OperandWords {
        self.arrivals.chunks(params + 1).flat_map(|arrival| [arrival[index + 1], arrival[0]]).collect()
    }
}
