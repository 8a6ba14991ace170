//! The types of resources, and the annotations from which reflection learns the names and offsets of their members.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use umbrage_interface::{BaseType, Dimension, ResourceFlags, ResourceKind, TexelType, Type, TypeClass};

use super::resources::{ResourceRecord, texel_components};
use crate::bitcode::{LlvmScalar, LlvmTypeId, MetadataId, ModuleBuilder, TypeShape};
use crate::describe::buffers::{BIT_FIELDS, BIT_WIDTH, COMPONENT, MATRIX, NAME, OFFSET, USED};

/// DXIL's number for a scalar. It does not tell minimum precision from true 16 bits.
pub(super) const fn component_type(scalar: BaseType) -> u32 {
    use BaseType::*;
    match scalar {
        Bool => 1,
        Int16 | Min16Int | Min12Int => 2,
        Uint16 | Min16Uint => 3,
        Int => 4,
        Uint | Void | InterfacePointer => 5,
        Int64 => 6,
        Uint64 => 7,
        Half | Min16Float | Min10Float => 8,
        Float => 9,
        Double => 10,
    }
}

pub(super) const fn stored_type(scalar: BaseType) -> LlvmScalar {
    use BaseType::*;
    match scalar {
        Int16 | Uint16 => LlvmScalar::I16,
        Int64 | Uint64 => LlvmScalar::I64,
        Half => LlvmScalar::F16,
        Float | Min16Float | Min10Float => LlvmScalar::F32,
        Double => LlvmScalar::F64,
        _ => LlvmScalar::I32,
    }
}

/// A variable of a buffer, or a member of a struct.
#[derive(Clone, Copy)]
struct Field<'t> {
    name: &'t str,
    offset: u32,
    ty: &'t Type,
    is_used: bool,
}

/// The vectors that a numeric type is stored as, and the length of each.
fn vectors(ty: &Type) -> [u32; 2] {
    let counts = [ty.rows, ty.columns].map(u32::from);
    if ty.class == TypeClass::ColumnMajorMatrix { [counts[1], counts[0]] } else { counts }
}

/// DXC marks the type of a buffer that has one, since it lays a matrix out as arrays for the host.
fn has_matrix(ty: &Type) -> bool {
    matches!(ty.class, TypeClass::RowMajorMatrix | TypeClass::ColumnMajorMatrix)
        || ty.members.iter().any(|it| has_matrix(&it.ty))
}

/// In a constant buffer.
fn size(ty: &Type) -> u32 {
    let repeated = |size: u32, count: u32| {
        size.next_multiple_of(16).saturating_mul(count.max(1) - 1).saturating_add(size)
    };
    let one = match ty.class {
        TypeClass::Struct | TypeClass::Class => {
            ty.members.last().map_or(0, |last| last.offset.saturating_add(size(&last.ty)))
        }
        _ => repeated(vectors(ty)[1] * ty.base.bytes(), vectors(ty)[0]),
    };
    repeated(one.min(1 << 30), ty.elements)
}

pub(super) struct Annotations {
    /// Without reflection, a resource has no name and a buffer's type has no members.
    pub is_wanted: bool,
    has_vector_sizes: bool,
    /// Each struct, followed by its annotation.
    pub nodes: Vec<MetadataId>,
    /// The different structs that have each name.
    structs: FxHashMap<String, SmallVec<[(MetadataId, LlvmTypeId); 1]>>,
}

impl Annotations {
    pub(super) fn new(is_wanted: bool, validator: super::ValidatorVersion) -> Self {
        let has_vector_sizes = validator >= super::ValidatorVersion(8);
        Self { is_wanted, has_vector_sizes, nodes: Vec::new(), structs: FxHashMap::default() }
    }

