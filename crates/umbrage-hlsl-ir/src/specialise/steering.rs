//! Flow control that the host's `b` and `i` registers steer, and loops that must count to a known limit.

use umbrage_base::{Branching, Rule, codes};
use umbrage_interface::ConstantRegisters;
use umbrage_vsir::{self as vsir, Flags, Inst, Op, Operand};

use super::Specialiser;
use crate::analysis::Effects;
use crate::values::{Evaluate, Result};
use crate::{BinaryOp, Branch, ExprId, ExprKind, Steered, StmtId, TypeId};

/// The two sides of the test of a loop that counts up from 0 in steps of 1.
#[derive(Clone, Copy)]
pub(super) struct CountedTest {
    counter: ExprId,
    limit: ExprId,
    /// Whether the counter indexes a short array. FXC unrolls the loop then, so its limit is in no `i` register.
    pub is_short: bool,
}

impl Specialiser<'_> {
    /// If a value is a uniform that steers such a construct, its word and its set of registers.
    fn steering(&self, value: Operand, construct: Steered) -> Option<(u32, ConstantRegisters)> {
        let (model, function) = (self.options.constant_registers()?, &self.values.builder.function);
        let load = function
            .definition(value)
            .filter(|load| load.op == Op::LoadUniform && function.operands(load)[1].is_none())?;
        let word = 4 * load.offset + value.swizzle.get(0) as u32;
        Some((word, model.steering(&self.objects.resources.uniforms(self.module), word, construct)?))
    }

    /// Each scalar has a register in these sets, so until those are given out, the load names a word.
    fn load_register(&mut self, (word, set): (u32, ConstantRegisters)) -> Result<Operand> {
        let resource = self.objects.resources.registers(set);
        let handle = self.objects.emit_handle(&mut self.values, resource, Operand::NONE, Flags::empty())?;
        let words = self
            .values
            .builder
            .emit(Inst::new(Op::LoadUniform, vsir::Scalar::Int.vector(4)).at(word), &[handle, Operand::NONE]);
        Ok(self.values.builder.swizzle(words, [0]))
    }

    /// The value of a branch's condition from a `b` register, if it is to have one.
    pub(super) fn static_condition(
        &mut self,
        Branch { hint, condition, .. }: Branch,
        value: Operand,
        arms: impl Iterator<Item = StmtId> + Clone,
    ) -> Option<Operand> {
        (self.options.profile.branching() != Branching::None).then_some(())?;
        let function = &self.values.builder.function;
        let test = function.definition(value).filter(|test| {
            matches!(test.op, Op::INe | Op::IEq) && function.splat_bits(function.operands(test)[1]) == Some(0)
        })?;
        let is_costly = &|| {
            let mut effects = arms.clone().map(|arm| Effects::of_statement(self.module, arm));
            effects.any(|effects| effects.touches_memory || effects.has_loops)
        };
        let construct = Steered::Branch { hint, condition, is_costly };
        let (op, register) = (test.op, self.steering(function.operands(test)[0], construct)?);
        let operands = [self.load_register(register).ok()?, self.values.builder.int(0)];
        Some(self.values.builder.op(op, &operands))
    }

    /// Recognises `for (i = 0; i < limit; i++)`, where nothing else changes `i`.
    pub(super) fn count_of(
        &mut self,
        condition: ExprId,
        step: ExprId,
        effects: &Effects,
    ) -> Option<CountedTest> {
        let module = self.module;
        let (ExprKind::Binary(BinaryOp::Less, counter, limit)
        | ExprKind::Binary(BinaryOp::Greater, limit, counter)) = module.exprs[condition].kind
        else {
            return None;
        };
        let variable = module.loaded_variable(module.without_cast(counter))?;
        let is_int = matches!(module.exprs[counter].ty, TypeId::INT | TypeId::UINT);
        let is_counter = |part: ExprId| module.loaded_variable(part) == Some(variable);
        let is_literal = |part: ExprId| matches!(module.exprs[part].kind, ExprKind::Literal(_));
        let adds = match module.exprs[step].kind {
            ExprKind::Assign { value, .. } => {
                matches!(module.exprs[value].kind, ExprKind::Binary(BinaryOp::Add, a, b) if is_counter(a) && is_literal(b))
            }
            other => matches!(other, ExprKind::Update { op: BinaryOp::Add, .. }),
        };
        (is_int && adds && effects.written.iter().filter(|(written, _)| *written == variable).count() == 1)
            .then_some(())?;
        let before = self.snapshot();
        let value =
            |walk: &mut Self| walk.vector(counter).ok().and_then(|value| walk.values.builder.as_splat(value));
        let values = (value(self), self.effect(step).ok().and_then(|()| value(self)));
        self.restore(before);
        (values == (Some(0), Some(1))).then_some(CountedTest {
            counter,
            limit,
            is_short: effects.short_indices.contains(&variable),
        })
    }

    /// Whether `rep` makes the test of such a loop.
    pub(super) fn is_static(&mut self, count: CountedTest) -> bool {
        let before = self.snapshot();
        let is_static = self
            .vector(count.limit)
            .is_ok_and(|limit| limit.is_constant() || self.steering(limit, Steered::Loop).is_some());
        self.restore(before);
        is_static
    }

    /// A variable that is 0, and that the source does not name.
    pub(super) fn new_counter(&mut self) -> u32 {
        let (counter, zero) = (
            self.variables.add_unnamed(&mut self.values, vsir::Variable::new(vsir::Type::INT, 1)),
            self.values.builder.int(0),
        );
        self.set_counter(counter, zero);
        counter
    }

    fn set_counter(&mut self, counter: u32, value: Operand) {
        self.values.builder.emit(
            Inst::new(Op::StoreVariable, vsir::Type::VOID).on(counter).masked(1),
            &[Operand::NONE, value],
        );
    }

    /// Says whether a counter is below `trips`, and adds 1 to it.
    pub(super) fn count_trip(&mut self, counter: u32, trips: u32) -> Operand {
        let made = self
            .values
            .builder
            .emit(Inst::new(Op::LoadVariable, vsir::Type::INT).on(counter), &[Operand::NONE]);
        let [one, trips] = [1, trips].map(|number| self.values.builder.int(number));
        let next = self.values.builder.op(Op::IAdd, &[made, one]);
        self.set_counter(counter, next);
        self.values.builder.op(Op::ILt, &[made, trips])
    }

    /// The test of such a loop, where `rep` can make it: against an `i` register, or a constant of at most 255.
    pub(super) fn counted_condition(&mut self, count: CountedTest) -> Result<Operand> {
        let (counter, mut limit) = (self.vector(count.counter)?, self.vector(count.limit)?);
        let (target, has_registers) =
            (self.options.capabilities, self.options.language.has(Rule::ConstantRegisters));
        let has_loops = has_registers && self.options.profile.branching() != Branching::None;
        let function = &self.values.builder.function;
        let is_mapped = !has_registers
            && function
                .definition(limit)
                .is_some_and(|load| load.op == Op::LoadUniform && function.operands(load)[1].is_none());
        if let Some(trips) = self.values.builder.as_splat(limit) {
            if trips as i32 > 255 && !target.free_loops {
                return Err(self.values.needs_constant(
                    codes::TOO_MANY_ITERATIONS,
                    "a loop may make only 255 trips in this profile",
                ));
            }
        } else if has_loops && let Some(register) = self.steering(limit, Steered::Loop) {
            limit = self.load_register(register)?;
        } else if !is_mapped && target.branching == Branching::Static {
            return Err(self.values.needs_constant(
                codes::CANNOT_UNROLL,
                "a loop in this profile must count to a constant or to a uniform `int`",
            ));
        }
        let scalar = self.values.numeric(self.module.exprs[count.counter].ty)?.scalar;
        Ok(self.values.math(scalar).less(counter, limit))
    }

    /// FXC switches on a `uint`, and so refuses a float that may be negative.
    pub(super) fn check_selector(&self, selector: Operand) -> Result {
        let function = &self.values.builder.function;
        match function.definition(selector).filter(|inst| matches!(inst.op, Op::FToI | Op::FToU)) {
            Some(inst) if vsir::analysis::may_be_negative(function, function.operands(inst)[0]) => {
                Err(self.values.error(
                    codes::NO_UNSIGNED,
                    "before model 4, a switch cannot be on a float that may be negative",
                ))
            }
            _ => Ok(()),
        }
    }
}
