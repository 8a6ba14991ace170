//! Ray queries, and the stages of a ray tracing pipeline.

use spirv::{BuiltIn, Capability, ExecutionModel, Op as Spv, StorageClass};
use umbrage_base::Stage;
use umbrage_vsir::{Inst, Op, Operand, RayFlags, RayProperty, ops};

use crate::emitter::SpirvEmitter;
use crate::module::{Id, OperandWords, SpirvScalar};
use crate::values::SwizzledId;

/// The variables that only these stages and mesh shading have.
#[derive(Default)]
pub(crate) struct PipelineVariables {
    /// By the number of each ray query.
    queries: Vec<(u32, Id)>,
    /// The type and the variable of the attributes that an intersection shader reports.
    attributes: Option<(Id, Id)>,
    /// The counts of groups that an amplification shader starts when it ends, and their payload.
    pub tasks: Id,
    pub task_payload: Option<Id>,
    /// The vertex or the primitive of a mesh that the pending stores are to.
    pub mesh_output: Option<Id>,
}

/// The built-in that has a property in a pipeline, and the instruction that reads it from a query.
fn sources(property: RayProperty) -> (BuiltIn, Spv) {
    use RayProperty::*;
    // The verifier keeps what one of the two lacks from being asked of it.
    const NONE: (BuiltIn, Spv) = (BuiltIn::HitKindKHR, Spv::Undef);
    match property {
        LaunchIndex => (BuiltIn::LaunchIdKHR, NONE.1),
        LaunchSize => (BuiltIn::LaunchSizeKHR, NONE.1),
        Flags => (BuiltIn::IncomingRayFlagsKHR, Spv::RayQueryGetRayFlagsKHR),
        TMin => (BuiltIn::RayTminKHR, Spv::RayQueryGetRayTMinKHR),
        WorldOrigin => (BuiltIn::WorldRayOriginKHR, Spv::RayQueryGetWorldRayOriginKHR),
        WorldDirection => (BuiltIn::WorldRayDirectionKHR, Spv::RayQueryGetWorldRayDirectionKHR),
        T => (BuiltIn::RayTmaxKHR, Spv::RayQueryGetIntersectionTKHR),
        ObjectOrigin => (BuiltIn::ObjectRayOriginKHR, Spv::RayQueryGetIntersectionObjectRayOriginKHR),
        ObjectDirection => {
            (BuiltIn::ObjectRayDirectionKHR, Spv::RayQueryGetIntersectionObjectRayDirectionKHR)
        }
        ObjectToWorld => (BuiltIn::ObjectToWorldKHR, Spv::RayQueryGetIntersectionObjectToWorldKHR),
        WorldToObject => (BuiltIn::WorldToObjectKHR, Spv::RayQueryGetIntersectionWorldToObjectKHR),
        InstanceIndex => (BuiltIn::InstanceId, Spv::RayQueryGetIntersectionInstanceIdKHR),
        InstanceId => (BuiltIn::InstanceCustomIndexKHR, Spv::RayQueryGetIntersectionInstanceCustomIndexKHR),
        GeometryIndex => (BuiltIn::RayGeometryIndexKHR, Spv::RayQueryGetIntersectionGeometryIndexKHR),
        PrimitiveIndex => (BuiltIn::PrimitiveId, Spv::RayQueryGetIntersectionPrimitiveIndexKHR),
        HitKind => (BuiltIn::HitKindKHR, NONE.1),
        HitGroupOffset => (NONE.0, Spv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR),
        Status => (NONE.0, Spv::RayQueryGetIntersectionTypeKHR),
        Barycentrics => (NONE.0, Spv::RayQueryGetIntersectionBarycentricsKHR),
        IsFrontFace => (NONE.0, Spv::RayQueryGetIntersectionFrontFaceKHR),
        IsNonOpaque => (NONE.0, Spv::RayQueryGetIntersectionCandidateAABBOpaqueKHR),
    }
}

