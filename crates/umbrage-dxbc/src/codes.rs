//! The numbers that stand for the interface's enums, and their spellings in listings.

use umbrage_base::Stage;
use umbrage_base::binary::{Error, Result};
use umbrage_interface::*;

/// An enum with a number and a spelling for each variant.
pub trait Coded: Copy + PartialEq + 'static {
    /// What errors call a value of the enum.
    const WHAT: &str;
    /// Each variant, with its number and its spelling.
    const ROWS: &[(Self, u32, &str)];

    /// Its number in byte code.
    fn code(self) -> u32;
    /// Its name in listings.
    fn spelling(self) -> &'static str;

    /// The first variant with this number.
    fn from_code(code: u32) -> Option<Self>;

    /// The same, or an error at `offset`.
    fn decode(code: u32, offset: usize) -> Result<Self> {
        Self::from_code(code).ok_or_else(|| unknown(Self::WHAT, code, offset))
    }

    /// The first variant with exactly this name.
    fn from_spelling(text: &str) -> Option<Self> {
        Self::ROWS.iter().find(|row| row.2 == text).map(|row| row.0)
    }
}

fn unknown(what: &str, code: u32, offset: usize) -> Error {
    Error::new(offset, format!("unknown {what} {code}"))
}

/// After a bar comes a code that no reader takes, for the variants that only model 6 has.
macro_rules! codes {
    ($($ty:ident $what:literal { $($variant:ident = $code:literal $text:literal,)+ } $(| $other:literal)?)+) => {$(
        impl $crate::codes::Coded for $ty {
            const WHAT: &str = $what;
            const ROWS: &[(Self, u32, &str)] = &[$((Self::$variant, $code, $text)),+];

            fn code(self) -> u32 {
                match self { $(Self::$variant => $code,)+ $(_ => $other)? }
            }

            fn from_code(code: u32) -> Option<Self> {
                const VARIANTS: [Option<$ty>; $crate::codes::CODES] = $crate::codes::by_code($ty::ROWS);
                *VARIANTS.get(code as usize)?
            }

            fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ $(_ => stringify!($other))? }
            }
        }
    )+};
}

/// One more than the highest code of any enum.
pub(crate) const CODES: usize = 70;

/// The first variant with each code.
pub(crate) const fn by_code<T: Copy>(mut rows: &[(T, u32, &str)]) -> [Option<T>; CODES] {
    let mut variants = [None; CODES];
    while let [rest @ .., (variant, code, _)] = rows {
        variants[*code as usize] = Some(*variant);
        rows = rest;
    }
    variants
}

