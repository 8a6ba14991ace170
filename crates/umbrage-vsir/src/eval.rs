//! What arithmetic computes, by Direct3D's rules. The constant folder and the interpreter both call this.
//!
//! Lanes are bits, as in a [`Constant`](crate::Constant). Arithmetic on 32-bit floats flushes denormals to zero,
//! unless `KEEPS_DENORMALS` is set.

use half::f16;

use crate::{Op, Scalar};

/// Computes one lane, from the type of the first operand and that lane of each operand.
pub type Evaluator = fn(Scalar, [u64; 4]) -> u64;

/// The value of [`Op::Dot`].
pub fn dot(a: &[u64], b: &[u64], keeps_denormals: bool) -> u64 {
    let [multiply, add]: [Evaluator; 2] =
        if keeps_denormals { [fmul::<true>, fadd::<true>] } else { [fmul::<false>, fadd::<false>] };
    let products = a.iter().zip(b).map(|(&a, &b)| multiply(Scalar::Float, [a, b, 0, 0]));
    products.reduce(|sum, product| add(Scalar::Float, [sum, product, 0, 0])).unwrap_or(0)
}

fn flush<const KEEPS_DENORMALS: bool>(value: f32) -> f32 {
    if !KEEPS_DENORMALS && value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// A lane as a Rust number.
trait LaneBits {
    fn read<const KEEPS_DENORMALS: bool>(bits: u64) -> Self;
    fn write<const KEEPS_DENORMALS: bool>(self) -> u64;
}

/// The result of an operation on halves, which is computed in floats.
trait Narrow: LaneBits + Sized {
    fn narrow(self) -> u64 {
        self.write::<false>()
    }
}

impl Narrow for bool {}
impl Narrow for u32 {}
impl Narrow for i32 {}
impl Narrow for u64 {}
impl Narrow for i64 {}
impl Narrow for f32 {
    fn narrow(self) -> u64 {
        f16::from_f32(self).to_bits().into()
    }
}

macro_rules! numbers {
    ($($ty:ty: $read:expr, $write:expr;)+) => {$(
        impl LaneBits for $ty {
            fn read<const KEEPS_DENORMALS: bool>(bits: u64) -> Self {
                $read(bits)
            }

            fn write<const KEEPS_DENORMALS: bool>(self) -> u64 {
                $write(self)
            }
        }
    )+};
}

numbers! {
    bool: |bits| bits != 0, u64::from;
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |value| u64::from(value as u32);
    u64: |bits| bits, |value| value;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| flush::<KEEPS_DENORMALS>(f32::from_bits(bits as u32)), |value| u64::from(flush::<KEEPS_DENORMALS>(value).to_bits());
    f64: f64::from_bits, f64::to_bits;
}

macro_rules! evaluators {
    ($($name:ident($($operand:ident),+: $ty:tt) $body:expr;)+) => {$(
        pub(crate) fn $name<const KEEPS_DENORMALS: bool>(_scalar: Scalar, [$($operand),+, ..]: [u64; 4]) -> u64 {
            evaluators!(@body _scalar, $ty, $($operand),+; $body)
        }
    )+};
    (@body $scalar:ident, Real, $($operand:ident),+; $body:expr) => {
        if $scalar == Scalar::Double {
            evaluators!(@body $scalar, f64, $($operand),+; $body)
        } else if $scalar == Scalar::Half {
            $(let $operand = f16::from_bits($operand as u16).to_f32();)+
            Narrow::narrow($body)
        } else {
            evaluators!(@body $scalar, f32, $($operand),+; $body)
        }
    };
    (@body $scalar:ident, Unsigned, $($operand:ident),+; $body:expr) => {
        match $scalar {
            Scalar::Long => evaluators!(@body $scalar, u64, $($operand),+; $body),
            _ => evaluators!(@body $scalar, u32, $($operand),+; $body),
        }
    };
    (@body $scalar:ident, Signed, $($operand:ident),+; $body:expr) => {
        match $scalar {
            Scalar::Long => evaluators!(@body $scalar, i64, $($operand),+; $body),
            _ => evaluators!(@body $scalar, i32, $($operand),+; $body),
        }
    };
    (@body $scalar:ident, $ty:ty, $($operand:ident),+; $body:expr) => {{
        $(let $operand = <$ty>::read::<KEEPS_DENORMALS>($operand);)+
        LaneBits::write::<KEEPS_DENORMALS>($body)
    }};
}

evaluators! {
    copy(a: u64) a;
    select(condition, a, b: u64) if condition != 0 { a } else { b };
    fadd(a, b: Real) a + b;
    fmul(a, b: Real) a * b;
    fdiv(a, b: Real) a / b;
    fmin(a, b: Real) a.min(b);
    fmax(a, b: Real) a.max(b);
    saturate(a: Real) if a > 0.0 { a.min(1.0) } else { 0.0 };
    rcp(a: Real) a.recip();
    sqrt(a: f32) a.sqrt();
    rsq(a: f32) f64::from(a).sqrt().recip() as f32;
    // Through doubles, so that the result does not depend on the platform's float routines.
    exp2(a: f32) f64::from(a).exp2() as f32;
    log2(a: f32) f64::from(a).log2() as f32;
    sin(a: f32) f64::from(a).sin() as f32;
    cos(a: f32) f64::from(a).cos() as f32;
    tan(a: f32) f64::from(a).tan() as f32;
    asin(a: f32) f64::from(a).asin() as f32;
    acos(a: f32) f64::from(a).acos() as f32;
    atan(a: f32) f64::from(a).atan() as f32;
    atan2(y, x: f32) f64::from(y).atan2(x.into()) as f32;
    sinh(a: f32) f64::from(a).sinh() as f32;
    cosh(a: f32) f64::from(a).cosh() as f32;
    tanh(a: f32) f64::from(a).tanh() as f32;
    fract(a: f32) if a - a.floor() >= 1.0 { 1f32.next_down() } else { a - a.floor() };
    floor(a: f32) a.floor();
    ceil(a: f32) a.ceil();
    trunc(a: f32) a.trunc();
    round_even(a: f32) a.round_ties_even();
    feq(a, b: Real) a == b;
    fne(a, b: Real) a != b;
    flt(a, b: Real) a < b;
    fge(a, b: Real) a >= b;

    iadd(a, b: Unsigned) a.wrapping_add(b);
    isub(a, b: Unsigned) a.wrapping_sub(b);
    ineg(a: Unsigned) a.wrapping_neg();
    imul(a, b: Unsigned) a.wrapping_mul(b);
    imad(a, b, c: Unsigned) a.wrapping_mul(b).wrapping_add(c);
    imul_high(a, b: i32) ((i64::from(a) * i64::from(b)) >> 32) as i32;
    umul_high(a, b: u64) (a * b) >> 32;
    udiv(a, b: Unsigned) a.checked_div(b).unwrap_or(!0);
    urem(a, b: Unsigned) a.checked_rem(b).unwrap_or(!0);
    idiv(a, b: Signed) if b == 0 { if a < 0 { 1 } else { -1 } } else { a.wrapping_div(b) };
    irem(a, b: Signed) if b == 0 { if a < 0 { 1 } else { -1 } } else { a.wrapping_rem(b) };
    imin(a, b: Signed) a.min(b);
    imax(a, b: Signed) a.max(b);
    umin(a, b: Unsigned) a.min(b);
    umax(a, b: Unsigned) a.max(b);
    shl(a, b: Unsigned) a.wrapping_shl(b as _);
    ishr(a, b: Signed) a.wrapping_shr(b as u32);
    ushr(a, b: Unsigned) a.wrapping_shr(b as _);
    and(a, b: u64) a & b;
    or(a, b: u64) a | b;
    xor(a, b: u64) a ^ b;
    ieq(a, b: Unsigned) a == b;
    ine(a, b: Unsigned) a != b;
    ilt(a, b: Signed) a < b;
    ige(a, b: Signed) a >= b;
    ult(a, b: Unsigned) a < b;
    uge(a, b: Unsigned) a >= b;
    count_bits(a: u32) a.count_ones();
    reverse_bits(a: u32) a.reverse_bits();
    first_bit_low(a: u32) found(a.trailing_zeros());
    first_bit_high(a: u32) found(a.leading_zeros());
    first_bit_signed(a: i32) found((a ^ (a >> 31)).leading_zeros());
    bit_insert(width, offset, bits, base: u32) {
        let field = (1u32.wrapping_shl(width) - 1).wrapping_shl(offset);
        (bits.wrapping_shl(offset) & field) | (base & !field)
    };
    ubit_extract(width, offset, a: u32) a.wrapping_shr(offset) & (1u32.wrapping_shl(width) - 1);
    ibit_extract(width, offset, a: i32) match width & 31 {
        0 => 0,
        width => (a.wrapping_shr(offset as u32) << (32 - width)) >> (32 - width),
    };
    msad(reference, source, sum: u32) {
        let bytes = reference.to_le_bytes().into_iter().zip(source.to_le_bytes()).filter(|&(byte, _)| byte != 0);
        bytes.fold(sum, |sum, (a, b)| sum.saturating_add(a.abs_diff(b).into()))
    };

    ftoi(a: Real) a as i32;
    ftou(a: Real) a as u32;
    itof(a: i32) a as f32;
    utof(a: u32) a as f32;
    itod(a: i32) f64::from(a);
    utod(a: u32) f64::from(a);
    ftod(a: f32) f64::from(a);
    dtof(a: f64) a as f32;
    ftohalf(a: f32) {
        let nearest = f16::from_f32(a);
        u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > a.abs())
    };
    halftof(a: u32) f16::from_bits(a as u16).to_f32();
    ftol(a: Real) a as i64;
    ftoul(a: Real) a as u64;
    ltof(a: i64) a as f32;
    ultof(a: u64) a as f32;
    ltod(a: i64) a as f64;
    ultod(a: u64) a as f64;
    ftoh(a: f32) a.narrow();
    pack_half(a: u32) a & 0xffff;
    mask(a: bool) -i32::from(a);
    pack_double(low, high: u64) low | high << 32;
    double_low(a: u64) a as u32;
    double_high(a: u64) a >> 32;
}

