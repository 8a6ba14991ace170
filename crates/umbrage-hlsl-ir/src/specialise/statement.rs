//! Statements, but for loops.

use smallvec::SmallVec;
use umbrage_vsir::{self as vsir, Flags, Inst, Lane, Op, Operand};

use super::flow::Next;
use super::locals::Binding;
use super::{Result, Specialiser, Stop};
use crate::{Case, ExprId, Hint, StmtId, StmtKind, Storage, VariableId};

fn flags(hint: Hint) -> Flags {
    match hint {
        Hint::Branch => Flags::BRANCH,
        Hint::Flatten => Flags::FLATTEN,
        _ => Flags::empty(),
    }
}

impl Specialiser<'_> {
    pub(super) fn initialise_statics(&mut self) -> Result {
        let module = self.module;
        for &variable in module.globals.iter().chain(&self.entry()?.uniforms) {
            let declared = &module.variables[variable];
            if matches!(declared.storage, Storage::Uniform(_)) && declared.is(crate::Modifiers::WRITTEN) {
                std::hint::cold_path();
                let place = self.variable_place(variable)?;
                self.load(&place)?;
                self.declare(variable, Some(0))?;
            }
        }
        for &variable in
            module.globals.iter().filter(|&&variable| module.variables[variable].storage == Storage::Static)
        {
            self.at(module.variables[variable].span);
            match module.variables[variable].initialiser {
                Some(value) => self.expr(value)?,
                None => self.push_zeros(module.variables[variable].ty)?,
            }
            if let Some(id) = module.constant_id(variable) {
                let ty = self.numeric(module.variables[variable].ty)?.scalar.lowered().vector(1);
                let default = self.stack.pop().and_then(Lane::constant).unwrap_or(0) as u32;
                let value = self.builder.emit(Inst::new(Op::HostConstant, ty).on(id).at(default), &[]);
                self.push(value);
            }
            self.declare(variable, Some(0))?;
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, id: StmtId) -> Result {
        let crate::Stmt { ref kind, span } = self.module.stmts[id];
        let (nesting, stack) = (self.nesting, self.stack.len());
        self.descend(span)?;
        self.at(span);
        let outcome = match *kind {
            StmtKind::Block(list) => self.block(&self.module.stmt_lists[list]),
            StmtKind::Expr(expr) => self.effect(expr),
            StmtKind::Declare(variable) => self.declaration(variable),
            StmtKind::If { hint, condition, then, otherwise } => {
                self.branch(hint, condition, then, otherwise)
            }
            StmtKind::Loop { .. } => self.any_loop(id),
            StmtKind::Switch { hint, selector, cases } => {
                self.switch(hint, selector, &self.module.cases[cases])
            }
            StmtKind::Break => self.targets.breaks.map_or(Ok(()), |label| self.break_to(label)),
            StmtKind::Continue => self.next_trip(),
            StmtKind::Return(value) => {
                return self.return_statement(value).inspect(|()| self.nesting = nesting);
            }
            StmtKind::Discard => {
                let always = self.builder.splat(vsir::Type::BOOL, 1);
                self.discard(always)
            }
        };
        self.nesting = nesting;
        match outcome {
            Err(Stop::Unreachable) => self.stack.truncate(stack),
            other => other?,
        }
        Ok(())
    }

    fn block(&mut self, statements: &[StmtId]) -> Result {
        for &statement in statements {
            self.statement(statement)?;
            if !self.is_running() {
                break;
            }
        }
        for &statement in statements {
            if let StmtKind::Declare(variable) = self.module.stmts[statement].kind {
                self.retire(variable);
            }
        }
        Ok(())
    }

    pub(super) fn retire(&mut self, variable: VariableId) {
        if let Binding::Local(id) = self.binding(variable)
            && self.module.variables[variable].storage != Storage::Static
        {
            self.locals.retire(id);
        }
    }

    fn declaration(&mut self, variable: VariableId) -> Result {
        let declared = &self.module.variables[variable];
        if declared.storage != Storage::Static {
            let start = self.stack.len();
            declared.initialiser.map_or(Ok(()), |value| self.expr(value))?;
            self.declare(variable, declared.initialiser.map(|_| start))?;
        }
        Ok(())
    }

    pub(super) fn condition(&mut self, condition: ExprId) -> Result<Operand> {
        self.vector(condition)
    }

    #[inline(never)]
    fn branch(&mut self, hint: Hint, condition: ExprId, then: StmtId, otherwise: Option<StmtId>) -> Result {
        let may_steer = self.options.is_legacy() && !self.compares_with_true(condition);
        let condition = self.condition(condition)?;
        let steered =
            may_steer.then(|| self.static_condition(hint, condition, [Some(then), otherwise])).flatten();
        let (condition, hint) = steered.map_or((condition, hint), |condition| (condition, Hint::Branch));
        if let Some(taken) = self.builder.as_splat(condition) {
            return (if taken != 0 { Some(then) } else { otherwise })
                .map_or(Ok(()), |arm| self.statement(arm));
        }
        if hint == Hint::Branch
            && let Some(profile) =
                self.options.direct3d_9.filter(|it| it.branching() == umbrage_base::Branching::None)
        {
            return Err(self.error(3528, format!("{profile} has no flow control")));
        }
        let (first, span) = (self.builder.function.insts.len(), self.span);
        self.open(Op::If, flags(hint), &[condition])?;
        self.statement(then)?;
        self.next_arm(Op::Else, &[])?;
        otherwise.map_or(Ok(()), |arm| self.statement(arm))?;
        let stores = |inst: &Inst| {
            matches!(inst.op, Op::StoreBuffer | Op::StoreTexel | Op::Atomic | Op::Increment | Op::Decrement)
        };
        if hint == Hint::Flatten
            && !self.options.lenient
            && self.builder.function.insts[first..].iter().any(stores)
        {
            self.at(span);
            return Err(
                self.error(3705, "a branch that stores to a view or to shared memory cannot be flattened")
            );
        }
        self.close()
    }

    #[cold]
    fn switch(&mut self, hint: Hint, selector: ExprId, cases: &[Case]) -> Result {
        let selector = self.vector(selector)?;
        if self.options.direct3d_9.is_some() {
            self.check_selector(selector)?;
        }
        let outer = self.targets;
        if let Some(value) = self.builder.as_splat(selector) {
            let find = |label| cases.iter().position(|case| case.label == label);
            let first = find(Some(value as u32)).or_else(|| find(None)).unwrap_or(cases.len());
            self.targets.breaks = Some(self.open(Op::Block, Flags::empty(), &[])?);
            self.run_cases(&cases[first..])?;
        } else if hint == Hint::Flatten || self.options.without_integers().is_some() {
            self.targets.breaks = Some(self.open(Op::Block, Flags::empty(), &[])?);
            self.cases_as_branches(selector, cases)?;
        } else {
            self.targets.breaks = Some(self.open(Op::Switch, flags(hint), &[selector])?);
            let mut first = 0;
            for group in cases.split_inclusive(|case| case.body.is_some()) {
                let labels: Option<SmallVec<[Operand; 4]>> =
                    group.iter().map(|case| case.label.map(|label| self.builder.int(label))).collect();
                self.next_arm(Op::Case, &labels.unwrap_or_default())?;
                self.run_cases(&cases[first..])?;
                first += group.len();
            }
        }
        self.targets = outer;
        self.close()
    }

    /// Only an `if` can be flattened, so each case becomes one, and the default comes last.
    fn cases_as_branches(&mut self, selector: Operand, cases: &[Case]) -> Result {
        let (mut first, mut default) = (0, cases.len());
        for group in cases.split_inclusive(|case| case.body.is_some()) {
            let none = self.builder.splat(vsir::Type::BOOL, 0);
            let is_meant = group.iter().try_fold(none, |any, case| {
                let label = self.builder.int(case.label?);
                let is_this = self.builder.op(Op::IEq, &[selector, label]);
                Some(self.builder.op(Op::Or, &[any, is_this]))
            });
            if let Some(is_meant) = is_meant {
                self.open(Op::If, Flags::FLATTEN, &[is_meant])?;
                self.run_cases(&cases[first..])?;
                self.targets
                    .breaks
                    .filter(|_| self.is_running())
                    .map_or(Ok(()), |label| self.break_to(label))?;
                self.next_arm(Op::Else, &[])?;
                self.close()?;
            } else {
                default = first;
            }
            first += group.len();
        }
        self.run_cases(&cases[default..])
    }

    /// Runs the first body, and those that it falls through to.
    fn run_cases(&mut self, cases: &[Case]) -> Result {
        for body in cases.iter().filter_map(|case| case.body) {
            self.statement(body)?;
            if !self.is_running() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn next_trip(&mut self) -> Result {
        match self.targets.continues {
            Some(Next::Trip(label)) => self.break_to(label),
            Some(Next::Loop { label, step, test }) => {
                step.map_or(Ok(()), |step| self.effect(step))?;
                if let Some(test) = test {
                    let condition = self.condition(test)?;
                    self.break_if(condition, false, label)?;
                }
                if self.is_running() { self.continue_to(label) } else { Ok(()) }
            }
            None => Ok(()),
        }
    }

    /// A function whose only `return` is its last statement leaves its result on the stack.
    fn return_statement(&mut self, value: Option<ExprId>) -> Result {
        let start = self.stack.len();
        match value.map_or(Ok(()), |value| self.expr(value)) {
            Err(Stop::Unreachable) => {
                self.stack.truncate(start);
                return Ok(());
            }
            other => other?,
        }
        let Some((label, result)) = self.targets.returns else { return Ok(()) };
        if let Some(result) = result {
            self.write_locals(result, 0, &[], start)?;
        }
        self.stack.truncate(start);
        self.break_to(label)
    }

    pub(super) fn discard(&mut self, condition: Operand) -> Result {
        self.require_stage(umbrage_base::Stage::Pixel, "discarding")?;
        if self.builder.lane(condition, 0) != Lane::ZERO {
            self.builder.emit(Inst::new(Op::Discard, vsir::Type::VOID), &[condition]);
        }
        Ok(())
    }

    pub(super) fn require_stage(&self, stage: umbrage_base::Stage, what: &str) -> Result {
        self.entry()?;
        let profile = self.options.profile;
        if profile.stage == stage {
            Ok(())
        } else {
            Err(self.error(4532, format!("{what} is not available in {profile}")))
        }
    }
}
