//! Arithmetic, comparisons and conversions, one lane at a time.

use smallvec::SmallVec;
use umbrage_interface::Precision;
use umbrage_vsir::{Inst, Modifier, Op, Operand, Scalar, eval};

use super::CodeWriter;
use super::values::{Derivation, Number, full_type, type_at};
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{BinaryCode, CastCode, LlvmOpcode, LlvmValueId, Predicate};
use crate::opcodes::DxilOpcode;
use crate::write::features::Feature;

/// How DXIL spells an operation.
#[derive(Clone, Copy)]
enum Spelling {
    Binary(BinaryCode),
    Shift(BinaryCode),
    Divide(BinaryCode),
    Compare(Predicate),
    Cast(CastCode),
    Call(DxilOpcode),
    /// A call that gives two words, and which of them is wanted.
    Word(DxilOpcode, usize),
    /// It has code of its own.
    Other,
}

#[rustfmt::skip]
const fn spelling(op: Op) -> Spelling {
    use {BinaryCode as B, CastCode as C, DxilOpcode as D, Predicate as P, Spelling::*};
    match op {
        Op::FAdd | Op::IAdd => Binary(B::Add), Op::ISub => Binary(B::Subtract), Op::FMul | Op::IMul => Binary(B::Multiply),
        Op::FDiv => Binary(B::SignedDivide), Op::And => Binary(B::And), Op::Or => Binary(B::Or), Op::Xor => Binary(B::Xor),
        Op::Shl => Shift(B::ShiftLeft), Op::IShr => Shift(B::ArithmeticShiftRight), Op::UShr => Shift(B::LogicalShiftRight),
        Op::UDiv => Divide(B::UnsignedDivide), Op::URem => Divide(B::UnsignedRemainder),
        Op::IDiv => Divide(B::SignedDivide), Op::IRem => Divide(B::SignedRemainder),
        Op::FEq => Compare(P::OrderedEqual), Op::FNe => Compare(P::UnorderedNotEqual),
        Op::FLt => Compare(P::OrderedLess), Op::FGe => Compare(P::OrderedGreaterOrEqual),
        Op::IEq => Compare(P::Equal), Op::INe => Compare(P::NotEqual),
        Op::ILt => Compare(P::SignedLess), Op::IGe => Compare(P::SignedGreaterOrEqual),
        Op::ULt => Compare(P::UnsignedLess), Op::UGe => Compare(P::UnsignedGreaterOrEqual),
        Op::FToI | Op::FToL => Cast(C::FloatToSigned), Op::FToU | Op::FToUL => Cast(C::FloatToUnsigned),
        Op::IToF | Op::IToD | Op::LToF | Op::LToD => Cast(C::SignedToFloat),
        Op::UToF | Op::UToD | Op::ULToF | Op::ULToD => Cast(C::UnsignedToFloat),
        Op::FToD => Cast(C::FloatExtend), Op::DToF => Cast(C::FloatTruncate),
        Op::LongLow => Cast(C::Truncate), Op::Bitcast => Cast(C::Bitcast),
        Op::FMad => Call(D::FMad), Op::FMin => Call(D::FMin), Op::FMax => Call(D::FMax), Op::Saturate => Call(D::Saturate),
        Op::Sqrt => Call(D::Sqrt), Op::Rsq => Call(D::Rsqrt), Op::Exp2 => Call(D::Exp), Op::Log2 => Call(D::Log),
        Op::Sin => Call(D::Sin), Op::Cos => Call(D::Cos), Op::Tan => Call(D::Tan),
        Op::Asin => Call(D::Asin), Op::Acos => Call(D::Acos), Op::Atan => Call(D::Atan),
        Op::Sinh => Call(D::Hsin), Op::Cosh => Call(D::Hcos), Op::Tanh => Call(D::Htan),
        Op::Fract => Call(D::Frc), Op::Floor => Call(D::RoundDown), Op::Ceil => Call(D::RoundUp),
        Op::Trunc => Call(D::RoundToZero), Op::RoundEven => Call(D::RoundEven),
        Op::DerivX | Op::DerivXCoarse => Call(D::DerivCoarseX), Op::DerivXFine => Call(D::DerivFineX),
        Op::DerivY | Op::DerivYCoarse => Call(D::DerivCoarseY), Op::DerivYFine => Call(D::DerivFineY),
        Op::IMad => Call(D::IMad), Op::IMin => Call(D::IMin), Op::IMax => Call(D::IMax),
        Op::UMin => Call(D::UMin), Op::UMax => Call(D::UMax),
        Op::CountBits => Call(D::Countbits), Op::ReverseBits => Call(D::Bfrev), Op::FirstBitLow => Call(D::FirstbitLo),
        Op::FirstBitHigh => Call(D::FirstbitHi), Op::FirstBitSigned => Call(D::FirstbitSHi),
        Op::BitInsert => Call(D::Bfi), Op::UBitExtract => Call(D::Ubfe), Op::IBitExtract => Call(D::Ibfe), Op::Msad => Call(D::Msad),
        Op::FToHalf => Call(D::LegacyF32ToF16), Op::HalfToF => Call(D::LegacyF16ToF32), Op::PackDouble => Call(D::MakeDouble),
        Op::IMulHigh => Word(D::IMul, 0), Op::UMulHigh => Word(D::UMul, 0),
        Op::DoubleLow => Word(D::SplitDouble, 0), Op::DoubleHigh => Word(D::SplitDouble, 1),
        _ => Other,
    }
}

