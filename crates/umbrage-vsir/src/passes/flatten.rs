//! Replaces a cheap `if` with both of its arms and a `select` for each result. Of an `if` that stays, a result that
//! both arms would only move into place becomes a `select` too.

use super::own_breaks;
use crate::rewrite::{self, Rewrite, Rewriter};
use crate::{Flags, FlowControl, Function, Goal, Inst, Op, Operand, Scalar, Traits, Type};

/// The instructions that both arms may hold together: about what a branch costs a GPU.
const BUDGET: u32 = 16;
/// The cost of what may not run unless its arm is taken.
const NEVER: u32 = u32::MAX;
/// The cost of a construct that stays, which only `[flatten]` may run in both cases.
const NESTED: u32 = NEVER - 1;
/// The cost of what is safe to run, but only worth it on demand.
const COSTLY: u32 = 1 << 12;

pub(crate) fn flatten(function: &mut Function, goal: &Goal) -> bool {
    let Some(flat) = choose(function, goal) else { return false };
    *function = rewrite::run(&mut Flatten {
        rewriter: Rewriter::numbering_all(function),
        flat,
        guards: Vec::new(),
        is_minimal: goal.minimal,
    });
    true
}

fn cost(function: &Function, inst: &Inst, goal: &Goal) -> u32 {
    let is_slow = crate::ops![FDiv, Rcp, Sqrt, Rsq, Exp2, Log2, Sin, Cos, Tan, Asin, Acos, Atan, Atan2];
    if goal.guarded_functions && is_slow.has(inst.op) {
        return COSTLY;
    }
    let is_free = crate::ops![
        Param, Else, Compose, Undefined, Bitcast, Mask, Not, Shared, Discard, Break, Continue, Case,
        DebugScope, DebugValue; IN_PLACE
    ]
    .has(inst.op);
    if is_free | crate::ops![LoadVariable, Dot; LANEWISE].has(inst.op) {
        return u32::from(!is_free);
    }
    match inst.op {
        Op::Resource | Op::View if function.operands(inst)[0].value.inst().is_none() => 0,
        // A query may have no such hit.
        Op::RayValue | Op::CandidateValue | Op::CommittedValue => NEVER,
        // An index that is not used may name a descriptor that is not there.
        op if op.is(Traits::EFFECT | Traits::CONTROL)
            || matches!(op, Op::Resource | Op::View | Op::Address) =>
        {
            NEVER
        }
        _ => COSTLY,
    }
}

#[derive(Clone, Copy)]
struct Arms {
    cost: u32,
    /// Derivatives are wrong in an arm that part of a quad does not take.
    has_derivatives: bool,
    /// The outermost construct that a jump in it names.
    reach: u32,
}

/// For each position, whether an `if` there is to be flattened; `None` if the pass would change nothing.
fn choose(function: &Function, goal: &Goal) -> Option<Vec<bool>> {
    let budget = match goal.flow_control {
        _ if goal.minimal => 0,
        FlowControl::Prefer => 0,
        FlowControl::ByCost => BUDGET,
        FlowControl::Avoid => NESTED,
    };
    let first = function.first_of(crate::ops![If])?;
    let (mut flat, mut open) = (None, smallvec::SmallVec::<[Arms; 8]>::new());
    for inst in &function.insts[first..] {
        if inst.op.is(Traits::OPENS) {
            open.push(Arms { cost: 0, has_derivatives: false, reach: u32::MAX });
            continue;
        }
        let own = if inst.op == Op::End {
            let (Some(arms), opener) = (open.pop(), inst.target as usize) else { continue };
            let (flags, [first, second]) = (function.insts[opener].flags, own_breaks(function, opener));
            let is_possible = arms.cost != NEVER && arms.reach >= inst.target && first.and(second).is_some();
            let is_wanted = flags.contains(Flags::FLATTEN)
                || arms.cost < if arms.has_derivatives { NESTED } else { budget };
            let flattens = is_possible && is_wanted && !flags.contains(Flags::BRANCH);
            let mut results = 0..first.map_or(0, |jump| jump.operands.len());
            if flattens || !goal.minimal && results.any(|at| moved_arguments(function, opener, at).is_some())
            {
                flat.get_or_insert_with(|| vec![false; function.insts.len()])[opener] = flattens;
            }
            Arms { cost: if flattens { sum(arms.cost, 1) } else { arms.cost.max(NESTED) }, ..arms }
        } else if open.is_empty() {
            continue;
        } else {
            Arms {
                cost: cost(function, inst, goal),
                has_derivatives: inst.op.is(Traits::READS_QUAD) && inst.op.is(Traits::LANEWISE),
                reach: if matches!(inst.op, Op::Break | Op::Continue) { inst.target } else { u32::MAX },
            }
        };
        if let Some(arms) = open.last_mut() {
            *arms = Arms {
                cost: sum(arms.cost, own.cost),
                has_derivatives: arms.has_derivatives | own.has_derivatives,
                reach: arms.reach.min(own.reach),
            };
        }
    }
    flat
}

