//! Where each signature element lives in Vulkan, and the declaration of its variable.

use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, StorageClass};
use umbrage_base::Stage;
use umbrage_interface::{ComponentType, Element, Interface, Interpolation, SystemValue};

use crate::Environment;
use crate::emitter::SpirvEmitter;
use crate::module::{Id, SpirvScalar};
use crate::values::SpirvLane;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhichSignature {
    Input,
    Output,
    PatchConstant,
}

/// The variable that holds a signature element.
#[derive(Clone, Copy)]
pub(crate) struct ElementVariable {
    pub variable: Id,
    pub class: StorageClass,
    pub number: SpirvScalar,
    pub builtin: Option<BuiltIn>,
    /// If the variable is an array of scalars, the index of the element's first.
    pub first_scalar: Option<u32>,
    /// A variable with a location, which takes a copy of a built-in that the next stage cannot read.
    pub mirror: Option<Id>,
}

/// Stores to an element, gathered until the block ends.
pub(crate) struct PendingStore {
    pub signature: WhichSignature,
    pub index: usize,
    pub lanes: [Option<SpirvLane>; 4],
}

pub(crate) struct Varyings {
    /// Each signature in turn.
    variables: SmallVec<[Option<ElementVariable>; 16]>,
    builtins: SmallVec<[(BuiltIn, StorageClass, Id); 4]>,
    pub pending: SmallVec<[PendingStore; 8]>,
}

impl Varyings {
    pub(crate) fn new(interface: &Interface) -> Self {
        let elements = interface.inputs.len() + interface.outputs.len() + interface.patch_constants.len();
        Self {
            variables: SmallVec::from_elem(None, elements),
            builtins: SmallVec::new(),
            pending: SmallVec::new(),
        }
    }
}

/// The built-in that holds an element, with its index if that is an array.
fn builtin_of(stage: Stage, signature: WhichSignature, element: &Element) -> Option<(BuiltIn, Option<u32>)> {
    use SystemValue::*;
    let is_input = signature == WhichSignature::Input;
    // Vertex attributes, control points and streams that are not rasterised mean nothing to the pipeline.
    let is_plain = match stage {
        Stage::Vertex | Stage::Domain => is_input,
        Stage::Hull => signature == WhichSignature::Output,
        _ => element.stream != 0,
    };
    let is_rasteriser = if is_input { stage == Stage::Pixel } else { !is_plain && stage != Stage::Pixel };
    let is_pixel = stage == Stage::Pixel;
    let (builtin, index) = match element.system_value {
        VertexId if stage == Stage::Vertex && is_input => (BuiltIn::VertexIndex, Option::None),
        InstanceId if stage == Stage::Vertex && is_input => (BuiltIn::InstanceIndex, Option::None),
        _ if is_plain => return Option::None,
        Position => (if is_pixel { BuiltIn::FragCoord } else { BuiltIn::Position }, Option::None),
        ClipDistance => (BuiltIn::ClipDistance, Some(0)),
        CullDistance => (BuiltIn::CullDistance, Some(0)),
        RenderTargetArrayIndex if is_rasteriser => (BuiltIn::Layer, Option::None),
        ViewportArrayIndex if is_rasteriser => (BuiltIn::ViewportIndex, Option::None),
        PrimitiveId if is_pixel || (stage == Stage::Geometry && !is_input) => {
            (BuiltIn::PrimitiveId, Option::None)
        }
        IsFrontFace if is_pixel => (BuiltIn::FrontFacing, Option::None),
        SampleIndex if is_pixel => (BuiltIn::SampleId, Option::None),
        // A damaged signature must not make an access past the array.
        QuadEdgeFactor | TriangleEdgeFactor => (BuiltIn::TessLevelOuter, Some(element.index.min(3))),
        QuadInsideFactor | TriangleInsideFactor => (BuiltIn::TessLevelInner, Some(element.index.min(1))),
        LineDensityFactor => (BuiltIn::TessLevelOuter, Some(0)),
        LineDetailFactor => (BuiltIn::TessLevelOuter, Some(1)),
        Depth | DepthGreaterEqual | DepthLessEqual => (BuiltIn::FragDepth, Option::None),
        Coverage => (BuiltIn::SampleMask, Some(0)),
        Barycentrics if is_pixel => {
            let is_flat = element.interpolation >= Interpolation::NoPerspective;
            (if is_flat { BuiltIn::BaryCoordNoPerspKHR } else { BuiltIn::BaryCoordKHR }, Option::None)
        }
        ShadingRate if is_rasteriser => {
            (if is_pixel { BuiltIn::ShadingRateKHR } else { BuiltIn::PrimitiveShadingRateKHR }, Option::None)
        }
        PointSize => (BuiltIn::PointSize, Option::None),
        PointCoordinate => (BuiltIn::PointCoord, Option::None),
        StencilRef => (BuiltIn::FragStencilRefEXT, Option::None),
        _ => return Option::None,
    };
    Some((builtin, index))
}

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
        FrontFacing | FullyCoveredEXT | HelperInvocation => (SpirvScalar::Bool, 1),
        GlobalInvocationId | WorkgroupId | LocalInvocationId => (SpirvScalar::Uint, 3),
        _ => (SpirvScalar::Uint, 1),
    }
}

