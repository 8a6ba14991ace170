//! Floats as Microsoft's C library prints them with `%.9g`, and back.

use std::fmt::Write;

const DIGITS: i32 = 9;

const SPECIAL: [(u32, &str); 6] = [
    (0x7f80_0000, "1.#INF"),
    (0xff80_0000, "-1.#INF"),
    (0xffc0_0000, "-1.#IND"),
    (0x7fc0_0000, "1.#QNAN"),
    (0xffc0_0001, "-1.#QNAN"),
    (0x8000_0000, "-0"),
];

pub(super) fn write(out: &mut String, bits: u32) {
    let value = f32::from_bits(bits);
    if let Some((_, text)) = SPECIAL.iter().find(|row| row.0 == bits) {
        return out.push_str(text);
    } else if value.is_nan() {
        return out.push_str(if value.is_sign_negative() { "-1.#QNAN" } else { "1.#QNAN" });
    } else if value.abs() < 1e9 && value == value as i32 as f32 {
        return out.push_str(itoa::Buffer::new().format(value as i32));
    }
    let scientific = format!("{:.8e}", value.abs());
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let (digits, exponent) = (mantissa.replace('.', ""), exponent.parse().unwrap_or(0));
    let is_plain = (-4..DIGITS).contains(&exponent);
    let (whole, zeros, fraction) = match exponent {
        _ if !is_plain => (&digits[..1], 0, &digits[1..]),
        ..0 => ("0", -exponent - 1, &digits[..]),
        _ => (&digits[..=exponent as usize], 0, &digits[exponent as usize + 1..]),
    };
    let fraction = fraction.trim_end_matches('0');
    let (sign, point) = (if value < 0.0 { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    out.extend([sign, whole, point, &"000"[..zeros as usize], fraction]);
    if !is_plain {
        _ = write!(out, "e{exponent:+04}");
    }
}

pub(super) fn parse(text: &str) -> Option<u32> {
    let special = SPECIAL.iter().find(|row| row.1 == text).map(|row| row.0);
    special.or_else(|| text.trim_end_matches(['f', 'F']).parse().ok().map(f32::to_bits))
}
