//! Marks the variables that may be indexed at run time. Only they may have to live in memory.
//!
//! Any index into an array that is not a literal counts. Lowering clears the mark of a variable whose indices have all
//! become constants, by inlining or unrolling.

use umbrage_base::Handle;

use super::Reach;
use crate::{ExprKind, Module, Selector, VariableId};

/// A mark for each variable of a module.
pub(crate) struct Indexable(Vec<bool>);

impl Indexable {
    pub(crate) fn of(module: &Module, reach: &Reach) -> Self {
        let (mut marked, mut passed) = (Vec::new(), Vec::new());
        for &id in &reach.exprs {
            let expr = &module.exprs[id];
            match expr.kind {
                // A parameter that holds an array may stand for its argument, in place of a copy.
                ExprKind::Call { function, arguments } => {
                    for (&parameter, &argument) in
                        module.parameters(function).iter().zip(&module.expr_lists[arguments])
                    {
                        if module.types.holds(module.variables[parameter].ty).arrays {
                            passed.extend(
                                module.source(argument).variable().map(|variable| (parameter, variable)),
                            );
                        }
                    }
                }
                // Which methods will be called on the object is not known here.
                ExprKind::Cast(object) if module.types.is_interface(expr.ty) => {
                    marked.extend(module.source(object).variable())
                }
                kind => {
                    let Some(deref) = kind.deref().filter(|deref| !deref.path.is_empty()) else { continue };
                    let is_indexed = module.path(deref).any(|(outer, step)| {
                        matches!(step.selector, Selector::Index(index) if !matches!(module.exprs[index].kind, ExprKind::Literal(_)))
                            && module.types.array(outer).is_some()
                    });
                    marked.extend(deref.variable().filter(|_| is_indexed));
                }
            }
        }
        passed.sort_unstable();
        let mut indexed = vec![false; module.variables.len()];
        while let Some(variable) = marked.pop() {
            if !std::mem::replace(&mut indexed[variable.index()], true) {
                let arguments = passed[passed.partition_point(|pair| pair.0 < variable)..].iter();
                marked.extend(arguments.take_while(|pair| pair.0 == variable).map(|pair| pair.1));
            }
        }
        Self(indexed)
    }

    pub(crate) fn contains(&self, variable: VariableId) -> bool {
        self.0[variable.index()]
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = VariableId> {
        (0..self.0.len()).filter(|&index| self.0[index]).map(VariableId::from_index)
    }
}
