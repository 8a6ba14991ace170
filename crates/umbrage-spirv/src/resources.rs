//! Declares resources and shared memory, and looks handles up.

use smallvec::SmallVec;
use spirv::{Capability, Decoration, Dim, ImageFormat, Op as Spv, StorageClass};
use umbrage_interface::{Dimension, RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType};
use umbrage_vsir::{Flags, Op, Operand, Program, SharedMemory};

use crate::emitter::Emitter;
use crate::module::{Id, Number, Section};
use crate::usage::{MemoryUse, memory_index};

use crate::{Binding, Descriptors, Environment, Options, bindings};

pub(crate) struct Resources {
    bindings: Vec<Binding>,
    /// For each resource, and then each shared memory.
    declared: SmallVec<[Option<Declared>; 8]>,
    /// The operands of each image type, which must stand once.
    images: SmallVec<[([u32; 7], Id); 4]>,
    parts: SmallVec<[((usize, Part), Declared); 1]>,
    /// The types that have a layout, which no other use may share.
    blocks: SmallVec<[(Layout, Id); 4]>,
    pub sample_count: Id,
}

impl Resources {
    pub(crate) fn new(program: &Program, options: &Options) -> Self {
        let resources = &program.interface.resources;
        let declared = SmallVec::from_elem(None, resources.len() + program.shared.len());
        Self {
            bindings: bindings(resources, options),
            declared,
            images: SmallVec::new(),
            parts: SmallVec::new(),
            blocks: SmallVec::new(),
            sample_count: 0,
        }
    }
}

/// A second variable of a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Counter,
    /// The same buffer, as an array of shorts or longs.
    Flat(Number),
}

/// A buffer as an array of elements, each an array of rows, each a vector of words. An array of one row is left
/// out, so a raw buffer is an array of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    /// 0 for as many as are bound.
    pub elements: u32,
    pub rows: u32,
    pub row_words: u32,
    word: Number,
}

impl Layout {
    const WORDS: Self = Self { elements: 0, rows: 1, row_words: 1, word: Number::Uint };

    /// Rows are vectors where each access is known to name its lanes, so that one instruction moves several words.
    fn structured(stride: u32, widths: &[u32], usage: MemoryUse) -> Self {
        let words = stride.div_ceil(4).max(1);
        let fits = |width: &u32| words.is_multiple_of(*width) && !usage.dynamic_offsets && !usage.atomics;
        let row_words = widths.iter().copied().find(fits).unwrap_or(1);
        Self { rows: words / row_words, row_words, ..Self::WORDS }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Declared {
    variable: Id,
    pub class: StorageClass,
    /// Of one image, sampler or buffer.
    pub ty: Id,
    /// Of its texels or words.
    pub number: Number,
    pub layout: Layout,
    /// Its place in a binding's array, if that is not its own array alone.
    range: Option<Descriptors>,
}

/// A resource or shared memory, ready to access.
pub(crate) struct Handle<'a> {
    pub resource: Option<&'a Resource>,
    pub declared: Declared,
    /// The index in an array of resources, or 0.
    element: Id,
    pub is_non_uniform: bool,
}

impl Handle<'_> {
    pub(crate) fn dimension(&self) -> Dimension {
        self.resource.map_or(Dimension::None, |resource| resource.dimension)
    }

    pub(crate) fn is_multisampled(&self) -> bool {
        self.resource.is_some_and(is_multisampled)
    }

    /// Whether it is reached through a combined sampler or the push constants.
    pub(crate) fn is_absorbed(&self) -> bool {
        self.declared.variable == 0
    }

    pub(crate) fn is_storage_buffer(&self) -> bool {
        self.declared.class != StorageClass::UniformConstant
    }

    pub(crate) fn is_view(&self) -> bool {
        self.resource.is_some_and(|resource| resource.kind.class() == RegisterClass::UnorderedAccess)
    }
}

/// In Vulkan, an image of one sample is not multisampled.
fn is_multisampled(resource: &Resource) -> bool {
    resource.dimension.is_multisampled() && resource.samples != 1
}

const DESCRIPTOR_INDEXING: &str = "SPV_EXT_descriptor_indexing";

/// GLSL's names of the image formats, in the order of their numbers from 1.
const IMAGE_FORMATS: &str = "rgba32f rgba16f r32f rgba8 rgba8snorm rg32f rg16f r11fg11fb10f r16f rgba16 rgb10a2 rg16 rg8 \
    r16 r8 rgba16snorm rg16snorm rg8snorm r16snorm r8snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i rgba32ui \
    rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui rg8ui r16ui r8ui";

