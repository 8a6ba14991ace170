//! The fields of an opcode token, and the enums that only the instruction stream has.

use umbrage_base::binary::Result;
use umbrage_interface::{Dimension, Resource, ResourceKind, SystemValue, TexelType};

use crate::codes::{Coded, coded_enum};

/// A run of bits in an opcode token. Which ones an instruction has depends on its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    shift: u32,
    width: u32,
}

impl Field {
    /// The result is clamped to the range from 0 to 1.
    pub const SATURATE: Self = Self::new(13, 1);
    /// The condition holds when its operand is not zero.
    pub const NONZERO: Self = Self::new(18, 1);
    /// The components of the result that are `precise`.
    pub const PRECISE: Self = Self::new(19, 4);
    /// Of `resinfo`: 0 float, 1 reciprocal, 2 unsigned. Of `sampleinfo`: 0 float, 1 unsigned.
    pub const RESULT_TYPE: Self = Self::new(11, 2);
    /// A declaration's mode, shape, primitive or count.
    pub const MODE: Self = Self::new(11, 6);
    /// The [`Shape`] of a declared resource.
    pub const SHAPE: Self = Self::new(11, 5);
    /// The sample count of a declared multisampled texture.
    pub const SAMPLES: Self = Self::new(16, 7);
    /// A declared UAV is `globallycoherent`.
    pub const GLOBALLY_COHERENT: Self = Self::new(16, 1);
    /// A declared UAV is rasteriser-ordered.
    pub const RASTERISER_ORDERED: Self = Self::new(17, 1);
    /// A declared structured UAV has a counter.
    pub const HAS_COUNTER: Self = Self::new(23, 1);
    /// [`GlobalFlags`], [`Sync`], or the class of custom data.
    pub const FLAGS: Self = Self::new(11, 13);

    pub(super) const fn new(shift: u32, width: u32) -> Self {
        Self { shift, width }
    }

    /// The value of these bits of a token.
    pub const fn get(self, token: u32) -> u32 {
        token >> self.shift & ((1 << self.width) - 1)
    }

    /// A token with `value`, cut to fit, in these bits.
    pub const fn put(self, value: u32) -> u32 {
        (value & ((1 << self.width) - 1)) << self.shift
    }
}

/// The class of custom data that holds the immediate constant buffer.
pub const IMMEDIATE_BUFFER: u32 = 3;
/// The class of custom data that is a `printf` or an `errorf`.
pub const MESSAGE: u32 = 4;

bitflags::bitflags! {
    /// What `dcl_globalFlags` says.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GlobalFlags: u32 {
        /// The driver may reorder arithmetic that is not `precise`.
        const REFACTORING_ALLOWED = 1;
        /// The code has arithmetic on doubles.
        const DOUBLES = 1 << 1;
        /// The depth and stencil tests run before the pixel shader.
        const EARLY_DEPTH_STENCIL = 1 << 2;
        /// Code of model 4 has raw or structured buffers.
        const RAW_AND_STRUCTURED = 1 << 3;
        /// The driver should not optimise it.
        const SKIP_OPTIMISATION = 1 << 4;
        /// It has operands of minimum precision.
        const MINIMUM_PRECISION = 1 << 5;
        /// It has the instructions on doubles that Direct3D 11.1 added.
        const DOUBLE_EXTENSIONS = 1 << 6;
        /// It has `msad`.
        const SHADER_EXTENSIONS = 1 << 7;
        /// The host promises to bind every resource that it declares.
        const ALL_RESOURCES_BOUND = 1 << 8;
    }

    /// What a `sync` waits for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sync: u32 {
        /// All threads of the group arrive.
        const THREADS = 1;
        /// Accesses to shared memory are visible to the group.
        const SHARED = 1 << 1;
        /// Accesses to UAVs are visible to the group.
        const UAV_GROUP = 1 << 2;
        /// Accesses to UAVs are visible to the whole device.
        const UAV_GLOBAL = 1 << 3;
    }
}

