//! Gives a program Direct3D 9's arithmetic, in which integers are floats. They remain only as an index, and where the
//! host gives them: in the `i` and `b` registers, and as the face.

use std::f32::consts::{PI, TAU};

use umbrage_base::{Branching, Diagnostic, Model, Profile, Span, Stage, codes};
use umbrage_interface::{ComponentType, ConstantRegisters, Interface, SystemValue};

use umbrage_vsir::analysis::may_be_negative;
use umbrage_vsir::rewrite::{self, Operands, Rewrite, Rewriter};
use umbrage_vsir::{Constant, Flags, Function, Inst, Modifier, Op, Operand, Program, Scalar, Traits};

/// Turns integers into floats.
///
/// For the byte code of a `target`, it also spells out what that has no instruction for, so that the optimiser sees the
/// parts, and flags the branches that must be flattened. It may then leave dead code, which the optimiser and that
/// back end skip.
pub fn on_floats(program: &mut Program, target: Option<Profile>) -> Result<(), Diagnostic> {
    let Program { interface, functions, .. } = program;
    for function in functions {
        target.inspect(|profile| flag_branches_to_flatten(function, interface, profile.branching()));
        let has = |ops| function.first_of(ops).is_some();
        let is_int = |inst: &Inst| {
            inst.op == Op::RoundEven
                || inst.ty.scalar == Scalar::Int
                || function.operands(inst).last().is_some_and(|last| last.scalar == Scalar::Int)
        };
        let changes = squares_differences(interface.profile) && has(umbrage_vsir::ops![FEq, FNe])
            || target.is_some() && has(umbrage_vsir::ops![FDiv, Sqrt, Floor, Ceil, Trunc, Sin, Cos])
            || function.insts().iter().any(is_int);
        if !changes {
            continue;
        }
        for variable in function.variables.iter_mut().filter(|variable| variable.row.scalar == Scalar::Int) {
            variable.row.scalar = Scalar::Float;
            variable.table.iter_mut().flatten().for_each(|bits| *bits = float_bits(*bits));
        }
        let mut pass = OnFloats { rewriter: Rewriter::new(function), interface, target, fault: None };
        *function = rewrite::run(&mut pass);
        pass.fault.map_or(Ok(()), Err)?;
        if target.is_none() {
            umbrage_vsir::passes::remove_dead(function);
        }
    }
    let elements = interface.inputs.iter_mut().chain(&mut interface.outputs);
    elements
        .filter(|element| element.system_value != SystemValue::IsFrontFace)
        .for_each(|element| element.ty = ComponentType::Float);
    Ok(())
}

/// Whether floats are equal if the square of their difference is 0, as in FXC's code.
fn squares_differences(profile: Profile) -> bool {
    profile.stage == Stage::Pixel && profile.model < Model::V3_0
}

fn float_bits(int: u64) -> u64 {
    (int as i32 as f32).to_bits().into()
}

/// Whether a load is from the `i` or the `b` registers.
fn steers(function: &Function, interface: &Interface, load: &Inst) -> bool {
    let handle = function.operands(load).first().and_then(|&handle| function.definition(handle));
    let registers = |handle: &Inst| interface.resources[handle.target as usize].constant_registers;
    load.op == Op::LoadUniform
        && handle.and_then(registers).is_some_and(|set| set != ConstantRegisters::Float)
}

/// A branch on a computed value cannot stay in a profile without such branches, nor round a gradient.
fn flag_branches_to_flatten(function: &mut Function, interface: &Interface, branching: Branching) {
    if !function.may_have(umbrage_vsir::ops![If]) {
        return;
    }
    let mut next_gradient = usize::MAX;
    for position in (0..function.insts().len()).rev() {
        let inst = function.insts()[position];
        if inst.op.is(Traits::READS_QUAD) {
            next_gradient = position;
        } else if inst.op == Op::If
            && (branching < Branching::Dynamic || next_gradient < inst.target as usize)
        {
            let source = |inst: &Inst| function.definition(*function.operands(inst).first()?).copied();
            let is_static = std::iter::successors(source(&inst), source)
                .take(3)
                .any(|inst| steers(function, interface, &inst));
            if !is_static {
                function.set_flags(position, Flags::FLATTEN);
            }
        }
    }
}

