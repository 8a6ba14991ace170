//! The optional features that a shader needs. The validator wants exactly those that its code and its interface use.

use umbrage_base::{Model, Stage};
use umbrage_interface::{Interface, RegisterClass, ResourceFlags, ResourceKind, ShaderFlags, SystemValue};

use super::{ValidatorVersion, WriteOptions};
use crate::bitcode::LlvmScalar;
use crate::opcodes::DxilOpcode;

macro_rules! features {
    ($($name:ident: $module:literal $(, $chunk:literal)?;)+) => {
        /// Each is its bit among the flags of the module.
        #[derive(Clone, Copy)]
        pub(super) enum Feature { $($name = $module,)+ }

        /// The bit in the module and the bit in `SFI0`, for those that a device may lack.
        const OPTIONAL: &[(u32, u32)] = &[$($(($module, $chunk),)?)+];
    };
}

features! {
    SkipOptimisation: 0;
    NoRefactoring: 1;
    Doubles: 2, 0;
    EarlyDepthStencil: 3;
    RawAndStructuredBuffers: 4;
    LowPrecision: 5, 4;
    DoubleExtensions: 6, 5;
    Msad: 7, 6;
    AllResourcesBound: 8;
    ArrayIndexFromAnyStage: 9, 13;
    InnerCoverage: 10, 10;
    StencilRef: 11, 9;
    TiledResources: 12, 8;
    TypedLoadsOfMoreFormats: 13, 11;
    ManyViews: 15, 3;
    ViewsAtEveryStage: 16, 2;
    RasteriserOrderedViews: 18, 12;
    Waves: 19, 14;
    Integers64Bit: 20, 15;
    ViewId: 21, 16;
    Barycentrics: 22, 17;
    NativeLowPrecision: 23, 18;
    ShadingRate: 24, 19;
    RayTracingTier1_1: 25, 20;
    Atomic64OnTypedResource: 27, 22;
    Atomic64OnGroupShared: 28, 23;
    DerivativesInMeshes: 29, 24;
    ResourceHeap: 30, 25;
    SamplerHeap: 31, 26;
    Atomic64OnHeapResource: 32, 28;
    ResourcesDoNotAlias: 33;
    AdvancedTextureOperations: 34, 29;
    WritableMultisampledTextures: 35, 30;
    SampleCompareGradientOrBias: 37, 31;
    ExtendedCommandInformation: 38, 32;
}

/// As the module's metadata has them.
#[derive(Clone, Copy, Default)]
pub(super) struct Features {
    pub flags: u64,
}

impl Features {
    /// Those that a whole module has, for its options and its resources.
    pub(super) fn of_module(interface: &Interface, options: &WriteOptions) -> Self {
        let mut features = Self::default();
        let declared = [
            (ShaderFlags::SKIP_OPTIMISATION, Feature::SkipOptimisation),
            (ShaderFlags::NATIVE_16_BITS, Feature::NativeLowPrecision),
            (ShaderFlags::IEEE_STRICT, Feature::NoRefactoring),
            (ShaderFlags::ALL_RESOURCES_BOUND, Feature::AllResourcesBound),
        ];
        declared
            .into_iter()
            .for_each(|(flag, feature)| features.set(feature, interface.flags.contains(flag)));
        features.note_resources(interface, options);
        features
    }

