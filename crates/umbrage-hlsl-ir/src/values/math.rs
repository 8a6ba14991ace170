//! Arithmetic on operands of one HLSL scalar type.

use smallvec::SmallVec;
use umbrage_base::{Language, Rule, codes};
use umbrage_vsir::{self as vsir, Builder, Inst, Lane, Modifier, Op, Operand};

use super::{Result, ValueBuilder, constant};
use crate::{Literal, Numeric, Scalar, TypeId};

pub(crate) struct Math<'a> {
    pub builder: &'a mut Builder,
    pub scalar: Scalar,
    pub language: Language,
    /// Whether to choose, and not to multiply by 0 or 1, as FXC does in Direct3D 9's pixel shaders.
    pub chooses: bool,
    pub has_short_integers: bool,
}

/// Declares methods that pick an opcode for floats, for signed and for unsigned integers.
macro_rules! by_type {
    ($($name:ident: $float:ident $signed:ident $unsigned:ident;)+) => {$(
        pub(crate) fn $name(&mut self, a: Operand, b: Operand) -> Operand {
            self.op(self.by_type(Op::$float, Op::$signed, Op::$unsigned), &[a, b])
        }
    )+};
}

impl Math<'_> {
    by_type! {
        add: FAdd IAdd IAdd;
        product: FMul IMul IMul;
        div: FDiv IDiv UDiv;
        min: FMin IMin UMin;
        max: FMax IMax UMax;
        equal: FEq IEq IEq;
        not_equal: FNe INe INe;
        less: FLt ILt ULt;
        at_least: FGe IGe UGe;
    }

    pub(crate) fn by_type(&self, float: Op, signed: Op, unsigned: Op) -> Op {
        if self.scalar.is_float() {
            float
        } else if self.scalar.is_unsigned() {
            unsigned
        } else {
            signed
        }
    }

    pub(crate) fn op(&mut self, op: Op, operands: &[Operand]) -> Operand {
        if self.scalar.bytes() == 2 {
            return self.short_op(op, operands);
        }
        let ty = Builder::result_type(op, operands);
        let precision =
            if ty.scalar == self.scalar.lowered() { self.scalar.precision() } else { Default::default() };
        self.builder.emit(Inst::new(op, ty).at_precision(precision), operands)
    }

    pub(crate) fn mul(&mut self, a: Operand, b: Operand) -> Operand {
        if self.chooses {
            for [value, weight] in [[a, b], [b, a]] {
                if let Some(condition) = self.truth_of(weight) {
                    let zero = self.number(value, 0.0);
                    return self.select(condition, value, zero);
                }
            }
        }
        self.product(a, b)
    }

    /// The condition that a float of 0 or 1 was made from, if it is better to choose by that.
    pub(crate) fn truth_of(&mut self, weight: Operand) -> Option<Operand> {
        let function = &self.builder.function;
        let is_plain = self.chooses && !function.strict && weight.modifier == Modifier::None;
        let inst = function.definition(weight).filter(|inst| is_plain && inst.op == Op::Select)?;
        let &[condition, one, zero] = function.operands(inst) else { return None };
        let arms = [one, zero].map(|arm| function.splat_bits(arm));
        (weight.scalar == vsir::Scalar::Float && arms == [Some(1_f32.to_bits().into()), Some(0)]).then(|| {
            self.builder.swizzle(condition, (0..weight.width()).map(|lane| weight.swizzle.get(lane)))
        })
    }

    /// A constant of this type, as wide as `like`.
    pub(crate) fn number(&mut self, like: Operand, value: f64) -> Operand {
        self.builder
            .splat(self.scalar.lowered().vector(like.width()), constant(Literal::Float(value), self.scalar))
    }

    pub(crate) fn bits(&mut self, like: Operand, bits: u32) -> Operand {
        self.builder.splat(vsir::Scalar::Int.vector(like.width()), bits.into())
    }

    /// Applies an integer operation to a value and a constant.
    pub(crate) fn with_bits(&mut self, op: Op, a: Operand, bits: u32) -> Operand {
        let bits = self.bits(a, bits);
        self.op(op, &[a, bits])
    }

    /// One lane, repeated to be as wide as `like`.
    pub(crate) fn spread(&mut self, value: Operand, lane: usize, like: Operand) -> Operand {
        self.builder.swizzle(value, std::iter::repeat_n(lane, like.width()))
    }

    pub(crate) fn negate(&mut self, a: Operand) -> Operand {
        if self.scalar.is_float() {
            self.builder.modify(a, Modifier::Negate)
        } else {
            self.op(Op::INeg, &[a])
        }
    }

    pub(crate) fn abs(&mut self, a: Operand) -> Operand {
        if self.scalar.is_float() {
            return self.builder.modify(a, Modifier::Absolute);
        }
        let negated = if self.scalar.is_unsigned() { a } else { self.negate(a) };
        self.max(a, negated)
    }

    pub(crate) fn sub(&mut self, a: Operand, b: Operand) -> Operand {
        if !self.scalar.is_float() {
            return self.op(Op::ISub, &[a, b]);
        }
        let negated = self.negate(b);
        self.add(a, negated)
    }

    /// `a * b + c`, as two operations that a later pass may fuse.
    pub(crate) fn mad(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        let product = self.mul(a, b);
        self.add(product, c)
    }

    pub(crate) fn scale(&mut self, a: Operand, factor: f64) -> Operand {
        let factor = self.number(a, factor);
        self.mul(a, factor)
    }

    pub(crate) fn offset(&mut self, a: Operand, term: f64) -> Operand {
        let term = self.number(a, term);
        self.add(a, term)
    }

    /// A derivative, which is 0 for what comes from uniforms alone.
    pub(crate) fn slope(&mut self, op: Op, a: Operand) -> Operand {
        if self.is_uniform(a, 0) { self.number(a, 0.0) } else { self.op(op, &[a]) }
    }

    fn is_uniform(&self, a: Operand, depth: u32) -> bool {
        let function = &self.builder.function;
        function.definition(a).is_none_or(|inst| {
            let follows = inst.op.is(vsir::Traits::LANEWISE)
                || matches!(inst.op, Op::LoadUniform | Op::Resource | Op::Compose | Op::Dot);
            let is_group = inst.builtin() == Some(vsir::Builtin::GroupId);
            (follows || is_group)
                && depth < 6
                && function.operands(inst).iter().all(|&part| self.is_uniform(part, depth + 1))
        })
    }

    pub(crate) fn is_negative(&mut self, a: Operand) -> Operand {
        let zero = self.number(a, 0.0);
        self.less(a, zero)
    }

    pub(crate) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        self.op(Op::Select, &[condition, a, b])
    }

    pub(crate) fn or_zero(&mut self, condition: Operand, a: Operand) -> Operand {
        let zero = self.builder.splat(a.ty(), 0);
        self.select(condition, a, zero)
    }

    pub(crate) fn negate_if(&mut self, condition: Operand, a: Operand) -> Operand {
        let negated = self.negate(a);
        self.select(condition, negated, a)
    }

    pub(crate) fn rem(&mut self, a: Operand, b: Operand) -> Operand {
        if !self.scalar.is_float() {
            return self.op(if self.scalar.is_unsigned() { Op::URem } else { Op::IRem }, &[a, b]);
        }
        if self.language.has(Rule::TruncatedRemainders) {
            let quotient = self.div(a, b);
            let (whole, negated) = (self.op(Op::Trunc, &[quotient]), self.negate(b));
            return self.mad(whole, negated, a);
        }
        // The divisor takes the dividend's sign, as in FXC.
        let is_positive = !self.builder.function.strict
            && b.scalar == vsir::Scalar::Float
            && self.builder.as_splat(b).is_some_and(|bits| f32::from_bits(bits as u32) > 0.0);
        let product = if is_positive { a } else { self.mul(a, b) };
        let differs = self.is_negative(product);
        let divisor = self.negate_if(differs, b);
        let quotient = self.div(a, divisor);
        let fraction = self.op(Op::Fract, &[quotient]);
        self.mul(fraction, divisor)
    }

    pub(crate) fn dot(&mut self, a: Operand, b: Operand) -> Operand {
        if a.scalar == vsir::Scalar::Float && a.width() > 1 {
            return self.op(Op::Dot, &[a, b]);
        }
        let products = self.mul(a, b);
        self.reduce(products, Self::add)
    }

    /// Combines all lanes into one.
    pub(crate) fn reduce(
        &mut self,
        mut value: Operand,
        combine: impl Fn(&mut Self, Operand, Operand) -> Operand,
    ) -> Operand {
        if value.width() == 4 {
            let halves = [self.builder.swizzle(value, 0..2), self.builder.swizzle(value, 2..4)];
            value = combine(self, halves[0], halves[1]);
        }
        let first = self.builder.swizzle(value, [0]);
        (1..value.width()).fold(first, |all, lane| {
            let next = self.builder.swizzle(value, [lane]);
            combine(self, all, next)
        })
    }
}

