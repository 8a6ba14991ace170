//! Looks up what a handle names, which emits nothing, and dereferences it, which does.

use spirv::{Capability, Decoration, Op as Spv, StorageClass};
use umbrage_interface::{Dimension, RegisterClass, Resource};
use umbrage_vsir::{Flags, Inst, Op, Operand};

use crate::binding::DescriptorType;
use crate::emitter::SpirvEmitter;
use crate::image_types::is_multisampled;
use crate::module::{Id, OperandWords};
use crate::pipeline::{SpaceAndRegister, slot};
use crate::resources::{ResourceVariable, SecondVariable};
use crate::usage::memory_index;
use crate::{Binding, Environment, Options};

/// What a handle names.
#[derive(Clone, Copy)]
struct HandleSymbol<'a> {
    /// The instruction that gives the handle.
    inst: &'a Inst,
    /// Among the resources, the shared memories and the records.
    index: usize,
    resource: Option<&'a Resource>,
    /// Its variable, if an earlier use has declared that.
    declared: Option<ResourceVariable>,
}

/// A resource, shared memory or a record, ready to access.
pub(crate) struct ResourceAccess<'a> {
    pub resource: Option<&'a Resource>,
    pub declared: ResourceVariable,
    /// The index in an array of resources, or 0.
    element: Id,
    /// Its own register, unless an index that is not constant chooses it.
    pub slot: Option<SpaceAndRegister>,
    pub is_non_uniform: bool,
    /// Another resource may be the same memory, or another shader may change it.
    pub may_alias: bool,
}

impl ResourceAccess<'_> {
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

    pub(crate) fn is_uav(&self) -> bool {
        self.resource.is_some_and(|resource| resource.kind.class() == RegisterClass::UnorderedAccess)
    }
}

const DESCRIPTOR_INDEXING: &str = "SPV_EXT_descriptor_indexing";

