//! Finds the statement after which each local variable is never read again. From there on, no branch or loop carries it.
//!
//! That statement is one of the block that declares the variable. So a variable that is read in a loop is live through
//! all of the loop, and nothing has to be iterated.

use umbrage_base::Handle;

use super::Reach;
use crate::{ExprId, ExprKind, Modifiers, Module, StmtId, StmtKind, VariableId};

/// For each statement, a linked list of the variables that die with it.
pub(crate) struct Liveness {
    first: Vec<Option<VariableId>>,
    next: Vec<Option<VariableId>>,
}

/// A variable whose block the walk has met.
#[derive(Clone, Copy)]
struct LiveRange {
    block: StmtId,
    /// The position of that block among those that were open.
    depth: usize,
    /// `None` if it must outlive its block.
    last_read: Option<StmtId>,
}

struct LastReadWalk<'a> {
    module: &'a Module,
    /// The open blocks, each with its statement at hand.
    blocks: Vec<(StmtId, StmtId)>,
    lives: Vec<Option<LiveRange>>,
    declared: Vec<VariableId>,
}

impl Liveness {
    pub(crate) fn of(module: &Module, reach: &Reach) -> Self {
        let lives = vec![None; module.variables.len()];
        let mut walk = LastReadWalk { module, blocks: Vec::new(), lives, declared: Vec::new() };
        for &function in &reach.functions {
            let Some(body) = module.functions[function].body else { continue };
            // The caller reads the other parameters.
            let own =
                |&&parameter: &&VariableId| !module.variables[parameter].is(Modifiers::OUT | Modifiers::THIS);
            for &parameter in module.parameters(function).iter().filter(own) {
                walk.declare(parameter, LiveRange { block: body, depth: 0, last_read: Some(body) });
            }
            walk.statement(body);
        }
        let mut liveness =
            Self { first: vec![None; module.stmts.len()], next: vec![None; module.variables.len()] };
        for &variable in walk.declared.iter().rev() {
            if let Some(LiveRange { last_read: Some(statement), .. }) = walk.lives[variable.index()] {
                liveness.next[variable.index()] = liveness.first[statement.index()].replace(variable);
            }
        }
        liveness
    }

    /// The variables that are never read after a statement.
    pub(crate) fn dead_after(&self, statement: StmtId) -> impl Iterator<Item = VariableId> {
        std::iter::successors(self.first[statement.index()], |variable| self.next[variable.index()])
    }
}

impl LastReadWalk<'_> {
    fn declare(&mut self, variable: VariableId, life: LiveRange) {
        self.lives[variable.index()] = Some(life);
        self.declared.push(variable);
    }

    fn statement(&mut self, id: StmtId) {
        let module = self.module;
        match module.stmts[id].kind {
            StmtKind::Block(statements) => {
                let depth = self.blocks.len();
                for &statement in &module.stmt_lists[statements] {
                    self.blocks.push((id, statement));
                    if let StmtKind::Declare(variable) = module.stmts[statement].kind {
                        self.declare(variable, LiveRange { block: id, depth, last_read: Some(statement) });
                    }
                    self.statement(statement);
                    self.blocks.pop();
                }
            }
            _ => {
                module.for_expressions(id, |root| module.for_subexpressions(root, |expr| self.expr(expr)));
                module.for_substatements(id, |inner| self.statement(inner));
            }
        }
    }

    fn expr(&mut self, id: ExprId) {
        let module = self.module;
        let (deref, escapes) = match module.exprs[id].kind {
            ExprKind::Load(deref) | ExprKind::Reference(deref) | ExprKind::Update { target: deref, .. } => {
                (deref, false)
            }
            // A store may go to a resource that the variable holds, or keep the components that an index does not pick.
            ExprKind::Assign { target, .. } if !target.path.is_empty() => (target, false),
            // An interface goes on referring to its object.
            ExprKind::Cast(object) if module.types.is_interface(module.exprs[id].ty) => {
                (module.source(object), true)
            }
            _ => return,
        };
        if let Some(life) = deref.variable().and_then(|variable| self.lives[variable.index()].as_mut()) {
            // As in FXC, a `for` loop's counter is in scope after the block that holds the loop.
            let current = self.blocks.get(life.depth).filter(|open| open.0 == life.block && !escapes);
            life.last_read = life.last_read.and(current.map(|open| open.1));
        }
    }
}