/// Whether lanes are all constants or all of one value, so that gathering them takes no instruction.
pub(crate) fn is_contiguous(mut lanes: impl Iterator<Item = Lane>) -> bool {
    let first = lanes.next().map(Lane::value);
    lanes.all(|lane| Some(lane.value()) == first)
}

impl ValueBuilder<'_> {
    pub(crate) fn math(&mut self, scalar: Scalar) -> Math<'_> {
        let scalar = scalar.computed_as(&self.capabilities);
        Math {
            builder: &mut self.builder,
            scalar,
            language: self.language,
            chooses: self.capabilities.cheap_selects,
            has_short_integers: self.capabilities.short_integers,
        }
    }

    /// A scalar or a vector from `start` on the stack, as one operand.
    pub(crate) fn vector_at(&mut self, ty: Numeric, start: usize) -> Result<Operand> {
        if ty.components() > ty.scalar.lowered().max_lanes() {
            return Err(self.unsupported("so wide a value here"));
        }
        Ok(self.operand(ty.scalar.lowered(), start, ty.components()))
    }

    /// `base + index * stride`, where either may be none.
    pub(crate) fn scaled_sum(&mut self, base: Operand, index: Operand, stride: u32) -> Operand {
        let Some(index) = index.present() else { return base };
        let stride = self.builder.int(stride);
        let scaled = self.builder.op(Op::IMul, &[index, stride]);
        base.present().map_or(scaled, |base| self.builder.op(Op::IAdd, &[base, scaled]))
    }

    /// Replaces `N` values of one type, from `start` on the stack, with what `compute` makes of their components.
    pub(crate) fn map<const N: usize>(
        &mut self,
        ty: Numeric,
        start: usize,
        compute: impl Fn(&mut Math, [Operand; N]) -> Operand,
    ) {
        let (count, scalar) = (ty.components(), ty.scalar.lowered());
        if ty.rows == 1 && count <= scalar.max_lanes() {
            let operands = std::array::from_fn(|at| self.operand(scalar, start + at * count, count));
            let result = compute(&mut self.math(ty.scalar), operands);
            self.stack.truncate(start);
            return self.push(result);
        }
        self.map_pieces(
            ty,
            start,
            &|math, operands| compute(math, std::array::from_fn(|at| operands[at])),
            N,
        );
    }

    /// The same for what takes several instructions: rows or columns, whichever the operands are held as.
    fn map_pieces(
        &mut self,
        ty: Numeric,
        start: usize,
        compute: &dyn Fn(&mut Math, &[Operand]) -> Operand,
        arity: usize,
    ) {
        let (count, columns, scalar) = (ty.components(), usize::from(ty.columns), ty.scalar.lowered());
        let held_as = |step: usize, length: usize| {
            let is_held = |operand: &usize| {
                is_contiguous((0..length).map(|at| self.stack[start + operand * count + at * step]))
            };
            (0..arity).filter(is_held).count()
        };
        let by_columns =
            ty.rows > 1 && (columns == 1 || held_as(columns, ty.rows.into()) > held_as(1, columns));
        let (vectors, length) =
            if by_columns { (columns, ty.rows.into()) } else { (ty.rows.into(), columns) };
        for vector in 0..vectors {
            for first in (0..length).step_by(scalar.max_lanes()) {
                let lanes = first..length.min(first + scalar.max_lanes());
                let positions = lanes.map(|lane| {
                    start + if by_columns { lane * columns + vector } else { vector * columns + lane }
                });
                let operands: SmallVec<[Operand; 3]> = (0..arity)
                    .map(|operand| {
                        let lanes: SmallVec<[Lane; 4]> =
                            positions.clone().map(|at| self.stack[at + operand * count]).collect();
                        self.builder.gather(scalar, &lanes)
                    })
                    .collect();
                let result = compute(&mut self.math(ty.scalar), &operands);
                positions.enumerate().for_each(|(lane, at)| self.stack[at] = self.builder.lane(result, lane));
            }
        }
        self.stack.truncate(start + count);
    }

    /// Replaces `count` conditions, and as many values for true and for false, with those chosen.
    pub(crate) fn select(&mut self, scalar: Scalar, start: usize, count: usize, width: usize) {
        let (lowered, end) = (scalar.lowered(), start + count);
        for first in (start..end).step_by(width.min(lowered.max_lanes())) {
            let length = width.min(lowered.max_lanes()).min(end - first);
            let decided = |at: usize| match self.stack[at] {
                Lane::Constant(0) => Some(self.stack[at + 2 * count]),
                Lane::Constant(_) => Some(self.stack[at + count]),
                _ => Some(self.stack[at + count]).filter(|&lane| lane == self.stack[at + 2 * count]),
            };
            let lanes = (first..first + length)
                .map(decided)
                .collect::<Option<SmallVec<[Lane; 4]>>>()
                .unwrap_or_else(|| {
                    let condition = self.operand(vsir::Scalar::Bool, first, length);
                    let (a, b) = (
                        self.operand(lowered, first + count, length),
                        self.operand(lowered, first + 2 * count, length),
                    );
                    let result = self.math(scalar).select(condition, a, b);
                    SmallVec::from_buf_and_len(self.builder.lanes(result), length)
                });
            self.stack[first..first + length].copy_from_slice(&lanes);
        }
        self.stack.truncate(end);
    }

    /// Replaces the conditions and the two values of any type, from `start` on the stack, with the choice.
    pub(crate) fn select_value(&mut self, ty: TypeId, start: usize) -> Result {
        let count = self.types.components(ty);
        if let Some(numeric) = ty.numeric() {
            self.select(numeric.scalar, start, count, numeric.columns.into());
            return Ok(());
        }
        let rows = self.rows(ty)?;
        let mut at = start;
        for row in
            rows.components.chunk_by(|a, b| a.scalar.is_some() && (a.segment, a.row) == (b.segment, b.row))
        {
            let first = self.stack.len();
            for part in [at, at + count, at + 2 * count] {
                self.stack.extend_from_within(part..part + row.len());
            }
            let is_decided =
                self.stack[first].constant().is_some() || self.stack[first + 1] == self.stack[first + 2];
            match row[0].scalar {
                None if !is_decided => {
                    let chosen = self.select_element([0, 1, 2].map(|at| self.stack[first + at]));
                    let message = "a choice between objects must be constant";
                    self.stack[first] =
                        chosen.ok_or_else(|| self.needs_constant(codes::OBJECT_NOT_CONSTANT, message))?;
                    self.stack.truncate(first + 1);
                }
                scalar => self.select(scalar.unwrap_or(Scalar::Uint), first, row.len(), row.len()),
            }
            at += row.len();
        }
        self.keep(start, start + 3 * count);
        Ok(())
    }
}
