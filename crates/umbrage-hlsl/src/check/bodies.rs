//! The second phase: each function's body is checked by itself, from its syntax tree and its place among the scopes.
//!
//! A body sees only what was declared before it, except that a method sees its whole struct. Diagnostics and static
//! variables are merged with those of the declarations, so both end up in the order of the source.

use rustc_hash::FxHashSet;
use umbrage_base::{List, Name};
use umbrage_hlsl_ir::{ExprId, Function, FunctionId, StmtKind, Variable, VariableId};

use super::templates::LazyBody;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, Identifier};
use crate::scopes::Viewpoint;

/// Where in a function the checker is. The default is outside any.
#[derive(Clone, Copy, Default)]
pub(super) struct BodyContext {
    pub(super) function: Option<FunctionId>,
    pub(super) this: Option<VariableId>,
    pub(super) in_loop: bool,
    /// The innermost loop or switch is a switch.
    pub(super) in_switch: bool,
    /// In the value of a state, which is never run.
    pub(super) in_state: bool,
    /// In `sizeof` or `__decltype`.
    pub(super) is_unevaluated: bool,
}

/// What the declarations have put off, in the order of the source.
#[derive(Default)]
pub(super) struct Agenda(Vec<AgendaItem>);

impl Agenda {
    pub(super) fn with_capacity(bodies: usize) -> Self {
        Self(Vec::with_capacity(bodies))
    }
}

struct AgendaItem {
    task: AgendaTask,
    /// How many diagnostics and static variables the declarations had given by then.
    diagnostics_before: usize,
    statics_before: usize,
}

enum AgendaTask {
    Body(FunctionId, List<ast::StmtId>, Viewpoint),
    /// `static const int S::n = 3;`, whose value the bodies before it must not see.
    StaticMember(VariableId, ExprId),
}

impl TypeChecker<'_> {
    /// Has a function's body checked as seen from here, if it has one.
    pub(super) fn add_body(&mut self, function: FunctionId, written: ast::FunctionId) {
        match self.ast[written].body {
            // A method of a local struct is a part of the body around it.
            Some(stmts) if self.body.function.is_some() => self.check_body(function, stmts),
            _ if self.instantiations.is_active() => {
                let viewpoint = self.scopes.viewpoint();
                self.functions[function].lazy = Some(LazyBody { written, viewpoint, is_called: false });
            }
            None => {}
            Some(stmts) => self.put_off(AgendaTask::Body(function, stmts, self.scopes.viewpoint())),
        }
    }

    /// Gives a static member the value of its definition outside the struct. That is also where it is initialised.
    pub(super) fn initialise_static_member(&mut self, id: VariableId, value: ExprId) {
        self.module.variables[id].initialiser = Some(value);
        self.module.statics.push(id);
        self.put_off(AgendaTask::StaticMember(id, value));
    }

    fn put_off(&mut self, task: AgendaTask) {
        let (diagnostics_before, statics_before) =
            (self.reporter.diagnostics().len(), self.module.statics.len());
        self.agenda.0.push(AgendaItem { task, diagnostics_before, statics_before });
    }

    pub(super) fn check_bodies(&mut self) {
        let (Agenda(agenda), end) = (std::mem::take(&mut self.agenda), self.scopes.viewpoint());
        let mut listed_twice = FxHashSet::default();
        for item in &agenda {
            if let AgendaTask::StaticMember(id, _) = item.task {
                self.module.variables[id].initialiser = None;
                listed_twice.insert(id);
            }
        }
        let mut diagnostics = self.reporter.take().into_iter();
        let mut statics = std::mem::take(&mut self.module.statics).into_iter();
        let (mut diagnostics_merged, mut statics_merged) = (0, 0);
        for AgendaItem { task, diagnostics_before, statics_before } in agenda {
            diagnostics
                .by_ref()
                .take(diagnostics_before - diagnostics_merged)
                .for_each(|it| self.reporter.add(it));
            self.module.statics.extend(statics.by_ref().take(statics_before - statics_merged));
            (diagnostics_merged, statics_merged) = (diagnostics_before, statics_before);
            match task {
                AgendaTask::Body(function, stmts, viewpoint) => {
                    self.scopes.resume(viewpoint);
                    self.check_body(function, stmts);
                }
                AgendaTask::StaticMember(id, value) => self.module.variables[id].initialiser = Some(value),
            }
        }
        diagnostics.for_each(|it| self.reporter.add(it));
        self.module.statics.extend(statics);
        self.module.statics.retain(|id| !listed_twice.remove(id));
        self.scopes.resume(end);
    }

    pub(super) fn check_body(&mut self, function: FunctionId, stmts: List<ast::StmtId>) {
        let Function { parameters, span, result, .. } = self.module.functions[function];
        let this = self.functions[function].has_this.then(|| self.module.variable_lists[parameters][0]);
        let outer = std::mem::replace(
            &mut self.body,
            BodyContext { function: Some(function), this, ..BodyContext::default() },
        );
        self.scopes.open_block();
        for position in 0..parameters.len() {
            let parameter = self.module.variable_lists[parameters][position];
            let Variable { name, span, ty, .. } = self.module.variables[parameter];
            self.completed(ty, span);
            if name != Name(0) {
                self.declare(Identifier { name, span }, ScopeSymbol::Variable(parameter));
            }
        }
        self.completed(result, span);
        let mut body = self.statements(&self.ast[stmts]);
        if self.functions[function].inline.is_some() {
            let requests = self.inline_requirements(function, span).into_iter();
            let mut all =
                Vec::from_iter(requests.map(|request| self.module.add_stmt(StmtKind::Expr(request), span)));
            all.extend(&self.module.stmt_lists[body]);
            body = self.module.stmt_lists.add_slice(&all);
        }
        self.scopes.close_block();
        self.module.functions[function].body = Some(self.module.add_stmt(StmtKind::Block(body), span));
        self.body = outer;
        self.check_returns(function);
    }
}
