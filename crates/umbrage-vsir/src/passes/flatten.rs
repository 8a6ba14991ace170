//! Replaces a cheap `if` with both of its arms and a `select` for each result.

use super::rewriter::{self, Rewrite, Rewriter};
use crate::{Flags, FlowControl, Function, Goal, Inst, Op, Operand, Traits, Type};

/// The instructions that both arms may hold together: about what a branch costs a GPU.
const BUDGET: u32 = 16;
/// The cost of what may not run unless its arm is taken.
const NEVER: u32 = u32::MAX;
/// The cost of what is safe to run, but only worth it on demand.
const COSTLY: u32 = 1 << 12;

pub fn flatten(function: &mut Function, goal: &Goal) -> bool {
    let Some(flat) = choose(function, goal) else { return false };
    *function =
        rewriter::run(&mut Flatten { rewriter: Rewriter::numbering_all(function), flat, guards: Vec::new() });
    true
}

fn cost(function: &Function, inst: &Inst) -> u32 {
    match inst.op {
        Op::Param
        | Op::Else
        | Op::Compose
        | Op::Undefined
        | Op::Bitcast
        | Op::Mask
        | Op::Not
        | Op::Builtin => 0,
        Op::LoadInput
        | Op::LoadUniform
        | Op::LoadPatchConstant
        | Op::LoadOutput
        | Op::Shared
        | Op::Discard => 0,
        Op::Resource | Op::View if function.operands(inst)[0].value.inst().is_none() => 0,
        Op::LoadVariable => 1,
        Op::Break if function.insts[inst.target as usize].op == Op::If => 0,
        // An index that is not used may name a descriptor that is not there.
        op if op.is(Traits::EFFECT | Traits::CONTROL) || matches!(op, Op::Resource | Op::View) => NEVER,
        op if op.is(Traits::LANEWISE) || op == Op::Dot => 1,
        _ => COSTLY,
    }
}

#[derive(Clone, Copy, Default)]
struct Arms {
    cost: u32,
    /// Derivatives are wrong in an arm that part of a quad does not take.
    has_derivatives: bool,
}

/// For each position, whether an `if` there is to be flattened; `None` if none is.
fn choose(function: &Function, goal: &Goal) -> Option<Vec<bool>> {
    let budget = match goal.flow_control {
        _ if goal.minimal => 0,
        FlowControl::Prefer => 0,
        FlowControl::ByCost => BUDGET,
        FlowControl::Avoid => NEVER - 1,
    };
    let (mut flat, mut open) = (None, Vec::<Arms>::new());
    for inst in &function.insts {
        if inst.op.is(Traits::OPENS) {
            open.push(Arms { cost: if inst.op == Op::If { 0 } else { NEVER }, has_derivatives: false });
            continue;
        }
        let own = if inst.op == Op::End {
            let (arms, flags) = (open.pop()?, function.insts[inst.target as usize].flags);
            let is_wanted = flags.contains(Flags::FLATTEN) || arms.has_derivatives || arms.cost < budget;
            if arms.cost == NEVER || flags.contains(Flags::BRANCH) || !is_wanted {
                Arms { cost: NEVER, ..arms }
            } else {
                flat.get_or_insert_with(|| vec![false; function.insts.len()])[inst.target as usize] = true;
                Arms { cost: arms.cost + 1, ..arms }
            }
        } else if open.is_empty() {
            continue;
        } else {
            Arms {
                cost: cost(function, inst),
                has_derivatives: inst.op.is(Traits::READS_QUAD) && inst.op.is(Traits::LANEWISE),
            }
        };
        if let Some(arms) = open.last_mut() {
            arms.cost = if arms.cost.max(own.cost) == NEVER {
                NEVER
            } else {
                arms.cost.saturating_add(own.cost).min(NEVER - 2)
            };
            arms.has_derivatives |= own.has_derivatives;
        }
    }
    flat
}

struct Flatten {
    rewriter: Rewriter,
    flat: Vec<bool>,
    /// The condition of each flattened arm that is open, and the value at which the arm is taken.
    guards: Vec<(Operand, bool)>,
}

impl Rewrite for Flatten {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        if self.rewriter.old.insts[position].op != Op::Discard {
            return self.rewriter.copy(position);
        }
        let mut condition = self.rewriter.operands(position)[0];
        let builder = &mut self.rewriter.builder;
        for &(guard, taken_when) in &self.guards {
            let guard = if taken_when { guard } else { builder.op(Op::Not, &[guard]) };
            condition = builder.op(Op::And, &[guard, condition]);
        }
        builder.emit(Inst::new(Op::Discard, Type::VOID), &[condition]);
    }

    fn flattens(&mut self, opener: usize) -> bool {
        self.flat[opener]
    }

    fn enter_flat_arm(&mut self, condition: Operand, taken_when: bool) {
        self.guards.push((condition, taken_when));
    }

    fn leave_flat_arm(&mut self) {
        self.guards.pop();
    }
}
