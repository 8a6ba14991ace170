//! The parts of each expression and statement, for passes that walk the tree.

use smallvec::SmallVec;

use super::{Deref, DerefRoot, ExprId, ExprKind, Module, Selector, StmtId, StmtKind};

impl ExprKind {
    /// The deref that it loads from, stores to or refers to.
    pub fn deref(self) -> Option<Deref> {
        match self {
            Self::Load(deref)
            | Self::Reference(deref)
            | Self::Assign { target: deref, .. }
            | Self::Update { target: deref, .. } => Some(deref),
            _ => None,
        }
    }
}

impl Module {
    /// Calls `visit` with each expression directly inside one, the indices of its deref included.
    pub fn for_operands(&self, id: ExprId, mut visit: impl FnMut(ExprId)) {
        let kind = self.exprs[id].kind;
        if let Some(deref) = kind.deref() {
            if let DerefRoot::Value(root) = deref.root {
                visit(root);
            }
            for step in &self.steps[deref.path] {
                if let Selector::Index(index) = step.selector {
                    visit(index);
                }
            }
        }
        match kind {
            ExprKind::Literal(_)
            | ExprKind::String(_)
            | ExprKind::Opaque
            | ExprKind::Load(_)
            | ExprKind::Reference(_) => {}
            ExprKind::Cast(value)
            | ExprKind::Unary(_, value)
            | ExprKind::Assign { value, .. }
            | ExprKind::Update { value, .. } => visit(value),
            ExprKind::Binary(_, left, right) | ExprKind::Comma(left, right) => {
                [left, right].into_iter().for_each(visit)
            }
            ExprKind::Select { condition, if_true, if_false }
            | ExprKind::Choice { condition, if_true, if_false } => {
                [condition, if_true, if_false].into_iter().for_each(visit)
            }
            ExprKind::Construct(list)
            | ExprKind::Call { arguments: list, .. }
            | ExprKind::Intrinsic(_, list)
            | ExprKind::Method(_, list) => self.expr_lists[list].iter().copied().for_each(visit),
        }
    }

    /// Calls `visit` with an expression and all that are inside it, in no particular order. It does not recurse, since a
    /// chain of operators may be very deep.
    pub fn for_subexpressions(&self, root: ExprId, mut visit: impl FnMut(ExprId)) {
        let mut work = SmallVec::<[ExprId; 16]>::from_slice(&[root]);
        while let Some(id) = work.pop() {
            visit(id);
            self.for_operands(id, |operand| work.push(operand));
        }
    }

    /// Calls `visit` with each expression directly inside a statement.
    pub fn for_expressions(&self, id: StmtId, mut visit: impl FnMut(ExprId)) {
        match self.stmts[id].kind {
            StmtKind::Expr(value) | StmtKind::Switch { selector: value, .. } => visit(value),
            StmtKind::Declare(variable) => self.variables[variable].initialiser.into_iter().for_each(visit),
            StmtKind::If { branches, .. } => {
                self.branches[branches].iter().for_each(|branch| visit(branch.condition))
            }
            StmtKind::Loop { condition, step, .. } => condition.into_iter().chain(step).for_each(visit),
            StmtKind::Return(value) => value.into_iter().for_each(visit),
            StmtKind::Block(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Discard => {}
        }
    }

    /// Calls `visit` with each statement directly inside one.
    pub fn for_substatements(&self, id: StmtId, mut visit: impl FnMut(StmtId)) {
        match self.stmts[id].kind {
            StmtKind::Block(list) => self.stmt_lists[list].iter().copied().for_each(visit),
            StmtKind::If { branches, otherwise } => {
                self.branches[branches].iter().map(|branch| branch.body).chain(otherwise).for_each(visit)
            }
            StmtKind::Loop { body, .. } => visit(body),
            StmtKind::Switch { cases, .. } => {
                self.cases[cases].iter().filter_map(|case| case.body).for_each(visit)
            }
            _ => {}
        }
    }

    /// The statement that a block ends with, or any other statement itself.
    pub(crate) fn last_statement(&self, mut id: StmtId) -> StmtId {
        while let StmtKind::Block(list) = self.stmts[id].kind
            && let Some(&last) = self.stmt_lists[list].last()
        {
            id = last;
        }
        id
    }
}
