//! FXC's rules for how the threads of a group may meet and share memory. Only what is sure to break one is refused.

use umbrage_base::{Diagnostic, Model, Span, codes};
use umbrage_vsir::{Barrier, Builtin, Function, Inst, Op, Operand, Program, Traits};

struct RaceWalk<'a> {
    function: &'a Function,
    sizes: [u32; 3],
    varies: Vec<bool>,
}

fn refuse(code: u16, inst: &Inst, message: &str) -> Result<(), Box<Diagnostic>> {
    Err(Diagnostic::error(code, Span::at(inst.origin), message).into())
}

pub(crate) fn check(program: &Program) -> Result<(), Box<Diagnostic>> {
    let (function, sizes) = (&program.functions[0], program.interface.state.thread_group);
    if program.interface.profile.model < Model::V5_0 {
        check_model_4(program, sizes.iter().product())?;
    }
    let mut walk = RaceWalk { function, sizes, varies: vec![false; function.insts().len()] };
    // Until which position threads are apart, and whether a jump parted them.
    let (mut apart_until, mut has_jumped, mut depth) = (0, false, 0);
    let mut parted_at = 0;
    for (position, inst) in function.insts().iter().enumerate() {
        let (operands, is_apart) = (function.operands(inst), position < apart_until);
        match inst.op {
            Op::If | Op::Switch if !is_apart && walk.is_varying(operands[0]) => {
                (parted_at, apart_until, has_jumped) = (position, inst.target as usize, false);
            }
            Op::Break if is_apart && function.destination(inst) > apart_until => {
                (apart_until, has_jumped) = (function.destination(inst), true);
            }
            Op::Return if is_apart => (apart_until, has_jumped) = (usize::MAX, true),
            Op::Barrier if is_apart && inst.barrier().contains(Barrier::THREADS) => {
                // FXC flattens a branch that has no other effect.
                let has_effect = |inst: &Inst| {
                    inst.op.is(Traits::EFFECT) && !matches!(inst.op, Op::Barrier | Op::StoreVariable)
                };
                if has_jumped || function.insts()[parted_at..apart_until].iter().any(has_effect) {
                    return refuse(
                        codes::DIVERGENT_BARRIER,
                        inst,
                        "every thread of a group must reach this barrier, but some may not",
                    );
                }
            }
            Op::StoreBuffer | Op::StoreTexel => {
                let (data, address) = (operands[operands.len() - 1], &operands[1..operands.len() - 1]);
                let handle = function.definition(operands[0]).filter(|handle| {
                    function.operands(handle).iter().all(|index| index.value.inst().is_none())
                });
                let is_fixed = handle.is_some() && address.iter().all(|part| part.value.inst().is_none());
                if depth == 0 && !is_apart && is_fixed && walk.is_varying(data) {
                    let code = if handle.is_some_and(|handle| handle.op == Op::Shared) {
                        codes::RACE_ON_GROUPSHARED
                    } else {
                        codes::RACE_ON_RESOURCE
                    };
                    return refuse(
                        code,
                        inst,
                        "the threads of a group race to store different values here; let just one store",
                    );
                }
            }
            op if op.is(Traits::LANEWISE) => walk.varies[position] = walk.result_varies(inst),
            _ => {}
        }
        depth = depth + u32::from(inst.op.is(Traits::OPENS)) - u32::from(inst.op == Op::End);
    }
    Ok(())
}

impl RaceWalk<'_> {
    /// If an operand is one of a thread's numbers, how many values that takes in a group.
    fn values_of(&self, operand: Operand) -> Option<u32> {
        let inst = self.function.definition(operand)?;
        match inst.builtin()? {
            Builtin::GroupIndex => Some(self.sizes.iter().product()),
            Builtin::GroupThreadId | Builtin::DispatchThreadId => Some(self.sizes[operand.swizzle.get(0)]),
            _ => None,
        }
    }

    fn is_varying(&self, operand: Operand) -> bool {
        self.values_of(operand)
            .map_or_else(|| operand.value.inst().is_some_and(|value| self.varies[value]), |count| count > 1)
    }

    /// With a constant, a thread's number may give every thread the same result.
    fn result_varies(&self, inst: &Inst) -> bool {
        let operands = self.function.operands(inst);
        let constant = operands.iter().find_map(|&operand| self.function.constant(operand));
        let is_varying = operands.iter().any(|&operand| self.is_varying(operand));
        match (inst.op, constant) {
            _ if inst.ty.lanes > 1 => false,
            (Op::IAdd | Op::ISub | Op::FAdd | Op::FMul, _) | (_, None) => is_varying,
            (Op::ULt | Op::UGe | Op::IEq | Op::INe, Some(constant)) => operands
                .iter()
                .filter_map(|&operand| self.values_of(operand))
                .any(|count| constant.bits[0] + 1 < count.into()),
            _ => false,
        }
    }
}

/// Each thread owns one element of shared memory, and stores to no other.
fn check_model_4(program: &Program, threads: u32) -> Result<(), Box<Diagnostic>> {
    let function = &program.functions[0];
    for inst in function.insts().iter().filter(|inst| inst.op == Op::StoreBuffer && threads > 1) {
        let [handle, element] = [0, 1].map(|at| function.definition(function.operands(inst)[at]));
        let Some(memory) = handle.filter(|handle| handle.op == Op::Shared) else { continue };
        let memory = program.shared[memory.target as usize];
        if memory.size != memory.stride * threads {
            return refuse(
                codes::BAD_GROUPSHARED_LAYOUT,
                inst,
                "in model 4, group-shared memory must be an array with one element for each thread",
            );
        } else if element.is_none_or(|index| index.builtin() != Some(Builtin::GroupIndex)) {
            return refuse(
                codes::BAD_GROUPSHARED_STORE,
                inst,
                "in model 4, a thread can store only to the element that SV_GroupIndex names",
            );
        }
    }
    Ok(())
}
