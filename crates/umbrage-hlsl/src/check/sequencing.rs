//! When the parts of an expression run: operators that skip an operand, and values that must be evaluated only once.

use smallvec::SmallVec;
use umbrage_base::{Rule, Span, codes};
use umbrage_hlsl_ir::{
    BinaryOp, Deref, ExprId, ExprKind, Literal, Numeric, PathStep, Scalar, Selector, Storage, TypeId,
    UnaryOp, VariableId,
};

use super::TypeChecker;

impl TypeChecker<'_> {
    /// Whether evaluating an expression where the source does not could show: by a side effect, by an index that is out of
    /// bounds, or by the time that it takes. Any other can be computed and dropped, which needs no branch.
    fn must_be_skipped(&self, root: ExprId) -> bool {
        let (module, mut work) = (&*self.module, SmallVec::<[ExprId; 16]>::from_slice(&[root]));
        while let Some(id) = work.pop() {
            match module.exprs[id].kind {
                // With short circuits, their other operands have passed this test already.
                ExprKind::Select { condition: first, .. }
                | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _)
                    if self.options.has(Rule::ShortCircuits)
                        && !module.types.has_objects(module.exprs[id].ty) =>
                {
                    work.push(first);
                    continue;
                }
                ExprKind::Load(deref) => {
                    let is_shared = deref
                        .variable()
                        .is_some_and(|it| module.variables[it].storage == Storage::GroupShared);
                    let may_fault = |(outer, step): (TypeId, PathStep)| {
                        matches!(step.selector, Selector::Index(index)
                            if module.types.is_object(outer) || !matches!(module.exprs[index].kind, ExprKind::Literal(_)))
                    };
                    if is_shared || module.path(deref).any(may_fault) {
                        return true;
                    }
                }
                ExprKind::Intrinsic(intrinsic, _) if intrinsic.is_pure() => {}
                ExprKind::Literal(_)
                | ExprKind::Cast(_)
                | ExprKind::Construct(_)
                | ExprKind::Unary(..)
                | ExprKind::Binary(..) => {}
                _ => return true,
            }
            module.for_operands(id, |operand| work.push(operand));
        }
        false
    }

    fn has_side_effects(&self, root: ExprId) -> bool {
        let mut found = false;
        self.module.for_subexpressions(root, |id| {
            found |= matches!(
                self.module.exprs[id].kind,
                ExprKind::Call { .. }
                    | ExprKind::Method(..)
                    | ExprKind::Assign { .. }
                    | ExprKind::Update { .. }
                    | ExprKind::Reference(_)
            );
        });
        found
    }

    /// Refuses a condition that has several components, where an operator skips its operands.
    pub(super) fn refuse_wide_condition(
        &mut self,
        ty: TypeId,
        operator: &str,
        intrinsic: &str,
        span: Span,
    ) -> Option<ExprId> {
        ty.numeric().filter(|it| *it != Numeric::scalar(it.scalar))?;
        Some(self.fail_on(codes::NOT_SCALAR, span, [ty], |[ty]| {
            format!("since HLSL 2021 `{operator}` needs a scalar, but this is `{ty}`; `{intrinsic}` takes vectors and matrices")
        }))
    }

    /// `&&` or `||` on two bools, of which the second is evaluated only if it matters.
    pub(super) fn short_circuit(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        if !self.must_be_skipped(right) {
            return self.add(ExprKind::Binary(op, left, right), TypeId::BOOL, span);
        }
        let known = self.literal(Literal::Bool(op == BinaryOp::Or), Scalar::Bool, span);
        let (if_true, if_false) = if op == BinaryOp::Or { (known, right) } else { (right, known) };
        self.add(ExprKind::Choice { condition: left, if_true, if_false }, TypeId::BOOL, span)
    }

    /// Even without short circuits, DXC skips an arm of `?:` that is a scalar under a plain constant.
    pub(super) fn skips_before_2021(&self, condition: ExprId, ty: TypeId) -> bool {
        if ty.numeric().is_none_or(|it| it != Numeric::scalar(it.scalar)) {
            return false;
        }
        let mut has_paths = false;
        self.module.for_subexpressions(condition, |id| {
            has_paths |= self.module.exprs[id].kind.deref().is_some_and(|deref| !deref.path.is_empty())
        });
        !has_paths && self.is_constant(condition)
    }

    /// In every version, DXC skips an arm of a `?:` of bools that an `if` tests.
    pub(super) fn skip_in_test(&mut self, test: ExprId) {
        let mut parts = SmallVec::<[ExprId; 4]>::from_slice(&[test]);
        while let Some(part) = parts.pop() {
            match self.module.exprs[part].kind {
                _ if self.ty(part) != TypeId::BOOL => {}
                ExprKind::Unary(UnaryOp::Not, operand) => parts.push(operand),
                ExprKind::Select { condition, if_true, if_false } => {
                    if self.needs_branch([if_true, if_false]) {
                        self.module.exprs[part].kind = ExprKind::Choice { condition, if_true, if_false };
                        parts.extend([if_true, if_false]);
                    }
                    parts.push(condition);
                }
                _ => {}
            }
        }
    }

    /// Whether `?:` needs a branch to evaluate only one of its arms.
    pub(super) fn needs_branch(&self, arms: [ExprId; 2]) -> bool {
        // A resource is chosen by its index, with no branch.
        let test =
            if self.has_objects(self.ty(arms[0])) { Self::has_side_effects } else { Self::must_be_skipped };
        arms.into_iter().any(|arm| test(self, arm))
    }

    /// Gives the store of a value to a temporary, and a load of that.
    pub(super) fn kept(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let (ty, span) = (self.stored_type(value), self.span(value));
        let (temporary, value) = (self.temporary(ty, span), self.cast(value, ty, span));
        (self.store(temporary, value, span), temporary)
    }

    /// The same place, which can be named again after `changed` variables and any statics have changed, and what must run
    /// before it.
    pub(super) fn with_pinned_indices(
        &mut self,
        place: ExprId,
        changed: &[VariableId],
    ) -> (Option<ExprId>, ExprId) {
        let ExprKind::Load(deref) = self.module.exprs[place].kind else { return (None, place) };
        let (mut steps, mut before) =
            (SmallVec::<[PathStep; 4]>::from_slice(&self.module.steps[deref.path]), None);
        for step in &mut steps {
            if let Selector::Index(index) = step.selector
                && (self.has_side_effects(index) || self.reads_any(index, changed))
            {
                let (store, index) = self.kept(index);
                (step.selector, before) = (Selector::Index(index), Some(self.after(before, store)));
            }
        }
        if before.is_none() {
            return (None, place);
        }
        let deref = Deref { path: self.module.steps.add_slice(&steps), ..deref };
        (before, self.add(ExprKind::Load(deref), self.ty(place), self.span(place)))
    }

    fn reads_any(&self, root: ExprId, changed: &[VariableId]) -> bool {
        let mut found = false;
        self.module.for_subexpressions(root, |id| {
            found |= self.module.exprs[id].kind.deref().and_then(Deref::variable).is_some_and(|id| {
                let variable = &self.module.variables[id];
                changed.contains(&id)
                    || matches!(variable.storage, Storage::Static | Storage::GroupShared)
                        && !variable.is(umbrage_hlsl_ir::Modifiers::CONST)
            });
        });
        found
    }
}
