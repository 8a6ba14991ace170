//! The numeric intrinsics, in VSIR's operations. Where Direct3D leaves room, these compute what FXC's code does.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};

use umbrage_base::Rule;
use umbrage_vsir::{self as vsir, Lane, Op, Operand, eval};

use super::math::Math;
use crate::{Intrinsic, Scalar};

/// The intrinsics that are one instruction.
pub(super) fn single_op(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        Intrinsic::Acos => Op::Acos,
        Intrinsic::Asin => Op::Asin,
        Intrinsic::Atan => Op::Atan,
        Intrinsic::Ceil => Op::Ceil,
        Intrinsic::Cos => Op::Cos,
        Intrinsic::Cosh => Op::Cosh,
        Intrinsic::DdxCoarse => Op::DerivXCoarse,
        Intrinsic::DdxFine => Op::DerivXFine,
        Intrinsic::DdyCoarse => Op::DerivYCoarse,
        Intrinsic::DdyFine => Op::DerivYFine,
        Intrinsic::Exp2 => Op::Exp2,
        Intrinsic::F16tof32 => Op::HalfToF,
        Intrinsic::F32tof16 => Op::FToHalf,
        Intrinsic::Floor => Op::Floor,
        Intrinsic::Frac => Op::Fract,
        Intrinsic::Log2 => Op::Log2,
        Intrinsic::Rcp => Op::Rcp,
        Intrinsic::Round => Op::RoundEven,
        Intrinsic::Rsqrt => Op::Rsq,
        Intrinsic::Saturate => Op::Saturate,
        Intrinsic::Sin => Op::Sin,
        Intrinsic::Sinh => Op::Sinh,
        Intrinsic::Sqrt => Op::Sqrt,
        Intrinsic::Tan => Op::Tan,
        Intrinsic::Tanh => Op::Tanh,
        Intrinsic::Trunc => Op::Trunc,

        _ => return None,
    })
}

pub(super) enum Formula {
    Unary(fn(&mut Math, Operand) -> Operand),
    Binary(fn(&mut Math, Operand, Operand) -> Operand),
    Ternary(fn(&mut Math, Operand, Operand, Operand) -> Operand),
}

/// How to compute an intrinsic from operands of one type: lane by lane, or else from whole vectors.
pub(super) fn formula(intrinsic: Intrinsic) -> Option<Formula> {
    use Formula::{Binary, Ternary, Unary};
    Some(match intrinsic {
        Intrinsic::Abs => Unary(|m, x| m.abs(x)),
        Intrinsic::AddUint64 => Binary(add_wide),
        Intrinsic::Atan2 => Binary(|m, y, x| m.op(Op::Atan2, &[y, x])),
        Intrinsic::Asdouble => Binary(|m, low, high| m.op(Op::PackDouble, &[low, high])),
        Intrinsic::CheckAccessFullyMapped => Unary(|m, status| m.with_bits(Op::INe, status, 0)),
        Intrinsic::Clamp => Ternary(clamp),
        Intrinsic::ColorToUbyte4 => Unary(colour_to_bytes),
        Intrinsic::Countbits => Unary(|m, x| m.on_bits(Op::CountBits, x)),
        Intrinsic::Cross => Binary(cross),
        Intrinsic::Degrees => Unary(|m, x| m.scale(x, 180.0 / PI)),
        Intrinsic::Distance => Binary(distance),
        Intrinsic::Dot => Binary(|m, a, b| m.dot(a, b)),

        Intrinsic::Exp => Unary(exp),
        Intrinsic::Faceforward => Ternary(face_forward),
        Intrinsic::Firstbithigh => Unary(first_bit_high),
        Intrinsic::Firstbitlow => Unary(|m, x| m.on_bits(Op::FirstBitLow, x)),
        Intrinsic::Fma => Ternary(|m, a, b, c| m.op(Op::FMad, &[a, b, c])),
        Intrinsic::Fmod => Binary(fmod),
        Intrinsic::Isfinite => Unary(|m, x| compare_magnitude(m, x, Op::ULt)),
        Intrinsic::Isinf => Unary(|m, x| compare_magnitude(m, x, Op::IEq)),
        Intrinsic::Isnan => Unary(|m, x| m.not_equal(x, x)),
        Intrinsic::Ldexp => Binary(ldexp),
        Intrinsic::Length => Unary(length),
        Intrinsic::Lerp => Ternary(lerp),
        Intrinsic::Lit => Ternary(|m, a, b, c| lit(m, [a, b, c], |m, x, zero| m.at_least(x, zero))),
        Intrinsic::Log => Unary(|m, x| logarithm(m, x, LN_2)),
        Intrinsic::Log10 => Unary(|m, x| logarithm(m, x, LOG10_2)),
        Intrinsic::Mad => {
            Ternary(|m, a, b, c| m.op(if m.scalar.is_float() { Op::FMad } else { Op::IMad }, &[a, b, c]))
        }
        Intrinsic::Max => Binary(|m, a, b| m.max(a, b)),
        Intrinsic::Min => Binary(|m, a, b| m.min(a, b)),
        Intrinsic::Normalize => Unary(normalize),
        Intrinsic::Pow => Binary(|m, base, exponent| pow(m, base, exponent, base.width())),
        Intrinsic::Radians => Unary(|m, x| m.scale(x, PI / 180.0)),
        Intrinsic::Reflect => Binary(reflect),
        Intrinsic::Reversebits => Unary(|m, x| m.on_bits(Op::ReverseBits, x)),
        Intrinsic::Sign => Unary(sign),
        Intrinsic::Smoothstep => Ternary(smoothstep),
        Intrinsic::Step => Binary(step),
        _ => return None,
    })
}

