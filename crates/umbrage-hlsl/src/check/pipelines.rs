//! The built-ins of ray tracing and mesh shaders, and the types that model 6 adds.

use umbrage_base::{Rule, codes};
use umbrage_hlsl_ir::vsir::{self, RayFlags, RayProperty};
use umbrage_hlsl_ir::{
    ExprId, ExprKind, Intrinsic, Literal, Numeric, Object, ObjectKind, Scalar, Type, TypeId,
};

use super::TypeChecker;
use super::expressions::CallOperands;
use super::intrinsics::sized;
use crate::ast::{self, Identifier};
use crate::builtin_types::{self, Model6Type};

umbrage_base::named_enum! {
    enum Parameter {
        Uint = "uint",
        Float = "float",
        Scene = "RaytracingAccelerationStructure",
        Ray = "RayDesc",
        /// Any struct of numbers.
        Record = "struct",
        /// The same, which the call also stores to.
        Payload = "inout struct",
    }
}

/// Each call, its parameters and its result. The names of a query's methods start with `RayQuery::`.
const CALLS: &[(Intrinsic, &[Parameter], TypeId)] = {
    use {Intrinsic::*, Parameter::*};
    &[
        (TraceRay, &[Scene, Uint, Uint, Uint, Uint, Uint, Ray, Payload], TypeId::VOID),
        (CallShader, &[Uint, Payload], TypeId::VOID),
        (ReportHit, &[Float, Uint, Record], TypeId::BOOL),
        (IgnoreHit, &[], TypeId::VOID),
        (AcceptHitAndEndSearch, &[], TypeId::VOID),
        (DispatchMesh, &[Uint, Uint, Uint, Record], TypeId::VOID),
        (GetRemainingRecursionLevels, &[], TypeId::UINT),
        (SetMeshOutputCounts, &[Uint, Uint], TypeId::VOID),
        (TraceRayInline, &[Scene, Uint, Uint, Ray], TypeId::VOID),
        (Proceed, &[], TypeId::BOOL),
        (AbortQuery, &[], TypeId::VOID),
        (CommitTriangle, &[], TypeId::VOID),
        (CommitProcedural, &[Float], TypeId::VOID),
    ]
};

/// Each property's name as a function or a method of a query, and after `Candidate` and `Committed`.
const PROPERTIES: &[(RayProperty, [&str; 3])] = {
    use RayProperty::*;
    &[
        (LaunchIndex, ["DispatchRaysIndex", "", ""]),
        (LaunchSize, ["DispatchRaysDimensions", "", ""]),
        (Flags, ["RayFlags", "", ""]),
        (TMin, ["RayTMin", "", ""]),
        (WorldOrigin, ["WorldRayOrigin", "", ""]),
        (WorldDirection, ["WorldRayDirection", "", ""]),
        (T, ["RayTCurrent", "TriangleRayT", "RayT"]),
        (ObjectOrigin, ["ObjectRayOrigin"; 3]),
        (ObjectDirection, ["ObjectRayDirection"; 3]),
        (ObjectToWorld, ["ObjectToWorld", "", ""]),
        (ObjectToWorld, ["ObjectToWorld3x4"; 3]),
        (ObjectToWorld, ["ObjectToWorld4x3"; 3]),
        (WorldToObject, ["WorldToObject", "", ""]),
        (WorldToObject, ["WorldToObject3x4"; 3]),
        (WorldToObject, ["WorldToObject4x3"; 3]),
        (InstanceIndex, ["InstanceIndex"; 3]),
        (InstanceId, ["InstanceID"; 3]),
        (GeometryIndex, ["GeometryIndex"; 3]),
        (PrimitiveIndex, ["PrimitiveIndex"; 3]),
        (HitKind, ["HitKind", "", ""]),
        (HitGroupOffset, ["", "InstanceContributionToHitGroupIndex", "InstanceContributionToHitGroupIndex"]),
        (Status, ["", "Type", "Status"]),
        (Barycentrics, ["", "TriangleBarycentrics", "TriangleBarycentrics"]),
        (IsFrontFace, ["", "TriangleFrontFace", "TriangleFrontFace"]),
        (IsNonOpaque, ["", "ProceduralPrimitiveNonOpaque", ""]),
    ]
};

/// The property that a name asks for, how it is read, and its type.
fn property_named(name: &str, is_method: bool) -> Option<(RayProperty, Intrinsic, TypeId)> {
    let (column, read, rest) = match (name.strip_prefix("Candidate"), name.strip_prefix("Committed")) {
        (Some(rest), _) if is_method => (1, Intrinsic::CandidateValue, rest),
        (_, Some(rest)) if is_method => (2, Intrinsic::CommittedValue, rest),
        _ => (0, Intrinsic::RayValue, name),
    };
    let &(property, _) = PROPERTIES.iter().find(|row| row.1[column] == rest && !rest.is_empty())?;
    let ty = match property.ty().scalar {
        _ if name.ends_with("4x3") => Numeric::matrix(Scalar::Float, 4, 3).id(),
        _ if property.columns() > 1 => Numeric::matrix(Scalar::Float, 3, 4).id(),
        vsir::Scalar::Bool => TypeId::BOOL,
        vsir::Scalar::Float => sized(Scalar::Float, property.ty().lanes),
        _ => sized(Scalar::Uint, property.ty().lanes),
    };
    (!is_method || column > 0 || property.is_of_ray()).then_some((property, read, ty))
}

