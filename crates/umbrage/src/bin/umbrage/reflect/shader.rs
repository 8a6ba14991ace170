//! A shader's interface as JSON.

use serde_json::{Map, Value, json};
use umbrage::interface::{Buffer, Element, Resource, Slot, SpecialisationConstant, StageState, Type};
use umbrage::{Binding, Reflection, Statistics};

use super::library;

pub(super) fn list<T>(items: impl IntoIterator<Item = T>, convert: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(convert).collect()
}

/// Where a Vulkan host puts a resource.
pub(super) enum VulkanPlace {
    Descriptor(Binding),
    PushConstants,
    ShaderRecord,
}

impl VulkanPlace {
    pub(super) fn of(resource: &Resource, binding: Binding) -> Self {
        match resource.vulkan.is_inline() {
            false => Self::Descriptor(binding),
            true if resource.vulkan.push_constant => Self::PushConstants,
            true => Self::ShaderRecord,
        }
    }
}

pub(super) fn shader(reflection: &Reflection) -> Value {
    shader_placed_by(reflection, &|index, resource| Some(VulkanPlace::of(resource, reflection.vulkan[index])))
}

/// `place` gives `None` for a resource that no module has.
pub(super) fn shader_placed_by(
    Reflection { interface, statistics, .. }: &Reflection,
    place: &dyn Fn(usize, &Resource) -> Option<VulkanPlace>,
) -> Value {
    let constant =
        |it: &SpecialisationConstant| json!({ "name": it.name, "id": it.id, "type": it.ty.name() });
    let counts = |statistics: Statistics| -> Map<_, _> {
        Statistics::NAMES
            .into_iter()
            .zip(statistics.words())
            .map(|(name, count)| (name.into(), count.into()))
            .collect()
    };
    let mut shader = json!({
        "profile": interface.profile.to_string(),
        "buffers": list(&interface.buffers, buffer),
        "resources": list(interface.resources.iter().enumerate(), |(index, it)| resource(it, place(index, it))),
        "specialisation_constants": list(&interface.specialisation_constants, constant),
        "inputs": list(&interface.inputs, element),
        "outputs": list(&interface.outputs, element),
        "patch_constants": list(&interface.patch_constants, element),
        "state": state(&interface.state),
        "statistics": statistics.map(counts),
    });
    for (name, items) in [
        ("slots", list(&interface.slots, |it| slot(it, &interface.resources))),
        ("records", list(&interface.records, library::record)),
        ("exports", list(&interface.exports, library::export)),
        ("subobjects", list(&interface.subobjects, library::subobject)),
    ] {
        if items != json!([]) {
            shader[name] = items;
        }
    }
    shader
}

fn slot(slot: &Slot, resources: &[Resource]) -> Value {
    let name = |index: u32| &resources[index as usize].name;
    json!({
        "name": slot.name,
        "resource": name(slot.resource),
        "sampler": slot.sampler.map(name),
        "is_counter": slot.is_counter,
        "kind": slot.kind.name(),
        "group": slot.group,
        "binding": slot.number,
    })
}

fn buffer(buffer: &Buffer) -> Value {
    let words = |bytes: &[u8]| list(bytes.as_chunks().0, |word| u32::from_le_bytes(*word).into());
    let variables = list(&buffer.variables, |variable| {
        json!({
            "name": variable.name,
            "offset": variable.offset,
            "size": variable.size,
            "used": variable.used,
            "type": ty(&variable.ty),
            "default": variable.default.as_deref().map(words),
        })
    });
    json!({ "name": buffer.name, "kind": buffer.kind.name(), "size": buffer.size, "variables": variables })
}

fn ty(own: &Type) -> Value {
    json!({
        "name": own.name,
        "class": own.class.name(),
        "base": own.base.name(),
        "rows": own.rows,
        "columns": own.columns,
        "elements": own.elements,
        "members": list(&own.members, |member| json!({ "name": member.name, "offset": member.offset, "type": ty(&member.ty) })),
    })
}

fn resource(resource: &Resource, place: Option<VulkanPlace>) -> Value {
    let vulkan = place.map(|place| match place {
        VulkanPlace::Descriptor(Binding { set, binding, counter }) => {
            json!({ "set": set, "binding": binding, "counter_binding": counter })
        }
        VulkanPlace::PushConstants => json!({ "push_constant": true }),
        VulkanPlace::ShaderRecord => json!({ "shader_record": true }),
    });
    json!({
        "name": resource.name,
        "kind": resource.kind.name(),
        "class": resource.kind.class().name(),
        "register": resource.register,
        "space": resource.space,
        "count": resource.count,
        "dimension": resource.dimension.name(),
        "texel": resource.texel.name(),
        "channels": resource.channels,
        "samples": resource.samples,
        "stride": resource.stride,
        "flags": list(resource.flags.iter_names(), |(name, _)| name.to_ascii_lowercase().into()),
        "vulkan": vulkan,
    })
}

pub(super) fn element(element: &Element) -> Value {
    json!({
        "semantic": element.semantic,
        "index": element.index,
        "system_value": element.system_value.name(),
        "type": element.ty.name(),
        "precision": element.precision.name(),
        "register": element.register,
        "mask": element.mask,
        "used": element.used,
        "stream": element.stream,
        "location": element.location,
    })
}

/// Only what the stage has.
pub(super) fn state(state: &StageState) -> Value {
    let count = |count: u32| (count != 0).then_some(count);
    let topologies = state.topologies.map(|topology| topology.map(|topology| topology.name()));
    let mut state = json!({
        "thread_group": (state.thread_group != [0; 3]).then_some(state.thread_group),
        "input_vertices": count(state.input_vertices),
        "output_vertices": count(state.output_vertices),
        "input_primitive": state.input_primitive.map(|primitive| primitive.name()),
        "topologies": topologies.iter().any(Option::is_some).then_some(topologies),
        "instances": state.instances,
        "domain": state.domain.map(|domain| domain.name()),
        "partitioning": state.partitioning.map(|partitioning| partitioning.name()),
        "tessellator_output": state.tessellator_output.map(|output| output.name()),
        "max_tessellation_factor": state.max_tessellation_factor,
        "output_primitives": count(state.output_primitives),
        "mesh_topology": state.mesh_topology.map(|topology| topology.name()),
        "wave_size": state.wave_size,
        "wave_size_range": state.wave_size_range,
    });
    state.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    state
}
