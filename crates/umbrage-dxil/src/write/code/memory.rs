//! Private arrays, constant tables and shared memory. Each lane of a variable is an array of its own.

use umbrage_vsir::{AtomicOp, Inst, Op, Scalar, lanes_of, ops};

use super::values::{Number, full_type};
use super::{CodeWriter, LiveFunction};
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{
    BodyBuilder, CastCode, LlvmOpcode, LlvmTypeId, LlvmValueId, ModuleBuilder, Predicate, TypeShape,
};
use crate::write::features::Feature;
use crate::write::shared::{SharedArray, SharedArrays};

pub(super) const SHARED_SPACE: u32 = 3;

/// The address of an array, and its type.
type ArrayAddress = (LlvmValueId, LlvmTypeId);

/// A bool takes a word in memory.
fn stored_type(scalar: Scalar) -> LlvmScalar {
    if scalar == Scalar::Bool { I32 } else { full_type(scalar) }
}

/// As bitcode has it: the logarithm of the bytes, plus one.
pub(super) fn alignment(ty: LlvmScalar) -> u8 {
    (ty.bits() / 4).ilog2() as u8
}

/// Makes an array for each lane of each variable that is loaded. The body must still be in its first block.
pub(super) fn allocate(
    module: &mut ModuleBuilder,
    body: &mut BodyBuilder,
    LiveFunction { function, live }: LiveFunction,
) -> Vec<[Option<ArrayAddress>; 4]> {
    let mut arrays = vec![[None; 4]; function.variables.len()];
    for (position, load) in function.having(ops![LoadVariable]) {
        let variable = &function.variables[load.target as usize];
        let element = stored_type(variable.row.scalar);
        for lane in lanes_of(live[position]) {
            arrays[load.target as usize][lane].get_or_insert_with(|| match &variable.table {
                Some(table) => {
                    let (contents, ty) = module
                        .array(element, table[lane..].iter().copied().step_by(variable.row.lanes.into()));
                    (module.global(format!("table.{contents}"), ty, 0, Some(contents)), ty)
                }
                None => {
                    let (one, scalar) = (module.int(1), module.scalar_type(element));
                    let ty = module.ty(TypeShape::Array(variable.rows, scalar));
                    let pointer = module.address_type(ty, 0);
                    (body.value(LlvmOpcode::Allocate, alignment(element), pointer, &[ty, one]), ty)
                }
            });
        }
    }
    arrays
}

impl CodeWriter<'_, '_> {
    /// The address of an element. A constant index is brought into range, as the validator demands.
    pub(super) fn element(&mut self, (array, ty): ArrayAddress, mut index: LlvmValueId) -> LlvmValueId {
        let (zero, module) = (self.int(0), &mut *self.module);
        if let (TypeShape::Array(length, _), Some(known)) = (module.types[ty].shape, module.bits_of(index))
            && known >= length.into()
        {
            index = zero;
        }
        // Bitcode does not record the type of the result.
        self.body.value(LlvmOpcode::Element, 0, ty, &[ty, array, zero, index])
    }

    pub(super) fn load(&mut self, address: LlvmValueId, ty: LlvmScalar) -> LlvmValueId {
        self.result(LlvmOpcode::Load, alignment(ty), ty, &[address])
    }

    /// A store with a constant index that is out of range is left out.
    fn store(&mut self, array: ArrayAddress, index: LlvmValueId, length: u32, Number { id, ty, .. }: Number) {
        if self.module.bits_of(index).is_none_or(|known| known < length.into()) {
            let address = self.element(array, index);
            self.usage.features.note_type(ty);
            self.body.effect(LlvmOpcode::Store, alignment(ty), &[address, id]);
        }
    }

