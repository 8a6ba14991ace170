//! Reports faults, and keeps each from causing others.
//!
//! An expression with an error has [`TypeId::ERROR`], and a declaration with one still declares its name. A message
//! about either would only repeat the first, so none is given.

use umbrage_base::{Diagnostic, Rule, Span, limits};
use umbrage_hlsl_ir::{Deref, Expr, ExprId, ExprKind, Modifiers, Storage, TypeId, VariableId};

use super::TypeChecker;
use super::reporter::Trap;

impl TypeChecker<'_> {
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        let has_context = self.instantiations.is_active() && self.reporter.is_listening();
        let diagnostic = if has_context { self.with_instantiations(diagnostic) } else { diagnostic };
        self.reporter.report(diagnostic);
    }

    /// Tries a step, and gives its first error in place of reporting anything.
    pub(super) fn trapping<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Result<T, Box<Diagnostic>> {
        let outer = self.reporter.set_trap(Trap::Set);
        let outcome = step(self);
        if let Trap::Sprung(error) = self.reporter.set_trap(outer) { Err(error) } else { Ok(outcome) }
    }

    pub(super) fn error(&mut self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(code, span, message));
    }

    pub(super) fn warn(&mut self, code: u16, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(code, span, message));
    }

    /// As in FXC, reports a fault only if the entry point turns out to reach the current function.
    pub(super) fn report_if_reached(&mut self, diagnostic: Diagnostic) {
        match self.body.function.filter(|_| !self.options.has(Rule::FaultsAnywhere)) {
            Some(function) => self.call_graph.report_if_reached(function, diagnostic),
            None => self.report(diagnostic),
        }
    }

    /// The expression that stands for one with an error.
    pub(super) fn poison(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Opaque, TypeId::ERROR, span)
    }

    pub(super) fn fail(&mut self, code: u16, span: Span, message: impl Into<String>) -> ExprId {
        self.error(code, span, message);
        self.poison(span)
    }

    /// Fails with a message about the types of some operands, unless one has an error already.
    pub(super) fn fail_on<const N: usize>(
        &mut self,
        code: u16,
        span: Span,
        types: [TypeId; N],
        message: impl FnOnce([String; N]) -> String,
    ) -> ExprId {
        if !types.iter().any(|&ty| self.is_faulty(ty)) {
            self.error(code, span, message(types.map(|ty| self.spell(ty))));
        }
        self.poison(span)
    }

    pub(super) fn too_deep(&mut self, span: Span) {
        if self.reporter.diagnostics().last().is_none_or(|last| last.code != Diagnostic::LIMIT) {
            self.report(Diagnostic::limit(
                span,
                "expressions or statements inside each other",
                limits::NESTING,
            ));
        }
    }

    /// Whether a type has an error, or is made of one that has.
    pub(super) fn is_faulty(&self, ty: TypeId) -> bool {
        ty == TypeId::ERROR
            || self.reporter.has_errors()
                && self
                    .struct_id(self.module.types.innermost(ty))
                    .is_some_and(|id| self.structs[id].is_faulty)
    }

    /// Whether an error has left the value of an expression unknown. The evaluator must not be given such a one.
    pub(super) fn holds_error(&self, expr: ExprId) -> bool {
        let mut found = false;
        if self.reporter.has_errors() {
            self.module.for_subexpressions(expr, |part| {
                let Expr { kind, ty, .. } = self.module.exprs[part];
                let variable = kind.deref().and_then(Deref::variable);
                found |= self.is_faulty(ty) || variable.is_some_and(|id| self.has_faulty_value(id));
            });
        }
        found
    }

    /// An initialiser that holds an error has been replaced as a whole, so this need not look inside it.
    fn has_faulty_value(&self, id: VariableId) -> bool {
        let variable = &self.module.variables[id];
        let needs_value = variable.is(Modifiers::CONST) && variable.storage == Storage::Local;
        self.is_faulty(variable.ty)
            || variable.initialiser.map_or(needs_value, |value| self.ty(value) == TypeId::ERROR)
    }
}