/// Folds a function of constants exactly, where its formula would only come near.
fn exactly(m: &mut Math, operands: [Operand; 2], function: fn(f64, f64) -> f64) -> Option<Operand> {
    let [a, b] =
        [m.builder.function.constant(operands[0])?.bits, m.builder.function.constant(operands[1])?.bits];
    let scalar = operands[0].scalar;
    let value = |bits: u64| eval::real_value(scalar, bits);
    let lanes: [u64; 4] =
        std::array::from_fn(|lane| eval::real(scalar, function(value(a[lane]), value(b[lane]))));
    Some(m.builder.constant(scalar, &lanes[..operands[0].width()]))
}

/// Each two lanes are one number, low word first.
fn add_wide(m: &mut Math, a: Operand, b: Operand) -> Operand {
    let sum = m.add(a, b);
    let carries = m.less(sum, a);
    let masks = m.op(Op::Mask, &[carries]);
    let lanes = [Lane::ZERO, m.builder.lane(masks, 0), Lane::ZERO, m.builder.lane(masks, a.width() - 2)];
    let borrowed = m.builder.gather(a.scalar, &lanes[..a.width()]);
    m.sub(sum, borrowed)
}

fn clamp(m: &mut Math, x: Operand, low: Operand, high: Operand) -> Operand {
    let raised = m.max(x, low);
    m.min(raised, high)
}

fn scaled_colour(m: &mut Math, colour: Operand) -> Operand {
    let swapped = m.builder.swizzle(colour, [2, 1, 0, 3].map(|lane: usize| lane.min(colour.width() - 1)));
    m.scale(swapped, 255.001_953)
}

fn colour_to_bytes(m: &mut Math, colour: Operand) -> Operand {
    let scaled = scaled_colour(m, colour);
    m.op(Op::FToI, &[scaled])
}

/// The formulas that differ before model 4, where integers are floats.
pub(super) fn old_formula(intrinsic: Intrinsic) -> Option<Formula> {
    use Formula::{Ternary, Unary};
    Some(match intrinsic {
        Intrinsic::ColorToUbyte4 => Unary(|m, colour| {
            let scaled = scaled_colour(m, colour);
            m.builder.emit(
                vsir::Inst::new(Op::FToI, vsir::Scalar::Int.vector(4)).with(vsir::Flags::KEEPS_FRACTION),
                &[scaled],
            )
        }),
        Intrinsic::Isinf => Unary(|m, x| {
            let (magnitude, most) = (m.abs(x), m.number(x, f32::MAX.into()));
            m.less(most, magnitude)
        }),
        Intrinsic::Isfinite => Unary(|m, x| {
            let (magnitude, most) = (m.abs(x), m.number(x, f32::MAX.into()));
            m.at_least(most, magnitude)
        }),
        Intrinsic::Lit => Ternary(|m, a, b, c| lit(m, [a, b, c], |m, x, zero| m.less(zero, x))),
        _ => return formula(intrinsic),
    })
}

