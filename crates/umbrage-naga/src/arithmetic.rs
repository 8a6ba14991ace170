//! Operations on each lane, with Direct3D's results where the languages leave them open.

use naga::{
    BinaryOperator as Binary, DerivativeAxis, DerivativeControl, Expression, MathFunction as Math,
    Scalar as Number, UnaryOperator,
};
use smallvec::SmallVec;
use umbrage_vsir::{Inst, Op, Operand, Scalar};

use crate::Language;
use crate::lowering::{Lowering, Result, feature_of};
use crate::values::{Expr, Lanes, scalar, whole};

/// How naga spells an operation.
#[derive(Clone, Copy)]
enum Form {
    Operator(Binary),
    Function(Math),
    Derivative(DerivativeAxis, DerivativeControl),
    /// It takes signed integers, and its result is one if the flag is set.
    Signed(&'static Form, bool),
}

use DerivativeAxis::{X, Y};
use Form::*;

#[rustfmt::skip]
const FORMS: &[(Op, Form)] = &[
    (Op::FAdd, Operator(Binary::Add)), (Op::FMul, Operator(Binary::Multiply)), (Op::FDiv, Operator(Binary::Divide)),
    (Op::IAdd, Operator(Binary::Add)), (Op::ISub, Operator(Binary::Subtract)), (Op::IMul, Operator(Binary::Multiply)),
    (Op::And, Operator(Binary::And)), (Op::Or, Operator(Binary::InclusiveOr)), (Op::Xor, Operator(Binary::ExclusiveOr)),
    (Op::FEq, Operator(Binary::Equal)), (Op::FNe, Operator(Binary::NotEqual)), (Op::FLt, Operator(Binary::Less)),
    (Op::FGe, Operator(Binary::GreaterEqual)), (Op::IEq, Operator(Binary::Equal)), (Op::INe, Operator(Binary::NotEqual)),
    (Op::ULt, Operator(Binary::Less)), (Op::UGe, Operator(Binary::GreaterEqual)),
    (Op::ILt, Signed(&Operator(Binary::Less), false)), (Op::IGe, Signed(&Operator(Binary::GreaterEqual), false)),
    (Op::IMin, Signed(&Function(Math::Min), true)), (Op::IMax, Signed(&Function(Math::Max), true)),
    (Op::FMin, Function(Math::Min)), (Op::FMax, Function(Math::Max)), (Op::UMin, Function(Math::Min)), (Op::UMax, Function(Math::Max)),
    (Op::Saturate, Function(Math::Saturate)), (Op::Sqrt, Function(Math::Sqrt)), (Op::Rsq, Function(Math::InverseSqrt)),
    (Op::Exp2, Function(Math::Exp2)), (Op::Log2, Function(Math::Log2)), (Op::Sin, Function(Math::Sin)), (Op::Cos, Function(Math::Cos)),
    (Op::Tan, Function(Math::Tan)), (Op::Asin, Function(Math::Asin)), (Op::Acos, Function(Math::Acos)), (Op::Atan, Function(Math::Atan)),
    (Op::Atan2, Function(Math::Atan2)), (Op::Sinh, Function(Math::Sinh)), (Op::Cosh, Function(Math::Cosh)), (Op::Tanh, Function(Math::Tanh)),
    (Op::Fract, Function(Math::Fract)), (Op::Floor, Function(Math::Floor)), (Op::Ceil, Function(Math::Ceil)),
    (Op::Trunc, Function(Math::Trunc)), (Op::RoundEven, Function(Math::Round)), (Op::Dot, Function(Math::Dot)),
    (Op::CountBits, Function(Math::CountOneBits)), (Op::ReverseBits, Function(Math::ReverseBits)),
    (Op::FirstBitLow, Function(Math::FirstTrailingBit)),
    (Op::DerivX, Derivative(X, DerivativeControl::None)), (Op::DerivY, Derivative(Y, DerivativeControl::None)),
    (Op::DerivXCoarse, Derivative(X, DerivativeControl::Coarse)), (Op::DerivYCoarse, Derivative(Y, DerivativeControl::Coarse)),
    (Op::DerivXFine, Derivative(X, DerivativeControl::Fine)), (Op::DerivYFine, Derivative(Y, DerivativeControl::Fine)),
];

impl Lowering<'_> {
    fn apply(&mut self, form: Form, arguments: &[Expr], lanes: u8) -> Expr {
        match form {
            Operator(op) => self.binary(op, arguments[0], arguments[1]),
            Function(function) => self.math(function, arguments),
            Derivative(axis, ctrl) => self.add(Expression::Derivative { axis, ctrl, expr: arguments[0] }),
            Signed(&form, gives_signed) => {
                let signed = SmallVec::<[_; 2]>::from_iter(
                    arguments.iter().map(|&it| self.bitcast(it, Number::I32, lanes)),
                );
                let value = self.apply(form, &signed, lanes);
                if gives_signed { self.bitcast(value, Number::U32, lanes) } else { value }
            }
        }
    }

