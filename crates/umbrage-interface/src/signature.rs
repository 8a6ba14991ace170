//! The values that pass between stages.

use std::sync::Arc;

use crate::VulkanVarying;

umbrage_base::named_enum! {
    /// What an [`Element`] means to the fixed parts of the pipeline, as in `D3D_NAME`.
    pub enum SystemValue {
        None = "none",
        Position = "position",
        ClipDistance = "clip_distance",
        CullDistance = "cull_distance",
        RenderTargetArrayIndex = "render_target_array_index",
        ViewportArrayIndex = "viewport_array_index",
        VertexId = "vertex_id",
        PrimitiveId = "primitive_id",
        InstanceId = "instance_id",
        IsFrontFace = "is_front_face",
        SampleIndex = "sample_index",
        /// The semantic index says which edge, and likewise for the next three.
        QuadEdgeFactor = "quad_edge_factor",
        QuadInsideFactor = "quad_inside_factor",
        TriangleEdgeFactor = "triangle_edge_factor",
        TriangleInsideFactor = "triangle_inside_factor",
        LineDetailFactor = "line_detail_factor",
        LineDensityFactor = "line_density_factor",
        Target = "target",
        Depth = "depth",
        Coverage = "coverage",
        DepthGreaterEqual = "depth_greater_equal",
        DepthLessEqual = "depth_less_equal",
        StencilRef = "stencil_ref",
        Barycentrics = "barycentrics",
        ShadingRate = "shading_rate",
        CullPrimitive = "cull_primitive",
        /// `SV_StartVertexLocation`.
        BaseVertex = "base_vertex",
        /// `SV_StartInstanceLocation`.
        BaseInstance = "base_instance",
        /// Only Vulkan has it: which of the draws of one command this is.
        DrawIndex = "draw_index",
        /// Likewise: which device of a group runs the shader.
        DeviceIndex = "device_index",
        /// What Direct3D 9's `PSIZE` becomes for Vulkan. No byte code has it.
        PointSize = "point_size",
        /// Nor this: where a pixel is in its point, from 0 to 1.
        PointCoordinate = "point_coordinate",
    }

    /// The type of an [`Element`]'s components.
    pub enum ComponentType {
        Uint = "uint",
        Int = "int",
        Float = "float",
    }

    /// The least precision that a value needs. More is always allowed.
    #[derive(Default)]
    pub enum Precision {
        #[default]
        Full = "full",
        Float16 = "min16f",
        Float10 = "min10f",
        Int16 = "min16i",
        Uint16 = "min16u",
    }

    /// How a pixel shader's input varies across a primitive.
    pub enum Interpolation {
        Constant = "constant",
        Linear = "linear",
        Centroid = "centroid",
        Sample = "sample",
        NoPerspective = "noperspective",
        NoPerspectiveCentroid = "noperspective_centroid",
        NoPerspectiveSample = "noperspective_sample",
    }
}

/// One to four neighbouring components of one register.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    /// As the source spells it, without its index.
    pub semantic: String,
    /// The semantic index: the 1 of `TEXCOORD1`.
    pub index: u32,
    /// In DXIL, which row of an array or a matrix it is. The other rows are its neighbours in the signature.
    pub row: u8,
    /// [`SystemValue::None`] for a semantic of the user's own.
    pub system_value: SystemValue,
    /// The type of each component.
    pub ty: ComponentType,
    /// The least precision that it needs.
    pub precision: Precision,
    /// `None` for a system value with a register of its own, such as depth.
    pub register: Option<u32>,
    /// The components of the register that it takes; x is bit 0.
    pub mask: u8,
    /// Those of `mask` that the shader reads from an input, or writes to an output.
    pub used: u8,
    /// A geometry shader's output stream.
    pub stream: u8,
    /// Means something only for a pixel shader's inputs.
    pub interpolation: Interpolation,
    /// The Vulkan location that the source or DXC's conventions chose.
    pub location: Option<u32>,
    /// The Vulkan variable that it is part of, unless it is one by itself.
    pub varying: Option<Arc<VulkanVarying>>,
}

impl Element {
    /// Where it starts in its register; x is 0.
    pub fn first_component(&self) -> usize {
        self.mask.trailing_zeros() as usize
    }

    /// Whether a pixel shader that declares this input runs once for each sample.
    pub fn is_per_sample(&self) -> bool {
        self.system_value == SystemValue::SampleIndex
            || matches!(self.interpolation, Interpolation::Sample | Interpolation::NoPerspectiveSample)
    }

    /// The number of its components.
    pub fn width(&self) -> usize {
        self.mask.count_ones() as usize
    }
}
