//! Lists the resources that a source declares, used or not, for a target that binds them in order.

use rustc_hash::FxHashMap;
use umbrage_interface::{Conventions, Declaration, DeclarationKind, RegisterClass};

use super::buffers::declaration;
use super::registers::{ClaimOwner, objects_before};
use super::{ReachedResources, ResourceOrigin, UniformObject, ordered};
use crate::{Module, ObjectKind, TypeId, Types, VariableId};

/// The resources of any class among the first `components` of a type.
fn resources_before(types: &Types, ty: TypeId, components: usize) -> u32 {
    let counts = RegisterClass::ALL.iter().map(|&class| objects_before(types, ty, class, components));
    counts.fold(0, u32::saturating_add)
}

impl ReachedResources {
    /// Also tells each of the `used` resources which declaration is its own.
    pub(super) fn declarations(&mut self, module: &Module, used: &[usize]) -> Vec<Declaration> {
        let buffers = (0..self.buffers.members.len()).map(ClaimOwner::Buffer);
        let variables = self.uniforms.iter().filter(|&&it| module.types.has_objects(module.variables[it].ty));
        let owners: Vec<_> = buffers.chain(variables.copied().map(ClaimOwner::Variable)).collect();
        let order = ordered(owners.len(), &|at| {
            // The globals stand where the first of them does, and a buffer follows the resources inside it.
            let (variable, rank) = match owners[at] {
                ClaimOwner::Buffer(0) => (self.buffers.members[0].iter().map(|it| it.variable).min()?, 0),
                ClaimOwner::Buffer(buffer) => {
                    let first = self.buffers.members[buffer].first()?.variable;
                    (self.last_in_buffer(module, first), 2)
                }
                ClaimOwner::Variable(variable) | ClaimOwner::Combined(variable) => (variable, 1),
            };
            Some([self.position(module, ClaimOwner::Variable(variable)).0 as u64, rank, 0])
        });
        // Beside a struct of resources, DXC leaves room for each element of every array.
        let is_struct = |owner: &ClaimOwner| match *owner {
            ClaimOwner::Variable(it) => {
                module.types.struct_id(module.types.innermost(module.variables[it].ty)).is_some()
            }
            _ => false,
        };
        let spreads_arrays = self.options.conventions() == Conventions::Dxc && owners.iter().any(is_struct);
        let (mut declarations, mut indices) = (Vec::with_capacity(order.len()), FxHashMap::default());
        for owner in order.into_iter().map(|at| owners[at]) {
            if let Some(declaration) = self.declaration(module, owner, spreads_arrays) {
                indices.insert(owner, declarations.len() as u32);
                declarations.push(declaration);
            }
        }
        for &index in used {
            let (owner, binding) = match self.reached[index].origin {
                ResourceOrigin::Buffer(buffer) => (ClaimOwner::Buffer(buffer), 0),
                ResourceOrigin::Object(UniformObject { variable, component }) => {
                    let ty = module.variables[variable].ty;
                    (ClaimOwner::Variable(variable), resources_before(&module.types, ty, component as usize))
                }
                _ => continue,
            };
            self.reached[index].resource.declaration = indices.get(&owner).map(|&at| (at, binding));
        }
        declarations
    }

    /// The last variable of the `cbuffer` that declares one.
    fn last_in_buffer(&self, module: &Module, variable: VariableId) -> VariableId {
        let storage = module.variables[variable].storage;
        let rest = &module.globals[module.globals.binary_search(&variable).unwrap_or(module.globals.len())..];
        rest.iter()
            .copied()
            .take_while(|&it| module.variables[it].storage == storage)
            .last()
            .unwrap_or(variable)
    }

    fn declaration(&self, module: &Module, owner: ClaimOwner, spreads_arrays: bool) -> Option<Declaration> {
        let types = &module.types;
        let (kind, class, bindings, registers, hints) = match owner {
            ClaimOwner::Buffer(buffer) => {
                let declared = declaration(module, buffer);
                let is_texture = declared.is_some_and(|declared| declared.is_texture);
                (
                    if buffer == 0 { DeclarationKind::Globals } else { DeclarationKind::Plain },
                    if is_texture { RegisterClass::ShaderResource } else { RegisterClass::ConstantBuffer },
                    1,
                    declared.map(|declared| declared.registers),
                    declared.map(|declared| &declared.vulkan),
                )
            }
            ClaimOwner::Variable(variable) | ClaimOwner::Combined(variable) => {
                let crate::Variable { ty, registers, .. } = module.variables[variable];
                let object = types.object(types.innermost(ty)).map(|object| object.kind);
                let is_counted = matches!(object, Some(ObjectKind::Append | ObjectKind::Consume));
                let letters = &module.registers[registers];
                let is_chosen =
                    |class: &&RegisterClass| letters.iter().any(|it| class.name().as_bytes() == [it.letter]);
                let held = RegisterClass::ALL
                    .iter()
                    .filter(|&&class| objects_before(types, ty, class, usize::MAX) > 0);
                (
                    if is_counted { DeclarationKind::Counted } else { DeclarationKind::Plain },
                    *held.clone().find(is_chosen).or(held.clone().next())?,
                    if self.is_array(variable) && !spreads_arrays {
                        1
                    } else {
                        resources_before(types, ty, usize::MAX)
                    },
                    Some(registers),
                    module.vulkan_hints(variable),
                )
            }
        };
        let claim = self.claim(module, owner, class);
        let has_space = registers.is_some_and(|registers| !registers.is_empty());
        let (register, space) = (claim.first, has_space.then_some(claim.space));
        let hints = hints.cloned().unwrap_or_default();
        Some(Declaration { span: claim.span, kind, class, register, space, bindings, hints })
    }

    /// Reaches the resources that the interface must have even if they are unused, and gives their indices.
    pub(super) fn preserved_resources(&mut self, module: &Module) -> Vec<u32> {
        let mut preserved = Vec::new();
        let Some(vulkan) = self.options.vulkan.filter(|vulkan| vulkan.preserve_bindings) else {
            return preserved;
        };
        for variable in self.uniforms.clone() {
            let crate::Variable { ty, span, .. } = module.variables[variable];
            let holds = module.types.holds(ty);
            preserved.extend(holds.numbers.then(|| self.buffer_of(module, variable)));
            let components = match module.types.array(ty) {
                _ if self.is_array(variable) => 1,
                // As in DXC, only the elements of a flattened array that are used are kept.
                Some(_) if vulkan.flatten_resource_arrays => 0,
                _ => module.types.components(ty) as u32,
            };
            for component in (0..components).filter(|_| holds.objects) {
                // What is no resource has no binding to keep.
                preserved
                    .extend(self.object(module, UniformObject { variable, component }, span).map(|it| it.0));
            }
        }
        preserved.retain(|&index| !self.get(index).vulkan.is_inline());
        preserved
    }
}
