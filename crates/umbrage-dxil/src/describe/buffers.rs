//! The names of resources and the variables of buffers, from the module that holds a shader's reflection.

use rustc_hash::FxHashMap;
use umbrage_interface::*;

use super::resources;
use crate::bitcode::{LlvmModule, LlvmTypeId, MetadataNode, TypeShape};
use crate::error::Result;

/// Types are shared, so a small module can describe a huge tree.
const MOST_BYTES: usize = 1 << 24;

/// The tags of a field's annotation.
pub(crate) const MATRIX: u32 = 2;
pub(crate) const OFFSET: u32 = 3;
pub(crate) const NAME: u32 = 6;
pub(crate) const COMPONENT: u32 = 7;
pub(crate) const USED: u32 = 9;
pub(crate) const BIT_FIELDS: u32 = 11;
pub(crate) const BIT_WIDTH: u32 = 12;

/// As [`add`], and a resource whose name was stripped is named after its register.
pub(super) fn add_with_names(module: &LlvmModule, interface: &mut Interface) -> Result<()> {
    add(module, interface)?;
    for resource in interface.resources.iter_mut().filter(|it| it.name.is_empty()) {
        resource.name = match (resource.flags.contains(ResourceFlags::HEAP), resource.kind) {
            (true, ResourceKind::Sampler) => "SamplerDescriptorHeap".into(),
            (true, _) => "ResourceDescriptorHeap".into(),
            _ => format!("{}{}_space{}", resource.kind.class(), resource.register, resource.space),
        };
    }
    Ok(())
}

pub(crate) fn add(module: &LlvmModule, interface: &mut Interface) -> Result<()> {
    let (lists, mut named) = (module.named("dx.resources").at(0), Vec::new());
    resources::read(module, lists, &mut named)?;
    let place = |resource: &Resource| (resource.kind.class(), resource.space, resource.register);
    let nodes: FxHashMap<_, _> =
        named.iter().map(place).zip((0..4).flat_map(|class| lists.at(class).iter())).collect();
    let structs = module.named("dx.typeAnnotations").iter().find(|list| list.at(0).bits() == Some(0));
    let pairs = structs.into_iter().flat_map(|list| list.iter().zip(list.iter().skip(1)).skip(1).step_by(2));
    let annotations = pairs.filter_map(|(ty, fields)| Some((ty.value()?.0, fields))).collect();
    let mut reader = AnnotationReader { module, annotations, bytes: 0 };
    for resource in &mut interface.resources {
        let node = nodes.get(&place(resource)).filter(|_| !resource.flags.contains(ResourceFlags::HEAP));
        resource.name = reader.name(&node.and_then(|node| node.at(2).text()).unwrap_or_default())?;
        if let Some((ty, _)) = node.and_then(|node| node.at(1).value()) {
            interface.buffers.extend(reader.buffer(resource, module.types.innermost(ty))?);
        }
    }
    Ok(())
}

struct AnnotationReader<'m> {
    module: &'m LlvmModule<'m>,
    /// For a struct, its size and then an annotation for each member.
    annotations: FxHashMap<LlvmTypeId, MetadataNode<'m>>,
    bytes: usize,
}

fn base(component: u32) -> (BaseType, u32) {
    use BaseType::*;
    match component {
        1 => (Bool, 4),
        2 => (Int16, 2),
        3 => (Uint16, 2),
        4 => (Int, 4),
        6 => (Int64, 8),
        7 => (Uint64, 8),
        8 | 11 | 12 => (Half, 2),
        9 | 13 | 14 => (Float, 4),
        10 | 15 | 16 => (Double, 8),
        _ => (Uint, 4),
    }
}

