//! What a shader tells the fixed parts of the pipeline.

umbrage_base::named_enum! {
    /// What one invocation of a geometry shader reads.
    pub enum InputPrimitive {
        Point = "point",
        Line = "line",
        Triangle = "triangle",
        LineAdjacency = "lineadj",
        TriangleAdjacency = "triangleadj",
        Patch = "patch",
    }

    /// What a geometry shader's stream makes of its vertices.
    pub enum OutputTopology {
        Points = "points",
        LineStrip = "line_strip",
        TriangleStrip = "triangle_strip",
    }

    /// The primitives that a mesh shader makes, in the order of their numbers of vertices.
    pub enum MeshTopology {
        Point = "point",
        Line = "line",
        Triangle = "triangle",
    }

/// The shape that the tessellator divides.
    pub enum Domain {
        Isoline = "isoline",
        Triangle = "tri",
        Quad = "quad",
    }

    /// How the tessellator divides an edge by its factor.
    pub enum Partitioning {
        Integer = "integer",
        Pow2 = "pow2",
        FractionalOdd = "fractional_odd",
        FractionalEven = "fractional_even",
    }

    /// The primitives that the tessellator makes.
    pub enum TessellatorOutput {
        Point = "point",
        Line = "line",
        TriangleCw = "triangle_cw",
        TriangleCcw = "triangle_ccw",
    }
}

impl MeshTopology {
    /// The vertices of each primitive.
    pub const fn corners(self) -> usize {
        self as usize + 1
    }
}

/// What a stage does not have is 0 or `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StageState {
    /// The `numthreads` of a stage that has groups.
    pub thread_group: [u32; 3],
    /// For each of its axes, the Vulkan specialisation constant that gives it. `thread_group` then has the default.
    pub thread_group_constants: [Option<u32>; 3],
    /// What a pixel shader says to Vulkan about the depth and stencil tests.
    pub fragment_tests: Vec<crate::FragmentTestMode>,
    /// The symbol that a hull shader's patch constant function has in DXIL.
    pub patch_constant_symbol: Option<String>,
    /// The vertices or control points that a hull, domain or geometry shader reads.
    pub input_vertices: u32,
    /// A hull shader's output control points, or the most vertices that a geometry or mesh shader makes.
    pub output_vertices: u32,
    /// The most primitives that a mesh shader makes.
    pub output_primitives: u32,
    /// A mesh shader's `outputtopology`.
    pub mesh_topology: Option<MeshTopology>,
    /// What a geometry shader reads.
    pub input_primitive: Option<InputPrimitive>,
    /// Of each output stream.
    pub topologies: [Option<OutputTopology>; 4],
    /// A geometry shader's instances, if it declares them.
    pub instances: Option<u32>,
    /// Of a hull or a domain shader.
    pub domain: Option<Domain>,
    /// A hull shader's `partitioning`.
    pub partitioning: Option<Partitioning>,
    /// A hull shader's `outputtopology`.
    pub tessellator_output: Option<TessellatorOutput>,
    /// A hull shader's `maxtessfactor`.
    pub max_tessellation_factor: Option<f32>,
    /// The lanes that a compute shader needs its waves to have.
    pub wave_size: Option<u32>,
    /// If other sizes will do too: the least, the most, and the one preferred or 0.
    pub wave_size_range: Option<[u32; 3]>,
}

impl StageState {
    /// The least and the most lanes that its waves may have, if it says.
    pub fn wave_size_bounds(&self) -> Option<[u32; 2]> {
        self.wave_size_range.map(|[least, most, _]| [least, most]).or(self.wave_size.map(|size| [size; 2]))
    }
}

bitflags::bitflags! {
    /// What cannot be told from a shader's instructions.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ShaderFlags: u16 {
        /// The depth and stencil tests run before the pixel shader.
        const EARLY_DEPTH_STENCIL = 1;
        /// Float arithmetic may not be reordered or fused anywhere.
        const IEEE_STRICT = 1 << 1;
        /// It was compiled without optimisation, and tells the driver so.
        const SKIP_OPTIMISATION = 1 << 2;
        /// The host promises to bind every resource that it declares.
        const ALL_RESOURCES_BOUND = 1 << 3;
        /// A pixel shader runs for each sample because it declares such an input, whether or not it reads that.
        const PER_SAMPLE = 1 << 4;
        /// Arithmetic on 32-bit floats must keep denormals.
        const PRESERVE_DENORMALS = 1 << 5;
        /// It must flush them to zero. With neither flag, a driver may choose.
        const FLUSH_DENORMALS = 1 << 6;
        /// Helper pixels take part in wave operations.
        const WAVES_INCLUDE_HELPERS = 1 << 7;
        /// A domain shader's source has a hull shader that makes points.
        const MAY_MAKE_POINTS = 1 << 8;
        /// In DXIL, what has less than full precision has just 16 bits.
        const NATIVE_16_BITS = 1 << 9;
    }
}
