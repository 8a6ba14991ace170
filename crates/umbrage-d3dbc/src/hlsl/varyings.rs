//! The varyings of models 1 to 3: a whole register for each row, matched between stages by its semantic.

use umbrage_base::{Diagnostic, Profile, Stage, codes};
use umbrage_hlsl_ir::{Modifiers, VaryingRow};
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, SystemValue};

/// A row's semantic as Direct3D 9 spells it, its index, and what it means.
fn interpret(row: &VaryingRow, profile: Profile) -> (String, u32, SystemValue) {
    let (name, index) = (row.element.semantic.to_ascii_uppercase(), row.element.index);
    let (is_pixel, is_output) = (profile.stage == Stage::Pixel, row.is_output);
    let (known, first, value) = match (name.as_str(), is_pixel, is_output) {
        ("POSITION" | "SV_POSITION", false, true) if index == 0 => ("POSITION", 0, SystemValue::Position),
        ("SV_POSITION", false, _) => ("POSITION", 0, SystemValue::None),
        ("VPOS" | "SV_POSITION", true, false) => ("VPOS", 0, SystemValue::Position),
        ("VFACE", true, false) if profile.model.is_3() => ("VFACE", 0, SystemValue::IsFrontFace),
        ("COLOR" | "SV_TARGET", true, true) => ("COLOR", 0, SystemValue::Target),
        ("DEPTH" | "SV_DEPTH", true, true) => ("DEPTH", 0, SystemValue::Depth),
        ("DIFFUSE", ..) => ("COLOR", 0, SystemValue::None),
        ("SPECULAR", ..) => ("COLOR", 1, SystemValue::None),
        _ => return (name, index, SystemValue::None),
    };
    (if name == known { name } else { known.into() }, index.saturating_add(first), value)
}

/// Which semantics a profile has registers for is the writer's to say, since it matters only for those that are used.
pub(super) fn place(
    rows: &mut dyn Iterator<Item = VaryingRow>,
    interface: &mut Interface,
) -> Result<Vec<u32>, Diagnostic> {
    let (profile, mut positions) = (interface.profile, Vec::new());
    for row in rows {
        let is_output = row.is_output;
        let signature = if is_output { &mut interface.outputs } else { &mut interface.inputs };
        let (semantic, index, value) = interpret(&row, profile);
        let refuse = |code, fault: &str| {
            Err(Diagnostic::error(code, row.span, format!("the semantic {semantic}{index} {fault}")))
        };
        if let Some(earlier) =
            signature.iter().position(|other| other.index == index && other.semantic == semantic)
        {
            if is_output {
                return refuse(codes::DUPLICATE_OUTPUT, "is used twice");
            }
            positions.push(earlier as u32);
            continue;
        }
        let (register, mask) = match value {
            SystemValue::None if is_output && profile.stage == Stage::Pixel => {
                return refuse(codes::INVALID_SEMANTIC, "is no output of a pixel shader");
            }
            SystemValue::Depth | SystemValue::IsFrontFace if row.element.mask != 1 || index != 0 => {
                return refuse(codes::OUTPUT_NOT_SCALAR, "must be one scalar");
            }
            SystemValue::Target if index > 3 => {
                return refuse(codes::INVALID_SEMANTIC, "is past the last of four targets");
            }
            SystemValue::Depth => (None, 1),
            SystemValue::IsFrontFace => (Some(signature.len() as u32), 1),
            SystemValue::Target => (Some(index), 0xf),
            _ => (Some(signature.len() as u32), 0xf),
        };
        let interpolation = match value {
            SystemValue::Position => Interpolation::NoPerspective,
            SystemValue::IsFrontFace => Interpolation::Constant,
            _ if row.modifiers.contains(Modifiers::CENTROID) => Interpolation::Centroid,
            _ => Interpolation::Linear,
        };
        positions.push(signature.len() as u32);
        let ty = if value == SystemValue::IsFrontFace { ComponentType::Uint } else { row.element.ty };
        signature.push(Element {
            semantic,
            index,
            system_value: value,
            ty,
            register,
            mask,
            interpolation,
            ..row.element
        });
    }
    Ok(positions)
}
