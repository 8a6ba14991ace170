//! The text form. [`parse`] reads what `Display` prints, but for buffer layouts and source origins.
//!
//! The first line is the profile and its stage state. Declarations follow, numbered from 0 within their kind, then
//! the functions, each opened by its role. A `key=value` field is left out where it has its default; a signature
//! element's defaults are four floats in the register of its own number. `;` starts a comment.
//!
//! An instruction is `%name = type opcode.flag @target+offset.mask operands`, less the parts that it lacks. An
//! operand is a value such as `-|%uv|.yx`, a constant such as `1`, `0.5`, `true` or `float2(0.0, 0x7fc00000)`, or
//! `_` for none. A construct has a label, which its jumps name.
//!
//! ```
//! let program = umbrage_vsir::parse(
//!     "ps_5_0
//!      input TEXCOORD mask=xy
//!      output SV_Target system=target mask=x
//!      main
//!        %uv = float2 load_input @0
//!        %left = bool flt %uv.x, 0.5
//!        side: if %left
//!          break side -%uv.y
//!        else
//!          break side 1.0
//!        end
//!        %colour = float param
//!        store_output @0.x %colour
//!        return",
//! )?;
//! umbrage_vsir::verify(&program)?;
//! assert!(program.to_string().contains("break L0 -%0.y"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fields;
mod parse;
mod print;

pub use parse::{ParseError, parse};
pub(crate) use print::FunctionPrinter;

use crate::{AtomicOp, Builtin, Op, Scalar, TargetKind, Type};

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

fn lane_letters(lanes: impl Iterator<Item = usize>) -> String {
    lanes.map(|lane| LANES[lane]).collect()
}

fn parse_lanes(letters: &str) -> Option<Vec<usize>> {
    let lanes = letters.chars().map(|letter| LANES.iter().position(|&lane| lane == letter));
    lanes.collect::<Option<Vec<_>>>().filter(|lanes| lanes.len() <= 4)
}

fn parse_mask(letters: &str) -> Option<u8> {
    Some(parse_lanes(letters)?.into_iter().fold(0, |mask, lane| mask | 1 << lane))
}

fn parse_type(text: &str) -> Option<Type> {
    let name = text.trim_end_matches(['2', '3', '4']);
    let lanes = if name == text { 1 } else { text[name.len()..].parse().ok().filter(|&lanes| lanes <= 4)? };
    Some(Scalar::from_name(name)?.vector(lanes))
}

fn lane_text(scalar: Scalar, bits: u64) -> String {
    let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Float if float.is_finite() => format!("{float:?}"),
        Scalar::Half if half::f16::from_bits(bits as u16).is_finite() => {
            format!("{:?}", half::f16::from_bits(bits as u16).to_f32())
        }
        Scalar::Long => (bits as i64).to_string(),
        Scalar::Double if double.is_finite() => format!("{double:?}"),
        Scalar::Int if (bits as i32).unsigned_abs() < 1 << 16 => (bits as i32).to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn parse_lane(scalar: Scalar, text: &str) -> Option<u64> {
    match (scalar, text.strip_prefix("0x")) {
        (Scalar::Bool, _) => text.parse::<bool>().ok().map(u64::from),
        (Scalar::Double | Scalar::Long, Some(hex)) => u64::from_str_radix(hex, 16).ok(),
        (_, Some(hex)) => u32::from_str_radix(hex, 16).ok().map(u64::from),
        (Scalar::Float, _) => text.parse().ok().map(|value: f32| value.to_bits().into()),
        (Scalar::Half, _) => text.parse().ok().map(|value| crate::eval::real(scalar, value)),
        (Scalar::Long, _) => text.parse().ok().map(i64::cast_unsigned),
        (Scalar::Double, _) => text.parse().ok().map(f64::to_bits),
        _ => text.parse().or_else(|_| text.parse().map(i32::cast_unsigned)).ok().map(u64::from),
    }
}

/// The spellings of an opcode's targets, where they are not numbers.
fn target_names(op: Op) -> Vec<&'static str> {
    match op.target_kind() {
        TargetKind::AtomicOp => AtomicOp::ALL.iter().map(|atomic| atomic.name()).collect(),
        TargetKind::WaveOp => Op::ALL.iter().map(|op| op.name()).collect(),
        TargetKind::RayProperty => crate::RayProperty::ALL.iter().map(|property| property.name()).collect(),
        TargetKind::Builtin => Builtin::ALL.iter().map(|builtin| builtin.name()).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests;
