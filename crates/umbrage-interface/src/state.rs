//! What a shader tells the fixed parts of the pipeline.

umbrage_base::named_enum! {
    pub enum InputPrimitive {
        Point = "point",
        Line = "line",
        Triangle = "triangle",
        LineAdjacency = "lineadj",
        TriangleAdjacency = "triangleadj",
        Patch = "patch",
    }

    pub enum OutputTopology {
        Points = "points",
        LineStrip = "line_strip",
        TriangleStrip = "triangle_strip",
    }

    pub enum Domain {
        Isoline = "isoline",
        Triangle = "tri",
        Quad = "quad",
    }

    pub enum Partitioning {
        Integer = "integer",
        Pow2 = "pow2",
        FractionalOdd = "fractional_odd",
        FractionalEven = "fractional_even",
    }

    pub enum TessellatorOutput {
        Point = "point",
        Line = "line",
        TriangleCw = "triangle_cw",
        TriangleCcw = "triangle_ccw",
    }
}

/// What a stage does not have is 0 or `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StageState {
    pub thread_group: [u32; 3],
    /// The vertices or control points that a hull, domain or geometry shader reads.
    pub input_vertices: u32,
    /// A hull shader's output control points, or the most vertices that a geometry shader emits.
    pub output_vertices: u32,
    pub input_primitive: Option<InputPrimitive>,
    /// Of each output stream.
    pub topologies: [Option<OutputTopology>; 4],
    /// A geometry shader's instances, if it declares them.
    pub instances: Option<u32>,
    pub domain: Option<Domain>,
    pub partitioning: Option<Partitioning>,
    pub tessellator_output: Option<TessellatorOutput>,
    pub max_tessellation_factor: Option<f32>,
    /// The lanes that a compute shader needs its waves to have.
    pub wave_size: Option<u32>,
}

bitflags::bitflags! {
    /// What cannot be told from a shader's instructions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ShaderFlags: u16 {
        const EARLY_DEPTH_STENCIL = 1;
        /// Float arithmetic may not be reordered or fused anywhere.
        const IEEE_STRICT = 1 << 1;
        const SKIP_OPTIMISATION = 1 << 2;
        const ALL_RESOURCES_BOUND = 1 << 3;
        /// A pixel shader runs for each sample because it declares such an input, whether or not it reads that.
        const PER_SAMPLE = 1 << 4;
        /// Arithmetic on 32-bit floats must keep denormals.
        const PRESERVE_DENORMALS = 1 << 5;
        /// It must flush them to zero. With neither flag, a driver may choose.
        const FLUSH_DENORMALS = 1 << 6;
        /// Helper pixels take part in wave operations.
        const WAVES_INCLUDE_HELPERS = 1 << 7;
    }
}
