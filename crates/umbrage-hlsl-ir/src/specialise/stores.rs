//! Assignments, updates and output arguments, in each language's order of evaluation.

use umbrage_base::Rule;

use super::Specialiser;
use super::deref::DerefVisit;
use crate::values::{Evaluate, Result, Stop};
use crate::{BinaryOp, Deref, ExprId, TypeId, UpdateForm};

impl Specialiser<'_> {
    pub(super) fn assign(&mut self, target: Deref, value: ExprId, id: ExprId) -> Result {
        if let Some((local, first, picks)) = self.local_part(target) {
            let start = self.operands(&[value], id)?;
            return self.variables.write(&mut self.values, local, first, picks, start);
        }
        let early = self.options.language.has(Rule::RightToLeft).then(|| self.operands(&[value], id));
        let (early, place) = (early.transpose()?, self.target(target, &mut DerefVisit::store())?);
        let start = early.map_or_else(|| self.operands(&[value], id), Ok)?;
        self.store(&place, start)
    }

    /// The place that an output argument names.
    pub(super) fn reference(&self, argument: ExprId) -> Result<Deref> {
        self.module.exprs[argument].kind.deref().ok_or(Stop::GaveUp)
    }

    /// Stores the values at the top of the stack, which have these types, to output arguments in turn, and takes them off.
    pub(super) fn store_outputs(&mut self, outputs: &[ExprId], types: &[TypeId]) -> Result {
        let (module, end) = (self.module, self.values.stack.len());
        let start = end - types.iter().map(|&ty| module.types.components(ty)).sum::<usize>();
        let mut first = start;
        for (&output, &ty) in outputs.iter().zip(types) {
            let next = first + module.types.components(ty);
            self.values.stack.extend_from_within(std::mem::replace(&mut first, next)..next);
            self.values.cast(ty, module.exprs[output].ty, end)?;
            let place = self.target(self.reference(output)?, &mut DerefVisit::store())?;
            self.store(&place, end)?;
            self.values.stack.truncate(end);
        }
        self.values.stack.truncate(start);
        Ok(())
    }

    /// FXC follows the target once for each time that it is loaded or stored to. That shows where an index has changed
    /// in between: `a[n] += next(n)` stores to the old element, and loads from the new one. DXC follows it once, after
    /// the value.
    pub(super) fn update(&mut self, op: BinaryOp, target: Deref, value: ExprId, form: UpdateForm) -> Result {
        let (start, visit) = (self.values.stack.len(), &mut DerefVisit::store());
        let (own, ty) = (self.module.deref_type(target), self.module.exprs[value].ty);
        let span = self.values.span;
        let is_once = self.options.language.has(Rule::RightToLeft);
        let mut early =
            (form == UpdateForm::Compound && !is_once).then(|| self.target(target, visit)).transpose()?;
        self.expr(value)?;
        let (old, sole) = (self.values.stack.len(), is_once.then(|| self.target(target, visit)).transpose()?);
        early = early.or(sole);
        if form == UpdateForm::Postfix {
            let place = sole.map_or_else(|| self.target(target, visit), Ok)?;
            self.load(&place)?;
        }
        // Under such an `if`, FXC's first evaluation of an index does not serve again.
        if self.is_under_constant_if && form != UpdateForm::Prefix {
            visit.expire();
        }
        let (new, place) = (self.values.stack.len(), sole.map_or_else(|| self.target(target, visit), Ok)?);
        self.values.at(span);
        if form == UpdateForm::Postfix && visit.is_settled() {
            self.values.stack.extend_from_within(old..new);
        } else {
            self.load(&place)?;
        }
        self.values.cast(own, ty, new)?;
        self.values.stack.extend_from_within(start..old);
        self.values.binary(op, self.values.numeric(ty)?, new)?;
        self.values.cast(ty, own, new)?;
        let place = early.map_or_else(|| self.target(target, visit), Ok)?;
        self.store(&place, new)?;
        if form == UpdateForm::Postfix {
            self.values.stack.truncate(new);
        }
        self.values.keep(start, if form == UpdateForm::Postfix { old } else { new });
        Ok(())
    }
}