pub(crate) fn is_sampled(interpolation: Interpolation) -> bool {
    matches!(interpolation, Interpolation::Sample | Interpolation::NoPerspectiveSample)
}

fn registers<'a>(elements: impl IntoIterator<Item = &'a Element>) -> u32 {
    elements
        .into_iter()
        .filter_map(|element| element.location.or(element.register))
        .max()
        .map_or(0, |last| last.saturating_add(1))
}

impl<'a> SpirvEmitter<'a> {
    pub(crate) fn elements(&self, signature: WhichSignature) -> &'a [Element] {
        let interface = &self.program.interface;
        [&interface.inputs, &interface.outputs, &interface.patch_constants][signature as usize]
    }

    /// The vertices or control points of which a signature has one each, or 0.
    pub(crate) fn vertices(&self, signature: WhichSignature) -> u32 {
        let state = &self.program.interface.state;
        match (self.stage, signature) {
            (Stage::Hull | Stage::Domain | Stage::Geometry, WhichSignature::Input) => {
                state.input_vertices.max(1)
            }
            (Stage::Hull, WhichSignature::Output) => state.output_vertices.max(1),
            _ => 0,
        }
    }

    /// Declares the element's variable if that is not done.
    pub(crate) fn element_variable(&mut self, signature: WhichSignature, index: usize) -> ElementVariable {
        let before = [WhichSignature::Input, WhichSignature::Output].into_iter().take(signature as usize);
        let slot = before.map(|signature| self.elements(signature).len()).sum::<usize>() + index;
        let declared = self.varyings.variables[slot]
            .unwrap_or_else(|| self.declare(signature, &self.elements(signature)[index]));
        *self.varyings.variables[slot].insert(declared)
    }

    /// Declares the outputs that the next stage may read, even if nothing writes them.
    pub(crate) fn declare_linked_outputs(&mut self) {
        let count = if self.stage == Stage::Hull { 2 } else { usize::from(self.stage != Stage::Pixel) };
        for signature in [WhichSignature::Output, WhichSignature::PatchConstant].into_iter().take(count) {
            for (index, element) in self.elements(signature).iter().enumerate() {
                if builtin_of(self.stage, signature, element).is_none() {
                    self.element_variable(signature, index);
                }
            }
        }
    }

    fn declare(&mut self, signature: WhichSignature, element: &Element) -> ElementVariable {
        let is_input = signature == WhichSignature::Input
            || (signature == WhichSignature::PatchConstant && self.stage == Stage::Domain);
        let class = if is_input { StorageClass::Input } else { StorageClass::Output };
        let Some((builtin, mut first_scalar)) = builtin_of(self.stage, signature, element) else {
            let number = self.located_number(signature, element);
            let variable = self.declare_located(signature, class, element, number);
            return ElementVariable {
                variable,
                class,
                number,
                builtin: None,
                first_scalar: None,
                mirror: None,
            };
        };
        let length = match builtin {
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                let same = self
                    .elements(signature)
                    .iter()
                    .filter(|it| it.system_value == element.system_value && it.stream == 0);
                let scalars = |elements: &mut dyn Iterator<Item = &Element>| {
                    elements.map(Element::width).sum::<usize>() as u32
                };
                first_scalar = Some(scalars(&mut same.clone().filter(|it| it.index < element.index)));
                scalars(&mut { same })
            }
            BuiltIn::TessLevelOuter => 4,
            BuiltIn::TessLevelInner => 2,
            BuiltIn::SampleMask => 1,
            _ => 0,
        };
        let variable = self.builtin(builtin, class, [length, self.vertices(signature)]);

        if builtin == BuiltIn::FragCoord && is_sampled(element.interpolation) {
            self.decorate_interpolation(variable, Interpolation::Sample);
        }
        if element.system_value == SystemValue::Barycentrics {
            let place = match element.interpolation {
                Interpolation::NoPerspectiveCentroid => Interpolation::Centroid,
                Interpolation::NoPerspectiveSample => Interpolation::Sample,
                Interpolation::NoPerspective | Interpolation::Constant => Interpolation::Linear,
                other => other,
            };
            self.decorate_interpolation(variable, place);
        }
        let is_mirrored = matches!(builtin, BuiltIn::Layer | BuiltIn::ViewportIndex)
            && matches!(self.stage, Stage::Vertex | Stage::Domain);
        let mirror = is_mirrored.then(|| self.declare_located(signature, class, element, SpirvScalar::Uint));
        ElementVariable {
            variable,
            class,
            number: builtin_type(builtin).0,
            builtin: Some(builtin),
            first_scalar,
            mirror,
        }
    }

    /// Between stages, only bits matter, and Vulkan wants one type in a location.
    fn located_number(&self, signature: WhichSignature, element: &Element) -> SpirvScalar {
        let is_outermost = matches!(
            (self.stage, signature),
            (Stage::Vertex, WhichSignature::Input) | (Stage::Pixel, WhichSignature::Output)
        );
        let shares_with_int = |other: &Element| {
            (other.register, other.stream) == (element.register, element.stream)
                && other.ty != ComponentType::Float
                && other.system_value == SystemValue::None
        };
        match element.ty {
            ComponentType::Int if is_outermost => SpirvScalar::Sint,
            ComponentType::Float if is_outermost || !self.elements(signature).iter().any(shares_with_int) => {
                SpirvScalar::Float
            }
            _ => SpirvScalar::Uint,
        }
    }

    fn declare_located(
        &mut self,
        signature: WhichSignature,
        class: StorageClass,
        element: &Element,
        number: SpirvScalar,
    ) -> Id {
        let width =
            if self.target_swizzle(signature, element).is_some() { 4 } else { element.width().max(1) };
        let mut ty = self.module.ty(number, width);
        let is_per_vertex = signature == WhichSignature::Input && self.is_per_vertex(element);
        if is_per_vertex || self.vertices(signature) != 0 {
            ty = self.module.array(ty, if is_per_vertex { 3 } else { self.vertices(signature) });
        }
        let variable = self.module.variable(class, ty);
        self.name(variable, format_args!("{}{}", element.semantic, element.index));
        // Patch constants follow the control point, and each stream follows the one before it.
        let control_point =
            if self.stage == Stage::Hull { WhichSignature::Output } else { WhichSignature::Input };
        let stream =
            |stream| registers(self.elements(signature).iter().filter(|other| other.stream == stream));
        let first = match signature {
            WhichSignature::PatchConstant => registers(self.elements(control_point)),
            _ => (0..element.stream).map(stream).fold(0, u32::saturating_add),
        };
        let Some(location) =
            element.location.or(element.register.map(|register| register.saturating_add(first)))
        else {
            return self.refuse(format_args!("`{}` in this stage", element.semantic)).id;
        };
        let is_source = self.options.dual_source_blending
            && (self.stage, signature) == (Stage::Pixel, WhichSignature::Output);
        if is_source && location < 2 {
            self.module.decorate(variable, Decoration::Index, Some(location));
        }
        self.module.decorate(
            variable,
            Decoration::Location,
            Some(if is_source && location < 2 { 0 } else { location }),
        );
        if element.location.is_none() && (1..4).contains(&element.first_component()) {
            self.module.decorate(variable, Decoration::Component, Some(element.first_component() as u32));
        }
        if signature == WhichSignature::PatchConstant {
            self.module.decorate(variable, Decoration::Patch, None);
        }
        self.decorate_stream(variable, element.stream);
        if is_per_vertex {
            self.enable_builtin(BuiltIn::BaryCoordKHR);
            self.module.decorate(variable, Decoration::PerVertexKHR, None);
        } else if (self.stage, class) == (Stage::Pixel, StorageClass::Input) {
            self.decorate_interpolation(
                variable,
                if number == SpirvScalar::Float { element.interpolation } else { Interpolation::Constant },
            );
        }
        variable
    }

    pub(crate) fn decorate_stream(&mut self, variable: Id, stream: u8) {
        if stream != 0 {
            self.module.capability(Capability::GeometryStreams);
            self.module.decorate(variable, Decoration::Stream, Some(stream.into()));
        }
    }

    /// The locations that the outputs of all streams take.
    pub(crate) fn output_locations(&self) -> u32 {
        let outputs = self.elements(WhichSignature::Output);
        (0..4)
            .map(|stream| registers(outputs.iter().filter(|it| it.stream == stream)))
            .fold(0, u32::saturating_add)
    }

    /// The swizzle of a render target, which then has all four components.
    pub(crate) fn target_swizzle(&self, signature: WhichSignature, element: &Element) -> Option<[u8; 4]> {
        let is_target = signature == WhichSignature::Output && element.system_value == SystemValue::Target;
        let swizzle = self.options.target_swizzles.get(element.index as usize).copied();
        swizzle.filter(|&swizzle| is_target && swizzle != [0, 1, 2, 3])
    }

    /// Whether a pixel shader's input is an array of its values at the vertices.
    pub(crate) fn is_per_vertex(&self, input: &Element) -> bool {
        self.usage.per_vertex != 0
            && input.register.and_then(|register| self.usage.per_vertex.checked_shr(register)).unwrap_or(0)
                & 1
                != 0
            && builtin_of(self.stage, WhichSignature::Input, input).is_none()
    }

    fn decorate_interpolation(&mut self, variable: Id, interpolation: Interpolation) {
        let decorations: &[Decoration] = match interpolation {
            Interpolation::Constant => &[Decoration::Flat],
            Interpolation::Linear => &[],
            Interpolation::Centroid => &[Decoration::Centroid],
            Interpolation::Sample => &[Decoration::Sample],
            Interpolation::NoPerspective => &[Decoration::NoPerspective],
            Interpolation::NoPerspectiveCentroid => &[Decoration::NoPerspective, Decoration::Centroid],
            Interpolation::NoPerspectiveSample => &[Decoration::NoPerspective, Decoration::Sample],
        };
        decorations.iter().for_each(|&decoration| self.module.decorate(variable, decoration, None));
        if decorations.contains(&Decoration::Sample) {
            self.module.capability(Capability::SampleRateShading);
        }
    }

    /// The variable of a built-in, inside arrays of those `lengths` that are not 0.
    pub(crate) fn builtin(&mut self, builtin: BuiltIn, class: StorageClass, lengths: [u32; 2]) -> Id {
        if let Some(&(.., id)) = self.varyings.builtins.iter().find(|it| (it.0, it.1) == (builtin, class)) {
            return id;
        }
        let (number, lanes) = builtin_type(builtin);
        let ty = self.module.ty(number, lanes);
        let ty = lengths
            .into_iter()
            .filter(|&length| length != 0)
            .fold(ty, |ty, length| self.module.array(ty, length));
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
        if (self.stage, class, number) == (Stage::Pixel, StorageClass::Input, SpirvScalar::Uint) {
            self.module.decorate(variable, Decoration::Flat, None);
        }
        self.enable_builtin(builtin);
        variable
    }

    pub(crate) fn has_builtin(&self, builtin: BuiltIn) -> bool {
        self.varyings.builtins.iter().any(|it| it.0 == builtin)
    }

    fn enable_builtin(&mut self, builtin: BuiltIn) {
        let is_early = matches!(self.stage, Stage::Vertex | Stage::Domain);
        let is_core = self.module.environment >= Environment::Vulkan1_2;
        let module = &mut self.module;
        match builtin {
            BuiltIn::ClipDistance => module.capability(Capability::ClipDistance),
            BuiltIn::CullDistance => module.capability(Capability::CullDistance),
            BuiltIn::SampleId => module.capability(Capability::SampleRateShading),
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => module.extension(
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
            BuiltIn::ViewportIndex => module.capability(Capability::MultiViewport),
            BuiltIn::Layer | BuiltIn::PrimitiveId if self.stage == Stage::Pixel => {
                module.capability(Capability::Geometry)
            }
            BuiltIn::PointSize if self.stage == Stage::Geometry => {
                module.capability(Capability::GeometryPointSize)
            }
            BuiltIn::PointSize if self.stage == Stage::Domain => {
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
            BuiltIn::ViewIndex => module.capability(Capability::MultiView),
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
