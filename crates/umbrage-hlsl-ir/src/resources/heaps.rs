//! The descriptor heaps. Each type that is read from one is an unbounded array with no register.

use umbrage_base::{Diagnostic, Span, codes};
use umbrage_interface::{ResourceFlags, ResourceKind};

use super::describe::resource_for;
use super::{ReachedResources, ResourceOrigin};
use crate::{Modifiers, Module, TypeId};

impl ReachedResources {
    pub(crate) fn heap(
        &mut self,
        module: &Module,
        ty: TypeId,
        of_samplers: bool,
        span: Span,
    ) -> Result<u32, Diagnostic> {
        let name = if of_samplers { "SamplerDescriptorHeap" } else { "ResourceDescriptorHeap" };
        let index = match self.find(ResourceOrigin::Heap(ty)) {
            Some(index) => index,
            None => {
                let (mut resource, element) = resource_for(&module.types, name.into(), ty, span)?;
                // One variable that asks for coherence gives it to all descriptors of its type.
                let is_coherent = module.variables.iter().any(|(_, variable)| {
                    variable.is(Modifiers::GLOBALLY_COHERENT) && module.types.innermost(variable.ty) == ty
                });
                resource.flags.set(ResourceFlags::GLOBALLY_COHERENT, is_coherent);
                (resource.flags, resource.count) = (resource.flags | ResourceFlags::HEAP, 0);
                self.lay_out_contents(&module.types, &mut resource, element);
                self.add(ResourceOrigin::Heap(ty), resource, element)
            }
        };
        if of_samplers != (self.get(index).kind == ResourceKind::Sampler) {
            let message = format!("`{name}` holds no `{}`", module.types.spelling(ty, &module.names));
            return Err(Diagnostic::error(codes::CANNOT_CONVERT, span, message));
        }
        Ok(index)
    }
}
