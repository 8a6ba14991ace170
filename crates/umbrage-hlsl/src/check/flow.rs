//! Whether control can run off the end of a statement.

use umbrage_hlsl_ir::{ExprId, Literal, Module, StmtId, StmtKind, evaluate};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Completes {
    No,
    /// Only unrolling a loop can tell.
    Perhaps,
    Yes,
}

pub(super) fn completes(module: &Module, stmt: StmtId) -> Completes {
    let of = |stmt| completes(module, stmt);
    match module.stmts[stmt].kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => Completes::No,
        StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Discard => Completes::Yes,
        StmtKind::Block(stmts) => {
            let mut parts = module.stmt_lists[stmts].iter().rev().map(|&stmt| of(stmt));
            let least =
                parts.try_fold(Completes::Yes, |all, part| (part != Completes::No).then_some(all.min(part)));
            least.unwrap_or(Completes::No)
        }
        StmtKind::If { branches, otherwise } => {
            module.branches[branches].iter().rfold(otherwise.map_or(Completes::Yes, of), |rest, branch| {
                let own = of(branch.body);
                match (own != rest).then(|| constant(module, branch.condition)).flatten() {
                    Some(true) => own,
                    Some(false) => rest,
                    None => own.max(rest),
                }
            })
        }
        StmtKind::Loop { body, .. } if !jumps(module, body, Jump::Return) => Completes::Yes,
        StmtKind::Loop { condition, body, .. } => {
            let is_endless = condition.is_none_or(|condition| constant(module, condition) == Some(true));
            if is_endless && !jumps(module, body, Jump::Break) { Completes::No } else { Completes::Perhaps }
        }
        StmtKind::Switch { selector, cases, .. } => {
            let cases = &module.cases[cases];
            let is_left =
                cases.iter().filter_map(|case| case.body).any(|body| jumps(module, body, Jump::Break))
                    || cases.iter().all(|case| case.label.is_some()) && evaluate(module, selector).is_none();
            if is_left {
                Completes::Yes
            } else {
                cases.last().and_then(|case| case.body).map_or(Completes::No, of)
            }
        }
    }
}

fn constant(module: &Module, condition: ExprId) -> Option<bool> {
    if let [Literal::Bool(value)] = evaluate(module, condition)?[..] { Some(value) } else { None }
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
        StmtKind::If { branches, otherwise } => {
            module.branches[branches].iter().map(|branch| branch.body).chain(otherwise).any(within)
        }
        StmtKind::Loop { body, .. } => jump == Jump::Return && within(body),
        StmtKind::Switch { cases, .. } => {
            jump == Jump::Return && module.cases[cases].iter().filter_map(|case| case.body).any(within)
        }
        StmtKind::Expr(_) | StmtKind::Declare(_) | StmtKind::Discard | StmtKind::Continue => false,
    }
}