#[cold]
fn image_format(name: &str) -> Option<ImageFormat> {
    let name = name.replace('_', "").replace("r11g11b10f", "r11fg11fb10f");
    let names = std::iter::once("unknown").chain(IMAGE_FORMATS.split_whitespace());
    ImageFormat::from_u32(names.into_iter().position(|known| known == name)? as u32)
}

/// The capabilities to index an array of these resources: with a uniform value, and with any.
fn indexing_capabilities(options: &Options, resource: &Resource) -> [Capability; 2] {
    use Capability::*;
    let (kind, dimension) = match resource.kind.class() {
        _ if options.has_words(resource) => (ResourceKind::RwRaw, Dimension::Buffer),
        RegisterClass::ShaderResource if options.has_texels(resource) => {
            (ResourceKind::Texture, Dimension::Buffer)
        }
        RegisterClass::UnorderedAccess if options.has_texels(resource) => {
            (ResourceKind::RwTexture, Dimension::Buffer)
        }
        _ => (resource.kind, resource.dimension),
    };
    match (kind, dimension) {
        (ResourceKind::ConstantBuffer, _) => {
            [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
        }
        (ResourceKind::TextureBuffer, _) | (ResourceKind::Texture, Dimension::Buffer) => {
            [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing]
        }
        (ResourceKind::Texture | ResourceKind::Sampler, _) => {
            [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing]
        }
        (ResourceKind::RwTexture, Dimension::Buffer) => {
            [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
        }
        (ResourceKind::RwTexture, _) => {
            [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
        }
        _ => [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing],
    }
}

impl<'a> Emitter<'a> {
    pub(crate) fn handle(&mut self, operand: Operand) -> Handle<'a> {
        self.look_up(operand, None)
    }

    pub(crate) fn part(&mut self, operand: Operand, part: Part) -> Handle<'a> {
        self.look_up(operand, Some(part))
    }

    pub(crate) fn check_heap_set(&mut self) {
        let placed = self.program.interface.resources.iter().zip(&self.resources.bindings);
        let is_heap = |(resource, _): &(&Resource, _)| resource.flags.contains(ResourceFlags::HEAP);
        if let Some((_, &Binding { set, .. })) = placed.clone().find(is_heap)
            && placed.clone().any(|other| !is_heap(&other) && other.1.set == set)
        {
            self.refuse(format_args!(
                "both registers and a descriptor heap in set {set}; choose another for the heap"
            ));
        }
    }

    fn look_up(&mut self, operand: Operand, part: Option<Part>) -> Handle<'a> {
        let (program, function) = (self.program, self.function);
        let inst = &function.insts[operand.value.inst().unwrap_or_default()];
        let index = memory_index(program, inst);
        let resource = program.interface.resources.get(index);
        let declared = match (resource, self.resources.declared[index]) {
            (Some(resource), _) if let Some(part) = part => self.declare_part(index, resource, part),
            (_, Some(declared)) => declared,
            (Some(resource), None) => self.declare_resource(index, resource),
            (None, None) => self.declare_shared(index, program.shared[inst.target as usize]),
        };
        let mut handle = Handle { resource, declared, element: 0, is_non_uniform: false };
        if let Some(resource) = resource.filter(|resource| inst.op != Op::Shared && resource.count != 1) {
            let element = function.operands(inst)[0];
            handle.element = self.operand(element);
            handle.is_non_uniform = inst.flags.contains(Flags::NON_UNIFORM) && !element.is_constant();
            let [uniform, non_uniform] = indexing_capabilities(self.options, resource);
            let needed = [
                (!element.is_constant(), uniform),
                (handle.is_non_uniform, non_uniform),
                (handle.is_non_uniform, Capability::ShaderNonUniform),
            ];
            needed
                .into_iter()
                .filter(|row| row.0)
                .for_each(|(_, capability)| self.enable_indexing(capability));
        }
        if let Some((range, resource)) = declared.range.zip(resource) {
            handle.element = self.descriptor_index(range, handle.element);
            if range.table.is_some() {
                self.enable_indexing(indexing_capabilities(self.options, resource)[0]);
            }
        }
        handle
    }

    fn enable_indexing(&mut self, capability: Capability) {
        if capability < Capability::ShaderNonUniform {
            return self.module.capability(capability);
        }
        self.module.extension(DESCRIPTOR_INDEXING, Some(Environment::Vulkan1_2), capability);
    }

    /// Writes an instruction that yields a descriptor or a pointer into one.
    #[inline(never)]
    pub(crate) fn descriptor_op(&mut self, is_non_uniform: bool, op: Spv, ty: Id, operands: &[Id]) -> Id {
        match (is_non_uniform, op) {
            (false, Spv::SampledImage) => self.module.pure_in_block(op, ty, operands),
            (false, _) => self.module.pure(op, ty, operands),
            (true, _) => {
                let id = self.module.op(op, ty, operands);
                self.module.decorate(id, Decoration::NonUniform, None);
                id
            }
        }
    }

    /// A pointer to the part of a resource at up to four `indices`.
    #[inline(never)]
    pub(crate) fn pointer_into(&mut self, handle: &Handle, pointee: Id, indices: &[Id]) -> Id {
        let first = 1 + usize::from(handle.element != 0);
        if first + indices.len() == 1 {
            return handle.declared.variable;
        }
        let mut path = [handle.declared.variable, handle.element, 0, 0, 0, 0];
        (0..4).for_each(|index| path[first + index] = indices.get(index).copied().unwrap_or(0));
        let pointer = self.module.pointer(handle.declared.class, pointee);
        self.descriptor_op(handle.is_non_uniform, Spv::AccessChain, pointer, &path[..first + indices.len()])
    }

    /// Loads an image or a sampler.
    pub(crate) fn object(&mut self, handle: &Handle) -> Id {
        if handle.is_absorbed() {
            let pair = self.combined_sampler(handle, None);
            return self.module.pure(Spv::Image, handle.declared.ty, &[pair]);
        }
        let pointer = self.pointer_into(handle, handle.declared.ty, &[]);
        self.descriptor_op(handle.is_non_uniform, Spv::Load, handle.declared.ty, &[pointer])
    }

    #[inline(never)]
    fn declare_shared(&mut self, index: usize, shared: SharedMemory) -> Declared {
        let layout = match self.usage.memory[index] {
            MemoryUse { longs: true, .. } => Layout { word: Number::Long, ..Layout::WORDS },
            usage => Layout::structured(shared.stride, &[4, 3, 2], usage),
        };
        let layout = Layout {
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
        *self.resources.declared[index].insert(Declared {
            variable,
            class,
            ty,
            number: layout.word,
            layout,
            range: None,
        })
    }

    #[inline(never)]
    fn declare_part(&mut self, index: usize, resource: &Resource, part: Part) -> Declared {
        if let Some(&(_, declared)) = self.resources.parts.iter().find(|known| known.0 == (index, part)) {
            return declared;
        }
        let declared = match part {
            Part::Counter => self.declare_counter(index, resource),
            Part::Flat(number) => self.declare_flat(index, resource, number),
        };
        self.resources.parts.push(((index, part), declared));
        declared
    }

    fn declare_flat(&mut self, index: usize, resource: &Resource, number: Number) -> Declared {
        if self.options.has_texels(resource) {
            self.refuse(format_args!(
                "16-bit or 64-bit access to `{}`, which is bound as a texel buffer",
                resource.name
            ));
        }
        let (class, layout) = (self.storage_class(), Layout { word: number, ..Layout::WORDS });
        let (ty, range) = (self.block(layout), self.descriptors(resource, false));
        let (variable, range) = self.bind(resource, (class, ty), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}", resource.name));
        self.decorate_access(variable, class, index, resource);
        Declared { variable, class, ty, number, layout, range }
    }

    fn declare_counter(&mut self, index: usize, resource: &Resource) -> Declared {
        let place = self.resources.bindings[index];
        let is_opengl = self.module.environment == Environment::OpenGl4_5;
        let (class, ty) = match self.options.has_texels(resource) {
            _ if is_opengl => (StorageClass::AtomicCounter, self.module.ty(Number::Uint, 1)),
            true => (StorageClass::UniformConstant, self.words_image_type(resource)),
            false => (self.storage_class(), self.block(Layout::WORDS)),
        };
        let mut range = self.descriptors(resource, true);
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
        self.name(variable, format_args!("{}_counter", resource.name));
        Declared { variable, class, ty, number: Number::Uint, layout: Layout::WORDS, range }
    }

    #[inline(never)]
    fn declare_resource(&mut self, index: usize, resource: &Resource) -> Declared {
        let (usage, mut layout, mut number) = (self.usage.memory[index], Layout::WORDS, Number::Uint);
        let (class, ty) = match resource.kind {
            ResourceKind::Sampler => {
                (StorageClass::UniformConstant, self.module.global(Spv::TypeSampler, 0, &[]))
            }
            _ if self.options.has_words(resource) => (self.storage_class(), self.block(layout)),
            _ if self.options.has_texels(resource) => {
                (StorageClass::UniformConstant, self.words_image_type(resource))
            }
            ResourceKind::Texture | ResourceKind::TextureBuffer | ResourceKind::RwTexture => {
                number = match resource.texel {
                    _ if resource.kind == ResourceKind::TextureBuffer => Number::Uint,
                    _ if usage.longs => {
                        self.module.extension("SPV_EXT_shader_image_int64", None, Capability::Int64ImageEXT);
                        Number::Long
                    }
                    TexelType::Int => Number::Sint,
                    TexelType::Uint | TexelType::Double => Number::Uint,
                    _ => Number::Float,
                };
                (StorageClass::UniformConstant, self.image_type(resource, number, usage))
            }
            ResourceKind::ConstantBuffer => {
                number = Number::Float;
                layout = Layout {
                    elements: resource.stride.div_ceil(16).max(1),
                    rows: 1,
                    row_words: 4,
                    word: Number::Float,
                };
                (
                    if resource.vulkan.push_constant {
                        StorageClass::PushConstant
                    } else {
                        StorageClass::Uniform
                    },
                    self.block(layout),
                )
            }
            kind => {
                if kind.is_structured() {
                    layout = Layout::structured(resource.stride, &[4, 2], usage);
                }
                (self.storage_class(), self.block(layout))
            }
        };
        if self.is_absorbed(resource) {
            return *self.resources.declared[index].insert(Declared {
                variable: 0,
                class,
                ty,
                number,
                layout,
                range: None,
            });
        }
        let range = self.descriptors(resource, false);
        let (variable, range) = self.bind(resource, (class, ty), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}", resource.name));
        self.decorate_access(variable, class, index, resource);
        if let Some(attachment) = resource.vulkan.input_attachment {
            self.module.decorate(variable, Decoration::InputAttachmentIndex, Some(attachment));
        }
        *self.resources.declared[index].insert(Declared { variable, class, ty, number, layout, range })
    }

    fn decorate_access(&mut self, variable: Id, class: StorageClass, index: usize, resource: &Resource) {
        let is_view = resource.kind.class() == RegisterClass::UnorderedAccess;
        let is_storage =
            class != StorageClass::UniformConstant && resource.kind != ResourceKind::ConstantBuffer;
        if is_storage && !is_view {
            self.module.decorate(variable, Decoration::NonWritable, None);
        }
        // Direct3D's views are coherent within a group, for which Vulkan 1.1 has no narrower word.
        let coherent = ResourceFlags::GLOBALLY_COHERENT | ResourceFlags::RASTERISER_ORDERED;
        if is_view && (resource.flags.intersects(coherent) || self.usage.fences_views) {
            self.module.decorate(variable, Decoration::Coherent, None);
        }
        let usage = self.usage.memory[index];
        if is_storage && is_view && (usage.shorts || usage.longs)
            || (is_storage || is_view) && usage.may_alias
        {
            self.module.decorate(variable, Decoration::Aliased, None);
        }
    }

    /// SPIR-V 1.0 tells storage buffers from uniform ones by their types alone.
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
        range: Option<Descriptors>,
    ) -> (Id, Option<Descriptors>) {
        let (set, binding) = range.map_or((place.set, place.binding), |range| (range.set, range.binding));
        let range = range.filter(|range| range.first != 0 || range.table.is_some());
        let ty = match (resource.count, range) {
            (1, None) => ty,
            (0, _) | (_, Some(Descriptors { table: Some(_), .. })) => {
                self.enable_indexing(Capability::RuntimeDescriptorArray);
                self.module.global(Spv::TypeRuntimeArray, 0, &[ty])
            }
            (count, _) => self.module.array(ty, count.saturating_add(range.map_or(0, |range| range.first))),
        };
        let variable = self.module.variable(class, ty);
        if class != StorageClass::PushConstant {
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

    /// The texel buffer that stands for a raw or structured buffer, or for its counter.
    fn words_image_type(&mut self, resource: &Resource) -> Id {
        let is_view = resource.kind.class() == RegisterClass::UnorderedAccess;
        let kind = if is_view { ResourceKind::RwTexture } else { ResourceKind::Texture };
        let typed =
            Resource { dimension: Dimension::Buffer, texel: TexelType::Uint, ..Resource::new("", kind) };
        self.image_type(&typed, Number::Uint, MemoryUse { atomics: true, ..MemoryUse::default() })
    }

    fn block(&mut self, layout: Layout) -> Id {
        if let Some(&(_, id)) = self.resources.blocks.iter().find(|block| block.0 == layout) {
            return id;
        }
        let module = &mut self.module;
        let mut ty = module.ty(layout.word, layout.row_words as usize);
        let mut stride = layout.row_words * layout.word.bytes();
        for length in [layout.rows, layout.elements].into_iter().skip((layout.rows == 1).into()) {
            ty = match length {
                0 => module.define(Section::Globals, Spv::TypeRuntimeArray, 0, &[ty]),
                _ => {
                    let length = module.uint(length);
                    module.define(Section::Globals, Spv::TypeArray, 0, &[ty, length])
                }
            };
            module.decorate(ty, Decoration::ArrayStride, Some(stride));
            stride = stride.saturating_mul(length);
        }
        let block = module.define(Section::Globals, Spv::TypeStruct, 0, &[ty]);
        let is_old_storage = layout.word != Number::Float && module.environment < Environment::Vulkan1_1;
        module.decorate(
            block,
            if is_old_storage { Decoration::BufferBlock } else { Decoration::Block },
            None,
        );
        module.write(
            Section::Decorations,
            Spv::MemberDecorate,
            0,
            0,
            &[block, 0, Decoration::Offset as u32, 0],
        );
        self.resources.blocks.push((layout, block));
        block
    }

    /// A storage image has no format, unless atomics or the source need one.
    pub(crate) fn storage_format(&mut self, resource: &Resource, usage: MemoryUse) -> ImageFormat {
        match &resource.vulkan.image_format {
            _ if resource.kind != ResourceKind::RwTexture => ImageFormat::Unknown,
            Some(name) => image_format(name).unwrap_or_else(|| {
                self.refuse(format_args!("the image format `{name}`"));
                ImageFormat::Unknown
            }),
            None if usage.longs => ImageFormat::R64ui,
            None if usage.atomics || usage.texel_loads && self.options.formats_read_views => {
                match resource.texel {
                    TexelType::Int => ImageFormat::R32i,
                    TexelType::Uint | TexelType::Double => ImageFormat::R32ui,
                    _ => ImageFormat::R32f,
                }
            }
            None => ImageFormat::Unknown,
        }
    }

    fn image_type(&mut self, resource: &Resource, number: Number, usage: MemoryUse) -> Id {
        use Dimension::*;
        let is_attachment = resource.vulkan.input_attachment.is_some();
        let is_storage = resource.kind == ResourceKind::RwTexture || is_attachment;
        let (dim, capabilities) = match resource.dimension {
            _ if is_attachment => (Dim::DimSubpassData, Some([Capability::InputAttachment; 2])),
            None | Buffer => (Dim::DimBuffer, Some([Capability::SampledBuffer, Capability::ImageBuffer])),
            D1 | D1Array => (Dim::Dim1D, Some([Capability::Sampled1D, Capability::Image1D])),
            D2 | D2Array | D2Multisampled | D2MultisampledArray => (Dim::Dim2D, Option::None),
            D3 => (Dim::Dim3D, Option::None),
            Cube => (Dim::DimCube, Option::None),
            CubeArray => (Dim::DimCube, Some([Capability::SampledCubeArray, Capability::ImageCubeArray])),
        };
        capabilities.into_iter().for_each(|pair| self.module.capability(pair[usize::from(is_storage)]));
        let format = self.storage_format(resource, usage);
        if matches!(format as u32, 6..=20 | 25..=29 | 34..=39) {
            self.module.capability(Capability::StorageImageExtendedFormats);
        }
        let [arrayed, multisampled] =
            [resource.dimension.is_array(), is_multisampled(resource)].map(u32::from);
        let texel = self.module.ty(number, 1);
        let operands =
            [texel, dim as u32, 0, arrayed, multisampled, 1 + u32::from(is_storage), format as u32];
        if let Some(&(_, id)) = self.resources.images.iter().find(|image| image.0 == operands) {
            return id;
        }
        let id = self.module.define(Section::Globals, Spv::TypeImage, 0, &operands);
        self.resources.images.push((operands, id));
        id
    }
}
