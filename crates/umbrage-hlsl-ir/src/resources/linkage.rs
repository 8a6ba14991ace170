//! Class linkage: gives out interface slots, numbers the classes, and binds the instances that could fill a slot.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{
    self as interface, BaseType, BufferKind, Class, ClassInstance, Dimension, InterfaceSlots, RegisterClass,
    Resource, ResourceFlags, ResourceKind, TypeClass,
};
use umbrage_vsir::{Op, Program};

use super::describe::{descend, resource_for, resource_kind};
use super::registers::{Claim, ClaimOwner, Extent, objects_before};
use super::{ReachedResources, ResourceOrigin, UniformObject};
use crate::layout::{Layout, ROW_BYTES};
use crate::{Module, Type, TypeId, VariableId};

const SLOT_TABLE: &str = "$ThisPointer";
const MOST_SLOTS: u32 = 253;

/// What code reaches of an instance that the host chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LinkedResource {
    /// For each slot of a variable, a row that says where its instance is.
    Registers(VariableId),
    /// Those slots, to call through.
    Slots(VariableId),
    /// The constant buffer with an instance's numbers, as the methods of one class read it.
    Numbers(TypeId),
    /// One component of it.
    Object(TypeId, u32),
}

/// What is used, each in the order of its numbers.
#[derive(Default)]
pub(super) struct Linkage {
    links: Vec<(usize, LinkedResource)>,
    /// With the first slot of each.
    variables: Vec<(VariableId, u32)>,
    slots: u32,
    classes: Vec<TypeId>,
    /// With the id of each one's class.
    instances: Vec<(VariableId, usize)>,
}

impl Linkage {
    /// Whether the methods of a class reach its members of some kind. FXC asks only of a class's own methods, which
    /// is wrong just if it has instances.
    fn uses(&self, resources: &ReachedResources, module: &Module, id: usize, wanted: RegisterClass) -> bool {
        let has_instances = self.instances.iter().any(|instance| instance.1 == id);
        let mut owners =
            module.types.lineage(self.classes[id]).take(if has_instances { usize::MAX } else { 1 });
        owners.any(|owner| self.links.iter().any(|&(index, link)| {
            matches!(link, LinkedResource::Numbers(class) | LinkedResource::Object(class, _) if module.types.get(class) == Type::Struct(owner))
                && resources.reached[index].resource.kind.class() == wanted
        }))
    }

    fn first_slot(&self, variable: VariableId) -> Option<u32> {
        self.variables.iter().find(|known| known.0 == variable).map(|known| known.1)
    }
}

fn elements(module: &Module, variable: VariableId) -> u32 {
    let (types, ty) = (&module.types, module.variables[variable].ty);
    (types.components(ty) / types.components(types.innermost(ty)).max(1)) as u32
}

impl ReachedResources {
    pub(crate) fn linked(
        &mut self,
        module: &Module,
        link: LinkedResource,
        span: Span,
    ) -> Result<u32, Diagnostic> {
        if let Some(index) = self.find(ResourceOrigin::Linked(link)) {
            return Ok(index);
        }
        let buffer = |name: &str, count| Resource {
            dimension: Dimension::None,
            count,
            ..Resource::new(name, ResourceKind::ConstantBuffer)
        };
        let (mut resource, element) = match link {
            LinkedResource::Registers(_) => (buffer(SLOT_TABLE, 1), TypeId::VOID),
            LinkedResource::Slots(variable) => (
                buffer(&module.names[module.variables[variable].name], elements(module, variable)),
                TypeId::VOID,
            ),
            LinkedResource::Numbers(class) => {
                (buffer(&module.types.spelling(class, &module.names), 0), TypeId::VOID)
            }
            LinkedResource::Object(class, component) => {
                let mut name = module.types.spelling(class, &module.names);
                let ty = descend(module, class, component as usize, &mut name);
                let (resource, element) = resource_for(&module.types, name, ty, span)?;
                let register =
                    objects_before(&module.types, class, resource.kind.class(), component as usize);
                (Resource { register, count: 0, ..resource }, element)
            }
        };
        resource.flags |= ResourceFlags::LINKED;
        Ok(self.add(ResourceOrigin::Linked(link), resource, element))
    }

