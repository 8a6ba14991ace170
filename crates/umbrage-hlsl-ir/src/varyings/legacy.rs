//! The varyings of models 1 to 3: a whole register for each row, matched between stages by its semantic.

use umbrage_base::{Diagnostic, Profile, Stage};
use umbrage_interface::{Element, Interpolation, SystemValue};

use super::leaves::{Leaf, Leaves};
use super::packing::element;
use super::semantics::Signature;
use super::{Entry, Result, Source};
use crate::{Modifiers, Options};

/// A row's semantic as Direct3D 9 spells it, what its index starts from, and what it means.
fn interpret(leaf: &Leaf, row: u32, profile: Profile) -> (String, u32, SystemValue) {
    let (name, index) = (leaf.semantic.to_ascii_uppercase(), leaf.index.saturating_add(row));
    let (is_pixel, is_output) = (profile.stage == Stage::Pixel, leaf.signature == Signature::Output);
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

/// Fills in the entry's signatures, and makes its ports name their elements. Which semantics a profile has registers
/// for is the back end's to say, since it matters only for those that are used.
#[inline(never)]
pub(super) fn pack(leaves: &Leaves, entry: &mut Entry, options: &Options) -> Result {
    let (interface, mut positions) = (&mut entry.interface, Vec::with_capacity(leaves.rows as usize));
    let profile = interface.profile;
    (interface.inputs, interface.outputs) = (Vec::with_capacity(16), Vec::with_capacity(16));
    for (leaf, row) in leaves.iter().flat_map(|leaf| (0..leaf.rows).map(move |row| (leaf, row))) {
        let is_output = leaf.signature == Signature::Output;
        let signature = if is_output { &mut interface.outputs } else { &mut interface.inputs };
        let (semantic, index, value) = interpret(leaf, row, profile);
        let refuse = |code, fault: &str| {
            Err(Diagnostic::error(code, leaf.span, format!("the semantic {semantic}{index} {fault}")).into())
        };
        if let Some(earlier) =
            signature.iter().position(|other| other.index == index && other.semantic == semantic)
        {
            if is_output {
                return refuse(4500, "is used twice");
            }
            positions.push(earlier as u32);
            continue;
        }
        let (register, mask) = match value {
            SystemValue::None if is_output && profile.stage == Stage::Pixel => {
                return refuse(4502, "is no output of a pixel shader");
            }
            SystemValue::Depth | SystemValue::IsFrontFace if leaf.width() != 1 || index != 0 => {
                return refuse(4528, "must be one scalar");
            }
            SystemValue::Target if index > 3 => return refuse(4502, "is past the last of four targets"),
            SystemValue::Depth => (None, 1),
            SystemValue::IsFrontFace => (Some(signature.len() as u32), 1),
            SystemValue::Target => (Some(index), 0xf),
            _ => (Some(signature.len() as u32), 0xf),
        };
        let interpolation = match value {
            SystemValue::Position => Interpolation::NoPerspective,
            SystemValue::IsFrontFace => Interpolation::Constant,
            _ if leaf.varying.modifiers.contains(Modifiers::CENTROID) => Interpolation::Centroid,
            _ => Interpolation::Linear,
        };
        positions.push(signature.len() as u32);
        signature.push(Element {
            index,
            register,
            mask,
            interpolation,
            precision: leaf.numeric.scalar.computed_as(&options.capabilities).precision(),
            ..element(leaf, semantic, row, value, (None, 0), 0)
        });
    }
    for cell in &mut entry.cells {
        if let Source::Input(row) | Source::Output(row) = &mut cell.source {
            *row = positions[*row as usize];
        }
    }
    Ok(())
}
