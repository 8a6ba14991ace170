//! Payloads and other records. Each is a typed struct, so an access finds its member by its byte offset.

use smallvec::SmallVec;
use umbrage_base::Stage;
use umbrage_interface::{BaseType, BlockType, Record, RecordKind};
use umbrage_vsir::analysis::paths::{Address, Leaf, PathIndex};
use umbrage_vsir::{Inst, Op, Operand, Scalar, lanes_of, ops};

use super::CodeWriter;
use super::calls::{Overload, UNDEFINED};
use super::memory::{SHARED_SPACE, alignment};
use super::values::{Number, full_type};
use crate::bitcode::LlvmScalar::{self, *};
use crate::bitcode::{BinaryCode, CastCode, LlvmOpcode, LlvmTypeId, LlvmValueId, TypeShape};
use crate::opcodes::DxilOpcode;
use crate::write::annotations::stored_type;
use crate::write::record_types::{self, Spelling};

const NODE_RECORD_SPACE: u32 = 6;

/// Where a number of a record is.
#[derive(Clone, PartialEq)]
struct RecordScalar {
    /// The operands of its address: the record's type and address, and then the indices.
    path: SmallVec<[u32; 8]>,
    scalar: LlvmScalar,
    declared: BaseType,
    /// If the path ends at a vector, which is moved as a whole: the vector's length, and the number's lane.
    lane: Option<(u8, u32)>,
}

impl CodeWriter<'_, '_> {
    /// Gives each record that is used its memory. The body must still be in its first block.
    pub(super) fn place_records(&mut self, parameters: &[LlvmValueId]) {
        let interface = self.shader.interface;
        let mut is_used = Vec::from_iter(interface.records.iter().map(|it| it.kind == RecordKind::Result));
        for (position, inst) in self.function.having(ops![Record]) {
            is_used[inst.target as usize] |= self.live[position] != 0;
        }
        for (index, record) in interface.records.iter().enumerate() {
            let ty = record_types::record_type(self.module, record);
            self.records.push((UNDEFINED, ty));
            let given =
                record_types::parameters(interface).position(|it| it == index).map(|at| parameters[at]);
            self.records[index].0 = match (record.kind, given) {
                _ if !is_used[index] => continue,
                (_, Some(value)) if let Some(shape) = record_types::by_value(record) => {
                    self.spill(value, shape, ty)
                }
                (_, Some(address)) => address,
                (RecordKind::NodeInput | RecordKind::NodeOutput, _) => continue,
                (RecordKind::MeshPayload, _) if interface.profile.stage == Stage::Mesh => {
                    let pointer = self.record_pointer(index);
                    self.call(DxilOpcode::GetMeshPayload, Overload::Struct(pointer), &[])
                }
                (RecordKind::MeshPayload, _) => {
                    self.usage.needs_group = true;
                    self.shared_global(ty, record.size)
                }
                _ => self.allocate(ty),
            };
        }
    }

    fn allocate(&mut self, ty: LlvmTypeId) -> LlvmValueId {
        let (one, pointer) = (self.int(1), self.module.ty(TypeShape::Pointer(ty, 0)));
        self.body.value(LlvmOpcode::Allocate, alignment(I64), pointer, &[ty, one])
    }

    /// Puts a parameter that is a value in memory.
    fn spill(&mut self, mut value: LlvmValueId, shape: &BlockType, ty: LlvmTypeId) -> LlvmValueId {
        let address = self.allocate(ty);
        if matches!(shape, BlockType::Vector { scalar: BaseType::Bool, .. }) {
            value = self.body.value(LlvmOpcode::Cast, CastCode::ZeroExtend as u8, ty, &[value]);
        }
        self.body.effect(LlvmOpcode::Store, alignment(I32), &[address, value]);
        address
    }

    /// What an exported function returns, if that is a value.
    pub(super) fn function_result(&mut self) -> Option<LlvmValueId> {
        let (index, shape) = record_types::returned(self.shader.interface)?;
        let ((address, ty), result) =
            (self.records[index], record_types::type_of(self.module, shape, Spelling::Values));
        let value = self.body.value(LlvmOpcode::Load, alignment(I32), ty, &[address]);
        Some(if result == ty {
            value
        } else {
            self.body.value(LlvmOpcode::Cast, CastCode::Truncate as u8, result, &[value])
        })
    }

    /// The record that a handle names, if it names one.
    pub(super) fn record_number(&self, handle: Operand) -> Option<usize> {
        self.function.definition(handle).filter(|it| it.op == Op::Record).map(|it| it.target as usize)
    }

    pub(super) fn is_in_record(&self, inst: &Inst) -> bool {
        self.record_number(self.function.operand(inst, 0)).is_some()
    }

    /// The type of a record's address.
    pub(super) fn record_pointer(&mut self, index: usize) -> LlvmTypeId {
        let interface = self.shader.interface;
        let space = match interface.records[index].kind {
            RecordKind::MeshPayload if interface.profile.stage == Stage::Amplification => SHARED_SPACE,
            RecordKind::NodeInput | RecordKind::NodeOutput => NODE_RECORD_SPACE,
            _ => 0,
        };
        self.module.ty(TypeShape::Pointer(self.records[index].1, space))
    }

