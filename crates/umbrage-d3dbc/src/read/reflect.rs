//! Names and variables for an interface, from the constant table.

use umbrage_interface::{
    self as interface, BaseType, Buffer, BufferKind, Interface, Member, ResourceFlags, TypeClass, Variable,
};

use super::ReadOptions;
use crate::constants::{
    ConstantBase, ConstantClass, ConstantEntry, ConstantTable, ConstantType, RegisterSet,
};

pub(super) fn describe(interface: &mut Interface, table: &ConstantTable, options: &ReadOptions) {
    for resource in &mut interface.resources {
        let register = resource.register;
        if let Some(set) = resource.constant_registers.map(RegisterSet::from) {
            let bytes = if set == RegisterSet::Boolean && !options.boolean_rows { 4 } else { 16 };
            let constants = table.constants.iter().filter(|constant| constant.set == set);
            let mut variables: Vec<_> = constants.map(|constant| variable(constant, bytes)).collect();
            variables.sort_by_key(|variable| variable.offset);
            let end = variables.iter().map(|variable| variable.offset + variable.size).max().unwrap_or(0);
            resource.stride = resource.stride.max(end.next_multiple_of(16));
            let (name, size) = (resource.name.clone(), resource.stride);
            interface.buffers.push(Buffer { name, kind: BufferKind::Constant, size, variables });
            continue;
        }
        let element =
            |it: &ConstantEntry| register.checked_sub(it.register.into()).filter(|&at| at < it.count.into());
        let mut samplers = table.constants.iter().filter(|constant| constant.set == RegisterSet::Sampler);
        let named = samplers.find_map(|constant| Some((constant, element(constant)?)));
        resource.name = match named {
            Some((constant, element)) if constant.ty.registers(constant.set) > 1 => {
                format!("{}[{element}]", constant.name)
            }
            Some((constant, _)) => constant.name.clone(),
            None => format!("s{register}"),
        };
        resource.flags.set(ResourceFlags::USER_PACKED, named.is_some_and(|it| it.0.is_bound));
    }
}

/// A register of its set has `bytes`.
fn variable(constant: &ConstantEntry, bytes: u32) -> Variable {
    Variable {
        name: constant.name.clone(),
        offset: bytes * u32::from(constant.register),
        size: bytes * u32::from(constant.count),
        ty: ty(&constant.ty, constant.set, bytes),
        used: true,
        user_packed: constant.is_bound,
        default: constant
            .default
            .as_ref()
            .map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect()),
        textures: None,
        samplers: None,
    }
}

fn ty(of: &ConstantType, set: RegisterSet, bytes: u32) -> interface::Type {
    let base = match of.base {
        ConstantBase::Bool => BaseType::Bool,
        ConstantBase::Int => BaseType::Int,
        ConstantBase::Float => BaseType::Float,
        ConstantBase::Min10Float => BaseType::Min10Float,
        ConstantBase::Min16Float => BaseType::Min16Float,
        ConstantBase::Min12Int => BaseType::Min12Int,
        ConstantBase::Min16Int => BaseType::Min16Int,
        ConstantBase::Min16Uint => BaseType::Min16Uint,
        _ => BaseType::Void,
    };
    let (class, name) = match of.class {
        ConstantClass::Scalar => (TypeClass::Scalar, of.base.name().into()),
        ConstantClass::Vector => (TypeClass::Vector, format!("{}{}", of.base, of.columns)),
        ConstantClass::RowMajorMatrix => {
            (TypeClass::RowMajorMatrix, format!("{}{}x{}", of.base, of.rows, of.columns))
        }
        ConstantClass::ColumnMajorMatrix => {
            (TypeClass::ColumnMajorMatrix, format!("{}{}x{}", of.base, of.rows, of.columns))
        }
        ConstantClass::Object => (TypeClass::Object, of.base.name().into()),
        ConstantClass::Struct => (TypeClass::Struct, String::new()),
    };
    let mut next = 0_u32;
    let member = |(name, of): &(String, ConstantType)| {
        let registers =
            if of.class == ConstantClass::Object { 0 } else { of.registers(set).min(u16::MAX.into()) as u32 };
        let offset = next;
        next = next.saturating_add(bytes * registers);
        Member { name: name.clone(), offset, ty: ty(of, set, bytes), is_base: false }
    };
    let (members, elements) =
        (of.members.iter().map(member).collect(), if of.elements > 1 { of.elements.into() } else { 0 });
    interface::Type { name: name.into(), class, base, rows: of.rows, columns: of.columns, elements, members }
}
