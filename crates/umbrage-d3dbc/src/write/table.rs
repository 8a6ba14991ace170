//! The constant table for an interface.

use umbrage_interface::{
    self as interface, BaseType, Dimension, Interface, ResourceFlags, ResourceKind, TypeClass,
};

use crate::constants::{ConstantBase, ConstantClass, ConstantEntry, ConstantType, RegisterSet};

pub(super) fn constants(interface: &Interface) -> Vec<ConstantEntry> {
    let mut constants = Vec::with_capacity(
        interface.resources.len() + interface.buffers.first().map_or(0, |it| it.variables.len()),
    );
    for resource in &interface.resources {
        if let Some(set) = resource.constant_registers.map(RegisterSet::from) {
            let size = set.bytes();
            let variables = interface
                .buffers
                .iter()
                .filter(|buffer| buffer.name == resource.name)
                .flat_map(|buffer| &buffer.variables)
                // What has no name only keeps the registers of a preshader.
                .filter(|variable| !variable.name.is_empty());
            constants.extend(variables.map(|variable| {
                ConstantEntry {
                    name: variable.name.clone(),
                    set,
                    register: (variable.offset / size) as u16,
                    count: (variable.size / size) as u16,
                    is_bound: variable.user_packed,
                    ty: ConstantType::from(&variable.ty),
                    default: variable
                        .default
                        .as_ref()
                        .map(|bytes| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()),
                }
            }));
        } else if resource.kind == ResourceKind::Sampler {
            let texture = interface
                .resources
                .iter()
                .find(|it| it.kind == ResourceKind::Texture && it.register == resource.register);
            let dimension = Some(resource.dimension)
                .filter(|&own| own != Dimension::None)
                .or(texture.map(|it| it.dimension));
            let kind = [Dimension::D1, Dimension::D2, Dimension::D3, Dimension::Cube]
                .iter()
                .position(|&it| Some(it) == dimension);
            let (first, columns) = if resource.flags.contains(ResourceFlags::PAIRED) {
                (ConstantBase::Texture, 4)
            } else {
                (ConstantBase::Sampler, 1)
            };
            let base = ConstantBase::ALL[first as usize + kind.map_or(0, |kind| kind + 1)];
            constants.push(ConstantEntry {
                name: resource.name.clone(),
                set: RegisterSet::Sampler,
                register: resource.register as u16,
                count: resource.count as u16,
                is_bound: resource.flags.contains(ResourceFlags::USER_PACKED),
                ty: ConstantType {
                    class: ConstantClass::Object,
                    base,
                    rows: 1,
                    columns,
                    elements: resource.elements as u16,
                    members: Vec::new(),
                },
                default: None,
            });
        }
    }
    constants.sort_unstable_by(|a, b| (&a.name, a.set as u8).cmp(&(&b.name, b.set as u8)));
    constants
}

impl From<&interface::Type> for ConstantType {
    fn from(of: &interface::Type) -> Self {
        let class = match of.class {
            TypeClass::Scalar => ConstantClass::Scalar,
            TypeClass::Vector => ConstantClass::Vector,
            TypeClass::RowMajorMatrix => ConstantClass::RowMajorMatrix,
            TypeClass::ColumnMajorMatrix => ConstantClass::ColumnMajorMatrix,
            _ => ConstantClass::Struct,
        };
        let base = match of.base {
            BaseType::Void | BaseType::InterfacePointer => ConstantBase::Void,
            BaseType::Bool => ConstantBase::Bool,
            BaseType::Float | BaseType::Double | BaseType::Min10Float | BaseType::Min16Float => {
                ConstantBase::Float
            }
            _ => ConstantBase::Int,
        };
        let members = of.members.iter().map(|member| (member.name.clone(), Self::from(&member.ty))).collect();
        Self { class, base, rows: of.rows, columns: of.columns, elements: of.elements.max(1) as u16, members }
    }
}