    /// Takes the linked resources out of `used`, and gives the slots their numbers, in the order of the code.
    pub(super) fn number_slots(
        &mut self,
        module: &Module,
        program: &mut Program,
        used: &mut [Option<Extent>],
    ) -> Result<Linkage, Box<Diagnostic>> {
        let mut linkage = Linkage::default();
        if !self.reached.iter().any(|reached| matches!(reached.origin, ResourceOrigin::Linked(_))) {
            return Ok(linkage);
        }
        for inst in program
            .functions
            .iter()
            .flat_map(|function| function.insts())
            .filter(|inst| inst.op == Op::Resource)
        {
            let index = inst.target as usize;
            let ResourceOrigin::Linked(link) = self.reached[index].origin else { continue };
            linkage.links.extend(used[index].take().map(|_| (index, link)));
            if let LinkedResource::Registers(variable) | LinkedResource::Slots(variable) = link
                && linkage.first_slot(variable).is_none()
            {
                self.add_slots(module, variable, &mut linkage)?;
            }
        }
        for function in &mut program.functions {
            for position in 0..function.insts().len() {
                let inst = &function.insts()[position];
                let handle = function.operands(inst).first().filter(|_| inst.op == Op::LoadUniform);
                let origin = handle
                    .and_then(|&handle| function.definition(handle))
                    .map(|handle| self.reached[handle.target as usize].origin);
                if let Some(ResourceOrigin::Linked(LinkedResource::Registers(variable))) = origin {
                    function.set_offset(position, inst.offset + linkage.first_slot(variable).unwrap_or(0));
                }
            }
        }
        for &(index, link) in &linkage.links {
            if let LinkedResource::Slots(variable) = link {
                self.reached[index].resource.register = linkage.first_slot(variable).unwrap_or(0);
            }
        }
        Ok(linkage)
    }

    fn add_slots(
        &self,
        module: &Module,
        variable: VariableId,
        linkage: &mut Linkage,
    ) -> Result<(), Box<Diagnostic>> {
        let crate::Variable { ty, span, .. } = module.variables[variable];
        if !self.options.capabilities.class_linkage {
            let error = Diagnostic::unsupported(span, "dynamic class linkage, which Vulkan does not have");
            return Err(error
                .with_note("call an instance of a class, or compile to DXBC and translate that")
                .into());
        }
        linkage.variables.push((variable, linkage.slots));
        linkage.slots += elements(module, variable);
        if linkage.slots > MOST_SLOTS {
            return Err(Diagnostic::error(
                codes::TOO_MANY_SLOTS,
                span,
                format!("a shader has at most {MOST_SLOTS} interface slots"),
            )
            .into());
        }
        for class in module.types.implementers(module.types.innermost(ty)) {
            if !linkage.classes.contains(&class) {
                linkage.classes.push(class);
            }
        }
        Ok(())
    }

    /// Counts as used, in every instance of a class, what that class's methods use.
    pub(super) fn use_instances(
        &mut self,
        module: &Module,
        linkage: &mut Linkage,
        used: &mut Vec<Option<Extent>>,
        words: &mut Vec<super::bind::UsedWords>,
    ) -> Result<(), Box<Diagnostic>> {
        if linkage.slots == 0 {
            return Ok(());
        }
        let mut reached = Vec::new();
        for variable in self.uniforms.clone() {
            let declared = &module.variables[variable];
            let (class, (buffer, offset)) =
                (module.types.innermost(declared.ty), self.buffers.place(variable));
            let is_in_texture =
                super::buffers::declaration(module, buffer).is_some_and(|buffer| buffer.is_texture);
            let size = module.types.components(class) as u32;
            let id = linkage.classes.iter().position(|&known| known == class);
            let Some(id) = id.filter(|_| size > 0 && !is_in_texture) else { continue };
            linkage.instances.push((variable, id));
            if module.types.holds(class).numbers {
                let index = self.buffer_of(module, variable);
                reached.push(index);
                if linkage.uses(self, module, id, RegisterClass::ConstantBuffer) {
                    words.push(super::bind::UsedWords::new(index, offset, 1));
                }
            }
            for component in
                (0..size * elements(module, variable)).filter(|_| module.types.has_objects(class))
            {
                let object =
                    module.types.object(descend(module, declared.ty, component as usize, &mut String::new()));
                let kind = object.and_then(|object| resource_kind(object.kind));
                if kind.is_some_and(|kind| linkage.uses(self, module, id, kind.class())) {
                    reached
                        .push(self.object(module, UniformObject { variable, component }, declared.span)?.0);
                }
            }
        }
        linkage.instances.sort_by_key(|instance| self.buffers.place(instance.0).0);
        used.resize(self.reached.len(), None);
        reached.into_iter().for_each(|index| used[index as usize] = Some(Extent { first: 0, last: 0 }));
        Ok(())
    }

