//! The built-ins of ray tracing, mesh shaders and sampler feedback. A header may declare and use them, so they have
//! types. Code that the entry point runs is refused by name.

use umbrage_base::{Name, Rule, Span};
use umbrage_hlsl_ir::{ExprId, ExprKind, Intrinsic, Numeric, Object, ObjectKind, Scalar, Type, TypeId};

use super::TypeChecker;
use crate::ast::Identifier;
use crate::builtin_types::{self, Model6Type};

const FLOAT2: TypeId = Numeric::vector(Scalar::Float, 2).id();
const FLOAT3: TypeId = Numeric::vector(Scalar::Float, 3).id();
const FLOAT3X4: TypeId = Numeric::matrix(Scalar::Float, 3, 4).id();
const FLOAT4X3: TypeId = Numeric::matrix(Scalar::Float, 4, 3).id();

/// Each result, and the names that give it.
type Results = &'static [(TypeId, &'static str)];

/// What a hit shader asks by a function, and a query by a method that starts with `Candidate` or `Committed`.
const OF_HITS: Results = &[
    (TypeId::UINT, "InstanceIndex InstanceID GeometryIndex PrimitiveIndex"),
    (FLOAT3, "ObjectRayOrigin ObjectRayDirection"),
    (FLOAT3X4, "ObjectToWorld3x4 WorldToObject3x4"),
    (FLOAT4X3, "ObjectToWorld4x3 WorldToObject4x3"),
];

/// What is both a function and a query's method.
const OF_RAYS: Results =
    &[(TypeId::UINT, "RayFlags"), (TypeId::FLOAT, "RayTMin"), (FLOAT3, "WorldRayOrigin WorldRayDirection")];

const FUNCTIONS: Results = &[
    (TypeId::VOID, "TraceRay CallShader IgnoreHit AcceptHitAndEndSearch SetMeshOutputCounts DispatchMesh"),
    (TypeId::BOOL, "ReportHit"),
    (TypeId::UINT, "HitKind"),
    (TypeId::FLOAT, "RayTCurrent"),
    (Numeric::vector(Scalar::Uint, 3).id(), "DispatchRaysIndex DispatchRaysDimensions"),
    (FLOAT3X4, "ObjectToWorld WorldToObject"),
];

const QUERY_METHODS: Results = &[
    (TypeId::VOID, "TraceRayInline Abort CommitNonOpaqueTriangleHit CommitProceduralPrimitiveHit"),
    (TypeId::BOOL, "Proceed CandidateProceduralPrimitiveNonOpaque"),
    (TypeId::BOOL, "CandidateTriangleFrontFace CommittedTriangleFrontFace"),
    (TypeId::UINT, "CandidateType CommittedStatus"),
    (
        TypeId::UINT,
        "CandidateInstanceContributionToHitGroupIndex CommittedInstanceContributionToHitGroupIndex",
    ),
    (TypeId::FLOAT, "CandidateTriangleRayT CommittedRayT"),
    (FLOAT2, "CandidateTriangleBarycentrics CommittedTriangleBarycentrics"),
];

const FEEDBACK_METHODS: Results = &[
    (TypeId::VOID, "WriteSamplerFeedback WriteSamplerFeedbackBias WriteSamplerFeedbackGrad"),
    (TypeId::VOID, "WriteSamplerFeedbackLevel GetDimensions"),
];

fn result_of(name: &str, tables: &[Results]) -> Option<TypeId> {
    let mut rows = tables.iter().copied().flatten();
    rows.find(|row| row.1.split(' ').any(|known| known == name)).map(|row| row.0)
}

impl TypeChecker<'_> {
    /// The type that model 6 means by a name, with any arguments in angle brackets left aside.
    pub(super) fn model_6_type(&mut self, word: Identifier) -> Option<TypeId> {
        Some(match builtin_types::model_6_type(self.text(word.name), self.options.language)? {
            Model6Type::Flags => TypeId::UINT,
            Model6Type::Struct(fields) => self.built_in_struct(word, fields),
            Model6Type::Object(kind) | Model6Type::Template(kind) => {
                self.module.types.intern(Type::Object(Object { kind, element: TypeId::VOID, count: 0 }))
            }
        })
    }

    pub(super) fn unbuilt_function(&mut self, word: Identifier) -> Option<ExprId> {
        let result = result_of(self.text(word.name), &[FUNCTIONS, OF_RAYS, OF_HITS]);
        let result = result.filter(|_| self.options.has(Rule::Model6BuiltIns))?;
        Some(self.unbuilt(word.name, result, word.span))
    }

    pub(super) fn unbuilt_method(&mut self, object: TypeId, word: Identifier) -> Option<ExprId> {
        let ObjectKind::Unbuilt(class, _) = self.module.types.object(object)?.kind else { return None };
        let name = self.text(word.name);
        let of_hit = name.strip_prefix("Candidate").or(name.strip_prefix("Committed"));
        let result = match class {
            "RayQuery" => {
                result_of(name, &[QUERY_METHODS, OF_RAYS]).or_else(|| result_of(of_hit?, &[OF_HITS]))
            }
            _ => result_of(name, &[FEEDBACK_METHODS]).filter(|_| class.starts_with("Feedback")),
        }?;
        let name = self.intern_name(&format!("{class}::{name}"));
        Some(self.unbuilt(name, result, word.span))
    }

    fn unbuilt(&mut self, name: Name, result: TypeId, span: Span) -> ExprId {
        let string = self.string_type();
        let name = self.add(ExprKind::String(name), string, span);
        let operands = self.module.expr_lists.add([name]);
        self.add(ExprKind::Intrinsic(Intrinsic::Unbuilt, operands), result, span)
    }
}
