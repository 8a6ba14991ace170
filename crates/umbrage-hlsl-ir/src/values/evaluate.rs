//! The walk over the expressions that only compute. Each pushes its components.
//!
//! A chain such as `a + b + c` or `a ? b : c ? d : e` is flat in the source and may be very long, so it is evaluated with
//! a loop, where other expressions recurse.

use smallvec::SmallVec;
use umbrage_base::Rule;
use umbrage_vsir::{Lane, Operand};

use super::{OutputTypes, Result, Stop, ValueBuilder, constant};
use crate::{Expr, ExprId, ExprKind, Intrinsic, Module, Numeric, TypeId};

impl ValueBuilder<'_> {
    /// The positions of a call's arguments, in the order in which the language evaluates them.
    pub(crate) fn argument_order(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let is_backward = self.language.has(Rule::RightToLeft);
        (0..count).map(move |turn| if is_backward { count - 1 - turn } else { turn })
    }
}

/// A walk that knows what variables and calls mean.
pub(crate) trait Evaluate<'a> {
    fn module(&self) -> &'a Module;

    fn values(&mut self) -> &mut ValueBuilder<'a>;

    /// Pushes the value of a load, a store, a call or an object.
    fn impure(&mut self, id: ExprId) -> Result;

    fn expr(&mut self, id: ExprId) -> Result {
        let module = self.module();
        let (Expr { ref kind, ty, span }, values) = (module.exprs[id], self.values());
        if let ExprKind::Literal(literal) = *kind {
            values.stack.push(Lane::Constant(constant(literal, values.numeric(ty)?.scalar)));
            return Ok(());
        }
        values.descend(span)?;
        let outcome = match *kind {
            ExprKind::Cast(value) if !module.types.is_interface(ty) => {
                self.operands(&[value], id).and_then(|start| self.cast_link(id, start))
            }
            ExprKind::Construct(list) => self.construct(&module.expr_lists[list], ty),
            ExprKind::Unary(op, value) => self.operands(&[value], id).and_then(|start| {
                let values = self.values();
                values.unary(op, values.numeric(ty)?, start)
            }),
            ExprKind::Binary(..) | ExprKind::Comma(..) => self.operator_chain(id),
            ExprKind::Select { .. } => self.select_chain(id),
            _ => self.impure(id),
        };
        self.values().budget.nesting -= 1;
        outcome
    }

    /// Evaluates an expression and drops its value.
    fn effect(&mut self, id: ExprId) -> Result {
        let start = self.values().stack.len();
        self.expr(id)?;
        self.values().stack.truncate(start);
        Ok(())
    }

    /// Evaluates a scalar or a vector to one operand.
    fn vector(&mut self, id: ExprId) -> Result<Operand> {
        let (ty, start) = (self.module().exprs[id].ty, self.values().stack.len());
        self.expr(id)?;
        let values = self.values();
        let operand = values.vector_at(values.numeric(ty)?, start)?;
        values.stack.truncate(start);
        Ok(operand)
    }

    /// Pushes the operands of `parent`, and gives where they start.
    fn operands(&mut self, operands: &[ExprId], parent: ExprId) -> Result<usize> {
        let (exprs, start) = (&self.module().exprs, self.values().stack.len());
        for (turn, position) in self.values().argument_order(operands.len()).enumerate() {
            let operand = operands[position];
            if exprs[operand].ty == TypeId::ERROR {
                return Err(Stop::GaveUp);
            }
            let earlier = self.values().stack.len() - start;
            self.expr(operand)?;
            if turn > 0 && self.values().language.has(Rule::RightToLeft) {
                self.values().stack[start..].rotate_left(earlier);
            }
        }
        self.values().at(exprs[parent].span);
        Ok(start)
    }

    /// Pushes the result of an intrinsic that [only computes](Intrinsic::is_pure), and then the values for its outputs.
    fn pure_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        id: ExprId,
    ) -> Result<OutputTypes> {
        let (module, (inputs, outputs)) = (self.module(), self.module().split_outputs(arguments));
        let (start, values) = (self.operands(inputs, id)?, self.values());
        let types = inputs.iter().map(|&input| values.numeric(module.exprs[input].ty));
        let types: SmallVec<[Numeric; 3]> = types.collect::<Result<_>>()?;
        values.intrinsic(intrinsic, &types, module.exprs[id].ty, outputs.len(), start)
    }

    fn construct(&mut self, operands: &[ExprId], ty: TypeId) -> Result {
        let (module, first) = (self.module(), self.values().stack.len());
        self.values().count(ty)?;
        let fields = module.types.fields(ty);
        for (at, &operand) in operands.iter().enumerate() {
            let (start, from) = (self.values().stack.len(), module.exprs[operand].ty);
            self.expr(operand)?;
            if fields
                .get(at)
                .is_none_or(|field| (field.ty, field.first_component as usize) != (from, start - first))
            {
                self.values().convert_components(from, ty, start - first, start)?;
            }
        }
        Ok(())
    }

    /// A binary operator or a comma, and those that its first operand is made of.
    fn operator_chain(&mut self, last: ExprId) -> Result {
        let exprs = &self.module().exprs;
        let (mut links, mut first) = (SmallVec::<[ExprId; 8]>::new(), last);
        loop {
            let left = match exprs[first].kind {
                ExprKind::Binary(_, left, _) | ExprKind::Comma(left, _) => left,
                ExprKind::Cast(left) if matches!(exprs[left].kind, ExprKind::Binary(..)) => left,
                _ => break,
            };
            links.push(std::mem::replace(&mut first, left));
        }
        self.values().budget.steps += links.len() - 1;
        let start = self.operands(&[first], last)?;
        for &link in links.iter().rev() {
            match exprs[link].kind {
                ExprKind::Binary(op, left, right) => {
                    self.operands(&[right], link)?;
                    let values = self.values();
                    values.binary(op, values.numeric(exprs[left].ty)?, start)?
                }
                ExprKind::Comma(_, right) => {
                    self.values().stack.truncate(start);
                    self.expr(right)?
                }
                _ => self.cast_link(link, start)?,
            }
        }
        Ok(())
    }

    /// A `?:`, and those that its last operand is made of.
    fn select_chain(&mut self, first: ExprId) -> Result {
        let exprs = &self.module().exprs;
        // Each link, where its operands start, and the warnings before its arms.
        let (mut links, mut last) = (SmallVec::<[(ExprId, usize, usize); 2]>::new(), first);
        loop {
            let start = self.values().stack.len();
            last = match exprs[last].kind {
                ExprKind::Select { condition, if_true, if_false } => {
                    self.operands(&[condition], last)?;
                    let values = self.values();
                    let count = values.count(exprs[last].ty)?;
                    values.stack.resize(start + count, values.stack[start]);
                    links.push((last, start, values.warnings.len()));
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
        self.values().budget.steps += links.len() - 1;
        self.operands(&[last], first)?;
        for &(link, start, warned) in links.iter().rev() {
            if let ExprKind::Cast(_) = exprs[link].kind {
                self.cast_link(link, start)?;
                continue;
            }
            let values = self.values();
            if values.stack[start].constant().is_some() {
                // The condition may be there to guard what is warned of.
                values.warnings.truncate(warned);
            }
            values.at(exprs[link].span);
            values.select_value(exprs[link].ty, start)?;
        }
        Ok(())
    }

    /// Applies a cast whose operand is on the stack from `start` on.
    fn cast_link(&mut self, link: ExprId, start: usize) -> Result {
        let (exprs, values) = (&self.module().exprs, self.values());
        let Expr { kind: ExprKind::Cast(value), ty, span } = exprs[link] else { return Ok(()) };
        values.at(span);
        values.cast(exprs[value].ty, ty, start)
    }
}
