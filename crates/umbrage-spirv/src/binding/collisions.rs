//! Refuses two resources that share a binding, unless the source means them to.

use smallvec::SmallVec;
use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{Dimension, Interface, RegisterClass, Resource, ResourceFlags, ResourceKind};

use super::Binding;
use crate::Options;

/// What a host puts in a binding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DescriptorType {
    Sampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    AccelerationStructure,
}

impl Options {
    pub(crate) fn descriptor_type(&self, resource: &Resource) -> DescriptorType {
        let is_view = resource.kind.class() == RegisterClass::UnorderedAccess;
        let is_buffer =
            resource.dimension == Dimension::Buffer || resource.kind == ResourceKind::TextureBuffer;
        match resource.kind {
            ResourceKind::Sampler => DescriptorType::Sampler,
            ResourceKind::ConstantBuffer => DescriptorType::UniformBuffer,
            ResourceKind::AccelerationStructure => DescriptorType::AccelerationStructure,
            _ if self.has_words(resource) => DescriptorType::StorageBuffer,
            ResourceKind::Texture if !is_buffer => DescriptorType::SampledImage,
            ResourceKind::RwTexture if !is_buffer => DescriptorType::StorageImage,
            ResourceKind::Texture | ResourceKind::TextureBuffer => DescriptorType::UniformTexelBuffer,
            ResourceKind::RwTexture => DescriptorType::StorageTexelBuffer,
            _ if !self.has_texels(resource) => DescriptorType::StorageBuffer,
            _ if is_view => DescriptorType::StorageTexelBuffer,
            _ => DescriptorType::UniformTexelBuffer,
        }
    }
}

/// A resource, or its counter, in a binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Occupant {
    set: u32,
    binding: u32,
    is_counter: bool,
    resource: usize,
}

pub(super) fn check(
    interface: &Interface,
    bindings: &[Binding],
    options: &Options,
) -> Result<(), Diagnostic> {
    let resources = &interface.resources;
    let mut pushed = resources.iter().filter(|resource| resource.vulkan.push_constant);
    // Each shader of a library may have its own.
    if let Some(pair) = pushed.next().zip(pushed.next()).filter(|_| interface.export.is_none()) {
        let message = format!(
            "`{}` and `{}` are both push constants, of which a shader has one block",
            pair.0.name, pair.1.name
        );
        return Err(collision(interface, pair.into(), message));
    }
    let mut occupants = SmallVec::<[Occupant; 16]>::new();
    for (resource, &Binding { set, binding, counter }) in bindings.iter().enumerate() {
        let own = Occupant { set, binding, is_counter: false, resource };
        occupants.extend((!resources[resource].vulkan.is_inline()).then_some(own));
        occupants.extend(counter.map(|binding| Occupant { binding, is_counter: true, ..own }));
    }
    occupants.sort_unstable();
    // Sharing is allowed within kinds of resource, so comparing neighbours finds a clash if there is one.
    for &[first, second] in
        occupants.array_windows().filter(|[a, b]| (a.set, a.binding) == (b.set, b.binding))
    {
        let pair = [first, second].map(|occupant| &resources[occupant.resource]);
        if first.is_counter == second.is_counter && is_aliased(pair, options) {
            continue;
        }
        let [a, b] = [(first, pair[0]), (second, pair[1])].map(|(occupant, resource)| {
            let part = if occupant.is_counter { "the counter of " } else { "" };
            match resource.name.as_str() {
                "" => format!("{part}{}{}", resource.kind.class(), resource.register),
                name => format!("{part}`{name}`"),
            }
        });
        let error = collision(
            interface,
            pair,
            format!("{a} and {b} both have binding {} of set {}", first.binding, first.set),
        );
        return Err(
            error.with_note("move one with `[[vk::binding]]`, or shift each class of registers apart")
        );
    }
    Ok(())
}

/// Whether one descriptor can serve two resources, and the source has asked for that.
fn is_aliased(pair @ [a, b]: [&Resource; 2], options: &Options) -> bool {
    use DescriptorType::{SampledImage, Sampler};
    let both = |test: fn(&Resource) -> bool| test(a) && test(b);
    match pair.map(|resource| options.descriptor_type(resource)) {
        _ if both(|it| it.flags.contains(ResourceFlags::HEAP)) => true,
        // The host binds a combined image sampler.
        [Sampler, SampledImage] | [SampledImage, Sampler] => true,
        // Arrays of different types are views of mutable descriptors.
        [first, second] if first != second && !both(|it| it.count != 1) => false,
        _ if a.vulkan.binding.is_some() || b.vulkan.binding.is_some() => {
            both(|it| it.vulkan.binding.is_some())
        }
        _ => a.kind.class() == b.kind.class() || both(|it| it.count == 0),
    }
}

fn collision(interface: &Interface, pair: [&Resource; 2], message: String) -> Diagnostic {
    let span = |resource: &Resource| {
        resource.declaration.map_or(Span::NONE, |(at, _)| interface.declarations[at as usize].span)
    };
    let mut spans = pair.map(span);
    spans.sort_by_key(|span| (*span != Span::NONE, span.start));
    let error = Diagnostic::error(codes::OVERLAPPING_REGISTERS, spans[1], message);
    if spans[0] == Span::NONE { error } else { error.with_label(spans[0], "the other") }
}
