//! Constants in listings. Registers have no types, so how one is shown depends on the instruction.

use std::fmt::{Result, Write};

/// How a listing shows constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Numbers {
    /// Floats have six decimals.
    #[default]
    Rounded,
    /// Floats have the digits that give their bits back.
    Exact,
    /// Every constant shows its bits.
    Hexadecimal,
}

/// Shows a word as the shape letter of its operand suggests.
pub(super) fn word(out: &mut String, bits: u32, letter: u8, numbers: Numbers) -> Result {
    let (signed, value) = (bits as i32, f32::from_bits(bits));
    let exact = numbers == Numbers::Exact;
    match letter {
        _ if numbers == Numbers::Hexadecimal => write!(out, "{bits:#010x}"),
        b'f' if exact && !value.is_finite() => write!(out, "{bits:#010x}"),
        b'f' if exact => write!(out, "{value:?}"),
        // A float times a million is exact in a double.
        b'f' if value.abs() < 1e12 => {
            let millionths = (f64::from(value.abs()) * 1e6).round_ties_even() as u64;
            out.push_str(if signed < 0 { "-" } else { "" });
            out.push_str(itoa::Buffer::new().format(millionths / 1_000_000));
            out.push('.');
            out.write_str(&itoa::Buffer::new().format(1_000_000 + millionths % 1_000_000)[1..])
        }
        b'f' => decimals(out, value.into()),
        b'x' if value.is_normal() || bits == 1 << 31 => word(out, bits, b'f', numbers),
        b'u' if bits <= 10000 => out.write_str(itoa::Buffer::new().format(bits)),
        b'i' | b'x' if signed.unsigned_abs() <= 10000 => out.write_str(itoa::Buffer::new().format(signed)),
        _ => write!(out, "{bits:#010x}"),
    }
}

pub(super) fn double(out: &mut String, bits: u64, numbers: Numbers) -> Result {
    match f64::from_bits(bits) {
        value if numbers == Numbers::Hexadecimal || numbers == Numbers::Exact && !value.is_finite() => {
            return write!(out, "{bits:#018x}");
        }
        value if numbers == Numbers::Exact => write!(out, "{value:?}"),
        value => decimals(out, value),
    }?;
    out.write_char('l')
}

/// `%f`, as C prints it.
fn decimals(out: &mut String, value: f64) -> Result {
    if value.is_nan() {
        out.write_str(if value.is_sign_negative() { "-nan" } else { "nan" })
    } else {
        write!(out, "{value:.6}")
    }
}

fn parse_integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok())
}

/// Infinities and NaNs, as Microsoft's older libraries print them.
fn parse_special(text: &str) -> Option<f64> {
    let size = match text.trim_start_matches('-') {
        "1.#INF00" => f64::INFINITY,
        "1.#IND00" | "1.#QNAN0" => f64::NAN,
        _ => return None,
    };
    Some(if text.starts_with('-') { -size } else { size })
}

/// The bits of an integer, or of anything else as a float.
pub(super) fn parse_word(text: &str) -> Option<u32> {
    match parse_integer(text) {
        Some(integer) => {
            (i128::from(i32::MIN)..=u32::MAX.into()).contains(&integer).then_some(integer as u32)
        }
        None => text.parse().ok().or_else(|| parse_special(text).map(|value| value as f32)).map(f32::to_bits),
    }
}

pub(super) fn parse_double(text: &str) -> Option<u64> {
    match text.strip_suffix('l') {
        Some(text) => text.parse().ok().or_else(|| parse_special(text)).map(f64::to_bits),
        None => parse_integer(text).filter(|_| text.starts_with("0x"))?.try_into().ok(),
    }
}
