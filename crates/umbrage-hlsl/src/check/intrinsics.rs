//! The signatures of the built-in functions. Most are generic over one type, `T`, which the arguments decide.

use umbrage_hlsl_ir::{Intrinsic, Numeric, ObjectKind, Scalar, TypeId};
use umbrage_interface::Dimension;
use {Dimension::*, Scalar::*, Scalars::*, TypePattern::*};

/// The scalar types that `T` may have. Arguments of others are converted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalars {
    Any,
    Numbers,
    /// Without `double`.
    Floats,
    FloatsAndDouble,
    /// `float` and `half`.
    FullFloats,
    /// `int` and `uint`, and their kin of exactly 16 and 64 bits.
    Integers,
    /// `int` and `uint` alone.
    Words,
    /// `int64_t` and `uint64_t`. Only the latter is taken as unsigned.
    Longs,
    /// One of these, with no conversion but of a literal to the first.
    OneOf(&'static [Scalar]),
    Only(Scalar),
    /// The same, with no conversion.
    Just(Scalar),
    /// The 32-bit types, and no conversion.
    Bits,
    /// The same for 16 bits.
    ShortBits,
    /// Integers of any width. With no such width, `uint`.
    BitPatterns,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shapes {
    Any,
    Vector,
    /// A vector of so many components, or for 1 a scalar.
    Sized(u8),
    /// A scalar or a vector of one.
    Single,
    Matrix,
    Square,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TypePattern {
    T,
    /// One component of `T`.
    Component,
    /// `T`'s shape with this scalar type.
    Shaped(Scalar),
    /// `T`, or for a scalar a vector of one.
    Vectored,
    /// A vector of four of `T`'s components.
    Four,
    Transposed,
    Is(TypeId),
    /// A scalar, for which a vector gives its first component.
    Leading(TypeId),
    /// An object's element, which converts as in an assignment.
    Element(TypeId),
    Object(ObjectKind),
    OutT,
    Out(TypeId),
    /// A `uint` that cannot go to a float.
    OutInteger,
    /// What an atomic operation works on, which decides `T` with the value that follows.
    AtomicTarget,
}

#[derive(Clone, Copy)]
pub(super) struct BuiltInSignature<'a> {
    pub(super) scalars: Scalars,
    pub(super) shapes: Shapes,
    pub(super) parameters: &'a [TypePattern],
    pub(super) result: TypePattern,
}

pub(super) const fn sized(scalar: Scalar, size: u8) -> TypeId {
    if size == 1 { Numeric::scalar(scalar) } else { Numeric::vector(scalar, size) }.id()
}

pub(super) const fn floats(size: u8) -> TypePattern {
    if size == 1 { TypePattern::Leading(TypeId::FLOAT) } else { TypePattern::Is(sized(Scalar::Float, size)) }
}

pub(super) const fn ints(size: u8) -> TypePattern {
    if size == 1 { TypePattern::Leading(TypeId::INT) } else { TypePattern::Is(sized(Scalar::Int, size)) }
}

pub(super) const fn uints(size: u8) -> TypePattern {
    TypePattern::Is(sized(Scalar::Uint, size))
}

const fn out_floats(size: u8) -> TypePattern {
    TypePattern::Out(sized(Scalar::Float, size))
}

const fn sampler(dimension: Dimension) -> TypePattern {
    TypePattern::Object(ObjectKind::Sampler(dimension))
}

pub(super) const VOID: TypePattern = TypePattern::Is(TypeId::VOID);
const BOOL: TypePattern = TypePattern::Is(TypeId::BOOL);

const UNSIGNED: Scalars = Scalars::OneOf(&[Scalar::Uint, Scalar::Uint64]);
const ATOMIC: Scalars = Scalars::OneOf(&[Scalar::Int, Scalar::Uint, Scalar::Int64, Scalar::Uint64]);
const EXCHANGED: Scalars =
    Scalars::OneOf(&[Scalar::Int, Scalar::Uint, Scalar::Int64, Scalar::Uint64, Scalar::Float]);

const fn exactly(scalar: Scalar, size: u8) -> TypePattern {
    TypePattern::Is(sized(scalar, size))
}

/// Rows of `Names => [scalars, shapes] (parameters) -> result, ...;`, with one signature for each count of arguments.
macro_rules! signatures {
    ($table:ident: $($($name:ident)|+ => $([$scalars:expr, $shapes:expr] ($($parameter:expr),*) -> $result:expr),*;)+
        $(_ => $other:ident;)?) => {
        pub(super) fn $table(intrinsic: Intrinsic) -> &'static [BuiltInSignature<'static>] {
            match intrinsic {
                $($(Intrinsic::$name)|+ => const {
                    &[$(BuiltInSignature { scalars: $scalars, shapes: $shapes, parameters: &[$($parameter),*], result: $result }),*]
                })+
                $(_ => $other(intrinsic),)?
            }
        }
    };
}

