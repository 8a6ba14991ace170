//! The built-in functions and the methods of objects.
//!
//! Arguments stand in the order of Microsoft's reference, and those that a call leaves out are absent. Each input
//! is cast to its parameter's type, which is never a literal type. Each output is a `Reference` of its own type, which
//! the call casts to.

use umbrage_base::Model;

umbrage_base::named_enum! {
    /// HLSL's built-in functions.
    pub enum Intrinsic {
        // All arguments have one type, and so has the result unless it is a bool, a count or a scalar.
        Abs = "abs",
        Acos = "acos",
        AddUint64 = "AddUint64",
        All = "all",
        Any = "any",
        Asin = "asin",
        Atan = "atan",
        Atan2 = "atan2",
        Ceil = "ceil",
        Clamp = "clamp",
        Clip = "clip",
        Cos = "cos",
        Cosh = "cosh",
        Countbits = "countbits",
        Cross = "cross",
        Ddx = "ddx",
        DdxCoarse = "ddx_coarse",
        DdxFine = "ddx_fine",
        Ddy = "ddy",
        DdyCoarse = "ddy_coarse",
        DdyFine = "ddy_fine",
        Degrees = "degrees",
        Determinant = "determinant",
        Distance = "distance",
        Dot = "dot",
        Dst = "dst",
        Exp = "exp",
        Exp2 = "exp2",
        F16tof32 = "f16tof32",
        F32tof16 = "f32tof16",
        Faceforward = "faceforward",
        Firstbithigh = "firstbithigh",
        Firstbitlow = "firstbitlow",
        Floor = "floor",
        Fma = "fma",
        Fmod = "fmod",
        Frac = "frac",
        Fwidth = "fwidth",
        Isfinite = "isfinite",
        Isinf = "isinf",
        Isnan = "isnan",
        Ldexp = "ldexp",
        Length = "length",
        Lerp = "lerp",
        Lit = "lit",
        Log = "log",
        Log10 = "log10",
        Log2 = "log2",
        Mad = "mad",
        Max = "max",
        Min = "min",
        Noise = "noise",
        Normalize = "normalize",
        Pow = "pow",
        Radians = "radians",
        Rcp = "rcp",
        Reflect = "reflect",
        Reversebits = "reversebits",
        Round = "round",
        Rsqrt = "rsqrt",
        Saturate = "saturate",
        Sign = "sign",
        Sin = "sin",
        Sinh = "sinh",
        Smoothstep = "smoothstep",
        Sqrt = "sqrt",
        Step = "step",
        Tan = "tan",
        Tanh = "tanh",
        Transpose = "transpose",
        Trunc = "trunc",
        ColorToUbyte4 = "D3DCOLORtoUBYTE4",
        NonUniformResourceIndex = "NonUniformResourceIndex",
        CheckAccessFullyMapped = "CheckAccessFullyMapped",
        // Operands keep their shapes, cut to agree on the inner dimension, and have the result's scalar type.
        Mul = "mul",
        // The last argument is a scalar.
        Refract = "refract",
        // A `uint`, a `uint2` and a `uint4`.
        Msad4 = "msad4",
        // The argument keeps its 32-bit type. `asuint` also takes a double and two outputs, and `asdouble` two `uint`s.
        Asdouble = "asdouble",
        Asfloat = "asfloat",
        Asint = "asint",
        Asuint = "asuint",
        // The same for 16 bits.
        Asfloat16 = "asfloat16",
        Asint16 = "asint16",
        Asuint16 = "asuint16",
        // Bools, and for `select` two values of their shape.
        And = "and",
        Or = "or",
        Select = "select",
        // Two vectors or packed words, and a sum.
        Dot2Add = "dot2add",
        Dot4AddI8Packed = "dot4add_i8packed",
        Dot4AddU8Packed = "dot4add_u8packed",
        // Between an `int4` and a word.
        PackS8 = "pack_s8",
        PackU8 = "pack_u8",
        PackClampS8 = "pack_clamp_s8",
        PackClampU8 = "pack_clamp_u8",
        UnpackS8S16 = "unpack_s8s16",
        UnpackS8S32 = "unpack_s8s32",
        UnpackU8U16 = "unpack_u8u16",
        UnpackU8U32 = "unpack_u8u32",
        // With outputs.
        Frexp = "frexp",
        Modf = "modf",
        Sincos = "sincos",
        // The first argument is a `Reference`. The values have its type.
        InterlockedAdd = "InterlockedAdd",
        InterlockedAnd = "InterlockedAnd",
        InterlockedCompareExchange = "InterlockedCompareExchange",
        InterlockedCompareExchangeFloatBitwise = "InterlockedCompareExchangeFloatBitwise",
        InterlockedCompareStore = "InterlockedCompareStore",
        InterlockedCompareStoreFloatBitwise = "InterlockedCompareStoreFloatBitwise",
        InterlockedExchange = "InterlockedExchange",
        InterlockedMax = "InterlockedMax",
        InterlockedMin = "InterlockedMin",
        InterlockedOr = "InterlockedOr",
        InterlockedXor = "InterlockedXor",
        AllMemoryBarrier = "AllMemoryBarrier",
        AllMemoryBarrierWithGroupSync = "AllMemoryBarrierWithGroupSync",
        DeviceMemoryBarrier = "DeviceMemoryBarrier",
        DeviceMemoryBarrierWithGroupSync = "DeviceMemoryBarrierWithGroupSync",
        GroupMemoryBarrier = "GroupMemoryBarrier",
        GroupMemoryBarrierWithGroupSync = "GroupMemoryBarrierWithGroupSync",
        EvaluateAttributeAtSample = "EvaluateAttributeAtSample",
        EvaluateAttributeCentroid = "EvaluateAttributeCentroid",
        EvaluateAttributeSnapped = "EvaluateAttributeSnapped",
        GetRenderTargetSampleCount = "GetRenderTargetSampleCount",
        GetRenderTargetSamplePosition = "GetRenderTargetSamplePosition",
        Process2DQuadTessFactorsAvg = "Process2DQuadTessFactorsAvg",
        Process2DQuadTessFactorsMax = "Process2DQuadTessFactorsMax",
        Process2DQuadTessFactorsMin = "Process2DQuadTessFactorsMin",
        ProcessIsolineTessFactors = "ProcessIsolineTessFactors",
        ProcessQuadTessFactorsAvg = "ProcessQuadTessFactorsAvg",
        ProcessQuadTessFactorsMax = "ProcessQuadTessFactorsMax",
        ProcessQuadTessFactorsMin = "ProcessQuadTessFactorsMin",
        ProcessTriTessFactorsAvg = "ProcessTriTessFactorsAvg",
        ProcessTriTessFactorsMax = "ProcessTriTessFactorsMax",
        ProcessTriTessFactorsMin = "ProcessTriTessFactorsMin",
        Abort = "abort",
        Errorf = "errorf",
        Printf = "printf",
        // The flags of memory, or a UAV, and then those of scope.
        Barrier = "Barrier",
        GetAttributeAtVertex = "GetAttributeAtVertex",
        // An element of a descriptor heap, by a `uint`. Its type is the one that it was converted to.
        ResourceHeap = "ResourceDescriptorHeap[]",
        SamplerHeap = "SamplerDescriptorHeap[]",
        // A `uint64_t`, any value to store, and then a literal alignment.
        RawBufferLoad = "vk::RawBufferLoad",
        RawBufferStore = "vk::RawBufferStore",
        // The same address and alignment, for an object whose one element is what a `vk::BufferPointer` points to.
        MemoryAt = "<memory>",
        // A literal that names one of the module's, and then the arguments.
        InlineSpirv = "<inline SPIR-V>",
        // Ray tracing and mesh shading. A payload that is given back is a `Reference`.
        TraceRay = "TraceRay",
        CallShader = "CallShader",
        ReportHit = "ReportHit",
        IgnoreHit = "IgnoreHit",
        AcceptHitAndEndSearch = "AcceptHitAndEndSearch",
        DispatchMesh = "DispatchMesh",
        SetMeshOutputCounts = "SetMeshOutputCounts",
        // The methods of a query, which is the first operand.
        TraceRayInline = "RayQuery::TraceRayInline",
        Proceed = "RayQuery::Proceed",
        AbortQuery = "RayQuery::Abort",
        CommitTriangle = "RayQuery::CommitNonOpaqueTriangleHit",
        CommitProcedural = "RayQuery::CommitProceduralPrimitiveHit",
        // What is asked of a ray or a hit. Any query comes first, and the last operand is a `RayProperty`, as a literal.
        RayValue = "<ray value>",
        CandidateValue = "<candidate value>",
        CommittedValue = "<committed value>",
        // Work graphs. What the wrapper passes for a node's input, and for the output that a literal names.
        NodeInput = "<node input>",
        NodeOutput = "<node output>",
        GetRemainingRecursionLevels = "GetRemainingRecursionLevels",
        // The methods of a node's objects. The object is the first operand, and any count or index follows.
        NodeOfArray = "NodeOutputArray::operator[]",
        GetThreadNodeOutputRecords = "NodeOutput::GetThreadNodeOutputRecords",
        GetGroupNodeOutputRecords = "NodeOutput::GetGroupNodeOutputRecords",
        IsValid = "NodeOutput::IsValid",
        ThreadIncrementOutputCount = "EmptyNodeOutput::ThreadIncrementOutputCount",
        GroupIncrementOutputCount = "EmptyNodeOutput::GroupIncrementOutputCount",
        OutputComplete = "NodeOutputRecords::OutputComplete",
        Count = "NodeInputRecords::Count",
        FinishedCrossGroupSharing = "NodeInputRecord::FinishedCrossGroupSharing",
// Waves and quads. A value comes first, and then any lane or mask.
        IsHelperLane = "IsHelperLane",
        QuadAll = "QuadAll",
        QuadAny = "QuadAny",
        QuadReadAcrossDiagonal = "QuadReadAcrossDiagonal",
        QuadReadAcrossX = "QuadReadAcrossX",
        QuadReadAcrossY = "QuadReadAcrossY",
        QuadReadLaneAt = "QuadReadLaneAt",
        WaveActiveAllEqual = "WaveActiveAllEqual",
        WaveActiveAllTrue = "WaveActiveAllTrue",
        WaveActiveAnyTrue = "WaveActiveAnyTrue",
        WaveActiveBallot = "WaveActiveBallot",
        WaveActiveBitAnd = "WaveActiveBitAnd",
        WaveActiveBitOr = "WaveActiveBitOr",
        WaveActiveBitXor = "WaveActiveBitXor",
        WaveActiveCountBits = "WaveActiveCountBits",
        WaveActiveMax = "WaveActiveMax",
        WaveActiveMin = "WaveActiveMin",
        WaveActiveProduct = "WaveActiveProduct",
        WaveActiveSum = "WaveActiveSum",
        WaveGetLaneCount = "WaveGetLaneCount",
        WaveGetLaneIndex = "WaveGetLaneIndex",
        WaveIsFirstLane = "WaveIsFirstLane",
        WaveMatch = "WaveMatch",
        WaveMultiPrefixBitAnd = "WaveMultiPrefixBitAnd",
        WaveMultiPrefixBitOr = "WaveMultiPrefixBitOr",
        WaveMultiPrefixBitXor = "WaveMultiPrefixBitXor",
        WaveMultiPrefixCountBits = "WaveMultiPrefixCountBits",
        WaveMultiPrefixProduct = "WaveMultiPrefixProduct",
        WaveMultiPrefixSum = "WaveMultiPrefixSum",
        WavePrefixCountBits = "WavePrefixCountBits",
        WavePrefixProduct = "WavePrefixProduct",
        WavePrefixSum = "WavePrefixSum",
        WaveReadLaneAt = "WaveReadLaneAt",
        WaveReadLaneFirst = "WaveReadLaneFirst",
        // Direct3D 9's sampling. The plain ones take gradients too.
        Tex1D = "tex1D",
        Tex1Dbias = "tex1Dbias",
        Tex1Dgrad = "tex1Dgrad",
        Tex1Dlod = "tex1Dlod",
        Tex1Dproj = "tex1Dproj",
        Tex2D = "tex2D",
        Tex2Dbias = "tex2Dbias",
        Tex2Dgrad = "tex2Dgrad",
        Tex2Dlod = "tex2Dlod",
        Tex2Dproj = "tex2Dproj",
        Tex3D = "tex3D",
        Tex3Dbias = "tex3Dbias",
        Tex3Dgrad = "tex3Dgrad",
        Tex3Dlod = "tex3Dlod",
        Tex3Dproj = "tex3Dproj",
        TexCube = "texCUBE",
        TexCubebias = "texCUBEbias",
        TexCubegrad = "texCUBEgrad",
        TexCubelod = "texCUBElod",
        TexCubeproj = "texCUBEproj",
    }

    /// The methods of HLSL's built-in objects.
    pub enum Method {
        Append = "Append",
        Consume = "Consume",
        RestartStrip = "RestartStrip",
        IncrementCounter = "IncrementCounter",
        DecrementCounter = "DecrementCounter",
        CalculateLevelOfDetail = "CalculateLevelOfDetail",
        CalculateLevelOfDetailUnclamped = "CalculateLevelOfDetailUnclamped",
        Gather = "Gather",
        GatherRed = "GatherRed",
        GatherGreen = "GatherGreen",
        GatherBlue = "GatherBlue",
        GatherAlpha = "GatherAlpha",
        GatherRaw = "GatherRaw",
        GatherCmp = "GatherCmp",
        GatherCmpRed = "GatherCmpRed",
        GatherCmpGreen = "GatherCmpGreen",
        GatherCmpBlue = "GatherCmpBlue",
        GatherCmpAlpha = "GatherCmpAlpha",
        GetDimensions = "GetDimensions",
        GetSamplePosition = "GetSamplePosition",
        // On a raw buffer, `Load` and `Store` move a value of any type.
        Load = "Load",
        Load2 = "Load2",
        Load3 = "Load3",
        Load4 = "Load4",
        Store = "Store",
        Store2 = "Store2",
        Store3 = "Store3",
        Store4 = "Store4",
        Sample = "Sample",
        SampleBias = "SampleBias",
        SampleCmp = "SampleCmp",
        SampleCmpBias = "SampleCmpBias",
        SampleCmpGrad = "SampleCmpGrad",
        SampleCmpLevel = "SampleCmpLevel",
        SampleCmpLevelZero = "SampleCmpLevelZero",
        SampleGrad = "SampleGrad",
        SampleLevel = "SampleLevel",
        WriteSamplerFeedback = "WriteSamplerFeedback",
        WriteSamplerFeedbackBias = "WriteSamplerFeedbackBias",
        WriteSamplerFeedbackGrad = "WriteSamplerFeedbackGrad",
        WriteSamplerFeedbackLevel = "WriteSamplerFeedbackLevel",
        InterlockedAdd = "InterlockedAdd",
        InterlockedAnd = "InterlockedAnd",
        InterlockedCompareExchange = "InterlockedCompareExchange",
        InterlockedCompareStore = "InterlockedCompareStore",
        InterlockedExchange = "InterlockedExchange",
        InterlockedMax = "InterlockedMax",
        InterlockedMin = "InterlockedMin",
        InterlockedOr = "InterlockedOr",
        InterlockedXor = "InterlockedXor",
        InterlockedCompareExchangeFloatBitwise = "InterlockedCompareExchangeFloatBitwise",
        InterlockedCompareStoreFloatBitwise = "InterlockedCompareStoreFloatBitwise",
        InterlockedExchangeFloat = "InterlockedExchangeFloat",
        InterlockedAdd64 = "InterlockedAdd64",
        InterlockedAnd64 = "InterlockedAnd64",
        InterlockedCompareExchange64 = "InterlockedCompareExchange64",
        InterlockedCompareStore64 = "InterlockedCompareStore64",
        InterlockedExchange64 = "InterlockedExchange64",
        InterlockedMax64 = "InterlockedMax64",
        InterlockedMin64 = "InterlockedMin64",
        InterlockedOr64 = "InterlockedOr64",
        InterlockedXor64 = "InterlockedXor64",
    }
}

