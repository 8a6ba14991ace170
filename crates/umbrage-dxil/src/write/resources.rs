//! The records of resources in the metadata, and the properties that annotate their handles.

use rustc_hash::FxHashMap;
use umbrage_interface::{
    BaseType, Buffer, Dimension, Interface, RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType,
};

use super::annotations::{Annotations, component_type};
use crate::bitcode::{LlvmScalar, LlvmTypeId, LlvmValueId, MetadataId, ModuleBuilder, TypeShape};
use crate::describe::resources::{
    ACCELERATION_STRUCTURE, CONSTANT_BUFFER, DIMENSIONS, FEEDBACK, FEEDBACK_ARRAY, RAW, SAMPLER, STRUCTURED,
    TEXTURE_BUFFER,
};

/// In the order of the metadata's lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DxilClass {
    ShaderResource,
    UnorderedAccess,
    ConstantBuffer,
    Sampler,
}

#[derive(Clone, Copy)]
pub(super) struct ResourceRecord<'a> {
    pub resource: &'a Resource,
    pub contents: Option<&'a Buffer>,
    pub class: DxilClass,
    /// Its place in the list of its class. A descriptor heap is in no list.
    pub id: u32,
    pub has_64_bit_atomics: bool,
    /// In a library, what the code loads its handle from, and the type of one element of that.
    pub global: Option<(LlvmValueId, LlvmTypeId)>,
}

/// The numbers in a texel, as the source counts them.
pub(super) fn texel_components(resource: &Resource) -> u32 {
    let words =
        if resource.texel == TexelType::Double { 2 } else { resource.texel_scalar.bytes().div_ceil(4) };
    (u32::from(resource.channels) / words).max(1)
}

impl ResourceRecord<'_> {
    /// Its space, and its first and last register. A library leaves to the linker what the source does not choose.
    pub(super) fn range(self) -> [u32; 3] {
        let &Resource { space, register, count, .. } = self.resource;
        let [space, first] = [(space, ResourceFlags::UNBOUND_SPACE), (register, ResourceFlags::UNBOUND)]
            .map(|(number, flag)| if self.has(flag) { u32::MAX } else { number });
        [space, first, count.checked_sub(1).map_or(u32::MAX, |more| first.wrapping_add(more))]
    }

    pub(super) fn kind(self) -> u32 {
        match self.resource.kind {
            ResourceKind::ConstantBuffer => CONSTANT_BUFFER,
            ResourceKind::TextureBuffer => TEXTURE_BUFFER,
            ResourceKind::Sampler => SAMPLER,
            ResourceKind::AccelerationStructure => ACCELERATION_STRUCTURE,
            ResourceKind::Raw | ResourceKind::RwRaw => RAW,
            ResourceKind::Feedback if self.resource.dimension.is_array() => FEEDBACK_ARRAY,
            ResourceKind::Feedback => FEEDBACK,
            kind if kind.is_structured() => STRUCTURED,
            _ => {
                DIMENSIONS.iter().position(|&it| it == self.resource.dimension).map_or(0, |at| at as u32 + 1)
            }
        }
    }

    /// The scalar that texels are read as. Numbers of 64 bits are pairs of words.
    pub(super) fn texel_scalar(self) -> BaseType {
        match (self.resource.texel, self.resource.texel_scalar) {
            _ if self.resource.kind == ResourceKind::AccelerationStructure => BaseType::Int,
            (_, scalar) if scalar.bytes() < 8 && !matches!(scalar, BaseType::Void | BaseType::Bool) => scalar,
            (TexelType::Int, BaseType::Void) => BaseType::Int,
            (TexelType::Float | TexelType::Unorm | TexelType::Snorm, _) => BaseType::Float,
            _ => BaseType::Uint,
        }
    }

    fn texel_component(self) -> u32 {
        const HALF: u32 = 8;
        let plain = component_type(self.texel_scalar());
        match self.resource.texel {
            TexelType::Snorm => 11 + 2 * (plain - HALF),
            TexelType::Unorm => 12 + 2 * (plain - HALF),
            _ => plain,
        }
    }

    /// The bytes of a constant or a texture buffer, with no padding after its last variable.
    pub(super) fn size(self) -> u32 {
        let ends =
            self.contents.iter().flat_map(|it| &it.variables).map(|it| it.offset.saturating_add(it.size));
        ends.max().unwrap_or(self.resource.stride)
    }

    pub(super) fn has(self, flag: ResourceFlags) -> bool {
        self.resource.flags.contains(flag)
    }

    pub(super) fn properties(self) -> [u32; 2] {
        let (resource, kind) = (self.resource, self.kind());
        let bits = [
            self.class == DxilClass::UnorderedAccess,
            self.has(ResourceFlags::RASTERISER_ORDERED),
            self.has(ResourceFlags::GLOBALLY_COHERENT),
            self.has(ResourceFlags::COMPARISON) || resource.kind.has_counter(),
        ];
        let detail = match kind {
            STRUCTURED => resource.stride,
            CONSTANT_BUFFER | TEXTURE_BUFFER => self.size(),
            RAW | SAMPLER | ACCELERATION_STRUCTURE => 0,
            FEEDBACK | FEEDBACK_ARRAY => self.has(ResourceFlags::MIP_REGIONS).into(),
            _ => self.texel_component() | texel_components(resource) << 8 | resource.samples << 16,
        };
        [(12..).zip(bits).fold(kind, |word, (bit, is_set)| word | u32::from(is_set) << bit), detail]
    }

    /// The type of its variable, given that of one element.
    pub(super) fn whole_type(self, module: &mut ModuleBuilder, element: LlvmTypeId) -> LlvmTypeId {
        if self.resource.count == 1 {
            element
        } else {
            module.ty(TypeShape::Array(self.resource.count, element))
        }
    }

    fn node(self, module: &mut ModuleBuilder, annotations: &mut Annotations) -> MetadataId {
        let (resource, [space, register, _]) = (self.resource, self.range());
        let element = annotations.type_of_resource(module, self);
        let ty = self.whole_type(module, element);
        let variable = match self.global.filter(|_| !annotations.is_wanted) {
            Some((global, _)) => module.cast_address(global, ty),
            None => {
                let pointer = module.ty(TypeShape::Pointer(ty, 0));
                module.undefined(pointer)
            }
        };
        let variable = module.value_node(variable);
        let name = if annotations.is_wanted || self.global.is_some() { &resource.name[..] } else { "" };
        let mut fields = smallvec::SmallVec::<[_; 11]>::from_slice(&[
            module.int_node(self.id),
            variable,
            module.text_node(name),
        ]);
        let count = if resource.count == 0 { u32::MAX } else { resource.count };
        let first = match self.class {
            DxilClass::ConstantBuffer => self.size(),
            DxilClass::Sampler => self.has(ResourceFlags::COMPARISON).into(),
            _ => self.kind(),
        };
        fields.extend([space, register, count, first].map(|word| module.int_node(word)));
        match self.class {
            DxilClass::ShaderResource => fields.push(module.int_node(resource.samples)),
            DxilClass::UnorderedAccess => {
                let [coherent, ordered] =
                    [ResourceFlags::GLOBALLY_COHERENT, ResourceFlags::RASTERISER_ORDERED]
                        .map(|it| self.has(it));
                fields.extend(
                    [coherent, resource.kind.has_counter(), ordered]
                        .map(|it| module.number_node(LlvmScalar::I1, it.into())),
                );
            }
            _ => {}
        }
        let mut tags = smallvec::SmallVec::<[u32; 4]>::new();
        match self.kind() {
            STRUCTURED => tags.extend([1, resource.stride]),
            RAW | CONSTANT_BUFFER | SAMPLER => {}
            FEEDBACK | FEEDBACK_ARRAY => tags.extend([2, self.has(ResourceFlags::MIP_REGIONS).into()]),
            _ => tags.extend([0, self.texel_component()]),
        }
        if self.has_64_bit_atomics {
            tags.extend([3, 1]);
        }
        fields.push(if tags.is_empty() { MetadataId::NULL } else { module.ints_node(&tags) });
        module.list_node(&fields)
    }
}

