//! The operands of ray tracing, mesh shading, sampler feedback and work graphs, and the stages that may use each.

use umbrage_base::Stage;
use umbrage_interface::{RecordKind, ResourceKind};

use super::types::{ANY, Checker};
use super::{Checked, ensure};
use crate::{Op, RayProperty};

impl Checker<'_> {
    pub(super) fn pipeline_operation(&self) -> Checked {
        let interface = &self.program.interface;
        ensure(self.inst.op.suits(interface.profile.stage), "its stage cannot do that")?;
        match self.inst.op {
            Op::Record => {
                let source = match self.named(&interface.records)?.kind {
                    RecordKind::NodeInput => Op::NodeInput,
                    RecordKind::NodeOutput => Op::Allocation,
                    _ => return self.present_if(0, false).and(self.present_if(1, false)),
                };
                self.is_from(0, source).and(self.present_if(1, true)).and(self.widths(ANY, &[]))
            }
            Op::WriteFeedback => {
                let map = self.resource(0, |kind| kind == ResourceKind::Feedback)?;
                self.resource(1, |kind| kind == ResourceKind::Texture)
                    .and(self.resource(2, |kind| kind == ResourceKind::Sampler))?;
                self.widths(0, &[1, 1, 1, map.dimension.coordinates(), 1, 1, 2, 2])
            }
            Op::NodeOutput => self
                .named(interface.node.as_ref().map_or(&[], |node| &node.outputs))
                .and(self.widths(ANY, &[])),
            Op::AllocateRecords => {
                self.is_from(0, Op::Allocation).and(self.is_from(1, Op::NodeOutput)).and(self.widths(0, &[]))
            }
            Op::CompleteRecords => self.is_from(0, Op::Allocation),
            Op::SendEmpty | Op::IsOutputValid => self.is_from(0, Op::NodeOutput).and(self.widths(ANY, &[])),
            Op::InputCount | Op::FinishSharing => self.is_from(0, Op::NodeInput),
            Op::TraceRay => {
                self.scene(0).and(self.record(10, RecordKind::Payload))?;
                self.widths(0, &[1, 1, 1, 1, 1, 1, 3, 1, 3])
            }
            Op::CallShader => self.record(1, RecordKind::CallableData).and(self.widths(0, &[])),
            Op::ReportHit => self.record(2, RecordKind::Attributes).and(self.widths(1, &[])),
            Op::RayValue | Op::CandidateValue | Op::CommittedValue => self.ray_property(),
            Op::TraceInline => self.query().and(self.scene(1)).and(self.widths(0, &[1, 1, 1, 1, 3, 1, 3])),
            Op::Proceed => self.query().and(self.widths(1, &[])),
            Op::AbortQuery | Op::CommitHit => self.query().and(self.widths(0, &[])),
            Op::DispatchMesh => self.record(1, RecordKind::MeshPayload).and(self.widths(0, &[3])),
            Op::StoreVertex => self.widths(0, &[1, ANY]).and(self.stores(self.element(&interface.outputs)?)),
            Op::StorePrimitive => {
                self.widths(0, &[1, ANY]).and(self.stores(self.element(&interface.patch_constants)?))
            }
            Op::StoreIndices => {
                self.widths(0, &[1, interface.state.mesh_topology.map_or(0, |it| it.corners())])
            }
            _ => self.widths(ANY, &[]),
        }
    }

    fn scene(&self, index: usize) -> Checked {
        self.resource(index, |kind| kind == ResourceKind::AccelerationStructure).map(drop)
    }

    fn query(&self) -> Checked {
        self.is_from(0, Op::RayQuery)
    }

    fn is_from(&self, index: usize, op: Op) -> Checked {
        ensure(self.handle(index)?.op == op, "a handle is of the wrong kind")
    }

    fn record(&self, index: usize, kind: RecordKind) -> Checked {
        let (handle, records) = (self.handle(index)?, &self.program.interface.records);
        let fits = handle.op == Op::Record && records[handle.target as usize].kind == kind;
        ensure(fits, "it is given the wrong kind of record")
    }

    fn ray_property(&self) -> Checked {
        let (op, property) = (self.inst.op, *self.named(RayProperty::ALL)?);
        let exists = match op {
            _ if self.operands[0].is_none() => property.is_known_to(self.program.interface.profile.stage),
            Op::RayValue => self.query().map(|()| property.is_of_ray())?,
            _ if property == RayProperty::IsNonOpaque => self.query().map(|()| op == Op::CandidateValue)?,
            _ => self.query().map(|()| property >= RayProperty::T && property != RayProperty::HitKind)?,
        };
        ensure(exists && self.inst.offset < property.columns(), "there is no such value here")?;
        self.loads(property.ty())
    }
}

impl Op {
    /// False for an operation of ray tracing, mesh shading or work graphs that a stage does not have.
    pub fn suits(self, stage: Stage) -> bool {
        use Stage::*;
        let stages: &[Stage] = match self {
            Self::TraceRay => &[RayGeneration, ClosestHit, Miss, Library],
            Self::CallShader => &[RayGeneration, ClosestHit, Miss, Callable, Library],
            Self::ReportHit => &[Intersection, Library],
            Self::IgnoreHit | Self::AcceptHit => &[AnyHit, Library],
            Self::DispatchMesh => &[Amplification],
            Self::SetMeshCounts | Self::StoreVertex | Self::StorePrimitive | Self::StoreIndices => &[Mesh],
            op if (Self::NodeInput..=Self::RemainingRecursion).contains(&op) => &[Node],
            _ => return true,
        };
        stages.contains(&stage)
    }
}
