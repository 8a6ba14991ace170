//! The resources that an entry point reaches. They stay symbolic, with no registers, until dead code is gone.

mod bind;
mod blocks;
mod buffers;
mod declarations;
mod describe;
mod heaps;
mod linkage;
mod modelled;
mod offsets;
mod records;
pub(crate) mod reflect;
mod registers;

use rustc_hash::{FxHashMap, FxHashSet};
use umbrage_base::{Diagnostic, Model, Rule, Span, codes};
use umbrage_interface::{ConstantRegisters, Conventions, Dimension, Resource, ResourceKind, TexelType};
use umbrage_vsir::{Op, SharedMemory};

pub(crate) use self::buffers::BufferMember;
use self::buffers::Buffers;
pub(crate) use self::linkage::LinkedResource;
pub use self::offsets::uniform_offsets;
pub(crate) use self::records::Records;
pub(crate) use self::reflect::{default_bytes, reflect_variable, specialisation_constants};
use crate::layout::Layout;
use crate::{Module, Options, TypeId, VariableId};

/// One object in a uniform variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UniformObject {
    /// The variable.
    pub variable: VariableId,
    /// Which of its components the object is.
    pub component: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum ResourceOrigin {
    /// An index into the buffers.
    Buffer(usize),
    /// In every model but 5.0, an array of objects is one resource, named by its first.
    Object(UniformObject),
    /// The texture that goes with a sampler in `tex2D` and its kin.
    Combined(UniformObject),
    /// It takes no register.
    Linked(LinkedResource),
    /// A descriptor heap, as an array of one type. It takes no register either.
    Heap(TypeId),
    /// In models 1 to 3, a set of constant registers.
    Registers(ConstantRegisters),
    /// In those models, the texture, or else the sampler, for a texture and a sampler that are used together.
    Pair([UniformObject; 2], bool),
}

#[derive(Debug)]
struct Reached {
    resource: Resource,
    origin: ResourceOrigin,
    /// Its template argument.
    element: TypeId,
    counts_with: Option<Op>,
}

