//! What a caller may choose.

use umbrage_interface::{Conventions, Partitioning, RegisterClass, TessellatorOutput};

use crate::{BufferDescriptors, BufferWord, Capture, PipelineLayout};

umbrage_base::named_enum! {
    /// OpenGL, or the oldest Vulkan that must accept the module, spelled as for `spirv-val --target-env`.
    #[derive(Default)]
    pub enum Environment {
        /// That of the conventions: Vulkan 1.1 for Direct3D's, and 1.0 for DXC's.
        #[default]
        Default = "default",
        OpenGl4_5 = "opengl4.5",
        Vulkan1_0 = "vulkan1.0",
        Vulkan1_1 = "vulkan1.1",
        Vulkan1_1Spirv1_4 = "vulkan1.1spv1.4",
        Vulkan1_2 = "vulkan1.2",
        Vulkan1_3 = "vulkan1.3",
    }
}

impl Environment {
    /// The x of the SPIR-V 1.x that it takes.
    pub fn spirv_minor_version(self) -> u8 {
        match self {
            Self::OpenGl4_5 | Self::Vulkan1_0 => 0,
            Self::Default | Self::Vulkan1_1 => 3,
            Self::Vulkan1_1Spirv1_4 => 4,
            Self::Vulkan1_2 => 5,
            Self::Vulkan1_3 => 6,
        }
    }

    /// The least that has ray tracing pipelines and mesh shaders.
    pub(crate) const PIPELINES: Self = Self::Vulkan1_1Spirv1_4;

    /// Itself, or for [`Default`](Self::Default) the least that suits a shader's conventions and its stage.
    pub(crate) fn for_shader(self, interface: &umbrage_interface::Interface) -> Self {
        let is_classic = umbrage_base::Stage::CLASSIC.contains(&interface.profile.stage);
        if self == Self::Default && !is_classic { Self::PIPELINES } else { self.under(interface.conventions) }
    }

    /// Itself, or for [`Default`](Self::Default) that of the conventions.
    #[must_use]
    pub fn under(self, conventions: Conventions) -> Self {
        match (self, conventions) {
            (Self::Default, Conventions::Direct3d) => Self::Vulkan1_1,
            (Self::Default, Conventions::Dxc) => Self::Vulkan1_0,
            (chosen, _) => chosen,
        }
    }
}

/// One of DXC's `-fvk-{b,t,s,u}-shift` options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    /// The registers that it applies to.
    pub class: RegisterClass,
    /// `None` for all spaces.
    pub space: Option<u32>,
    /// What is added to a register to give its binding.
    pub amount: u32,
}

/// How to write a module. The default is for Vulkan 1.1, with the bindings that [`bindings`](crate::bindings) describes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Decides the version of SPIR-V, and which features need an extension.
    pub environment: Environment,
    /// The entry point's name in the module, if not `main`.
    pub entry_point: Option<String>,
    /// The extensions that the module may use, where `KHR` stands for all of that kind. An empty list allows any.
    pub extensions: Vec<String>,
    /// Records semantics, HLSL's types and which counter a buffer has, for reflection.
    pub reflect: bool,
    /// With the sources, writes `NonSemantic.Shader.DebugInfo.100` for a debugger.
    pub debug_info: bool,
    /// Declares the inputs that the shader does not read, too.
    pub preserve_interface: bool,
    /// Under DXC's conventions, `SV_VertexID` leaves out the base vertex, as it always does under Direct3D's.
    pub subtract_base_vertex: bool,
    /// The same for `SV_InstanceID` and the base instance.
    pub subtract_base_instance: bool,
    /// Likewise, the w of a pixel's `SV_Position` is not a reciprocal.
    pub direct3d_position_w: bool,
    /// Likewise, a storage image has no format unless it needs one.
    pub unknown_image_formats: bool,
    /// With any shift, a binding is its register plus the last shift that applies to it.
    pub shifts: Vec<Shift>,
    /// DXC's other options for bindings.
    pub placement: crate::Placement,
    /// Negates the y of the position that a vertex, domain or geometry shader writes.
    pub invert_y: bool,
    /// Lets the driver assume that no float is NaN, infinite or a negative zero, and so needs no float controls.
    pub finite_floats: bool,
    /// Has the driver promise that the lanes of a wave meet again after each construct, as all known ones have them do.
    pub maximal_reconvergence: bool,
    /// The descriptor set of the descriptor heaps, if not 7.
    pub heap_set: Option<u32>,
    /// For a domain shader, repeats what its hull shader declares. Vulkan takes it from either stage.
    pub partitioning: Option<Partitioning>,
    /// Likewise.
    pub tessellator_output: Option<TessellatorOutput>,

    /// Places every resource, instead of the shifts and the default rule.
    pub layout: Option<PipelineLayout>,
    /// With no layout, gives resources the bindings 0, 1, 2 and so on of set 0: constant buffers, samplers, shader
    /// resources and then UAVs, each in the interface's order, with a counter after its UAV.
    pub sequential_bindings: bool,
    /// How raw and structured buffers are bound.
    pub buffers: BufferDescriptors,
    /// Gives a UAV that is read the format of one 32-bit channel, for a device that cannot read one with none.
    pub formats_read_views: bool,
    /// `discard` kills the pixel even if a derivative follows, for a device with no helper invocations.
    pub never_demotes: bool,
    /// Only a vertex shader writes `PointSize`.
    pub no_late_point_size: bool,
    /// For OpenGL: a pixel's position counts from the bottom.
    pub origin_lower_left: bool,
    /// The first two targets are the two sources of the first one's blending.
    pub dual_source_blending: bool,
    /// For each target, the component that each of its own is written from.
    pub target_swizzles: Vec<[u8; 4]>,
    /// The outputs that transform feedback writes.
    pub captures: Vec<Capture>,
    /// The render target's samples, if they are known.
    pub sample_count: Option<u32>,
    /// The specialisation constant that gives them otherwise, if not [`SAMPLE_COUNT_CONSTANT`](crate::SAMPLE_COUNT_CONSTANT).
    pub sample_count_constant: Option<u32>,
    /// Where they are read from, in place of a specialisation constant.
    pub sample_count_buffer: Option<BufferWord>,
    /// For floats of 16, 32 and 64 bits. With `None`, the driver chooses. A mode that DXIL declares comes first.
    pub denormals: [Option<Denormals>; 3],
}

impl Options {
    pub(crate) fn allows(&self, extension: &str) -> bool {
        let names =
            |allowed: &String| allowed == extension || allowed == "KHR" && extension.starts_with("SPV_KHR_");
        self.extensions.is_empty() || self.extensions.iter().any(names)
    }

    /// The defaults of libvkd3d-shader, which ask little of a device.
    pub fn as_vkd3d() -> Self {
        Self {
            environment: Environment::Vulkan1_0,
            finite_floats: true,
            never_demotes: true,
            sequential_bindings: true,
            buffers: BufferDescriptors::Texels,
            formats_read_views: true,
            ..Self::default()
        }
    }
}

/// What arithmetic does with denormal floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    /// Keeps them.
    Preserve,
    /// Flushes them to zero.
    Flush,
}
