//! What each semantic means on each side of each stage.

use umbrage_base::{Diagnostic, Model, Rule, Span, Stage, codes};
use umbrage_interface::{Conventions, SystemValue, VulkanBuiltin, WhichSignature};
use umbrage_vsir::Builtin;

use super::Result;
use crate::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SignatureKind {
    Input,
    /// The inputs of one vertex of a patch or a primitive.
    Vertex,
    Output,
    Stream(u8),
    PatchConstant,
}

impl SignatureKind {
    pub(super) fn which(self) -> WhichSignature {
        match self {
            Self::Input | Self::Vertex => WhichSignature::Input,
            Self::Output | Self::Stream(_) => WhichSignature::Output,
            Self::PatchConstant => WhichSignature::PatchConstant,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Tessellation factors stand as a triangle's until the domain is known.
    Element(SystemValue),
    Builtin(Builtin),
    ViewId,
    IsHelper,
    /// A primitive that is culled has no pixels.
    Zero,
    /// It may be declared, though nothing gives it a value.
    Absent,
}

/// Where a varying is declared.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub signature: SignatureKind,
    pub is_output: bool,
    pub options: &'a Options,
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Sides: u16 {
        const VERTEX_IN = 1;
        /// Any vertex between two stages, but for those of the next two.
        const BETWEEN = 1 << 1;
        const GEOMETRY_OUT = 1 << 2;
        const PIXEL_IN = 1 << 3;
        const PIXEL_OUT = 1 << 4;
        const HULL_IN = 1 << 5;
        const PATCH_OUT = 1 << 6;
        const DOMAIN_IN = 1 << 7;
        const GEOMETRY_IN = 1 << 8;
        const COMPUTE_IN = 1 << 9;
        const MESH_IN = 1 << 10;
        const MESH_VERTEX = 1 << 11;
        const PRIMITIVE_OUT = 1 << 12;
        const GROUP_IN = Self::COMPUTE_IN.bits() | Self::MESH_IN.bits();
        const VERTICES = Self::BETWEEN.bits() | Self::GEOMETRY_OUT.bits() | Self::PIXEL_IN.bits();
        const PATCH = Self::PATCH_OUT.bits() | Self::DOMAIN_IN.bits();
        /// Where a stage that draws gets what is not of one vertex.
        const DRAW_IN = Self::VERTEX_IN.bits() | Self::HULL_IN.bits() | Self::DOMAIN_IN.bits() | Self::GEOMETRY_IN.bits() | Self::PIXEL_IN.bits();
        /// Where a semantic of the user's own may stand.
        const OPEN = Self::VERTEX_IN.bits() | Self::VERTICES.bits() | Self::PATCH.bits()
            | Self::MESH_VERTEX.bits() | Self::PRIMITIVE_OUT.bits();
    }
}

const PLAIN: Meaning = Meaning::Element(SystemValue::None);

macro_rules! system_values {
    ($($name:literal $($side:ident)|+ => $kind:ident $(($meaning:expr))?, $model:ident;)+) => {
        /// The name after `SV_`, where it has a meaning, and from which model on.
        const SYSTEM_VALUES: &[(&str, Sides, Meaning, Model)] =
            &[$(($name, Sides::empty()$(.union(Sides::$side))+, Meaning::$kind $(($meaning))?, Model::$model)),+];
    };
}

system_values! {
    "Position" VERTICES | MESH_VERTEX => Element(SystemValue::Position), V4_0;
    "Position" VERTEX_IN | PATCH => Element(SystemValue::None), V4_0;
    "Position" HULL_IN => Absent, V5_0;
    "Target" PIXEL_OUT => Element(SystemValue::Target), V4_0;
    "DispatchThreadID" GROUP_IN => Builtin(Builtin::DispatchThreadId), V4_0;
    "GroupID" GROUP_IN => Builtin(Builtin::GroupId), V4_0;
    "GroupThreadID" GROUP_IN => Builtin(Builtin::GroupThreadId), V4_0;
    "GroupIndex" GROUP_IN => Builtin(Builtin::GroupIndex), V4_0;
    "VertexID" VERTEX_IN => Element(SystemValue::VertexId), V4_0;
    "InstanceID" VERTEX_IN => Element(SystemValue::InstanceId), V4_0;
    "InstanceID" VERTICES => Element(SystemValue::None), V4_0;
    "ClipDistance" VERTICES | MESH_VERTEX => Element(SystemValue::ClipDistance), V4_0;
    "CullDistance" VERTICES | MESH_VERTEX => Element(SystemValue::CullDistance), V4_0;
    "ClipDistance" VERTEX_IN | PATCH => Element(SystemValue::None), V4_0;
    "CullDistance" VERTEX_IN | PATCH => Element(SystemValue::None), V4_0;
    "RenderTargetArrayIndex" VERTICES | PRIMITIVE_OUT => Element(SystemValue::RenderTargetArrayIndex), V4_0;
    "ViewportArrayIndex" VERTICES | PRIMITIVE_OUT => Element(SystemValue::ViewportArrayIndex), V4_0;
    "RenderTargetArrayIndex" VERTEX_IN | PATCH => Element(SystemValue::None), V4_0;
    "ViewportArrayIndex" VERTEX_IN | PATCH => Element(SystemValue::None), V4_0;
    "PrimitiveID" GEOMETRY_OUT | PIXEL_IN | PRIMITIVE_OUT => Element(SystemValue::PrimitiveId), V4_0;
    "PrimitiveID" HULL_IN | DOMAIN_IN | GEOMETRY_IN => Builtin(Builtin::PrimitiveId), V4_0;
    "IsFrontFace" GEOMETRY_OUT | PIXEL_IN => Element(SystemValue::IsFrontFace), V4_0;
    "SampleIndex" PIXEL_IN => Element(SystemValue::SampleIndex), V4_1;
    "Coverage" PIXEL_IN => Builtin(Builtin::Coverage), V5_0;
    "Coverage" PIXEL_OUT => Element(SystemValue::Coverage), V4_1;
    "InnerCoverage" PIXEL_IN => Builtin(Builtin::InnerCoverage), V5_0;
    "Depth" PIXEL_OUT => Element(SystemValue::Depth), V4_0;
    "DepthGreaterEqual" PIXEL_OUT => Element(SystemValue::DepthGreaterEqual), V5_0;
    "DepthLessEqual" PIXEL_OUT => Element(SystemValue::DepthLessEqual), V5_0;
    "StencilRef" PIXEL_OUT => Element(SystemValue::StencilRef), V5_0;
    "GSInstanceID" GEOMETRY_IN => Builtin(Builtin::GeometryInstanceId), V4_0;
    "OutputControlPointID" HULL_IN => Builtin(Builtin::OutputControlPointId), V5_0;
    "DomainLocation" DOMAIN_IN => Builtin(Builtin::DomainLocation), V5_0;
    "TessFactor" PATCH => Element(SystemValue::TriangleEdgeFactor), V5_0;
    "InsideTessFactor" PATCH => Element(SystemValue::TriangleInsideFactor), V5_0;
    "Barycentrics" PIXEL_IN => Element(SystemValue::Barycentrics), V6_1;
    "ViewID" DRAW_IN | MESH_IN => ViewId, V6_1;
    "ShadingRate" VERTICES | PRIMITIVE_OUT => Element(SystemValue::ShadingRate), V6_4;
    "CullPrimitive" PRIMITIVE_OUT => Element(SystemValue::CullPrimitive), V6_5;
    "CullPrimitive" PIXEL_IN => Zero, V6_5;
    "StartVertexLocation" VERTEX_IN => Element(SystemValue::BaseVertex), V6_8;
    "StartInstanceLocation" VERTEX_IN => Element(SystemValue::BaseInstance), V6_8;
}

/// Each semantic that starts with `SV_`, once.
pub fn system_value_names() -> impl Iterator<Item = String> {
    let names = std::collections::BTreeSet::from_iter(SYSTEM_VALUES.iter().map(|row| row.0));
    names.into_iter().map(|name| format!("SV_{name}"))
}

/// Direct3D 9's semantics, and what they stand for in backwards compatibility mode.
const LEGACY: [(&str, Sides, &str); 5] = [
    ("POSITION", Sides::VERTICES, "SV_Position"),
    ("VPOS", Sides::PIXEL_IN, "SV_Position"),
    ("VFACE", Sides::PIXEL_IN, "SV_IsFrontFace"),
    ("COLOR", Sides::PIXEL_OUT, "SV_Target"),
    ("DEPTH", Sides::PIXEL_OUT, "SV_Depth"),
];

impl Side<'_> {
    fn sides(self) -> Sides {
        match (self.options.profile.stage, self.signature) {
            (_, SignatureKind::Vertex) => Sides::BETWEEN,
            (_, SignatureKind::Stream(_)) => Sides::GEOMETRY_OUT,
            (Stage::Hull, SignatureKind::PatchConstant) => Sides::PATCH_OUT,
            (Stage::Mesh, SignatureKind::PatchConstant) => Sides::PRIMITIVE_OUT,
            (Stage::Mesh, SignatureKind::Output) => Sides::MESH_VERTEX,
            (Stage::Mesh, _) => Sides::MESH_IN,
            (_, SignatureKind::PatchConstant) => Sides::DOMAIN_IN,
            (Stage::Vertex, SignatureKind::Input) => Sides::VERTEX_IN,
            (Stage::Hull, SignatureKind::Input) => Sides::HULL_IN,
            (Stage::Geometry, SignatureKind::Input) => Sides::GEOMETRY_IN,
            (Stage::Pixel, SignatureKind::Input) => Sides::PIXEL_IN,
            (stage, SignatureKind::Input) if stage.has_groups() => Sides::COMPUTE_IN,
            (Stage::Pixel, _) => Sides::PIXEL_OUT,
            (Stage::Compute | Stage::Amplification | Stage::Node | Stage::Geometry, _) => Sides::empty(),
            _ => Sides::BETWEEN,
        }
    }

