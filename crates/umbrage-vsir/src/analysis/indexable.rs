//! Which variables must live in memory.

use crate::Function;

/// For each variable, whether it is a constant table or is reached through an index that is not constant.
pub(crate) fn indexable(function: &Function) -> Vec<bool> {
    let mut indexable: Vec<bool> =
        function.variables.iter().map(|variable| variable.table.is_some()).collect();
    for (_, inst) in function.having(crate::ops![LoadVariable, StoreVariable]) {
        let (variable, is_dynamic) = (inst.target as usize, !function.operands(inst)[0].is_none());
        indexable[variable] |= is_dynamic | (inst.offset >= function.variables[variable].rows);
    }
    indexable
}
