//! Describes the contents of buffers for reflection.

use umbrage_base::{Model, Name};
use umbrage_interface::{self as interface, BaseType, BufferKind, RegisterClass, ResourceKind, TypeClass};

use super::bind::UsedWords;
use super::registers::{Claim, ClaimOwner};
use super::{Reached, ReachedResources, ResourceOrigin, ordered};
use crate::layout::{BufferUse, Layout, scalar_bytes, transpose};
use crate::values::constant;
use crate::{Module, Scalar, Shape, Type, TypeId, Variable, VariableId, VulkanAttributes};

impl ReachedResources {
    /// `used` lists the resources in the order of their bindings, and `words` those read from each, sorted.
    pub(super) fn reflect_buffers(
        &self,
        module: &Module,
        used: &[usize],
        words: &[UsedWords],
        claims: &[Claim],
    ) -> Vec<interface::Buffer> {
        let order = ordered(used.len(), &|at| {
            let kind = self.reached[used[at]].resource.kind;
            self.reached[used[at]].has_contents().then(|| {
                let (first, second) = if kind.is_structured() {
                    (usize::MAX, 0)
                } else {
                    self.position(module, self.owner(module, used[at]).0)
                };
                [first as u64, second as u64, 0]
            })
        });
        let mut buffers = Vec::with_capacity(order.len());
        order.iter().for_each(|&at| buffers.push(self.reflect_buffer(module, used[at], words, claims)));
        buffers
    }

    fn reflect_buffer(
        &self,
        module: &Module,
        index: usize,
        words: &[UsedWords],
        claims: &[Claim],
    ) -> interface::Buffer {
        let Reached { ref resource, origin, element, .. } = self.reached[index];
        let (mut name, layout) = (resource.name.clone(), self.options.layout_of(BufferUse::of(resource)));
        let variables = match origin {
            ResourceOrigin::Buffer(buffer) => self.buffers.members[buffer]
                .iter()
                .map(|member| {
                    let declared = &module.variables[member.variable];
                    let has_objects = module.types.has_objects(declared.ty);
                    let run = |class| {
                        let claim = claims.iter().take_while(|_| has_objects).find(|claim| {
                            (claim.owner, claim.class) == (ClaimOwner::Variable(member.variable), class)
                        })?;
                        // As far as the last that is used.
                        Some((claim.first?, claim.extent?.last + 1))
                    };
                    interface::Variable {
                        offset: member.offset,
                        used: UsedWords::reach(words, index as u32, member.offset, member.size),

                        default: declared
                            .initialiser
                            .and_then(|_| default_bytes(module, declared, member.size, layout)),
                        textures: run(RegisterClass::ShaderResource),
                        samplers: run(RegisterClass::Sampler),
                        ..reflect_variable(
                            module,
                            &module.names[declared.name],
                            declared.ty,
                            declared.alias,
                            layout,
                        )
                    }
                })
                .collect(),
            _ if resource.kind.is_structured() => {
                if matches!(origin, ResourceOrigin::Object(object) if self.is_array(object.variable)) {
                    let owner = self.owner(module, index).0;
                    let extent =
                        claims.iter().find(|claim| claim.owner == owner).and_then(|claim| claim.extent);
                    // Before model 5, it is named for the first element that is used.
                    let first =
                        extent.filter(|_| self.options.profile.model < Model::V5_0).map_or(0, |it| it.first);
                    name += &format!("[{first}]");
                }
                let declared = if let ResourceOrigin::Object(object) = origin {
                    Some(&module.variables[object.variable])
                } else {
                    None
                };
                let alias = declared
                    .filter(|it| module.types.is_object(module.types.innermost(it.ty)))
                    .and_then(|it| it.alias);
                vec![reflect_variable(module, "$Element", element, alias, layout)]
            }
            _ => {
                let mut contents = reflect_variable(module, &name, element, None, layout);
                contents.ty.elements = u32::from(resource.count != 1 && !self.options.has_dxil_interface());
                if resource.kind == ResourceKind::TextureBuffer {
                    name.insert_str(0, "$$");
                }
                vec![contents]
            }
        };
        let kind = match resource.kind {
            ResourceKind::ConstantBuffer => BufferKind::Constant,
            ResourceKind::TextureBuffer | ResourceKind::Raw => BufferKind::Texture,
            _ => BufferKind::Element,
        };
        interface::Buffer { name, kind, size: resource.stride, variables }
    }
}

pub(crate) fn specialisation_constants(module: &Module) -> Vec<interface::SpecialisationConstant> {
    let describe = |(variable, attributes): &(VariableId, VulkanAttributes)| {
        let declared = &module.variables[*variable];
        let (id, ty) = (attributes.constant_id?, base_type(declared.ty.numeric()?.scalar));
        Some(interface::SpecialisationConstant { name: module.names[declared.name].to_owned(), id, ty })
    };
    module.vulkan.iter().filter_map(describe).collect()
}

/// A used variable at the start of its buffer.
pub(crate) fn reflect_variable(
    module: &Module,
    name: &str,
    ty: TypeId,
    alias: Option<Name>,
    layout: Layout,
) -> interface::Variable {
    interface::Variable {
        name: name.into(),
        offset: 0,
        size: layout.size(&module.types, ty),
        ty: reflect_type(module, ty, alias, layout),
        used: true,
        // FXC leaves this clear, even with `packoffset`.
        user_packed: false,
        default: None,
        textures: None,
        samplers: None,
    }
}