/// The type that an instruction computes in: 16 bits if that is precise enough and the operation allows it.
fn computed_type(inst: &Inst) -> LlvmScalar {
    use Op::*;
    let may_be_narrow = match inst.ty.scalar {
        Scalar::Int => {
            matches!(inst.op, IAdd | ISub | IMul | IMad | INeg | And | Or | Xor | Not | Select | Copy)
        }
        _ => !matches!(inst.op, Bitcast | HalfToF | DToF),
    };
    type_at(inst.ty.scalar, if may_be_narrow { inst.precision } else { Precision::Full })
}

impl CodeWriter<'_, '_> {
    pub(super) fn lanewise(&mut self, inst: &Inst, lane: usize) -> Number {
        let (operands, ty) = (self.function.operands(inst), computed_type(inst));
        if let Some(number) = self.without_code(inst, operands, lane) {
            return number;
        }
        // Operands of the result's kind are as narrow as it is.
        let type_of =
            |operand: Operand| if operand.scalar == inst.ty.scalar { ty } else { full_type(operand.scalar) };
        let read = |this: &mut Self, at: usize| this.lane_as(operands[at], lane, type_of(operands[at]));
        let has_doubles = ty == F64 || operands[0].scalar == Scalar::Double;
        let id = match spelling(inst.op) {
            Spelling::Binary(_) if inst.op == Op::FAdd => {
                self.add_reals([operands[0], operands[1]], lane, ty)
            }
            Spelling::Binary(_)
                if inst.op == Op::And && ty == I16 && self.known(operands[1], lane) == Some(0xffff) =>
            {
                // A wide operand stays wide, so that a mere cast asks for no device with 16 bits.
                if self.kept(operands[0], lane).ty == I32 {
                    let sides = [self.lane(operands[0], lane), self.int(0xffff)];
                    return Number::new(self.binary(BinaryCode::And, I32, sides), I32);
                }
                read(self, 0)
            }
            Spelling::Binary(code) => {
                self.usage.features.set(Feature::DoubleExtensions, has_doubles && inst.op == Op::FDiv);
                let sides = [read(self, 0), read(self, 1)];
                self.binary(code, ty, sides)
            }
            Spelling::Shift(code) => {
                let sides = [read(self, 0), self.shift_count(operands[1], lane, ty)];
                self.binary(code, ty, sides)
            }
            Spelling::Divide(code) => match [read(self, 0), read(self, 1)] {
                // The validator refuses a division by a constant 0.
                [_, divisor] if self.module.bits_of(divisor) == Some(0) => self.constant(ty, u64::MAX),
                sides => self.binary(code, ty, sides),
            },
            Spelling::Compare(predicate) => self.comparison(predicate, [operands[0], operands[1]], lane),
            Spelling::Cast(code) => {
                let is_between_floats = matches!(code, CastCode::FloatExtend | CastCode::FloatTruncate);
                self.usage.features.set(Feature::DoubleExtensions, has_doubles && !is_between_floats);
                let value = read(self, 0);
                self.cast(code, value, ty)
            }
            Spelling::Call(opcode) => {
                let opcode = if opcode == DxilOpcode::FMad && has_doubles { DxilOpcode::Fma } else { opcode };
                let arguments: SmallVec<[_; 4]> = (0..operands.len()).map(|at| read(self, at)).collect();
                self.call(opcode, ty, &arguments)
            }
            Spelling::Word(opcode, word) => {
                let arguments: SmallVec<[_; 2]> = (0..operands.len()).map(|at| read(self, at)).collect();
                let call = |this: &mut Self| this.call(opcode, full_type(operands[0].scalar), &arguments);
                let words = if let [double] = arguments[..] {
                    self.derived(double, Derivation::Words, call)
                } else {
                    call(self)
                };
                self.member(words, word, I32).id
            }
            Spelling::Other => return self.other_lanewise(inst, operands, lane, ty),
        };
        Number::new(id, ty).signed_if(ty == I16 && inst.precision == Precision::Int16)
    }

