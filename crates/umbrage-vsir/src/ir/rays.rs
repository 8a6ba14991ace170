//! What a shader can ask about a ray or a hit, and the flags of a ray.

use super::{Scalar, Type};

umbrage_base::named_enum! {
    /// What [`Op::RayValue`](super::Op::RayValue) and its kin read. Each is one of DXIL's operations.
    pub enum RayProperty {
        // Of the dispatch, which a query does not have.
        LaunchIndex = "launch_index",
        LaunchSize = "launch_size",
        // Of the ray.
        Flags = "flags",
        TMin = "t_min",
        WorldOrigin = "world_origin",
        WorldDirection = "world_direction",
        // Of a hit.
        /// How far along the ray the hit is. Where there is no hit yet, the end of the ray.
        T = "t",
        ObjectOrigin = "object_origin",
        ObjectDirection = "object_direction",
        /// One column of a matrix of three rows and four columns, which `offset` names; likewise the next.
        ObjectToWorld = "object_to_world",
        WorldToObject = "world_to_object",
        InstanceIndex = "instance_index",
        /// The number that the host gave the instance.
        InstanceId = "instance_id",
        GeometryIndex = "geometry_index",
        PrimitiveIndex = "primitive_index",
        /// Only a hit shader has it.
        HitKind = "hit_kind",
        // Only a query has these.
        /// What the instance adds to the index of the hit group.
        HitGroupOffset = "hit_group_offset",
        /// A `CANDIDATE_TYPE` or a `COMMITTED_STATUS`.
        Status = "status",
        Barycentrics = "barycentrics",
        IsFrontFace = "is_front_face",
        /// Of a candidate that is a procedural primitive.
        IsNonOpaque = "is_non_opaque",
    }
}

impl RayProperty {
    /// The type of its value.
    pub const fn ty(self) -> Type {
        use RayProperty::*;
        match self {
            LaunchIndex | LaunchSize => Scalar::Int.vector(3),
            TMin | T => Type::FLOAT,
            WorldOrigin | WorldDirection | ObjectOrigin | ObjectDirection | ObjectToWorld | WorldToObject => {
                Scalar::Float.vector(3)
            }
            Barycentrics => Scalar::Float.vector(2),
            IsFrontFace | IsNonOpaque => Type::BOOL,
            _ => Type::INT,
        }
    }

    /// How many values it has: one for each column of a matrix.
    pub const fn columns(self) -> u32 {
        if matches!(self, Self::ObjectToWorld | Self::WorldToObject) { 4 } else { 1 }
    }

    /// Whether it is the same for all hits of a ray.
    pub fn is_of_ray(self) -> bool {
        (Self::Flags..=Self::WorldDirection).contains(&self)
    }

    /// Whether a shader of this stage has it, with no query.
    pub fn is_known_to(self, stage: umbrage_base::Stage) -> bool {
        use umbrage_base::Stage::*;
        match stage {
            RayGeneration | Callable => self <= Self::LaunchSize,
            Miss => self <= Self::T,
            Intersection => self < Self::HitKind,
            AnyHit | ClosestHit | Library => self <= Self::HitKind,
            _ => false,
        }
    }
}

bitflags::bitflags! {
    /// HLSL's `RAY_FLAG`, whose bits Vulkan shares.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RayFlags: u32 {
        /// All geometry counts as opaque.
        const FORCE_OPAQUE = 1;
        /// None does.
        const FORCE_NON_OPAQUE = 1 << 1;
        /// The first hit that is accepted ends the search.
        const ACCEPT_FIRST_HIT_AND_END_SEARCH = 1 << 2;
        /// No closest-hit shader runs.
        const SKIP_CLOSEST_HIT_SHADER = 1 << 3;
        /// Triangles that face away are missed.
        const CULL_BACK_FACING_TRIANGLES = 1 << 4;
        /// Triangles that face the ray are missed.
        const CULL_FRONT_FACING_TRIANGLES = 1 << 5;
        /// Opaque geometry is missed.
        const CULL_OPAQUE = 1 << 6;
        /// All other geometry is missed.
        const CULL_NON_OPAQUE = 1 << 7;
        /// All triangles are missed.
        const SKIP_TRIANGLES = 1 << 8;
        /// All boxes are missed.
        const SKIP_PROCEDURAL_PRIMITIVES = 1 << 9;
    }
}
