//! What Direct3D 9's profiles do differently: the uniforms that steer flow control, and what must be unrolled or
//! selected since there is no instruction for it.

use std::ops::Range;

use umbrage_base::{Branching, Stage};
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::copies::on_stack;
use super::place::{Place, Root};
use super::scan::Scan;
use super::{Result, Specialiser};

use crate::resources::Set;
use crate::{BinaryOp, ExprId, ExprKind, Hint, Scalar, StmtId, TypeId, VariableId};

/// The two sides of the test of a loop that counts up from 0 in steps of 1.
#[derive(Clone, Copy)]
pub(super) struct Count {
    counter: ExprId,
    limit: ExprId,
    /// Whether the counter indexes a short array. FXC unrolls the loop then, so its limit is in no `i` register.
    pub is_short: bool,
}

impl Specialiser<'_> {
    /// If a value is the host's own, and one of these types, its variable and its word.
    fn plain_uniform(&mut self, value: Operand, scalars: &[Scalar]) -> Option<(VariableId, u32)> {
        let function = &self.builder.function;
        let load = function
            .definition(value)
            .filter(|load| load.op == Op::LoadUniform && function.operands(load)[1].is_none())?;
        let (module, word) = (self.module, 4 * load.offset + value.swizzle.get(0) as u32);
        let (variable, _, scalar) = self.resources().ok()?.scalar_at(module, word);
        scalars.contains(&scalar?).then_some((variable, word))
    }

    /// Each scalar has a register in these sets, so until those are given out, the load names a word.
    fn load_register(&mut self, word: u32, set: Set) -> Result<Operand> {
        let resource = self.resources()?.registers(set);
        let handle = self.emit_handle(resource, Operand::NONE, Flags::empty())?;
        let words = self
            .builder
            .emit(Inst::new(Op::LoadUniform, vsir::Scalar::Int.vector(4)).at(word), &[handle, Operand::NONE]);
        Ok(self.builder.swizzle(words, [0]))
    }

    /// FXC makes that comparison in a `c` register.
    pub(super) fn compares_with_true(&self, condition: ExprId) -> bool {
        let ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, a, b) = self.module.exprs[condition].kind
        else {
            return false;
        };
        [a, b].into_iter().any(|side| {
  let side = if let ExprKind::Cast(inner) = self.module.exprs[side].kind { inner } else { side };
  matches!(self.module.exprs[side].kind, ExprKind::Literal(literal) if super::constant(literal, Scalar::Bool) != 0)
 })
    }

    /// The same condition from a `b` register. As in FXC, that is for a branch that says so, or has more than arithmetic.
    pub(super) fn static_condition(
        &mut self,
        hint: Hint,
        condition: Operand,
        mut arms: impl Iterator<Item = StmtId>,
    ) -> Option<Operand> {
        let function = &self.builder.function;
        let test = function.definition(condition).filter(|test| {
            matches!(test.op, Op::INe | Op::IEq) && function.splat_bits(function.operands(test)[1]) == Some(0)
        })?;
        let (op, (variable, word)) =
            (test.op, self.plain_uniform(function.operands(test)[0], &[Scalar::Bool])?);
        let registers = &self.module.registers[self.module.variables[variable].registers];
        let is_costly = |arm| {
            let scan = Scan::of_statement(self.module, arm);
            scan.touches_memory || scan.has_loops
        };
        let is_wanted = hint == Hint::Branch
            || registers.iter().any(|register| register.letter == b'b')
            || arms.any(is_costly);
        (is_wanted && hint != Hint::Flatten && self.options.profile.branching() != Branching::None)
            .then_some(())?;
        let operands = [self.load_register(word, Set::Boolean).ok()?, self.builder.int(0)];
        Some(self.builder.op(op, &operands))
    }

    /// Recognises `for (i = 0; i < limit; i++)`, where nothing else changes `i`.
    pub(super) fn count_of(&mut self, condition: ExprId, step: ExprId, scan: &Scan) -> Option<Count> {
        let module = self.module;
        let (ExprKind::Binary(BinaryOp::Less, counter, limit)
        | ExprKind::Binary(BinaryOp::Greater, limit, counter)) = module.exprs[condition].kind
        else {
            return None;
        };
        let inner = if let ExprKind::Cast(inner) = module.exprs[counter].kind { inner } else { counter };
        let ExprKind::Variable(variable) = module.exprs[inner].kind else { return None };
        let is_int = matches!(module.exprs[counter].ty, TypeId::INT | TypeId::UINT);
        let is_counter =
            |part: ExprId| matches!(module.exprs[part].kind, ExprKind::Variable(own) if own == variable);
        let is_literal = |part: ExprId| matches!(module.exprs[part].kind, ExprKind::Literal(_));
        let adds = match module.exprs[step].kind {
            ExprKind::Assign { value, .. } => {
                matches!(module.exprs[value].kind, ExprKind::Binary(BinaryOp::Add, a, b) if is_counter(a) && is_literal(b))
            }
            other => matches!(other, ExprKind::Update { op: BinaryOp::Add, .. }),
        };
        (is_int && adds && scan.written.iter().filter(|(written, _)| *written == variable).count() == 1)
            .then_some(())?;
        let before = self.snapshot();
        let value =
            |walk: &mut Self| walk.vector(counter).ok().and_then(|value| walk.builder.as_splat(value));
        let values = (value(self), self.effect(step).ok().and_then(|()| value(self)));
        self.restore(before);
        (values == (Some(0), Some(1))).then_some(Count {
            counter,
            limit,
            is_short: scan.short_indices.contains(&variable),
        })
    }

    /// Whether `rep` makes the test of such a loop.
    pub(super) fn is_static(&mut self, count: Count) -> bool {
        let before = self.snapshot();
        let is_static = self.vector(count.limit).is_ok_and(|limit| {
            limit.is_constant() || self.plain_uniform(limit, &[Scalar::Int, Scalar::Uint]).is_some()
        });
        self.restore(before);
        is_static
    }

    /// A variable that is 0, and that the source does not name.
    pub(super) fn new_counter(&mut self) -> u32 {
        self.locals.sources.push(None);
        let (counter, zero) = (
            self.builder.function.add_variable(vsir::Variable::new(vsir::Type::INT, 1)),
            self.builder.int(0),
        );
        self.set_counter(counter, zero);
        counter
    }

    fn set_counter(&mut self, counter: u32, value: Operand) {
        self.builder.emit(
            Inst::new(Op::StoreVariable, vsir::Type::VOID).on(counter).masked(1),
            &[Operand::NONE, value],
        );
    }

    /// Says whether a counter is below `trips`, and adds 1 to it.
    pub(super) fn count_trip(&mut self, counter: u32, trips: u32) -> Operand {
        let made =
            self.builder.emit(Inst::new(Op::LoadVariable, vsir::Type::INT).on(counter), &[Operand::NONE]);
        let [one, trips] = [1, trips].map(|number| self.builder.int(number));
        let next = self.builder.op(Op::IAdd, &[made, one]);
        self.set_counter(counter, next);
        self.builder.op(Op::ILt, &[made, trips])
    }

    /// The test of such a loop, where `rep` can make it: against an `i` register, or a constant of at most 255.
    pub(super) fn counted_condition(&mut self, count: Count) -> Result<Operand> {
        let (counter, mut limit) = (self.vector(count.counter)?, self.vector(count.limit)?);
        let (target, is_legacy) = (self.options.direct3d_9, self.options.is_legacy());
        let has_loops = is_legacy && self.options.profile.branching() != Branching::None;
        let function = &self.builder.function;
        let is_mapped = !is_legacy
            && function
                .definition(limit)
                .is_some_and(|load| load.op == Op::LoadUniform && function.operands(load)[1].is_none());
        if let Some(trips) = self.builder.as_splat(limit) {
            if trips as i32 > 255 && target.is_some() {
                return Err(self.needs_constant(3569, "a loop may make only 255 trips in this profile"));
            }
        } else if has_loops && let Some((_, word)) = self.plain_uniform(limit, &[Scalar::Int, Scalar::Uint]) {
            limit = self.load_register(word, Set::Integer)?;
        } else if !is_mapped
            && let Some(profile) = target.filter(|profile| profile.branching() == Branching::Static)
        {
            return Err(self.needs_constant(
                3511,
                format!("a loop in {profile} must count to a constant or to a uniform `int`"),
            ));
        }
        let scalar = self.numeric(self.module.exprs[count.counter].ty)?.scalar;
        Ok(self.math(scalar).less(counter, limit))
    }

    /// Reads an element of an array that the profile cannot index, by selecting among all. Gives `None` if it can.
    pub(super) fn select_element(
        &mut self,
        array: &Place,
        index: Operand,
        ty: TypeId,
        is_target: bool,
    ) -> Result<Option<Place>> {
        let Some(profile) = self.options.without_integers().filter(|_| !self.module.types.has_objects(ty))
        else {
            return Ok(None);
        };
        let (is_vertex, is_limited) = (profile.stage == Stage::Vertex, self.options.direct3d_9.is_some());
        if is_vertex && matches!(array.root, Root::Uniform(_)) || !is_limited && (is_target || !is_vertex) {
            return Ok(None);
        }
        if is_target {
            return Err(self.needs_constant(
                3500,
                format!("in {profile}, an element that is stored to must have a constant index"),
            ));
        }
        let (start, width) = (self.stack.len(), self.module.types.components(ty));
        self.load(array)?;
        let end = self.stack.len();
        if is_vertex && self.stack[start..].iter().all(|lane| lane.constant().is_some()) {
            self.stack.truncate(start);
            return Ok(None);
        }
        let rows = self.rows(ty)?;
        if is_vertex && let Some(element) = self.indexed_copy(start, index, ty) {
            return Ok(Some(element));
        }
        if !is_limited {
            self.stack.truncate(start);
            return Ok(None);
        }
        let runs = rows.components.chunk_by(|a, b| a.scalar == b.scalar && b.lane != 0);
        let mut first = 0;
        for run in runs {
            let result = self.stack.len();
            (start..end).step_by(width).for_each(|element| {
                self.stack.extend_from_within(element + first..element + first + run.len())
            });
            self.choose_by_comparing(run[0].scalar.unwrap_or(Scalar::Float), index, result, run.len());
            first += run.len();
        }
        self.keep(start, end);
        Ok(Some(on_stack(start, ty)))
    }

    /// A constant `int`, which may be as large as a float can hold. One that no word can is not folded any further here.
    pub(super) fn wide_integer(&mut self, value: i64) -> Lane {
        if let Ok(word) = i32::try_from(value) {
            return Lane::Constant((word as u32).into());
        }
        let exact = self.builder.float(value as f32);
        let whole = self.builder.function.push(Inst::new(Op::FToI, vsir::Type::INT).masked(1), &[exact]);
        self.builder.lane(whole, 0)
    }

    /// Constants keep their values when they gain or lose a sign, so a negative one cannot be a `uint`.
    pub(super) fn change_sign(&mut self, to: Scalar, range: Range<usize>) {
        for at in range {
            let Lane::Constant(bits @ 0x8000_0000..) = self.stack[at] else { continue };
            if !to.is_unsigned() {
                self.stack[at] = self.wide_integer(bits as i64);
            } else if !self.options.lenient {
                let value = self.refused(
                    vsir::Type::INT,
                    3548,
                    "before model 4, a `uint` cannot be given a negative value",
                );
                self.stack[at] = self.builder.lane(value, 0);
            }
        }
    }

    /// FXC switches on a `uint`, and so refuses a float that may be negative.
    pub(super) fn check_selector(&self, selector: Operand) -> Result {
        let function = &self.builder.function;
        match function.definition(selector).filter(|inst| matches!(inst.op, Op::FToI | Op::FToU)) {
            Some(inst) if vsir::analysis::may_be_negative(function, function.operands(inst)[0]) => {
                Err(self.error(3548, "before model 4, a switch cannot be on a float that may be negative"))
            }
            _ => Ok(()),
        }
    }

    /// Replaces the choices from `start` on the stack with the one that `choice` names, with no use of its bits.
    pub(super) fn choose_by_comparing(
        &mut self,
        scalar: Scalar,
        choice: Operand,
        start: usize,
        width: usize,
    ) {
        let end = self.stack.len();
        let is_vertex = self.options.is_legacy()
            && self.options.direct3d_9.is_some_and(|profile| profile.stage == Stage::Vertex);
        if is_vertex && width == 1 && end - start <= 4 && scalar != Scalar::Bool {
            // A vertex shader selects by multiplying, so one product can serve all the choices.
            let (choices, numbers) = (
                self.operand(scalar.lowered(), start, end - start),
                self.builder.constant(vsir::Scalar::Int, &[0, 1, 2, 3][..end - start]),
            );
            let math = &mut self.math(Scalar::Float);
            let (choice, choices) = (math.spread(choice, 0, numbers), math.convert(choices, scalar));
            let is_meant = math.op(Op::IEq, &[choice, numbers]);
            let weights = math.convert(is_meant, Scalar::Bool);
            let mut chosen = math.dot(weights, choices);
            if !scalar.is_float() {
                chosen = self.builder.emit(Inst::new(Op::FToI, vsir::Type::INT).masked(1), &[chosen]);
            }
            self.stack.truncate(start);
            return self.push(chosen);
        }
        self.stack.extend_from_within(start..start + width);
        for (number, first) in (start..end).step_by(width).enumerate().skip(1) {
            let number = self.builder.int(number as u32);
            let is_past = self.builder.op(Op::IGe, &[choice, number]);
            let (is_past, conditions): (Lane, _) = (self.builder.lane(is_past, 0), self.stack.len());
            self.stack.extend(std::iter::repeat_n(is_past, width));
            self.stack.extend_from_within(first..first + width);
            self.stack.extend_from_within(end..end + width);
            self.select(scalar, conditions, width, width.min(4));
            self.keep(end, conditions);
        }
        self.keep(start, end);
    }

    /// The handles of the one register that a texture and a sampler share.
    pub(super) fn paired(&mut self, handles: [Operand; 2]) -> Result<[Operand; 2]> {
        let function = &self.builder.function;
        let parts = handles.map(|handle| {
            let index =
                function.definition(handle).and_then(|inst| function.constant(function.operands(inst)[0]));
            (self.resource_of(handle), index.map_or(0, |index| index.bits[0] as u32))
        });
        let Some(pair) = self.resources()?.pair(parts) else { return Ok(handles) };
        let index = if self.resources()?.get(pair[0]).count == 1 {
            Operand::NONE
        } else {
            self.builder.int(parts[0].1)
        };
        Ok([
            self.emit_handle(pair[0], index, Flags::empty())?,
            self.emit_handle(pair[1], index, Flags::empty())?,
        ])
    }
}
