//! Spells out conversions in the IR, and reports those that lose something or are not allowed.

use umbrage_base::{Rule, Span, codes};
use umbrage_hlsl_ir::{Expr, ExprId, ExprKind, Literal, Numeric, Scalar, TypeId};

use super::TypeChecker;
use super::type_rules::{loses_precision, same_type};

impl TypeChecker<'_> {
    /// Looks through a `ConstantBuffer<T>`.
    pub(super) fn contents(&mut self, expr: ExprId) -> ExprId {
        self.rules()
            .buffer_contents(self.ty(expr))
            .map_or(expr, |ty| self.module.add_cast(expr, ty, self.span(expr)))
    }

    /// Converts a value without a cast, or reports why it cannot be.
    pub(super) fn convert(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        if self.ty(expr) == to {
            return expr;
        }
        self.adapt_choice(expr, to);
        let Expr { ty: from, span, .. } = self.module.exprs[expr];
        if !self.rules().converts(from, to) {
            let hint = if self.rules().casts(from, to) { " without a cast" } else { "" };
            return self.fail_on(codes::CANNOT_CONVERT, span, [from, to], |[from, to]| {
                format!("`{from}` does not convert to `{to}`{hint}")
            });
        }
        self.coerce(expr, to)
    }

    /// Like the literals in it, `c ? 0.1 : 0.2` takes on the floating-point type that it meets.
    pub(super) fn adapt_choice(&mut self, expr: ExprId, other: TypeId) {
        let exprs = &mut self.module.exprs;
        if let ExprKind::Select { if_true, if_false, .. } = exprs[expr].kind
            && let Some(Numeric { scalar, .. }) =
                other.numeric().filter(|it| it.scalar > Scalar::LiteralFloat)
            && [if_true, if_false].iter().all(|&arm| {
                matches!(exprs[arm].kind, ExprKind::Literal(Literal::Float(_)))
                    && exprs[arm].ty == TypeId::FLOAT
            })
        {
            [expr, if_true, if_false]
                .into_iter()
                .for_each(|part| exprs[part].ty = Numeric::scalar(scalar).id());
        }
    }

    /// Makes an implicit conversion that is known to be legal.
    pub(super) fn coerce(&mut self, expr: ExprId, to: TypeId) -> ExprId {
        let Expr { ty: from, span, .. } = self.module.exprs[expr];
        if from == to {
            return expr;
        }
        // DXC says nothing of a constant's precision.
        let narrowed = from.numeric().zip(to.numeric()).filter(|(from, to)| {
            self.options.has(Rule::NamedWarnings)
                && loses_precision(from.scalar, to.scalar)
                && self.is_constant(expr)
        });
        self.warn_of_loss(narrowed.map_or(from, |(from, to)| from.with_scalar(to.scalar).id()), to, span);
        self.lint_literal(expr, to);
        self.cast(expr, to, span)
    }

    /// The same for the value that an update or an output argument stores back, of which DXC says nothing.
    pub(super) fn warn_of_loss_back(&mut self, from: TypeId, to: TypeId, span: Span) {
        if !self.options.has(Rule::NamedWarnings) {
            self.warn_of_loss(from, to, span);
        }
    }

    fn warn_of_loss(&mut self, from: TypeId, to: TypeId, span: Span) {
        let (Some(first), Some(second)) = (from.numeric(), to.numeric()) else { return };
        if first.components() > second.components() {
            self.warn(
                codes::TRUNCATION,
                span,
                format!("`{}` is truncated to `{}`", self.spell(from), self.spell(to)),
            );
        }
        if loses_precision(first.scalar, second.scalar) {
            self.warn(
                codes::PRECISION_LOSS,
                span,
                format!("`{}` may lose precision as `{}`", self.spell(from), self.spell(to)),
            );
        }
    }

    pub(super) fn explicit_cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> ExprId {
        let expr = self.contents(expr);
        let from = self.ty(expr);
        if from == TypeId::ERROR || to == TypeId::ERROR || !self.rules().casts(from, to) {
            return self.fail_on(codes::CANNOT_CONVERT, span, [from, to], |[from, to]| {
                format!("`{from}` cannot be cast to `{to}`")
            });
        }
        self.cast(expr, to, span)
    }

    /// Spells out a conversion that is known to be legal. A literal just takes on the new scalar type.
    pub(super) fn cast(&mut self, expr: ExprId, to: TypeId, span: Span) -> ExprId {
        let Expr { kind, ty: from, .. } = &mut self.module.exprs[expr];
        if let (ExprKind::Literal(literal), Some(old), Some(new)) = (kind, from.numeric(), to.numeric())
            && old.scalar.is_literal()
            && let Some(value) = retype(*literal, new.scalar)
        {
            (*literal, *from) = (value, Numeric::scalar(new.scalar).id());
        }
        if same_type(self.ty(expr), to) || to.numeric().is_none() && self.retype_descriptor(expr, to) {
            return expr;
        }
        let expr = if to.numeric().is_some() { expr } else { self.contents(expr) };
        if self.module.types.is_interface(to) {
            self.mark_written(expr);
        }
        self.module.add_cast(expr, to, span)
    }
}

/// A literal as another type, where no rounding or wrapping is involved.
fn retype(literal: Literal, to: Scalar) -> Option<Literal> {
    match literal {
        Literal::Float(_) if to.is_float() && to != Scalar::Double => Some(literal),
        Literal::Int(value @ ..=0x7fff_ffff) if to.is_float() => Some(Literal::Float(value as f64)),
        Literal::Int(value) if to == Scalar::Bool => Some(Literal::Bool(value != 0)),
        Literal::Int(0..=0x7fff_ffff) => Some(literal),
        _ => None,
    }
}