pub(super) struct ResourceTable<'a> {
    /// For each of the interface's resources.
    pub records: Vec<ResourceRecord<'a>>,
}

impl<'a> ResourceTable<'a> {
    pub(super) fn of(interface: &'a Interface) -> Self {
        // FXC's reflection decorates the names of some buffers.
        let plain = |name: &'a str| name.trim_start_matches("$$").trim_end_matches("[0]");
        let buffers: FxHashMap<_, _> =
            interface.buffers.iter().map(|buffer| (plain(&buffer.name), buffer)).collect();
        let mut counts = [0; 4];
        let record = |resource: &'a Resource| {
            let class = match resource.kind.class() {
                RegisterClass::ShaderResource => DxilClass::ShaderResource,
                RegisterClass::UnorderedAccess => DxilClass::UnorderedAccess,
                RegisterClass::ConstantBuffer => DxilClass::ConstantBuffer,
                RegisterClass::Sampler => DxilClass::Sampler,
            };
            let (id, is_bound) = (counts[class as usize], !resource.flags.contains(ResourceFlags::HEAP));
            counts[class as usize] += u32::from(is_bound);
            let has_contents = resource.kind.is_structured()
                || resource.dimension == Dimension::None && class != DxilClass::Sampler;
            let contents = buffers.get(plain(&resource.name)).copied().filter(|_| is_bound && has_contents);
            ResourceRecord { resource, contents, class, id, has_64_bit_atomics: false, global: None }
        };
        Self { records: interface.resources.iter().map(record).collect() }
    }

    /// Those of one class that have registers.
    fn of_class(&self, class: DxilClass) -> impl Iterator<Item = ResourceRecord<'a>> {
        self.records.iter().copied().filter(move |it| it.class == class && !it.has(ResourceFlags::HEAP))
    }

    /// Those with registers, in the order of `PSV0` and `RDAT`, each with its index in the interface.
    pub(super) fn in_chunk_order(&self) -> impl Iterator<Item = (usize, ResourceRecord<'a>)> {
        use DxilClass::*;
        let bound = self.records.iter().copied().enumerate().filter(|(_, it)| !it.has(ResourceFlags::HEAP));
        [ConstantBuffer, Sampler, ShaderResource, UnorderedAccess]
            .into_iter()
            .flat_map(move |class| bound.clone().filter(move |(_, it)| it.class == class))
    }

    /// The four lists, or null if all are empty.
    pub(super) fn node(&self, module: &mut ModuleBuilder, annotations: &mut Annotations) -> MetadataId {
        use DxilClass::*;
        let mut lists = [MetadataId::NULL; 4];
        // A struct that is in both kinds of buffer is annotated with the offsets of a constant buffer.
        for class in [ConstantBuffer, ShaderResource, UnorderedAccess, Sampler] {
            let records: Vec<_> =
                self.of_class(class).map(|record| record.node(module, annotations)).collect();
            if !records.is_empty() {
                lists[class as usize] = module.list_node(&records);
            }
        }
        if lists == [MetadataId::NULL; 4] { MetadataId::NULL } else { module.list_node(&lists) }
    }
}
