//! The operations that read a property of a ray or a hit.

use umbrage_vsir::{Op, RayProperty};

use crate::opcodes::DxilOpcode;

/// Each property's operation for a shader's own ray and hit, for a query's ray or candidate, and for its committed hit.
const RAY_VALUES: [(RayProperty, [Option<DxilOpcode>; 3]); RayProperty::ALL.len()] = {
    use DxilOpcode::*;
    use RayProperty as P;
    const fn all(own: DxilOpcode, candidate: DxilOpcode, committed: DxilOpcode) -> [Option<DxilOpcode>; 3] {
        [Some(own), Some(candidate), Some(committed)]
    }
    [
        (P::LaunchIndex, [Some(DispatchRaysIndex), None, None]),
        (P::LaunchSize, [Some(DispatchRaysDimensions), None, None]),
        (P::Flags, [Some(RayFlags), Some(QueryRayFlags), None]),
        (P::TMin, [Some(RayTMin), Some(QueryRayTMin), None]),
        (P::WorldOrigin, [Some(WorldRayOrigin), Some(QueryWorldRayOrigin), None]),
        (P::WorldDirection, [Some(WorldRayDirection), Some(QueryWorldRayDirection), None]),
        (P::T, all(RayTCurrent, CandidateTriangleRayT, CommittedRayT)),
        (P::ObjectOrigin, all(ObjectRayOrigin, CandidateObjectRayOrigin, CommittedObjectRayOrigin)),
        (
            P::ObjectDirection,
            all(ObjectRayDirection, CandidateObjectRayDirection, CommittedObjectRayDirection),
        ),
        (P::ObjectToWorld, all(ObjectToWorld, CandidateObjectToWorld, CommittedObjectToWorld)),
        (P::WorldToObject, all(WorldToObject, CandidateWorldToObject, CommittedWorldToObject)),
        (P::InstanceIndex, all(InstanceIndex, CandidateInstanceIndex, CommittedInstanceIndex)),
        (P::InstanceId, all(InstanceID, CandidateInstanceID, CommittedInstanceID)),
        (P::GeometryIndex, all(GeometryIndex, CandidateGeometryIndex, CommittedGeometryIndex)),
        (P::PrimitiveIndex, all(PrimitiveIndex, CandidatePrimitiveIndex, CommittedPrimitiveIndex)),
        (P::HitKind, [Some(HitKind), None, None]),
        (P::HitGroupOffset, [None, Some(CandidateHitGroupOffset), Some(CommittedHitGroupOffset)]),
        (P::Status, [None, Some(CandidateType), Some(CommittedStatus)]),
        (P::Barycentrics, [None, Some(CandidateBarycentrics), Some(CommittedBarycentrics)]),
        (P::IsFrontFace, [None, Some(CandidateFrontFace), Some(CommittedFrontFace)]),
        (P::IsNonOpaque, [None, Some(CandidateNonOpaque), None]),
    ]
};

/// How VSIR reads a property.
#[derive(Clone, Copy)]
pub(crate) struct RayRead {
    pub op: Op,
    pub property: RayProperty,
    pub has_query: bool,
}

/// After the query, a call has the component of a vector, or the row and the column of a matrix.
pub(crate) fn ray_reads() -> impl Iterator<Item = (DxilOpcode, RayRead)> {
    RAY_VALUES.into_iter().flat_map(|(property, opcodes)| {
        let of_query = if property.is_of_ray() { Op::RayValue } else { Op::CandidateValue };
        let reads = [(Op::RayValue, false), (of_query, true), (Op::CommittedValue, true)];
        opcodes
            .into_iter()
            .zip(reads)
            .filter_map(move |(opcode, (op, has_query))| Some((opcode?, RayRead { op, property, has_query })))
    })
}
