//! Describes the contents of buffers for a target that declares them with their types.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use umbrage_interface::{BaseType, BlockMember, BlockStruct, BlockType, RecordKind, ResourceKind};

use super::reflect::base_type;
use super::{Reached, ReachedResources, ResourceOrigin};
use crate::layout::{BufferUse, Layout, vectors};
use crate::{Module, Numeric, Options, Shape, Type, TypeId};

impl ReachedResources {
    pub(super) fn describe_blocks(&mut self, module: &Module, used: &[usize]) {
        let mut describer = BlockDescriber {
            module,
            structs: FxHashMap::default(),
            is_record: false,
            keeps_precision: false,
        };
        for &index in used {
            let reached @ Reached { resource, origin, element, .. } = &self.reached[index];
            if !reached.has_contents() {
                continue;
            }
            let layout = self.options.layout_of(BufferUse::of(resource));
            let block = if let ResourceOrigin::Buffer(buffer) = *origin {
                let members = self.buffers.members[buffer].iter().map(|member| {
                    let declared = &module.variables[member.variable];
                    describer.member(&module.names[declared.name], member.offset, declared.ty, layout)
                });
                sorted(format!("type.{}", resource.name), members.collect())
            } else {
                let class = match resource.kind {
                    _ if resource.vulkan.push_constant => "PushConstant",
                    _ if resource.vulkan.shader_record => "ShaderRecordBufferKHR",
                    ResourceKind::ConstantBuffer => "ConstantBuffer",
                    ResourceKind::TextureBuffer | ResourceKind::Raw => "TextureBuffer",
                    ResourceKind::Structured => "StructuredBuffer",
                    ResourceKind::Append => "AppendStructuredBuffer",
                    ResourceKind::Consume => "ConsumeStructuredBuffer",
                    _ => "RWStructuredBuffer",
                };
                let name = format!("type.{class}.{}", describer.type_name(*element));
                let members = if resource.kind.is_structured() {
                    let element = Box::new(describer.describe(*element, layout));
                    let ty = BlockType::Array { element, length: 0, stride: resource.stride };
                    vec![BlockMember { name: String::new(), offset: 0, ty }]
                } else if module.types.struct_id(*element).is_some() {
                    describer.members(*element, layout)
                } else {
                    vec![describer.member(&resource.name, 0, *element, layout)]
                };
                sorted(name, members)
            };
            self.reached[index].resource.block = Some(block);
        }
    }
}

/// The type of a record: a struct itself, or else a struct that wraps it.
pub(super) fn record_block(
    module: &Module,
    ty: TypeId,
    kind: RecordKind,
    options: &Options,
) -> Arc<BlockStruct> {
    let mut describer = BlockDescriber {
        module,
        structs: FxHashMap::default(),
        is_record: true,
        keeps_precision: options.has_dxil_interface(),
    };
    match describer.describe(ty, Layout::Packed) {
        BlockType::Struct(contents) if kind < RecordKind::InParameter => contents,
        ty => sorted(String::new(), vec![BlockMember { name: String::new(), offset: 0, ty }]),
    }
}

impl Module {
    /// A type that holds only numbers, as inline SPIR-V takes it. Its members are in the order of its components.
    pub fn numbers_of(&self, ty: TypeId) -> BlockType {
        let by_rows =
            ty.numeric().filter(|it| it.is_matrix()).map(|it| Numeric { shape: Shape::RowMajor, ..it }.id());
        let mut describer = BlockDescriber {
            module: self,
            structs: FxHashMap::default(),
            is_record: true,
            keeps_precision: false,
        };
        describer.describe(by_rows.unwrap_or(ty), Layout::Packed)
    }
}

fn sorted(name: String, mut members: Vec<BlockMember>) -> Arc<BlockStruct> {
    members.sort_by_key(|member| member.offset);
    Arc::new(BlockStruct { name, members })
}

