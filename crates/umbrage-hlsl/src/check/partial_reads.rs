//! FXC evaluates only those operands of a constructor that a swizzle or a constant index reaches, from the first
//! component that it reads to the last. So `float2(f(), g()).y` never calls `f`.

use std::ops::Range;

use umbrage_hlsl_ir::{DerefRoot, ExprId, ExprKind, Literal, Selector, TypeId};

use super::TypeChecker;

impl TypeChecker<'_> {
    /// Replaces with zeros the operands of constructors that a swizzle or an index does not reach.
    pub(super) fn drop_unread_operands(&mut self, read: ExprId) {
        if self.reads_constructor(read) && self.options.has(umbrage_base::Rule::PartialReads) {
            self.narrow(read, 0..self.module.types.components(self.ty(read)));
        }
    }

    fn reads_constructor(&self, mut expr: ExprId) -> bool {
        loop {
            expr = match self.module.exprs[expr].kind {
                ExprKind::Load(deref) if let DerefRoot::Value(value) = deref.root => value,
                ExprKind::Cast(value) => value,
                kind => return matches!(kind, ExprKind::Construct(_)),
            }
        }
    }

    /// Only the components in `read` are needed of an expression.
    fn narrow(&mut self, expr: ExprId, read: Range<usize>) {
        let count = |this: &Self, expr: ExprId| this.module.types.components(this.ty(expr));
        match self.module.exprs[expr].kind {
            ExprKind::Load(deref) if let DerefRoot::Value(value) = deref.root => {
                let types = &self.module.types;
                let outer_read =
                    self.module.path(deref).try_rfold(read, |read, (outer, step)| match step.selector {
                        Selector::Swizzle(swizzle) => Some(swizzle.span(read)),
                        Selector::Index(index) => {
                            let (at, width) = (
                                usize::try_from(self.constant_integer(index)?).ok()?,
                                types.components(step.ty),
                            );
                            (at < types.components(outer) / width.max(1))
                                .then(|| at * width..(at + 1) * width)
                        }
                        Selector::Field(_) | Selector::Cast => None,
                    });
                outer_read.into_iter().for_each(|read| self.narrow(value, read));
            }
            ExprKind::Cast(base) if count(self, base) == count(self, expr) => self.narrow(base, read),
            ExprKind::Construct(parts) => {
                let mut first = 0;
                for position in 0..parts.len() {
                    let part = self.module.expr_lists[parts][position];
                    let (ty, span, end) = (self.ty(part), self.span(part), first + count(self, part));
                    let reached = read.start.max(first)..read.end.min(end);
                    if !reached.is_empty() {
                        self.narrow(part, reached.start - first..reached.end - first);
                    } else if ty.numeric().is_some() {
                        let zero = self.add(ExprKind::Literal(Literal::Int(0)), TypeId::INT, span);
                        self.module.expr_lists[parts][position] = self.add(ExprKind::Cast(zero), ty, span);
                    }
                    first = end;
                }
            }
            _ => {}
        }
    }
}
