//! Splits arithmetic into single lanes, so that the builder folds and shares each lane by itself.

use std::f32::consts::PI;

use smallvec::SmallVec;
use umbrage_interface::{Interface, Precision, SystemValue};
use umbrage_vsir::rewrite::{self, Operands, Rewrite, Rewriter};
use umbrage_vsir::{Builder, Function, Inst, Lane, Op, Operand, Traits, analysis, lanes_of};

use super::shared::SharedArrays;

pub(super) fn prepare(function: &mut Function, interface: &Interface, shared: &mut SharedArrays) {
    let live = analysis::live_lanes(function);
    let mut rewriter = Rewriter::numbering_all(function);
    rewriter.builder.keeps_denormals =
        interface.flags.contains(umbrage_interface::ShaderFlags::PRESERVE_DENORMALS);
    *function = rewrite::run(&mut Prepare { rewriter, live: &live, interface, shared });
}

struct Prepare<'a> {
    rewriter: Rewriter,
    live: &'a [u8],
    interface: &'a Interface,
    shared: &'a mut SharedArrays,
}

impl Rewrite for Prepare<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let inst = self.rewriter.old.insts()[position];
        let value = match inst.op {
            op if op.is(Traits::LANEWISE) => self.by_lanes(position, inst),
            _ if SharedArrays::accessed_by(&self.rewriter.old, &inst).is_some() => {
                self.shared.lower(&mut self.rewriter, position, self.live[position])
            }
            Op::LoadInput
                if self.interface.inputs[inst.target as usize].system_value == SystemValue::IsFrontFace =>
            {
                // DXIL's true is any value but 0, and VSIR's is all ones.
                let operands = self.rewriter.operands(position);
                let builder = &mut self.rewriter.builder;
                let word = builder.emit(inst, &operands);
                let is_front = builder.with_int(Op::INe, word, 0);
                builder.op(Op::Mask, &[is_front])
            }
            _ => return self.rewriter.copy(position),
        };
        self.rewriter.replace_with_other(position, value);
    }
}

impl Prepare<'_> {
    fn by_lanes(&mut self, position: usize, inst: Inst) -> Operand {
        let (whole, single) = (self.rewriter.operands(position), inst.of_type(inst.ty.scalar.vector(1)));
        let (builder, mut lanes) = (&mut self.rewriter.builder, [Lane::ZERO; 4]);
        for lane in lanes_of(self.live[position]) {
            let mut operands: Operands =
                whole.iter().map(|&operand| builder.swizzle(operand, [lane])).collect();
            let value = match inst.op {
                Op::Atan2 => arc_tangent(builder, single, [operands[0], operands[1]]),
                Op::FToH => {
                    operands[0] = in_halves(builder, operands[0]).unwrap_or(operands[0]);
                    builder.emit(single, &operands)
                }
                _ => builder.emit(single, &operands),
            };
            lanes[lane] = builder.lane(value, 0);
        }
        builder.gather(inst.ty.scalar, &lanes[..inst.ty.lanes.into()])
    }
}

/// VSIR has most functions only for floats. One that takes and gives a half is done at that precision.
fn in_halves(builder: &mut Builder, result: Operand) -> Option<Operand> {
    let function = &builder.function;
    let inst = *function.definition(result).filter(|inst| inst.op.is(Traits::LANEWISE))?;
    let operands = SmallVec::<[Operand; 1]>::from_slice(function.operands(&inst));
    let is_widened =
        matches!(operands[..], [only] if function.definition(only).is_some_and(|it| it.op == Op::HToF));
    let narrow = is_widened.then(|| builder.emit(inst.at_precision(Precision::Float16), &operands))?;
    Some(builder.modify(narrow, result.modifier))
}

fn arc_tangent(builder: &mut Builder, whole: Inst, [y, x]: [Operand; 2]) -> Operand {
    let [zero, ahead, behind, half] = [0.0, PI, -PI, 0.5].map(|value| builder.float(value));
    let mut op = |op, operands: &[Operand]| {
        builder.emit(whole.as_op(op).of_type(Builder::result_type(op, operands)), operands)
    };
    let slope = op(Op::FDiv, &[y, x]);
    let angle = op(Op::Atan, &[slope]);
    let [is_below, is_left, is_upright] =
        [(Op::FLt, y), (Op::FLt, x), (Op::FEq, x)].map(|(test, side)| op(test, &[side, zero]));
    let half_turn = op(Op::Select, &[is_below, behind, ahead]);
    let (opposite, quarter_turn) = (op(Op::FAdd, &[angle, half_turn]), op(Op::FMul, &[half_turn, half]));
    let angle = op(Op::Select, &[is_left, opposite, angle]);
    op(Op::Select, &[is_upright, quarter_turn, angle])
}