pub(crate) fn default_bytes(
    module: &Module,
    declared: &Variable,
    size: u32,
    layout: Layout,
) -> Option<Vec<u8>> {
    let (mut literals, mut bytes) = (crate::evaluate(module, declared.initialiser?)?, vec![0; size as usize]);
    if layout == Layout::Rows && !module.types.has_objects(declared.ty) {
        // From model 4 on, FXC fills each matrix column by column.
        module
            .types
            .for_matrices(declared.ty, &mut literals, |matrix, values| transpose(values, matrix.columns));
    }
    let mut literals = literals.into_iter();
    layout.components(&module.types, declared.ty, 0, &mut |offset, scalar| {
        if let (Some(scalar), Some(literal)) = (scalar, literals.next()) {
            let scalar = if layout == Layout::Registers { Scalar::Float } else { scalar };
            let (bits, length) = (constant(literal, scalar), scalar_bytes(scalar) as usize);
            let bits = if scalar == Scalar::Bool { bits * u64::from(u32::MAX) } else { bits };
            bytes[offset as usize..][..length].copy_from_slice(&bits.to_le_bytes()[..length]);
        }
    });
    Some(bytes)
}

fn type_name(module: &Module, ty: TypeId, alias: Option<Name>) -> std::borrow::Cow<'static, str> {
    match (module.types.get(ty), alias) {
        // A class is linked by its own name.
        (Type::Struct(id), _) if !module.types.structs[id].interfaces.is_empty() => {
            module.types.spelling(ty, &module.names).into()
        }
        (_, Some(alias)) => module.names[alias].to_owned().into(),
        _ if ty == TypeId::UINT => "dword".into(),
        (Type::Numeric(numeric), _) => numeric.spelling().into(),
        _ => module.types.spelling(ty, &module.names).into(),
    }
}

fn reflect_type(module: &Module, ty: TypeId, alias: Option<Name>, layout: Layout) -> interface::Type {
    let types = &module.types;
    // A patch among the uniforms is laid out as an array.
    let inner = std::iter::successors(Some(ty), |&it| Some(types.array(it)?.0)).last().unwrap_or(ty);
    let elements =
        if inner == ty { 0 } else { (types.components(ty) / types.components(inner).max(1)) as u32 };
    let name = type_name(module, inner, alias);
    if let Type::Numeric(numeric) = types.get(inner) {
        let class = match numeric.shape {
            Shape::Scalar => TypeClass::Scalar,
            Shape::Vector => TypeClass::Vector,
            Shape::ColumnMajor => TypeClass::ColumnMajorMatrix,
            Shape::RowMajor => TypeClass::RowMajorMatrix,
        };
        let (rows, columns) = (numeric.rows.into(), numeric.columns.into());
        return interface::Type {
            name,
            class,
            // DXC reflects an enum as unsigned.
            base: if inner.enumeration().is_some() && numeric.scalar == Scalar::Int {
                BaseType::Uint
            } else {
                base_type(numeric.scalar)
            },
            rows,
            columns,
            elements,
            members: Vec::new(),
        };
    }
    let base = types.base(inner);
    let own = types
        .fields(inner)
        .iter()
        .zip(layout.fields(types, inner))
        .zip(0..)
        .skip(base.map_or(0, |base| types.fields(base).len()));
    let member = |(name, offset, ty, alias): (&str, _, _, _)| interface::Member {
        name: name.into(),
        offset,
        ty: reflect_type(module, ty, alias, layout),
        is_base: false,
    };
    let base = base.map(|base| member((interface::Member::BASE_NAME, 0, base, None)));
    let base = base.map(|base| interface::Member { is_base: true, ..base });
    let own =
        own.filter(|((field, _), _)| types.holds(field.ty).numbers).map(|((field, (offset, _)), index)| {
            // As in DXIL, the integer that holds some bit-fields has no name, and they are its members.
            let is_unit = field.varying.modifiers.contains(crate::Modifiers::BIT_FIELDS);
            let mut own =
                member((if is_unit { "" } else { &module.names[field.name] }, offset, field.ty, field.alias));
            if is_unit {
                let held = module
                    .bit_fields
                    .iter()
                    .filter(|it| (Some(it.0), it.1) == (types.struct_id(inner), index));
                own.ty.members.extend(held.map(|it| it.2.clone()));
            }
            own
        });
    let members: Vec<_> = base.into_iter().chain(own).collect();
    let columns = types.components(inner) as u16;
    interface::Type {
        name,
        class: TypeClass::Struct,
        base: BaseType::Void,
        rows: 1,
        columns,
        elements,
        members,
    }
}

/// How reflection names a scalar.
pub fn base_type(scalar: Scalar) -> BaseType {
    match scalar {
        Scalar::Bool => BaseType::Bool,
        Scalar::LiteralInt | Scalar::LiteralInt64 | Scalar::Int => BaseType::Int,
        Scalar::PackedInt8 | Scalar::PackedUint8 | Scalar::Uint => BaseType::Uint,
        Scalar::Int16 => BaseType::Int16,
        Scalar::Uint16 => BaseType::Uint16,
        Scalar::Int64 => BaseType::Int64,
        Scalar::Uint64 => BaseType::Uint64,
        Scalar::Float16 => BaseType::Half,
        Scalar::Min12Int => BaseType::Min12Int,
        Scalar::Min16Int => BaseType::Min16Int,
        Scalar::Min16Uint => BaseType::Min16Uint,
        Scalar::Min10Float => BaseType::Min10Float,
        Scalar::Min16Float => BaseType::Min16Float,
        Scalar::LiteralFloat | Scalar::Half | Scalar::Float => BaseType::Float,
        Scalar::Double => BaseType::Double,
    }
}
