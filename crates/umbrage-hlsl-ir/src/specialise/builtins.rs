//! Calls of intrinsics and of objects' methods: evaluates the inputs, hands them on, and stores the outputs.

use smallvec::SmallVec;
use umbrage_base::{Model, Rule, Stage, codes};
use umbrage_interface::Partitioning;
use umbrage_vsir::{self as vsir, Barrier, Inst, Lane, Op, Operand};

use super::Specialiser;
use super::deref::DerefVisit;
use super::objects::{AtomicCall, MethodCall, UNKNOWN_OBJECT, known_object};
use super::place::{LValue, Root};
use super::profiles::{check_method, require_model, require_model_6};
use crate::values::{Evaluate, OutputTypes, Result, Stop};
use crate::{ExprId, ExprKind, Intrinsic, Method, ObjectKind, Scalar, TypeId};

type ArgumentValues = SmallVec<[Operand; 8]>;

fn barrier(intrinsic: Intrinsic) -> Option<Barrier> {
    let (shared, device) = (Barrier::SHARED_MEMORY, Barrier::DEVICE_VIEWS);
    Some(match intrinsic {
        Intrinsic::AllMemoryBarrier => shared | device,
        Intrinsic::AllMemoryBarrierWithGroupSync => shared | device | Barrier::THREADS,
        Intrinsic::DeviceMemoryBarrier => device,
        Intrinsic::DeviceMemoryBarrierWithGroupSync => device | Barrier::THREADS,
        Intrinsic::GroupMemoryBarrier => shared,
        Intrinsic::GroupMemoryBarrierWithGroupSync => shared | Barrier::THREADS,
        _ => return None,
    })
}

