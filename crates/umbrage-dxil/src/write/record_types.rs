//! LLVM's types for records, and how a function of a library is given them. Both are as in DXC, so that shaders of the
//! two compilers can share a pipeline.

use umbrage_base::Stage;
use umbrage_interface::{BaseType, BlockStruct, BlockType, Interface, Record, RecordKind};

use super::annotations::{stored_type, vector};
use crate::bitcode::{LlvmScalar, LlvmTypeId, ModuleBuilder, TypeShape};

/// How the numbers of a record are spelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// A vector or a matrix is an array, as in all memory that threads share.
    Arrays,
    Vectors,
    /// With vectors, and a bool of one bit.
    Values,
}

impl Spelling {
    pub(super) fn in_memory(record: &Record) -> Self {
        match record.kind {
            RecordKind::MeshPayload | RecordKind::NodeInput | RecordKind::NodeOutput => Self::Arrays,
            _ => Self::Vectors,
        }
    }
}

/// A number of minimum precision has 16 bits, in a place of 32.
pub(super) fn member_type(scalar: BaseType) -> LlvmScalar {
    match scalar {
        BaseType::Min16Float | BaseType::Min10Float => LlvmScalar::F16,
        BaseType::Min16Int | BaseType::Min12Int | BaseType::Min16Uint => LlvmScalar::I16,
        _ => stored_type(scalar),
    }
}

/// The parameter or the result that a record wraps, if it is of that kind.
pub(super) fn wrapped(record: &Record) -> Option<&BlockType> {
    Some(&record.block.members.first().filter(|_| record.kind >= RecordKind::InParameter)?.ty)
}

/// The type of a parameter or a result that is a value, and not an address.
pub(super) fn by_value(record: &Record) -> Option<&BlockType> {
    let is_numeric = |ty: &&BlockType| matches!(ty, BlockType::Vector { .. } | BlockType::Matrix { .. });
    wrapped(record)
        .filter(is_numeric)
        .filter(|_| matches!(record.kind, RecordKind::InParameter | RecordKind::Result))
}

/// The records that are the parameters of the shader's function, in order. A result in memory is the first.
pub(super) fn parameters(interface: &Interface) -> impl Iterator<Item = usize> {
    let has_parameters = interface.profile.stage.traces_rays() || interface.profile.stage == Stage::Library;
    let records = interface.records.iter().enumerate().filter(move |_| has_parameters);
    let result = records.clone().filter(|(_, it)| it.kind == RecordKind::Result && by_value(it).is_none());
    let others = records
        .filter(|(_, it)| it.kind != RecordKind::Result && (it.kind.is_given() || it.kind.is_given_back()));
    result.chain(others).map(|(index, _)| index)
}

/// The record that the function returns as a value, if it returns one.
pub(super) fn returned(interface: &Interface) -> Option<(usize, &BlockType)> {
    let index = interface.records.iter().position(|it| it.kind == RecordKind::Result)?;
    Some((index, by_value(&interface.records[index])?))
}

pub(super) fn function_type(module: &mut ModuleBuilder, interface: &Interface) -> LlvmTypeId {
    let mut types = vec![match returned(interface) {
        Some((_, ty)) => type_of(module, ty, Spelling::Values),
        None => module.ty(TypeShape::Void),
    }];
    for record in parameters(interface).map(|index| &interface.records[index]) {
        types.push(match by_value(record) {
            Some(ty) => type_of(module, ty, Spelling::Values),
            None => {
                let contents = record_type(module, record);
                module.ty(TypeShape::Pointer(contents, 0))
            }
        });
    }
    module.function_type(&types)
}

pub(super) fn record_type(module: &mut ModuleBuilder, record: &Record) -> LlvmTypeId {
    match wrapped(record) {
        Some(ty) => type_of(module, ty, Spelling::Vectors),
        None => struct_type(module, &record.block, Spelling::in_memory(record)),
    }
}

fn struct_type(module: &mut ModuleBuilder, contents: &BlockStruct, spelling: Spelling) -> LlvmTypeId {
    let members = Vec::from_iter(contents.members.iter().map(|it| type_of(module, &it.ty, spelling)));
    module.distinct_struct(&["struct.", &contents.name].concat(), &members)
}

pub(super) fn type_of(module: &mut ModuleBuilder, ty: &BlockType, spelling: Spelling) -> LlvmTypeId {
    let array = |module: &mut ModuleBuilder, scalar, length: u8| {
        let scalar = module.scalar_type(member_type(scalar));
        module.ty(TypeShape::Array(length.into(), scalar))
    };
    match (ty, spelling) {
        (&BlockType::Vector { scalar, lanes: lanes @ 2.. }, Spelling::Arrays) => array(module, scalar, lanes),
        (&BlockType::Matrix { scalar, rows, columns, .. }, Spelling::Arrays) => {
            array(module, scalar, rows * columns)
        }
        (&BlockType::Vector { scalar: BaseType::Bool, lanes }, Spelling::Values) => {
            vector(module, LlvmScalar::I1, lanes.into(), lanes > 1)
        }
        (&BlockType::Vector { scalar, lanes }, _) => {
            vector(module, member_type(scalar), lanes.into(), lanes > 1)
        }
        // The type has the rows, whichever way the numbers lie in it.
        (&BlockType::Matrix { scalar, rows, columns, .. }, _) => {
            let row = vector(module, member_type(scalar), columns.into(), true);
            let contents = module.ty(TypeShape::Array(rows.into(), row));
            module.distinct_struct(&format!("class.matrix.{scalar}.{rows}.{columns}"), &[contents])
        }
        (BlockType::Array { element, length, .. }, _) => {
            let element = type_of(module, element, spelling);
            module.ty(TypeShape::Array(*length, element))
        }
        (BlockType::Struct(contents), _) => struct_type(module, contents, spelling),
    }
}
