//! The values that model 6 names with no declaration: flags, and the descriptor heaps.

use umbrage_base::{Rule, Span};
use umbrage_hlsl_ir::{ExprId, ExprKind, Intrinsic, Literal, Object, ObjectKind, Scalar, Type, TypeId};

use super::TypeChecker;
use crate::ast::{self, Identifier};

pub(super) const FLAGS: &[(&str, i64)] = &[
    ("UAV_MEMORY", 1),
    ("GROUP_SHARED_MEMORY", 2),
    ("NODE_INPUT_MEMORY", 4),
    ("NODE_OUTPUT_MEMORY", 8),
    ("ALL_MEMORY", 15),
    ("GROUP_SYNC", 1),
    ("GROUP_SCOPE", 2),
    ("DEVICE_SCOPE", 4),
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 0x1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 0x2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_NONE", 0),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 254),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 255),
    ("STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS", 4),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("SAMPLER_FEEDBACK_MIN_MIP", 0),
    ("SAMPLER_FEEDBACK_MIP_REGION_USED", 1),
];

impl TypeChecker<'_> {
    pub(super) fn predeclared_flag(&mut self, word: Identifier) -> Option<ExprId> {
        let flag = FLAGS.iter().find(|row| row.0 == self.text(word.name));
        let &(_, value) = flag.filter(|_| self.options.has(Rule::Model6BuiltIns))?;
        Some(self.literal(Literal::Int(value), Scalar::Uint, word.span))
    }

    /// `base[index]`, if `base` names a descriptor heap.
    pub(super) fn descriptor(&mut self, base: ast::ExprId, index: ast::ExprId, span: Span) -> Option<ExprId> {
        let ast::ExprKind::Name(name) = self.ast[base].kind else { return None };
        let heap = match self.text(name) {
            _ if !self.options.has(Rule::Model6BuiltIns) => return None,
            "ResourceDescriptorHeap" => Intrinsic::ResourceHeap,
            "SamplerDescriptorHeap" => Intrinsic::SamplerHeap,
            _ => return None,
        };
        self.scopes.lookup(name).is_none().then(|| {
            let index = self.expr_as(index, TypeId::UINT);
            let operands = self.module.expr_lists.add([index]);
            let object = Object { kind: ObjectKind::Descriptor, element: TypeId::VOID, count: 0 };
            let ty = self.module.types.intern(Type::Object(object));
            self.add(ExprKind::Intrinsic(heap, operands), ty, span)
        })
    }

    /// Makes an element of a heap the kind of resource that it is taken for. Gives false for any other value.
    pub(super) fn retype_descriptor(&mut self, expr: ExprId, to: TypeId) -> bool {
        if !self.rules().is_object(self.ty(expr), ObjectKind::Descriptor) {
            return false;
        }
        let mut parts = vec![expr];
        while let Some(part) = parts.pop() {
            self.module.exprs[part].ty = to;
            if let ExprKind::Select { if_true, if_false, .. } = self.module.exprs[part].kind {
                parts.extend([if_true, if_false]);
            }
        }
        true
    }
}