pub(crate) fn fmad<const KEEPS_DENORMALS: bool>(scalar: Scalar, [a, b, c, _]: [u64; 4]) -> u64 {
    match scalar {
        Scalar::Double => f64::from_bits(a).mul_add(f64::from_bits(b), f64::from_bits(c)).to_bits(),
        _ => fadd::<KEEPS_DENORMALS>(scalar, [fmul::<KEEPS_DENORMALS>(scalar, [a, b, 0, 0]), c, 0, 0]),
    }
}

pub(crate) fn not<const KEEPS_DENORMALS: bool>(scalar: Scalar, [a, ..]: [u64; 4]) -> u64 {
    a ^ all_ones(scalar)
}

fn all_ones(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::Bool => 1,
        Scalar::Long => u64::MAX,
        _ => u32::MAX.into(),
    }
}

/// The bits of a half, a float or a double.
pub fn real(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::Half => f16::from_f64(value).to_bits().into(),
        Scalar::Double => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}

/// The value of such bits.
pub fn real_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Half => f16::from_bits(bits as u16).to_f64(),
        Scalar::Double => f64::from_bits(bits),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The operand that leaves the other as it is, for the opcodes that can combine the lanes of a wave.
pub fn identity(op: Op, scalar: Scalar) -> Option<u64> {
    let ones = all_ones(scalar);
    op.signature().operands.first().filter(|(class, _)| class.admits(scalar))?;
    Some(match op {
        Op::IAdd | Op::Or | Op::Xor | Op::UMax | Op::FAdd => 0,
        Op::IMul => 1,
        Op::And | Op::UMin => ones,
        Op::IMin => ones >> 1,
        Op::IMax => ones ^ ones >> 1,
        Op::FMul => real(scalar, 1.0),
        Op::FMin => real(scalar, f64::INFINITY),
        Op::FMax => real(scalar, f64::NEG_INFINITY),
        _ => return None,
    })
}

fn found(position: u32) -> u32 {
    if position == 32 { u32::MAX } else { position }
}

/// Direct3D's standard sample positions, in 16ths of a pixel from its centre. Those for `n` samples start at `n`.
#[rustfmt::skip]
pub const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0], [0, 0], [4, 4], [-4, -4], [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];
