//! Expressions. Each pushes its components.

use umbrage_vsir::{Lane, Operand};

use super::convert::constant;
use super::locals::Binding;
use super::{Result, Specialiser, Stop};
use crate::{BinaryOp, ExprId, ExprKind, Numeric, TypeId};

impl Specialiser<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> Result {
        let module = self.module;
        let crate::Expr { ref kind, ty, span } = module.exprs[id];
        if let ExprKind::Literal(literal) = *kind {
            self.stack.push(Lane::Constant(constant(literal, self.numeric(ty)?.scalar)));
            return Ok(());
        }
        if let ExprKind::Variable(variable) = *kind
            && let Binding::Local(local) = self.binding(variable)
        {
            self.at(span);
            let count = self.count(ty)?;
            return self.read_locals(local, 0, &[], count);
        }
        self.descend(span)?;
        self.at(span);
        let outcome = match *kind {
            ExprKind::Literal(_) => Ok(()),
            ExprKind::String(_) | ExprKind::Opaque => self.entry().and_then(|_| self.push_zeros(ty)),
            ExprKind::Cast(base) if !self.keeps_place(module.exprs[base].ty, ty) => self.cast_expr(base, id),
            ExprKind::Variable(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Swizzle { .. }
            | ExprKind::Cast(_) => self.deref(id),
            ExprKind::Construct(list) => self.construct(&module.expr_lists[list], ty),
            ExprKind::Unary(op, operand) => {
                self.operands(&[operand], id).and_then(|start| self.unary(op, self.numeric(ty)?, start))
            }
            ExprKind::Binary(op, a, b) => self
                .operands(&[a, b], id)
                .and_then(|start| self.binary(op, self.numeric(module.exprs[a].ty)?, start)),
            ExprKind::Select { condition, if_true, if_false } => {
                self.select_expr([condition, if_true, if_false], id)
            }
            ExprKind::Assign { target, value } => self.assign(target, value, id),
            ExprKind::Update { op, target, value, postfix } => self.update(op, target, value, postfix),
            ExprKind::Comma(a, b) => self.effect(a).and_then(|()| self.expr(b)),
            ExprKind::Call { function, arguments } => self.call(function, &module.expr_lists[arguments]),
            ExprKind::Intrinsic(intrinsic, list) => self.intrinsic(intrinsic, &module.expr_lists[list], id),
            ExprKind::Method(method, list) => self.method(method, &module.expr_lists[list], id),
        };
        self.nesting -= 1;
        outcome
    }

    /// Evaluates an expression and drops its value.
    pub(super) fn effect(&mut self, id: ExprId) -> Result {
        let start = self.stack.len();
        self.expr(id)?;
        self.stack.truncate(start);
        Ok(())
    }

    /// Evaluates a scalar or a vector to one operand.
    pub(super) fn vector(&mut self, id: ExprId) -> Result<Operand> {
        let (start, numeric) = (self.stack.len(), self.numeric(self.module.exprs[id].ty)?);
        self.expr(id)?;
        if numeric.components() > numeric.scalar.lowered().max_lanes() {
            return Err(self.unsupported("so wide a value here"));
        }
        let operand = self.operand(numeric.scalar.lowered(), start, numeric.components());
        self.stack.truncate(start);
        Ok(operand)
    }

    /// Only a module with errors in it has another type where a number is needed.
    #[inline]
    pub(super) fn numeric(&self, ty: TypeId) -> Result<Numeric> {
        ty.numeric().ok_or_else(|| {
            std::hint::cold_path();
            if self.shader.is_none() { Stop::GaveUp } else { self.unsupported("this type here") }
        })
    }

    /// Pushes the operands of `parent`, and gives where they start.
    #[inline]
    pub(super) fn operands(&mut self, operands: &[ExprId], parent: ExprId) -> Result<usize> {
        let start = self.stack.len();
        for &operand in operands {
            if self.module.exprs[operand].ty == TypeId::ERROR {
                return Err(Stop::GaveUp);
            }
            self.expr(operand)?;
        }
        self.at(self.module.exprs[parent].span);
        Ok(start)
    }

    pub(super) fn push_zeros(&mut self, ty: TypeId) -> Result {
        let count = self.count(ty)?;
        self.stack.extend(std::iter::repeat_n(Lane::ZERO, count));
        Ok(())
    }

