//! Changes one live instruction of a program, to measure how many faults `diff` catches.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use umbrage_vsir::{Op, Program};

use crate::Result;

/// Each opcode becomes the next of its row, or the first.
const SWAPS: &[&[Op]] = {
    use Op::*;
    &[
        &[FAdd, FMul, FDiv],
        &[FMin, FMax],
        &[Sqrt, Rsq, Exp2, Log2, Sin, Cos, Fract, Floor, Ceil, Saturate, Rcp],
        &[FEq, FNe],
        &[FLt, FGe],
        &[DerivX, DerivY],
        &[DerivXCoarse, DerivYCoarse],
        &[IAdd, ISub, IMul, UDiv, URem],
        &[IMin, IMax],
        &[UMin, UMax],
        &[Shl, UShr],
        &[And, Or],
        &[IEq, INe],
        &[ILt, IGe],
        &[ULt, UGe],
    ]
};

/// The instruction is chosen evenly, by a seed, from the arithmetic that an output depends on. Also says what
/// was changed.
pub(super) fn mutant(program: &Program, seed: &str) -> Result<(Program, String)> {
    let mut mutant = program.clone();
    let mut candidates = Vec::new();
    for (index, function) in program.functions.iter().enumerate() {
        let live = umbrage_vsir::analysis::live_lanes(function);
        let is_mutable = |op| matches!(op, Op::FMad | Op::Dot) || SWAPS.iter().any(|row| row.contains(&op));
        let positions = (0..live.len()).filter(|&at| live[at] != 0 && is_mutable(function.insts()[at].op));
        candidates.extend(positions.map(|position| (index, position)));
    }
    let mut random = fastrand::Rng::with_seed(BuildHasherDefault::<DefaultHasher>::default().hash_one(seed));
    let (index, position) = random.choice(candidates).ok_or("it has no arithmetic")?;
    let function = &mut mutant.functions[index];
    let (mut inst, mut operands) =
        (function.insts()[position], function.operands(&function.insts()[position]).to_vec());
    match SWAPS.iter().find_map(|row| row.iter().chain(*row).skip_while(|&&op| op != inst.op).nth(1)) {
        Some(&next) => inst.op = next,
        // A multiply-add loses its addend, and a dot product all but one term.
        None => {
            inst.op = Op::FMul;
            operands.truncate(2);
            for operand in operands.iter_mut().filter(|operand| operand.lanes != inst.ty.lanes) {
                operand.lanes = 1;
            }
        }
    }
    let change =
        format!("`{}` for `{}` at {position} of function {index}", inst.op, function.insts()[position].op);
    function.overwrite(position, inst, &operands);
    Ok((mutant, change))
}