impl AnnotationReader<'_> {
    fn name(&mut self, name: &str) -> Result<String> {
        self.bytes += name.len() + size_of::<Member>();
        if self.bytes > MOST_BYTES {
            return Err(self.module.error("the reflection describes far more than its size warrants"));
        }
        Ok(name.into())
    }

    fn buffer(&mut self, resource: &Resource, ty: LlvmTypeId) -> Result<Option<Buffer>> {
        let kind = match resource.kind {
            _ if !self.annotations.contains_key(&ty) => return Ok(None),
            ResourceKind::ConstantBuffer => BufferKind::Constant,
            ResourceKind::TextureBuffer => BufferKind::Texture,
            kind if kind.is_structured() => BufferKind::Element,
            _ => return Ok(None),
        };
        let mut variables = self.fields(ty, kind == BufferKind::Element)?;
        if let (BufferKind::Element, [element, ..]) = (kind, &mut variables[..]) {
            (element.name, element.size) = ("$Element".into(), resource.stride);
        }
        // DXC marks no use of a lone variable, since the buffer would be gone without it.
        if let [only] = &mut variables[..] {
            only.used = true;
        }
        let size = if kind == BufferKind::Texture { self.annotations[&ty].word(0) } else { resource.stride };
        Ok(Some(Buffer { name: self.name(&resource.name)?, kind, size, variables }))
    }

    /// The annotations have the offsets of a constant buffer, so those of a structured one are worked out.
    fn fields(&mut self, ty: LlvmTypeId, is_tight: bool) -> Result<Vec<Variable>> {
        let Some(&annotations) = self.annotations.get(&ty) else { return Ok(Vec::new()) };
        let (mut variables, mut end) = (Vec::new(), 0u32);
        for (&member, field) in self.module.types.members(ty).iter().zip(annotations.iter().skip(1)) {
            let (ty, size) = self.ty(member, field, is_tight)?;
            let alignment =
                if self.module.types[member].has_wide { 8 } else { 4 >> u32::from(size % 4 != 0) };
            let tight = end.checked_next_multiple_of(alignment).unwrap_or(end);
            let offset = if is_tight { tight } else { field.tagged(OFFSET).bits().unwrap_or(0) as u32 };
            end = offset.saturating_add(size);
            variables.push(Variable {
                name: self.name(&field.tagged(NAME).text().unwrap_or_default())?,
                offset,
                size,
                ty,
                used: field.tagged(USED).bits().is_some_and(|used| used != 0),
                user_packed: false,
                default: None,
                textures: None,
                samplers: None,
            });
        }
        Ok(variables)
    }

    /// A field's type, and its bytes.
    fn ty(&mut self, mut id: LlvmTypeId, field: MetadataNode, is_tight: bool) -> Result<(Type, u32)> {
        let (types, matrix, mut elements) = (&self.module.types, field.tagged(MATRIX), 0u32);
        // A matrix may be laid out as an array of vectors.
        while let TypeShape::Array(length, of) = types[id].shape
            && !(matrix.is_list() && matches!(types[of].shape, TypeShape::Vector(..)))
        {
            (id, elements) = (of, elements.max(1).saturating_mul(length));
        }
        let (mut base, mut bytes) = base(field.tagged(COMPONENT).bits().unwrap_or(0) as u32);
        if bytes == 2 && matches!(types[types[id].leaf].shape, TypeShape::Float | TypeShape::Integer(32)) {
            let least = [(BaseType::Half, BaseType::Min16Float), (BaseType::Int16, BaseType::Min16Int)];
            (base, bytes) =
                (least.into_iter().find(|row| row.0 == base).map_or(BaseType::Min16Uint, |row| row.1), 4);
        }
        let repeated = |size: u32, count: u32| {
            let stride = if is_tight { size } else { size.saturating_add(15) & !15 };
            stride.saturating_mul(count.max(1) - 1).saturating_add(size)
        };
        let mut ty = Type {
            name: base.name().into(),
            class: TypeClass::Scalar,
            base,
            rows: 1,
            columns: 1,
            elements,
            members: Vec::new(),
        };
        let size = match types[id].shape {
            _ if matrix.is_list() => {
                let ([rows, columns], is_row_major) =
                    ([0, 1].map(|at| matrix.word(at).min(4)), matrix.word(2) == 1);
                ty.class =
                    if is_row_major { TypeClass::RowMajorMatrix } else { TypeClass::ColumnMajorMatrix };
                (ty.name, ty.rows, ty.columns) =
                    (format!("{base}{rows}x{columns}").into(), rows as u16, columns as u16);
                if is_row_major { repeated(columns * bytes, rows) } else { repeated(rows * bytes, columns) }
            }
            TypeShape::Vector(length, _) => {
                (ty.name, ty.class, ty.columns) =
                    (format!("{base}{length}").into(), TypeClass::Vector, length as u16);
                length.saturating_mul(bytes)
            }
            TypeShape::Struct { .. } => {
                let (name, fields) = (types.name(id), self.fields(id, is_tight)?);
                ty.name =
                    self.name(name.trim_start_matches("hostlayout.").trim_start_matches("struct."))?.into();
                (ty.class, ty.base, ty.columns) =
                    (TypeClass::Struct, BaseType::Void, types[id].scalars as u16);
                let size = fields.last().map_or(0, |last| last.offset.saturating_add(last.size));
                ty.members.extend(fields.into_iter().map(|Variable { name, offset, ty, .. }| Member {
                    is_base: false,
                    name,
                    offset,
                    ty,
                }));
                size
            }
            _ => {
                for part in field.tagged(BIT_FIELDS).iter() {
                    let [offset, width] =
                        [OFFSET, BIT_WIDTH].map(|tag| part.tagged(tag).bits().unwrap_or(0) as u32);
                    let base = self::base(part.tagged(COMPONENT).bits().unwrap_or(0) as u32).0;
                    let bits = Type::bit_field(base, width as u16);
                    let name = self.name(&part.tagged(NAME).text().unwrap_or_default())?;
                    ty.members.push(Member { name, offset, ty: bits, is_base: false });
                }
                bytes
            }
        };
        Ok((ty, repeated(size, elements)))
    }
}
