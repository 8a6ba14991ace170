//! Unary, binary and conditional operators, and assignments.

use umbrage_base::{Diagnostic, Rule, Span, codes};
use umbrage_hlsl_ir::{
    BinaryOp, ExprId, ExprKind, Literal, Numeric, Scalar, Selector, TypeId, UnaryOp, UpdateForm,
};
use umbrage_interface::Precision;

use super::TypeChecker;
use super::type_rules::{common_type, concrete, reshapes};
use crate::ast;

/// Arithmetic is never on bools.
fn arithmetic(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

impl TypeChecker<'_> {
    fn not_numeric(&mut self, ty: TypeId, span: Span) -> ExprId {
        self.fail_on(codes::NOT_NUMERIC, span, [ty], |[ty]| {
            format!("expected a scalar, a vector or a matrix, but this is `{ty}`")
        })
    }

    fn not_integer(&mut self, op: &str, ty: TypeId, span: Span) -> ExprId {
        self.fail_on(codes::NOT_INTEGER, span, [ty], |[ty]| {
            format!("`{op}` needs integers, but this is `{ty}`")
        })
    }

    /// The type that an operand computes as. An `enum class` has none.
    fn operand_numeric(&self, ty: TypeId) -> Option<Numeric> {
        ty.numeric().filter(|_| !self.rules().is_scoped_enum(ty))
    }

    /// With no operator, a unary plus.
    pub(super) fn unary(&mut self, op: Option<UnaryOp>, value: ast::ExprId, span: Span) -> ExprId {
        let value = self.expr(value);
        let Some(numeric) = self.operand_numeric(self.ty(value)) else {
            return self.not_numeric(self.ty(value), span);
        };
        let Some(op) = op else { return value };
        let scalar = match op {
            UnaryOp::Not => Scalar::Bool,
            UnaryOp::Complement if numeric.scalar.is_float() => {
                return self.not_integer("~", numeric.id(), span);
            }
            _ => arithmetic(numeric.scalar),
        };
        if op == UnaryOp::Negate
            && scalar.is_unsigned()
            && matches!(self.module.exprs[value].kind, ExprKind::Literal(_))
        {
            self.warn(
                codes::NEGATED_UNSIGNED,
                span,
                "an unsigned value is still unsigned when it is negated",
            );
        }
        // An enum stays one.
        let ty = if scalar == numeric.scalar { self.ty(value) } else { numeric.with_scalar(scalar).id() };
        let value = self.cast(value, ty, span);
        self.add(ExprKind::Unary(op, value), ty, span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: ExprId, right: ast::ExprId, span: Span) -> ExprId {
        let right = self.expr(right);
        self.combine(op, left, right, span)
    }

    fn combine(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let is_arithmetic = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply);
        if is_arithmetic
            && self.ty(left) == self.ty(right)
            && self.ty(left).numeric().is_some_and(|it| it.scalar != Scalar::Bool)
            && self.ty(left).enumeration().is_none()
        {
            return self.add(ExprKind::Binary(op, left, right), self.ty(left), span);
        } else if let Some(call) = self.overloaded(op.name(), left, &[right], span) {
            return call;
        }
        self.lint_shift(op, left, right, span);
        self.adapt_choice(left, self.ty(right));
        self.adapt_choice(right, self.ty(left));
        let operand = match self.operand_type(op, self.ty(left), self.ty(right), span) {
            Ok(operand) => operand,
            Err(poison) => return poison,
        };
        let is_signed = |ty: TypeId| {
            ty.numeric()
                .is_some_and(|it| matches!(it.scalar, Scalar::Min12Int | Scalar::Min16Int | Scalar::Int))
        };
        if op.gives_bool()
            && operand.scalar.is_unsigned()
            && [left, right].iter().any(|&side| is_signed(self.ty(side)) && !self.is_of_literals(side))
        {
            self.warn(
                codes::SIGNED_COMPARISON,
                span,
                "signed and unsigned integers are compared as unsigned",
            );
        }
        let result = if op.gives_bool() { operand.with_scalar(Scalar::Bool) } else { operand };
        let own_enum = Some(self.ty(left))
            .filter(|&ty| ty.enumeration().is_some() && ty == self.ty(right) && !op.gives_bool());
        let (left, right) = (self.coerce(left, operand.id()), self.coerce(right, operand.id()));
        if matches!(op, BinaryOp::And | BinaryOp::Or) && self.options.has(Rule::ShortCircuits) {
            let intrinsic = if op == BinaryOp::And { "and" } else { "or" };
            let refusal = self.refuse_wide_condition(operand.id(), op.name(), intrinsic, span);
            return refusal.unwrap_or_else(|| self.short_circuit(op, left, right, span));
        }
        let value = self.add(ExprKind::Binary(op, left, right), result.id(), span);
        own_enum.map_or(value, |ty| self.cast(value, ty, span))
    }

    /// Whether an expression only chooses among literals or computes with them, and so has no sign for FXC.
    fn is_of_literals(&self, expr: ExprId) -> bool {
        let mut parts = vec![expr];
        while let Some(part) = parts.pop() {
            match self.module.exprs[part].kind {
                ExprKind::Literal(_) if part != expr => {}
                ExprKind::Select { if_true, if_false, .. } => parts.extend([if_true, if_false]),
                ExprKind::Intrinsic(_, arguments) => parts.extend(&self.module.expr_lists[arguments]),
                _ => return false,
            }
        }
        true
    }

    /// The type in which an operator works.
    fn operand_type(
        &mut self,
        op: BinaryOp,
        left: TypeId,
        right: TypeId,
        span: Span,
    ) -> Result<Numeric, ExprId> {
        use BinaryOp::*;
        let is_same_enum = left == right && matches!(op, Equal | NotEqual);
        let numeric = |ty: TypeId| if is_same_enum { ty.numeric() } else { self.operand_numeric(ty) };
        let numerics = numeric(left).zip(numeric(right));
        let Some((first, common)) =
            numerics.and_then(|(first, second)| Some((first, common_type(first, second)?)))
        else {
            return Err(self.mismatched(op, [left, right], span));
        };
        Ok(common.with_scalar(match op {
            And | Or => Scalar::Bool,
            ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor if common.scalar.is_float() => {
                return Err(self.not_integer(op.name(), common.id(), span));
            }
            Divide | Remainder
                if common.scalar.precision() == Precision::Int16
                    && !self.options.has(Rule::ShortDivision) =>
            {
                self.report_if_reached(Diagnostic::error(
                    codes::MINIMUM_PRECISION_DIVISION,
                    span,
                    "byte code cannot divide signed minimum-precision integers; cast to `int`",
                ));
                common.scalar
            }
            ShiftLeft | ShiftRight
                if first.scalar.is_literal() && self.options.has(Rule::AmbiguousShifts) =>
            {
                arithmetic(common.scalar)
            }
            ShiftLeft | ShiftRight if !common.scalar.is_literal() => arithmetic(concrete(first.scalar)),
            _ => arithmetic(common.scalar),
        }))
    }

    fn mismatched(&mut self, op: BinaryOp, types: [TypeId; 2], span: Span) -> ExprId {
        let numerics = types.map(TypeId::numeric);
        let code = if numerics.contains(&None) && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) {
            codes::NOT_NUMERIC
        } else {
            codes::TYPE_MISMATCH
        };
        let is_product = op == BinaryOp::Multiply && numerics.iter().flatten().any(|it| it.is_matrix());
        let hint = if is_product { "; `mul` gives the matrix product" } else { "" };
        self.fail_on(code, span, types, |[left, right]| {
            format!("`{op}` cannot combine `{left}` and `{right}`{hint}")
        })
    }

    pub(super) fn step(&mut self, op: BinaryOp, target: ast::ExprId, postfix: bool, span: Span) -> ExprId {
        let target = self.expr(target);
        let one = self.literal(Literal::Int(1), Scalar::LiteralInt, span);
        self.update(op, target, one, if postfix { UpdateForm::Postfix } else { UpdateForm::Prefix }, span)
    }

    pub(super) fn assign(
        &mut self,
        op: Option<BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> ExprId {
        let (target, value) = (self.expr(target), self.expr(value));
        match op {
            Some(op) => self.update(op, target, value, UpdateForm::Compound, span),
            None => {
                let value = self.convert(value, self.ty(target));
                if self.bit_fields.is_read(target) {
                    return self.store_bit_field(target, value, span);
                }
                self.require_place(target);
                self.store(target, value, span)
            }
        }
    }

    fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        form: UpdateForm,
        span: Span,
    ) -> ExprId {
        let ty = self.ty(target);
        let is_strict_step = form != UpdateForm::Compound && self.options.has(Rule::StrictOperands);
        let is_bool = ty.numeric().is_some_and(|numeric| numeric.scalar == Scalar::Bool);
        if is_bool && (is_strict_step || !self.options.has(Rule::BoolUpdates))
            || is_strict_step && ty.enumeration().is_some()
        {
            return self.fail_on(codes::TYPE_MISMATCH, span, [ty], |[ty]| {
                format!("a `{ty}` cannot be updated with `{op}`")
            });
        } else if self.bit_fields.is_read(target) {
            return self.update_bit_field(op, target, value, form, span);
        }
        self.require_place(target);
        let operand = match self.operand_type(op, ty, self.ty(value), span) {
            Ok(operand) => operand,
            Err(poison) => return poison,
        };
        let (before, target) = self.split_target(target);
        let target = self.destination(target, codes::READ_ONLY);
        if !self.rules().converts(operand.id(), ty.numeric().map_or(ty, Numeric::id)) {
            return self.convert(value, ty);
        }
        self.warn_of_loss_back(operand.id(), ty, span);
        let value = self.convert(value, operand.id());
        let update = self.add(ExprKind::Update { op, target, value, form }, ty, span);
        self.after(before, update)
    }

    fn update_bit_field(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        form: UpdateForm,
        span: Span,
    ) -> ExprId {
        let (before, target) = self.pinned_bit_field(target);
        let (keep, old) = self.kept(target);
        let new = self.combine(op, old, value, span);
        let new = self.explicit_cast(new, self.ty(target), span);
        let store = self.store_bit_field(target, new, span);
        let result = if form == UpdateForm::Postfix { self.after(Some(store), old) } else { store };
        [before, Some(keep)].into_iter().rfold(result, |rest, first| self.after(first, rest))
    }

    /// The type in which `?:` holds its arms. A choice between literals is no literal.
    fn chosen_scalar(&self, common: Scalar, arms: [ExprId; 2]) -> Scalar {
        let is_wide = |arm| {
            self.constant_integer(arm)
                .is_some_and(|value| !(i32::MIN.into()..=u32::MAX.into()).contains(&value))
        };
        if common == Scalar::LiteralInt64 && arms.into_iter().any(is_wide) {
            Scalar::Int64
        } else {
            concrete(common)
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: ExprId,
        first: ExprId,
        second: ExprId,
        span: Span,
    ) -> ExprId {
        let is_scalar =
            |arm| self.ty(arm).numeric().is_some_and(|it| it.shape == umbrage_hlsl_ir::Shape::Scalar);
        let is_cut = self.options.has(Rule::TruncatedConditions) && is_scalar(first) && is_scalar(second);
        let condition = if is_cut { self.convert(condition, TypeId::BOOL) } else { condition };
        let Some(test) = self.ty(condition).numeric() else {
            return self.not_numeric(self.ty(condition), self.span(condition));
        };
        let skips = self.options.has(Rule::ShortCircuits);
        if skips
            && let Some(refusal) = self.refuse_wide_condition(test.id(), "?:", "select", self.span(condition))
        {
            return refusal;
        }
        let arms = [self.ty(first), self.ty(second)];
        let common =
            arms[0].numeric().zip(arms[1].numeric()).and_then(|(first, second)| common_type(first, second));
        let (test, ty) = match common
            .map(|common| common.with_scalar(self.chosen_scalar(common.scalar, [first, second])))
        {
            _ if arms[0] == arms[1]
                && test.components() == 1
                && (arms[0].enumeration().is_some() || skips && arms[0] == TypeId::VOID) =>
            {
                (TypeId::BOOL, arms[0])
            }
            Some(common) if test.components() == 1 => (TypeId::BOOL, common.id()),
            Some(common) if common.components() == 1 => {
                (test.with_scalar(Scalar::Bool).id(), test.with_scalar(common.scalar).id())
            }
            Some(common) if test.components() == common.components() && reshapes(test, common) => {
                (common.with_scalar(Scalar::Bool).id(), common.id())
            }
            Some(common) => {
                let message = |[test, arms]: [String; 2]| {
                    format!("a `{test}` cannot choose between values of `{arms}`")
                };
                return self.fail_on(codes::TYPE_MISMATCH, span, [test.id(), common.id()], message);
            }
            None if arms[0] == arms[1] && test.components() == 1 && self.rules().is_selectable(arms[0]) => {
                (TypeId::BOOL, arms[0])
            }
            None => {
                return self.fail_on(codes::TYPE_MISMATCH, span, arms, |[first, second]| {
                    format!("`?:` cannot choose between `{first}` and `{second}`")
                });
            }
        };
        let condition = self.convert(condition, test);
        let (if_true, if_false) = (self.convert(first, ty), self.convert(second, ty));
        if self.options.has(Rule::CppSyntax)
            && (skips || self.skips_before_2021(condition, ty))
            && self.needs_branch([if_true, if_false])
        {
            return self.add(ExprKind::Choice { condition, if_true, if_false }, ty, span);
        }
        self.add(ExprKind::Select { condition, if_true, if_false }, ty, span)
    }

    pub(super) fn comma(&mut self, first: ExprId, second: ast::ExprId, span: Span) -> ExprId {
        let mut second = self.expr(second);
        if let Some(call) = self.overloaded(",", first, &[second], span) {
            return call;
        }
        let is_plain = match self.module.exprs[first].kind {
            ExprKind::Load(deref) => self.module.steps[deref.path]
                .last()
                .is_none_or(|step| matches!(step.selector, Selector::Swizzle(_))),
            kind => matches!(kind, ExprKind::Literal(_)),
        };
        if is_plain {
            self.warn(
                codes::COMMA_DROPS_VALUE,
                span,
                "the value before this comma is dropped; was a constructor such as `float2(...)` meant?",
            );
        }
        if let Some(numeric) = self.ty(second).numeric().filter(|it| it.scalar.is_literal()) {
            second = self.cast(second, numeric.with_scalar(concrete(numeric.scalar)).id(), span);
        }
        self.add(ExprKind::Comma(first, second), self.ty(second), span)
    }
}