    /// Fills in the tables, once registers are given out. Gives the resources that are to follow the bound ones.
    pub(super) fn reflect_linkage(
        &self,
        module: &Module,
        linkage: &Linkage,
        claims: &[Claim],
        interface: &mut interface::Interface,
    ) -> Vec<usize> {
        let (types, tables) = (&module.types, &mut interface.linkage);
        for (id, _) in types.structs.iter().filter(|(_, class)| !class.interfaces.is_empty()) {
            let name = |id| types.structs[id].name.map_or("<unnamed>", |name| &module.names[name]).to_owned();
            tables
                .implements
                .insert(name(id), types.structs[id].interfaces.iter().copied().map(name).collect());
        }
        if linkage.slots == 0 {
            return Vec::new();
        }
        tables.classes = (0..linkage.classes.len()).map(|id| self.class(module, linkage, id)).collect();
        let mut next_table = 0..;
        for &(variable, _) in &linkage.variables {
            let classes = types.implementers(types.innermost(module.variables[variable].ty));
            let ids =
                classes.iter().filter_map(|class| linkage.classes.iter().position(|known| known == class));
            let classes = ids.map(|id| id as u16).zip(&mut next_table).collect();
            tables.slots.push(InterfaceSlots { count: elements(module, variable), classes });
        }
        for &(variable, id) in &linkage.instances {
            let first = |class, count: u16| {
                let claim = claims
                    .iter()
                    .find(|claim| (claim.owner, claim.class) == (ClaimOwner::Variable(variable), class))?;
                claim.first.filter(|_| count > 0).map(|first| first as u16)
            };
            let (class, (buffer, offset)) = (&tables.classes[id], self.buffers.place(variable));
            let buffer = self.indices.get(&ResourceOrigin::Buffer(buffer)).filter(|_| class.registers > 0);
            tables.instances.push(ClassInstance {
                name: module.names[module.variables[variable].name].to_owned(),
                class: id as u16,
                count: elements(module, variable) as u16,
                buffer: buffer.map_or(u16::MAX, |&index| self.get(index).register as u16),
                offset: buffer.map_or(u16::MAX, |_| (offset / ROW_BYTES) as u16),
                first_texture: first(RegisterClass::ShaderResource, class.textures),
                first_sampler: first(RegisterClass::Sampler, class.samplers),
            });
        }
        let after = interface.buffers.iter().take_while(|buffer| buffer.name.starts_with('$')).count();
        interface.buffers.insert(after, self.slot_table(module, linkage));
        linkage.links.iter().map(|link| link.0).collect()
    }

    fn class(&self, module: &Module, linkage: &Linkage, id: usize) -> Class {
        let (types, class) = (&module.types, linkage.classes[id]);
        let count = |wanted| match wanted {
            _ if !linkage.uses(self, module, id, wanted) => 0,
            RegisterClass::ConstantBuffer => Layout::Rows.size(types, class).div_ceil(ROW_BYTES) as u16,
            _ => objects_before(types, class, wanted, usize::MAX) as u16,
        };
        Class {
            name: types.spelling(class, &module.names),
            registers: count(RegisterClass::ConstantBuffer),
            textures: count(RegisterClass::ShaderResource),
            samplers: count(RegisterClass::Sampler),
        }
    }

    fn slot_table(&self, module: &Module, linkage: &Linkage) -> interface::Buffer {
        let variables = self.uniforms.iter().filter_map(|&variable| {
            let (declared, first) = (&module.variables[variable], linkage.first_slot(variable));
            let inner =
                Some(module.types.innermost(declared.ty)).filter(|&ty| module.types.is_interface(ty))?;
            let ty = interface::Type {
                name: module.types.spelling(inner, &module.names).into(),
                class: TypeClass::InterfacePointer,
                base: BaseType::InterfacePointer,
                rows: 1,
                columns: 4,
                elements: if inner == declared.ty { 0 } else { elements(module, variable) },
                members: Vec::new(),
            };
            Some(interface::Variable {
                name: module.names[declared.name].to_owned(),
                offset: first.unwrap_or(u32::MAX),
                size: first.map_or(0, |_| elements(module, variable)),
                ty,
                used: first.is_some(),
                user_packed: false,
                default: None,
                textures: None,
                samplers: None,
            })
        });
        let variables: Vec<_> = variables.collect();
        // FXC's sum wraps round at a variable with no slot.
        let size = if variables.iter().all(|variable| variable.used) {
            linkage.slots.next_multiple_of(ROW_BYTES)
        } else {
            0
        };
        interface::Buffer { name: SLOT_TABLE.into(), kind: BufferKind::InterfacePointers, size, variables }
    }
}
