//! Where the elements of signatures live in Vulkan: in a built-in, or at a location.

use umbrage_base::Stage;

use crate::{ComponentType, Conventions, Element, Interface, SystemValue};

/// One of the three lists of elements in an [`Interface`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichSignature {
    /// [`Interface::inputs`].
    Input,
    /// [`Interface::outputs`].
    Output,
    /// [`Interface::patch_constants`].
    PatchConstant,
}

impl WhichSignature {
    /// In the order of the variants.
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::PatchConstant];

    /// Whether a shader of this stage receives these elements.
    pub fn is_input(self, stage: Stage) -> bool {
        self == Self::Input || self == Self::PatchConstant && stage == Stage::Domain
    }
}

/// A varying with the type that the source gave it. Each of its locations is one [`Element`], in which a scalar of 16
/// bits takes a whole component, and one of 64 bits takes two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VulkanVarying {
    /// As the source spells it, with any index.
    pub semantic: String,
    /// Its first location.
    pub location: u32,
    /// From `[[vk::index]]`: which of a target's two sources of blending it is.
    pub blend_index: Option<u8>,
    /// The kind of its scalars.
    pub ty: ComponentType,
    /// The bits of each: 16, 32 or 64.
    pub bits: u32,
    /// The scalars in each of its vectors.
    pub components: u8,
    /// The lengths of the arrays around a vector, outermost first. The last may be the rows of a matrix.
    pub lengths: Vec<u32>,
    /// Whether the last of those is a matrix in SPIR-V too, which only floats can be.
    pub is_matrix: bool,
}

impl Interface {
    /// The elements of a signature.
    pub fn signature(&self, which: WhichSignature) -> &[Element] {
        [&self.inputs, &self.outputs, &self.patch_constants][which as usize]
    }

    /// Whether the source or DXC's conventions place a signature's elements, and not Direct3D's registers alone.
    pub fn has_own_locations(&self, which: WhichSignature) -> bool {
        self.conventions == Conventions::Dxc || self.signature(which).iter().any(|it| it.location.is_some())
    }

    /// Whether an element is one of Vulkan's built-ins, and so has no location.
    pub fn is_built_in(&self, which: WhichSignature, element: &Element) -> bool {
        use SystemValue::*;
        let (stage, is_input) = (self.profile.stage, which == WhichSignature::Input);
        let is_control_point = matches!(
            (stage, which),
            (Stage::Hull, WhichSignature::Output) | (Stage::Domain, WhichSignature::Input)
        );
        let is_pixel = stage == Stage::Pixel;
        match element.system_value {
            None | Target => false,
            DrawIndex if stage.has_groups() => true,
            VertexId | InstanceId | BaseVertex | BaseInstance | DrawIndex => {
                stage == Stage::Vertex && is_input
            }
            DeviceIndex => true,
            // Vertex attributes and streams that are not rasterised mean nothing to the pipeline.
            _ if element.stream != 0 || stage == Stage::Vertex && is_input => false,
            // Nor do control points, but where the source gives out the locations, it leaves none for these.
            Position | ClipDistance | CullDistance if is_control_point => self.has_own_locations(which),
            RenderTargetArrayIndex | ViewportArrayIndex | ShadingRate => {
                is_input == is_pixel && !is_control_point
            }
            PrimitiveId => is_pixel || stage == Stage::Mesh || stage == Stage::Geometry && !is_input,
            IsFrontFace | SampleIndex | Barycentrics => is_pixel,
            _ => true,
        }
    }

    /// The location of an element that is no built-in. Unless it has its own, that is its register: patch constants
    /// follow the control point, a primitive's outputs the vertex, and each stream follows the one before it.
    pub fn location(&self, which: WhichSignature, element: &Element) -> Option<u32> {
        if element.location.is_some() {
            return element.location;
        }
        let first = match (which, self.profile.stage) {
            (WhichSignature::PatchConstant, Stage::Hull | Stage::Mesh) => {
                self.location_count(WhichSignature::Output, 1)
            }
            (WhichSignature::PatchConstant, _) => self.location_count(WhichSignature::Input, 1),
            _ => self.location_count(which, element.stream),
        };
        Some(element.register?.saturating_add(first))
    }

    /// The locations that the first `streams` streams of a signature take.
    pub fn location_count(&self, which: WhichSignature, streams: u8) -> u32 {
        let of_stream = |stream| {
            let elements = self.signature(which).iter().filter(|element| element.stream == stream);
            elements
                .filter_map(|it| it.location.or(it.register))
                .max()
                .map_or(0, |last| last.saturating_add(1))
        };
        (0..streams).map(of_stream).fold(0, u32::saturating_add)
    }
}
