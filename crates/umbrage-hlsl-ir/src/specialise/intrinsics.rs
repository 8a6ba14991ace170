//! Calls of intrinsics.

use umbrage_base::{Model, Stage};
use umbrage_vsir::{self as vsir, Barrier, Flags, Inst, Lane, Op, Operand};

use super::deref::Visit;
use super::functions::{self, Formula};
use super::math::Math;
use super::place::{Place, Root};
use super::{Result, Specialiser};
use crate::{ExprId, ExprKind, Intrinsic, Numeric, Scalar};
use umbrage_interface::SystemValue;

/// How many of an intrinsic's arguments come before its outputs.
pub(super) fn inputs(intrinsic: Intrinsic, arguments: usize) -> usize {
    use Intrinsic::*;
    arguments.min(match intrinsic {
        Asuint | Frexp | Modf | Sincos => 1,
        InterlockedCompareExchange | InterlockedCompareStore => 3,
        _ if intrinsic.name().starts_with("Interlocked") || intrinsic.name().starts_with("Process") => 2,
        _ => arguments,
    })
}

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
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], id: ExprId) -> Result {
        let Some(&first) = arguments.first() else { return self.intrinsic_without_arguments(intrinsic) };
        let Some(ty) = self.module.exprs[first].ty.numeric() else {
            return self.other_intrinsic(intrinsic, arguments, id);
        };
        if let Some(op) = functions::single_op(intrinsic) {
            let start = self.operands(arguments, id)?;
            self.single_op(op, ty, start)
        } else if let Some(formula) = if self.options.is_legacy() {
            functions::legacy_formula(intrinsic)
        } else {
            functions::formula(intrinsic)
        } {
            let start = self.operands(arguments, id)?;
            self.formula(intrinsic, &formula, ty, start)
        } else {
            self.other_intrinsic(intrinsic, arguments, id)
        }
    }

    fn single_op(&mut self, op: Op, ty: Numeric, start: usize) -> Result {
        if !op.signature().operands[0].0.admits(ty.scalar.lowered()) {
            return Err(self.error(3684, format!("this intrinsic cannot be used with {}", ty.scalar)));
        }
        if op.is(vsir::Traits::READS_QUAD) {
            return self.slope(op, ty, start);
        }
        if op == Op::RoundEven && self.options.is_legacy() {
            self.map(ty, start, |m, [x]| {
                let half = m.number(x, 0.5);
                let raised = m.add(x, half);
                m.op(Op::Floor, &[raised])
            });
            return Ok(());
        }
        let divides = op == Op::Rcp && self.options.profile.model < Model::V5_0;
        self.map(ty, start, |m, [x]| {
            let one = divides.then(|| m.number(x, 1.0));
            if let Some(one) = one { m.div(one, x) } else { m.op(op, &[x]) }
        });
        Ok(())
    }

    fn formula(&mut self, intrinsic: Intrinsic, formula: &Formula, ty: Numeric, start: usize) -> Result {
        use Intrinsic::*;
        let takes_doubles = matches!(
            intrinsic,
            Abs | Clamp | Dot | Fma | Isnan | Lerp | Mad | Max | Min | Sign | Step | Degrees | Radians
        );
        if ty.scalar == Scalar::Double && !takes_doubles {
            return Err(self.error(3684, format!("`{intrinsic}` cannot be used with doubles")));
        }
        if intrinsic == Pow {
            self.warn_of_negative_base(ty, start);
            // In model 1, a logarithm and a power take 20 slots.
            let components = ty.components() * if self.options.profile.model < Model::V2_0 { 9 } else { 1 };
            self.map(ty, start, |m, [base, exponent]| functions::pow(m, base, exponent, components));
            return Ok(());
        } else if intrinsic == AddUint64 {
            self.require_model(Model::V5_0, 3535, "`AddUint64`")?;
            if !ty.columns.is_multiple_of(2) {
                return Err(self.error(3535, "`AddUint64` takes uint2 or uint4"));
            }
        }
        match *formula {
            Formula::Binary(_) if intrinsic == Dot && ty.scalar == Scalar::Double => {
                return self.multiply(
                    Numeric::vector(ty.scalar, ty.columns),
                    Numeric::vector(ty.scalar, ty.columns),
                    ty,
                    start,
                );
            }
            Formula::Binary(compute) if intrinsic == Asdouble => {
                // Doubles come two at a time.
                let count = ty.components();
                for at in start..start + count {
                    let [low, high] = [at, at + count].map(|at| self.operand(vsir::Scalar::Int, at, 1));
                    let value = compute(&mut self.math(ty.scalar), low, high);
                    self.stack[at] = self.builder.lane(value, 0);
                }
                self.stack.truncate(start + count);
            }
            Formula::Unary(compute) => self.map(ty, start, |m, [a]| compute(m, a)),
            Formula::Binary(compute) => self.map(ty, start, |m, [a, b]| compute(m, a, b)),
            Formula::Ternary(compute) => self.map(ty, start, |m, [a, b, c]| compute(m, a, b, c)),
        }
        Ok(())
    }

    fn warn_of_negative_base(&mut self, ty: Numeric, start: usize) {
        let exponent = self.operand(vsir::Scalar::Float, start + ty.components(), 1);
        let base = self.operand(vsir::Scalar::Float, start, 1);
        let is_whole =
            functions::multiplied_power(&self.math(ty.scalar), exponent, ty.components()).is_some();
        let is_root =
            self.builder.as_splat(exponent).is_some_and(|bits| f32::from_bits(bits as u32).abs() == 0.5);
        if !is_whole
            && !is_root
            && !base.is_constant()
            && vsir::analysis::may_be_negative(&self.builder.function, base)
        {
            self.warn(3571, "`pow` gives NaN for a negative base; use `abs` if there can be one");
        }
    }

    fn intrinsic_without_arguments(&mut self, intrinsic: Intrinsic) -> Result {
        if let Some(barrier) = barrier(intrinsic) {
            let profile = self.options.profile;
            if profile.stage != Stage::Compute && barrier != Barrier::DEVICE_VIEWS {
                return Err(self.error(3664, format!("{profile} has no such barrier")));
            }
            self.builder.emit(Inst::new(Op::Barrier, vsir::Type::VOID).on(barrier.bits()), &[]);
        } else if intrinsic == Intrinsic::GetRenderTargetSampleCount {
            let count = self.builder.emit(Inst::new(Op::SampleCount, vsir::Type::INT), &[Operand::NONE]);
            self.push(count);
        } else if !self.options.lenient {
            self.builder.emit(Inst::new(Op::Abort, vsir::Type::VOID), &[]);
        }
        Ok(())
    }

    /// Only Direct3D's debug layer shows it.
    fn message(&mut self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Result {
        const MOST_VALUES: usize = 8;
        let (ExprKind::String(format), ..=MOST_VALUES) =
            (self.module.exprs[arguments[0]].kind, arguments.len() - 1)
        else {
            return Err(self.unsupported(format_args!(
                "`{intrinsic}` without a literal format, or with more than {MOST_VALUES} values"
            )));
        };
        let mut values = Vec::new();
        for &argument in &arguments[1..] {
            let value = self.vector(argument)?;
            let value = if value.scalar == vsir::Scalar::Double {
                self.builder.op(Op::DToF, &[value])
            } else {
                value
            };
            values.push(if value.scalar == vsir::Scalar::Bool {
                self.encode(value, vsir::Scalar::Int)
            } else {
                value
            });
        }
        if !self.options.lenient {
            let bytes: Vec<u64> = self.module.names[format].bytes().chain([0]).map(u64::from).collect();
            let rows = bytes.len() as u32;
            let text = self.builder.function.add_variable(vsir::Variable {
                table: Some(bytes),
                ..vsir::Variable::new(vsir::Type::INT, rows)
            });
            self.locals.sources.push(None);
            let message =
                Inst::new(Op::Message, vsir::Type::VOID).on(text).at((intrinsic == Intrinsic::Errorf).into());
            self.builder.emit(message, &values);
        }
        Ok(())
    }

    fn other_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], id: ExprId) -> Result {
        let name = intrinsic.name();
        if let Some(operation) = name.strip_prefix("Interlocked") {
            let place = self.target(arguments[0], &mut Visit::store())?;
            self.at(self.module.exprs[id].span);
            return self.atomic_on_place(operation, &place, &arguments[1..]);
        }
        if name.starts_with("tex") {
            return self.legacy_sample(name, arguments);
        }
        if name.starts_with("Process") {
            return self.process_factors(name, arguments);
        }
        if name.starts_with("Evaluate") {
            return self.evaluate_attribute(intrinsic, arguments, id);
        }
        match intrinsic {
            Intrinsic::NonUniformResourceIndex => {
                self.require_model(Model::V5_1, 3535, "`NonUniformResourceIndex`")?
            }
            Intrinsic::Noise if !self.options.has_noise => {
                return Err(self.error(4532, "`noise` is only for texture shaders"));
            }
            Intrinsic::Errorf | Intrinsic::Printf => return self.message(intrinsic, arguments),
            _ => {}
        }
        let (inputs, outputs) = arguments.split_at(inputs(intrinsic, arguments.len()));
        let start = self.operands(inputs, id)?;
        let type_of = |walk: &Self, expr: ExprId| walk.numeric(walk.module.exprs[expr].ty);
        let ty = type_of(self, inputs[0])?;
        match intrinsic {
            Intrinsic::Mul => return self.multiply(ty, type_of(self, inputs[1])?, type_of(self, id)?, start),
            Intrinsic::Transpose => self.transpose(ty, start),
            Intrinsic::Dst => {
                let (one, kept) = (
                    super::constant(crate::Literal::Int(1), ty.scalar),
                    [self.stack[start + 2], self.stack[start + 7]],
                );
                self.binary(crate::BinaryOp::Multiply, ty, start)?;
                self.stack[start] = Lane::Constant(one);
                self.stack[start + 2..].copy_from_slice(&kept);
            }
            Intrinsic::Determinant => self.determinant(ty, start),
            Intrinsic::All | Intrinsic::Any => {
                self.any_or_all(if intrinsic == Intrinsic::All { Op::And } else { Op::Or }, ty, start)
            }
            Intrinsic::Clip => return self.clip(ty, start),
            Intrinsic::Ddx | Intrinsic::Ddy | Intrinsic::Fwidth => self.derivative(intrinsic, ty, start),
            Intrinsic::Asuint if !outputs.is_empty() => return self.split_doubles(ty, start, outputs),
            Intrinsic::Asfloat | Intrinsic::Asint | Intrinsic::Asuint => {
                self.reinterpret(ty, type_of(self, id)?, start)
            }
            Intrinsic::Frexp | Intrinsic::Modf | Intrinsic::Sincos => {
                return self.two_results(intrinsic, ty, start, outputs);
            }
            Intrinsic::NonUniformResourceIndex => self.map(ty, start, |m, [index]| {
                m.builder.emit(Inst::new(Op::Copy, index.ty()).with(Flags::NON_UNIFORM), &[index])
            }),
            _ => return self.on_vectors(intrinsic, inputs, ty.scalar, start),
        }
        Ok(())
    }

    /// The intrinsics whose operands are vectors of several types.
    fn on_vectors(
        &mut self,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        scalar: Scalar,
        start: usize,
    ) -> Result {
        let (mut operands, mut at) = ([Operand::NONE; 3], start);
        for (operand, &input) in operands.iter_mut().zip(inputs) {
            let ty = self.numeric(self.module.exprs[input].ty)?;
            if ty.components() > ty.scalar.lowered().max_lanes() {
                return Err(self.unsupported(format_args!("`{intrinsic}` of so wide a value")));
            }
            *operand = self.operand(ty.scalar.lowered(), at, ty.components());
            at += ty.components();
        }
        let [a, b, c] = operands;
        self.stack.truncate(start);
        let result = match intrinsic {
            Intrinsic::Refract => functions::refract(&mut self.math(scalar), a, b, c),
            Intrinsic::Noise => self.builder.emit(Inst::new(Op::Noise, vsir::Type::FLOAT), &[a]),
            Intrinsic::Msad4 => functions::msad4(&mut self.math(scalar), a, b, c),
            Intrinsic::GetRenderTargetSamplePosition => self
                .builder
                .emit(Inst::new(Op::SamplePosition, vsir::Scalar::Float.vector(2)), &[Operand::NONE, a]),

            _ => return Err(self.unsupported(format_args!("`{intrinsic}`"))),
        };
        self.push(result);
        Ok(())
    }

    fn evaluate_attribute(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], id: ExprId) -> Result {
        self.require_model(Model::V5_0, 3672, "attribute evaluation")?;
        if self.options.profile.stage != Stage::Pixel {
            return Err(self.error(3672, "only a pixel shader can evaluate an attribute"));
        }
        let op = match intrinsic {
            Intrinsic::EvaluateAttributeCentroid => Op::EvalCentroid,
            Intrinsic::EvaluateAttributeAtSample => Op::EvalSample,
            _ => Op::EvalSnapped,
        };
        let location = arguments.get(1).map(|&location| self.vector(location)).transpose()?;
        let (start, mut place) = (self.stack.len(), self.place(arguments[0])?);
        self.at(self.module.exprs[id].span);
        let first = self.stack.len();
        if let (Root::Local(local), Some(_)) = (place.root, place.dynamic.present()) {
            // Every element of an indexed array is evaluated, and then one is picked.
            let whole = Place::new(place.root, self.locals.type_of(local));
            self.load(&whole)?;
            for at in first..self.stack.len() {
                self.stack[at] = self.evaluated(op, self.stack[at], location)?.unwrap_or(self.stack[at]);
            }
            place.root = Root::Local(self.temporary(whole.ty, Some(first))?);
            self.load(&place)?;
        } else {
            self.load(&place)?;
            for at in first..self.stack.len() {
                let lane = self.evaluated(op, self.stack[at], location)?;
                self.stack[at] = lane.ok_or_else(|| {
                    self.needs_constant(3674, "only an interpolated input can be evaluated")
                })?;
            }
        }
        self.keep(start, first);
        Ok(())
    }

    /// A lane of an input, interpolated at another place.
    fn evaluated(&mut self, op: Op, lane: Lane, location: Option<Operand>) -> Result<Option<Lane>> {
        let lane = self.builder.scalar(vsir::Scalar::Float, lane);
        let is_input = |inst: &&Inst| inst.op == Op::LoadInput && inst.ty.scalar == vsir::Scalar::Float;
        let Some(&input) = self.builder.function.definition(lane).filter(is_input) else { return Ok(None) };
        if self.entry()?.interface.inputs[input.target as usize].system_value == SystemValue::Position {
            return Err(self.error(4574, "the position cannot be evaluated at another place"));
        }
        let moved = self.builder.emit(Inst::new(op, input.ty).on(input.target), location.as_slice());
        Ok(Some(self.builder.lane(Operand { value: moved.value, ..lane }, 0)))
    }

    fn any_or_all(&mut self, op: Op, ty: Numeric, start: usize) {
        if op == Op::Or
            && ty.scalar.lowered() == vsir::Scalar::Float
            && ty.rows == 1
            && self.options.without_integers().is_some()
        {
            // As in FXC, since booleans are dear there.
            let (vector, math) =
                (self.operand(vsir::Scalar::Float, start, ty.components()), &mut self.math(Scalar::Float));
            let square = math.dot(vector, vector);
            let zero = math.number(square, 0.0);
            let result = math.less(zero, square);
            self.stack.truncate(start);
            return self.push(result);
        }
        self.convert(ty.scalar, Scalar::Bool, start..self.stack.len(), ty.columns.into());
        let rows = (0..usize::from(ty.rows)).map(|row| start + row * usize::from(ty.columns));
        let rows: smallvec::SmallVec<[Operand; 4]> =
            rows.map(|at| self.operand(vsir::Scalar::Bool, at, ty.columns.into())).collect();
        let math = &mut self.math(Scalar::Bool);
        let merged = rows[1..].iter().fold(rows[0], |all, &row| math.op(op, &[all, row]));
        let result = math.reduce(merged, |m, a, b| m.op(op, &[a, b]));
        self.stack.truncate(start);
        self.push(result);
    }

    fn clip(&mut self, ty: Numeric, start: usize) -> Result {
        self.map(ty, start, |m, [x]| m.is_negative(x));
        self.any_or_all(Op::Or, ty.with_scalar(Scalar::Bool), start);
        let condition = self.operand(vsir::Scalar::Bool, start, 1);
        self.stack.truncate(start);
        self.discard(condition)
    }

    /// One of model 5's derivatives.
    fn slope(&mut self, op: Op, ty: Numeric, start: usize) -> Result {
        self.map(ty, start, |m, [x]| m.slope(op, x));
        if self.stack[start..].iter().all(|lane| lane.constant().is_some()) {
            return Ok(());
        }
        self.require_model(Model::V5_0, 4532, "coarse and fine derivatives")
    }

    fn derivative(&mut self, intrinsic: Intrinsic, ty: Numeric, start: usize) {
        let is_old = self.options.profile.model < Model::V5_0;
        let [x, y] = if is_old { [Op::DerivX, Op::DerivY] } else { [Op::DerivXCoarse, Op::DerivYCoarse] };
        self.map(ty, start, |m, [value]| match intrinsic {
            Intrinsic::Ddx => m.slope(x, value),
            Intrinsic::Ddy => m.slope(y, value),
            _ => {
                let slopes = [m.slope(x, value), m.slope(y, value)].map(|slope| m.abs(slope));
                m.add(slopes[0], slopes[1])
            }
        });
    }

    fn reinterpret(&mut self, from: Numeric, to: Numeric, start: usize) {
        if from.scalar == Scalar::Bool {
            self.convert(Scalar::Bool, Scalar::Int, start..self.stack.len(), from.columns.into());
            self.reinterpret(from.with_scalar(Scalar::Int), to, start);
        } else if self.options.without_integers().is_some()
            && to.scalar.is_float()
            && self.stack[start..].iter().any(|lane| lane.constant().is_none())
        {
            // Where integers are floats, FXC leaves the register as it is.
            self.convert(from.scalar, to.scalar, start..self.stack.len(), from.columns.into());
        } else if from.scalar.lowered() != to.scalar.lowered() {
            self.map(from, start, |m, [x]| m.op(Op::Bitcast, &[x]));
        }
    }

    fn split_doubles(&mut self, ty: Numeric, start: usize, outputs: &[ExprId]) -> Result {
        for (op, &output) in [Op::DoubleLow, Op::DoubleHigh].into_iter().zip(outputs) {
            let copy = self.stack.len();
            self.stack.extend_from_within(start..);
            self.map(ty, copy, |m, [x]| m.op(op, &[x]));
            self.output(output, ty.with_scalar(Scalar::Uint).id(), copy)?;
        }
        self.stack.truncate(start);
        Ok(())
    }

    /// The last results go to the outputs, and any other is the call's value.
    fn two_results(&mut self, intrinsic: Intrinsic, ty: Numeric, start: usize, outputs: &[ExprId]) -> Result {
        type Compute = fn(&mut Math, Operand) -> Operand;
        let results: [Compute; 2] = match intrinsic {
            Intrinsic::Frexp if self.options.is_legacy() => {
                [functions::mantissa_without_bits, functions::exponent_without_bits]
            }
            Intrinsic::Frexp => [functions::mantissa, functions::exponent],
            Intrinsic::Sincos => [|m, x| m.op(Op::Sin, &[x]), |m, x| m.op(Op::Cos, &[x])],
            _ => [
                |m, x| {
                    let whole = m.op(Op::Trunc, &[x]);
                    m.sub(x, whole)
                },
                |m, x| m.op(Op::Trunc, &[x]),
            ],
        };
        if ty.scalar.lowered() != vsir::Scalar::Float {
            return Err(self.error(3684, format!("`{intrinsic}` cannot be used with {}", ty.scalar)));
        }
        let end = self.stack.len();
        for (index, compute) in results.into_iter().enumerate() {
            let copy = self.stack.len();
            self.stack.extend_from_within(start..end);
            self.map(ty, copy, |m, [x]| compute(m, x));
            if let Some(output) = (index + outputs.len()).checked_sub(2) {
                self.output(outputs[output], ty.id(), copy)?;
            }
        }
        self.keep(start, end);
        Ok(())
    }

    /// Marks the index of an array of resources if `NonUniformResourceIndex` gave it.
    pub(super) fn uniformity(&mut self, index: Operand, mut expr: ExprId) -> Operand {
        while let ExprKind::Cast(inner) = self.module.exprs[expr].kind {
            expr = inner;
        }
        let is_marked = matches!(
            self.module.exprs[expr].kind,
            ExprKind::Intrinsic(Intrinsic::NonUniformResourceIndex, _)
        );
        if is_marked && !self.is_non_uniform(index, 0) {
            return self.builder.emit(Inst::new(Op::Copy, index.ty()).with(Flags::NON_UNIFORM), &[index]);
        }
        index
    }

    /// Whether an index is computed from a marked one.
    pub(super) fn is_non_uniform(&self, index: Operand, depth: u32) -> bool {
        let Some(value) = self.builder.lane(index, 0).value() else { return false };
        let function = &self.builder.function;
        value.inst().map(|position| &function.insts[position]).is_some_and(|inst| {
            let is_arithmetic = depth < 6 && inst.op.is(vsir::Traits::LANEWISE);
            inst.flags.contains(Flags::NON_UNIFORM)
                || is_arithmetic
                    && function.operands(inst).iter().any(|&operand| self.is_non_uniform(operand, depth + 1))
        })
    }
}