impl SpirvEmitter<'_> {
    pub(crate) fn ray_model(&mut self) -> ExecutionModel {
        self.module.extension("SPV_KHR_ray_tracing", None, Capability::RayTracingKHR);
        match self.stage {
            Stage::RayGeneration => ExecutionModel::RayGenerationKHR,
            Stage::Intersection => ExecutionModel::IntersectionKHR,
            Stage::AnyHit => ExecutionModel::AnyHitKHR,
            Stage::ClosestHit => ExecutionModel::ClosestHitKHR,
            Stage::Miss => ExecutionModel::MissKHR,
            Stage::Callable => ExecutionModel::CallableKHR,
            _ => {
                self.refuse("a function that is no shader");
                ExecutionModel::CallableKHR
            }
        }
    }

    fn enable_queries(&mut self) {
        self.module.extension("SPV_KHR_ray_query", None, Capability::RayQueryKHR);
    }

    pub(crate) fn scene_type(&mut self) -> Id {
        if !self.stage.traces_rays() {
            self.enable_queries();
        }
        self.module.global(Spv::TypeAccelerationStructureKHR, 0, &[])
    }

    pub(crate) fn declare_pipeline_variables(&mut self) {
        self.pipeline_variables.queries.clear();
        let function = self.function;
        let mut numbers = Vec::from_iter(function.having(ops![RayQuery]).map(|(_, query)| query.target));
        numbers.sort_unstable();
        numbers.dedup();
        for number in numbers {
            self.enable_queries();
            let ty = self.module.global(Spv::TypeRayQueryKHR, 0, &[]);
            let variable = self.function_variable(ty, None);
            self.pipeline_variables.queries.push((number, variable));
        }
        if self.stage == Stage::Amplification {
            let (ty, none) = (self.module.ty(SpirvScalar::Uint, 3), self.module.uints(3, 0));
            self.pipeline_variables.tasks = self.function_variable(ty, Some(none));
        }
    }

    fn function_variable(&mut self, ty: Id, first: Option<Id>) -> Id {
        let pointer = self.module.pointer(StorageClass::Function, ty);
        let operands: OperandWords = [StorageClass::Function as u32].into_iter().chain(first).collect();
        self.module.op(Spv::Variable, pointer, &operands)
    }

    /// The id of a number, a scene, a query or a record.
    fn ray_operand(&mut self, operand: Operand) -> Id {
        match self.function.definition(operand).map(|inst| (inst.op, inst.target)) {
            Some((Op::RayQuery, number)) => {
                let queries = &self.pipeline_variables.queries;
                queries[queries.partition_point(|known| known.0 < number)].1
            }
            Some((Op::Record, _)) => self.handle(operand).declared.variable,
            Some((Op::Resource, _)) => {
                let scene = self.handle(operand);
                self.object(&scene)
            }
            _ => self.operand(operand),
        }
    }

    /// A ray's flags, with those of its query.
    fn ray_flags(&mut self, flags: Operand, more: u32) -> Id {
        let known = self.as_splat(flags).unwrap_or(0) | more;
        if RayFlags::from_bits_retain(known)
            .intersects(RayFlags::SKIP_TRIANGLES | RayFlags::SKIP_PROCEDURAL_PRIMITIVES)
        {
            self.module.capability(Capability::RayTraversalPrimitiveCullingKHR);
        }
        if flags.is_constant() {
            return self.module.uint(known);
        }
        let flags = self.operand(flags);
        if more == 0 { flags } else { self.module.with_uint(Spv::BitwiseOr, 1, flags, more) }
    }

    pub(crate) fn call_pipeline(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let mut ids: OperandWords = operands.iter().map(|&operand| self.ray_operand(operand)).collect();
        match inst.op {
            Op::TraceRay => {
                ids[1] = self.ray_flags(operands[1], 0);
                self.module.void(Spv::TraceRayKHR, &ids)
            }
            Op::CallShader => self.module.void(Spv::ExecuteCallableKHR, &ids),
            Op::ReportHit => return self.report_hit(operands[2], &ids[..2]),
            // These end a block, and code may follow.
            _ => {
                let op =
                    if inst.op == Op::IgnoreHit { Spv::IgnoreIntersectionKHR } else { Spv::TerminateRayKHR };
                let always = self.module.constant(SpirvScalar::Bool, &[1]);
                self.when(always, |this| {
                    this.module.void(op, &[]);
                    false
                });
            }
        }
        SwizzledId::NONE
    }

    fn report_hit(&mut self, record: Operand, hit: &[Id]) -> SwizzledId {
        let own = self.handle(record).declared;
        let declare = || (own.ty, self.module.variable(StorageClass::HitAttributeKHR, own.ty));
        let (ty, reported) = *self.pipeline_variables.attributes.get_or_insert_with(declare);
        if ty != own.ty {
            return self.refuse("reporting attributes of two types from one shader");
        }
        let value = self.module.op(Spv::Load, ty, &[own.variable]);
        self.module.void(Spv::Store, &[reported, value]);
        let result = self.module.ty(SpirvScalar::Bool, 1);
        SwizzledId::whole(self.module.op(Spv::ReportIntersectionKHR, result, hit), 1)
    }

    pub(crate) fn steer_query(&mut self, inst: &Inst, operands: &[Operand]) -> SwizzledId {
        let mut ids: OperandWords =
            operands.iter().filter_map(|operand| operand.present()).map(|it| self.ray_operand(it)).collect();
        let op = match inst.op {
            Op::TraceInline => {
                ids[2] = self
                    .ray_flags(operands[2], self.function.definition(operands[0]).map_or(0, |it| it.offset));
                Spv::RayQueryInitializeKHR
            }
            Op::Proceed => {
                let result = self.ty(inst.ty);
                return SwizzledId::whole(self.module.op(Spv::RayQueryProceedKHR, result, &ids), 1);
            }
            Op::AbortQuery => Spv::RayQueryTerminateKHR,
            _ if ids.len() == 1 => Spv::RayQueryConfirmIntersectionKHR,
            _ => Spv::RayQueryGenerateIntersectionKHR,
        };
        self.module.void(op, &ids);
        SwizzledId::NONE
    }

    /// Gives the value of an instruction, from what `read` makes of the whole property's type.
    fn ray_property(
        &mut self,
        inst: &Inst,
        read: impl FnOnce(&mut Self, RayProperty, Id) -> Id,
    ) -> SwizzledId {
        let (property, column) = (inst.ray_property().unwrap_or(RayProperty::T), self.ty(inst.ty));
        let value = match property.columns() {
            1 => read(self, property, column),
            columns => {
                let ty = self.module.global(Spv::TypeMatrix, 0, &[column, columns]);
                let matrix = read(self, property, ty);
                self.module.pure(Spv::CompositeExtract, column, &[matrix, inst.offset])
            }
        };
        SwizzledId::whole(value, inst.ty.lanes.into())
    }

    pub(crate) fn ray_builtin(&mut self, inst: &Inst) -> SwizzledId {
        self.ray_property(inst, |this, property, ty| {
            let variable = this.builtin_of_type(sources(property).0, StorageClass::Input, ty);
            // A report that is accepted changes the distance.
            if (property, this.stage) == (RayProperty::T, Stage::Intersection) {
                this.module.op(Spv::Load, ty, &[variable])
            } else {
                this.module.pure(Spv::Load, ty, &[variable])
            }
        })
    }

    pub(crate) fn query_value(&mut self, inst: &Inst, query: Operand) -> SwizzledId {
        let query = self.ray_operand(query);
        self.ray_property(inst, |this, property, ty| {
            let is_of_hit = inst.op != Op::RayValue && property != RayProperty::IsNonOpaque;
            let which = is_of_hit.then(|| this.module.uint((inst.op == Op::CommittedValue).into()));
            let value = this.module.op(
                sources(property).1,
                ty,
                &OperandWords::from_iter([query].into_iter().chain(which)),
            );
            if property == RayProperty::IsNonOpaque {
                this.module.pure(Spv::LogicalNot, ty, &[value])
            } else {
                value
            }
        })
    }
}
