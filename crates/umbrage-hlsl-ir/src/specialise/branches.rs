//! `if`, `switch`, and the `?:` that skips an arm.

use smallvec::SmallVec;
use umbrage_base::{Branching, Rule, Span, codes};
use umbrage_vsir::{self as vsir, Flags, Inst, Op, Operand};

use super::Specialiser;
use super::place::{LValue, Root};
use crate::values::{Evaluate, Result, Stop};
use crate::{Branch, Case, ExprId, Hint, StmtId};

/// A longer chain of `else if` becomes a row of branches that leave one block, since Direct3D nests only 64 constructs.
const MOST_NESTED_BRANCHES: usize = 24;

fn flags(hint: Hint) -> Flags {
    match hint {
        Hint::Branch => Flags::BRANCH,
        Hint::Flatten => Flags::FLATTEN,
        _ => Flags::empty(),
    }
}

/// An `if` that has yet to be closed.
struct OpenIf {
    hint: Hint,
    first_inst: usize,
    span: Span,
}

impl Specialiser<'_> {
    pub(super) fn if_chain(&mut self, branches: &[Branch], otherwise: Option<StmtId>) -> Result {
        let outer = self.is_under_constant_if;
        let outcome = self.branches_in_turn(branches, otherwise);
        self.is_under_constant_if = outer;
        outcome
    }

    pub(super) fn is_constant_expression(&mut self, condition: ExprId) -> bool {
        let module = self.module;
        *self
            .constant_conditions
            .entry(condition)
            .or_insert_with(|| crate::evaluate(module, condition).is_some())
    }

    fn branches_in_turn(&mut self, branches: &[Branch], otherwise: Option<StmtId>) -> Result {
        let is_flat =
            branches.len() > MOST_NESTED_BRANCHES && branches.iter().any(|it| it.hint != Hint::Flatten);
        let exit = is_flat.then(|| self.open(Op::Block, Flags::empty(), &[])).transpose()?;
        let (mut open, mut last, start) =
            (SmallVec::<[OpenIf; 2]>::new(), otherwise, self.values.stack.len());
        for (at, branch) in branches.iter().enumerate() {
            let (condition, hint) = match self.branch_condition(&branches[at..], otherwise) {
                Err(Stop::Unreachable) => {
                    self.values.stack.truncate(start);
                    last = None;
                    break;
                }
                other => other?,
            };
            let known = self.values.builder.as_splat(condition);
            self.is_under_constant_if |= known.is_some() && self.is_constant_expression(branch.condition);
            match known {
                Some(0) => continue,
                Some(_) => {
                    last = Some(branch.body);
                    break;
                }
                None => {}
            }
            let opened = self.open_if(hint, condition, branch.span)?;
            self.statement(branch.body)?;
            exit.filter(|_| self.is_running()).map_or(Ok(()), |exit| self.break_to(exit))?;
            self.next_arm(Op::Else, &[])?;
            if is_flat { self.close_if(opened)? } else { open.push(opened) }
        }
        last.map_or(Ok(()), |body| self.statement(body))?;
        open.into_iter().rev().try_for_each(|opened| self.close_if(opened))?;
        exit.map_or(Ok(()), |_| self.close())
    }

    /// The condition of the first of some branches, and the hint that it is to be compiled with.
    fn branch_condition(
        &mut self,
        branches: &[Branch],
        otherwise: Option<StmtId>,
    ) -> Result<(Operand, Hint)> {
        let Branch { hint, condition, span, .. } = branches[0];
        self.values.at(span);
        let condition = self.vector(condition)?;
        let bodies = branches.iter().map(|branch| branch.body).chain(otherwise);
        let steered = self.static_condition(branches[0], condition, bodies);
        Ok(steered.map_or((condition, hint), |condition| (condition, Hint::Branch)))
    }

    fn open_if(&mut self, hint: Hint, condition: Operand, span: Span) -> Result<OpenIf> {
        if hint == Hint::Branch && self.options.capabilities.branching == Branching::None {
            return Err(self.values.error(codes::NO_FLOW_CONTROL, "this profile has no flow control"));
        }
        let first_inst = self.values.builder.function.insts().len();
        self.open(Op::If, flags(hint), &[condition])?;
        Ok(OpenIf { hint, first_inst, span })
    }

    fn close_if(&mut self, OpenIf { hint, first_inst, span }: OpenIf) -> Result {
        let stores = |inst: &Inst| {
            matches!(inst.op, Op::StoreBuffer | Op::StoreTexel | Op::Atomic | Op::Increment | Op::Decrement)
        };
        if hint == Hint::Flatten
            && !self.options.language.has(Rule::FlattenedStores)
            && self.values.builder.function.insts()[first_inst..].iter().any(stores)
        {
            self.values.at(span);
            return Err(self.values.error(
                codes::CANNOT_FLATTEN,
                "a branch that stores to a view or to shared memory cannot be flattened",
            ));
        }
        self.close()
    }

    /// An expression that evaluates one of two arms.
    pub(super) fn choice(&mut self, condition: ExprId, arms: [ExprId; 2]) -> Result {
        let (span, ty) = (self.values.span, self.module.exprs[arms[0]].ty);
        let condition = self.vector(condition)?;
        if let Some(known) = self.values.builder.as_splat(condition) {
            return self.expr(arms[usize::from(known == 0)]);
        }
        let (start, has_value) = (self.values.stack.len(), self.module.types.components(ty) > 0);
        let result = has_value.then(|| self.variables.temporary(&mut self.values, ty, None)).transpose()?;
        let opened = self.open_if(Hint::None, condition, span)?;
        for (position, arm) in arms.into_iter().enumerate() {
            if position > 0 {
                self.next_arm(Op::Else, &[])?;
            }
            match (self.expr(arm), result) {
                (Ok(()), Some(result)) => self.variables.write(&mut self.values, result, 0, &[], start)?,
                (Ok(()) | Err(Stop::Unreachable), _) => {}
                (Err(stop), _) => return Err(stop),
            }
            self.values.stack.truncate(start);
        }
        self.close_if(opened)?;
        if !self.values.builder.is_reachable() {
            return Err(Stop::Unreachable);
        }
        if let Some(result) = result {
            self.load(&LValue::new(Root::Local(result), ty))?;
            self.variables.retire(result);
        }
        Ok(())
    }

    pub(super) fn switch(&mut self, hint: Hint, selector: ExprId, cases: &[Case]) -> Result {
        let selector = self.vector(selector)?;
        if !self.options.capabilities.free_loops {
            self.check_selector(selector)?;
        }
        let outer = self.targets;
        if let Some(value) = self.values.builder.as_splat(selector) {
            let find = |label| cases.iter().position(|case| case.label == label);
            let first = find(Some(value as u32)).or_else(|| find(None)).unwrap_or(cases.len());
            self.targets.breaks = Some(self.open(Op::Block, Flags::empty(), &[])?);
            self.run_cases(&cases[first..])?;
        } else if hint == Hint::Flatten || !self.options.capabilities.integers {
            self.targets.breaks = Some(self.open(Op::Block, Flags::empty(), &[])?);
            self.cases_as_branches(selector, cases)?;
        } else {
            self.targets.breaks = Some(self.open(Op::Switch, flags(hint), &[selector])?);
            let mut first = 0;
            for group in cases.split_inclusive(|case| case.body.is_some()) {
                let labels: Option<SmallVec<[Operand; 4]>> =
                    group.iter().map(|case| case.label.map(|label| self.values.builder.int(label))).collect();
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
            let none = self.values.builder.splat(vsir::Type::BOOL, 0);
            let is_meant = group.iter().try_fold(none, |any, case| {
                let label = self.values.builder.int(case.label?);
                let is_this = self.values.builder.op(Op::IEq, &[selector, label]);
                Some(self.values.builder.op(Op::Or, &[any, is_this]))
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
}