    /// The type of a resource, or of one element of an array of them.
    pub(super) fn type_of_resource(
        &mut self,
        module: &mut ModuleBuilder,
        record: ResourceRecord,
    ) -> LlvmTypeId {
        let resource = record.resource;
        match record.contents.filter(|_| self.is_wanted) {
            Some(contents) => {
                let is_structured = resource.kind.is_structured();
                let fields = contents.variables.iter().map(|it| match is_structured {
                    true => Field { name: "h", offset: 0, ty: &it.ty, is_used: false },
                    false => Field { name: &it.name, offset: it.offset, ty: &it.ty, is_used: it.used },
                });
                let (name, bytes) = match contents.variables.first().filter(|_| is_structured) {
                    Some(element) => {
                        (format!("{}<{}>", class_name(record), element.ty.name), size(&element.ty))
                    }
                    None if contents.variables.iter().any(|it| has_matrix(&it.ty)) => {
                        (["hostlayout.", &resource.name].concat(), record.size())
                    }
                    None => (resource.name.clone(), record.size()),
                };
                self.annotated(module, name, bytes, fields)
            }
            None if resource.dimension == Dimension::None || resource.channels == 0 => {
                // Even with no annotation, a listing takes a buffer's size from its type.
                let bytes = if resource.kind.is_structured() { resource.stride } else { record.size() };
                let unit = if bytes % 4 == 0 { LlvmScalar::I32 } else { LlvmScalar::I16 };
                let (word, count) = (module.scalar_type(unit), (bytes / (unit.bits() / 8)).max(1));
                let contents = module.ty(TypeShape::Array(count, word));
                module.named_struct(&format!("{}.{bytes}", class_name(record)), &[contents])
            }
            None => {
                // A texel of 64 bits is accessed in words, so only this type tells of it.
                let scalar = match resource.texel_scalar {
                    _ if resource.texel == TexelType::Double => LlvmScalar::F64,
                    wide if wide.bytes() == 8 => stored_type(wide),
                    _ => stored_type(record.texel_scalar()),
                };
                let lanes = texel_components(resource);
                let texel = vector(module, scalar, lanes, lanes > 1);
                module.named_struct(&format!("{}<{}x{lanes}>", class_name(record), scalar.name()), &[texel])
            }
        }
    }

    fn annotated<'t>(
        &mut self,
        module: &mut ModuleBuilder,
        name: String,
        bytes: u32,
        fields: impl Iterator<Item = Field<'t>>,
    ) -> LlvmTypeId {
        let (mut members, mut nodes) =
            (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 16]>::from_elem(module.int_node(bytes), 1));
        for field in fields {
            members.push(self.type_of(module, field.ty));
            nodes.push(self.field(module, field));
        }
        let (annotation, namesakes) =
            (module.list_node(&nodes), self.structs.entry(name.clone()).or_default());
        let is_same = |&&(known, ty): &&(MetadataId, LlvmTypeId)| {
            known == annotation && module.types.members(ty) == &members[..]
        };
        if let Some(&(_, known)) = namesakes.iter().find(is_same) {
            return known;
        }
        let name = if namesakes.is_empty() { name } else { format!("{name}.{}", namesakes.len()) };
        let ty = module.named_struct(&name, &members);
        namesakes.push((annotation, ty));
        let value = module.undefined(ty);
        self.nodes.extend([module.value_node(value), annotation]);
        ty
    }

    fn type_of(&mut self, module: &mut ModuleBuilder, ty: &Type) -> LlvmTypeId {
        let one = if matches!(ty.class, TypeClass::Struct | TypeClass::Class) {
            let fields = ty.members.iter().map(|member| {
                let name = if member.is_base { &member.ty.name[..] } else { &member.name };
                Field { name, offset: member.offset, ty: &member.ty, is_used: false }
            });
            let bytes = ty.members.last().map_or(0, |last| last.offset.saturating_add(size(&last.ty)));
            self.annotated(module, ["struct.", &ty.name.replace("<unnamed>", "anon")].concat(), bytes, fields)
        } else {
            let [count, lanes] = vectors(ty);
            let vector = vector(module, stored_type(ty.base), lanes, ty.class != TypeClass::Scalar);
            if count > 1 { module.ty(TypeShape::Array(count, vector)) } else { vector }
        };
        if ty.elements == 0 { one } else { module.ty(TypeShape::Array(ty.elements, one)) }
    }

    fn field(&self, module: &mut ModuleBuilder, Field { name, offset, ty, is_used }: Field) -> MetadataId {
        const VECTOR_SIZE: u32 = 13;
        let mut tags = SmallVec::<[_; 6]>::from_slice(&[(NAME, module.text_node(name))]);
        if matches!(ty.class, TypeClass::RowMajorMatrix | TypeClass::ColumnMajorMatrix) {
            let orientation = if ty.class == TypeClass::RowMajorMatrix { 1 } else { 2 };
            tags.push((MATRIX, module.ints_node(&[ty.rows.into(), ty.columns.into(), orientation])));
        }
        tags.push((OFFSET, module.int_node(offset)));
        if ty.base != BaseType::Void {
            tags.push((COMPONENT, module.int_node(component_type(ty.base))));
        }
        if is_used {
            tags.push((USED, module.number_node(LlvmScalar::I1, 1)));
        }
        if ty.class == TypeClass::Scalar && !ty.members.is_empty() {
            let parts = ty.members.iter().map(|it| Field {
                name: &it.name,
                offset: it.offset,
                ty: &it.ty,
                is_used: false,
            });
            let parts = Vec::from_iter(parts.map(|part| self.field(module, part)));
            tags.push((BIT_FIELDS, module.list_node(&parts)));
        } else if ty.class == TypeClass::BitField {
            tags.push((BIT_WIDTH, module.int_node(ty.columns.into())));
        }
        if ty.class == TypeClass::Vector && self.has_vector_sizes {
            tags.push((VECTOR_SIZE, module.int_node(ty.columns.into())));
        }
        module.tagged_node(&tags)
    }
}

