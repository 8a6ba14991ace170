//! Chains of operators, such as `a + b + c` and `a ? b : c ? d : e`. They are flat in the source and may be very long,
//! so they are evaluated with a loop, where other expressions recurse.

use smallvec::SmallVec;

use super::{Result, Specialiser};
use crate::{ExprId, ExprKind, TypeId};

impl Specialiser<'_> {
    /// A binary operator or a comma, and those that its first operand is made of.
    pub(super) fn operator_chain(&mut self, last: ExprId) -> Result {
        let exprs = &self.module.exprs;
        let (mut links, mut first) = (SmallVec::<[ExprId; 8]>::new(), last);
        loop {
            let left = match exprs[first].kind {
                ExprKind::Binary(_, left, _) | ExprKind::Comma(left, _) => left,
                ExprKind::Cast(left) if matches!(exprs[left].kind, ExprKind::Binary(..)) => left,
                _ => break,
            };
            links.push(std::mem::replace(&mut first, left));
        }
        self.steps += links.len() - 1;
        let start = self.operands(&[first], last)?;
        for &link in links.iter().rev() {
            match exprs[link].kind {
                ExprKind::Binary(op, left, right) => {
                    self.operands(&[right], link)?;
                    self.binary(op, self.numeric(exprs[left].ty)?, start)?
                }
                ExprKind::Comma(_, right) => {
                    self.stack.truncate(start);
                    self.expr(right)?
                }
                _ => self.cast_link(link, start)?,
            }
        }
        Ok(())
    }

    /// A `?:`, and those that its last operand is made of.
    pub(super) fn select_chain(&mut self, first: ExprId) -> Result {
        let exprs = &self.module.exprs;
        // Each link, where its operands start, and the warnings before its arms.
        let (mut links, mut last) = (SmallVec::<[(ExprId, usize, usize); 2]>::new(), first);
        loop {
            let start = self.stack.len();
            last = match exprs[last].kind {
                ExprKind::Select { condition, if_true, if_false } => {
                    self.operands(&[condition], last)?;
                    let count = self.count(exprs[last].ty)?;
                    self.stack.resize(start + count, self.stack[start]);
                    links.push((last, start, self.warnings.len()));
                    self.operands(&[if_true], last)?;
                    if_false
                }
                ExprKind::Cast(inner)
                    if matches!(exprs[inner].kind, ExprKind::Select { .. })
                        && exprs[inner].ty.numeric().is_some() =>
                {
                    links.push((last, start, 0));
                    inner
                }
                _ => break,
            };
        }
        self.steps += links.len() - 1;
        self.operands(&[last], first)?;
        for &(link, start, warned) in links.iter().rev() {
            if let ExprKind::Cast(_) = exprs[link].kind {
                self.cast_link(link, start)?;
                continue;
            }
            if self.stack[start].constant().is_some() {
                // The condition may be there to guard what is warned of.
                self.warnings.truncate(warned);
            }
            self.at(exprs[link].span);
            self.select_value(exprs[link].ty, start)?;
        }
        Ok(())
    }

    /// Applies a cast between two links to the value from `start` on the stack.
    fn cast_link(&mut self, link: ExprId, start: usize) -> Result {
        let crate::Expr { kind: ExprKind::Cast(value), ty, span } = self.module.exprs[link] else {
            return Ok(());
        };
        self.at(span);
        self.cast(self.module.exprs[value].ty, ty, start)
    }

    /// Replaces the conditions and the two values of any type, from `start` on the stack, with the choice.
    fn select_value(&mut self, ty: TypeId, start: usize) -> Result {
        let count = self.module.types.components(ty);
        if let Some(numeric) = ty.numeric() {
            self.select(numeric.scalar, start, count, numeric.columns.into());
            return Ok(());
        }
        let rows = self.rows(ty)?;
        let mut at = start;
        for row in
            rows.components.chunk_by(|a, b| a.scalar.is_some() && (a.segment, a.row) == (b.segment, b.row))
        {
            let first = self.stack.len();
            for part in [at, at + count, at + 2 * count] {
                self.stack.extend_from_within(part..part + row.len());
            }
            let is_decided =
                self.stack[first].constant().is_some() || self.stack[first + 1] == self.stack[first + 2];
            match row[0].scalar {
                None if !is_decided => {
                    return Err(self.needs_constant(3512, "a choice between objects must be constant"));
                }
                scalar => self.select(scalar.unwrap_or(crate::Scalar::Uint), first, row.len(), row.len()),
            }
            at += row.len();
        }
        self.keep(start, start + 3 * count);
        Ok(())
    }
}