    fn deref(&mut self, id: ExprId) -> Result {
        if let Some((local, first, picks)) = self.local_part(id) {
            let count = self.count(self.module.exprs[id].ty)?;
            return self.read_locals(local, first, picks, count);
        }
        let start = self.stack.len();
        let place = self.place(id)?;
        let result = self.stack.len();
        self.at(self.module.exprs[id].span);
        self.load(&place)?;
        self.keep(start, result);
        Ok(())
    }

    fn cast_expr(&mut self, base: ExprId, id: ExprId) -> Result {
        if self.module.types.is_interface(self.module.exprs[id].ty) {
            return self.cast_to_interface(base);
        }
        let start = self.operands(&[base], id)?;
        self.cast(self.module.exprs[base].ty, self.module.exprs[id].ty, start)
    }

    fn construct(&mut self, operands: &[ExprId], ty: TypeId) -> Result {
        let first = self.stack.len();
        self.count(ty)?;
        let fields = self.module.types.fields(ty);
        for (at, &operand) in operands.iter().enumerate() {
            let (start, from) = (self.stack.len(), self.module.exprs[operand].ty);
            self.expr(operand)?;
            if fields
                .get(at)
                .is_none_or(|field| (field.ty, field.first_component as usize) != (from, start - first))
            {
                self.convert_components(from, ty, start - first, start)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn select_expr(&mut self, operands: [ExprId; 3], id: ExprId) -> Result {
        let (ty, start) = (self.module.exprs[id].ty, self.operands(&operands[..1], id)?);
        let count = self.count(ty)?;
        self.stack.resize(start + count, self.stack[start]);
        let warned = self.warnings.len();
        self.operands(&operands[1..], id)?;
        if self.stack[start].constant().is_some() {
            // The condition may be there to guard what is warned of.
            self.warnings.truncate(warned);
        }
        if let Some(numeric) = ty.numeric() {
            self.select(numeric.scalar, start, count, numeric.columns.into());
            return Ok(());
        }
        let rows = self.rows(ty)?;
        let mut at = 0;
        for row in
            rows.components.chunk_by(|a, b| a.scalar.is_some() && (a.segment, a.row) == (b.segment, b.row))
        {
            let first = self.stack.len();
            (0..3).for_each(|operand| {
                self.stack.extend_from_within(
                    start + operand * count + at..start + operand * count + at + row.len(),
                )
            });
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

    fn assign(&mut self, target: ExprId, value: ExprId, id: ExprId) -> Result {
        let start = self.operands(&[value], id)?;
        self.assign_to(target, start)
    }

    /// Stores the components from `start` on, which have the target's type.
    fn assign_to(&mut self, target: ExprId, start: usize) -> Result {
        let end = self.stack.len();
        if let Some((local, first, picks)) = self.local_part(target) {
            return self.write_locals(local, first, picks, start);
        }
        let place = self.target(target)?;
        self.stack.truncate(end);
        self.store(&place, start)
    }

    /// Stores the components from `start` on, of type `ty`, to an output argument, and takes them off.
    pub(super) fn output(&mut self, target: ExprId, ty: TypeId, start: usize) -> Result {
        self.cast(ty, self.module.exprs[target].ty, start)?;
        self.assign_to(target, start)?;
        self.stack.truncate(start);
        Ok(())
    }

    #[inline(never)]
    fn update(&mut self, op: BinaryOp, target: ExprId, value: ExprId, postfix: bool) -> Result {
        let (span, start, ty) = (self.span, self.stack.len(), self.module.exprs[value].ty);
        self.expr(value)?;
        let value_end = self.stack.len();
        let place = self.target(target)?;
        let old = self.stack.len();
        self.at(span);
        self.load(&place)?;
        let new = self.stack.len();
        self.stack.extend_from_within(old..new);
        self.cast(place.ty, ty, new)?;
        self.stack.extend_from_within(start..value_end);
        self.binary(op, self.numeric(ty)?, new)?;
        self.cast(ty, place.ty, new)?;
        self.store(&place, new)?;
        if postfix {
            self.stack.truncate(new);
        }
        self.keep(start, if postfix { old } else { new });
        Ok(())
    }
}
