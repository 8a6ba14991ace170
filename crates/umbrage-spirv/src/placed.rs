//! Resources that a [`PipelineLayout`](crate::PipelineLayout) places: in descriptor arrays, in push constants, or paired with samplers.

use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv, StorageClass};
use umbrage_interface::{RegisterClass, Resource, ResourceFlags, ResourceKind};
use umbrage_vsir::{Inst, Operand, Swizzle, lanes_of};

use crate::emitter::SpirvEmitter;
use crate::handles::ResourceAccess;
use crate::module::{Id, ModuleSection, SpirvScalar};
use crate::pipeline::{BufferWord, CombinedSampler, PlacedDescriptors, PushConstants, SpaceAndRegister};
use crate::values::{SpirvLane, SwizzledId};

#[derive(Default)]
pub(crate) struct Placed {
    /// The one block of push constants, and the byte offset of each of its arrays of words.
    push_block: Option<(Id, SmallVec<[u32; 2]>)>,
    combined: Vec<(CombinedSampler, Id)>,
}

/// What a descriptor is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Described {
    Resource,
    Counter,
}

impl SpirvEmitter<'_> {
    /// Whether a resource has no variable of its own.
    pub(crate) fn is_absorbed(&self, resource: &Resource) -> bool {
        let is_own = |(space, register): SpaceAndRegister| {
            let element = register.checked_sub(resource.register).filter(|_| space == resource.space);
            element.is_some_and(|element| element < resource.count || resource.count == 0)
        };
        let is_in = |pair: &CombinedSampler| match resource.kind.class() {
            RegisterClass::ShaderResource => is_own(pair.texture),
            RegisterClass::Sampler => pair.sampler.is_some_and(is_own),
            _ => false,
        };
        self.layout.is_some_and(|it| it.combined_samplers.iter().any(is_in) || it.pushed(resource).is_some())
    }

    pub(crate) fn descriptors(&mut self, resource: &Resource, part: Described) -> Option<PlacedDescriptors> {
        let is_counter = part == Described::Counter;
        let found = self
            .layout
            .filter(|_| !resource.flags.contains(ResourceFlags::PLACED))?
            .find(resource, is_counter);
        if resource.flags.contains(ResourceFlags::HEAP) {
            self.refuse("a descriptor heap with a pipeline layout, which has no place for one");
        } else if found.is_none() {
            self.unplaced(if is_counter { "the counter of " } else { "" }, resource);
        }
        found
    }

    fn unplaced(&mut self, what: &str, resource: &Resource) {
        let (class, register, space) = (resource.kind.class(), resource.register, resource.space);
        self.reject(format!("the layout has no binding for {what}{class}{register} in space {space}"));
    }

    /// An index in a resource's own array, or 0 if it has none, as an index in its binding's.
    pub(crate) fn descriptor_index(&mut self, range: PlacedDescriptors, element: Id) -> Id {
        let table = range.table.zip(self.layout).map(|(table, layout)| {
            let index = self.module.uint(table);
            self.pushed_word(layout.tables.0, index)
        });
        let first = (range.first != 0).then(|| self.module.uint(range.first));
        let terms = [(element != 0).then_some(element), first, table].into_iter().flatten();
        terms
            .reduce(|sum, term| self.module.compute(Spv::IAdd, SpirvScalar::Uint, 1, &[sum, term]))
            .unwrap_or(0)
    }

    /// A word of the array at a byte offset.
    fn pushed_word(&mut self, offset: u32, index: Id) -> Id {
        if self.placed.push_block.is_none() {
            self.placed.push_block = Some(self.declare_push_block());
        }
        let Some((variable, offsets)) = &self.placed.push_block else { return 0 };
        let (variable, member) = (*variable, offsets.iter().position(|&it| it == offset).unwrap_or(0));
        let (ty, member) = (self.module.ty(SpirvScalar::Uint, 1), self.module.uint(member as u32));
        let pointer = self.module.chain(StorageClass::PushConstant, ty, &[variable, member, index]);
        self.module.pure(Spv::Load, ty, &[pointer])
    }

    /// Root constants need not start at a multiple of 16 bytes, so their arrays are of single words.
    fn declare_push_block(&mut self) -> (Id, SmallVec<[u32; 2]>) {
        let Some(layout) = self.layout else { return Default::default() };
        let pushed = self.program.interface.resources.iter().filter_map(|resource| layout.pushed(resource));
        let mut arrays: Vec<_> = pushed.map(|it| (it.offset, it.size / 4)).chain([layout.tables]).collect();
        arrays.retain(|&(_, words)| words > 0);
        arrays.sort_unstable();
        let module = &mut self.module;
        let word = module.ty(SpirvScalar::Uint, 1);
        let array = |&(_, words): &(u32, u32)| {
            let length = module.uint(words);
            let array = module.define(ModuleSection::Globals, Spv::TypeArray, 0, &[word, length]);
            module.decorate(array, Decoration::ArrayStride, Some(4));
            array
        };
        let members: Vec<_> = arrays.iter().map(array).collect();
        let block = module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &members);
        module.decorate(block, Decoration::Block, None);
        for (member, &(offset, _)) in (0..).zip(&arrays) {
            let operands = [block, member, Decoration::Offset as u32, offset];
            module.write(ModuleSection::Decorations, Spv::MemberDecorate, 0, 0, &operands);
        }
        (module.variable(StorageClass::PushConstant, block), arrays.iter().map(|array| array.0).collect())
    }

    /// What lies past the end is 0, or with an index that is not constant, the last word.
    pub(crate) fn load_pushed(&mut self, pushed: &PushConstants, inst: &Inst, row: Operand) -> SwizzledId {
        let (words, zero) = (pushed.size / 4, self.module.uint(0));
        let mut lanes = [SpirvLane::scalar(zero); 4];
        for lane in lanes_of(self.uses.values[self.position] & 0xf).filter(|_| words > 0) {
            let first = inst.offset.wrapping_mul(4).wrapping_add(lane as u32);
            let index = if row.value.inst().is_some() {
                let row = self.operand(row);
                let word = self.module.with_uint(Spv::IMul, 1, row, 4);
                let word = self.module.with_uint(Spv::IAdd, 1, word, first);
                self.at_most(word, words - 1)
            } else {
                match self.as_splat(row).unwrap_or(0).saturating_mul(4).saturating_add(first) {
                    word if word < words => self.module.uint(word),
                    _ => continue,
                }
            };
            lanes[lane] = SpirvLane::scalar(self.pushed_word(pushed.offset, index));
        }
        let swizzled = SwizzledId {
            swizzle: Swizzle::new([0, 1, 2, 3]),
            ..SwizzledId::whole(self.module.gather(SpirvScalar::Uint, &lanes), 4)
        };
        self.module.cast_swizzled(swizzled, SpirvScalar::Uint, inst.ty.scalar.into())
    }

    /// Declares a uniform buffer of which only one word is read, and gives its variable.
    pub(crate) fn declare_buffer_word(&mut self, BufferWord { set, binding, offset }: BufferWord) -> Id {
        let word = self.module.ty(SpirvScalar::Uint, 1);
        let block = self.module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &[word]);
        self.module.decorate(block, Decoration::Block, None);
        let operands = [block, 0, Decoration::Offset as u32, offset];
        self.module.write(ModuleSection::Decorations, Spv::MemberDecorate, 0, 0, &operands);
        let variable = self.module.variable(StorageClass::Uniform, block);
        self.decorate_binding(variable, set, binding);
        variable
    }

    /// Loads the pair of a texture and a sampler. With no sampler, any of the texture's pairs will do.
    pub(crate) fn combined_sampler(
        &mut self,
        texture: &ResourceAccess,
        sampler: Option<&ResourceAccess>,
    ) -> Id {
        let (Some(layout), Some(resource)) = (self.layout, texture.resource) else { return 0 };
        let sampler = sampler.filter(|it| it.resource.is_some_and(|it| it.kind == ResourceKind::Sampler));
        if texture.slot.is_none() || sampler.is_some_and(|it| it.slot.is_none()) {
            return self.refuse("a combined sampler that an index chooses at run time").id;
        }
        let wanted = sampler.and_then(|sampler| sampler.slot);
        let mut pairs = layout.combined_samplers.iter().filter(|pair| Some(pair.texture) == texture.slot);
        let any = pairs.clone().next().filter(|_| wanted.is_none());
        let Some(&pair) = pairs.find(|pair| pair.sampler == wanted).or(any) else {
            self.unplaced("a sampler with ", resource);
            return 0;
        };
        let ty = self.module.global(Spv::TypeSampledImage, 0, &[texture.declared.ty]);
        let known = self.placed.combined.iter().find(|it| it.0 == pair).map(|it| it.1);
        let variable = known.unwrap_or_else(|| {
            let variable = self.module.variable(StorageClass::UniformConstant, ty);
            self.decorate_binding(variable, pair.set, pair.binding);
            self.placed.combined.push((pair, variable));
            variable
        });
        self.module.pure_in_block(Spv::Load, ty, &[variable])
    }
}
