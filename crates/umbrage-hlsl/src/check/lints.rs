//! DXC's warnings about code that is legal, but probably not what was meant.

use umbrage_base::{Rule, Span, codes};
use umbrage_hlsl_ir::{BinaryOp, ExprId, ExprKind, FunctionId, Literal, Scalar, TypeId};

use super::TypeChecker;
use super::flow::{self, Completes};
use crate::ast;

impl TypeChecker<'_> {
    fn lint(&mut self, code: u16, span: Span, message: &str) {
        if self.options.has(Rule::NamedWarnings) {
            self.warn(code, span, message);
        }
    }

    /// This warning is an error unless a flag says otherwise.
    pub(super) fn check_returns(&mut self, id: FunctionId) {
        let function = &self.module.functions[id];
        if self.options.has(Rule::FaultsAnywhere)
            && function.result != TypeId::VOID
            && !self.reporter.has_errors()
            && function.body.is_some_and(|body| flow::completes(self.module, body) == Completes::Yes)
        {
            let message =
                format!("`{}` can reach its end without returning a value", self.text(function.name));
            self.warn(codes::MISSING_RETURN, function.span, message);
        }
    }

    /// For an expression that is a whole statement.
    pub(super) fn lint_unused(&mut self, expr: ExprId) {
        let (code, message) = match self.module.exprs[expr].kind {
            ExprKind::Binary(op, ..) if op >= BinaryOp::Equal => {
                (codes::UNUSED_COMPARISON, "the result of this comparison is dropped")
            }
            ExprKind::Binary(op, ..) if op.gives_bool() => return,
            ExprKind::Binary(..) | ExprKind::Unary(..) | ExprKind::Literal(_) | ExprKind::Load(_) => {
                (codes::UNUSED_VALUE, "this value is dropped")
            }
            _ => return,
        };
        self.lint(code, self.span(expr), message);
    }

    pub(super) fn lint_empty_declaration(&mut self, written: ast::TypeId) {
        let declares_type = match self.ast[written].kind {
            ast::TypeKind::Struct(id) => self.ast[id].word.is_some(),
            kind => matches!(kind, ast::TypeKind::Enum(_)),
        };
        if !declares_type {
            self.lint(codes::EMPTY_DECLARATION, self.ast[written].span, "this declares nothing");
        }
    }

    pub(super) fn lint_shift(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) {
        let is_literal = |expr| self.ty(expr).numeric().is_some_and(|it| it.scalar.is_literal());
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
            && is_literal(left)
            && !is_literal(right)
            && self.options.has(Rule::AmbiguousShifts)
            && !self.is_constant(right)
        {
            self.lint(
                codes::AMBIGUOUS_SHIFT,
                span,
                "a literal that is shifted needs a suffix, such as `u`, to say its type",
            );
        }
    }

    /// For an implicit conversion.
    pub(super) fn lint_literal(&mut self, expr: ExprId, to: TypeId) {
        if let ExprKind::Literal(Literal::Float(value)) = self.module.exprs[expr].kind
            && to.numeric().is_some_and(|it| !it.scalar.is_float() && it.scalar != Scalar::Bool)
            && value.fract() != 0.0
        {
            let message = format!("{value} becomes {} as `{}`", value.trunc(), self.spell(to));
            self.lint(codes::CHANGED_LITERAL, self.span(expr), &message);
        }
    }
}
