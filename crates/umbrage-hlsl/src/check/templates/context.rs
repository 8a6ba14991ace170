//! Which instances are being made, each for the sake of another. Messages name them, and their depth has a limit.

use umbrage_base::{Arena, Diagnostic, Span, limits};
use umbrage_hlsl_ir::{FunctionId, TypeId};

use super::{Arguments, TemplateId};
use crate::check::TypeChecker;
use crate::check::reporter::Trap;
use crate::scopes::Viewpoint;

/// Instances that are made on one stack. The next gets a thread of its own, since the caller's stack may be small.
const INSTANCES_PER_STACK: usize = 32;
const STACK_BYTES: usize = 16 << 20;

umbrage_base::handle! {
    pub(in crate::check) struct InstantiationId;
}

#[derive(Default)]
pub(in crate::check) struct Instantiations {
    all: Arena<InstantiationId, Instantiation>,
    pub(super) current: Option<InstantiationId>,
    /// How many are being made inside each other. A function's body is not made inside its caller's.
    open: usize,
    /// The expressions and declarations that instances have added, up to when the program had `counted_to` of them.
    code: usize,
    counted_to: usize,
}

impl Instantiations {
    /// Whether the code at hand is a template's.
    pub(in crate::check) fn is_active(&self) -> bool {
        self.current.is_some()
    }
}

struct Instantiation {
    subject: Subject,
    /// The use that needs it.
    span: Span,
    cause: Option<InstantiationId>,
    depth: usize,
}

pub(in crate::check) enum Subject {
    /// Arguments are put in place of parameters. A fault here may only rule out a candidate.
    Substitution(TemplateId, Arguments),
    Variable(TemplateId, Arguments),
    Struct(TypeId),
    Body(FunctionId),
}

impl TypeChecker<'_> {
    /// Runs `step` in a new scope at a template's viewpoint, apart from the code at hand.
    pub(in crate::check) fn instantiating<T: Send>(
        &mut self,
        subject: Subject,
        span: Span,
        viewpoint: Viewpoint,
        step: impl FnOnce(&mut Self) -> Option<T> + Send,
    ) -> Option<T> {
        let code = self.count_instantiated_code();
        let (cause, all) = (self.instantiations.current, &mut self.instantiations.all);
        let depth = cause.map_or(0, |cause| all[cause].depth) + 1;
        if depth > limits::TEMPLATE_DEPTH {
            return self.stop_at_limit(
                span,
                "instances of templates that each need the next",
                limits::TEMPLATE_DEPTH,
            );
        } else if all.len() >= limits::TEMPLATE_INSTANCES {
            return self.stop_at_limit(span, "instances of templates", limits::TEMPLATE_INSTANCES);
        } else if code > limits::TEMPLATE_CODE {
            return self.stop_at_limit(
                span,
                "expressions and declarations made by templates",
                limits::TEMPLATE_CODE,
            );
        } else if self.reporter.is_full() {
            return None;
        }
        let trap =
            (!matches!(subject, Subject::Substitution(..))).then(|| self.reporter.set_trap(Trap::None));
        self.instantiations.current = Some(all.push(Instantiation { subject, span, cause, depth }));
        self.instantiations.open += 1;
        let outer = (std::mem::take(&mut self.body), self.initialising.take(), self.scopes.resume(viewpoint));
        self.scopes.open_block();
        let outcome = if self.instantiations.open.is_multiple_of(INSTANCES_PER_STACK) {
            self.on_new_stack(span, step)
        } else {
            step(self)
        };
        self.scopes.resume(outer.2);
        (self.body, self.initialising, self.instantiations.current) = (outer.0, outer.1, cause);
        self.count_instantiated_code();
        self.instantiations.open -= 1;
        trap.into_iter().for_each(|trap| _ = self.reporter.set_trap(trap));
        outcome
    }

    fn count_instantiated_code(&mut self) -> usize {
        let size = self.module.exprs.len() + self.scopes.declaration_count();
        let Instantiations { open, code, counted_to, .. } = &mut self.instantiations;
        let added = size.saturating_sub(std::mem::replace(counted_to, size));
        *code += if *open > 0 { added } else { 0 };
        *code
    }

    fn on_new_stack<T: Send>(
        &mut self,
        span: Span,
        step: impl FnOnce(&mut Self) -> Option<T> + Send,
    ) -> Option<T> {
        let depth = std::mem::take(&mut self.depth);
        let outcome = umbrage_base::on_large_stack(STACK_BYTES, || step(self));
        self.depth = depth;
        outcome.unwrap_or_else(|| {
            self.stop_at_limit(
                span,
                "templates inside each other, on a system with no threads",
                INSTANCES_PER_STACK,
            )
        })
    }

    /// Runaway instantiation would meet the limit again and again, so nothing more is made or said.
    fn stop_at_limit<T>(&mut self, span: Span, what: &str, limit: usize) -> Option<T> {
        if !self.reporter.is_full() {
            let error = self.with_instantiations(Diagnostic::limit(span, what, limit));
            self.reporter.close(error);
        }
        None
    }

    /// Adds where each instance that is being made was asked for, innermost first.
    pub(in crate::check) fn with_instantiations(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        const SHOWN_AT_EACH_END: usize = 4;
        let all = &self.instantiations.all;
        let chain: Vec<_> = std::iter::successors(self.instantiations.current, |&id| all[id].cause).collect();
        let hidden = SHOWN_AT_EACH_END..chain.len().saturating_sub(SHOWN_AT_EACH_END);
        for (_, &id) in chain.iter().enumerate().filter(|(at, _)| !hidden.contains(at)) {
            let name = match &all[id].subject {
                Subject::Substitution(template, arguments) | Subject::Variable(template, arguments) => {
                    self.spell_instance(*template, arguments)
                }
                Subject::Struct(ty) => self.spell(*ty),
                Subject::Body(function) => self.instance_name(*function),
            };
            diagnostic = diagnostic.with_label(all[id].span, format!("in `{name}`, instantiated here"));
        }
        if hidden.is_empty() {
            return diagnostic;
        }
        diagnostic.with_note(format!("{} instance(s) in between are left out", hidden.len()))
    }

    /// A function's name, with its struct and the arguments of its template.
    fn instance_name(&self, function: FunctionId) -> String {
        let facts = &self.functions[function];
        let owner = facts.owner.map_or(String::new(), |owner| self.spell(self.structs[owner].ty) + "::");
        match &facts.origin {
            Some((template, arguments)) => owner + &self.spell_instance(*template, arguments),
            None => owner + self.text(self.module.functions[function].name),
        }
    }
}