/// As in FXC, it keeps its sign there, and a power of two has the mantissa 1.
pub(super) fn mantissa_without_bits(m: &mut Math, x: Operand) -> Operand {
    let exponent = exponent_without_bits(m, x);
    let negated = m.negate(exponent);
    ldexp(m, x, negated)
}

pub(super) fn exponent_without_bits(m: &mut Math, x: Operand) -> Operand {
    let magnitude = m.abs(x);
    let logarithm = m.op(Op::Log2, &[magnitude]);
    let exponent = m.op(Op::Ceil, &[logarithm]);
    unless_zero(m, x, exponent)
}

fn cross(m: &mut Math, a: Operand, b: Operand) -> Operand {
    let [a_yzx, b_yzx] = [a, b].map(|vector| m.builder.swizzle(vector, [1, 2, 0]));
    let [a_zxy, b_zxy] = [a, b].map(|vector| m.builder.swizzle(vector, [2, 0, 1]));
    let back = m.mul(a_zxy, b_yzx);
    let forward = m.mul(a_yzx, b_zxy);
    m.sub(forward, back)
}

fn distance(m: &mut Math, a: Operand, b: Operand) -> Operand {
    let difference = m.sub(a, b);
    length(m, difference)
}

fn exp(m: &mut Math, x: Operand) -> Operand {
    exactly(m, [x, x], |x, _| x.exp()).unwrap_or_else(|| {
        let exponent = m.scale(x, LOG2_E);
        m.op(Op::Exp2, &[exponent])
    })
}

fn face_forward(m: &mut Math, normal: Operand, incident: Operand, geometric: Operand) -> Operand {
    let cosine = m.dot(incident, geometric);
    let zero = m.number(cosine, 0.0);
    let is_away = m.at_least(cosine, zero);
    let is_away = m.spread(is_away, 0, normal);
    m.negate_if(is_away, normal)
}

fn first_bit_high(m: &mut Math, x: Operand) -> Operand {
    let from_top = m.on_bits(if m.scalar.is_unsigned() { Op::FirstBitHigh } else { Op::FirstBitSigned }, x);
    let (top, is_word) = if m.scalar.bytes() == 8 { (63, false) } else { (31, m.scalar.is_unsigned()) };
    // Up to the top bit, the exclusive or is a subtraction from that.
    let (from_bottom, none) = (m.with_bits(Op::Xor, from_top, top), m.bits(x, u32::MAX));
    let is_found = if is_word { m.with_bits(Op::INe, x, 0) } else { m.op(Op::INe, &[from_top, none]) };
    m.select(is_found, from_bottom, none)
}

fn fmod(m: &mut Math, a: Operand, b: Operand) -> Operand {
    if let Some(exact) = exactly(m, [a, b], |a, b| a % b) {
        return exact;
    } else if m.language.has(Rule::TruncatedRemainders) {
        return m.rem(a, b);
    }
    let quotient = m.div(a, b);
    let (magnitude, is_negative) = (m.abs(quotient), m.is_negative(quotient));
    let fraction = m.op(Op::Fract, &[magnitude]);
    let fraction = m.negate_if(is_negative, fraction);
    m.mul(fraction, b)
}

/// Compares the bits of a magnitude with those of infinity.
fn compare_magnitude(m: &mut Math, x: Operand, op: Op) -> Operand {
    let float = m.of(Scalar::Float).convert(x, Scalar::Float16);
    let bits = m.op(Op::Bitcast, &[float]);
    let magnitude = m.with_bits(Op::And, bits, 0x7fff_ffff);
    m.with_bits(op, magnitude, 0x7f80_0000)
}

fn ldexp(m: &mut Math, x: Operand, exponent: Operand) -> Operand {
    let factor = m.op(Op::Exp2, &[exponent]);
    m.mul(x, factor)
}