    /// Those of one shader that can be told without its code.
    pub(super) fn of_shader(interface: &Interface) -> Self {
        let mut features = Self::default();
        features.set(Feature::EarlyDepthStencil, interface.flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL));
        let stage = interface.profile.stage;
        let elements = interface
            .inputs
            .iter()
            .map(|it| (it, false))
            .chain(interface.outputs.iter().chain(&interface.patch_constants).map(|it| (it, true)));
        for (element, is_output) in elements {
            match element.system_value {
                SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex => {
                    features.set(
                        Feature::ArrayIndexFromAnyStage,
                        !(matches!(stage, Stage::Pixel | Stage::Mesh)
                            || is_output && stage == Stage::Geometry),
                    );
                }
                SystemValue::StencilRef => features.set(Feature::StencilRef, true),
                SystemValue::ShadingRate => features.set(Feature::ShadingRate, stage != Stage::Mesh),
                SystemValue::Barycentrics => features.set(Feature::Barycentrics, true),
                _ => {}
            }
        }
        features
    }

    fn note_resources(&mut self, interface: &Interface, options: &WriteOptions) {
        let (mut views, mut has_views) = (0u32, false);
        for resource in &interface.resources {
            let is_view = resource.kind.class() == RegisterClass::UnorderedAccess;
            has_views |= is_view;
            self.set(Feature::WritableMultisampledTextures, is_view && resource.dimension.is_multisampled());
            if resource.flags.contains(ResourceFlags::HEAP) {
                continue;
            }
            let is_raw = matches!(resource.kind, ResourceKind::Raw | ResourceKind::RwRaw);
            self.set(Feature::RawAndStructuredBuffers, is_raw || resource.kind.is_structured());
            self.set(
                Feature::RasteriserOrderedViews,
                resource.flags.contains(ResourceFlags::RASTERISER_ORDERED),
            );
            let registers = if resource.count == 0 { u32::MAX } else { resource.count };
            let counted = if options.validator >= ValidatorVersion(6) { registers } else { 1 };
            views = views.saturating_add(if is_view { counted } else { 0 });
        }
        self.set(Feature::ManyViews, views > 8);
        let is_other_stage = match interface.profile.stage {
            Stage::Compute | Stage::Pixel => false,
            Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry => true,
            _ => options.validator < ValidatorVersion(8),
        };
        self.set(Feature::ViewsAtEveryStage, views > 0 && is_other_stage);
        self.set(
            Feature::ResourcesDoNotAlias,
            has_views && interface.profile.model >= Model::V6_7 && !options.resources_may_alias,
        );
    }

    /// Adds a feature, if a condition holds.
    pub(super) fn set(&mut self, feature: Feature, is_used: bool) {
        self.flags |= u64::from(is_used) << feature as u32;
    }

    pub(super) fn add(&mut self, other: Self) {
        self.flags |= other.flags;
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.flags >> feature as u32 & 1 != 0
    }

    /// Notes that some instruction takes or gives a number of this type.
    pub(super) fn note_type(&mut self, ty: LlvmScalar) {
        match ty {
            LlvmScalar::F64 => self.set(Feature::Doubles, true),
            LlvmScalar::I64 => self.set(Feature::Integers64Bit, true),
            LlvmScalar::F16 | LlvmScalar::I16 => self.set(Feature::LowPrecision, true),
            _ => {}
        }
    }

    pub(super) fn note_operation(&mut self, opcode: DxilOpcode) {
        use DxilOpcode::*;
        let feature = match opcode {
            Fma => Feature::DoubleExtensions,
            Msad => Feature::Msad,
            InnerCoverage => Feature::InnerCoverage,
            CheckAccessFullyMapped => Feature::TiledResources,
            ViewID => Feature::ViewId,
            AllocateRayQuery | GeometryIndex => Feature::RayTracingTier1_1,
            AttributeAtVertex => Feature::Barycentrics,
            SampleCmpLevel | TextureGatherRaw | TextureStoreSample => Feature::AdvancedTextureOperations,
            SampleCmpGrad | SampleCmpBias => Feature::SampleCompareGradientOrBias,
            StartVertexLocation | StartInstanceLocation => Feature::ExtendedCommandInformation,
            _ if ["wave", "quad"].iter().any(|family| opcode.class().name.starts_with(family)) => {
                Feature::Waves
            }
            _ => return,
        };
        self.set(feature, true);
    }

    pub(super) fn has_native_16_bits(&self) -> bool {
        self.has(Feature::NativeLowPrecision) && self.has(Feature::LowPrecision)
    }

    /// The contents of `SFI0`.
    pub(super) fn optional(&self) -> u64 {
        optional_features(self.flags)
    }
}

/// Those among a module's flags. Minimum precision and true 16 bits exclude each other.
pub(crate) fn optional_features(flags: u64) -> u64 {
    let [low, native] = [Feature::LowPrecision, Feature::NativeLowPrecision].map(|it| 1 << it as u32);
    let flags = flags & !if flags & low != 0 && flags & native != 0 { low } else { native };
    OPTIONAL.iter().fold(0, |all, &(own, in_chunk)| all | (flags >> own & 1) << in_chunk)
}
