//! Declares resources and shared memory.

use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};
use umbrage_interface::{RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType};
use umbrage_vsir::{Program, SharedMemory};

use crate::binding::DescriptorType;
use crate::blocks::BlockTypes;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::placed::Described;
use crate::usage::{MemoryUse, memory_count};
use crate::{Binding, Environment, PlacedDescriptors};

/// Of the largest constant buffer that Direct3D binds.
const MOST_ROWS: u32 = 4096;

pub(crate) struct DeclaredResources {
    pub bindings: Vec<Binding>,
    /// For each resource, then each shared memory, and then each record.
    pub declared: SmallVec<[Option<ResourceVariable>; 8]>,
    /// The operands of each image type, which must stand once.
    pub images: SmallVec<[([u32; 7], Id); 4]>,
    parts: SmallVec<[((usize, SecondVariable), ResourceVariable); 1]>,
    pub types: BlockTypes,
    /// The type of each buffer of raw words, with its name.
    blocks: SmallVec<[((BufferShape, &'static str), Id); 4]>,
    /// The buffer that has the render target's samples.
    pub sample_count: Id,
    counter_type: Id,
}

impl DeclaredResources {
    pub(crate) fn new(program: &Program, bindings: Vec<Binding>) -> Self {
        let declared = SmallVec::from_elem(None, memory_count(program));
        Self {
            bindings,
            declared,
            images: SmallVec::new(),
            parts: SmallVec::new(),
            types: BlockTypes::default(),
            blocks: SmallVec::new(),
            sample_count: 0,
            counter_type: 0,
        }
    }

    /// Forgets all that only one entry point of a library has.
    pub(crate) fn start_program(&mut self, program: &Program) {
        let resources = program.interface.resources.len();
        self.declared.truncate(resources);
        self.declared.resize(memory_count(program), None);
        self.sample_count = 0;
    }
}

/// A second variable of a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SecondVariable {
    Counter,
    /// A buffer that is declared with its type, as raw words.
    Words,
    /// The same buffer, as an array of shorts or longs.
    Flat(SpirvScalar),
}

/// A buffer as an array of elements, each an array of rows, each a vector of words. An array of one row is left
/// out, so a raw buffer is an array of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BufferShape {
    /// 0 for as many as are bound.
    pub elements: u32,
    pub rows: u32,
    pub row_words: u32,
    word: SpirvScalar,
}

impl BufferShape {
    pub(crate) const WORDS: Self = Self { elements: 0, rows: 1, row_words: 1, word: SpirvScalar::Uint };