/// Declares an enum together with its codes.
macro_rules! coded_enum {
    ($($(#[$doc:meta])* $ty:ident $what:literal { $($variant:ident = $code:literal $text:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $ty { $(#[doc = concat!("Spelled `", $text, "`.")] $variant = $code),+ }

        $crate::codes::codes! { $ty $what { $($variant = $code $text,)+ } }
    )+};
}

pub(crate) use {coded_enum, codes};

codes! {
    Stage "stage" {
        Pixel = 0 "ps", Vertex = 1 "vs", Geometry = 2 "gs", Hull = 3 "hs", Domain = 4 "ds", Compute = 5 "cs",
    } | 6
    BufferKind "kind of buffer" {
        Constant = 0 "cbuffer", Texture = 1 "tbuffer", InterfacePointers = 2 "interfaces",
        Element = 3 "Resource bind info for",
    }
    TypeClass "class of type" {
        Scalar = 0 "", Vector = 1 "", RowMajorMatrix = 2 "row_major ", ColumnMajorMatrix = 3 "", Object = 4 "",
        Struct = 5 "struct", Class = 6 "interface ", InterfacePointer = 7 "interface ",
        BitField = 8 "",
    }
    BaseType "base type" {
        Void = 0 "void", Bool = 1 "bool", Int = 2 "int", Float = 3 "float", Uint = 19 "uint",
        InterfacePointer = 37 "interface", Double = 39 "double", Min10Float = 53 "min10float",
        Min16Float = 54 "min16float", Min12Int = 55 "min12int", Min16Int = 56 "min16int",
        Min16Uint = 57 "min16uint", Int16 = 58 "int16_t", Uint16 = 59 "uint16_t", Half = 60 "float16_t",
        Int64 = 61 "int64_t", Uint64 = 62 "uint64_t",
    }
    ResourceKind "kind of resource" {
        ConstantBuffer = 0 "cbuffer", TextureBuffer = 1 "tbuffer", Texture = 2 "texture", Sampler = 3 "sampler",
        RwTexture = 4 "UAV", Structured = 5 "texture", RwStructured = 6 "UAV", Raw = 7 "texture",
        RwRaw = 8 "UAV", Append = 9 "UAV", Consume = 10 "UAV", RwStructuredWithCounter = 11 "UAV",

        } | 12
    RegisterClass "kind of descriptor" {
        ShaderResource = 0 "SRV", UnorderedAccess = 1 "UAV", ConstantBuffer = 2 "CBV", Sampler = 3 "Sampler",
    }
    Dimension "dimension" {
        None = 0 "NA", Buffer = 1 "buf", D1 = 2 "1d", D1Array = 3 "1darray", D2 = 4 "2d", D2Array = 5 "2darray",
        D2Multisampled = 6 "2dMS", D2MultisampledArray = 7 "2darrayMS", D3 = 8 "3d", Cube = 9 "cube",
        CubeArray = 10 "cubearray",
    }
    TexelType "type of texel" {
        None = 0 "NA", Unorm = 1 "unorm", Snorm = 2 "snorm", Int = 3 "sint", Uint = 4 "uint", Float = 5 "float",
        Double = 7 "double",
    }
    SystemValue "system value" {
        None = 0 "NONE", Position = 1 "POS", ClipDistance = 2 "CLIPDST", CullDistance = 3 "CULLDST",
        RenderTargetArrayIndex = 4 "RTINDEX", ViewportArrayIndex = 5 "VPINDEX", VertexId = 6 "VERTID",
        PrimitiveId = 7 "PRIMID", InstanceId = 8 "INSTID", IsFrontFace = 9 "FFACE", SampleIndex = 10 "SAMPLE",
        QuadEdgeFactor = 11 "QUADEDGE", QuadInsideFactor = 12 "QUADINT", TriangleEdgeFactor = 13 "TRIEDGE",
        TriangleInsideFactor = 14 "TRIINT", LineDetailFactor = 15 "LINEDET", LineDensityFactor = 16 "LINEDEN",
        Target = 64 "TARGET", Depth = 65 "DEPTH", Coverage = 66 "COVERAGE", DepthGreaterEqual = 67 "DEPTHGE",
        DepthLessEqual = 68 "DEPTHLE", StencilRef = 69 "STENCILREF", Barycentrics = 23 "BARYCEN",
        ShadingRate = 24 "SHDINGRATE", PointSize = 0 "NONE", PointCoordinate = 0 "NONE", BaseVertex = 0 "NONE",
        BaseInstance = 0 "NONE", DrawIndex = 0 "NONE", DeviceIndex = 0 "NONE",
 CullPrimitive = 25 "CULLPRIM",
    }
    ComponentType "type of component" { Uint = 1 "uint", Int = 2 "int", Float = 3 "float", }
    Precision "minimum precision" {
        Full = 0 "def32", Float16 = 1 "min16f", Float10 = 2 "min2_8f", Int16 = 4 "min16i", Uint16 = 5 "min16u",
    }
    Interpolation "interpolation mode" {
        Constant = 1 "constant", Linear = 2 "linear", Centroid = 3 "linear centroid",
        NoPerspective = 4 "linear noperspective", NoPerspectiveCentroid = 5 "linear noperspective centroid",
        Sample = 6 "linear sample", NoPerspectiveSample = 7 "linear noperspective sample",
    }
    // A patch of n points has the code of `Patch` plus n.
    InputPrimitive "input primitive" {
        Point = 1 "point", Line = 2 "line", Triangle = 3 "triangle", LineAdjacency = 6 "lineadj",
        TriangleAdjacency = 7 "triangleadj", Patch = 7 "patch",
    }
    OutputTopology "output topology" {
        Points = 1 "pointlist", LineStrip = 3 "linestrip", TriangleStrip = 5 "trianglestrip",
    }
    Domain "domain" { Isoline = 1 "domain_isoline", Triangle = 2 "domain_tri", Quad = 3 "domain_quad", }
    Partitioning "partitioning" {
        Integer = 1 "partitioning_integer", Pow2 = 2 "partitioning_pow2",
        FractionalOdd = 3 "partitioning_fractional_odd", FractionalEven = 4 "partitioning_fractional_even",
    }
    TessellatorOutput "tessellator output" {
        Point = 1 "output_point", Line = 2 "output_line", TriangleCw = 3 "output_triangle_cw",
        TriangleCcw = 4 "output_triangle_ccw",
    }
}
