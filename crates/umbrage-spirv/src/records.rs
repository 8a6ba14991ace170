//! Payloads, attributes and callable data. They are declared with their types, and accessed as typed buffers are.

use std::sync::Arc;

use spirv::{Capability, Op as Spv, StorageClass};
use umbrage_interface::{BaseType, BlockStruct, BlockType, Record, RecordKind};
use umbrage_vsir::{Op, Operand};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, OperandWords, SpirvScalar};
use crate::resources::{BufferShape, ResourceVariable};
use crate::values::SwizzledId;

fn storage_class(kind: RecordKind) -> StorageClass {
    match kind {
        RecordKind::Payload => StorageClass::RayPayloadKHR,
        RecordKind::IncomingPayload => StorageClass::IncomingRayPayloadKHR,
        RecordKind::CallableData => StorageClass::CallableDataKHR,
        RecordKind::IncomingCallableData => StorageClass::IncomingCallableDataKHR,
        RecordKind::IncomingAttributes => StorageClass::HitAttributeKHR,
        RecordKind::MeshPayload => StorageClass::TaskPayloadWorkgroupEXT,
        // A shader has only one variable for the attributes that it reports, so each report copies to that.
        _ => StorageClass::Private,
    }
}

impl<'a> SpirvEmitter<'a> {
    pub(crate) fn record_of(&self, handle: Operand) -> Option<&'a Record> {
        let handle = self.function.definition(handle).filter(|handle| handle.op == Op::Record)?;
        self.program.interface.records.get(handle.target as usize)
    }

    pub(crate) fn is_record(&self, handle: Operand) -> bool {
        self.record_of(handle).is_some()
    }

    pub(crate) fn refuse_record_access(&mut self) -> SwizzledId {
        self.refuse("an access to a payload that is not to whole members of their own type")
    }

    pub(crate) fn declare_record(&mut self, index: usize, record: &Record) -> ResourceVariable {
        let (class, ty) = (storage_class(record.kind), self.record_type(&record.block, false));
        let variable = self.module.variable(class, ty);
        if !record.name.is_empty() {
            self.name(variable, format_args!("{}", record.name));
        }
        let (number, layout) = (SpirvScalar::Uint, BufferShape::WORDS);
        *self.resources.declared[index].insert(ResourceVariable {
            variable,
            class,
            ty,
            number,
            layout,
            is_typed: true,
            range: None,
        })
    }

    fn record_type(&mut self, contents: &Arc<BlockStruct>, keeps_bools: bool) -> Id {
        if let Some(&(_, id)) =
            self.resources.types.records.iter().find(|known| known.0 == (Arc::clone(contents), keeps_bools))
        {
            return id;
        }
        let members: OperandWords =
            contents.members.iter().map(|it| self.unlaid_type(&it.ty, keeps_bools)).collect();
        let id = self.module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &members);
        self.name(id, format_args!("{}", contents.name));
        for (at, member) in (0..).zip(&contents.members).filter(|(_, member)| !member.name.is_empty()) {
            self.module.name_member(id, at, &member.name);
        }
        self.resources.types.records.push(((Arc::clone(contents), keeps_bools), id));
        id
    }

    /// A type with no offsets and no strides.
    pub(crate) fn unlaid_type(&mut self, ty: &BlockType, keeps_bools: bool) -> Id {
        match *ty {
            BlockType::Vector { scalar: BaseType::Bool, lanes } if keeps_bools => {
                self.module.ty(SpirvScalar::Bool, lanes.into())
            }
            BlockType::Vector { scalar, lanes } => {
                if matches!(scalar, BaseType::Int16 | BaseType::Uint16) {
                    self.module.capability(Capability::Int16);
                }
                self.module.member_type(scalar, lanes.into())
            }
            BlockType::Matrix { scalar, rows, columns, .. } => self.module.matrix_type(scalar, rows, columns),
            BlockType::Array { ref element, length, .. } => {
                let element = self.unlaid_type(element, keeps_bools);
                self.module.array(element, length)
            }
            BlockType::Struct(ref contents) => self.record_type(contents, keeps_bools),
        }
    }
}
