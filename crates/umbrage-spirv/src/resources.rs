//! Declares resources and shared memory.

use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};
use umbrage_interface::{RegisterClass, Resource, ResourceFlags, ResourceKind, TexelType};
use umbrage_vsir::{Program, SharedMemory};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::placed::Described;
use crate::usage::MemoryUse;
use crate::{Binding, Environment, Options, PlacedDescriptors, bindings};

pub(crate) struct DeclaredResources {
    bindings: Vec<Binding>,
    /// For each resource, and then each shared memory.
    pub declared: SmallVec<[Option<ResourceVariable>; 8]>,
    /// The operands of each image type, which must stand once.
    pub images: SmallVec<[([u32; 7], Id); 4]>,
    parts: SmallVec<[((usize, SecondVariable), ResourceVariable); 1]>,
    /// The types that have a layout, which no other use may share.
    blocks: SmallVec<[(BufferShape, Id); 4]>,
    /// The buffer that has the render target's samples.
    pub sample_count: Id,
}

impl DeclaredResources {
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
pub(crate) enum SecondVariable {
    Counter,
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
    const WORDS: Self = Self { elements: 0, rows: 1, row_words: 1, word: SpirvScalar::Uint };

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
    /// Its place in a binding's array, if that is not its own array alone.
    pub range: Option<PlacedDescriptors>,
}

impl SpirvEmitter<'_> {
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

    pub(crate) fn declare_shared(&mut self, index: usize, shared: SharedMemory) -> ResourceVariable {
        let layout = match self.usage.memory[index] {
            MemoryUse { longs: true, .. } => BufferShape { word: SpirvScalar::Long, ..BufferShape::WORDS },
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
            SecondVariable::Flat(number) => self.declare_flat(index, resource, number),
        };
        self.resources.parts.push(((index, part), declared));
        declared
    }

    fn declare_flat(&mut self, index: usize, resource: &Resource, number: SpirvScalar) -> ResourceVariable {
        if self.options.has_texels(resource) {
            self.refuse(format_args!(
                "16-bit or 64-bit access to {}{}, which is bound as a texel buffer",
                resource.kind.class(),
                resource.register
            ));
        }
        let (class, layout) = (self.storage_class(), BufferShape { word: number, ..BufferShape::WORDS });
        let (ty, range) = (self.block(layout), self.descriptors(resource, Described::Resource));
        let (variable, range) = self.bind(resource, (class, ty), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}", resource.name));
        self.decorate_access(variable, class, index, resource);
        ResourceVariable { variable, class, ty, number, layout, range }
    }

    fn declare_counter(&mut self, index: usize, resource: &Resource) -> ResourceVariable {
        let place = self.resources.bindings[index];
        let is_opengl = self.module.environment == Environment::OpenGl4_5;
        let (class, ty) = match self.options.has_texels(resource) {
            _ if is_opengl => (StorageClass::AtomicCounter, self.module.ty(SpirvScalar::Uint, 1)),
            true => (StorageClass::UniformConstant, self.words_image_type(resource)),
            false => (self.storage_class(), self.block(BufferShape::WORDS)),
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
        self.name(variable, format_args!("{}_counter", resource.name));
        ResourceVariable { variable, class, ty, number: SpirvScalar::Uint, layout: BufferShape::WORDS, range }
    }

    pub(crate) fn declare_resource(&mut self, index: usize, resource: &Resource) -> ResourceVariable {
        let (usage, mut layout, mut number) =
            (self.usage.memory[index], BufferShape::WORDS, SpirvScalar::Uint);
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
            ResourceKind::ConstantBuffer => {
                number = SpirvScalar::Float;
                layout = BufferShape {
                    elements: resource.stride.div_ceil(16).max(1),
                    rows: 1,
                    row_words: 4,
                    word: SpirvScalar::Float,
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
                    layout = BufferShape::structured(resource.stride, &[4, 2], usage);
                }
                (self.storage_class(), self.block(layout))
            }
        };
        if self.is_absorbed(resource) {
            return *self.resources.declared[index].insert(ResourceVariable {
                variable: 0,
                class,
                ty,
                number,
                layout,
                range: None,
            });
        }
        let range = self.descriptors(resource, Described::Resource);
        let (variable, range) = self.bind(resource, (class, ty), self.resources.bindings[index], range);
        self.name(variable, format_args!("{}", resource.name));
        self.decorate_access(variable, class, index, resource);
        if let Some(attachment) = resource.vulkan.input_attachment {
            self.module.decorate(variable, Decoration::InputAttachmentIndex, Some(attachment));
        }
        *self.resources.declared[index].insert(ResourceVariable {
            variable,
            class,
            ty,
            number,
            layout,
            range,
        })
    }

    fn decorate_access(&mut self, variable: Id, class: StorageClass, index: usize, resource: &Resource) {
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
        let usage = self.usage.memory[index];
        if is_storage && is_uav && (usage.shorts || usage.longs) || (is_storage || is_uav) && usage.may_alias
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

    fn block(&mut self, layout: BufferShape) -> Id {
        if let Some(&(_, id)) = self.resources.blocks.iter().find(|block| block.0 == layout) {
            return id;
        }
        let module = &mut self.module;
        let mut ty = module.ty(layout.word, layout.row_words as usize);
        let mut stride = layout.row_words * layout.word.bytes();
        for length in [layout.rows, layout.elements].into_iter().skip((layout.rows == 1).into()) {
            ty = match length {
                0 => module.define(ModuleSection::Globals, Spv::TypeRuntimeArray, 0, &[ty]),
                _ => {
                    let length = module.uint(length);
                    module.define(ModuleSection::Globals, Spv::TypeArray, 0, &[ty, length])
                }
            };
            module.decorate(ty, Decoration::ArrayStride, Some(stride));
            stride = stride.saturating_mul(length);
        }
        let block = module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &[ty]);
        let is_old_storage = layout.word != SpirvScalar::Float && module.environment < Environment::Vulkan1_1;
        module.decorate(
            block,
            if is_old_storage { Decoration::BufferBlock } else { Decoration::Block },
            None,
        );
        module.write(
            ModuleSection::Decorations,
            Spv::MemberDecorate,
            0,
            0,
            &[block, 0, Decoration::Offset as u32, 0],
        );
        self.resources.blocks.push((layout, block));
        block
    }
}