fn length(m: &mut Math, x: Operand) -> Operand {
    if x.width() == 1 {
        return m.abs(x);
    }
    let square = m.dot(x, x);
    m.op(Op::Sqrt, &[square])
}

fn lerp(m: &mut Math, a: Operand, b: Operand, weight: Operand) -> Operand {
    if !m.builder.function.strict
        && m.builder.as_splat(weight) == Some(1_f32.to_bits().into())
        && weight.scalar == umbrage_vsir::Scalar::Float
    {
        return b;
    }
    if let Some(condition) = m.truth_of(weight) {
        return m.select(condition, b, a);
    }
    let difference = m.sub(b, a);
    m.mad(weight, difference, a)
}

fn lit(
    m: &mut Math,
    [diffuse, specular, exponent]: [Operand; 3],
    faces: fn(&mut Math, Operand, Operand) -> Operand,
) -> Operand {
    let (zero, one) = (m.number(diffuse, 0.0), m.number(diffuse, 1.0));
    let facing = [faces(m, diffuse, zero), faces(m, specular, zero)];
    let (is_lit, power) = (m.op(Op::And, &facing), pow(m, specular, exponent, 1));
    let parts = [one, m.max(diffuse, zero), m.or_zero(is_lit, power), one];
    let lanes: [Lane; 4] = parts.map(|part| m.builder.lane(part, 0));
    m.builder.gather(one.scalar, &lanes)
}

fn logarithm(m: &mut Math, x: Operand, factor: f64) -> Operand {
    let binary = m.op(Op::Log2, &[x]);
    m.scale(binary, factor)
}

fn normalize(m: &mut Math, x: Operand) -> Operand {
    let square = m.dot(x, x);
    let scale = m.op(Op::Rsq, &[square]);
    let scale = m.spread(scale, 0, x);
    m.mul(x, scale)
}

/// FXC multiplies out a whole power, which also makes it right for a negative base, if that takes at most one product
/// and two more for each component. A reciprocal takes one for each.
pub(super) fn multiplied_power(m: &Math, [base, exponent]: [Operand; 2], components: usize) -> Option<i32> {
    let value = eval::real_value(exponent.scalar, m.builder.as_splat(exponent)?) as f32;
    if m.language.has(Rule::PowersByLogarithm) {
        // A negative base must give NaN. For any other, up to three products cost less than a logarithm and a power.
        let is_cheaper = matches!(value, 3.0 | 4.0 | 5.0 | 6.0 | 8.0)
            && umbrage_vsir::analysis::is_never_negative(&m.builder.function, base);
        return (is_cheaper || matches!(value, 0.0 | 1.0 | 2.0)).then_some(value as i32);
    }
    let magnitude = (value as i32).unsigned_abs();
    (value == (value as i32) as f32
        && (magnitude == 0
            || magnitude.ilog2() + magnitude.count_ones()
                <= (if value < 0.0 { 1 } else { 2 }) * components as u32 + 2))
        .then_some(value as i32)
}

pub(super) fn pow(m: &mut Math, base: Operand, exponent: Operand, components: usize) -> Operand {
    if let Some(exact) = exactly(m, [base, exponent], f64::powf) {
        return exact;
    }
    if let Some(power) = multiplied_power(m, [base, exponent], components) {
        let one = m.number(base, 1.0);
        let (mut product, mut square, mut rest) = (None, base, power.unsigned_abs());
        while rest != 0 {
            if rest & 1 != 0 {
                product = Some(product.map_or(square, |product| m.mul(product, square)));
            }
            (rest, square) = (rest >> 1, m.mul(square, square));
        }
        let product = product.unwrap_or(one);
        return if power < 0 { m.div(one, product) } else { product };
    }
    if m.builder.as_splat(exponent) == Some(0.5f32.to_bits().into()) {
        return m.op(Op::Sqrt, &[base]);
    }
    let logarithm = m.op(Op::Log2, &[base]);
    let scaled = m.mul(logarithm, exponent);
    m.op(Op::Exp2, &[scaled])
}

fn reflect(m: &mut Math, incident: Operand, normal: Operand) -> Operand {
    let cosine = m.dot(incident, normal);
    let twice = m.add(cosine, cosine);
    let (twice, negated) = (m.spread(twice, 0, normal), m.negate(normal));
    m.mad(negated, twice, incident)
}

