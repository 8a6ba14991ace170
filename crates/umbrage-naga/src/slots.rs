//! Where each resource is bound.

use naga::{AddressSpace, ImageClass, ResourceBinding, TypeInner};
use umbrage_interface::{Interface, RegisterClass, Slot, SlotKind};

use crate::lowering::{Globals, Origin};
use crate::{Language, Options};

/// The buffer in which Metal's host gives the size of each storage buffer.
pub(crate) const SIZES_SLOT: u32 = 30;

/// Outside WGSL a binding is only a key, so it is the global's `position`.
pub(crate) fn name_and_binding(
    origin: Origin,
    interface: &Interface,
    options: &Options,
    position: usize,
) -> (String, Option<ResourceBinding>) {
    let name = |index: u32| match &interface.resources[index as usize] {
        resource if resource.name.is_empty() => format!("{}{}", resource.kind.class(), resource.register),
        resource => resource.name.clone(),
    };
    let (index, name) = match origin {
        Origin::Resource(index) => (index, name(index)),
        Origin::Pair { texture, sampler } => (texture, format!("{}_{}", name(texture), name(sampler))),
        Origin::Counter(index) => (index, name(index) + "_counter"),
        Origin::Shared(_) => return ("group_shared".into(), None),
        Origin::Variable(_) => return ("indexed".into(), None),
        Origin::OpaqueZero => return ("opaque_zero".into(), None),
    };
    let place = options.placements[index as usize];
    let binding = place.counter.filter(|_| origin == Origin::Counter(index)).unwrap_or(place.binding);
    let (group, binding) =
        if options.language == Language::Wgsl { (place.group, binding) } else { (0, position as u32) };
    (name, Some(ResourceBinding { group, binding }))
}

pub(crate) fn resource_of(origin: Origin) -> Option<u32> {
    if let Origin::Resource(index) | Origin::Counter(index) | Origin::Pair { texture: index, .. } = origin {
        Some(index)
    } else {
        None
    }
}

/// One for each global that has a resource, in their order.
pub(crate) fn assign(
    module: &naga::Module,
    globals: &Globals,
    interface: &Interface,
    options: &Options,
) -> Vec<Slot> {
    let slot = |&(origin, global): &(Origin, _)| {
        let variable: &naga::GlobalVariable = &module.global_variables[global];
        let kind = match (variable.space, &module.types[variable.ty].inner) {
            (AddressSpace::Uniform, _) => SlotKind::UniformBuffer,
            (AddressSpace::Storage { .. }, _) => SlotKind::StorageBuffer,
            (_, TypeInner::Sampler { .. }) => SlotKind::Sampler,
            (_, TypeInner::Image { class: ImageClass::Storage { .. }, .. }) => SlotKind::StorageTexture,
            (_, TypeInner::Image { class: ImageClass::Depth { .. }, .. }) => SlotKind::DepthTexture,
            _ => SlotKind::Texture,
        };
        let (ResourceBinding { group, binding }, is_counter) =
            (variable.binding?, matches!(origin, Origin::Counter(_)));
        let sampler = if let Origin::Pair { sampler, .. } = origin { Some(sampler) } else { None };
        Some(Slot {
            name: variable.name.clone()?,
            resource: resource_of(origin)?,
            sampler,
            is_counter,
            kind,
            group,
            number: binding,
        })
    };
    let mut slots: Vec<_> = globals.iter().filter_map(slot).collect();
    if options.language != Language::Wgsl {
        renumber(&mut slots, interface, options);
    }
    slots
}

/// Each takes the number that it wants in its table. Those that want one that is taken then get the next that is free.
fn renumber(slots: &mut [Slot], interface: &Interface, options: &Options) {
    let table = |slot: &Slot| match (slot.kind, options.language) {
        (SlotKind::StorageBuffer, Language::Msl) => SlotKind::UniformBuffer,
        (SlotKind::DepthTexture, _) | (SlotKind::StorageTexture, Language::Msl) => SlotKind::Texture,
        (kind, _) => kind,
    };
    let mut order = Vec::from_iter(slots.iter_mut());
    order.sort_by_key(|slot| {
        let resource = &interface.resources[slot.resource as usize];
        let class = resource.kind.class();
        (
            slot.is_counter,
            class != RegisterClass::ConstantBuffer,
            class != RegisterClass::UnorderedAccess,
            resource.space,
            resource.register,
            slot.sampler,
        )
    });
    let (mut taken, mut moved) = (std::collections::BTreeSet::new(), Vec::new());
    for slot in order {
        slot.number = options.placements[slot.resource as usize].slot;
        if !taken.insert((table(slot), slot.number)) {
            moved.push(slot);
        }
    }
    for slot in moved {
        slot.number =
            (slot.number..u32::MAX).find(|&number| taken.insert((table(slot), number))).unwrap_or(u32::MAX);
    }
}
