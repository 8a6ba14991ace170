//! Objects, their handles, and all that is read from or written to a resource.

mod addresses;
mod buffers;
mod combined;
mod methods;
mod textures;
mod units;

use umbrage_base::codes;
use umbrage_interface::RegisterClass;
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

pub(super) use self::methods::{AtomicCall, MethodCall, push_status};
pub(super) use self::textures::Sampling;
use self::units::AccessUnit;
use super::place::{LValue, Root};
use crate::resources::{LinkedResource, ReachedResources, UniformObject};
use crate::values::{Result, ValueBuilder};
use crate::{Module, Options, VariableId};

/// What a variable holds where paths with different objects have met. A zero is no object either.
pub(super) const UNKNOWN_OBJECT: Lane = Lane::Constant(u64::MAX);

/// What a value of an interface type refers to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instance {
    Known(LValue),
    /// An element of a uniform, and what an index that is not constant adds.
    Slot(UniformObject, Operand),
}

impl UniformObject {
    fn lane(self) -> Lane {
        Lane::Constant((u64::from(self.variable.0) + 1) << 32 | u64::from(self.component))
    }

    fn from_lane(lane: Lane) -> Option<Self> {
        let bits = lane.constant().filter(|_| lane != UNKNOWN_OBJECT)?;
        Some(Self { variable: VariableId(((bits >> 32) as u32).checked_sub(1)?), component: bits as u32 })
    }
}

pub(super) struct Objects<'a> {
    module: &'a Module,
    options: &'a Options,
    pub resources: &'a mut ReachedResources,
    /// What the values of interface types refer to.
    pub instances: Vec<Instance>,
    /// The shared memories that are not accessed in words.
    units: Vec<(u32, AccessUnit)>,
}

impl<'a> Objects<'a> {
    pub(super) fn new(module: &'a Module, options: &'a Options, resources: &'a mut ReachedResources) -> Self {
        Self { module, options, resources, instances: Vec::new(), units: Vec::new() }
    }

    pub(crate) fn handle_of(&mut self, values: &mut ValueBuilder, lane: Lane) -> Result<Operand> {
        if let Lane::Of(_) = lane {
            return Ok(values.builder.scalar(vsir::Scalar::Handle, lane));
        }
        let object = known_object(values, lane)?;
        self.resource_handle(values, object, Operand::NONE)
    }

    fn resource_handle(
        &mut self,
        values: &mut ValueBuilder,
        object: UniformObject,
        dynamic: Operand,
    ) -> Result<Operand> {
        let (module, span) = (self.module, values.span);
        let (resource, index) = self.resources.object(module, object, span)?;
        let mut flags = Flags::empty();
        let index = match (index.map(|index| values.builder.int(index)), dynamic.present()) {
            (Some(index), Some(dynamic)) => {
                flags.set(Flags::NON_UNIFORM, is_non_uniform(values, dynamic, 0));
                values.builder.op(Op::IAdd, &[dynamic, index])
            }
            (index, _) => index.unwrap_or(Operand::NONE),
        };
        self.emit_handle(values, resource, index, flags)
    }

    pub(crate) fn emit_handle(
        &mut self,
        values: &mut ValueBuilder,
        resource: u32,
        index: Operand,
        flags: Flags,
    ) -> Result<Operand> {
        let class = self.resources.get(resource).kind.class();
        let op = if class == RegisterClass::UnorderedAccess { Op::View } else { Op::Resource };
        let may_alias =
            self.options.resources_may_alias && (op == Op::View || class == RegisterClass::ShaderResource);
        let flags = if may_alias { flags | Flags::MAY_ALIAS } else { flags };
        Ok(values.builder.emit(Inst::new(op, vsir::Type::HANDLE).on(resource).with(flags), &[index]))
    }

    pub(crate) fn shared_place(&mut self, values: &mut ValueBuilder, variable: VariableId) -> Result<LValue> {
        let module = self.module;
        let (index, stride) = self.resources.shared(module, variable);
        self.choose_unit(values, index, module.variables[variable].ty);
        let handle = values.builder.emit(Inst::new(Op::Shared, vsir::Type::HANDLE).on(index), &[]);
        Ok(LValue::new(
            Root::Memory { handle, element: Operand::NONE, stride },
            module.variables[variable].ty,
        ))
    }

    /// The lane that stands for an instance. No object's has so low a value.
    pub(crate) fn refer_to(&mut self, instance: Instance) -> Lane {
        self.instances.push(instance);
        Lane::Constant(self.instances.len() as u64)
    }

    /// The row of the host's table that says what is in an interface slot.
    pub(crate) fn slot_row(
        &mut self,
        values: &mut ValueBuilder,
        slot: UniformObject,
        index: Operand,
    ) -> Result<Operand> {
        let handle = self.linked_handle(values, LinkedResource::Registers(slot.variable), Operand::NONE)?;
        let load = Inst::new(Op::LoadUniform, vsir::Scalar::Int.vector(4)).at(slot.component);
        Ok(values.builder.emit(load, &[handle, index]))
    }

    /// The interface slot that is `index` after `slot`.
    pub(crate) fn slot_handle(
        &mut self,
        values: &mut ValueBuilder,
        slot: UniformObject,
        index: Operand,
    ) -> Result<Operand> {
        let resource =
            self.resources.linked(self.module, LinkedResource::Slots(slot.variable), values.span)?;
        let first = values.builder.int(slot.component);
        let element = index.present().map_or(first, |index| values.builder.op(Op::IAdd, &[index, first]));
        self.emit_handle(values, resource, element, Flags::empty())
    }

    /// `registers` says where the instance is that has the member.
    pub(crate) fn linked_handle(
        &mut self,
        values: &mut ValueBuilder,
        link: LinkedResource,
        registers: Operand,
    ) -> Result<Operand> {
        let (module, span) = (self.module, values.span);
        let resource = self.resources.linked(module, link, span)?;
        let lane = [0, 2, 3, 2][self.resources.get(resource).kind.class() as usize];
        let index =
            registers.present().map_or(Operand::NONE, |registers| values.builder.swizzle(registers, [lane]));
        self.emit_handle(values, resource, index, Flags::empty())
    }
}

pub(crate) fn known_object(values: &ValueBuilder, lane: Lane) -> Result<UniformObject> {
    UniformObject::from_lane(lane).ok_or_else(|| {
        values.needs_constant(
            codes::OBJECT_NOT_CONSTANT,
            "which object this is must be known when compiling, and it must be set",
        )
    })
}

/// The index of the resource that a handle names.
pub(crate) fn resource_of(values: &ValueBuilder, handle: Operand) -> u32 {
    values.builder.function.definition(handle).map_or(0, |inst| inst.target)
}

/// Whether an index is computed from a marked one.
pub(crate) fn is_non_uniform(values: &ValueBuilder, index: Operand, depth: u32) -> bool {
    let Some(value) = values.builder.lane(index, 0).value() else { return false };
    let function = &values.builder.function;
    value.inst().map(|position| &function.insts()[position]).is_some_and(|inst| {
        let is_arithmetic = depth < 6 && inst.op.is(vsir::Traits::LANEWISE);
        inst.flags.contains(Flags::NON_UNIFORM)
            || is_arithmetic
                && function.operands(inst).iter().any(|&operand| is_non_uniform(values, operand, depth + 1))
    })
}
