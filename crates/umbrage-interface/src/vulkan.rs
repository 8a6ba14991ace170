//! What only a Vulkan host sees.

use umbrage_base::Span;

use crate::{RegisterClass, VulkanHints};

umbrage_base::named_enum! {
    /// Whose rules give a module for Vulkan its bindings, locations, layouts and corner cases.
    #[derive(Default)]
    pub enum Conventions {
        /// The module has the interface and the values that its byte code would have.
        #[default]
        Direct3d = "direct3d",
        /// The module has the interface that DXC's would have, and needs no other feature of a device.
        Dxc = "dxc",
    }

    /// A rule that gives the members of buffers their offsets.
    pub enum BufferLayout {
        /// FXC's packing.
        Direct3d = "direct3d",
        /// DXC's default: `std140` for constant buffers and `std430` for the others, with a vector aligned as its component.
        Relaxed = "relaxed",
        /// Strict `std140` and `std430`.
        OpenGl = "gl",
        /// Every type is aligned as its scalars.
        Scalar = "scalar",
    }

    /// A value of Vulkan's that has no semantic, spelled as in `[[vk::builtin]]`.
    pub enum VulkanBuiltin {
        PointSize = "PointSize",
        HelperInvocation = "HelperInvocation",
        BaseVertex = "BaseVertex",
        BaseInstance = "BaseInstance",
        DrawIndex = "DrawIndex",
        DeviceIndex = "DeviceIndex",
        ViewportMask = "ViewportMaskNV",
    }

    /// What a pixel shader says about the depth and stencil tests, spelled as its `vk::` attribute.
    pub enum FragmentTestMode {
        PostDepthCoverage = "post_depth_coverage",
        EarlyAndLate = "early_and_late_tests",
        DepthUnchanged = "depth_unchanged",
        StencilUnchangedFront = "stencil_ref_unchanged_front",
        StencilGreaterFront = "stencil_ref_greater_equal_front",
        StencilLessFront = "stencil_ref_less_equal_front",
        StencilUnchangedBack = "stencil_ref_unchanged_back",
        StencilGreaterBack = "stencil_ref_greater_equal_back",
        StencilLessBack = "stencil_ref_less_equal_back",
    }
}

/// A constant that the host may change when it makes a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecialisationConstant {
    /// As the source spells it.
    pub name: String,
    /// From `[[vk::constant_id]]`.
    pub id: u32,
    /// Its type.
    pub ty: crate::BaseType,
}

/// What a source says about the place of a resource. One that the shader does not use still keeps others out of its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// Where it is in the source.
    pub span: Span,
    /// What sets it apart when bindings are given out.
    pub kind: DeclarationKind,
    /// The class of its registers.
    pub class: RegisterClass,
    /// The register that it chooses.
    pub register: Option<u32>,
    /// The register space that it chooses.
    pub space: Option<u32>,
    /// The neighbouring bindings that it takes, which are several for a struct of resources or a flattened array.
    pub bindings: u32,
    /// What its `[[vk::...]]` attributes say.
    pub hints: VulkanHints,
}

/// What sets a [`Declaration`] apart when bindings are given out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    /// Any other resource.
    Plain,
    /// The buffer of the globals that are in no `cbuffer`.
    Globals,
    /// An append or consume buffer, which has a counter even if it is unused.
    Counted,
}
