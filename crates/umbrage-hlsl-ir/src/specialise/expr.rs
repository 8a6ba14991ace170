//! Expressions. Each pushes its components.

use umbrage_vsir::{Lane, Operand};

use super::convert::constant;
use super::locals::Binding;
use super::{Result, Specialiser, Stop};
use crate::{ExprId, ExprKind, Numeric, TypeId};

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
            ExprKind::Binary(..) | ExprKind::Comma(..) => self.operator_chain(id),
            ExprKind::Variable(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Swizzle { .. }
            | ExprKind::Cast(_) => self.deref(id),
            ExprKind::Construct(list) => self.construct(&module.expr_lists[list], ty),
            ExprKind::Unary(op, operand) => {
                self.operands(&[operand], id).and_then(|start| self.unary(op, self.numeric(ty)?, start))
            }
            ExprKind::Select { .. } => self.select_chain(id),
            ExprKind::Assign { target, value } => self.assign(target, value, id),
            ExprKind::Update { op, target, value, form } => self.update(op, target, value, form),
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
}
