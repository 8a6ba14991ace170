//! The operations of waves and quads.

use umbrage_vsir::{Inst, Op, Operand, Scalar};

use super::CodeWriter;
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::*;
use crate::bitcode::Predicate;
use crate::opcodes::DxilOpcode;

impl CodeWriter<'_, '_> {
    pub(super) fn wave(&mut self, position: usize, inst: &Inst) {
        let [first, second] = [0, 1].map(|at| self.function.operand(inst, at));
        if inst.op.is(umbrage_vsir::Traits::READS_WAVE) {
            self.last_wave = position;
        }
        let opcode = match inst.op {
            Op::WaveReduce | Op::WavePrefix => {
                self.values[position][0] = self.combine(inst, first, second);
                return;
            }
            Op::IsHelper if self.model() < umbrage_base::Model::V6_6 => {
                // A helper is a pixel that covers no sample.
                let is_helper = if self.shader.interface.profile.stage == umbrage_base::Stage::Pixel {
                    let sides = [self.call(DxilOpcode::Coverage, I32, &[]), self.int(0)];
                    self.compare(Predicate::Equal, sides)
                } else {
                    self.constant(I1, 0)
                };
                self.values[position][0] = Number::new(is_helper, I1);
                return;
            }
            Op::IsHelper => DxilOpcode::IsHelperLane,
            Op::LaneIndex => DxilOpcode::WaveGetLaneIndex,
            Op::LaneCount => DxilOpcode::WaveGetLaneCount,
            Op::WaveIsFirst => DxilOpcode::WaveIsFirstLane,
            Op::WaveBallot => DxilOpcode::WaveActiveBallot,
            Op::WaveMatch => DxilOpcode::WaveMatch,
            Op::WaveFirst => DxilOpcode::WaveReadLaneFirst,
            Op::WaveRead => DxilOpcode::WaveReadLaneAt,
            Op::QuadRead => DxilOpcode::QuadReadLaneAt,
            _ => DxilOpcode::QuadOp,
        };
        // Only some of these take a bool.
        let is_widened = first.scalar == Scalar::Bool && matches!(inst.op, Op::QuadSwap | Op::WaveMatch);
        let overload =
            if is_widened { I32 } else { full_type(first.present().map_or(inst.ty.scalar, |it| it.scalar)) };
        let from =
            if inst.op == Op::QuadSwap { self.byte(inst.target as u8 - 1) } else { self.lane(second, 0) };
        let arguments = [self.lane_as(first, 0, overload), from];
        let value = self.call(opcode, overload, &arguments);
        if inst.ty.lanes == 4 {
            return self.take_members(position, value, 0, Number::new(value, I32));
        }
        self.values[position][0] = self.narrowed(Number::new(value, overload), inst.ty.scalar);
    }

    /// Takes back the widening of a bool.
    fn narrowed(&mut self, number: Number, scalar: Scalar) -> Number {
        if (scalar, number.ty) != (Scalar::Bool, I32) {
            return number;
        }
        let zero = self.int(0);
        Number::new(self.compare(Predicate::NotEqual, [number.id, zero]), I1)
    }

    fn combine(&mut self, inst: &Inst, value: Operand, mask: Operand) -> Number {
        use Op::*;
        let (op, kept, is_prefix) =
            (inst.wave_op().unwrap_or(Nop), self.kept(value, 0), inst.op == WavePrefix);
        let masks: [_; 4] = self.lanes_as(mask, I32);
        let on_bools = match (op, is_prefix) {
            (IAdd, _) if kept.ty != I1 || kept.is_signed || value.scalar != Scalar::Int => None,
            (IAdd, true) if mask.is_none() => Some(DxilOpcode::WavePrefixBitCount),
            (IAdd, true) => Some(DxilOpcode::WaveMultiPrefixBitCount),
            (IAdd, false) => Some(DxilOpcode::WaveAllBitCount),
            (And, false) if value.scalar == Scalar::Bool => Some(DxilOpcode::WaveAllTrue),
            (Or, false) if value.scalar == Scalar::Bool => Some(DxilOpcode::WaveAnyTrue),
            _ => None,
        };
        if let Some(opcode) = on_bools {
            let ([a, b, c, d], condition) = (masks, self.lane_as(value, 0, I1));
            return Number::new(self.call(opcode, I32, &[condition, a, b, c, d]), full_type(inst.ty.scalar));
        }
        let ty = if value.scalar == Scalar::Bool { I32 } else { full_type(value.scalar) };
        let (value, is_unsigned) = (self.lane_as(value, 0, ty), self.byte(matches!(op, UMin | UMax).into()));
        let code = |this: &mut Self, choices: &[&[Op]]| {
            this.byte(choices.iter().position(|ops| ops.contains(&op)).unwrap_or(0) as u8)
        };
        let result = if !mask.is_none() {
            let ([a, b, c, d], kind) =
                (masks, code(self, &[&[FAdd, IAdd], &[And], &[Or], &[Xor], &[FMul, IMul]]));
            self.call(DxilOpcode::WaveMultiPrefixOp, ty, &[value, a, b, c, d, kind, is_unsigned])
        } else if matches!(op, And | Or | Xor) {
            let kind = code(self, &[&[And], &[Or], &[Xor]]);
            self.call(DxilOpcode::WaveActiveBit, ty, &[value, kind])
        } else {
            let kind = code(self, &[&[FAdd, IAdd], &[FMul, IMul], &[FMin, IMin, UMin], &[FMax, IMax, UMax]]);
            self.call(
                if is_prefix { DxilOpcode::WavePrefixOp } else { DxilOpcode::WaveActiveOp },
                ty,
                &[value, kind, is_unsigned],
            )
        };
        self.narrowed(Number::new(result, ty), inst.ty.scalar)
    }
}
