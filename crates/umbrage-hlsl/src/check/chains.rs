//! Chains of operators and of `else if`. They are flat in the source and may be very long, so they are checked with a
//! loop, and count as one level of nesting.

use smallvec::SmallVec;
use umbrage_base::{Rule, Span};
use umbrage_hlsl_ir::{Branch, ExprId, Hint, StmtKind};

use super::TypeChecker;
use crate::ast::{self, ExprKind as Written};

impl TypeChecker<'_> {
    /// A binary operator or a comma, and those that its first operand is made of.
    pub(super) fn operator_chain(&mut self, last: ast::ExprId) -> ExprId {
        let (mut links, mut first) = (SmallVec::<[ast::ExprId; 8]>::new(), last);
        while let Written::Binary(_, left, _) | Written::Comma(left, _) = self.ast[first].kind {
            links.push(std::mem::replace(&mut first, left));
        }
        let mut value = self.expr(first);
        for &link in links.iter().rev() {
            let ast::Expr { kind, span } = self.ast[link];
            value = match kind {
                Written::Binary(op, _, right) => self.binary(op, value, right, span),
                Written::Comma(_, right) => self.comma(value, right, span),
                _ => value,
            };
        }
        value
    }

    /// A `?:`, and those that its last operand is made of.
    pub(super) fn conditional_chain(&mut self, first: ast::ExprId) -> ExprId {
        let (mut links, mut last) = (SmallVec::<[_; 2]>::new(), first);
        while let ast::Expr { kind: Written::Conditional(condition, if_true, rest), span } = self.ast[last] {
            links.push((self.expr(condition), self.expr(if_true), span));
            last = rest;
        }
        let last = self.expr(last);
        links
            .into_iter()
            .rfold(last, |rest, (condition, if_true, span)| self.conditional(condition, if_true, rest, span))
    }

    /// An `if`, and each `else if` after it.
    pub(super) fn if_chain(&mut self, first: ast::StmtId, hint: Hint, span: Span) {
        let (mut branches, mut next, mut otherwise) =
            (SmallVec::<[Branch; 4]>::new(), Some((first, hint)), None);
        while let Some((id, hint)) = next.take()
            && let ast::Stmt { kind: ast::StmtKind::If(condition, body, rest), span } = self.ast[id]
        {
            let condition = self.condition(condition);
            if self.options.has(Rule::CppSyntax) && !self.options.has(Rule::ShortCircuits) {
                self.skip_in_test(condition);
            }
            branches.push(Branch { hint, condition, body: self.substatement(body), span });
            match rest {
                Some(rest)
                    if matches!(self.ast[self.without_attributes(rest)].kind, ast::StmtKind::If(..)) =>
                {
                    next = Some(self.attributed(rest))
                }
                _ => otherwise = rest.map(|rest| self.substatement(rest)),
            }
        }
        let branches = self.module.branches.add_slice(&branches);
        self.emit(StmtKind::If { branches, otherwise }, span);
    }
}
