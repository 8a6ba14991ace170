//! The signatures of DXIL. They are in the order of the source, and the rows of an array or a matrix stay together.

use umbrage_base::{Diagnostic, Rule, Span, Stage, codes};
use umbrage_interface::{ComponentType, Element, Precision, ShaderFlags, SystemValue, WhichSignature};
use umbrage_vsir::Builtin;

use super::leaves::{Leaf, Leaves};
use super::packing::{check_factors, element, factor, same_semantic};
use super::semantics::{Meaning, SignatureKind};
use super::{EntryWrapper, Result, VaryingSource};
use crate::Options;

/// Fills in the entry's signatures, and makes its ports name their elements.
pub(super) fn pack(leaves: &Leaves, entry: &mut EntryWrapper, options: &Options, span: Span) -> Result {
    let (interface, stage) = (&mut *entry.interface, options.profile.stage);
    interface.flags.set(ShaderFlags::NATIVE_16_BITS, options.language.has(Rule::Native16BitTypes));
    let mut order: Vec<usize> = (0..leaves.len()).collect();
    order.sort_by_key(|&at| leaves[at].repeats.unwrap_or(at));
    let mut positions = vec![0; leaves.rows as usize];
    for which in WhichSignature::ALL {
        let mut elements = Vec::<(Element, u32, &Leaf)>::new();
        for leaf in order.iter().map(|&at| &leaves[at]).filter(|leaf| leaf.signature.which() == which) {
            let value = match leaf.meaning {
                Meaning::Element(value) => value,
                Meaning::Builtin(Builtin::PrimitiveId) if stage == Stage::Geometry => {
                    SystemValue::PrimitiveId
                }
                _ => continue,
            };
            let stream = if let SignatureKind::Stream(stream) = leaf.signature { stream } else { 0 };
            let is_output = !which.is_input(stage);
            if let Some(earlier) = same_semantic(&elements, leaf, stream, is_output)? {
                // A hull shader's two functions may both take the same input.
                if stage != Stage::Hull {
                    let message = format!("another input has the semantic `{}` too", leaf.semantic);
                    return Err(Diagnostic::error(codes::DUPLICATE_INPUT, leaf.span, message).into());
                }
                (0..leaf.rows).for_each(|row| {
                    positions[(leaf.first_row + row) as usize] = positions[(earlier + row) as usize]
                });
                continue;
            } else if value == SystemValue::Target && leaf.numeric.is_matrix() && leaf.rows > 1 {
                let message = "from model 6 on, a matrix cannot fill several render targets";
                return Err(Diagnostic::error(codes::INVALID_SEMANTIC, leaf.span, message).into());
            }
            let before = leaf.repeats.and(elements.last()).map_or(0, |(last, ..)| u32::from(last.row) + 1);
            for row in 0..leaf.rows {
                let value = factor(value, interface.state.domain, leaf.index + row);
                let plain = element(leaf, leaf.semantic.clone(), row, value, (None, 0), stream);
                let precision = match plain.ty {
                    _ if leaf.numeric.scalar.bytes() != 2 => plain.precision,
                    ComponentType::Float => Precision::Float16,
                    ComponentType::Int => Precision::Int16,
                    ComponentType::Uint => Precision::Uint16,
                };
                positions[(leaf.first_row + row) as usize] = elements.len() as u32;
                // Render targets cannot be indexed.
                let part =
                    if value == SystemValue::Target { 0 } else { (before + row).min(u8::MAX.into()) as u8 };
                let own = Element { row: part, precision, location: None, ..plain };
                elements.push((own, leaf.first_row + row, leaf));
            }
        }
        // A domain shader may leave the factors out.
        let needs_factors =
            stage == Stage::Hull || elements.iter().any(|it| it.0.system_value != SystemValue::None);
        if let Some(domain) =
            interface.state.domain.filter(|_| which == WhichSignature::PatchConstant && needs_factors)
        {
            check_factors(&elements, domain, span)?;
        }
        let (signature, spans): (_, Vec<_>) =
            elements.into_iter().map(|(element, _, leaf)| (element, leaf.span)).unzip();
        *interface.signature_mut(which) = signature;
        interface.pack_signature(which).map_err(|at| {
            let message = match interface.signature(which)[at].system_value {
                SystemValue::ClipDistance | SystemValue::CullDistance => {
                    "clip and cull distances must fit in two registers".into()
                }
                _ => format!("{} has only 32 registers for these varyings", options.profile),
            };
            Diagnostic::error(codes::TOO_MANY_VARYINGS, spans[at], message)
        })?;
    }
    for cell in &mut entry.cells {
        if let VaryingSource::Input(row) | VaryingSource::Output(row) | VaryingSource::PatchConstant(row) =
            &mut cell.source
        {
            *row = positions[*row as usize];
        }
    }
    Ok(())
}
