//! Splits an instruction by lanes where that saves moves: the lanes that go only to an output can then be written
//! there, and an operand that is put together from inputs and constants can be read where its parts are.

use smallvec::SmallVec;

use crate::analysis::Uses;
use crate::rewrite::{self, Operands, Rewrite, Rewriter};
use crate::{Function, Inst, Lane, Modifier, Op, Operand, Scalar, Traits, lanes_of};

/// For each lane, the part that computes it.
type LaneParts = [u8; 4];
const WHOLE: LaneParts = [0; 4];

pub(crate) fn split(function: &mut Function, uses: &[Uses]) -> bool {
    let mut plan = SplitPlan { function, uses, parts: Vec::new() };
    // A value cannot go straight to an output from before these, at the top level and inside a construct.
    let (mut floors, mut depth) = ([0; 2], 0);
    for (position, inst) in function.having(crate::ops![Emit, StoreOutput, StorePatchConstant; CONTROL]) {
        match inst.op {
            Op::Emit | Op::Return => floors = [position; 2],
            Op::StoreOutput | Op::StorePatchConstant => plan.output(inst, floors[usize::from(depth > 0)]),
            op => {
                depth += i32::from(op.is(Traits::OPENS)) - i32::from(op == Op::End);
                floors[1] = position;
            }
        }
    }
    let first_compose = function.first_of(crate::ops![Compose]).unwrap_or(uses.len());
    for (position, inst) in function.insts.iter().enumerate().skip(first_compose) {
        // A lane of 0 / x would fold, where FXC leaves it to be NaN if x is 0.
        if can_split(inst)
            && function.reads_op(inst, Op::Compose)
            && inst.op != Op::FDiv
            && uses[position].count() != 0
        {
            plan.operands(position, inst);
        }
    }
    let parts = plan.parts;
    if parts.is_empty() {
        return false;
    }
    *function = rewrite::run(&mut Split { rewriter: Rewriter::new(function), parts });
    true
}

fn can_split(inst: &Inst) -> bool {
    (inst.ty.lanes > 1)
        & inst.op.is(Traits::LANEWISE)
        & (inst.ty.scalar != Scalar::Double)
        & !crate::ops![Bitcast, Mask, Copy].has(inst.op)
}

struct SplitPlan<'a> {
    function: &'a Function,
    uses: &'a [Uses],
    /// For each instruction, or empty if none splits.
    parts: Vec<LaneParts>,
}

impl SplitPlan<'_> {
    /// Parts the lanes in `mask` from the others.
    fn divide(&mut self, position: usize, mask: u8) {
        self.parts.resize(self.uses.len(), WHOLE);
        let parts = &mut self.parts[position];
        let old = *parts;
        let side = |lane: usize| (old[lane], mask >> lane & 1);
        *parts =
            [0, 1, 2, 3].map(|lane| (0..lane).find(|&other| side(other) == side(lane)).unwrap_or(lane) as u8);
    }

    fn output(&mut self, store: &Inst, floor: usize) {
        let data = self.function.operands(store)[0];
        let Some(source) = data.value.inst().filter(|_| data.modifier == Modifier::None) else { return };
        let inst = &self.function.insts[source];
        let is_composed = inst.op == Op::Compose && self.uses[source].count() == 1;
        let parts = if is_composed { self.function.operands(inst) } else { std::slice::from_ref(&data) };
        for part in parts {
            let Some(value) = part.value.inst().filter(|&value| value >= floor) else { continue };
            let (uses, same) = (self.uses[value], parts.iter().filter(|other| other.value == part.value));
            if uses.count() == same.clone().count() || !can_split(&self.function.insts[value]) {
                continue;
            }
            let plain = same.filter(|other| other.modifier == Modifier::None);
            let stored = plain.fold(0, |lanes, other| lanes | other.lanes_read());
            // If some lanes must still be moved, the split costs an instruction.
            let own = stored & !uses.shared();
            if own != 0 && own != uses.lanes() && (own == stored || own.count_ones() > 1) {
                self.divide(value, own);
            }
        }
    }

    fn operands(&mut self, position: usize, inst: &Inst) {
        let function = self.function;
        for &operand in function.operands(inst) {
            let Some(compose) = function.definition(operand).filter(|source| source.op == Op::Compose) else {
                continue;
            };
            let lanes =
                (0..operand.width()).map(|lane| function.operands(compose)[operand.swizzle.get(lane)]);
            let lanes: SmallVec<[Operand; 4]> = lanes.collect();
            let source = |part: &Operand| (part.value.inst(), part.modifier);
            // Whether a lane is a multiply-add may not depend on which other lanes are needed.
            let is_product = |part: &Operand| function.definition(*part).is_some_and(|it| it.op == Op::FMul);
            let must =
                inst.op == Op::FAdd && self.uses[position].is_invariant() && lanes.iter().any(is_product);
            let is_own = operand.value.inst().is_some_and(|compose| self.uses[compose].count() == 1);
            let is_moved = |part: &Operand| {
                part.modifier != Modifier::None
                    || function.definition(*part).is_none_or(|it| it.op.is_in_place())
            };
            let all = |fits: &dyn Fn(&Operand) -> bool| {
                (0..).zip(&lanes).fold(0, |mask, (lane, part)| mask | u8::from(fits(part)) << lane)
            };
            if must || (is_own && lanes.iter().any(is_moved)) {
                for part in lanes.iter().filter(|part| must || is_moved(part)) {
                    self.divide(position, all(&|other| source(other) == source(part)));
                }
            }
        }
    }
}

struct Split {
    rewriter: Rewriter,
    parts: Vec<LaneParts>,
}

impl Rewrite for Split {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let (parts, rewriter) = (self.parts[position], &mut self.rewriter);
        if parts == WHOLE {
            return rewriter.copy(position);
        }
        let (inst, mut lanes) = (rewriter.old.insts[position], [Lane::ZERO; 4]);
        let width = usize::from(inst.ty.lanes);
        for first in (0..width).filter(|&lane| usize::from(parts[lane]) == lane) {
            let mask =
                (0..width).fold(0u8, |mask, lane| mask | u8::from(parts[lane] == parts[first]) << lane);
            let operands: Operands = (0..inst.operands.len())
                .map(|at| rewriter.lanes(rewriter.old.operands(&inst)[at], lanes_of(mask)))
                .collect();
            let ty = inst.ty.scalar.vector(mask.count_ones() as usize);
            let part = rewriter.builder.emit(Inst { ty, ..inst }, &operands);
            lanes_of(mask).enumerate().for_each(|(at, lane)| lanes[lane] = rewriter.builder.lane(part, at));
        }
        rewriter.map[position] = rewriter.builder.gather(inst.ty.scalar, &lanes[..width]);
    }
}