    /// What only changes how a bool stands for an int.
    fn without_code(&mut self, inst: &Inst, operands: &[Operand], lane: usize) -> Option<Number> {
        if !matches!(inst.op, Op::Mask | Op::Select | Op::And | Op::INe)
            || operands[operands.len() - 1].scalar.is_real()
        {
            return None;
        }
        let known = |at: usize| operands.get(at).and_then(|&operand| self.known(operand, lane));
        let is_signed = match (inst.op, known(1), known(2)) {
            (Op::Mask, ..) => true,
            (Op::Select, Some(1), Some(0)) | (Op::And, Some(1), _) | (Op::INe, Some(0), _) => false,
            _ => return None,
        };
        Some(self.kept(operands[0], lane))
            .filter(|number| number.ty == I1)
            .map(|number| number.signed_if(is_signed))
    }

    fn other_lanewise(&mut self, inst: &Inst, operands: &[Operand], lane: usize, ty: LlvmScalar) -> Number {
        let first = operands[0];
        let id = match inst.op {
            Op::HToF | Op::FToH => return Number::new(self.lane_as(first, lane, F16), F16),
            Op::HalfBits => {
                let half = self.lane(first, lane);
                return Number::new(self.cast(CastCode::Bitcast, half, I16), I16);
            }
            Op::PackHalf => {
                let bits = self.lane_as(first, lane, I16);
                self.cast(CastCode::Bitcast, bits, F16)
            }
            Op::Select => {
                let choice = [
                    self.lane(first, lane),
                    self.lane_as(operands[1], lane, ty),
                    self.lane_as(operands[2], lane, ty),
                ];
                self.result(LlvmOpcode::Select, 0, ty, &choice)
            }
            Op::Mask => {
                let condition = self.lane(first, lane);
                self.cast(CastCode::SignExtend, condition, ty)
            }
            Op::Rcp => {
                self.usage.features.set(Feature::DoubleExtensions, ty == F64);
                let scalar = if ty == F16 { Scalar::Half } else { first.scalar };
                let sides = [self.constant(ty, eval::real(scalar, 1.0)), self.lane_as(first, lane, ty)];
                self.binary(BinaryCode::SignedDivide, ty, sides)
            }
            Op::INeg => {
                let sides = [self.constant(ty, 0), self.lane_as(first, lane, ty)];
                self.binary(BinaryCode::Subtract, ty, sides)
            }
            Op::Not => {
                let sides = [self.lane_as(first, lane, ty), self.constant(ty, u64::MAX)];
                self.binary(BinaryCode::Xor, ty, sides)
            }
            Op::LongHigh => {
                let sides = [self.lane(first, lane), self.constant(I64, 32)];
                let high = self.binary(BinaryCode::LogicalShiftRight, I64, sides);
                self.cast(CastCode::Truncate, high, I32)
            }
            Op::PackLong => self.join_words([first, operands[1]], lane),
            _ => self.lane_as(first, lane, ty),
        };
        Number::new(id, ty).signed_if(ty == I16 && inst.precision == Precision::Int16)
    }

