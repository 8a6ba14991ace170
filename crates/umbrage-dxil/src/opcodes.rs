//! The operations that a call to `dx.op` names by its first argument.

use umbrage_vsir::Barrier;

/// The bits of a barrier's mode, from the lowest.
pub(crate) const FENCES: [Barrier; 4] =
    [Barrier::THREADS, Barrier::DEVICE_VIEWS, Barrier::GROUP_VIEWS, Barrier::SHARED_MEMORY];

/// What a call may do, which LLVM's attributes on its function say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallBehaviour {
    Pure,
    Reads,
    Effect,
    /// An effect that no pass may copy.
    Barrier,
    /// An effect that ends the shader.
    Exit,
}

/// What the operations that share a function have in common.
#[derive(Clone, Copy)]
pub(crate) struct OperationClass {
    /// Follows `dx.op.` in the function's name.
    pub name: &'static str,
    /// The result, a colon, and the parameters after the opcode, each a letter:
    ///
    /// | letters | types |
    /// | --- | --- |
    /// | `v`, `T` | void, and the overload |
    /// | `1`, `b`, `s`, `i`, `l` | integers of 1, 8, 16, 32 and 64 bits |
    /// | `H`, `f`, `d` | floats of 16, 32 and 64 bits |
    /// | `h`, `B`, `p` | a handle, a binding, and the properties of a resource |

    /// | `n`, `N`, `r`, `I` | the handle of a node's output and its properties, and the same of its records |
    /// | `R`, `C`, `V` | of the overload: four with a status, a row of a constant buffer, and four |
    /// | `D`, `P`, `S`, `2`, `4`, `c` | dimensions, a sample's position, a double's words, two words, four, and one with a carry |
    pub signature: &'static str,
    pub behaviour: CallBehaviour,
}

impl OperationClass {
    pub(crate) fn has_overloads(self) -> bool {
        self.signature.contains(['T', 'R', 'C', 'V'])
    }
}

macro_rules! opcodes {
    ($($class:literal $signature:literal $behaviour:ident: $($code:literal $name:ident),+;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum DxilOpcode { $($($name = $code,)+)+ }

        /// By code.
        static OPCODES: [Option<(DxilOpcode, OperationClass)>; 258] = {
            let mut all = [None; 258];
            $(
                let class = OperationClass { name: $class, signature: $signature, behaviour: CallBehaviour::$behaviour };
                $(all[$code] = Some((DxilOpcode::$name, class));)+
            )+
            all
        };
    };
}

impl DxilOpcode {
    /// With the number of arguments that follow the code.
    pub(crate) fn from_code(code: u32) -> Option<(Self, usize)> {
        OPCODES.get(code as usize)?.map(|(opcode, class)| (opcode, class.signature.len() - "T:".len()))
    }

    pub(crate) fn class(self) -> OperationClass {
        OPCODES[self as usize].expect("the table has every opcode").1
    }

    /// What an operation that has no [`Opcode`] belongs to.
    pub(crate) fn family(code: u32) -> &'static str {
        match code {
            222.. => "a model past 6.7",
            _ => "converted DXBC",
        }
    }
}

