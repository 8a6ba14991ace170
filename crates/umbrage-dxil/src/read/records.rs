//! Payloads, attributes and the parameters of functions: the structs whose addresses pass between shaders.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_interface::{BaseType, BlockMember, BlockStruct, BlockType, Record, RecordKind};
use umbrage_vsir::{Inst, Op, Operand, Scalar, Type};

use super::DxilReader;
use super::values::{Held, NumericType};
use crate::bitcode::{LlvmInstruction, LlvmOpcode, LlvmTypeId, TypeShape, ValueForm};
use crate::error::Result;
use crate::opcodes::DxilOpcode;

const MOST_SCALARS: u32 = 1 << 16;
const MOST_RECORDS: usize = 1 << 10;

#[derive(Clone)]
struct RecordPlace {
    record: u32,
    /// For a node's record, what it is one of, and which.
    owner: (Held, Operand),
    bytes: u32,
    /// Each index that is not constant, with its stride.
    indices: SmallVec<[(Operand, u32); 2]>,
}

#[derive(Clone)]
struct LaidOut {
    ty: BlockType,
    size: u32,
    alignment: u32,
}

#[derive(Default)]
pub(super) struct RecordTable {
    places: Vec<RecordPlace>,
    layouts: FxHashMap<LlvmTypeId, LaidOut>,
    /// The one record for each kind and type that no variable stands for.
    unnamed: FxHashMap<(u8, LlvmTypeId), u32>,
}

fn numeric_of(scalar: BaseType) -> NumericType {
    let kept = match scalar {
        BaseType::Half => Scalar::Half,
        BaseType::Float => Scalar::Float,
        BaseType::Double => Scalar::Double,
        BaseType::Uint64 => Scalar::Long,
        _ => Scalar::Int,
    };
    NumericType { scalar: kept, bits: scalar.bytes() * 8 }
}