    pub(super) fn access_variable(&mut self, position: usize, inst: &Inst) {
        let (function, arrays) = (self.function, self.arrays[inst.target as usize]);
        let (variable, index) =
            (&function.variables[inst.target as usize], self.sum(function.operand(inst, 0), inst.offset));
        let ty = stored_type(variable.row.scalar);
        for lane in lanes_of(self.live[position]) {
            let Some(array) = arrays[lane] else { continue };
            if inst.op == Op::StoreVariable {
                let earlier = (inst.mask & !(0xf << lane)).count_ones() as usize;
                let value = self.lane_as(function.operand(inst, 1), earlier, ty);
                self.store(array, index, variable.rows, Number::new(value, ty));
                continue;
            }
            let address = self.element(array, index);
            let mut value = self.load(address, ty);
            if variable.row.scalar == Scalar::Bool {
                let zero = self.int(0);
                value = self.compare(Predicate::NotEqual, [value, zero]);
            }
            self.values[position][lane] = Number::new(value, full_type(variable.row.scalar));
        }
    }

    pub(super) fn is_shared(&self, inst: &Inst) -> bool {
        SharedArrays::accessed_by(self.function, inst).is_some()
    }

    pub(super) fn shared_global(&mut self, ty: LlvmTypeId, bytes: u32) -> LlvmValueId {
        self.shader.shared_bytes += bytes;
        self.declarations.shared_globals += 1;
        self.module.global(format!("shared.{}", self.declarations.shared_globals - 1), ty, SHARED_SPACE, None)
    }

    /// The access has one lane, and its element is an index into one of the [`SharedArrays`].
    pub(super) fn access_shared(&mut self, position: usize, inst: &Inst) {
        let (function, number) = (self.function, SharedArrays::accessed_by(self.function, inst).unwrap_or(0));
        let SharedArray { length, element } = self.shader.shared[number as usize];
        let array = match self.shader.shared_globals.get(&number) {
            Some(&known) => known,
            None => {
                let scalar = self.module.scalar_type(element);
                let ty = self.module.ty(TypeShape::Array(length, scalar));
                let array = (self.shared_global(ty, length * element.bits() / 8), ty);
                self.shader.shared_globals.insert(number, array);
                array
            }
        };
        self.usage.needs_group = true;
        let (index, data) = (self.lane(function.operand(inst, 1), 0), function.operand(inst, 3));
        // Only floats in an array of words differ from its type.
        let is_recast = element == I32 && [inst.ty.scalar, data.scalar].contains(&Scalar::Float);
        if matches!(inst.op, Op::StoreBuffer | Op::StoreShort) {
            let value = self.lane_as(data, 0, if is_recast { F32 } else { element });
            let value = if is_recast { self.cast(CastCode::Bitcast, value, I32) } else { value };
            return self.store(array, index, length, Number::new(value, element));
        }
        let address = self.element(array, index);
        self.usage.features.set(Feature::Atomic64OnGroupShared, inst.op == Op::Atomic && element == I64);
        self.values[position][0] = match inst.atomic_op() {
            Some(op) => self.memory_atomic(inst, op, address, element),
            None => match self.load(address, element) {
                word if is_recast => Number::new(self.cast(CastCode::Bitcast, word, F32), F32),
                value => Number::new(value, element),
            },
        };
    }

    pub(super) fn memory_atomic(
        &mut self,
        inst: &Inst,
        op: AtomicOp,
        address: LlvmValueId,
        ty: LlvmScalar,
    ) -> Number {
        /// LLVM's codes, in the order of [`AtomicOp`].
        const CODES: [u8; 9] = [1, 3, 5, 6, 8, 7, 10, 9, 0];
        let [value, expected] = [3, 4].map(|at| self.lane(self.function.operand(inst, at), 0));
        if let Some(&code) = CODES.get(op as usize) {
            return Number::new(self.result(LlvmOpcode::Atomic, code, ty, &[address, value]), ty);
        }
        let members = [ty, I1].map(|member| self.module.scalar_type(member));
        let outcome = self.module.unnamed_struct(&members);
        let outcome = self.body.value(LlvmOpcode::CompareExchange, 0, outcome, &[address, expected, value]);
        self.member(outcome, 0, ty)
    }
}