impl Reached {
    /// Whether it is a buffer whose contents have a type.
    fn has_contents(&self) -> bool {
        match self.resource.kind {
            ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => true,
            // A texture buffer that is bound as a storage buffer keeps its type.
            ResourceKind::Raw => {
                matches!(self.origin, ResourceOrigin::Buffer(_)) || self.element != TypeId::VOID
            }
            kind => kind.is_structured(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct ReachedResources {
    buffers: Buffers,
    /// The uniforms, with those for parameters last.
    uniforms: Vec<VariableId>,
    first_parameter: usize,
    reached: Vec<Reached>,
    indices: FxHashMap<ResourceOrigin, u32>,
    shared: Vec<(VariableId, SharedMemory)>,
    /// Those of the entry point at hand.
    pub records: Records,
    /// The variables that are each one array of resources.
    arrays: FxHashSet<VariableId>,
    options: Options,
}

impl ReachedResources {
    pub(crate) fn new(
        module: &Module,
        parameters: &[VariableId],
        options: &Options,
    ) -> Result<Self, Box<Diagnostic>> {
        let (mut uniforms, mut arrays) =
            (Vec::with_capacity(module.globals.len() + parameters.len() + 1), FxHashSet::default());
        for &variable in module.globals.iter().chain(parameters) {
            let (types, crate::Variable { ty, storage, .. }) = (&module.types, &module.variables[variable]);
            if !matches!(storage, crate::Storage::Uniform(_)) {
                continue;
            }
            uniforms.push(variable);
            let holds = types.holds(*ty);
            if holds.arrays & holds.objects
                && types.array(*ty).is_some()
                && types.is_object(types.innermost(*ty))
                && is_one_binding(module, variable, options)
            {
                arrays.insert(variable);
            }
        }
        let first_parameter = uniforms.len() - parameters.len();
        Ok(Self {
            buffers: Buffers::lay_out(module, &uniforms, first_parameter, options)?,
            arrays,
            uniforms,
            first_parameter,
            reached: Vec::with_capacity(14),
            indices: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            shared: Vec::new(),
            records: Records::default(),
            options: options.clone(),
        })
    }

    pub(crate) fn get(&self, index: u32) -> &Resource {
        &self.reached[index as usize].resource
    }

    pub(crate) fn get_mut(&mut self, index: u32) -> &mut Resource {
        &mut self.reached[index as usize].resource
    }

    pub(crate) fn element(&self, index: u32) -> TypeId {
        self.reached[index as usize].element
    }

    /// The resources reached so far, in the order of their indices.
    pub(crate) fn symbolic(&self) -> impl Iterator<Item = &Resource> {
        self.reached.iter().map(|reached| &reached.resource)
    }

    pub(crate) fn shared_memory(&self) -> Vec<SharedMemory> {
        self.shared.iter().map(|(_, memory)| *memory).collect()
    }

    /// The way that a counter was first stepped, which may be `op`.
    pub(crate) fn count_with(&mut self, index: u32, op: Op) -> Op {
        *self.reached[index as usize].counts_with.get_or_insert(op)
    }

    pub(crate) fn is_array(&self, variable: VariableId) -> bool {
        self.arrays.contains(&variable)
    }

    /// A uniform's bytes from the start of its buffer, and that buffer's layout.
    pub(crate) fn place(&self, variable: VariableId) -> (u32, Layout) {
        let (buffer, offset) = self.buffers.place(variable);
        (offset, self.buffers.layouts[buffer])
    }

    pub(crate) fn buffer_of(&mut self, module: &Module, variable: VariableId) -> u32 {
        if self.options.language.has(Rule::ConstantRegisters) {
            return self.registers(ConstantRegisters::Float);
        }
        let buffer = self.buffers.place(variable).0;
        let origin = ResourceOrigin::Buffer(buffer);
        self.find(origin).unwrap_or_else(|| {
            self.add(origin, self.buffers.resource(module, buffer, &self.options), TypeId::VOID)
        })
    }

    /// An object's resource, and its index if that is an array.
    pub(crate) fn object(
        &mut self,
        module: &Module,
        object: UniformObject,
        span: Span,
    ) -> Result<(u32, Option<u32>), Diagnostic> {
        let is_array = self.is_array(object.variable);
        let first = UniformObject { component: if is_array { 0 } else { object.component }, ..object };
        let index = match self.find(ResourceOrigin::Object(first)) {
            Some(index) => index,
            None => {
                let (resource, element) = self.describe(module, first, span)?;
                self.add(ResourceOrigin::Object(first), resource, element)
            }
        };
        Ok((index, (self.get(index).count != 1).then_some(object.component)))
    }

    pub(crate) fn combined_texture(
        &mut self,
        module: &Module,
        sampler: UniformObject,
        dimension: Dimension,
        span: Span,
    ) -> Result<(u32, Option<u32>), Diagnostic> {
        let (own, element) = self.object(module, sampler, span)?;
        let sampler = UniformObject { component: element.map_or(sampler.component, |_| 0), ..sampler };
        let origin = ResourceOrigin::Combined(sampler);
        let mut known = self.find(origin);
        // In models 1 to 3, each element of an array has a dimension of its own, and dead code has no say.
        if self.options.language.has(Rule::ConstantRegisters)
            && known.is_some_and(|first| self.get(first).dimension != dimension)
        {
            let fits = |it: &Reached| it.origin == origin && it.resource.dimension == dimension;
            known = self.reached.iter().position(fits).map(|index| index as u32);
        }
        let index = match known {
            Some(index) => index,
            None => {
                let Resource { name, count, .. } = self.get(own).clone();
                let texture = Resource {
                    dimension,
                    texel: TexelType::Float,
                    channels: 4,
                    count,
                    ..Resource::new(name, ResourceKind::Texture)
                };
                self.add(origin, texture, TypeId::VOID);
                self.reached.len() as u32 - 1
            }
        };
        if self.get(index).dimension != dimension {
            return Err(two_dimensions(span));
        }
        Ok((index, element))
    }

    /// Whether a load from one row of a constant buffer, with an index, keeps a later row in its place too.
    pub(crate) fn index_reaches(&self, module: &Module, resource: u32, rows: [u32; 2]) -> bool {
        let buffer = match self.reached[resource as usize].origin {
            ResourceOrigin::Buffer(buffer) => buffer,
            ResourceOrigin::Registers(_) => {
                let model = self.options.constant_registers();
                return model
                    .is_some_and(|it| rows[1] <= it.last_indexed_row(&self.uniforms(module), rows[0]));
            }
            _ => return false,
        };
        let [first, last] = rows.map(|row| row * crate::layout::ROW_BYTES);
        self.buffers.members[buffer]
            .iter()
            .any(|member| member.offset <= first && last < member.offset + member.size)
    }

    fn find(&self, origin: ResourceOrigin) -> Option<u32> {
        self.indices.get(&origin).copied()
    }

    fn add(&mut self, origin: ResourceOrigin, resource: Resource, element: TypeId) -> u32 {
        self.reached.push(Reached { resource, origin, element, counts_with: None });
        *self.indices.entry(origin).or_insert(self.reached.len() as u32 - 1)
    }

    /// The index of a group-shared variable's memory, and its stride.
    pub(crate) fn shared(&mut self, module: &Module, variable: VariableId) -> (u32, u32) {
        let index = self.shared.iter().position(|(known, _)| *known == variable).unwrap_or_else(|| {
            let (types, ty) = (&module.types, module.variables[variable].ty);
            let stride = types.array(ty).map_or(0, |(element, _)| Layout::Packed.stride(types, element));
            self.shared.push((variable, SharedMemory { size: Layout::Packed.size(types, ty), stride }));
            self.shared.len() - 1
        });
        (index as u32, self.shared[index].1.stride)
    }
}

/// Whether an array of objects is one resource, and not one for each element.
fn is_one_binding(module: &Module, variable: VariableId, options: &Options) -> bool {
    let Some(vulkan) = options.vulkan.filter(|_| options.has_typed_buffers()) else {
        return options.profile.model != Model::V5_0;
    };
    let is_unbounded =
        module.types.array(module.variables[variable].ty).is_some_and(|(_, length)| length == 0);
    let is_placed = || module.vulkan_hints(variable).is_some_and(|hints| hints.binding.is_some());
    let is_as_in_model_5 =
        options.profile.model == Model::V5_0 && options.conventions() == Conventions::Direct3d;
    is_unbounded
        || !vulkan.flatten_resource_arrays
            && (!is_as_in_model_5 || options.keeps_resource_arrays || is_placed())
}

/// The indices below `count` that have a key, in the order of those. Every list here is sorted by this, since each
/// sort of its own would be that much more code to fetch.
fn ordered(count: usize, key: &dyn Fn(usize) -> Option<[u64; 3]>) -> Vec<usize> {
    let mut all = Vec::with_capacity(count + 1);
    for index in 0..count {
        key(index).inspect(|&key| all.push((key, index)));
    }
    all.sort_unstable();
    all.into_iter().map(|(_, index)| index).collect()
}

fn two_dimensions(span: Span) -> Diagnostic {
    Diagnostic::error(
        codes::UNSUPPORTED_TEXTURE,
        span,
        "this sampler is used with textures of two dimensions",
    )
}