impl DxilReader<'_> {
    fn laid_out(&mut self, id: LlvmTypeId) -> Result<LaidOut> {
        if let Some(known) = self.records.layouts.get(&id) {
            return Ok(known.clone());
        }
        let types = &self.module.types;
        if types[id].scalars > MOST_SCALARS {
            return Err(self.error("past the limit of 65536 numbers in a payload"));
        }
        let laid_out = match types[id].shape {
            TypeShape::Array(length, of) | TypeShape::Vector(length, of) => {
                let LaidOut { ty, size, alignment } = self.laid_out(of)?;
                let ty = match (ty, types[id].shape) {
                    (BlockType::Vector { scalar, .. }, TypeShape::Vector(1..=4, _)) => {
                        BlockType::Vector { scalar, lanes: length as u8 }
                    }
                    (ty, _) => BlockType::Array {
                        element: Box::new(ty),
                        length: if size == 0 { 1 } else { length.max(1) },
                        stride: size,
                    },
                };
                LaidOut { ty, size: size * length, alignment }
            }
            TypeShape::Struct { .. } => {
                let (mut members, mut end, mut alignment) = (Vec::new(), 0u32, 1);
                for &member in types.members(id) {
                    let it = if types[member].scalars == 0 {
                        LaidOut { ty: self.wrapped_in("", Vec::new()), size: 0, alignment: 1 }
                    } else {
                        self.laid_out(member)?
                    };
                    let offset = end.next_multiple_of(it.alignment);
                    (end, alignment) = (offset + it.size, alignment.max(it.alignment));
                    members.push(BlockMember { name: String::new(), offset, ty: it.ty });
                }
                LaidOut {
                    ty: self.wrapped_in(types.name(id).trim_start_matches("struct."), members),
                    size: end.next_multiple_of(alignment),
                    alignment,
                }
            }
            _ => {
                let numeric = self.numeric(id)?;
                let scalar = match (self.bytes(numeric), numeric.scalar.is_real()) {
                    (2, true) => BaseType::Half,
                    (2, false) => BaseType::Uint16,
                    (4, true) => BaseType::Float,
                    (4, false) => BaseType::Uint,
                    (_, true) => BaseType::Double,
                    (_, false) => BaseType::Uint64,
                };
                LaidOut {
                    ty: BlockType::Vector { scalar, lanes: 1 },
                    size: scalar.bytes(),
                    alignment: scalar.bytes(),
                }
            }
        };
        Ok(self.records.layouts.entry(id).or_insert(laid_out).clone())
    }

    fn wrapped_in(&self, name: &str, members: Vec<BlockMember>) -> BlockType {
        BlockType::Struct(Arc::new(BlockStruct { name: name.into(), members }))
    }

    fn add_record(&mut self, kind: RecordKind, ty: LlvmTypeId) -> Result<u32> {
        let LaidOut { ty, size, .. } = self.laid_out(ty)?;
        let block = match ty {
            BlockType::Struct(contents) if kind < RecordKind::InParameter => contents,
            ty => Arc::new(BlockStruct {
                name: String::new(),
                members: vec![BlockMember { name: String::new(), offset: 0, ty }],
            }),
        };
        let records = &mut self.shader.description.interface.records;
        records.push(Record { size, block, ..Record::new("", kind) });
        let count = records.len();
        if count > MOST_RECORDS {
            Err(self.error("past the limit of 1024 payloads"))
        } else {
            Ok(count as u32 - 1)
        }
    }

    fn hold_place(&mut self, place: RecordPlace) -> Held {
        self.records.places.push(place);
        Held::InRecord(self.records.places.len() as u32 - 1)
    }

    fn whole(&mut self, record: u32, owner: (Held, Operand)) -> Held {
        self.hold_place(RecordPlace { record, owner, bytes: 0, indices: SmallVec::new() })
    }

    fn new_record(&mut self, kind: RecordKind, ty: LlvmTypeId) -> Result<Held> {
        self.add_record(kind, ty).map(|record| self.whole(record, (Held::Nothing, Operand::NONE)))
    }

    /// The address of the one record of a kind and a type.
    pub(super) fn unnamed_record(
        &mut self,
        kind: RecordKind,
        ty: LlvmTypeId,
        owner: (Held, Operand),
    ) -> Result<Held> {
        let record = match self.records.unnamed.get(&(kind as u8, ty)) {
            Some(&known) => known,
            None => self.add_record(kind, ty)?,
        };
        self.records.unnamed.insert((kind as u8, ty), record);
        Ok(self.whole(record, owner))
    }

    pub(super) fn pointee(&self, ty: Option<&LlvmTypeId>) -> Result<LlvmTypeId> {
        match ty.map(|&ty| self.module.types[ty].shape) {
            Some(TypeShape::Pointer(to, _)) => Ok(to),
            _ => Err(self.error("a payload is not passed by its address")),
        }
    }

    /// The type of what a call hands over.
    fn passed_type(&self, call: &LlvmInstruction) -> Result<LlvmTypeId> {
        self.pointee(
            self.module.types.function_parts(self.llvm_type(call.operands.of(&self.body.operands)[0])).last(),
        )
    }

    /// Makes records of the function's parameters, and of the variables that it hands on.
    pub(super) fn declare_records(&mut self, function: u32) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let parameters = module.types.function_parts(module.values[function as usize].ty).iter().skip(1);
        let mut parameters = Vec::from_iter(
            self.shader.description.parameters.iter().copied().zip(parameters).zip(module.own_values..),
        );
        parameters.sort_by_key(|it| it.0.0 == RecordKind::Result);
        for ((kind, ty), value) in parameters {
            self.held[value] = match self.pointee(Some(ty)) {
                Ok(to) => self.new_record(kind, to)?,
                Err(_) => {
                    let record = self.new_record(kind, *ty)?;
                    self.load_all(record, *ty)?
                }
            };
        }
        let variables = body.instructions.iter().filter(|it| it.kind == LlvmOpcode::Allocate);
        let variables = rustc_hash::FxHashSet::from_iter(variables.map(|it| it.value));
        for call in body.instructions.iter().filter(|it| it.kind == LlvmOpcode::Call) {
            let Ok(Some((opcode, &[.., value]))) = self.operation(call, call.operands.of(&body.operands))
            else {
                continue;
            };
            // Each thread has its own variables, and the group shares a mesh's payload.
            let is_record = match (opcode, module.values.get(value as usize).map(|it| it.form)) {
                (DxilOpcode::DispatchMesh, Some(ValueForm::Global(index))) => {
                    module.globals[index as usize].space == super::memory::SHARED_SPACE
                }
                (DxilOpcode::DispatchMesh, _) => false,
                _ => variables.contains(&value),
            };
            if let Some(kind) = passed_kind(opcode)
                .filter(|_| is_record && matches!(self.held[value as usize], Held::Nothing))
            {
                self.held[value as usize] = self.new_record(kind, self.passed_type(call)?)?;
            }
        }
        Ok(())
    }

    pub(super) fn store_result(&mut self, value: u32) -> Result<()> {
        if self.stage() != umbrage_base::Stage::Library {
            return Err(self.error("a shader returns a value"));
        }
        let record =
            self.unnamed_record(RecordKind::Result, self.llvm_type(value), (Held::Nothing, Operand::NONE))?;
        self.store_all(record, value)
    }

    pub(super) fn record_member(
        &mut self,
        place: u32,
        mut ty: LlvmTypeId,
        indices: impl Iterator<Item = u32>,
    ) -> Result<Held> {
        let (types, mut place) = (&self.module.types, self.records.places[place as usize].clone());
        for (step, index) in indices.enumerate() {
            match types[ty].shape {
                _ if step == 0 => {}
                TypeShape::Array(_, of) | TypeShape::Vector(_, of) => ty = of,
                _ => {
                    let member = self.literal(index)? as usize;
                    let offset = match self.laid_out(ty)?.ty {
                        BlockType::Struct(contents) => contents.members.get(member).map(|it| it.offset),
                        _ => None,
                    };
                    let offset =
                        offset.ok_or_else(|| self.error("an address goes into what has no such member"))?;
                    (ty, place.bytes) = (types.members(ty)[member], place.bytes.wrapping_add(offset));
                    continue;
                }
            }
            let (index, stride) = (self.subscript(index)?, self.laid_out(ty)?.size);
            match self.builder.as_splat(index) {
                Some(known) => place.bytes = place.bytes.wrapping_add((known as u32).wrapping_mul(stride)),
                None => place.indices.push((index, stride)),
            }
        }
        self.spend(place.indices.len())?;
        Ok(self.hold_place(place))
    }

    /// The handle, no element, and the offset of the place so many bytes after an address.
    pub(super) fn record_address(&mut self, place: Held, after: u32) -> Result<[Operand; 3]> {
        let Held::InRecord(place) = place else { return Err(self.error("a resource is used as memory")) };
        let RecordPlace { record, owner, bytes, indices } = self.records.places[place as usize].clone();
        self.spend(1 + indices.len())?;
        let operands = [self.numbered(owner.0), owner.1];
        let (handle, mut bytes, mut sum) = (
            self.emit(Op::Record, Type::HANDLE, record, &operands),
            bytes.wrapping_add(after),
            Operand::NONE,
        );
        for (index, stride) in indices {
            sum = self.builder.emit(
                Inst::new(Op::ElementOffset, Type::INT).on(stride).at(std::mem::take(&mut bytes)),
                &[index, sum],
            );
        }
        Ok([handle, Operand::NONE, sum.present().unwrap_or_else(|| self.builder.int(bytes))])
    }

    fn copy_record(&mut self, from: Held, to: Held, ty: LlvmTypeId) -> Result<()> {
        let mut scalars = Vec::new();
        self.laid_out(ty)?
            .ty
            .for_scalars(0, &mut |offset, scalar| scalars.push((offset, numeric_of(scalar))));
        self.spend(4 * scalars.len())?;
        (0..).zip(scalars).try_for_each(|(nth, (bytes, numeric))| {
            let number = self.load_after(from, (nth, bytes), numeric)?;
            self.store_after(to, (nth, bytes), number, numeric)
        })
    }

    /// Emits a call whose last argument is an address. One that is not of a whole record of the right kind is copied.
    pub(super) fn hand_over(
        &mut self,
        call: &LlvmInstruction,
        opcode: DxilOpcode,
        inst: Inst,
        operands: &[Operand],
    ) -> Result<Operand> {
        let (kind, ty) = (passed_kind(opcode).unwrap_or(RecordKind::Payload), self.passed_type(call)?);
        let given = self.place_of(call.operands.of(&self.body.operands).last().copied().unwrap_or(0))?;
        let is_ready = match given {
            Held::InRecord(place) => {
                let place = &self.records.places[place as usize];
                place.bytes == 0
                    && place.indices.is_empty()
                    && self.shader.description.interface.records[place.record as usize].kind == kind
            }
            _ => false,
        };
        let record =
            if is_ready { given } else { self.unnamed_record(kind, ty, (Held::Nothing, Operand::NONE))? };
        if !is_ready {
            self.copy_record(given, record, ty)?;
        }
        let [handle, ..] = self.record_address(record, 0)?;
        let result = self.builder.emit(inst, &[operands, &[handle]].concat());
        if !is_ready && matches!(kind, RecordKind::Payload | RecordKind::CallableData) {
            self.copy_record(record, given, ty)?;
        }
        Ok(result)
    }
}

fn passed_kind(opcode: DxilOpcode) -> Option<RecordKind> {
    Some(match opcode {
        DxilOpcode::TraceRay => RecordKind::Payload,
        DxilOpcode::CallShader => RecordKind::CallableData,
        DxilOpcode::ReportHit => RecordKind::Attributes,
        DxilOpcode::DispatchMesh => RecordKind::MeshPayload,
        _ => return None,
    })
}