    pub(crate) fn arithmetic(&mut self, inst: &Inst, operands: &[Operand]) -> Result<Expr> {
        let all = SmallVec::<[_; 4]>::from_iter(
            operands.iter().filter_map(|it| it.present()).map(|it| self.operand(it)),
        );
        let (x, ty, lanes) = (all[0], inst.ty, inst.ty.lanes);
        Ok(match inst.op {
            Op::Xor if ty.scalar == Scalar::Bool => self.binary(Binary::NotEqual, x, all[1]),
            // wgpu makes `!=` false for a NaN.
            Op::FNe if self.is(Language::Wgsl) => {
                let expr = self.binary(Binary::Equal, x, all[1]);
                self.add(Expression::Unary { op: UnaryOperator::LogicalNot, expr })
            }
            // GLSL alone leaves a negative number's result open.
            Op::FToU if self.is(Language::Glsl) => {
                let zero = self.splat(operands[0].ty(), 0);
                let positive = self.math(Math::Max, &[x, zero]);
                self.convert(positive, Number::U32)
            }
            op if let Some(row) = FORMS.iter().find(|row| row.0 == op) => self.apply(row.1, &all, lanes),
            Op::Select => self.select(x, all[1], all[2]),
            Op::FMad | Op::IMad => {
                let product = self.binary(Binary::Multiply, x, all[1]);
                self.binary(Binary::Add, product, all[2])
            }
            Op::ElementOffset => {
                let (product, rest) =
                    (self.with(Binary::Multiply, x, inst.target, 1), self.index(operands[1], inst.offset));
                self.binary(Binary::Add, product, rest)
            }
            Op::Rcp | Op::INeg => {
                let (op, first) = if inst.op == Op::Rcp {
                    (Binary::Divide, umbrage_vsir::eval::real(ty.scalar, 1.0))
                } else {
                    (Binary::Subtract, 0)
                };
                let first = self.splat(ty, first);
                self.binary(op, first, x)
            }
            Op::Not if ty.scalar == Scalar::Bool => {
                self.add(Expression::Unary { op: UnaryOperator::LogicalNot, expr: x })
            }
            Op::Not => self.add(Expression::Unary { op: UnaryOperator::BitwiseNot, expr: x }),
            Op::UDiv | Op::URem => {
                self.divide(if inst.op == Op::UDiv { Binary::Divide } else { Binary::Modulo }, x, operands[1])
            }
            Op::Shl | Op::UShr | Op::IShr => self.shift(inst.op, x, operands[1]),
            Op::FirstBitHigh | Op::FirstBitSigned => {
                let form = if inst.op == Op::FirstBitHigh {
                    Function(Math::FirstLeadingBit)
                } else {
                    Signed(&Function(Math::FirstLeadingBit), true)
                };
                let bit = self.apply(form, &all, lanes);
                let (is_found, from_top) =
                    (self.with(Binary::Less, bit, 32, lanes), self.with(Binary::ExclusiveOr, bit, 31, lanes));
                self.select(is_found, from_top, bit)
            }
            Op::Mask => {
                let [ones, zeros] = [u32::MAX.into(), 0].map(|bits| self.splat(ty, bits));
                self.select(x, ones, zeros)
            }
            Op::FToI => {
                let signed = self.convert(x, Number::I32);
                self.bitcast(signed, Number::U32, lanes)
            }
            Op::IToF => {
                let signed = self.bitcast(x, Number::I32, lanes);
                self.convert(signed, Number::F32)
            }
            Op::FToU | Op::UToF | Op::FToH | Op::HToF => self.convert(x, scalar(ty.scalar)),
            Op::Bitcast => self.bitcast(x, scalar(ty.scalar), lanes),
            Op::UBitExtract
            | Op::IBitExtract
            | Op::BitInsert
            | Op::FToHalf
            | Op::HalfToF
            | Op::HalfBits
            | Op::PackHalf => {
                let each = (0..lanes.into()).flat_map(|lane| {
                    let parts = SmallVec::<[_; 4]>::from_iter(
                        all.iter().map(|&it| if lanes == 1 { it } else { self.part(it, lane) }),
                    );
                    whole(self.on_one_lane(inst.op, &parts), 1)
                });
                let each: Lanes = each.collect();
                self.gather(&each, scalar(ty.scalar))
            }
            op => return self.refuse(feature_of(op)),
        })
    }