    pub(super) fn record_address(&mut self, inst: &Inst) -> LlvmValueId {
        let (index, operands) = (inst.target as usize, self.function.operands(inst));
        if operands[0].is_none() {
            return self.records[index].0;
        }
        let (pointer, arguments) = (self.record_pointer(index), self.flattened(operands));
        self.call(DxilOpcode::GetNodeRecordPtr, Overload::Struct(pointer), &arguments)
    }

    pub(super) fn access_record(&mut self, position: usize, inst: &Inst) {
        let (function, operands) = (self.function, self.function.operands(inst));
        let is_store = matches!(inst.op, Op::StoreBuffer | Op::StoreShort);
        let mut words = SmallVec::<[(usize, RecordScalar, u32); 4]>::new();
        let index = self.record_number(operands[0]).unwrap_or(0);
        let record = &self.shader.interface.records[index];
        let wanted = if is_store {
            operands[3].ty().mask()
        } else {
            self.live[position] | u8::from(inst.op == Op::Atomic)
        };
        let start = [self.records[index].1, self.handle(operands[0]), self.int(0)];
        for lane in lanes_of(wanted) {
            let address = Address::of(function, inst, operands);
            match address.and_then(|address| address.leaf(function, &record.block, 4 * lane as u32)) {
                Ok(Some(leaf)) => words.push((lane, self.scalar_at(start, record, &leaf), leaf.byte)),
                // Padding holds nothing.
                Ok(None) => {}
                Err(_) => return self.refuse(format_args!("an access to a payload must be to its members")),
            }
        }
        match (inst.atomic_op(), &words[..]) {
            (Some(op), [(_, place, _)]) => {
                let address = self.address_of(place);
                self.values[position][0] = self.memory_atomic(inst, op, address, place.scalar);
            }
            _ if is_store => self.store_words(operands[3], &words),
            _ => self.load_words(position, inst.ty.scalar, &words),
        }
    }

    fn scalar_at(&mut self, start: [u32; 3], record: &Record, leaf: &Leaf) -> RecordScalar {
        let (mut path, mut steps) = (SmallVec::from_slice(&start), leaf.path.iter().copied());
        let mut next = || steps.next().unwrap_or(PathIndex { constant: 0, dynamic: Operand::NONE });
        let first = next().constant;
        path.extend(record_types::wrapped(record).is_none().then(|| self.int(first)));
        let (mut ty, has_vectors) =
            (&record.block.members[first as usize].ty, Spelling::in_memory(record) == Spelling::Vectors);
        let (lanes, lane) = loop {
            let step = next();
            match *ty {
                BlockType::Array { ref element, .. } => ty = element,
                BlockType::Struct(ref contents) => ty = &contents.members[step.constant as usize].ty,
                BlockType::Vector { lanes: 1, .. } => break (1, UNDEFINED),
                BlockType::Vector { lanes, .. } => break (lanes, self.sum(step.dynamic, step.constant)),
                BlockType::Matrix { rows, columns, is_row_major, .. } => {
                    let [row, column] = [step, next()].map(|it| self.sum(it.dynamic, it.constant));
                    let (outer, length, inner) =
                        if is_row_major { (row, columns, column) } else { (column, rows, row) };
                    let [length, width] = [length, columns].map(|it| self.int(it.into()));
                    let before = self.folded(BinaryCode::Multiply, [outer, length]);
                    let flat = self.folded(BinaryCode::Add, [before, inner]);
                    if !has_vectors {
                        break (columns, flat);
                    }
                    path.extend([self.int(0), self.folded(BinaryCode::UnsignedDivide, [flat, width])]);
                    break (columns, self.folded(BinaryCode::UnsignedRemainder, [flat, width]));
                }
            }
            path.push(self.sum(step.dynamic, step.constant));
        };
        let known = self.module.bits_of(lane).filter(|_| has_vectors);
        path.extend((lanes > 1 && known.is_none()).then_some(lane));
        RecordScalar {
            path,
            scalar: record_types::member_type(leaf.scalar),
            declared: leaf.scalar,
            lane: known.map(|lane| (lanes, lane as u32)),
        }
    }

    /// Arithmetic on indices, which is done at once if both are constants.
    fn folded(&mut self, code: BinaryCode, sides: [LlvmValueId; 2]) -> LlvmValueId {
        let [Some(a), Some(b)] = sides.map(|side| self.module.bits_of(side)) else {
            return self.binary(code, I32, sides);
        };
        let result = match code {
            BinaryCode::Add => a + b,
            BinaryCode::Multiply => a * b,
            BinaryCode::UnsignedDivide => a / b,
            _ => a % b,
        };
        self.constant(I32, result)
    }

    fn address_of(&mut self, place: &RecordScalar) -> LlvmValueId {
        match place.path[..] {
            [_, whole, _] => whole,
            _ => self.body.value(LlvmOpcode::Element, 0, place.path[0], &place.path),
        }
    }

