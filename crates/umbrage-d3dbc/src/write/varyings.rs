//! Which register each profile has for a semantic.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{Element, Interface, SystemValue};

use super::code::LineSource;
use crate::limits::Limits;
use crate::token::{DeclarationUsage, RegisterType};

#[derive(Clone, Copy)]
pub(super) struct OutputRegister {
    pub read: LineSource,
    /// Its register has just one component.
    pub is_scalar: bool,
}

/// A varying's register, and the usage and index of its `dcl` if it has one.
pub(super) type VaryingRegister = (RegisterType, u32, Option<(DeclarationUsage, u32)>);

/// `number` counts the registers that have no meaning.
pub(super) fn varying(
    element: &Element,
    is_output: bool,
    number: &mut u32,
    limits: &Limits,
) -> Option<VaryingRegister> {
    let (index, unstated) = (element.index, Some((DeclarationUsage::Position, 0)));
    let usage = DeclarationUsage::ALL
        .iter()
        .copied()
        .find(|usage| usage.name().eq_ignore_ascii_case(&element.semantic));
    Some(match (limits.version.is_pixel(), limits.version.major, is_output, element.system_value) {
        (.., SystemValue::Target) => (RegisterType::Target, index, None),
        (.., SystemValue::Depth) => (RegisterType::Depth, 0, None),
        (true, 3, _, SystemValue::Position) if element.used < 4 => (RegisterType::PixelPosition, 0, unstated),
        (true, 3, _, SystemValue::IsFrontFace) => (RegisterType::Face, 0, unstated),
        (true, 2, ..) => match usage? {
            DeclarationUsage::Colour if index < 2 => (RegisterType::Input, index, unstated),
            DeclarationUsage::TexCoord if index < 8 => (RegisterType::Texture, index, unstated),
            _ => return None,
        },
        (false, ..3, true, _) => match (usage?, index) {
            (DeclarationUsage::Position, 0) => (RegisterType::Position, 0, None),
            (DeclarationUsage::Fog, 0) => (RegisterType::Fog, 0, None),
            (DeclarationUsage::PointSize, 0) => (RegisterType::PointSize, 0, None),
            (DeclarationUsage::Colour, ..2) => (RegisterType::Colour, index, None),
            (DeclarationUsage::TexCoord, ..8) => (RegisterType::TexCoord, index, None),
            _ => return None,
        },
        (false, _, false, _) if (usage?, index) == (DeclarationUsage::PositionT, 0) => return None,
        (true, ..) if (usage?, index) == (DeclarationUsage::Position, 0) => return None,
        _ => (
            if is_output { RegisterType::Output } else { RegisterType::Input },
            std::mem::replace(number, *number + 1),
            Some((usage?, index)),
        ),
    })
}

/// Every varying is a texture coordinate, numbered as its register would be if the position had none.
pub(super) fn level_9_varying(
    element: &Element,
    is_output: bool,
    position: Option<&Element>,
    limits: &Limits,
) -> Option<VaryingRegister> {
    let register = element.register.unwrap_or(0);
    let index = register - u32::from(position.is_some_and(|position| position.register < element.register));
    Some(match (limits.version.is_pixel(), is_output, element.system_value) {
        (false, false, SystemValue::None) => {
            (RegisterType::Input, register, Some((DeclarationUsage::TexCoord, register)))
        }
        (false, true, SystemValue::None) => (RegisterType::TexCoord, index, None),
        (false, true, SystemValue::Position) => (RegisterType::Position, 0, None),
        (true, false, SystemValue::None) => {
            (RegisterType::Texture, index, Some((DeclarationUsage::Position, 0)))
        }
        (true, true, SystemValue::Target) => (RegisterType::Target, register, None),
        (true, true, SystemValue::Depth) => (RegisterType::Depth, 0, None),
        _ => return None,
    })
}

pub(super) fn check_outputs(
    interface: &Interface,
    outputs: &[OutputRegister],
    limits: &Limits,
) -> Result<(), Diagnostic> {
    let (value, name) = if limits.version.is_pixel() {
        (SystemValue::Target, "colour")
    } else {
        (SystemValue::Position, "position")
    };
    // A bit for the index of each, and whether some lacks a component.
    let (mut indices, mut count, mut is_partial, mut wide) = (0u64, 0, false, None);
    for (output, own) in interface.outputs.iter().zip(outputs) {
        if output.system_value == value && output.used != 0 {
            (indices, count) = (indices | 1 << output.index.min(63), count + 1);
            is_partial |= output.used != 0xf;
        }
        wide = wide.or((own.is_scalar & (output.used > 1)).then_some(output));
    }
    let (code, message) = if is_partial {
        (codes::OUTPUT_NOT_FULL, format!("each {name} that is output must have all four components written"))
    } else if indices & 1 == 0 || indices.ilog2() >= count {
        (codes::MISSING_OUTPUT, format!("the shader must output {name} 0, and leave no gap before any other"))
    } else if let Some(output) = wide {
        (codes::OUTPUT_NOT_SCALAR, format!("`{}` must be one scalar", output.semantic))
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(code, Span::NONE, message))
}
