//! What one function uses. A library says that of each, so that Direct3D can tell who may call it.

use std::collections::BTreeSet;

use umbrage_base::Stage;
use umbrage_interface::{Interface, ShaderFlags};

use super::features::{Feature, Features};
use crate::opcodes::DxilOpcode;

#[derive(Clone)]
pub(super) struct Usage {
    pub features: Features,
    /// By their indices in the interface.
    pub resources: BTreeSet<usize>,
    /// A bit for each stage that has all its operations, by DXIL's number for the stage.
    pub stages: u32,
    /// The 6 of 6.6, for the first model that has them all.
    minor: u32,
    pub has_derivatives: bool,
    /// It uses group-shared memory, or a barrier for its group.
    pub needs_group: bool,
}

pub(super) fn stage_bits(stages: &[Stage]) -> u32 {
    stages.iter().fold(0, |bits, stage| bits | 1 << stage.number())
}

/// The stages that have an operation. Those of a stage's own varyings are left out, since no function can use them.
fn stages_with(opcode: DxilOpcode) -> &'static [Stage] {
    use {DxilOpcode::*, Stage::*};
    match opcode {
        _ if takes_derivatives(opcode) => &[Library, Pixel, Compute, Amplification, Mesh, Node],
        QuadReadLaneAt | QuadOp => &[Library, Pixel, Compute, Amplification, Mesh, Node],
        Discard | RenderTargetGetSampleCount | RenderTargetGetSamplePosition | Coverage => &[Pixel],
        WriteSamplerFeedback | WriteSamplerFeedbackBias => &[Library, Pixel],
        StorePatchConstant | LoadOutputControlPoint => &[Hull],
        IgnoreHit | AcceptHitAndEndSearch => &[AnyHit],
        ReportHit => &[Library, Intersection],
        TraceRay => &[Library, RayGeneration, ClosestHit, Miss],
        CallShader => &[Library, RayGeneration, ClosestHit, Miss, Callable],
        DispatchRaysIndex | DispatchRaysDimensions => {
            &[Library, RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable]
        }
        RayFlags | WorldRayOrigin | WorldRayDirection | RayTMin | RayTCurrent => {
            &[Library, Intersection, AnyHit, ClosestHit, Miss]
        }
        InstanceID | InstanceIndex | HitKind | ObjectRayOrigin | ObjectRayDirection | ObjectToWorld
        | WorldToObject | PrimitiveIndex | GeometryIndex => &[Library, Intersection, AnyHit, ClosestHit],
        _ => Stage::ALL,
    }
}

fn takes_derivatives(opcode: DxilOpcode) -> bool {
    use DxilOpcode::*;
    matches!(opcode, Sample | SampleBias | SampleCmp | SampleCmpBias | CalculateLOD)
        || matches!(opcode, DerivCoarseX | DerivCoarseY | DerivFineX | DerivFineY)
}

/// Each model's operations follow those of the one before. Those that a linker can turn into older ones count as 6.0.
fn minor_with(opcode: DxilOpcode) -> u32 {
    match opcode as u32 {
        137..=138 => 1,
        141..=159 | 161 => 3,
        162..=164 => 4,
        165..=215 => 5,
        218..=221 => 6,
        223..=225 => 7,
        226.. => 8,
        _ => 0,
    }
}

const MINORS_OF_FEATURES: [(Feature, u32); 8] = [
    (Feature::Barycentrics, 1),
    (Feature::ShadingRate, 4),
    (Feature::Atomic64OnGroupShared, 6),
    (Feature::DerivativesInMeshes, 6),
    (Feature::AdvancedTextureOperations, 7),
    (Feature::WritableMultisampledTextures, 7),
    (Feature::SampleCompareGradientOrBias, 8),
    (Feature::ExtendedCommandInformation, 8),
];

impl Usage {
    pub(super) fn of(interface: &Interface) -> Self {
        let mut features = Features::default();
        features.set(Feature::NativeLowPrecision, interface.flags.contains(ShaderFlags::NATIVE_16_BITS));
        let stages = stage_bits(Stage::ALL);
        Self {
            features,
            resources: BTreeSet::new(),
            stages,
            minor: 0,
            has_derivatives: false,
            needs_group: false,
        }
    }

    pub(super) fn note_operation(&mut self, opcode: DxilOpcode) {
        self.features.note_operation(opcode);
        self.stages &= stage_bits(stages_with(opcode));
        self.has_derivatives |= takes_derivatives(opcode);
        self.needs_model(minor_with(opcode));
    }

    pub(super) fn needs_model(&mut self, minor: u32) {
        self.minor = self.minor.max(minor);
    }

    /// Adds all that another function needs but its resources.
    pub(super) fn add(&mut self, other: &Self) {
        self.features.add(other.features);
        self.needs_model(other.minor);
    }

    /// The 6 of 6.6, for the first model in which a shader of this stage can run the function.
    pub(super) fn least_minor(&self, stage: Stage) -> u32 {
        let of_stage = match stage {
            Stage::Node => 8,
            Stage::Compute if self.has_derivatives => 6,
            Stage::Mesh | Stage::Amplification => 5,
            _ if stage.traces_rays() => 3,
            _ => 0,
        };
        let of_features = MINORS_OF_FEATURES.iter().filter(|it| self.features.has(it.0)).map(|it| it.1);
        let of_16_bits = if self.features.has_native_16_bits() { 2 } else { 0 };
        of_features.fold(self.minor.max(of_stage).max(of_16_bits), u32::max)
    }
}
