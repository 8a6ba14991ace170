//! The resources of a shader whose registers a [`RegisterModel`] gives out.

use umbrage_base::Diagnostic;
use umbrage_interface::{ConstantRegisters, Resource, ResourceFlags};
use umbrage_vsir::Program;

use super::bind::{VARYINGS, list, mark_varying};
use super::{Reached, ReachedResources, ResourceOrigin, UniformObject};
use crate::{Module, RegisterModel, ResourceSource, TypeId, UnboundResource, Uniforms};

impl ReachedResources {
    pub(crate) fn uniforms<'a>(&'a self, module: &'a Module) -> Uniforms<'a> {
        Uniforms {
            module,
            options: &self.options,
            variables: &self.uniforms,
            parameters: &self.uniforms[self.first_parameter..],
            members: &self.buffers.members[0],
        }
    }

    /// The constant buffer that stands for a set of registers.
    pub(crate) fn registers(&mut self, set: ConstantRegisters) -> u32 {
        let origin = ResourceOrigin::Registers(set);
        self.find(origin).unwrap_or_else(|| self.add(origin, set.resource(), TypeId::VOID))
    }

    /// The texture and the sampler of one register, for a texture that is sampled with a sampler of its own.
    pub(crate) fn pair(&mut self, [texture, sampler]: [(u32, u32); 2]) -> Option<[u32; 2]> {
        let object = |(index, element): (u32, u32)| match self.reached[index as usize].origin {
            ResourceOrigin::Object(object) => {
                Some(UniformObject { component: object.component + element, ..object })
            }
            _ => None,
        };
        let objects = [object((texture.0, 0))?, object(sampler)?];
        let count = self.get(texture.0).count;
        let name = format!("{}+{}", self.get(sampler.0).name, self.get(texture.0).name);
        Some([(texture.0, false), (sampler.0, true)].map(|(own, is_sampler)| {
            let origin = ResourceOrigin::Pair(objects, is_sampler);
            self.find(origin).unwrap_or_else(|| {
                let mut resource = Resource { name: name.clone(), count, ..self.get(own).clone() };
                resource.flags |= ResourceFlags::PAIRED;
                self.add(origin, resource, TypeId::VOID)
            })
        }))
    }

    pub(crate) fn bind_by(
        mut self,
        model: &dyn RegisterModel,
        module: &Module,
        program: &mut Program,
        live: &[u8],
    ) -> Result<(), Diagnostic> {
        for (position, inst) in program.functions[0].having(VARYINGS) {
            mark_varying(&mut program.interface, inst, live[position]);
        }
        let unbound = self.reached.drain(..).map(|Reached { resource, origin, .. }| {
            let source = match origin {
                ResourceOrigin::Object(object) => ResourceSource::Object(object),
                ResourceOrigin::Combined(sampler) => ResourceSource::Combined(sampler),
                ResourceOrigin::Pair([texture, sampler], _) => ResourceSource::Pair { texture, sampler },
                ResourceOrigin::Buffer(_)
                | ResourceOrigin::Registers(_)
                | ResourceOrigin::Linked(_)
                | ResourceOrigin::Heap(_) => ResourceSource::Uniforms,
            };
            UnboundResource { resource, source }
        });
        let mut unbound: Vec<_> = unbound.collect();
        let order = model.bind(&self.uniforms(module), &mut unbound, program)?;
        list(unbound.into_iter().map(|it| it.resource), &order, std::slice::from_mut(program));
        Ok(())
    }
}