impl Intrinsic {
    /// Whether its results depend on nothing but the values of its inputs.
    pub fn is_pure(self) -> bool {
        self <= Self::Sincos && !matches!(self, Self::Clip | Self::Noise)
    }

    /// Whether it is `tex2D` or one of its kin.
    pub fn samples(self) -> bool {
        self >= Self::Tex1D
    }

    /// Whether it belongs to ray tracing or to mesh shading.
    pub fn is_of_pipelines(self) -> bool {
        (Self::TraceRay..=Self::CommittedValue).contains(&self)
    }

    /// Whether it belongs to work graphs.
    pub fn is_of_nodes(self) -> bool {
        (Self::NodeInput..=Self::FinishedCrossGroupSharing).contains(&self)
    }

    /// Whether it asks about the lanes of a wave or a quad.
    pub fn is_of_waves(self) -> bool {
        (Self::IsHelperLane..=Self::WaveReadLaneFirst).contains(&self)
    }

    /// The first model that has it, if FXC's do not.
    pub fn since(self) -> Option<Model> {
        use Intrinsic::*;
        Some(match self {
            GetAttributeAtVertex => Model::V6_1,
            Asfloat16 | Asint16 | Asuint16 => Model::V6_2,
            Dot2Add | Dot4AddI8Packed | Dot4AddU8Packed => Model::V6_4,
            _ if (WaveMatch..=WaveMultiPrefixSum).contains(&self) => Model::V6_5,
            _ if (PackS8..=UnpackU8U32).contains(&self) => Model::V6_6,
            ResourceHeap | SamplerHeap => Model::V6_6,
            _ if self == Barrier || self.is_of_nodes() => Model::V6_8,
            RayValue => Model::V6_3,
            _ if (TraceRay..=AcceptHitAndEndSearch).contains(&self) => Model::V6_3,
            _ if self.is_of_pipelines() => Model::V6_5,
            And | Or | Select | RawBufferLoad | RawBufferStore | MemoryAt | InlineSpirv => Model::V6_0,
            InterlockedCompareExchangeFloatBitwise | InterlockedCompareStoreFloatBitwise => Model::V6_0,
            _ => return self.is_of_waves().then_some(Model::V6_0),
        })
    }
}

impl Method {
    /// The first model that has it, if FXC's do not.
    pub fn since(self) -> Option<Model> {
        Some(match self {
            _ if (Self::WriteSamplerFeedback..=Self::WriteSamplerFeedbackLevel).contains(&self) => {
                Model::V6_5
            }
            Self::GatherRaw | Self::SampleCmpLevel => Model::V6_7,
            Self::SampleCmpBias | Self::SampleCmpGrad => Model::V6_8,
            _ if self >= Self::InterlockedAdd64 => Model::V6_6,
            _ => return (self > Self::InterlockedXor).then_some(Model::V6_0),
        })
    }
}
