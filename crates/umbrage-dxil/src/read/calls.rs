//! Calls: which family each operation belongs to, and the few that belong to none.

use umbrage_base::Stage;
use umbrage_vsir::{Barrier, Op, Scalar, Type};

use super::DxilReader;
use super::values::Held;
use crate::bitcode::{LlvmInstruction, TypeShape, ValueForm};
use crate::error::Result;
use crate::opcodes::{DxilOpcode, FENCES};

impl DxilReader<'_> {
    /// `operands` starts with the function.
    pub(super) fn call(&mut self, call: &LlvmInstruction, operands: &[u32]) -> Result<Held> {
        use DxilOpcode::*;
        let Some((opcode, arguments)) = self.operation(call, operands)? else { return Ok(Held::Nothing) };
        Ok(Held::Number(match opcode {
            LoadInput
            | LoadOutputControlPoint
            | LoadPatchConstant
            | EvalSnapped
            | EvalSampleIndex
            | EvalCentroid
            | AttributeAtVertex => self.load_varying(call, opcode, arguments)?,
            StoreOutput | StorePatchConstant | StoreVertexOutput | StorePrimitiveOutput => {
                return self.store_varying(opcode, arguments);
            }
            SampleIndex
            | Coverage
            | InnerCoverage
            | ThreadId
            | GroupId
            | ThreadIdInGroup
            | FlattenedThreadIdInGroup
            | GSInstanceID
            | DomainLocation
            | OutputControlPointID
            | PrimitiveID
            | ViewID => self.builtin(opcode, arguments)?,
            StartVertexLocation | StartInstanceLocation => {
                return Err(self.unsupported("the start of a draw's vertices or instances"));
            }
            FAbs | Saturate | IsNaN | IsInf | IsFinite | IsNormal | Cos | Sin | Tan | Acos | Asin | Atan
            | Hcos | Hsin | Htan | Exp | Frc | Log | Sqrt | Rsqrt | RoundEven | RoundDown | RoundUp
            | RoundToZero | FMax | FMin | FMad | Fma | Dot2 | Dot3 | Dot4 | Dot2AddHalf | DerivCoarseX
            | DerivCoarseY | DerivFineX | DerivFineY => self.real_function(opcode, arguments)?,
            Bfrev | Countbits | FirstbitLo | FirstbitHi | FirstbitSHi | IMax | IMin | UMax | UMin | IMad
            | UMad => self.integer_function(opcode, arguments)?,
            Msad
            | Ibfe
            | Ubfe
            | Bfi
            | MakeDouble
            | LegacyF32ToF16
            | LegacyF16ToF32
            | LegacyDoubleToFloat
            | LegacyDoubleToSInt32
            | LegacyDoubleToUInt32
            | CheckAccessFullyMapped => self.plain_function(opcode, arguments)?,
            BitcastI16toF16 | BitcastF16toI16 | BitcastI32toF32 | BitcastF32toI32 | BitcastI64toF64
            | BitcastF64toI64 => {
                let number = self.number(arguments[0])?;
                self.reinterpreted(number, self.type_of(arguments[0])?, self.numeric(call.ty)?)?
            }
            Dot4AddI8Packed | Dot4AddU8Packed => self.packed_dot(opcode == Dot4AddI8Packed, arguments)?,
            Pack4x8 => self.pack(arguments)?,
            IMul | UMul | UDiv | UAddc | USubb | SplitDouble | Unpack4x8 | CycleCounterLegacy => {
                return self.several_results(call, opcode, arguments);
            }
            CreateHandle
            | CreateHandleForLib
            | CreateHandleFromBinding
            | CreateHandleFromHeap
            | AnnotateHandle => {
                return self.create_handle(opcode, arguments);
            }
            CBufferLoadLegacy => return self.load_uniform_row(call, arguments),
            CBufferLoad => self.load_uniform(call, arguments)?,
            BufferLoad | RawBufferLoad => return self.load_buffer(call, arguments),
            BufferStore | RawBufferStore => return self.store_buffer(arguments),
            BufferUpdateCounter => self.update_counter(arguments)?,
            AtomicBinOp | AtomicCompareExchange => self.resource_atomic(opcode, arguments)?,
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCmp | SampleCmpLevelZero
            | SampleCmpLevel | SampleCmpBias | SampleCmpGrad | TextureGather | TextureGatherCmp
            | TextureGatherRaw => {
                return self.sample(call, opcode, arguments);
            }
            TextureLoad => {
                return self.load_texel(call, arguments[0], &arguments[2..5], &arguments[5..], arguments[1]);
            }
            TextureStore => return self.store_texel(arguments[0], &arguments[1..4], &arguments[4..8]),
            TextureStoreSample => {
                let axes =
                    self.bound(arguments[0], |it| it.dimension.is_multisampled())?.dimension.coordinates();
                let coordinates = [&arguments[1..=axes], &arguments[9..]].concat();
                return self.store_texel(arguments[0], &coordinates, &arguments[4..8]);
            }
            BarrierByMemoryType | BarrierByMemoryHandle => {
                let memory = if opcode == BarrierByMemoryType { self.literal(arguments[0])? } else { 1 };
                let barrier =
                    umbrage_vsir::Barrier::of_flags(memory, self.literal(arguments[1])?, self.stage());
                return Ok(self.effect(Op::Barrier, barrier.bits(), &[]));
            }
            GetDimensions => return self.dimensions(call, arguments),
            CalculateLOD => self.level_of_detail(arguments)?,
            Texture2DMSGetSamplePosition | RenderTargetGetSamplePosition => {
                return self.sample_position(call, arguments);
            }
            RenderTargetGetSampleCount => {
                self.emit(Op::SampleCount, Type::INT, 0, &[umbrage_vsir::Operand::NONE])
            }
            DxilOpcode::Barrier | Discard | EmitStream | CutStream | EmitThenCutStream => {
                return self.stage_effect(opcode, arguments[0]);
            }
            WaveActiveBallot | WaveMatch => return self.wave_mask(call, opcode, arguments[0]),
            WaveIsFirstLane
            | WaveGetLaneIndex
            | WaveGetLaneCount
            | WaveAnyTrue
            | WaveAllTrue
            | WaveActiveAllEqual
            | WaveReadLaneAt
            | WaveReadLaneFirst
            | WaveActiveOp
            | WaveActiveBit
            | WavePrefixOp
            | QuadReadLaneAt
            | QuadOp
            | QuadVote
            | WaveAllBitCount
            | WavePrefixBitCount
            | WaveMultiPrefixOp
            | WaveMultiPrefixBitCount
            | IsHelperLane => self.wave(opcode, arguments)?,
            WriteSamplerFeedback
            | WriteSamplerFeedbackBias
            | WriteSamplerFeedbackLevel
            | WriteSamplerFeedbackGrad => return self.write_feedback(opcode, arguments),
            _ if (AllocateNodeOutputRecords as u32..=GetRemainingRecursionLevels as u32)
                .contains(&(opcode as u32)) =>
            {
                return self.node_operation(call, opcode, arguments);
            }
            _ => return self.pipeline_operation(call, opcode, arguments),
        }))
    }

    /// `None` for a call of what only marks lifetimes or variables for a debugger. Those are told by their types, so
    /// that no names need be read.
    pub(super) fn operation<'o>(
        &self,
        call: &LlvmInstruction,
        operands: &'o [u32],
    ) -> Result<Option<(DxilOpcode, &'o [u32])>> {
        let (types, function) = (&self.module.types, self.module.values.get(operands[0] as usize));
        let Some((ValueForm::Function(None), TypeShape::Function(signature))) =
            function.map(|it| (it.form, types[it.ty].shape))
        else {
            return Err(self.unsupported("a call of a function that was not inlined"));
        };
        match (types.list(signature).get(1).map(|&first| types[first].shape), operands) {
            (Some(TypeShape::Integer(32)), &[_, code, ref arguments @ ..]) => {
                match DxilOpcode::from_code(self.literal(code)?) {
                    Some((opcode, count)) if count == arguments.len() => Ok(Some((opcode, arguments))),
                    Some(_) => Err(self.error("a call has the wrong number of arguments")),
                    None => {
                        let code = self.literal(code)?;
                        Err(self.unsupported(format_args!(
                            "operation {code}, which belongs to {}",
                            DxilOpcode::family(code)
                        )))
                    }
                }
            }
            (None | Some(TypeShape::Integer(64) | TypeShape::Other), _)
                if types[call.ty].shape == TypeShape::Void =>
            {
                Ok(None)
            }
            _ => Err(self.unsupported("a call of a function that is not one of DXIL's operations")),
        }
    }

    pub(super) fn stage(&self) -> Stage {
        self.shader.description.interface.profile.stage
    }

    pub(super) fn require_stage(&self, opcode: DxilOpcode, stages: &[Stage]) -> Result<()> {
        if stages.contains(&self.stage()) {
            Ok(())
        } else {
            Err(self.error(&format!("{opcode:?} is not allowed in this stage")))
        }
    }

    fn stage_effect(&mut self, opcode: DxilOpcode, argument: u32) -> Result<Held> {
        if opcode == DxilOpcode::Discard {
            self.require_stage(opcode, &[Stage::Pixel])?;
            let condition = self.typed(argument, Scalar::Bool)?;
            return Ok(self.effect(Op::Discard, 0, &[condition]));
        }
        let number = self.literal(argument)?;
        if opcode == DxilOpcode::Barrier {
            let fences = (0..).zip(FENCES).filter(|(bit, _)| number >> bit & 1 != 0).map(|(_, fence)| fence);
            return Ok(self.effect(Op::Barrier, fences.collect::<Barrier>().bits(), &[]));
        }
        self.require_stage(opcode, &[Stage::Geometry])?;
        if opcode != DxilOpcode::CutStream {
            self.effect(Op::Emit, number & 3, &[]);
        }
        Ok(if opcode == DxilOpcode::EmitStream {
            Held::Nothing
        } else {
            self.effect(Op::Cut, number & 3, &[])
        })
    }
}
