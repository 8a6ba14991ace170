//! Finds the values that are read after the loop that defines them. In a tree they must leave it as arguments.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Graph, NONE};
use super::dominators::Dominators;
use super::plan::{BlockPlacement, TreePlan};
use super::{Fault, WorkBudget};
use crate::{Function, Op, Scalar};

/// For a block after a loop, the values that each jump to it passes beside its own arguments.
pub(super) type Repairs = FxHashMap<u32, Vec<u32>>;

/// Visits each read of a value in another block: the value, its block, and the one that reads it.
pub(super) fn for_each_far_use(
    function: &Function,
    graph: &Graph,
    dominators: &Dominators,
    mut visit: impl FnMut(u32, u32, u32) -> Result<(), Fault>,
) -> Result<(), Fault> {
    for (position, (inst, &block)) in
        function.insts.iter().zip(&graph.owners).enumerate().filter(|it| *it.1.1 != NONE)
    {
        for value in function.operands(inst).iter().filter_map(|operand| operand.value.inst()) {
            let home = graph.owners.get(value).copied().unwrap_or(NONE);
            if home == block && value < position {
                continue;
            }
            if home == block || home == NONE || !dominators.dominates(home, block) {
                return Err(Fault::Malformed("a value is read where it may not have been computed"));
            }
            if function.insts[value].ty.scalar == Scalar::Handle || inst.op == Op::Status {
                return Err(Fault::Malformed("a handle or a status is read outside its block"));
            }
            visit(value as u32, home, block)?;
        }
    }
    Ok(())
}

pub(super) fn find(
    function: &Function,
    graph: &Graph,
    dominators: &Dominators,
    plan: &TreePlan,
    budget: &mut WorkBudget,
) -> Result<Repairs, Fault> {
    let (mut repairs, mut known, mut readers) = (Repairs::default(), FxHashSet::default(), Vec::new());
    for_each_far_use(function, graph, dominators, |value, home, reader| {
        let innermost = plan.innermost_loop(home);
        let is_outside = |&reader: &u32| innermost != NONE && !plan.holds(innermost, reader);
        readers.extend(Some(reader).filter(is_outside));
        while let Some(reader) = readers.pop() {
            let mut left = innermost;
            while plan[left].outer_loop != NONE && !plan.holds(plan[left].outer_loop, reader) {
                budget.spend(1)?;
                left = plan[left].outer_loop;
            }
            let mut after = plan
                .children(left)
                .take_while(|&child| plan[child].place == BlockPlacement::AfterLoop)
                .enumerate();
            let Some((passed, exit)) = after.find(|&(_, child)| plan[child].key <= plan[reader].key) else {
                continue;
            };
            budget.spend(1 + passed / 16)?;
            if known.insert((exit, value)) {
                repairs.entry(exit).or_default().push(value);
                readers.extend(graph.split_sources(exit).0.iter().copied().filter(is_outside));
            }
        }
        Ok(())
    })?;
    Ok(repairs)
}