    /// Whether varyings have the types and the locations that DXC gives them, with none of Direct3D's packing.
    pub(super) fn is_unpacked(self) -> bool {
        self.options.conventions() == Conventions::Dxc
    }

    /// What `[[vk::builtin]]` means, whatever the semantic.
    pub(super) fn interpret_builtin(self, builtin: VulkanBuiltin, span: Span) -> Result<Meaning> {
        let is_on = |sides| self.sides().intersects(sides);
        Ok(match builtin {
            VulkanBuiltin::PointSize if is_on(Sides::PIXEL_IN) => Meaning::Absent,
            VulkanBuiltin::PointSize if is_on(Sides::VERTICES | Sides::MESH_VERTEX) => {
                Meaning::Element(SystemValue::PointSize)
            }
            VulkanBuiltin::HelperInvocation if is_on(Sides::PIXEL_IN) => Meaning::IsHelper,
            VulkanBuiltin::BaseVertex if is_on(Sides::VERTEX_IN) => Meaning::Element(SystemValue::BaseVertex),
            VulkanBuiltin::BaseInstance if is_on(Sides::VERTEX_IN) => {
                Meaning::Element(SystemValue::BaseInstance)
            }
            VulkanBuiltin::DrawIndex
                if is_on(Sides::VERTEX_IN | Sides::MESH_IN)
                    || self.options.profile.stage == Stage::Amplification && !self.is_output =>
            {
                Meaning::Element(SystemValue::DrawIndex)
            }
            VulkanBuiltin::DeviceIndex if is_on(Sides::DRAW_IN | Sides::GROUP_IN) => {
                Meaning::Element(SystemValue::DeviceIndex)
            }
            _ => return Err(self.misplaced(builtin.name(), "built-in", span).into()),
        })
    }