/// The capabilities to index an array of these resources: with a uniform value, and with any.
fn indexing_capabilities(options: &Options, resource: &Resource) -> [Capability; 2] {
    use Capability::*;
    match options.descriptor_type(resource) {
        DescriptorType::UniformBuffer => {
            [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
        }
        DescriptorType::UniformTexelBuffer => {
            [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing]
        }
        DescriptorType::Sampler | DescriptorType::SampledImage => {
            [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing]
        }
        // These need no capability of their own.
        DescriptorType::AccelerationStructure => [Shader, ShaderNonUniform],
        DescriptorType::StorageTexelBuffer => {
            [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
        }
        DescriptorType::StorageImage => {
            [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
        }
        DescriptorType::StorageBuffer => {
            [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing]
        }
    }
}

impl<'a> SpirvEmitter<'a> {
    pub(crate) fn handle(&mut self, operand: Operand) -> ResourceAccess<'a> {
        self.dereference(self.look_up(operand), None)
    }

    pub(crate) fn part(&mut self, operand: Operand, part: SecondVariable) -> ResourceAccess<'a> {
        self.dereference(self.look_up(operand), Some(part))
    }

    /// A buffer or shared memory as raw words, even if it is declared with its type.
    pub(crate) fn words(&mut self, operand: Operand) -> ResourceAccess<'a> {
        let handle = self.handle(operand);
        if handle.declared.is_typed { self.part(operand, SecondVariable::Words) } else { handle }
    }

    pub(crate) fn resource_of(&self, operand: Operand) -> Option<&'a Resource> {
        self.look_up(operand).resource
    }

    fn look_up(&self, operand: Operand) -> HandleSymbol<'a> {
        let inst = &self.function.insts()[operand.value.inst().unwrap_or_default()];
        let index = memory_index(self.program, inst);
        let resource = self.program.interface.resources.get(index);
        HandleSymbol { inst, index, resource, declared: self.resources.declared[index] }
    }

    /// Declares the symbol's variable if this is its first use, and computes its index in an array of descriptors.
    fn dereference(&mut self, symbol: HandleSymbol<'a>, part: Option<SecondVariable>) -> ResourceAccess<'a> {
        let (HandleSymbol { inst, index, resource, declared }, program, function) =
            (symbol, self.program, self.function);
        let declared = match (resource, declared) {
            (Some(resource), _) if let Some(part) = part => self.declare_part(index, resource, part),
            (_, Some(declared)) => declared,
            (Some(resource), None) => self.declare_resource(index, resource),
            (None, None) if inst.op == Op::Record => {
                self.declare_record(index, &program.interface.records[inst.target as usize])
            }
            (None, None) => self.declare_shared(index, program.shared[inst.target as usize]),
        };
        if program.interface.export.is_some() {
            self.module.use_again(declared.variable);
        }
        let mut handle = ResourceAccess {
            resource,
            declared,
            element: 0,
            slot: resource.map(slot),
            is_non_uniform: false,
            may_alias: inst.flags.contains(Flags::MAY_ALIAS) || inst.op == Op::Record,
        };
        if let Some(resource) = resource.filter(|resource| inst.op != Op::Shared && resource.count != 1) {
            let element = function.operands(inst)[0];
            handle.element = self.operand(element);
            handle.slot =
                self.as_splat(element).map(|at| (resource.space, resource.register.wrapping_add(at)));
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

    pub(crate) fn enable_indexing(&mut self, capability: Capability) {
        if capability < Capability::ShaderNonUniform {
            return self.module.capability(capability);
        }
        self.module.extension(DESCRIPTOR_INDEXING, Some(Environment::Vulkan1_2), capability);
    }

    /// Writes an instruction that yields a descriptor or a pointer into one.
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

    /// A pointer to the part of a resource at `indices`.
    pub(crate) fn pointer_into(&mut self, handle: &ResourceAccess, pointee: Id, indices: &[Id]) -> Id {
        let mut path = OperandWords::from_elem(handle.declared.variable, 1);
        path.extend((handle.element != 0).then_some(handle.element));
        path.extend_from_slice(indices);
        if path.len() == 1 {
            return handle.declared.variable;
        }
        let pointer = self.module.pointer(handle.declared.class, pointee);
        self.descriptor_op(handle.is_non_uniform, Spv::AccessChain, pointer, &path)
    }

    /// Loads a texture that is declared together with its sampler.
    pub(crate) fn combined_image(&mut self, handle: &ResourceAccess) -> Id {
        let ty = self.module.global(Spv::TypeSampledImage, 0, &[handle.declared.ty]);
        let pointer = self.pointer_into(handle, ty, &[]);
        self.descriptor_op(handle.is_non_uniform, Spv::Load, ty, &[pointer])
    }

    /// Whether a sampler is the one that a texture is declared together with.
    pub(crate) fn are_combined(&self, texture: Operand, sampler: Operand) -> bool {
        let [texture, sampler] = [texture, sampler].map(|operand| self.look_up(operand));
        let [first, second] = [texture, sampler].map(|symbol| {
            let Binding { set, binding, .. } = self.resources.bindings[symbol.index];
            (set, binding, self.function.operand(symbol.inst, 0))
        });
        let is_combined = texture.resource.is_some_and(|it| self.is_combined_image(it));
        // One sampler may stand for those of a whole array.
        is_combined
            && (first.0, first.1) == (second.0, second.1)
            && (second.2.is_none() || first.2 == second.2)
    }

    /// Loads an image or a sampler.
    pub(crate) fn object(&mut self, handle: &ResourceAccess) -> Id {
        if handle.is_absorbed() {
            let pair = self.combined_sampler(handle, None);
            return self.module.pure(Spv::Image, handle.declared.ty, &[pair]);
        }
        if handle.resource.is_some_and(|resource| self.is_combined_image(resource)) {
            let pair = self.combined_image(handle);
            return self.descriptor_op(handle.is_non_uniform, Spv::Image, handle.declared.ty, &[pair]);
        }
        let pointer = self.pointer_into(handle, handle.declared.ty, &[]);
        self.descriptor_op(handle.is_non_uniform, Spv::Load, handle.declared.ty, &[pointer])
    }
}

#[cfg(test)]
mod tests {
    use umbrage_interface::{Resource, ResourceKind};
    use umbrage_vsir::{Builder, Role};

    use crate::emitter::SpirvEmitter;

    #[test]
    fn looking_up_emits_nothing_and_dereferencing_does() {
        let mut program = umbrage_vsir::parse("ps_5_0\nmain\nreturn").unwrap();
        program.interface.resources.push(Resource::new("bytes", ResourceKind::Raw));
        let mut builder = Builder::new(Role::Main, 1);
        let (operand, function, options) = (builder.handle(0), builder.finish(), Default::default());
        let mut emitter = SpirvEmitter::new(
            &program,
            &options,
            crate::bindings(&program.interface.resources, &options),
            None,
            &function,
        );
        let words = |emitter: &mut SpirvEmitter| emitter.module.finish().unwrap();

        let before = words(&mut emitter);
        let symbol = emitter.look_up(operand);
        assert!(symbol.resource.is_some_and(|it| it.name == "bytes") && symbol.declared.is_none());
        assert_eq!(words(&mut emitter), before);

        let variable = emitter.dereference(symbol, None).declared.variable;
        assert!(words(&mut emitter).len() > before.len());
        assert_eq!(emitter.look_up(operand).declared.map(|it| it.variable), Some(variable));
    }
}
