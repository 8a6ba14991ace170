//! Statements, but for branches and loops.

use umbrage_base::Stage;
use umbrage_vsir::{self as vsir, Inst, Lane, Op, Operand};

use super::Specialiser;
use super::flow::Next;
use super::profiles::require_stage;
use crate::values::{Evaluate, Result, Stop};
use crate::{ExprId, Modifiers, StmtId, StmtKind, Storage, VariableId};

impl Specialiser<'_> {
    pub(super) fn initialise_statics(&mut self) -> Result {
        let module = self.module;
        for &variable in module.globals.iter().chain(&self.entry.uniforms) {
            let declared = &module.variables[variable];
            if matches!(declared.storage, Storage::Uniform(_)) && declared.is(Modifiers::WRITTEN) {
                let place = self.variable_place(variable)?;
                self.load(&place)?;
                self.variables.declare(&mut self.values, variable, Some(0))?;
            }
        }
        for &variable in &module.statics {
            self.values.at(module.variables[variable].span);
            match module.variables[variable].initialiser {
                Some(value) => self.initialiser(variable, value)?,
                None => self.values.push_zeros(module.variables[variable].ty)?,
            }
            if let Some(id) = module.constant_id(variable) {
                let ty = self.values.numeric(module.variables[variable].ty)?.scalar.lowered().vector(1);
                let default = self.values.stack.pop().and_then(Lane::constant).unwrap_or(0) as u32;
                let value = self.values.builder.emit(Inst::new(Op::HostConstant, ty).on(id).at(default), &[]);
                self.values.push(value);
            }
            let local = self.variables.declare(&mut self.values, variable, Some(0))?;
            if module.variables[variable].initialiser.is_none() {
                self.variables.make_queries(&mut self.values, local)?;
            }
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, id: StmtId) -> Result {
        let crate::Stmt { ref kind, span } = self.module.stmts[id];
        let (nesting, stack) = (self.values.budget.nesting, self.values.stack.len());
        self.values.descend(span)?;
        self.mark_scope();
        let outcome = match *kind {
            StmtKind::Block(list) => self.block(&self.module.stmt_lists[list]),
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Declare(variable) => self.declaration(variable),
            StmtKind::If { branches, otherwise } => self.if_chain(&self.module.branches[branches], otherwise),
            StmtKind::Loop { .. } => self.any_loop(id),
            StmtKind::Switch { hint, selector, cases } => {
                self.switch(hint, selector, &self.module.cases[cases])
            }
            StmtKind::Break => self.targets.breaks.map_or(Ok(()), |label| self.break_to(label)),
            StmtKind::Continue => self.next_trip(),
            StmtKind::Return(value) => {
                return self.return_statement(value).inspect(|()| self.values.budget.nesting = nesting);
            }
            StmtKind::Discard => {
                let always = self.values.builder.splat(vsir::Type::BOOL, 1);
                self.discard(always)
            }
        };
        self.values.budget.nesting = nesting;
        match outcome {
            Err(Stop::Unreachable) => self.values.stack.truncate(stack),
            other => other?,
        }
        Ok(())
    }

    fn block(&mut self, statements: &[StmtId]) -> Result {
        for &statement in statements {
            self.statement(statement)?;
            self.liveness.dead_after(statement).for_each(|variable| self.variables.note_dead(variable));
            if !self.is_running() {
                break;
            }
        }
        for &statement in statements {
            if let StmtKind::Declare(variable) = self.module.stmts[statement].kind {
                self.variables.leave_scope(variable);
            }
        }
        Ok(())
    }

    fn declaration(&mut self, variable: VariableId) -> Result {
        let declared = &self.module.variables[variable];
        if declared.storage != Storage::Static {
            let start = self.values.stack.len();
            declared.initialiser.map_or(Ok(()), |value| self.initialiser(variable, value))?;
            self.variables.declare(&mut self.values, variable, declared.initialiser.map(|_| start))?;
        }
        Ok(())
    }

    fn initialiser(&mut self, variable: VariableId, value: ExprId) -> Result {
        if self.module.variables[variable].is(Modifiers::IN_OWN_INITIALISER) {
            self.variables.declare(&mut self.values, variable, None)?;
        }
        self.expr(value)
    }

    pub(super) fn next_trip(&mut self) -> Result {
        match self.targets.continues {
            Some(Next::Trip(label)) => self.break_to(label),
            Some(Next::Loop { label, step, test }) => {
                step.map_or(Ok(()), |step| self.effect(step))?;
                if let Some(test) = test {
                    let condition = self.vector(test)?;
                    self.break_if(condition, false, label)?;
                }
                if self.is_running() { self.continue_to(label) } else { Ok(()) }
            }
            None => Ok(()),
        }
    }

    /// A function whose only `return` is its last statement leaves its result on the stack.
    fn return_statement(&mut self, value: Option<ExprId>) -> Result {
        let start = self.values.stack.len();
        match value.map_or(Ok(()), |value| self.expr(value)) {
            Err(Stop::Unreachable) => {
                self.values.stack.truncate(start);
                return Ok(());
            }
            other => other?,
        }
        let Some((label, result)) = self.targets.returns else { return Ok(()) };
        if let Some(result) = result {
            self.variables.write(&mut self.values, result, 0, &[], start)?;
        }
        self.values.stack.truncate(start);
        self.break_to(label)
    }

    pub(super) fn discard(&mut self, condition: Operand) -> Result {
        require_stage(&self.values, self.options, Stage::Pixel, "discarding")?;
        if self.values.builder.lane(condition, 0) != Lane::ZERO {
            self.values.builder.emit(Inst::new(Op::Discard, vsir::Type::VOID), &[condition]);
        }
        Ok(())
    }
}