const ALL: Shapes = Shapes::Any;
const VECTOR: Shapes = Shapes::Vector;
const ONE: Shapes = Shapes::Single;

signatures! { revised_signatures:
    InterlockedAdd | InterlockedAnd | InterlockedMax | InterlockedMin | InterlockedOr | InterlockedXor =>
        [ATOMIC, ONE] (AtomicTarget, T) -> VOID, [ATOMIC, ONE] (AtomicTarget, T, OutT) -> VOID;
    InterlockedExchange => [EXCHANGED, ONE] (AtomicTarget, T, OutT) -> VOID;
    InterlockedCompareStore => [ATOMIC, ONE] (AtomicTarget, T, T) -> VOID;
    InterlockedCompareExchange => [ATOMIC, ONE] (AtomicTarget, T, T, OutT) -> VOID;
    Asdouble => [Only(Uint), ALL] (T, T) -> Shaped(Double);
    Frexp => [Only(Float), ALL] (T, OutT) -> T;
    Reversebits => [Integers, ALL] (T) -> T;
    GetRenderTargetSampleCount => [Numbers, ALL] () -> uints(1);
    _ => signatures;
}

signatures! { signatures:
    Acos | Asin | Atan | Ceil | Cos | Cosh | Ddx | DdxCoarse | DdxFine | Ddy | DdyCoarse | DdyFine | Degrees | Exp
        | Exp2 | Floor | Frac | Fwidth | Log | Log10 | Log2 | Radians | Round | Rsqrt | Sin | Sinh | Sqrt | Tan
        | Tanh | Trunc => [Floats, ALL] (T) -> T;
    Atan2 | Fmod | Ldexp | Pow | Step => [Floats, ALL] (T, T) -> T;
    Lerp | Smoothstep => [Floats, ALL] (T, T, T) -> T;
    Rcp | Saturate => [FloatsAndDouble, ALL] (T) -> T;
    Abs | EvaluateAttributeCentroid => [Numbers, ALL] (T) -> T;
    Max | Min => [Numbers, ALL] (T, T) -> T;
    Clamp | Mad => [Numbers, ALL] (T, T, T) -> T;
    Sign => [Numbers, ALL] (T) -> Shaped(Int);
    All | Any => [Scalars::Any, ALL] (T) -> BOOL;
    Isfinite | Isinf | Isnan => [FullFloats, ALL] (T) -> Shaped(Bool);
    Clip => [FullFloats, ALL] (T) -> VOID;
    AddUint64 => [Only(Uint), VECTOR] (T, T) -> T;
    Fma => [Just(Double), ALL] (T, T, T) -> T;
    Frexp => [FullFloats, ALL] (T, OutT) -> T;
    Modf => [Floats, ALL] (T, OutT) -> T;
    Sincos => [Floats, ALL] (T, OutT, OutT) -> VOID;

    Cross => [Floats, Shapes::Sized(3)] (T, T) -> T;
    Distance => [Floats, VECTOR] (T, T) -> Component;
    Dot => [Numbers, VECTOR] (T, T) -> Component;
    Dst => [Numbers, Shapes::Sized(4)] (T, T) -> T;
    Faceforward => [Floats, VECTOR] (T, T, T) -> Vectored;
    Length | Noise => [Floats, VECTOR] (T) -> Component;
    Lit => [Floats, Shapes::Sized(1)] (T, T, T) -> Four;
    Normalize => [Floats, VECTOR] (T) -> Vectored;
    Reflect => [Floats, VECTOR] (T, T) -> Vectored;
    Refract => [Floats, VECTOR] (T, T, Component) -> Vectored;
    Determinant => [Floats, Shapes::Square] (T) -> Component;
    Transpose => [Scalars::Any, Shapes::Matrix] (T) -> Transposed;

    Countbits | Firstbitlow => [BitPatterns, ALL] (T) -> Shaped(Uint);
    Reversebits => [BitPatterns, ALL] (T) -> T;
    Firstbithigh => [Integers, ALL] (T) -> Shaped(Uint);
    F16tof32 => [Only(Uint), ALL] (T) -> Shaped(Float);
    F32tof16 => [Only(Float), ALL] (T) -> Shaped(Uint);
    Asdouble => [Just(Uint), ALL] (T, T) -> Shaped(Double);
    Asfloat => [Bits, ALL] (T) -> Shaped(Float);
    Asint => [Bits, ALL] (T) -> Shaped(Int);
    Asuint => [Bits, ALL] (T) -> Shaped(Uint), [Only(Double), ALL] (T, OutT, OutT) -> VOID;
    Asfloat16 => [ShortBits, ALL] (T) -> Shaped(Float16);
    Asint16 => [ShortBits, ALL] (T) -> Shaped(Int16);
    Asuint16 => [ShortBits, ALL] (T) -> Shaped(Uint16);
    Msad4 => [Numbers, ALL] (uints(1), uints(2), uints(4)) -> uints(4);
    ColorToUbyte4 => [Numbers, ALL] (floats(4)) -> ints(4);

    InterlockedAdd | InterlockedAnd | InterlockedMax | InterlockedMin | InterlockedOr | InterlockedXor =>
        [Words, ONE] (AtomicTarget, T) -> VOID, [Words, ONE] (AtomicTarget, T, OutT) -> VOID;
    InterlockedExchange => [Bits, ONE] (AtomicTarget, T, OutT) -> VOID;
    InterlockedCompareStore => [Words, ONE] (AtomicTarget, T, T) -> VOID;
    InterlockedCompareExchange => [Words, ONE] (AtomicTarget, T, T, OutT) -> VOID;
    InterlockedCompareStoreFloatBitwise => [OneOf(&[Float]), ONE] (AtomicTarget, T, T) -> VOID;
    InterlockedCompareExchangeFloatBitwise => [OneOf(&[Float]), ONE] (AtomicTarget, T, T, OutT) -> VOID;
    Abort | AllMemoryBarrier | AllMemoryBarrierWithGroupSync | DeviceMemoryBarrier
        | DeviceMemoryBarrierWithGroupSync | GroupMemoryBarrier | GroupMemoryBarrierWithGroupSync =>
        [Numbers, ALL] () -> VOID;

    NonUniformResourceIndex => [Scalars::Any, ALL] (T) -> T;
    CheckAccessFullyMapped => [Just(Uint), ONE] (T) -> BOOL;
    EvaluateAttributeAtSample => [Numbers, ALL] (T, uints(1)) -> T;
    EvaluateAttributeSnapped => [Numbers, ALL] (T, ints(2)) -> T;
    GetRenderTargetSampleCount => [Numbers, ALL] () -> Is(Numeric::vector(Uint, 1).id());
    GetRenderTargetSamplePosition => [Numbers, ALL] (ints(1)) -> floats(2);
    Process2DQuadTessFactorsAvg | Process2DQuadTessFactorsMax | Process2DQuadTessFactorsMin =>
        [Numbers, ALL] (floats(4), floats(2), out_floats(4), out_floats(2), out_floats(2)) -> VOID;
    ProcessQuadTessFactorsAvg | ProcessQuadTessFactorsMax | ProcessQuadTessFactorsMin =>
        [Numbers, ALL] (floats(4), floats(1), out_floats(4), out_floats(2), out_floats(2)) -> VOID;
    ProcessTriTessFactorsAvg | ProcessTriTessFactorsMax | ProcessTriTessFactorsMin =>
        [Numbers, ALL] (floats(3), floats(1), out_floats(3), out_floats(1), out_floats(1)) -> VOID;
    ProcessIsolineTessFactors => [Numbers, ALL] (floats(1), floats(1), out_floats(1), out_floats(1)) -> VOID;

    And | Or => [Only(Bool), ALL] (T, T) -> T;
    Select => [Scalars::Any, ALL] (Shaped(Bool), T, T) -> T;
    Dot2Add => [Numbers, ALL] (exactly(Float16, 2), exactly(Float16, 2), exactly(Float, 1)) -> floats(1);
    Dot4AddI8Packed => [Numbers, ALL] (uints(1), uints(1), exactly(Int, 1)) -> ints(1);
    Dot4AddU8Packed => [Numbers, ALL] (uints(1), uints(1), uints(1)) -> uints(1);
    PackS8 | PackClampS8 => [Numbers, ALL] (ints(4)) -> exactly(PackedInt8, 1);
    PackU8 | PackClampU8 => [Numbers, ALL] (ints(4)) -> exactly(PackedUint8, 1);
    UnpackS8S16 => [Numbers, ALL] (uints(1)) -> exactly(Int16, 4);
    UnpackS8S32 => [Numbers, ALL] (uints(1)) -> ints(4);
    UnpackU8U16 => [Numbers, ALL] (uints(1)) -> exactly(Uint16, 4);
    UnpackU8U32 => [Numbers, ALL] (uints(1)) -> uints(4);
    GetAttributeAtVertex => [Numbers, ALL] (T, uints(1)) -> T;
    Barrier => [Numbers, ALL] (uints(1), uints(1)) -> VOID;

    // These are checked apart.
    TraceRay | CallShader | ReportHit | IgnoreHit | AcceptHitAndEndSearch | DispatchMesh | TraceRayInline | Proceed
        | SetMeshOutputCounts | AbortQuery | CommitTriangle | CommitProcedural | RayValue | CandidateValue
        | CommittedValue => [Numbers, ALL] () -> VOID;

    IsHelperLane | WaveIsFirstLane => [Numbers, ALL] () -> BOOL;
    WaveGetLaneCount | WaveGetLaneIndex => [Numbers, ALL] () -> uints(1);
    QuadAll | QuadAny | WaveActiveAllTrue | WaveActiveAnyTrue => [Numbers, ALL] (BOOL) -> BOOL;
    WaveActiveCountBits | WavePrefixCountBits => [Numbers, ALL] (BOOL) -> uints(1);
    WaveActiveBallot => [Numbers, ALL] (BOOL) -> uints(4);
    WaveActiveAllEqual => [Scalars::Any, ALL] (T) -> Shaped(Bool);
    WaveActiveBitAnd | WaveActiveBitOr | WaveActiveBitXor => [UNSIGNED, ALL] (T) -> T;
    QuadReadAcrossDiagonal | QuadReadAcrossX | QuadReadAcrossY | WaveActiveMax | WaveActiveMin | WaveActiveProduct
        | WaveActiveSum | WavePrefixProduct | WavePrefixSum => [Numbers, ALL] (T) -> T;
    QuadReadLaneAt => [Numbers, ALL] (T, uints(1)) -> T;
    WaveReadLaneAt => [Scalars::Any, ALL] (T, uints(1)) -> T;
    WaveReadLaneFirst => [Scalars::Any, ALL] (T) -> T;
    WaveMatch => [Numbers, ALL] (T) -> uints(4);
    WaveMultiPrefixBitAnd | WaveMultiPrefixBitOr | WaveMultiPrefixBitXor => [Integers, ALL] (T, uints(4)) -> T;
    WaveMultiPrefixProduct | WaveMultiPrefixSum => [Numbers, ALL] (T, uints(4)) -> T;
    WaveMultiPrefixCountBits => [Numbers, ALL] (BOOL, uints(4)) -> uints(1);

    Tex1D => [Floats, ONE] (sampler(D1), floats(1)) -> floats(4),
        [Floats, ONE] (sampler(D1), floats(1), floats(1), floats(1)) -> floats(4);
    Tex1Dgrad => [Floats, ONE] (sampler(D1), floats(1), floats(1), floats(1)) -> floats(4);
    Tex1Dbias | Tex1Dlod | Tex1Dproj => [Floats, Shapes::Sized(4)] (sampler(D1), T) -> floats(4);
    Tex2D => [Floats, Shapes::Sized(2)] (sampler(D2), T) -> floats(4),
        [Floats, Shapes::Sized(2)] (sampler(D2), T, T, T) -> floats(4);
    Tex2Dgrad => [Floats, Shapes::Sized(2)] (sampler(D2), T, T, T) -> floats(4);
    Tex2Dbias | Tex2Dlod | Tex2Dproj => [Floats, Shapes::Sized(4)] (sampler(D2), T) -> floats(4);
    Tex3D => [Floats, Shapes::Sized(3)] (sampler(D3), T) -> floats(4),
        [Floats, Shapes::Sized(3)] (sampler(D3), T, T, T) -> floats(4);
    Tex3Dgrad => [Floats, Shapes::Sized(3)] (sampler(D3), T, T, T) -> floats(4);
    Tex3Dbias | Tex3Dlod | Tex3Dproj => [Floats, Shapes::Sized(4)] (sampler(D3), T) -> floats(4);
    TexCube => [Floats, Shapes::Sized(3)] (sampler(Cube), T) -> floats(4),
        [Floats, Shapes::Sized(3)] (sampler(Cube), T, T, T) -> floats(4);
    TexCubegrad => [Floats, Shapes::Sized(3)] (sampler(Cube), T, T, T) -> floats(4);
    TexCubebias | TexCubelod | TexCubeproj => [Floats, Shapes::Sized(4)] (sampler(Cube), T) -> floats(4);

    // Their types follow rules of their own.
    Mul | Errorf | Printf | RawBufferLoad | RawBufferStore | ResourceHeap | SamplerHeap | MemoryAt | InlineSpirv => ;
    NodeInput | NodeOutput | GetRemainingRecursionLevels | NodeOfArray | GetThreadNodeOutputRecords
        | GetGroupNodeOutputRecords | IsValid | ThreadIncrementOutputCount | GroupIncrementOutputCount
        | OutputComplete | Count | FinishedCrossGroupSharing => ;
}