struct OnFloats<'a> {
    rewriter: Rewriter,
    interface: &'a Interface,
    target: Option<Profile>,
    fault: Option<Diagnostic>,
}

impl Rewrite for OnFloats<'_> {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        let (old, inst) = (&self.rewriter.old, &self.rewriter.old.insts()[position]);
        let is_int = |operand: &Operand| operand.scalar == Scalar::Int;
        let has_ints = inst.ty.scalar == Scalar::Int || old.operands(inst).iter().any(is_int);
        let is_whole = inst.op.is(Traits::LANEWISE) & !matches!(inst.op, Op::FAdd | Op::FMul);
        if !(has_ints | is_whole) | matches!(inst.op, Op::Resource | Op::View) {
            return self.rewriter.copy(position);
        }
        let mut inst = *inst;
        if inst.op == Op::SamplePosition
            || inst.op != Op::LoadUniform
                && old.operands(&inst).first().is_some_and(|first| first.scalar == Scalar::Handle)
        {
            let value = self.refuse(&inst, " with integers");
            return self.rewriter.replace_with_other(position, value);
        }
        let is_face = inst.op == Op::LoadInput
            && self.interface.inputs[inst.target as usize].system_value == SystemValue::IsFrontFace;
        if is_face || steers(old, self.interface, &inst) {
            let operands = self.rewriter.operands(position);
            let words = self.rewriter.builder.emit(inst, &operands);
            let value = self.rewriter.builder.op(Op::IToF, &[words]);
            return self.rewriter.replace_with_other(position, value);
        }
        let mut operands = self.arguments(position, 0);
        let at = match inst.op {
            Op::LoadUniform => 1,
            Op::LoadVariable | Op::StoreVariable => 0,
            _ => usize::MAX,
        };
        if operands.get(at).is_some_and(|index| !index.is_none()) {
            let index = self.index(self.rewriter.old.operands(&inst)[at], &mut inst);
            // The address register rounds to the nearest.
            let index = if self.target.is_none() && self.interface.profile.model >= Model::V2_0 {
                self.op(Op::RoundEven, &[index])
            } else {
                index
            };
            operands[at] = self.rewriter.builder.op(Op::FToI, &[index]);
        }
        let value = self.lower(&inst, &operands).or_else(|| {
            has_ints.then(|| {
                let ty = if inst.ty.scalar == Scalar::Int {
                    Scalar::Float.vector(inst.ty.lanes.into())
                } else {
                    inst.ty
                };
                if inst.op == Op::Compose {
                    let lanes = [0, 1, 2, 3]
                        .map(|at| self.rewriter.builder.lane(operands[at.min(operands.len() - 1)], 0));
                    return self.rewriter.builder.gather(Scalar::Float, &lanes[..operands.len()]);
                }
                self.rewriter.builder.emit(inst.as_op(float_op(inst.op)).of_type(ty), &operands)
            })
        });
        match value {
            Some(value) => self.rewriter.replace_with_other(position, value),
            None => self.rewriter.copy(position),
        }
    }

    fn arguments(&mut self, source: usize, _: usize) -> Operands {
        let mut operands =
            Operands::from_slice(self.rewriter.old.operands(&self.rewriter.old.insts()[source]));
        operands.iter_mut().for_each(|operand| *operand = self.operand(*operand));
        operands
    }

    fn bind(&mut self, marker: usize, values: &[Operand]) {
        (marker + 1..).zip(values).for_each(|(param, &value)| self.rewriter.replace_with_other(param, value));
    }
}

