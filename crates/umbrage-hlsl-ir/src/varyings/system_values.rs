//! The types, sizes and indices that each system value may have.

use umbrage_base::{Diagnostic, Rule, codes};
use umbrage_interface::SystemValue;
use umbrage_vsir::Builtin;

use super::Result;
use super::leaves::Leaf;
use super::semantics::{Meaning, Side};
use crate::{Modifiers, Scalar};

impl Side<'_> {
    /// Refuses a system value of the wrong type, size or index.
    pub(super) fn check(self, leaf: &Leaf) -> Result {
        use SystemValue::*;
        let scalar = leaf.numeric.scalar;
        let (is_float, is_integer) = (scalar.is_float(), !scalar.is_float());
        let (single, width) = (leaf.rows == 1 && leaf.width() == 1, leaf.width());
        let is_target = leaf.meaning == Meaning::Element(Target);
        let wanted = match leaf.meaning {
            _ if leaf.varying.blend_index.is_some() && !is_target => {
                "to be a render target, to have `vk::index`"
            }
            meaning if scalar.bytes() == 8 && meaning != Meaning::Element(None) => "a type of 32 bits",
            Meaning::Element(Barycentrics) if !is_float || width != 3 || leaf.rows != 1 => "the type float3",
            Meaning::Element(Barycentrics) if leaf.index > 1 => "the index 0 or 1",
            Meaning::Element(Barycentrics)
                if leaf.varying.modifiers.contains(Modifiers::NO_INTERPOLATION) =>
            {
                "to be interpolated"
            }
            Meaning::IsHelper | Meaning::Zero | Meaning::Element(CullPrimitive) if !is_integer || !single => {
                "the type bool"
            }
            Meaning::ViewId if !is_integer || !single => "the type uint",
            Meaning::Builtin(builtin) if leaf.rows * u32::from(width) > builtin.ty().lanes.into() => {
                "fewer components"
            }
            Meaning::Builtin(Builtin::DomainLocation) if !is_float => "a float type",
            Meaning::Builtin(builtin) if builtin != Builtin::DomainLocation && is_float => "the type uint",
            Meaning::Element(Position) if !is_float || width != 4 || leaf.rows != 1 => "the type float4",
            Meaning::Element(ClipDistance | CullDistance) if !is_float => "a float type",
            Meaning::Element(VertexId | InstanceId)
                if !scalar.is_unsigned() && !self.options.language.has(Rule::LooseEntryPoints) =>
            {
                "the type uint"
            }
            Meaning::Element(Target) if leaf.index.saturating_add(leaf.rows) > 8 => "an index below 8",
            Meaning::Element(Depth | DepthGreaterEqual | DepthLessEqual | PointSize)
                if !is_float || !single =>
            {
                "the type float"
            }
            Meaning::Element(TriangleEdgeFactor | TriangleInsideFactor) if !is_float || width != 1 => {
                "a float, or an array of them"
            }
            Meaning::Element(IsFrontFace)
                if !single || (is_float && !self.options.language.has(Rule::OldSemantics)) =>
            {
                "the type bool"
            }
            Meaning::Element(IsFrontFace)
                if self.is_output && self.is_unpacked() && !matches!(scalar, Scalar::Bool | Scalar::Uint) =>
            {
                "the type bool"
            }
            Meaning::Element(
                VertexId
                | InstanceId
                | PrimitiveId
                | SampleIndex
                | Coverage
                | StencilRef
                | RenderTargetArrayIndex
                | ViewportArrayIndex
                | ShadingRate
                | BaseVertex
                | BaseInstance
                | DrawIndex
                | DeviceIndex,
            ) if !is_integer || !single => "the type uint",
            Meaning::Element(Depth | DepthGreaterEqual | DepthLessEqual | Coverage | StencilRef)
                if leaf.index != 0 =>
            {
                "the index 0"
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error(
            codes::BAD_SYSTEM_VALUE,
            leaf.span,
            format!("`{}` needs {wanted}", leaf.semantic),
        )
        .into())
    }
}
