//! Assignments, updates and output arguments, in FXC's order of evaluation.

use super::deref::Visit;
use super::{Result, Specialiser};
use crate::{BinaryOp, ExprId, TypeId, UpdateForm};

impl Specialiser<'_> {
    pub(super) fn assign(&mut self, target: ExprId, value: ExprId, id: ExprId) -> Result {
        if let Some((local, first, picks)) = self.local_part(target) {
            let start = self.operands(&[value], id)?;
            return self.write_locals(local, first, picks, start);
        }
        let place = self.target(target, &mut Visit::store())?;
        let start = self.operands(&[value], id)?;
        self.store(&place, start)
    }

    /// Stores the components from `start` on, of type `ty`, to an output argument, and takes them off.
    pub(super) fn output(&mut self, target: ExprId, ty: TypeId, start: usize) -> Result {
        self.cast(ty, self.module.exprs[target].ty, start)?;
        let place = self.target(target, &mut Visit::store())?;
        self.store(&place, start)?;
        self.stack.truncate(start);
        Ok(())
    }

    /// FXC follows the target once for each time that it is loaded or stored to. That shows where an index has changed
    /// in between: `a[n] += next(n)` stores to the old element, and loads from the new one.
    pub(super) fn update(&mut self, op: BinaryOp, target: ExprId, value: ExprId, form: UpdateForm) -> Result {
        let (start, visit) = (self.stack.len(), &mut Visit::store());
        let [own, ty] = [target, value].map(|expr| self.module.exprs[expr].ty);
        let span = self.span;
        let early = (form == UpdateForm::Compound).then(|| self.target(target, visit)).transpose()?;
        self.expr(value)?;
        let old = self.stack.len();
        if form == UpdateForm::Postfix {
            let place = self.target(target, visit)?;
            self.load(&place)?;
        }
        let (new, place) = (self.stack.len(), self.target(target, visit)?);
        self.at(span);
        if form == UpdateForm::Postfix && visit.is_settled() {
            self.stack.extend_from_within(old..new);
        } else {
            self.load(&place)?;
        }
        self.cast(own, ty, new)?;
        self.stack.extend_from_within(start..old);
        self.binary(op, self.numeric(ty)?, new)?;
        self.cast(ty, own, new)?;
        let place = early.map_or_else(|| self.target(target, visit), Ok)?;
        self.store(&place, new)?;
        if form == UpdateForm::Postfix {
            self.stack.truncate(new);
        }
        self.keep(start, if form == UpdateForm::Postfix { old } else { new });
        Ok(())
    }
}
