//! Whether control can run off the end of a statement. FXC decides this after unrolling and folding, so where
//! those could settle it, the answer is no.

use umbrage_hlsl_ir::{Literal, Module, StmtId, StmtKind, evaluate};

pub(super) fn completes(module: &Module, stmt: StmtId) -> bool {
    match module.stmts[stmt].kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => false,
        StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Discard => true,
        StmtKind::Block(stmts) => module.stmt_lists[stmts].iter().rev().all(|&stmt| completes(module, stmt)),
        StmtKind::If { condition, then, otherwise, .. } => {
            let (first, second) = (completes(module, then), otherwise.is_none_or(|it| completes(module, it)));
            if first == second {
                return first;
            }
            match evaluate(module, condition).as_deref() {
                Some(&[Literal::Bool(is_taken)]) => {
                    if is_taken {
                        first
                    } else {
                        second
                    }
                }
                _ => true,
            }
        }
        StmtKind::Loop { body, .. } => !jumps(module, body, Jump::Return),
        StmtKind::Switch { selector, cases, .. } => {
            let cases = &module.cases[cases];
            cases.iter().filter_map(|case| case.body).any(|body| jumps(module, body, Jump::Break))
                || cases.iter().all(|case| case.label.is_some()) && evaluate(module, selector).is_none()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Break,
    Return,
}

/// Whether a statement holds a jump of this kind that leaves it.
fn jumps(module: &Module, stmt: StmtId, jump: Jump) -> bool {
    let within = |stmt| jumps(module, stmt, jump);
    match module.stmts[stmt].kind {
        StmtKind::Break => jump == Jump::Break,
        StmtKind::Return(_) => jump == Jump::Return,
        StmtKind::Block(stmts) => module.stmt_lists[stmts].iter().copied().any(within),
        StmtKind::If { then, otherwise, .. } => within(then) || otherwise.is_some_and(within),
        StmtKind::Loop { body, .. } => jump == Jump::Return && within(body),
        StmtKind::Switch { cases, .. } => {
            jump == Jump::Return && module.cases[cases].iter().filter_map(|case| case.body).any(within)
        }
        StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Discard | StmtKind::Continue => false,
    }
}
