//! Which variables must live in memory.

use crate::{Function, Op};

/// For each variable, whether it is a constant table or is reached through an index that is not constant.
pub fn indexable(function: &Function) -> Vec<bool> {
    let mut indexable: Vec<bool> =
        function.variables.iter().map(|variable| variable.table.is_some()).collect();
    if !indexable.is_empty() {
        for inst in &function.insts {
            if matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
                let variable = inst.target as usize;
                let is_dynamic = !function.operands(inst)[0].is_none();
                indexable[variable] |= is_dynamic || inst.offset >= function.variables[variable].rows;
            }
        }
    }
    indexable
}