    /// The type of what is moved as a whole for a number.
    fn moved_as(&mut self, place: &RecordScalar) -> LlvmTypeId {
        let scalar = self.module.scalar_type(place.scalar);
        place.lane.map_or(scalar, |(lanes, _)| self.module.ty(TypeShape::Vector(lanes.into(), scalar)))
    }

    fn load_whole(&mut self, address: LlvmValueId, place: &RecordScalar) -> LlvmValueId {
        let ty = self.moved_as(place);
        if place.lane.is_none() {
            self.usage.features.note_type(place.scalar);
        }
        self.body.value(LlvmOpcode::Load, alignment(place.scalar), ty, &[address])
    }

    fn take_lane(&mut self, whole: LlvmValueId, place: &RecordScalar) -> LlvmValueId {
        let Some((_, lane)) = place.lane else { return whole };
        let operands = [whole, self.int(lane)];
        self.result(LlvmOpcode::ExtractLane, 0, place.scalar, &operands)
    }

    /// Each word is a lane of the result, its number, and the byte of that at which it starts.
    fn load_words(&mut self, position: usize, scalar: Scalar, words: &[(usize, RecordScalar, u32)]) {
        for together in words.chunk_by(|a, b| a.1.path == b.1.path) {
            let address = self.address_of(&together[0].1);
            let whole = self.load_whole(address, &together[0].1);
            for &(lane, ref place, byte) in together {
                let is_signed = matches!(place.declared, BaseType::Min16Int | BaseType::Min12Int);
                let number = Number::new(self.take_lane(whole, place), place.scalar).signed_if(is_signed);
                let wide = stored_type(place.declared);
                let number = Number::new(self.resized(number, wide), wide);
                let word = self.word_of(number, byte);
                let wanted = if word.ty.bits() == 16 { I16 } else { full_type(scalar) };
                self.values[position][lane] = self.recast(word, wanted);
            }
        }
    }

    fn store_words(&mut self, data: Operand, words: &[(usize, RecordScalar, u32)]) {
        for together in words.chunk_by(|a, b| a.1.path == b.1.path) {
            let first = &together[0].1;
            let (address, ty) = (self.address_of(first), self.moved_as(first));
            let size = first.scalar.bits().div_ceil(32) * first.lane.map_or(1, |it| it.0.into());
            let is_whole = together.len() == size as usize;
            let mut whole =
                if is_whole { self.module.undefined(ty) } else { self.load_whole(address, first) };
            for parts in together.chunk_by(|a, b| a.1 == b.1) {
                let place = &parts[0].1;
                let number = self.stored_number(data, parts, whole);
                self.usage.features.note_type(place.scalar);
                whole = place.lane.map_or(number, |(_, lane)| {
                    let operands = [whole, number, self.int(lane)];
                    self.body.value(LlvmOpcode::InsertLane, 0, ty, &operands)
                });
            }
            self.body.effect(LlvmOpcode::Store, alignment(first.scalar), &[address, whole]);
        }
    }

    /// The number that one or two words of the data make. A word that is not among them comes from `old`.
    fn stored_number(
        &mut self,
        data: Operand,
        parts: &[(usize, RecordScalar, u32)],
        old: LlvmValueId,
    ) -> LlvmValueId {
        let (lane, ref place, _) = parts[0];
        let wide = stored_type(place.declared);
        let given = if wide.bits() == 16 { I16 } else { full_type(data.scalar) };
        if place.scalar.bits() < 64 {
            let word = Number::new(self.lane_as(data, lane, given), given);
            let number = self.recast(word, wide);
            return self.resized(number, place.scalar);
        }
        let [low, high] = [0, 4].map(|byte| match parts.iter().find(|part| part.2 == byte) {
            Some(&(lane, ..)) => {
                let word = Number::new(self.lane(data, lane), given);
                self.recast(word, I32).id
            }
            None => {
                let number = Number::new(self.take_lane(old, place), place.scalar);
                self.word_of(number, byte).id
            }
        });
        if place.scalar == F64 {
            return self.call(DxilOpcode::MakeDouble, F64, &[low, high]);
        }
        let [low, high] = [low, high].map(|word| self.cast(CastCode::ZeroExtend, word, I64));
        let sides = [high, self.constant(I64, 32)];
        let high = self.binary(BinaryCode::ShiftLeft, I64, sides);
        self.binary(BinaryCode::Or, I64, [high, low])
    }

    /// One word of a number of 64 bits. Any other number is its own word.
    fn word_of(&mut self, number: Number, byte: u32) -> Number {
        match number.ty {
            F64 => {
                let words = self.call(DxilOpcode::SplitDouble, F64, &[number.id]);
                self.member(words, byte as usize / 4, I32)
            }
            I64 => {
                let sides = [number.id, self.constant(I64, 32)];
                let shifted = if byte == 0 {
                    number.id
                } else {
                    self.binary(BinaryCode::LogicalShiftRight, I64, sides)
                };
                Number::new(self.cast(CastCode::Truncate, shifted, I32), I32)
            }
            _ => number,
        }
    }

    fn recast(&mut self, number: Number, to: LlvmScalar) -> Number {
        if number.ty == to { number } else { Number::new(self.cast(CastCode::Bitcast, number.id, to), to) }
    }
}
