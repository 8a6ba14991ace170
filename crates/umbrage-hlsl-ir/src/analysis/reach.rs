//! The code that some statements can reach through calls.

use umbrage_base::Handle;

use crate::{ExprId, ExprKind, FunctionId, Module, StmtId};

pub(crate) struct Reach {
    /// Those with a body, each once.
    pub functions: Vec<FunctionId>,
    /// Every expression in them, in the roots, and in the initialisers of statics.
    pub exprs: Vec<ExprId>,
}

impl Reach {
    /// `roots` are the bodies that the varyings pass has made.
    pub(crate) fn of(module: &Module, roots: &[StmtId]) -> Self {
        let statics = module.statics.iter().map(|&id| &module.variables[id]);
        let mut exprs = Vec::with_capacity(256);
        exprs.extend(statics.filter_map(|variable| variable.initialiser));
        let (mut functions, mut is_reached) = (Vec::new(), vec![false; module.functions.len()]);
        let (mut statements, mut next) = (roots.to_vec(), 0);
        while !statements.is_empty() || next < exprs.len() {
            while let Some(statement) = statements.pop() {
                module.for_expressions(statement, |expr| exprs.push(expr));
                module.for_substatements(statement, |inner| statements.push(inner));
            }
            while let Some(&expr) = exprs.get(next) {
                next += 1;
                module.for_operands(expr, |operand| exprs.push(operand));
                let ExprKind::Call { function, .. } = module.exprs[expr].kind else { continue };
                for callee in module.callees(function) {
                    if let Some(body) = module.functions[callee].body
                        && !std::mem::replace(&mut is_reached[callee.index()], true)
                    {
                        functions.push(callee);
                        statements.push(body);
                    }
                }
            }
        }
        Self { functions, exprs }
    }
}