impl Specialiser<'_> {
    /// Evaluates an object.
    pub(super) fn object(&mut self, expr: ExprId) -> Result<Lane> {
        let span = self.values.span;
        self.expr(expr)?;
        self.values.at(span);
        Ok(self.values.stack.pop().unwrap_or(UNKNOWN_OBJECT))
    }

    /// Evaluates each input of `call` to a vector or a handle.
    pub(super) fn arguments(&mut self, inputs: &[ExprId], call: ExprId) -> Result<ArgumentValues> {
        let mut arguments = ArgumentValues::from_elem(Operand::NONE, inputs.len());
        for position in self.values.argument_order(inputs.len()) {
            let input = inputs[position];
            arguments[position] = match self.module.types.is_object(self.module.exprs[input].ty) {
                true => self.object(input).and_then(|lane| self.objects.handle_of(&mut self.values, lane))?,
                false => self.vector(input)?,
            };
        }
        self.values.at(self.module.exprs[call].span);
        Ok(arguments)
    }

    fn require_model(&self, model: Model, code: u16, what: impl std::fmt::Display) -> Result {
        require_model(&self.values, self.options, model, code, what)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], id: ExprId) -> Result {
        use Intrinsic::*;
        let (start, (inputs, outputs)) = (self.values.stack.len(), self.module.split_outputs(arguments));
        match intrinsic {
            AddUint64 => self.require_model(Model::V5_0, codes::NEEDS_LATER_MODEL, "`AddUint64`")?,
            NonUniformResourceIndex => {
                self.require_model(Model::V5_1, codes::NEEDS_LATER_MODEL, "`NonUniformResourceIndex`")?
            }
            _ if let Some(model) = intrinsic.since() => {
                require_model_6(&self.values, self.options, model, format_args!("`{intrinsic}`"))?
            }
            _ => {}
        }
        let types = match intrinsic {
            _ if intrinsic.is_of_pipelines() => return self.pipeline_intrinsic(intrinsic, arguments, id),
            InlineSpirv => return self.inline_spirv(arguments, id),
            _ if intrinsic.is_of_nodes() => return self.node_intrinsic(intrinsic, arguments, id),
            _ if intrinsic.is_pure() => self.pure_intrinsic(intrinsic, arguments, id)?,
            _ if (InterlockedAdd..=InterlockedXor).contains(&intrinsic) => {
                let early = self
                    .options
                    .language
                    .has(Rule::RightToLeft)
                    .then(|| self.arguments(&inputs[1..], id))
                    .transpose()?;
                let place = self.target(self.reference(inputs[0])?, &mut DerefVisit::store())?;
                let operands = early.map_or_else(|| self.arguments(&inputs[1..], id), Ok)?;
                self.atomic(intrinsic.name(), &operands, inputs, outputs)?.on_place(
                    &self.objects,
                    &mut self.values,
                    &place,
                )?
            }
            _ if (Process2DQuadTessFactorsAvg..=ProcessTriTessFactorsMin).contains(&intrinsic) => {
                self.process_factors(intrinsic, inputs, id)?
            }
            _ => return self.intrinsic_without_outputs(intrinsic, inputs, id),
        };
        if matches!(intrinsic, DdxCoarse | DdxFine | DdyCoarse | DdyFine) && !self.values.is_constant(start) {
            self.require_model(Model::V5_0, codes::NOT_IN_PROFILE, "coarse and fine derivatives")?;
        }
        self.store_outputs(outputs, &types)
    }

    fn intrinsic_without_outputs(&mut self, intrinsic: Intrinsic, inputs: &[ExprId], id: ExprId) -> Result {
        use Intrinsic::*;
        let (op, ty, operands) = match intrinsic {
            Clip => {
                let start = self.operands(inputs, id)?;
                let ty = self.values.numeric(self.module.exprs[inputs[0]].ty)?;
                let condition = self.values.any_negative(ty, start);
                return self.discard(condition);
            }
            _ if intrinsic.samples() => {
                let (sampler, vectors) = (self.object(inputs[0])?, self.arguments(&inputs[1..], id)?);
                return self.objects.combined_sample(&mut self.values, intrinsic, sampler, &vectors);
            }
            _ if let Some(barrier) = barrier(intrinsic) => return self.barrier(barrier),
            _ if intrinsic.is_of_waves() => {
                let start = self.operands(inputs, id)?;
                let ty = inputs.first().and_then(|&input| self.module.exprs[input].ty.numeric());
                self.values.wave(intrinsic, ty, start);
                return Ok(());
            }
            Barrier => return self.barrier_by_flags(inputs),
            ResourceHeap | SamplerHeap => return self.descriptor(intrinsic, inputs[0], id),
            MemoryAt => return self.memory_at(inputs[0], inputs[1]).map(|memory| self.values.push(memory)),
            RawBufferLoad | RawBufferStore => return self.address_access(intrinsic, inputs, id),
            EvaluateAttributeAtSample
            | EvaluateAttributeCentroid
            | EvaluateAttributeSnapped
            | GetAttributeAtVertex => {
                return self.evaluate_attribute(intrinsic, inputs, id);
            }
            Errorf | Printf => return self.message(intrinsic, inputs),
            Abort if !self.options.capabilities.debug_messages => return Ok(()),
            Abort => (Op::Abort, vsir::Type::VOID, &[][..]),
            GetRenderTargetSampleCount => (Op::SampleCount, vsir::Type::INT, &[Operand::NONE][..]),
            GetRenderTargetSamplePosition => (
                Op::SamplePosition,
                vsir::Scalar::Float.vector(2),
                &[Operand::NONE, self.arguments(inputs, id)?[0]][..],
            ),
            Noise if self.options.capabilities.noise => {
                (Op::Noise, vsir::Type::FLOAT, &[self.arguments(inputs, id)?[0]][..])
            }
            _ => {
                return Err(self
                    .values
                    .error(codes::NOT_IN_PROFILE, format!("`{intrinsic}` is only for texture shaders")));
            }
        };
        let result = self.values.builder.emit(Inst::new(op, ty), operands);
        self.values.push(result);
        Ok(())
    }

    /// Whether the code may use what a group shares. A library's function may be called from such a stage.
    pub(super) fn has_groups(&self) -> bool {
        self.options.profile.stage.has_groups() || self.options.profile.stage == Stage::Library
    }

    pub(super) fn barrier(&mut self, barrier: Barrier) -> Result {
        let profile = self.options.profile;
        if !self.has_groups() && barrier != Barrier::DEVICE_VIEWS {
            return Err(self.values.error(codes::NO_SUCH_BARRIER, format!("{profile} has no such barrier")));
        }
        self.values.builder.emit(Inst::of_barrier(barrier), &[]);
        Ok(())
    }

    /// `arguments` are the values of the last of the `inputs`.
    fn atomic<'c>(
        &self,
        name: &'c str,
        arguments: &'c [Operand],
        inputs: &[ExprId],
        outputs: &[ExprId],
    ) -> Result<AtomicCall<'c>> {
        self.require_model(Model::V5_0, codes::NO_ATOMICS, "atomics")?;
        let scalar = self.values.numeric(self.module.exprs[inputs[inputs.len() - 1]].ty)?.scalar;
        if scalar.bytes() == 8 {
            require_model_6(&self.values, self.options, Model::V6_6, "an atomic of 64 bits")?;
        }
        Ok(AtomicCall { name, arguments, scalar, gives_old_value: !outputs.is_empty() })
    }

    fn process_factors(
        &mut self,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        id: ExprId,
    ) -> Result<OutputTypes> {
        if self.options.profile.stage != Stage::Hull {
            let code = if intrinsic == Intrinsic::ProcessIsolineTessFactors {
                codes::NEEDS_LATER_MODEL
            } else {
                codes::NOT_IN_PROFILE
            };
            return Err(self.values.error(code, format!("only a hull shader can call `{intrinsic}`")));
        }
        let partitioning = self.entry.interface.state.partitioning.unwrap_or(Partitioning::Integer);
        let factors = self.arguments(inputs, id)?;
        Ok(self.values.process_factors(intrinsic, partitioning, [factors[0], factors[1]]))
    }

    /// Only a debug layer shows it.
    fn message(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Result {
        const MOST_VALUES: usize = 8;
        let is_for_vulkan = self.options.language.has(Rule::DebugPrintf) && intrinsic == Intrinsic::Printf;
        let (ExprKind::String(format), true) =
            (self.module.exprs[arguments[0]].kind, is_for_vulkan || arguments.len() - 1 <= MOST_VALUES)
        else {
            return Err(self.values.unsupported(format_args!(
                "`{intrinsic}` without a literal format, or with more than {MOST_VALUES} values"
            )));
        };
        let mut shown = Vec::new();
        for &argument in &arguments[1..] {
            let value = self.vector(argument)?;
            let value = match value.scalar {
                vsir::Scalar::Double => self.values.builder.op(Op::DToF, &[value]),
                vsir::Scalar::Half => self.values.builder.op(Op::HToF, &[value]),
                _ => value,
            };
            shown.push(if value.scalar == vsir::Scalar::Bool {
                self.values.encode(value, vsir::Scalar::Int)
            } else {
                value
            });
        }
        if is_for_vulkan || self.options.capabilities.debug_messages {
            let bytes: Vec<u64> = self.module.names[format].bytes().chain([0]).map(u64::from).collect();
            let rows = bytes.len() as u32;
            let text = self.variables.add_unnamed(
                &mut self.values,
                vsir::Variable { table: Some(bytes), ..vsir::Variable::new(vsir::Type::INT, rows) },
            );
            let message = Inst::new(Op::Message, vsir::Type::VOID)
                .on(text)
                .with_if(vsir::Flags::ERROR, intrinsic == Intrinsic::Errorf);
            self.values.builder.emit(message, &shown);
        }
        Ok(())
    }

    fn evaluate_attribute(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], id: ExprId) -> Result {
        self.require_model(Model::V5_0, codes::NO_ATTRIBUTE_EVALUATION, "attribute evaluation")?;
        if self.options.profile.stage != Stage::Pixel {
            return Err(self
                .values
                .error(codes::NO_ATTRIBUTE_EVALUATION, "only a pixel shader can evaluate an attribute"));
        }
        let op = match intrinsic {
            Intrinsic::EvaluateAttributeCentroid => Op::EvalCentroid,
            Intrinsic::EvaluateAttributeAtSample => Op::EvalSample,
            Intrinsic::GetAttributeAtVertex => Op::LoadVertexInput,
            _ => Op::EvalSnapped,
        };
        let location = arguments.get(1).map(|&location| self.vector(location)).transpose()?;
        let (start, mut place) = (self.values.stack.len(), self.place(self.module.source(arguments[0]))?);
        self.values.at(self.module.exprs[id].span);
        let first = self.values.stack.len();
        if let (Root::Local(local), Some(_)) = (place.root, place.dynamic.present()) {
            // Every element of an indexed array is evaluated, and then one is picked.
            let whole = LValue::new(place.root, self.variables.type_of(local));
            self.load(&whole)?;
            for at in first..self.values.stack.len() {
                let lane = self.values.stack[at];
                self.values.stack[at] =
                    self.ports.evaluated(&mut self.values, op, lane, location)?.unwrap_or(lane);
            }
            place.root = Root::Local(self.variables.temporary(&mut self.values, whole.ty, Some(first))?);
            self.load(&place)?;
        } else {
            self.load(&place)?;
            for at in first..self.values.stack.len() {
                let lane = self.values.stack[at];
                let lane = self.ports.evaluated(&mut self.values, op, lane, location)?;
                self.values.stack[at] = lane.ok_or_else(|| {
                    let message = match op {
                        Op::LoadVertexInput => "only a `nointerpolation` input can be read at a vertex",
                        _ => "only an interpolated input can be evaluated",
                    };
                    self.values.needs_constant(codes::NOT_INTERPOLATED, message)
                })?;
            }
        }
        self.values.keep(start, first);
        Ok(())
    }

    pub(super) fn method(&mut self, method: Method, operands: &[ExprId], id: ExprId) -> Result {
        let (module, result) = (self.module, self.module.exprs[id].ty);
        let object = module.types.object(module.exprs[operands[0]].ty).ok_or(Stop::GaveUp)?;
        let (inputs, outputs) = module.split_outputs(operands);
        if let ObjectKind::Stream(_) = object.kind {
            return self.stream_method(inputs);
        }
        let output_types: SmallVec<[TypeId; 4]> =
            outputs.iter().map(|&output| module.exprs[output].ty).collect();
        check_method(&self.values, self.options, method, object, inputs.len(), &output_types)?;
        let lane = self.object(operands[0])?;
        if let (Lane::ZERO, Some(numeric), []) = (lane, result.numeric(), outputs) {
            let value = self.values.refused(
                numeric.scalar.lowered().vector(1),
                codes::UNINITIALISED,
                "this object was never set",
            );
            (0..numeric.components()).for_each(|_| self.values.push(value));
            return Ok(());
        }
        let handle = self.objects.handle_of(&mut self.values, lane)?;
        if matches!((object.kind, method), (ObjectKind::Raw(_), Method::Load | Method::Store)) {
            let types =
                self.move_bytes(handle, Some(inputs[1]), inputs.get(2).copied(), id, outputs.len())?;
            return self.store_outputs(outputs, &types);
        }
        let arguments = &match method {
            Method::Append => self.operands(&inputs[1..], id).map(|_| ArgumentValues::new())?,
            _ => self.arguments(&inputs[1..], id)?,
        };
        let types = if method >= Method::InterlockedAdd {
            let atomic = self.atomic(method.name(), &arguments[1..], inputs, outputs)?;
            let held = if atomic.scalar.bytes() == 8 { atomic.scalar } else { Scalar::Uint };
            atomic.emit(&mut self.values, [handle, Operand::NONE, arguments[0]], held)?
        } else {
            let is_unrolled = self.unrolling.unrolls_all && self.variables.rolled_loops == 0;
            let call = MethodCall { method, arguments, result, outputs: outputs.len(), is_unrolled };
            self.objects.method(&mut self.values, object, handle, &call)?
        };
        self.store_outputs(outputs, &types)
    }

    fn stream_method(&mut self, operands: &[ExprId]) -> Result {
        let lane = self.object(operands[0])?;
        let variable = known_object(&self.values, lane)?.variable;
        let streams = &self.entry.streams;
        let Some(index) = streams.iter().position(|stream| stream.variable == variable) else {
            return Err(self
                .values
                .error(codes::OBJECT_NOT_CONSTANT, "this stream is no parameter of the entry point"));
        };
        let (span, start) = (self.values.span, self.values.stack.len());
        if let Some(&vertex) = operands.get(1) {
            let copy_out = streams[index].copy_out.clone().map_err(Stop::Error)?;
            self.expr(vertex)?;
            self.variables.declare(&mut self.values, streams[index].vertex, Some(start))?;
            self.statement(copy_out)?;
            self.values.at(span);
        }
        let op = if operands.len() > 1 { Op::Emit } else { Op::Cut };
        self.values.builder.emit(Inst::new(op, vsir::Type::VOID).on(index as u32), &[]);
        Ok(())
    }
}
