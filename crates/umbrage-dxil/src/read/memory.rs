//! Private arrays, constant tables and shared memory.
//!
//! Each is a flat list of numbers, whatever arrays and structs it is declared as, and a pointer counts those.

use umbrage_vsir::{AtomicOp, Inst, Op, Operand, Scalar, SharedMemory, Type, Variable};

use super::DxilReader;
use super::values::{Held, NumericType, SIGNED, UNSIGNED, lane, widened};
use super::vectors::Numbers;
use crate::bitcode::{LlvmInstruction, LlvmOpcode, LlvmTypeId, TypeShape, ValueForm};
use crate::error::Result;

pub(super) const SHARED_SPACE: u32 = 3;
/// Constant expressions inside each other.
const NESTING: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// A variable, or shared memory.
    pub memory: u32,
    pub is_shared: bool,
    /// The type that its numbers are kept as.
    pub kept: NumericType,
    pub offset: u32,
    /// What is added to `offset`, or `NONE`.
    pub index: Operand,
}

impl DxilReader<'_> {
    /// Those that the code may change get their first values before it starts.
    pub(super) fn initialise_globals(&mut self) -> Result<()> {
        let module = self.module;
        for (value, global) in
            (0..).zip(&module.values).take(if module.globals.is_empty() { 0 } else { usize::MAX })
        {
            let ValueForm::Global(index) = global.form else { continue };
            let global = module.globals[index as usize];
            let Some(initialiser) = global
                .initialiser
                .filter(|&it| !global.is_constant && global.space == 0 && !self.is_undefined(it))
            else {
                continue;
            };
            // A library lists the functions that set its statics, which its shaders have inlined.
            if module.names.get(&value).is_some_and(|name| name.starts_with("llvm.")) {
                continue;
            }
            let Pointer { memory, kept, .. } = self.pointer(value)?;
            for (row, bits) in (0..).zip(self.contents(initialiser, global.ty, kept)?) {
                let data = self.builder.splat(kept.scalar.vector(1), bits);
                self.builder.emit(
                    Inst::new(Op::StoreVariable, Type::VOID).on(memory).at(row).masked(1),
                    &[Operand::NONE, data],
                );
            }
        }
        Ok(())
    }

    /// The numbers of a constant, in order.
    fn contents(&mut self, constant: u32, ty: LlvmTypeId, kept: NumericType) -> Result<Vec<u64>> {
        let (module, mut all, mut work) = (self.module, Vec::new(), vec![constant]);
        while let Some(value) = work.pop() {
            let value =
                module.values.get(value as usize).ok_or_else(|| self.error("a constant is not defined"))?;
            let count = module.types[value.ty].scalars as usize;
            match value.form {
                ValueForm::Aggregate(members) => {
                    self.spend(members.of(&module.words).len())?;
                    work.extend(members.of(&module.words).iter().rev().map(|&member| member as u32));
                }
                ValueForm::Data(data) => {
                    self.spend(data.of(&module.words).len())?;
                    all.extend_from_slice(data.of(&module.words));
                }
                ValueForm::Bits(_) | ValueForm::Undefined => {
                    self.spend(count)?;
                    all.resize(
                        all.len() + count,
                        if let ValueForm::Bits(bits) = value.form { bits } else { 0 },
                    );
                }
                _ => return Err(self.unsupported("an array that starts with addresses in it")),
            }
        }
        if all.len() != module.types[ty].scalars as usize {
            return Err(self.error("a constant is not of its variable's type"));
        }
        all.iter_mut().for_each(|bits| *bits = widened(kept, *bits));
        Ok(all)
    }

    fn allocate(&mut self, id: LlvmTypeId, is_shared: bool, table: Option<u32>) -> Result<Pointer> {
        let ty = &self.module.types[id];
        if !ty.is_uniform && ty.has_wide
            || !(1..=umbrage_base::limits::COMPONENTS).contains(&(ty.scalars as usize))
        {
            return Err(
                self.unsupported("an array that is empty, is huge, or mixes 64-bit numbers with others")
            );
        }
        let kept = if ty.is_uniform { self.numeric(ty.leaf)? } else { NumericType::INT };
        let memory = if is_shared {
            let stride = if ty.has_wide { 8 } else { 4 };
            self.shader.shared.push(SharedMemory { size: ty.scalars * stride, stride });
            self.shader.shared.len() as u32 - 1
        } else {
            let table = table.map(|constant| self.contents(constant, id, kept)).transpose()?;
            self.builder
                .function
                .add_variable(Variable { table, ..Variable::new(kept.scalar.vector(1), ty.scalars) })
        };
        Ok(Pointer { memory, is_shared, kept, offset: 0, index: Operand::NONE })
    }

    pub(super) fn pointer(&mut self, value: u32) -> Result<Pointer> {
        match self.place_of(value)? {
            Held::Pointer(pointer) => Ok(pointer),
            _ => Err(self.unsupported("a choice between addresses in a payload, or between resources")),
        }
    }

    /// An address: a pointer, a place in a record, or in a library a resource.
    pub(super) fn place_of(&mut self, value: u32) -> Result<Held> {
        self.nested_place(value, 0)
    }

    fn nested_place(&mut self, value: u32, depth: usize) -> Result<Held> {
        let module = self.module;
        let place =
            match module.values.get(value as usize).filter(|_| depth < NESTING).map(|value| value.form) {
                Some(_)
                    if let held @ (Held::Pointer(_) | Held::InRecord(_) | Held::Handle(_)) =
                        self.held[value as usize] =>
                {
                    return Ok(held);
                }
                Some(ValueForm::Global(_)) if let Some(handle) = self.resource_global(value) => handle,
                Some(ValueForm::Global(index)) => {
                    let global = module.globals[index as usize];
                    Held::Pointer(self.allocate(
                        global.ty,
                        global.space == SHARED_SPACE,
                        global.initialiser.filter(|_| global.is_constant),
                    )?)
                }
                Some(ValueForm::Cast(from)) => self.nested_place(from, depth + 1)?,
                Some(ValueForm::Element(ty, operands)) => {
                    let operands = operands.of(&module.words);
                    let base = self.nested_place(operands[0] as u32, depth + 1)?;
                    self.place_within(base, ty, operands[1..].iter().map(|&index| index as u32))?
                }
                _ => return Err(self.error("an operand must be an address")),
            };
        self.held[value as usize] = place;
        Ok(place)
    }

    fn place_within(
        &mut self,
        base: Held,
        ty: LlvmTypeId,
        indices: impl Iterator<Item = u32>,
    ) -> Result<Held> {
        match base {
            Held::Pointer(pointer) => self.element(pointer, ty, indices).map(Held::Pointer),
            Held::InRecord(place) => self.record_member(place, ty, indices),
            Held::Handle(handle) => self.resource_element(handle, ty, indices),
            _ => Err(self.error("an operand must be an address")),
        }
    }

    /// An index of an address as an int.
    pub(super) fn subscript(&mut self, index: u32) -> Result<Operand> {
        let (number, numeric) = (self.number(index)?, self.type_of(index)?);
        if number.scalar.is_real() {
            return Err(self.error("an index is no integer"));
        }
        Ok(self.resized(number, numeric, NumericType::INT, SIGNED))
    }

    fn element(
        &mut self,
        mut pointer: Pointer,
        mut ty: LlvmTypeId,
        indices: impl Iterator<Item = u32>,
    ) -> Result<Pointer> {
        let types = &self.module.types;
        for (step, index) in indices.enumerate() {
            match types[ty].shape {
                _ if step == 0 => {}
                TypeShape::Array(_, of) | TypeShape::Vector(_, of) => ty = of,
                _ => {
                    let (members, member) = (types.members(ty), self.literal(index)? as usize);
                    ty = *members
                        .get(member)
                        .ok_or_else(|| self.error("an address goes into what has no such member"))?;
                    self.spend(member)?;
                    pointer.offset = members[..member]
                        .iter()
                        .fold(pointer.offset, |sum, &it| sum.wrapping_add(types[it].scalars));
                    continue;
                }
            }
            let (numeric, size) = (self.type_of(index)?, types[ty].scalars);
            if let (ValueForm::Bits(known), NumericType::INT) =
                (self.module.values[index as usize].form, numeric)
            {
                pointer.offset = pointer.offset.wrapping_add((known as u32).wrapping_mul(size));
                continue;
            }
            let mut scaled = self.subscript(index)?;
            if size != 1 {
                scaled = self.with(Op::IMul, scaled, size.into());
            }
            match self.builder.as_splat(scaled) {
                Some(known) => pointer.offset = pointer.offset.wrapping_add(known as u32),
                None => {
                    pointer.index =
                        pointer.index.present().map_or(scaled, |sum| self.op(Op::IAdd, &[sum, scaled]))
                }
            }
        }
        Ok(pointer)
    }

    /// A pointer's whole place in its memory.
    pub(super) fn index(&mut self, pointer: Pointer) -> Operand {
        match pointer.index.present() {
            Some(index) if pointer.offset == 0 => index,
            Some(index) => self.with(Op::IAdd, index, pointer.offset.into()),
            None => self.builder.int(pointer.offset),
        }
    }

    pub(super) fn check_same_memory(&self, a: Pointer, b: Pointer) -> Result<()> {
        let is_same = (a.memory, a.is_shared) == (b.memory, b.is_shared);
        if is_same { Ok(()) } else { Err(self.unsupported("a choice between addresses in different arrays")) }
    }

    pub(super) fn access_memory(&mut self, instruction: &LlvmInstruction, operands: &[u32]) -> Result<Held> {
        if instruction.kind == LlvmOpcode::Allocate {
            if let Some(&record @ Held::InRecord(_)) = self.held.get(instruction.value as usize) {
                return Ok(record);
            }
            let (is_shared, table) = (false, None);
            return self.allocate(operands[0], is_shared, table).map(Held::Pointer);
        }
        let place = self.place_of(operands[usize::from(instruction.kind == LlvmOpcode::Element)])?;
        let is_vector = |ty: LlvmTypeId| matches!(self.module.types[ty].shape, TypeShape::Vector(..));
        match (instruction.kind, place) {
            (LlvmOpcode::Element, _) => self.place_within(place, operands[0], operands[2..].iter().copied()),
            (LlvmOpcode::Load, Held::Handle(_)) => Ok(place),
            (LlvmOpcode::Load, Held::Pointer(pointer)) if !is_vector(instruction.ty) => {
                self.load(pointer, self.numeric(instruction.ty)?).map(Held::Number)
            }
            (LlvmOpcode::Load, _) => self.load_all(place, instruction.ty),
            (LlvmOpcode::Store, _) => self.store_all(place, operands[1]).map(|()| Held::Nothing),
            _ => self.atomic(instruction, place, &operands[1..]),
        }
    }

    /// The number that is `nth` of those from an address, and lies so many bytes after it.
    pub(super) fn load_after(
        &mut self,
        place: Held,
        (nth, bytes): (u32, u32),
        numeric: NumericType,
    ) -> Result<Operand> {
        match place {
            Held::Pointer(pointer) => {
                self.load(Pointer { offset: pointer.offset.wrapping_add(nth), ..pointer }, numeric)
            }
            _ => {
                let address = self.record_address(place, bytes)?;
                self.load_number(address, numeric)
            }
        }
    }

    pub(super) fn store_after(
        &mut self,
        place: Held,
        (nth, bytes): (u32, u32),
        number: Operand,
        numeric: NumericType,
    ) -> Result<()> {
        match place {
            Held::Pointer(pointer) => self
                .store(Pointer { offset: pointer.offset.wrapping_add(nth), ..pointer }, number, numeric)
                .map(drop),
            _ => {
                let address = self.record_address(place, bytes)?;
                self.store_numbers(address, &[number], numeric)
            }
        }
    }

    /// Loads a number or a vector.
    pub(super) fn load_all(&mut self, place: Held, ty: LlvmTypeId) -> Result<Held> {
        let (numeric, count) = self.shape_of(ty)?;
        let lanes = (0..count)
            .map(|nth| self.load_after(place, (nth, nth * self.bytes(numeric)), numeric))
            .collect::<Result<Numbers>>()?;
        Ok(self.held_as(ty, &lanes))
    }

    pub(super) fn store_all(&mut self, place: Held, value: u32) -> Result<()> {
        let (numeric, _) = self.shape_of(self.llvm_type(value))?;
        (0..).zip(self.numbers(value)?).try_for_each(|(nth, number)| {
            self.store_after(place, (nth, nth * self.bytes(numeric)), number, numeric)
        })
    }

    /// The handle, the element and the byte offset.
    fn shared_address(&mut self, pointer: Pointer) -> [Operand; 3] {
        [self.emit(Op::Shared, Type::HANDLE, pointer.memory, &[]), self.index(pointer), self.builder.int(0)]
    }

    /// A number as the type that it is kept as, or the reverse. One word may hold any narrower number.
    fn recast(&mut self, number: Operand, from: NumericType, to: NumericType) -> Result<Operand> {
        let integer = |numeric: NumericType| NumericType { scalar: Scalar::Int, ..numeric };
        match (from, to) {
            _ if from.bits == to.bits => self.reinterpreted(number, from, to),
            (_, NumericType::INT) if from.bits < 32 && !from.scalar.is_real() => {
                Ok(self.extended(number, from, UNSIGNED))
            }
            (_, NumericType::INT) if from.bits < 32 => self.reinterpreted(number, from, integer(from)),
            (NumericType::INT, _) if to.bits < 32 && !to.scalar.is_real() => Ok(self.wrapped(number, to)),
            (NumericType::INT, _) if to.bits < 32 => self.reinterpreted(number, integer(to), to),
            _ => Err(self.unsupported("an array read as numbers of another size")),
        }
    }

    fn load(&mut self, pointer: Pointer, wanted: NumericType) -> Result<Operand> {
        let Pointer { memory, kept, offset, index, .. } = pointer;
        let number = if pointer.is_shared {
            let address = self.shared_address(pointer);
            match kept.scalar {
                Scalar::Double => {
                    let words = self.emit(Op::LoadBuffer, Scalar::Int.vector(2), 0, &address);
                    self.builder.join_words([0, 1].map(|word| lane(words, word)), Scalar::Double)
                }
                Scalar::Half | Scalar::Bool => {
                    let word = self.emit(Op::LoadBuffer, Type::INT, 0, &address);
                    self.recast(word, NumericType::INT, kept)?
                }
                scalar => self.emit(Op::LoadBuffer, scalar.vector(1), 0, &address),
            }
        } else {
            let table =
                self.builder.function.variables[memory as usize].table.as_ref().filter(|_| index.is_none());
            match table.and_then(|table| table.get(offset as usize)) {
                Some(&bits) => self.builder.splat(kept.scalar.vector(1), bits),
                None => self
                    .builder
                    .emit(Inst::new(Op::LoadVariable, kept.scalar.vector(1)).on(memory).at(offset), &[index]),
            }
        };
        self.recast(number, kept, wanted)
    }

    fn store(&mut self, pointer: Pointer, number: Operand, numeric: NumericType) -> Result<Held> {
        let Pointer { memory, kept, offset, index, .. } = pointer;
        let number = self.recast(number, numeric, kept)?;
        if pointer.is_shared {
            let data = match kept.scalar {
                Scalar::Double => {
                    let halves = self.builder.split_words(number);
                    self.compose(&halves)
                }
                Scalar::Half | Scalar::Bool => self.recast(number, kept, NumericType::INT)?,
                _ => number,
            };
            let [handle, element, offset] = self.shared_address(pointer);
            return Ok(self.effect(Op::StoreBuffer, 0, &[handle, element, offset, data]));
        }
        if self.builder.function.variables[memory as usize].table.is_some() {
            return Err(self.error("a constant is stored to"));
        }
        self.builder
            .emit(Inst::new(Op::StoreVariable, Type::VOID).on(memory).at(offset).masked(1), &[index, number]);
        Ok(Held::Nothing)
    }

    fn atomic(&mut self, instruction: &LlvmInstruction, place: Held, values: &[u32]) -> Result<Held> {
        use AtomicOp::*;
        const OPS: [Option<AtomicOp>; 11] = [
            Some(Exchange),
            Some(Add),
            Some(Add),
            Some(And),
            None,
            Some(Or),
            Some(Xor),
            Some(IMax),
            Some(IMin),
            Some(UMax),
            Some(UMin),
        ];
        const SUBTRACT: u8 = 2;
        let (numeric, compares) =
            (self.numeric(instruction.ty)?, instruction.kind == LlvmOpcode::CompareExchange);
        let op = if compares {
            Some(CompareExchange)
        } else {
            OPS.get(usize::from(instruction.code)).copied().flatten()
        };
        let (address, kept) = match place {
            Held::Pointer(pointer) => (pointer.is_shared.then(|| self.shared_address(pointer)), pointer.kept),
            _ => (Some(self.record_address(place, 0)?), numeric),
        };
        let fits = numeric == NumericType::INT && kept.bits == 32
            || numeric == kept && numeric.scalar == Scalar::Long;
        let Some((op, [handle, element, offset])) = op.zip(address).filter(|_| fits) else {
            return Err(
                self.error("an atomic operation is unknown, or is not on an integer in shared memory")
            );
        };
        let mut value = self.typed(values[values.len() - 1], numeric.scalar)?;
        if instruction.code == SUBTRACT {
            value = self.op(Op::INeg, &[value]);
        }
        let expected = if compares { self.typed(values[0], numeric.scalar)? } else { Operand::NONE };
        let old = self.emit(Op::Atomic, value.ty(), op as u32, &[handle, element, offset, value, expected]);
        if !compares {
            return Ok(Held::Number(old));
        }
        self.members(instruction, 2, |this, member| {
            Ok(if member == 0 { old } else { this.op(Op::IEq, &[old, expected]) })
        })
    }
}