    fn misplaced(self, name: &str, kind: &str, span: Span) -> Diagnostic {
        let side = if self.is_output { "output" } else { "input" };
        let message = format!("`{name}` is no {side} {kind} of {}", self.options.profile);
        Diagnostic::error(codes::INVALID_SEMANTIC, span, message)
    }

    /// A semantic's meaning, and its spelling in the signature.
    pub(super) fn interpret(self, semantic: &str, span: Span) -> Result<(Meaning, &str)> {
        if self.options.language.has(Rule::VaryingsBySemantic) {
            return Ok((PLAIN, semantic));
        }
        let (sides, profile) = (self.sides(), self.options.profile);
        let legacy = LEGACY.iter().filter(|_| self.options.language.has(Rule::OldSemantics));
        let mut legacy =
            legacy.filter(|(name, valid, _)| valid.intersects(sides) && name.eq_ignore_ascii_case(semantic));
        let semantic = legacy.next().map_or(semantic, |(.., modern)| modern);
        let system = semantic.split_at_checked(3).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("SV_"));
        let known = system.and_then(|(_, name)| {
            SYSTEM_VALUES
                .iter()
                .find(|(known, valid, ..)| valid.intersects(sides) && known.eq_ignore_ascii_case(name))
        });
        let meaning = match system {
            None => sides.intersects(Sides::OPEN).then_some(PLAIN),
            Some(_) => known.filter(|(.., model)| profile.model >= *model).map(|&(_, _, meaning, _)| meaning),
        };
        meaning.map(|meaning| (meaning, semantic)).ok_or_else(|| {
            let mut error = self.misplaced(semantic, "semantic", span);
            if let Some((.., model)) = known {
                error = error.with_note(format!("it needs shader model {}", model.name().replace('_', ".")));
            }
            if system.is_some() && !system_value_names().any(|name| name.eq_ignore_ascii_case(semantic)) {
                let names = Vec::from_iter(system_value_names());
                error = error.suggesting(semantic, names.iter().map(String::as_str));
            }
            let modern = LEGACY
                .iter()
                .find(|(name, valid, _)| valid.intersects(sides) && name.eq_ignore_ascii_case(semantic));
            Box::new(modern.into_iter().fold(error, |error, (.., modern)| {
                error.with_note(format!("write `{modern}`, or pass -Gec"))
            }))
        })
    }
}