fn float_op(op: Op) -> Op {
    match op {
        Op::IAdd => Op::FAdd,
        // The front end takes an exclusive or only for its sign.
        Op::IMul | Op::Xor => Op::FMul,
        Op::IMad => Op::FMad,
        Op::IMin | Op::UMin => Op::FMin,
        Op::IMax | Op::UMax => Op::FMax,
        Op::IEq => Op::FEq,
        Op::INe => Op::FNe,
        Op::ILt | Op::ULt => Op::FLt,
        Op::IGe | Op::UGe => Op::FGe,
        other => other,
    }
}

impl OnFloats<'_> {
    fn operand(&mut self, old: Operand) -> Operand {
        let (new, function) = (self.rewriter.operand(old), &mut self.rewriter.builder.function);
        match function.constant(new).filter(|_| new.scalar == Scalar::Int) {
            Some(&Constant { bits, .. }) => function
                .intern(Constant { ty: Scalar::Float.vector(new.width()), bits: bits.map(float_bits) }),
            None => new,
        }
    }

    /// An old index as a float. A constant term moves to the load, and as in FXC a float that is made
    /// unsigned is just rounded down.
    fn index(&mut self, mut index: Operand, load: &mut Inst) -> Operand {
        let old = &self.rewriter.old;
        let with_constant = |operand: Operand, op: Op| {
            let parts =
                old.operands(old.definition(operand).filter(|inst| inst.op == op && inst.ty.lanes == 1)?);
            Some((parts[0], old.definition(parts[0]).and(self.rewriter.builder.as_splat(parts[1]))?))
        };
        // A level 9 profile finds an array by its load's row.
        let may_offset = load.op == Op::LoadUniform && self.interface.profile.model < Model::Level9_0;
        let is_offset = |&(_, term): &(Operand, u64)| term < 1 << 12 && may_offset;
        let term = with_constant(index, Op::IAdd).filter(is_offset);
        let (whole, factor) = with_constant(index, Op::IMul).unwrap_or((index, 1));
        if let Some((rest, term)) = term {
            (index, load.offset) = (rest, load.offset + term as u32);
        }
        let Some(conversion) = old.definition(whole).filter(|inst| inst.op == Op::FToU) else {
            return self.operand(index);
        };
        let mut exact = old.operands(conversion)[0];
        let whole_term = |(rest, bits): (Operand, u64)| {
            let term = f32::from_bits(bits as u32);
            (term >= 0.0 && term.fract() == 0.0).then_some((rest, term as u64))
        };
        let is_plain = exact.lanes == 1 && exact.modifier == Modifier::None && factor == 1;
        if let Some((rest, term)) = with_constant(exact, Op::FAdd)
            .filter(|_| is_plain && may_offset)
            .and_then(whole_term)
            .filter(|it| it.1 < 1 << 12)
        {
            (exact, load.offset) = (rest, load.offset + term as u32);
        }
        let exact = self.operand(exact);
        // In model 1, the move to the address register rounds down.
        let is_rounded = factor == 1 && self.target.is_some_and(|profile| profile.model < Model::V2_0);
        let floors = if is_rounded { exact } else { self.floor(exact) };
        let floor = self.rewriter.builder.swizzle(floors, [whole.swizzle.get(0)]);
        self.with(Op::FMul, floor, factor as i32 as f32)
    }

    /// What takes other than one instruction on floats.
    fn lower(&mut self, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
        let (a, b) = (*operands.first()?, operands[operands.len().min(2) - 1]);
        let spells_out = self.target.is_some();
        Some(match inst.op {
            Op::IToF | Op::UToF => a,
            Op::FToI if inst.flags.contains(Flags::KEEPS_FRACTION) => a,
            Op::INeg => self.negate(a),
            Op::ISub => self.subtract(a, b),
            Op::FToI | Op::FToU => self.truncate(a),
            Op::Mask => {
                let values = [a, self.number(a, -1.0), self.number(a, 0.0)];
                self.op(Op::Select, &values)
            }
            Op::UDiv => self.quotient(a, b),
            Op::URem => self.remainder(a, b),
            // The builder makes these of a division by a power of two.
            Op::UShr if let Some(divisor) = self.mapped(b, f32::exp2) => self.quotient(a, divisor),
            Op::And if a.scalar == Scalar::Float && self.is_low_bits(b) => {
                let divisor = self.with(Op::FAdd, b, 1.0);
                self.remainder(a, divisor)
            }
            Op::FEq | Op::FNe if squares_differences(self.interface.profile) && a.scalar == Scalar::Float => {
                let difference = self.subtract(a, b);
                let (square, zero) = (self.op(Op::FMul, &[difference, difference]), self.number(a, 0.0));
                self.op(if inst.op == Op::FEq { Op::FGe } else { Op::FLt }, &[zero, square])
            }
            Op::RoundEven => {
                let raised = self.with(Op::FAdd, a, 0.5);
                self.floor(raised)
            }
            Op::Floor if spells_out => self.floor(a),
            Op::Ceil if spells_out => self.ceil(a),
            Op::Trunc if spells_out => self.truncate(a),
            Op::FDiv if spells_out && a.scalar == Scalar::Float => self.divide(a, b),
            Op::Sqrt if spells_out => {
                let inverse = self.op(Op::Rsq, &[a]);
                self.op(Op::Rcp, &[inverse])
            }
            Op::Sin | Op::Cos if spells_out => self.wave(inst.op, a),
            Op::And | Op::Or | Op::Xor | Op::Not if a.scalar == Scalar::Bool => return None,
            op if float_op(op) == op
                && op.is(Traits::LANEWISE)
                && op
                    .signature()
                    .operands
                    .iter()
                    .any(|(class, _)| class.admits(Scalar::Int) && !class.admits(Scalar::Float))
                || matches!(op, Op::Bitcast | Op::FToHalf) =>
            {
                self.refuse(inst, "")
            }
            _ => return None,
        })
    }

    /// Notes the fault, and gives a value to go on with.
    fn refuse(&mut self, inst: &Inst, how: &str) -> Operand {
        let message = format!("in this profile integers are floats, so there is no `{}`{how}", inst.op);
        self.fault.get_or_insert(Diagnostic::error(codes::NOT_IN_PROFILE, Span::at(inst.origin), message));
        let scalar = if inst.ty.scalar == Scalar::Bool { Scalar::Bool } else { Scalar::Float };
        self.rewriter.builder.splat(scalar.vector(inst.ty.lanes.max(1).into()), 0)
    }

    fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.rewriter.builder.op(op, operands)
    }

    fn number(&mut self, like: Operand, value: f32) -> Operand {
        self.rewriter.builder.splat(Scalar::Float.vector(like.width()), value.to_bits().into())
    }

    fn with(&mut self, op: Op, a: Operand, value: f32) -> Operand {
        let constant = self.number(a, value);
        self.op(op, &[a, constant])
    }

    fn mapped(&mut self, constant: Operand, map: fn(f32) -> f32) -> Option<Operand> {
        let bits = self
            .rewriter
            .builder
            .function
            .constant(constant)?
            .bits
            .map(|bits| map(f32::from_bits(bits as u32)).to_bits().into());
        Some(self.rewriter.builder.constant(Scalar::Float, &bits[..constant.width()]))
    }

    fn is_low_bits(&self, mask: Operand) -> bool {
        let is_low = |&bits: &u64| {
            (0.0..16_777_216.0).contains(&f32::from_bits(bits as u32))
                && (f32::from_bits(bits as u32) as u32 + 1).is_power_of_two()
        };
        self.rewriter.builder.function.constant(mask).is_some_and(|mask| mask.bits.iter().all(is_low))
    }

    fn negate(&mut self, a: Operand) -> Operand {
        self.rewriter.builder.modify(a, Modifier::Negate)
    }

    fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        let negated = self.negate(b);
        self.op(Op::FAdd, &[a, negated])
    }

    fn divide(&mut self, a: Operand, b: Operand) -> Operand {
        // One reciprocal serves all the lanes of a scalar.
        let lanes = if b.lanes_read().count_ones() == 1 && !b.is_constant() { 1 } else { b.width() };
        let divisor = self.rewriter.builder.swizzle(b, 0..lanes);
        let inverse = self.op(Op::Rcp, &[divisor]);
        let inverse = self.rewriter.builder.swizzle(inverse, (0..b.width()).map(|lane| lane % lanes));
        self.op(Op::FMul, &[a, inverse])
    }

    /// Of numbers that are not negative. The half keeps a reciprocal's error from crossing a whole number.
    fn quotient(&mut self, a: Operand, b: Operand) -> Operand {
        let raised = self.with(Op::FAdd, a, 0.5);
        let ratio = self.divide(raised, b);
        self.floor(ratio)
    }

    fn remainder(&mut self, a: Operand, b: Operand) -> Operand {
        let quotient = self.quotient(a, b);
        let whole = self.op(Op::FMul, &[quotient, b]);
        self.subtract(a, whole)
    }

    fn floor(&mut self, a: Operand) -> Operand {
        if self.target.is_none() {
            return self.op(Op::Floor, &[a]);
        }
        let fraction = self.op(Op::Fract, &[a]);
        self.subtract(a, fraction)
    }

    fn ceil(&mut self, a: Operand) -> Operand {
        let negated = self.negate(a);
        let rest = self.op(Op::Fract, &[negated]);
        self.op(Op::FAdd, &[a, rest])
    }

    fn truncate(&mut self, a: Operand) -> Operand {
        if self.target.is_none() {
            return self.op(Op::Trunc, &[a]);
        }
        if !may_be_negative(&self.rewriter.builder.function, a) {
            return self.floor(a);
        }
        let magnitude = self.rewriter.builder.modify(a, Modifier::Absolute);
        if self.target.is_some_and(|profile| profile.stage == Stage::Pixel) {
            let fraction = self.op(Op::Fract, &[magnitude]);
            let choices = [self.with(Op::FGe, a, 0.0), fraction, self.negate(fraction)];
            let rest = self.op(Op::Select, &choices);
            return self.subtract(a, rest);
        }
        let most = self.floor(magnitude);
        let bounds = [self.op(Op::FMin, &[a, most]), self.negate(most)];
        self.op(Op::FMax, &bounds)
    }

    /// The instruction takes -π to π and one lane. Model 1 has none, and for more lanes a series is shorter.
    fn wave(&mut self, op: Op, angle: Operand) -> Operand {
        /// The cosine in powers of the square, highest first: within 4e-6 from -π to π, and exact at 0.
        const SERIES: [f32; 6] =
            [-2.219_412_9e-7, 2.425_319_3e-5, -1.386_274_7e-3, 4.166_103e-2, -0.499_995_6, 1.0];
        let has_series = angle.width() > 1 || self.target.is_some_and(|profile| profile.model < Model::V2_0);
        let turns = self.with(Op::FMul, angle, 1.0 / TAU);
        let turns = self.with(Op::FAdd, turns, if has_series && op == Op::Sin { 0.25 } else { 0.5 });
        let turns = self.op(Op::Fract, &[turns]);
        let angle = self.with(Op::FMul, turns, TAU);
        let angle = self.with(Op::FAdd, angle, -PI);
        if !has_series {
            return self.op(op, &[angle]);
        }
        let (square, first) = (self.op(Op::FMul, &[angle, angle]), self.number(angle, SERIES[0]));
        SERIES[1..].iter().fold(first, |sum, &coefficient| {
            let product = self.op(Op::FMul, &[sum, square]);
            self.with(Op::FAdd, product, coefficient)
        })
    }
}