    fn join_words(&mut self, words: [Operand; 2], lane: usize) -> LlvmValueId {
        let widened = |this: &mut Self, word| match this.known(word, lane) {
            Some(bits) => this.constant(I64, bits),
            None => {
                let word = this.lane(word, lane);
                this.cast(CastCode::ZeroExtend, word, I64)
            }
        };
        let low = widened(self, words[0]);
        if self.known(words[1], lane) == Some(0) {
            return low;
        }
        let sides = [widened(self, words[1]), self.constant(I64, 32)];
        let high = self.binary(BinaryCode::ShiftLeft, I64, sides);
        self.binary(BinaryCode::Or, I64, [high, low])
    }

    /// A negated term makes it a subtraction.
    fn add_reals(&mut self, mut terms: [Operand; 2], lane: usize, ty: LlvmScalar) -> LlvmValueId {
        let is_negated = |term: Operand| {
            let (single, _) = self.single(term, lane);
            !single.is_constant() && matches!(single.modifier, Modifier::Negate | Modifier::NegateAbsolute)
        };
        let negated = terms.iter().rposition(|&term| is_negated(term));
        if let Some(negated) = negated {
            terms.swap(negated, 1);
            terms[1].modifier = terms[1].modifier.then(Modifier::Negate);
        }
        let sides = terms.map(|term| self.lane_as(term, lane, ty));
        self.binary(if negated.is_some() { BinaryCode::Subtract } else { BinaryCode::Add }, ty, sides)
    }

    /// LLVM leaves a shift by the width or more undefined.
    fn shift_count(&mut self, count: Operand, lane: usize, ty: LlvmScalar) -> LlvmValueId {
        let most = u64::from(ty.bits() - 1);
        if let Some(known) = self.known(count, lane) {
            return self.constant(ty, known & most);
        }
        let (least, greatest) = umbrage_vsir::analysis::integer_range(self.function, count, false);
        let sides = [self.lane(count, lane), self.constant(ty, most)];
        if ty == I32 && least >= 0 && greatest <= 31 {
            return sides[0];
        }
        self.derived(sides[0], Derivation::ShiftCount, |this| this.binary(BinaryCode::And, ty, sides))
    }

    /// Fast math may assume that there is no NaN and no infinity, so tests for those are not written as comparisons.
    fn comparison(&mut self, predicate: Predicate, sides: [Operand; 2], lane: usize) -> LlvmValueId {
        let (scalar, kept) = (sides[0].scalar, sides.map(|side| self.kept(side, lane)));
        let ty = if kept.iter().all(|side| side.ty == F16) { F16 } else { full_type(scalar) };
        if scalar.is_real() {
            let known = sides.map(|side| self.known(side, lane).map(|bits| eval::real_value(scalar, bits)));
            let is_same =
                kept[0] != Number::UNSET && self.single(sides[0], lane) == self.single(sides[1], lane);
            let is_size = self.single(sides[0], lane).0.modifier == Modifier::Absolute
                && known[1] == Some(f64::INFINITY);
            let test = match predicate {
                Predicate::UnorderedNotEqual if is_same => Some(DxilOpcode::IsNaN),
                Predicate::OrderedEqual if is_size => Some(DxilOpcode::IsInf),
                Predicate::OrderedLess if is_size => Some(DxilOpcode::IsFinite),
                _ => None,
            };
            if let Some(test) = test.filter(|_| ty != F64 && kept[0] != Number::UNSET) {
                // Before model 6.9 these tests take no halves.
                let value = self.resized(kept[0], F32);
                return self.call(test, F32, &[value]);
            }
            self.body.is_precise |= is_same || known.iter().flatten().any(|value| !value.is_finite());
        }
        let sides = sides.map(|side| self.lane_as(side, lane, ty));
        self.compare(predicate, sides)
    }

    pub(super) fn dot(&mut self, inst: &Inst) -> Number {
        let (sides, ty) = (self.function.operands(inst), computed_type(inst));
        let mut arguments = SmallVec::<[LlvmValueId; 8]>::new();
        for &side in sides {
            arguments.extend((0..side.width()).map(|lane| self.lane_as(side, lane, ty)));
        }
        let opcode = [DxilOpcode::Dot2, DxilOpcode::Dot3, DxilOpcode::Dot4][sides[0].width() - 2];
        Number::new(self.call(opcode, ty, &arguments), ty)
    }
}
