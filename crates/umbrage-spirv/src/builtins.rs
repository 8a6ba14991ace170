//! Vulkan's built-in variables: which holds each system value, their types, and what each needs of a device.

use spirv::{BuiltIn, Capability, Decoration, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::{Element, Interpolation, SystemValue, WhichSignature};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvScalar};

/// The scalar type and the lanes of a built-in, or of an element of one that is an array.
pub(crate) fn builtin_type(builtin: BuiltIn) -> (SpirvScalar, usize) {
    use BuiltIn::*;
    match builtin {
        Position | FragCoord => (SpirvScalar::Float, 4),
        PointCoord => (SpirvScalar::Float, 2),
        TessCoord | BaryCoordKHR | BaryCoordNoPerspKHR => (SpirvScalar::Float, 3),
        PointSize | ClipDistance | CullDistance | TessLevelOuter | TessLevelInner | FragDepth => {
            (SpirvScalar::Float, 1)
        }
        PrimitiveLineIndicesEXT => (SpirvScalar::Uint, 2),
        FrontFacing | FullyCoveredEXT | HelperInvocation | CullPrimitiveEXT => (SpirvScalar::Bool, 1),
        GlobalInvocationId | WorkgroupId | LocalInvocationId | PrimitiveTriangleIndicesEXT => {
            (SpirvScalar::Uint, 3)
        }
        _ => (SpirvScalar::Uint, 1),
    }
}

