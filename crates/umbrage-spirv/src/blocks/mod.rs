//! Buffers that are declared with their types, so that a host can reflect them.
//!
//! VSIR addresses a buffer in bytes. `paths` finds the member that an address names, and `access` loads or stores
//! that. A buffer whose layout Vulkan does not allow stays raw words, and so does an access that has no path.

mod access;
mod rules;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};
use umbrage_interface::{
    BaseType, BlockStruct, BlockType, BufferLayout, RegisterClass, Resource, ResourceKind,
};

use self::rules::LayoutRules;
use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, ModuleSection, OperandWords, SpirvModule, SpirvScalar};

/// The types that have a layout, which no other use may share.
#[derive(Default)]
pub(crate) struct BlockTypes {
    structs: FxHashMap<*const BlockStruct, Id>,
    /// By their element, length and stride.
    arrays: FxHashMap<[u32; 3], Id>,
    /// The types of records, which have no layout.
    pub records: Vec<((Arc<BlockStruct>, bool), Id)>,
}

impl SpirvModule {
    /// The type of a member that is a scalar or a vector.
    pub(crate) fn member_type(&mut self, scalar: BaseType, lanes: usize) -> Id {
        let signed = |module: &mut Self, unsigned: SpirvScalar| {
            // The unsigned type asks for the capability.
            module.ty(unsigned, 1);
            let ty = module.global(Spv::TypeInt, 0, &[unsigned.bytes() * 8, 1]);
            if lanes == 1 { ty } else { module.global(Spv::TypeVector, 0, &[ty, lanes as u32]) }
        };
        match scalar {
            BaseType::Int16 | BaseType::Int64 => signed(self, scalar.into()),
            _ => self.ty(scalar.into(), lanes),
        }
    }

    /// SPIR-V's columns are HLSL's rows.
    pub(crate) fn matrix_type(&mut self, scalar: BaseType, rows: u8, columns: u8) -> Id {
        let row = self.member_type(scalar, columns.into());
        self.global(Spv::TypeMatrix, 0, &[row, rows.into()])
    }

    pub(crate) fn decorate_member(
        &mut self,
        ty: Id,
        member: u32,
        decoration: Decoration,
        operand: Option<u32>,
    ) {
        let words = [ty, member, decoration as u32, operand.unwrap_or(0)];
        self.write(
            ModuleSection::Decorations,
            Spv::MemberDecorate,
            0,
            0,
            &words[..3 + usize::from(operand.is_some())],
        );
    }
}

/// Integers of 16 and 64 bits count as unsigned.
impl From<BaseType> for SpirvScalar {
    fn from(scalar: BaseType) -> Self {
        match scalar {
            BaseType::Float => Self::Float,
            BaseType::Int => Self::Sint,
            BaseType::Double => Self::Double,
            BaseType::Half => Self::Half,
            BaseType::Int16 | BaseType::Uint16 => Self::Short,
            BaseType::Int64 | BaseType::Uint64 => Self::Long,
            _ => Self::Uint,
        }
    }
}