fn sum(a: u32, b: u32) -> u32 {
    if a.max(b) >= NESTED { a.max(b) } else { a.saturating_add(b).min(NESTED - 1) }
}

/// What the arms of an `if` pass to one of its `param`s, if both are there before it and would need a move.
fn moved_arguments(function: &Function, opener: usize, index: usize) -> Option<[Operand; 2]> {
    let [Some(first), Some(second)] = own_breaks(function, opener) else { return None };
    let [a, b] = [first, second].map(|jump| function.operands(jump)[index]);
    let is_moved = |operand: Operand| {
        operand.value.inst().is_none_or(|position| {
            position < opener && (operand.scalar == Scalar::Bool || function.insts[position].op.is_in_place())
        })
    };
    // With nothing else in its arms, the branch itself would go.
    let is_empty = function.insts[opener].target as usize == opener + 4;
    (a != b && is_moved(a) && is_moved(b) && !is_empty).then_some([a, b])
}

struct Flatten {
    rewriter: Rewriter,
    flat: Vec<bool>,
    is_minimal: bool,
    /// The condition of each flattened arm that is open, and the value at which the arm is taken.
    guards: Vec<(Operand, bool)>,
}

impl Rewrite for Flatten {
    fn rewriter(&mut self) -> &mut Rewriter {
        &mut self.rewriter
    }

    fn inst(&mut self, position: usize) {
        match self.rewriter.old.insts[position].op {
            Op::Discard => {}
            // A debugger must not see the values of an arm that is not taken.
            Op::DebugValue if !self.guards.is_empty() => return,
            _ => return self.rewriter.copy(position),
        }
        let mut condition = self.rewriter.operands(position)[0];
        let builder = &mut self.rewriter.builder;
        for &(guard, taken_when) in &self.guards {
            let guard = if taken_when { guard } else { builder.op(Op::Not, &[guard]) };
            condition = builder.op(Op::And, &[guard, condition]);
        }
        builder.emit(Inst::new(Op::Discard, Type::VOID), &[condition]);
    }

    fn bind(&mut self, marker: usize, values: &[Operand]) {
        self.rewriter.bind(marker, values);
        let Rewriter { old, builder, map, .. } = &self.rewriter;
        let end = old.insts[marker];
        // A construct that was kept is the last that the builder closed.
        let is_kept = builder.function.insts.iter().rfind(|inst| inst.op != Op::Param).is_some_and(|last| {
            last.op == Op::End && end.op == Op::End && last.target == map[end.target as usize].value.0
        });
        if self.is_minimal || !is_kept {
            return;
        }
        let opener = self.rewriter.label(end.target) as usize;
        for (index, &value) in values.iter().enumerate() {
            let builder = &mut self.rewriter.builder;
            if let Some([a, b]) = moved_arguments(&builder.function, opener, index) {
                let condition = builder.function.operands(&builder.function.insts[opener])[0];
                let condition = builder.swizzle(condition, std::iter::repeat_n(0, a.width()));
                let precision =
                    builder.function.definition(value).map(|param| param.precision).unwrap_or_default();
                let select =
                    builder.emit(Inst::new(Op::Select, a.ty()).at_precision(precision), &[condition, a, b]);
                self.rewriter.replace_with_other(marker + 1 + index, select);
            }
        }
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
