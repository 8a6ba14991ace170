//! Prints one instruction.

use std::fmt::Write;

use super::{COMPONENTS, number};
use crate::token::*;

/// Each scale of a result, by its shift.
pub(super) const SCALES: [(i8, &str); 6] =
    [(1, "x2"), (2, "x4"), (3, "x8"), (-1, "d2"), (-2, "d4"), (-3, "d8")];

/// Whether the `dcl` of a register in this file names a usage.
fn has_usage(file: RegisterType, version: VersionToken) -> bool {
    !version.is_pixel() || version.major >= 3 && file == RegisterType::Input
}

pub(super) fn write(out: &mut String, instruction: &D3dbcInstruction, version: VersionToken) {
    if let Some(predicate) = instruction.predicate {
        out.push('(');
        source(out, predicate);
        out.push_str(") ");
    }
    out.push_str(instruction.opcode.name());
    let file = instruction.destination.map_or(RegisterType::Temporary, |it| it.register.file);
    match instruction.detail {
        Detail::Comparison(comparison) => out.extend(["_", comparison.name()]),
        Detail::Usage(DeclarationUsage::Position, 0) if version.is_pixel() => {}
        Detail::Texture(TextureKind::Unstated) => {}
        Detail::Texture(kind) => out.extend(["_", kind.name()]),
        Detail::Usage(usage, index) if has_usage(file, version) => {
            out.extend(["_", usage.name()]);
            if index > 0 {
                _ = write!(out, "{index}");
            }
        }
        _ => {}
    }
    let mut separator = " ";
    if let Some(it) = instruction.destination {
        destination(out, it);
        separator = ", ";
    }
    for &it in &instruction.sources {
        out.push_str(std::mem::replace(&mut separator, ", "));
        source(out, it);
    }
    match (instruction.detail, instruction.opcode) {
        (Detail::Values([value, ..]), D3dbcOpcode::DefB) => {
            out.push_str(if value == 0 { ", false" } else { ", true" })
        }
        (Detail::Values(values), D3dbcOpcode::DefI) => {
            values.iter().for_each(|&it| _ = write!(out, ", {}", it as i32))
        }
        (Detail::Values(values), _) => values.iter().for_each(|&bits| {
            out.push_str(", ");
            number::write(out, bits);
        }),
        _ => {}
    }
    out.push('\n');
}

fn destination(out: &mut String, destination: DestinationParameter) {
    let DestinationParameter { mask, saturate, partial_precision, centroid, shift, .. } = destination;
    let scale = SCALES.iter().find(|row| row.0 == shift).map(|row| row.1);
    let flags =
        [saturate.then_some("sat"), partial_precision.then_some("pp"), centroid.then_some("centroid")];
    scale.iter().chain(flags.iter().flatten()).for_each(|suffix| out.extend(["_", suffix]));
    out.push(' ');
    register(out, destination.register);
    if mask != 0xf {
        out.push('.');
        out.extend(
            (0..4).filter(|component| mask >> component & 1 != 0).map(|component| COMPONENTS[component]),
        );
    }
}

fn source(out: &mut String, source: SourceParameter) {
    let (_, before, after) = SourceModifier::ROWS[source.modifier as usize];
    out.push_str(before);
    register(out, source.register);
    out.push_str(after);
    if source.swizzle != SourceParameter::IDENTITY {
        let count = if source.swizzle == [source.swizzle[0]; 4] { 1 } else { 4 };
        out.push('.');
        out.extend(source.swizzle[..count].iter().map(|&component| COMPONENTS[usize::from(component)]));
    }
}

fn register(out: &mut String, D3dbcRegister { file, index, relative }: D3dbcRegister) {
    out.push_str(file.name());
    if file.fixed_index().is_none() {
        out.push_str(itoa::Buffer::new().format(index));
    }

    match relative {
        Some(RelativeAddress::Address(component)) => {
            _ = write!(out, "[a0.{}]", COMPONENTS[usize::from(component)])
        }
        Some(RelativeAddress::Loop) => out.push_str("[aL]"),
        None => {}
    }
}
