//! Gives varyings their Vulkan locations under DXC's conventions, and refuses locations that collide under either.

use std::sync::Arc;

use umbrage_base::{Diagnostic, Stage, codes};
use umbrage_interface::{Conventions, Element, Interface, SystemValue, VulkanVarying, WhichSignature};

use super::Result;
use super::leaves::Leaf;
use super::packing::component_type;
use crate::layout::vectors;
use crate::{Module, Options};

/// A leaf that takes locations, and the position of each of its rows in its signature.
struct Located<'a> {
    leaf: &'a Leaf,
    elements: &'a [u32],
}

impl Located<'_> {
    fn first<'i>(&self, interface: &'i Interface) -> &'i Element {
        &interface.signature(self.leaf.signature.which())[self.elements[0] as usize]
    }
}

/// `leaves` are those that the signatures list, and `positions` says where each row of theirs is.
pub(super) fn assign<'a>(
    module: &Module,
    leaves: impl Iterator<Item = &'a Leaf> + Clone,
    positions: &'a [u32],
    interface: &mut Interface,
    options: &Options,
) -> Result {
    let stage = options.profile.stage;
    for is_input in [true, false] {
        let located = leaves.clone().filter(|leaf| leaf.signature.which().is_input(stage) == is_input);
        let mut located: Vec<_> = located
            .map(|leaf| Located {
                leaf,
                elements: &positions[leaf.first_row as usize..][..leaf.rows as usize],
            })
            .filter(|it| !interface.is_built_in(it.leaf.signature.which(), it.first(interface)))
            .collect();
        if interface.conventions == Conventions::Dxc {
            refuse_partly_explicit(module, &located)?;
            // A hull shader and its domain shader cannot agree on an order of declaration.
            let is_patch = stage == if is_input { Stage::Domain } else { Stage::Hull };
            if is_patch || options.vulkan.is_some_and(|vulkan| vulkan.alphabetical_locations) {
                located.sort_by_cached_key(|it| it.leaf.spelling(module));
            }
        }
        let mut next = 0;
        for it in &located {
            if interface.conventions == Conventions::Dxc || it.leaf.varying.blend_index.is_some() {
                let first = it.first(interface);
                let of_target = (first.system_value == SystemValue::Target).then_some(first.index);
                place(module, it, first.location.or(of_target).unwrap_or(next), interface);
                next += it.leaf.rows;
            }
        }
        refuse_collisions(module, &located, interface)?;
    }
    Ok(())
}

fn place(
    module: &Module,
    &Located { leaf, elements }: &Located<'_>,
    location: u32,
    interface: &mut Interface,
) {
    let arrays =
        std::iter::successors(module.types.array(leaf.ty), |&(element, _)| module.types.array(element));
    let ((rows, components), scalar) = (vectors(leaf.numeric), leaf.numeric.scalar);
    let varying = Arc::new(VulkanVarying {
        semantic: leaf.spelling(module),
        location,
        blend_index: leaf.varying.blend_index,
        ty: component_type(scalar),
        bits: 8 * scalar.bytes(),
        components: components as u8,
        lengths: arrays.map(|(_, length)| length).chain((rows > 1).then_some(rows)).collect(),
        is_matrix: rows > 1 && components > 1 && scalar.is_float(),
    });
    let signatures = [&mut interface.inputs, &mut interface.outputs, &mut interface.patch_constants];
    let signature = &mut *signatures[leaf.signature.which() as usize];
    for (location, &position) in (location..).zip(elements) {
        let element = &mut signature[position as usize];
        (element.location, element.varying) = (Some(location), Some(varying.clone()));
    }
}

fn described(module: &Module, leaf: &Leaf) -> String {
    format!("`{}` ({})", &module.names[leaf.name], leaf.spelling(module))
}

fn refuse_partly_explicit(module: &Module, located: &[Located<'_>]) -> Result {
    let find = |has: bool| located.iter().find(|it| it.leaf.varying.location.is_some() == has);
    let (Some(placed), Some(unplaced)) = (find(true), find(false)) else { return Ok(()) };
    let names = [unplaced, placed].map(|it| described(module, it.leaf));
    let message = format!("{} needs a `vk::location`, since {} has one", names[0], names[1]);
    let error = Diagnostic::error(codes::INVALID_SEMANTIC, unplaced.leaf.span, message);
    Err(error.with_label(placed.leaf.span, "this has one").into())
}

fn refuse_collisions(module: &Module, located: &[Located<'_>], interface: &Interface) -> Result {
    let mut rows = Vec::new();
    for &Located { leaf, elements } in located {
        let which: WhichSignature = leaf.signature.which();
        for element in elements.iter().map(|&position| &interface.signature(which)[position as usize]) {
            let source = leaf.varying.blend_index.unwrap_or(0);
            // Only those that Direct3D packs into one register may share a location.
            let mask = if element.location.is_some() { 0xf } else { element.mask };
            rows.extend(interface.location(which, element).map(|location| ((location, source), mask, leaf)));
        }
    }
    rows.sort_by_key(|row| row.0);
    let Some([(place, _, first), (.., second)]) =
        rows.array_windows().find(|[first, second]| first.0 == second.0 && first.1 & second.1 != 0)
    else {
        return Ok(());
    };
    let is_input = first.signature.which().is_input(interface.profile.stage);
    let code = if is_input { codes::DUPLICATE_INPUT } else { codes::DUPLICATE_OUTPUT };
    let names = [first, second].map(|leaf| described(module, leaf));
    let message = format!("{} and {} both have the location {}", names[0], names[1], place.0);
    let error = Diagnostic::error(code, second.span, message).with_label(first.span, "first used here");
    let is_implicit = [first, second].iter().any(|leaf| leaf.varying.location.is_none());
    let note = "a varying with no `vk::location` takes the location of its register";
    Err(if is_implicit { error.with_note(note) } else { error }.into())
}