impl SpirvEmitter<'_> {
    /// Whether a buffer's type can be declared with no device feature that the options have not asked for.
    pub(crate) fn can_declare(&self, resource: &Resource, block: &BlockStruct) -> bool {
        let (layout, is_direct3d) = (self.program.interface.layout, self.follows_direct3d());
        let rules = LayoutRules {
            is_scalar: layout == Some(BufferLayout::Scalar)
                || layout == Some(BufferLayout::Direct3d) && !is_direct3d,
            is_relaxed: self.module.environment >= Environment::Vulkan1_1
                || layout != Some(BufferLayout::Direct3d),
            is_extended: resource.kind == ResourceKind::ConstantBuffer && !resource.vulkan.is_inline(),
            // DXC's own layout can straddle in later elements, and hosts live with that.
            checks_all_elements: is_direct3d,
        };
        // A constant buffer can fall back to words only in Direct3D's layout, whose accesses are to whole rows.
        let has_fallback =
            resource.kind != ResourceKind::ConstantBuffer || layout == Some(BufferLayout::Direct3d);
        // Even a member that is never read would need the feature for its type.
        let needs_feature = is_direct3d && has_fallback && block.has_scalar(&|scalar| scalar.bytes() != 4);
        !needs_feature
            && !self.options.has_texels(resource)
            && !self.is_absorbed(resource)
            && rules.allow(block)
    }

    pub(crate) fn declare_block(
        &mut self,
        resource: &Resource,
        block: &BlockStruct,
        class: StorageClass,
    ) -> Id {
        let id = self.declare_struct(block);
        let is_storage = resource.kind != ResourceKind::ConstantBuffer;
        self.mark_block(id, is_storage);
        if block.has_scalar(&|scalar| scalar.bytes() == 2) {
            let capability = match class {
                StorageClass::PushConstant => Capability::StoragePushConstant16,
                _ if is_storage => Capability::StorageBuffer16BitAccess,
                _ => Capability::UniformAndStorageBuffer16BitAccess,
            };
            self.module.extension("SPV_KHR_16bit_storage", Some(Environment::Vulkan1_1), capability);
            // That extension does not cover this class.
            if class == StorageClass::ShaderRecordBufferKHR {
                self.module.capability(Capability::Int16);
            }
        }
        if is_storage && resource.kind.class() == RegisterClass::ShaderResource {
            (0..block.members.len() as u32)
                .for_each(|at| self.module.decorate_member(id, at, Decoration::NonWritable, None));
        }
        id
    }

    /// SPIR-V 1.0 tells storage buffers from uniform ones by their types alone.
    pub(crate) fn mark_block(&mut self, id: Id, is_storage: bool) {
        let is_old_storage = is_storage && self.module.environment < Environment::Vulkan1_1;
        self.module.decorate(
            id,
            if is_old_storage { Decoration::BufferBlock } else { Decoration::Block },
            None,
        );
    }

    fn declare_struct(&mut self, contents: &BlockStruct) -> Id {
        let members: OperandWords = contents.members.iter().map(|it| self.declare_member(&it.ty)).collect();
        let module = &mut self.module;
        let id = module.define(ModuleSection::Globals, Spv::TypeStruct, 0, &members);
        module.text(ModuleSection::Names, Spv::Name, id, &contents.name);
        for (at, member) in (0..).zip(&contents.members) {
            if !member.name.is_empty() {
                module.name_member(id, at, &member.name);
            }
            module.decorate_member(id, at, Decoration::Offset, Some(member.offset));
            if let BlockType::Matrix { is_row_major, stride, .. } = *member.ty.innermost() {
                module.decorate_member(id, at, Decoration::MatrixStride, Some(stride));
                module.decorate_member(
                    id,
                    at,
                    if is_row_major { Decoration::ColMajor } else { Decoration::RowMajor },
                    None,
                );
            }
        }
        id
    }

    fn declare_member(&mut self, ty: &BlockType) -> Id {
        match *ty {
            BlockType::Vector { scalar, lanes } => self.module.member_type(scalar, lanes.into()),
            BlockType::Matrix { scalar, rows, columns, .. } => self.module.matrix_type(scalar, rows, columns),
            BlockType::Array { ref element, length, stride } => {
                let element = self.declare_member(element);
                self.strided_array(element, length, stride)
            }
            BlockType::Struct(ref contents) => {
                let key = Arc::as_ptr(contents);
                if let Some(&id) = self.resources.types.structs.get(&key) {
                    return id;
                }
                let id = self.declare_struct(contents);
                self.resources.types.structs.insert(key, id);
                id
            }
        }
    }

    /// With a `length` of 0, it has as many elements as are bound.
    pub(crate) fn strided_array(&mut self, element: Id, length: u32, stride: u32) -> Id {
        let module = &mut self.module;
        *self.resources.types.arrays.entry([element, length, stride]).or_insert_with(|| {
            let id = match length {
                0 => module.define(ModuleSection::Globals, Spv::TypeRuntimeArray, 0, &[element]),
                _ => {
                    let length = module.uint(length);
                    module.define(ModuleSection::Globals, Spv::TypeArray, 0, &[element, length])
                }
            };
            module.decorate(id, Decoration::ArrayStride, Some(stride));
            id
        })
    }
}