impl SpirvEmitter<'_> {
    /// The built-in that holds an element, with its index if that is an array.
    pub(crate) fn builtin_of(
        &self,
        signature: WhichSignature,
        element: &Element,
    ) -> Option<(BuiltIn, Option<u32>)> {
        use SystemValue::*;
        if !self.program.interface.is_built_in(signature, element) {
            return Option::None;
        }
        let is_pixel = self.stage == Stage::Pixel;
        let part = |builtin, index| Some((builtin, Some(index)));
        let whole = match element.system_value {
            None | Target => return Option::None,
            ClipDistance => return part(BuiltIn::ClipDistance, 0),
            CullDistance => return part(BuiltIn::CullDistance, 0),
            Coverage => return part(BuiltIn::SampleMask, 0),
            // A damaged signature must not make an access past the array.
            QuadEdgeFactor | TriangleEdgeFactor => {
                return part(BuiltIn::TessLevelOuter, element.index.min(3));
            }
            QuadInsideFactor | TriangleInsideFactor => {
                return part(BuiltIn::TessLevelInner, element.index.min(1));
            }
            LineDensityFactor => return part(BuiltIn::TessLevelOuter, 0),
            LineDetailFactor => return part(BuiltIn::TessLevelOuter, 1),
            Position if is_pixel => BuiltIn::FragCoord,
            Position => BuiltIn::Position,
            VertexId => BuiltIn::VertexIndex,
            InstanceId => BuiltIn::InstanceIndex,
            BaseVertex => BuiltIn::BaseVertex,
            BaseInstance => BuiltIn::BaseInstance,
            DrawIndex => BuiltIn::DrawIndex,
            DeviceIndex => BuiltIn::DeviceIndex,
            RenderTargetArrayIndex => BuiltIn::Layer,
            ViewportArrayIndex => BuiltIn::ViewportIndex,
            PrimitiveId => BuiltIn::PrimitiveId,
            IsFrontFace => BuiltIn::FrontFacing,
            SampleIndex => BuiltIn::SampleId,
            Depth | DepthGreaterEqual | DepthLessEqual => BuiltIn::FragDepth,
            Barycentrics if element.interpolation >= Interpolation::NoPerspective => {
                BuiltIn::BaryCoordNoPerspKHR
            }
            Barycentrics => BuiltIn::BaryCoordKHR,
            ShadingRate if is_pixel => BuiltIn::ShadingRateKHR,
            ShadingRate => BuiltIn::PrimitiveShadingRateKHR,
            CullPrimitive => BuiltIn::CullPrimitiveEXT,
            PointSize => BuiltIn::PointSize,
            PointCoordinate => BuiltIn::PointCoord,
            StencilRef => BuiltIn::FragStencilRefEXT,
        };
        Some((whole, Option::None))
    }

    /// The variable of a built-in, inside arrays of those `lengths` that are not 0.
    pub(crate) fn builtin(&mut self, builtin: BuiltIn, class: StorageClass, lengths: [u32; 2]) -> Id {
        let (number, lanes) = builtin_type(builtin);
        let ty = self.module.ty(number, lanes);
        let ty = lengths
            .into_iter()
            .filter(|&length| length != 0)
            .fold(ty, |ty, length| self.module.array(ty, length));
        self.builtin_of_type(builtin, class, ty)
    }

    pub(crate) fn builtin_of_type(&mut self, builtin: BuiltIn, class: StorageClass, ty: Id) -> Id {
        if let Some(&(.., id)) = self.varyings.builtins.iter().find(|it| (it.0, it.1) == (builtin, class)) {
            return id;
        }
        let variable = self.module.variable(class, ty);
        self.varyings.builtins.push((builtin, class, variable));
        let named = match (self.module.environment, builtin) {
            (Environment::OpenGl4_5, BuiltIn::VertexIndex) => BuiltIn::VertexId,
            (Environment::OpenGl4_5, BuiltIn::InstanceIndex) => BuiltIn::InstanceId,
            _ => builtin,
        };
        self.module.decorate(variable, Decoration::BuiltIn, Some(named as u32));
        if matches!(builtin, BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner) {
            self.module.decorate(variable, Decoration::Patch, None);
        }
        if (self.stage, class, builtin_type(builtin).0)
            == (Stage::Pixel, StorageClass::Input, SpirvScalar::Uint)
        {
            self.module.decorate(variable, Decoration::Flat, None);
        }
        let may_change = match builtin {
            BuiltIn::HelperInvocation => self.module.environment >= Environment::Vulkan1_3,
            BuiltIn::RayTmaxKHR => self.stage == Stage::Intersection,
            // A thread may go on in another wave after it has called a shader.
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => self.stage.traces_rays(),
            _ => false,
        };
        if may_change {
            self.module.decorate(variable, Decoration::Volatile, None);
        }
        self.enable_builtin(builtin);
        variable
    }

    pub(crate) fn has_builtin(&self, builtin: BuiltIn) -> bool {
        self.varyings.builtins.iter().any(|it| it.0 == builtin)
    }

    pub(crate) fn enable_builtin(&mut self, builtin: BuiltIn) {
        let is_early = matches!(self.stage, Stage::Vertex | Stage::Domain);
        let is_core = self.module.environment >= Environment::Vulkan1_2;
        let module = &mut self.module;
        match builtin {
            BuiltIn::ClipDistance => module.capability(Capability::ClipDistance),
            BuiltIn::CullDistance => module.capability(Capability::CullDistance),
            BuiltIn::SampleId => module.capability(Capability::SampleRateShading),
            BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => module.extension(
                "SPV_KHR_shader_draw_parameters",
                Some(Environment::Vulkan1_1),
                Capability::DrawParameters,
            ),
            BuiltIn::Layer if is_early && is_core => module.capability(Capability::ShaderLayer),
            BuiltIn::ViewportIndex if is_early && is_core => {
                module.capability(Capability::ShaderViewportIndex)
            }
            BuiltIn::Layer | BuiltIn::ViewportIndex if is_early => {
                module.extension(
                    "SPV_EXT_shader_viewport_index_layer",
                    None,
                    Capability::ShaderViewportIndexLayerEXT,
                );
            }
            BuiltIn::ViewportIndex if self.stage != Stage::Mesh => {
                module.capability(Capability::MultiViewport)
            }
            BuiltIn::Layer | BuiltIn::PrimitiveId if self.stage == Stage::Pixel => {
                module.capability(Capability::Geometry)
            }
            BuiltIn::PointSize if self.stage == Stage::Geometry => {
                module.capability(Capability::GeometryPointSize)
            }
            BuiltIn::PointSize if matches!(self.stage, Stage::Hull | Stage::Domain) => {
                module.capability(Capability::TessellationPointSize)
            }
            BuiltIn::FragStencilRefEXT => {
                module.extension("SPV_EXT_shader_stencil_export", None, Capability::StencilExportEXT)
            }
            BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR => module.extension(
                "SPV_KHR_fragment_shader_barycentric",
                None,
                Capability::FragmentBarycentricKHR,
            ),
            BuiltIn::ShadingRateKHR | BuiltIn::PrimitiveShadingRateKHR => {
                module.extension("SPV_KHR_fragment_shading_rate", None, Capability::FragmentShadingRateKHR)
            }
            BuiltIn::ViewIndex => {
                module.extension("SPV_KHR_multiview", Some(Environment::Vulkan1_1), Capability::MultiView)
            }
            BuiltIn::DeviceIndex => module.extension(
                "SPV_KHR_device_group",
                Some(Environment::Vulkan1_1),
                Capability::DeviceGroup,
            ),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => {
                module.capability(Capability::GroupNonUniform)
            }
            BuiltIn::FullyCoveredEXT => {
                module.extension("SPV_EXT_fragment_fully_covered", None, Capability::FragmentFullyCoveredEXT)
            }
            _ => {}
        }
    }
}
