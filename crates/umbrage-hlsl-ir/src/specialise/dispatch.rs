//! Calls through an interface. One on a known object is inlined like any other. One on a slot that the host fills
//! becomes a `call_interface`, with a case for each class.

use smallvec::SmallVec;
use umbrage_base::{Model, codes};
use umbrage_vsir::{Flags, Op, Operand};

use super::Specialiser;
use super::call::{Argument, Outputs};
use super::objects::Instance;
use super::place::{LValue, Root};
use crate::resources::UniformObject;
use crate::values::{Result, Stop};
use crate::{ExprId, FunctionId, TypeId};

impl Specialiser<'_> {
    /// Pushes a reference to an object of a class.
    pub(super) fn cast_to_interface(&mut self, object: ExprId) -> Result {
        let (start, mut place) = (self.values.stack.len(), self.place(self.module.source(object))?);
        if let Root::Stack = place.root {
            place = self.spill(&place)?;
        }
        self.values.stack.truncate(start);
        let lane = self.objects.refer_to(Instance::Known(place));
        self.values.stack.push(lane);
        Ok(())
    }

    /// Forgets the values of the objects that a loop may change through an interface.
    pub(super) fn forget_instances(&mut self) -> Result {
        for at in 0..self.objects.instances.len() {
            if let Instance::Known(LValue { root: Root::Local(id), .. }) = self.objects.instances[at] {
                self.variables.forget(&mut self.values, id, 0..usize::MAX)?;
            }
        }
        Ok(())
    }

    fn instance(&mut self, object: ExprId) -> Result<Instance> {
        let lane = self.object(object)?;
        let known = lane
            .constant()
            .and_then(|bits| self.objects.instances.get(usize::try_from(bits.checked_sub(1)?).ok()?));
        known.copied().ok_or_else(|| {
            self.values.needs_constant(
                codes::OBJECT_NOT_CONSTANT,
                "which object this interface refers to must be known when compiling",
            )
        })
    }

    pub(super) fn dispatch(&mut self, interface: TypeId, method: FunctionId, arguments: &[ExprId]) -> Result {
        let (span, instance) = (self.values.span, self.instance(arguments[0])?);
        let (start, references) = (self.values.stack.len(), self.variables.references.len());
        let (mut bound, mut outputs) = (SmallVec::<[Argument; 8]>::new(), Outputs::new());
        for (position, &parameter) in self.module.parameters(method).iter().enumerate().skip(1) {
            bound.push(self.copy_in(position, parameter, arguments[position], &mut outputs)?);
        }
        self.values.at(span);
        let call = DispatchedCall {
            method,
            values: start..self.values.stack.len(),
            bound: &bound,
            outputs: &outputs,
        };
        let outcome = match instance {
            Instance::Known(place) => self.call_on(place, &call),
            Instance::Slot(slot, index) => self.call_slot(interface, slot, index, &call),
        };
        self.variables.references.truncate(references);
        outcome.map(|()| self.values.keep(start, call.values.end))
    }

    fn call_on(&mut self, object: LValue, call: &DispatchedCall) -> Result {
        let Some(function) = self.module.implementation(object.ty, call.method) else {
            return Err(self.missing_body(call.method));
        };
        let shift = self.values.stack.len() - call.values.start;
        self.values.stack.extend_from_within(call.values.clone());
        let ty = self.module.variables[self.module.parameters(function)[0]].ty;
        self.variables.references.push(LValue::retyped(object, ty));
        let this = Argument::Reference(self.variables.references.len() as u32 - 1);
        let copies = call.bound.iter().map(|&argument| match argument {
            Argument::Value(first) => Argument::Value(first + shift),
            other => other,
        });
        let bound: SmallVec<[Argument; 8]> = [this].into_iter().chain(copies).collect();
        self.invoke(function, call.values.start + shift, &bound, call.outputs)
    }

    fn call_slot(
        &mut self,
        interface: TypeId,
        slot: UniformObject,
        index: Operand,
        call: &DispatchedCall,
    ) -> Result {
        let (module, profile) = (self.module, self.options.profile);
        let (classes, ty) = (module.types.implementers(interface), module.functions[call.method].result);
        if profile.model < Model::V5_0 {
            return Err(self.values.error(
                codes::UNKNOWN_INTERFACE_OBJECT,
                format!("in {profile}, an interface must refer to a known object"),
            ));
        } else if classes.is_empty() {
            let name = module.types.spelling(interface, &module.names);
            return Err(self.values.error(codes::NO_IMPLEMENTATION, format!("no class implements `{name}`")));
        }
        if let [class] = classes[..] {
            return self.call_class(class, slot, index, call);
        }
        let handle = self.objects.slot_handle(&mut self.values, slot, index)?;
        let result = (module.types.components(ty) > 0)
            .then(|| self.variables.temporary(&mut self.values, ty, None))
            .transpose()?;
        self.open(Op::CallInterface, Flags::empty(), &[handle])?;
        for (position, &class) in classes.iter().enumerate() {
            let label = (position + 1 < classes.len()).then(|| self.values.builder.int(position as u32));
            self.next_arm(Op::Case, label.as_slice())?;
            match self.call_class(class, slot, index, call) {
                Err(Stop::Unreachable) => self.values.stack.truncate(call.values.end),
                other => other?,
            }
            if let Some(result) = result.filter(|_| self.values.builder.is_reachable()) {
                self.store(&LValue::new(Root::Local(result), ty), call.values.end)?;
                self.values.stack.truncate(call.values.end);
            }
        }
        self.close()?;
        if !self.values.builder.is_reachable() {
            return Err(Stop::Unreachable);
        }
        let Some(result) = result else { return Ok(()) };
        self.load(&LValue::new(Root::Local(result), ty)).map(|()| self.variables.retire(result))
    }

    fn call_class(
        &mut self,
        class: TypeId,
        slot: UniformObject,
        index: Operand,
        call: &DispatchedCall,
    ) -> Result {
        let module = self.module;
        let owner = module
            .implementation(class, call.method)
            .map_or(class, |own| module.variables[module.parameters(own)[0]].ty);
        let registers = self.objects.slot_row(&mut self.values, slot, index)?;
        let mut object = LValue::new(Root::Instance { registers, class: owner }, class);
        object.dynamic = self.values.builder.swizzle(registers, [1]);
        self.call_on(object, call)
    }
}

/// A call whose arguments have been evaluated, once for all classes.
struct DispatchedCall<'a> {
    method: FunctionId,
    /// Where they are on the stack.
    values: std::ops::Range<usize>,
    bound: &'a [Argument],
    outputs: &'a Outputs,
}