struct BlockDescriber<'a> {
    module: &'a Module,
    structs: FxHashMap<(TypeId, Layout), Arc<BlockStruct>>,
    /// Bools and namespaces are kept.
    is_record: bool,
    /// So is a minimum precision, though it takes 32 bits.
    keeps_precision: bool,
}

impl BlockDescriber<'_> {
    fn member(&mut self, name: &str, offset: u32, ty: TypeId, layout: Layout) -> BlockMember {
        BlockMember { name: name.to_owned(), offset, ty: self.describe(ty, layout) }
    }

    fn members(&mut self, ty: TypeId, layout: Layout) -> Vec<BlockMember> {
        let (Module { types, names, .. }, base) = (self.module, self.module.types.base(ty));
        let mut members = Vec::with_capacity(types.fields(ty).len() + 1);
        members.extend(base.map(|base| self.member("", 0, base, layout)));
        let fields = types.fields(ty).iter().zip(layout.fields(types, ty));
        for (field, (offset, _)) in fields.skip(base.map_or(0, |base| types.fields(base).len())) {
            let holds = types.holds(field.ty);
            if holds.numbers || !holds.objects && !holds.arrays {
                members.push(self.member(&names[field.name], offset, field.ty, layout));
            }
        }
        members
    }

    fn describe(&mut self, ty: TypeId, layout: Layout) -> BlockType {
        let types = &self.module.types;
        match types.get(ty) {
            Type::Numeric(numeric) => describe_numeric(numeric, self.stored_scalar(numeric), layout),
            _ if let Some((element, length)) = types.array(ty) => {
                let stride = layout.stride(types, element);
                BlockType::Array { element: Box::new(self.describe(element, layout)), length, stride }
            }
            _ if let Some(known) = self.structs.get(&(ty, layout)) => BlockType::Struct(Arc::clone(known)),
            _ => {
                let contents = sorted(self.type_name(ty), self.members(ty, layout));
                self.structs.insert((ty, layout), Arc::clone(&contents));
                BlockType::Struct(contents)
            }
        }
    }

    fn stored_scalar(&self, numeric: Numeric) -> BaseType {
        match base_type(numeric.scalar) {
            BaseType::Bool if !self.is_record => BaseType::Uint,
            own if self.keeps_precision => own,
            BaseType::Min16Uint => BaseType::Uint,
            BaseType::Min12Int | BaseType::Min16Int => BaseType::Int,
            BaseType::Min10Float | BaseType::Min16Float => BaseType::Float,
            other => other,
        }
    }

    /// As DXC spells it in the name of a buffer's type.
    fn type_name(&self, ty: TypeId) -> String {
        let Some(numeric) = ty.numeric() else {
            let spelling = self.module.types.spelling(ty, &self.module.names);
            let scopes =
                spelling.split('<').next().and_then(|name| name.rfind("::")).filter(|_| !self.is_record);
            return spelling[scopes.map_or(0, |at| at + 2)..].to_owned();
        };
        let scalar = Numeric::scalar(numeric.scalar).spelling();
        match (numeric.rows, numeric.columns) {
            (1, 1) => scalar.to_owned(),
            (1, lanes) | (lanes, 1) => format!("v{lanes}{scalar}"),
            (rows, columns) => format!("mat{rows}v{columns}{scalar}"),
        }
    }
}

fn describe_numeric(numeric: Numeric, scalar: BaseType, layout: Layout) -> BlockType {
    let ((count, lanes), stride) = (vectors(numeric), layout.vector_stride(numeric));
    if count == 1 || stride == scalar.bytes() {
        BlockType::Vector { scalar, lanes: numeric.components() as u8 }
    } else if lanes > 1 && numeric.scalar.is_float() {
        let is_row_major = numeric.shape == Shape::RowMajor;
        BlockType::Matrix { scalar, rows: numeric.rows, columns: numeric.columns, is_row_major, stride }
    } else {
        BlockType::Array {
            element: Box::new(BlockType::Vector { scalar, lanes: lanes as u8 }),
            length: count,
            stride,
        }
    }
}
