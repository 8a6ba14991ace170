//! FXC evaluates only those operands of a constructor that a swizzle or a constant index reaches, from the first
//! component that it reads to the last. So `float2(f(), g()).y` never calls `f`.

use std::ops::Range;

use umbrage_hlsl_ir::{ExprId, ExprKind, Literal, TypeId};

use super::Checker;

impl Checker<'_> {
    /// Replaces with zeros the operands of constructors that a swizzle or an index does not reach.
    pub(super) fn drop_unread_operands(&mut self, read: ExprId) {
        if self.reads_constructor(read) {
            self.narrow(read, 0..self.module.types.components(self.ty(read)));
        }
    }

    fn reads_constructor(&self, mut expr: ExprId) -> bool {
        while let ExprKind::Swizzle { base, .. } | ExprKind::Index { base, .. } | ExprKind::Cast(base) =
            self.module.exprs[expr].kind
        {
            expr = base;
        }
        matches!(self.module.exprs[expr].kind, ExprKind::Construct(_))
    }

    /// Only the components in `read` are needed of an expression.
    fn narrow(&mut self, expr: ExprId, read: Range<usize>) {
        let count = |this: &Self, expr: ExprId| this.module.types.components(this.ty(expr));
        match self.module.exprs[expr].kind {
            ExprKind::Swizzle { base, swizzle } => {
                let picks = swizzle.as_slice()[read].iter().map(|&pick| usize::from(pick));
                self.narrow(base, picks.clone().min().unwrap_or(0)..picks.max().map_or(0, |last| last + 1));
            }
            ExprKind::Index { base, index } if let Some(at) = self.constant_integer(index) => {
                let width = count(self, expr);
                if (0..(count(self, base) / width.max(1)) as i64).contains(&at) {
                    self.narrow(base, at as usize * width..(at as usize + 1) * width);
                }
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
