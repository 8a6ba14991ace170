//! Bounds on integers, from a short look at what computes them.

use super::float_ranges::bounds;
use crate::{Function, Op, Operand};

/// How many instructions back the look goes.
pub(super) const DEPTH: u32 = 4;

/// The least and the greatest that any lane of an integer can be, read as signed or as unsigned.
pub fn integer_range(function: &Function, operand: Operand, is_signed: bool) -> (i64, i64) {
    range(function, operand, is_signed, DEPTH)
}

pub(super) fn range(function: &Function, operand: Operand, is_signed: bool, depth: u32) -> (i64, i64) {
    let whole = if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
    if let Some(constant) = function.constant(operand) {
        let lanes = constant.bits[..operand.width()]
            .iter()
            .map(|&bits| if is_signed { (bits as i32).into() } else { bits as i64 });
        return (lanes.clone().min().unwrap_or(0), lanes.max().unwrap_or(0));
    }
    let Some(inst) = function.definition(operand).filter(|_| depth > 0) else { return whole };
    let of = |index: usize, is_signed| range(function, function.operands(inst)[index], is_signed, depth - 1);
    let pair = |is_signed, combine: fn(i64, i64) -> i64| {
        let (a, b) = (of(0, is_signed), of(1, is_signed));
        (combine(a.0, b.0), combine(a.1, b.1))
    };
    let (low, high) = match inst.op {
        Op::IMin | Op::UMin => pair(inst.op == Op::IMin, i64::min),
        Op::IMax | Op::UMax => pair(inst.op == Op::IMax, i64::max),
        Op::IAdd => pair(true, |a, b| a + b),
        Op::And => (0, pair(false, i64::min).1),
        Op::URem if let (1.., most) = of(1, false) => (0, most - 1),
        Op::UDiv if let (least @ 1.., _) = of(1, false) => (0, of(0, false).1 / least),
        Op::IRem if let (1.., most) = of(1, true) => (if of(0, true).0 < 0 { 1 - most } else { 0 }, most - 1),
        Op::IDiv if let ((low, high), (least @ 1.., _)) = (of(0, true), of(1, true)) => {
            (low.min(0) / least, high.max(0) / least)
        }
        Op::UShr if let (least, ..32) = of(1, false) => (0, of(0, false).1 >> least),
        Op::Select => {
            let (a, b) = (of(1, is_signed), of(2, is_signed));
            (a.0.min(b.0), a.1.max(b.1))
        }
        Op::IMul => match (of(0, false), of(1, false)) {
            (a, b) if a.1.max(b.1) < 1 << 31 => (a.0 * b.0, a.1 * b.1),
            _ => whole,
        },
        Op::FToU | Op::FToI => bounds(function, function.operands(inst)[0], depth)
            .filter(|&(low, high)| low >= 0.0 && high < i32::MAX as f32)
            .map_or(whole, |(low, high)| (low as i64, high as i64)),
        Op::Builtin if inst.offset != 0 => (0, i64::from(inst.offset) - 1),
        Op::CountBits => (0, 32),
        _ => whole,
    };
    let wraps = inst.op == Op::IAdd && (low < i32::MIN.into() || high > i32::MAX.into());
    if low < whole.0 || high > whole.1 || wraps { whole } else { (low, high) }
}

/// The result of an integer comparison, if the ranges of its operands decide it.
pub(crate) fn compare_by_range(function: &Function, op: Op, a: Operand, b: Operand) -> Option<u64> {
    if !matches!(op, Op::ILt | Op::IGe | Op::ULt | Op::UGe) {
        return None;
    }
    let [a, b] = [a, b].map(|operand| integer_range(function, operand, matches!(op, Op::ILt | Op::IGe)));
    let is_less = if a.1 < b.0 { true } else { (a.0 >= b.1).then_some(false)? };
    Some((is_less == matches!(op, Op::ILt | Op::ULt)).into())
}

/// The bits that may be set in some lane of an integer.
pub(crate) fn possible_bits(function: &Function, operand: Operand) -> u32 {
    bits(function, operand, DEPTH)
}

fn bits(function: &Function, operand: Operand, depth: u32) -> u32 {
    if let Some(constant) = function.constant(operand) {
        return constant.bits.iter().fold(0, |all, &lane| all | lane as u32);
    }
    let Some(inst) = function.definition(operand).filter(|_| depth > 0) else { return u32::MAX };
    let operands = function.operands(inst);
    let of = |index: usize| bits(function, operands[index], depth - 1);
    // The union over the lanes of a constant operand.
    let over = |index: usize, lane: &dyn Fn(u32) -> u32| {
        let lanes =
            function.constant(operands[index]).map(|constant| &constant.bits[..operands[index].width()]);
        lanes.map_or(u32::MAX, |lanes| lanes.iter().fold(0, |all, &count| all | lane(count as u32 & 31)))
    };
    match inst.op {
        Op::And => of(0) & of(1),
        Op::Or | Op::Xor => of(0) | of(1),
        Op::Select => of(1) | of(2),
        Op::Shl => over(1, &|count| of(0) << count),
        Op::UShr => over(1, &|count| of(0) >> count),
        Op::IMul => u32::MAX.checked_shl(of(1).trailing_zeros()).unwrap_or(0),
        Op::UBitExtract => over(0, &|width| (1 << width) - 1),
        Op::BitInsert => over(1, &|offset| over(0, &|width| (1 << width) - 1) << offset) | of(3),
        Op::FToHalf => 0xffff,
        // A sum of terms with no bit in common carries nothing.
        Op::IAdd
            if let (a, b) = (of(0), of(1))
                && a & b == 0 =>
        {
            a | b
        }
        Op::IMad => {
            let shifted =
                |factor: u32| if factor.is_power_of_two() { of(0) << factor.ilog2() } else { u32::MAX };
            let (product, term) =
                (function.splat_bits(operands[1]).map_or(u32::MAX, |it| shifted(it as u32)), of(2));
            if product & term == 0 { product | term } else { u32::MAX }
        }
        _ => u32::MAX
            .checked_shr((range(function, operand, false, depth).1 as u32).leading_zeros())
            .unwrap_or(0),
    }
}