pub(super) fn vector(
    module: &mut ModuleBuilder,
    scalar: LlvmScalar,
    lanes: u32,
    is_vector: bool,
) -> LlvmTypeId {
    let scalar = module.scalar_type(scalar);
    if is_vector { module.ty(TypeShape::Vector(lanes, scalar)) } else { scalar }
}

/// Reflection tells append and consume buffers by this.
fn class_name(record: ResourceRecord) -> String {
    const TEXTURES: [&str; 11] = [
        "Texture",
        "Buffer",
        "Texture1D",
        "Texture1DArray",
        "Texture2D",
        "Texture2DArray",
        "Texture2DMS",
        "Texture2DMSArray",
        "Texture3D",
        "TextureCube",
        "TextureCubeArray",
    ];
    let resource = record.resource;
    let writable =
        if resource.flags.contains(ResourceFlags::RASTERISER_ORDERED) { "RasterizerOrdered" } else { "RW" };
    match resource.kind {
        ResourceKind::ConstantBuffer => ["class.", "", "ConstantBuffer"],
        ResourceKind::TextureBuffer => ["class.", "", "TextureBuffer"],
        ResourceKind::Sampler if resource.flags.contains(ResourceFlags::COMPARISON) => {
            ["struct.", "", "SamplerComparisonState"]
        }
        ResourceKind::Sampler => ["struct.", "", "SamplerState"],
        ResourceKind::Texture => ["class.", "", TEXTURES[resource.dimension as usize]],
        ResourceKind::RwTexture => ["class.", writable, TEXTURES[resource.dimension as usize]],
        ResourceKind::AccelerationStructure => ["struct.", "", "RaytracingAccelerationStructure"],
        ResourceKind::Feedback => ["class.", "Feedback", TEXTURES[resource.dimension as usize]],
        ResourceKind::Raw => ["struct.", "", "ByteAddressBuffer"],
        ResourceKind::RwRaw => ["struct.", writable, "ByteAddressBuffer"],
        ResourceKind::Structured => ["class.", "", "StructuredBuffer"],
        ResourceKind::Append => ["class.", "Append", "StructuredBuffer"],
        ResourceKind::Consume => ["class.", "Consume", "StructuredBuffer"],
        ResourceKind::RwStructured | ResourceKind::RwStructuredWithCounter => {
            ["class.", writable, "StructuredBuffer"]
        }
    }
    .concat()
}
