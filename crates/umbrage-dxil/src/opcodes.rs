//! The operations that a call to `dx.op` names by its first argument.

macro_rules! opcodes {
    ($($code:literal $name:ident $arguments:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum DxilOpcode { $($name),+ }

        /// By code, with the number of arguments that follow it.
        static OPCODES: [Option<(DxilOpcode, u8)>; 256] = {
            let mut all = [None; 256];
            $(all[$code] = Some((DxilOpcode::$name, $arguments));)+
            all
        };
    };
}

impl DxilOpcode {
    pub(crate) fn from_code(code: u32) -> Option<(Self, usize)> {
        OPCODES.get(code as usize).copied().flatten().map(|(opcode, count)| (opcode, count.into()))
    }

    /// What an operation that has no [`Opcode`] belongs to.
    pub(crate) fn family(code: u32) -> &'static str {
        match code {
            141..=161 | 178..=215 => "ray tracing",
            168..=173 => "mesh shading",
            174..=177 => "sampler feedback",
            226..=227 | 238..=253 => "work graphs",
            222.. => "a model past 6.7",
            _ => "converted DXBC",
        }
    }
}

opcodes! {
    4 LoadInput 4, 5 StoreOutput 4, 6 FAbs 1, 7 Saturate 1, 8 IsNaN 1, 9 IsInf 1, 10 IsFinite 1, 11 IsNormal 1,
    12 Cos 1, 13 Sin 1, 14 Tan 1, 15 Acos 1, 16 Asin 1, 17 Atan 1, 18 Hcos 1, 19 Hsin 1, 20 Htan 1, 21 Exp 1,
    22 Frc 1, 23 Log 1, 24 Sqrt 1, 25 Rsqrt 1, 26 RoundEven 1, 27 RoundDown 1, 28 RoundUp 1, 29 RoundToZero 1,
    30 Bfrev 1, 31 Countbits 1, 32 FirstbitLo 1, 33 FirstbitHi 1, 34 FirstbitSHi 1, 35 FMax 2, 36 FMin 2,
    37 IMax 2, 38 IMin 2, 39 UMax 2, 40 UMin 2, 41 IMul 2, 42 UMul 2, 43 UDiv 2, 44 UAddc 2, 45 USubb 2,
    46 FMad 3, 47 Fma 3, 48 IMad 3, 49 UMad 3, 50 Msad 3, 51 Ibfe 3, 52 Ubfe 3, 53 Bfi 4, 54 Dot2 4, 55 Dot3 6,
    56 Dot4 8, 57 CreateHandle 4, 58 CBufferLoad 3, 59 CBufferLoadLegacy 2, 60 Sample 10, 61 SampleBias 11,
    62 SampleLevel 10, 63 SampleGrad 16, 64 SampleCmp 11, 65 SampleCmpLevelZero 10, 66 TextureLoad 8,
    67 TextureStore 9, 68 BufferLoad 3, 69 BufferStore 8, 70 BufferUpdateCounter 2, 71 CheckAccessFullyMapped 1,
    72 GetDimensions 2, 73 TextureGather 9, 74 TextureGatherCmp 10, 75 Texture2DMSGetSamplePosition 2,
    76 RenderTargetGetSamplePosition 1, 77 RenderTargetGetSampleCount 0, 78 AtomicBinOp 6,
    79 AtomicCompareExchange 6, 80 Barrier 1, 81 CalculateLOD 6, 82 Discard 1, 83 DerivCoarseX 1,
    84 DerivCoarseY 1, 85 DerivFineX 1, 86 DerivFineY 1, 87 EvalSnapped 5, 88 EvalSampleIndex 4,
    89 EvalCentroid 3, 90 SampleIndex 0, 91 Coverage 0, 92 InnerCoverage 0, 93 ThreadId 1, 94 GroupId 1,
    95 ThreadIdInGroup 1, 96 FlattenedThreadIdInGroup 0, 97 EmitStream 1, 98 CutStream 1, 99 EmitThenCutStream 1,
    100 GSInstanceID 0, 101 MakeDouble 2, 102 SplitDouble 1, 103 LoadOutputControlPoint 4,
    104 LoadPatchConstant 3, 105 DomainLocation 1, 106 StorePatchConstant 4, 107 OutputControlPointID 0,
    108 PrimitiveID 0, 109 CycleCounterLegacy 0, 110 WaveIsFirstLane 0, 111 WaveGetLaneIndex 0,
    112 WaveGetLaneCount 0, 113 WaveAnyTrue 1, 114 WaveAllTrue 1, 115 WaveActiveAllEqual 1,
    116 WaveActiveBallot 1, 117 WaveReadLaneAt 2, 118 WaveReadLaneFirst 1, 119 WaveActiveOp 3,
    120 WaveActiveBit 2, 121 WavePrefixOp 3, 122 QuadReadLaneAt 2, 123 QuadOp 2, 124 BitcastI16toF16 1,
    125 BitcastF16toI16 1, 126 BitcastI32toF32 1, 127 BitcastF32toI32 1, 128 BitcastI64toF64 1,
    129 BitcastF64toI64 1, 130 LegacyF32ToF16 1, 131 LegacyF16ToF32 1, 132 LegacyDoubleToFloat 1,
    133 LegacyDoubleToSInt32 1, 134 LegacyDoubleToUInt32 1, 135 WaveAllBitCount 1, 136 WavePrefixBitCount 1,
    137 AttributeAtVertex 4, 138 ViewID 0, 139 RawBufferLoad 5, 140 RawBufferStore 9, 162 Dot2AddHalf 5,
    163 Dot4AddI8Packed 3, 164 Dot4AddU8Packed 3, 165 WaveMatch 1, 166 WaveMultiPrefixOp 7,
    167 WaveMultiPrefixBitCount 5, 216 AnnotateHandle 2, 217 CreateHandleFromBinding 3,
    218 CreateHandleFromHeap 3, 219 Unpack4x8 2, 220 Pack4x8 5, 221 IsHelperLane 0, 222 QuadVote 2,
    223 TextureGatherRaw 8, 224 SampleCmpLevel 11, 225 TextureStoreSample 10, 244 BarrierByMemoryType 2,
    245 BarrierByMemoryHandle 2, 254 SampleCmpGrad 17, 255 SampleCmpBias 12,
}