    /// Rows are vectors where each access is known to name its lanes, so that one instruction moves several words.
    fn structured(stride: u32, widths: &[u32], usage: MemoryUse) -> Self {
        let words = stride.div_ceil(4).max(1);
        let fits = |width: &u32| words.is_multiple_of(*width) && !usage.dynamic_offsets && !usage.atomics;
        let row_words = widths.iter().copied().find(fits).unwrap_or(1);
        Self { rows: words / row_words, row_words, ..Self::WORDS }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ResourceVariable {
    pub variable: Id,
    pub class: StorageClass,
    /// Of one image, sampler or buffer.
    pub ty: Id,
    /// Of its texels or words.
    pub number: SpirvScalar,
    pub layout: BufferShape,
    /// Whether it is declared with its type, and not as raw words.
    pub is_typed: bool,
    /// Its place in a binding's array, if that is not its own array alone.
    pub range: Option<PlacedDescriptors>,
}

impl SpirvEmitter<'_> {
    pub(crate) fn check_heap_set(&mut self) {
        let placed = self.program.interface.resources.iter().zip(&self.resources.bindings);
        let is_heap = |(resource, _): &(&Resource, _)| resource.flags.contains(ResourceFlags::HEAP);
        if let Some((_, &Binding { set, .. })) = placed.clone().find(is_heap)
            && self.follows_direct3d()
            && placed.clone().any(|other| !is_heap(&other) && other.1.set == set)
        {
            self.refuse(format_args!(
                "both registers and a descriptor heap in set {set}; choose another for the heap"
            ));
        }
    }

    pub(crate) fn declare_shared(&mut self, index: usize, shared: SharedMemory) -> ResourceVariable {
        let layout = match self.usage.memory[index] {
            MemoryUse { longs: true, .. } => BufferShape { word: SpirvScalar::Long, ..BufferShape::WORDS },
            MemoryUse { shorts: true, .. } => {
                self.module.capability(spirv::Capability::Int16);
                BufferShape { word: SpirvScalar::Short, ..BufferShape::WORDS }
            }
            usage => BufferShape::structured(shared.stride, &[4, 3, 2], usage),
        };
        let layout = BufferShape {
            elements: shared
                .size
                .div_ceil(layout.rows.saturating_mul(layout.row_words * layout.word.bytes()))
                .max(1),
            ..layout
        };
        let mut ty = self.module.ty(layout.word, layout.row_words as usize);
        if layout.rows > 1 {
            ty = self.module.array(ty, layout.rows);
        }
        let (ty, class) = (self.module.array(ty, layout.elements), StorageClass::Workgroup);
        let variable = self.module.variable(class, ty);
        *self.resources.declared[index].insert(ResourceVariable {
            variable,
            class,
            ty,
            number: layout.word,
            layout,
            is_typed: false,
            range: None,
        })
    }

    pub(crate) fn declare_part(
        &mut self,
        index: usize,
        resource: &Resource,
        part: SecondVariable,
    ) -> ResourceVariable {
        if let Some(&(_, declared)) = self.resources.parts.iter().find(|known| known.0 == (index, part)) {
            return declared;
        }
        let declared = match part {
            SecondVariable::Counter => self.declare_counter(index, resource),
            SecondVariable::Words => self.declare_view(index, resource, self.shape_of_words(index, resource)),
            SecondVariable::Flat(word) => {
                self.declare_view(index, resource, BufferShape { word, ..BufferShape::WORDS })
            }
        };
        self.resources.parts.push(((index, part), declared));
        declared
    }

    /// A second variable for the same buffer.
    fn declare_view(&mut self, index: usize, resource: &Resource, layout: BufferShape) -> ResourceVariable {
        if self.options.has_texels(resource) {
            self.refuse(format_args!(
                "16-bit or 64-bit access to {}{}, which is bound as a texel buffer",
                resource.kind.class(),
                resource.register
            ));
        } else if resource.vulkan.is_inline() {
            self.refuse(format_args!("this access to `{}`, which has no descriptor", resource.name));
        }
        let class = self.class_of_buffer(resource);
        let (ty, range) =
            (self.block(layout, class, resource), self.descriptors(resource, Described::Resource));
        let (variable, range) = self.bind(resource, (class, ty), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}.words", resource.name));
        let is_first_view = self
            .resources
            .parts
            .iter()
            .all(|((of, part), _)| *of != index || *part == SecondVariable::Counter);
        let typed = self.resources.declared[index].filter(|first| first.is_typed);
        let is_written = resource.kind.class() == RegisterClass::UnorderedAccess;
        if let Some(first) =
            typed.filter(|_| is_written && is_first_view && !self.usage.memory[index].may_alias)
        {
            self.module.decorate(first.variable, Decoration::Aliased, None);
        }
        self.decorate_access(variable, class, index, resource, true);
        ResourceVariable { variable, class, ty, number: layout.word, layout, is_typed: false, range }
    }

    fn class_of_buffer(&self, resource: &Resource) -> StorageClass {
        match resource.kind {
            _ if resource.vulkan.push_constant => StorageClass::PushConstant,
            _ if resource.vulkan.shader_record => StorageClass::ShaderRecordBufferKHR,
            ResourceKind::ConstantBuffer => StorageClass::Uniform,
            _ => self.storage_class(),
        }
    }

    /// How a buffer is declared as raw words.
    fn shape_of_words(&self, index: usize, resource: &Resource) -> BufferShape {
        let usage = self.usage.memory[index];
        match resource.kind {
            _ if resource.vulkan.is_inline() => {
                BufferShape { elements: resource.stride.div_ceil(4).max(1), ..BufferShape::WORDS }
            }
            ResourceKind::ConstantBuffer => {
                // Direct3D lets an index run on to the end of what is bound. OpenGL would refuse so large a block.
                let runs_on = usage.dynamic_rows
                    && self.follows_direct3d()
                    && resource.constant_registers.is_none()
                    && self.module.environment != Environment::OpenGl4_5;
                let elements = resource.stride.div_ceil(16).max(if runs_on { MOST_ROWS } else { 1 });
                BufferShape { elements, rows: 1, row_words: 4, word: SpirvScalar::Float }
            }
            kind if kind.is_structured() => BufferShape::structured(resource.stride, &[4, 2], usage),
            _ => BufferShape::WORDS,
        }
    }

    /// Whether a texture's descriptor holds its sampler too.
    pub(crate) fn is_combined_image(&self, resource: &Resource) -> bool {
        resource.vulkan.is_combined
            && self.layout.is_none()
            && self.options.descriptor_type(resource) == DescriptorType::SampledImage
    }

    /// Declares the resources that the interface of a module from HLSL keeps, though no instruction names them.
    pub(crate) fn declare_unused_resources(&mut self, users: &[&Program]) {
        let (program, mut named) = (self.program, vec![false; self.program.interface.resources.len()]);
        let handles = users
            .iter()
            .flat_map(|user| &user.functions)
            .flat_map(|function| function.having(umbrage_vsir::ops![Resource, View]));
        handles.for_each(|(_, handle)| named[handle.target as usize] = true);
        for (index, resource) in program.interface.resources.iter().enumerate() {
            let is_half_of_pair = resource.vulkan.is_combined && resource.kind == ResourceKind::Sampler;
            if !named[index]
                && resource.declaration.is_some()
                && !resource.vulkan.is_inline()
                && !is_half_of_pair
            {
                self.declare_resource(index, resource);
                if resource.kind.has_counter() {
                    self.declare_part(index, resource, SecondVariable::Counter);
                }
            }
        }
    }

    fn declare_counter(&mut self, index: usize, resource: &Resource) -> ResourceVariable {
        let place = self.resources.bindings[index];
        let is_opengl = self.module.environment == Environment::OpenGl4_5;
        let is_typed =
            self.program.interface.layout.is_some() && !is_opengl && !self.options.has_texels(resource);
        let (class, ty) = match self.options.has_texels(resource) {
            _ if is_opengl => (StorageClass::AtomicCounter, self.module.ty(SpirvScalar::Uint, 1)),
            true => (StorageClass::UniformConstant, self.words_image_type(resource)),
            false if is_typed => (self.storage_class(), self.counter_type()),
            false => (self.storage_class(), self.block(BufferShape::WORDS, self.storage_class(), resource)),
        };
        let mut range = self.descriptors(resource, Described::Counter);
        let offset = range.as_mut().filter(|_| is_opengl).map_or(0, |range| std::mem::take(&mut range.first));
        let (variable, range) = self.bind(
            resource,
            (class, ty),
            Binding { binding: place.counter.unwrap_or_default(), ..place },
            range,
        );
        if is_opengl {
            self.module.capability(Capability::AtomicStorage);
            self.module.decorate(variable, Decoration::Offset, Some(offset));
        }
        self.name(variable, format_args!("counter.var.{}", resource.name));
        let number = if is_typed { SpirvScalar::Sint } else { SpirvScalar::Uint };
        ResourceVariable { variable, class, ty, number, layout: BufferShape::WORDS, is_typed, range }
    }

    pub(crate) fn declare_resource(&mut self, index: usize, resource: &Resource) -> ResourceVariable {
        let (usage, mut layout, mut number) =
            (self.usage.memory[index], BufferShape::WORDS, SpirvScalar::Uint);
        let block = resource.block.as_deref().filter(|block| {
            resource.kind != ResourceKind::TextureBuffer && self.can_declare(resource, block)
        });
        let is_typed = block.is_some();
        let (class, ty) = match resource.kind {
            ResourceKind::Sampler => {
                (StorageClass::UniformConstant, self.module.global(Spv::TypeSampler, 0, &[]))
            }
            ResourceKind::AccelerationStructure => (StorageClass::UniformConstant, self.scene_type()),
            _ if self.options.has_words(resource) => {
                (self.storage_class(), self.block(layout, self.storage_class(), resource))
            }
            _ if self.options.has_texels(resource) => {
                (StorageClass::UniformConstant, self.words_image_type(resource))
            }
            ResourceKind::Texture | ResourceKind::TextureBuffer | ResourceKind::RwTexture => {
                number = match resource.texel {
                    _ if resource.kind == ResourceKind::TextureBuffer => SpirvScalar::Uint,
                    _ if usage.longs => {
                        self.module.extension("SPV_EXT_shader_image_int64", None, Capability::Int64ImageEXT);
                        SpirvScalar::Long
                    }
                    TexelType::Int => SpirvScalar::Sint,
                    TexelType::Uint | TexelType::Double => SpirvScalar::Uint,
                    _ => SpirvScalar::Float,
                };
                (StorageClass::UniformConstant, self.image_type(resource, number, usage))
            }
            _ => {
                let class = self.class_of_buffer(resource);
                layout = self.shape_of_words(index, resource);
                number = layout.word;
                match block {
                    Some(block) => (class, self.declare_block(resource, block, class)),
                    None => (class, self.block(layout, class, resource)),
                }
            }
        };
        if self.is_absorbed(resource) {
            return *self.resources.declared[index].insert(ResourceVariable {
                variable: 0,
                class,
                ty,
                number,
                layout,
                is_typed,
                range: None,
            });
        }
        let range = self.descriptors(resource, Described::Resource);
        let bound = if self.is_combined_image(resource) {
            self.module.global(Spv::TypeSampledImage, 0, &[ty])
        } else {
            ty
        };
        let (variable, range) = self.bind(resource, (class, bound), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}", resource.name));
        self.decorate_access(variable, class, index, resource, !is_typed && (usage.shorts || usage.longs));
        if let Some(attachment) = resource.vulkan.input_attachment {
            self.module.decorate(variable, Decoration::InputAttachmentIndex, Some(attachment));
        }
        *self.resources.declared[index].insert(ResourceVariable {
            variable,
            class,
            ty,
            number,
            layout,
            is_typed,
            range,
        })
    }

    fn decorate_access(
        &mut self,
        variable: Id,
        class: StorageClass,
        index: usize,
        resource: &Resource,
        has_views: bool,
    ) {
        let is_uav = resource.kind.class() == RegisterClass::UnorderedAccess;
        let is_storage =
            class != StorageClass::UniformConstant && resource.kind != ResourceKind::ConstantBuffer;
        if is_storage && !is_uav {
            self.module.decorate(variable, Decoration::NonWritable, None);
        }
        // Direct3D's UAVs are coherent within a group, for which Vulkan 1.1 has no narrower word.
        let coherent = ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERISER_ORDERED;
        if is_uav && (resource.flags.intersects(coherent) || self.usage.fences_uavs) {
            self.module.decorate(variable, Decoration::Coherent, None);
        }
        if is_storage && is_uav && has_views || (is_storage || is_uav) && self.usage.memory[index].may_alias {
            self.module.decorate(variable, Decoration::Aliased, None);
        }
    }

    /// That of a storage buffer, which SPIR-V 1.0 does not set apart.
    fn storage_class(&self) -> StorageClass {
        if self.module.environment < Environment::Vulkan1_1 {
            StorageClass::Uniform
        } else {
            StorageClass::StorageBuffer
        }
    }

    /// Gives the variable, and the layout's range if that moves its indices.
    fn bind(
        &mut self,
        resource: &Resource,
        (class, ty): (StorageClass, Id),
        place: Binding,
        range: Option<PlacedDescriptors>,
    ) -> (Id, Option<PlacedDescriptors>) {
        let (set, binding) = range.map_or((place.set, place.binding), |range| (range.set, range.binding));
        let range = range.filter(|range| range.first != 0 || range.table.is_some());
        let ty = match (resource.count, range) {
            (1, None) => ty,
            (0, _) | (_, Some(PlacedDescriptors { table: Some(_), .. })) => {
                self.enable_indexing(Capability::RuntimeDescriptorArray);
                self.module.global(Spv::TypeRuntimeArray, 0, &[ty])
            }
            (count, _) => self.module.array(ty, count.saturating_add(range.map_or(0, |range| range.first))),
        };
        let variable = self.module.variable(class, ty);
        if !resource.vulkan.is_inline() && class != StorageClass::PushConstant {
            self.decorate_binding(variable, set, binding);
        }
        (variable, range)
    }

    pub(crate) fn decorate_binding(&mut self, variable: Id, set: u32, binding: u32) {
        if self.module.environment != Environment::OpenGl4_5 {
            self.module.decorate(variable, Decoration::DescriptorSet, Some(set));
        }
        self.module.decorate(variable, Decoration::Binding, Some(binding));
    }

    /// The type of a buffer of raw words.
    fn block(&mut self, layout: BufferShape, class: StorageClass, resource: &Resource) -> Id {
        let name = match resource.kind {
            _ if self.program.interface.layout.is_none() => "",
            ResourceKind::Raw if layout == BufferShape::WORDS => "type.ByteAddressBuffer",
            ResourceKind::RwRaw if layout == BufferShape::WORDS => "type.RWByteAddressBuffer",
            _ => "",
        };
        if let Some(&(_, id)) = self.resources.blocks.iter().find(|block| block.0 == (layout, name)) {
            return id;
        }
        let mut ty = self.module.ty(layout.word, layout.row_words as usize);
        let mut stride = layout.row_words * layout.word.bytes();
        for length in [layout.rows, layout.elements].into_iter().skip((layout.rows == 1).into()) {
            ty = self.strided_array(ty, length, stride);
            stride = stride.saturating_mul(length);
        }
        let block = self.struct_of_one(
            ty,
            layout.word != SpirvScalar::Float
                && matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer),
        );
        if !name.is_empty() {
            self.name(block, format_args!("{name}"));
        }
        self.resources.blocks.push(((layout, name), block));
        block
    }

    /// As DXC declares it.
    fn counter_type(&mut self) -> Id {
        if self.resources.counter_type == 0 {
            let int = self.module.ty(SpirvScalar::Sint, 1);
            self.resources.counter_type = self.struct_of_one(int, true);
            self.name(self.resources.counter_type, format_args!("type.ACSBuffer.counter"));
            self.module.name_member(self.resources.counter_type, 0, "counter");
        }
        self.resources.counter_type
    }

    fn struct_of_one(&mut self, member: Id, is_storage: bool) -> Id {
        let block = self.module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &[member]);
        self.mark_block(block, is_storage);
        self.module.decorate_member(block, 0, Decoration::Offset, Some(0));
        block
    }
}
