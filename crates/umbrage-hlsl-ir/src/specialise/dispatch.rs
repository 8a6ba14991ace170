//! Calls through an interface. One on a known object is inlined like any other. One on a slot that the host fills
//! becomes a switch, with a case for each class.

use smallvec::SmallVec;
use umbrage_base::Model;
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::call::{Argument, Outputs};
use super::place::{Place, Root};
use super::{Result, Specialiser, Stop};
use crate::resources::{Link, Object};
use crate::{ExprId, FunctionId, TypeId};

/// What a value of an interface type refers to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instance {
    Known(Place),
    /// An element of a uniform, and what an index that is not constant adds.
    Slot(Object, Operand),
}

impl Specialiser<'_> {
    /// The lane that stands for an instance. No object's has so low a value.
    pub(super) fn refer_to(&mut self, instance: Instance) -> Lane {
        self.instances.push(instance);
        Lane::Constant(self.instances.len() as u64)
    }

    /// Pushes a reference to an object of a class.
    pub(super) fn cast_to_interface(&mut self, object: ExprId) -> Result {
        let (start, mut place) = (self.stack.len(), self.place(object)?);
        if let Root::Stack = place.root {
            place = self.spill(&place)?;
        }
        self.stack.truncate(start);
        let lane = self.refer_to(Instance::Known(place));
        self.stack.push(lane);
        Ok(())
    }

    /// Forgets the values of the objects that a loop may change through an interface.
    pub(super) fn forget_instances(&mut self) -> Result {
        for at in 0..self.instances.len() {
            if let Instance::Known(Place { root: Root::Local(id), .. }) = self.instances[at] {
                self.forget(id, 0..usize::MAX)?;
            }
        }
        Ok(())
    }

    fn instance(&mut self, object: ExprId) -> Result<Instance> {
        let lane = self.object(object)?;
        let known =
            lane.constant().and_then(|bits| self.instances.get(usize::try_from(bits.checked_sub(1)?).ok()?));
        known.copied().ok_or_else(|| {
            self.needs_constant(3512, "which object this interface refers to must be known when compiling")
        })
    }

    pub(super) fn dispatch(&mut self, interface: TypeId, method: FunctionId, arguments: &[ExprId]) -> Result {
        let (span, instance) = (self.span, self.instance(arguments[0])?);
        let (start, references) = (self.stack.len(), self.references.len());
        let (mut bound, mut outputs) = (SmallVec::<[Argument; 8]>::new(), Outputs::new());
        for (position, &parameter) in self.module.parameters(method).iter().enumerate().skip(1) {
            bound.push(self.copy_in(position, parameter, arguments[position], &mut outputs)?);
        }
        self.at(span);
        let call = Call { method, values: start..self.stack.len(), bound: &bound, outputs: &outputs };
        let outcome = match instance {
            Instance::Known(place) => self.call_on(place, &call),
            Instance::Slot(slot, index) => self.call_slot(interface, slot, index, &call),
        };
        self.references.truncate(references);
        outcome.map(|()| self.keep(start, call.values.end))
    }

    fn call_on(&mut self, object: Place, call: &Call) -> Result {
        let Some(function) = self.module.implementation(object.ty, call.method) else {
            return Err(self.missing_body(call.method));
        };
        let shift = self.stack.len() - call.values.start;
        self.stack.extend_from_within(call.values.clone());
        let ty = self.module.variables[self.module.parameters(function)[0]].ty;
        self.references.push(Place::retyped(object, ty));
        let this = Argument::Reference(self.references.len() as u32 - 1);
        let copies = call.bound.iter().map(|&argument| match argument {
            Argument::Value(first) => Argument::Value(first + shift),
            other => other,
        });
        let bound: SmallVec<[Argument; 8]> = [this].into_iter().chain(copies).collect();
        self.invoke(function, call.values.start + shift, &bound, call.outputs)
    }

    fn call_slot(&mut self, interface: TypeId, slot: Object, index: Operand, call: &Call) -> Result {
        let (module, profile) = (self.module, self.options.profile);
        let (classes, ty) = (module.types.implementers(interface), module.functions[call.method].result);
        if profile.model < Model::V5_0 {
            return Err(self.error(3544, format!("in {profile}, an interface must refer to a known object")));
        } else if classes.is_empty() {
            let name = module.types.spelling(interface, &module.names);
            return Err(self.error(3545, format!("no class implements `{name}`")));
        }
        if let [class] = classes[..] {
            return self.call_class(class, slot, index, call);
        }
        let row = self.slot_row(Link::Classes(slot.variable), slot, index)?;
        let selector = self.builder.swizzle(row, [0]);
        let result = (module.types.components(ty) > 0).then(|| self.temporary(ty, None)).transpose()?;
        self.open(Op::Switch, Flags::BRANCH, &[selector])?;
        for (position, &class) in classes.iter().enumerate() {
            let label = (position + 1 < classes.len()).then(|| self.builder.int(position as u32));
            self.next_arm(Op::Case, label.as_slice())?;
            match self.call_class(class, slot, index, call) {
                Err(Stop::Unreachable) => self.stack.truncate(call.values.end),
                other => other?,
            }
            if let Some(result) = result.filter(|_| self.builder.is_reachable()) {
                self.store(&Place::new(Root::Local(result), ty), call.values.end)?;
                self.stack.truncate(call.values.end);
            }
        }
        self.close()?;
        if !self.builder.is_reachable() {
            return Err(Stop::Unreachable);
        }
        let Some(result) = result else { return Ok(()) };
        self.load(&Place::new(Root::Local(result), ty)).map(|()| self.locals.retire(result))
    }

    fn call_class(&mut self, class: TypeId, slot: Object, index: Operand, call: &Call) -> Result {
        let module = self.module;
        let owner = module
            .implementation(class, call.method)
            .map_or(class, |own| module.variables[module.parameters(own)[0]].ty);
        let registers = self.slot_row(Link::Registers(slot.variable), slot, index)?;
        let mut object = Place::new(Root::Instance { registers, class: owner }, class);
        object.dynamic = self.builder.swizzle(registers, [1]);
        self.call_on(object, call)
    }

    fn slot_row(&mut self, link: Link, slot: Object, index: Operand) -> Result<Operand> {
        let handle = self.linked_handle(link, Operand::NONE)?;
        let load = Inst::new(Op::LoadUniform, vsir::Scalar::Int.vector(4)).at(slot.component);
        Ok(self.builder.emit(load, &[handle, index]))
    }

    /// `registers` says where the instance is that has the member.
    pub(super) fn linked_handle(&mut self, link: Link, registers: Operand) -> Result<Operand> {
        let (module, span) = (self.module, self.span);
        let resource = self.resources()?.linked(module, link, span)?;
        let lane = [0, 2, 3, 2][self.resources()?.get(resource).kind.class() as usize];
        let index =
            registers.present().map_or(Operand::NONE, |registers| self.builder.swizzle(registers, [lane]));
        self.emit_handle(resource, index, Flags::empty())
    }
}

/// A call whose arguments have been evaluated, once for all classes.
struct Call<'a> {
    method: FunctionId,
    /// Where they are on the stack.
    values: std::ops::Range<usize>,
    bound: &'a [Argument],
    outputs: &'a Outputs,
}