/// The name, the parameters and the result of each function, or of each method of an object.
pub(super) fn functions(object: Option<ObjectKind>) -> Vec<(String, Vec<String>, TypeId)> {
    let is_method = object.is_some();
    let calls = CALLS.iter().filter(|row| row.0.name().contains("::") == is_method).map(
        |(call, parameters, result)| {
            (call.name().to_owned(), parameters.iter().map(Parameter::to_string).collect(), *result)
        },
    );
    let names = PROPERTIES
        .iter()
        .flat_map(|row| ["", "Candidate", "Committed"].into_iter().zip(row.1))
        .map(|(a, b)| [a, b].concat());
    let properties =
        names.filter_map(|name| property_named(&name, is_method).map(|found| (name, Vec::new(), found.2)));
    calls.chain(properties).filter(|_| object.is_none_or(|kind| kind == ObjectKind::RayQuery)).collect()
}

impl TypeChecker<'_> {
    /// The type that model 6 means by a name and the arguments in its angle brackets.
    pub(super) fn model_6_type(&mut self, word: Identifier, arguments: &[ast::ExprId]) -> Option<TypeId> {
        let (kind, count) = match builtin_types::model_6_type(self.text(word.name), self.options.language)? {
            Model6Type::Flags => return Some(TypeId::UINT),
            Model6Type::Struct(fields) => return Some(self.built_in_struct(word, fields)),
            Model6Type::Template(ObjectKind::RayQuery) if let [flags, ..] = *arguments => {
                let (range, codes) = (0..=RayFlags::all().bits().into(), [codes::BAD_TEMPLATE; 2]);
                (ObjectKind::RayQuery, self.bounded(flags, range, codes, "a query's flags").unwrap_or(0))
            }
            Model6Type::Template(kind @ ObjectKind::Feedback(_)) if let [feedback] = *arguments => (
                kind,
                self.bounded(feedback, 0..=1, [codes::BAD_TEMPLATE; 2], "the kind of feedback").unwrap_or(0),
            ),
            Model6Type::Template(kind @ ObjectKind::Node(_)) => {
                return Some(self.node_type(word, kind, arguments));
            }
            Model6Type::Object(kind) | Model6Type::Template(kind) => (kind, 0),
        };
        Some(self.module.types.intern(Type::Object(Object { kind, element: TypeId::VOID, count })))
    }

    /// A call of one of these functions, or with an object of one of these methods, if that is what it is.
    pub(super) fn pipeline_call(
        &mut self,
        object: Option<ExprId>,
        word: Identifier,
        operands: &mut CallOperands,
    ) -> Option<ExprId> {
        let (name, span) = (self.text(word.name).trim_start_matches("::"), word.span);
        let prefix = match object.map(|object| Some(self.module.types.object(self.ty(object))?.kind)) {
            None if self.options.has(Rule::Model6BuiltIns) => "",
            Some(Some(ObjectKind::RayQuery)) => "RayQuery::",
            Some(Some(ObjectKind::Node(flags))) => return self.node_method(object?, flags, word, operands),
            _ => return None,
        };
        let (property, (intrinsic, parameters, result)) = match property_named(name, object.is_some()) {
            Some((property, read, ty)) => (Some(property), (read, &[][..], ty)),
            None => (None, *CALLS.iter().find(|row| row.0.name().strip_prefix(prefix) == Some(name))?),
        };
        if operands.len() != parameters.len() {
            let message =
                format!("`{name}` takes {} argument(s), but {} are given", parameters.len(), operands.len());
            return Some(self.fail(codes::NO_MATCHING_OVERLOAD, span, message));
        }
        for (operand, &parameter) in operands.iter_mut().zip(parameters) {
            *operand = self.pipeline_argument(*operand, parameter);
        }
        let property =
            property.map(|property| self.literal(Literal::Int(property as i64), Scalar::Uint, span));
        let operands =
            self.module.expr_lists.add(object.into_iter().chain(operands.iter().copied()).chain(property));
        Some(self.add(ExprKind::Intrinsic(intrinsic, operands), result, span))
    }

    fn pipeline_argument(&mut self, operand: ExprId, parameter: Parameter) -> ExprId {
        let (ty, span) = (self.ty(operand), self.span(operand));
        let wanted = match parameter {
            Parameter::Uint => TypeId::UINT,
            Parameter::Float => TypeId::FLOAT,
            Parameter::Scene => self.plain_object(ObjectKind::AccelerationStructure),
            Parameter::Ray => {
                let word = Identifier { name: self.intern_name("RayDesc"), span };
                self.model_6_type(word, &[]).unwrap_or(TypeId::ERROR)
            }
            _ if self.struct_id(ty).is_none() || self.has_objects(ty) => {
                return self.fail_on(codes::UNSUITABLE_TYPE, span, [ty], |[ty]| {
                    format!("expected a struct of numbers, but this is `{ty}`")
                });
            }
            Parameter::Record => return operand,
            Parameter::Payload => return self.output_argument(operand, codes::READ_ONLY),
        };
        self.convert(operand, wanted)
    }
}