coded_enum! {
    /// A resource's dimension, as instructions give it.
    Shape "shape of resource" {
        Buffer = 1 "buffer", D1 = 2 "texture1d", D2 = 3 "texture2d", D2Multisampled = 4 "texture2dms",
        D3 = 5 "texture3d", Cube = 6 "texturecube", D1Array = 7 "texture1darray", D2Array = 8 "texture2darray",
        D2MultisampledArray = 9 "texture2dmsarray", CubeArray = 10 "texturecubearray", Raw = 11 "raw_buffer",
        Structured = 12 "structured_buffer",
    }

    /// What one channel of a resource gives.
    ReturnType "return type" {
        Unorm = 1 "unorm", Snorm = 2 "snorm", Int = 3 "sint", Uint = 4 "uint", Float = 5 "float",
        Mixed = 6 "mixed", Double = 7 "double", Continued = 8 "<continued>", Unused = 9 "<unused>",
    }

    /// Whether a sampler compares.
    SamplerMode "sampler mode" { Default = 0 "mode_default", Comparison = 1 "mode_comparison", Mono = 2 "mode_mono", }

    /// A system value, as declarations give it.
    SystemName "system value" {
        Undefined = 0 "undefined", Position = 1 "position", ClipDistance = 2 "clip_distance",
        CullDistance = 3 "cull_distance", RenderTargetArrayIndex = 4 "rendertarget_array_index",
        ViewportArrayIndex = 5 "viewport_array_index", VertexId = 6 "vertex_id", PrimitiveId = 7 "primitive_id",
        InstanceId = 8 "instance_id", IsFrontFace = 9 "is_front_face", SampleIndex = 10 "sampleIndex",
        QuadU0 = 11 "finalQuadUeq0EdgeTessFactor", QuadV0 = 12 "finalQuadVeq0EdgeTessFactor",
        QuadU1 = 13 "finalQuadUeq1EdgeTessFactor", QuadV1 = 14 "finalQuadVeq1EdgeTessFactor",
        QuadInsideU = 15 "finalQuadUInsideTessFactor", QuadInsideV = 16 "finalQuadVInsideTessFactor",
        TriangleU0 = 17 "finalTriUeq0EdgeTessFactor", TriangleV0 = 18 "finalTriVeq0EdgeTessFactor",
        TriangleW0 = 19 "finalTriWeq0EdgeTessFactor", TriangleInside = 20 "finalTriInsideTessFactor",
        LineDetail = 21 "finalLineDetailTessFactor", LineDensity = 22 "finalLineDensityTessFactor",
    }
}

impl Shape {
    /// The dimension of each shape, in order.
    const DIMENSIONS: [Dimension; 12] = {
        use Dimension::*;
        [
            Buffer,
            D1,
            D2,
            D2Multisampled,
            D3,
            Cube,
            D1Array,
            D2Array,
            D2MultisampledArray,
            CubeArray,
            Buffer,
            Buffer,
        ]
    };

    /// Raw and structured buffers count as buffers.
    pub fn dimension(self) -> Dimension {
        Self::DIMENSIONS[self as usize - 1]
    }

    /// The shape that a resource is declared with.
    pub fn of(resource: &Resource) -> Self {
        match resource.kind {
            ResourceKind::Raw | ResourceKind::RwRaw => Self::Raw,
            kind if kind.is_structured() => Self::Structured,
            _ => {
                Self::ROWS[Self::DIMENSIONS.iter().position(|&one| one == resource.dimension).unwrap_or(0)].0
            }
        }
    }
}

impl ReturnType {
    /// The return types that a resource is declared with.
    pub fn of(resource: &Resource) -> [Self; 4] {
        use ReturnType::*;
        match resource.texel {
            TexelType::Double if resource.channels > 2 => [Double, Continued, Double, Continued],
            TexelType::Double => [Double, Continued, Unused, Unused],
            texel => [Self::from_code(texel.code()).unwrap_or(Mixed); 4],
        }
    }

    /// Four bits for each channel, x lowest.
    pub fn pack(types: [Self; 4]) -> u32 {
        super::nibbles(types.map(Self::code))
    }

    pub(crate) fn unpack(word: u32, offset: usize) -> Result<[Self; 4]> {
        let channel = |shift: u32| Self::decode(word >> shift & 15, offset);
        Ok([channel(0)?, channel(4)?, channel(8)?, channel(12)?])
    }
}

impl SystemName {
    /// The name of an element with this system value and semantic index.
    pub fn of(value: SystemValue, index: u32) -> Self {
        let code = match value {
            SystemValue::QuadEdgeFactor => index.saturating_add(Self::QuadU0 as u32),
            SystemValue::QuadInsideFactor => index.saturating_add(Self::QuadInsideU as u32),
            SystemValue::TriangleEdgeFactor => index.saturating_add(Self::TriangleU0 as u32),
            SystemValue::TriangleInsideFactor => Self::TriangleInside as u32,
            SystemValue::LineDetailFactor => Self::LineDetail as u32,
            SystemValue::LineDensityFactor => Self::LineDensity as u32,
            other => other.code(),
        };
        Self::from_code(code).unwrap_or(Self::Undefined)
    }
}