    fn divide(&mut self, op: Binary, dividend: Expr, divisor: Operand) -> Expr {
        let (lanes, by) = (divisor.lanes, self.operand(divisor));
        if self.source.constant(divisor).is_some_and(|it| !it.bits[..lanes.into()].contains(&0)) {
            return self.binary(op, dividend, by);
        }
        let (is_zero, ones) =
            (self.with(Binary::Equal, by, 0, lanes), self.splat(divisor.ty(), u32::MAX.into()));
        let by = self.select(is_zero, ones, by);
        let result = self.binary(op, dividend, by);
        self.select(is_zero, ones, result)
    }

    fn shift(&mut self, op: Op, value: Expr, count: Operand) -> Expr {
        let (lanes, mut by) = (count.lanes, self.operand(count));
        if self.source.constant(count).is_none_or(|it| it.bits.iter().any(|&lane| lane > 31)) {
            by = self.with(Binary::And, by, 31, lanes);
        }
        if op != Op::IShr {
            return self.binary(
                if op == Op::Shl { Binary::ShiftLeft } else { Binary::ShiftRight },
                value,
                by,
            );
        }
        let signed = self.bitcast(value, Number::I32, lanes);
        let shifted = self.binary(Binary::ShiftRight, signed, by);
        self.bitcast(shifted, Number::U32, lanes)
    }

    /// The operations that naga has only for scalars.
    fn on_one_lane(&mut self, op: Op, parts: &[Expr]) -> Expr {
        match op {
            Op::FToHalf | Op::HalfBits => {
                let pair = [self.convert(parts[0], Number::F32), self.splat(Scalar::Float.vector(1), 0)]
                    .map(|it| whole(it, 1)[0]);
                let pair = self.gather(&pair, Number::F32);
                self.math(Math::Pack2x16float, &[pair])
            }
            Op::HalfToF | Op::PackHalf => {
                let pair = self.math(Math::Unpack2x16float, parts);
                let first = self.part(pair, 0);
                if op == Op::PackHalf { self.convert(first, Number::F16) } else { first }
            }
            _ => {
                let [width, offset] = [parts[0], parts[1]].map(|it| self.with(Binary::And, it, 31, 1));
                let word = self.uint(32);
                let room = self.binary(Binary::Subtract, word, offset);
                let width = self.math(Math::Min, &[width, room]);
                let source =
                    if op == Op::IBitExtract { self.bitcast(parts[2], Number::I32, 1) } else { parts[2] };
                let value = match parts.get(3) {
                    Some(&base) => self.math(Math::InsertBits, &[base, source, offset, width]),
                    None => self.math(Math::ExtractBits, &[source, offset, width]),
                };
                if op == Op::IBitExtract { self.bitcast(value, Number::U32, 1) } else { value }
            }
        }
    }
}