opcodes! {
    "loadInput" "T:iibi" Pure: 4 LoadInput;
    "storeOutput" "v:iibT" Effect: 5 StoreOutput;
    "unary" "T:T" Pure: 6 FAbs, 7 Saturate;
    "isSpecialFloat" "1:T" Pure: 8 IsNaN, 9 IsInf, 10 IsFinite, 11 IsNormal;
    "unary" "T:T" Pure: 12 Cos, 13 Sin, 14 Tan, 15 Acos, 16 Asin, 17 Atan, 18 Hcos, 19 Hsin, 20 Htan,
        21 Exp, 22 Frc, 23 Log, 24 Sqrt, 25 Rsqrt, 26 RoundEven, 27 RoundDown, 28 RoundUp, 29 RoundToZero,
        30 Bfrev;
    "unaryBits" "i:T" Pure: 31 Countbits, 32 FirstbitLo, 33 FirstbitHi, 34 FirstbitSHi;
    "binary" "T:TT" Pure: 35 FMax, 36 FMin, 37 IMax, 38 IMin, 39 UMax, 40 UMin;
    "binaryWithTwoOuts" "2:TT" Pure: 41 IMul, 42 UMul, 43 UDiv;
    "binaryWithCarryOrBorrow" "c:TT" Pure: 44 UAddc, 45 USubb;
    "tertiary" "T:TTT" Pure: 46 FMad, 47 Fma, 48 IMad, 49 UMad, 50 Msad, 51 Ibfe, 52 Ubfe;
    "quaternary" "T:TTTT" Pure: 53 Bfi;
    "dot2" "T:TTTT" Pure: 54 Dot2;
    "dot3" "T:TTTTTT" Pure: 55 Dot3;
    "dot4" "T:TTTTTTTT" Pure: 56 Dot4;
    "createHandle" "h:bii1" Reads: 57 CreateHandle;
    "cbufferLoad" "T:hii" Reads: 58 CBufferLoad;
    "cbufferLoadLegacy" "C:hi" Reads: 59 CBufferLoadLegacy;
    "sample" "R:hhffffiiif" Reads: 60 Sample;
    "sampleBias" "R:hhffffiiiff" Reads: 61 SampleBias;
    "sampleLevel" "R:hhffffiiif" Reads: 62 SampleLevel;
    "sampleGrad" "R:hhffffiiifffffff" Reads: 63 SampleGrad;
    "sampleCmp" "R:hhffffiiiff" Reads: 64 SampleCmp;
    "sampleCmpLevelZero" "R:hhffffiiif" Reads: 65 SampleCmpLevelZero;
    "textureLoad" "R:hiiiiiii" Reads: 66 TextureLoad;
    "textureStore" "v:hiiiTTTTb" Effect: 67 TextureStore;
    "bufferLoad" "R:hii" Reads: 68 BufferLoad;
    "bufferStore" "v:hiiTTTTb" Effect: 69 BufferStore;
    "bufferUpdateCounter" "i:hb" Effect: 70 BufferUpdateCounter;
    "checkAccessFullyMapped" "1:T" Reads: 71 CheckAccessFullyMapped;
    "getDimensions" "D:hi" Reads: 72 GetDimensions;
    "textureGather" "R:hhffffiii" Reads: 73 TextureGather;
    "textureGatherCmp" "R:hhffffiiif" Reads: 74 TextureGatherCmp;
    "texture2DMSGetSamplePosition" "P:hi" Reads: 75 Texture2DMSGetSamplePosition;
    "renderTargetGetSamplePosition" "P:i" Reads: 76 RenderTargetGetSamplePosition;
    "renderTargetGetSampleCount" "i:" Reads: 77 RenderTargetGetSampleCount;
    "atomicBinOp" "T:hiiiiT" Effect: 78 AtomicBinOp;
    "atomicCompareExchange" "T:hiiiTT" Effect: 79 AtomicCompareExchange;
    "barrier" "v:i" Barrier: 80 Barrier;
    "calculateLOD" "T:hhTTT1" Reads: 81 CalculateLOD;
    "discard" "v:1" Effect: 82 Discard;
    "unary" "T:T" Pure: 83 DerivCoarseX, 84 DerivCoarseY, 85 DerivFineX, 86 DerivFineY;
    "evalSnapped" "T:iibii" Pure: 87 EvalSnapped;
    "evalSampleIndex" "T:iibi" Pure: 88 EvalSampleIndex;
    "evalCentroid" "T:iib" Pure: 89 EvalCentroid;
    "sampleIndex" "T:" Pure: 90 SampleIndex;
    "coverage" "T:" Pure: 91 Coverage;
    "innerCoverage" "T:" Pure: 92 InnerCoverage;
    "threadId" "T:i" Pure: 93 ThreadId;
    "groupId" "T:i" Pure: 94 GroupId;
    "threadIdInGroup" "T:i" Pure: 95 ThreadIdInGroup;
    "flattenedThreadIdInGroup" "T:" Pure: 96 FlattenedThreadIdInGroup;
    "emitStream" "v:b" Effect: 97 EmitStream;
    "cutStream" "v:b" Effect: 98 CutStream;
    "emitThenCutStream" "v:b" Effect: 99 EmitThenCutStream;
    "gsInstanceID" "T:" Pure: 100 GSInstanceID;
    "makeDouble" "T:ii" Pure: 101 MakeDouble;
    "splitDouble" "S:T" Pure: 102 SplitDouble;
    "loadOutputControlPoint" "T:iibi" Pure: 103 LoadOutputControlPoint;
    "loadPatchConstant" "T:iib" Pure: 104 LoadPatchConstant;
    "domainLocation" "T:b" Pure: 105 DomainLocation;
    "storePatchConstant" "v:iibT" Effect: 106 StorePatchConstant;
    "outputControlPointID" "T:" Pure: 107 OutputControlPointID;
    "primitiveID" "T:" Pure: 108 PrimitiveID;
    "cycleCounterLegacy" "2:" Effect: 109 CycleCounterLegacy;
    "waveIsFirstLane" "1:" Effect: 110 WaveIsFirstLane;
    "waveGetLaneIndex" "i:" Reads: 111 WaveGetLaneIndex;
    "waveGetLaneCount" "i:" Pure: 112 WaveGetLaneCount;
    "waveAnyTrue" "1:1" Effect: 113 WaveAnyTrue;
    "waveAllTrue" "1:1" Effect: 114 WaveAllTrue;
    "waveActiveAllEqual" "1:T" Effect: 115 WaveActiveAllEqual;
    "waveActiveBallot" "4:1" Effect: 116 WaveActiveBallot;
    "waveReadLaneAt" "T:Ti" Effect: 117 WaveReadLaneAt;
    "waveReadLaneFirst" "T:T" Effect: 118 WaveReadLaneFirst;
    "waveActiveOp" "T:Tbb" Effect: 119 WaveActiveOp;
    "waveActiveBit" "T:Tb" Effect: 120 WaveActiveBit;
    "wavePrefixOp" "T:Tbb" Effect: 121 WavePrefixOp;
    "quadReadLaneAt" "T:Ti" Effect: 122 QuadReadLaneAt;
    "quadOp" "T:Tb" Effect: 123 QuadOp;
    "bitcastI16toF16" "H:s" Pure: 124 BitcastI16toF16;
    "bitcastF16toI16" "s:H" Pure: 125 BitcastF16toI16;
    "bitcastI32toF32" "f:i" Pure: 126 BitcastI32toF32;
    "bitcastF32toI32" "i:f" Pure: 127 BitcastF32toI32;
    "bitcastI64toF64" "d:l" Pure: 128 BitcastI64toF64;
    "bitcastF64toI64" "l:d" Pure: 129 BitcastF64toI64;
    "legacyF32ToF16" "i:f" Pure: 130 LegacyF32ToF16;
    "legacyF16ToF32" "f:i" Pure: 131 LegacyF16ToF32;
    "legacyDoubleToFloat" "f:d" Pure: 132 LegacyDoubleToFloat;
    "legacyDoubleToSInt32" "i:d" Pure: 133 LegacyDoubleToSInt32;
    "legacyDoubleToUInt32" "i:d" Pure: 134 LegacyDoubleToUInt32;
    "waveAllOp" "i:1" Effect: 135 WaveAllBitCount;
    "wavePrefixOp" "i:1" Effect: 136 WavePrefixBitCount;
    "attributeAtVertex" "T:iibb" Pure: 137 AttributeAtVertex;
    "viewID" "T:" Pure: 138 ViewID;
    "rawBufferLoad" "R:hiibi" Reads: 139 RawBufferLoad;
    "rawBufferStore" "v:hiiTTTTbi" Effect: 140 RawBufferStore;
    "dot2AddHalf" "T:THHHH" Pure: 162 Dot2AddHalf;
    "dot4AddPacked" "T:Tii" Pure: 163 Dot4AddI8Packed, 164 Dot4AddU8Packed;
    "waveMatch" "4:T" Effect: 165 WaveMatch;
    "waveMultiPrefixOp" "T:Tiiiibb" Effect: 166 WaveMultiPrefixOp;
    "waveMultiPrefixBitCount" "i:1iiii" Effect: 167 WaveMultiPrefixBitCount;
    "annotateHandle" "h:hp" Pure: 216 AnnotateHandle;
    "createHandleFromBinding" "h:Bi1" Pure: 217 CreateHandleFromBinding;
    "createHandleFromHeap" "h:i11" Pure: 218 CreateHandleFromHeap;
    "unpack4x8" "V:bi" Pure: 219 Unpack4x8;
    "pack4x8" "i:bTTTT" Pure: 220 Pack4x8;
    "isHelperLane" "T:" Reads: 221 IsHelperLane;
    "quadVote" "T:1b" Effect: 222 QuadVote;
    "textureGatherRaw" "R:hhffffii" Reads: 223 TextureGatherRaw;
    "sampleCmpLevel" "R:hhffffiiiff" Reads: 224 SampleCmpLevel;
    "textureStoreSample" "v:hiiiTTTTbi" Effect: 225 TextureStoreSample;
    "barrierByMemoryType" "v:ii" Barrier: 244 BarrierByMemoryType;
    "barrierByMemoryHandle" "v:hi" Barrier: 245 BarrierByMemoryHandle;
    "sampleCmpGrad" "R:hhffffiiiffffffff" Reads: 254 SampleCmpGrad;
    "sampleCmpBias" "R:hhffffiiifff" Reads: 255 SampleCmpBias;
    "startVertexLocation" "T:" Pure: 256 StartVertexLocation;
    "startInstanceLocation" "T:" Pure: 257 StartInstanceLocation;
    "instanceID" "T:" Pure: 141 InstanceID;
    "instanceIndex" "T:" Pure: 142 InstanceIndex;
    "hitKind" "T:" Pure: 143 HitKind;
    "rayFlags" "T:" Pure: 144 RayFlags;
    "dispatchRaysIndex" "T:b" Pure: 145 DispatchRaysIndex;
    "dispatchRaysDimensions" "T:b" Pure: 146 DispatchRaysDimensions;
    "worldRayOrigin" "T:b" Pure: 147 WorldRayOrigin;
    "worldRayDirection" "T:b" Pure: 148 WorldRayDirection;
    "objectRayOrigin" "T:b" Pure: 149 ObjectRayOrigin;
    "objectRayDirection" "T:b" Pure: 150 ObjectRayDirection;
    "objectToWorld" "T:ib" Pure: 151 ObjectToWorld;
    "worldToObject" "T:ib" Pure: 152 WorldToObject;
    "rayTMin" "T:" Pure: 153 RayTMin;
    "rayTCurrent" "T:" Reads: 154 RayTCurrent;
    "ignoreHit" "v:" Exit: 155 IgnoreHit;
    "acceptHitAndEndSearch" "v:" Exit: 156 AcceptHitAndEndSearch;
    "traceRay" "v:hiiiiiffffffffT" Effect: 157 TraceRay;
    "reportHit" "1:fiT" Effect: 158 ReportHit;
    "callShader" "v:iT" Effect: 159 CallShader;
    "createHandleForLib" "h:T" Reads: 160 CreateHandleForLib;
    "primitiveIndex" "T:" Pure: 161 PrimitiveIndex;
    "setMeshOutputCounts" "v:ii" Effect: 168 SetMeshOutputCounts;
    "emitIndices" "v:iiii" Effect: 169 EmitIndices;
    "getMeshPayload" "T:" Reads: 170 GetMeshPayload;
    "storeVertexOutput" "v:iibTi" Effect: 171 StoreVertexOutput;
    "storePrimitiveOutput" "v:iibTi" Effect: 172 StorePrimitiveOutput;
    "dispatchMesh" "v:iiiT" Effect: 173 DispatchMesh;
    "writeSamplerFeedback" "v:hhhfffff" Effect: 174 WriteSamplerFeedback;
    "writeSamplerFeedbackBias" "v:hhhffffff" Effect: 175 WriteSamplerFeedbackBias;
    "writeSamplerFeedbackLevel" "v:hhhfffff" Effect: 176 WriteSamplerFeedbackLevel;
    "writeSamplerFeedbackGrad" "v:hhhfffffffffff" Effect: 177 WriteSamplerFeedbackGrad;
    "allocateRayQuery" "i:i" Effect: 178 AllocateRayQuery;
    "rayQuery_TraceRayInline" "v:ihiiffffffff" Effect: 179 TraceRayInline;
    "rayQuery_Proceed" "T:i" Effect: 180 Proceed;
    "rayQuery_Abort" "v:i" Effect: 181 AbortQuery;
    "rayQuery_CommitNonOpaqueTriangleHit" "v:i" Effect: 182 CommitTriangleHit;
    "rayQuery_CommitProceduralPrimitiveHit" "v:if" Effect: 183 CommitProceduralHit;
    "rayQuery_StateScalar" "T:i" Reads: 184 CommittedStatus, 185 CandidateType, 190 CandidateNonOpaque,
        191 CandidateFrontFace, 192 CommittedFrontFace, 195 QueryRayFlags, 198 QueryRayTMin,
        199 CandidateTriangleRayT, 200 CommittedRayT, 201 CandidateInstanceIndex, 202 CandidateInstanceID,
        203 CandidateGeometryIndex, 204 CandidatePrimitiveIndex, 207 CommittedInstanceIndex,
        208 CommittedInstanceID, 209 CommittedGeometryIndex, 210 CommittedPrimitiveIndex,
        214 CandidateHitGroupOffset, 215 CommittedHitGroupOffset;
    "rayQuery_StateMatrix" "T:iib" Reads: 186 CandidateObjectToWorld, 187 CandidateWorldToObject,
        188 CommittedObjectToWorld, 189 CommittedWorldToObject;
    "rayQuery_StateVector" "T:ib" Reads: 193 CandidateBarycentrics, 194 CommittedBarycentrics,
        196 QueryWorldRayOrigin, 197 QueryWorldRayDirection, 205 CandidateObjectRayOrigin,
        206 CandidateObjectRayDirection, 211 CommittedObjectRayOrigin, 212 CommittedObjectRayDirection;
    "geometryIndex" "T:" Pure: 213 GeometryIndex;
    "allocateNodeOutputRecords" "r:ni1" Effect: 238 AllocateNodeOutputRecords;
    "getNodeRecordPtr" "T:ri" Pure: 239 GetNodeRecordPtr;
    "incrementOutputCount" "v:ni1" Effect: 240 IncrementOutputCount;
    "outputComplete" "v:r" Effect: 241 OutputComplete;
    "getInputRecordCount" "i:r" Reads: 242 GetInputRecordCount;
    "finishedCrossGroupSharing" "1:r" Effect: 243 FinishedCrossGroupSharing;
    "barrierByNodeRecordHandle" "v:ri" Barrier: 246 BarrierByNodeRecordHandle;
    "createNodeOutputHandle" "n:i" Pure: 247 CreateNodeOutputHandle;
    "indexNodeHandle" "n:ni" Pure: 248 IndexNodeHandle;
    "annotateNodeHandle" "n:nN" Pure: 249 AnnotateNodeHandle;
    "createNodeInputRecordHandle" "r:i" Pure: 250 CreateNodeInputRecordHandle;
    "annotateNodeRecordHandle" "r:rI" Pure: 251 AnnotateNodeRecordHandle;
    "nodeOutputIsValid" "1:n" Reads: 252 NodeOutputIsValid;
    "getRemainingRecursionLevels" "i:" Reads: 253 GetRemainingRecursionLevels;
}
