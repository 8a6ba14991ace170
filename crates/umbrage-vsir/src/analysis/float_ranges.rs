//! Bounds on floats, from a short look at what computes them.

use super::ranges::{DEPTH, range};
use crate::{Function, Modifier, Op, Operand, Scalar};

/// The least and the greatest that any lane of a float can be. `None` if it may be anything, or NaN.
pub(crate) fn float_range(function: &Function, operand: Operand) -> Option<(f32, f32)> {
    bounds(function, operand, DEPTH)
}

pub(super) fn bounds(function: &Function, operand: Operand, depth: u32) -> Option<(f32, f32)> {
    if operand.scalar != Scalar::Float {
        return None;
    }
    if operand.modifier != Modifier::None {
        let (low, high) = bounds(function, Operand { modifier: Modifier::None, ..operand }, depth)?;
        let (least, most) = (low.max(-high).max(0.0), high.max(-low));
        return Some(match operand.modifier {
            Modifier::Absolute => (least, most),
            Modifier::NegateAbsolute => (-most, -least),
            _ => (-high, -low),
        });
    }
    if let Some(constant) = function.constant(operand) {
        return span(constant.bits[..operand.width()].iter().map(|&bits| f32::from_bits(bits as u32)));
    }
    let inst = function.definition(operand).filter(|_| depth > 0)?;
    let operands = function.operands(inst);
    let of = |index: usize| bounds(function, operands[index], depth - 1);
    let corners = |combine: fn(f32, f32) -> f32| {
        let (b, a) = (of(1)?, of(0)?);
        span([combine(a.0, b.0), combine(a.0, b.1), combine(a.1, b.0), combine(a.1, b.1)].into_iter())
    };
    match inst.op {
        _ if inst.op == Op::Saturate || inst.flags.contains(crate::Flags::SATURATE) => Some((0.0, 1.0)),
        Op::FAdd => corners(|a, b| a + b),
        Op::FMul => corners(|a, b| a * b),
        Op::FMin => corners(f32::min),
        Op::FMax => corners(f32::max),
        Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven => {
            of(0).map(|(low, high)| (low.floor(), high.ceil()))
        }
        Op::Select => {
            let (a, b) = (of(1)?, of(2)?);
            Some((a.0.min(b.0), a.1.max(b.1)))
        }
        Op::UToF | Op::IToF => {
            let (low, high) = range(function, operands[0], inst.op == Op::IToF, depth - 1);
            Some((low as f32, high as f32))
        }
        _ => None,
    }
}

fn span(mut values: impl Iterator<Item = f32>) -> Option<(f32, f32)> {
    let widen =
        |(low, high): (f32, f32), value: f32| value.is_finite().then(|| (low.min(value), high.max(value)));
    values.try_fold((f32::MAX, f32::MIN), widen)
}

/// True if a short look shows that no lane of a float is below zero. It may be NaN.
pub fn is_never_negative(function: &Function, operand: Operand) -> bool {
    let is_bounded = |&it: &Operand| float_range(function, it).is_some_and(|(low, _)| low >= 0.0);
    let is_raised =
        |inst: &crate::Inst| inst.op == Op::FMax && function.operands(inst).iter().any(is_bounded);
    is_bounded(&operand)
        || operand.modifier == Modifier::Absolute
        || operand.modifier == Modifier::None && function.definition(operand).is_some_and(is_raised)
}

/// True if a short look finds a way for a lane of a float to be below zero. It serves a warning, which `-WX` makes an
/// error, so it says false when in doubt.
pub fn may_be_negative(function: &Function, operand: Operand) -> bool {
    is_signed(function, operand, 2 * DEPTH)
}

fn is_signed(function: &Function, operand: Operand, depth: u32) -> bool {
    if let Some(constant) = function.constant(operand) {
        return operand.scalar != Scalar::Float
            || constant.bits.iter().any(|&bits| f32::from_bits(bits as u32) < 0.0);
    }
    if depth == 0 || float_range(function, operand).is_some_and(|(low, _)| low >= 0.0) {
        return false;
    }
    let Some(inst) = function.definition(operand).filter(|_| operand.modifier == Modifier::None) else {
        return operand.modifier != Modifier::Absolute;
    };
    let operands = function.operands(inst);
    let signed = |&operand: &Operand| is_signed(function, operand, depth - 1);
    match inst.op {
        Op::Saturate | Op::Sqrt | Op::Rsq | Op::Exp2 | Op::Fract | Op::UToF => false,
        Op::FMul | Op::Dot if operands[0] == operands[1] => false,
        Op::FMax => operands.iter().all(signed),
        Op::Select => operands[1..].iter().any(signed),
        Op::FAdd | Op::FMul | Op::FMad | Op::FDiv | Op::FMin | Op::Dot | Op::Rcp | Op::Compose | Op::Copy => {
            operands.iter().any(signed)
        }
        _ => true,
    }
}