pub(super) fn refract(m: &mut Math, incident: Operand, normal: Operand, ratio: Operand) -> Operand {
    let cosine = m.dot(incident, normal);
    let (one, zero, negated) = (m.number(cosine, 1.0), m.number(cosine, 0.0), m.negate(cosine));
    let (sine_squared, ratio_squared) = (m.mad(negated, cosine, one), m.mul(ratio, ratio));
    let negated = m.negate(ratio_squared);
    let square = m.mad(negated, sine_squared, one);
    let (root, passes) = (m.op(Op::Sqrt, &[square]), m.at_least(square, zero));
    let bend = m.mad(ratio, cosine, root);
    let [bend, ratio, passes] = [bend, ratio, passes].map(|scalar| m.spread(scalar, 0, normal));
    let bend = m.mul(bend, normal);
    let along = m.mul(ratio, incident);
    let direction = m.sub(along, bend);
    m.or_zero(passes, direction)
}

fn sign(m: &mut Math, x: Operand) -> Operand {
    if !m.scalar.is_float() {
        let low = if m.scalar.is_unsigned() {
            x
        } else {
            let least = m.number(x, -1.0);
            m.max(x, least)
        };
        let high = m.number(x, 1.0);
        let (sign, own) = (m.min(low, high), m.scalar);
        return m.of(Scalar::Int).convert(sign, own);
    }
    let zero = m.number(x, 0.0);
    let sides = [m.less(x, zero), m.less(zero, x)].map(|side| m.op(Op::Mask, &[side]));
    m.op(Op::ISub, &sides)
}

fn smoothstep(m: &mut Math, low: Operand, high: Operand, x: Operand) -> Operand {
    let (along, range) = (m.sub(x, low), m.sub(high, low));
    let t = m.div(along, range);
    let t = m.op(Op::Saturate, &[t]);
    let slope = m.scale(t, -2.0);
    let (rest, square) = (m.offset(slope, 3.0), m.mul(t, t));
    m.mul(square, rest)
}

fn step(m: &mut Math, edge: Operand, x: Operand) -> Operand {
    let is_past = m.at_least(x, edge);
    m.convert(is_past, Scalar::Bool)
}

/// The mantissa, without its sign.
pub(super) fn mantissa(m: &mut Math, x: Operand) -> Operand {
    let bits = m.op(Op::Bitcast, &[x]);
    let fraction = m.with_bits(Op::And, bits, 0x007f_ffff);
    let bits = m.with_bits(Op::Or, fraction, 0x3f00_0000);
    let mantissa = m.op(Op::Bitcast, &[bits]);
    unless_zero(m, x, mantissa)
}

pub(super) fn exponent(m: &mut Math, x: Operand) -> Operand {
    let bits = m.op(Op::Bitcast, &[x]);
    let field = m.with_bits(Op::And, bits, 0x7f80_0000);
    let unbiased = m.with_bits(Op::IAdd, field, 0xc100_0000);
    let whole = m.with_bits(Op::IShr, unbiased, 23);
    let exponent = m.op(Op::IToF, &[whole]);
    unless_zero(m, x, exponent)
}

fn unless_zero(m: &mut Math, x: Operand, value: Operand) -> Operand {
    let zero = m.number(x, 0.0);
    let is_nonzero = m.not_equal(x, zero);
    m.or_zero(is_nonzero, value)
}

/// Four sums, each over a window of the source's eight bytes that starts one byte later.
pub(super) fn msad4(m: &mut Math, reference: Operand, source: Operand, sums: Operand) -> Operand {
    let (low, high) = (m.spread(source, 0, sums), m.spread(source, 1, sums));
    let [widths, offsets] =
        [[0, 8, 16, 24], [0, 24, 16, 8]].map(|lanes| m.builder.constant(vsir::Scalar::Int, &lanes));
    let shifted = m.op(Op::UShr, &[low, widths]);
    let (windows, reference) =
        (m.op(Op::BitInsert, &[widths, offsets, high, shifted]), m.spread(reference, 0, sums));
    m.op(Op::Msad, &[reference, windows, sums])
}
